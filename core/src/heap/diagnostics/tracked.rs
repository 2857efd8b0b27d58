//! A list of the live blocks, for leak reports.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::null_mut;

use super::block_list::{Block, BlockList};
use crate::heap::api::allocator::impl_allocator;
use crate::heap::lock::{CriticalSection, Lock};

/// An allocator that can [`walk`](Self::walk) its live blocks. Each has a header of four words.
pub struct Tracked<'a, H: ?Sized, L = CriticalSection>(BlockList<'a, H, L, ()>);

impl<'a, H: GlobalAlloc + ?Sized, L: Lock> Tracked<'a, H, L> {
    /// Tracks the blocks that are allocated from `heap` through this allocator.
    pub const fn new(heap: &'a H) -> Self {
        Self(BlockList::new(heap))
    }

    /// Records the result of `get_owner` in each new block. It must not allocate from `self`.
    pub const fn with_owners(mut self, get_owner: fn() -> u8) -> Self {
        self.0.get_owner = Some(get_owner);
        self
    }

    /// Starts a generation, and returns its number, which new blocks record. The first generation
    /// is 0, and the numbers wrap.
    pub fn begin_generation(&self) -> u16 {
        self.0.begin_generation()
    }

    /// Calls `visit` once for each block that is live throughout the walk, newest first. Blocks
    /// that are allocated during the walk are not visited.
    ///
    /// The lock is taken once for each block, and is not held during `visit`, which may allocate.
    pub fn walk(&self, visit: impl FnMut(Block)) {
        // A list without canaries reports no fault.
        _ = self.0.walk(visit);
    }
}

// SAFETY: every block lies within one of the heap's, after its header and at its alignment.
unsafe impl<H: GlobalAlloc + ?Sized, L: Lock> GlobalAlloc for Tracked<'_, H, L> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.0.allocate(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe {
            if let Ok(block) = self.0.detach(ptr, layout) {
                self.0.release(block);
            }
        }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.0.resize(ptr, layout, new_size) }.unwrap_or(null_mut())
    }
}

impl_allocator!([H: GlobalAlloc + ?Sized, L: Lock] Tracked<'_, H, L>);
