//! hakmem_embedded.h: one heap of several regions, with a `free` that takes no size.

mod allocation;
mod backend;
mod lock;
mod owners;
mod regions;
mod statistics;
mod status;

pub use allocation::*;
pub use owners::*;
pub use regions::*;
pub use statistics::*;
pub use status::*;
