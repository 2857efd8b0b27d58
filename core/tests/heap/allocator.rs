//! Collections on a heap of their own, through `Allocator`.

use std::alloc::{Allocator, Layout};

use hakmem_core::heap::{Config, Geometry, Wiping};
use hakmem_core::{Large, Small};

use crate::support::*;

const ELEMENT_COUNT: u32 = scale(100_000, 500) as u32;

fn grow_and_shrink_vector(heap: impl Allocator) {
    let mut numbers = Vec::new_in(heap);
    (0..ELEMENT_COUNT).for_each(|number| numbers.push(number));
    numbers.truncate(ELEMENT_COUNT as usize / 2);
    numbers.shrink_to_fit();
    assert!(numbers.iter().copied().eq(0..ELEMENT_COUNT / 2));
}

#[test]
fn collections_return_their_memory() {
    let small = local::<Small>(Config::DEFAULT, 2 * MIB);
    let large = Wiping(local::<Large>(Config::DEFAULT, 4 * MIB));
    grow_and_shrink_vector(&small);
    grow_and_shrink_vector(&large.0);
    grow_and_shrink_vector(&large);
    assert_eq!([small.counters(), large.0.counters()].map(|it| it.bytes_in_use), [0, 0]);
    grow_and_shrink_vector(small);
}

#[test]
fn a_block_is_resized_to_another_alignment_and_to_size_zero() {
    let heap = local::<Small>(Config::DEFAULT, 8 * KIB);
    let [empty, word, aligned] = [(0, 64), (8, 1), (100, 256)]
        .map(|(size, align)| Layout::from_size_align(size, align).unwrap());
    // SAFETY: each block is used within its size, and resized with its current layout.
    unsafe {
        let block = heap.allocate(empty).unwrap().cast::<u8>();
        assert_eq!((block.addr().get() % 64, heap.counters().bytes_in_use), (0, 0));
        let block = heap.grow(block, empty, word).unwrap().cast::<u8>();
        block.write(7);
        let block = heap.grow_zeroed(block, word, aligned).unwrap().cast::<u8>();
        assert_eq!((block.addr().get() % 256, block.read(), block.add(99).read()), (0, 7, 0));
        assert!(heap.grow(block, aligned, bytes(MIB)).is_err());
        heap.deallocate(heap.shrink(block, aligned, empty).unwrap().cast(), empty);
    }
    assert_eq!(heap.counters().bytes_in_use, 0);
}

/// Miri reports an error if the heap reuses the provenance of the pointer that was freed.
#[test]
fn a_block_freed_through_a_narrow_pointer_is_reused_whole() {
    fn free_and_reuse<G: Geometry>() {
        let heap = local::<G>(Config::DEFAULT, MIB);
        let block = alloc(&heap, 17);
        // SAFETY: each block is used within its size while it is live.
        unsafe {
            free(&heap, std::slice::from_raw_parts_mut(block, 17).as_mut_ptr(), 17);
            let reused = alloc(&heap, 24);
            assert_eq!(reused, block);
            reused.write_bytes(1, 24);
        }
    }
    free_and_reuse::<Small>();
    free_and_reuse::<Large>();
}

#[test]
fn a_collection_on_a_wiping_heap_leaves_no_copy() {
    let heap = Wiping(local::<Small>(Config::DEFAULT, 8 * KIB));
    let mut secret = Vec::with_capacity_in(32, &heap);
    secret.extend([0xA7u8; 32]);
    let old_block = secret.as_ptr().addr();
    secret.reserve(1000);
    let reused = alloc(&heap, 32);
    // SAFETY: the block has 32 bytes, and its region was initialised.
    assert_eq!((reused.addr(), unsafe { *reused.cast::<[u8; 32]>() }), (old_block, [0; 32]));
}

#[cfg(feature = "allocator-api2")]
#[test]
fn collections_of_allocator_api2_return_their_memory() {
    let heap = local::<Large>(Config::DEFAULT, 4 * MIB);
    let mut numbers = allocator_api2::vec::Vec::new_in(&heap);
    (0..ELEMENT_COUNT).for_each(|number| numbers.push(number));
    numbers.shrink_to_fit();
    assert!(numbers.iter().copied().eq(0..ELEMENT_COUNT));
    drop(numbers);
    assert_eq!(heap.counters().bytes_in_use, 0);
}
