//! `SmpHeap`: density, cache limits, the drain hook, frame sources, flags and the CPU count.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Barrier, Mutex};
use std::{iter, thread};

use fastrand::Rng;
use hakmem_core::heap::{Cpu, CpuCountError, Flags, PointerError, SmpHeap, Source};

use crate::support::{CPU, KIB, MIB, Shadow, alloc, bytes, free, leak, leak_region, retain, scale};

const FRAME_SIZE: usize = 4 * KIB;
const FRAME: Layout = Layout::new::<Frame>();

#[repr(align(4096))]
struct Frame(#[expect(dead_code)] u8);

struct Kernel;

thread_local!(static IPI_TARGET: Cell<Option<&'static Heap>> = const { Cell::new(None) });

// SAFETY: no test has two threads inside one CPU's cache at once.
unsafe impl Cpu for Kernel {
    fn id() -> usize {
        CPU.get()
    }

    fn without_interrupts<R>(f: impl FnOnce() -> R) -> R {
        f()
    }

    fn poll_other_cpus() {
        if let Some(heap) = IPI_TARGET.get() {
            let caller = CPU.get();
            (0..4).filter(|&cpu| cpu != caller).for_each(|cpu| run_on_cpu(cpu, || heap.poll()));
        }
    }
}

type Heap = SmpHeap<Kernel, 4>;

fn run_on_cpu<R>(cpu: usize, f: impl FnOnce() -> R) -> R {
    let previous = CPU.replace(cpu);
    (f(), CPU.set(previous)).0
}

fn create_heap(len: usize) -> &'static Heap {
    let heap = leak(Heap::new());
    // SAFETY: the region is leaked.
    unsafe { heap.add_region(leak_region(0, len), len) }.unwrap();
    heap
}

fn allocate_until_refused(heap: &impl GlobalAlloc, layout: Layout) -> Vec<*mut u8> {
    // SAFETY: no test passes an empty layout.
    iter::repeat_with(|| unsafe { heap.alloc(layout) }).take_while(|it| !it.is_null()).collect()
}

/// From 8 bytes to 16 KiB, evenly over the doublings.
fn draw_size(rng: &mut Rng) -> usize {
    let base_size = 8 << rng.u32(0..11);
    base_size + rng.usize(..base_size)
}

/// CPUs 1 to 3 each allocate 1,000 blocks, free them and become idle.
fn fill_idle_caches(heap: &Heap) {
    let mut rng = Rng::with_seed(1);
    for cpu in 1..4 {
        run_on_cpu(cpu, || {
            let sizes = Vec::from_iter((0..1000).map(|_| draw_size(&mut rng)));
            let blocks = Vec::from_iter(sizes.iter().map(|&size| alloc(heap, size)));
            iter::zip(blocks, sizes).for_each(|(block, size)| free(heap, block, size));
        });
    }
}

#[test]
fn one_mib_serves_every_tiny_size() {
    let heap = create_heap(MIB);
    assert!((1..=64).all(|index| !alloc(heap, 16 * index).is_null()));
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn live_share_at_the_first_refusal() {
    for (len, min_percent) in [(128 * KIB, 70), (2 * MIB, 87), (128 * MIB, 95)] {
        let (heap, mut rng, mut live) = (create_heap(len), Rng::with_seed(2), Vec::new());
        loop {
            CPU.set(rng.usize(..4));
            if !live.is_empty() && rng.u8(..5) < 2 {
                let (block, size) = live.swap_remove(rng.usize(..live.len()));
                free(heap, block, size);
                continue;
            }
            let size = draw_size(&mut rng);
            let Some(block) = NonNull::new(alloc(heap, size)) else { break };
            live.push((block.as_ptr(), size));
        }
        let live_bytes: usize = live.iter().map(|(_, size)| size).sum();
        assert!(live_bytes >= len / 100 * min_percent, "{live_bytes} of {len} bytes are live");
    }
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn idle_caches_hold_at_most_an_eighth() {
    let heap = create_heap(16 * MIB);
    fill_idle_caches(heap);
    assert!((1..2 * MIB).contains(&heap.counters().bytes_in_use));
    assert!(allocate_until_refused(heap, bytes(4096)).len() >= 3072);
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_request_drains_other_cpus_through_the_hook() {
    let heap = create_heap(16 * MIB);
    let largest_size = heap.largest_allocatable();
    fill_idle_caches(heap);
    assert!(alloc(heap, largest_size).is_null());
    IPI_TARGET.set(Some(heap));
    assert!(!alloc(heap, largest_size).is_null());
    assert_eq!(heap.counters().failures, 1);
}

#[test]
fn blocks_freed_on_another_cpu_are_transferred_in_batches() {
    let heap = create_heap(MIB);
    let largest_size = heap.largest_allocatable();
    let blocks = run_on_cpu(1, || Vec::from_iter((0..1000).map(|_| alloc(heap, 16))));
    // With every other block live, the region could not merge the freed ones.
    let (freed, live) =
        blocks.chunks(2).map(|pair| (pair[0], pair[1])).unzip::<_, _, Vec<_>, Vec<_>>();
    run_on_cpu(2, || freed.iter().for_each(|&block| free(heap, block, 16)));
    let reused = run_on_cpu(1, || Vec::from_iter((0..300).map(|_| alloc(heap, 16))));
    let index = reused.iter().position(|block| freed.contains(block)).expect("a block is reused");
    let first = freed.iter().position(|&block| block == reused[index]).unwrap();
    // A batch keeps the order of the bin that it left.
    assert!(reused[index..index + 64].iter().eq(freed[first - 63..=first].iter().rev()));

    run_on_cpu(2, || reused.iter().chain(&live).for_each(|&block| free(heap, block, 16)));
    IPI_TARGET.set(Some(heap));
    let block = alloc(heap, largest_size);
    assert!(!block.is_null());
    free(heap, block, largest_size);
    assert_eq!(heap.counters().bytes_in_use, 0);
    heap.check().unwrap();
}

#[test]
fn realloc_resizes_in_place_even_in_a_full_heap() {
    let heap = create_heap(128 * KIB);
    let (block, mut size) = (alloc(heap, 8), 8);
    let mut resize = |new_size| {
        // SAFETY: `block` is live, and has `size` bytes.
        assert_eq!(unsafe { heap.realloc(block, bytes(size), new_size) }, block, "to {new_size}");
        size = new_size;
    };
    [100, 3000, 50_000, 124 * KIB].into_iter().for_each(&mut resize);
    allocate_until_refused(heap, bytes(1));
    [100_000, 4000, 1025, 17, 1].into_iter().for_each(&mut resize);
    heap.check().unwrap();
}

#[test]
fn a_second_free_by_pointer_is_reported() {
    let pointers = create_heap(128 * KIB).pointers();
    for size in [1, 100, 3000, 50_000] {
        let block = pointers.alloc(bytes(size));
        // SAFETY: the interface reports a second free.
        let results = unsafe { [pointers.free(block), pointers.free(block)] };
        assert_eq!(results, [Ok(()), Err(PointerError::DoubleFree)], "size {size}");
    }
}

type Acquisitions = BTreeMap<usize, (Layout, Flags)>;

/// A frame allocator that has runs of at most `max_run_len` bytes.
struct Frames {
    max_run_len: usize,
    limit: usize,
    /// The total length, and each acquisition by its address.
    acquired: Mutex<(usize, Acquisitions)>,
    /// A call that may sleep waits here twice.
    sleep_barrier: Option<Barrier>,
}

impl Frames {
    fn new(max_run_len: usize, limit: usize) -> Self {
        Self { max_run_len, limit, acquired: Mutex::default(), sleep_barrier: None }
    }

    fn count_acquired_bytes(&self) -> usize {
        self.acquired.lock().unwrap().0
    }

    fn get_flags(&self, block: *mut u8) -> Flags {
        self.acquired.lock().unwrap().1.range(..=block.addr()).next_back().unwrap().1.1
    }
}

// SAFETY: each acquisition is a block of the system allocator.
unsafe impl Source for Frames {
    const IS_REENTRANT: bool = true;

    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        self.acquire_with(layout, Flags::NONE)
    }

    fn acquire_with(&self, layout: Layout, flags: Flags) -> Option<NonNull<u8>> {
        assert_eq!(layout.size() % FRAME_SIZE, 0);
        if let Some(barrier) = self.sleep_barrier.as_ref().filter(|_| flags.may_sleep) {
            barrier.wait();
            barrier.wait();
        }
        let (total, acquisitions) = &mut *self.acquired.lock().unwrap();
        if layout.size() > self.max_run_len.min(self.limit - *total) || layout.align() > FRAME_SIZE
        {
            return None;
        }
        let layout = layout.align_to(FRAME_SIZE).unwrap();
        // SAFETY: the heap never asks for zero bytes.
        let start = NonNull::new(retain(unsafe { System.alloc(layout) }))?;
        *total += layout.size();
        acquisitions.insert(start.addr().get(), (layout, flags));
        Some(start)
    }

    unsafe fn release(&self, start: NonNull<u8>, len: usize) {
        let (total, acquisitions) = &mut *self.acquired.lock().unwrap();
        let (layout, _) = acquisitions.remove(&start.addr().get()).unwrap();
        assert_eq!(layout.size(), len);
        *total -= len;
        // SAFETY: `start` was allocated with `layout`.
        unsafe { System.dealloc(start.as_ptr(), layout) }
    }
}

type FrameHeap = SmpHeap<Kernel, 4, Frames>;

#[test]
fn thousands_of_single_frames_are_filled_and_released() {
    let limit = scale(4096, 16) * FRAME_SIZE;
    for (layout, min_percent) in [(bytes(256), 85), (FRAME, 90)] {
        let heap = FrameHeap::with_source(Frames::new(FRAME_SIZE, limit));
        let mut blocks = allocate_until_refused(&heap, layout);
        assert!(blocks.len() * layout.size() >= limit / 100 * min_percent, "{}", blocks.len());
        heap.check().unwrap();
        Rng::with_seed(3).shuffle(&mut blocks);
        // SAFETY: each block is live, and has `layout`.
        blocks.into_iter().for_each(|block| unsafe { heap.dealloc(block, layout) });
        assert!(heap.trim());
        assert_eq!((heap.source().count_acquired_bytes(), heap.counters().capacity), (0, 0));
    }
}

#[test]
fn cpus_churn_on_short_runs_of_frames() {
    let heap = FrameHeap::with_source(Frames::new(4 * FRAME_SIZE, 2 * MIB));
    thread::scope(|scope| {
        for cpu in 0..4 {
            let heap = &heap;
            scope.spawn(move || {
                CPU.set(cpu);
                let mut shadow = Shadow::new(cpu as u64, 16 * KIB);
                (0..scale(10_000, 60)).for_each(|_| shadow.step(heap));
                heap.check().unwrap();
                shadow.free_all(heap);
                heap.flush();
            });
        }
    });
    heap.trim();
    assert_eq!((heap.source().count_acquired_bytes(), heap.counters().bytes_in_use), (0, 0));
}

#[test]
fn a_dedicated_block_shrinks_without_memory_and_is_released() {
    let heap = FrameHeap::with_source(Frames::new(4 * FRAME_SIZE, 5 * FRAME_SIZE));
    let block = alloc(&heap, 4 * FRAME_SIZE);
    allocate_until_refused(&heap, bytes(16));
    // SAFETY: the block is live, and has this size.
    assert_eq!(unsafe { heap.realloc(block, bytes(4 * FRAME_SIZE), 100) }, block);
    free(&heap, block, 100);
    heap.trim();
    assert_eq!(heap.source().count_acquired_bytes(), FRAME_SIZE);
}

#[test]
fn blocks_come_from_the_zone_and_node_of_their_flags() {
    let heap = FrameHeap::with_source(Frames::new(4 * FRAME_SIZE, MIB));
    let placements = [(0, None), (1, None), (0, Some(0)), (255, Some(u16::MAX)), (0, None)];
    for size in [24, 3000, 8192] {
        for (zone, node) in placements {
            let flags = Flags { zone, node, ..Flags::NONE };
            let allocator = heap.with_flags(flags);
            let block = alloc(&allocator, size);
            assert_eq!(heap.source().get_flags(block), flags);
            free(&allocator, block, size);
            // SAFETY: the block is live, and of the pointer-only interface.
            unsafe {
                let block = allocator.malloc(bytes(size));
                let block = heap.pointers().realloc(block, bytes(12 * KIB)).unwrap();
                assert_eq!(heap.source().get_flags(block), flags);
                heap.pointers().free(block).unwrap();
            }
        }
    }
}

#[test]
fn only_calls_with_the_flag_use_the_reserve() {
    let heap = create_heap(16 * KIB);
    // SAFETY: the region is leaked.
    unsafe { heap.add_reserve(leak_region(0, 8 * KIB), 8 * KIB) }.unwrap();
    let flags = Flags { may_use_reserve: true, ..Flags::NONE };
    let allocator = heap.with_flags(flags);
    allocate_until_refused(heap, bytes(64));
    assert!(alloc(&heap.with_flags(Flags { zone: 1, ..flags }), 64).is_null());
    let blocks = allocate_until_refused(&allocator, bytes(64));
    assert!(blocks.len() >= 7 * KIB / 64);
    blocks.iter().for_each(|&block| free(&allocator, block, 64));
    assert!(alloc(heap, 64).is_null());
    assert_eq!(allocate_until_refused(&allocator, bytes(64)).len(), blocks.len());
}

#[test]
fn a_sleeping_source_fails_no_other_caller_on_its_cpu() {
    let sleep_barrier = Some(Barrier::new(2));
    let heap = FrameHeap::with_source(Frames { sleep_barrier, ..Frames::new(FRAME_SIZE, MIB) });
    let (sleeping, barrier) =
        (Flags { may_sleep: true, ..Flags::NONE }, &heap.source().sleep_barrier);
    thread::scope(|scope| {
        let sleeper = scope.spawn(|| !alloc(&heap.with_flags(sleeping), 100).is_null());
        barrier.as_ref().unwrap().wait();
        let is_served = !alloc(&heap, 100).is_null();
        barrier.as_ref().unwrap().wait();
        assert!(sleeper.join().unwrap() && is_served);
    });
}

#[test]
fn the_cpu_count_is_set_once_at_boot() {
    let heap = create_heap(256 * KIB);
    assert_eq!(heap.set_cpu_count(1000), Err(CpuCountError::OutOfMemory));
    assert_eq!(run_on_cpu(5, || heap.set_cpu_count(6)), Ok(()));
    assert_eq!(heap.set_cpu_count(8), Err(CpuCountError::AlreadySet));
    assert!(heap.cache(5).is_some() && heap.cache(6).is_none());
    let blocks = [4, 5].map(|cpu| run_on_cpu(cpu, || alloc(heap, 64)));
    run_on_cpu(5, || free(heap, blocks[0], 64));
    run_on_cpu(4, || free(heap, blocks[1], 64));
    assert_eq!([5, 4].map(|cpu| run_on_cpu(cpu, || alloc(heap, 64))), blocks);
}
