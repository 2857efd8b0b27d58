//! Calls into the source: when idle memory goes back, and the guard against re-entry.

use core::alloc::Layout;
use core::marker::PhantomData;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::Relaxed;

use super::backend::{Backend, CachePolicy};
use super::heap::CachedHeap;
use super::local::Caches;
use super::reclaim::Victims;
use crate::heap::lock::Lock;
use crate::heap::source::{Source, can_supply};

/// Memory returns to the source at the second purge after it was freed.
const PURGE_PERIOD_MS: u32 = 450;

/// A cache with fewer bytes is reclaimed only by a timed purge, so that a growing heap does not keep
/// interrupting threads that allocate rarely.
const MIN_RECLAIM_BYTES: usize = 256 << 10;

impl<G: CachePolicy, L: Lock, C: Caches<G>, S: Source> CachedHeap<G, L, C, S> {
    /// Every slow path ends with this call.
    #[inline]
    pub fn purge_if_due(&self) {
        let Some(now_ms) = self.source.now_ms() else { return };
        if self.registry.ms_since_purge(now_ms) >= PURGE_PERIOD_MS {
            self.purge_expired(now_ms);
        }
        if self.backend.take_new_load() {
            self.purge_excess();
        }
    }

    #[inline(never)]
    fn purge_excess(&self) {
        if self.can_call_source() && self.backend.enforce_bound(&self.guard_source(), false) {
            self.reclaim_caches(Victims::Idle { min_bytes: MIN_RECLAIM_BYTES });
            if self.backend.take_new_load() {
                self.backend.enforce_bound(&self.guard_source(), true);
            }
        }
    }

    #[cold]
    fn purge_expired(&self, now_ms: u32) {
        let period_count = self.registry.begin_purge(now_ms, PURGE_PERIOD_MS);
        if !Self::USES_REGISTRY && period_count > 0 {
            self.drain_own_cache();
        }
        // A free after the first period would have purged. So if `period_count >= 2`, every
        // earlier free has exceeded the decay time.
        if period_count > 0 {
            let all = period_count >= 2;
            self.reclaim_caches(if all { Victims::All } else { Victims::Idle { min_bytes: 0 } });
            self.purge(all);
        }
    }

    /// As [`Backend::purge`].
    pub fn purge(&self, all: bool) -> bool {
        self.can_call_source() && self.backend.purge(&self.guard_source(), all)
    }

    /// Whether the heap has a source, and the caller is not inside a call to it.
    #[inline(always)]
    pub fn can_call_source(&self) -> bool {
        can_supply::<S>() && !self.is_in_source()
    }

    #[inline(always)]
    pub fn is_in_source(&self) -> bool {
        can_supply::<S>() && self.caches.with(|cache| cache.is_in_source.load(Relaxed))
    }

    #[inline(always)]
    pub fn guard_source(&self) -> impl Source {
        GuardedSource { caches: &self.caches, source: &self.source, geometry: PhantomData }
    }
}

/// A source that refuses to supply the allocations made inside its own methods.
struct GuardedSource<'a, G, C, S> {
    caches: &'a C,
    source: &'a S,
    geometry: PhantomData<G>,
}

impl<G: CachePolicy, C: Caches<G>, S: Source> GuardedSource<'_, G, C, S> {
    /// Runs `call`, and tells it whether it is nested in another.
    fn enter<R>(&self, call: impl FnOnce(bool) -> R) -> R {
        if S::IS_REENTRANT {
            return call(false);
        }
        let (flag, is_nested) = self.caches.with(|cache| {
            let is_nested = cache.is_in_source.load(Relaxed);
            cache.is_in_source.store(true, Relaxed);
            (&raw const cache.is_in_source, is_nested)
        });
        let result = call(is_nested);
        if !is_nested {
            // The task may be on another CPU by now, so this is not the caller's cache any more.
            // SAFETY: a cache stays where it is while a call to its heap lasts.
            unsafe { &*flag }.store(false, Relaxed);
        }
        result
    }
}

// SAFETY: every answer is the inner source's, or a refusal.
unsafe impl<G: CachePolicy, C: Caches<G>, S: Source> Source for GuardedSource<'_, G, C, S> {
    const STEP: usize = S::STEP;
    const ZEROED: bool = S::ZEROED;
    const REMAPS: bool = S::REMAPS;

    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        self.enter(|is_nested| if is_nested { None } else { self.source.acquire(layout) })
    }

    unsafe fn release(&self, start: NonNull<u8>, len: usize) {
        // SAFETY: the caller's contract is the inner source's.
        self.enter(|_| unsafe { self.source.release(start, len) });
    }

    unsafe fn remap(&self, start: NonNull<u8>, len: usize, new_len: usize) -> Option<NonNull<u8>> {
        self.enter(|is_nested| {
            // SAFETY: the caller's contract is the inner source's.
            (!is_nested).then(|| unsafe { self.source.remap(start, len, new_len) })?
        })
    }

    fn page_size(&self) -> Option<usize> {
        self.enter(|_| self.source.page_size())
    }

    unsafe fn discard(&self, start: NonNull<u8>, len: usize) -> bool {
        // SAFETY: the caller's contract is the inner source's.
        self.enter(|_| unsafe { self.source.discard(start, len) })
    }

    fn expect_use(&self, start: NonNull<u8>, len: usize) {
        self.enter(|_| self.source.expect_use(start, len));
    }

    fn expect_sparse_use(&self, start: NonNull<u8>, len: usize) {
        self.enter(|_| self.source.expect_sparse_use(start, len));
    }

    fn count_resident_bytes(&self, start: NonNull<u8>, len: usize) -> usize {
        self.enter(|_| self.source.count_resident_bytes(start, len))
    }

    fn is_prefaulted(&self) -> bool {
        self.enter(|_| self.source.is_prefaulted())
    }
}
