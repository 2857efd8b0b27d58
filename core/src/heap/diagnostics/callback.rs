//! Calls from an allocator into the user's safe code.

/// Runs `callback`, and aborts if it unwinds: unwinding out of an allocator is undefined behaviour.
#[inline(always)]
pub fn call_without_unwinding<R>(callback: impl FnOnce() -> R) -> R {
    #[inline(always)]
    extern "C" fn call<F: FnOnce() -> R, R>(callback: F) -> R {
        callback()
    }
    call(callback)
}
