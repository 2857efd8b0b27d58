//! The heap: `region or source -> geometry -> cache -> caller`.
//!
//! A module imports only from its own directory and from the layers below it. From the top:
//!
//! | layer | job |
//! | --- | --- |
//! | [`diagnostics`] | wrappers over any heap: banks, quotas, hooks, leak reports and hardening |
//! | `api` | the types and methods that users call |
//! | `dense` | the geometry [`Dense`], on the TLSF of `embedded` |
//! | `paged`, `embedded` | the geometries [`Large`] and [`Small`]: two allocators, independent of each other |
//! | `cache` | per-thread or per-CPU bins, and the traits that a geometry implements |
//! | the files beside this one | configuration, statistics, errors, locks and memory sources |

#[macro_use]
mod examples;

mod api;
mod cache;
mod config;
mod dense;
#[cfg(not(loom))]
pub mod diagnostics;
mod embedded;
mod error;
mod lock;
mod memory;
mod paged;
mod source;
mod stats;
mod sync;

pub use api::flags::WithFlags;
pub use api::heap::{LocalHeap, SharedHeap};
pub use api::malloc::Pointers;
#[cfg(target_has_atomic = "8")]
pub use api::smp::{Cpu, IrqSpin, PerCpu, SmpHeap};
pub use api::static_region::StaticRegion;
pub use api::wiping::Wiping;
pub use cache::interface::Geometry;
pub use cache::local::{Cache, Caches, OneCache};
pub use config::{Adjustable, Classifier, Config, Fixed, Gating, Order};
pub use dense::Dense;
pub use embedded::{Backing, CheckedTlsf, FirstFit, Small, Tlsf};
pub use error::{Corruption, CpuCountError, PointerError, RegionError};
#[cfg(target_has_atomic = "8")]
pub use lock::Spin;
pub use lock::{CriticalSection, Lock, NmiSection, NoLock, TryLock};
pub use paged::Large;
pub use source::{Flags, NoSource, Source};
pub use stats::{AllocFallbacks, Counters, FreeFallbacks};
pub use sync::Init;
