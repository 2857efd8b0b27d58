//! The steps that a geometry's slow paths share: refill, flush, bin growth and exhaustion.

use core::ptr::NonNull;

use super::backend::{Backend, BatchBackend, BatchPolicy, CachePolicy};
use super::bin::MissHistory;
use super::free_list::FreeList;
use super::heap::CachedHeap;
use super::local::Caches;
use super::reclaim::Victims;
use super::state::State;
use crate::heap::lock::Lock;
use crate::heap::source::Source;
use crate::heap::stats::Event;

impl<G: BatchPolicy, L: Lock, C: Caches<G>, S: Source> CachedHeap<G, L, C, S>
where
    G::Backend<L>: BatchBackend<G>,
{
    /// Pops a block after the fast path has missed, refilling the bin if necessary.
    ///
    /// # Safety
    /// `state` and `may_keep` are from this heap's
    /// [`with_attached_state`](Self::with_attached_state).
    #[inline(always)]
    pub unsafe fn pop_or_refill(
        &self,
        state: &mut State<G>,
        class: G::Class,
        may_keep: bool,
    ) -> Option<NonNull<u8>> {
        if let Some(block) = state.pop_counted(class) {
            return Some(block);
        }
        if !state.is_enabled(class) {
            state.count_event(Event::AllocMask);
            return None;
        }
        state.count_event(Event::AllocRefill);
        // If callers share the cache, another may have filled the bin since the fast path missed.
        if state.bin(class).len() == 0 {
            let misses = state.record_miss(class, MissHistory::record_empty);
            if may_keep && (state.bin(class).capacity() == 0 || misses.is_streaming()) {
                // SAFETY: the contract is the same.
                unsafe { self.try_grow_bin(state, class) };
            }
            if state.bin(class).capacity() == 0 {
                return None;
            }
            // SAFETY: the backend is the cache's, and the bin is empty and has capacity.
            unsafe { state.refill_bin(&self.backend, class) };
        }
        state.pop_slow(class)
    }

    /// Frees a block after the fast path has missed, and returns the reason for the miss.
    ///
    /// # Safety
    /// As for [`pop_or_refill`](Self::pop_or_refill). The caller gives up `block`, of `class`.
    #[inline(always)]
    pub unsafe fn push_or_flush(
        &self,
        state: &mut State<G>,
        class: G::Class,
        block: NonNull<u8>,
        may_keep: bool,
    ) -> Event {
        // SAFETY: the backend is the cache's, and `block` goes to either the bin or the backend.
        unsafe {
            if state.push_slow(class, block) {
                return if state.config().count_hits { Event::FreeHit } else { Event::FreeOther };
            }
            let is_enabled = state.is_enabled(class);
            if !(is_enabled && may_keep && self.try_grow_bin(state, class)) {
                let misses = state.record_miss(class, MissHistory::record_full);
                let count = G::flush_count(state.bin(class).len(), misses);
                state.flush_bin(&self.backend, class, count);
            }
            if !state.push_slow(class, block) {
                self.backend.flush(class, &[block.as_ptr()]);
            }
            if is_enabled { Event::FreeFailure } else { Event::FreeOther }
        }
    }

    /// Raises a bin's capacity, unless the bin or the cache has reached its limit.
    ///
    /// # Safety
    /// `state` is this heap's, and attached.
    #[inline]
    unsafe fn try_grow_bin(&self, state: &mut State<G>, class: G::Class) -> bool {
        let capacity = state.bin(class).capacity();
        let added_count = G::grow_capacity(class, capacity) - capacity;
        let committed_bytes = state.committed_bytes + added_count * G::class_size(class);
        let has_grown = added_count != 0
            && committed_bytes <= G::MAX_CACHE_BYTES
            // SAFETY: the backend is the cache's.
            && unsafe { state.grow_bin(&self.backend, class) };
        if has_grown {
            state.committed_bytes = committed_bytes;
        }
        has_grown
    }
}

impl<G: CachePolicy, L: Lock, C: Caches<G>, S: Source> CachedHeap<G, L, C, S> {
    /// Tries every way to serve a request that the backend has refused, cheapest first, and counts
    /// a failure if none succeeds. The caller has no cache borrowed.
    #[inline(always)]
    pub fn allocate_under_pressure(
        &self,
        allocate_from_source: impl Fn() -> Option<NonNull<u8>>,
        allocate_from_backend: impl Fn() -> Option<NonNull<u8>>,
    ) -> Option<NonNull<u8>> {
        if let block @ Some(_) = allocate_from_source() {
            return block;
        }
        if Self::USES_REGISTRY {
            self.request_drain();
        }
        self.drain_own_cache();
        self.reclaim_caches(Victims::All);
        if let block @ Some(_) = allocate_from_backend() {
            return block;
        }
        if !C::IS_SINGLE {
            if self.count_stale_caches() != 0 {
                self.caches.poll_others();
            }
            // Even with no stale cache, one may have drained since the last attempt.
            if let block @ Some(_) = allocate_from_backend() {
                return block;
            }
        }
        self.purge(true);
        let block = allocate_from_source();
        if block.is_none() {
            self.registry.count_failure();
        }
        block
    }
}
