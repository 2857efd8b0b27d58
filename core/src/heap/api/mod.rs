//! The types and methods that users call. Each forwards to the cache layer or to the geometry.

pub mod allocator;
#[cfg(feature = "allocator-api2")]
pub mod allocator_api2;
mod control;
pub mod flags;
mod global_alloc;
pub mod heap;
pub mod malloc;
mod nmi;
#[cfg(target_has_atomic = "8")]
pub mod smp;
pub mod static_region;
pub mod wiping;
