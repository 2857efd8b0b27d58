//! Orders, the switch, drains, gates and counters.

use std::alloc::{GlobalAlloc, Layout};

use hakmem_core::heap::{Config, Geometry, Order};
use hakmem_core::{Large, Small};

use crate::support::*;

/// The order in which three freed blocks come back, as indices into the order of their frees.
fn reuse_order(heap: &impl GlobalAlloc) -> Vec<usize> {
    // Enough to grow the bin, and then to find it empty.
    let mut held: Vec<_> = (0..64).map(|_| alloc(heap, 32)).collect();
    let freed = held.split_off(61);
    freed.iter().for_each(|&block| free(heap, block, 32));
    let again = std::iter::repeat_with(|| alloc(heap, 32)).take(scale(1000, 300));
    again.filter_map(|block| freed.iter().position(|&other| other == block)).collect()
}

fn pops_in_order<G: Geometry>() {
    let heap = local::<G>(Config { order: Order::Fifo, ..Config::DEFAULT }, MIB);
    assert_eq!(reuse_order(&heap), [0, 1, 2]);
    heap.set_order(Order::Lifo);
    assert_eq!(reuse_order(&heap), [2, 1, 0]);
    heap.set_cache_order(Order::Fifo);
    heap.flush();
    assert_eq!((reuse_order(&heap), heap.config().order), (vec![0, 1, 2], Order::Lifo));
    heap.set_order(Order::Lifo);
    assert_eq!(heap.cache_order(), Order::Lifo);
}

#[test]
fn blocks_come_back_in_the_order_of_the_cache() {
    pops_in_order::<Small>();
    pops_in_order::<Large>();
}

#[test]
fn a_refill_hands_out_rising_addresses_in_both_orders() {
    for order in [Order::Lifo, Order::Fifo] {
        let heap = local::<Large>(Config { order, ..Config::DEFAULT }, MIB);
        let blocks: Vec<_> = (0..scale(1000, 300)).map(|_| alloc(&heap, 16).addr()).collect();
        assert!(blocks.windows(2).all(|pair| pair[1] == pair[0] + 16));
    }
}

#[test]
fn each_cache_obeys_a_switch_at_its_next_cold_call_or_poll() {
    let (heap, cpus) = smp(64 * MIB);
    for cpu in (0..4).rev() {
        CPU.set(cpu);
        free(&heap, alloc(&heap, 64), 64);
    }
    heap.set_order(Order::Fifo);
    assert_eq!(heap.caches_behind(), 3);
    CPU.set(1);
    free(&heap, alloc(&heap, 64), 64);
    assert_eq!(heap.caches_behind(), 3, "the lane does not look");
    free(&heap, alloc(&heap, 5000), 5000);
    assert_eq!((heap.caches_behind(), heap.cache_order()), (2, Order::Fifo));
    heap.flush();
    CPU.set(2);
    heap.poll();
    assert_eq!(heap.caches_behind(), 1);
    // SAFETY: no thread is on that CPU.
    unsafe { heap.drain_gone(&cpus.0[3]) };
    assert_eq!((heap.caches_behind(), heap.counters().bytes_in_use), (0, 0));
}

#[test]
fn one_cache_drains_when_asked() {
    let (heap, cpus) = smp(64 * MIB);
    let seen_from_cpu_0 = || {
        let cpu = CPU.replace(0);
        (heap.counters().bytes_in_use, CPU.set(cpu)).0
    };
    CPU.set(1);
    (0..2).for_each(|_| free(&heap, alloc(&heap, 64), 64));
    heap.poll();
    assert!(seen_from_cpu_0() > 0);
    cpus.0[1].request_drain();
    heap.poll();
    assert_eq!(seen_from_cpu_0(), 0);
}

#[test]
#[cfg_attr(miri, ignore = "needs too many calls to interpret")]
fn a_cache_holds_a_bounded_amount() {
    let (heap, _) = smp(256 * MIB);
    CPU.set(1);
    for size in (16..1024).step_by(16).chain((1024..=32 * KIB).step_by(128)) {
        let blocks: Vec<_> = (0..MIB / size).take(1000).map(|_| alloc(&heap, size)).collect();
        blocks.into_iter().for_each(|block| free(&heap, block, size));
    }
    CPU.set(0);
    assert!((MIB..13 * MIB).contains(&heap.counters().bytes_in_use));
}

#[test]
fn the_mask_closes_exactly_its_bands() {
    for band in 0..8 {
        let heap = local::<Large>(Config { class_mask: !(1 << band), ..Config::DEFAULT }, 8 * MIB);
        for size in (1..=1100usize).step_by(scale(1, 250)) {
            let before = heap.counters().alloc_fallbacks.mask;
            free(&heap, alloc(&heap, size), size);
            let closed = size.max(8).next_power_of_two() == 8 << band;
            assert_eq!(heap.counters().alloc_fallbacks.mask - before, closed.into(), "size {size}");
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "needs too many calls to interpret")]
fn every_call_is_a_hit_or_a_fallback() {
    let heap =
        local::<Large>(Config { count_hits: true, class_mask: 0xFE, ..Config::DEFAULT }, 4 * MIB);
    let blocks: Vec<_> = (0..2000).map(|_| alloc(&heap, 100)).collect();
    assert_eq!(heap.counters().bytes_in_use, 2000 * 112);
    blocks.into_iter().for_each(|block| free(&heap, block, 100));
    free(&heap, alloc(&heap, 8), 8);
    free(&heap, alloc(&heap, 100 * KIB), 100 * KIB);
    let aligned = Layout::from_size_align(8, 64 * KIB).unwrap();
    // SAFETY: the block is freed with its layout.
    unsafe { heap.dealloc(heap.alloc(aligned), aligned) };

    let counters = heap.counters();
    let (allocs, frees) = (counters.alloc_fallbacks, counters.free_fallbacks);
    assert_eq!((allocs.size, allocs.class, allocs.mask, frees.class, frees.other), (1, 1, 1, 2, 1));
    assert_eq!(
        (counters.alloc_hits + allocs.refill, counters.free_hits + frees.failure),
        (2000, 2000)
    );
    assert!(counters.refills == allocs.refill && (1..20).contains(&counters.refills));
    assert!(counters.retires > 0 && counters.lock_acquisitions < 50);
    assert!(counters.bytes_in_use == 0 && counters.peak_bytes >= 2000 * 112);
}

#[test]
fn hits_are_not_counted_by_default_and_take_no_lock() {
    let heap = local::<Large>(Config::DEFAULT, MIB);
    free(&heap, alloc(&heap, 100), 100);
    let before = heap.counters();
    (0..scale(1000, 10)).for_each(|_| free(&heap, alloc(&heap, 100), 100));
    assert_eq!(heap.counters(), before);
}
