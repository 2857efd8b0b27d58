//! A small heap with its gates fixed.

#![no_std]
#![no_main]

use footprint::unknown;
use hakmem_core::heap::{CriticalSection, Fixed, Tlsf};
use hakmem_core::{SharedHeap, Small};

static HEAP: SharedHeap<Small<Tlsf, Fixed>, CriticalSection> = SharedHeap::new();

footprint::program!({
    // SAFETY: the program is never run.
    let _ = unsafe { HEAP.add_region(unknown(), unknown()) };
    footprint::use_heap(&HEAP);
});
