//! Raw memory from the embedder's allocator, counted against the budget.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::NonNull;

/// The alignment of every block.
pub(crate) const ALIGN: usize = 8;

/// The most bytes that a step of incremental growth copies or zeroes for a small change.
pub(crate) const COPY_STEP_SIZE: usize = 512;

/// The address range of an allocation. An empty block has no allocation.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Block {
    start: *mut u8,
    end: *mut u8,
}

impl Block {
    pub(crate) const EMPTY: Self = Self::new(core::ptr::without_provenance_mut(ALIGN), 0);

    #[inline]
    pub(crate) const fn new(start: *mut u8, size: usize) -> Self {
        Self { start, end: start.wrapping_add(size) }
    }

    #[inline(always)]
    pub(crate) fn start<T>(self) -> *mut T {
        self.start.cast()
    }

    #[inline(always)]
    pub(crate) fn end<T>(self) -> *mut T {
        self.end.cast()
    }

    #[inline]
    pub(crate) fn size(self) -> usize {
        self.end.addr() - self.start.addr()
    }

    /// The block as an array of `T`.
    #[inline]
    pub(crate) fn elements<T>(self) -> *mut [T] {
        core::ptr::slice_from_raw_parts_mut(self.start.cast(), self.size() / size_of::<T>())
    }
}

/// An allocator, and the number of bytes that one VM holds from it.
pub(crate) struct Memory<'a> {
    allocator: &'a dyn GlobalAlloc,
    used: usize,
    /// What `used` would have been after the last request that the allocator refused.
    refused_total: usize,
}

/// # Safety
/// `size` must not exceed [`Memory::MAX`].
#[inline]
unsafe fn make_layout(size: usize) -> Layout {
    debug_assert!(size <= Memory::MAX);
    // SAFETY: `ALIGN` is a power of two, and `size` rounded up to it fits an `isize`.
    unsafe { Layout::from_size_align_unchecked(size, ALIGN) }
}

impl<'a> Memory<'a> {
    /// The largest budget: the size of the largest `Layout`.
    pub(crate) const MAX: usize = isize::MAX as usize - ALIGN;

    #[inline]
    pub(crate) fn new(allocator: &'a dyn GlobalAlloc) -> Self {
        Self { allocator, used: 0, refused_total: usize::MAX }
    }

    #[inline(always)]
    pub(crate) fn used(&self) -> usize {
        self.used
    }

    /// An estimate from above of how many bytes the allocator has for this VM.
    #[inline(always)]
    pub(crate) fn refused_total(&self) -> usize {
        self.refused_total
    }

    /// Reallocates `block` to `size` bytes, unless that grows it and takes `used` past `ceiling`.
    ///
    /// # Safety
    /// `block` must be empty or from this memory, and is invalid on success. `size` must not be
    /// zero, and `ceiling` must not exceed [`MAX`](Self::MAX).
    #[cfg_attr(not(compact), inline(always))]
    pub(crate) unsafe fn resize(
        &mut self,
        block: Block,
        size: usize,
        ceiling: usize,
    ) -> Option<Block> {
        debug_assert!(size != 0 && ceiling <= Self::MAX);
        let old_size = block.size();
        let used = (self.used - old_size).checked_add(size)?;
        if used > ceiling && size > old_size {
            return None;
        }
        // SAFETY: `size` is non-zero and at most `ceiling` or `old_size`, and a non-empty `block`
        // came from this allocator.
        let start = NonNull::new(unsafe {
            match old_size {
                0 => self.allocator.alloc(make_layout(size)),
                _ => self.allocator.realloc(block.start, make_layout(old_size), size),
            }
        });
        let Some(start) = start else {
            self.refused_total = used;
            return None;
        };
        self.used = used;
        Some(Block::new(start.as_ptr(), size))
    }

    /// # Safety
    /// `block` must be empty or from this memory, and is invalid afterwards.
    #[inline]
    pub(crate) unsafe fn free(&mut self, block: Block) {
        if block.size() != 0 {
            self.used -= block.size();
            // SAFETY: this allocator returned `block` for this layout.
            unsafe { self.allocator.dealloc(block.start, make_layout(block.size())) };
        }
    }
}
