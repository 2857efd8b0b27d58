//! Random calls through both interfaces, under every gate, to exhaustion and back.

use std::sync::atomic::Ordering::Relaxed;

use hakmem_core::heap::{Classifier, Config, Dense, Geometry, Order};
use hakmem_core::{Large, Small};

use crate::support::*;

const CONFIGS: [Config; 6] = [
    Config::DEFAULT,
    Config { order: Order::Fifo, ..Config::DEFAULT },
    Config { classifier: Classifier::Header, ..Config::DEFAULT },
    Config { fast_lane: false, ..Config::DEFAULT },
    Config { class_mask: 0x55, count_hits: true, ..Config::DEFAULT },
    Config {
        order: Order::Fifo,
        classifier: Classifier::Header,
        count_hits: true,
        ..Config::DEFAULT
    },
];

const LARGE_REGION: usize = scale(12, 2) * MIB;
const ROUND_COUNT: usize = scale(20, 2);

fn churn<G: Geometry>(region: usize, largest: usize, recoverable: usize) {
    for (seed, config) in CONFIGS.into_iter().enumerate() {
        let heap = local::<G>(config, region);
        let mut shadow = Shadow::new(seed as u64, largest);
        for round in 0..ROUND_COUNT {
            (0..scale(1000, 25)).for_each(|_| shadow.step(&heap));
            heap.check().unwrap();
            // The second half changes the gates under live blocks.
            if round >= ROUND_COUNT / 2 {
                heap.configure(CONFIGS[round % CONFIGS.len()]);
            }
        }
        assert!(cfg!(miri) || heap.counters().failures > 0, "the region should fill");
        shadow.free_all(&heap);
        heap.check().unwrap();
        assert_eq!(heap.counters().bytes_in_use, 0);
        assert!(!alloc(&heap, recoverable).is_null());
    }
}

#[test]
fn small_heap_keeps_its_blocks_apart() {
    churn::<Small>(32 * KIB, KIB, 31 * KIB);
}

#[test]
fn dense_heap_blocks_do_not_overlap() {
    churn::<Dense>(scale(1024, 128) * KIB, 64 * KIB, scale(1000, 120) * KIB);
}

#[test]
fn large_heap_keeps_its_blocks_apart() {
    churn::<Large>(LARGE_REGION, 256 * KIB, LARGE_REGION - 96 * KIB);
}

#[test]
fn cpus_trade_blocks_while_the_order_switches_and_memory_goes_back() {
    let (heap, cpus) = smp(48 * MIB);
    let mut shadows: Vec<_> =
        (0..4).map(|seed| Shadow::new(seed, (4 * KIB) << (seed * 3))).collect();
    for _ in 0..scale(4, 2) {
        std::thread::scope(|scope| {
            for (cpu, shadow) in shadows.iter_mut().enumerate() {
                let heap = &heap;
                scope.spawn(move || {
                    CPU.set(cpu);
                    for config in CONFIGS {
                        (0..scale(500, 4)).for_each(|_| shadow.step(heap));
                        heap.source().now.fetch_add(200, Relaxed);
                        heap.configure(config);
                    }
                    heap.check().unwrap();
                });
            }
        });
        shadows.rotate_left(1);
    }
    shadows.iter_mut().for_each(|shadow| shadow.free_all(&heap));
    // SAFETY: the threads have been joined.
    cpus.0.iter().for_each(|cache| unsafe { heap.drain_gone(cache) });
    heap.trim();
    heap.check().unwrap();
    assert_eq!((heap.counters().bytes_in_use, heap.counters().capacity), (0, 0));
}
