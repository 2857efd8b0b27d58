//! The sized interface of [`Small`].

use core::alloc::{GlobalAlloc, Layout};
use core::hint::cold_path;
use core::ptr::{NonNull, null_mut};

use super::backing::{Backing, GRANULE, Request};
use super::geometry::Small;
use super::region::round_to_granule;
use super::size_class::{self, Class, find_class};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::local::Caches;
use crate::heap::cache::state::State;
use crate::heap::config::{Gating, Order};
use crate::heap::lock::Lock;
use crate::heap::source::Source;
use crate::heap::stats::Event;

// SAFETY: a block is in exactly one of a region's free memory, a bin and a caller. Its size is that
// of its layout rounded up to the granule, which is also the size of its class.
unsafe impl<B: Backing, F: Gating, L: Lock, C: Caches<Small<B, F>>, S: Source> GlobalAlloc
    for CachedHeap<Small<B, F>, L, C, S>
{
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = match find_class(layout) {
            Some(class) => self.pop(class).or_else(|| Self::pop_slow(class, self)),
            // SAFETY: the size is not zero.
            None => Self::allocate_uncached(unsafe { Request::new(layout) }, self),
        };
        block.map_or(null_mut(), NonNull::as_ptr)
    }

    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block of `layout`, which determines its class.
        unsafe {
            let block = NonNull::new_unchecked(ptr);
            match find_class(layout) {
                Some(class) if self.push(class, block) => {}
                Some(class) => Self::push_slow(block, class, self),
                None => Self::deallocate_uncached(block, Request::new(layout), self),
            }
        }
    }

    #[cfg_attr(not(compact), inline(never))]
    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller guarantees that the new layout is valid and not empty, and gives up
        // `ptr`. Both blocks hold the bytes copied.
        unsafe {
            let resize_in_place = |is_last_resort| {
                let (old, new_size) = (Request::new(layout), round_to_granule(new_size));
                self.backend.resize(ptr.addr(), old, new_size, is_last_resort)
            };
            if resize_in_place(false) {
                return ptr;
            }
            let block = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if block.is_null() {
                // The refusal has drained the cache, which may have held the next block.
                return if resize_in_place(true) { ptr } else { block };
            }
            block.copy_from_nonoverlapping(ptr, layout.size().min(new_size));
            self.dealloc(ptr, layout);
            block
        }
    }
}

/// `heap` is the last parameter, so that the others stay in the registers that they arrived in.
impl<B: Backing, F: Gating, L: Lock, C: Caches<Small<B, F>>, S: Source>
    CachedHeap<Small<B, F>, L, C, S>
{
    /// A build for size omits the copies of the backing that serve only the first region.
    #[cfg_attr(not(compact), inline(never))]
    fn allocate_uncached(request: Request, heap: &Self) -> Option<NonNull<u8>> {
        if !cfg!(compact)
            && request.align == GRANULE
            && let Some(block) = heap.backend.allocate_fast(Request { align: GRANULE, ..request })
        {
            return Some(block);
        }
        Self::allocate_slow(request, heap)
    }

    #[cold]
    #[inline(never)]
    fn allocate_slow(request: Request, heap: &Self) -> Option<NonNull<u8>> {
        let allocate_from_backend = || heap.backend.allocate(request);
        let allocate_from_source = || {
            while heap.can_call_source() && heap.backend.grow(&heap.guard_source(), request) {
                // Another thread may take the new memory first.
                if let Some(block) = allocate_from_backend() {
                    return Some(block);
                }
            }
            None
        };
        let block = allocate_from_backend()
            .or_else(|| heap.allocate_under_pressure(allocate_from_source, allocate_from_backend));
        heap.purge_if_due();
        block
    }

    /// # Safety
    /// The caller gives up `block`, which has the size and alignment of `old`.
    #[cfg_attr(not(compact), inline(never))]
    unsafe fn deallocate_uncached(block: NonNull<u8>, old: Request, heap: &Self) {
        // SAFETY: the contract is the same, and the block is freed only once.
        unsafe {
            if cfg!(compact) || !heap.backend.deallocate_fast(block.addr().get(), old) {
                cold_path();
                heap.backend.deallocate(block.addr().get(), old);
            }
        }
        heap.purge_if_due();
    }

    #[cold]
    #[cfg_attr(not(compact), inline(never))]
    fn pop_slow(class: Class, heap: &Self) -> Option<NonNull<u8>> {
        let pop_block = |state: &mut State<Small<B, F>>, _| {
            let block = state.pop_slow(class);
            match block {
                Some(_) if state.config().count_hits => state.count_event(Event::AllocHit),
                Some(_) => {}
                None if state.is_enabled(class) => state.count_event(Event::AllocRefill),
                None => state.count_event(Event::AllocMask),
            }
            block
        };
        // SAFETY: `pop_block` makes no call to the heap.
        unsafe { heap.with_attached_state(pop_block) }
            .or_else(|| Self::allocate_uncached(size_class::get_request(class), heap))
    }

    /// # Safety
    /// The caller gives up `block`, which is of `class`.
    #[cold]
    #[cfg_attr(not(compact), inline(never))]
    unsafe fn push_slow(block: NonNull<u8>, class: Class, heap: &Self) {
        let push_block = |state: &mut State<Small<B, F>>, may_keep: bool| {
            let (order, count_hits) = (state.order(), state.config().count_hits);
            if !(B::ALLOWS_CACHING && may_keep && state.is_enabled(class)) {
                state.count_event(Event::FreeOther);
                return false;
            }
            // SAFETY: the caller gives up `block`, and the fast path pushes in LIFO order.
            let is_cached = unsafe {
                let bin = state.bin_mut(class);
                if order == Order::Lifo && !count_hits {
                    bin.enable_fast_path();
                }
                state.push_slow(class, block)
            };
            if !is_cached {
                state.count_event(Event::FreeFailure);
            } else if count_hits {
                state.count_event(Event::FreeHit);
            }
            is_cached
        };
        // SAFETY: `push_block` makes no call to the heap, and the block is freed only once.
        unsafe {
            if !heap.with_attached_state(push_block) {
                Self::deallocate_uncached(block, size_class::get_request(class), heap);
            }
        }
    }
}
