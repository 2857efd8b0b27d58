//! Single-owner heaps on one plain region, called directly and with no lock.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

use hakmem_core::{Large, LocalHeap};
use workloads::churn::Churn;

const REGION: usize = 128 << 20;

/// rlsf has a `GlobalAlloc` only behind a lock, which the others would not pay for.
struct Rlsf(UnsafeCell<rlsf::Tlsf<'static, u32, u32, 24, 32>>);

// SAFETY: the calls go to rlsf with the layouts that it asks for. The cell makes the type `!Sync`
// and rlsf calls nothing back, so each `&mut` is the only one.
unsafe impl GlobalAlloc for Rlsf {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { (*self.0.get()).allocate(layout) }.map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above, and the caller's block came from `alloc`.
        unsafe { (*self.0.get()).deallocate(NonNull::new_unchecked(block), layout.align()) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `dealloc`, and the caller vouches for the new size.
        let moved = unsafe {
            let layout = Layout::from_size_align_unchecked(size, layout.align());
            (*self.0.get()).reallocate(NonNull::new_unchecked(block), layout)
        };
        moved.map_or(ptr::null_mut(), NonNull::as_ptr)
    }
}

fn run(heap: &impl GlobalAlloc) {
    let (task, scale) = probe::arguments::<f64>();
    match task.as_str() {
        "mixed" => println!("{}", Churn::mixed().run(heap, (3e6 * scale) as usize)),
        "fill" => workloads::fill::run(heap, REGION),
        _ => panic!("no workload is named {task}"),
    }
}

fn main() {
    let region: &mut [MaybeUninit<u8>] = Box::leak(Box::new_uninit_slice(REGION));
    match probe::subject().as_str() {
        "hakmem" => {
            let heap = LocalHeap::<Large>::new();
            // SAFETY: the region is leaked, and is this heap's alone.
            unsafe { heap.add_region(region.as_mut_ptr().cast(), REGION) }
                .expect("room for a heap");
            run(&heap);
        }
        "talc" => {
            // SAFETY: the region is leaked, and is this heap's alone.
            let source = unsafe { talc::source::Claim::new(region.as_mut_ptr().cast(), REGION) };
            run(&talc::TalcCell::new(source));
        }
        "rlsf" => {
            let mut tlsf = rlsf::Tlsf::new();
            tlsf.insert_free_block(region);
            run(&Rlsf(UnsafeCell::new(tlsf)));
        }
        other => panic!("no allocator is named {other}"),
    }
}
