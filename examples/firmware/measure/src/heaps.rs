//! Each heap, in the same RAM, which also holds its own state.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::UnsafeCell;
use core::ptr::{NonNull, null_mut};

use hakmem_core::SharedHeap;
use hakmem_core::heap::{Geometry, Lock};
use talc::source::Manual;

pub const SCALE: usize = if cfg!(feature = "large") { 10 } else { 1 };
pub const RAM: usize = SCALE * (64 << 10);

pub type Talc = talc::TalcCell<Manual>;
/// Just enough doublings for the region, with 16 lists for each.
pub type Rlsf = Unlocked<rlsf::Tlsf<'static, u16, u16, DOUBLING_COUNT, 16>>;
const DOUBLING_COUNT: usize = RAM.next_power_of_two().ilog2() as usize - 4;
pub type LinkedList = Unlocked<linked_list_allocator::Heap>;

pub struct Unlocked<T>(UnsafeCell<T>);

pub trait Contender: GlobalAlloc + Sized {
    /// # Safety
    /// The bytes are the heap's while it is used.
    unsafe fn on(start: *mut u8, len: usize) -> Self;

    /// Runs `work` on a fresh heap. It must not come back here.
    fn with_fresh<R>(work: impl FnOnce(&Self) -> R) -> R {
        let ram = board::spare_ram();
        let start = ram.cast::<u8>().map_addr(|address| address.next_multiple_of(64));
        assert!(ram.len() >= RAM + 64);
        // SAFETY: one heap at a time uses the spare RAM.
        work(&unsafe { Self::on(start, RAM - size_of::<Self>()) })
    }
}

impl<G: Geometry, L: Lock> Contender for SharedHeap<G, L> {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        let heap = Self::new();
        // SAFETY: the contract is the same.
        unsafe { heap.add_region(start, len) }.expect("the region is big enough");
        heap
    }
}

impl Contender for Talc {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        let heap = Self::new(Manual);
        // SAFETY: the contract is the same.
        unsafe { heap.claim(start, len) }.expect("the region is big enough");
        heap
    }
}

impl Contender for Rlsf {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        let mut pool = rlsf::Tlsf::new();
        let bytes = NonNull::slice_from_raw_parts(NonNull::new(start).expect("RAM"), len);
        // SAFETY: the contract is the same.
        unsafe { pool.insert_free_block_ptr(bytes) }.expect("the region is big enough");
        Self(UnsafeCell::new(pool))
    }
}

impl Contender for LinkedList {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        // SAFETY: the contract is the same.
        Self(UnsafeCell::new(unsafe { linked_list_allocator::Heap::new(start, len) }))
    }
}

// SAFETY: the cell keeps the heap to one thread, and each call passes its contract on.
unsafe impl GlobalAlloc for Rlsf {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe { &mut *self.0.get() }.allocate(layout).map_or(null_mut(), NonNull::as_ptr)
    }

    #[inline(always)]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe { (*self.0.get()).deallocate(NonNull::new_unchecked(ptr), layout.align()) }
    }
}

// SAFETY: as for `Rlsf`.
unsafe impl GlobalAlloc for LinkedList {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe { &mut *self.0.get() }.allocate_first_fit(layout).map_or(null_mut(), NonNull::as_ptr)
    }

    #[inline(always)]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe { (*self.0.get()).deallocate(NonNull::new_unchecked(ptr), layout) }
    }
}

struct Refusing;

/// talc links `alloc`, which wants a global allocator. Nothing calls it.
#[global_allocator]
static UNUSED: Refusing = Refusing;

// SAFETY: it hands nothing out.
unsafe impl GlobalAlloc for Refusing {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}
