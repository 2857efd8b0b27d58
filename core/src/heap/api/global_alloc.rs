//! The sized interface, where a free passes the block's layout.

use core::alloc::{GlobalAlloc, Layout};

use super::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::Caches;
use crate::heap::lock::Lock;
use crate::heap::memory::restore_provenance;
use crate::heap::source::Source;

// SAFETY: every method forwards to the geometry's `GlobalAlloc`.
unsafe impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> GlobalAlloc for SharedHeap<G, L, C, S> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { G::as_allocator(&self.0).alloc(layout) }
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { G::as_allocator(&self.0).alloc_zeroed(layout) }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { G::as_allocator(&self.0).dealloc(restore_provenance(ptr), layout) }
    }

    #[inline(always)]
    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { G::as_allocator(&self.0).realloc(restore_provenance(ptr), layout, new_size) }
    }
}
