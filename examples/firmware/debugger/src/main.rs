//! Firmware whose script waits at boot for `crowny dap`, and then handles packets forever.

#![no_std]
#![no_main]

mod uart;

use hakmem_core::heap::{CriticalSection, StaticRegion};
use hakmem_core::vm::debugger::Agent;
use hakmem_core::vm::{Image, Vm};
use hakmem_core::{SharedHeap, Small};

static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/thermostat.cyb"));

static MEMORY: StaticRegion<4096> = StaticRegion::new();
static HEAP: SharedHeap<Small, CriticalSection> = SharedHeap::new();

/// The last is truncated, so the script traps on it.
const PACKETS: [&[u8]; 3] = [&[190, 0], &[230, 0], &[7]];

board::entry!(main);

fn main() {
    HEAP.add_static(&MEMORY).expect("the region is new");
    let mut agent = Agent::new(uart::Uart::enable());
    agent.wait_for_debugger();
    let mut vm = Vm::builder(Image::new(IMAGE).expect("the image is intact"), &HEAP)
        .fuel_per_call(1_000)
        // A debugger gets a copy of each line.
        .bind("print", |_: &str| ())
        .debugger(&mut agent)
        .load()
        .expect("the script loads");
    vm.run().expect("the top level runs");
    for packet in PACKETS.into_iter().cycle() {
        let outcome = vm.call::<()>("on_packet", (packet,));
        assert_eq!(outcome.is_ok(), packet.len() == 2);
        vm.poll_debugger();
    }
}
