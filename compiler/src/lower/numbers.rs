//! Arithmetic in every number type.
//!
//! An 8- or 16-bit integer is held extended to 32 bits. Its arithmetic is a 32-bit operation, which
//! cannot overflow, and then a range check or a truncation.

use hakmem_core::bytecode::Op;

use super::layout::{as_small_integer, get_domain};
use super::lowering::Lowering;
use crate::ir::{Arg, Bank, Operation, Reg};
use crate::syntax::ast::ArithOp;
use crate::typeck::types::{Integer, Type};

impl Lowering<'_, '_> {
    /// Emits `op` on `operands`, and returns the new register that has its result.
    pub(super) fn emit_temporary<const N: usize>(&mut self, op: Op, operands: [Reg; N]) -> Reg {
        let result = self.new_temporary(Bank::Scalar);
        let mut args = [result.into(), Arg::Unused, Arg::Unused];
        args[1..=N].copy_from_slice(&operands.map(Arg::Reg));
        self.emit_pure(op, &args);
        result
    }

    pub(super) fn emit_with_constant(&mut self, op: Op, left: Reg, right: i64) -> Reg {
        let right = self.emit_constant(right);
        self.emit_temporary(op, [left, right])
    }

    /// `to = left op right` in type `ty`. A shift count is an `int`.
    pub(super) fn emit_arithmetic(
        &mut self,
        op: ArithOp,
        ty: Type,
        to: Reg,
        left: Reg,
        right: Reg,
    ) {
        let operation = match op {
            ArithOp::Add => Operation::Add,
            ArithOp::Sub => Operation::Sub,
            ArithOp::Mul => Operation::Mul,
            ArithOp::Div => Operation::Div,
            ArithOp::Rem => Operation::Rem,
            ArithOp::And => Operation::And,
            ArithOp::Or => Operation::Or,
            ArithOp::Xor => Operation::Xor,
            ArithOp::Shl => Operation::Shl,
            ArithOp::Shr => Operation::Shr,
        };
        let domain = get_domain(ty);
        let right = if op.is_shift() { self.check_shift_count(ty, right) } else { right };
        let Some(integer) = as_small_integer(ty) else {
            return self.emit_binary(operation.get_op(domain), to, left, right);
        };
        // As in Rust, `MIN % -1` overflows because `MIN / -1` does.
        if op == ArithOp::Rem && integer.is_signed {
            let quotient = self.emit_temporary(Op::DivI32, [left, right]);
            self.check_overflow(ty, quotient);
        }
        let mut result = self.emit_temporary(operation.to_wrapping().get_op(domain), [left, right]);
        match op {
            ArithOp::Add | ArithOp::Sub | ArithOp::Mul => self.check_overflow(ty, result),
            ArithOp::Div if integer.is_signed => self.check_overflow(ty, result),
            ArithOp::Shl => result = self.truncate(ty, result),
            _ => {}
        }
        self.copy(to, result);
    }

    /// Makes the `int` `count` ready for a shift of a `ty`. Only a 64-bit shift checks it itself.
    pub(super) fn check_shift_count(&mut self, ty: Type, count: Reg) -> Reg {
        let Some(Integer { bits: bits @ ..64, .. }) = ty.as_integer() else { return count };
        let count = self.emit_temporary(Op::ToIndex, [count]);
        self.emit(Op::CheckShift, &[count.into(), Arg::index(bits)]);
        count
    }

    /// Traps unless the 32-bit `value` fits `ty`.
    pub(super) fn check_overflow(&mut self, ty: Type, value: Reg) {
        let Some(Integer { bits, is_signed }) = as_small_integer(ty) else { return };
        let op = if is_signed { Op::CheckSigned32 } else { Op::CheckUnsigned32 };
        self.emit(op, &[value.into(), Arg::index(bits - u32::from(is_signed))]);
    }

    /// The `ty` that has the low bits of `value`.
    pub(super) fn truncate(&mut self, ty: Type, value: Reg) -> Reg {
        match ty {
            Type::I8 => self.emit_temporary(Op::ExtendI8, [value]),
            Type::I16 => self.emit_temporary(Op::ExtendI16, [value]),
            _ => self.zero_extend(ty, value),
        }
    }

    /// The bits of the `ty` in `value`, with zeros above them up to the width of its domain.
    pub(super) fn zero_extend(&mut self, ty: Type, value: Reg) -> Reg {
        match as_small_integer(ty) {
            Some(Integer { bits, .. }) => {
                self.emit_with_constant(Op::And32, value, (1 << bits) - 1)
            }
            None => value,
        }
    }
}
