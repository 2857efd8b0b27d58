//! Writing to stderr, even after the program has closed it.

use std::ffi::c_int;

use libc::STDERR_FILENO;

use super::errno::preserve_errno;

pub fn write_stderr(bytes: &[u8]) {
    // SAFETY: `bytes` is readable for its length.
    preserve_errno(|| unsafe { libc::write(STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) });
}

/// A copy of stderr, which the GNU tools and others close before the handler can report to it.
pub struct SpareStderr {
    descriptor: c_int,
    file: (libc::dev_t, libc::ino_t),
}

impl SpareStderr {
    /// Above the descriptors that programs and scripts pick by number.
    const LOWEST: c_int = 100;

    pub fn new() -> Option<Self> {
        // SAFETY: it only adds a descriptor.
        let descriptor = unsafe { libc::fcntl(STDERR_FILENO, libc::F_DUPFD_CLOEXEC, Self::LOWEST) };
        Some(Self { descriptor, file: get_file_id(descriptor)? })
    }

    /// The program may have closed the copy too, and given its number to a file of its own.
    pub fn reopen(&self) {
        if get_file_id(STDERR_FILENO).is_none() && get_file_id(self.descriptor) == Some(self.file) {
            // SAFETY: the descriptor that this replaces is closed.
            unsafe { libc::dup2(self.descriptor, STDERR_FILENO) };
        }
    }
}

fn get_file_id(descriptor: c_int) -> Option<(libc::dev_t, libc::ino_t)> {
    // SAFETY: zeros are a status, and the call writes one or fails.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (libc::fstat(descriptor, &mut status) == 0).then_some((status.st_dev, status.st_ino))
    }
}
