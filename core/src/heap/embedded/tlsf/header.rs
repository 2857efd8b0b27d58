//! The bookkeeping at the start of a region: the free lists and the boundary bitmap.

use core::ptr::with_exposed_provenance_mut;

use super::extent::{Extent, WORD_SIZE, get_word};
use super::size_index::{
    RESERVED_WORD_COUNT, find_last_bit, find_next_bit, get_bit, get_list_index,
};
use crate::heap::embedded::backing::GRANULE;

const MASK_COUNT: usize = 4;
const BYTES_PER_BITMAP_WORD: usize = 32 * GRANULE;

/// The word indexes of a node's links. A list's head is a node with only the first.
pub const NEXT: isize = 0;
pub const PREVIOUS: isize = 1;

/// A node's address on a 32-bit target, and otherwise its offset in the region. Zero ends a list.
pub type Link = u32;

#[repr(C)]
pub struct Fields {
    /// A bit for each list, set if the list has an extent.
    pub masks: [u32; MASK_COUNT],
    /// Where the bitmap would start if it covered memory from address zero.
    bitmap_origin: usize,
    /// The bounds of the blocks.
    pub start: Link,
    pub end: Link,
    /// Where a checked region found damage, or zero. It occupies the head of the list for size 0.
    pub corrupt_link: Link,
}

/// A handle to a region's bookkeeping.
///
/// ```text
/// | Fields | a head for each list | boundary bitmap | blocks and free extents ... |
/// ```
///
/// The bitmap has a bit for the boundary before each granule, set where a free extent starts or
/// ends. So the two bits at a block's ends say which neighbours are free, and a block needs no
/// header.
///
/// Invariant: the address is that of a formatted region, which only this handle's owner uses.
#[derive(Clone, Copy)]
pub struct Header(usize);

impl Header {
    pub fn compute_size(region_size: usize) -> usize {
        // The first and the last word of the bitmap may each be partly outside the region.
        let word_count =
            Self::count_head_words(region_size) + region_size / BYTES_PER_BITMAP_WORD + 2;
        (word_count * WORD_SIZE + GRANULE - 1) & !(GRANULE - 1)
    }

    #[inline(always)]
    fn count_head_words(region_size: usize) -> usize {
        const { assert!(core::mem::offset_of!(Fields, corrupt_link) <= RESERVED_WORD_COUNT * WORD_SIZE) };
        get_list_index(region_size) + 1
    }

    /// Writes the header of a region in which every granule is in use, and returns its size.
    ///
    /// # Safety
    /// As for [`RegionAllocator::format`](super::RegionAllocator::format).
    #[inline(always)]
    pub unsafe fn format(address: usize, len: usize) -> usize {
        let (header, size) = (Self(address), Self::compute_size(len));
        let bitmap = address + Self::count_head_words(len) * WORD_SIZE;
        // SAFETY: the header's bytes are in the region.
        unsafe {
            get_word(address, 0).write_bytes(0, size / WORD_SIZE);
            let fields = header.get_fields();
            (*fields).bitmap_origin = bitmap - address / BYTES_PER_BITMAP_WORD * WORD_SIZE;
            (*fields).start = header.to_link(address + size);
            (*fields).end = header.to_link(address + len);
        }
        size
    }

    /// # Safety
    /// The type's invariant holds for `address`.
    #[inline(always)]
    pub unsafe fn new(address: usize) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn get_fields(self) -> *mut Fields {
        with_exposed_provenance_mut(self.0)
    }

    #[inline(always)]
    pub fn to_link(self, address: usize) -> Link {
        (if usize::BITS <= 32 { address } else { address.wrapping_sub(self.0) }) as Link
    }

    #[inline(always)]
    pub fn to_address(self, link: Link) -> usize {
        if usize::BITS <= 32 { link as usize } else { self.0 + link as usize }
    }

    /// The addresses that blocks can have.
    #[inline(always)]
    pub fn get_bounds(self) -> core::ops::Range<usize> {
        // SAFETY: the type's invariant.
        unsafe {
            self.to_address((*self.get_fields()).start)..self.to_address((*self.get_fields()).end)
        }
    }

    #[inline(always)]
    pub fn get_head(self, index: usize) -> usize {
        self.0 + index * WORD_SIZE
    }

    #[inline(always)]
    fn get_mask(self, index: usize) -> *mut u32 {
        get_word(self.0, (index / 32) as isize)
    }

    /// The first list at or after `index`, which is below 128, that has an extent.
    #[inline(always)]
    pub fn find_list(self, mut index: usize) -> Option<usize> {
        loop {
            debug_assert!(index < 32 * MASK_COUNT);
            // SAFETY: `index` has a mask.
            if let Some(distance) = find_next_bit(unsafe { *self.get_mask(index) }, index) {
                return Some(index + distance);
            }
            index = (index | 31) + 1;
            if index == 32 * MASK_COUNT {
                return None;
            }
        }
    }

    /// The list of the largest extents.
    pub fn find_last_list(self) -> Option<usize> {
        (0..MASK_COUNT).rev().find_map(|mask_index| {
            // SAFETY: the mask is one of the header's.
            let mask = unsafe { *self.get_mask(32 * mask_index) };
            Some(32 * mask_index + find_last_bit(mask)?)
        })
    }

    /// Adds `start..end` to its list.
    ///
    /// # Safety
    /// The range is a non-empty run of the region's granules that no block or extent overlaps.
    #[cfg_attr(compact, inline(never))]
    #[cfg_attr(not(compact), inline(always))]
    pub unsafe fn insert(self, start: usize, end: usize) {
        let index = get_list_index(end - start);
        let head = self.get_head(index);
        // SAFETY: the region has a list for each size up to its own, and links lead to nodes.
        unsafe {
            let node = Extent::create(start, end).node;
            let next = get_word(head, NEXT).replace(self.to_link(node));
            (*get_word(node, NEXT), *get_word(node, PREVIOUS)) = (next, self.to_link(head));
            match next {
                0 => *self.get_mask(index) |= get_bit(index),
                _ => *get_word(self.to_address(next), PREVIOUS) = self.to_link(node),
            }
        }
    }

    /// # Safety
    /// `node` is in one of the region's lists.
    #[cfg_attr(compact, inline(never))]
    #[cfg_attr(not(compact), inline(always))]
    pub unsafe fn unlink(self, node: usize) {
        // SAFETY: links lead to nodes, and only heads precede the blocks.
        unsafe {
            let (next, previous) = (*get_word(node, NEXT), *get_word(node, PREVIOUS));
            *get_word(self.to_address(previous), NEXT) = next;
            if next != 0 {
                *get_word(self.to_address(next), PREVIOUS) = previous;
            } else if previous < (*self.get_fields()).start {
                let index = (self.to_address(previous) - self.0) / WORD_SIZE;
                *self.get_mask(index) ^= get_bit(index);
            }
        }
    }

    /// A shorter `unlink`.
    ///
    /// # Safety
    /// `node` is the first of list `index`.
    #[inline(always)]
    pub unsafe fn unlink_first(self, index: usize, node: usize) {
        let head = self.get_head(index);
        // SAFETY: links lead to nodes.
        unsafe {
            let next = *get_word(node, NEXT);
            *get_word(head, NEXT) = next;
            match next {
                0 => *self.get_mask(index) ^= get_bit(index),
                _ => *get_word(self.to_address(next), PREVIOUS) = self.to_link(head),
            }
        }
    }

    pub fn count_boundaries(self) -> usize {
        let (bounds, boundaries) = (self.get_bounds(), self.get_boundaries());
        let word_indexes =
            bounds.start / BYTES_PER_BITMAP_WORD..=bounds.end / BYTES_PER_BITMAP_WORD;
        // SAFETY: the bitmap covers the bounds.
        let read_word = |index| unsafe { *boundaries.locate(index * BYTES_PER_BITMAP_WORD).0 };
        word_indexes.map(|index| read_word(index).count_ones() as usize).sum()
    }

    #[inline(always)]
    pub fn get_boundaries(self) -> Boundaries {
        // SAFETY: the type's invariant.
        Boundaries(unsafe { (*self.get_fields()).bitmap_origin })
    }
}

/// A region's boundary bitmap, by [`Fields::bitmap_origin`].
#[derive(Clone, Copy)]
pub struct Boundaries(usize);

impl Boundaries {
    #[inline(always)]
    fn locate(self, address: usize) -> (*mut u32, u32) {
        (get_word(self.0, (address / BYTES_PER_BITMAP_WORD) as isize), get_bit(address / GRANULE))
    }

    /// # Safety
    /// `address` is in the bounds of the region's blocks, or at their end.
    #[inline(always)]
    pub unsafe fn contains(self, address: usize) -> bool {
        let (word, bit) = self.locate(address);
        // SAFETY: the bitmap covers `address`.
        unsafe { *word & bit != 0 }
    }

    /// Inverts the bit of `address`, and returns its old value.
    ///
    /// # Safety
    /// As for `contains`.
    #[cfg_attr(compact, inline(never))]
    #[cfg_attr(not(compact), inline(always))]
    pub unsafe fn toggle(self, address: usize) -> bool {
        let (word, bit) = self.locate(address);
        // SAFETY: the bitmap covers `address`.
        unsafe { word.replace(*word ^ bit) & bit != 0 }
    }
}
