//! The backings of `Small`: resizing, alignment, density and the checked variant.

use std::alloc::{GlobalAlloc, Layout};

use hakmem_core::heap::*;
use hakmem_core::{LocalHeap, Small};

use crate::support::*;

fn allocate_until_full(allocate: impl FnMut() -> *mut u8) -> Vec<*mut u8> {
    std::iter::repeat_with(allocate).take_while(|block| !block.is_null()).collect()
}

#[test]
fn a_block_grows_in_place_to_fill_the_region() {
    let heap = local::<Small>(Config::DEFAULT, 64 * KIB);
    let (block, mut size, step) = (alloc(&heap, 8), 8, scale(64, 1024));
    // A cached block follows it.
    free(&heap, alloc(&heap, 40), 40);
    heap.flush();
    // SAFETY: each call gives the block's current layout.
    while unsafe { heap.realloc(block, bytes(size), size + step) } == block {
        size += step;
    }
    assert!(size + step > 62 * KIB + 512, "{size}");
    assert_eq!((heap.check(), heap.counters().bytes_in_use), (Ok(()), size));
}

#[test]
fn a_block_grows_over_a_cached_neighbour_instead_of_failing() {
    let heap = local::<Small>(Config::DEFAULT, 4 * KIB);
    let block = alloc(&heap, 3000);
    free(&heap, alloc(&heap, 16), 16);
    // SAFETY: the block is live, and has this layout.
    assert_eq!(unsafe { heap.realloc(block, bytes(3000), 3500) }, block);
}

#[test]
fn a_shrink_succeeds_in_a_full_heap() {
    fn shrink_all<B: Backing>() {
        let heap = local::<Small<B>>(Config::DEFAULT, 4 * KIB);
        let initial_size = heap.largest_allocatable();
        let mut blocks = allocate_until_full(|| alloc(&heap, 504));
        let mut fillers = Vec::new();
        for (old_size, new_size) in [(504, 496), (496, 100), (100, 24), (24, 1)] {
            for block in &mut blocks {
                fillers.extend(allocate_until_full(|| alloc(&heap, 8)));
                // SAFETY: the block is live, and has `old_size` bytes.
                unsafe {
                    block.write_bytes(0xA7, old_size);
                    *block = heap.realloc(*block, bytes(old_size), new_size);
                    assert!(!block.is_null(), "{old_size} to {new_size}");
                    assert_eq!(std::slice::from_raw_parts(*block, new_size), vec![0xA7; new_size]);
                }
            }
        }
        blocks.into_iter().chain(fillers).for_each(|block| free(&heap, block, 1));
        assert_eq!((heap.largest_allocatable(), heap.check()), (initial_size, Ok(())));
    }
    shrink_all::<Tlsf>();
    shrink_all::<FirstFit>();
}

#[test]
fn an_aligned_block_leaves_its_padding_free() {
    let layout = Layout::from_size_align(24, 256).unwrap();
    for is_pointer_only in [false, true] {
        let heap = local::<Small>(Config::DEFAULT, 8 * KIB);
        let blocks = allocate_until_full(|| match is_pointer_only {
            true => heap.pointers().alloc(layout),
            // SAFETY: the size is not zero.
            false => unsafe { heap.alloc(layout) },
        });
        assert!(blocks.len() >= 29 && blocks.iter().all(|block| block.addr() % 256 == 0));
        let block_size = if is_pointer_only { 32 } else { 24 };
        assert_eq!(heap.counters().bytes_in_use, blocks.len() * block_size);
        assert!(allocate_until_full(|| alloc(&heap, 200)).len() >= blocks.len() - 1);
        heap.check().unwrap();
    }
}

#[test]
fn single_granule_extents_are_reused() {
    let heap = local::<Small>(Config::DEFAULT, 2 * KIB);
    let blocks = allocate_until_full(|| alloc(&heap, 8));
    blocks.iter().step_by(2).for_each(|&block| free(&heap, block, 8));
    assert_eq!((heap.largest_allocatable(), heap.check()), (8, Ok(())));
    assert_eq!(allocate_until_full(|| alloc(&heap, 8)).len(), blocks.len().div_ceil(2));
}

#[test]
fn one_block_can_take_nearly_all_of_a_tiny_or_a_large_region() {
    for (len, expected) in [(2 * KIB, 1792), (8 * MIB, 8 * MIB / 100 * 98)] {
        let heap = local::<Small>(Config::DEFAULT, len);
        let size = heap.largest_allocatable();
        assert!(size >= expected && !alloc(&heap, size).is_null(), "{size} of {len}");
    }
}

#[test]
fn a_checked_heap_reports_a_write_to_any_word_of_a_free_extent() {
    // The tag at each end, and the two links.
    for offset in [0, 116, 120, 124] {
        for is_found_by_free in [false, true] {
            let heap: LocalHeap<Small<CheckedTlsf>> = local(Config::DEFAULT, 4 * KIB);
            let [before, freed, _after] = [(); 3].map(|()| alloc(&heap, 128));
            free(&heap, freed, 128);
            // SAFETY: the word is in the leaked region.
            unsafe { freed.add(offset).cast::<u32>().write(0x0BAD_F00D) };
            if is_found_by_free {
                free(&heap, before, 128);
            }
            assert!(alloc(&heap, 128).is_null(), "offset {offset}");
            let address = heap.check().unwrap_err().address;
            assert!((freed.addr()..freed.addr() + 128).contains(&address), "offset {offset}");
        }
    }
}
