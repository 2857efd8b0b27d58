//! crowny.h: a thin layer over `hakmem_core::vm::dynamic`.

mod allocator;
mod budgets;
mod callbacks;
mod calls;
mod config;
mod errors;
#[cfg(feature = "wasm")]
mod guest_memory;
mod handle;
mod host;
mod loading;
mod state;
mod status;
mod trap_kind;
mod value;

pub use budgets::*;
pub use callbacks::*;
pub use calls::*;
pub use config::*;
pub use errors::*;
#[cfg(feature = "wasm")]
pub use guest_memory::*;
pub use handle::crowny_vm;
pub use host::*;
pub use loading::*;
pub use state::*;
pub use status::*;
pub use trap_kind::*;
pub use value::*;
