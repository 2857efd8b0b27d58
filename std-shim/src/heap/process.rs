//! The heap of a process, and the lives of its threads' caches.
//!
//! This is what `Hakmem` and libhakmem share; they differ in where a thread keeps its slot. It
//! needs no constructor, and whatever it asks of the C library may allocate from it.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use hakmem_core::SharedHeap;
use hakmem_core::heap::{Cache, Caches, Config, Lock};

pub use super::stderr::write_line;
use super::thread_cache::{CacheList, Geometry, ThreadCache};
use super::{gates, os};

/// The core's heap as a process uses it.
pub type ProcessHeap<H> = SharedHeap<Geometry, os::SleepingLock, ThreadCaches<H>, os::Memory>;

/// The cache that a thread's fast path uses.
pub type FastCache = *const Cache<Geometry>;

/// Ties a [`Process`] to thread-local storage.
///
/// # Safety
/// `get_process` always returns the same value. `get_slot` returns a slot of the calling thread
/// that starts as [`ThreadSlot::new`], is used for nothing else, and stays valid while a call
/// into the heap is in progress. `get_fast_cache` returns the first word of that slot.
pub unsafe trait Host: Sized + 'static {
    /// Whether `dlclose` may unload the heap while the process continues.
    const IS_UNLOADABLE: bool;

    /// The only process heap of this host.
    fn get_process() -> &'static Process<Self>;

    /// The calling thread's slot.
    fn get_slot() -> *const ThreadSlot;

    /// The cache for the calling thread's fast path.
    #[inline(always)]
    fn get_fast_cache() -> FastCache {
        with_slot::<Self, _>(|slot| slot.fast_cache.get())
    }
}

/// The fast path of a thread that has no cache misses in this one, so it needs no test for null.
pub static EMPTY_CACHE: Cache<Geometry> = Cache::new();

/// The state of one thread. [`ThreadSlot::new`] is the address of [`EMPTY_CACHE`], and zero bytes.
#[repr(C)]
pub struct ThreadSlot {
    /// The cache of `own_cache`, or else `EMPTY_CACHE`.
    fast_cache: Cell<FastCache>,
    /// Set while `state` is `ACTIVE`.
    own_cache: Cell<Option<NonNull<ThreadCache>>>,
    /// The number of slow-path calls, saturating at `ACTIVE`; or `DISABLED`.
    state: Cell<u8>,
    /// Serves the slow path while there is no `own_cache`, and keeps no blocks between calls.
    spare_cache: UnsafeCell<Cache<Geometry>>,
}

/// A thread caches from this slow-path call on, so that one that barely allocates costs no cache.
const ACTIVE: u8 = 12;
const DISABLED: u8 = u8::MAX;

#[expect(clippy::new_without_default, reason = "only constants construct a slot")]
impl ThreadSlot {
    /// The slot of a thread that has not used the heap.
    pub const fn new() -> Self {
        Self {
            fast_cache: Cell::new(&raw const EMPTY_CACHE),
            own_cache: Cell::new(None),
            state: Cell::new(0),
            spare_cache: UnsafeCell::new(Cache::new()),
        }
    }

    /// A slot that never caches.
    #[cfg(not(all(hakmem_native_tls, not(hakmem_portable))))]
    pub(super) const fn new_disabled() -> Self {
        Self { state: Cell::new(DISABLED), ..Self::new() }
    }
}

#[inline(always)]
fn with_slot<H: Host, R>(f: impl FnOnce(&ThreadSlot) -> R) -> R {
    // SAFETY: the host vouches for the slot, and the reference does not leave this thread.
    f(unsafe { &*H::get_slot() })
}

/// A cache for each thread.
pub struct ThreadCaches<H>(PhantomData<fn() -> H>);

// SAFETY: a slot is one thread's, and serves one process heap. Its `own_cache` is valid, and other
// threads reach it only through the list. As with any allocator, a signal handler must not allocate.
unsafe impl<H: Host> Caches<Geometry> for ThreadCaches<H> {
    const IS_RECLAIMABLE: bool = true;

    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce(&Cache<Geometry>) -> R) -> R {
        // SAFETY: the slot's caches change only between such calls.
        with_slot::<H, R>(|slot| unsafe {
            match slot.own_cache.get().map(|own| own.as_ref()) {
                Some(own) => own.lock.with(|| f(&own.cache)),
                None => f(&*slot.spare_cache.get()),
            }
        })
    }

    #[inline(always)]
    fn with_fast<R>(&self, f: impl FnOnce(&Cache<Geometry>) -> R) -> R {
        // SAFETY: the cache is `EMPTY_CACHE`, or the thread's own.
        f(unsafe { &*H::get_fast_cache() })
    }

    fn for_each(&self, visit: impl FnMut(&Cache<Geometry>)) -> bool {
        H::get_process().caches.for_each(visit)
    }

    fn get_storage_bytes(&self) -> usize {
        with_slot::<H, _>(|slot| slot.own_cache.get().map_or(0, |_| CACHE_LAYOUT.size()))
    }

    fn fence_all_threads(&self) -> bool {
        os::fence_all_threads()
    }

    #[inline]
    fn may_keep(&self) -> bool {
        with_slot::<H, _>(|slot| slot.state.get() == ACTIVE || H::get_process().warm_up(slot))
    }
}

/// Padded to a size class, so that the counters can discount it exactly.
const CACHE_LAYOUT: Layout = match Layout::new::<ThreadCache>().align_to(1024) {
    Ok(layout) => layout.pad_to_align(),
    Err(_) => unreachable!(),
};

const NEW: u8 = 0;
const STARTING: u8 = 1;
const STARTED: u8 = 2;

/// A [`ProcessHeap`] and its start-up.
#[repr(C)]
pub struct Process<H: Host> {
    heap: ProcessHeap<H>,
    stage: AtomicU8,
    gates_read: AtomicBool,
    hooks: os::Hooks,
    caches: CacheList,
}

impl<H: Host> Process<H> {
    const CALLBACKS: &'static os::Callbacks<os::SleepingLock> = &os::Callbacks {
        on_thread_exit: Self::disable_cache,
        visit_locks: |visit| {
            visit(&H::get_process().caches.lock);
            H::get_process().heap.for_each_lock(visit);
        },
        forget_other_caches: Self::forget_other_caches,
        on_unload: if H::IS_UNLOADABLE { Some(Self::release_free_memory) } else { None },
    };

    /// All zero bytes, so that it takes no space in the executable.
    ///
    /// # Safety
    /// The value must be the one that `H::get_process` returns. A second heap would share the
    /// thread caches of the first.
    ///
    /// ```compile_fail,E0133
    /// use hakmem_std::heap::process::{Host, Process};
    /// fn create_second_heap<H: Host>() -> Process<H> {
    ///     Process::new()
    /// }
    /// ```
    pub const unsafe fn new() -> Self {
        Self {
            heap: SharedHeap::from_parts(Config::DEFAULT, ThreadCaches(PhantomData), os::Memory),
            stage: AtomicU8::new(NEW),
            gates_read: AtomicBool::new(false),
            hooks: os::Hooks::new(),
            caches: CacheList::new(),
        }
    }

    /// The heap, which starts itself at its first slow-path call.
    #[inline(always)]
    pub const fn heap(&self) -> &ProcessHeap<H> {
        &self.heap
    }

    /// The heap, with the gates read and the fork handlers in place.
    pub fn started(&'static self) -> &'static ProcessHeap<H> {
        self.start();
        &self.heap
    }

    /// Says whether the process has started. Nobody waits for that: a caller that finds it under
    /// way, perhaps further up its own stack, is served without a cache.
    fn start(&'static self) -> bool {
        let first = self.stage.load(Relaxed) == NEW
            && self.stage.compare_exchange(NEW, STARTING, Relaxed, Relaxed).is_ok();
        if first {
            self.hooks.install(Self::CALLBACKS);
            self.stage.store(STARTED, Release);
        }
        // Before the C library's own constructor there is no environment yet.
        if !self.gates_read.load(Relaxed)
            && os::has_environment()
            && !self.gates_read.swap(true, Relaxed)
        {
            let config = gates::read();
            self.heap.configure(config);
            if config.count_hits {
                self.hooks.set_exit_handler(Self::print_counters);
            }
        }
        self.stage.load(Acquire) == STARTED
    }

    /// Counts a slow-path call of a thread that is not caching. Returns whether it may cache now.
    #[cold]
    fn warm_up(&'static self, slot: &ThreadSlot) -> bool {
        if slot.state.get() != DISABLED && self.start() && slot.state.get() < ACTIVE {
            let call_count = slot.state.get() + 1;
            // The calls below may re-enter the heap, which then serves them without a cache.
            slot.state.set(DISABLED);
            // Registering at the first call disables the cache at thread exit, however few calls
            // precede it. glibc drops a registration made inside its own `pthread_setspecific`,
            // so it is repeated on activation.
            if !matches!(call_count, 1 | ACTIVE) || self.hooks.register_thread(Self::CALLBACKS) {
                let is_ready = call_count < ACTIVE || self.create_cache(slot);
                slot.state.set(call_count - u8::from(!is_ready));
            }
        }
        slot.state.get() == ACTIVE
    }

    /// Gives `slot`, the caller's, a cache of its own. Returns `false` if there is no memory.
    fn create_cache(&self, slot: &ThreadSlot) -> bool {
        // SAFETY: an orphan is in no list, and its owner has exited.
        self.caches.remove_orphans(|orphan| unsafe { self.destroy_cache(orphan) });
        // SAFETY: the block fits a `ThreadCache`, and is removed from the list before it is freed.
        // Neither cache is borrowed.
        unsafe {
            let block = self.heap.alloc(CACHE_LAYOUT);
            let Some(own) = NonNull::new(block.cast::<ThreadCache>()) else { return false };
            own.write(ThreadCache::new());
            // The spare cache has the thread's order and preferred arena.
            slot.spare_cache.get().swap(&raw mut (*own.as_ptr()).cache);
            slot.fast_cache.set(&raw const (*own.as_ptr()).cache);
            slot.own_cache.set(Some(own));
            self.caches.insert(own);
        }
        true
    }

    /// # Safety
    /// `node` is from `create_cache`, and is in neither a slot nor the list.
    unsafe fn destroy_cache(&self, node: NonNull<ThreadCache>) {
        // SAFETY: nothing else can reach the cache.
        unsafe {
            self.heap.drain_gone(&node.as_ref().cache);
            self.heap.dealloc(node.as_ptr().cast(), CACHE_LAYOUT);
        }
    }

    /// Destroys this thread's cache. Destructors that run later are served without one.
    fn disable_cache() {
        // SAFETY: the slot is this thread's, which is not inside the heap.
        with_slot::<H, _>(|slot| unsafe { H::get_process().disable_slot(slot) });
    }

    /// # Safety
    /// `slot` belongs to this heap, and nothing else uses it.
    pub(super) unsafe fn disable_slot(&self, slot: &ThreadSlot) {
        slot.state.set(DISABLED);
        slot.fast_cache.set(&raw const EMPTY_CACHE);
        if let Some(own) = slot.own_cache.take() {
            // SAFETY: a slot's cache is in the list.
            unsafe {
                self.caches.remove(own);
                self.destroy_cache(own);
            }
        }
    }

    /// # Safety
    /// No other thread exists.
    unsafe fn forget_other_caches() {
        let process = H::get_process();
        // SAFETY: the contract is the same, and a slot's cache is in the list.
        unsafe {
            process.caches.retain_only(with_slot::<H, _>(|slot| slot.own_cache.get()));
            process.heap.forget_other_caches();
        }
    }

    /// Live blocks stay mapped: the program may still use them, and this also runs at exit.
    fn release_free_memory() {
        Self::disable_cache();
        H::get_process().heap.trim();
    }

    extern "C" fn print_counters() {
        write_line(format_args!("counters\n{}", H::get_process().heap.counters()));
    }
}
