//! Calls and returns between script functions.

use super::decoder::Decoder;
use super::registers::{Break, Registers, Step};
use crate::vm::hint::for_each_rolled;
use crate::vm::machine::Exit;
use crate::vm::object::Slot;
use crate::vm::stack::{Cursor, Field};
use crate::vm::trap::TrapKind;
use core::hint::cold_path;
use core::sync::atomic::{Ordering, compiler_fence};

/// Whether the dispatcher finishes every call with one copy of [`Registers::finish_call`], and every
/// return with one of [`Registers::finish_return`]. Otherwise each handler has its own.
pub(super) const SHARES_TRANSFERS: bool = cfg!(compact);

impl<D: Decoder> Registers<'_, '_, D> {
    /// # Safety
    /// The image must have a function `index`, other than the top level.
    #[inline(always)]
    pub(super) unsafe fn call(&mut self, index: usize) -> Step {
        self.transfer_operand = index as i64;
        // SAFETY: the same contract.
        if SHARES_TRANSFERS { Ok(()) } else { unsafe { self.finish_call() } }
    }

    /// # Safety
    /// The current instruction must have just passed [`call`](Self::call).
    #[inline(always)]
    pub(super) unsafe fn finish_call(&mut self) -> Step {
        let index = self.transfer_operand as usize;
        let stack = &mut self.machine.stack;
        let Some(remaining_depth) = stack.remaining_depth().checked_sub(1) else {
            return Err(TrapKind::CallDepth.into());
        };
        stack.set_remaining_depth(remaining_depth);
        // SAFETY: the caller of `call` guarantees `index`.
        let read_callee = |this: &Self| unsafe { this.machine.module.function(index) };
        let (stack, scalars) = (&self.machine.stack, self.scalar_slot(Field::A).wrapping_add(1));
        if !fits(read_callee(self).scalars, scalars, stack.scalar_block().end()) {
            return self.request_larger_stack();
        }
        Self::forget_loaded_values();
        let refs = self.ref_slot(Field::B);
        if !fits(read_callee(self).refs, refs, self.machine.stack.ref_block().end()) {
            return self.request_larger_stack();
        }
        Self::forget_loaded_values();
        let callee = read_callee(self);
        // SAFETY: the verifier checked that the return slot is in the caller's frame.
        unsafe { *scalars.sub(1) = self.code.get_call_position(self.machine) as i64 };
        (self.scalars, self.refs) = (scalars, refs);
        self.code.jump_to(callee.entry as usize, self.machine);
        self.consume_fuel(callee.len as usize)
    }

    /// Makes a threaded handler load values again rather than save registers to keep them.
    #[inline(always)]
    fn forget_loaded_values() {
        if D::IS_THREADED {
            compiler_fence(Ordering::SeqCst);
        }
    }

    /// Undoes a call's only effect so far.
    #[inline(always)]
    fn request_larger_stack(&mut self) -> Step {
        cold_path();
        // Loaded again, so that the common path needs no register for the depth.
        compiler_fence(Ordering::SeqCst);
        let stack = &mut self.machine.stack;
        stack.set_remaining_depth(stack.remaining_depth() + 1);
        Err(Break::Exit(Exit::StackFull))
    }

    /// Sets the slots that a return names to `none`.
    #[inline(always)]
    pub(super) fn release_refs(&mut self) {
        let refs = self.refs;
        // SAFETY: the verifier held the count to the frame's size.
        for_each_rolled(self.code.unsigned(Field::B), |index| unsafe { *refs.add(index) = None });
    }

    #[inline(always)]
    pub(super) fn return_object(&mut self, result: Slot) -> Step {
        self.release_refs();
        // SAFETY: the result came from a slot of this frame, so the frame has a slot 0.
        unsafe { *self.refs = result };
        self.leave(0)
    }

    /// Returns to the caller, with `result` in the return slot.
    #[inline(always)]
    pub(super) fn leave(&mut self, result: i64) -> Step {
        self.transfer_operand = result;
        if SHARES_TRANSFERS { Ok(()) } else { self.finish_return() }
    }

    #[inline(always)]
    pub(super) fn finish_return(&mut self) -> Step {
        let result = self.transfer_operand;
        // SAFETY: the verifier allows no return in the top level, and other frames have a return
        // slot. A return address other than the host's is the position of the frame's `Call`.
        unsafe {
            let return_slot = self.scalars.sub(1);
            // Positions are small, so the low half tells them from the host's address.
            let return_address = *return_slot as isize;
            *return_slot = result;
            if return_address == Cursor::RETURN_TO_HOST as isize {
                return Err(Break::Exit(Exit::Finished));
            }
            self.machine.stack.set_remaining_depth(self.machine.stack.remaining_depth() + 1);
            let windows = self.code.return_to(return_address as usize, self.machine);
            (self.scalars, self.refs) =
                (return_slot.sub(windows.scalars), self.refs.sub(windows.refs));
        }
        self.may_give_float = true;
        self.forward(result)
    }
}

/// Whether `count` slots from `start`, which is not past `end`, stay within it.
#[inline(always)]
fn fits<T>(count: u32, start: *mut T, end: *mut u8) -> bool {
    let count = count as usize;
    // A frame is under a mebibyte, and a 64-bit process owns no memory that near the top.
    if cfg!(tail_calls) {
        return start.wrapping_add(count).cast() <= end;
    }
    count * size_of::<T>() <= end.addr() - start.addr()
}
