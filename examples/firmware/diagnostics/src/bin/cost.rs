//! Prints the instructions that each wrapper takes on a Cortex-M, for `docs/reference/diagnostics.md`.

#![no_std]
#![no_main]

use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use board::counter::{self, count_instructions};
use board::println;
use hakmem_core::heap::diagnostics::{
    Banks, Capabilities, Hardened, Hooked, Quota, Tagged, Tracked,
};
use hakmem_core::heap::{CriticalSection, Init, Lock, StaticRegion};
use hakmem_core::{SharedHeap, Small};

const PAIR_COUNT: u32 = 100;
const LAYOUT: Layout = Layout::new::<[u32; 6]>();

static REGIONS: [StaticRegion<2048>; 3] = [const { StaticRegion::new() }; 3];
static HEAP: SharedHeap<Small, CriticalSection> = SharedHeap::new();
static BANKS: Banks<2> = Banks::new();
static LONGEST_SECTION: AtomicU32 = AtomicU32::new(0);

/// Records the longest time for which it is held.
struct TimedSection;

impl Init for TimedSection {
    const INIT: Self = Self;
}

// SAFETY: `work` runs in a critical section.
unsafe impl Lock for TimedSection {
    fn with<R>(&self, work: impl FnOnce() -> R) -> R {
        critical_section::with(|_| {
            let mut result = None;
            // `black_box` keeps the compiler from moving the work across the counter's readings.
            let count = count_instructions(|| result = Some(black_box(black_box(work)())));
            LONGEST_SECTION.store(count.max(LONGEST_SECTION.load(Relaxed)), Relaxed);
            result.expect("the work has run")
        })
    }
}

/// The mean instructions of an `alloc` and a `dealloc`, once the caches are warm.
fn measure_pair(heap: &dyn GlobalAlloc) -> u32 {
    let heap = black_box(heap);
    // SAFETY: each block is freed with its layout.
    let run = || (0..PAIR_COUNT).for_each(|_| unsafe { heap.dealloc(heap.alloc(LAYOUT), LAYOUT) });
    run();
    count_instructions(run) / PAIR_COUNT
}

/// The longest critical section of `heap` in allocation, resizing, `inspect` and freeing.
fn measure_section<H: GlobalAlloc>(heap: H, inspect: impl Fn(&H)) -> u32 {
    LONGEST_SECTION.store(0, Relaxed);
    // SAFETY: each block is resized and freed with its current layout.
    unsafe {
        let blocks = [(); 10].map(|()| heap.realloc(heap.alloc(LAYOUT), LAYOUT, 40));
        inspect(&heap);
        blocks.into_iter().for_each(|block| heap.dealloc(block, Layout::new::<[u32; 10]>()));
    }
    LONGEST_SECTION.load(Relaxed)
}

board::entry!(main);

fn main() {
    counter::start();
    HEAP.add_static(&REGIONS[0]).expect("the region is new");
    for region in &REGIONS[1..] {
        BANKS.add_static(region, Capabilities::INTERNAL).expect("the region is new");
    }
    println!("heap alone: {}", measure_pair(&HEAP));
    println!("Banks<2>: {}", measure_pair(&BANKS));
    println!("Hooked: {}", measure_pair(&Hooked::new(&HEAP, |event| _ = black_box(event))));

    let print = |name, pair, section| println!("{name}: {pair}, longest section {section}");
    print(
        "Quota",
        measure_pair(&Quota::<_>::new(&HEAP, 1000)),
        measure_section(Quota::<_, TimedSection>::new(&HEAP, 1000), |it| _ = it.usage()),
    );
    print(
        "Tagged",
        measure_pair(&Tagged::<_, 2>::new(&HEAP, || 1)),
        measure_section(Tagged::<_, 2, TimedSection>::new(&HEAP, || 1), |it| _ = it.usage(1)),
    );
    print(
        "Tracked",
        measure_pair(&Tracked::<_>::new(&HEAP)),
        measure_section(Tracked::<_, TimedSection>::new(&HEAP), |it| it.walk(|_| {})),
    );
    let on_fault = |fault| panic!("{fault}");
    print(
        "Hardened",
        measure_pair(&Hardened::<_>::new(&HEAP, on_fault)),
        measure_section(Hardened::<_, TimedSection>::new(&HEAP, on_fault), |it| _ = it.check()),
    );
}
