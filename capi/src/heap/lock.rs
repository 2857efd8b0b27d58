//! The lock that the firmware supplies.

use hakmem_core::heap::{Init, Lock};

unsafe extern "C" {
    /// The firmware defines this. It excludes every other task, core and interrupt handler that uses
    /// the heap, and returns the value for `hakmem_unlock`, such as the previous interrupt mask.
    /// Calls nest, so a mutex or a spin lock must be recursive.
    fn hakmem_lock() -> usize;

    /// The firmware defines this. It undoes the `hakmem_lock` that returned `state`.
    fn hakmem_unlock(state: usize);
}

pub(super) struct FirmwareLock;

impl Init for FirmwareLock {
    const INIT: Self = Self;
}

// SAFETY: the firmware guarantees mutual exclusion, and C does not unwind.
unsafe impl Lock for FirmwareLock {
    #[inline(always)]
    fn with<R>(&self, work: impl FnOnce() -> R) -> R {
        // SAFETY: the calls are paired.
        unsafe {
            let state = hakmem_lock();
            (work(), hakmem_unlock(state)).0
        }
    }
}
