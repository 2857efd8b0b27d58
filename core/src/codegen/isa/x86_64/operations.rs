//! The x86-64 sequences that take more than an instruction or two.

use super::encoding::X86_64;
use super::encoding::{Arithmetic, Flags, Opcode, RegisterOrMemory};
use super::registers::{RAX, RCX, RDX, SPARE_FLOAT};
use crate::codegen::ir::{Binary, Comparison, Size};
use crate::codegen::isa::instruction_set::{InstructionSet, Register, Test, Value};

/// `ucomiss` or `ucomisd`.
fn get_float_comparison(size: Size) -> Opcode {
    Opcode::plain(0x0F2E).after(if size == Size::Bits64 { 0x66 } else { 0 })
}

/// The constant in `value`, if an instruction has room for it.
pub(super) fn immediate(value: Value) -> Option<i32> {
    if let Value::Constant(constant) = value { constant.try_into().ok() } else { None }
}

/// The scratch register that is not `taken`.
pub(super) fn spare(taken: Register) -> Register {
    if taken == RDX { RAX } else { RDX }
}

impl X86_64 {
    /// Where `value` is, which for a constant is `spare`.
    pub(super) fn materialise_operand(
        &mut self,
        value: Value,
        spare: Register,
    ) -> RegisterOrMemory {
        match value {
            Value::Memory(base, offset) => base.at(offset).into(),
            _ => self.register_of(value, spare).into(),
        }
    }

    /// `to = to op right`.
    pub(super) fn arithmetic(&mut self, op: Arithmetic, size: Size, to: Register, right: Value) {
        if let Some(immediate) = immediate(right) {
            self.with_immediate(size, 0x81, op as u8, to.into(), immediate);
        } else {
            let right = self.materialise_operand(right, spare(to));
            self.op(Opcode::sized(size, (op as u16) << 3 | 3), to, right);
        }
    }

    /// `to = left op right`, which sets the flags.
    pub(super) fn emit_arithmetic(
        &mut self,
        op: Arithmetic,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
    ) {
        let commutes = !matches!(op, Arithmetic::Sub);
        self.in_place(to, (left, right), commutes, |code, to, right| {
            code.arithmetic(op, size, to, right)
        });
    }

    /// `bsf` or `bsr`, as `code` says, but with a result of `if_zero` for 0.
    pub(super) fn scan_bits(
        &mut self,
        code: u16,
        size: Size,
        to: Register,
        from: Value,
        if_zero: i64,
    ) {
        let from = self.materialise_operand(from, to);
        self.op(Opcode::sized(size, code), to, from);
        self.constant(spare(to), if_zero);
        self.move_if(Flags::EQUAL, size, to, spare(to));
    }

    /// Computes `to = left op right` with `apply`, which does `to = to op right`.
    pub(super) fn in_place(
        &mut self,
        to: Register,
        (left, right): (Value, Value),
        commutes: bool,
        apply: impl FnOnce(&mut Self, Register, Value),
    ) {
        let is_aliased = right == to.into() && left != right;
        let swaps = commutes && (is_aliased || matches!(left, Value::Constant(_)));
        let (left, right) = if swaps { (right, left) } else { (left, right) };
        let work = match is_aliased && !swaps {
            false => to,
            true if to.is_float() => SPARE_FLOAT,
            true => spare(to),
        };
        self.copy(work, left);
        apply(self, work, right);
        self.copy(to, work.into());
    }

    /// Sets the overflow flag as the product requires.
    pub(super) fn multiply(&mut self, size: Size, to: Register, left: Value, right: Value) {
        match (immediate(left), immediate(right)) {
            (Some(_), None) => self.multiply(size, to, right, left),
            (_, Some(2)) => {
                self.copy(to, left);
                self.arithmetic(Arithmetic::Add, size, to, to.into());
            }
            (_, Some(factor)) => {
                let left = self.materialise_operand(left, to);
                self.with_immediate(size, 0x69, to.0, left, factor);
            }
            (None, None) => self.in_place(to, (left, right), true, |code, to, right| {
                let right = code.materialise_operand(right, spare(to));
                code.op(Opcode::sized(size, 0x0FAF), to, right);
            }),
        }
    }

    /// `to = left op right`, for a division or a remainder.
    pub(super) fn divide(
        &mut self,
        op: Binary,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
    ) {
        let is_signed = matches!(op, Binary::Div | Binary::Rem);
        self.copy(RAX, left);
        if is_signed {
            self.short(Opcode::sized(size, 0x99), RAX); // cdq, cqo
        } else {
            self.constant(RDX, 0);
        }
        let divisor = self.materialise_operand(right, RDX);
        self.group(Opcode::sized(size, 0xF7), if is_signed { 7 } else { 6 }, divisor);
        self.copy(
            to,
            if matches!(op, Binary::Div | Binary::DivUnsigned) { RAX } else { RDX }.into(),
        );
    }

    /// The shift that has this `extension`.
    pub(super) fn shift(
        &mut self,
        extension: u8,
        size: Size,
        to: Register,
        left: Value,
        count: Value,
    ) {
        if let Value::Constant(count) = count {
            self.copy(to, left);
            self.group(Opcode::sized(size, 0xC1), extension, to);
            return self.put([count as u8 % size as u8]);
        }
        // The count has to be in `cl`, which may be a variable's.
        self.copy(RAX, left);
        self.copy(RDX, RCX.into());
        self.copy(RCX, count);
        self.group(Opcode::sized(size, 0xD3), extension, RAX);
        self.copy(RCX, RDX.into());
        self.copy(to, RAX.into());
    }

    /// `to = right` if `left` compares to it as `flags` say, and otherwise `left`.
    pub(super) fn choose(
        &mut self,
        flags: Flags,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
    ) {
        self.in_place(to, (left, right), true, |code, to, right| {
            let right = code.materialise_operand(right, spare(to));
            code.op(Opcode::sized(size, 0x3B), to, right);
            code.move_if(flags, size, to, right);
        });
    }

    /// Applies the bitwise operation `code` to a float and `mask`.
    pub(super) fn mask_float(&mut self, code: u16, to: Register, from: Value, mask: i64) {
        self.copy(SPARE_FLOAT, Value::Constant(mask));
        self.copy(to, from);
        self.op(Opcode::plain(code), to, SPARE_FLOAT);
    }

    pub(super) fn float_to_int(&mut self, size: Size, to: Register, from: Value) {
        let from = self.register_of(from, Self::FLOAT_SCRATCH);
        let done = self.label();
        self.op(Opcode::conversion(size, 0x2C), to, from);
        // All that does not fit has become `i64::MIN`, from which alone 1 cannot be taken.
        self.arithmetic(Arithmetic::Compare, Size::Bits64, to, Value::Constant(1));
        self.jump_if(Flags::OVERFLOW.is(false), done);
        self.copy(SPARE_FLOAT, Value::Constant(0));
        self.op(get_float_comparison(size), from, SPARE_FLOAT);
        self.constant(to, 0);
        self.jump_if(Flags::UNORDERED, done);
        self.constant(to, i64::MAX);
        self.jump_if(Flags::ABOVE, done);
        self.constant(to, i64::MIN);
        self.bind_label(done);
    }

    /// Sets the flags, and returns the condition on them under which `test` holds.
    pub(super) fn compare(&mut self, test: Test) -> Flags {
        let Test { comparison, size, left, right, expected } = test;
        let flags = match comparison {
            Comparison::Eq => self.compare_ints(size, left, right, Flags::EQUAL, Flags::EQUAL),
            Comparison::Lt => self.compare_ints(size, left, right, Flags::LESS, Flags::GREATER),
            Comparison::Le => {
                self.compare_ints(size, left, right, Flags::NOT_GREATER, Flags::NOT_LESS)
            }
            Comparison::Below => self.compare_ints(size, left, right, Flags::BELOW, Flags::ABOVE),
            Comparison::Overlaps => {
                let left = self.register_of(left, RAX);
                if let Some(mask) = immediate(right) {
                    self.group(Opcode::sized(size, 0xF7), 0, left);
                    self.put(mask.to_le_bytes());
                } else {
                    let right = self.materialise_operand(right, RDX);
                    self.op(Opcode::sized(size, 0x85), left, right);
                }
                Flags::NOT_EQUAL
            }
            // NaN sets the carry, so `right > left` is false for it where `left < right` is not.
            Comparison::FloatLt => self.compare_floats(size, right, left, Flags::ABOVE),
            Comparison::FloatLe => self.compare_floats(size, right, left, Flags::NOT_BELOW),
            Comparison::FloatEq => {
                self.copy(SPARE_FLOAT, left);
                let right = self.materialise_operand(right, Self::FLOAT_SCRATCH);
                self.op(Opcode::float(size, 0xC2), SPARE_FLOAT, right); // cmpeqss, cmpeqsd
                self.put([0]);
                self.copy(RAX, SPARE_FLOAT.into());
                self.op(Opcode::sized(size, 0x85), RAX, RAX);
                Flags::NOT_EQUAL
            }
        };
        flags.is(expected)
    }

    /// Returns `flags`, or `mirrored` if it compared `right` to `left`.
    fn compare_ints(
        &mut self,
        size: Size,
        left: Value,
        right: Value,
        flags: Flags,
        mirrored: Flags,
    ) -> Flags {
        match (left, immediate(right)) {
            (Value::Constant(_), None) if !matches!(right, Value::Constant(_)) => {
                return self.compare_ints(size, right, left, mirrored, flags);
            }
            (Value::Register(left), Some(0)) => self.op(Opcode::sized(size, 0x85), left, left),
            (Value::Memory(base, offset), Some(right)) => {
                self.with_immediate(
                    size,
                    0x81,
                    Arithmetic::Compare as u8,
                    base.at(offset).into(),
                    right,
                );
            }
            _ => {
                let left = self.register_of(left, RAX);
                self.arithmetic(Arithmetic::Compare, size, left, right);
            }
        }
        flags
    }

    pub(super) fn compare_floats(
        &mut self,
        size: Size,
        left: Value,
        right: Value,
        flags: Flags,
    ) -> Flags {
        let left = self.register_of(left, Self::FLOAT_SCRATCH);
        let right = self.materialise_operand(right, SPARE_FLOAT);
        self.op(get_float_comparison(size), left, right);
        flags
    }
}
