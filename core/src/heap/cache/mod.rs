//! Per-thread or per-CPU caches of free blocks. This layer names no geometry.
//!
//! | files, from the top | job |
//! | --- | --- |
//! | `interface` | what the API asks of a geometry |
//! | `slow_path`, `control`, `decay`, `reclaim` | what a geometry builds its slow paths from |
//! | `heap`, `registry`, `local` | the parts of a heap, its attached caches, and how a caller finds its own |
//! | `state` | one cache's bins and the fast path |
//! | `backend` | what a cache asks of a geometry |
//! | `bin`, `free_list`, `class` | an array of free blocks, its trait, and its index |

pub mod backend;
pub mod bin;
pub mod class;
mod control;
mod decay;
pub mod free_list;
pub mod heap;
pub mod interface;
pub mod local;
pub mod reclaim;
mod registry;
mod slow_path;
pub mod state;
