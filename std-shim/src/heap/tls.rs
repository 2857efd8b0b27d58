//! The process heap of `Hakmem`, and the `thread_local!` that leads to each thread's cache.

use std::ptr::from_ref;

use super::process::{Host, Process, ThreadSlot};

/// The [`Host`] of `Hakmem`.
pub struct RustHost;

// SAFETY: this is the only `Process<RustHost>`, and `RustHost::get_process` returns it.
pub static PROCESS: Process<RustHost> = unsafe { Process::new() };

// SAFETY: a thread-local belongs to one thread, and those below serve only `PROCESS`. A slot that
// std frees before the thread ends is flushed first, and never during a call into the heap.
unsafe impl Host for RustHost {
    const IS_UNLOADABLE: bool = true;

    #[inline(always)]
    fn get_process() -> &'static Process<Self> {
        &PROCESS
    }

    #[cfg(all(hakmem_native_tls, not(hakmem_portable)))]
    #[inline(always)]
    fn get_slot() -> *const ThreadSlot {
        // Constant and without a destructor, so that an access is an offset from the thread pointer.
        thread_local!(static SLOT: ThreadSlot = const { ThreadSlot::new() });
        // Unlike `with`, this is inlined into every caller without LTO. It cannot fail.
        SLOT.try_with(from_ref).unwrap_or_default()
    }

    /// Without native TLS, std boxes a thread-local and may free it before `on_thread_exit` runs,
    /// so the slot has to flush itself.
    #[cfg(not(all(hakmem_native_tls, not(hakmem_portable))))]
    #[allow(clippy::missing_const_for_thread_local, reason = "misfires without native TLS")]
    #[inline]
    fn get_slot() -> *const ThreadSlot {
        struct FlushOnDrop(ThreadSlot);

        impl Drop for FlushOnDrop {
            fn drop(&mut self) {
                // SAFETY: the slot is one of `PROCESS`, and `&mut self` excludes any other use.
                unsafe { PROCESS.disable_slot(&self.0) }
            }
        }

        thread_local! {
            static SLOT: FlushOnDrop = const { FlushOnDrop(ThreadSlot::new()) };
            static EXITED_SLOT: ThreadSlot = const { ThreadSlot::new_disabled() };
        }
        SLOT.try_with(|slot| from_ref(&slot.0)).unwrap_or_else(|_| EXITED_SLOT.with(from_ref))
    }
}
