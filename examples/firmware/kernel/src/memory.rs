//! The kernel's heap: a cache for each CPU, over a spin lock, over the frame allocator.

use alloc::vec::Vec;
use core::alloc::Layout;
use core::ptr::NonNull;

use board::{CPUS, without_interrupts};
use hakmem_core::heap::{Cpu, SmpHeap, Source};
use spin::mutex::SpinMutex;

pub type Heap = SmpHeap<Board, CPUS, Frames>;

#[global_allocator]
pub static HEAP: Heap = SmpHeap::with_source(Frames);

/// Any allocator of whole frames would do.
static FRAMES: SpinMutex<linked_list_allocator::Heap> =
    SpinMutex::new(linked_list_allocator::Heap::empty());
const FRAME: usize = 4096;

/// The bytes that the heap took (positive) and gave back, in order.
pub static JOURNAL: SpinMutex<Vec<isize>> = SpinMutex::new(Vec::new());

/// Gives the heap a first region, and the frame allocator the rest of the spare RAM.
///
/// # Safety
/// Call it once.
pub unsafe fn start() {
    const FIRST_REGION: usize = 1 << 20;
    let ram = board::spare_ram();
    // SAFETY: nothing else uses the spare RAM, and the two parts do not overlap.
    unsafe {
        HEAP.add_region(ram.cast(), FIRST_REGION).expect("a MiB is enough for a region");
        FRAMES.lock().init(ram.cast::<u8>().add(FIRST_REGION), ram.len() - FIRST_REGION);
    }
}

pub struct Board;

// SAFETY: with interrupts masked, nothing else runs on this CPU and the task cannot leave it.
unsafe impl Cpu for Board {
    #[inline(always)]
    fn id() -> usize {
        board::cpu()
    }

    #[inline(always)]
    fn without_interrupts<R>(f: impl FnOnce() -> R) -> R {
        without_interrupts(f)
    }
}

pub struct Frames;

fn whole_frames(len: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(len.checked_next_multiple_of(FRAME)?, align.max(FRAME)).ok()
}

/// No heap lock is held in a source, so it may allocate. It may also be refused.
fn record(bytes: isize) {
    without_interrupts(|| {
        let mut journal = JOURNAL.lock();
        if journal.try_reserve(1).is_ok() {
            journal.push(bytes);
        }
    });
}

// SAFETY: frames are the heap's alone from `acquire` to `release`.
unsafe impl Source for Frames {
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        let frames = whole_frames(layout.size(), layout.align())?;
        let start = without_interrupts(|| FRAMES.lock().allocate_first_fit(frames)).ok()?;
        record(layout.size() as isize);
        Some(start)
    }

    unsafe fn release(&self, start: NonNull<u8>, len: usize) {
        let frames = whole_frames(len, FRAME).expect("it was acquired");
        // SAFETY: these are the frames of one acquisition, which nothing uses any more.
        without_interrupts(|| unsafe { FRAMES.lock().deallocate(start, frames) });
        record(-(len as isize));
    }
}
