//! The operations on a geometry's memory that bypass the caches.

use core::alloc::Layout;
use core::ptr::{NonNull, with_exposed_provenance_mut};

use super::error::{Corruption, RegionError};
use super::lock::TryLock;
use super::stats::Usage;

/// The regions and acquisitions of a heap, behind locks of type `L`.
///
/// # Safety
/// A block from `try_alloc` fits its layout and is the caller's alone. The provenance of all
/// managed memory is exposed, for [`restore_provenance`].
pub unsafe trait Memory<L> {
    /// # Safety
    /// As for [`SharedHeap::add_region`](super::SharedHeap::add_region).
    unsafe fn add_region(&self, start: *mut u8, len: usize) -> Result<(), RegionError>;

    /// Allocates a block, unless that would wait for a lock.
    ///
    /// # Safety
    /// `layout.size()` is not zero.
    unsafe fn try_alloc(&self, layout: Layout) -> Option<NonNull<u8>>
    where
        L: TryLock;

    /// Frees `block`, or returns `false` if that would wait for a lock.
    ///
    /// # Safety
    /// `block` is the caller's, and was allocated with `layout`.
    unsafe fn try_dealloc(&self, block: NonNull<u8>, layout: Layout) -> bool
    where
        L: TryLock;

    /// The largest size that can be allocated without the source, aligned to at most 8.
    fn find_largest_allocatable(&self) -> usize;

    fn usage(&self) -> Usage;

    fn check(&self) -> Result<(), Corruption>;

    fn for_each_lock(&self, visit: impl FnMut(&L));
}

/// The address of `ptr` with the provenance of the heap's memory.
///
/// A pointer that a caller returns may permit access to the requested bytes only, but the heap
/// reuses the whole block, and reads its header and its neighbours.
#[inline(always)]
pub fn restore_provenance(ptr: *mut u8) -> *mut u8 {
    with_exposed_provenance_mut(ptr.addr())
}
