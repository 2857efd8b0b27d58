//! Runs both guests on a heap of 4 KiB.

#![no_std]
#![no_main]

use board::println;
use hakmem_core::heap::{CriticalSection, StaticRegion};
use hakmem_core::{SharedHeap, Small};

static MEMORY: StaticRegion<4096> = StaticRegion::new();
static HEAP: SharedHeap<Small, CriticalSection> = SharedHeap::new();

board::entry!(main);

fn main() {
    HEAP.add_static(&MEMORY).expect("the region is new");
    guests::run(&HEAP, |line| println!("script: {line}")).expect("the guests run");
    assert_eq!(HEAP.counters().bytes_in_use, 0);
    println!("heap: all freed");
}
