//! The allocator of a profiled VM.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::host::HEAP;

/// Counts the requests that allocate or grow a block, and the bytes that they add.
#[derive(Default)]
pub struct CountingHeap {
    request_count: AtomicU64,
    byte_count: AtomicU64,
}

impl CountingHeap {
    /// The requests so far, and their bytes.
    pub(super) fn get_counts(&self) -> [u64; 2] {
        [&self.request_count, &self.byte_count].map(|count| count.load(Ordering::Relaxed))
    }

    fn record_growth(&self, block: *mut u8, added_size: usize) -> *mut u8 {
        if !block.is_null() && added_size > 0 {
            self.request_count.fetch_add(1, Ordering::Relaxed);
            self.byte_count.fetch_add(added_size as u64, Ordering::Relaxed);
        }
        block
    }
}

// SAFETY: every method passes its arguments to `HEAP`, and returns its result.
unsafe impl GlobalAlloc for CountingHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.record_growth(unsafe { HEAP.alloc(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        let resized = unsafe { HEAP.realloc(block, layout, new_size) };
        self.record_growth(resized, new_size.saturating_sub(layout.size()))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { HEAP.dealloc(block, layout) }
    }
}
