//! Conversions between scalar types.

use hakmem_core::bytecode::Op;

use super::layout::{as_small_integer, get_domain};
use super::lowering::Lowering;
use crate::ir::{Domain, Reg};
use crate::typeck::tree::{Expr, ExprKind};
use crate::typeck::types::Type;

/// The opcode that converts as `as` does. Between other domains, the bits are already the result.
fn find_conversion(from: Domain, to: Domain) -> Option<Op> {
    use Domain::*;
    Some(match (from, to) {
        (I32, I64 | U64) => Op::ExtendI32,
        (U32, I64 | U64) => Op::ExtendU32,
        (I64 | U64, I32 | U32) => Op::Move32,
        (I32, F32) => Op::I32ToF32,
        (U32, F32) => Op::U32ToF32,
        (I64, F32) => Op::I64ToF32,
        (U64, F32) => Op::U64ToF32,
        (F64, F32) => Op::F64ToF32,
        (I32, F64) => Op::I32ToF64,
        (U32, F64) => Op::U32ToF64,
        (I64, F64) => Op::IntToFloat,
        (U64, F64) => Op::U64ToF64,
        (F32, F64) => Op::F32ToF64,
        (F32, I32) => Op::F32ToI32,
        (F32, U32) => Op::F32ToU32,
        (F32, I64) => Op::F32ToI64,
        (F32, U64) => Op::F32ToU64,
        (F64, I32) => Op::F64ToI32,
        (F64, U32) => Op::F64ToU32,
        (F64, I64) => Op::FloatToInt,
        (F64, U64) => Op::F64ToU64,
        _ => return None,
    })
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn lower_cast(&mut self, operand: Expr<'a>, ty: Type<'a>, to: Reg) {
        if let ExprKind::Value(value) = operand.kind {
            return self.load_scalar(value.cast(ty), ty, to);
        }
        let value = self.lower_transient_value(operand);
        let converted = match operand.ty {
            Type::Enum(_) => self.read_discriminant(operand.ty, value),
            _ => self.convert(value, operand.ty, ty),
        };
        self.copy(to, converted);
    }

    /// `value as to`, where `value` has the type `from`. The result may be `value` itself.
    pub(super) fn convert(&mut self, value: Reg, from: Type, to: Type) -> Reg {
        // An 8- or 16-bit integer is also an `i32`, whose conversions are the fastest.
        let [source, target] = [from, to]
            .map(|ty| if as_small_integer(ty).is_some() { Domain::I32 } else { get_domain(ty) });
        let value =
            find_conversion(source, target).map_or(value, |op| self.emit_temporary(op, [value]));
        let Some(limits) = as_small_integer(to) else { return value };
        match from.as_integer() {
            Some(integer) if limits.contains(integer.min()) && limits.contains(integer.max()) => {
                value
            }
            _ if from.is_float() => {
                let capped = self.emit_with_constant(Op::MinI32, value, limits.max() as i64);
                self.emit_with_constant(Op::MaxI32, capped, limits.min() as i64)
            }
            _ => self.truncate(to, value),
        }
    }
}
