//! The hidden first lines of the examples in the heap's documentation.

macro_rules! examples {
    // `HEAP` has a MiB, and `WORD` is a layout for it.
    (heap) => {
        "# use core::alloc::{GlobalAlloc, Layout};
        # use hakmem_core::{Large, SharedHeap, heap::*};
        # static MEMORY: StaticRegion<{ 1 << 20 }> = StaticRegion::new();
        # static HEAP: SharedHeap<Large, Spin> = SharedHeap::new();
        # HEAP.add_static(&MEMORY).unwrap();
        # const WORD: Layout = Layout::new::<u64>();"
    };
    // `HEAP` has a MiB and four caches, of which `Kernel` uses the first.
    (kernel) => {
        "# use core::alloc::{GlobalAlloc, Layout};
        # use hakmem_core::heap::{Cpu, SmpHeap, StaticRegion};
        # struct Kernel;
        # unsafe impl Cpu for Kernel {
        #     fn id() -> usize { 0 }
        #     fn without_interrupts<R>(f: impl FnOnce() -> R) -> R { f() }
        # }
        # static MEMORY: StaticRegion<{ 1 << 20 }> = StaticRegion::new();
        # static HEAP: SmpHeap<Kernel, 4> = SmpHeap::new();
        # HEAP.add_static(&MEMORY).unwrap();"
    };
}
