//! Memory that comes from a source, and goes back to it.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hakmem_core::heap::{OneCache, PointerError, Source, Spin};
use hakmem_core::{Large, SharedHeap};

use crate::support::*;

#[test]
fn free_memory_goes_back_within_a_second_and_no_sooner_than_it_is_idle() {
    let (heap, _) = smp(64 * MIB);
    let _pin = alloc(&heap, 100);
    let blocks: Vec<_> = (0..12).map(|_| alloc(&heap, 300 * KIB)).collect();
    blocks.into_iter().for_each(|block| free(&heap, block, 300 * KIB));
    let (frames, before) = (heap.source(), heap.source().bytes_out());
    let wait_until = |now| (frames.now.store(now, Relaxed), heap.poll());
    wait_until(500);
    assert_eq!((frames.bytes_out(), frames.discarded.load(Relaxed)), (before, 0));
    wait_until(1000);
    assert!(frames.bytes_out() < MIB && frames.discarded.load(Relaxed) > 0);
    heap.check().unwrap();
}

/// Allocates and frees blocks of `total` bytes. Returns the bytes that the source supplied.
fn run_wave(heap: &Smp, total: usize) -> usize {
    let before = heap.source().bytes_out();
    let blocks = Vec::from_iter((0..total / MIB).map(|_| alloc(heap, MIB)));
    let supplied_bytes = heap.source().bytes_out() - before;
    blocks.into_iter().for_each(|block| free(heap, block, MIB));
    supplied_bytes
}

#[test]
#[cfg_attr(miri, ignore = "fills many MiB")]
fn free_memory_is_bounded_by_the_live_size_without_waiting() {
    let (heap, _) = smp(256 * MIB);
    for _ in 0..3 {
        run_wave(&heap, 100 * MIB);
        assert!(heap.source().bytes_out() <= 24 * MIB, "{}", heap.source().bytes_out());
    }
    heap.check().unwrap();
}

#[test]
#[cfg_attr(miri, ignore = "fills many MiB")]
fn memory_for_a_recurring_wave_is_kept() {
    let (heap, _) = smp(256 * MIB);
    (0..2).for_each(|_| _ = run_wave(&heap, 8 * MIB));
    let discarded_bytes = heap.source().discarded.load(Relaxed);
    (0..5).for_each(|_| assert_eq!(run_wave(&heap, 8 * MIB), 0));
    assert_eq!(heap.source().discarded.load(Relaxed), discarded_bytes);
}

#[test]
fn idle_pages_of_another_arena_are_used_before_new_ones() {
    let (heap, _) = smp(256 * MIB);
    let (block, _pin) = (alloc(&heap, 1500 * KIB), alloc(&heap, 300 * KIB));
    free(&heap, block, 1500 * KIB);
    CPU.set(1);
    assert_eq!(alloc(&heap, MIB), block);
}

#[test]
fn large_blocks_of_about_one_size_are_reused_without_a_lock() {
    let (heap, _) = smp(64 * MIB);
    let _pin = alloc(&heap, 100);
    for size in [33 * KIB, 100 * KIB, 250 * KIB] {
        let block = alloc(&heap, size);
        free(&heap, block, size);
        let locks = heap.counters().lock_acquisitions;
        for size in size..size + scale(100, 2) {
            // SAFETY: the block is live and that long, and is freed through its own interface.
            unsafe {
                assert_eq!((heap.alloc_zeroed(bytes(size)), *block.add(size - 1)), (block, 0));
                block.write_bytes(1, size);
                free(&heap, block, size);
                assert_eq!(heap.pointers().alloc(bytes(size)), block);
                assert_eq!(heap.pointers().free(block), Ok(()));
                assert_eq!(heap.pointers().free(block), Err(PointerError::DoubleFree));
            }
        }
        assert_eq!(heap.counters().lock_acquisitions, locks);
        assert_eq!(heap.counters().bytes_in_use, 112);
        heap.check().unwrap();
    }
}

#[test]
fn a_cached_large_block_serves_a_somewhat_smaller_request_only() {
    let (heap, _) = smp(64 * MIB);
    let (_pin, block) = (alloc(&heap, 100), alloc(&heap, 64 * KIB));
    free(&heap, block, 64 * KIB);
    for (size, is_reused) in [(65 * KIB, false), (48 * KIB, false), (49 * KIB, true)] {
        assert_eq!(alloc(&heap, size) == block, is_reused, "{size}");
    }
    free(&heap, block, 49 * KIB);
    assert_eq!(alloc(&heap, 64 * KIB), block);
}

#[test]
fn a_cache_that_is_full_of_large_blocks_makes_room_for_another_size() {
    let (heap, _) = smp(256 * MIB);
    let sizes = (0..400).map(|index| (128 + index % 128) * KIB);
    let blocks: Vec<_> = sizes.map(|size| (alloc(&heap, size), size)).collect();
    blocks.into_iter().for_each(|(block, size)| free(&heap, block, size));

    let round =
        || [100 * KIB; 8].map(|size| alloc(&heap, size)).map(|it| free(&heap, it, 100 * KIB));
    round();
    let locks = heap.counters().lock_acquisitions;
    (0..scale(100, 5)).for_each(|_| _ = round());
    assert_eq!(heap.counters().lock_acquisitions, locks);
    heap.check().unwrap();

    // What another CPU sees in use is what this one's cache holds.
    CPU.set(1);
    assert!((5 * MIB..6 * MIB + 128 * KIB).contains(&heap.counters().bytes_in_use));
}

#[test]
fn a_cache_whose_large_blocks_are_all_out_still_drains() {
    let (heap, _) = smp(64 * MIB);
    free(&heap, alloc(&heap, 64 * KIB), 64 * KIB);
    alloc(&heap, 64 * KIB);
    heap.flush();
    CPU.set(1);
    assert_eq!(heap.counters().bytes_in_use, 64 * KIB);
}

#[test]
fn memory_goes_back_while_only_cached_large_blocks_are_used() {
    let (heap, _) = smp(64 * MIB);
    let work = || (0..40).for_each(|_| free(&heap, alloc(&heap, 64 * KIB), 64 * KIB));
    work();
    let blocks: Vec<_> = (0..30).map(|_| alloc(&heap, MIB)).collect();
    blocks.into_iter().for_each(|block| free(&heap, block, MIB));
    heap.source().now.store(1000, Relaxed);
    work();
    assert!(heap.source().bytes_out() < 2 * MIB);
}

#[test]
fn memory_known_to_be_zero_is_not_cleared_again() {
    let (heap, _) = smp(64 * MIB);
    let (block, pin) = (alloc(&heap, 512 * KIB), alloc(&heap, 40 * KIB));
    free(&heap, block, 512 * KIB);
    heap.trim();
    // SAFETY: the pin keeps the segment. The mark breaks the source's promise, to see who relies on it.
    unsafe {
        *block.add(256 * KIB) = 7;
        assert_eq!((heap.alloc_zeroed(bytes(512 * KIB)), *block.add(256 * KIB)), (block, 7));
        free(&heap, block, 512 * KIB);
        assert_eq!((heap.alloc_zeroed(bytes(512 * KIB)), *block.add(256 * KIB)), (block, 0));
    }
    free(&heap, pin, 40 * KIB);
}

#[test]
fn a_limited_source_serves_one_size_after_another() {
    let (heap, _) = smp(16 * MIB);
    for (cpu, size) in [scale(3000, 30_000), 12 * MIB, MIB / 4, 20_000].into_iter().enumerate() {
        CPU.set(cpu);
        let blocks = std::iter::repeat_with(|| alloc(&heap, size));
        let blocks: Vec<_> = blocks.take_while(|block| !block.is_null()).collect();
        assert!(blocks.len() * size >= 12 * MIB, "{} of {size}", blocks.len());
        blocks.into_iter().for_each(|block| free(&heap, block, size));
        heap.flush();
    }
}

#[test]
fn what_one_arena_has_emptied_serves_another() {
    let (heap, _) = smp(256 * MIB);
    for cpu in 0..2 {
        CPU.set(cpu);
        let blocks: Vec<_> = (0..130).map(|_| alloc(&heap, 300 * KIB)).collect();
        blocks.into_iter().for_each(|block| free(&heap, block, 300 * KIB));
    }
    assert!(heap.source().bytes_out() < 48 * MIB);
    heap.check().unwrap();
}

#[test]
fn a_source_may_allocate_and_is_not_called_again_for_it() {
    struct Logging(AtomicUsize);
    static HEAP: SharedHeap<Large, Spin, OneCache<Large, Spin>, Logging> =
        SharedHeap::with_source(Logging(AtomicUsize::new(0)));

    // SAFETY: the memory is the system allocator's, and leaks.
    unsafe impl Source for Logging {
        fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
            let calls = self.0.fetch_add(1, Relaxed);
            assert!(alloc(&HEAP, 64 * MIB).is_null());
            alloc(&HEAP, 100);
            assert_eq!(self.0.load(Relaxed), calls + 1);
            // SAFETY: the heap never asks for zero bytes.
            NonNull::new(retain(unsafe { std::alloc::alloc(layout) }))
        }

        unsafe fn release(&self, _: NonNull<u8>, _: usize) {}
    }

    (0..20).for_each(|_| assert!(!alloc(&HEAP, 500 * KIB).is_null()));
    assert!(HEAP.source().0.load(Relaxed) > 2);
    HEAP.check().unwrap();
}
