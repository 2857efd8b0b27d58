//! The firmware around the sensor rule: a global heap, a second one for DMA, and `malloc` for C.

#![no_std]
#![no_main]

mod stress;

use core::alloc::Layout;
use core::ffi::c_void;

use board::println;
use hakmem_core::heap::{CriticalSection, FirstFit, Fixed, NmiSection, StaticRegion, Wiping};
use hakmem_core::{SharedHeap, Small};

/// Interrupts may allocate from it, and even a non-maskable one may try.
type Heap = SharedHeap<Small, NmiSection>;

static MEMORY: StaticRegion<4096> = StaticRegion::new();
#[global_allocator]
static HEAP: Heap = SharedHeap::new();

/// The backing with the least bookkeeping, for a bank of 2 KiB. Each block is wiped as it is freed.
type DmaHeap = Wiping<SharedHeap<Small<FirstFit, Fixed>, CriticalSection>>;

static DMA_MEMORY: StaticRegion<2048> = StaticRegion::new();
static DMA: DmaHeap = Wiping(SharedHeap::new());

board::entry!(main);

fn main() {
    HEAP.add_static(&MEMORY).expect("the region is new");
    DMA.0.add_static(&DMA_MEMORY).expect("the region is new");
    // A second region, from the linker's symbols: what the smallest board has left.
    let spare = board::spare_ram();
    // SAFETY: nothing else uses the RAM above the statics.
    unsafe { HEAP.add_region(spare.cast(), spare.len().min(3500)) }.expect("there is spare RAM");
    // These three are `#[inline(never)]`, so that only one of their frames is on the stack at a time.
    stress::run();
    sensor::run(&HEAP, |line| println!("script: {line}")).expect("the rule runs");
    checks::tour::run(&HEAP, |line| println!("script: {line}")).expect("the tour runs");
    assert_eq!(HEAP.counters().bytes_in_use, 0);
}

/// For C drivers, which free without a size.
#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut c_void {
    let layout = Layout::from_size_align(size, 8);
    layout.map_or(core::ptr::null_mut(), |layout| HEAP.pointers().alloc(layout).cast())
}

/// # Safety
/// `ptr` is null, or a live block from [`malloc`].
#[unsafe(no_mangle)]
unsafe extern "C" fn free(ptr: *mut c_void) {
    // SAFETY: the pointer is null, or the caller gives up a block of the pointer-only interface.
    unsafe { HEAP.pointers().free(ptr.cast()) }.expect("a driver freed a bad pointer");
}
