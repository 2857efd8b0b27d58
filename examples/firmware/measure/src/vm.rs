//! The RAM and the native stack that a VM takes, and its longest pause.

use core::hint::black_box;

use board::counter::Timestamp;
use board::println;
use hakmem_core::vm::{Image, Vm};
use hakmem_core::{LocalHeap, Small};

use crate::heaps::Contender;

type Heap = LocalHeap<Small>;

/// About twice what the script of `measure_pause` keeps live.
const PAUSE_BUDGET: usize = 56 << 10;

fn measure_stack(work: &mut dyn FnMut()) -> usize {
    // SAFETY: both boards reserve at least 64 KiB of stack, and this program enables no interrupt.
    unsafe { board::stack::measure_usage(work) }
}

/// The most instructions between two calls of `probe`, in a call of `function`.
fn measure_pause(image: &[u8], step_size: u16, function: &str, argument: i64) -> u32 {
    Heap::with_fresh(|heap| {
        let (mut previous, mut max) = (None, 0);
        let probe = || {
            let now = Timestamp::now();
            max = max.max(previous.map_or(0, |previous| now.count_since(previous)));
            previous = Some(Timestamp::now());
        };
        let builder = Vm::builder(Image::new(image).expect("the image is intact"), heap);
        let builder = builder.memory(PAUSE_BUDGET).collection_step(step_size);
        let mut vm = builder.bind("probe", probe).load().expect("the script loads");
        vm.run().and_then(|()| vm.call::<()>(function, (argument,))).expect("the script runs");
        drop(vm);
        max
    })
}

pub fn report() {
    let image = &include_bytes!(concat!(env!("OUT_DIR"), "/pause.cyb"))[..];
    let with_globals = &include_bytes!(concat!(env!("OUT_DIR"), "/globals.cyb"))[..];
    for (name, image, function, argument) in [
        ("objects", image, "start", 0),
        ("deep", image, "start", 300),
        ("arrays", image, "append", 1500),
        ("recursion", image, "recurse", 300),
        ("globals", with_globals, "litter", 8000),
    ] {
        println!("figure: {name} whole-pause {}", measure_pause(image, 0, function, argument));
        println!("figure: {name} pause {}", measure_pause(image, 32, function, argument));
    }

    // SAFETY: one heap at a time uses the spare RAM.
    let least = unsafe { Heap::on(board::spare_ram().cast(), 2048) };
    sensor::run(&least, |_| ()).expect("the rule runs in 2 KiB");
    println!("figure: vm largest-in-2k {}", least.largest_allocatable());

    Heap::with_fresh(|heap| {
        let image = Image::new(sensor::IMAGE).expect("the image is intact");
        let builder =
            Vm::builder(image, heap).bind("read_adc", |_: u8| 0).bind("set_fan", |_: bool| ());
        let mut vm = builder.bind("print", |_: &str| ()).load().expect("the rule loads");
        vm.run().and_then(|()| vm.call::<()>("on_sample", ())).expect("the rule runs");
        vm.collect();
        println!("figure: vm idle {}", size_of_val(&vm) + heap.counters().bytes_in_use);
    });
    Heap::with_fresh(|heap| {
        let mut image = None;
        let verify = measure_stack(&mut || image = Image::new(checks::tour::IMAGE).ok());
        println!("figure: vm verify-stack {verify}");
        let image = image.expect("the image is intact");
        // The budget is small enough for the collector to run.
        let builder =
            Vm::builder(image, heap).memory(4096).bind("print", |line: &str| _ = black_box(line));
        let mut vm = builder.load().expect("the tour loads");
        vm.run().expect("the tour runs");
        let mut outcomes = [false; 3];
        let run = measure_stack(&mut || outcomes[0] = vm.call::<()>("whole_numbers", ()).is_ok());
        let trap = measure_stack(&mut || outcomes[1] = vm.call::<()>("strings", ("a b",)).is_ok());
        let floats = measure_stack(&mut || outcomes[2] = vm.call::<()>("floats", ("1e2",)).is_ok());
        assert_eq!(outcomes, [true, false, true]);
        println!("figure: vm stack {}", run.max(trap));
        println!("figure: vm float-stack {floats}");
    });
}
