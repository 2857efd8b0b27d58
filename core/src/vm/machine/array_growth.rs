//! Growing a large array over several writes, in a VM that has a collection step size.

use super::state::Machine;
use crate::vm::memory::Block;
use crate::vm::object::{GrowableArray, Kind, MAX_LEN};

impl Machine<'_> {
    /// Whether a new buffer for `capacity` elements of `kind` is to be a [`GrowableArray`]'s.
    #[inline(always)]
    pub(super) fn needs_reserve(&self, kind: Kind, capacity: usize) -> bool {
        self.heap.step_size() != 0 && GrowableArray::is_needed(kind, capacity)
    }

    /// Begins or advances the move of `array`, if it has outgrown `capacity`. Never collects: without
    /// memory for a successor, the array is reallocated when its reserve is full.
    ///
    /// # Safety
    /// `array` must be unprotected, with its copy up to date, and no handle to it may be in use.
    pub(crate) unsafe fn advance_array_growth(
        &mut self,
        array: GrowableArray,
        capacity: usize,
        appended_count: usize,
    ) {
        let (kind, len) = (array.sequence().object().kind(), array.sequence().len());
        array.set_capacity(capacity);
        let block_len = GrowableArray::compute_block_len(kind, 2 * len);
        // SAFETY: the successor is larger than the block of the array. The caller guarantees the
        // rest, and `copy_step` gives up the block that it returns.
        unsafe {
            if len > capacity
                && !array.has_successor()
                && array.compute_max_len() < 2 * len
                && block_len <= MAX_LEN
                && let Some(size) = block_len.checked_mul(kind.element_size())
                && let Some(block) = self.heap.resize_within_limit(Block::EMPTY, size)
            {
                array.set_successor(block);
            }
            if array.has_successor() {
                let (copied_size, old_block) = array.copy_step(appended_count);
                self.heap.free(old_block);
                self.charge_or_defer(copied_size / 8);
            }
        }
    }
}
