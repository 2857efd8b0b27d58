//! The instructions that a unit of fuel buys, in each kind of operation.

use board::counter::count_instructions;
use board::println;
use hakmem_core::vm::{Image, Vm};
use hakmem_core::{LocalHeap, Small};

use crate::heaps::Contender;

const FUEL: i64 = 1 << 30;
const REPEAT_COUNT: i64 = 128;

pub fn report() {
    let image = include_bytes!(concat!(env!("OUT_DIR"), "/fuel.cyb"));
    let image = Image::new(image).expect("the image is intact");
    LocalHeap::<Small>::with_fresh(|heap| {
        let mut vm = Vm::builder(image, heap).load().expect("the script loads");
        vm.run().expect("the top level runs");
        for name in image.functions().map(|function| function.name()) {
            vm.collect();
            vm.set_fuel(FUEL as u64);
            let instructions = count_instructions(|| {
                vm.call::<()>(name, (REPEAT_COUNT,)).expect("the function runs");
            });
            let unit_cost = instructions as f32 / (FUEL - vm.fuel()) as f32;
            println!("figure: fuel {name} {unit_cost:.1}");
        }
    });
}
