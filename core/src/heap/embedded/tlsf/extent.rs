//! The bookkeeping that a free extent holds in its own bytes.

use core::ptr::with_exposed_provenance_mut;

use crate::heap::embedded::backing::GRANULE;

pub const WORD_SIZE: usize = size_of::<u32>();

/// The 32-bit word that is `index` words after `address`.
#[inline(always)]
pub fn get_word(address: usize, index: isize) -> *mut u32 {
    with_exposed_provenance_mut::<u32>(address).wrapping_offset(index)
}

/// A maximal range of free granules.
///
/// ```text
/// one granule   | next | previous |
/// longer        | tag | ... | next | previous | tag |
///                             ^ node
/// ```
///
/// A tag is the size plus one. Links are even, so the word at either end gives the other end. Only
/// the node of a single granule is aligned to [`GRANULE`].
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: usize,
    pub end: usize,
    pub node: usize,
}

impl Extent {
    /// The distance from the node of a longer extent to its end.
    const TRAILER_SIZE: usize = 3 * WORD_SIZE;

    #[inline(always)]
    fn new_single(start: usize) -> Self {
        core::hint::cold_path();
        Self { start, end: start.wrapping_add(GRANULE), node: start }
    }

    #[inline(always)]
    fn new_longer(start: usize, end: usize) -> Self {
        Self { start, end, node: end.wrapping_sub(Self::TRAILER_SIZE) }
    }

    /// Writes the tags of a new extent. The caller links its node.
    ///
    /// # Safety
    /// `start..end` is a non-empty range of free granules in a region.
    #[inline(always)]
    pub unsafe fn create(start: usize, end: usize) -> Self {
        let tag = (end - start) as u32 + 1;
        // SAFETY: both words are in the range.
        unsafe { (*get_word(start, 0), *get_word(end, -1)) = (tag, tag) };
        if end - start == GRANULE { Self::new_single(start) } else { Self::new_longer(start, end) }
    }

    /// # Safety
    /// The word at `start` is readable. The result is valid if an extent starts there.
    #[inline(always)]
    pub unsafe fn from_start(start: usize) -> Self {
        // SAFETY: the caller's contract.
        let tag = unsafe { *get_word(start, 0) } as usize;
        match tag % 2 {
            0 => Self::new_single(start),
            _ => Self::new_longer(start, start.wrapping_add(tag - 1)),
        }
    }

    /// # Safety
    /// The word before `end` is readable. The result is valid if an extent ends there.
    #[inline(always)]
    pub unsafe fn from_end(end: usize) -> Self {
        // SAFETY: the caller's contract.
        let tag = unsafe { *get_word(end, -1) } as usize;
        match tag % 2 {
            0 => Self::new_single(end - GRANULE),
            _ => Self::new_longer(end.wrapping_sub(tag - 1), end),
        }
    }

    /// # Safety
    /// The granules that the node's two links lie in are readable.
    #[inline(always)]
    pub unsafe fn from_node(node: usize) -> Self {
        if node & WORD_SIZE == 0 {
            return Self::new_single(node);
        }
        let end = node + Self::TRAILER_SIZE;
        // SAFETY: the tag shares a granule with the second link.
        let tag = unsafe { *get_word(node, 2) } as usize;
        Self { start: end.wrapping_sub(tag).wrapping_add(1), end, node }
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.end - self.start
    }
}
