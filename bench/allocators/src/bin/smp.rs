//! Heaps for several CPUs on one plain region, with threads standing in for the CPUs.

use std::alloc::GlobalAlloc;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hakmem_core::heap::{Cpu, SmpHeap};
use workloads::{fill, threads};

struct Threads;

// SAFETY: no two threads get one number, and no signal handler allocates.
unsafe impl Cpu for Threads {
    #[inline(always)]
    fn id() -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static ID: Cell<usize> = const { Cell::new(usize::MAX) });
        if ID.get() == usize::MAX {
            ID.set(NEXT.fetch_add(1, Relaxed));
        }
        ID.get()
    }

    #[inline(always)]
    fn without_interrupts<R>(f: impl FnOnce() -> R) -> R {
        f()
    }
}

/// Gives `heap` a region through `add_region`, and runs the workload. The heap's own state counts
/// against the region's size.
fn run<H: GlobalAlloc + Sync>(heap: &H, add_region: impl FnOnce(*mut u8, usize)) {
    let (task, scale) = probe::arguments::<f64>();
    let region_size = match task.as_str() {
        "fill-128k" => 128 << 10,
        "fill-2m" => 2 << 20,
        _ => 128 << 20,
    };
    let region = Box::leak(Box::<[u8]>::new_uninit_slice(region_size - size_of::<H>()));
    add_region(region.as_mut_ptr().cast(), region.len());
    match task.as_str() {
        "apart" => println!("{}", threads::apart(heap, 2, (4e6 * scale) as usize)),
        "handoff" => println!("{}", threads::handoff(heap, 1, (3e6 * scale) as usize)),
        "fill-128k" | "fill-2m" | "fill-128m" => fill::run(heap, region_size),
        _ => panic!("no workload is named {task}"),
    }
}

fn main() {
    match probe::subject().as_str() {
        "hakmem" => {
            static HEAP: SmpHeap<Threads, 2> = SmpHeap::new();
            // SAFETY: the region is leaked, and is this heap's alone.
            run(&HEAP, |start, len| unsafe { HEAP.add_region(start, len) }.expect("a region"));
        }
        "talc" => {
            let heap = talc::TalcLock::<spinning_top::RawSpinlock, _>::new(talc::source::Manual);
            // SAFETY: the region is leaked, and is this heap's alone.
            run(&heap, |start, len| {
                _ = unsafe { heap.lock().claim(start, len) }.expect("a region")
            });
        }
        other => panic!("no allocator is named {other}"),
    }
}
