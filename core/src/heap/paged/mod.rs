//! [`Large`], the geometry of kernel and host heaps.
//!
//! | files, from the top | job |
//! | --- | --- |
//! | `sized`, `malloc`, `free_tag`, `header` | the sized and the pointer-only interface |
//! | `slow_path`, `large_cache` | allocations that miss the fast path; large blocks in caches |
//! | `geometry`, `batch_policy` | the type, and the sizes of bins and batches |
//! | `backend` | the arenas as the caches see them |
//! | `large_block`, `huge`, `huge_cache` | blocks without a class |
//! | `growth`, `purge` | memory in from regions and the source, and back out |
//! | `huge_pages`, `density`, `retention` | which memory gets huge pages, and how much idle memory stays resident |
//! | `arenas`, `arena`, `run`, `free_extents`, `check` | the locks, and what each protects |
//! | `segment`, `page_states`, `list`, `pagemap`, `size_class` | the metadata |

mod arena;
mod arenas;
mod backend;
mod batch_policy;
mod check;
mod density;
mod free_extents;
mod free_tag;
mod geometry;
mod growth;
mod header;
mod huge;
mod huge_cache;
mod huge_pages;
mod large_block;
mod large_cache;
mod list;
mod malloc;
mod page_states;
mod pagemap;
mod purge;
mod retention;
mod run;
mod segment;
mod size_class;
mod sized;
mod slow_path;

pub use geometry::Large;
