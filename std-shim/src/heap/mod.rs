//! [`Hakmem`]: the core's heap on the memory of the OS, with a cache for each thread.
//!
//! Each module imports only those below it:
//!
//! | module | job |
//! | --- | --- |
//! | `global` | `Hakmem` and its allocator traits |
//! | `tls` | the thread-local storage of `Hakmem` |
//! | `process` | start-up and the life cycle of thread caches, shared with libhakmem |
//! | `thread_cache` | the list of all threads' caches |
//! | `gates`, `stderr` | environment variables and diagnostics, without allocation |
//! | `os` | memory, locks, and notification of thread exit, `fork` and unloading |

mod gates;
mod global;
mod os;
// Public for hakmem-malloc only.
#[doc(hidden)]
pub mod process;
mod stderr;
mod thread_cache;
mod tls;

pub use global::Hakmem;
pub use hakmem_core::heap::{Classifier, Config, Corruption, Counters, Order, PointerError};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/hosted-heap.md")]
#[doc = include_str!("../../../docs/internals/heap.md")]
struct Manual;
