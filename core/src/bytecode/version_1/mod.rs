//! Format version 1: its reader, and its migration to the current version.

mod code;
mod opcodes;
mod reader;
mod upgrade;

pub(super) use reader::Reader;
pub use upgrade::Upgrade;
