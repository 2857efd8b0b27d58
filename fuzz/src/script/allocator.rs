//! The allocator that a VM gets, which notices what a sanitizer cannot: writes by generated code.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const FRESH: u8 = 0xA5;
const FREED: u8 = 0xDE;

/// Pads each block at both ends, spoils what is freed, and counts what is not.
#[derive(Default)]
pub struct Watched {
    pub live: Cell<usize>,
    /// Off where the sanitizer watches the block's ends, which also sees reads.
    pub pads: bool,
}

impl Watched {
    fn padded(&self, layout: Layout) -> (Layout, usize) {
        let pad = if self.pads { layout.align().max(64) } else { 0 };
        (Layout::from_size_align(layout.size() + 2 * pad, layout.align()).unwrap(), pad)
    }
}

// SAFETY: each block is the middle of one from `System`, and the pad keeps its alignment.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        assert!(layout.size() != 0, "`GlobalAlloc` forbids an empty block");
        self.live.set(self.live.get() + layout.size());
        let (padded, pad) = self.padded(layout);
        // SAFETY: the layout is not empty, and the block is written within it.
        unsafe {
            let start = System.alloc(padded);
            assert!(!start.is_null());
            start.write_bytes(FRESH, padded.size());
            start.add(pad)
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.live.set(self.live.get() - layout.size());
        let (padded, pad) = self.padded(layout);
        // SAFETY: `alloc` made the block so, and its pads were never the caller's.
        unsafe {
            let start = block.sub(pad);
            for pad in
                [start, block.add(layout.size())].map(|at| std::slice::from_raw_parts(at, pad))
            {
                assert!(pad.iter().all(|&byte| byte == FRESH), "a write outside a block");
            }
            start.write_bytes(FREED, padded.size());
            System.dealloc(std::hint::black_box(start), padded);
        }
    }
}
