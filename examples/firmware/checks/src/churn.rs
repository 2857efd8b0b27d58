//! Random use of a heap, up to and beyond what it holds.

use core::alloc::{GlobalAlloc, Layout};

use crate::{Block, Random};

/// Up to `N` live blocks of any alignment, one of which changes at each step.
pub struct Churn<H: 'static, const N: usize> {
    heap: &'static H,
    blocks: [Option<Block<H>>; N],
    largest: usize,
    random: Random,
    /// How many allocations have succeeded.
    pub served: usize,
}

impl<H: GlobalAlloc, const N: usize> Churn<H, N> {
    /// No blocks yet. They will have up to `largest` bytes.
    pub const fn new(heap: &'static H, largest: usize, seed: u32) -> Self {
        Self { heap, blocks: [const { None }; N], largest, random: Random(seed), served: 0 }
    }

    /// Allocates, resizes or frees one block.
    pub fn step(&mut self) {
        let random = &mut self.random;
        let slot = &mut self.blocks[random.below(N)];
        let most = if random.below(2) == 0 { self.largest } else { 64 };
        let size = random.size(most);
        match slot.take() {
            None => {
                let align = 1 << (random.size(8) - 1);
                *slot = Block::new(self.heap, size, align, random.below(256) as u8);
                self.served += usize::from(slot.is_some());
            }
            Some(block) if random.below(4) == 0 => *slot = Some(block.resized(size)),
            Some(block) => block.free(),
        }
    }

    /// Frees every block.
    pub fn finish(&mut self) {
        self.blocks.iter_mut().filter_map(Option::take).for_each(Block::free);
    }
}

/// Takes blocks of `size` until the heap refuses, frees them all, and says how many bytes it got.
pub fn exhaust(heap: &impl GlobalAlloc, size: usize) -> usize {
    let layout =
        Layout::array::<*mut u8>(size.div_ceil(size_of::<usize>()).max(1)).expect("a size");
    let (mut last, mut bytes) = (core::ptr::null_mut::<u8>(), 0);
    // SAFETY: each block has room for a pointer, and holds the one to the block before it.
    unsafe {
        while let Some(block) = core::ptr::NonNull::new(heap.alloc(layout)) {
            block.cast().write(last);
            (last, bytes) = (block.as_ptr(), bytes + layout.size());
        }
        while !last.is_null() {
            let before = last.cast::<*mut u8>().read();
            heap.dealloc(last, layout);
            last = before;
        }
    }
    bytes
}
