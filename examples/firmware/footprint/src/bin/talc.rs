//! The peer `talc`.

#![no_std]
#![no_main]

use footprint::{Locked, Talc, unknown};

static HEAP: Locked<Talc> = Locked::new(Talc::new(talc::source::Manual));

footprint::program!({
    // SAFETY: the program is never run.
    HEAP.with(|heap| unsafe { heap.claim(unknown(), unknown()) });
    footprint::use_heap(&HEAP);
});
