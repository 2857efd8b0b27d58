//! New segments, from regions and from the source, and the leaves that map them.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::arenas::{Arenas, Request};
use super::pagemap::{Entry, Leaf};
use super::segment::Segment;
use super::size_class::{self, Class, PAGE, span_len};
use crate::heap::error::RegionError;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// The result of asking the source.
pub enum Growth {
    /// The arena has more memory.
    Added,
    /// The request was large enough for a huge block.
    Block(NonNull<u8>),
    Refused,
}

/// The longest segment: page numbers fit an entry, and offsets an `isize` on any target.
const MAX_PAGES: usize = Entry::MAX_PAGES - 1;

/// An arena's first segment is small, as many threads use little memory and the OS may commit all
/// of a mapping. Later ones take few calls to reach the source's step.
const FIRST_SEGMENT_BYTES: usize = 512 << 10;
const GROWTH_FACTOR: usize = 32;

/// If new memory is resident at once, an arena grows by its capacity divided by this.
const PREFAULTED_GROWTH_DIVISOR: usize = 8;

fn get_step<S: Source>() -> usize {
    S::STEP.clamp(8 * PAGE, 1 << 30)
}

/// The bytes that a leaf over the source's memory covers.
fn leaf_coverage<S: Source>() -> usize {
    const STEPS: usize = if cfg!(loom) { 4 } else { 256 };
    S::STEP.clamp(PAGE, (1 << (usize::BITS - 1)) / STEPS).next_power_of_two() * STEPS
}

/// Memory for one leaf, acquired before it is known where the leaf will be needed.
pub struct SpareLeaf<'a, S: Source> {
    source: &'a S,
    memory: NonNull<u8>,
}

impl<'a, S: Source> SpareLeaf<'a, S> {
    fn len() -> usize {
        Leaf::bytes(leaf_coverage::<S>() / PAGE).next_multiple_of(4096)
    }

    pub fn acquire(source: &'a S) -> Option<Self> {
        let memory = source.acquire(Layout::from_size_align(Self::len(), 4096).ok()?)?;
        Some(Self { source, memory })
    }
}

impl<S: Source> Drop for SpareLeaf<'_, S> {
    fn drop(&mut self) {
        // SAFETY: a leaf that the pagemap has taken is forgotten, not dropped.
        unsafe { self.source.release(self.memory, Self::len()) }
    }
}

impl<L: Lock, const N: usize> Arenas<L, N> {
    /// # Safety
    /// As for [`SharedHeap::add_region`](crate::SharedHeap::add_region).
    pub(super) unsafe fn add_region_segments(
        &self,
        start: *mut u8,
        len: usize,
    ) -> Result<(), RegionError> {
        let padding = if start.is_null() { PAGE } else { start.addr().wrapping_neg() % PAGE };
        let (mut next, mut remaining_pages) =
            (start.wrapping_add(padding), len.saturating_sub(padding) / PAGE);
        let mut added = Err(RegionError::TooSmall);
        while let Some(start) = NonNull::new(next) {
            let pages = remaining_pages.min(MAX_PAGES);
            if pages * PAGE < Segment::overhead(pages, Leaf::bytes(pages)) + PAGE {
                break;
            }
            // SAFETY: the pages are the heap's for good, and the leaf lies in their spare bytes.
            let segment = unsafe {
                let spare = start.add(Segment::spare_offset(pages));
                let leaf = Leaf::new(spare, false, start.addr().get(), pages);
                self.huge.with(|_| self.pagemap.push_front(leaf));
                Segment::new(start, pages, Leaf::bytes(pages), false, false)
            };
            self.lock(0, |arena| arena.add_segment(&self.pagemap, 0, segment));
            (next, remaining_pages, added) =
                (next.wrapping_add(pages * PAGE), remaining_pages - pages, Ok(()));
        }
        added
    }

    /// Gets enough from `source` for `request`, which is of `class` if it has one.
    pub(super) fn grow<S: Source>(
        &self,
        source: &S,
        arena_index: usize,
        class: Option<Class>,
        request: Request,
    ) -> Growth {
        let needed = match class {
            Some(class) => size_class::info(class).run_bytes() + PAGE,
            None => span_len(request.layout).saturating_add(request.layout.align()),
        };
        if class.is_none() && needed > get_step::<S>() / 2 {
            return self.allocate_huge(source, request).map_or(Growth::Refused, Growth::Block);
        }
        if self.add_acquired_segment(source, arena_index, needed) {
            Growth::Added
        } else {
            Growth::Refused
        }
    }

    /// Adds a segment with `needed` free bytes to an arena. Returns `false` if the source refuses.
    pub(super) fn add_acquired_segment<S: Source>(
        &self,
        source: &S,
        arena_index: usize,
        needed: usize,
    ) -> bool {
        let step = get_step::<S>();
        let min_len = (needed + Segment::overhead(step / PAGE, 0)).next_multiple_of(PAGE);
        let capacity = self.inspect(arena_index, |arena| arena.usage.capacity);
        // What another arena has emptied is resident already.
        let is_reusable = |segment: &Segment| segment.acquired && segment.len() >= min_len;
        let mut others = (0..N).filter(|&index| index != arena_index && capacity != 0);
        if let Some(segment) = others.find_map(|index| {
            self.lock(index, |arena| arena.remove_segment(&self.pagemap, is_reusable))
        }) {
            self.lock(arena_index, |arena| arena.add_segment(&self.pagemap, arena_index, segment));
            return true;
        }
        // The heap is growing in another way now, and the cached huge block would add to its peak.
        self.purge_huge(source, true);
        let mut len = match capacity {
            0 => FIRST_SEGMENT_BYTES.min(step / 4).max(min_len.next_power_of_two()),
            _ if source.is_prefaulted() => {
                (capacity / PREFAULTED_GROWTH_DIVISOR / PAGE * PAGE).min(step).max(min_len)
            }
            _ => capacity.saturating_mul(GROWTH_FACTOR).min(step).max(min_len.next_power_of_two()),
        };
        // Near a limit on address space, a smaller step may still fit.
        let start = loop {
            match self.acquire_mapped(source, len) {
                Some(start) => break start,
                None if len == min_len => return false,
                None => len = min_len.max(len / 2 / PAGE * PAGE),
            }
        };
        // SAFETY: the source gave whole, aligned pages, more than the overhead.
        let segment = unsafe { Segment::new(start, len / PAGE, 0, true, S::ZEROED) };
        self.lock(arena_index, |arena| arena.add_segment(&self.pagemap, arena_index, segment));
        true
    }

    fn acquire_mapped(&self, source: &impl Source, len: usize) -> Option<NonNull<u8>> {
        let start = source.acquire(Layout::from_size_align(len, PAGE).ok()?)?;
        // A leaf is wider than a segment, so the two ends find all that are needed.
        let ends = [start.addr().get(), start.addr().get() + (len - 1)];
        if ends.into_iter().all(|address| self.ensure_leaf(source, address)) {
            return Some(start);
        }
        // SAFETY: nothing has seen the memory.
        unsafe { source.release(start, len) };
        None
    }

    /// Makes sure that a leaf covers `address`, which is the source's.
    pub(super) fn ensure_leaf(&self, source: &impl Source, address: usize) -> bool {
        self.pagemap.find_table(address).is_some()
            || SpareLeaf::acquire(source)
                .map(|spare| self.ensure_leaf_with(spare, address))
                .is_some()
    }

    pub(super) fn ensure_leaf_with<S: Source>(&self, spare: SpareLeaf<S>, address: usize) {
        if self.pagemap.find_table(address).is_some() {
            return;
        }
        let coverage = leaf_coverage::<S>();
        // SAFETY: the memory was acquired for a leaf of this coverage.
        let leaf = unsafe {
            Leaf::new(spare.memory, S::ZEROED, address & !(coverage - 1), coverage / PAGE)
        };
        // Another thread may have added the same leaf meanwhile.
        let added = self.huge.with(|_| {
            // SAFETY: the lock is held, and the memory is never released once it is added.
            self.pagemap
                .find_table(address)
                .is_none()
                .then(|| unsafe { self.pagemap.push_back(leaf) })
        });
        if added.is_some() {
            core::mem::forget(spare);
        }
    }
}
