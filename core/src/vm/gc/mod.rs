//! The garbage collector: precise mark and sweep, with no memory of its own.
//!
//! Sweeping is lazy: it advances a step at a time as the script allocates, so the blocks that it
//! frees are reused while they are still in the allocator's cache and the processor's.
//!
//! Marking stops the script, unless the host has set a step size. Incremental marking keeps
//! Dijkstra's invariant, that no scanned object refers to an unmarked one, with a write barrier on
//! stores into objects and globals. The innermost frame has no barrier, so it is scanned again until
//! that finds nothing new. New objects are unmarked, so initialising one needs no barrier either.

mod heap;
mod lending;
mod mark;
mod pacing;
mod roots;
mod worklist;

pub(crate) use heap::ObjectHeap;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub(crate) use roots::HeldValue;
