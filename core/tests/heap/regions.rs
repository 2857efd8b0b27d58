//! Large heaps on plain regions.

use std::alloc::{GlobalAlloc, Layout};

use hakmem_core::heap::Config;
use hakmem_core::{Large, LocalHeap};

use crate::support::*;

#[test]
fn a_heap_can_move_with_blocks_cached() {
    let heap = local::<Large>(Config::DEFAULT, MIB);
    let block = alloc(&heap, 64);
    free(&heap, block, 64);
    let (moved, address) = (Box::new(heap), block.addr());
    std::thread::spawn(move || assert_eq!(alloc(&*moved, 64).addr(), address)).join().unwrap();
}

#[test]
fn pages_serve_any_class_after_exhaustion() {
    let heap = local::<Large>(Config::DEFAULT, 2 * MIB);
    for size in [scale(48, 8000), 20 * KIB, scale(1000, 6000), 100 * KIB, 4 * KIB] {
        let blocks = std::iter::repeat_with(|| alloc(&heap, size));
        let blocks: Vec<_> = blocks.take_while(|block| !block.is_null()).collect();
        assert!(blocks.len() * size > 2 * MIB * 85 / 100, "{} of {size}", blocks.len());
        blocks.into_iter().for_each(|block| free(&heap, block, size));
    }
}

#[test]
#[cfg_attr(miri, ignore = "needs too many calls to interpret")]
fn a_churned_region_is_nine_tenths_live_at_its_first_refusal() {
    let (heap, mut rng) = (local::<Large>(Config::DEFAULT, 128 * MIB), fastrand::Rng::with_seed(1));
    let mut blocks: Vec<_> = (0..100).map(|_| (alloc(&heap, 1), 1)).collect();
    loop {
        let index = rng.usize(..blocks.len());
        let old_size = blocks[index].1;
        let size = rng.usize(1..=100_000);
        let (block, size) = match rng.u8(..10) {
            0..6 => (alloc(&heap, size.div_ceil(10)), size.div_ceil(10)),
            6..8 => {
                free(&heap, blocks.swap_remove(index).0, old_size);
                continue;
            }
            _ => {
                let old = blocks.swap_remove(index).0;
                // SAFETY: the block is live, and has left the list.
                (unsafe { heap.realloc(old, bytes(old_size), size) }, size)
            }
        };
        if block.is_null() {
            break;
        }
        blocks.push((block, size));
    }
    assert!(blocks.iter().map(|block| block.1).sum::<usize>() > 128 * MIB / 10 * 9);
}

#[test]
fn a_region_can_be_added_after_a_refusal() {
    let heap = LocalHeap::<Large>::new();
    for _ in 0..3 {
        assert!(alloc(&heap, 700 * KIB).is_null());
        // SAFETY: the region is leaked.
        unsafe { heap.add_region(leak_region(0, MIB), MIB) }.unwrap();
        assert!(!alloc(&heap, 700 * KIB).is_null());
    }
    assert_eq!((heap.check(), heap.counters().failures), (Ok(()), 3));
}

#[test]
fn a_large_block_is_resized_in_place() {
    let heap = local::<Large>(Config::DEFAULT, 8 * MIB);
    let block = alloc(&heap, 40 * KIB);
    // SAFETY: each call gives the block's current layout.
    unsafe {
        assert_eq!(heap.realloc(block, bytes(40 * KIB), 7 * MIB), block);
        assert_eq!(heap.realloc(block, bytes(7 * MIB), 50 * KIB), block);
    }
    assert!(!alloc(&heap, 7 * MIB).is_null());
}

#[test]
fn blocks_that_creep_side_by_side_move_a_linear_amount() {
    for pointer_only in [false, true] {
        let (heap, _) = smp(64 * MIB);
        let mut blocks = [(); 2].map(|()| heap.pointers().alloc(bytes(40 * KIB)));
        let mut moved = 0;
        for size in (40 * KIB..4 * MIB).step_by(KIB).take(scale(usize::MAX, 40)) {
            for block in &mut blocks {
                // SAFETY: the block is live, and a large block of `Large` suits both interfaces.
                let grown = unsafe {
                    match pointer_only {
                        true => heap.pointers().realloc(*block, bytes(size + KIB)).unwrap(),
                        false => heap.realloc(*block, bytes(size), size + KIB),
                    }
                };
                assert!(!grown.is_null());
                moved += if std::mem::replace(block, grown) == grown { 0 } else { size };
            }
        }
        assert!(moved < 2 * 6 * 4 * MIB, "{moved}");
    }
}

#[test]
fn impossible_requests_are_null() {
    let (region, (sourced, _)) = (local::<Large>(Config::DEFAULT, MIB), smp(64 * MIB));
    let most = isize::MAX as usize;
    for (size, align) in [(most, 1), (most / 2, 1), (1, most / 2 + 1), (most / 2, most / 2 + 1)] {
        let layout = Layout::from_size_align(size, align).unwrap();
        assert!(
            region.pointers().alloc(layout).is_null() && sourced.pointers().alloc(layout).is_null()
        );
    }
    assert!(!alloc(&region, 1).is_null() && !alloc(&sourced, 1).is_null());
}
