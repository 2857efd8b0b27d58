//! A small heap on the linked list, with its gates fixed.

#![no_std]
#![no_main]

use footprint::unknown;
use hakmem_core::heap::{CriticalSection, FirstFit, Fixed};
use hakmem_core::{SharedHeap, Small};

static HEAP: SharedHeap<Small<FirstFit, Fixed>, CriticalSection> = SharedHeap::new();

footprint::program!({
    // SAFETY: the program is never run.
    let _ = unsafe { HEAP.add_region(unknown(), unknown()) };
    footprint::use_heap(&HEAP);
});
