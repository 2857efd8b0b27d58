//! The firmware's allocator function, as a `GlobalAlloc`.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;
use core::ptr::null_mut;

#[derive(Clone, Copy)]
pub(super) struct Allocator {
    pub(super) resize: unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize) -> *mut c_void,
    pub(super) context: *mut c_void,
}

// SAFETY: `crowny_allocator` states the contract. The VM needs no alignment above 8.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a null block is a request for a new one.
        unsafe { (self.resize)(self.context, null_mut(), 0, layout.size()).cast() }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is this allocator's.
        unsafe { (self.resize)(self.context, block.cast(), layout.size(), 0) };
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the block is this allocator's.
        unsafe { (self.resize)(self.context, block.cast(), layout.size(), new_size).cast() }
    }
}
