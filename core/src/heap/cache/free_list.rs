//! What a cache asks of the container that holds the free blocks of one class.

use core::ptr::NonNull;

use crate::heap::config::Order;

/// # Safety
/// Each block that is pushed is returned by at most one pop or removal, and no other pointer is.
pub unsafe trait FreeList {
    /// Fails unless the fast path is enabled. `supports_fifo` is constant, and lets a heap whose
    /// order is fixed omit the code for the other.
    fn pop_fast(&mut self, supports_fifo: bool) -> Option<NonNull<u8>>;

    /// Returns whether the list took `block`.
    ///
    /// # Safety
    /// `block` is of the list's class. If it is taken, the caller gives it up.
    unsafe fn push_fast(&mut self, block: NonNull<u8>, supports_fifo: bool) -> bool;

    /// Pops even if the fast path is disabled.
    ///
    /// # Safety
    /// `order` is the list's.
    unsafe fn pop(&mut self, order: Order) -> Option<NonNull<u8>>;

    /// Pushes even if the fast path is disabled.
    ///
    /// # Safety
    /// As for `push_fast`, and `order` is the list's.
    unsafe fn push(&mut self, order: Order, block: NonNull<u8>) -> bool;

    /// Removes between one and `count` blocks, passes them to `take`, and returns their count.
    ///
    /// # Safety
    /// `order` is the list's, and `count` is in `1..=len`.
    unsafe fn remove_batch(
        &mut self,
        order: Order,
        count: usize,
        take: impl FnOnce(&[*mut u8]),
    ) -> usize;

    /// Disables the fast path, and gives up any capacity.
    ///
    /// # Safety
    /// The list is empty, unless its geometry
    /// [drains incrementally](super::backend::CachePolicy::DRAINS_INCREMENTALLY).
    unsafe fn reset(&mut self);

    fn len(&self) -> usize;

    fn blocks(&self) -> impl Iterator<Item = *mut u8> + Clone;

    // The rest is the protocol of `reclaim`. By default, a list has nothing to reclaim.

    /// As `pop_fast`, while another thread may reclaim the list.
    #[inline(always)]
    fn pop_shared(&mut self, supports_fifo: bool) -> Option<NonNull<u8>> {
        self.pop_fast(supports_fifo)
    }

    /// As `push_fast`, while another thread may reclaim the list. It also fails
    /// periodically, so that the owner takes the slow path.
    ///
    /// # Safety
    /// As for `push_fast`.
    #[inline(always)]
    unsafe fn push_shared(&mut self, block: NonNull<u8>, supports_fifo: bool) -> bool {
        // SAFETY: the contract is the same.
        unsafe { self.push_fast(block, supports_fifo) }
    }

    /// About how many blocks `reclaim` would take.
    ///
    /// # Safety
    /// `this` is a list whose owner calls only `pop_shared` and `push_shared` meanwhile.
    unsafe fn count_reclaimable(_this: *mut Self) -> usize {
        0
    }

    /// Disables the fast path.
    ///
    /// # Safety
    /// As for `count_reclaimable`.
    unsafe fn revoke(_this: *mut Self) {}

    /// Passes to `take` the blocks that the owner can no longer pop.
    ///
    /// # Safety
    /// As for `count_reclaimable`. All threads have run a fence since `revoke`. The owner calls
    /// `forget_reclaimed` before any other method that adds or removes blocks.
    unsafe fn reclaim(_this: *mut Self, _take: impl FnMut(&[*mut u8])) {}

    /// # Safety
    /// `order` is the list's.
    #[inline(always)]
    unsafe fn forget_reclaimed(&mut self, _order: Order) {}
}
