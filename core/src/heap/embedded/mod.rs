//! [`Small`], the geometry of microcontroller heaps.
//!
//! | files, from the top | job |
//! | --- | --- |
//! | `sized`, `malloc` | the sized and the pointer-only interface |
//! | `geometry` | the type, and its cache policy |
//! | `bin`, `size_class` | a list of cached blocks, and the sizes that have one |
//! | `region` | the list of regions, behind their lock |
//! | `tlsf`, `linked_list` | the two allocators of a region |
//! | `backing` | their trait |

mod backing;
mod bin;
mod geometry;
mod linked_list;
mod malloc;
mod region;
mod size_class;
mod sized;
mod tlsf;

pub use backing::Backing;
pub(super) use backing::{GRANULE, MAX_REGION_SIZE, RegionAllocator, Request};
pub use geometry::Small;
pub use linked_list::FirstFit;
pub use tlsf::{CheckedTlsf, Tlsf};
