//! The sized interface of [`Dense`]: a class from the size, then a pop or a push.

use core::alloc::{GlobalAlloc, Layout};
use core::hint::cold_path;
use core::ptr::{NonNull, null_mut};

use super::geometry::Dense;
use super::growth::Block;
use super::request::{Pool, Request};
use super::size_class::{GRANULE, find_class, find_tiny_class, round_up};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::local::Caches;
use crate::heap::cache::state::State;
use crate::heap::lock::Lock;
use crate::heap::source::{Flags, Source};
use crate::heap::stats::Event;

// SAFETY: a block is in exactly one of a span's free memory, a bin and a caller. It has
// `round_up(layout.size())` bytes, which is also the size of its class, and is aligned to a granule.
unsafe impl<L: Lock, C: Caches<Dense>, S: Source> GlobalAlloc for CachedHeap<Dense, L, C, S> {
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(class) = find_tiny_class(layout.size())
            && layout.align() <= GRANULE
            && let Some(block) = self.pop(class)
        {
            return block.as_ptr();
        }
        cold_path();
        Self::alloc_out_of_line(layout, self)
    }

    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block of `layout`, whose size determines its class.
        unsafe {
            let block = NonNull::new_unchecked(ptr);
            if let Some(class) = find_tiny_class(layout.size())
                && self.push(class, block)
            {
                return;
            }
            cold_path();
            Self::free_block(block, layout.size(), self);
        }
    }

    #[inline]
    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.realloc_with(ptr, layout, new_size, Flags::NONE) }
    }
}

/// `heap` is the last parameter so that the others stay in the registers that they arrived in.
impl<L: Lock, C: Caches<Dense>, S: Source> CachedHeap<Dense, L, C, S> {
    #[inline(never)]
    fn alloc_out_of_line(layout: Layout, heap: &Self) -> *mut u8 {
        heap.alloc_with(layout, Flags::NONE)
    }

    /// `layout.size()` is not zero.
    #[inline(always)]
    pub fn alloc_with(&self, layout: Layout, flags: Flags) -> *mut u8 {
        self.pop_block(layout, flags)
            .or_else(|| Some(self.allocate_slow(Request::new(layout, flags))?.start))
            .map_or(null_mut(), NonNull::as_ptr)
    }

    /// The fast path for every class and alignment.
    #[inline(always)]
    fn pop_block(&self, layout: Layout, flags: Flags) -> Option<NonNull<u8>> {
        let class = find_class(layout.size()).filter(|_| Pool::new(flags) == Pool::GENERAL)?;
        let pop_if_aligned = |state: &mut State<Dense>| {
            state.bin(class).has_aligned_block(layout.align()).then(|| state.pop(class))?
        };
        // SAFETY: the closure makes no call to the heap.
        unsafe { self.with_state(pop_if_aligned) }
    }

    /// `request.size` is a result of [`round_up`].
    #[cold]
    #[inline(never)]
    pub(super) fn allocate_slow(&self, request: Request) -> Option<Block> {
        let class = find_class(request.size).filter(|_| Pool::new(request.flags) == Pool::GENERAL);
        // SAFETY: the closure does not call the source, and passes on its own arguments.
        let cached = unsafe {
            self.with_attached_state(|state, may_keep| match class {
                Some(class) => self.allocate_cached(state, class, request, may_keep),
                None => {
                    state.count_event(Event::AllocSize);
                    None
                }
            })
        };
        let block = cached.map(Block::new).or_else(|| self.allocate_uncached(request));
        self.release_idle_memory();
        block
    }

    /// # Safety
    /// The caller gives up `block`, which was allocated for `size` bytes.
    #[inline(never)]
    unsafe fn free_block(block: NonNull<u8>, size: usize, heap: &Self) {
        // SAFETY: the contract is the same, and `size` determines the class.
        unsafe {
            if !find_class(size).is_some_and(|class| heap.push(class, block)) {
                heap.free_block_slow(block, size);
            }
        }
    }

    /// # Safety
    /// As for `free_block`.
    #[cold]
    #[inline(never)]
    unsafe fn free_block_slow(&self, block: NonNull<u8>, size: usize) {
        // SAFETY: the caller gives up `block`. The closure does not call the source.
        unsafe {
            self.with_attached_state(|state, may_keep| match find_class(size) {
                Some(class) => self.free_cached(state, class, block, may_keep),
                None => {
                    state.count_event(Event::FreeClass);
                    self.backend.deallocate(block.as_ptr(), round_up(size));
                }
            });
        }
        self.release_idle_memory();
    }

    /// Frees a block that was allocated with `flags`. If it may be of another pool than the general
    /// one, it bypasses the cache, from which any call could take it.
    ///
    /// # Safety
    /// As for `free_block`.
    #[inline]
    pub unsafe fn dealloc_with(&self, block: NonNull<u8>, size: usize, flags: Flags) {
        // SAFETY: the contract is the same.
        unsafe {
            if Pool::new(flags) == Pool::GENERAL && !flags.may_use_reserve {
                return Self::free_block(block, size, self);
            }
            self.backend.deallocate(block.as_ptr(), round_up(size));
        }
        self.release_idle_memory();
    }

    /// # Safety
    /// As for [`GlobalAlloc::realloc`].
    #[inline(never)]
    pub unsafe fn realloc_with(
        &self,
        ptr: *mut u8,
        layout: Layout,
        new_size: usize,
        flags: Flags,
    ) -> *mut u8 {
        let (block_size, new_block_size) = (round_up(layout.size()), round_up(new_size));
        if new_block_size == block_size {
            return ptr;
        }
        // SAFETY: the caller guarantees that the new layout is valid and not empty, and gives up
        // `ptr`. Both blocks hold the bytes copied.
        unsafe {
            let new = Layout::from_size_align_unchecked(new_size, layout.align());
            let resize_in_place = |is_last_resort| {
                self.backend.with_set(|set| {
                    set.resize(ptr.addr(), block_size, new_block_size, is_last_resort)
                })
            };
            // Copying to a cached block is quicker than taking the lock.
            let cached = (new_size > layout.size()).then(|| self.pop_block(new, flags)).flatten();
            if cached.is_none() && resize_in_place(false) {
                return ptr;
            }
            let block = cached.map_or_else(|| self.alloc_with(new, flags), NonNull::as_ptr);
            if block.is_null() {
                // The refusal has drained the caches, which may have held the next block.
                return if resize_in_place(true) { ptr } else { block };
            }
            block.copy_from_nonoverlapping(ptr, layout.size().min(new_size));
            self.dealloc_with(NonNull::new_unchecked(ptr), layout.size(), flags);
            block
        }
    }
}
