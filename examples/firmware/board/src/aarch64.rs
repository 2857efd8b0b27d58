//! The Arm `virt` machine at EL1.

#[path = "one_cpu.rs"]
mod cpus;

use core::arch::{asm, global_asm};

pub use cpus::*;

const UART: *mut u8 = 0x0900_0000 as _;

global_asm!(
    ".section .text.boot, \"ax\"",
    ".global _start",
    "_start:",
    "    mov x0, #3 << 20", // floating point does not trap
    "    msr cpacr_el1, x0",
    "    adr x0, vectors",
    "    msr vbar_el1, x0",
    "    isb",
    "    ldr x0, =__stack_top",
    "    mov sp, x0",
    "    b {start}",
    ".balign 2048",
    "vectors:",
    ".rept 16",
    "    .balign 128",
    "    mrs x0, esr_el1",
    "    mrs x1, elr_el1",
    "    b {exception}",
    ".endr",
    start = sym start,
    exception = sym unexpected_exception,
);

extern "C" fn start() -> ! {
    crate::paging::start();
    crate::run()
}

extern "C" fn unexpected_exception(syndrome: usize, address: usize) -> ! {
    panic!("exception {syndrome:#x} at {address:#x}")
}

pub(crate) fn write(text: &str) {
    // SAFETY: this is the PL011's data register, which QEMU empties at once.
    text.bytes().for_each(|byte| unsafe { UART.write_volatile(byte) });
}

/// Ends QEMU.
pub fn exit(passed: bool) -> ! {
    const SYS_EXIT: usize = 0x18;
    const APPLICATION_EXIT: usize = 0x2_0026;
    let reason = [APPLICATION_EXIT, usize::from(!passed)];
    // SAFETY: this semihosting call reads the two words, and does not return.
    unsafe { asm!("hlt #0xF000", in("x0") SYS_EXIT, in("x1") &reason, options(noreturn)) }
}

/// Runs `work` with this CPU's interrupts masked.
#[inline]
pub fn without_interrupts<R>(work: impl FnOnce() -> R) -> R {
    let masks: usize;
    // SAFETY: masking only delays handlers.
    unsafe { asm!("mrs {}, daif", "msr daifset, #3", out(reg) masks) };
    let result = work();
    // SAFETY: this is the state that the caller was in.
    unsafe { asm!("msr daif, {}", in(reg) masks) };
    result
}

pub(crate) mod mmu {
    use core::arch::asm;
    use core::ops::Range;

    use crate::paging::{Access, Table};

    const BLOCK: u64 = 0b01;
    const TABLE_OR_PAGE: u64 = 0b11;
    /// Attribute 1 of `ATTRIBUTES`, inner shareable.
    const NORMAL: u64 = 1 << 2 | 3 << 8;
    const READ_ONLY: u64 = 1 << 7;
    const ACCESSED: u64 = 1 << 10;
    const NO_EXECUTE: u64 = 3 << 53;

    /// Attribute 0 is device memory, and 1 is write-back RAM.
    const ATTRIBUTES: u64 = 0xFF << 8;
    /// 39-bit addresses in 4 KiB pages, cached shareable walks, and no upper half.
    const TRANSLATION: u64 = 25 | 1 << 8 | 1 << 10 | 3 << 12 | 1 << 23 | 2 << 30;
    /// The MMU and both caches.
    const ENABLE: u64 = 1 | 1 << 2 | 1 << 12;
    /// No Armv8 cache has shorter lines.
    const CACHE_LINE: usize = 16;

    /// The first gigabyte is devices, and RAM starts the second.
    static mut GIGABYTES: Table = Table([0; 512]);

    pub fn leaf(page: usize, access: Access) -> u64 {
        let rights = match access {
            Access::Read => READ_ONLY | NO_EXECUTE,
            Access::Write => NO_EXECUTE,
            Access::Execute => READ_ONLY,
        };
        page as u64 | TABLE_OR_PAGE | NORMAL | ACCESSED | rights
    }

    pub fn branch(table: usize) -> u64 {
        table as u64 | TABLE_OR_PAGE
    }

    /// # Safety
    /// The entry maps the running code and its data where they are.
    pub unsafe fn activate(ram: u64) {
        // SAFETY: the MMU is off until the tables are complete.
        unsafe {
            (GIGABYTES.0[0], GIGABYTES.0[1]) = (BLOCK | ACCESSED | NO_EXECUTE, ram);
            asm!(
                "msr mair_el1, {attributes}",
                "msr tcr_el1, {translation}",
                "msr ttbr0_el1, {root}",
                "tlbi vmalle1",
                "dsb sy",
                "isb",
                "mrs {root}, sctlr_el1",
                "orr {root}, {root}, {enable}",
                "msr sctlr_el1, {root}",
                "isb",
                attributes = in(reg) ATTRIBUTES,
                translation = in(reg) TRANSLATION,
                enable = in(reg) ENABLE,
                root = inout(reg) &raw const GIGABYTES => _,
            );
        }
    }

    /// Makes changed leaves take effect, and new code reach the instruction cache.
    pub fn publish(pages: Range<usize>, access: Access) {
        // SAFETY: cleaning a data cache and emptying the other caches is always harmless.
        unsafe {
            if access == Access::Execute {
                pages.step_by(CACHE_LINE).for_each(|line| asm!("dc cvau, {}", in(reg) line));
            }
            asm!("dsb ish", "tlbi vmalle1is", "ic ialluis", "dsb ish", "isb");
        }
    }
}
