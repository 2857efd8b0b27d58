//! Inspecting the types of an image, and comparing them with the host's.

mod info;
mod listing;
mod matching;

pub use info::{MemberInfo, TypeInfo};
pub use listing::{FunctionInfo, GlobalInfo};
pub(super) use matching::{match_callee, match_import, match_value};
