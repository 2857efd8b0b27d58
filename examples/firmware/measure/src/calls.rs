//! The worst case of each call to `Small`, in a heap that is kept full and fragmented.

use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;
use core::ptr::null_mut;

use board::counter::count_instructions;
use board::println;
use checks::Random;
use hakmem_core::heap::{Lock, NoLock};
use hakmem_core::{SharedHeap, Small};

use crate::heaps::Contender;
use crate::timed_lock::{TimedLock, take_longest_section};

#[derive(Clone, Copy, Debug)]
enum Call {
    Alloc,
    AlignedAlloc,
    Dealloc,
    Realloc,
    Malloc,
    Free,
    Counters,
    LargestAllocatable,
}

const CALLS: [Call; 8] = {
    use Call::*;
    [Alloc, AlignedAlloc, Dealloc, Realloc, Malloc, Free, Counters, LargestAllocatable]
};

/// The most that `measure` gives for each kind of call.
fn find_worst_cases<L: Lock>(measure: fn(&mut dyn FnMut()) -> u32) -> [u32; CALLS.len()] {
    SharedHeap::<Small, L>::with_fresh(|heap| {
        let mut worst_cases = [0; CALLS.len()];
        let mut record = |call: Call, work: &mut dyn FnMut()| {
            worst_cases[call as usize] = worst_cases[call as usize].max(measure(work));
        };
        let mut slots = [(null_mut::<u8>(), Layout::new::<u8>()); 700];
        let mut random = Random(3);
        for step in 0..50_000 {
            let index = random.below(slots.len());
            let (block, layout) = &mut slots[index];
            let max_size = [64, 64, 256, 2048][random.below(4)];
            let align = if random.below(8) == 0 { 16 << random.below(5) } else { 4 };
            let new = Layout::from_size_align(random.size(max_size), align).expect("a small size");
            let is_pointer_only = index.is_multiple_of(4);
            // SAFETY: each block is live, and is passed to its own interface with its layout.
            unsafe {
                if !block.is_null() && !is_pointer_only && random.below(4) == 0 {
                    let mut resized = null_mut();
                    record(Call::Realloc, &mut || {
                        resized = heap.realloc(*block, *layout, new.size())
                    });
                    if !resized.is_null() {
                        *block = resized;
                        *layout = Layout::from_size_align_unchecked(new.size(), layout.align());
                    }
                } else if is_pointer_only {
                    record(Call::Free, &mut || heap.pointers().free(*block).expect("a live block"));
                    record(Call::Malloc, &mut || *block = heap.pointers().alloc(new));
                } else {
                    if !block.is_null() {
                        record(Call::Dealloc, &mut || heap.dealloc(*block, *layout));
                    }
                    let call = if align > 8 { Call::AlignedAlloc } else { Call::Alloc };
                    record(call, &mut || (*block, *layout) = (heap.alloc(new), new));
                }
            }
            if step % 1000 == 0 {
                record(Call::Counters, &mut || _ = black_box(heap.counters()));
                record(Call::LargestAllocatable, &mut || _ = black_box(heap.largest_allocatable()));
            }
        }
        assert!(heap.counters().failures > 0, "the heap was never full");
        worst_cases
    })
}

pub fn report_worst_cases() {
    let totals = find_worst_cases::<NoLock>(|work| count_instructions(work));
    let sections = find_worst_cases::<TimedLock>(|work| {
        take_longest_section();
        work();
        take_longest_section()
    });
    for call in CALLS {
        println!("figure: {call:?} total {}", totals[call as usize]);
        println!("figure: {call:?} section {}", sections[call as usize]);
    }
}
