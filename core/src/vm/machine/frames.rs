//! Call frames: beginning a call from the host, growing the stack, backtraces and unwinding.

use super::stack_reserve::MAX_IGNORED_SIZE;
use super::state::{IncrementalHooks, Machine, Prepayment, ResizeStackBlock};
use crate::bytecode::{Function, Section, top_level_globals};
use crate::vm::memory::Block;
use crate::vm::module::{InstructionPointer, Module};
use crate::vm::object::Slot;
use crate::vm::stack::{Bank, Cursor, Field, PerBank, Stack};
use crate::vm::trap::TrapKind;

impl Machine<'_> {
    /// Grows the stack to at least these numbers of slots. The cursor moves with it.
    #[inline]
    pub(crate) fn reserve_stack(
        &mut self,
        scalar_count: usize,
        ref_count: usize,
    ) -> Result<(), TrapKind> {
        if self.stack.has_capacity(scalar_count, ref_count) {
            return Ok(());
        }
        let sizes = PerBank {
            scalars: scalar_count * size_of::<i64>(),
            refs: ref_count * size_of::<Slot>(),
        };
        let grow = self.get_stack_hooks().map(|hooks| hooks.grow_stack_block);
        // SAFETY: neither function shrinks a block.
        unsafe { self.resize_stack(sizes, grow.unwrap_or(Self::grow_stack_block)) }
    }

    /// A JIT resets the step size, as its code passes no return barrier.
    #[inline(always)]
    fn get_stack_hooks(&self) -> Option<&'static IncrementalHooks> {
        self.incremental.filter(|_| self.heap.step_size() != 0)
    }

    /// Where the innermost frame starts, or that of the host's next call if there is none.
    #[inline]
    pub(super) fn get_frame_offsets(&self) -> PerBank<usize> {
        if self.stack.is_idle() { self.get_call_offsets() } else { self.stack.frame_offsets() }
    }

    /// Passes each bank and its size to `resize`, and moves the cursor with the arrays.
    ///
    /// # Safety
    /// `resize` must keep every frame.
    #[cold]
    pub(super) unsafe fn resize_stack(
        &mut self,
        sizes: PerBank<usize>,
        resize: ResizeStackBlock,
    ) -> Result<(), TrapKind> {
        let offsets = self.get_frame_offsets();
        // SAFETY: each block is replaced by its reallocation, in which the frame keeps its offsets.
        unsafe {
            // In case the first `resize` fails, just after the stack has become idle.
            self.stack.move_frame(self.stack.cursor().instruction(), offsets);
            let scalars = resize(self, Bank::Scalars, sizes.scalars)?;
            self.stack.set_block(Bank::Scalars, scalars);
            self.stack.move_frame(self.stack.cursor().instruction(), offsets);
            let refs = resize(self, Bank::Refs, sizes.refs)?;
            self.stack.set_block(Bank::Refs, refs);
            self.stack.move_frame(self.stack.cursor().instruction(), offsets);
        }
        Ok(())
    }

    /// Returns the array of `bank`, grown to at least `min_size` bytes.
    ///
    /// # Safety
    /// The result must become that array.
    pub(super) unsafe fn grow_stack_block(
        machine: &mut Machine<'_>,
        bank: Bank,
        min_size: usize,
    ) -> Result<Block, TrapKind> {
        let block = machine.stack.get_block(bank);
        if min_size <= block.size() {
            return Ok(block);
        }
        let size = min_size.max((block.size() / 16).saturating_mul(24));
        // SAFETY: the caller replaces `block`.
        unsafe { machine.resize_zeroed(block, size) }
    }

    /// Grows the stack for the callee's frame.
    ///
    /// # Safety
    /// The cursor must be on a call that has exited with `StackFull`.
    pub(crate) unsafe fn reserve_callee_frame(&mut self) -> Result<(), TrapKind> {
        let (call, offsets) = (self.stack.cursor(), self.stack.frame_offsets());
        let index = match cfg!(feature = "extended-control")
            && call.op() == crate::bytecode::Op::CallIndirect
        {
            true => call.scalar(Field::A) as u32 as usize,
            false => call.unsigned(Field::C),
        };
        // SAFETY: the verifier checked a direct call's index, and the interpreter an indirect one's.
        let callee = unsafe { self.module.function(index) };
        self.reserve_stack(
            offsets.scalars + call.unsigned(Field::A) + 1 + callee.scalars as usize,
            offsets.refs + call.unsigned(Field::B) + callee.refs as usize,
        )
    }

    /// Reserves the globals, and puts the cursor at the start of the top level.
    ///
    /// # Safety
    /// [`allocate_tables`](Self::allocate_tables) must have succeeded, and every import be bound.
    pub(crate) unsafe fn begin_top_level(&mut self) -> Result<(), TrapKind> {
        let (scalars, refs) = self.module.image().globals();
        let to_offset = |globals: u32| (globals - top_level_globals(globals)) as usize;
        let offsets = PerBank { scalars: to_offset(scalars), refs: to_offset(refs) };
        if cfg!(feature = "incremental") {
            self.progress.global_count = offsets.refs;
            self.remove_return_barrier();
        }
        // SAFETY: the module is linked, and the verifier checked that there is a function 0.
        let function = unsafe { self.module.function(0) };
        self.reserve_stack(
            (offsets.scalars + function.scalars as usize).max(scalars as usize),
            (offsets.refs + function.refs as usize).max(refs as usize),
        )?;
        // SAFETY: the stack now has room for the frame.
        unsafe {
            self.stack.move_frame(self.module.locate_instruction(function.entry as usize), offsets)
        };
        self.stack.set_remaining_depth(self.stack.max_depth());
        Ok(())
    }

    /// Makes every global undefined and zero. No call may be in progress.
    pub(crate) fn clear_globals(&mut self) {
        // SAFETY: zero is a valid value of every slot of both arrays, and of both counts.
        unsafe {
            for block in [self.stack.scalar_block(), self.stack.ref_block()] {
                block.start::<u8>().write_bytes(0, block.size());
            }
            self.stack.set_defined_globals(PerBank { scalars: 0, refs: 0 });
        }
    }

    /// Where the frame of a call from the host starts: above the globals and its return slot.
    #[inline(always)]
    pub(super) fn get_call_offsets(&self) -> PerBank<usize> {
        let (scalars, refs) = self.module.image().globals();
        PerBank { scalars: scalars as usize + 1, refs: refs as usize }
    }

    /// Checks the call depth, and makes room for a call of `function`. None may be in progress.
    #[inline]
    pub(crate) fn prepare_call(&mut self, function: Function) -> Result<(), TrapKind> {
        if self.stack.max_depth() == 0 {
            return Err(TrapKind::CallDepth);
        }
        let offsets = self.get_call_offsets();
        // The host reads a reference result from slot 0, so that must exist.
        self.reserve_stack(
            offsets.scalars + function.scalars as usize,
            offsets.refs + function.refs.max(1) as usize,
        )
    }

    /// Begins a call at `entry` that returns to the host.
    ///
    /// An idle stack is always at the frame and the depth of such a call, so this sets neither.
    ///
    /// # Safety
    /// No call may be in progress. `entry` must be that of a function other than the top level, for
    /// which [`prepare_call`](Self::prepare_call) has succeeded at some time.
    #[inline(always)]
    pub(crate) unsafe fn begin_call(&mut self, entry: InstructionPointer) {
        let idle = *self.stack.cursor();
        // SAFETY: the stack has room for the frame and its return slot.
        unsafe {
            self.stack.set_cursor(Cursor::new(entry, idle.scalars(), idle.refs()));
            *idle.return_slot() = Cursor::RETURN_TO_HOST;
        }
        debug_assert!(self.stack.frame_offsets() == self.get_call_offsets());
        debug_assert_eq!(self.stack.remaining_depth(), self.stack.max_depth() - 1);
    }

    /// Moves the cursor past the call at `position`, whose callee has returned.
    ///
    /// # Safety
    /// The cursor must be in the frame that this call created.
    #[inline]
    pub(crate) unsafe fn resume_caller(&mut self, position: usize) {
        self.stack.set_remaining_depth(self.stack.remaining_depth() + 1);
        // SAFETY: the caller guarantees the call, and a call falls through.
        unsafe {
            let call = self.stack.cursor().caller(self.module.locate_instruction(position));
            self.stack.set_cursor(call);
            self.stack.advance();
        }
    }

    /// The instruction index of the cursor, then that of the `Call` in each caller. It ends early at
    /// a return barrier.
    #[inline]
    pub(crate) fn walk_frames(&self) -> impl Iterator<Item = u32> {
        let mut next = (!self.stack.is_idle()).then_some(*self.stack.cursor());
        core::iter::from_fn(move || {
            let cursor = next.take()?;
            let index = self.module.index_of(cursor.instruction());
            // SAFETY: a call is in progress, so the module is linked. Every frame but the top
            // level's has a return address, which is the host's or the index of its `Call`.
            unsafe {
                if index >= self.module.function(0).len
                    && *cursor.return_slot() != Cursor::RETURN_TO_HOST
                {
                    next = Some(
                        cursor
                            .caller(self.module.locate_instruction(*cursor.return_slot() as usize)),
                    );
                }
            }
            Some(index)
        })
    }

    /// Abandons the call in progress, if any, and frees the stack beyond the reserve.
    #[cold]
    pub(crate) fn unwind(&mut self) {
        self.remove_return_barrier();
        self.stack.set_idle();
        if cfg!(feature = "incremental") {
            self.progress.global_count = self.module.image().globals().1 as usize;
        }
        self.stack.set_remaining_depth(self.stack.max_depth().saturating_sub(1));
        self.heap.unpin();
        self.discard_text();
        self.prepayment = Prepayment::NONE;
        // SAFETY: the dead slots are in the stack.
        unsafe { (*split_live_refs(&self.stack, &self.module).1).fill(None) };
        self.resize_stack_to_reserve();
    }

    /// The size of each array that holds the globals, every frame and the reserve.
    pub(super) fn compute_needed_stack(&self) -> PerBank<usize> {
        let (scalars, refs) = self.module.image().globals();
        let mut base = PerBank { scalars: scalars as usize, refs: refs as usize };
        if !self.stack.is_idle() {
            // No frame starts above the innermost, and the reserve covers any but the top level's.
            // SAFETY: a call is in progress, so the module is linked.
            let (top_level, offsets) =
                (unsafe { self.module.function(0) }, self.stack.frame_offsets());
            base.scalars = offsets.scalars.max(base.scalars + top_level.scalars as usize);
            base.refs = offsets.refs.max(base.refs + top_level.refs.max(1) as usize);
        }
        PerBank {
            scalars: (base.scalars + self.stack_reserve.scalars.count_slots()) * size_of::<i64>(),
            refs: (base.refs + self.stack_reserve.refs.count_slots()) * size_of::<Slot>(),
        }
    }

    /// Whether the stack is much larger than it needs to be, as after a deep recursion.
    #[inline]
    pub(crate) fn has_excess_stack(&self) -> bool {
        let size = self.get_whole_stack_block(Bank::Scalars).size()
            + self.get_whole_stack_block(Bank::Refs).size();
        size > self.stack_reserve.ignored_size && {
            let needed = self.compute_needed_stack();
            size / 2 > needed.scalars + needed.refs
        }
    }

    /// Shrinks the stack if it [has an excess](Self::has_excess_stack), and returns whether it had.
    /// Afterwards it has none. The cursor moves with the stack.
    #[cold]
    pub(crate) fn release_excess_stack(&mut self) -> bool {
        let has_excess = self.has_excess_stack();
        if has_excess {
            self.resize_stack_to_reserve();
        }
        has_excess
    }

    /// Reallocates each array to the size that it needs, as far as memory allows.
    pub(crate) fn resize_stack_to_reserve(&mut self) {
        let needed = self.compute_needed_stack();
        let fit = self.get_stack_hooks().map(|hooks| hooks.fit_stack_block);
        // SAFETY: the sizes cover the globals and every frame.
        let is_resized =
            unsafe { self.resize_stack(needed, fit.unwrap_or(Self::fit_stack_block)) }.is_ok();
        self.stack_reserve.ignored_size = if is_resized { MAX_IGNORED_SIZE } else { usize::MAX };
    }

    /// Returns the array of `bank`, reallocated to `size` bytes.
    ///
    /// # Safety
    /// The result must become that array.
    pub(super) unsafe fn fit_stack_block(
        machine: &mut Machine<'_>,
        bank: Bank,
        size: usize,
    ) -> Result<Block, TrapKind> {
        let block = machine.stack.get_block(bank);
        // SAFETY: the caller replaces `block`.
        unsafe { if size == block.size() { Ok(block) } else { machine.resize_zeroed(block, size) } }
    }
}

/// The reference slots that the script may still read, and the rest.
pub(super) fn split_live_refs(stack: &Stack, module: &Module<'_>) -> (*mut [Slot], *mut [Slot]) {
    let image = module.image();
    let mut live_count = image.globals().1 as usize;
    if !stack.is_idle() {
        let index =
            image.last_from(Section::Functions, module.index_of(stack.cursor().instruction()));
        // SAFETY: a call is in progress, so the module is linked. `index` is a record's, or 0.
        let function = unsafe { module.function(index.unwrap_or(0) as usize) };
        live_count = live_count.max(stack.frame_offsets().refs + function.refs as usize);
    }
    stack.split_refs(live_count)
}
