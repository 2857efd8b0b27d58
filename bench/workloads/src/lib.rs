//! The heap workloads, written once for every allocator.
//!
//! Each returns an answer that depends on the contents of its blocks. The synthetic ones are
//! generic or `#[inline]`, so that they are compiled in the probe's own crate, as a user's code is
//! compiled in the crate that names the `#[global_allocator]`.

mod block;
pub mod churn;
mod collections;
pub mod fill;
mod footprint;
#[cfg(feature = "libraries")]
mod libraries;
mod patterns;
mod random;
pub mod threads;
mod waves;

use std::alloc::{self, GlobalAlloc, Layout};

use churn::Churn;

/// Whichever allocator the program installed, called the way `Box` and `Vec` call it.
struct Global;

// SAFETY: each call is passed on unchanged to a function with the same contract.
unsafe impl GlobalAlloc for Global {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is this function's.
        unsafe { alloc::alloc(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is this function's.
        unsafe { alloc::dealloc(ptr, layout) }
    }
}

/// Runs the workload named on the command line on the global allocator, and prints its answer.
/// With the subject `settle`, it then reports the memory that stays resident.
#[inline]
pub fn main() {
    let (task, scale) = probe::arguments::<f64>();
    let times = |usual: usize| (usual as f64 * scale).ceil() as usize;
    let (workload, threads) = match task.split_once(':') {
        Some((workload, threads)) => (workload, threads.parse().expect("a thread count")),
        None => (task.as_str(), 2),
    };
    let heap = &Global;
    let answer = match workload {
        "mixed" => Churn::mixed().run(heap, times(5_000_000)),
        "small" => Churn { live: 256, sizes: 16..=128 }.run(heap, times(8_000_000)),
        "mixed-128k" => Churn { live: 128 << 10, ..Churn::mixed() }.run(heap, times(2_000_000)),
        "middle" => Churn { live: 1024, sizes: 1 << 10..=32 << 10 }.run(heap, times(2_000_000)),
        "large" => churn::large(heap, times(10_000)),
        "buffers" => Churn { live: 32, sizes: 32 << 10..=256 << 10 }.run(heap, times(500_000)),
        "frames" => patterns::frames(heap, times(20)),
        "scatter" => patterns::scatter(heap, times(1_000_000)),
        "burst" => waves::run(100, times(120_000)),
        "batch" => waves::run(200_000, times(25)),
        "tree" => collections::trees(times(40)),
        "vec-growth" => collections::grow_vecs(times(400_000)),
        "string-growth" => collections::grow_strings(times(400_000)),
        "apart" => threads::apart(heap, threads, times(12_000_000)),
        "handoff" => threads::handoff(heap, threads / 2, times(3_000_000)),
        "thread-churn" => threads::relay(heap, times(400)),
        "hash-map" => patterns::hash_map(times(300_000)),
        "write-once" => footprint::write_once(times(200)),
        "pool" => footprint::run_pool(heap, times(16 << 20), 1),
        "busy-pool" => footprint::run_pool(heap, times(4 << 20), 64),
        "handover" => footprint::hand_over(heap, times(16 << 20)),
        "small-spikes" => footprint::run_spikes(heap, times(128 << 20), 32),
        "large-spikes" => footprint::run_spikes(heap, times(512 << 20), 64 << 10),
        "sparse" => footprint::keep_sparse_tables(heap, times(1000)),
        "growing" => footprint::grow_buffers(times(20_000_000)),
        #[cfg(feature = "libraries")]
        "json" => libraries::json(times(20)),
        #[cfg(feature = "libraries")]
        "btree" => libraries::btree(times(15)),
        #[cfg(feature = "libraries")]
        "syn" => libraries::syn(times(8)),
        #[cfg(feature = "libraries")]
        "regex" => libraries::regex(times(30)),
        _ => panic!("this probe has no workload named {workload}"),
    };
    if std::env::args().nth(3).is_some_and(|subject| subject == "settle") {
        footprint::report_settled_rss(heap);
    }
    println!("{answer}");
}
