//! A lock that spins briefly, then sleeps on a futex.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use hakmem_core::heap::{Init, Lock};

use super::errno::preserve_errno;

const FREE: u32 = 0;
const HELD: u32 = 1;
/// Held, and somebody may be asleep.
const CONTENDED: u32 = 2;

/// About as long as the longest refill or retire.
const SPINS: u32 = 200;

/// The lock of a process heap.
pub struct SleepingLock {
    state: AtomicU32,
    /// The thread that holds the lock across a `fork`, if one does. The program's own fork
    /// handlers may run meanwhile and allocate, so that thread is let in again.
    forker: AtomicUsize,
}

impl Init for SleepingLock {
    const INIT: Self = Self { state: AtomicU32::new(FREE), forker: AtomicUsize::new(0) };
}

/// The same in the child of a `fork` as in the thread that made it.
fn get_thread_id() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

impl SleepingLock {
    #[inline(always)]
    fn try_take(&self) -> bool {
        self.state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
    }

    /// Takes the lock, and says so, unless this thread holds it for a `fork`.
    #[cold]
    fn wait(&self) -> bool {
        if self.forker.load(Relaxed) == get_thread_id() {
            return false;
        }
        for _ in 0..SPINS {
            if self.state.load(Relaxed) == FREE && self.try_take() {
                return true;
            }
            std::hint::spin_loop();
        }
        while self.state.swap(CONTENDED, Acquire) != FREE {
            self.futex(libc::FUTEX_WAIT, CONTENDED);
        }
        true
    }

    #[inline(always)]
    fn release(&self) {
        if self.state.swap(FREE, Release) == CONTENDED {
            self.futex(libc::FUTEX_WAKE, 1);
        }
    }

    #[cold]
    fn futex(&self, operation: i32, value: u32) {
        let (word, operation) = (self.state.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG);
        // SAFETY: the word outlives the call, and a null time-out means none.
        preserve_errno(|| unsafe {
            libc::syscall(libc::SYS_futex, word, operation, value, 0usize)
        });
    }

    /// Whether the caller, who is inside `with`, is in a `fork` handler.
    pub fn is_held_for_fork(&self) -> bool {
        self.forker.load(Relaxed) != 0
    }

    pub(super) fn hold_for_fork(&self) {
        self.wait();
        self.forker.store(get_thread_id(), Relaxed);
    }

    /// Does nothing unless this thread holds the lock: a heap may start during a `fork`.
    pub(super) fn release_after_fork(&self) {
        if self.forker.load(Relaxed) == get_thread_id() {
            self.forker.store(0, Relaxed);
            self.release();
        }
    }
}

// SAFETY: `f` runs only in the thread that has moved the state from `FREE`, with `Acquire`.
unsafe impl Lock for SleepingLock {
    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        let taken = self.try_take() || self.wait();
        let result = f();
        if taken {
            self.release();
        }
        result
    }
}
