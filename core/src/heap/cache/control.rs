//! How caches follow the heap: configuration changes, order switches and drains.
//!
//! A cache is either attached, or empty and without capacity. It takes its configuration and its
//! order only when it attaches. So every change is a detach and an attach, made by the cache's
//! owner. Other threads request one by advancing the epoch, and may `reclaim` the blocks meanwhile.

use super::backend::{Backend, CachePolicy};
use super::class::AnyClass;
use super::free_list::FreeList;
use super::heap::CachedHeap;
use super::local::{Cache, Caches};
use super::state::{Activity, State};
use crate::heap::config::{Config, Order};
use crate::heap::lock::Lock;
use crate::heap::source::Source;
use crate::heap::stats::Event;

impl<G: CachePolicy, L: Lock, C: Caches<G>, S: Source> CachedHeap<G, L, C, S> {
    /// A single cache that drains incrementally applies each change at once, so it needs no epoch.
    /// It may keep blocks while it is detached.
    pub(super) const USES_REGISTRY: bool = !(C::IS_SINGLE && G::DRAINS_INCREMENTALLY);

    pub fn config(&self) -> Config {
        G::FIXED.unwrap_or_else(|| self.registry.config())
    }

    pub fn update_config(&self, update: impl FnOnce(Config) -> Config) {
        self.registry.update_config(update);
        self.drain_own_cache();
    }

    pub fn set_cache_order(&self, order: Order) {
        // SAFETY: the cache is this heap's, and has no capacity once it is detached.
        unsafe {
            self.with_state(|state| {
                self.detach(state);
                state.switch_count = self.registry.switch_count();
                state.set_order(order);
            });
        }
        self.flush_incrementally();
    }

    pub fn count_stale_caches(&self) -> usize {
        self.registry.stale_count()
    }

    pub fn request_drain(&self) {
        if Self::USES_REGISTRY { self.registry.advance_epoch() } else { self.drain_own_cache() }
    }

    pub fn poll(&self) {
        if Self::USES_REGISTRY {
            // SAFETY: `Caches` gives one of this heap's caches to one caller at a time.
            self.caches.with(|cache| unsafe { cache.with_state(|it| self.synchronise(cache, it)) });
        } else if self.caches.with(Cache::take_drain_request) {
            self.drain_own_cache();
        }
        self.purge_if_due();
    }

    pub fn drain_own_cache(&self) {
        // SAFETY: the cache is this heap's, and `detach` does not call the source.
        unsafe { self.with_state(|state| self.detach(state)) };
        self.flush_incrementally();
    }

    /// Frees the blocks that `detach` left in the bins, one for each lock acquisition. It stops at
    /// each bin's first count, so that an interrupt handler that frees cannot prolong it.
    #[inline(always)]
    fn flush_incrementally(&self) {
        if Self::USES_REGISTRY {
            return;
        }
        for class in G::Class::all() {
            let mut remaining_count = usize::MAX;
            let mut pop_block = |state: &mut State<G>| {
                remaining_count = remaining_count.min(state.bin(class).len()).checked_sub(1)?;
                state.count_event(Event::Flush);
                state.pop_slow(class)
            };
            // SAFETY: `pop_block` makes no call to the heap, and the cache forgets the block.
            unsafe {
                while let Some(block) = self.with_state(&mut pop_block) {
                    self.backend.flush(class, &[block.as_ptr()]);
                }
            }
        }
    }

    /// # Safety
    /// As for [`SharedHeap::drain_gone`](crate::SharedHeap::drain_gone).
    pub unsafe fn drain_cache(&self, cache: &Cache<G>) {
        if !Self::USES_REGISTRY {
            return self.drain_own_cache();
        }
        // SAFETY: the cache is this heap's, and the caller has exclusive access.
        unsafe { cache.with_state(|state| self.detach(state)) }
    }

    /// # Safety
    /// No cache but the caller's is used again.
    pub unsafe fn forget_other_caches(&self) {
        self.drain_own_cache();
        self.registry.forget_caches(&self.backend);
    }

    /// Runs a slow path `f` on the caller's cache, which is attached and current. The second
    /// argument of `f` is [`Caches::may_keep`].
    ///
    /// # Safety
    /// As for [`with_state`](Self::with_state).
    #[inline(always)]
    pub unsafe fn with_attached_state<R>(&self, f: impl FnOnce(&mut State<G>, bool) -> R) -> R {
        if !Self::USES_REGISTRY {
            // SAFETY: the contract is the same, and a detached cache has no capacity.
            return unsafe {
                self.with_state(|state| {
                    if G::FIXED.is_none() && !state.is_attached {
                        self.registry.attach_single(state);
                    }
                    f(state, true)
                })
            };
        }
        let may_keep = self.caches.may_keep();
        // SAFETY: `Caches` gives one of this heap's caches to one caller at a time.
        self.caches.with(|cache| unsafe {
            cache.with_state(|state| {
                self.synchronise(cache, state);
                if !state.is_attached {
                    self.registry.attach(state, &self.backend);
                }
                if C::IS_RECLAIMABLE {
                    state.activity = Activity::Active;
                }
                let result = f(state, may_keep);
                state.slow_call_count = state.slow_call_count.wrapping_add(1);
                if !may_keep {
                    self.detach(state);
                } else if State::<G>::COUNTS_EVENTS && state.slow_call_count == 0 {
                    self.registry.report(&mut state.events);
                }
                result
            })
        })
    }

    /// Detaches a cache that is stale or has a drain request.
    ///
    /// # Safety
    /// `state` is that of `cache`, which is this heap's.
    #[inline]
    unsafe fn synchronise(&self, cache: &Cache<G>, state: &mut State<G>) {
        if cache.take_drain_request() || !self.registry.is_current(state) {
            // SAFETY: the contract is the same.
            unsafe { self.detach(state) };
        }
    }

    /// # Safety
    /// `state` is that of one of this heap's caches.
    #[inline(always)]
    unsafe fn detach(&self, state: &mut State<G>) {
        if Self::USES_REGISTRY {
            // SAFETY: the contract is the same.
            return unsafe { self.drain_and_detach(state) };
        }
        state.is_attached = false;
        // SAFETY: the geometry drains incrementally.
        unsafe { state.reset_bins() };
    }

    /// # Safety
    /// As for `detach`.
    #[inline(never)]
    unsafe fn drain_and_detach(&self, state: &mut State<G>) {
        if state.is_attached {
            // SAFETY: the backend is the cache's, and the cache is drained before it detaches.
            unsafe {
                state.drain(&self.backend);
                self.registry.detach(state, &self.backend);
            }
        }
    }
}
