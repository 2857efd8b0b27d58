//! The spans of a heap, behind their lock.

use core::alloc::Layout;
use core::ops::ControlFlow;
use core::ptr::{NonNull, with_exposed_provenance_mut};
use core::sync::atomic::Ordering::Relaxed;

use super::request::{Pool, Request};
use super::size_class::{Class, GRANULE, round_down, round_up};
use super::span::{Kind, SizeKey, Span};
use super::span_set::{Acquisition, SpanSet};
use super::transfer::get_batch_bytes;
use crate::heap::cache::class::AnyClass;
use crate::heap::embedded::MAX_REGION_SIZE;
use crate::heap::error::{Corruption, RegionError};
use crate::heap::lock::{Lock, Locked, TryLock};
use crate::heap::memory::Memory;
use crate::heap::source::{Flags, Source};
use crate::heap::stats::Usage;
use crate::heap::sync::{AtomicBool, AtomicU32, Init, define_init};

/// The atomics repeat values of the set for readers without the lock. They are hints, so relaxed.
pub struct Spans<L> {
    set: Locked<L, SpanSet>,
    capacity_kib: AtomicU32,
    free_kib: AtomicU32,
    has_freed_blocks: AtomicBool,
}

impl<L: Lock> Init for Spans<L> {
    define_init!(Self {
        set: Locked::new(SpanSet::new()),
        capacity_kib: AtomicU32::new(0),
        free_kib: AtomicU32::new(0),
        has_freed_blocks: AtomicBool::new(false),
    });
}

impl<L: Lock> Spans<L> {
    /// Runs `f` with the lock held.
    #[inline(always)]
    pub fn with_set<R>(&self, f: impl FnOnce(&mut SpanSet) -> R) -> R {
        self.set.with(|set| self.update_set(set, f))
    }

    #[inline(always)]
    fn update_set<R>(&self, set: &mut SpanSet, f: impl FnOnce(&mut SpanSet) -> R) -> R {
        let get_hints = |set: &SpanSet| (set.usage.capacity, set.has_freed_blocks());
        let old_hints = get_hints(set);
        set.usage.count_lock();
        let result = f(set);
        if get_hints(set) != old_hints {
            self.capacity_kib.store(convert_to_kib(set.usage.capacity), Relaxed);
            self.has_freed_blocks.store(set.has_freed_blocks(), Relaxed);
        }
        self.free_kib.store(convert_to_kib(set.usage.capacity - set.usage.used), Relaxed);
        result
    }

    #[inline(always)]
    pub fn estimate_free_bytes(&self) -> usize {
        (self.free_kib.load(Relaxed) as usize) << 10
    }

    #[inline(always)]
    pub fn estimate_capacity(&self) -> usize {
        (self.capacity_kib.load(Relaxed) as usize) << 10
    }

    #[inline(always)]
    pub fn has_freed_blocks(&self) -> bool {
        self.has_freed_blocks.load(Relaxed)
    }

    pub fn allocate(&self, pool: Pool, request: Request) -> Option<NonNull<u8>> {
        self.with_set(|set| set.allocate(pool, request)).map(NonNull::with_exposed_provenance)
    }

    /// # Safety
    /// As for [`SpanSet::deallocate`].
    #[inline(never)]
    pub unsafe fn deallocate(&self, block: *mut u8, size: usize) {
        // SAFETY: the contract is the same.
        self.with_set(|set| unsafe { set.deallocate_one(block, size) });
    }

    /// # Safety
    /// As for [`Memory::add_region`].
    pub unsafe fn add_region_to(
        &self,
        pool: Pool,
        start: *mut u8,
        len: usize,
    ) -> Result<(), RegionError> {
        let padding = start.addr().wrapping_neg() % GRANULE;
        let mut start = start.expose_provenance().wrapping_add(padding);
        let mut remaining = len.saturating_sub(padding) & !(GRANULE - 1);
        let mut result = Err(RegionError::TooSmall);
        while let len = remaining.min(MAX_REGION_SIZE)
            && Span::compute_capacity(len) != 0
        {
            // SAFETY: the caller gives the heap these bytes, which are aligned at both ends.
            unsafe {
                let span = Span::format(start, len, Kind::Permanent, pool);
                self.with_set(|set| set.insert(span));
            }
            (start, remaining, result) = (start.wrapping_add(len), remaining - len, Ok(()));
        }
        result
    }

    /// Frees the batches in transit, one for each lock acquisition. It stops after the bytes that
    /// it first finds, so that other CPUs cannot prolong it.
    #[inline(never)]
    pub fn free_transfers(&self) {
        let mut remaining_bytes = self.set.with(|set| set.transfers.byte_count());
        for class in Class::all() {
            let free_batch = |set: &mut SpanSet| {
                // SAFETY: the batch is from the stack of `class`.
                set.transfers.pop(class).map(|batch| unsafe { set.deallocate_batch(class, batch) })
            };
            while remaining_bytes != 0 && self.with_set(free_batch).is_some() {
                remaining_bytes = remaining_bytes.saturating_sub(get_batch_bytes(class));
            }
        }
    }

    /// Returns the freed dedicated blocks to `source`. The result is whether there was one.
    pub fn release_freed_blocks(&self, source: &impl Source) -> bool {
        let mut has_released = false;
        while self.has_freed_blocks()
            && let Some(acquisition) = self.with_set(SpanSet::pop_freed_block)
        {
            // SAFETY: the acquisition has left the set.
            unsafe { release_acquisition(source, acquisition) };
            has_released = true;
        }
        has_released
    }

    /// Returns to `source` the empty regions that are idle, or `all` of them. The result is whether
    /// there was one.
    pub fn release_empty_regions(&self, source: &impl Source, all: bool) -> bool {
        let (mut cursor, mut has_released) = (SizeKey::FIRST_RELEASABLE, false);
        while let ControlFlow::Continue(removed) =
            self.with_set(|set| set.purge_next(&mut cursor, all))
        {
            if let Some(acquisition) = removed {
                // SAFETY: the acquisition has left the set.
                unsafe { release_acquisition(source, acquisition) };
                has_released = true;
            }
        }
        has_released
    }
}

#[inline(always)]
fn convert_to_kib(bytes: usize) -> u32 {
    u32::try_from(bytes >> 10).unwrap_or(u32::MAX)
}

/// # Safety
/// The acquisition is from `source`, and nothing uses it.
unsafe fn release_acquisition(source: &impl Source, Acquisition { start, len }: Acquisition) {
    // SAFETY: the contract is the same, and no acquisition is at address zero.
    unsafe { source.release(NonNull::new_unchecked(with_exposed_provenance_mut(start)), len) }
}

// SAFETY: blocks come from the set, and the provenance of every span is exposed as it is added.
unsafe impl<L: Lock> Memory<L> for Spans<L> {
    unsafe fn add_region(&self, start: *mut u8, len: usize) -> Result<(), RegionError> {
        // SAFETY: the contract is the same.
        unsafe { self.add_region_to(Pool::GENERAL, start, len) }
    }

    unsafe fn try_alloc(&self, layout: Layout) -> Option<NonNull<u8>>
    where
        L: TryLock,
    {
        let request = Request::new(layout, Flags::NONE);
        self.set
            .try_with(|set| set.allocate(Pool::GENERAL, request))?
            .map(NonNull::with_exposed_provenance)
    }

    unsafe fn try_dealloc(&self, block: NonNull<u8>, layout: Layout) -> bool
    where
        L: TryLock,
    {
        // SAFETY: the caller gives up `block`, whose layout determines its size.
        let free_block = |set: &mut SpanSet| unsafe {
            set.deallocate_one(block.as_ptr(), round_up(layout.size()));
        };
        self.set.try_with(|set| self.update_set(set, free_block)).is_some()
    }

    fn find_largest_allocatable(&self) -> usize {
        self.free_transfers();
        round_down(self.set.with(|set| set.find_largest_size()))
    }

    fn usage(&self) -> Usage {
        self.set
            .with(|set| Usage { used: set.usage.used - set.transfers.byte_count(), ..set.usage })
    }

    fn check(&self) -> Result<(), Corruption> {
        let mut address = 0;
        while let Some(end) = self.set.with(|set| set.check_next(address))? {
            address = end;
        }
        Ok(())
    }

    fn for_each_lock(&self, mut visit: impl FnMut(&L)) {
        visit(&self.set.lock);
    }
}
