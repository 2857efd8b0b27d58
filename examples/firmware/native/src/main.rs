//! Runs each generated script or WebAssembly module as bytecode and as native code, under several budgets. The output,
//! results, traps, fuel and memory must be the same after every slice of fuel.

#![no_std]
#![no_main]

extern crate alloc;

#[path = "../../../../fuzz/src/script/bindings.rs"]
mod bindings;
#[cfg_attr(feature = "wasm", path = "guest.rs")]
#[cfg_attr(not(feature = "wasm"), path = "script.rs")]
mod calls;

use alloc::{format, string::String, vec::Vec};
use core::cell::RefCell;
use core::fmt::Debug;

use board::println;
use hakmem_core::aot::Fallback;
use hakmem_core::bytecode::{Function, Section};
use hakmem_core::heap::CriticalSection;
use hakmem_core::vm::{Error, Image, Vm};
use hakmem_core::{SharedHeap, Small, include_image};

struct Program {
    seed: u64,
    is_validated: bool,
    image: &'static [u8],
}

static PROGRAMS: &[Program] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

type Heap = SharedHeap<Small, CriticalSection>;

#[global_allocator]
static HEAP: Heap = Heap::new();

#[derive(Clone, Copy, Debug)]
struct Budgets {
    fuel_per_slice: u64,
    depth: u32,
    /// The collector's step size, or 0 to mark in one step.
    step_size: u16,
}

const BUDGETS: [Budgets; 3] = [
    Budgets { fuel_per_slice: 20_000, depth: 40, step_size: 0 },
    Budgets { fuel_per_slice: 37, depth: 3, step_size: 0 },
    Budgets { fuel_per_slice: 500, depth: 40, step_size: 8 },
];
const MAX_SLICE_COUNT: usize = 20;
const ARGUMENTS: [(i64, i64); 3] = [(0, 1), (7, -1), (i64::MAX, i64::MIN)];

board::entry!(main);

fn main() {
    let region = board::spare_ram();
    // SAFETY: nothing else uses the spare RAM.
    unsafe { HEAP.add_region(region.cast(), region.len().min(1 << 20)) }.expect("a region");
    let mut event_count = 0;
    for program in PROGRAMS {
        // Validation marks in one step.
        for budgets in BUDGETS.into_iter().filter(|it| it.step_size == 0 || !program.is_validated) {
            let mut expected = Vec::new();
            run_program(program, budgets, false, |event| expected.push(event));
            let mut index = 0;
            run_program(program, budgets, true, |event| {
                let seed = program.seed;
                assert_eq!(
                    Some(&event),
                    expected.get(index),
                    "seed {seed}, {budgets:?}, event {index}"
                );
                index += 1;
            });
            assert_eq!(index, expected.len(), "seed {}: the count of events", program.seed);
            event_count += index;
        }
    }
    assert!(event_count != 0, "no program was compiled");
    println!("native: {} programs, {event_count} events as in the interpreter", PROGRAMS.len());
}

/// Runs the top level and then every function that a host can call, and passes on what happens.
fn run_program(
    program: &Program,
    budgets: Budgets,
    is_native: bool,
    record: impl FnMut(String) + Send,
) {
    let record = critical_section::Mutex::new(RefCell::new(record));
    let record =
        |event: String| critical_section::with(|section| record.borrow_ref_mut(section)(event));
    let image = Image::new(program.image).expect("a valid image");
    let builder = Vm::builder(image, &HEAP).memory(calls::MEMORY_BUDGET).depth(budgets.depth);
    let mut builder = bindings::bind_externs(builder, &record);
    if budgets.step_size != 0 {
        builder = builder.collection_step(budgets.step_size);
    }
    if is_native {
        // SAFETY: the build script compiled the image, and the board executes from its flash.
        builder = unsafe { builder.trust_native_code() };
        builder = if program.is_validated { builder.validate_native_code() } else { builder };
    }
    let vm = match builder.load() {
        Ok(vm) => vm,
        Err(error) => return record(format!("{error}")),
    };

    let mut host = Host { vm, fuel_per_slice: budgets.fuel_per_slice, record: &record };
    host.finish_call(|vm| vm.run(), |vm| vm.run());
    for arguments in ARGUMENTS {
        for function in image.records::<Function>(Section::Functions).skip(1) {
            calls::call_function(&mut host, image.symbol(function.symbol), arguments);
        }
    }
    // Validating a very long function can need more memory than the board has.
    let status = host.vm.check_native_code();
    let is_expected = matches!(status, Ok(()) | Err(Fallback::OutOfMemory));
    assert!(!is_native || is_expected, "seed {}: {status:?}", program.seed);
}

struct Host<'a> {
    vm: Vm<'a, Heap>,
    fuel_per_slice: u64,
    record: &'a dyn Fn(String),
}

impl Host<'_> {
    /// Makes a call, and resumes it until it ends or has had [`MAX_SLICE_COUNT`] slices.
    fn finish_call<R: Debug>(
        &mut self,
        start: impl FnOnce(&mut Vm<Heap>) -> Result<R, Error>,
        resume: fn(&mut Vm<Heap>) -> Result<R, Error>,
    ) {
        let Self { vm, fuel_per_slice, record } = self;
        vm.set_fuel(*fuel_per_slice);
        let mut outcome = start(vm);
        for _ in 0..MAX_SLICE_COUNT {
            record(format!("{outcome:?}, fuel {}, memory {}", vm.fuel(), vm.memory_used()));
            if !matches!(outcome, Err(Error::OutOfFuel | Error::Waiting)) {
                break;
            }
            vm.set_fuel(*fuel_per_slice);
            outcome = resume(vm);
        }
        vm.cancel();
    }
}
