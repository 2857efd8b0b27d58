//! What one thread asks the kernel about the others.

use super::errno::preserve_errno;

fn call_membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call accesses no memory.
    preserve_errno(|| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 })
}

/// Enables [`fence_all_threads`], in children too. It is quick only while there is one thread.
pub fn register_fence() {
    call_membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

/// Has every running thread of the process execute a full fence. Needs Linux 4.14.
pub fn fence_all_threads() -> bool {
    call_membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED)
}

pub struct ThreadId {
    process: libc::pid_t,
    thread: libc::pid_t,
}

impl ThreadId {
    pub fn get_current() -> Self {
        // SAFETY: neither call has a precondition, or can fail.
        unsafe { Self { process: libc::getpid(), thread: libc::syscall(libc::SYS_gettid) as _ } }
    }

    /// `false` if the ID has been reused, or is from before a `fork`.
    pub fn has_exited(&self) -> bool {
        // SAFETY: signal 0 only tests that the thread exists.
        preserve_errno(|| unsafe {
            self.process == libc::getpid()
                && libc::syscall(libc::SYS_tgkill, self.process, self.thread, 0) != 0
                && *libc::__errno_location() == libc::ESRCH
        })
    }
}
