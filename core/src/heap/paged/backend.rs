//! The arenas, as the cache layer and the API see them.

use core::alloc::Layout;
use core::ptr::{NonNull, null_mut};

use super::arena::Arena;
use super::arenas::{Arenas, Request};
use super::free_extents::Scope;
use super::huge;
use super::pagemap::LeafTable;
use super::run::{self, RunOptions};
use super::size_class::{self, Class, GRAIN};
use crate::heap::cache::backend::{Backend, BatchBackend, CachePolicy};
use crate::heap::config::{Classifier, Config};
use crate::heap::error::{Corruption, RegionError};
use crate::heap::lock::{Lock, TryLock};
use crate::heap::memory::Memory;
use crate::heap::source::Source;
use crate::heap::stats::Usage;

/// The bytes that hold the slots of all the bins of one cache.
const SLAB_BYTES: usize = (size_class::SLAB_SLOTS * size_of::<usize>()).next_multiple_of(GRAIN);
const SLAB_LAYOUT: Layout = Layout::new::<[usize; SLAB_BYTES / size_of::<usize>()]>();

/// The fields that [`Large`](super::Large) adds to each cache.
pub struct Extension {
    /// The pagemap leaf in which the pointer-only fast path looks up addresses.
    pub hint: LeafTable,
    /// The pointer-only fast path serves sizes up to this without a header. It is either zero or
    /// `MAX_TINY_SIZE`.
    headerless_limit: usize,
    /// Allocated while any bin has capacity.
    slab: Option<NonNull<u8>>,
    /// The arena that the cache refills from.
    arena_index: u8,
    /// Breaks ties between the least used arenas when the cache attaches.
    pub preferred_arena: u8,
    /// How many large blocks the cache has taken since one of them last took the slow path.
    pub large_free_count: u8,
}

impl Extension {
    pub const EMPTY: Self = Self {
        hint: LeafTable::EMPTY,
        headerless_limit: 0,
        slab: None,
        arena_index: 0,
        preferred_arena: 0,
        large_free_count: 0,
    };

    #[inline(always)]
    pub fn arena_index(&self) -> usize {
        self.arena_index.into()
    }

    /// The tiny class of `layout`, if pointer-only blocks have no header.
    #[inline(always)]
    pub fn find_headerless_class(&self, layout: Layout) -> Option<Class> {
        let last_byte = size_class::last_byte(layout);
        // SAFETY: `headerless_limit <= MAX_TINY_SIZE`.
        (last_byte < self.headerless_limit).then(|| unsafe { size_class::tiny_class(last_byte) })
    }
}

impl<L: Lock, const N: usize> Arenas<L, N> {
    /// Allocates one block in one arena, bypassing the cache. `class` is that of `request`.
    pub(super) fn allocate(
        &self,
        arena_index: usize,
        class: Option<Class>,
        request: Request,
    ) -> Option<NonNull<u8>> {
        match class {
            Some(class) => self.allocate_in_class(arena_index, class),
            None => self.allocate_large(arena_index, request),
        }
    }

    /// Tries every arena, starting with `first_index`.
    pub(super) fn allocate_in_any_arena(
        &self,
        first_index: usize,
        class: Option<Class>,
        request: Request,
    ) -> Option<NonNull<u8>> {
        (first_index..first_index + N).find_map(|index| self.allocate(index % N, class, request))
    }

    fn allocate_in_class(&self, index: usize, class: Class) -> Option<NonNull<u8>> {
        let mut slot = [null_mut()];
        self.refill_slots(index, class, &mut slot);
        NonNull::new(slot[0])
    }

    /// As [`BatchBackend::refill`], for a cache of arena `index`.
    fn refill_slots(&self, index: usize, class: Class, slots: &mut [*mut u8]) -> usize {
        let tagging = self.get_run_tagging();
        let refill = |arena: &mut Arena, index, scope| {
            let count =
                arena.refill(&self.pagemap, index, class, RunOptions { scope, tagging }, slots);
            (count != 0).then_some(count)
        };
        self.allocate_resident_first(index, size_class::info(class).run_bytes(), refill)
            .unwrap_or(0)
    }

    /// # Safety
    /// As for [`Backend::flush`].
    pub(super) unsafe fn flush_blocks(&self, class: Class, mut blocks: &[*mut u8]) {
        while let [first, rest @ ..] = blocks {
            let entry = self.pagemap.get(first.addr());
            // A block that has shrunk in place belongs to a larger class than its bin, or to none.
            let actual_class = entry.class();
            // SAFETY: the caller gives up the blocks, and the entry gives the kind of the first.
            unsafe {
                if actual_class == Some(class) {
                    let index = entry.arena();
                    blocks =
                        self.lock(index, |arena| arena.flush(&self.pagemap, index, class, blocks));
                    continue;
                }
                match actual_class {
                    Some(actual_class) => self.flush_blocks(actual_class, &[*first]),
                    None if entry.is_spans() => _ = self.free_span(entry, first.addr()),
                    None if huge::len_at(entry, *first).is_some() => self.defer_free_huge(*first),
                    None => {}
                }
            }
            blocks = rest;
        }
    }

    fn find_largest_in(&self, index: usize) -> usize {
        let largest_extent = self.inspect(index, |arena| {
            let spans = arena.free_extents.lists().flat_map(|(_, list, _)| list.iter());
            spans.map(|span| span.free_extent().len() / GRAIN * GRAIN).max()
        });
        if let Some(size) = largest_extent.filter(|&size| size > size_class::MAX_SIZE) {
            return size;
        }
        let has_block = |&class: &Class| {
            let block = self.allocate_in_class(index, class);
            // SAFETY: the block was just allocated in `class`.
            block.map(|block| unsafe { self.flush_blocks(class, &[block.as_ptr()]) }).is_some()
        };
        let mut classes = (0..size_class::FIRST_SPAN).rev().filter_map(Class::new);
        classes.find(has_block).map_or(0, size_class::class_size)
    }
}

impl<G, L: Lock, const N: usize> Backend<G> for Arenas<L, N>
where
    G: CachePolicy<Class = Class, Extension = Extension>,
{
    #[inline(always)]
    unsafe fn flush(&self, class: Class, blocks: &[*mut u8]) {
        // SAFETY: the contract is the same.
        unsafe { self.flush_blocks(class, blocks) }
    }

    fn is_allocated(&self, class: Class, block: *mut u8) -> bool {
        let (address, entry) = (block.addr(), self.pagemap.get(block.addr()));
        if size_class::is_span_class(class) {
            return self.find_span_len(entry, address) == Ok(size_class::class_size(class));
        }
        // A block that has shrunk in place is longer than its class.
        let Some(actual_class) = entry.class_at(address) else {
            return huge::len_at(entry, block).is_some()
                || self.find_span_len(entry, address).is_ok();
        };
        let is_allocated = |_: &mut Arena| {
            // The entry may have changed before the lock was taken.
            // SAFETY: if it has not, it shows a run of `actual_class` in the locked arena.
            self.pagemap.get(address) == entry
                && unsafe { run::is_allocated(entry, actual_class, address) }
        };
        size_class::class_size(actual_class) >= size_class::class_size(class)
            && self.inspect(entry.arena(), is_allocated)
    }

    unsafe fn count_extra_bytes(
        &self,
        class: Class,
        blocks: impl Iterator<Item = *mut u8>,
    ) -> usize {
        if !self.has_shrunk_blocks.get() {
            return 0;
        }
        let find_len = |block: *mut u8| match self.pagemap.get(block.addr()).class() {
            Some(actual_class) => size_class::class_size(actual_class),
            // SAFETY: the block is the caller's.
            None => unsafe { self.find_large_len(block) }.unwrap_or(0),
        };
        blocks.map(|block| find_len(block).saturating_sub(size_class::class_size(class))).sum()
    }

    fn purge(&self, source: &impl Source, all: bool) -> bool {
        self.purge_idle(source, all)
    }

    #[inline(always)]
    fn take_new_load(&self) -> bool {
        self.take_load_report()
    }

    fn enforce_bound(&self, source: &impl Source, has_reclaimed: bool) -> bool {
        if let Some(index) = self.take_growth_request() {
            self.add_acquired_segment(source, index, SLAB_BYTES);
        }
        self.purge_excess(source, has_reclaimed)
    }

    fn attach_cache(&self, extension: &mut Extension, config: Config) {
        extension.arena_index = self.assign_arena(extension.preferred_arena.into()) as u8;
        extension.preferred_arena = extension.arena_index;
        if config.classifier == Classifier::PageTable {
            extension.headerless_limit = size_class::MAX_TINY_SIZE;
        }
    }

    fn detach_cache(&self, extension: &mut Extension) {
        extension.headerless_limit = 0;
        self.unassign_arena(extension.arena_index());
    }

    fn forget_caches(&self) {
        self.clear_assignments();
    }

    unsafe fn release_slots(&self, extension: &mut Extension) {
        if let Some(address) = extension.slab.take().map(|slab| slab.addr().get()) {
            // SAFETY: no bin uses the slab, which is a span.
            let _ = unsafe { self.free_span(self.pagemap.get(address), address) };
        }
    }

    fn slot_bytes(extension: &Extension) -> usize {
        if extension.slab.is_some() { SLAB_BYTES } else { 0 }
    }
}

// SAFETY: runs supply distinct blocks of their class, and the slab has a distinct range of
// `max_capacity + 1` slots for each class.
unsafe impl<G, L: Lock, const N: usize> BatchBackend<G> for Arenas<L, N>
where
    G: CachePolicy<Class = Class, Extension = Extension>,
{
    #[inline]
    fn refill(&self, extension: &Extension, class: Class, slots: &mut [*mut u8]) -> usize {
        self.refill_slots(extension.arena_index(), class, slots)
    }

    fn provide_slots(&self, extension: &mut Extension, class: Class) -> Option<*mut *mut u8> {
        let request = Request::sized(SLAB_LAYOUT);
        let allocate_slab = || self.allocate_in_any_arena(extension.arena_index(), None, request);
        extension.slab = extension.slab.or_else(allocate_slab);
        let Some(slab) = extension.slab else {
            // A heap on regions does without a cache rather than call its source for one.
            let index = extension.arena_index();
            if self.inspect(index, |arena| arena.segments().all(|it| it.acquired)) {
                self.request_growth(index);
            }
            return None;
        };
        // SAFETY: the slots of `class` lie in the slab, and start with the sentinel.
        unsafe {
            let slots =
                slab.cast::<*mut u8>().add(size_class::info(class).slab_offset.into()).as_ptr();
            slots.write(null_mut());
            Some(slots)
        }
    }
}

// SAFETY: a class fits the layouts that map to it. `Segment::new` and `record_huge` expose
// provenance.
unsafe impl<L: Lock, const N: usize> Memory<L> for Arenas<L, N> {
    unsafe fn add_region(&self, start: *mut u8, len: usize) -> Result<(), RegionError> {
        // SAFETY: the contract is the same.
        unsafe { self.add_region_segments(start, len) }
    }

    unsafe fn try_alloc(&self, layout: Layout) -> Option<NonNull<u8>>
    where
        L: TryLock,
    {
        let class = size_class::find_class(layout)?;
        let options = RunOptions { scope: Scope::All, tagging: self.get_run_tagging() };
        (0..N).find_map(|index| {
            let mut slot = [null_mut()];
            self.try_lock(index, |arena| {
                arena.refill(&self.pagemap, index, class, options, &mut slot)
            });
            NonNull::new(slot[0])
        })
    }

    unsafe fn try_dealloc(&self, block: NonNull<u8>, _: Layout) -> bool
    where
        L: TryLock,
    {
        let entry = self.pagemap.get(block.addr().get());
        let Some(class) = entry.class() else { return false };
        let (index, blocks) = (entry.arena(), [block.as_ptr()]);
        // SAFETY: the caller gives up a block of `class`.
        let flush =
            |arena: &mut Arena| unsafe { arena.flush(&self.pagemap, index, class, &blocks) };
        self.try_lock(index, flush).is_some()
    }

    fn find_largest_allocatable(&self) -> usize {
        (0..N).map(|index| self.find_largest_in(index)).max().unwrap_or(0)
    }

    fn usage(&self) -> Usage {
        let arenas = (0..N).map(|index| self.inspect(index, |arena| arena.usage));
        arenas.fold(self.huge.with(|huge| huge.usage), Usage::combine)
    }

    fn check(&self) -> Result<(), Corruption> {
        (0..N).try_for_each(|index| self.inspect(index, |arena| arena.check(&self.pagemap, index)))
    }

    fn for_each_lock(&self, visit: impl FnMut(&L)) {
        self.locks().for_each(visit);
    }
}
