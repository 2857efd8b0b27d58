//! The longest critical section of a heap, in scenarios that fragment and exhaust it.

use core::alloc::{GlobalAlloc, Layout};

use board::println;
use checks::Random;

use crate::heaps::{Contender, RAM};
use crate::timed_lock::take_longest_section;

const SLOT_COUNT: usize = RAM / 32;

/// A heap, and the blocks that a scenario holds.
struct Workload<'a> {
    heap: &'a dyn GlobalAlloc,
    slots: [Option<(*mut u8, Layout)>; SLOT_COUNT],
    refusal_count: u32,
}

impl Workload<'_> {
    /// Frees any block in slot `index`, and allocates another. Returns whether that succeeded.
    fn replace_block(&mut self, index: usize, size: usize, align: usize) -> bool {
        self.free_block(index);
        let layout = Layout::from_size_align(size, align).expect("`align` is a power of two");
        // SAFETY: no scenario has a size of zero.
        let block = unsafe { self.heap.alloc(layout) };
        self.store_block(index, block, layout)
    }

    /// Returns whether `realloc` succeeded.
    fn grow_block(&mut self, index: usize, increment: usize) -> bool {
        let (block, old) = self.slots[index].expect("the slot has a block");
        let new =
            Layout::from_size_align(old.size() + increment, old.align()).expect("a small size");
        // SAFETY: the block is live, and `store_block` replaces it if it moves.
        let block = unsafe { self.heap.realloc(block, old, new.size()) };
        self.store_block(index, block, new)
    }

    fn store_block(&mut self, index: usize, block: *mut u8, layout: Layout) -> bool {
        if block.is_null() {
            self.refusal_count += 1;
        } else {
            self.slots[index] = Some((block, layout));
        }
        !block.is_null()
    }

    fn free_block(&mut self, index: usize) {
        if let Some((block, layout)) = self.slots[index].take() {
            // SAFETY: the block was live, and has left its slot.
            unsafe { self.heap.dealloc(block, layout) }
        }
    }

    /// Allocates equal blocks until a refusal, or until there are `max_count`.
    fn fill_heap(&mut self, max_count: usize, size: usize, align: usize) {
        (0..max_count).position(|index| !self.replace_block(index, size, align));
    }

    /// Replaces random blocks, whose mean sizes total `load_percent` of the RAM.
    fn churn_blocks(&mut self, max_size: usize, load_percent: usize) {
        let live_count = RAM * load_percent / 100 / (max_size / 4);
        let mut random = Random(1);
        for _ in 0..20_000 {
            self.replace_block(random.below(live_count), random.size(max_size), 4);
        }
    }
}

type Scenario = fn(&mut Workload<'_>);

const SCENARIOS: [(&str, Scenario); 7] = [
    ("half-64", |workload| workload.churn_blocks(64, 50)),
    ("half-256", |workload| workload.churn_blocks(256, 50)),
    ("half-2048", |workload| workload.churn_blocks(2048, 50)),
    ("heavy-2048", |workload| workload.churn_blocks(2048, 75)),
    ("fragmented", |workload| {
        workload.fill_heap(1800, 32, 4);
        (0..SLOT_COUNT).step_by(2).for_each(|index| workload.free_block(index));
        assert!(!workload.replace_block(0, RAM / 2, 4), "the heap is not fragmented");
    }),
    ("aligned", |workload| workload.fill_heap(SLOT_COUNT, 24, 32)),
    ("growth", |workload| {
        workload.replace_block(0, 8, 4);
        while workload.grow_block(0, 64) {}
    }),
];

/// Runs each scenario on a new heap, and then frees its blocks. `H` must use a `TimedLock`.
pub fn report_scenarios<H: Contender>(name: &str) {
    for (scenario_name, run_scenario) in SCENARIOS {
        H::with_fresh(|heap| {
            // Adding the region is not measured.
            take_longest_section();
            let mut workload = Workload { heap, slots: [None; _], refusal_count: 0 };
            run_scenario(&mut workload);
            let size = workload.slots[0].map_or(0, |(_, layout)| layout.size());
            println!("figure: {name} first-size-{scenario_name} {size}");
            (0..SLOT_COUNT).for_each(|index| workload.free_block(index));
            println!("figure: {name} section-{scenario_name} {}", take_longest_section());
            println!("figure: {name} refusals-{scenario_name} {}", workload.refusal_count);
        });
    }
}
