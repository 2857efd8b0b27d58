//! The default backing: a two-level segregated fit whose blocks have no header.

mod check;
mod extent;
mod header;
mod size_index;

use core::num::NonZero;

use super::backing::{GRANULE, RegionAllocator, Request};
use crate::heap::error::Corruption;
use extent::{Extent, get_word};
use header::{Header, NEXT};
use size_index::get_list_index;

/// How many extents a thorough search examines besides the first of each list.
const EXTRA_PROBE_COUNT: usize = 5;

/// The default [`Backing`](crate::heap::Backing). Every call takes constant time.
///
/// Free extents are in four lists for each doubling of the size, and merge as blocks are freed. A
/// block has no header, and is rounded up to 8 bytes. A region's bookkeeping is a bit for every 8
/// bytes, and a word for each list that its size needs.
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::{CriticalSection, Tlsf}};
/// type Heap = SharedHeap<Small<Tlsf>, CriticalSection>;
/// ```
pub struct Tlsf<const IS_CHECKED: bool = false>(Header);

/// [`Tlsf`] that validates each free extent before it follows a link or trusts a size, and caches
/// nothing.
///
/// A region in which it finds damage serves no further request, and ignores frees.
/// [`check`](crate::SharedHeap::check) then gives the address.
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::{CheckedTlsf, CriticalSection}};
/// type Heap = SharedHeap<Small<CheckedTlsf>, CriticalSection>;
/// ```
pub type CheckedTlsf = Tlsf<true>;

impl<const IS_CHECKED: bool> Tlsf<IS_CHECKED> {
    /// Returns `extent` if it can be trusted. Otherwise it takes the region out of service.
    #[inline(always)]
    fn validate(&mut self, extent: Extent, address: usize) -> Option<Extent> {
        if IS_CHECKED && !check::is_intact(self.0, extent) {
            let fields = self.0.get_fields();
            // SAFETY: the fields are the header's own.
            unsafe {
                ((*fields).masks, (*fields).corrupt_link) = ([0; _], self.0.to_link(address))
            };
            return None;
        }
        Some(extent)
    }

    #[inline(always)]
    fn is_corrupt(&self) -> bool {
        // SAFETY: the fields are the header's own.
        IS_CHECKED && unsafe { (*self.0.get_fields()).corrupt_link != 0 }
    }

    /// The extent after `node` in its list.
    ///
    /// # Safety
    /// `node` is that of a validated extent, or the head of a list.
    #[inline(always)]
    unsafe fn get_next(&mut self, node: usize) -> Option<Extent> {
        // SAFETY: the link of such a node is zero or in bounds.
        unsafe {
            let node = self.0.to_address(NonZero::new(*get_word(node, NEXT))?.get());
            self.validate(Extent::from_node(node), node)
        }
    }

    /// # Safety
    /// List `index` has an extent.
    #[inline(always)]
    unsafe fn get_first(&mut self, index: usize) -> Option<Extent> {
        // SAFETY: the head links to a node.
        unsafe {
            let node = self.0.to_address(*get_word(self.0.get_head(index), NEXT));
            self.validate(Extent::from_node(node), node)
        }
    }

    /// Turns `start..end` into a block, and lists the rest of `extent`.
    ///
    /// # Safety
    /// `extent` has just been unlinked, and contains `start..end`, a non-empty run of granules.
    #[inline(always)]
    unsafe fn split_extent(&mut self, extent: Extent, start: usize, end: usize) {
        let boundaries = self.0.get_boundaries();
        // SAFETY: all ranges are parts of `extent`.
        unsafe {
            boundaries.toggle(start);
            boundaries.toggle(end);
            if start != extent.start {
                self.0.insert(extent.start, start);
            }
            if end != extent.end {
                self.0.insert(end, extent.end);
            }
        }
    }

    /// Frees `start..end`, and merges it with the free extents beside it.
    ///
    /// # Safety
    /// The range is a non-empty run of granules in a block, which the caller gives up.
    #[cfg_attr(compact, inline(never))]
    #[cfg_attr(not(compact), inline(always))]
    unsafe fn release_range(&mut self, mut start: usize, mut end: usize) -> Option<()> {
        if self.is_corrupt() {
            return None;
        }
        let boundaries = self.0.get_boundaries();
        // SAFETY: a set bit at the end of a block means that a listed extent is on the other side.
        unsafe {
            if IS_CHECKED && boundaries.contains(end) {
                self.validate(Extent::from_start(end), end)?;
            }
            if IS_CHECKED && boundaries.contains(start) {
                self.validate(Extent::from_end(start), start - GRANULE)?;
            }
            if boundaries.toggle(end) {
                let right = Extent::from_start(end);
                self.0.unlink(right.node);
                end = right.end;
            }
            if boundaries.toggle(start) {
                let left = Extent::from_end(start);
                self.0.unlink(left.node);
                start = left.start;
            }
            self.0.insert(start, end);
        }
        Some(())
    }
}

// SAFETY: a block is split from a free extent, and extents overlap neither blocks nor each other.
unsafe impl<const IS_CHECKED: bool> RegionAllocator for Tlsf<IS_CHECKED> {
    const SPLITS_BLOCKS: bool = true;
    const ALLOWS_CACHING: bool = !IS_CHECKED;

    #[inline(always)]
    fn compute_overhead(len: usize) -> usize {
        Header::compute_size(len)
    }

    #[inline(always)]
    unsafe fn format(address: usize, len: usize) {
        // SAFETY: the contract is the same, and all that follows the header starts as one block.
        unsafe {
            let header_size = Header::format(address, len);
            Self::open(address).release_range(address + header_size, address + len);
        }
    }

    #[inline(always)]
    unsafe fn open(address: usize) -> Self {
        // SAFETY: the contract is the same.
        Self(unsafe { Header::new(address) })
    }

    /// Examines the first extent of at most three lists: the first list that may fit the request,
    /// the first that may fit it at any alignment, and the next, which must.
    #[inline(always)]
    fn allocate(&mut self, request: Request, is_thorough: bool) -> Option<NonZero<usize>> {
        let Request { size, align } = request;
        let padded_size = size.saturating_add(align - GRANULE);
        let mut probe_count = if is_thorough { EXTRA_PROBE_COUNT } else { 0 };
        let mut index = get_list_index(size);
        // SAFETY: `find_list` gives a list with an extent, and the block is checked to fit.
        unsafe {
            loop {
                index = self.0.find_list(index)?;
                let mut extent = self.get_first(index)?;
                loop {
                    let padding = extent.start.wrapping_neg() & (align - GRANULE);
                    if padding + size <= extent.size() {
                        match is_thorough {
                            true => self.0.unlink(extent.node),
                            false => self.0.unlink_first(index, extent.node),
                        }
                        let start = extent.start + padding;
                        self.split_extent(extent, start, start + size);
                        return Some(NonZero::new_unchecked(start));
                    }
                    if probe_count == 0 {
                        break;
                    }
                    let Some(next) = self.get_next(extent.node) else { break };
                    (extent, probe_count) = (next, probe_count - 1);
                }
                index += 1;
                if align > GRANULE {
                    index = index.max(get_list_index(padded_size));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn deallocate(&mut self, block: usize, old: Request) {
        // SAFETY: the caller gives up the range.
        unsafe { self.release_range(block, block + old.size) };
    }

    #[cfg_attr(compact, inline(never))]
    #[cfg_attr(not(compact), inline(always))]
    unsafe fn resize(&mut self, block: usize, old: Request, new_size: usize, _: bool) -> bool {
        let end = block + old.size;
        // SAFETY: `end` is the end of a block, so its bit says whether an extent starts there.
        unsafe {
            if new_size < old.size {
                self.release_range(block + new_size, end);
                return true;
            }
            if !self.is_corrupt()
                && self.0.get_boundaries().contains(end)
                && let Some(right) = self.validate(Extent::from_start(end), end)
                && new_size <= right.end - block
            {
                self.0.unlink(right.node);
                self.split_extent(right, end, block + new_size);
                return true;
            }
        }
        false
    }

    fn find_largest_size(&mut self) -> usize {
        let Some(index) = self.0.find_last_list() else { return 0 };
        let (mut node, mut largest_size) = (self.0.get_head(index), 0);
        for _ in 0..=EXTRA_PROBE_COUNT {
            // SAFETY: `node` is a head, or comes from `get_next`.
            let Some(extent) = (unsafe { self.get_next(node) }) else { break };
            (node, largest_size) = (extent.node, largest_size.max(extent.size()));
        }
        if self.is_corrupt() { 0 } else { largest_size }
    }

    fn is_empty(&mut self) -> bool {
        self.find_largest_size() == self.0.get_bounds().len()
    }

    fn check(&self) -> Result<(), Corruption> {
        check::check_region(self.0)
    }
}
