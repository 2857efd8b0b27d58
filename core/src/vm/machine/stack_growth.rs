//! Resizing the stack a part at a time, in a VM that has a collection step size.
//!
//! ```text
//! | the block that engines see | hidden, and not initialised .. | the reserve |
//! ```
//!
//! Each call that passes the end of the visible block exposes some more. From the reserve on, each
//! also copies a part of its callers' frames to a larger block, which then replaces this one. Returns
//! and allocations advance that copy too, so that both blocks are not held for long.

use super::progress::StackGrowth;
use super::state::{Machine, ResizeStackBlock};
use crate::vm::memory::{ALIGN, Block, COPY_STEP_SIZE};
use crate::vm::stack::{Bank, PerBank};
use crate::vm::trap::TrapKind;
use core::ops::Range;

/// The size of a block, divided by that of its reserve.
const RESERVE_RATIO: usize = 8;

/// The size of the reserve in a block of `size` bytes. A small block is copied in one step.
#[inline]
fn compute_reserve_size(size: usize) -> usize {
    if size > COPY_STEP_SIZE { (size / RESERVE_RATIO).next_multiple_of(ALIGN) } else { 0 }
}

impl Machine<'_> {
    /// The array of `bank`, with its hidden part.
    #[inline(always)]
    pub(super) fn get_whole_stack_block(&self, bank: Bank) -> Block {
        let block = self.stack.get_block(bank);
        if !cfg!(feature = "incremental") {
            return block;
        }
        Block::new(block.start(), block.size() + self.progress.growth[bank].hidden_size)
    }

    /// Abandons the copy of the array of `bank`, if there is one.
    #[inline]
    pub(super) fn free_stack_successor(&mut self, bank: Bank) {
        let growth = &mut self.progress.growth[bank];
        growth.copied_size = 0;
        // SAFETY: the successor is from this heap, and nothing points into it.
        unsafe {
            self.heap.free(core::mem::replace(&mut growth.successor, StackGrowth::NO_SUCCESSOR))
        };
    }

    /// Hides the reference slots that no frame has, so that a marking need not clear them.
    pub(super) fn hide_unused_refs(&mut self) {
        let (block, size) = (self.stack.ref_block(), self.compute_needed_stack().refs);
        if block.size() > size + COPY_STEP_SIZE / 2 {
            self.progress.growth.refs.hidden_size += block.size() - size;
            // SAFETY: `size` covers the globals and every frame, and the block does not move.
            unsafe { self.stack.set_block(Bank::Refs, Block::new(block.start(), size)) };
        }
    }

    /// As [`grow_stack_block`](Self::grow_stack_block).
    ///
    /// # Safety
    /// The result must become the array of `bank`.
    pub(crate) unsafe fn grow_stack_block_in_steps(
        machine: &mut Machine<'_>,
        bank: Bank,
        min_size: usize,
    ) -> Result<Block, TrapKind> {
        let visible = machine.stack.get_block(bank);
        if min_size <= visible.size() {
            return Ok(visible);
        }
        let mut whole = machine.get_whole_stack_block(bank);
        // SAFETY: `whole` is the array, and has `min_size` bytes before they are exposed.
        unsafe {
            if min_size > whole.size() - compute_reserve_size(whole.size()) {
                whole = machine.advance_stack_copy(bank, min_size)?;
            }
            let max_size = whole.size() - compute_reserve_size(whole.size());
            let size = max_size.min(visible.size() + COPY_STEP_SIZE).max(min_size);
            Ok(machine.expose_stack(bank, whole, size))
        }
    }

    /// As [`fit_stack_block`](Self::fit_stack_block), with a reserve beyond `size`.
    ///
    /// # Safety
    /// The result must become the array of `bank`, and `size` must cover every frame.
    pub(crate) unsafe fn fit_stack_block_with_reserve(
        machine: &mut Machine<'_>,
        bank: Bank,
        size: usize,
    ) -> Result<Block, TrapKind> {
        // SAFETY: the same contract.
        unsafe {
            let whole = machine.reallocate_stack(bank, size + 2 * compute_reserve_size(size))?;
            Ok(machine.expose_stack(bank, whole, size))
        }
    }

    /// Zeroes `whole` from the end of the visible slots up to `size`, and returns that much of it.
    ///
    /// # Safety
    /// `whole` must have `size` bytes, and begin with the visible slots of `bank`.
    unsafe fn expose_stack(&mut self, bank: Bank, whole: Block, size: usize) -> Block {
        let kept_size = self.stack.get_block(bank).size().min(size);
        // SAFETY: the range is inside `whole`.
        unsafe { whole.start::<u8>().add(kept_size).write_bytes(0, size - kept_size) };
        self.progress.growth[bank].hidden_size = whole.size() - size;
        Block::new(whole.start(), size)
    }

    /// Reallocates the array of `bank` in one piece, and returns all of it.
    ///
    /// # Safety
    /// The result must become the array of `bank`.
    unsafe fn reallocate_stack(&mut self, bank: Bank, size: usize) -> Result<Block, TrapKind> {
        self.free_stack_successor(bank);
        let whole = self.get_whole_stack_block(bank);
        if size == whole.size() {
            return Ok(whole);
        }
        // SAFETY: `whole` is from this heap. No collection step runs unless memory is short, so that
        // a call which grows both arrays does not pause for two.
        unsafe {
            let resized = (size != 0).then(|| self.heap.resize_within_limit(whole, size));
            resized.flatten().map_or_else(|| self.resize(whole, size), Ok)
        }
    }

    /// Runs one step of the move to a larger block, or all that remain if the reserve lacks room for
    /// `min_size` bytes. Returns all of the block that holds the slots afterwards.
    ///
    /// # Safety
    /// The result must become the array of `bank`, and `min_size` must exceed the visible size.
    unsafe fn advance_stack_copy(
        &mut self,
        bank: Bank,
        min_size: usize,
    ) -> Result<Block, TrapKind> {
        let (visible, whole) = (self.stack.get_block(bank), self.get_whole_stack_block(bank));
        let new_size = (whole.size().max(min_size) / 2 * 3).next_multiple_of(ALIGN);
        // SAFETY: the successor is larger than `whole`, and every range is in the visible block.
        unsafe {
            if min_size > whole.size() && min_size > self.progress.growth[bank].successor.size() {
                return self.reallocate_stack(bank, new_size);
            }
            if self.progress.growth[bank].successor.size() == 0 {
                let Some(block) = self.heap.resize_within_limit(Block::EMPTY, new_size) else {
                    return Ok(whole);
                };
                self.progress.growth[bank].successor = block;
            }
            let step_size = match min_size > whole.size() {
                true => usize::MAX,
                false => (min_size - visible.size()).saturating_mul(RESERVE_RATIO + 2),
            };
            Ok(self.copy_stack_part(bank, step_size, visible.size()).unwrap_or(whole))
        }
    }

    /// Whether an array of the stack is moving to a larger block.
    #[inline]
    pub(super) fn is_stack_moving(&self) -> bool {
        Bank::ALL.iter().any(|&bank| self.progress.growth[bank].successor.size() != 0)
    }

    /// Runs the step of the stack's move that an allocation has asked for, if there is one.
    ///
    /// # Safety
    /// No engine may be running.
    pub(crate) unsafe fn run_requested_stack_step(&mut self) {
        if core::mem::take(&mut self.progress.is_copy_due) {
            // SAFETY: the same contract.
            unsafe { self.run_stack_step() };
        }
    }

    /// Runs one step of the move of each array that has begun one.
    ///
    /// # Safety
    /// No engine may be running.
    pub(super) unsafe fn run_stack_step(&mut self) {
        let advance_move: ResizeStackBlock = |machine, bank, needed_size| {
            let visible = machine.stack.get_block(bank);
            if machine.progress.growth[bank].successor.size() == 0 {
                return Ok(visible);
            }
            let size = needed_size.min(visible.size());
            // SAFETY: `size` covers every frame, and `resize_stack` installs the result.
            unsafe {
                let whole = machine.copy_stack_part(bank, 0, size);
                Ok(whole.map_or(visible, |whole| machine.expose_stack(bank, whole, size)))
            }
        };
        // SAFETY: `advance_move` keeps every frame. It allocates nothing, so it cannot fail.
        _ = unsafe { self.resize_stack(self.compute_needed_stack(), advance_move) };
    }

    /// Copies at least `min_step_size` more bytes of the callers' frames in `bank`. If that is all of
    /// them, copies the rest of the first `size` bytes, frees the array and returns its successor.
    ///
    /// # Safety
    /// There must be a successor, and `size` visible bytes that cover every frame. A result must
    /// become the array of `bank`.
    unsafe fn copy_stack_part(
        &mut self,
        bank: Bank,
        min_step_size: usize,
        size: usize,
    ) -> Option<Block> {
        let (scalars, refs) = self.module.image().globals();
        let globals_size =
            size.min(PerBank { scalars, refs }[bank] as usize * bank.get_slot_size());
        let callers_size = bank.compute_callers_size(self.get_frame_offsets());
        let start = self.progress.growth[bank].copied_size.min(callers_size).max(globals_size);
        let end = start.saturating_add(min_step_size.max(COPY_STEP_SIZE));
        // SAFETY: every range is within `size`.
        unsafe {
            if end < callers_size {
                self.progress.growth[bank].copied_size = end;
                self.move_return_barrier();
                self.copy_to_successor(bank, start..end);
                return None;
            }
            // Globals change with no barrier, so they are copied last.
            self.copy_to_successor(bank, 0..globals_size);
            self.copy_to_successor(bank, start..size);
        }
        let whole = self.get_whole_stack_block(bank);
        let successor = core::mem::replace(&mut self.progress.growth[bank].successor, whole);
        self.free_stack_successor(bank);
        Some(successor)
    }

    /// # Safety
    /// The array of `bank` must have a successor, and the bytes in `range` must be visible.
    unsafe fn copy_to_successor(&self, bank: Bank, range: Range<usize>) {
        let (source, target) = (self.stack.get_block(bank), self.progress.growth[bank].successor);
        // SAFETY: the successor is the larger block.
        unsafe {
            let [source, target] = [source, target].map(|it| it.start::<u8>().add(range.start));
            target.copy_from_nonoverlapping(source, range.len());
        }
    }
}
