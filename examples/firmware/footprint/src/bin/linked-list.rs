//! The peer `linked_list_allocator`.

#![no_std]
#![no_main]

use footprint::{Locked, unknown};
use linked_list_allocator::Heap;

static HEAP: Locked<Heap> = Locked::new(Heap::empty());

footprint::program!({
    // SAFETY: the program is never run.
    HEAP.with(|heap| unsafe { heap.init(unknown(), unknown()) });
    footprint::use_heap(&HEAP);
});
