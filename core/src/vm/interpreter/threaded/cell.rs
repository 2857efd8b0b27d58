//! The threaded form of a word of code.

use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::Float;
use crate::vm::machine::{Exit, Machine};
use crate::vm::module::InstructionPointer;
use crate::vm::object::Slot;
use crate::vm::stack::{Field, PerBank, ThreadedCode};
use core::mem::MaybeUninit;

/// A handler. Its arguments are the current cell, slot 0 of the frame's scalars, the previous result
/// as an integer, the machine, slot 0 of the frame's references, and that result as a float.
pub(super) type Handler = unsafe fn(
    CellPointer,
    *mut i64,
    MaybeUninit<i64>,
    &mut Machine<'_>,
    *mut Slot,
    MaybeUninit<Float>,
) -> Exit;

/// A handler and its operands, without bias.
///
/// An instruction with a prefix has two cells, one of which does nothing. That is the first for a
/// jump, whose distance counts from its end, and the second for any other operation, so that a
/// handler finds its instruction's position from its own cell. Both have the same operands.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Cell {
    pub(super) handler: Handler,
    pub(super) a: u16,
    pub(super) b: u16,
    /// Field `c`, sign-extended if it is signed, or a wide operand. The distance of a
    /// `Target` or a `Target32` is in bytes of cells.
    pub(super) c: u32,
}

const _: () = assert!(size_of::<Cell>() == ThreadedCode::CELL_SIZE);

/// The address of a cell in the machine's threaded code.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct CellPointer(*const Cell);

impl CellPointer {
    /// The cell of the instruction at the cursor, if the machine has threaded code.
    #[inline(always)]
    pub(super) fn at_cursor(machine: &Machine<'_>) -> Option<Self> {
        let cell = machine.stack.threaded_code().locate_cell(machine.stack.cursor().instruction());
        Some(Self(cell?.cast()))
    }

    #[inline(always)]
    pub(super) fn get(&self) -> &Cell {
        // SAFETY: a decoder is only read on a cell of live threaded code.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    fn at_position(position: usize, machine: &Machine<'_>) -> Self {
        Self(machine.stack.threaded_code().block().start::<Cell>().wrapping_add(position))
    }
}

impl Decoder for CellPointer {
    const IS_THREADED: bool = true;

    #[inline(always)]
    fn unsigned(&self, field: Field) -> usize {
        match field {
            Field::A => self.get().a.into(),
            Field::B => self.get().b.into(),
            Field::C => self.get().c as usize,
        }
    }

    #[inline(always)]
    fn signed(&self, field: Field) -> isize {
        if field == Field::C {
            self.signed_wide() as isize
        } else {
            self.unsigned(field) as i16 as isize
        }
    }

    #[inline(always)]
    fn wide(&self) -> u32 {
        self.get().c
    }

    #[inline(always)]
    fn signed_wide(&self) -> i32 {
        self.get().c as i32
    }

    #[inline(always)]
    fn skip(&mut self, word_count: isize) {
        self.0 = self.0.wrapping_offset(word_count);
    }

    #[inline(always)]
    fn skip_to_target(&mut self, _is_wide: bool) -> isize {
        let byte_count = self.signed_wide() as isize;
        self.0 = self.0.wrapping_byte_offset(byte_count);
        byte_count >> size_of::<Cell>().ilog2()
    }

    #[inline(always)]
    fn repeat_loop(&mut self, word_count: usize, machine: &mut Machine<'_>) {
        let target = self.0.wrapping_sub(word_count).cast();
        self.0 = machine.stack.threaded_code_mut().predict_loop_target(target).cast();
    }

    #[inline(always)]
    fn locate(&self, machine: &Machine<'_>) -> InstructionPointer {
        let address = machine.stack.threaded_code().compute_word_address(self.0.cast());
        machine.module.locate_instruction(0).with_addr(address)
    }

    #[inline(always)]
    fn get_call_position(&self, machine: &Machine<'_>) -> usize {
        (self.0.addr() - Self::at_position(0, machine).0.addr()) / size_of::<Cell>()
    }

    #[inline(always)]
    fn jump_to(&mut self, position: usize, machine: &Machine<'_>) {
        *self = Self::at_position(position, machine);
        self.skip(-1);
    }

    #[inline(always)]
    unsafe fn return_to(&mut self, position: usize, machine: &Machine<'_>) -> PerBank<usize> {
        *self = Self::at_position(position, machine);
        PerBank { scalars: self.unsigned(Field::A), refs: self.unsigned(Field::B) }
    }
}
