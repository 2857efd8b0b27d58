//! Threads trade blocks while they switch, drain, trim and exit, on the real locks and the real
//! thread-local caches. `cargo xtask tsan` runs this under ThreadSanitizer.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::AcqRel};
use std::thread;

use hakmem_core::heap::{
    Caches, Classifier, Config, Cpu, Geometry, Lock, Order, SmpHeap, Source, Spin,
};
use hakmem_core::{SharedHeap, Small};
use hakmem_std::Hakmem;

const THREADS: usize = 4;
const GENERATIONS: usize = 3;
const STEPS: usize = 6000;

/// What a block starts with. Its last byte repeats the low byte of its size.
#[derive(Clone, Copy)]
struct Label {
    size: u32,
    pointer_only: bool,
}

/// A heap as the workers use it.
trait Subject: GlobalAlloc + Sync {
    fn malloc(&self, layout: Layout) -> *mut u8;
    /// # Safety
    /// The block came from `malloc`, and is not used again.
    unsafe fn free(&self, block: *mut u8);
    fn disturb(&self, config: Config, trim: bool);
}

macro_rules! subject {
    ($($header:tt)*) => {
        $($header)* {
            fn malloc(&self, layout: Layout) -> *mut u8 {
                self.pointers().alloc(layout)
            }

            unsafe fn free(&self, block: *mut u8) {
                // SAFETY: the contract is the same.
                unsafe { self.pointers().free(block) }.unwrap();
            }

            fn disturb(&self, config: Config, trim: bool) {
                self.configure(config);
                if trim {
                    self.trim();
                }
            }
        }
    };
}
subject!(impl Subject for Hakmem);
subject!(impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> Subject for SharedHeap<G, L, C, S> where Self: Sync);

thread_local!(static CPU: Cell<usize> = const { Cell::new(THREADS) });

struct Threads;

// SAFETY: the threads that run at one time have different numbers.
unsafe impl Cpu for Threads {
    fn id() -> usize {
        CPU.get()
    }

    fn without_interrupts<R>(f: impl FnOnce() -> R) -> R {
        f()
    }
}

fn take(heap: &impl Subject, label: Label) -> *mut u8 {
    let layout = Layout::from_size_align(label.size as usize, align_of::<Label>()).unwrap();
    // SAFETY: the layout has room for the label and one more byte.
    unsafe {
        let block = if label.pointer_only { heap.malloc(layout) } else { heap.alloc(layout) };
        assert!(!block.is_null());
        block.cast::<Label>().write(label);
        block.add(layout.size() - 1).write(label.size as u8);
        block
    }
}

/// # Safety
/// `block` is null, or came from `take` on this heap and is not used again.
unsafe fn give_back(heap: &impl Subject, block: *mut u8) {
    // SAFETY: `take` wrote the label, which says how the block was allocated.
    unsafe {
        let Some(&Label { size, pointer_only }) = block.cast::<Label>().as_ref() else { return };
        let layout = Layout::from_size_align(size as usize, align_of::<Label>()).unwrap();
        assert_eq!(block.add(layout.size() - 1).read(), size as u8);
        if pointer_only { heap.free(block) } else { heap.dealloc(block, layout) }
    }
}

fn work(heap: &impl Subject, mailbox: &[AtomicPtr<u8>], size_bits: usize, mut state: usize) {
    let mut below = |bound: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 8) % bound
    };
    let mut own = [null_mut(); 61];
    for _ in 0..STEPS {
        let bits = below(size_bits).min(below(size_bits)) + 1;
        let label = Label { size: 9 + below(1 << bits) as u32, pointer_only: below(3) == 0 };
        let mut old = std::mem::replace(&mut own[below(61)], take(heap, label));
        // Seldom, because each exchange orders the threads and so hides races.
        if below(47) == 0 {
            old = mailbox[below(mailbox.len())].swap(old, AcqRel);
        }
        // SAFETY: this thread alone has the block now.
        unsafe { give_back(heap, old) };
        if below(499) == 0 {
            let order = [Order::Lifo, Order::Fifo][below(7) % 2];
            let classifier = [Classifier::PageTable, Classifier::Header][below(7) % 2];
            heap.disturb(Config { order, classifier, ..Config::DEFAULT }, below(3) == 0);
        }
    }
    // SAFETY: as above.
    own.into_iter().for_each(|block| unsafe { give_back(heap, block) });
}

fn stress(heap: &'static impl Subject, size_bits: usize) {
    static MAILBOX: [AtomicPtr<u8>; 13] = [const { AtomicPtr::new(null_mut()) }; 13];
    for generation in 0..GENERATIONS {
        let workers: [_; THREADS] = std::array::from_fn(|cpu| {
            thread::spawn(move || {
                CPU.set(cpu);
                work(heap, &MAILBOX, size_bits, generation * THREADS + cpu);
            })
        });
        workers.into_iter().for_each(|worker| worker.join().unwrap());
    }
    // SAFETY: the swap takes each block out of everyone else's reach.
    MAILBOX.iter().for_each(|slot| unsafe { give_back(heap, slot.swap(null_mut(), AcqRel)) });
}

fn main() {
    static KERNEL: SmpHeap<Threads, { THREADS + 1 }> = SmpHeap::new();
    static FIRMWARE: SharedHeap<Small, Spin> = SharedHeap::new();
    let [large, small] = [64 << 20, 256 << 10].map(|len| Vec::leak(vec![0_u8; len]));
    // SAFETY: the regions are leaked, so they are the heaps' for good.
    unsafe {
        KERNEL.add_region(large.as_mut_ptr(), large.len()).unwrap();
        FIRMWARE.add_region(small.as_mut_ptr(), small.len()).unwrap();
    }

    stress(&Hakmem, 23);
    Hakmem.check().unwrap();
    assert_eq!(Hakmem.counters().bytes_in_use, 0);

    stress(&KERNEL, 17);
    // SAFETY: the workers have been joined.
    (0..).map_while(|cpu| KERNEL.cache(cpu)).for_each(|cache| unsafe { KERNEL.drain_gone(cache) });
    KERNEL.check().unwrap();
    assert_eq!(KERNEL.counters().bytes_in_use, 0);

    stress(&FIRMWARE, 9);
    FIRMWARE.check().unwrap();
    assert_eq!(FIRMWARE.counters().bytes_in_use, 0);
}
