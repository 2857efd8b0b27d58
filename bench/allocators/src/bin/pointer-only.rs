//! The workloads on `Hakmem`'s pointer-only interface, which is never told an old block's size.

use std::alloc::{GlobalAlloc, Layout};

use hakmem_std::Hakmem;

struct PointerOnly;

#[global_allocator]
static HEAP: PointerOnly = PointerOnly;

// SAFETY: every block comes from `pointers()`, with the layout asked for, and goes back to it. A
// refused pointer aborts, because an allocator must not unwind.
unsafe impl GlobalAlloc for PointerOnly {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Hakmem.pointers().alloc(layout)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller gives up a block from `alloc`.
        unsafe { Hakmem.pointers().free(block) }.unwrap_or_else(|_| std::process::abort());
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller gives up a block from `alloc`, and vouches for the new size.
        let moved = unsafe {
            Hakmem
                .pointers()
                .realloc(block, Layout::from_size_align_unchecked(size, layout.align()))
        };
        moved.unwrap_or_else(|_| std::process::abort())
    }
}

fn main() {
    workloads::main();
}
