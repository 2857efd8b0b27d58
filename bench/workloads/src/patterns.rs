//! Workloads whose live size grows with the scale, or that have very large blocks.

use std::alloc::GlobalAlloc;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};

use crate::block::{Block, free_all};
use crate::random::Random;

/// Makes a block of 40 to 48 MiB, writes to every OS page of it, and frees it.
pub fn frames<H: GlobalAlloc>(heap: &H, count: usize) -> u64 {
    let mut random = Random(1);
    let mut frame = || {
        let mut block = Block::new(heap, random.within(&(40 << 20..=48 << 20)));
        block.touch_pages();
        free_all(heap, [block])
    };
    probe::time(count, || (0..count).map(|_| frame()).sum())
}

/// Makes `count` blocks of 16 to 64 bytes and frees them in a random order, three times.
pub fn scatter<H: GlobalAlloc>(heap: &H, count: usize) -> u64 {
    let mut random = Random(1);
    let mut order = Vec::from_iter(0..count);
    (1..count).for_each(|index| order.swap(index, random.below(index)));
    let mut blocks = Vec::from_iter((0..count).map(|_| None));
    let mut round = || {
        for &slot in &order {
            blocks[slot] = Some(Block::new(heap, random.within(&(16..=64))));
        }
        free_all(heap, blocks.iter_mut().filter_map(Option::take))
    };
    probe::time(3 * count, || (0..3).map(|_| round()).sum())
}

/// Builds a map of `count` strings to short vectors, clones it and drops both.
#[inline]
pub fn hash_map(count: usize) -> u64 {
    type Map = HashMap<String, Vec<u32>, BuildHasherDefault<DefaultHasher>>;
    let mut random = Random(1);
    probe::time(count, || {
        let mut map = Map::default();
        for key in 0..count {
            map.insert(format!("key/{key}"), vec![1; random.across(1, 5)]);
        }
        std::hint::black_box(map.clone()).values().map(|value| value.len() as u64).sum()
    })
}
