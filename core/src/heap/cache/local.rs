//! A thread's or CPU's bins, and how a heap finds the caller's.

#![expect(private_bounds, reason = "every `Geometry` is a `CachePolicy`")]

use core::sync::atomic::Ordering::Relaxed;

use super::backend::CachePolicy;
use super::state::State;
use crate::heap::lock::Lock;
use crate::heap::sync::{AtomicBool, Init, UnsafeCell, constructor, define_init, init};

/// Finds the caller's cache. A kernel implements it to keep the caches in its own per-CPU areas;
/// [`SmpHeap`](crate::heap::SmpHeap) needs less.
///
/// # Safety
/// While `f` runs, nothing else may be given the same cache: no other CPU, no interrupt handler,
/// no task that pre-empts this one. A cache serves one heap only, and stays where it is while a
/// call to that heap lasts. No method unwinds, and `with` does not use the heap.
///
/// If [`IS_RECLAIMABLE`](Self::IS_RECLAIMABLE) is set, `with` and `for_each` exclude each other, and
/// `with_fast` and `fence_all_threads` do as they document.
///
/// ```
/// use hakmem_core::{Large, SharedHeap, heap::{Cache, Caches, Config, NoSource, Spin}};
/// # fn without_interrupts<R>(f: impl FnOnce() -> R) -> R { f() }
/// # fn cpu_id() -> usize { 0 }
///
/// static CACHES: [Cache<Large>; 4] = [const { Cache::new() }; 4];
/// struct PerCpu;
///
/// // SAFETY: with interrupts off, nothing else runs on this CPU and the task cannot leave it.
/// unsafe impl Caches<Large> for PerCpu {
///     fn with<R>(&self, f: impl FnOnce(&Cache<Large>) -> R) -> R {
///         without_interrupts(|| f(&CACHES[cpu_id()]))
///     }
/// }
///
/// static HEAP: SharedHeap<Large, Spin, PerCpu> =
///     SharedHeap::from_parts(Config::DEFAULT, PerCpu, NoSource);
/// ```
pub unsafe trait Caches<G: CachePolicy> {
    /// Whether every caller gets the same cache. If so, a heap with [fixed](crate::heap::Fixed)
    /// gates omits the code that keeps several caches in step.
    const IS_SINGLE: bool = false;

    /// Whether one thread may take the blocks from the cache of another, such as one that sleeps.
    /// If so, each cache has a lock, which `with` and `for_each` hold.
    const IS_RECLAIMABLE: bool = false;

    /// Runs `f` on the caller's cache.
    fn with<R>(&self, f: impl FnOnce(&Cache<G>) -> R) -> R;

    /// Runs the fast path `f`. If caches are reclaimable, this need not take the cache's lock, and
    /// may give any number of callers one cache that no other method supplies.
    #[inline(always)]
    fn with_fast<R>(&self, f: impl FnOnce(&Cache<G>) -> R) -> R {
        self.with(f)
    }

    /// Calls `visit` on each reclaimable cache that may hold blocks. Returns `false` if it cannot.
    fn for_each(&self, _visit: impl FnMut(&Cache<G>)) -> bool {
        false
    }

    /// The bytes of the heap that hold the caller's cache itself, which do not count as in use.
    #[doc(hidden)]
    #[inline(always)]
    fn get_storage_bytes(&self) -> usize {
        0
    }

    /// Has every running thread execute a full memory fence, as Linux's `membarrier` does. Returns
    /// `false` if it cannot.
    fn fence_all_threads(&self) -> bool {
        false
    }

    /// Whether the caller's cache may keep blocks. It is called at each slow-path call, with no
    /// lock held and no cache borrowed. A host returns `false` once nothing would drain the cache
    /// at exit.
    #[inline(always)]
    fn may_keep(&self) -> bool {
        true
    }

    /// How many caches there are. [`Dense`](crate::heap::Dense) divides its limit on cached memory
    /// by this.
    #[inline(always)]
    fn count(&self) -> usize {
        if Self::IS_SINGLE { 1 } else { 8 }
    }

    /// As [`Cpu::poll_other_cpus`](crate::heap::Cpu::poll_other_cpus).
    #[inline(always)]
    fn poll_others(&self) {}
}

/// One cache for all callers, behind a lock: the default of
/// [`SharedHeap`](crate::heap::SharedHeap).
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::{Config, NoSource, OneCache, Spin}};
/// static HEAP: SharedHeap<Small, Spin> =
///     SharedHeap::from_parts(Config::DEFAULT, OneCache::new(), NoSource);
/// assert_eq!(HEAP.config(), Config::DEFAULT);
/// ```
pub struct OneCache<G: CachePolicy, L> {
    lock: L,
    cache: Cache<G>,
}

impl<G: CachePolicy, L: Lock> OneCache<G, L> {
    constructor! {
        /// An empty cache.
        pub fn new() -> Self {
            Self { lock: init!(L), cache: Cache::new() }
        }
    }
}

impl<G: CachePolicy, L: Lock> Init for OneCache<G, L> {
    define_init!(Self::new());
}

impl<G: CachePolicy, L: Lock> Default for OneCache<G, L> {
    fn default() -> Self {
        Self::new()
    }
}

// SAFETY: the lock admits one caller at a time, and the heap that owns this value owns its cache.
unsafe impl<G: CachePolicy, L: Lock> Caches<G> for OneCache<G, L> {
    const IS_SINGLE: bool = true;

    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce(&Cache<G>) -> R) -> R {
        self.lock.with(
            #[inline(always)]
            || f(&self.cache),
        )
    }
}

/// The free blocks of one thread or CPU.
///
/// All zero bytes are a new cache. No heap keeps its address, so it may live in thread-local
/// storage; it must be [drained](crate::heap::SharedHeap::flush) before it goes, or its blocks
/// leak.
///
/// ```
/// use hakmem_core::{Large, heap::Cache};
/// static CACHES: [Cache<Large>; 4] = [const { Cache::new() }; 4];
/// CACHES.iter().for_each(Cache::request_drain);
/// ```
#[repr(C)]
pub struct Cache<G: CachePolicy> {
    state: UnsafeCell<State<G>>,
    drain_requested: AtomicBool,
    /// The owner is inside a call to the source.
    pub(super) is_in_source: AtomicBool,
}

// SAFETY: others touch only the atomics; `Caches` vouches that the state has one user at a time.
unsafe impl<G: CachePolicy> Sync for Cache<G> {}
// SAFETY: the pointers are to free blocks and tables of the heap, which belong to no thread.
unsafe impl<G: CachePolicy> Send for Cache<G> {}

impl<G: CachePolicy> Cache<G> {
    constructor! {
        /// An empty cache.
        pub fn new() -> Self {
            Self {
                state: UnsafeCell::new(State::EMPTY),
                drain_requested: AtomicBool::new(false),
                is_in_source: AtomicBool::new(false),
            }
        }
    }

    /// Asks the owner to drain this cache at its next slow-path call or
    /// [`poll`](crate::heap::SharedHeap::poll). Any CPU may ask.
    ///
    /// ```
    #[doc = examples!(kernel)]
    /// # unsafe { HEAP.dealloc(HEAP.alloc(Layout::new::<u8>()), Layout::new::<u8>()) };
    /// HEAP.cache(0).unwrap().request_drain();
    /// HEAP.poll(); // on CPU 0
    /// assert_eq!(HEAP.counters().retires, 1);
    /// ```
    pub fn request_drain(&self) {
        // The flag carries no data: the blocks travel under the backend's lock.
        self.drain_requested.store(true, Relaxed);
    }

    /// Clears the drain request. If there was one, the caller drains next, which also honours any
    /// request that the store overwrites.
    #[inline(always)]
    pub(super) fn take_drain_request(&self) -> bool {
        let is_requested = self.drain_requested.load(Relaxed);
        if is_requested {
            self.drain_requested.store(false, Relaxed);
        }
        is_requested
    }

    pub(super) fn get_state_pointer(&self) -> *mut State<G> {
        self.state.get_untracked()
    }

    /// # Safety
    /// Nothing else uses the state until `f` returns, except as `reclaim` describes.
    #[inline(always)]
    pub(super) unsafe fn with_state<R>(&self, f: impl FnOnce(&mut State<G>) -> R) -> R {
        // SAFETY: the caller has the state to itself.
        self.state.with_mut(
            #[inline(always)]
            |state| f(unsafe { &mut *state }),
        )
    }
}

impl<G: CachePolicy> Default for Cache<G> {
    fn default() -> Self {
        Self::new()
    }
}
