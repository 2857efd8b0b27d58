//! What firmware relies on: small heaps, their statistics, wiping, and calls that never wait.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hakmem_core::heap::*;
use hakmem_core::{Large, LocalHeap, SharedHeap, Small};

use crate::support::*;

fn fill(heap: &impl GlobalAlloc, size: usize) -> Vec<*mut u8> {
    std::iter::repeat_with(|| alloc(heap, size)).take_while(|block| !block.is_null()).collect()
}

/// At every level of fullness, and then over nearly the whole region.
fn largest_is_served<G: Geometry>(region: usize, largest: usize, percent: usize) {
    const ROUND_COUNT: usize = scale(300, 3);
    let heap = local::<G>(Config::DEFAULT, region);
    let mut shadow = Shadow::new(1, largest);
    let mut small_ones = Vec::new();
    for round in 0..ROUND_COUNT {
        (0..20).for_each(|_| shadow.step(&heap));
        let size = heap.largest_allocatable();
        assert!(size <= heap.counters().bytes_free());
        if size > 0 {
            let block = alloc(&heap, size);
            assert!(!block.is_null(), "{size} in round {round}");
            // Keeping the last ones drives the figure down through the classes.
            if round > ROUND_COUNT * 5 / 6 {
                small_ones.push((block, size))
            } else {
                free(&heap, block, size)
            }
        }
        heap.check().unwrap();
    }
    shadow.free_all(&heap);
    small_ones.into_iter().for_each(|(block, size)| free(&heap, block, size));
    let size = heap.largest_allocatable();
    assert!(size * 100 >= region * percent && !alloc(&heap, size).is_null(), "{size}");
}

#[test]
fn the_largest_allocatable_size_is_served() {
    largest_is_served::<Small>(64 * KIB, 2 * KIB, 97);
    largest_is_served::<Small<FirstFit, Fixed>>(2 * KIB, 256, 75);
    largest_is_served::<Small<CheckedTlsf>>(2 * KIB, 256, 87);
    largest_is_served::<Large>(4 * MIB, 128 * KIB, 97);
}

#[test]
fn a_region_of_any_size_and_alignment_is_used_within_its_bounds_or_refused() {
    fn offer<B: Backing>(always_enough: usize) {
        for (len, offset) in (0..always_enough + 64)
            .step_by(scale(1, 211))
            .flat_map(|len| [(len, len % 16), (len, 1)])
        {
            let mut memory = vec![0x5a; offset + len + 32];
            let heap = LocalHeap::<Small<B>>::new();
            // SAFETY: the heap is not used after the memory is read again.
            let added = unsafe { heap.add_region(memory.as_mut_ptr().add(offset), len) };
            assert!(added.is_ok() || len < always_enough, "{len}");
            for size in [8, 72, 24] {
                let blocks = fill(&heap, size);
                assert!(size != 8 || blocks.is_empty() == added.is_err(), "{len}");
                blocks.into_iter().for_each(|block| free(&heap, block, size));
            }
            heap.check().unwrap();
            let mut outside = memory[..offset].iter().chain(&memory[offset + len..]);
            assert!(outside.all(|&byte| byte == 0x5a), "{len}");
        }
    }
    offer::<FirstFit>(512);
    offer::<Tlsf>(256);
}

#[test]
fn any_number_of_regions_can_be_added_after_refusals() {
    let heap = LocalHeap::<Small>::new();
    let mut blocks = Vec::new();
    for round in 1..=scale(40, 4) {
        // SAFETY: the region is leaked.
        unsafe { heap.add_region(leak_region(0, 2 * KIB), 2 * KIB) }.unwrap();
        blocks.extend(fill(&heap, 500));
        assert_eq!((blocks.len(), heap.counters().failures), (3 * round, round));
    }
    blocks.into_iter().for_each(|block| free(&heap, block, 500));
    assert_eq!((heap.check(), fill(&heap, 1500).len()), (Ok(()), scale(40, 4)));
}

#[test]
#[cfg_attr(miri, ignore = "needs too many calls to interpret")]
fn blocks_have_no_header() {
    let heap = local::<Small>(Config::DEFAULT, 64 * KIB);
    for size in [16, 1024, 48, 208] {
        heap.flush();
        let blocks = fill(&heap, size);
        assert!((blocks.len() + 1) * size > 62 * KIB, "{} of {size}", blocks.len());
        blocks.into_iter().for_each(|block| free(&heap, block, size));
    }
}

#[test]
fn a_small_heap_takes_regions_from_a_source_and_gives_them_back() {
    fn borrow<B: Backing>() {
        let frames = Frames::default();
        frames.limit.store(MIB, Relaxed);
        let heap: SharedHeap<Small<B>, NoLock, _, _> =
            SharedHeap::from_parts(Config::DEFAULT, OneCache::<_, NoLock>::new(), frames);
        let mut shadow = Shadow::new(3, 256 * KIB);
        (0..scale(2000, 60)).for_each(|_| shadow.step(&heap));
        assert!(heap.source().bytes_out() > scale(MIB / 2, 0));
        shadow.free_all(&heap);
        assert!(heap.trim());
        assert_eq!((heap.source().bytes_out(), heap.counters().capacity), (0, 0));
    }
    borrow::<FirstFit>();
    borrow::<Tlsf>();
}

#[test]
fn impossible_requests_are_null() {
    let first_fit = local::<Small<FirstFit>>(Config::DEFAULT, 4 * KIB);
    let tlsf = local::<Small<Tlsf>>(Config::DEFAULT, 4 * KIB);
    let most = isize::MAX as usize;
    for (size, align) in [(most, 1), (most - 7, 8), (1, most / 2 + 1), (most / 2, most / 2 + 1)] {
        let layout = Layout::from_size_align(size, align).unwrap();
        // SAFETY: no size is zero.
        unsafe { assert!(first_fit.alloc(layout).is_null() && tlsf.alloc(layout).is_null()) };
        assert!(first_fit.pointers().alloc(layout).is_null());
    }
}

#[test]
#[cfg_attr(miri, ignore = "scans the whole region, including uninitialised padding in metadata")]
fn wiping_leaves_no_copy_behind() {
    let memory = leak_region(0, 8 * KIB);
    let heap = Wiping(LocalHeap::<Small>::new());
    // SAFETY: the region is leaked, and each block is used within its size while it is live.
    unsafe {
        // The heap's metadata can hold any byte, and so lengthen a run, but not make one.
        let copies = || {
            let bytes = std::slice::from_raw_parts(memory, 8 * KIB);
            bytes.chunk_by(u8::eq).filter(|run| run.starts_with(&[0xA7; 5])).count()
        };
        heap.0.add_region(memory, 8 * KIB).unwrap();
        for size in [5, 61, 1003].into_iter().take(scale(3, 1)) {
            let (sized, unsized_) = (alloc(&heap, size), heap.0.pointers().alloc(bytes(size)));
            [sized, unsized_].iter().for_each(|block| block.write_bytes(0xA7, size));
            let moved = heap.realloc(sized, bytes(size), 2 * size);
            assert_eq!(copies(), 2);
            heap.dealloc(moved, bytes(2 * size));
            heap.free(unsized_).unwrap();
            assert_eq!(copies(), 0);
        }
    }
}

/// Runs an "NMI" in the middle of each section, while it is armed.
struct Interrupted(Spin);

thread_local!(static NMI: std::cell::Cell<Option<Box<dyn Fn()>>> = const { std::cell::Cell::new(None) });

impl Init for Interrupted {
    const INIT: Self = Self(Spin::INIT);
}

// SAFETY: the spin lock does the excluding.
unsafe impl Lock for Interrupted {
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        self.0.with(|| {
            NMI.set(NMI.take().inspect(|handler| handler()));
            f()
        })
    }
}

// SAFETY: as above.
unsafe impl TryLock for Interrupted {
    fn try_with<R>(&self, f: impl FnOnce() -> R) -> Option<R> {
        self.0.try_with(f)
    }
}

#[test]
fn an_nmi_is_served_or_refused_but_never_waits() {
    fn interrupt<G: Geometry>(region: usize) {
        let heap = leak(SharedHeap::<G, Interrupted>::new());
        let seen = leak([const { AtomicBool::new(false) }; 2]);
        // SAFETY: the region is leaked.
        unsafe { heap.add_region(leak_region(0, region), region) }.unwrap();
        NMI.set(Some(Box::new(|| {
            let block = heap.try_alloc(bytes(20));
            seen[usize::from(block.is_some())].store(true, Relaxed);
            // SAFETY: the block is live, and of this layout.
            assert!(block.is_none_or(|block| unsafe { heap.try_dealloc(block, bytes(20)) }));
        })));
        let mut shadow = Shadow::new(5, region / 64);
        (0..scale(500, 15)).for_each(|_| shadow.step(heap));
        shadow.free_all(heap);
        NMI.set(None);
        assert!(seen.iter().all(|outcome| outcome.load(Relaxed)));

        free(heap, heap.try_alloc(bytes(100)).unwrap().as_ptr(), 100);
        // SAFETY: the block is live, and of this layout.
        assert!(unsafe { heap.try_dealloc(NonNull::new(alloc(heap, 9)).unwrap(), bytes(9)) });
        assert_eq!((heap.check(), heap.counters().bytes_in_use), (Ok(()), 0));
    }
    interrupt::<Small>(64 * KIB);
    interrupt::<Large>(8 * MIB);
}
