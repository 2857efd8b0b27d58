//! Rounding floats, by arithmetic, since baseline x86-64 has no instruction for it.

use super::state::Lowering;
use crate::codegen::ir::{
    Binary, Class, Comparison, Condition, Operand, Size, Step, Unary, Variable,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Down,
    Up,
    TowardZero,
    TiesToEven,
}

/// The bits of the float of `size` that equals `value`, which must be exactly representable. It uses
/// no floating-point code, which a kernel may lack.
fn encode_float(value: i128, size: Size) -> i64 {
    let (fraction_bits, bias) = if size == Size::Bits32 { (23, 127) } else { (52, 1023) };
    let Some(exponent) = value.unsigned_abs().checked_ilog2() else { return 0 };
    let significand = (value.unsigned_abs() << fraction_bits >> exponent) as i64;
    // The significand's leading bit adds one to the exponent field.
    let magnitude = (i64::from(exponent + bias - 1) << fraction_bits) + significand;
    magnitude | i64::from(value < 0) << (size as u32 - 1)
}

impl Lowering<'_> {
    /// The float in `slot`, which has the instruction's operand size.
    pub(super) fn read_float(&mut self, slot: u16) -> Operand {
        let size = if self.instruction.op.is_narrow(1) { Size::Bits32 } else { Size::Bits64 };
        self.read_as(slot, size.get_float_class())
    }

    /// A new temporary of `class` with the bits of `from`.
    fn reinterpret(&mut self, from: impl Into<Operand>, class: Class) -> Variable {
        let to = self.declare(class);
        self.emit(Step::Move { to, from: from.into() });
        to
    }

    fn load_float_constant(&mut self, value: i128) -> Operand {
        let size = self.get_size();
        self.reinterpret(encode_float(value, size), size.get_float_class()).into()
    }

    /// The bits of `magnitude`, whose sign bit is clear, with the sign bit of `sign`.
    fn combine_sign(&mut self, magnitude: Operand, sign: Operand) -> Variable {
        let sign = self.compute(sign, Binary::And, 1 << (self.get_size() as u32 - 1));
        self.compute(magnitude, Binary::Or, sign)
    }

    pub(super) fn copy_sign(&mut self) {
        let (value, sign) = (self.int(self.instruction.b), self.int(self.instruction.c));
        let magnitude = self.compute(value, Binary::And, i64::MAX >> (64 - self.get_size() as u32));
        let result = self.combine_sign(magnitude.into(), sign);
        self.put_copy(result);
    }

    pub(super) fn round(&mut self, rounding: Rounding) {
        let (size, value) = (self.get_size(), self.read_float(self.instruction.b));
        let class = size.get_float_class();
        let (result, magnitude) = (self.declare(class), self.declare(class));
        let update = |this: &mut Self, op, left: Variable, right| {
            this.emit(Step::Binary { op, size, to: result, left: left.into(), right });
        };
        self.emit(Step::Unary { op: Unary::FloatAbs, size, to: magnitude, from: value });
        // No float from `limit` up has a fraction, so adding `limit` rounds ties to even.
        let limit = self.load_float_constant(if size == Size::Bits32 { 1 << 23 } else { 1 << 52 });
        let zero = self.load_float_constant(0);
        update(self, Binary::FloatAdd, magnitude, zero);
        self.when(self.compare(magnitude.into(), Comparison::FloatLt, limit), |this| {
            if rounding == Rounding::TiesToEven {
                update(this, Binary::FloatAdd, magnitude, limit);
                update(this, Binary::FloatSub, result, limit);
            } else {
                let from = this.compute_unary(Unary::FloatToInt, size, magnitude.into());
                this.emit(Step::Unary { op: Unary::IntToFloat, size, to: result, from });
            }
        });
        let [unsigned, sign] = [result.into(), value].map(|it| self.reinterpret(it, Class::Int));
        let from = self.combine_sign(unsigned.into(), sign.into()).into();
        self.emit(Step::Move { to: result, from });
        let (is_inexact, op) = match rounding {
            Rounding::Down => (self.compare(value, Comparison::FloatLt, result), Binary::FloatSub),
            Rounding::Up => {
                (self.compare(result.into(), Comparison::FloatLt, value), Binary::FloatAdd)
            }
            Rounding::TowardZero | Rounding::TiesToEven => return self.put_copy(result),
        };
        self.when(is_inexact, |this| {
            let one = this.load_float_constant(1);
            update(this, op, result, one);
        });
        self.put_copy(result);
    }

    /// Truncates slot `b` to an integer, which overflows below `min` and from `2 << c` on, or from
    /// `-min` on if that is not zero.
    pub(super) fn truncate_checked(&mut self, min: i64) {
        let (value, exit) = (self.read_float(self.instruction.b), self.overflow());
        let min = i128::from(min);
        let end = if min == 0 { 2 << self.instruction.c } else { -min };
        // Where `min - 1` is not a float, none lies between it and `min`.
        let (start, comparison) = if min > -1 << 53 {
            (min - 1, Comparison::FloatLt)
        } else {
            (min, Comparison::FloatLe)
        };
        let [start, end] = [start, end].map(|it| self.load_float_constant(it));
        let conditions: [Condition; 2] =
            [self.compare(start, comparison, value), self.compare(value, Comparison::FloatLt, end)];
        conditions.into_iter().for_each(|condition| self.emit(Step::Guard { condition, exit }));
        self.put_unary(Unary::FloatToInt, value);
    }
}
