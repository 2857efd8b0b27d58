//! The RISC-V `virt` machine in machine mode: one 32-bit hart with a timer, or four 64-bit ones.

use core::arch::{asm, global_asm};

#[cfg_attr(target_arch = "riscv32", path = "riscv/timer.rs")]
#[cfg_attr(target_arch = "riscv64", path = "riscv/harts.rs")]
mod width;

pub use width::*;

const UART: *mut u8 = 0x1000_0000 as _;
const TEST_FINISHER: *mut u32 = 0x0010_0000 as _;
/// The core-local interruptor, which holds the timer and the software interrupts.
const CLINT: usize = 0x0200_0000;
/// In `mstatus`.
const INTERRUPTS_ON: usize = 1 << 3;
const FLOATS_ON: usize = 1 << 13;

global_asm!(
    ".section .text.boot, \"ax\"",
    ".global _start",
    "_start:",
    "    la t0, trap_entry",
    "    csrw mtvec, t0",
    "    li t0, {floats_on}",
    "    csrs mstatus, t0",
    "    csrr a0, mhartid",
    "    la sp, __stack_top",
    "    lui t0, %hi(__stack_size)",
    "    mv t1, a0",
    "1:  beqz t1, 2f",
    "    sub sp, sp, t0",
    "    addi t1, t1, -1",
    "    j 1b",
    "2:  tail {start}",
    floats_on = const FLOATS_ON,
    start = sym width::start,
);

macro_rules! read_csr {
    ($name:literal) => {{
        let value: usize;
        // SAFETY: machine mode may read any of its registers, and reading changes nothing.
        unsafe { core::arch::asm!(concat!("csrr {}, ", $name), out(reg) value, options(nostack)) };
        value
    }};
}
use read_csr;

extern "C" fn unexpected_trap() -> ! {
    panic!("trap {:#x} at {:#x}", read_csr!("mcause"), read_csr!("mepc"))
}

pub(crate) fn write(text: &str) {
    // SAFETY: this is the 16550's transmit register, which QEMU empties at once.
    text.bytes().for_each(|byte| unsafe { UART.write_volatile(byte) });
}

/// Ends QEMU.
pub fn exit(passed: bool) -> ! {
    loop {
        // SAFETY: the machine has this device.
        unsafe { TEST_FINISHER.write_volatile(if passed { 0x5555 } else { 1 << 16 | 0x3333 }) };
    }
}

/// Masks interrupts, and says whether they were on.
fn mask() -> bool {
    let status: usize;
    // SAFETY: masking only delays handlers.
    unsafe { asm!("csrrci {}, mstatus, {}", out(reg) status, const INTERRUPTS_ON) };
    status & INTERRUPTS_ON != 0
}

/// # Safety
/// With `true`, no caller further up relies on interrupts being masked.
unsafe fn restore(on: bool) {
    if on {
        // SAFETY: the caller allows it.
        unsafe { asm!("csrsi mstatus, {}", const INTERRUPTS_ON) };
    }
}

/// Runs `work` with this hart's interrupts masked.
#[inline]
pub fn without_interrupts<R>(work: impl FnOnce() -> R) -> R {
    let were_on = mask();
    let result = work();
    // SAFETY: this is the state that the caller was in.
    unsafe { restore(were_on) };
    result
}
