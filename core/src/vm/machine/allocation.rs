//! Allocating blocks, and collecting garbage when one does not fit.
//!
//! Every function here may collect, unless it only shrinks a block.

use super::frames::split_live_refs;
use super::state::Machine;
use crate::vm::gc::ObjectHeap;
use crate::vm::memory::Block;
use crate::vm::text_buffer::TextBuffer;
use crate::vm::trap::TrapKind;

/// Clearing this many slots takes about as long as marking an object.
const DEAD_SLOTS_PER_UNIT_OF_WORK: usize = 8;

impl Machine<'_> {
    /// Reallocates `block` to `size` bytes. On failure `block` is unchanged.
    ///
    /// # Safety
    /// `block` must be empty or from this machine, and is invalid on success.
    pub(crate) unsafe fn resize(&mut self, block: Block, size: usize) -> Result<Block, TrapKind> {
        // SAFETY: the caller guarantees `block`, and `size` is non-zero after the first branch.
        unsafe {
            if size == 0 {
                self.heap.free(block);
                return Ok(Block::EMPTY);
            }
            match self.heap.resize_within_threshold(block, size) {
                Some(resized) => Ok(resized),
                None if size > block.size() => self.collect_and_resize(block, size),
                None => Err(TrapKind::OutOfMemory),
            }
        }
    }

    /// # Safety
    /// `size` must not be zero.
    #[cfg_attr(not(compact), inline(always))]
    pub(super) unsafe fn allocate(&mut self, size: usize) -> Result<Block, TrapKind> {
        // SAFETY: the block is empty, and `size` is not zero.
        unsafe {
            match self.heap.resize_within_threshold(Block::EMPTY, size) {
                Some(block) => Ok(block),
                None => self.collect_and_resize(Block::EMPTY, size),
            }
        }
    }

    /// Allocates `count` zeroed elements of `element_size` bytes.
    pub(crate) fn allocate_zeroed(
        &mut self,
        count: u32,
        element_size: usize,
    ) -> Result<Block, TrapKind> {
        // SAFETY: the block is empty.
        unsafe { self.resize_zeroed(Block::EMPTY, (count as usize).saturating_mul(element_size)) }
    }

    /// As [`resize`](Self::resize), and zeroes the new bytes.
    ///
    /// # Safety
    /// As for `resize`.
    pub(super) unsafe fn resize_zeroed(
        &mut self,
        block: Block,
        size: usize,
    ) -> Result<Block, TrapKind> {
        // SAFETY: the caller guarantees `block`, and the new bytes are inside `resized`.
        unsafe {
            let (resized, kept_size) = (self.resize(block, size)?, size.min(block.size()));
            resized.start::<u8>().add(kept_size).write_bytes(0, size - kept_size);
            Ok(resized)
        }
    }

    /// Frees every object that the script can no longer reach, and the buffers of empty arrays.
    pub(crate) fn collect(&mut self) {
        self.collect_until(|_| false);
        // SAFETY: the sweep is finished, and no routine is running.
        unsafe { self.heap.free_empty_buffers(Block::EMPTY) };
        self.release_excess_stack();
        self.heap.reset_threshold();
    }

    /// Collects until `block` can be reallocated to `size` bytes.
    ///
    /// # Safety
    /// As for [`resize`](Self::resize), and `size` must not be zero.
    #[cold]
    unsafe fn collect_and_resize(&mut self, block: Block, size: usize) -> Result<Block, TrapKind> {
        // SAFETY: the caller guarantees `block` and `size`, and `block` is not used after it has
        // been reallocated. Marking follows a finished sweep. An array is pinned, or is `block`,
        // while a caller relies on its capacity.
        unsafe {
            if let Some(hooks) = self.get_incremental_hooks()
                && let Some(resized) = (hooks.step_and_resize)(self, block, size)
            {
                return Ok(resized);
            }
            let mut resized = None;
            let try_resize = |heap: &mut ObjectHeap<'_>| {
                resized = heap.resize_within_threshold(block, size);
                resized.is_some()
            };
            if !self.collect_until(try_resize) {
                resized = self.heap.resize_within_limit(block, size).or_else(|| {
                    self.heap.free_empty_buffers(block);
                    if cfg!(tail_calls) {
                        // Threaded code is only a cache, so it never causes an out-of-memory trap.
                        self.heap.free(self.stack.take_threaded_code());
                    }
                    self.heap.resize_within_limit(block, size)
                });
                self.heap.reset_threshold();
            }
            resized.ok_or(TrapKind::OutOfMemory)
        }
    }

    /// Finishes the collection in progress, and runs a whole one. Stops early, and returns `true`,
    /// if `is_done` does after a sweep step.
    #[inline(always)]
    fn collect_until(&mut self, mut is_done: impl FnMut(&mut ObjectHeap<'_>) -> bool) -> bool {
        let mut has_marked = false;
        loop {
            if self.heap.sweep_step() {
                if is_done(&mut self.heap) {
                    return true;
                }
            } else if has_marked {
                return false;
            } else {
                // A marking that began earlier keeps what has become garbage since.
                has_marked = !self.heap.is_marking();
                // SAFETY: the sweep is finished.
                unsafe { self.mark_all() };
            }
        }
    }

    /// Marks every live object, and charges for the next marking.
    ///
    /// # Safety
    /// The last sweep must be finished.
    #[inline(never)]
    unsafe fn mark_all(&mut self) {
        // SAFETY: the same contract, and every slot is scanned.
        let work = unsafe { self.heap.mark_pending(usize::MAX) + self.mark(usize::MAX, 0) };
        let cost = self.heap.prepay_next_marking(work);
        self.charge_or_defer(cost);
    }

    /// Marks the reference slots from `scanned_count` on, and then at most `max_work` objects and
    /// references. Returns the work done.
    ///
    /// # Safety
    /// As for [`ObjectHeap::finish_marking`], which must have marked the objects in earlier slots.
    #[inline]
    pub(super) unsafe fn mark(&mut self, max_work: usize, scanned_count: usize) -> usize {
        self.substrings.clear();
        self.invalidate_lookups();
        let (live, dead) = split_live_refs(&self.stack, &self.module);
        // SAFETY: `live` and `dead` are disjoint parts of the stack. No slot keeps an unmarked object.
        unsafe {
            // A later frame could read these slots before it writes them.
            (*dead).fill(None);
            let slots = (&*live).get(scanned_count..).unwrap_or_default();
            dead.len() / DEAD_SLOTS_PER_UNIT_OF_WORK + self.heap.finish_marking(slots, max_work)
        }
    }

    /// Empties the text buffer, and frees its block.
    pub(crate) fn discard_text(&mut self) {
        let text = core::mem::replace(&mut self.text, TextBuffer::EMPTY);
        // SAFETY: the block is from this heap, and nothing points to it now.
        unsafe { self.heap.free(text.block()) };
    }
}
