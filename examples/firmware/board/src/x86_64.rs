//! A PC, entered in 32-bit mode through the PVH boot protocol. Any exception resets it.

#[path = "one_cpu.rs"]
mod cpus;

use core::arch::{asm, global_asm};

pub use cpus::*;

use crate::paging::{self, Table};

const SERIAL: u16 = 0x3F8;
const DEBUG_EXIT: u16 = 0xF4;
const ACPI_CONTROL: u16 = 0x604;
const POWER_OFF: u16 = 1 << 13;
/// In `rflags`.
const INTERRUPTS_ON: usize = 1 << 9;

static mut ROOT: Table = Table([0; 512]);
static mut GIGABYTES: Table = Table([0; 512]);
/// Maps RAM in 2 MiB pages until `paging` takes over.
static mut BOOT_DIRECTORY: Table = Table([0; 512]);

global_asm!(
    ".section .note.pvh, \"a\", @note",
    ".balign 4",
    ".long 4, 8, 18", // XEN_ELFNOTE_PHYS32_ENTRY
    ".asciz \"Xen\"",
    ".quad _start",
    ".section .rodata",
    ".balign 8",
    "gdt: .quad 0, 0x00209B0000000000", // a 64-bit code segment, already accessed
    "gdt_pointer: .word 15",
    "    .long gdt",
    ".section .text.boot, \"ax\"",
    ".code32",
    ".global _start",
    "_start:",
    "    movl ${gigabytes} + 3, {root}",
    "    movl ${directory} + 3, {gigabytes}",
    "    xor %ecx, %ecx",
    "2:  mov %ecx, %eax",
    "    shl $21, %eax",
    "    or $0x83, %eax", // present, writable, 2 MiB
    "    mov %eax, {directory}(, %ecx, 8)",
    "    inc %ecx",
    "    cmp $512, %ecx",
    "    jne 2b",
    "    mov ${root}, %eax",
    "    mov %eax, %cr3",
    "    mov $0x620, %eax", // PAE, and SSE with its exceptions
    "    mov %eax, %cr4",
    "    mov $0xC0000080, %ecx",
    "    rdmsr",
    "    or $0x900, %eax", // long mode, and the no-execute bit
    "    wrmsr",
    "    mov $0x80010023, %eax", // paging, write protection in ring 0, a native FPU
    "    mov %eax, %cr0",
    "    lgdt gdt_pointer",
    "    ljmp $8, $3f",
    ".code64",
    "3:  mov $__stack_top, %esp",
    "    call {start}",
    root = sym ROOT,
    gigabytes = sym GIGABYTES,
    directory = sym BOOT_DIRECTORY,
    start = sym start,
    options(att_syntax),
);

extern "C" fn start() -> ! {
    paging::start();
    crate::run()
}

pub(crate) fn write(text: &str) {
    // SAFETY: this is the 16550's transmit register, which QEMU empties at once.
    text.bytes().for_each(|byte| unsafe { asm!("out dx, al", in("dx") SERIAL, in("al") byte) });
}

/// Ends QEMU.
pub fn exit(passed: bool) -> ! {
    // The debug device cannot exit with status 0.
    let (port, value) = if passed { (ACPI_CONTROL, POWER_OFF) } else { (DEBUG_EXIT, 0) };
    loop {
        // SAFETY: the machine has both devices.
        unsafe { asm!("out dx, ax", "hlt", in("dx") port, in("ax") value) };
    }
}

/// Runs `work` with this CPU's interrupts masked.
#[inline]
pub fn without_interrupts<R>(work: impl FnOnce() -> R) -> R {
    let flags: usize;
    // SAFETY: masking only delays handlers.
    unsafe { asm!("pushfq", "pop {}", "cli", out(reg) flags) };
    let result = work();
    if flags & INTERRUPTS_ON != 0 {
        // SAFETY: this is the state that the caller was in.
        unsafe { asm!("sti") };
    }
    result
}

pub(crate) mod mmu {
    use core::arch::asm;
    use core::ops::Range;

    use crate::paging::{Access, PAGE};

    const PRESENT: u64 = 1;
    const WRITABLE: u64 = 1 << 1;
    const NO_EXECUTE: u64 = 1 << 63;

    pub fn leaf(page: usize, access: Access) -> u64 {
        let rights = match access {
            Access::Read => NO_EXECUTE,
            Access::Write => WRITABLE | NO_EXECUTE,
            Access::Execute => 0,
        };
        page as u64 | PRESENT | rights
    }

    pub fn branch(table: usize) -> u64 {
        table as u64 | PRESENT | WRITABLE
    }

    /// # Safety
    /// The entry maps the running code and its data where they are.
    pub unsafe fn activate(ram: u64) {
        // SAFETY: only this CPU walks the tables, and writing `cr3` makes it forget the old ones.
        unsafe {
            (&raw mut super::GIGABYTES.0[0]).write_volatile(ram);
            asm!("mov cr3, {}", in(reg) &raw const super::ROOT);
        }
    }

    /// Makes changed leaves take effect. `invlpg` serialises, so new code needs nothing more.
    pub fn publish(pages: Range<usize>, _: Access) {
        // SAFETY: forgetting a translation is always harmless.
        pages.step_by(PAGE).for_each(|page| unsafe { asm!("invlpg [{}]", in(reg) page) });
    }
}
