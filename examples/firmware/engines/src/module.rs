//! A WebAssembly module, or its image, that `cargo xtask wasm-bench` has had QEMU load. Modules need
//! more than the board's SRAM, so they and their heap are in its PSRAM.

use core::ptr::slice_from_raw_parts_mut;

use crate::heap::CountingHeap;
use crate::{Argument, Program, measure_program};

const HEAP: *mut [u8] = slice_from_raw_parts_mut(0x2100_0000 as *mut u8, 4 << 20);
const IMAGE_SIZE: *const usize = 0x2180_0000 as _;
const IMAGE: *const u8 = 0x2180_0010 as _;

/// Measures one round.
pub fn measure_module() {
    // SAFETY: the loader has written the image and its size, and nothing else uses the PSRAM.
    let (image, heap) =
        unsafe { (core::slice::from_raw_parts(IMAGE, *IMAGE_SIZE), CountingHeap::new(HEAP)) };
    let argument = Argument::Integer(1);
    let program = Program { engine: "-", kernel: "-", argument, image, linear_memory_size: 0 };
    measure_program(&program, heap);
}
