//! The parts of a heap.

use core::ptr::NonNull;

use super::backend::{Backend, CachePolicy};
use super::class::AnyClass;
use super::free_list::FreeList;
use super::local::Caches;
use super::registry::Registry;
use super::state::State;
use crate::heap::config::Config;
use crate::heap::error::{Corruption, ensure};
use crate::heap::lock::Lock;
use crate::heap::memory::Memory;
use crate::heap::source::Source;
use crate::heap::stats::Counters;
use crate::heap::sync::{constructor, init};

/// Caches in front of the backend of `G`. Each geometry implements allocation for its own
/// instance of this type.
#[repr(C)]
pub(crate) struct CachedHeap<G: CachePolicy, L: Lock, C, S> {
    pub caches: C,
    pub(super) registry: Registry<L>,
    pub backend: G::Backend<L>,
    /// Call it through [`guard_source`](Self::guard_source).
    pub source: S,
}

impl<G: CachePolicy, L: Lock, C: Caches<G>, S: Source> CachedHeap<G, L, C, S> {
    constructor! {
        pub fn new(config: Config, caches: C, source: S) -> Self {
            Self { caches, registry: Registry::new(config), backend: init!(G::Backend<L>), source }
        }
    }

    /// Runs `f` on the caller's cache.
    ///
    /// # Safety
    /// `f` neither calls the source nor borrows a cache again.
    #[inline(always)]
    pub unsafe fn with_state<R>(&self, f: impl FnOnce(&mut State<G>) -> R) -> R {
        self.caches.with(
            #[inline(always)]
            // SAFETY: `Caches` gives the cache to one caller at a time, and `f` does not re-enter.
            |cache| unsafe { cache.with_state(f) },
        )
    }

    /// Runs the fast path `f` on a cache from [`Caches::with_fast`].
    ///
    /// # Safety
    /// As for `with_state`. `f` changes bins only by [`State::pop_fast`] and [`State::push_fast`],
    /// and changes nothing else unless a bin has capacity.
    #[inline(always)]
    pub unsafe fn with_fast_state<R>(&self, f: impl FnOnce(&mut State<G>) -> R) -> R {
        self.caches.with_fast(
            #[inline(always)]
            // SAFETY: such accesses race with neither a reclaimer nor other users of an empty cache.
            |cache| unsafe { cache.with_state(f) },
        )
    }

    /// The fast path of an allocation.
    #[inline(always)]
    pub fn pop(&self, class: G::Class) -> Option<NonNull<u8>> {
        // SAFETY: the closure makes no call to the heap.
        unsafe {
            self.with_fast_state(
                #[inline(always)]
                move |state| state.pop_fast(C::IS_RECLAIMABLE, class),
            )
        }
    }

    /// The fast path of a free. Returns whether the cache took `block`.
    ///
    /// # Safety
    /// As for [`State::push`].
    #[inline(always)]
    pub unsafe fn push(&self, class: G::Class, block: NonNull<u8>) -> bool {
        // SAFETY: the contract is the same, and the closure makes no call to the heap.
        unsafe {
            self.with_fast_state(
                #[inline(always)]
                move |state| state.push_fast(C::IS_RECLAIMABLE, class, block),
            )
        }
    }

    pub fn read_counters(&self) -> Counters {
        let report = |state: &mut State<G>| {
            let slot_bytes = <G::Backend<L>>::slot_bytes(&state.extension);
            // SAFETY: the backend is the cache's.
            let block_bytes = unsafe { state.count_cached_bytes(&self.backend) };
            (block_bytes + slot_bytes, self.registry.report(&mut state.events))
        };
        // SAFETY: `report` only takes the registry's lock.
        let (cached_bytes, (events, failure_count)) = unsafe { self.with_state(report) };
        let mut usage = self.backend.usage();
        // Another user of the cache may have drained it since.
        usage.used = usage.used.saturating_sub(cached_bytes + self.caches.get_storage_bytes());
        events.to_counters(usage, failure_count)
    }

    /// Checks the backend and the caller's cache.
    pub fn check(&self) -> Result<(), Corruption> {
        self.backend.check()?;
        let check_bin = |state: &mut State<G>, class| {
            let mut blocks = state.bin(class).blocks();
            while let Some(block) = blocks.next() {
                let is_allocated = self.backend.is_allocated(class, block);
                ensure(is_allocated, "a cached block is allocated in its class", block.addr())?;
                let is_unique = blocks.clone().all(|other| other != block);
                ensure(is_unique, "a block is cached once", block.addr())?;
            }
            Ok(())
        };
        // SAFETY: `check_bin` only calls the backend.
        unsafe { self.with_state(|state| G::Class::all().try_for_each(|it| check_bin(state, it))) }
    }

    pub fn for_each_lock(&self, mut visit: impl FnMut(&L)) {
        visit(self.registry.lock());
        self.backend.for_each_lock(visit);
    }
}
