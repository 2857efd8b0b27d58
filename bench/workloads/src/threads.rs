//! Workloads of several threads. The work is a fixed total, however many threads share it.

use std::alloc::GlobalAlloc;
use std::sync::mpsc;
use std::thread;

use crate::block::{Block, free_all};
use crate::churn::Churn;
use crate::random::Random;

const EACH_THREAD: Churn = Churn { live: 1024, sizes: 16..=1024 };

/// Runs `work` on so many threads at once, each with its own seed, and sums the answers.
fn in_parallel(threads: usize, work: impl Fn(Random) -> u64 + Sync) -> u64 {
    thread::scope(|scope| {
        let work = &work;
        let spawn = |seed| scope.spawn(move || work(Random(seed as u64)));
        let handles: Vec<_> = (1..=threads).map(spawn).collect();
        handles.into_iter().map(|handle| handle.join().expect("a worker panicked")).sum()
    })
}

/// Every thread churns blocks of its own.
pub fn apart<H: GlobalAlloc + Sync>(heap: &H, threads: usize, steps: usize) -> u64 {
    probe::time(steps, || {
        in_parallel(threads, |mut random| {
            let mut blocks = EACH_THREAD.populate(heap, &mut random);
            EACH_THREAD.replace(heap, &mut blocks, &mut random, steps / threads);
            free_all(heap, blocks)
        })
    })
}

/// Pairs of threads: one allocates batches of blocks, the other reads and frees them.
pub fn handoff<H: GlobalAlloc + Sync>(heap: &H, pairs: usize, blocks: usize) -> u64 {
    const BATCH: Churn = Churn { live: 2048, sizes: 16..=256 };
    let batches = blocks.div_ceil(pairs * BATCH.live);
    probe::time(pairs * batches * BATCH.live, || {
        in_parallel(pairs, |mut random| {
            let (sender, receiver) = mpsc::sync_channel::<Vec<Block<H>>>(8);
            thread::scope(|scope| {
                scope.spawn(move || {
                    for _ in 0..batches {
                        sender.send(BATCH.populate(heap, &mut random)).expect("the consumer left");
                    }
                });
                receiver.into_iter().map(|batch| free_all(heap, batch)).sum()
            })
        })
    })
}

/// Two relays of short-lived threads, each of which inherits the blocks of the one before.
pub fn relay<H: GlobalAlloc + Sync>(heap: &H, legs: usize) -> u64 {
    const STEPS: usize = 4096;
    probe::time(2 * legs * STEPS, || {
        in_parallel(2, |mut random| {
            let mut blocks = EACH_THREAD.populate(heap, &mut random);
            for _ in 0..legs {
                let leg = || EACH_THREAD.replace(heap, &mut blocks, &mut random, STEPS);
                // Only a join waits for the thread's destructors, which give up its cache.
                thread::scope(|scope| scope.spawn(leg).join()).expect("a worker panicked");
            }
            free_all(heap, blocks)
        })
    })
}
