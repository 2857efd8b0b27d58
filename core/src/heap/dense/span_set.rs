//! All the spans of a heap. No operation takes time linear in their count.

use core::num::NonZero;
use core::ops::ControlFlow;
use core::ptr::{NonNull, with_exposed_provenance_mut};

use super::bin::{Batch, LinkedBin};
use super::request::{Pool, Request};
use super::size_class::{Class, get_class_size};
use super::span::{ByAddress, BySize, DESCRIPTOR_SIZE, Kind, Region, SizeKey, Span};
use super::transfer::{TransferStacks, get_batch_len};
use super::tree::{Index, Tree};
use crate::heap::cache::free_list::FreeList;
use crate::heap::config::Order;
use crate::heap::embedded::{MAX_REGION_SIZE, RegionAllocator};
use crate::heap::error::{Corruption, ensure};
use crate::heap::stats::Usage;

/// How many regions one search examines. Only an over-aligned request can fail in the first.
const MAX_PROBE_COUNT: usize = 4;

/// An acquisition that has left the set, for the source to take back.
pub struct Acquisition {
    pub start: usize,
    pub len: usize,
}

/// Written over a dedicated block that has been freed.
struct FreedBlock {
    next: Option<NonNull<FreedBlock>>,
    len: usize,
}

pub struct SpanSet {
    by_address: Tree<ByAddress>,
    /// The regions only.
    by_size: Tree<BySize>,
    /// The permanent region that was used last. Searches try it first, and its key in `by_size` may
    /// be out of date, so a heap with one region does no work on either tree.
    current: Option<&'static Span>,
    /// A flush cannot call the source, so freed dedicated blocks wait in this list.
    freed_blocks: Option<NonNull<FreedBlock>>,
    /// Their blocks count as used in `usage`.
    pub transfers: TransferStacks,
    pub usage: Usage,
}

// SAFETY: the spans, batches and freed blocks are reached only through the set.
unsafe impl Send for SpanSet {}

impl SpanSet {
    pub const fn new() -> Self {
        Self {
            by_address: Tree::new(),
            by_size: Tree::new(),
            current: None,
            freed_blocks: None,
            transfers: TransferStacks::EMPTY,
            usage: Usage::ZERO,
        }
    }

    /// # Safety
    /// `span` is new, and its memory and descriptor belong to this set from now on.
    pub unsafe fn insert(&mut self, span: &'static Span) {
        self.by_address.insert(span);
        if span.kind == Kind::Dedicated {
            self.usage.capacity += span.len;
            self.usage.record_alloc(span.len);
        } else {
            self.by_size.insert(span);
            self.usage.capacity += span.capacity as usize;
        }
    }

    #[inline]
    pub fn find_span(&self, address: usize) -> Option<&'static Span> {
        let contains_address = |span: &&Span| span.contains(address);
        (self.current.filter(contains_address))
            .or_else(|| self.by_address.find_floor(&address).filter(contains_address))
    }

    /// Runs `update` on a region, which then either is `current` or has an exact key.
    ///
    /// # Safety
    /// `span` is a region of this set.
    #[inline(always)]
    unsafe fn update_region<R>(
        &mut self,
        span: &'static Span,
        update: impl FnOnce(&mut Region, &mut Usage) -> R,
    ) -> R {
        // SAFETY: `self` is borrowed exclusively while the handle lasts.
        unsafe {
            let result = update(&mut span.open(), &mut self.usage);
            if span.kind != Kind::Permanent {
                self.refresh_key(span);
            } else if !self.current.is_some_and(|current| core::ptr::eq(current, span)) {
                self.refresh_current_key();
                self.current = Some(span);
            }
            result
        }
    }

    /// # Safety
    /// `span` is a region of this set.
    #[inline(never)]
    unsafe fn refresh_key(&mut self, span: &'static Span) {
        // SAFETY: `self` is borrowed exclusively while the handle lasts.
        let largest_size = unsafe { span.open() }.0.find_largest_size() as u32;
        if largest_size != span.largest_size.get() {
            span.is_idle.set(false);
            self.by_size.remove(span);
            span.largest_size.set(largest_size);
            self.by_size.insert(span);
        }
    }

    fn refresh_current_key(&mut self) {
        if let Some(span) = self.current {
            // SAFETY: a permanent region never leaves the set.
            unsafe { self.refresh_key(span) };
        }
    }

    /// The first result of `allocate` on `current`, and then as for `search_by_size`.
    #[inline(always)]
    fn search_regions<R>(
        &mut self,
        pool: Pool,
        size: usize,
        mut allocate: impl FnMut(&mut Self, &'static Span) -> Option<R>,
    ) -> Option<R> {
        (self.current.filter(|span| span.pool == pool && size <= span.capacity as usize))
            .and_then(|span| allocate(self, span))
            .or_else(|| self.search_by_size(pool, size, allocate))
    }

    /// The first result of `allocate` on a few regions of `pool` that have `size` contiguous bytes,
    /// the fullest first.
    #[inline(never)]
    fn search_by_size<R>(
        &mut self,
        pool: Pool,
        size: usize,
        mut allocate: impl FnMut(&mut Self, &'static Span) -> Option<R>,
    ) -> Option<R> {
        let largest_size = u32::try_from(size).ok()?;
        self.refresh_current_key();
        for is_releasable in [false, true] {
            let mut key = SizeKey { is_releasable, pool, largest_size, start: 0 };
            for _ in 0..MAX_PROBE_COUNT {
                let Some(span) = self.by_size.find_ceiling(&key) else { break };
                key = BySize::get_key(span).increment();
                if (key.is_releasable, key.pool) != (is_releasable, pool) {
                    break;
                }
                if let Some(result) = allocate(self, span) {
                    return Some(result);
                }
            }
        }
        None
    }

    pub fn allocate(&mut self, pool: Pool, request: Request) -> Option<NonZero<usize>> {
        // SAFETY: the search gives regions of this set.
        let allocate = |set: &mut Self, span| unsafe { set.allocate_in(span, request) };
        let padded_size = request.compute_padded_size();
        self.search_regions(pool, request.size, allocate).or_else(|| {
            (padded_size != request.size)
                .then(|| self.search_by_size(pool, padded_size, allocate))?
        })
    }

    /// # Safety
    /// `span` is a region of this set, and `request.size` is at most its capacity.
    #[inline(always)]
    pub unsafe fn allocate_in(
        &mut self,
        span: &'static Span,
        request: Request,
    ) -> Option<NonZero<usize>> {
        // SAFETY: the contract is the same.
        unsafe {
            self.update_region(span, |region, usage| {
                region.allocate(request).inspect(|_| usage.record_alloc(request.size))
            })
        }
    }

    /// Writes blocks of one region to a prefix of `blocks`, and returns their count. It uses up
    /// small extents before it splits a large one, and cuts as many as it can from each.
    pub fn allocate_batch(&mut self, request: Request, blocks: &mut [usize]) -> usize {
        let size = request.size;
        let mut fill_blocks = |region: &mut Region, usage: &mut Usage| {
            let mut filled_count = 0;
            while filled_count < blocks.len()
                && let Some(first) = region.allocate(request)
            {
                let mut count = blocks.len() - filled_count;
                // SAFETY: `first` is a new block of `size` bytes, and a batch is small.
                while count > 1 && !unsafe { region.resize(first.get(), size, count * size) } {
                    count /= 2;
                }
                for (index, block) in blocks[filled_count..][..count].iter_mut().enumerate() {
                    *block = first.get() + index * size;
                }
                filled_count += count;
            }
            usage.record_alloc(filled_count * size);
            (filled_count != 0).then_some(filled_count)
        };
        // SAFETY: the search gives regions of this set.
        let allocate = |set: &mut Self, span| unsafe { set.update_region(span, &mut fill_blocks) };
        self.search_regions(Pool::GENERAL, size, allocate).unwrap_or(0)
    }

    /// A shorter [`deallocate`](Self::deallocate) for one block.
    ///
    /// # Safety
    /// As for `deallocate`.
    #[inline(always)]
    pub unsafe fn deallocate_one(&mut self, block: *mut u8, size: usize) {
        // SAFETY: the contract is the same. `current` is a region, and needs no new key.
        unsafe {
            let Some(span) = self.current.filter(|span| span.contains(block.addr())) else {
                return self.deallocate(&[block], size);
            };
            self.usage.record_free(size);
            span.open().deallocate(block.addr(), size);
        }
    }

    /// Frees `blocks`, each run of adjacent ones in a single step.
    ///
    /// # Safety
    /// The caller gives up `size` bytes at each of `blocks`: a block of this set, or in a region,
    /// any part of one. `size` is a non-zero multiple of the granule.
    pub unsafe fn deallocate(&mut self, mut blocks: &[*mut u8], size: usize) {
        while let Some(span) = blocks.first().and_then(|block| self.find_span(block.addr())) {
            if span.kind == Kind::Dedicated {
                self.by_address.remove(span);
                let acquisition = Acquisition { start: span.start, len: span.len };
                // SAFETY: the span has left the set, and is not used again.
                unsafe { self.free_dedicated(acquisition, core::ptr::from_ref(span).addr()) };
                blocks = &blocks[1..];
                continue;
            }
            let free_runs = |region: &mut Region, usage: &mut Usage| {
                while let Some(first) = blocks.first().filter(|block| span.contains(block.addr())) {
                    let (mut start, mut end) = (first.addr(), first.addr() + size);
                    blocks = &blocks[1..];
                    while let [block, rest @ ..] = blocks {
                        match block.addr() {
                            // A dedicated block may adjoin the region.
                            address if !span.contains(address) => break,
                            address if address == end => end += size,
                            address if address + size == start => start = address,
                            _ => break,
                        }
                        blocks = rest;
                    }
                    usage.record_free(end - start);
                    // SAFETY: the caller gives up the run, which is in this region.
                    unsafe { region.deallocate(start, end - start) };
                }
            };
            // SAFETY: the span is a region of this set.
            unsafe { self.update_region(span, free_runs) };
        }
        debug_assert!(blocks.is_empty(), "a freed block is outside the heap");
    }

    /// # Safety
    /// `batch` has [`get_batch_len`] blocks of `class`, which are of this set.
    #[inline(never)]
    pub unsafe fn deallocate_batch(&mut self, class: Class, batch: Batch) {
        let (mut bin, len, size) = (LinkedBin::EMPTY, get_batch_len(class), get_class_size(class));
        // SAFETY: the contract is the same. One removal takes a whole batch.
        unsafe {
            bin.adopt_batch(batch, len);
            bin.remove_batch(Order::Lifo, len, |blocks| self.deallocate(blocks, size));
        }
    }

    /// # Safety
    /// The arguments are those of a dedicated span that has left the set, and is not used again.
    #[cold]
    unsafe fn free_dedicated(
        &mut self,
        Acquisition { start, len }: Acquisition,
        descriptor: usize,
    ) {
        self.usage.record_free(len);
        self.usage.capacity -= len;
        let block = with_exposed_provenance_mut::<FreedBlock>(start);
        // SAFETY: the block is free and aligned, and the descriptor is a block of a region.
        unsafe {
            block.write(FreedBlock { next: self.freed_blocks, len });
            self.freed_blocks = NonNull::new(block);
            self.deallocate(&[with_exposed_provenance_mut(descriptor)], DESCRIPTOR_SIZE);
        }
    }

    /// Changes the size of `block` without moving it, and returns whether it did. A dedicated block
    /// shrinks to less than half only if `is_last_resort`, because that frees nothing.
    ///
    /// # Safety
    /// `block` is the caller's, and has `size` bytes. `new_size` is another block size.
    pub unsafe fn resize(
        &mut self,
        block: usize,
        size: usize,
        new_size: usize,
        is_last_resort: bool,
    ) -> bool {
        let Some(span) = self.find_span(block) else { return false };
        if span.kind == Kind::Dedicated {
            let is_dense = new_size > size || new_size >= span.len / 2;
            return new_size <= span.len && (is_dense || is_last_resort);
        }
        let resize_block = |region: &mut Region, usage: &mut Usage| {
            // SAFETY: the contract is the same.
            let is_resized = unsafe { region.resize(block, size, new_size) };
            if is_resized {
                usage.record_free(size);
                usage.record_alloc(new_size);
            }
            is_resized
        };
        // SAFETY: the span is a region of this set.
        new_size <= MAX_REGION_SIZE && unsafe { self.update_region(span, resize_block) }
    }

    #[inline(always)]
    pub fn has_freed_blocks(&self) -> bool {
        self.freed_blocks.is_some()
    }

    pub fn pop_freed_block(&mut self) -> Option<Acquisition> {
        let block = self.freed_blocks?;
        // SAFETY: `free_dedicated` wrote the value.
        let FreedBlock { next, len } = unsafe { block.read() };
        self.freed_blocks = next;
        Some(Acquisition { start: block.addr().get(), len })
    }

    /// One step of a purge. It removes the next releasable region after `cursor` if that is idle or
    /// `all` is set, and otherwise marks it idle.
    pub fn purge_next(
        &mut self,
        cursor: &mut SizeKey,
        all: bool,
    ) -> ControlFlow<(), Option<Acquisition>> {
        let Some(span) = self.by_size.find_ceiling(cursor) else { return ControlFlow::Break(()) };
        *cursor = BySize::get_key(span).increment();
        ControlFlow::Continue((span.is_idle.replace(true) || all).then(|| {
            self.by_size.remove(span);
            self.by_address.remove(span);
            self.usage.capacity -= span.capacity as usize;
            Acquisition { start: span.start, len: span.len }
        }))
    }

    /// The largest free extent of the general pool.
    pub fn find_largest_size(&mut self) -> usize {
        self.refresh_current_key();
        let find_largest = |is_releasable| {
            let (pool, largest_size) = (Pool::GENERAL, u32::MAX);
            let span = self.by_size.find_floor(&SizeKey {
                is_releasable,
                pool,
                largest_size,
                start: 0,
            })?;
            (span.pool == pool).then(|| span.largest_size.get() as usize)
        };
        find_largest(false).max(find_largest(true)).unwrap_or(0)
    }

    /// Checks the first span at or after `address`, and returns its end.
    pub fn check_next(&mut self, address: usize) -> Result<Option<usize>, Corruption> {
        self.refresh_current_key();
        let Some(span) = self.by_address.find_ceiling(&address) else { return Ok(None) };
        let is_span = |other: Option<&Span>| other.is_some_and(|it| core::ptr::eq(it, span));
        let is_disjoint = is_span(self.by_address.find_floor(&(span.start + (span.len - 1))));
        ensure(is_disjoint, "spans are disjoint", span.start)?;
        if span.kind != Kind::Dedicated {
            // SAFETY: the span is a region, and `self` is borrowed exclusively.
            let Region(mut tlsf) = unsafe { span.open() };
            tlsf.check()?;
            let is_indexed = is_span(self.by_size.find_ceiling(&BySize::get_key(span)))
                && tlsf.find_largest_size() == span.largest_size.get() as usize;
            ensure(is_indexed, "a region is indexed by its largest free extent", span.start)?;
        }
        Ok(span.start.checked_add(span.len))
    }
}
