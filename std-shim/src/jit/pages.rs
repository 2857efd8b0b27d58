//! Executable memory from the operating system.

use super::example::example;
use hakmem_core::jit::native::ExecutableMemory;
use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
use std::ptr::{self, NonNull};

/// Pages for the native back end, each block in a mapping of its own.
///
#[doc = example!()]
/// use hakmem_core::jit::native::Native;
///
/// assert_eq!(status(Native::new(Pages).limit(1 << 20).into()), "adopted");
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Pages;

// SAFETY: a private anonymous mapping is whole pages that nobody else has.
unsafe impl ExecutableMemory for Pages {
    fn page_size(&self) -> usize {
        // SAFETY: `sysconf` takes no pointer, and every system has a page size.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
    }

    fn allocate(&self, size: usize) -> Option<NonNull<u8>> {
        let (access, kind) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
        // SAFETY: with no address given, the mapping replaces nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) };
        NonNull::new(start.cast()).filter(|_| start != MAP_FAILED)
    }

    unsafe fn seal(&self, start: NonNull<u8>, size: usize) -> bool {
        let access = PROT_READ | PROT_EXEC | get_bti_protection();
        // SAFETY: the caller owns the mapping, and has done writing to it.
        let status = unsafe { libc::mprotect(start.as_ptr().cast(), size, access) };
        status == 0 && serialise_cores()
    }

    unsafe fn release(&self, start: NonNull<u8>, size: usize) {
        // SAFETY: the caller owns the mapping, and has done with it.
        unsafe { libc::munmap(start.as_ptr().cast(), size) };
    }
}

/// Makes every core that runs a thread of this process discard its prefetched instructions, since a
/// `Vm` may move to any of them. Returns whether that succeeded.
///
/// On x86-64, the TLB shootdown of `mprotect` has that effect. AArch64 invalidates TLBs by broadcast,
/// without interrupting the other cores.
fn serialise_cores() -> bool {
    cfg_select! {
        all(target_arch = "aarch64", any(target_os = "linux", target_os = "android")) => {
            // From `linux/membarrier.h`. Registration is idempotent.
            const PRIVATE_EXPEDITED_SYNC_CORE: libc::c_int = 1 << 5;
            const REGISTER_PRIVATE_EXPEDITED_SYNC_CORE: libc::c_int = 1 << 6;
            [REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, PRIVATE_EXPEDITED_SYNC_CORE]
                .into_iter()
                // SAFETY: `membarrier` takes no pointer.
                .all(|command| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0)
        }
        _ => true,
    }
}

/// The protection flag that enforces landing pads, or 0 where there is none.
fn get_bti_protection() -> libc::c_int {
    #[cfg(all(target_arch = "aarch64", target_os = "linux"))]
    {
        // From the kernel's `asm/hwcap.h` and `asm/mman.h`. `libc` lacks them for musl.
        const HWCAP2_BTI: libc::c_ulong = 1 << 17;
        const PROT_BTI: libc::c_int = 0x10;
        // SAFETY: `getauxval` takes no pointer.
        if unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_BTI != 0 {
            return PROT_BTI;
        }
    }
    0
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/native.md")]
struct Manual;
