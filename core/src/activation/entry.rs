//! One run of generated code: entering it, and bringing the machine up to date afterwards.

use super::abi::{Context, EntryFn, FuelWord, JournalEntry, MemoryBounds, Outcome};
use crate::bytecode::{Reason, Section};
use crate::vm::TrapKind;
use crate::vm::machine::{Exit, Machine};
use crate::vm::stack::{Cursor, Field, PerBank};
use core::ptr;

/// `std::panic::catch_unwind` and `resume_unwind`, which the core cannot name.
#[cfg(feature = "jit")]
#[derive(Clone, Copy, Debug)]
pub struct Unwinding {
    /// Runs the closure, and returns its panic payload. Calls after the first do nothing.
    pub catch: fn(&mut dyn FnMut()) -> Result<(), Panic>,
    /// Panics with that again.
    pub resume: fn(Panic) -> !,
}

/// What a host function panicked with.
#[cfg(feature = "jit")]
pub type Panic = alloc::boxed::Box<dyn core::any::Any + Send>;

#[repr(C)]
pub(crate) struct Activation<'m, 'a> {
    pub(crate) context: Context,
    pub(crate) machine: &'m mut Machine<'a>,
    #[cfg(feature = "jit")]
    pub(crate) unwinding: Option<&'m Unwinding>,
    /// Why the runtime said to stop, unless it left its instruction to the interpreter.
    pub(crate) exit: Option<Exit>,
    #[cfg(feature = "jit")]
    pub(crate) panic: Option<Panic>,
}

impl<'m, 'a> Activation<'m, 'a> {
    #[inline]
    pub(crate) fn new(machine: &'m mut Machine<'a>) -> Self {
        let context = Context {
            exit: 0,
            frame: ptr::null_mut(),
            fuel: 0,
            journal: ptr::null_mut::<JournalEntry>(),
            services: ptr::null(),
            scalar_limit: machine.stack.scalar_block().end::<u8>().addr(),
            ref_limit: machine.stack.ref_block().end::<u8>().addr(),
            globals: machine.stack.scalar_block().start::<u8>(),
            ref_globals: machine.stack.ref_block().start::<u8>(),
            defined: machine.stack.defined_globals().scalars.into(),
            defined_refs: machine.stack.defined_globals().refs.into(),
            literals: machine.module.literal_cache().cast(),
            memory: MemoryBounds::of(machine),
        };
        Self {
            context,
            machine,
            #[cfg(feature = "jit")]
            unwinding: None,
            exit: None,
            #[cfg(feature = "jit")]
            panic: None,
        }
    }

    /// Runs `function` for the machine's slice of fuel, and returns what the driver must pass on. Its
    /// callees may use `max_extent` scalar slots above the frame. After a side exit, the result is
    /// the cursor that [`leave`](Self::leave) needs.
    ///
    /// # Safety
    /// `function` must be for the machine's image and position, and its code must be loaded.
    #[inline]
    pub(crate) unsafe fn enter(
        &mut self,
        function: EntryFn,
        max_extent: usize,
    ) -> Result<Option<Exit>, Cursor> {
        let (start, fuel) = (*self.machine.stack.cursor(), self.machine.fuel.slice());
        let max_extent = max_extent.saturating_mul(size_of::<i64>());
        let limit = &mut self.context.scalar_limit;
        *limit = start.scalars().addr().saturating_add(max_extent).min(*limit);
        // SAFETY: the back end promises to keep to the steps, which touch only this frame, frames
        // within the limits, and objects that they have checked.
        let outcome = unsafe {
            function(
                ptr::from_mut(self).cast(),
                start.scalars(),
                start.refs().cast(),
                fuel as FuelWord,
            )
        };
        let defined = PerBank {
            scalars: self.context.defined as u32,
            refs: self.context.defined_refs as u32,
        };
        // SAFETY: the code raises these counts only as the image's `Define` instructions do.
        unsafe { self.machine.stack.set_defined_globals(defined) };
        if outcome.fuel >= 0 {
            // SAFETY: non-negative fuel means that the function of `start` has returned.
            Ok(unsafe { self.finish_return(start, outcome) })
        } else {
            Err(start)
        }
    }

    /// Brings the machine to a side exit at `position`, and returns what the driver must pass on.
    /// `None` means that the code left frames that no call made.
    ///
    /// # Safety
    /// [`enter`](Self::enter) must have just returned `start`, and the code must have taken this exit.
    #[inline]
    pub(crate) unsafe fn leave(
        &mut self,
        start: Cursor,
        position: u32,
        reason: Reason,
    ) -> Option<Option<Exit>> {
        // SAFETY: the contract is the same.
        let cursor = unsafe { self.adopt_frames(start, position) }?;
        let (refund, exit) = match reason {
            Reason::Resume { refund } => (refund, None),
            Reason::Fault => (0, None),
            Reason::Overflow => (0, Some(TrapKind::Overflow.into())),
            Reason::Runtime => return Some(self.exit.filter(|&exit| exit != Exit::Checkpoint)),
            Reason::Call => return None,
        };
        // SAFETY: the frames below `cursor` lead back to `start`.
        unsafe { self.machine.stack.set_cursor(cursor) };
        self.machine.fuel.set_slice(self.context.fuel + i64::from(refund));
        Some(exit)
    }

    /// Finishes the return from `frame`, as the interpreter would.
    ///
    /// # Safety
    /// `frame` must be the machine's innermost, and its function must have returned.
    #[inline]
    unsafe fn finish_return(&mut self, frame: Cursor, outcome: Outcome) -> Option<Exit> {
        self.machine.fuel.set_slice(outcome.fuel as _);
        // SAFETY: the verifier allows no return in the top level. Any other frame has a return
        // address, which is the host's or the index of its `Call`.
        unsafe {
            self.machine.stack.set_cursor(frame);
            let return_address = frame.return_slot().replace(outcome.value);
            if return_address == Cursor::RETURN_TO_HOST {
                return Some(Exit::Finished);
            }
            self.machine.resume_caller(return_address as usize);
        }
        None
    }

    /// Counts the frames above `start` that the code has left, and returns the cursor on
    /// instruction `position` in the innermost. `None` means that they do not lead back to `start`.
    ///
    /// # Safety
    /// The code must have been entered at `start`, and have taken a side exit at `position`.
    unsafe fn adopt_frames(&mut self, start: Cursor, position: u32) -> Option<Cursor> {
        let Machine { stack, module, .. } = &mut *self.machine;
        let instruction = module.locate_instruction(position as usize);
        let scalars = start.scalars().with_addr(self.context.frame.addr());
        let mut refs = start.refs();
        // SAFETY: each return slot is checked to be in the stack, and each return address to be in
        // the code. No operand is accessed through `frame`.
        unsafe {
            let mut frame = Cursor::new(instruction, scalars, refs);
            while start.scalars() < frame.scalars() && frame.scalars() <= stack.scalar_block().end()
            {
                let return_address = *frame.return_slot() as usize;
                if return_address >= module.image().count(Section::Code) as usize {
                    return None;
                }
                frame = frame.caller(module.locate_instruction(return_address));
                refs = refs.wrapping_add(frame.unsigned(Field::B));
                stack.set_remaining_depth(stack.remaining_depth().checked_sub(1)?);
            }
            (frame.scalars() == start.scalars()).then(|| Cursor::new(instruction, scalars, refs))
        }
    }
}
