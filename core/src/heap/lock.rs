//! The locks that a heap can stand behind.

use core::cell::Cell;
use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::compiler_fence;

use super::sync::{AtomicBool, Init, UnsafeCell, constructor, define_init, init};

/// Mutual exclusion for a [`SharedHeap`](super::SharedHeap).
///
/// # Safety
/// `with` neither unwinds nor uses the heap, other than through `try_alloc` and `try_dealloc`.
/// If the type is `Sync`, no two closures given to one lock may run at once, and each must see
/// the writes of those before it.
///
/// ```
/// use core::sync::atomic::{AtomicBool, Ordering::*};
/// use hakmem_core::heap::{Init, Lock};
///
/// struct Yielding(AtomicBool);
///
/// impl Init for Yielding {
///     const INIT: Self = Self(AtomicBool::new(false));
/// }
///
/// // SAFETY: only the caller that swapped the flag on runs, and it publishes by releasing it.
/// unsafe impl Lock for Yielding {
///     fn with<R>(&self, f: impl FnOnce() -> R) -> R {
///         while self.0.swap(true, Acquire) {
///             std::thread::yield_now();
///         }
///         (f(), self.0.store(false, Release)).0
///     }
/// }
/// ```
pub unsafe trait Lock: Init {
    /// Runs `f` with the lock held.
    fn with<R>(&self, f: impl FnOnce() -> R) -> R;
}

/// A [`Lock`] that can be tried from a non-maskable interrupt, for
/// [`try_alloc`](super::SharedHeap::try_alloc).
///
/// # Safety
/// `try_with` excludes as `with` does, and also refuses while the code that it interrupted holds
/// the lock.
///
/// ```
/// use hakmem_core::heap::{Init, Lock, Spin, TryLock};
/// let lock = Spin::INIT;
/// assert_eq!(lock.try_with(|| 7), Some(7));
/// assert_eq!(lock.with(|| lock.try_with(|| 7)), None);
/// ```
pub unsafe trait TryLock: Lock {
    /// Runs `f` with the lock held, or gives `None` at once.
    fn try_with<R>(&self, f: impl FnOnce() -> R) -> Option<R>;
}

/// No lock at all, which keeps its heap from being `Sync`.
///
/// ```
/// use hakmem_core::{LocalHeap, SharedHeap, Small, heap::NoLock};
/// let heap: LocalHeap<Small> = SharedHeap::<Small, NoLock>::new();
/// ```
pub struct NoLock(PhantomData<Cell<()>>);

impl Init for NoLock {
    define_init!(Self(PhantomData));
}

// SAFETY: the `Cell` makes the type `!Sync`.
unsafe impl Lock for NoLock {
    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        f()
    }
}

/// The program's `critical-section` implementation: for one core, with interrupts that allocate.
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::CriticalSection};
/// type Heap = SharedHeap<Small, CriticalSection>;
/// ```
pub struct CriticalSection(());

impl Init for CriticalSection {
    define_init!(Self(()));
}

// SAFETY: a critical section excludes every other one in the program, and orders memory.
unsafe impl Lock for CriticalSection {
    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        critical_section::with(|_| f())
    }
}

/// A [`CriticalSection`] with a flag, by which a non-maskable interrupt on the same core sees that
/// it came in the middle. It needs no compare-and-swap.
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::NmiSection};
/// type Heap = SharedHeap<Small, NmiSection>;
/// ```
pub struct NmiSection(AtomicBool);

impl Init for NmiSection {
    define_init!(Self(AtomicBool::new(false)));
}

impl NmiSection {
    /// A handler that comes before the flag is set finishes before `f` begins, so it is harmless.
    #[inline(always)]
    fn flagged<R>(&self, f: impl FnOnce() -> R) -> R {
        self.0.store(true, Relaxed);
        compiler_fence(SeqCst);
        (f(), self.0.store(false, Release)).0
    }
}

// SAFETY: as for `CriticalSection`.
unsafe impl Lock for NmiSection {
    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        critical_section::with(|_| self.flagged(f))
    }
}

// SAFETY: what gets into the section while another holds it is a handler, which sees the flag.
unsafe impl TryLock for NmiSection {
    #[inline(always)]
    fn try_with<R>(&self, f: impl FnOnce() -> R) -> Option<R> {
        critical_section::with(|_| (!self.0.load(Acquire)).then(|| self.flagged(f)))
    }
}

/// A spin lock, for several cores. It does not mask interrupts: if handlers allocate, use
/// [`IrqSpin`](super::IrqSpin).
///
/// ```
/// use hakmem_core::{Large, SharedHeap, heap::Spin};
/// static HEAP: SharedHeap<Large, Spin> = SharedHeap::new();
/// ```
#[cfg(target_has_atomic = "8")]
pub struct Spin(spin::mutex::SpinMutex<()>);

#[cfg(target_has_atomic = "8")]
impl Init for Spin {
    define_init!(Self(spin::mutex::SpinMutex::new(())));
}

// SAFETY: the guard lives until `f` has returned.
#[cfg(target_has_atomic = "8")]
unsafe impl Lock for Spin {
    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        let _guard = self.0.lock();
        f()
    }
}

// SAFETY: the mutex refuses whoever holds it, and the guard lives until `f` has returned.
#[cfg(target_has_atomic = "8")]
unsafe impl TryLock for Spin {
    #[inline(always)]
    fn try_with<R>(&self, f: impl FnOnce() -> R) -> Option<R> {
        self.0.try_lock().map(|_guard| f())
    }
}

/// A value behind a [`Lock`].
#[repr(C)]
pub(super) struct Locked<L, T> {
    pub(super) lock: L,
    value: UnsafeCell<T>,
}

// SAFETY: the value is only reached with the lock held.
unsafe impl<L: Lock + Sync, T: Send> Sync for Locked<L, T> {}

impl<L: Lock, T> Locked<L, T> {
    constructor! {
        pub(super) fn new(value: T) -> Self {
            Self { lock: init!(L), value: UnsafeCell::new(value) }
        }
    }

    /// Runs `f` on the value. Some locks let their holder in again, so `f` must not come back to
    /// this value: the heap never runs its user's code under a lock.
    #[inline(always)]
    pub(super) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        self.lock.with(
            #[inline(always)]
            || {
                self.value.with_mut(
                    #[inline(always)]
                    // SAFETY: the lock keeps other threads out, and no caller nests.
                    |value| f(unsafe { &mut *value }),
                )
            },
        )
    }

    /// As `with`, or `None` if the lock is held.
    #[inline(always)]
    pub(super) fn try_with<R>(&self, f: impl FnOnce(&mut T) -> R) -> Option<R>
    where
        L: TryLock,
    {
        // SAFETY: the lock keeps everything else out, the interrupted code included.
        self.lock.try_with(|| self.value.with_mut(|value| f(unsafe { &mut *value })))
    }
}
