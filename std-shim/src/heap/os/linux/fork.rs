//! Holds the heaps' locks across `fork`, so that the child inherits consistent heaps.
//!
//! A thread may allocate while it holds any other lock, so the heap's locks must be acquired last.
//! Prepare handlers run in reverse order of registration, so ours must be registered first:
//!
//! | the heap is in | registered first by |
//! | --- | --- |
//! | libhakmem.so | `-z initfirst` |
//! | a static executable | the priority of `CONSTRUCTOR` |
//! | a dynamic executable | `interposition`, as libraries' constructors precede its own |

use std::hint::black_box;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use super::errno::preserve_errno;
use super::lock::SleepingLock;
use crate::heap::os::callbacks::Callbacks;

type HeapCallbacks = Callbacks<SleepingLock>;

/// The started heaps: those of `Hakmem` and of libhakmem, at most.
static HEAPS: [AtomicPtr<HeapCallbacks>; 2] = [const { AtomicPtr::new(null_mut()) }; 2];

#[used]
#[unsafe(link_section = ".init_array.00099")]
static CONSTRUCTOR: extern "C" fn() = register_handlers;

/// Adds a heap to those that `fork` locks.
pub fn register_heap(callbacks: &'static HeapCallbacks) {
    // The references keep these when this crate is linked from an archive.
    black_box(&CONSTRUCTOR);
    #[cfg(hakmem_interposes_atfork)]
    black_box(interposition::register_atfork as *const ());
    let pointer = from_ref(callbacks).cast_mut();
    let is_registered = HEAPS
        .iter()
        .any(|entry| entry.compare_exchange(null_mut(), pointer, Release, Relaxed).is_ok());
    debug_assert!(is_registered, "more than {} process heaps", HEAPS.len());
    register_handlers();
}

fn iter_heaps() -> impl Iterator<Item = &'static HeapCallbacks> {
    // SAFETY: an entry is null or was stored from a `'static` reference.
    HEAPS.iter().filter_map(|entry| unsafe { entry.load(Acquire).as_ref() })
}

extern "C" fn register_handlers() {
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.swap(true, Relaxed) {
        // SAFETY: the C library calls each handler at the point of a `fork` that it requires.
        preserve_errno(|| unsafe {
            libc::pthread_atfork(Some(prepare_fork), Some(resume_parent), Some(resume_child))
        });
    }
}

extern "C" fn prepare_fork() {
    // glibc's `fork` acquires this lock after the prepare handlers. Its holder may be waiting for
    // a stream whose owner is allocating, so it has to precede the heap's locks. It is recursive.
    #[cfg(target_env = "gnu")]
    glibc::_IO_list_lock();
    iter_heaps().for_each(|heap| (heap.visit_locks)(SleepingLock::hold_for_fork));
}

/// # Safety
/// This thread has called `prepare_fork`.
unsafe extern "C" fn resume_parent() {
    iter_heaps().for_each(|heap| (heap.visit_locks)(SleepingLock::release_after_fork));
    // SAFETY: `prepare_fork` acquired the lock.
    #[cfg(target_env = "gnu")]
    unsafe {
        glibc::_IO_list_unlock();
    }
}

/// # Safety
/// This is the only thread of a new child process.
unsafe extern "C" fn resume_child() {
    // SAFETY: no other thread exists. glibc resets the lock only if the parent had several.
    #[cfg(target_env = "gnu")]
    unsafe {
        glibc::_IO_list_resetlock();
    }
    for heap in iter_heaps() {
        (heap.visit_locks)(SleepingLock::release_after_fork);
        // SAFETY: no other thread exists. Their caches may be inconsistent, so they leak.
        unsafe { (heap.forget_other_caches)() };
    }
}

#[cfg(target_env = "gnu")]
mod glibc {
    unsafe extern "C" {
        pub safe fn _IO_list_lock();
        pub fn _IO_list_unlock();
        pub fn _IO_list_resetlock();
    }
}

/// Interposes `__register_atfork`, which every module's `pthread_atfork` calls.
#[cfg(hakmem_interposes_atfork)]
mod interposition {
    use std::ffi::{c_int, c_void};

    type Handler = Option<unsafe extern "C" fn()>;
    type Register = unsafe extern "C" fn(Handler, Handler, Handler, *mut c_void) -> c_int;

    // Weak, so that glibc's definition replaces it in a static executable.
    std::arch::global_asm!(
        ".ifndef __register_atfork",
        ".pushsection .text.__register_atfork, \"ax\"",
        ".weak __register_atfork",
        ".type __register_atfork, %function",
        ".balign 4",
        "__register_atfork:",
        cfg_select! { target_arch = "x86_64" => "jmp {target}", _ => "b {target}" },
        ".popsection",
        ".endif",
        target = sym register_atfork,
    );

    /// # Safety
    /// As for glibc's `__register_atfork`.
    #[inline(never)]
    pub unsafe extern "C" fn register_atfork(
        prepare: Handler,
        parent: Handler,
        child: Handler,
        module: *mut c_void,
    ) -> c_int {
        super::register_handlers();
        // SAFETY: the symbol has the type `Register`, and the caller's contract is the same.
        unsafe {
            let next = libc::dlsym(libc::RTLD_NEXT, c"__register_atfork".as_ptr());
            // There is none only in a static executable that does not link `fork`.
            std::mem::transmute::<*mut c_void, Option<Register>>(next)
                .map_or(0, |next| next(prepare, parent, child, module))
        }
    }
}
