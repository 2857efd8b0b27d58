//! Keeping the work that incremental steps have done on the frames of callers.
//!
//! A caller's slots cannot change until its callee returns. So a step that has scanned or copied some
//! installs a return barrier: it replaces the innermost frame's return address with the host's. That
//! return leaves the interpreter, which therefore needs no test of its own. The work on the resumed
//! frame is then discarded, and that frame takes the barrier over.

use super::progress::ReturnBarrier;
use super::state::Machine;
use crate::vm::stack::{Cursor, PerBank};
use core::num::NonZero;

impl Machine<'_> {
    /// Whether incremental work is in progress that needs the barriers, which native code lacks.
    #[cfg(feature = "aot")]
    #[inline(always)]
    pub(crate) fn needs_barriers(&self) -> bool {
        cfg!(feature = "incremental") && (self.heap.is_marking() || self.progress.has_copied())
    }

    /// Completes a return that has exited with `Finished`, if it was the barrier's and not the
    /// host's. Returns whether it was.
    ///
    /// # Safety
    /// The interpreter must have just exited with `Finished`.
    pub(crate) unsafe fn pass_return_barrier(&mut self) -> bool {
        let frame = self.stack.frame_offsets().scalars;
        // The return slot holds the result now, so there is no address to restore.
        let Some(barrier) = self.progress.barrier.take_if(|it| it.frame.get() == frame) else {
            return false;
        };
        // SAFETY: the frame's function has returned, and this is the position of its call.
        unsafe { self.resume_caller(barrier.return_address as usize) };
        if self.is_stack_moving() {
            // SAFETY: the interpreter has exited.
            unsafe { self.run_stack_step() };
        }
        let scanned_count = self.progress.scanned_count;
        self.resume_frame();
        let invalidated_count = scanned_count - self.progress.scanned_count;
        self.progress.invalidated_count = self.progress.invalidated_count.max(invalidated_count);
        true
    }

    /// Discards the work on the innermost frame, which is about to run, and protects the rest.
    #[inline]
    pub(super) fn resume_frame(&mut self) {
        if self.heap.step_size() != 0 {
            self.progress.invalidate_from(self.get_frame_offsets());
            self.move_return_barrier();
        }
    }

    /// Moves the barrier to the innermost frame, if there is work on its callers to protect.
    ///
    /// A frame that returns to the host needs none: [`end_nested_call`](Self::end_nested_call) resumes
    /// its caller, if it has one.
    pub(super) fn move_return_barrier(&mut self) {
        self.restore_return_address();
        let progress = &self.progress;
        let has_scanned = self.heap.is_marking() && progress.scanned_count > progress.global_count;
        if self.stack.is_idle() || !(has_scanned || progress.has_copied()) {
            return;
        }
        let (cursor, frame) = (*self.stack.cursor(), self.stack.frame_offsets().scalars);
        // SAFETY: a call is in progress, and every frame but the top level's has a return slot.
        unsafe {
            if self.module.index_of(cursor.instruction()) >= self.module.function(0).len
                && *cursor.return_slot() != Cursor::RETURN_TO_HOST
            {
                let return_address = cursor.return_slot().replace(Cursor::RETURN_TO_HOST) as u32;
                let frame = NonZero::new_unchecked(frame);
                self.progress.barrier = Some(ReturnBarrier { frame, return_address });
            }
        }
    }

    /// Restores the return address that the barrier has replaced, and discards the work on every
    /// frame. Call it before anything but the interpreter reads or writes the frames of callers.
    #[inline]
    pub(crate) fn remove_return_barrier(&mut self) {
        if self.heap.step_size() != 0 {
            self.restore_return_address();
            let scanned_count = self.progress.scanned_count.min(self.progress.global_count);
            self.progress.invalidate_from(PerBank { scalars: 0, refs: 0 });
            self.progress.scanned_count = scanned_count;
        }
    }

    fn restore_return_address(&mut self) {
        if let Some(barrier) = self.progress.barrier.take() {
            // SAFETY: the barrier's frame has not returned, so its return slot is in the stack.
            unsafe {
                let slot = self.stack.scalar_block().start::<i64>().add(barrier.frame.get() - 1);
                *slot = barrier.return_address.into();
            }
        }
    }
}
