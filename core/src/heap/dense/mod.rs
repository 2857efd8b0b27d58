//! [`Dense`], the geometry of kernel heaps.
//!
//! | files, from the top | job |
//! | --- | --- |
//! | `sized`, `malloc` | the sized and the pointer-only interface |
//! | `growth`, `caching` | the slow paths: calls to the source, and refills and flushes |
//! | `geometry` | the type, and its cache policy |
//! | `backend` | the lock around the spans |
//! | `span_set`, `span` | all the heap's memory, indexed by address and by free size |
//! | `transfer` | batches of blocks between one cache and another |
//! | `tree`, `bin`, `request`, `size_class` | the index, a list of cached blocks, and sizes |

mod backend;
mod bin;
mod caching;
mod geometry;
mod growth;
mod malloc;
mod request;
mod size_class;
mod sized;
mod span;
mod span_set;
mod transfer;
mod tree;

pub use geometry::Dense;
