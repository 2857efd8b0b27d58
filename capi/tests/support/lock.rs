//! The lock that a firmware supplies to the heap.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard};

static LOCK: Mutex<()> = Mutex::new(());

thread_local! {
    static GUARD: Cell<Option<MutexGuard<'static, ()>>> = const { Cell::new(None) };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// A recursive lock, whose state is the previous depth.
#[unsafe(no_mangle)]
extern "C" fn hakmem_lock() -> usize {
    if DEPTH.get() == 0 {
        GUARD.set(LOCK.lock().ok());
    }
    DEPTH.replace(DEPTH.get() + 1)
}

#[unsafe(no_mangle)]
extern "C" fn hakmem_unlock(state: usize) {
    assert_eq!(DEPTH.replace(state), state + 1);
    if state == 0 {
        GUARD.take();
    }
}
