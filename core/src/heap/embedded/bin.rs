//! The cached blocks of one class, linked through their first words.

use core::ptr::{NonNull, null_mut};

use crate::heap::cache::free_list::FreeList;
use crate::heap::config::Order;

/// More would keep free extents apart for longer, and save few slow-path calls.
const CAPACITY: u16 = 16;

/// A pop takes the first block in either order, so the order only decides where a push puts one.
/// FIFO mode takes the slow path, and walks to the end of the list.
pub struct ListBin {
    /// Invariant: a list of `count` free blocks, whose last link is null.
    first: *mut u8,
    count: u16,
    /// `CAPACITY` if the fast path is enabled. Otherwise zero, which fails a pop and a push.
    fast_limit: u16,
}

impl ListBin {
    pub const EMPTY: Self = Self { first: null_mut(), count: 0, fast_limit: 0 };

    #[inline(always)]
    pub fn enable_fast_path(&mut self) {
        self.fast_limit = CAPACITY;
    }

    #[inline(always)]
    fn pop_below(&mut self, limit: u16) -> Option<NonNull<u8>> {
        let remaining_count = u32::from(self.count).wrapping_sub(1);
        if remaining_count >= limit.into() {
            return None;
        }
        let block = self.first;
        self.count = remaining_count as u16;
        // SAFETY: the list was not empty, so `block` is a free block that holds a link.
        unsafe {
            self.first = *block.cast();
            Some(NonNull::new_unchecked(block))
        }
    }
}

/// # Safety
/// `link` is a link of a list, and the caller gives `block` to that list.
#[inline(always)]
unsafe fn insert_at(link: *mut *mut u8, block: NonNull<u8>) {
    // SAFETY: every block is large enough and aligned for a pointer.
    unsafe { block.cast().write(link.replace(block.as_ptr())) }
}

// SAFETY: a push links its block once, and a pop unlinks the block that it returns.
unsafe impl FreeList for ListBin {
    #[inline(always)]
    fn pop_fast(&mut self, _: bool) -> Option<NonNull<u8>> {
        self.pop_below(self.fast_limit)
    }

    #[inline(always)]
    unsafe fn push_fast(&mut self, block: NonNull<u8>, _: bool) -> bool {
        let has_room = self.count < self.fast_limit;
        if has_room {
            self.count += 1;
            // SAFETY: the caller gives up `block`.
            unsafe { insert_at(&raw mut self.first, block) };
        }
        has_room
    }

    #[inline(always)]
    unsafe fn pop(&mut self, _: Order) -> Option<NonNull<u8>> {
        self.pop_below(CAPACITY)
    }

    #[cfg_attr(compact, inline(never))]
    #[cfg_attr(not(compact), inline(always))]
    unsafe fn push(&mut self, order: Order, block: NonNull<u8>) -> bool {
        if self.count == CAPACITY {
            return false;
        }
        self.count += 1;
        let mut link = &raw mut self.first;
        // SAFETY: each block of the list starts with a link, and the caller gives up `block`.
        unsafe {
            while order == Order::Fifo && !(*link).is_null() {
                link = (*link).cast();
            }
            insert_at(link, block);
        }
        true
    }

    #[inline]
    unsafe fn remove_batch(&mut self, _: Order, _: usize, take: impl FnOnce(&[*mut u8])) -> usize {
        self.pop_below(CAPACITY).map_or(0, |block| {
            take(&[block.as_ptr()]);
            1
        })
    }

    #[inline(always)]
    unsafe fn reset(&mut self) {
        self.fast_limit = 0;
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.count.into()
    }

    /// It reads a block's link only when it is asked for the next, so a caller can check each block
    /// before anything is read from it.
    fn blocks(&self) -> impl Iterator<Item = *mut u8> + Clone {
        let mut link = &raw const self.first;
        (0..self.count).map(move |_| {
            // SAFETY: the list has `count` blocks, and the bin stays borrowed.
            let block = unsafe { *link };
            link = block.cast();
            block
        })
    }
}
