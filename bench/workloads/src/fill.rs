//! How full a region gets before its heap first refuses.

use std::alloc::GlobalAlloc;

use crate::block::{Block, free_all};
use crate::random::Random;

const MIN_SEED_COUNT: usize = 3;
/// A small region's figure varies more, so it is filled until the regions total this many bytes.
const MIN_TOTAL_BYTES: usize = 128 << 20;

/// Reports the live bytes at the first refusal as a percentage of `region`, as a mean over seeds.
pub fn run<H: GlobalAlloc>(heap: &H, region: usize) {
    let seed_count = (MIN_TOTAL_BYTES / region).max(MIN_SEED_COUNT) as u64;
    let live: usize = (1..=seed_count).map(|seed| live_at_refusal(heap, Random(seed))).sum();
    probe::report("live", 100.0 * live as f64 / seed_count as f64 / region as f64);
}

/// Of ten steps, six allocate up to 10 KB, two free, and two reallocate up to 100 KB.
fn live_at_refusal<H: GlobalAlloc>(heap: &H, mut random: Random) -> usize {
    let mut blocks: Vec<Block<H>> = Vec::new();
    loop {
        let slot = random.below(blocks.len());
        let action = if blocks.is_empty() { 0 } else { random.below(10) };
        let served = match action {
            0..6 => Block::try_new(heap, skewed(&mut random, 10_000))
                .map(|block| blocks.push(block))
                .is_some(),
            6..8 => {
                blocks.swap_remove(slot).free(heap);
                true
            }
            _ => blocks[slot].resize(heap, skewed(&mut random, 100_000)),
        };
        if !served {
            let live = blocks.iter().map(Block::size).sum();
            free_all(heap, blocks);
            return live;
        }
    }
}

/// A size up to `most`, the smaller the likelier.
fn skewed(random: &mut Random, most: usize) -> usize {
    let limit = random.within(&(16..=most));
    random.within(&(4..=limit))
}
