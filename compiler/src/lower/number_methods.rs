//! The methods of integers and floats.

use hakmem_core::bytecode::Op;

use super::layout::{as_small_integer, get_domain};
use super::lowering::Lowering;
use crate::ir::{Arg, Bank, Domain, Operation, Reg};
use crate::typeck::methods::Method;
use crate::typeck::types::{Integer, Type};

impl Lowering<'_, '_> {
    /// Applies `method` to `values`, the first of which is a number of type `ty`. Returns the
    /// register of the result.
    pub(super) fn apply_number_method(&mut self, method: Method, ty: Type, values: &[Reg]) -> Reg {
        let (domain, value) = (get_domain(ty), values[0]);
        let apply = |this: &mut Self, operation: Operation| match *values {
            [left, right] => this.emit_temporary(operation.get_op(domain), [left, right]),
            _ => this.emit_temporary(operation.get_op(domain), [value]),
        };
        let apply_wrapping = |this: &mut Self, operation| {
            let result = apply(this, operation);
            this.truncate(ty, result)
        };
        let select = |single, double| if ty == Type::F32 { single } else { double };
        match method {
            Method::Math(function) => {
                let result = self.new_temporary(Bank::Scalar);
                let args = [result.into(), value.into(), Arg::Imm(function as i32)];
                self.emit_pure(select(Op::F32Math, Op::FloatMath), &args);
                result
            }
            Method::Atan2 => {
                self.emit_temporary(select(Op::F32Atan2, Op::FloatAtan2), [value, values[1]])
            }
            Method::Powf => {
                self.emit_temporary(select(Op::F32Pow, Op::FloatPow), [value, values[1]])
            }
            Method::Hypot => {
                self.emit_temporary(select(Op::F32Hypot, Op::FloatHypot), [value, values[1]])
            }
            Method::ToBits => self.canonicalise_nan(ty, value),
            Method::Sqrt => apply(self, Operation::Sqrt),
            Method::Floor => apply(self, Operation::Floor),
            Method::Ceil => apply(self, Operation::Ceil),
            Method::Round => apply(self, Operation::Round),
            Method::Min if ty == Type::U64 => {
                self.emit_unsigned_extremum(Op::Min, value, values[1])
            }
            Method::Max if ty == Type::U64 => {
                self.emit_unsigned_extremum(Op::Max, value, values[1])
            }
            Method::Min => apply(self, Operation::Min),
            Method::Max => apply(self, Operation::Max),
            Method::Abs if !ty.is_signed() => value,
            Method::Abs => {
                let result = apply(self, Operation::Abs);
                self.check_overflow(ty, result);
                result
            }
            Method::WrappingAdd => apply_wrapping(self, Operation::WrappingAdd),
            Method::WrappingSub => apply_wrapping(self, Operation::WrappingSub),
            Method::WrappingMul => apply_wrapping(self, Operation::WrappingMul),
            Method::Pow => self.emit_power(ty, value, values[1]),
            Method::RotateLeft => self.emit_rotation(ty, value, values[1]),
            Method::RotateRight => {
                let zero = self.emit_constant(0);
                let count = self.emit_temporary(Op::Sub32, [zero, values[1]]);
                self.emit_rotation(ty, value, count)
            }
            _ => self.apply_bit_method(method, ty, values),
        }
    }

    /// The methods that treat an integer as a string of bits.
    fn apply_bit_method(&mut self, method: Method, ty: Type, values: &[Reg]) -> Reg {
        let domain = if get_domain(ty).bits() == 32 { Domain::U32 } else { Domain::U64 };
        let width = as_small_integer(ty).map_or(domain.bits(), |integer| integer.bits);
        let padding = i64::from(domain.bits() - width);
        let bits = self.zero_extend(ty, values[0]);
        let result = match method {
            Method::CountOnes => {
                return self.emit_temporary(Operation::CountOnes.get_op(domain), [bits]);
            }
            Method::LeadingZeros => {
                let count = self.emit_temporary(Operation::LeadingZeros.get_op(domain), [bits]);
                return self.emit_with_constant(Op::Sub, count, padding);
            }
            Method::TrailingZeros => {
                // A one above the type's bits makes the count for zero its width.
                let sentinel = if padding == 0 { 0 } else { 1 << width };
                let bits = self.emit_with_constant(Operation::Or.get_op(domain), bits, sentinel);
                return self.emit_temporary(Operation::TrailingZeros.get_op(domain), [bits]);
            }
            Method::SwapBytes => {
                let swapped = self.emit_temporary(Operation::SwapBytes.get_op(domain), [bits]);
                self.emit_with_constant(Operation::Shr.get_op(domain), swapped, padding)
            }
            Method::ShrLogical => {
                let count = self.check_shift_count(ty, values[1]);
                self.emit_temporary(Operation::Shr.get_op(domain), [bits, count])
            }
            _ => unreachable!("a number has no {method:?}"),
        };
        self.truncate(ty, result)
    }

    /// Flipping the top bits turns the order of `u64` into that of `i64`.
    fn emit_unsigned_extremum(&mut self, signed_op: Op, left: Reg, right: Reg) -> Reg {
        let flipped = [left, right].map(|value| self.emit_with_constant(Op::Xor, value, i64::MIN));
        let result = self.emit_temporary(signed_op, flipped);
        self.emit_with_constant(Op::Xor, result, i64::MIN)
    }

    fn emit_power(&mut self, ty: Type, base: Reg, exponent: Reg) -> Reg {
        let Integer { bits, is_signed } = ty.as_integer().expect("the checker saw an integer");
        let wide = if is_signed { Type::Int } else { Type::U64 };
        let base = self.convert(base, ty, wide);
        let power = self.emit_temporary(Operation::Pow.get_op(get_domain(wide)), [base, exponent]);
        if bits < 64 {
            // This product overflows exactly when `power` does not fit `ty`.
            self.emit_with_constant(
                Operation::Mul.get_op(get_domain(wide)),
                power,
                1 << (64 - bits),
            );
        }
        power
    }

    fn emit_rotation(&mut self, ty: Type, value: Reg, count: Reg) -> Reg {
        // Repeated over 32 bits, a small integer rotates with them.
        let mut bits = self.zero_extend(ty, value);
        if let Some(integer) = as_small_integer(ty) {
            let repeater = u32::MAX / ((1 << integer.bits) - 1);
            bits = self.emit_with_constant(Op::Mul32, bits, repeater.into());
        }
        let op = Operation::RotateLeft.get_op(get_domain(ty));
        let rotated = self.emit_temporary(op, [bits, count]);
        self.truncate(ty, rotated)
    }
}
