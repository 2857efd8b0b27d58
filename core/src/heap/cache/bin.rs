//! A slot array of free blocks of one class, used as a stack or as a ring.

use core::hint::cold_path;
use core::marker::PhantomPinned;
use core::mem::{replace, take};
use core::ptr::{NonNull, null_mut};
use core::slice;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::free_list::FreeList;
use crate::heap::config::Order;
use crate::heap::sync::{ConstAtomicU16, ConstAtomicU32, light_fence};

/// How a bin has missed since it was last reset.
#[derive(Clone, Copy)]
pub struct MissHistory {
    refill_count: u8,
    /// How many times in a row it was empty, or if negative, full.
    trend: i8,
}

impl MissHistory {
    pub const EMPTY: Self = Self { refill_count: 0, trend: 0 };

    #[inline]
    pub fn record_empty(&mut self) {
        self.refill_count = self.refill_count.saturating_add(1);
        self.trend = self.trend.max(0).saturating_add(1);
    }

    #[inline]
    pub fn record_full(&mut self) {
        self.trend = self.trend.min(0).saturating_sub(1);
    }

    /// The count of refills before the one just recorded.
    #[inline]
    pub fn refill_count(self) -> u32 {
        u32::from(self.refill_count).saturating_sub(1)
    }

    /// Whether blocks are flowing one way, as they do through a producer or a consumer.
    #[inline]
    pub fn is_streaming(self) -> bool {
        self.trend.unsigned_abs() > 4
    }
}

/// One in this many shared pushes to a bin fails. A thread whose calls all hit its cache would
/// otherwise never take the slow path, which reads the clock and purges.
const SLOW_PATH_INTERVAL: u32 = 1024;

/// What a shared push adds to [`Bin::count`], whose top bit is then set at that interval.
const SHARED_INCREMENT: u32 = 1 + (1 << 31) / SLOW_PATH_INTERVAL;

/// The caller of a pop or a push.
#[derive(Clone, Copy, PartialEq)]
enum Path {
    Slow,
    Fast,
    /// The fast path, while another thread may reclaim the bin.
    Shared,
}

/// ```text
/// stack   sentinel | oldest .. newest | . . . . .        `top` repeats the newest
///                    0                  count     capacity
/// ring    sentinel | .. newest | . . . . | oldest ..     wraps at `capacity`
///                                          head
/// ```
/// The fast path compares `count` with a limit for each order. A limit is `capacity` if the fast
/// path may use that order. Otherwise it is zero, which fails both a pop and a push. The blocks
/// themselves are never read or written.
#[repr(C)]
pub struct Bin {
    /// The next block of a stack, here to save a dependent load. Otherwise null.
    top: *mut u8,
    /// The low half is the count of blocks: at most `capacity`, or all ones during a shared pop.
    /// The high half counts shared pushes until the slow path clears it.
    count: ConstAtomicU32,
    stack_limit: ConstAtomicU16,
    ring_limit: ConstAtomicU16,
    /// Below `capacity` in a ring that has one. Otherwise zero.
    head: u16,
    /// There are this many slots after the sentinel.
    capacity: u16,
    /// This many of the oldest blocks have been [reclaimed](super::reclaim).
    reclaimed_count: u16,
    pub misses: MissHistory,
    /// Makes `&mut Self` not exclusive, as a reclaimer accesses the bin during the fast path.
    aliased: PhantomPinned,
    /// The sentinel slot, which lets a pop load the block below the top without a test.
    slots: *mut *mut u8,
}

impl Bin {
    #[allow(clippy::declare_interior_mutable_const, reason = "it only initialises new bins")]
    pub const EMPTY: Self = Self {
        top: null_mut(),
        count: ConstAtomicU32::new(0),
        stack_limit: ConstAtomicU16::new(0),
        ring_limit: ConstAtomicU16::new(0),
        reclaimed_count: 0,
        aliased: PhantomPinned,
        head: 0,
        capacity: 0,
        misses: MissHistory::EMPTY,
        slots: null_mut(),
    };

    #[inline(always)]
    fn slot(&mut self, index: usize) -> *mut *mut u8 {
        self.slots.wrapping_add(index).wrapping_add(1)
    }

    #[inline(always)]
    fn get_count(&self) -> u32 {
        (self.count.load(Relaxed) as u16).into()
    }

    /// The value of `count` that a pop or a push of `path` updates.
    #[inline(always)]
    fn load_count(&self, path: Path) -> u32 {
        if path == Path::Slow { self.get_count() } else { self.count.load(Relaxed) }
    }

    /// If `is_shared`, this publishes the blocks and the slots to a reclaimer.
    #[inline(always)]
    fn set_count(&self, count: u32, is_shared: bool) {
        self.count.store(count, if is_shared { Release } else { Relaxed });
    }

    /// The capacity if `path` may use the bin in `order`, and otherwise zero.
    #[inline(always)]
    fn get_limit(&self, order: Order, path: Path) -> u16 {
        match (path, order) {
            (Path::Slow, _) => self.capacity,
            (_, Order::Lifo) => self.stack_limit.load(Relaxed),
            (_, Order::Fifo) => self.ring_limit.load(Relaxed),
        }
    }

    /// # Safety
    /// For `Path::Slow`, `order` is the bin's.
    #[inline(always)]
    unsafe fn pop_in(&mut self, order: Order, path: Path) -> Option<NonNull<u8>> {
        let (count, is_shared) = (self.load_count(path), path == Path::Shared);
        let remaining = count.wrapping_sub(1);
        if is_shared {
            // A ring's pop moves `head` too, so it hides all the blocks from a reclaimer.
            self.set_count(if order == Order::Lifo { remaining } else { u32::MAX }, true);
            light_fence(SeqCst);
        }
        let (remaining_count, limit) = (remaining as u16, self.get_limit(order, path));
        if remaining_count >= limit {
            cold_path();
            if is_shared {
                self.set_count(count, true);
            }
            return None;
        }
        // SAFETY: the bin is in `order`, and not empty. The slot below the top of a stack holds a
        // block, or is the sentinel.
        unsafe {
            let block = match order {
                Order::Lifo => replace(&mut self.top, *self.slots.add(remaining_count.into())),
                Order::Fifo => {
                    let head = self.head;
                    self.head = if head + 1 == limit { 0 } else { head + 1 };
                    *self.slot(head.into())
                }
            };
            if !(is_shared && order == Order::Lifo) {
                self.set_count(remaining, is_shared);
            }
            Some(NonNull::new_unchecked(block))
        }
    }

    /// # Safety
    /// As for `pop_in`.
    #[inline(always)]
    unsafe fn push_in(&mut self, order: Order, path: Path, block: NonNull<u8>) -> bool {
        let (old_word, limit) = (self.load_count(path), self.get_limit(order, path));
        let new_word =
            old_word.wrapping_add(if path == Path::Shared { SHARED_INCREMENT } else { 1 });
        // A shared empty cache may show another thread's pop, where the new count would wrap to zero.
        if (new_word as i32) < 0 || old_word as u16 >= limit {
            cold_path();
            return false;
        }
        let count = usize::from(old_word as u16);
        let index = match (order, usize::from(self.head) + count) {
            (Order::Lifo, _) => count,
            (Order::Fifo, tail) => tail.checked_sub(limit.into()).unwrap_or(tail),
        };
        // SAFETY: `index < limit`, which is the capacity.
        unsafe { *self.slot(index) = block.as_ptr() };
        self.set_count(new_word, path == Path::Shared);
        // Last, or the compiler shares this tail with the ring's and the stack pays a jump.
        if order == Order::Lifo {
            self.top = block.as_ptr();
        }
        true
    }

    #[inline(always)]
    fn pop_any_order(&mut self, path: Path, supports_fifo: bool) -> Option<NonNull<u8>> {
        debug_assert!(path != Path::Slow);
        // SAFETY: the fast path's limit is zero for an order that is not the bin's.
        unsafe {
            if let Some(block) = self.pop_in(Order::Lifo, path) {
                return Some(block);
            }
            cold_path();
            if supports_fifo { self.pop_in(Order::Fifo, path) } else { None }
        }
    }

    #[inline(always)]
    fn push_any_order(&mut self, path: Path, block: NonNull<u8>, supports_fifo: bool) -> bool {
        debug_assert!(path != Path::Slow);
        // SAFETY: as in `pop_any_order`.
        unsafe {
            if self.push_in(Order::Lifo, path, block) {
                return true;
            }
            cold_path();
            supports_fifo && self.push_in(Order::Fifo, path, block)
        }
    }

    /// Unlike `len`, this is safe to read in the fast path. It is also true of a bin whose blocks
    /// have been reclaimed, where a pop then fails.
    #[inline(always)]
    pub fn may_have_blocks(&self) -> bool {
        self.get_count() != 0
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity.into()
    }

    /// # Safety
    /// The bin has no capacity.
    #[inline(always)]
    pub unsafe fn slots_mut(&mut self) -> &mut *mut *mut u8 {
        debug_assert!(self.capacity == 0);
        &mut self.slots
    }

    /// Sets the capacity, and enables the fast path for `fast_order` only.
    ///
    /// # Safety
    /// The bin has exclusive use of an initialised sentinel and `capacity` slots, and no more
    /// blocks than that. A ring is empty. `fast_order` is `None` or the bin's order.
    #[inline]
    pub unsafe fn resize(&mut self, capacity: usize, fast_order: Option<Order>) {
        debug_assert!(self.len() <= capacity && capacity < u16::MAX.into());
        self.head = 0;
        self.capacity = capacity as u16;
        let get_limit = |order| if fast_order == Some(order) { capacity as u16 } else { 0 };
        self.stack_limit.store(get_limit(Order::Lifo), Relaxed);
        self.ring_limit.store(get_limit(Order::Fifo), Relaxed);
    }

    /// Calls `fill` on `count` slots. The blocks will pop from the last slot to the first.
    ///
    /// # Safety
    /// The bin is empty and in `order`, and `count` is in `1..=capacity`. `fill` writes blocks to
    /// a suffix of the slots and returns its length.
    #[inline]
    pub unsafe fn refill(
        &mut self,
        order: Order,
        count: usize,
        fill: impl FnOnce(&mut [*mut u8]) -> usize,
    ) {
        debug_assert!(self.len() == 0 && 0 < count && count <= self.capacity());
        let first = self.slot(0);
        // SAFETY: the slots are within the capacity, and `fill` writes before it reads.
        let filled_count = fill(unsafe { slice::from_raw_parts_mut(first, count) });
        debug_assert!(filled_count <= count);
        // SAFETY: the last `filled_count` of those slots are filled, and move to the front.
        let blocks = unsafe {
            if filled_count < count {
                first.copy_from(first.add(count - filled_count), filled_count);
            }
            slice::from_raw_parts_mut(first, filled_count)
        };
        match order {
            Order::Lifo => self.top = blocks.last().copied().unwrap_or(null_mut()),
            Order::Fifo => blocks.reverse(),
        }
        self.head = 0;
        self.set_count(filled_count as u32, false);
    }
}

// SAFETY: `count` and `head` delimit the slots that hold blocks, and every removal updates them.
unsafe impl FreeList for Bin {
    #[inline(always)]
    fn pop_fast(&mut self, supports_fifo: bool) -> Option<NonNull<u8>> {
        self.pop_any_order(Path::Fast, supports_fifo)
    }

    #[inline(always)]
    unsafe fn push_fast(&mut self, block: NonNull<u8>, supports_fifo: bool) -> bool {
        self.push_any_order(Path::Fast, block, supports_fifo)
    }

    #[inline]
    unsafe fn pop(&mut self, order: Order) -> Option<NonNull<u8>> {
        // SAFETY: the contract is the same.
        unsafe { self.pop_in(order, Path::Slow) }
    }

    #[inline]
    unsafe fn push(&mut self, order: Order, block: NonNull<u8>) -> bool {
        // SAFETY: the contract is the same.
        unsafe { self.push_in(order, Path::Slow, block) }
    }

    /// Removes the oldest. A ring stops where it wraps.
    #[inline]
    unsafe fn remove_batch(
        &mut self,
        order: Order,
        count: usize,
        take: impl FnOnce(&[*mut u8]),
    ) -> usize {
        debug_assert!(0 < count && count <= self.len());
        let (head, count) = match order {
            Order::Lifo => (0, count),
            Order::Fifo => (self.head.into(), count.min(self.capacity() - usize::from(self.head))),
        };
        let oldest = self.slot(head);
        // SAFETY: these slots hold blocks, and end before the wrap.
        take(unsafe { slice::from_raw_parts(oldest, count) });
        self.set_count(self.get_count() - count as u32, false);
        match order {
            Order::Lifo if self.get_count() == 0 => self.top = null_mut(),
            // SAFETY: the remaining blocks follow the removed ones.
            Order::Lifo => unsafe {
                oldest.copy_from(oldest.add(count), self.get_count() as usize)
            },
            Order::Fifo if head + count == self.capacity() => self.head = 0,
            Order::Fifo => self.head += count as u16,
        }
        count
    }

    #[inline]
    unsafe fn reset(&mut self) {
        // SAFETY: the bin is empty.
        unsafe { self.resize(0, None) };
        self.misses = MissHistory::EMPTY;
    }

    #[inline]
    fn len(&self) -> usize {
        (self.get_count() as usize).wrapping_sub(self.reclaimed_count.into())
    }

    fn blocks(&self) -> impl Iterator<Item = *mut u8> + Clone {
        let first = self.slots.wrapping_add(1);
        let (head, capacity) = (usize::from(self.head), self.capacity());
        (head + usize::from(self.reclaimed_count)..head + self.get_count() as usize).map(
            move |index| {
                // SAFETY: `count` slots from the head on hold blocks, and the bin stays borrowed.
                unsafe { *first.add(if index < capacity { index } else { index - capacity }) }
            },
        )
    }

    #[inline(always)]
    fn pop_shared(&mut self, supports_fifo: bool) -> Option<NonNull<u8>> {
        self.pop_any_order(Path::Shared, supports_fifo)
    }

    #[inline(always)]
    unsafe fn push_shared(&mut self, block: NonNull<u8>, supports_fifo: bool) -> bool {
        self.push_any_order(Path::Shared, block, supports_fifo)
    }

    unsafe fn count_reclaimable(this: *mut Self) -> usize {
        // SAFETY: of these fields, the fast path writes only the atomic one.
        unsafe {
            if (*this).capacity == 0 {
                return 0;
            }
            match (*this).count.load(Acquire) as u16 {
                u16::MAX => 0,
                count => count.saturating_sub((*this).reclaimed_count).into(),
            }
        }
    }

    unsafe fn revoke(this: *mut Self) {
        // SAFETY: the fields are atomic.
        unsafe {
            (*this).stack_limit.store(0, Relaxed);
            (*this).ring_limit.store(0, Relaxed);
        }
    }

    unsafe fn reclaim(this: *mut Self, mut take: impl FnMut(&[*mut u8])) {
        // SAFETY: a pop that could still move `head` has hidden the blocks. A push writes only the
        // slot after those that the count showed.
        unsafe {
            let count = Self::count_reclaimable(this);
            if count == 0 {
                return;
            }
            let (first, capacity) = ((*this).slots.add(1), usize::from((*this).capacity));
            let start = usize::from((*this).head + (*this).reclaimed_count) % capacity;
            let unwrapped_count = count.min(capacity - start);
            take(slice::from_raw_parts(first.add(start), unwrapped_count));
            take(slice::from_raw_parts(first, count - unwrapped_count));
            (*this).reclaimed_count += count as u16;
        }
    }

    #[inline]
    unsafe fn forget_reclaimed(&mut self, order: Order) {
        let mut remaining = usize::from(take(&mut self.reclaimed_count));
        while remaining != 0 {
            // SAFETY: the bin is in `order`, and still counts the reclaimed blocks.
            remaining -= unsafe { self.remove_batch(order, remaining, |_| ()) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Threads that have no cache share one, where each may see the count of another's failing pop.
    #[test]
    fn a_bin_without_capacity_refuses_at_any_count() {
        for count in [0, 1, 0xFFFF, u32::MAX - 1, u32::MAX] {
            let mut bin = Bin::EMPTY;
            bin.set_count(count, true);
            // SAFETY: the bin has no capacity, so it does not keep the block.
            assert!(!unsafe { bin.push_shared(NonNull::dangling(), true) }, "count {count:#x}");
            assert_eq!(bin.pop_shared(true), None, "count {count:#x}");
        }
    }
}
