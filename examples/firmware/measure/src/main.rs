//! Prints lines of `figure: SUBJECT NAME VALUE`, which `cargo xtask firmware` makes tables of.

#![no_std]
#![no_main]

#[cfg(feature = "c-library")]
mod c_library;
mod calls;
#[cfg(feature = "fuel")]
mod fuel;
mod heaps;
mod latency;
mod soak;
mod timed_lock;
mod traces;
mod vm;

use board::{counter, println};
use hakmem_core::heap::{FirstFit, Fixed, Tlsf};
use hakmem_core::{LocalHeap, SharedHeap, Small};
use heaps::{Contender, LinkedList, Rlsf, SCALE, Talc};
use talc::{TalcLock, source::Manual};
use timed_lock::{Locked, TimedLock};

board::entry!(main);

fn main() {
    counter::start();
    #[cfg(feature = "c-library")]
    {
        report_malloc::<c_library::PointerOnly>("small");
        report_malloc::<c_library::CLibrary>("c-library");
    }
    #[cfg(feature = "fuel")]
    fuel::report();
    if cfg!(feature = "large") {
        report_traces::<LocalHeap<Small>>("small");
        report_traces::<Talc>("talc");
        report_traces::<Rlsf>("rlsf");
    } else if !cfg!(any(feature = "c-library", feature = "fuel")) {
        report_rust_heaps();
    }
}

#[cfg(feature = "c-library")]
fn report_malloc<H: Contender>(name: &str) {
    println!("figure: {name} pair-24 {}", traces::measure_repeated_pair::<H>(24));
    report_traces::<H>(name);
}

fn report_rust_heaps() {
    report_geometry::<Small>("small");
    report_geometry::<Small<Tlsf, Fixed>>("small-fixed");
    report_geometry::<Small<FirstFit, Fixed>>("first-fit");
    report_heap::<Talc, TalcLock<TimedLock, Manual>>("talc");
    report_heap::<Rlsf, Locked<Rlsf>>("rlsf");
    report_heap::<LinkedList, Locked<LinkedList>>("linked-list");
    if cfg!(feature = "latency") {
        calls::report_worst_cases();
        soak::report_refusals::<LocalHeap<Small>>("small");
        soak::report_refusals::<Talc>("talc");
        soak::report_refusals::<Rlsf>("rlsf");
    } else {
        vm::report();
    }
}

fn report_geometry<G: hakmem_core::heap::Geometry>(name: &str) {
    report_heap::<LocalHeap<G>, SharedHeap<G, TimedLock>>(name);
}

/// `H` has no lock, and `L` is the same heap behind a [`TimedLock`].
fn report_heap<H: Contender, L: Contender>(name: &str) {
    if cfg!(feature = "latency") {
        latency::report_scenarios::<L>(name)
    } else {
        report_traces::<H>(name)
    }
}

fn report_traces<H: Contender>(name: &str) {
    let tiny = traces::measure_pairs::<H, { 256 * SCALE }>(64);
    let mixed = traces::measure_pairs::<H, { 64 * SCALE }>(2048);
    for (max_size, cost) in [(64, tiny), (2048, mixed)] {
        println!("figure: {name} mean-{max_size} {}", cost.mean);
        println!("figure: {name} worst-{max_size} {}", cost.worst);
        println!("figure: {name} refusals-{max_size} {}", cost.refusal_count);
    }
    for max_size in [64, 256, 2048] {
        println!("figure: {name} fill-{max_size} {}", traces::fill::<H>(max_size));
    }
}
