//! C's `free` must not change `errno`, so no system call of the heap does.

/// Runs `call` and restores `errno`.
pub fn preserve_errno<R>(call: impl FnOnce() -> R) -> R {
    // SAFETY: the location belongs to this thread and is valid for as long as it runs.
    unsafe {
        let errno = *libc::__errno_location();
        let result = call();
        *libc::__errno_location() = errno;
        result
    }
}
