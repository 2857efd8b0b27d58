//! What the programs in `src/bin` share. Each makes its subject reachable in full, and is weighed
//! against `baseline`. None is ever run.

#![no_std]

use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;

// For its `critical-section` implementation.
use cortex_m as _;

/// A value that the optimiser knows nothing about.
#[inline(always)]
pub fn unknown<T: Copy>() -> T {
    // SAFETY: the programs are never run.
    unsafe { black_box(core::ptr::dangling::<T>()).read_volatile() }
}

/// Names the program's body, which follows calls to what any firmware links anyway.
#[macro_export]
macro_rules! program {
    ($body:block) => {
        #[unsafe(no_mangle)]
        extern "C" fn _start() {
            $crate::use_memory_functions();
            $body
        }
    };
}

/// `memcpy`, `memmove`, `memset` and `memcmp`, in each alignment that the Arm ABI has a name for.
#[inline(never)]
pub fn use_memory_functions() {
    fn of<T>() {
        // SAFETY: the programs are never run.
        unsafe {
            unknown::<*mut T>().copy_from_nonoverlapping(unknown(), unknown());
            unknown::<*mut T>().copy_from(unknown(), unknown());
            unknown::<*mut T>().write_bytes(0, unknown());
            unknown::<*mut T>().write_bytes(unknown(), unknown());
        }
    }
    of::<u8>();
    of::<u32>();
    of::<u64>();
    black_box(unknown::<&[u8]>() == unknown::<&[u8]>());
}

/// Links the four functions that `#[global_allocator]` does.
#[inline(always)]
pub fn use_heap<H: GlobalAlloc + Sync>(heap: &'static H) {
    black_box::<&dyn GlobalAlloc>(heap);
}

/// An allocator that weighs next to nothing.
pub struct Elsewhere;

// SAFETY: the program is never run.
unsafe impl GlobalAlloc for Elsewhere {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unknown::<fn(Layout) -> *mut u8>()(layout)
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        unknown::<fn(*mut u8, Layout)>()(ptr, layout);
    }
}

/// talc links `alloc`, which wants one. Nothing calls it.
#[global_allocator]
static UNUSED: Elsewhere = Elsewhere;

/// Gives a peer that has no lock the critical section that Hakmem's heaps are weighed with.
pub struct Locked<T>(pub core::cell::UnsafeCell<T>);

// SAFETY: `with` is the only way in.
unsafe impl<T> Sync for Locked<T> {}

impl<T> Locked<T> {
    pub const fn new(heap: T) -> Self {
        Self(core::cell::UnsafeCell::new(heap))
    }

    #[inline(always)]
    pub fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the section keeps others out, and no program nests.
        critical_section::with(|_| f(unsafe { &mut *self.0.get() }))
    }
}

/// A peer's two calls. `realloc` is the one that `GlobalAlloc` provides, the smallest there is.
pub trait Peer {
    fn alloc(&mut self, layout: Layout) -> Option<core::ptr::NonNull<u8>>;

    /// # Safety
    /// As for `GlobalAlloc::dealloc`.
    unsafe fn free(&mut self, block: core::ptr::NonNull<u8>, layout: Layout);
}

// SAFETY: each call passes its contract on.
unsafe impl<T: Peer> GlobalAlloc for Locked<T> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.with(|heap| heap.alloc(layout)).map_or(core::ptr::null_mut(), |block| block.as_ptr())
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block of this layout.
        self.with(|heap| unsafe { heap.free(core::ptr::NonNull::new_unchecked(ptr), layout) });
    }
}

macro_rules! peer {
    ($type:ty, |$heap:ident, $block:ident, $layout:ident| $alloc:expr, $free:expr) => {
        impl Peer for $type {
            #[allow(unused_unsafe)]
            fn alloc(&mut self, $layout: Layout) -> Option<core::ptr::NonNull<u8>> {
                let $heap = self;
                // SAFETY: `GlobalAlloc` passes no empty layout.
                unsafe { $alloc }
            }

            unsafe fn free(&mut self, $block: core::ptr::NonNull<u8>, $layout: Layout) {
                let $heap = self;
                // SAFETY: the contract is the same.
                unsafe { $free }
            }
        }
    };
}

pub type Talc = talc::base::Talc<talc::source::Manual, talc::DefaultBinning>;
pub type Rlsf = rlsf::Tlsf<'static, u16, u16, 14, 16>;

peer!(Talc, |heap, block, layout| heap.allocate(layout), heap.deallocate(block.as_ptr(), layout));
peer!(Rlsf, |heap, block, layout| heap.allocate(layout), heap.deallocate(block, layout.align()));
peer!(
    linked_list_allocator::Heap,
    |heap, block, layout| heap.allocate_first_fit(layout).ok(),
    heap.deallocate(block, layout)
);

/// Linked only if something can panic, which is how the report knows.
#[inline(never)]
fn a_panic_is_possible() -> ! {
    loop {
        black_box(());
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    a_panic_is_possible()
}
