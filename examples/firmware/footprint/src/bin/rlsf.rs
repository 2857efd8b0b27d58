//! The peer `rlsf`.

#![no_std]
#![no_main]

use footprint::{Locked, Rlsf, unknown};

static HEAP: Locked<Rlsf> = Locked::new(Rlsf::new());

footprint::program!({
    // SAFETY: the program is never run.
    HEAP.with(|heap| unsafe { heap.insert_free_block_ptr(unknown()) });
    footprint::use_heap(&HEAP);
});
