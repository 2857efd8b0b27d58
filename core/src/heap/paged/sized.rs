//! The sized interface of [`Large`]: a class from the layout, then a pop or a push.

use core::alloc::{GlobalAlloc, Layout};
use core::hint::cold_path;
use core::ptr::NonNull;

use super::arenas::Request;
use super::geometry::Large;
use super::size_class::{
    Class, MAX_TINY_SIZE, MIN_ALIGN, copy_tiny, find_class, find_middle_class, find_tiny_class,
    last_byte, tiny_class,
};
use super::slow_path::{allocate_with_headroom, is_known_aligned};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::local::Caches;
use crate::heap::lock::Lock;
use crate::heap::source::Source;
use crate::heap::stats::Event;

// SAFETY: a block is in exactly one of a run, a bin and a caller, and a class or a large block is
// at least as large and as aligned as every layout that maps to it.
unsafe impl<const N: usize, L: Lock, C: Caches<Large<N>>, S: Source> GlobalAlloc
    for CachedHeap<Large<N>, L, C, S>
{
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(class) = find_tiny_class(layout)
            && let Some(block) = self.pop(class)
        {
            // SAFETY: the block is from the bin for `layout`.
            return unsafe { self.ensure_aligned(block, layout) };
        }
        cold_path();
        Self::alloc_middle(layout, self)
    }

    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block of `layout`, which determines its class.
        unsafe {
            let block = NonNull::new_unchecked(ptr);
            if let Some(class) = find_tiny_class(layout)
                && self.push(class, block)
            {
                return;
            }
            cold_path();
            Self::dealloc_middle(block, layout, self);
        }
    }

    #[cfg_attr(not(compact), inline(always))]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if let Some(class) = find_tiny_class(layout).filter(|_| layout.align() <= MIN_ALIGN)
            && let Some(block) = self.pop_lifo(class)
        {
            // SAFETY: the block is from the bin for `layout`.
            unsafe { block.write_bytes(0, layout.size()) };
            return block.as_ptr();
        }
        cold_path();
        // SAFETY: the contract is the same.
        unsafe { Self::alloc_zeroed_any(layout, self) }
    }

    #[inline]
    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller guarantees that `new_size` is valid with the old alignment.
        let new = unsafe { Layout::from_size_align_unchecked(new_size, layout.align()) };
        let (old_last, new_last) = (last_byte(layout), last_byte(new));
        if (old_last | new_last) < MAX_TINY_SIZE && layout.align() <= MIN_ALIGN {
            // SAFETY: both layouts are tiny, and the caller gives up the old block.
            unsafe {
                let new_class = tiny_class(new_last);
                if new_class == tiny_class(old_last) {
                    return ptr;
                }
                if let Some(block) = self.pop(new_class) {
                    copy_tiny(ptr, block.as_ptr(), layout.size().min(new_size));
                    self.dealloc(ptr, layout);
                    return block.as_ptr();
                }
            }
        }
        // SAFETY: the contract is the same.
        unsafe { Self::realloc_slow(ptr, layout, new, self) }
    }
}

/// The fast path of the middle classes is out of line, to keep the inlined code short. `heap` is
/// the last parameter so that the others stay in the registers that they arrived in.
impl<const N: usize, L: Lock, C: Caches<Large<N>>, S: Source> CachedHeap<Large<N>, L, C, S> {
    /// # Safety
    /// The caller has popped `block` from the bin for `layout`.
    #[inline(always)]
    unsafe fn ensure_aligned(&self, block: NonNull<u8>, layout: Layout) -> *mut u8 {
        if is_known_aligned(block, layout) {
            return block.as_ptr();
        }
        // SAFETY: the contract is the same.
        unsafe { Self::replace_block(layout, block, self) }
    }

    /// # Safety
    /// As for `ensure_aligned`.
    #[cold]
    #[inline(never)]
    unsafe fn replace_block(layout: Layout, block: NonNull<u8>, heap: &Self) -> *mut u8 {
        // SAFETY: the contract is the same.
        let kept =
            find_class(layout).and_then(|it| unsafe { heap.keep_if_aligned(it, block, layout) });
        kept.map_or_else(|| heap.allocate_slow(Request::sized(layout)), NonNull::as_ptr)
    }

    #[cfg_attr(not(compact), inline(never))]
    fn alloc_middle(layout: Layout, heap: &Self) -> *mut u8 {
        if let Some(class) = find_middle_class(layout)
            && let Some(block) = heap.pop(class)
        {
            // SAFETY: the block is from the bin for `layout`.
            return unsafe { heap.ensure_aligned(block, layout) };
        }
        heap.allocate_slow(Request::sized(layout))
    }

    /// # Safety
    /// As for `GlobalAlloc::alloc_zeroed`.
    #[cfg_attr(not(compact), inline(never))]
    unsafe fn alloc_zeroed_any(layout: Layout, heap: &Self) -> *mut u8 {
        if find_class(layout).is_none() {
            return heap.allocate_slow(Request { zeroed: true, ..Request::sized(layout) });
        }
        // SAFETY: the contract is that of `alloc`, whose block has room for the layout.
        unsafe {
            let block = heap.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    /// Short enough that `__rust_alloc_zeroed` is inlined.
    #[inline(always)]
    fn pop_lifo(&self, class: Class) -> Option<NonNull<u8>> {
        // SAFETY: the closure makes no call to the heap.
        unsafe {
            self.with_fast_state(
                #[inline(always)]
                move |state| state.pop_lifo(C::IS_RECLAIMABLE, class),
            )
        }
    }

    /// # Safety
    /// The caller gives up `block`, which was allocated with `layout`.
    #[cfg_attr(not(compact), inline(never))]
    unsafe fn dealloc_middle(block: NonNull<u8>, layout: Layout, heap: &Self) {
        // SAFETY: the contract is the same, and `layout` determines the class.
        unsafe {
            if let Some(class) = find_middle_class(layout)
                && heap.push(class, block)
            {
                return;
            }
            heap.dealloc_any(block, layout);
        }
    }

    /// # Safety
    /// As for `dealloc_middle`.
    #[cold]
    #[inline(never)]
    unsafe fn dealloc_any(&self, block: NonNull<u8>, layout: Layout) {
        let class = find_class(layout);
        // SAFETY: the caller gives up `block`, which is of `class` or else large. The closure
        // does not call the source.
        unsafe {
            if class.is_none()
                && let Some(span_class) = self.find_cached_class(block.as_ptr())
            {
                return self.push_large(span_class, block);
            }
            self.with_attached_state(|state, may_keep| {
                let event = match class {
                    Some(class) => self.free_in_class(state, class, block, may_keep),
                    None => Event::FreeClass,
                };
                state.count_event(event);
            });
            if class.is_none() {
                let _ = self.backend.free_large(&self.guard_source(), block.as_ptr());
            }
        }
        self.purge_if_due();
    }

    /// # Safety
    /// `ptr` is the caller's block of `layout`. `new` has the same alignment, and is not empty.
    #[cfg_attr(not(compact), inline(never))]
    unsafe fn realloc_slow(ptr: *mut u8, layout: Layout, new: Layout, heap: &Self) -> *mut u8 {
        match (find_class(layout), find_class(new)) {
            (Some(old), Some(new)) if old == new => return ptr,
            (None, None) => {
                // SAFETY: a layout without a class is that of a large block, the caller's.
                if let Some(block) = unsafe { heap.resize_large(ptr, Some(layout.size()), new) } {
                    return block.as_ptr();
                }
            }
            _ => {}
        }
        // SAFETY: both blocks hold the bytes copied, and the caller gives up the old one.
        unsafe {
            let block = allocate_with_headroom(layout.size(), new, |layout| heap.alloc(layout));
            if block.is_null() {
                // The caches are drained now, so a span may have room to grow. Any block can stand
                // in for a smaller one, as a flush takes a block's class from the pagemap.
                let is_resized = heap.backend.resize_span(ptr, new);
                if !is_resized && new.size() > layout.size() {
                    return block;
                }
                heap.backend.has_shrunk_blocks.set();
                return ptr;
            }
            block.copy_from_nonoverlapping(ptr, layout.size().min(new.size()));
            heap.dealloc(ptr, layout);
            block
        }
    }
}
