//! Wipe-on-free, as a layer over a heap.

use core::alloc::{AllocError, Allocator, GlobalAlloc, Layout};
use core::ptr::NonNull;

use super::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::Caches;
use crate::heap::error::PointerError;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// An allocator that overwrites each block with zeros as it is freed, or left behind by `realloc`.
///
/// Only calls on the `Wiping` itself wipe. The heap inside is there for regions and counters.
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::{Spin, StaticRegion, Wiping}};
///
/// static MEMORY: StaticRegion<4096> = StaticRegion::new();
/// static SECRETS: Wiping<SharedHeap<Small, Spin>> = Wiping(SharedHeap::new());
///
/// SECRETS.0.add_static(&MEMORY)?;
/// # Ok::<(), hakmem_core::heap::RegionError>(())
/// ```
#[derive(Default)]
pub struct Wiping<H>(pub H);

/// Volatile, because to the optimiser these writes may be dead.
///
/// # Safety
/// The `len` bytes at `start` are the caller's to write.
unsafe fn wipe(start: *mut u8, len: usize) {
    let words = if start.cast::<usize>().is_aligned() { len / size_of::<usize>() } else { 0 };
    // SAFETY: every write is aligned, and within the bytes.
    unsafe {
        (0..words).for_each(|word| start.cast::<usize>().add(word).write_volatile(0));
        (words * size_of::<usize>()..len).for_each(|byte| start.add(byte).write_volatile(0));
    }
}

// SAFETY: every block is the inner allocator's. The provided `realloc` moves a block and frees the
// old one through `dealloc`, so no copy escapes.
unsafe impl<H: GlobalAlloc> GlobalAlloc for Wiping<H> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block of this layout.
        unsafe {
            wipe(ptr, layout.size());
            self.0.dealloc(ptr, layout);
        }
    }
}

// SAFETY: every block is a prefix of one of the inner allocator's. The provided `grow` and `shrink`
// move a block and free the old one through `deallocate`, so no copy escapes.
unsafe impl<H: Allocator> Allocator for Wiping<H> {
    #[inline]
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        // `deallocate` wipes `layout.size()` bytes, so any excess is withheld.
        Ok(NonNull::slice_from_raw_parts(self.0.allocate(layout)?.cast(), layout.size()))
    }

    #[inline]
    unsafe fn deallocate(&self, ptr: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller gives up a block of this layout.
        unsafe {
            wipe(ptr.as_ptr(), layout.size());
            self.0.deallocate(ptr, layout);
        }
    }
}

#[cfg(feature = "allocator-api2")]
super::allocator_api2::impl_allocator_api2!([H: Allocator] Wiping<H>);

impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> Wiping<SharedHeap<G, L, C, S>> {
    /// Wipes and frees a block of the [pointer-only interface](crate::heap::Pointers).
    ///
    /// # Safety
    /// `ptr` is a live block of that interface, which is not used again, or outside the heap.
    ///
    /// ```
    /// # use core::alloc::Layout;
    /// # use hakmem_core::{SharedHeap, Small, heap::{Spin, StaticRegion, Wiping}};
    /// # static MEMORY: StaticRegion<4096> = StaticRegion::new();
    /// # static SECRETS: Wiping<SharedHeap<Small, Spin>> = Wiping(SharedHeap::new());
    /// # SECRETS.0.add_static(&MEMORY).unwrap();
    /// let key = SECRETS.0.pointers().alloc(Layout::new::<[u8; 32]>());
    /// // SAFETY: the block is live, and is not used again.
    /// assert_eq!(unsafe { SECRETS.free(key) }, Ok(()));
    /// ```
    pub unsafe fn free(&self, ptr: *mut u8) -> Result<(), PointerError> {
        // SAFETY: a pointer that has a usable size is the caller's block, of that many bytes.
        unsafe {
            wipe(ptr, self.0.pointers().usable_size(ptr)?);
            self.0.pointers().free(ptr)
        }
    }
}
