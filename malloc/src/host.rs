//! The heap of the process, with each thread's slot in initial-exec TLS.
//!
//! `thread_local!` in a shared library calls `__tls_get_addr`, which costs as much as the whole
//! lane and may itself call `malloc`. Stable Rust cannot pick another TLS model, but assembly can.

use std::arch::{asm, global_asm};
use std::ffi::{c_char, c_int};
use std::fmt;

use hakmem_std::heap::process::{
    EMPTY_CACHE, FastCache, Host, Process, ProcessHeap, ThreadSlot, write_line,
};

pub struct Library;

// SAFETY: this is the only `Process<Library>`, and `Library::get_process` returns it.
static PROCESS: Process<Library> = unsafe { Process::new() };

global_asm!(
    ".pushsection .tdata.hakmem_slot, \"awT\", %progbits",
    ".globl hakmem_slot",
    ".hidden hakmem_slot",
    ".type hakmem_slot, %tls_object",
    ".size hakmem_slot, {size}",
    ".balign {align}",
    "hakmem_slot: .quad {empty_cache}",
    ".zero {size} - 8",
    ".popsection",
    empty_cache = sym EMPTY_CACHE,
    size = const size_of::<ThreadSlot>(),
    align = const align_of::<ThreadSlot>(),
);

// SAFETY: the C library gives each thread a copy of `.tdata`, which lasts until it has ended.
unsafe impl Host for Library {
    const IS_UNLOADABLE: bool = false;

    #[inline(always)]
    fn get_process() -> &'static Process<Self> {
        &PROCESS
    }

    #[inline(always)]
    fn get_slot() -> *const ThreadSlot {
        let slot;
        // SAFETY: each is its ABI's initial-exec sequence. What it reads is fixed before the thread
        // runs, and no call into this library changes threads, so it counts as reading no memory.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "mov {slot}, qword ptr fs:[0]",
                "add {slot}, qword ptr [rip + hakmem_slot@GOTTPOFF]",
                slot = out(reg) slot,
                options(pure, nomem, nostack),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "mrs {slot}, tpidr_el0",
                "adrp {offset}, :gottprel:hakmem_slot",
                "ldr {offset}, [{offset}, :gottprel_lo12:hakmem_slot]",
                "add {slot}, {slot}, {offset}",
                slot = out(reg) slot,
                offset = out(reg) _,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        slot
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn get_fast_cache() -> FastCache {
        let cache;
        // SAFETY: this is the ABI's initial-exec load of the slot's first word.
        unsafe {
            asm!(
                "mov {cache}, qword ptr [rip + hakmem_slot@GOTTPOFF]",
                "mov {cache}, qword ptr fs:[{cache}]",
                cache = out(reg) cache,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        cache
    }
}

/// The heap, which starts itself at its first cold call.
#[inline(always)]
pub fn heap() -> &'static ProcessHeap<Library> {
    PROCESS.heap()
}

/// The heap, with its gates read.
pub fn started() -> &'static ProcessHeap<Library> {
    PROCESS.started()
}

/// Nothing depends on this having run. It puts the fork handlers in before there are threads, and
/// has the gates read even in a program that never allocates.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, Strings, Strings) = start_heap;

type Strings = *const *const c_char;

/// # Safety
/// Called as a constructor, to which glibc passes the arguments of `main`.
unsafe extern "C" fn start_heap(_argc: c_int, _argv: Strings, envp: Strings) {
    unsafe extern "C" {
        static mut environ: Strings;
    }
    // SAFETY: under `-z initfirst` this precedes glibc's constructor, which stores the same value.
    // No other thread exists yet.
    unsafe {
        if cfg!(target_env = "gnu") && environ.is_null() {
            environ = envp;
        }
    }
    started();
}

/// Ends the program with one line on stderr.
#[cold]
pub fn die(message: fmt::Arguments) -> ! {
    write_line(message);
    std::process::abort()
}
