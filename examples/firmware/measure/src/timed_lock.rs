//! A lock that records its longest critical section, and the peers behind it.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use board::counter::Timestamp;
use hakmem_core::heap::{Init, Lock};
use talc::lock_api::{GuardNoSend, RawMutex};
use talc::{TalcLock, source::Manual};

use crate::heaps::Contender;

static LONGEST_SECTION: AtomicU32 = AtomicU32::new(0);

/// The instructions in the longest critical section since the last call.
pub fn take_longest_section() -> u32 {
    (LONGEST_SECTION.load(Relaxed), LONGEST_SECTION.store(0, Relaxed)).0
}

/// Holds the start of the current critical section. It is `!Sync`, so it has no thread to exclude.
pub struct TimedLock(Cell<Option<Timestamp>>);

// SAFETY: the type is `!Sync`, and `try_lock` fails while the lock is held.
unsafe impl RawMutex for TimedLock {
    const INIT: Self = Self(Cell::new(None));
    type GuardMarker = GuardNoSend;

    #[inline(always)]
    fn lock(&self) {
        assert!(self.try_lock(), "critical sections are nested");
    }

    #[inline(always)]
    fn try_lock(&self) -> bool {
        let is_free = self.0.get().is_none();
        if is_free {
            self.0.set(Some(Timestamp::now()));
        }
        is_free
    }

    #[inline(always)]
    unsafe fn unlock(&self) {
        let end = Timestamp::now();
        let length = self.0.take().map_or(0, |start| end.count_since(start));
        LONGEST_SECTION.store(length.max(LONGEST_SECTION.load(Relaxed)), Relaxed);
    }
}

impl Init for TimedLock {
    const INIT: Self = RawMutex::INIT;
}

// SAFETY: the type is `!Sync`, and a panic on these targets does not unwind.
unsafe impl Lock for TimedLock {
    #[inline(always)]
    fn with<R>(&self, work: impl FnOnce() -> R) -> R {
        self.lock();
        let result = work();
        // SAFETY: locked above.
        unsafe { self.unlock() };
        result
    }
}

impl Contender for TalcLock<TimedLock, Manual> {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        let heap = Self::new(Manual);
        // SAFETY: the contract is the same.
        unsafe { heap.lock().claim(start, len) }.expect("the region is large enough");
        heap
    }
}

/// Locks `H` for each `alloc` and `dealloc`. `realloc` is the default, which copies unlocked.
pub struct Locked<H>(TimedLock, H);

impl<H: Contender> Contender for Locked<H> {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        // SAFETY: the contract is the same.
        Self(Init::INIT, unsafe { H::on(start, len) })
    }
}

// SAFETY: each method forwards its arguments to `H`.
unsafe impl<H: GlobalAlloc> GlobalAlloc for Locked<H> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.0.with(|| unsafe { self.1.alloc(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        self.0.with(|| unsafe { self.1.dealloc(block, layout) })
    }
}
