//! A call from the host whose frame lies above those of the call in progress, if there is one.

use super::state::{Machine, Prepayment};
use crate::bytecode::Function;
use crate::vm::module::InstructionPointer;
use crate::vm::stack::{Cursor, PerBank};
use crate::vm::text_buffer::TextBuffer;
use crate::vm::trap::TrapKind;

/// What a nested call displaces. The frame is kept as offsets, because the stack may move.
pub(crate) struct OuterCall {
    /// Null if the stack was idle.
    instruction: InstructionPointer,
    offsets: PerBank<usize>,
    remaining_depth: u32,
    text: TextBuffer,
}

impl Machine<'_> {
    /// Puts the cursor at the start of `callee`, in a frame that returns to the host.
    ///
    /// # Safety
    /// `callee` must be a function of the image other than the top level. No engine may be running,
    /// and on success [`end_nested_call`](Self::end_nested_call) must follow.
    pub(crate) unsafe fn begin_nested_call(
        &mut self,
        callee: Function,
    ) -> Result<OuterCall, TrapKind> {
        let (instruction, remaining_depth) =
            (self.stack.cursor().instruction(), self.stack.remaining_depth());
        let mut base = self.get_call_offsets();
        let (offsets, available_depth) = if self.stack.is_idle() {
            (base, self.stack.max_depth())
        } else {
            let offsets = self.stack.frame_offsets();
            let (_, caller) = self.module.image().function_at(self.module.index_of(instruction));
            base.scalars = base.scalars.max(offsets.scalars + caller.scalars as usize + 1);
            base.refs = base.refs.max(offsets.refs + caller.refs as usize);
            (offsets, remaining_depth)
        };
        let callee_depth = available_depth.checked_sub(1).ok_or(TrapKind::CallDepth)?;
        self.reserve_stack(
            base.scalars + callee.scalars as usize,
            base.refs + callee.refs.max(1) as usize,
        )?;
        // SAFETY: the stack now has room for the frame, and its return slot is in no other frame.
        unsafe {
            self.stack.move_frame(self.module.locate_instruction(callee.entry as usize), base);
            *self.stack.cursor().return_slot() = Cursor::RETURN_TO_HOST;
        }
        self.stack.set_remaining_depth(callee_depth);
        let text = core::mem::replace(&mut self.text, TextBuffer::EMPTY);
        Ok(OuterCall { instruction, offsets, remaining_depth, text })
    }

    /// Abandons what is left of the innermost nested call, and returns to `outer`.
    ///
    /// # Safety
    /// `outer` must be from that call's [`begin_nested_call`](Self::begin_nested_call).
    pub(crate) unsafe fn end_nested_call(&mut self, outer: &mut OuterCall) {
        self.heap.unpin();
        self.prepayment = Prepayment::NONE;
        self.discard_text();
        core::mem::swap(&mut self.text, &mut outer.text);
        // SAFETY: the stack never shrinks below the innermost frame, which was above this one.
        unsafe { self.stack.move_frame(outer.instruction, outer.offsets) };
        self.stack.set_remaining_depth(outer.remaining_depth);
        self.resume_frame();
    }
}
