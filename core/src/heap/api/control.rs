//! Changing a heap's gates, and draining its caches.

use super::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::{Cache, Caches};
use crate::heap::cache::reclaim::Victims;
use crate::heap::config::{Config, Order};
use crate::heap::lock::Lock;
use crate::heap::source::Source;

impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> SharedHeap<G, L, C, S> {
    /// The gates as last set.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert_eq!(HEAP.config(), Config::DEFAULT);
    /// ```
    pub fn config(&self) -> Config {
        self.0.config()
    }

    /// Changes the gates, as [`set_order`](Self::set_order) changes one of them. Live blocks stay
    /// valid under any change.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// HEAP.configure(Config { count_hits: true, ..HEAP.config() });
    /// (0..3).for_each(|_| unsafe { HEAP.dealloc(HEAP.alloc(WORD), WORD) });
    /// assert_eq!(HEAP.counters().alloc_hits, 2);
    /// ```
    pub fn configure(&self, config: Config) {
        self.0.update_config(|_| config);
    }

    /// Switches every cache to `order`: the caller's now, and each other at its next slow-path call
    /// or [`poll`](Self::poll). [`caches_behind`](Self::caches_behind) tells how many have yet to.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let [first, second] = [(); 2].map(|()| unsafe { HEAP.alloc(WORD) });
    /// HEAP.set_order(Order::Fifo);
    /// unsafe {
    ///     HEAP.dealloc(first, WORD);
    ///     HEAP.dealloc(second, WORD);
    ///     assert_eq!(HEAP.alloc(WORD), first);
    /// }
    /// ```
    pub fn set_order(&self, order: Order) {
        self.0.update_config(|config| Config { order, ..config });
    }

    /// Switches the caller's cache alone, until the next heap-wide switch.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// HEAP.set_cache_order(Order::Fifo);
    /// assert_eq!((HEAP.cache_order(), HEAP.config().order), (Order::Fifo, Order::Lifo));
    /// ```
    pub fn set_cache_order(&self, order: Order) {
        self.0.set_cache_order(order);
    }

    /// The order of the caller's cache, once it has applied any switch.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert_eq!(HEAP.cache_order(), Order::Lifo);
    /// ```
    pub fn cache_order(&self) -> Order {
        // SAFETY: the closure makes no call to the heap.
        unsafe { self.0.with_attached_state(|state, _| state.order()) }
    }

    /// How many caches have yet to apply the last switch or [`request_drain`](Self::request_drain).
    ///
    /// ```
    #[doc = examples!(heap)]
    /// HEAP.set_order(Order::Fifo);
    /// assert_eq!(HEAP.caches_behind(), 0); // a kernel would send IPIs until this holds
    /// ```
    pub fn caches_behind(&self) -> usize {
        self.0.count_stale_caches()
    }

    /// Asks every cache to drain at its next slow-path call or [`poll`](Self::poll).
    /// [`Cache::request_drain`] asks one.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// unsafe { HEAP.dealloc(HEAP.alloc(WORD), WORD) };
    /// HEAP.request_drain();
    /// assert_eq!(HEAP.caches_behind(), 1);
    /// ```
    pub fn request_drain(&self) {
        self.0.request_drain();
    }

    /// Applies any switch or drain that was asked of the caller's cache, and gives idle memory back
    /// if that is due. Call it from an idle loop or an inter-processor interrupt.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// # unsafe { HEAP.dealloc(HEAP.alloc(WORD), WORD) };
    /// HEAP.request_drain();
    /// HEAP.poll();
    /// assert_eq!(HEAP.caches_behind(), 0);
    /// ```
    pub fn poll(&self) {
        self.0.poll();
    }

    /// Gives every block in the caller's cache back to its page.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// unsafe { HEAP.dealloc(HEAP.alloc(WORD), WORD) };
    /// HEAP.flush();
    /// assert_eq!(HEAP.counters().retires, 1);
    /// ```
    pub fn flush(&self) {
        self.0.drain_own_cache();
    }

    /// Drains the cache of a CPU that is offline. It may be used again afterwards.
    ///
    /// # Safety
    /// The cache is one of this heap's. Its owner's last use happened before this call, and
    /// nothing else uses it until the call returns.
    ///
    /// ```
    #[doc = examples!(kernel)]
    /// # unsafe { HEAP.dealloc(HEAP.alloc(Layout::new::<u8>()), Layout::new::<u8>()) };
    /// // SAFETY: CPU 0 is not using the heap.
    /// unsafe { HEAP.drain_gone(HEAP.cache(0).unwrap()) };
    /// assert_eq!(HEAP.counters().retires, 1);
    /// ```
    pub unsafe fn drain_gone(&self, cache: &Cache<G>) {
        // SAFETY: the contract is the same.
        unsafe { self.0.drain_cache(cache) }
    }

    /// Stops counting every cache but the caller's, and leaks their blocks.
    ///
    /// # Safety
    /// None of them is used again, as in the child of a `fork`.
    #[doc(hidden)]
    pub unsafe fn forget_other_caches(&self) {
        // SAFETY: the contract is the same.
        unsafe { self.0.forget_other_caches() }
    }

    /// Drains the caller's cache, asks the others to follow, and gives the source all the memory
    /// that is free. Says whether there was any.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert!(!HEAP.trim()); // regions are kept, and this heap has no source
    /// ```
    pub fn trim(&self) -> bool {
        self.request_drain();
        self.flush();
        self.0.reclaim_caches(Victims::All);
        self.0.purge(true)
    }
}
