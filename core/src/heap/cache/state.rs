//! The part of a cache that only its owner accesses, and the fast path.

use core::marker::PhantomPinned;
use core::ptr::NonNull;

use super::backend::{Backend, BatchBackend, BatchPolicy, CachePolicy};
use super::bin::MissHistory;
use super::class::AnyClass;
use super::free_list::FreeList;
use crate::heap::config::{Config, Order, PackedConfig};
use crate::heap::stats::{Event, EventCounts};

/// What a search for idle caches last found.
#[derive(Clone, Copy)]
pub(super) enum Activity {
    /// The owner has taken the slow path since.
    Active,
    Idle,
    Reclaimed,
}

/// Invariant: each bin holds free blocks of its class, arranged in [`order`](Self::order).
#[repr(C)]
pub(crate) struct State<G: CachePolicy> {
    bins: G::Bins,
    pub extension: G::Extension,
    /// The bytes charged against [`BatchPolicy::MAX_CACHE_BYTES`]: a block for each unit of
    /// capacity that a refill may use, and whatever the geometry adds.
    pub committed_bytes: usize,
    pub(super) events: EventCounts,
    /// The registry's epoch and purge count when the cache attached.
    pub(super) epoch: u32,
    pub(super) purge_count: u32,
    /// The count of heap-wide order switches that `order` reflects.
    pub(super) switch_count: u32,
    pub(super) config: PackedConfig,
    order: Order,
    /// The registry counts this cache.
    pub(super) is_attached: bool,
    /// Whether any bin has capacity.
    has_capacity: bool,
    /// Wraps.
    pub(super) slow_call_count: u8,
    pub(super) activity: Activity,
    /// Makes `&mut Self` not exclusive, as a reclaimer accesses the state during the fast path.
    aliased: PhantomPinned,
}

impl<G: CachePolicy> State<G> {
    pub(super) const EMPTY: Self = Self {
        bins: G::EMPTY_BINS,
        extension: G::EMPTY_EXTENSION,
        committed_bytes: 0,
        events: EventCounts::ZERO,
        epoch: 0,
        purge_count: 0,
        switch_count: 0,
        config: PackedConfig::DEFAULT,
        order: Order::Lifo,
        is_attached: false,
        has_capacity: false,
        slow_call_count: 0,
        activity: Activity::Active,
        aliased: PhantomPinned,
    };

    const SUPPORTS_FIFO: bool = !matches!(G::FIXED, Some(Config { order: Order::Lifo, .. }));

    /// A fixed configuration without hit counting omits the other event counts too.
    pub(super) const COUNTS_EVENTS: bool =
        !matches!(G::FIXED, Some(Config { count_hits: false, .. }));

    #[inline(always)]
    pub fn bin(&self, class: G::Class) -> &G::Bin {
        &self.bins[class]
    }

    /// # Safety
    /// The caller keeps the type's invariant.
    #[inline(always)]
    pub unsafe fn bin_mut(&mut self, class: G::Class) -> &mut G::Bin {
        self.has_capacity = true;
        &mut self.bins[class]
    }

    #[inline(always)]
    pub fn config(&self) -> Config {
        G::FIXED.unwrap_or(self.config.unpack())
    }

    #[inline(always)]
    pub fn order(&self) -> Order {
        G::FIXED.map_or(self.order, |fixed| fixed.order)
    }

    /// # Safety
    /// No bin has capacity.
    #[inline(always)]
    pub(super) unsafe fn set_order(&mut self, order: Order) {
        self.order = order;
    }

    /// Whether the configuration lets blocks of `class` be cached.
    #[inline]
    pub fn is_enabled(&self, class: G::Class) -> bool {
        let config = self.config();
        config.fast_lane && G::mask_bit(class).is_none_or(|bit| config.class_mask >> bit & 1 != 0)
    }

    #[inline(always)]
    pub fn count_event(&mut self, event: Event) {
        if Self::COUNTS_EVENTS {
            self.events.increment(event);
        }
    }

    /// The fast path's pop.
    #[inline(always)]
    pub fn pop(&mut self, class: G::Class) -> Option<NonNull<u8>> {
        self.bins[class].pop_fast(Self::SUPPORTS_FIFO)
    }

    /// The fast path's push. Returns whether the bin took `block`.
    ///
    /// # Safety
    /// `block` is of `class` and of this cache's heap. If it is taken, the caller gives it up.
    #[inline(always)]
    pub unsafe fn push(&mut self, class: G::Class, block: NonNull<u8>) -> bool {
        // SAFETY: the contract is the same.
        unsafe { self.bins[class].push_fast(block, Self::SUPPORTS_FIFO) }
    }

    /// As [`pop`](Self::pop), for a cache that another thread may reclaim if `is_shared`.
    #[inline(always)]
    pub fn pop_fast(&mut self, is_shared: bool, class: G::Class) -> Option<NonNull<u8>> {
        if is_shared { self.bins[class].pop_shared(Self::SUPPORTS_FIFO) } else { self.pop(class) }
    }

    /// As [`push`](Self::push), likewise. A block that is taken may be another thread's at once.
    ///
    /// # Safety
    /// As for `push`.
    #[inline(always)]
    pub unsafe fn push_fast(
        &mut self,
        is_shared: bool,
        class: G::Class,
        block: NonNull<u8>,
    ) -> bool {
        // SAFETY: the contract is the same.
        unsafe {
            match is_shared {
                true => self.bins[class].push_shared(block, Self::SUPPORTS_FIFO),
                false => self.push(class, block),
            }
        }
    }

    /// As [`pop_fast`](Self::pop_fast), but it fails in FIFO order, and so is shorter.
    #[inline(always)]
    pub fn pop_lifo(&mut self, is_shared: bool, class: G::Class) -> Option<NonNull<u8>> {
        let bin = &mut self.bins[class];
        if is_shared { bin.pop_shared(false) } else { bin.pop_fast(false) }
    }

    /// The bin of `class`, without a reference to the state.
    pub(super) fn get_bin_pointer(this: *mut Self, class: G::Class) -> *mut G::Bin {
        // `bins` is the first field.
        this.cast::<G::Bin>().wrapping_add(class.to_index())
    }

    /// Pops from a bin whose fast path is disabled only because hits are being counted.
    #[inline(always)]
    pub fn pop_counted(&mut self, class: G::Class) -> Option<NonNull<u8>> {
        let block = self.config().count_hits.then(|| self.pop_slow(class))??;
        self.count_event(Event::AllocHit);
        Some(block)
    }

    /// Pops even if the bin's fast path is disabled.
    #[inline(always)]
    pub fn pop_slow(&mut self, class: G::Class) -> Option<NonNull<u8>> {
        let order = self.order();
        // SAFETY: `order` is the order of every bin.
        unsafe { self.bins[class].pop(order) }
    }

    /// Pushes even if the bin's fast path is disabled.
    ///
    /// # Safety
    /// As for [`push`](Self::push).
    #[inline(always)]
    pub unsafe fn push_slow(&mut self, class: G::Class, block: NonNull<u8>) -> bool {
        let order = self.order();
        // SAFETY: `order` is the order of every bin.
        unsafe { self.bins[class].push(order, block) }
    }

    /// # Safety
    /// `backend` is this cache's.
    pub(super) unsafe fn count_cached_bytes(&self, backend: &impl Backend<G>) -> usize {
        let count_bytes = |class| {
            // SAFETY: the blocks are in the bin of `class`.
            let extra_bytes = unsafe { backend.count_extra_bytes(class, self.bin(class).blocks()) };
            self.bin(class).len() * G::class_size(class) + extra_bytes
        };
        G::Class::all().map(count_bytes).sum()
    }
}

/// Batch operations. Their callers pass the backend of the heap that this cache serves.
impl<G: CachePolicy> State<G> {
    /// Returns blocks of a bin to `backend`, up to `count` of them.
    ///
    /// # Safety
    /// `backend` is this cache's.
    pub unsafe fn flush_bin(&mut self, backend: &impl Backend<G>, class: G::Class, count: usize) {
        let (order, mut remaining) = (self.order(), count.min(self.bin(class).len()));
        while remaining != 0 {
            self.count_event(Event::Flush);
            // SAFETY: the bin is in `order`, and forgets the blocks that it passes to the backend.
            remaining -= unsafe {
                self.bins[class].remove_batch(order, remaining, |it| backend.flush(class, it))
            };
        }
    }

    /// Flushes every bin, and leaves none with capacity.
    ///
    /// # Safety
    /// `backend` is this cache's.
    #[inline(always)]
    pub(super) unsafe fn drain(&mut self, backend: &impl Backend<G>) {
        if !core::mem::take(&mut self.has_capacity) {
            return;
        }
        let order = self.order();
        for class in G::Class::all() {
            // SAFETY: the contract is the same, and the bin is empty before it is reset.
            unsafe {
                self.bins[class].forget_reclaimed(order);
                self.flush_bin(backend, class, usize::MAX);
                self.bins[class].reset();
            }
        }
        self.committed_bytes = 0;
        // SAFETY: no bin has capacity now.
        unsafe { backend.release_slots(&mut self.extension) };
    }

    /// Disables the fast path of every bin, and leaves the blocks in them.
    ///
    /// # Safety
    /// [`CachePolicy::DRAINS_INCREMENTALLY`] is set.
    #[inline(always)]
    pub(super) unsafe fn reset_bins(&mut self) {
        // SAFETY: such a bin need not be empty.
        G::Class::all().for_each(|class| unsafe { self.bins[class].reset() });
    }
}

impl<G: BatchPolicy> State<G> {
    /// Updates a bin's miss history, and returns it.
    #[inline(always)]
    pub(super) fn record_miss(
        &mut self,
        class: G::Class,
        record: impl FnOnce(&mut MissHistory),
    ) -> MissHistory {
        let misses = &mut self.bins[class].misses;
        record(misses);
        *misses
    }

    /// # Safety
    /// `backend` is this cache's. The bin of `class` is empty, and has capacity.
    #[inline(always)]
    pub(super) unsafe fn refill_bin(&mut self, backend: &impl BatchBackend<G>, class: G::Class) {
        self.count_event(Event::Refill);
        let order = self.order();
        let bin = &mut self.bins[class];
        let count = G::refill_count(class, bin.capacity(), bin.misses);
        // SAFETY: `BatchPolicy` bounds `count`, and the backend fills the slots as the bin requires.
        unsafe { bin.refill(order, count, |slots| backend.refill(&self.extension, class, slots)) }
    }

    /// Raises a bin's capacity by one step. Returns `false` if there is no memory for its slots.
    ///
    /// # Safety
    /// `backend` is this cache's.
    #[inline(always)]
    pub unsafe fn grow_bin(&mut self, backend: &impl BatchBackend<G>, class: G::Class) -> bool {
        let (order, capacity) = (self.order(), self.bin(class).capacity());
        let fast_order = (!self.config().count_hits).then_some(order);
        // SAFETY: only a bin without capacity gets new slots, `BatchPolicy` bounds the capacity
        // by their count, and a ring is emptied first.
        unsafe {
            if capacity == 0 {
                let Some(slots) = backend.provide_slots(&mut self.extension, class) else {
                    return false;
                };
                *self.bins[class].slots_mut() = slots;
            }
            if order == Order::Fifo {
                self.flush_bin(backend, class, capacity);
            }
            self.bins[class].resize(G::grow_capacity(class, capacity), fast_order);
        }
        self.has_capacity = true;
        true
    }
}
