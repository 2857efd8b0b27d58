//! Brings operands into registers, or into an instruction where they fit one.

use super::encoding::Aarch64;
use super::encoding::{ADD, ANDS, CSEL, Flags, MUL, SBFM, SET_FLAGS, SMULH, SUB, UBFM, UMULH};
use super::encoding::{resize, resize_bit_field, resize_float};
use super::registers::{SPARE, SPARE_FLOAT, ZERO};
use crate::codegen::ir::{Binary, Comparison, Size, Unary};
use crate::codegen::isa::instruction_set::{Frame, InstructionSet, Register, Test, Value};

impl Aarch64 {
    pub(super) fn ints(&mut self, left: Value, right: Value) -> (Register, Register) {
        (self.register_of(left, SPARE[0]), self.register_of(right, SPARE[1]))
    }

    pub(super) fn on_ints(&mut self, opcode: u32, to: Register, left: Value, right: Value) {
        let (left, right) = self.ints(left, right);
        self.three(opcode, to, left, right);
    }

    pub(super) fn on_floats(&mut self, opcode: u32, to: Register, left: Value, right: Value) {
        let left = self.register_of(left, Self::FLOAT_SCRATCH);
        let right = self.register_of(right, SPARE_FLOAT);
        self.three(opcode, to, left, right);
    }

    /// `ADD` or `SUB`. Adding a number sets the same flags as subtracting its negative.
    pub(super) fn add(&mut self, opcode: u32, to: Register, left: Value, right: Value) {
        if let Value::Constant(constant @ -4095..=4095) = right {
            let opcode = if constant < 0 { opcode ^ ADD ^ SUB } else { opcode };
            let left = self.register_of(left, SPARE[0]);
            self.add_immediate(opcode, to, left, constant.unsigned_abs() as u32);
        } else {
            self.on_ints(opcode, to, left, right);
        }
    }

    pub(super) fn logic(
        &mut self,
        opcode: u32,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
    ) {
        match right {
            Value::Constant(mask @ 1..) if (mask as u64 + 1).is_power_of_two() => {
                let left = self.register_of(left, SPARE[0]);
                self.low_mask(opcode, size, to, left, mask.count_ones());
            }
            _ => self.on_ints(resize(opcode, size), to, left, right),
        }
    }

    pub(super) fn shift(
        &mut self,
        op: Binary,
        size: Size,
        to: Register,
        left: Value,
        count: Value,
    ) {
        let Value::Constant(count) = count else {
            let opcode = match op {
                Binary::Shl => 0x9AC0_2000,
                Binary::ShrLogical => 0x9AC0_2400,
                _ => 0x9AC0_2800,
            };
            return self.on_ints(resize(opcode, size), to, left, count);
        };
        // A shift by a constant is a rotation to the right that keeps the bits up to `highest`.
        let bits = size as u32;
        let count = count as u32 % bits;
        let (opcode, rotation, highest) = match op {
            Binary::Shl => (UBFM, (bits - count) % bits, bits - 1 - count),
            Binary::ShrLogical => (UBFM, count, bits - 1),
            _ => (SBFM, count, bits - 1),
        };
        let left = self.register_of(left, SPARE[0]);
        self.two(resize_bit_field(opcode, size) | rotation << 16 | highest << 10, to, left);
    }

    /// Rotates to the right by the negated count.
    pub(super) fn rotate_left(&mut self, size: Size, to: Register, value: Value, count: Value) {
        const EXTR: u32 = 0x93C0_0000;
        const RORV: u32 = 0x9AC0_2C00;
        if let Value::Constant(count) = count {
            let value = self.register_of(value, SPARE[0]);
            let rotation = (count as u32).wrapping_neg() % size as u32;
            return self.three(resize_bit_field(EXTR, size) | rotation << 10, to, value, value);
        }
        let (value, count) = self.ints(value, count);
        self.three(SUB, SPARE[2], ZERO, count);
        self.three(resize(RORV, size), to, value, SPARE[2]);
    }

    /// `to = left` if it compares to `right` as `flags` say, and otherwise `right`.
    pub(super) fn choose(
        &mut self,
        flags: Flags,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
    ) {
        let (left, right) = self.ints(left, right);
        self.three(resize(SUB | SET_FLAGS, size), ZERO, left, right);
        self.three(resize(CSEL, size) | flags.selects(), to, left, right);
    }

    /// `to = left * right`. Sets the flags to equal if the product is the extension of its low half.
    pub(super) fn multiply_checked(
        &mut self,
        is_signed: bool,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
    ) {
        const COMPARE: u32 = SUB | SET_FLAGS;
        const SMULL: u32 = 0x9B20_7C00;
        const UMULL: u32 = 0x9BA0_7C00;
        // Modifiers of the right operand.
        const ASR_63: u32 = 0b10 << 22 | 63 << 10;
        const SXTW: u32 = 1 << 21 | 0b110 << 13;
        const UXTW: u32 = 1 << 21 | 0b010 << 13;
        let ((left, right), spare) = (self.ints(left, right), SPARE[2]);
        if size == Size::Bits32 {
            let (multiplication, extension) = if is_signed { (SMULL, SXTW) } else { (UMULL, UXTW) };
            self.three(multiplication, spare, left, right);
            self.unary(Unary::Truncate, size, to, spare.into());
            self.three(COMPARE | extension, ZERO, spare, spare);
        } else {
            self.three(if is_signed { SMULH } else { UMULH }, spare, left, right);
            self.three(MUL, to, left, right);
            self.three(COMPARE | ASR_63, ZERO, spare, if is_signed { to } else { ZERO });
        }
    }

    /// Sets the flags, and returns the condition on them under which `test` holds.
    pub(super) fn compare(&mut self, test: Test) -> Flags {
        const FCMP: u32 = 0x1E60_2000;
        let Test { comparison, size, left, right, expected } = test;
        match comparison {
            Comparison::Overlaps => self.logic(ANDS, size, ZERO, left, right),
            Comparison::FloatEq | Comparison::FloatLt | Comparison::FloatLe => {
                self.on_floats(resize_float(FCMP, size), Register(0), left, right);
            }
            _ => self.add(resize(SUB | SET_FLAGS, size), ZERO, left, right),
        }
        let flags = match comparison {
            Comparison::Eq | Comparison::FloatEq => Flags::EQUAL,
            Comparison::Lt => Flags::LESS,
            Comparison::Le => Flags::LESS_OR_EQUAL,
            Comparison::Below => Flags::LOWER,
            Comparison::Overlaps => Flags::NOT_EQUAL,
            // Unlike `LESS` and `LESS_OR_EQUAL`, these two do not hold for NaN.
            Comparison::FloatLt => Flags::MINUS,
            Comparison::FloatLe => Flags::LOWER_OR_SAME,
        };
        flags.is(expected)
    }

    /// Moves the stack pointer by the frame's locals, which the limit on spills holds to 12 bits.
    pub(super) fn move_stack(&mut self, opcode: u32, frame: Frame) {
        if frame.locals != 0 {
            self.add_immediate(opcode, Self::STACK, Self::STACK, frame.locals.next_multiple_of(16));
        }
    }
}
