//! A list of cached blocks, linked through the blocks, whose capacity can change at any time.

use core::hint::cold_path;
use core::ptr::{NonNull, null_mut, with_exposed_provenance_mut};

use crate::heap::cache::free_list::FreeList;
use crate::heap::config::Order;

/// The most blocks that move under one acquisition of the lock.
pub const MAX_BATCH_LEN: usize = 64;

/// The start of a cached block.
#[repr(C)]
struct Link {
    next: *mut Link,
    /// The last block of the list. It is valid only in the first block of a FIFO list. In the
    /// first block of a [`Batch`], it is the attached batch.
    last: *mut Link,
}

/// Owns linked blocks that have left a bin. Its holder knows their count.
pub struct Batch(NonNull<Link>);

impl Batch {
    #[inline]
    pub fn attach(&mut self, other: Option<Self>) {
        // SAFETY: the batch owns its first block.
        unsafe { (*self.0.as_ptr()).last = other.map_or(null_mut(), |other| other.0.as_ptr()) };
    }

    /// # Safety
    /// This is the first call since [`attach`](Self::attach).
    #[inline]
    pub unsafe fn detach(&mut self) -> Option<Self> {
        // SAFETY: the batch owns its first block, in which `attach` stored a batch or null.
        NonNull::new(unsafe { (*self.0.as_ptr()).last }).map(Self)
    }
}

/// Invariant: `len` blocks are linked from `first`, which is the next to be popped.
#[repr(C)]
pub struct LinkedBin {
    first: *mut Link,
    len: u32,
    /// `capacity` if the fast path is enabled, which implies LIFO order. Otherwise zero, which
    /// fails both a pop and a push.
    fast_limit: u16,
    capacity: u16,
}

impl LinkedBin {
    pub const EMPTY: Self = Self { first: null_mut(), len: 0, fast_limit: 0, capacity: 0 };

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity.into()
    }

    /// Whether the bin has a block, and the next one has the alignment `align`.
    #[inline(always)]
    pub fn has_aligned_block(&self, align: usize) -> bool {
        self.len != 0 && self.first.addr() & (align - 1) == 0
    }

    /// # Safety
    /// `is_fast` is set only in LIFO order.
    #[inline]
    pub unsafe fn resize(&mut self, capacity: usize, is_fast: bool) {
        debug_assert!(self.len() <= capacity && capacity <= u16::MAX.into());
        self.capacity = capacity as u16;
        self.fast_limit = if is_fast { self.capacity } else { 0 };
    }

    /// Links `blocks`, which in either order will pop from the first to the last.
    ///
    /// # Safety
    /// The bin is empty, and has the capacity for `blocks`, which the caller gives up.
    #[inline]
    pub unsafe fn refill(&mut self, blocks: &[usize]) {
        debug_assert!(self.len == 0 && blocks.len() <= self.capacity());
        let Some(&last) = blocks.last() else { return };
        // SAFETY: every block has the size and alignment of a `Link`.
        unsafe {
            for block in blocks.iter().rev().map(|&it| with_exposed_provenance_mut::<Link>(it)) {
                (*block).next = core::mem::replace(&mut self.first, block);
            }
            (*self.first).last = with_exposed_provenance_mut(last);
        }
        self.len = blocks.len() as u32;
    }

    /// Removes the next `len` blocks.
    ///
    /// # Safety
    /// The bin is in LIFO order, and `len` is in `1..=self.len()`.
    #[inline]
    pub unsafe fn split_batch(&mut self, len: usize) -> Batch {
        // SAFETY: the bin has that many blocks.
        unsafe {
            let first = self.remove_first(Order::Lifo);
            (1..len).for_each(|_| _ = self.remove_first(Order::Lifo));
            Batch(first.cast())
        }
    }

    /// # Safety
    /// The bin is empty and in LIFO order. `batch` has `len` blocks of its class, which is at most
    /// its capacity unless the blocks are only removed.
    #[inline]
    pub unsafe fn adopt_batch(&mut self, batch: Batch, len: usize) {
        debug_assert!(self.len == 0);
        (self.first, self.len) = (batch.0.as_ptr(), len as u32);
    }

    /// # Safety
    /// The bin is not empty, and is in `order`.
    #[inline(always)]
    unsafe fn remove_first(&mut self, order: Order) -> NonNull<u8> {
        let block = self.first;
        self.len -= 1;
        // SAFETY: `block` is in the list, and so is its successor if any block remains.
        unsafe {
            self.first = (*block).next;
            if order == Order::Fifo && self.len != 0 {
                (*self.first).last = (*block).last;
            }
            NonNull::new_unchecked(block.cast())
        }
    }

    /// # Safety
    /// The bin is in `order` and not full, and the caller gives up `block`.
    #[inline(always)]
    unsafe fn insert(&mut self, order: Order, block: NonNull<u8>) {
        let (block, first, len) = (block.as_ptr().cast::<Link>(), self.first, self.len);
        self.len = len + 1;
        // SAFETY: every block has the size and alignment of a `Link`.
        unsafe {
            (*block).next = first;
            if order == Order::Fifo && len != 0 {
                (*(*first).last).next = block;
            } else {
                self.first = block;
            }
            if order == Order::Fifo {
                (*self.first).last = block;
            }
        }
    }
}

// SAFETY: every removal unlinks its block, and `len` bounds every walk.
unsafe impl FreeList for LinkedBin {
    #[inline(always)]
    fn pop_fast(&mut self, _: bool) -> Option<NonNull<u8>> {
        if self.len.wrapping_sub(1) >= self.fast_limit.into() {
            cold_path();
            return None;
        }
        // SAFETY: `len` and `fast_limit` are not zero.
        Some(unsafe { self.remove_first(Order::Lifo) })
    }

    #[inline(always)]
    unsafe fn push_fast(&mut self, block: NonNull<u8>, _: bool) -> bool {
        if self.len >= self.fast_limit.into() {
            cold_path();
            return false;
        }
        // SAFETY: `fast_limit` exceeds `len`, and the caller gives up `block`.
        unsafe { self.insert(Order::Lifo, block) };
        true
    }

    #[inline]
    unsafe fn pop(&mut self, order: Order) -> Option<NonNull<u8>> {
        // SAFETY: the bin is in `order`.
        (self.len != 0).then(|| unsafe { self.remove_first(order) })
    }

    #[inline]
    unsafe fn push(&mut self, order: Order, block: NonNull<u8>) -> bool {
        // SAFETY: the bin is in `order`, and the caller gives up `block`.
        (self.len < self.capacity.into()).then(|| unsafe { self.insert(order, block) }).is_some()
    }

    /// Removes the blocks that would be popped next.
    #[inline]
    unsafe fn remove_batch(
        &mut self,
        order: Order,
        count: usize,
        take: impl FnOnce(&[*mut u8]),
    ) -> usize {
        if count == 1 {
            // SAFETY: the bin is in `order`, and has a block.
            take(&[unsafe { self.remove_first(order) }.as_ptr()]);
            return 1;
        }
        let mut buffer = [null_mut(); MAX_BATCH_LEN];
        let blocks = &mut buffer[..count.min(MAX_BATCH_LEN)];
        // SAFETY: the bin is in `order`, and has at least `count` blocks.
        blocks.fill_with(|| unsafe { self.remove_first(order) }.as_ptr());
        take(blocks);
        blocks.len()
    }

    #[inline]
    unsafe fn reset(&mut self) {
        *self = Self::EMPTY;
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.len as usize
    }

    fn blocks(&self) -> impl Iterator<Item = *mut u8> + Clone {
        let mut block = self.first;
        (0..self.len).map(move |index| {
            if index != 0 {
                // SAFETY: `block` is in the list, which stays borrowed.
                block = unsafe { (*block).next };
            }
            block.cast()
        })
    }
}
