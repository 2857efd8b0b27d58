//! Refills and flushes, and how a cache divides its limit among its bins.
//!
//! A bin's capacity doubles at each miss, and is charged to the cache in full. At the limit, bins
//! take turns to give up half of theirs, so capacity moves to the classes that are in use.

use core::ptr::NonNull;

use super::bin::MAX_BATCH_LEN;
use super::geometry::Dense;
use super::request::Request;
use super::size_class::{self, Class, GRANULE, get_class_size};
use super::transfer::{get_batch_bytes, get_batch_len};
use crate::heap::cache::free_list::FreeList;
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::local::Caches;
use crate::heap::cache::state::State;
use crate::heap::config::Order;
use crate::heap::lock::Lock;
use crate::heap::source::{Source, can_supply};
use crate::heap::stats::Event;

/// All the caches together hold at most the heap's size divided by this.
const HEAP_TO_CACHE_RATIO: usize = 8;
const MAX_CACHE_BYTES: usize = 1 << 20;
/// Keeps a small heap from caching large blocks, which would fragment it.
const CACHE_TO_BIN_RATIO: usize = 8;
/// The batches in transit hold at most the heap's size divided by this.
const HEAP_TO_TRANSFER_RATIO: usize = 32;
const MAX_TRANSFER_BYTES: usize = 4 << 20;
/// A cache whose working set exceeds its limit would otherwise shrink a bin at every miss.
const DENIALS_PER_SHRINK: u8 = 4;

impl<L: Lock, C: Caches<Dense>, S: Source> CachedHeap<Dense, L, C, S> {
    /// Pops a block for `request`, which is of `class`, refilling the bin if it is empty.
    ///
    /// # Safety
    /// `state` and `may_keep` are from this heap's
    /// [`with_attached_state`](Self::with_attached_state).
    #[inline(always)]
    pub(super) unsafe fn allocate_cached(
        &self,
        state: &mut State<Dense>,
        class: Class,
        request: Request,
        may_keep: bool,
    ) -> Option<NonNull<u8>> {
        if state.bin(class).has_aligned_block(request.align) {
            return state.pop_counted(class).or_else(|| state.pop_slow(class));
        }
        if !state.is_enabled(class) {
            state.count_event(Event::AllocMask);
            return None;
        }
        if request.align > GRANULE {
            state.count_event(Event::AllocClass);
            return None;
        }
        state.count_event(Event::AllocRefill);
        if may_keep {
            // SAFETY: the contract is the same.
            unsafe { self.try_raise_capacity(state, class) };
        }
        let batch_len = state.bin(class).capacity() / 2;
        if batch_len < 2 {
            return None;
        }
        let blocks = &mut [0; MAX_BATCH_LEN][..batch_len];
        let can_transfer = Self::can_transfer(state, class);
        let batch_or_count = self.backend.with_set(|set| {
            let batch = can_transfer.then(|| set.transfers.pop(class)).flatten();
            batch.ok_or_else(|| set.allocate_batch(request, blocks))
        });
        state.count_event(Event::Refill);
        // SAFETY: the blocks are free and of `class`, and the bin is empty and has room for them.
        unsafe {
            match batch_or_count {
                Ok(batch) => state.bin_mut(class).adopt_batch(batch, batch_len),
                Err(count) => state.bin_mut(class).refill(&blocks[..count]),
            }
        }
        state.pop_slow(class)
    }

    /// Frees a block after the fast path has missed.
    ///
    /// # Safety
    /// As for [`allocate_cached`](Self::allocate_cached). The caller gives up `block`, of `class`.
    #[inline(always)]
    pub(super) unsafe fn free_cached(
        &self,
        state: &mut State<Dense>,
        class: Class,
        block: NonNull<u8>,
        may_keep: bool,
    ) {
        // SAFETY: the backend is the cache's, and `block` goes to either the bin or the backend.
        unsafe {
            if state.push_slow(class, block) {
                if state.config().count_hits {
                    state.count_event(Event::FreeHit);
                }
                return;
            }
            let is_enabled = state.is_enabled(class);
            state.count_event(if is_enabled { Event::FreeFailure } else { Event::FreeOther });
            if !(is_enabled
                && may_keep
                && (self.try_raise_capacity(state, class) || self.try_transfer(state, class)))
            {
                state.flush_bin(&self.backend, class, state.bin(class).len().div_ceil(2));
            }
            if !state.push_slow(class, block) {
                self.backend.deallocate(block.as_ptr(), get_class_size(class));
            }
        }
    }

    /// Whether half the bin of `class` is a batch, and is in a batch's order.
    #[inline(always)]
    fn can_transfer(state: &State<Dense>, class: Class) -> bool {
        !C::IS_SINGLE
            && state.order() == Order::Lifo
            && state.bin(class).capacity() == 2 * get_batch_len(class)
    }

    /// Moves half of a full bin to the batches in transit, or frees it if they are at their limit.
    /// Returns `false` if that half is not a batch.
    ///
    /// # Safety
    /// As for `try_raise_capacity`. The bin of `class` is full.
    unsafe fn try_transfer(&self, state: &mut State<Dense>, class: Class) -> bool {
        if !Self::can_transfer(state, class) {
            return false;
        }
        let limit = (self.estimate_heap_size() / HEAP_TO_TRANSFER_RATIO).min(MAX_TRANSFER_BYTES);
        state.count_event(Event::Flush);
        // SAFETY: the bin is in LIFO order and has two batches, of which it gives up one.
        unsafe {
            let batch = state.bin_mut(class).split_batch(get_batch_len(class));
            self.backend.with_set(|set| {
                match set.transfers.byte_count() + get_batch_bytes(class) <= limit {
                    true => set.transfers.push(class, batch),
                    false => set.deallocate_batch(class, batch),
                }
            });
        }
        true
    }

    /// A heap that can grow counts as having at least one step of its source. One that cannot
    /// counts only its free bytes, so its caches shrink as it fills.
    #[inline(always)]
    fn estimate_heap_size(&self) -> usize {
        match can_supply::<S>() {
            true => self.backend.estimate_capacity().max(S::STEP),
            false => self.backend.estimate_free_bytes(),
        }
    }

    #[inline(always)]
    fn compute_cache_limit(&self) -> usize {
        (self.estimate_heap_size() / HEAP_TO_CACHE_RATIO / self.caches.count().max(1))
            .min(MAX_CACHE_BYTES)
    }

    /// Doubles a bin's capacity, unless the bin or the cache has reached its limit.
    ///
    /// # Safety
    /// `state` is this heap's, and attached.
    unsafe fn try_raise_capacity(&self, state: &mut State<Dense>, class: Class) -> bool {
        let (size, capacity) = (get_class_size(class), state.bin(class).capacity());
        let new_capacity = (2 * capacity).max(1);
        let limit = self.compute_cache_limit();
        if new_capacity > 2 * get_batch_len(class) {
            return false;
        }
        if new_capacity * size <= limit / CACHE_TO_BIN_RATIO
            && state.committed_bytes + (new_capacity - capacity) * size <= limit
        {
            // SAFETY: the contract is the same.
            unsafe { self.set_capacity(state, class, new_capacity) };
            return true;
        }
        let is_far_over_limit = state.committed_bytes > limit + limit / 8;
        let extension = &mut state.extension;
        extension.denial_count = extension.denial_count.wrapping_add(1);
        if is_far_over_limit || extension.denial_count.is_multiple_of(DENIALS_PER_SHRINK) {
            extension.victim_index = extension.victim_index.wrapping_add(1);
            if let Some(victim) =
                Class::new(usize::from(extension.victim_index) % size_class::COUNT)
                && let capacity @ 1.. = state.bin(victim).capacity()
            {
                // SAFETY: the contract is the same.
                unsafe { self.set_capacity(state, victim, capacity / 2) };
            }
        }
        false
    }

    /// # Safety
    /// As for `try_raise_capacity`.
    unsafe fn set_capacity(&self, state: &mut State<Dense>, class: Class, capacity: usize) {
        let size = get_class_size(class);
        state.committed_bytes -= state.bin(class).capacity() * size;
        state.committed_bytes += capacity * size;
        let is_fast = state.order() == Order::Lifo && !state.config().count_hits;
        // SAFETY: the backend is the cache's, and the fast path is enabled only in LIFO order.
        unsafe {
            state.flush_bin(&self.backend, class, state.bin(class).len().saturating_sub(capacity));
            state.bin_mut(class).resize(capacity, is_fast);
        }
    }
}
