//! A fixed number of live blocks, of which a random one is replaced at each step.

use std::alloc::GlobalAlloc;
use std::hint::black_box;
use std::ops::RangeInclusive;

use crate::block::{Block, free_all};
use crate::random::Random;

const C7_ONLY: &str = "HAKMEM_BENCH_C7_ONLY";

pub struct Churn {
    pub(crate) live: usize,
    pub(crate) sizes: RangeInclusive<usize>,
}

impl Churn {
    /// The Mixed workload, or its C7 variant if the gate asks for that.
    pub fn mixed() -> Self {
        let c7_only = std::env::var_os(C7_ONLY).is_some_and(|value| {
            if value != "0" && value != "1" {
                eprintln!("{C7_ONLY} must be 0 or 1, not {value:?}; using 0");
            }
            value == "1"
        });
        Self { live: 8192, sizes: if c7_only { 513..=1024 } else { 16..=1024 } }
    }

    pub fn run<H: GlobalAlloc>(&self, heap: &H, steps: usize) -> u64 {
        let mut random = Random(1);
        let mut blocks = self.populate(heap, &mut random);
        self.replace(heap, &mut blocks, &mut random, 4 * self.live);
        probe::time(steps, || self.replace(heap, &mut blocks, &mut random, steps));
        free_all(heap, blocks)
    }

    pub(crate) fn populate<H: GlobalAlloc>(&self, heap: &H, random: &mut Random) -> Vec<Block<H>> {
        (0..self.live).map(|_| Block::new(heap, random.within(&self.sizes))).collect()
    }

    /// The timed loop, out of line so that it is easy to find in a profile.
    #[inline(never)]
    pub(crate) fn replace<H: GlobalAlloc>(
        &self,
        heap: &H,
        blocks: &mut [Block<H>],
        random: &mut Random,
        steps: usize,
    ) {
        // No allocator may learn the range of the sizes at compile time.
        let sizes = black_box(*self.sizes.start())..=black_box(*self.sizes.end());
        // A copy can stay in a register across the calls.
        let mut local = Random(random.0);
        for _ in 0..steps {
            blocks[local.below(blocks.len())].replace(heap, local.within(&sizes));
        }
        *random = local;
    }
}

/// 64 live blocks of 32 KiB to 4 MiB. Every page is written, or the blocks would cost only address
/// space, and an allocator that hands memory back to the OS would never pay to get it again.
pub(crate) fn large<H: GlobalAlloc>(heap: &H, steps: usize) -> u64 {
    let mut random = Random(1);
    let mut blocks: Vec<_> = (0..64).map(|_| Block::new(heap, 32 << 10)).collect();
    let mut replace = |steps| {
        for _ in 0..steps {
            let slot = random.below(blocks.len());
            blocks[slot].replace(heap, random.across(32 << 10, 7));
            blocks[slot].touch_pages();
        }
    };
    replace(1000);
    probe::time(steps, || replace(steps));
    free_all(heap, blocks)
}
