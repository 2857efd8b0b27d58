//! The implementation for every system but Linux, on the system allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::CStr;
use std::io::Write;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Instant;

use hakmem_core::heap::{Init, Lock, Source};
#[cfg(unix)]
use libc::{atexit, getenv};

use super::callbacks::Callbacks;

/// WebAssembly without an OS has no C library, environment, exit or clock.
const HAS_OS: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

#[cfg(not(any(unix, all(target_family = "wasm", target_os = "unknown"))))]
unsafe extern "C" {
    fn getenv(name: *const std::ffi::c_char) -> *mut std::ffi::c_char;
    fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

pub fn has_environment() -> bool {
    HAS_OS
}

/// Calls `read` on the value of the variable `name`, if it is set.
pub fn with_variable<R>(name: &CStr, read: impl FnOnce(&[u8]) -> Option<R>) -> Option<R> {
    cfg_select! {
        all(target_family = "wasm", target_os = "unknown") => {
            let _ = (name, read);
            None
        }
        _ => {
            // SAFETY: `getenv` returns null or a C string. Code that changes the environment must
            // ensure that no other thread reads it.
            let value = unsafe { CStr::from_ptr(NonNull::new(getenv(name.as_ptr()))?.as_ptr()) };
            read(value.to_bytes())
        }
    }
}

pub fn write_stderr(bytes: &[u8]) {
    let _ = std::io::stderr().write_all(bytes);
}

pub fn fence_all_threads() -> bool {
    false
}

pub struct ThreadId;

impl ThreadId {
    pub fn get_current() -> Self {
        Self
    }

    pub fn has_exited(&self) -> bool {
        false
    }
}

pub struct Hooks;

impl Hooks {
    pub const fn new() -> Self {
        Self
    }

    pub fn install(&self, _: &'static Callbacks<SleepingLock>) {}

    pub fn set_exit_handler(&self, handler: extern "C" fn()) {
        cfg_select! {
            all(target_family = "wasm", target_os = "unknown") => { let _ = handler; }
            _ => {
                // SAFETY: `handler` has no precondition.
                unsafe { atexit(handler) };
            }
        }
    }

    /// Arranges for `on_thread_exit` to run when this thread exits. Returns `false` on failure.
    #[allow(clippy::missing_const_for_thread_local, reason = "misfires without native TLS")]
    pub fn register_thread(&self, callbacks: &'static Callbacks<SleepingLock>) -> bool {
        struct AtThreadExit(Cell<fn()>);
        impl Drop for AtThreadExit {
            fn drop(&mut self) {
                self.0.get()();
            }
        }
        thread_local!(static WATCH: AtThreadExit = const { AtThreadExit(Cell::new(|| ())) });
        WATCH.try_with(|watch| watch.0.set(callbacks.on_thread_exit)).is_ok()
    }
}

/// The lock of a process heap. It yields, since std's own may allocate on some systems.
pub struct SleepingLock(AtomicBool);

impl Init for SleepingLock {
    const INIT: Self = Self(AtomicBool::new(false));
}

impl SleepingLock {
    pub fn is_held_for_fork(&self) -> bool {
        false
    }
}

// SAFETY: `f` runs only in the thread that has turned the flag on, with `Acquire`.
unsafe impl Lock for SleepingLock {
    #[inline]
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        while self.0.swap(true, Acquire) {
            std::thread::yield_now();
        }
        let result = f();
        self.0.store(false, Release);
        result
    }
}

/// The memory of the system allocator.
pub struct Memory;

/// What stands before an acquisition: the block that it was cut from. Aligning by hand lets the
/// system use `calloc`, whose big blocks are zero without being touched.
type Origin = (NonNull<u8>, Layout);

// SAFETY: each acquisition lies inside a zeroed block of its own.
unsafe impl Source for Memory {
    const STEP: usize = 16 << 20;
    const ZEROED: bool = true;

    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        let align = layout.align().max(size_of::<Origin>().next_power_of_two());
        let size = layout.size().checked_add(align)?.checked_add(size_of::<Origin>())?;
        let whole = Layout::array::<u8>(size).ok()?;
        // SAFETY: the block has room for the origin, the padding and the acquisition.
        unsafe {
            let block = NonNull::new(System.alloc_zeroed(whole))?;
            let earliest = block.add(size_of::<Origin>());
            let start = earliest.add(earliest.addr().get().wrapping_neg() % align);
            start.cast::<Origin>().sub(1).write((block, whole));
            Some(start)
        }
    }

    unsafe fn release(&self, start: NonNull<u8>, _: usize) {
        // SAFETY: `acquire` left the origin there.
        unsafe {
            let (block, whole) = start.cast::<Origin>().sub(1).read();
            System.dealloc(block.as_ptr(), whole);
        }
    }

    fn now_ms(&self) -> Option<u32> {
        static START: OnceLock<Instant> = OnceLock::new();
        HAS_OS.then(|| START.get_or_init(Instant::now).elapsed().as_millis() as u32)
    }
}
