//! A raw block, which keeps the unsafe calls to the heap out of the workloads.

use std::alloc::{GlobalAlloc, Layout};
use std::marker::PhantomData;
use std::ptr::NonNull;

const ALIGN: usize = 8;
const OS_PAGE: usize = 4096;

/// An allocation from a heap of type `H`, with the low byte of its size in its first byte.
///
/// It does not point at its heap, which would add a word to every slot of the harness. So a block
/// is freed by hand, and a probe must use no second heap of the same type.
pub struct Block<H> {
    start: NonNull<u8>,
    size: usize,
    heap: PhantomData<H>,
}

// SAFETY: a block owns its bytes, and a `Sync` heap takes a free from any thread.
unsafe impl<H: Sync> Send for Block<H> {}

#[inline]
fn layout(size: usize) -> Layout {
    debug_assert!(size > 0 && size < 1 << 30);
    // SAFETY: `ALIGN` is a power of two, and no workload draws a size above a few MiB.
    unsafe { Layout::from_size_align_unchecked(size, ALIGN) }
}

impl<H: GlobalAlloc> Block<H> {
    #[inline(always)]
    pub fn try_new(heap: &H, size: usize) -> Option<Self> {
        // SAFETY: no workload draws a size of zero.
        let start = NonNull::new(unsafe { heap.alloc(layout(size)) })?;
        // SAFETY: the block has at least one byte. The write is volatile so that the optimiser
        // cannot drop it, and the allocation with it.
        unsafe { start.write_volatile(size as u8) };
        Some(Self { start, size, heap: PhantomData })
    }

    #[inline(always)]
    pub fn new(heap: &H, size: usize) -> Self {
        Self::try_new(heap, size).expect("the heap is out of memory")
    }

    #[inline(always)]
    pub fn free(self, heap: &H) {
        // SAFETY: the only heap of this type gave the block with this layout, and `self` is gone.
        unsafe { heap.dealloc(self.start.as_ptr(), layout(self.size)) }
    }

    /// Frees this block and then allocates its successor.
    #[inline(always)]
    pub fn replace(&mut self, heap: &H, size: usize) {
        Self { ..*self }.free(heap);
        *self = Self::new(heap, size);
    }

    /// Returns false, with the block unchanged, if the heap refuses.
    pub fn resize(&mut self, heap: &H, size: usize) -> bool {
        // SAFETY: the heap gave the block with this layout, and no workload draws a size of zero.
        let moved = unsafe { heap.realloc(self.start.as_ptr(), layout(self.size), size) };
        let Some(start) = NonNull::new(moved) else { return false };
        (self.start, self.size) = (start, size);
        true
    }

    /// Writes a byte in every OS page after the first.
    pub fn touch_pages(&mut self) {
        for offset in (OS_PAGE..self.size).step_by(OS_PAGE) {
            // SAFETY: `offset` is below the block's size.
            unsafe { self.start.add(offset).write_volatile(1) };
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    fn first_byte(&self) -> u8 {
        // SAFETY: the byte was written when the block was made.
        unsafe { self.start.read_volatile() }
    }
}

/// Frees the blocks, and returns the sum of their first bytes.
pub fn free_all<H: GlobalAlloc>(heap: &H, blocks: impl IntoIterator<Item = Block<H>>) -> u64 {
    let mut sum = 0;
    for block in blocks {
        sum += u64::from(block.first_byte());
        block.free(heap);
    }
    sum
}
