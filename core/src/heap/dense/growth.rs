//! Requests that no cache serves: the regions first, then the source, the reserve and the drains.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::geometry::Dense;
use super::request::{Pool, Request};
use super::size_class::GRANULE;
use super::span::{DESCRIPTOR_SIZE, Kind, Span};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::local::Caches;
use crate::heap::embedded::MAX_REGION_SIZE;
use crate::heap::error::RegionError;
use crate::heap::lock::Lock;
use crate::heap::source::{Flags, Source, can_supply};

/// Every acquisition is a multiple of this size.
const FRAME_SIZE: usize = 4 << 10;
/// A new region is this large, if the source allows, while the heap is small.
const MIN_REGION_SIZE: usize = 64 << 10;
/// A new region has room for this many blocks of the size that caused it, if the source allows.
const BLOCKS_PER_REGION: usize = 16;

#[derive(Clone, Copy)]
pub struct Block {
    pub start: NonNull<u8>,
    /// The block is a new acquisition, and has [`Request::dedicated_size`] bytes.
    pub is_dedicated: bool,
}

impl Block {
    #[inline(always)]
    pub fn new(start: NonNull<u8>) -> Self {
        Self { start, is_dedicated: false }
    }
}

/// Whether a new region of `len` bytes suits `request` better than a dedicated acquisition.
fn prefers_region<S: Source>(request: Request, len: usize) -> bool {
    let size = request.dedicated_size;
    // Whole frames waste nothing on their own, but a region's bookkeeping displaces one of them.
    let max_size = match size.is_multiple_of(FRAME_SIZE) {
        true => len / BLOCKS_PER_REGION,
        false => (S::STEP / 2).max(FRAME_SIZE),
    };
    size <= max_size && request.compute_padded_size() <= Span::compute_capacity(len)
}

impl<L: Lock, C: Caches<Dense>, S: Source> CachedHeap<Dense, L, C, S> {
    /// # Safety
    /// As for [`SharedHeap::add_region`](crate::SharedHeap::add_region).
    pub unsafe fn add_reserve(&self, start: *mut u8, len: usize) -> Result<(), RegionError> {
        // SAFETY: the contract is the same.
        unsafe { self.backend.add_region_to(Pool::RESERVE, start, len) }
    }

    #[inline(always)]
    pub(super) fn allocate_uncached(&self, request: Request) -> Option<Block> {
        let block = self.backend.allocate(Pool::new(request.flags), request);
        block.map(Block::new).or_else(|| self.allocate_after_refusal(request))
    }

    #[cold]
    #[inline(never)]
    fn allocate_after_refusal(&self, request: Request) -> Option<Block> {
        let (flags, is_dedicated) = (request.flags, core::cell::Cell::new(false));
        let allocate_from_pools = || {
            self.backend.free_transfers();
            let any_node = flags.node.map(|_| Pool::new(Flags { node: None, ..flags }));
            let reserve = (flags.may_use_reserve && flags.zone == 0).then_some(Pool::RESERVE);
            let mut pools = [Some(Pool::new(flags)), any_node, reserve].into_iter().flatten();
            pools.find_map(|pool| self.backend.allocate(pool, request))
        };
        let allocate_from_source = || match self.allocate_from_source(request) {
            Some(block) => {
                is_dedicated.set(block.is_dedicated);
                Some(block.start)
            }
            // While the source ran, another caller may have added its last memory to the heap.
            None => allocate_from_pools(),
        };
        let start = self.allocate_under_pressure(allocate_from_source, allocate_from_pools)?;
        Some(Block { start, is_dedicated: is_dedicated.get() })
    }

    /// Asks for ever shorter regions, and finally for the least memory that serves `request`.
    fn allocate_from_source(&self, request: Request) -> Option<Block> {
        if !self.can_call_source() {
            return None;
        }
        let preferred_len = (request.compute_padded_size().saturating_mul(BLOCKS_PER_REGION))
            .max(self.backend.estimate_capacity() / 8)
            .clamp(MIN_REGION_SIZE, MAX_REGION_SIZE / 2);
        let mut len = preferred_len.next_power_of_two().min(1 << S::STEP.max(1).ilog2());
        // Memory ahead of need is worth neither a wait nor the source's reserve.
        let flags = Flags { may_sleep: false, may_use_reserve: false, ..request.flags };
        while len > FRAME_SIZE && prefers_region::<S>(request, len) {
            if let Some(block) = self.allocate_in_new_region(Request { flags, ..request }, len) {
                return Some(block);
            }
            len /= 2;
        }
        match prefers_region::<S>(request, FRAME_SIZE) {
            true => self.allocate_in_new_region(request, FRAME_SIZE),
            false => self.allocate_dedicated(request),
        }
    }

    fn acquire_frames(&self, len: usize, align: usize, flags: Flags) -> Option<NonNull<u8>> {
        let layout = Layout::from_size_align(len, align.max(GRANULE)).ok()?;
        match flags {
            Flags::NONE => self.guard_source().acquire(layout),
            // Only a re-entrant source gets flags, and that needs no guard.
            _ => self.source.acquire_with(layout, flags),
        }
    }

    /// The region is added and used under one lock, so no other caller can exhaust it first.
    fn allocate_in_new_region(&self, request: Request, len: usize) -> Option<Block> {
        let start = self.acquire_frames(len, GRANULE, request.flags)?.expose_provenance().get();
        // SAFETY: the acquisition is the heap's and aligned, and `prefers_region` checked `len`.
        let block = unsafe {
            let span = Span::format(start, len, Kind::Acquired, Pool::new(request.flags));
            self.backend.with_set(|set| {
                set.insert(span);
                set.allocate_in(span, request)
            })
        };
        block.map(NonNull::with_exposed_provenance).map(Block::new)
    }

    fn allocate_dedicated(&self, request: Request) -> Option<Block> {
        let len = request.dedicated_size.checked_next_multiple_of(FRAME_SIZE)?;
        let start = self.acquire_frames(len, request.align, request.flags)?;
        let Some(descriptor) = self.allocate_descriptor(request.flags) else {
            // SAFETY: nothing has used the acquisition.
            unsafe { self.guard_source().release(start, len) };
            return None;
        };
        let pool = Pool::new(request.flags);
        let span = Span::new(start.expose_provenance().get(), len, Kind::Dedicated, pool, 0);
        // SAFETY: the acquisition and the descriptor's block are new.
        self.backend.with_set(|set| unsafe { set.insert(span.store(descriptor.addr().get())) });
        Some(Block { start, is_dedicated: true })
    }

    fn allocate_descriptor(&self, flags: Flags) -> Option<NonNull<u8>> {
        let (size, flags) = (DESCRIPTOR_SIZE, Flags { zone: 0, node: None, ..flags });
        let request = Request { size, align: GRANULE, dedicated_size: size, flags };
        let allocate_in_pool = |pool| self.backend.allocate(pool, request);
        allocate_in_pool(Pool::GENERAL)
            .or_else(|| Some(self.allocate_in_new_region(request, FRAME_SIZE)?.start))
            .or_else(|| allocate_in_pool(Pool::GENERAL))
    }

    /// Ends every slow path. The caller has no cache borrowed.
    #[inline(always)]
    pub(super) fn release_idle_memory(&self) {
        if can_supply::<S>() && self.backend.has_freed_blocks() && self.can_call_source() {
            self.backend.release_freed_blocks(&self.guard_source());
        }
        self.purge_if_due();
    }
}
