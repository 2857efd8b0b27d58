//! A block that notices when anything else writes to it.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::NonNull;

/// An allocation, filled with one byte. It must go back to the heap `H` that it came from.
pub struct Block<H: 'static> {
    heap: &'static H,
    start: NonNull<u8>,
    layout: Layout,
    mark: u8,
}

// SAFETY: a block owns its bytes, and a `Sync` heap takes a free from any CPU.
unsafe impl<H: Sync> Send for Block<H> {}

impl<H: GlobalAlloc> Block<H> {
    /// `None` if the heap refuses. `size` is not zero.
    pub fn new(heap: &'static H, size: usize, align: usize, mark: u8) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1), align).ok()?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { heap.alloc(layout) })?;
        Some(Self { heap, start, layout, mark }.filled())
    }

    /// The byte that it is filled with.
    pub fn mark(&self) -> u8 {
        self.mark
    }

    /// Reallocates, or stays as it is if the heap refuses.
    pub fn resized(self, size: usize) -> Self {
        let Ok(layout) = Layout::from_size_align(size.max(1), self.layout.align()) else {
            return self;
        };
        // SAFETY: the block is this heap's, with this layout, and the new size makes a layout.
        let moved = unsafe { self.heap.realloc(self.start.as_ptr(), self.layout, layout.size()) };
        let Some(start) = NonNull::new(moved) else { return self };
        let block = Self { start, layout, ..self };
        block.verify(layout.size().min(self.layout.size()));
        block.filled()
    }

    /// Checks every byte, and frees the block.
    pub fn free(self) {
        self.verify(self.layout.size());
        // SAFETY: the block is this heap's, with this layout, and `self` is gone.
        unsafe { self.heap.dealloc(self.start.as_ptr(), self.layout) };
    }

    fn filled(self) -> Self {
        assert!(self.start.addr().get().is_multiple_of(self.layout.align()), "misaligned block");
        // SAFETY: the block has this many bytes.
        unsafe { self.start.write_bytes(self.mark, self.layout.size()) };
        self
    }

    fn verify(&self, len: usize) {
        // SAFETY: the block has this many bytes, and they were filled.
        let bytes = unsafe { core::slice::from_raw_parts(self.start.as_ptr(), len) };
        assert!(bytes.iter().all(|&byte| byte == self.mark), "a live block was overwritten");
    }
}
