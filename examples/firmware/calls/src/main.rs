//! Counts the instructions of the calls that `examples/c-firmware/cost` makes, from Rust.

#![no_std]
#![no_main]

use core::hint::black_box;

use board::counter::{self, count_instructions};
use board::println;
use hakmem_core::heap::{CriticalSection, StaticRegion};
use hakmem_core::vm::{Error, Function, Image, Vm};
use hakmem_core::{SharedHeap, Small};

const REPEAT_COUNT: u32 = 1000;
const IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/calls.cyb"));

type Heap = SharedHeap<Small, CriticalSection>;
type Run = fn(&mut Vm<'_, Heap>, &Function, i32) -> i32;

static MEMORY: StaticRegion<8192> = StaticRegion::new();
static HEAP: Heap = Heap::new();

board::entry!(main);

#[inline(always)]
fn expect_success<T>(result: Result<T, Error>) -> T {
    result.unwrap_or_else(|_| board::exit(false))
}

const CASES: [(&str, Run); 7] = [
    ("baseline", |_, _, input| input),
    ("do_nothing", |vm, &function, input| {
        expect_success(vm.call::<()>(function, ()));
        input
    }),
    ("add", |vm, &function, input| expect_success(vm.call(function, (input, 1)))),
    ("scale", |vm, &function, input| {
        expect_success(vm.call::<f32>(function, (input as f32,))) as i32
    }),
    ("is_odd", |vm, &function, input| {
        expect_success(vm.call::<bool>(function, (input as u16,))).into()
    }),
    ("read_first", |vm, &function, input| {
        expect_success(vm.call::<i64>(function, (&[input as u8],))) as i32
    }),
    ("call_host", |vm, &function, input| expect_success(vm.call(function, (input,)))),
];

fn main() {
    HEAP.add_static(&MEMORY).unwrap();
    let builder = Vm::builder(Image::new(IMAGE).unwrap(), &HEAP).fuel_per_call(1000);
    let mut vm = expect_success(builder.bind("negate", |value: i32| -value).load());
    expect_success(vm.run());
    counter::start();
    for (name, run) in CASES {
        // The baseline calls nothing.
        let function = expect_success(vm.function(name).or_else(|_| vm.function("do_nothing")));
        let run = black_box(run);
        let mut sum = run(&mut vm, &function, 0);
        let instruction_count = count_instructions(|| {
            for input in 0..REPEAT_COUNT as i32 {
                sum += run(&mut vm, &function, input);
            }
        });
        println!("cost: {name} {} {sum}", (instruction_count + REPEAT_COUNT / 2) / REPEAT_COUNT);
    }
}
