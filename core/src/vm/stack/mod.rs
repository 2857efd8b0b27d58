//! The script's stack: two arrays of slots, one of scalars and one of references.
//!
//! ```text
//! scalars  | globals | top level's frame | return address | callee's frame | ..
//! refs     | globals | top level's frame | callee's frame | ..
//! ```
//!
//! Only the second array holds references, so the collector needs no stack maps.

mod cursor;
#[cfg(tail_calls)]
mod threaded_code;

pub(crate) use cursor::{Cursor, Field, write_low_half};
#[cfg(tail_calls)]
pub(crate) use threaded_code::ThreadedCode;

use super::memory::Block;
use super::module::InstructionPointer;
use super::object::Slot;
use core::ops::{Index, IndexMut};
use core::ptr::{NonNull, slice_from_raw_parts_mut};

/// One of the two arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bank {
    Scalars,
    Refs,
}

impl Bank {
    pub(crate) const ALL: [Self; 2] = [Self::Scalars, Self::Refs];

    #[inline(always)]
    pub(crate) fn get_slot_size(self) -> usize {
        if self == Self::Scalars { size_of::<i64>() } else { size_of::<Slot>() }
    }

    /// The bytes below the frame at `offsets` and its return slot.
    #[inline]
    pub(crate) fn compute_callers_size(self, offsets: PerBank<usize>) -> usize {
        offsets[self].saturating_sub(1) * self.get_slot_size()
    }
}

/// One value for each of the two arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct PerBank<T> {
    pub(crate) scalars: T,
    pub(crate) refs: T,
}

impl<T> Index<Bank> for PerBank<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, bank: Bank) -> &T {
        if bank == Bank::Scalars { &self.scalars } else { &self.refs }
    }
}

impl<T> IndexMut<Bank> for PerBank<T> {
    #[inline(always)]
    fn index_mut(&mut self, bank: Bank) -> &mut T {
        if bank == Bank::Scalars { &mut self.scalars } else { &mut self.refs }
    }
}

/// The globals, the call frames, and the cursor of the innermost frame.
#[repr(C)]
pub(crate) struct Stack {
    /// Its instruction is null when no call is in progress.
    cursor: Cursor,
    /// How many more calls may be nested.
    remaining_depth: u32,
    /// How many globals have been initialised by their `let`. Both arrays hold at least as many.
    defined_globals: PerBank<u32>,
    max_depth: u32,
    /// Every slot is initialised.
    scalars: Block,
    /// Every slot, in a frame or not, is `None` or a live object.
    refs: Block,
    #[cfg(tail_calls)]
    threaded_code: ThreadedCode,
}

impl Stack {
    const DEFAULT_MAX_DEPTH: u32 = 1000;

    pub(crate) const EMPTY: Self = Self {
        cursor: Cursor::IDLE,
        remaining_depth: 0,
        defined_globals: PerBank { scalars: 0, refs: 0 },
        max_depth: Self::DEFAULT_MAX_DEPTH,
        scalars: Block::EMPTY,
        refs: Block::EMPTY,
        #[cfg(tail_calls)]
        threaded_code: ThreadedCode::EMPTY,
    };

    #[inline(always)]
    pub(crate) fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// # Safety
    /// `cursor` must be on a frame of this stack, whose return addresses lead to the outermost.
    #[inline(always)]
    pub(crate) unsafe fn set_cursor(&mut self, cursor: Cursor) {
        debug_assert!(
            (self.scalars.start()..=self.scalars.end()).contains(&cursor.scalars())
                && (self.refs.start()..=self.refs.end()).contains(&cursor.refs())
        );
        self.cursor = cursor;
    }

    /// Moves the cursor to the next instruction.
    ///
    /// # Safety
    /// The current instruction must be one that falls through.
    #[inline(always)]
    pub(crate) unsafe fn advance(&mut self) {
        // SAFETY: the verifier checked that such an instruction is not its function's last.
        unsafe { self.cursor.advance() };
    }

    /// Whether no call is in progress.
    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.cursor.instruction().is_null()
    }

    /// Ends the call in progress. The cursor keeps its frame, which holds the call's result.
    #[inline(always)]
    pub(crate) fn set_idle(&mut self) {
        self.cursor.clear_instruction();
    }

    #[inline(always)]
    pub(crate) fn max_depth(&self) -> u32 {
        self.max_depth
    }

    #[inline(always)]
    pub(crate) fn set_max_depth(&mut self, max_depth: u32) {
        self.max_depth = max_depth;
    }

    #[inline(always)]
    pub(crate) fn remaining_depth(&self) -> u32 {
        self.remaining_depth
    }

    #[inline(always)]
    pub(crate) fn set_remaining_depth(&mut self, remaining_depth: u32) {
        self.remaining_depth = remaining_depth;
    }

    #[inline(always)]
    pub(crate) fn defined_globals(&self) -> PerBank<u32> {
        self.defined_globals
    }

    /// # Safety
    /// Neither count may exceed the image's count of globals, and the top level must have begun.
    #[inline(always)]
    pub(crate) unsafe fn set_defined_globals(&mut self, counts: PerBank<u32>) {
        debug_assert!(self.has_capacity(counts.scalars as usize, counts.refs as usize));
        self.defined_globals = counts;
    }

    /// Scalar global `index`, if it is defined.
    #[inline(always)]
    pub(crate) fn scalar_global(&mut self, index: u32) -> Option<&mut i64> {
        if index >= self.defined_globals.scalars {
            return None;
        }
        // SAFETY: the array starts with the globals, and holds all that are defined.
        Some(unsafe { NonNull::new_unchecked(self.scalars.start()).add(index as usize).as_mut() })
    }

    /// Reference global `index`, if it is defined.
    #[inline(always)]
    pub(crate) fn ref_global(&mut self, index: u32) -> Option<&mut Slot> {
        if index >= self.defined_globals.refs {
            return None;
        }
        // SAFETY: the array starts with the globals, and holds all that are defined.
        Some(unsafe { NonNull::new_unchecked(self.refs.start()).add(index as usize).as_mut() })
    }

    #[inline(always)]
    pub(crate) fn scalar_block(&self) -> Block {
        self.scalars
    }

    #[inline(always)]
    pub(crate) fn ref_block(&self) -> Block {
        self.refs
    }

    #[inline(always)]
    pub(crate) fn get_block(&self, bank: Bank) -> Block {
        if bank == Bank::Scalars { self.scalars } else { self.refs }
    }

    /// # Safety
    /// `block` must be the reallocated array of `bank`, with any new bytes zeroed and every defined
    /// global kept. If it has moved, call [`move_frame`](Self::move_frame) next.
    #[inline(always)]
    pub(crate) unsafe fn set_block(&mut self, bank: Bank, block: Block) {
        *(if bank == Bank::Scalars { &mut self.scalars } else { &mut self.refs }) = block;
    }

    /// Whether the arrays have at least these numbers of slots.
    #[inline(always)]
    pub(crate) fn has_capacity(&self, scalar_count: usize, ref_count: usize) -> bool {
        scalar_count * size_of::<i64>() <= self.scalars.size()
            && ref_count * size_of::<Slot>() <= self.refs.size()
    }

    /// The indexes at which the innermost frame starts. A call must be in progress.
    #[inline]
    pub(crate) fn frame_offsets(&self) -> PerBank<usize> {
        debug_assert!(!self.is_idle());
        let (scalars, refs) = (self.scalars.start::<u8>().addr(), self.refs.start::<u8>().addr());
        PerBank {
            scalars: (self.cursor.scalars().addr() - scalars) / size_of::<i64>(),
            refs: (self.cursor.refs().addr() - refs) / size_of::<Slot>(),
        }
    }

    /// Puts the cursor on `instruction`, in the frame that starts at `offsets`.
    ///
    /// # Safety
    /// Unless `instruction` is null, the frame of its function must fit at `offsets`.
    #[inline]
    pub(crate) unsafe fn move_frame(
        &mut self,
        instruction: InstructionPointer,
        offsets: PerBank<usize>,
    ) {
        let scalars = self.scalars.start::<i64>().wrapping_add(offsets.scalars);
        let refs = self.refs.start::<Slot>().wrapping_add(offsets.refs);
        // SAFETY: the caller guarantees that the frame fits.
        self.cursor = unsafe { Cursor::new(instruction, scalars, refs) };
    }

    /// The first `count` reference slots, or all if there are fewer, and the rest.
    #[inline]
    pub(crate) fn split_refs(&self, count: usize) -> (*mut [Slot], *mut [Slot]) {
        let all = self.refs.elements::<Slot>();
        let (start, count) = (all.cast::<Slot>(), count.min(all.len()));
        (
            slice_from_raw_parts_mut(start, count),
            slice_from_raw_parts_mut(start.wrapping_add(count), all.len() - count),
        )
    }

    #[cfg(tail_calls)]
    #[inline(always)]
    pub(crate) fn threaded_code(&self) -> &ThreadedCode {
        &self.threaded_code
    }

    #[cfg(tail_calls)]
    #[inline(always)]
    pub(crate) fn threaded_code_mut(&mut self) -> &mut ThreadedCode {
        &mut self.threaded_code
    }

    /// Removes the threaded code, if any, and returns its block. The image then runs in place.
    #[inline(always)]
    pub(crate) fn take_threaded_code(&mut self) -> Block {
        cfg_select! {
            tail_calls => core::mem::replace(&mut self.threaded_code, ThreadedCode::EMPTY).block(),
            _ => Block::EMPTY,
        }
    }
}
