//! Allocators that wrap a heap to place, limit, trace or check its blocks.
//!
//! | type | job |
//! | --- | --- |
//! | [`Banks`] | selects a region by its [`Capabilities`], with a fallback order |
//! | [`Quota`] | limits and measures what is allocated through it |
//! | [`Tagged`] | does the same for each task that shares a global allocator |
//! | [`Hooked`] | passes an [`Event`] for each call to a function |
//! | [`Tracked`] | lists the live blocks, for leak reports |
//! | [`Hardened`] | also detects overruns, double frees and writes after free |
//! | [`Prefixed`] | gives any of them a `free` that takes no layout |
//!
//! [`Banks`] owns its heaps. The others borrow any `GlobalAlloc`, so they stack in any order.
//! `docs/reference/diagnostics.md` has an example of each.

mod banks;
mod block_list;
mod callback;
mod capabilities;
mod fault;
mod fragmentation;
mod hardened;
mod hooked;
mod pointer_alloc;
mod prefixed;
mod quota;
mod tagged;
mod tracked;

pub use banks::{BankStatus, Banks, Placement};
pub use block_list::Block;
pub use capabilities::Capabilities;
pub use fault::{Fault, FaultKind};
pub use fragmentation::Fragmentation;
pub use hardened::Hardened;
pub use hooked::{Event, Hooked};
pub use pointer_alloc::PointerAlloc;
pub use prefixed::Prefixed;
pub use quota::{Quota, Usage};
pub use tagged::{Tagged, TaggedPlacement};
pub use tracked::Tracked;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/reference/diagnostics.md")]
struct Manual;
