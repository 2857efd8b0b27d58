//! A kernel that starts its heap, stresses it from every CPU, and filters packets with a script.

#![no_std]
#![no_main]

extern crate alloc;

#[cfg(not(target_arch = "riscv64"))]
mod compiled;
mod memory;
mod stress;

use board::println;
#[cfg(not(target_arch = "riscv64"))]
use compiled::scripts;
use memory::HEAP;

board::entry!(main);

fn main() {
    // SAFETY: only the boot CPU comes here.
    unsafe { memory::start() };
    stress::run();

    scripts(|line| println!("script: {line}")).expect("the scripts run");
    HEAP.check().expect("the heap is sound");
}

/// RISC-V has no native back end, so it interprets.
#[cfg(target_arch = "riscv64")]
fn scripts(log: kernel::Log) -> Result<(), hakmem_core::vm::Error> {
    kernel::run(&HEAP, log)?;
    guests::run(&HEAP, log)?;
    checks::tour::run(&HEAP, |line| println!("script: {line}"))
}
