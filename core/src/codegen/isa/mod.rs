//! The instruction sets. Each is compiled on every host; the linker drops those that are unused.

pub(super) mod aarch64;
pub(super) mod buffer;
pub(super) mod instruction_set;
pub(super) mod x86_64;
