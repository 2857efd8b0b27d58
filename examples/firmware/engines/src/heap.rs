//! The allocator of every engine: Hakmem's default heap, with a count of the bytes requested.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;

use hakmem_core::{LocalHeap, Small};

pub struct CountingHeap {
    heap: LocalHeap<Small>,
    live_bytes: Cell<usize>,
    peak_bytes: Cell<usize>,
}

impl CountingHeap {
    /// # Safety
    /// Nothing else uses `region` while the heap exists.
    pub unsafe fn new(region: *mut [u8]) -> Self {
        let heap = LocalHeap::new();
        // SAFETY: the contract is the same.
        unsafe { heap.add_region(region.cast(), region.len()) }
            .expect("the region is large enough");
        Self { heap, live_bytes: Cell::new(0), peak_bytes: Cell::new(0) }
    }

    pub fn get_live_bytes(&self) -> usize {
        self.live_bytes.get()
    }

    pub fn get_peak_bytes(&self) -> usize {
        self.peak_bytes.get()
    }

    pub fn reset_peak(&self) {
        self.peak_bytes.set(self.live_bytes.get());
    }

    #[inline(always)]
    fn record_resize(&self, old_size: usize, new_size: usize) {
        self.live_bytes.update(|bytes| bytes - old_size + new_size);
        self.peak_bytes.update(|bytes| bytes.max(self.live_bytes.get()));
    }
}

// SAFETY: each method forwards its arguments to `heap`. They stay out of line, so that the baseline
// has the same copy of the allocator as every engine.
unsafe impl GlobalAlloc for CountingHeap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.record_resize(0, layout.size());
        // SAFETY: the contract is the same.
        unsafe { self.heap.alloc(layout) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.record_resize(layout.size(), 0);
        // SAFETY: the contract is the same.
        unsafe { self.heap.dealloc(block, layout) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        self.record_resize(layout.size(), new_size);
        // SAFETY: the contract is the same.
        unsafe { self.heap.realloc(block, layout, new_size) }
    }
}
