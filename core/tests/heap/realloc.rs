//! `realloc` on a `Large` heap that has no memory to spare.

use std::alloc::{GlobalAlloc, Layout};

use hakmem_core::heap::Config;
use hakmem_core::{Large, LocalHeap};

use crate::support::*;

/// Allocates until a block of `size` is refused.
fn exhaust(heap: &impl GlobalAlloc, size: usize) -> Vec<*mut u8> {
    std::iter::repeat_with(|| alloc(heap, size)).take_while(|block| !block.is_null()).collect()
}

#[test]
fn a_shrink_never_fails() {
    for (old_size, new_size) in
        [(48, 32), (1000, 8), (5000, 1024), (32 * KIB, 5000), (40 * KIB, 64), (40 * KIB, 33 * KIB)]
    {
        let heap = local::<Large>(Config::DEFAULT, MIB);
        let block = alloc(&heap, old_size);
        let others = exhaust(&heap, 32 * KIB);
        let largest = exhaust(&heap, new_size.max(scale(1, 5000)));
        // SAFETY: the block is live, and has `old_size` bytes.
        let shrunk = unsafe {
            block.write(7);
            heap.realloc(block, bytes(old_size), new_size)
        };
        // SAFETY: the block is live, and its first byte was written.
        assert!(!shrunk.is_null() && unsafe { shrunk.read() } == 7, "{old_size} to {new_size}");
        free(&heap, shrunk, new_size);
        heap.check().unwrap();
        largest.into_iter().for_each(|it| free(&heap, it, new_size.max(scale(1, 5000))));
        others.into_iter().for_each(|it| free(&heap, it, 32 * KIB));
        heap.flush();
        assert_eq!(heap.counters().bytes_in_use, 0);
        heap.check().unwrap();
    }
}

#[test]
fn a_block_that_shrank_in_place_serves_no_stricter_alignment() {
    let heap = local::<Large>(Config::DEFAULT, MIB);
    let block = [(); 2].map(|()| alloc(&heap, 1152))[1];
    let (others, page) = (exhaust(&heap, 64 * KIB), exhaust(&heap, 32 * KIB));
    exhaust(&heap, 1024);
    // SAFETY: the block is live, with that layout.
    assert_eq!(unsafe { heap.realloc(block, bytes(1152), 1024) }, block);
    assert!(!block.addr().is_multiple_of(1024));

    others.into_iter().for_each(|it| free(&heap, it, 64 * KIB));
    page.into_iter().for_each(|it| free(&heap, it, 32 * KIB));
    free(&heap, block, 1024);
    // SAFETY: the size is not zero.
    let aligned = unsafe { heap.alloc(Layout::from_size_align(1024, 1024).unwrap()) };
    assert!(!aligned.is_null() && aligned.addr().is_multiple_of(1024));
    heap.check().unwrap();
}

#[test]
fn a_huge_block_shrinks_without_a_source_and_is_released() {
    let (heap, _) = smp(4 * MIB + 4 * KIB + 128 * KIB);
    let block = alloc(&heap, 4 * MIB);
    heap.source().limit.store(0, std::sync::atomic::Ordering::Relaxed);
    // SAFETY: the block is live, with that layout.
    assert_eq!(unsafe { heap.realloc(block, bytes(4 * MIB), 100) }, block);
    free(&heap, block, 100);
    heap.trim();
    assert_eq!(heap.counters().capacity, 0);
}

#[test]
fn a_large_block_grows_over_a_run_that_a_cache_held() {
    let heap: LocalHeap<Large> = local(Config::DEFAULT, 2 * MIB);
    let largest_size = heap.largest_allocatable();
    let block = alloc(&heap, MIB);
    free(&heap, alloc(&heap, 100), 100);
    // SAFETY: the block is live, with that layout.
    assert_eq!(unsafe { heap.realloc(block, bytes(MIB), largest_size) }, block);
    heap.check().unwrap();
}
