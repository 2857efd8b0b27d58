//! Arithmetic and conversions, in the operand size of the instruction.

use super::flow::Slots;
use super::slots::holds;
use super::state::Lowering;
use crate::bytecode::Instruction;
use crate::codegen::ir::{
    Binary, Checked, Class, Comparison, Condition, Operand, Size, Step, Unary, Width,
};

/// The integer type on one side of a conversion with a float.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IntType {
    I32,
    U32,
    I64,
}

impl Lowering<'_> {
    /// 32 bits if the instruction reads or writes only the low half of slot `a` or `b`.
    pub(super) fn get_size(&self) -> Size {
        let op = self.instruction.op;
        if op.is_narrow(0) || op.is_narrow(1) { Size::Bits32 } else { Size::Bits64 }
    }

    pub(super) fn compare(
        &self,
        left: Operand,
        comparison: Comparison,
        right: impl Into<Operand>,
    ) -> Condition {
        Condition { size: self.get_size(), ..holds(left, comparison, right) }
    }

    pub(super) fn put_int(&mut self, left: Operand, op: Binary, right: Operand) {
        let size = self.get_size();
        self.put(Class::Int, |to| Step::Binary { op, size, to, left, right });
    }

    pub(super) fn put_float(&mut self, left: Operand, op: Binary, right: Operand) {
        let size = self.get_size();
        self.put(size.get_float_class(), |to| Step::Binary { op, size, to, left, right });
    }

    /// `a = op(from)`, for an integer operation.
    pub(super) fn put_unary(&mut self, op: Unary, from: Operand) {
        self.put_sized_unary(op, self.get_size(), from);
    }

    pub(super) fn put_sized_unary(&mut self, op: Unary, size: Size, from: Operand) {
        self.put(Class::Int, |to| Step::Unary { op, size, to, from });
    }

    /// `a = op(from)`, for an operation that gives a float of `size`.
    pub(super) fn put_float_unary(&mut self, op: Unary, size: Size, from: Operand) {
        self.put(size.get_float_class(), |to| Step::Unary { op, size, to, from });
    }

    pub(super) fn put_test(&mut self, condition: Condition) {
        let point = self.flow.at(self.position);
        let condition =
            self.fuse_test(condition, self.flow.at(self.next_position).live & !point.writes);
        self.put(Class::Int, |to| Step::Test { to, condition });
    }

    /// If `condition` compares the result of the last step, a `Test`, with 0, removes that step and
    /// returns its condition instead. The result's slot must not be among those that stay `live`.
    pub(super) fn fuse_test(&mut self, condition: Condition, live: Slots) -> Condition {
        let Condition {
            comparison: Comparison::Eq,
            left,
            right: Operand::Constant(0),
            expected,
            ..
        } = condition
        else {
            return condition;
        };
        let is_promoted = |slot| self.flow.promoted.only(slot) != 0;
        let Instruction { op, a, b, .. } = self.instruction;
        let slot = u32::from(if op.writes_scalar() { b } else { a });
        match self.routine.steps.last() {
            Some(&Step::Test { to, condition: tested })
                if left == to.into()
                    && is_promoted(slot)
                    && self.flow.promoted.only(slot) & live == 0 =>
            {
                self.routine.steps.pop();
                if expected { !tested } else { tested }
            }
            _ => condition,
        }
    }

    /// A new temporary that holds `left op right`, after a check for overflow.
    pub(super) fn compute_checked(
        &mut self,
        left: Operand,
        op: Checked,
        right: Operand,
    ) -> Operand {
        let (size, to, exit) = (self.get_size(), self.temporary(), self.overflow());
        self.emit(Step::Checked { op, size, to, left, right, exit });
        to.into()
    }

    pub(super) fn put_checked(&mut self, left: Operand, op: Checked, right: Operand) {
        if self.flow.at(self.position).writes & self.flow.globals != 0 {
            // A global keeps its old value through the trap.
            let from = self.compute_checked(left, op, right);
            return self.put(Class::Int, |to| Step::Move { to, from });
        }
        let (size, exit) = (self.get_size(), self.overflow());
        self.put(Class::Int, |to| Step::Checked { op, size, to, left, right, exit });
    }

    /// `a = left op right`, for a division or a remainder.
    pub(super) fn divide(&mut self, left: Operand, op: Binary, right: Operand) {
        let size = self.get_size();
        let is_signed = matches!(op, Binary::Div | Binary::Rem);
        let right = match right {
            Operand::Constant(2..) if is_signed || size == Size::Bits32 => {
                return self.put_int(left, op, right);
            }
            Operand::Constant(_) => self.compute_unary(Unary::Truncate, size, right),
            _ => right,
        };
        self.require(!self.compare(right, Comparison::Eq, 0));
        if is_signed {
            let is_minimum = self.compare(left, Comparison::Eq, -1 << (size as u32 - 1));
            let is_negation = self.compare(right, Comparison::Eq, -1);
            self.when_unlikely(is_negation, |this| this.require(!is_minimum));
        }
        self.put_int(left, op, right);
    }

    /// A 64-bit shift, which traps unless `count` is in `0..64`.
    pub(super) fn shift(&mut self, value: Operand, op: Binary, count: Operand) {
        if !matches!(count, Operand::Constant(0..64)) {
            self.require(holds(count, Comparison::Below, 64));
        }
        self.put_int(value, op, count);
    }

    /// Adds up ever wider groups of bits, as baseline x86-64 has no instruction for it.
    pub(super) fn count_ones(&mut self, mut sums: Operand) {
        for (bits, mask) in
            [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0F0F_0F0F_0F0F_0F0F)]
        {
            let shifted = self.compute(sums, Binary::ShrLogical, bits);
            let [low, high] = [sums, shifted.into()].map(|it| self.compute(it, Binary::And, mask));
            sums = self.compute(low, Binary::Add, high).into();
        }
        let total = self.compute(sums, Binary::Mul, 0x0101_0101_0101_0101);
        self.put_int(total.into(), Binary::ShrLogical, 56.into());
    }

    /// `a = accumulator op left * right`, which rounds twice.
    pub(super) fn accumulate_float(
        &mut self,
        accumulator: Operand,
        op: Binary,
        [left, right]: [Operand; 2],
    ) {
        let size = self.get_size();
        let to = self.declare(size.get_float_class());
        self.emit(Step::Binary { op: Binary::FloatMul, size, to, left, right });
        self.put_float(accumulator, op, to.into());
    }

    /// `c` if `prefer_c` holds or `b` is NaN, and otherwise `b`.
    pub(super) fn put_either(&mut self, b: Operand, c: Operand, prefer_c: Condition) {
        let to = self.declare(self.get_size().get_float_class());
        self.emit(Step::Move { to, from: c });
        self.when(!prefer_c, |this| {
            let is_number = this.compare(b, Comparison::FloatEq, b);
            this.when(is_number, |this| this.emit(Step::Move { to, from: b }));
        });
        self.put_copy(to);
    }

    /// Converts slot `b` from `int_type` to a float of `size`.
    pub(super) fn convert_to_float(&mut self, int_type: IntType, size: Size) {
        let slot = self.instruction.b;
        let mut value =
            if int_type == IntType::U32 { self.read_low_half(slot) } else { self.int(slot) };
        if int_type == IntType::I32 {
            value = self.compute_unary(Unary::SignExtend(Width::U32), Size::Bits64, value);
        }
        self.put_float_unary(Unary::IntToFloat, size, value);
    }

    /// Converts `value`, a float of `size`, to `int_type`, saturating.
    pub(super) fn convert_to_int(&mut self, value: Operand, size: Size, int_type: IntType) {
        let (min, max): (i64, i64) = match int_type {
            IntType::I32 => (i32::MIN.into(), i32::MAX.into()),
            IntType::U32 => (0, u32::MAX.into()),
            IntType::I64 => return self.put_sized_unary(Unary::FloatToInt, size, value),
        };
        let wide = self.compute_unary(Unary::FloatToInt, size, value);
        let at_least_min = self.compute(wide, Binary::Max, min);
        let clamped = self.compute(at_least_min, Binary::Min, max);
        self.put_sized_unary(Unary::Truncate, Size::Bits32, clamped.into());
    }
}
