//! A function that observes every call to an allocator.

use core::alloc::{GlobalAlloc, Layout};

use super::callback::call_without_unwinding;
use crate::heap::api::allocator::impl_allocator;

/// One call to a [`Hooked`] allocator. Sizes and alignments are those that the caller passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Event {
    /// The block at `address` has been allocated.
    Allocated { address: usize, size: usize, align: usize },
    /// The block at `address` is about to be freed, so this precedes any reuse of the address.
    Freed { address: usize, size: usize },
    /// The block at `old_address` has been resized, and is now at `address`. If it moved, another
    /// task's `Allocated` for `old_address` may be reported first.
    Resized { old_address: usize, old_size: usize, address: usize, size: usize },
    /// An allocation, or a resize to `size`, has failed.
    Refused { size: usize, align: usize },
}

/// An allocator that passes an [`Event`] to the hook `F` for each call to the heap `H`.
///
/// The hook runs in the caller's context with no lock held, so it may inspect the heap. If it
/// allocates from this allocator, it is called recursively. If it panics, the program aborts.
pub struct Hooked<'a, H: ?Sized, F = fn(Event)> {
    heap: &'a H,
    hook: F,
}

impl<'a, H: ?Sized, F: Fn(Event)> Hooked<'a, H, F> {
    /// Reports the calls that are made to `heap` through this allocator.
    pub const fn new(heap: &'a H, hook: F) -> Self {
        Self { heap, hook }
    }

    fn report(&self, event: Event) {
        call_without_unwinding(|| (self.hook)(event));
    }

    fn report_allocation(&self, block: *mut u8, layout: Layout) -> *mut u8 {
        let (size, align) = (layout.size(), layout.align());
        self.report(match block.addr() {
            0 => Event::Refused { size, align },
            address => Event::Allocated { address, size, align },
        });
        block
    }
}

// SAFETY: every method forwards its arguments to the heap, and the hook cannot unwind.
unsafe impl<H: GlobalAlloc + ?Sized, F: Fn(Event)> GlobalAlloc for Hooked<'_, H, F> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.report_allocation(unsafe { self.heap.alloc(layout) }, layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.report_allocation(unsafe { self.heap.alloc_zeroed(layout) }, layout)
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        self.report(Event::Freed { address: ptr.addr(), size: layout.size() });
        // SAFETY: the contract is the same.
        unsafe { self.heap.dealloc(ptr, layout) }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        let block = unsafe { self.heap.realloc(ptr, layout, size) };
        let (old_address, old_size) = (ptr.addr(), layout.size());
        self.report(match block.addr() {
            0 => Event::Refused { size, align: layout.align() },
            address => Event::Resized { old_address, old_size, address, size },
        });
        block
    }
}

impl_allocator!([H: GlobalAlloc + ?Sized, F: Fn(Event)] Hooked<'_, H, F>);
