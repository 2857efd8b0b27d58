//! The buffer in which a formatted string is assembled, one piece at a time.

use super::memory::Block;
use super::object::copy_bytes;

/// A growable string whose memory the machine allocates.
pub(crate) struct TextBuffer {
    /// Its first `len` bytes are UTF-8.
    block: Block,
    len: usize,
    /// The start of the last piece: a character boundary, at most `len`.
    piece_start: usize,
}

impl TextBuffer {
    pub(crate) const EMPTY: Self = Self { block: Block::EMPTY, len: 0, piece_start: 0 };

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn block(&self) -> Block {
        self.block
    }

    /// # Safety
    /// `block` must be the reallocated [`block`](Self::block), and no smaller.
    #[inline(always)]
    pub(crate) unsafe fn set_block(&mut self, block: Block) {
        debug_assert!(block.size() >= self.len);
        self.block = block;
    }

    #[inline(always)]
    pub(crate) fn as_str(&self) -> &str {
        // SAFETY: the first `len` bytes are initialised UTF-8.
        unsafe {
            str::from_utf8_unchecked(core::slice::from_raw_parts(self.block.start(), self.len))
        }
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        (self.len, self.piece_start) = (0, 0);
    }

    #[inline(always)]
    pub(crate) fn begin_piece(&mut self) {
        self.piece_start = self.len;
    }

    #[inline(always)]
    pub(crate) fn discard_piece(&mut self) {
        self.len = self.piece_start;
    }

    #[inline(always)]
    pub(crate) fn last_piece(&self) -> &[u8] {
        // SAFETY: `piece_start` is at most `len`.
        unsafe { self.as_str().as_bytes().get_unchecked(self.piece_start..) }
    }

    /// # Safety
    /// The block must have room for `text`, and not overlap it.
    #[inline(always)]
    pub(crate) unsafe fn append_unchecked(&mut self, text: &str) {
        debug_assert!(self.len + text.len() <= self.block.size());
        let end = self.block.start::<u8>().wrapping_add(self.len);
        self.len += text.len();
        // SAFETY: the caller guarantees the room.
        unsafe { copy_bytes(text.as_bytes(), end) };
    }

    /// Moves `count` of the copies of `fill` that follow the `len` bytes at `start` in front of them.
    ///
    /// # Safety
    /// `start` must be a character boundary in the last piece, and at least `count` copies of
    /// `fill` must follow those `len` bytes.
    #[inline(always)]
    pub(crate) unsafe fn move_padding(
        &mut self,
        start: usize,
        len: usize,
        fill: &str,
        count: usize,
    ) {
        debug_assert!(start >= self.piece_start && start + len + count * fill.len() <= self.len);
        // SAFETY: all of it is inside the text. Whole characters move, and whole copies of `fill`
        // replace them.
        unsafe {
            let start = self.block.start::<u8>().add(start);
            start.copy_to(start.add(count * fill.len()), len);
            (0..count).for_each(|index| copy_bytes(fill.as_bytes(), start.add(index * fill.len())));
        }
    }
}
