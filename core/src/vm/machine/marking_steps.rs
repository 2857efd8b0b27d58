//! One step of an incremental collection.
//!
//! A marking scans the reference slots in order, from the first global to the innermost frame. The
//! write barrier covers the globals that it has passed, and the return barrier the callers. So the
//! last step scans only the innermost frame.

use super::state::Machine;
use crate::vm::memory::Block;
use crate::vm::object::Slot;

impl Machine<'_> {
    /// Runs one step and reallocates `block`, unless either is too late.
    ///
    /// # Safety
    /// As for [`resize`](Self::resize), and `size` must not be zero.
    pub(crate) unsafe fn step_and_resize(
        machine: &mut Machine<'_>,
        block: Block,
        size: usize,
    ) -> Option<Block> {
        if !machine.heap.is_step_sufficient() {
            return None;
        }
        // SAFETY: the caller guarantees `block` and `size`. Marking follows a finished sweep.
        let resized = unsafe {
            if machine.is_stack_moving() {
                // The stack cannot move during an instruction, so end the slice instead.
                machine.progress.is_copy_due = true;
                machine.fuel.take_slice(0);
            } else if !machine.heap.sweep_step() {
                machine.mark_step();
            }
            machine.heap.resize_within_limit(block, size)
        }?;
        machine.heap.schedule_after_step();
        Some(resized)
    }

    /// # Safety
    /// The last sweep must be finished.
    unsafe fn mark_step(&mut self) {
        if !self.heap.is_marking() {
            self.progress.scanned_count = 0;
        }
        let (max_work, end) = (self.heap.step_size(), self.get_frame_offsets().refs);
        // SAFETY: the sweep is finished, marking does not write the stack, and the barriers have kept
        // the slots before `scanned_count` marked.
        let work = unsafe {
            let mut work = self.heap.mark_pending(max_work);
            if work < max_work {
                let slots = &*self.stack.split_refs(end).0;
                let slots = slots.get(self.progress.scanned_count..).unwrap_or_default();
                let extra_count = core::mem::take(&mut self.progress.invalidated_count);
                let (count, slot_work) = self.heap.mark_slots(slots, max_work - work, extra_count);
                self.progress.scanned_count += count;
                work += slot_work;
                if count == slots.len() {
                    self.hide_unused_refs();
                    self.record_host_global();
                    work += self.mark(max_work.saturating_sub(work), end);
                }
            }
            work
        };
        self.move_return_barrier();
        let cost = self.heap.deduct_prepaid_work(work);
        self.charge_or_defer(cost);
    }

    /// Call this before the host reads or writes reference global `index` in place.
    ///
    /// The host builds a value in its slot, with no write barrier. So every marking ends by scanning
    /// the last global that it was given.
    #[inline]
    pub(crate) fn expose_global(&mut self, index: usize) {
        if self.heap.step_size() != 0 {
            self.record_host_global();
            self.progress.host_global = index;
        }
    }

    fn record_host_global(&mut self) {
        // SAFETY: every slot is initialised, and nothing writes the stack during this borrow.
        let slots = unsafe { &*self.stack.ref_block().elements::<Slot>() };
        self.heap.record_store(slots.get(self.progress.host_global).copied().flatten());
    }
}
