//! What a segment records about the memory behind its pages, one bit of each kind for a page.

use core::cell::Cell;
use core::ops::Range;

use super::size_class::PAGE;

/// The bytes that one [`Chunk`] describes, and the size of a huge page.
pub const CHUNK: usize = 64 * PAGE;

/// The states of 64 pages. All zero bytes describe fresh memory.
pub struct Chunk {
    /// Free memory in the page may not be zero.
    dirty: Cell<u64>,
    /// The whole page is free and may be resident, so a purge would gain it.
    idle: Cell<u64>,
    /// The page became idle after the last timed purge.
    recent: Cell<u64>,
}

/// The states of the pages of one segment. Ranges are byte offsets from its start.
#[derive(Clone, Copy)]
pub struct PageStates<'a>(pub &'a [Chunk]);

impl PageStates<'_> {
    /// Visits the chunks that `bytes` touches, each with a mask of the touched pages.
    #[inline(always)]
    fn for_each_chunk(self, bytes: Range<usize>, mut visit: impl FnMut(&Chunk, u64)) {
        if bytes.is_empty() {
            return;
        }
        let (first, last) = (bytes.start / PAGE, (bytes.end - 1) / PAGE);
        let mut mask = !0 << (first % 64);
        for (index, chunk) in self.0.iter().enumerate().take(last / 64 + 1).skip(first / 64) {
            if index == last / 64 {
                mask &= !0 >> (63 - last % 64);
            }
            visit(chunk, mask);
            mask = !0;
        }
    }

    #[inline(always)]
    fn test_bit(self, page: usize, get_bits: impl FnOnce(&Chunk) -> u64) -> bool {
        self.0.get(page / 64).is_some_and(|chunk| get_bits(chunk) >> (page % 64) & 1 != 0)
    }

    #[inline]
    pub fn mark_dirty(self, bytes: Range<usize>) {
        self.for_each_chunk(bytes, |chunk, mask| chunk.dirty.update(|bits| bits | mask));
    }

    /// `bytes` is whole pages.
    pub fn mark_zero(self, bytes: Range<usize>) {
        self.for_each_chunk(bytes, |chunk, mask| chunk.dirty.update(|bits| bits & !mask));
    }

    /// `bytes` is whole, free pages. Returns how many of them were not idle.
    #[inline]
    pub fn mark_idle(self, bytes: Range<usize>) -> usize {
        let mut page_count = 0;
        self.for_each_chunk(bytes, |chunk, mask| {
            page_count += (mask & !chunk.idle.replace(chunk.idle.get() | mask)).count_ones();
            chunk.recent.update(|bits| bits | mask);
        });
        page_count as usize
    }

    /// Returns how many of the pages that `bytes` touches were idle.
    #[inline]
    pub fn clear_idle(self, bytes: Range<usize>) -> usize {
        let mut page_count = 0;
        self.for_each_chunk(bytes, |chunk, mask| {
            page_count += (mask & chunk.idle.replace(chunk.idle.get() & !mask)).count_ones();
        });
        page_count as usize
    }

    pub fn clear_recent(self) {
        self.0.iter().for_each(|chunk| chunk.recent.set(0));
    }

    #[inline]
    pub fn is_dirty(self, page: usize) -> bool {
        self.test_bit(page, |chunk| chunk.dirty.get())
    }

    #[inline]
    pub fn is_idle(self, page: usize) -> bool {
        self.test_bit(page, |chunk| chunk.idle.get())
    }

    /// Whether `page` has been idle since before the last timed purge.
    pub fn is_expired(self, page: usize) -> bool {
        self.test_bit(page, |chunk| chunk.idle.get() & !chunk.recent.get())
    }

    /// Whether no page of the chunk at `offset` is dirty or idle.
    #[inline]
    pub fn is_chunk_fresh(self, offset: usize) -> bool {
        self.0.get(offset / CHUNK).is_some_and(|chunk| chunk.dirty.get() | chunk.idle.get() == 0)
    }

    pub fn count_idle(self) -> usize {
        self.0.iter().map(|chunk| chunk.idle.get().count_ones() as usize).sum()
    }

    /// The longest part of `bytes`, which were free until now, that is known to be zero.
    pub fn find_zero_range(self, bytes: Range<usize>) -> Range<usize> {
        let (mut longest, mut start) = (bytes.start..bytes.start, bytes.start);
        for page in bytes.start / PAGE..bytes.end.div_ceil(PAGE) {
            let end = bytes.end.min((page + 1) * PAGE);
            if self.is_dirty(page) {
                start = end;
            } else if end - start > longest.len() {
                longest = start..end;
            }
        }
        longest
    }
}
