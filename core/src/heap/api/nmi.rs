//! Calls that never wait, for handlers that masking interrupts does not hold off.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::Caches;
use crate::heap::lock::TryLock;
use crate::heap::memory::{Memory, restore_provenance};
use crate::heap::source::Source;

/// Neither call touches a cache, which the interrupted code may be using, or the source. Their
/// blocks and those of `GlobalAlloc` are interchangeable. [`Large`](crate::heap::Large) refuses
/// layouts that have no class: those above 32 KiB.
impl<G: Geometry, L: TryLock, C: Caches<G>, S: Source> SharedHeap<G, L, C, S> {
    /// Allocates from a non-maskable interrupt. `None` means that the heap is busy or full, or that
    /// the layout is empty; it is not counted as a failure.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert!(HEAP.try_alloc(Layout::new::<[u32; 8]>()).is_some());
    /// ```
    pub fn try_alloc(&self, layout: Layout) -> Option<NonNull<u8>> {
        if layout.size() == 0 {
            return None;
        }
        // SAFETY: the size is not zero.
        unsafe { self.0.backend.try_alloc(layout) }
    }

    /// Frees from a non-maskable interrupt. On `false` the block is still the caller's.
    ///
    /// # Safety
    /// As for `GlobalAlloc::dealloc`.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let block = HEAP.try_alloc(WORD).unwrap();
    /// // SAFETY: the block is live, and has this layout.
    /// assert!(unsafe { HEAP.try_dealloc(block, WORD) });
    /// ```
    #[must_use]
    pub unsafe fn try_dealloc(&self, block: NonNull<u8>, layout: Layout) -> bool {
        // SAFETY: the contract is the same, and the address is not zero.
        unsafe {
            let block = NonNull::new_unchecked(restore_provenance(block.as_ptr()));
            self.0.backend.try_dealloc(block, layout)
        }
    }
}
