//! The frame cursor: an instruction, and access to its operands.

use crate::bytecode::{Op, Operand, Prefix};
use crate::vm::module::InstructionPointer;
use crate::vm::object::Slot;
use core::ptr;

/// An operand field, by its byte offset in a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Field {
    A = 1,
    B = 2,
    C = 3,
}

impl Field {
    /// Its index among the three fields.
    #[inline(always)]
    pub(crate) const fn index(self) -> usize {
        self as usize - 1
    }
}

/// Writes a 32-bit result. A 64-bit target zeroes the high half, so that the processor can forward
/// the store to a later load of the whole slot.
///
/// # Safety
/// `slot` must be valid for writes.
#[inline(always)]
pub(crate) unsafe fn write_low_half(slot: *mut i64, value: u32) {
    // SAFETY: both writes are inside `slot`.
    unsafe {
        if usize::BITS >= 64 {
            *slot = value.into();
        } else {
            *slot.cast::<u32>().add(cfg!(target_endian = "big").into()) = value;
        }
    }
}

/// An instruction, and the frame that it runs in.
///
/// `instruction` points at the first word of an instruction in a verified image,
/// and `scalars` and `refs` at slot 0 of a frame as
/// large as that instruction's function declares. So a field that the opcode table declares as a
/// slot indexes inside the frame, and the accessors need no bounds check. Debug builds assert that
/// each accessor is used on such a field.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Cursor {
    instruction: InstructionPointer,
    scalars: *mut i64,
    refs: *mut Slot,
}

impl Cursor {
    /// The return address of a frame that the host called. Any other is the index of a `Call`.
    pub(crate) const RETURN_TO_HOST: i64 = -1;

    pub(super) const IDLE: Self =
        Self { instruction: ptr::null(), scalars: ptr::null_mut(), refs: ptr::null_mut() };

    /// # Safety
    /// The arguments must satisfy the type's invariant whenever an operand is accessed.
    #[inline(always)]
    pub(crate) unsafe fn new(
        instruction: InstructionPointer,
        scalars: *mut i64,
        refs: *mut Slot,
    ) -> Self {
        Self { instruction, scalars, refs }
    }

    #[inline(always)]
    pub(crate) fn instruction(&self) -> InstructionPointer {
        self.instruction
    }

    /// The frame's scalar slot 0.
    #[inline(always)]
    pub(crate) fn scalars(&self) -> *mut i64 {
        self.scalars
    }

    /// The frame's reference slot 0.
    #[inline(always)]
    pub(crate) fn refs(&self) -> *mut Slot {
        self.refs
    }

    #[inline(always)]
    pub(super) fn clear_instruction(&mut self) {
        self.instruction = ptr::null();
    }

    /// Calls `combine` with the prefix, or zeros, and the word that holds the opcode.
    #[inline(always)]
    fn read<T>(&self, combine: impl Fn(&[u8; 4], &[u8; 4]) -> T) -> T {
        debug_assert!(!self.instruction.is_null());
        // SAFETY: the instruction is inside the image, and a word follows each prefix.
        unsafe {
            let first = &*self.instruction;
            if Prefix::is_prefix(first[0]) {
                combine(first, &*self.instruction.add(1))
            } else {
                combine(&[0; 4], first)
            }
        }
    }

    #[inline]
    pub(crate) fn op(&self) -> Op {
        let number = self.read(|high, low| {
            u16::from_le_bytes([low[0], (high[0] == Prefix::SecondPage as u8).into()])
        });
        // SAFETY: the verifier decoded every instruction.
        unsafe { Op::from_number_unchecked(number) }
    }

    /// The value of a field that is neither signed nor wide.
    #[cfg_attr(tail_calls, inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn unsigned(&self, field: Field) -> usize {
        self.read(|high, low| {
            usize::from(high[field as usize]) << 8 | usize::from(low[field as usize])
        })
    }

    /// The value of an unsigned wide operand.
    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) fn wide(&self) -> u32 {
        self.read(|high, low| u32::from_le_bytes([low[2], low[3], high[2], high[3]]))
    }

    #[cfg_attr(tail_calls, inline(always))]
    fn role(&self, field: Field) -> Operand {
        self.op().operands()[field.index()]
    }

    /// The scalar slot that `field` names.
    #[cfg_attr(tail_calls, inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn scalar_slot(&self, field: Field) -> *mut i64 {
        use Operand::{In, InOut, Out, Pair, Window};
        debug_assert!(matches!(self.role(field), In | Out | InOut | Pair | Window));
        // SAFETY: the verifier checked the field against the frame's size.
        unsafe { self.scalars.add(self.unsigned(field)) }
    }

    /// The reference slot that `field` names.
    #[cfg_attr(tail_calls, inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn ref_slot(&self, field: Field) -> *mut Slot {
        use Operand::{Ref, RefInOut, RefOut, RefWindow};
        debug_assert!(matches!(self.role(field), Ref | RefOut | RefInOut | RefWindow));
        // SAFETY: the verifier checked the field against the frame's size.
        unsafe { self.refs.add(self.unsigned(field)) }
    }

    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) fn scalar(&self, field: Field) -> i64 {
        // SAFETY: the slot is in the frame, and every slot is initialised.
        unsafe { *self.scalar_slot(field) }
    }

    /// The two scalars that a `Pair` field names.
    pub(crate) fn pair(&self, field: Field) -> [i64; 2] {
        debug_assert_eq!(self.role(field), Operand::Pair);
        // SAFETY: the verifier checked that both slots are in the frame.
        unsafe { *self.scalar_slot(field).cast() }
    }

    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) fn set_scalar(&self, field: Field, value: i64) {
        // SAFETY: the slot is in the frame, and no Rust reference to it exists.
        unsafe { *self.scalar_slot(field) = value }
    }

    #[cfg_attr(tail_calls, inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn object(&self, field: Field) -> Slot {
        // SAFETY: the slot is in the frame, and every slot is initialised.
        unsafe { *self.ref_slot(field) }
    }

    #[cfg_attr(tail_calls, inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn set_object(&self, field: Field, value: Slot) {
        // SAFETY: the slot is in the frame, and no Rust reference to it exists.
        unsafe { *self.ref_slot(field) = value }
    }

    /// Moves to the next instruction.
    ///
    /// # Safety
    /// The instruction must be one that falls through.
    #[inline(always)]
    pub(super) unsafe fn advance(&mut self) {
        // SAFETY: the verifier checked that such an instruction is not its function's last.
        unsafe {
            let word_count = 1 + usize::from(Prefix::is_prefix((*self.instruction)[0]));
            self.instruction = self.instruction.add(word_count);
        }
    }

    /// The slot below the frame, which holds its return address and then its scalar result.
    ///
    /// Only the caller could write it, and the caller is not running. The top level has none.
    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) fn return_slot(&self) -> *mut i64 {
        self.scalars.wrapping_sub(1)
    }

    /// The cursor on `call`, in the caller's frame.
    ///
    /// # Safety
    /// `call` must be the `Call` instruction that created this frame.
    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) unsafe fn caller(&self, call: InstructionPointer) -> Self {
        let call = Self { instruction: call, ..*self };
        Self {
            scalars: self.return_slot().wrapping_sub(call.unsigned(Field::A)),
            refs: self.refs.wrapping_sub(call.unsigned(Field::B)),
            ..call
        }
    }
}
