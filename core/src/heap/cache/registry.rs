//! The heap-wide state that caches synchronise with: the configuration and its epoch.

use core::sync::atomic::Ordering::Relaxed;

use super::backend::{Backend, CachePolicy};
use super::state::State;
use crate::heap::config::{Config, Order, PackedConfig};
use crate::heap::lock::{Lock, Locked};
use crate::heap::stats::EventCounts;
use crate::heap::sync::{AtomicU32, constructor};

/// The atomics are written under the lock, and only tell a cache to take it. The lock publishes
/// the data, so they are relaxed.
pub struct Registry<L> {
    epoch: AtomicU32,
    /// How many timed purges have begun. Each drains the caches, so no bin pins a page for long.
    purge_count: AtomicU32,
    /// When the last one began, by the source's clock.
    last_purge_ms: AtomicU32,
    shared: Locked<L, Shared>,
}

struct Shared {
    config: PackedConfig,
    /// The count of heap-wide order switches. Each overrides a cache's own order.
    switch_count: u32,
    attached_count: usize,
    /// How many attached caches have an old epoch.
    stale_count: usize,
    failure_count: usize,
    events: EventCounts,
}

impl Shared {
    /// # Safety
    /// No bin of `state` has capacity.
    #[inline(always)]
    unsafe fn configure_cache<G: CachePolicy>(&self, state: &mut State<G>) {
        state.config = self.config;
        if state.switch_count != self.switch_count {
            state.switch_count = self.switch_count;
            // SAFETY: the contract is the same.
            unsafe { state.set_order(self.config.unpack().order) };
        }
    }
}

impl<L: Lock> Registry<L> {
    constructor! {
        pub fn new(config: Config) -> Self {
            Self {
                epoch: AtomicU32::new(0),
                purge_count: AtomicU32::new(0),
                last_purge_ms: AtomicU32::new(0),
                shared: Locked::new(Shared {
                    config: PackedConfig::new(config),
                    // A new cache is LIFO, so a FIFO heap starts with one switch.
                    switch_count: matches!(config.order, Order::Fifo) as u32,
                    attached_count: 0,
                    stale_count: 0,
                    failure_count: 0,
                    events: EventCounts::ZERO,
                }),
            }
        }
    }

    pub fn lock(&self) -> &L {
        &self.shared.lock
    }

    pub fn config(&self) -> Config {
        self.shared.with(|shared| shared.config.unpack())
    }

    pub fn switch_count(&self) -> u32 {
        self.shared.with(|shared| shared.switch_count)
    }

    pub fn stale_count(&self) -> usize {
        self.shared.with(|shared| shared.stale_count)
    }

    /// Moves `events` into the heap's counts. Returns those, and the failure count.
    pub fn report(&self, events: &mut EventCounts) -> (EventCounts, usize) {
        self.shared.with(|shared| {
            shared.events.merge_from(events);
            (shared.events, shared.failure_count)
        })
    }

    pub fn count_failure(&self) {
        self.shared.with(|shared| shared.failure_count = shared.failure_count.wrapping_add(1));
    }

    /// Makes every attached cache stale.
    pub fn advance_epoch(&self) {
        self.publish(|_| ());
    }

    pub fn update_config(&self, update: impl FnOnce(Config) -> Config) {
        self.publish(|shared| {
            shared.config = PackedConfig::new(update(shared.config.unpack()));
            shared.switch_count = shared.switch_count.wrapping_add(1);
        });
    }

    fn publish(&self, update: impl FnOnce(&mut Shared)) {
        self.shared.with(|shared| {
            update(shared);
            shared.stale_count = shared.attached_count;
            self.epoch.store(self.epoch.load(Relaxed).wrapping_add(1), Relaxed);
        });
    }

    /// The time from the last timed purge to `now_ms`.
    #[inline]
    pub fn ms_since_purge(&self, now_ms: u32) -> u32 {
        // Signed, because another thread may have read the clock later and stored its time first.
        (now_ms.wrapping_sub(self.last_purge_ms.load(Relaxed)) as i32).unsigned_abs()
    }

    /// Returns how many whole periods have elapsed. If any has, the caller must purge.
    pub fn begin_purge(&self, now_ms: u32, period_ms: u32) -> u32 {
        self.lock().with(|| {
            let period_count = self.ms_since_purge(now_ms) / period_ms;
            if period_count > 0 {
                self.last_purge_ms.store(now_ms, Relaxed);
                self.purge_count.store(self.purge_count.load(Relaxed).wrapping_add(1), Relaxed);
            }
            period_count
        })
    }

    /// Whether neither the epoch nor the purge count has changed since `state` attached.
    #[inline(always)]
    pub(super) fn is_current<G: CachePolicy>(&self, state: &State<G>) -> bool {
        state.epoch == self.epoch.load(Relaxed)
            && state.purge_count == self.purge_count.load(Relaxed)
    }

    /// Counts `state`, and gives it the current configuration and order.
    ///
    /// # Safety
    /// `state` is detached, so no bin has capacity.
    #[inline(never)]
    pub(super) unsafe fn attach<G: CachePolicy>(
        &self,
        state: &mut State<G>,
        backend: &impl Backend<G>,
    ) {
        debug_assert!(!state.is_attached);
        self.shared.with(|shared| {
            shared.attached_count += 1;
            state.epoch = self.epoch.load(Relaxed);
            // SAFETY: the contract is the same.
            unsafe { shared.configure_cache(state) };
            let config = state.config();
            backend.attach_cache(&mut state.extension, config);
        });
        state.purge_count = self.purge_count.load(Relaxed);
        state.is_attached = true;
    }

    /// As `attach`, for a heap's only cache, which nothing needs to count.
    ///
    /// # Safety
    /// As for `attach`.
    #[inline(never)]
    pub(super) unsafe fn attach_single<G: CachePolicy>(&self, state: &mut State<G>) {
        // SAFETY: the contract is the same.
        self.shared.with(|shared| unsafe { shared.configure_cache(state) });
        state.is_attached = true;
    }

    /// Stops counting `state`.
    ///
    /// # Safety
    /// `state` has just been drained.
    #[inline(always)]
    pub(super) unsafe fn detach<G: CachePolicy>(
        &self,
        state: &mut State<G>,
        backend: &impl Backend<G>,
    ) {
        debug_assert!(state.is_attached);
        state.is_attached = false;
        self.shared.with(|shared| {
            shared.attached_count -= 1;
            shared.stale_count -= usize::from(state.epoch != self.epoch.load(Relaxed));
            if State::<G>::COUNTS_EVENTS {
                shared.events.merge_from(&mut state.events);
            }
            backend.detach_cache(&mut state.extension);
        });
    }

    pub(super) fn forget_caches<G: CachePolicy>(&self, backend: &impl Backend<G>) {
        self.shared.with(|shared| {
            (shared.attached_count, shared.stale_count) = (0, 0);
            backend.forget_caches();
        });
    }
}
