//! A fan controller whose rule is a script, `rule.cy`, so that it can change without the firmware.

#![no_std]

use core::alloc::GlobalAlloc;
use core::fmt;

use hakmem_core::vm::{Error, Image, Vm};

/// The compiled rule. It is verified and run where it lies, in flash.
pub static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rule.cyb"));

const MEMORY: usize = 1024;
/// How long the rule may run before the main loop has its next turn.
const FUEL_PER_TURN: u64 = 25;
const SAMPLES: u32 = 200;

/// Runs the rule on each sample of a made-up thermistor.
#[inline(never)]
pub fn run(heap: &impl GlobalAlloc, log: fn(fmt::Arguments<'_>)) -> Result<(), Error> {
    let mut thermistor = Thermistor { time: 0 };
    let image = Image::new(IMAGE).expect("the image is intact");
    let mut vm = Vm::builder(image, heap)
        .memory(MEMORY)
        .depth(4)
        .bind("read_adc", |channel: u8| match channel {
            0 => Ok(thermistor.sample()),
            _ => Err("no such channel"),
        })
        .bind("set_fan", move |on: bool| log(format_args!("fan {}", if on { "on" } else { "off" })))
        .bind("print", move |line: &str| log(format_args!("{line}")))
        .load()?;
    vm.set_fuel(1_000);
    vm.run()?;
    let on_sample = vm.function("on_sample")?;

    // The main loop. A rule that never ends would cost it one slice a turn, and no more.
    let (mut finished, mut suspensions) = (0, 0);
    while finished < SAMPLES {
        if !vm.is_suspended() {
            vm.start(on_sample, ())?;
        }
        vm.set_fuel(FUEL_PER_TURN);
        match vm.resume() {
            Ok(()) => finished += 1,
            Err(Error::OutOfFuel) => suspensions += 1,
            Err(trap) => return Err(trap),
        }
    }
    assert!(suspensions > 0, "the rule fits in one turn, so resuming goes untested");
    Ok(())
}

/// Stands in for an ADC: a slow triangle wave, with a spike now and then.
struct Thermistor {
    time: u16,
}

impl Thermistor {
    fn sample(&mut self) -> u16 {
        self.time += 1;
        if self.time.is_multiple_of(17) { 4095 } else { 2200 - 19 * (self.time % 100).abs_diff(50) }
    }
}
