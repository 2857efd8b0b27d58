//! The unused stack of the current thread.

use std::ops::Range;

/// The free stack, in bytes, that is assumed where the bounds are unknown.
const ASSUMED_FREE_STACK: usize = 16 << 10;

/// Returns the number of bytes between the stack pointer and the end of the thread's stack.
pub(super) fn get_free_stack() -> usize {
    thread_local! {
        static BOUNDS: Option<Range<usize>> = query_stack_bounds();
    }
    let marker = 0_u8;
    let address = (&raw const marker).addr();
    // A coroutine or a signal handler may run on a stack other than the thread's.
    match BOUNDS.with(Clone::clone) {
        Some(bounds) if bounds.contains(&address) => address - bounds.start,
        _ => ASSUMED_FREE_STACK,
    }
}

#[cfg(any(
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd",
    target_os = "netbsd"
))]
fn query_stack_bounds() -> Option<Range<usize>> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let attributes = attributes.as_mut_ptr();
    let (mut start, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: `attributes` is read and destroyed only after a call has initialised it.
    unsafe {
        #[cfg(target_os = "freebsd")]
        let is_initialised = libc::pthread_attr_init(attributes) == 0
            && libc::pthread_attr_get_np(libc::pthread_self(), attributes) == 0;
        #[cfg(not(target_os = "freebsd"))]
        let is_initialised = libc::pthread_getattr_np(libc::pthread_self(), attributes) == 0;
        if !is_initialised {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes, &mut start, &mut size);
        libc::pthread_attr_destroy(attributes);
        (status == 0).then(|| start.addr()..start.addr() + size)
    }
}

#[cfg(target_vendor = "apple")]
fn query_stack_bounds() -> Option<Range<usize>> {
    // SAFETY: the argument of both calls is the current thread.
    unsafe {
        let end = libc::pthread_get_stackaddr_np(libc::pthread_self()).addr();
        Some(end.checked_sub(libc::pthread_get_stacksize_np(libc::pthread_self()))?..end)
    }
}

#[cfg(not(any(
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd",
    target_os = "netbsd",
    target_vendor = "apple"
)))]
fn query_stack_bounds() -> Option<Range<usize>> {
    None
}
