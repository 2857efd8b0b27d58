//! The calls that the OS layer makes into a process heap, whose type it does not know.

/// The handlers of one heap. `Lock` is the type of its locks.
#[cfg_attr(
    any(not(target_os = "linux"), hakmem_portable),
    expect(dead_code, reason = "only Linux reports `fork` and unloading")
)]
pub struct Callbacks<Lock> {
    /// Flushes the calling thread's cache and disables it.
    pub on_thread_exit: fn(),
    /// Calls its argument on every lock, in lock order.
    pub visit_locks: fn(fn(&Lock)),
    /// Unregisters the caches of all other threads, which must no longer exist.
    pub forget_other_caches: unsafe fn(),
    /// Runs when the shared library that holds the heap is unloaded.
    pub on_unload: Option<fn()>,
}
