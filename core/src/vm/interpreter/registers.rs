//! The part of the machine's state that the interpreter keeps in processor registers.

use super::decoder::{Decoder, find_first_word};
use crate::vm::hint::{keep_block, pin_address};
use crate::vm::machine::{Exit, Machine};
use crate::vm::object::Slot;
use crate::vm::stack::{Cursor, Field, write_low_half};
use crate::vm::trap::TrapKind;
use core::hint::cold_path;
use core::mem::MaybeUninit;

/// Why the interpreter cannot go on to the next instruction.
#[derive(Clone, Copy)]
pub(super) enum Break {
    /// The instruction needs its routine in the runtime, and has had no effect.
    Runtime,
    Exit(Exit),
}

impl From<TrapKind> for Break {
    #[inline(always)]
    fn from(kind: TrapKind) -> Self {
        cold_path();
        keep_block();
        Self::Exit(Exit::Trap(kind))
    }
}

pub(super) type Step = Result<(), Break>;

#[cfg(feature = "f64")]
pub(super) type Float = f64;
#[cfg(not(feature = "f64"))]
pub(super) type Float = ();

/// A result, in an integer register and in a floating-point one, for whichever is read next.
///
/// It is left uninitialised when there is none, which frees both registers.
#[derive(Clone, Copy)]
pub(super) struct Accumulator {
    pub(super) int: MaybeUninit<i64>,
    pub(super) float: MaybeUninit<Float>,
}

impl Accumulator {
    pub(super) const EMPTY: Self =
        Self { int: MaybeUninit::uninit(), float: MaybeUninit::uninit() };

    #[inline(always)]
    pub(super) fn new(value: i64) -> Self {
        #[cfg(feature = "f64")]
        let float = MaybeUninit::new(f64::from_bits(value as u64));
        #[cfg(not(feature = "f64"))]
        let float = MaybeUninit::uninit();
        Self { int: MaybeUninit::new(value), float }
    }
}

/// While this exists, the machine's cursor is out of date. So is its fuel, unless `D` is threaded.
///
/// Its methods are the parts of the operations' definitions, and share their contract: each is called
/// only for an operation that has the operands and the successors that it uses. All are inlined,
/// since one real call would force every field into memory.
pub(super) struct Registers<'m, 'a, D> {
    pub(super) machine: &'m mut Machine<'a>,
    pub(super) code: D,
    /// Slot 0 of the frame, in each bank.
    pub(super) scalars: *mut i64,
    pub(super) refs: *mut Slot,
    /// The fuel slice. Threaded handlers have no argument register left for it.
    fuel: isize,
    /// The operand of this instruction that the previous one left in `previous`.
    pub(super) forwarded: Option<Field>,
    /// Whether the next instruction could take this one's result as an `f64`.
    pub(super) may_give_float: bool,
    /// Whether the frame is a local variable, which the optimiser should keep in registers.
    pub(super) is_frame_local: bool,
    /// The callee of a call, or the result of a return, until that is finished.
    pub(super) transfer_operand: i64,
    pub(super) previous: Accumulator,
    pub(super) result: Accumulator,
}

impl<'m, 'a, D: Decoder> Registers<'m, 'a, D> {
    /// # Safety
    /// The arguments must be the instruction and the frame of `machine`'s call in progress.
    #[inline(always)]
    pub(super) unsafe fn new(
        code: D,
        scalars: *mut i64,
        refs: *mut Slot,
        machine: &'m mut Machine<'a>,
    ) -> Self {
        let (previous, result) = (Accumulator::EMPTY, Accumulator::EMPTY);
        let (fuel, forwarded) = (machine.fuel.slice() as isize, None);
        Self {
            machine,
            code,
            scalars,
            refs,
            fuel,
            forwarded,
            may_give_float: true,
            is_frame_local: false,
            transfer_operand: 0,
            previous,
            result,
        }
    }

    /// Brings the machine up to date. A checkpoint is at the next instruction, any other break at
    /// this one.
    #[inline(always)]
    pub(super) fn save(&mut self, reason: Break) {
        let word = self.code.locate(self.machine);
        self.save_at(match reason {
            Break::Exit(Exit::Checkpoint) => word.wrapping_add(1),
            // Nothing reads the operands of a finished call's last instruction.
            Break::Exit(Exit::Finished) => word,
            // SAFETY: the instruction has not jumped.
            _ => unsafe { find_first_word(word, self.machine) },
        });
    }

    /// Brings the machine up to date, with its cursor on `instruction`.
    #[inline(always)]
    pub(super) fn save_at(&mut self, instruction: crate::vm::module::InstructionPointer) {
        // SAFETY: `new` was given a valid frame, and each instruction keeps it valid.
        unsafe { self.machine.stack.set_cursor(Cursor::new(instruction, self.scalars, self.refs)) };
        if !D::IS_THREADED {
            self.machine.fuel.set_slice(self.fuel as i64);
        }
    }

    /// The scalar slot that `field` names.
    #[inline(always)]
    pub(super) fn scalar_slot(&self, field: Field) -> *mut i64 {
        // SAFETY: the verifier checked the field against the frame's size.
        unsafe { self.scalars.add(self.code.unsigned(field)) }
    }

    /// As [`scalar_slot`](Self::scalar_slot), for an access to both halves.
    #[inline(always)]
    fn whole_slot(&self, field: Field) -> *mut i64 {
        let slot = self.scalar_slot(field);
        if self.is_frame_local { slot } else { pin_address(slot) }
    }

    /// The reference slot that `field` names.
    #[inline(always)]
    pub(super) fn ref_slot(&self, field: Field) -> *mut Slot {
        // SAFETY: the verifier checked the field against the frame's size.
        unsafe { self.refs.add(self.code.unsigned(field)) }
    }

    #[inline(always)]
    fn is_forwarded(&self, field: Field) -> bool {
        D::IS_THREADED && self.forwarded == Some(field)
    }

    #[inline(always)]
    pub(super) fn int(&self, field: Field) -> i64 {
        if self.is_forwarded(field) {
            // SAFETY: translation checked that the only way here is from an instruction that
            // leaves a result, and the dispatcher fills the accumulator when it starts here.
            unsafe { self.previous.int.assume_init() }
        } else {
            // SAFETY: the slot is in the frame, and stacks are initialised as they grow.
            unsafe { *self.whole_slot(field) }
        }
    }

    #[inline(always)]
    pub(super) fn u64(&self, field: Field) -> u64 {
        self.int(field) as u64
    }

    /// The low half of the slot that `field` names.
    #[inline(always)]
    pub(super) fn u32(&self, field: Field) -> u32 {
        if usize::BITS >= 64 {
            return self.int(field) as u32;
        }
        // SAFETY: as in `int`.
        unsafe { *self.scalar_slot(field).cast::<u32>().add(cfg!(target_endian = "big") as usize) }
    }

    #[inline(always)]
    pub(super) fn i32(&self, field: Field) -> i32 {
        self.u32(field) as i32
    }

    #[inline(always)]
    pub(super) fn f32(&self, field: Field) -> f32 {
        if usize::BITS >= 64 || !cfg!(compact) {
            return f32::from_bits(self.u32(field));
        }
        // The pinned address keeps the machine outliner from turning these loads into a call.
        // SAFETY: as in `int`.
        unsafe { *self.whole_slot(field).cast::<f32>().add(cfg!(target_endian = "big") as usize) }
    }

    #[inline(always)]
    pub(super) fn float(&self, field: Field) -> f64 {
        #[cfg(feature = "f64")]
        if self.is_forwarded(field) {
            // SAFETY: as in `int`, and that instruction was one that may give an `f64`.
            return unsafe { self.previous.float.assume_init() };
        }
        f64::from_bits(self.int(field) as u64)
    }

    #[inline(always)]
    pub(super) fn object(&self, field: Field) -> Slot {
        // SAFETY: the slot is in the frame, and stacks are initialised as they grow.
        unsafe { *self.ref_slot(field) }
    }

    /// The value of an unsigned immediate.
    #[inline(always)]
    pub(super) fn unsigned(&self, field: Field) -> u32 {
        self.code.unsigned(field) as u32
    }

    /// The value of a signed immediate.
    #[inline(always)]
    pub(super) fn signed(&self, field: Field) -> i64 {
        self.code.signed(field) as i64
    }

    /// The value of a `Bits` or `Bits32` field, for operands of `width` bits.
    #[inline(always)]
    pub(super) fn bit_count(&self, field: Field, width: u32) -> u32 {
        let count = self.unsigned(field);
        // SAFETY: the verifier checked the count.
        unsafe { core::hint::assert_unchecked(count < width) };
        count
    }

    /// Writes slot `a`.
    #[inline(always)]
    pub(super) fn put(&mut self, value: impl Into<i64>) -> Step {
        let value = value.into();
        // SAFETY: the slot is in the frame, and nothing holds a Rust reference to a stack.
        unsafe { *self.whole_slot(Field::A) = value };
        self.forward(value)
    }

    #[inline(always)]
    pub(super) fn put_u64(&mut self, value: u64) -> Step {
        self.put(value as i64)
    }

    /// Writes the low half of slot `a`.
    #[inline(always)]
    pub(super) fn put_u32(&mut self, value: u32) -> Step {
        // SAFETY: as in `put`.
        unsafe { write_low_half(self.scalar_slot(Field::A), value) };
        self.forward(value as i64)
    }

    #[inline(always)]
    pub(super) fn put_i32(&mut self, value: i32) -> Step {
        self.put_u32(value as u32)
    }

    #[inline(always)]
    pub(super) fn put_f32(&mut self, value: f32) -> Step {
        self.put_u32(value.to_bits())
    }

    #[inline(always)]
    pub(super) fn put_float(&mut self, value: f64) -> Step {
        self.put(value.to_bits() as i64)
    }

    /// Writes reference slot `a`.
    #[inline(always)]
    pub(super) fn put_object(&mut self, value: Slot) -> Step {
        // SAFETY: as in `put`.
        unsafe { *self.ref_slot(Field::A) = value };
        Ok(())
    }

    /// Leaves `value` in the accumulator, for the next instruction.
    #[inline(always)]
    pub(super) fn forward(&mut self, value: i64) -> Step {
        keep_block();
        if D::IS_THREADED {
            self.result = Accumulator::new(value);
            if !self.may_give_float {
                self.result.float = self.previous.float;
            }
        }
        Ok(())
    }

    /// Consumes fuel for the `word_count` words of code that are about to run.
    #[inline(always)]
    pub(super) fn consume_fuel(&mut self, word_count: usize) -> Step {
        if D::IS_THREADED {
            self.fuel = self.machine.fuel.slice() as isize;
        }
        // The slice is not negative while code runs, so the borrow is the sign of the result.
        // Testing that saves Thumb a comparison. Without flags it would keep the old value live,
        // which costs RISC-V two register moves in every dispatch.
        let (remaining, has_borrow) = (self.fuel as usize).overflowing_sub(word_count);
        let is_exhausted =
            if cfg!(target_arch = "arm") { has_borrow } else { (remaining as isize) < 0 };
        self.fuel = remaining as isize;
        if D::IS_THREADED {
            self.machine.fuel.set_slice(self.fuel as i64);
        }
        if is_exhausted {
            cold_path();
            keep_block();
            return Err(Break::Exit(Exit::Checkpoint));
        }
        Ok(())
    }

    /// Takes the `Target`, or the `Target32` if `is_wide`. A jump back consumes fuel for the words
    /// that will now run again.
    #[inline(always)]
    pub(super) fn jump(&mut self, is_wide: bool) -> Step {
        keep_block();
        let distance = self.code.skip_to_target(is_wide);
        if distance >= 0 {
            return Ok(());
        }
        keep_block();
        self.consume_fuel(-distance as usize)
    }

    /// Takes the `Target` in field `c`, if `is_taken`.
    #[inline(always)]
    pub(super) fn branch(&mut self, is_taken: bool) -> Step {
        if is_taken { self.jump(false) } else { Ok(()) }
    }

    /// Takes the `BackTarget` in field `c`, if `is_taken`.
    #[inline(always)]
    pub(super) fn branch_back(&mut self, is_taken: bool) -> Step {
        if !is_taken {
            return Ok(());
        }
        keep_block();
        let word_count = self.code.unsigned(Field::C);
        self.code.repeat_loop(word_count, self.machine);
        self.consume_fuel(word_count)
    }
}
