//! What the images need of a machine, for six targets under QEMU. None of it is Hakmem's.
//!
//! Every machine boots into [`entry!`], and has [`println!`], [`exit`] and [`spare_ram`].
//! Microcontrollers add a timer; the 64-bit machines add CPUs, and two of them `paging`.
//! Cortex-M and RISC-V can measure code, with `counter` and `stack`.

#![no_std]

#[cfg(any(target_arch = "arm", target_arch = "riscv32", target_arch = "riscv64"))]
pub mod counter;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(any(target_arch = "riscv32", target_arch = "riscv64"), path = "riscv.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod machine;
#[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
pub mod paging;
#[cfg(any(target_arch = "arm", target_arch = "riscv32", target_arch = "riscv64"))]
pub mod stack;

use core::fmt::{self, Write};

pub use machine::*;

/// Names the image's main function. The run passes if that returns.
#[macro_export]
macro_rules! entry {
    ($main:path) => {
        #[unsafe(no_mangle)]
        fn image_main() {
            $main()
        }
    };
}

/// Writes a line to the console.
#[macro_export]
macro_rules! println {
    ($($format:tt)*) => { $crate::write_line(format_args!($($format)*)) };
}

/// What [`println!`] calls.
pub fn write_line(line: fmt::Arguments<'_>) {
    struct Console;

    impl Write for Console {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            machine::write(text);
            Ok(())
        }
    }

    // The console itself cannot fail.
    let _ = writeln!(Console, "{line}");
}

/// The RAM that the image and its stacks leave over, by the linker's symbols.
pub fn spare_ram() -> *mut [u8] {
    unsafe extern "C" {
        static mut __spare_start: u8;
        static mut __spare_end: u8;
    }
    let (start, end) = (&raw mut __spare_start, &raw mut __spare_end);
    core::ptr::slice_from_raw_parts_mut(start, end.addr().saturating_sub(start.addr()))
}

fn run() -> ! {
    unsafe extern "Rust" {
        safe fn image_main();
    }
    image_main();
    // A machine that resets also ends QEMU with status 0, so success needs saying.
    println!("passed");
    exit(true)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    println!("{info}");
    exit(false)
}
