//! Runs every kernel, or one WebAssembly module, on one engine. It prints a `result:` line for
//! each, which `cargo xtask kernels` or `cargo xtask wasm-bench` checks and tabulates.

#![no_std]
#![no_main]
#![cfg_attr(feature = "module", allow(dead_code, reason = "the rest is for kernels"))]

cfg_select! {
    any(feature = "crowny", feature = "guest") => { #[path = "crowny.rs"] mod engine; }
    feature = "peer" => { #[path = "peer.rs"] mod engine; }
    feature = "wasmi" => { #[path = "wasmi.rs"] mod engine; }
    _ => { #[path = "baseline.rs"] mod engine; }
}
mod heap;
#[cfg(feature = "module")]
mod module;

use core::hint::black_box;

use board::{counter, println, stack};
use engine::Engine;
use heap::CountingHeap;

/// One kernel, compiled for this build's engine.
struct Program {
    engine: &'static str,
    kernel: &'static str,
    argument: Argument,
    image: &'static [u8],
    #[cfg_attr(not(feature = "peer"), allow(dead_code))]
    linear_memory_size: usize,
}

/// What a kernel's `run` function receives.
#[derive(Clone, Copy)]
enum Argument {
    Integer(i32),
    #[cfg(not(feature = "module"))]
    #[cfg_attr(feature = "library", expect(dead_code))]
    Bytes(&'static [u8]),
}

/// Native code needs this alignment.
#[repr(C, align(16))]
struct AlignedImage<B>(B);

static PROGRAMS: &[Program] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

board::entry!(main);

fn main() {
    counter::start();
    for program in black_box(PROGRAMS) {
        // SAFETY: one heap at a time uses the spare RAM.
        measure_program(program, unsafe { CountingHeap::new(board::spare_ram()) });
    }
    #[cfg(feature = "module")]
    module::measure_module();
}

fn measure_program(program: &Program, heap: CountingHeap) {
    let (mut results, mut instructions, mut heap_bytes) = ([0; 2], 0, 0);
    let mut run_program = || {
        let mut engine = Engine::load(program, &heap);
        let load_peak = heap.get_peak_bytes();

        // A peer's copy of the input is charged neither as instructions nor as RAM.
        let loaded_bytes = heap.get_live_bytes();
        #[cfg(not(feature = "module"))]
        if let Argument::Bytes(input) = program.argument {
            engine.copy_input(input);
        }
        let input_bytes = heap.get_live_bytes() - loaded_bytes;
        heap.reset_peak();

        // The first call grows the engine's stacks. The second is the one reported.
        for result in &mut results {
            instructions = match program.argument {
                Argument::Integer(value) => {
                    counter::count_instructions(|| *result = engine.call_with_integer(value))
                }
                #[cfg(not(feature = "module"))]
                Argument::Bytes(input) => {
                    counter::count_instructions(|| *result = engine.call_with_bytes(input))
                }
            };
        }
        heap_bytes = load_peak.max(heap.get_peak_bytes() - input_bytes);
    };
    // SAFETY: every linker script of this program reserves 64 KiB of stack, and interrupts are off.
    let stack_bytes = unsafe { stack::measure_usage(&mut run_program) };

    let (Program { engine, kernel, image, .. }, [first, second]) = (program, results);
    let image_bytes = image.len();
    println!(
        "result: {engine} {kernel} {first},{second} {instructions} {image_bytes} {heap_bytes} \
         {stack_bytes}"
    );
}
