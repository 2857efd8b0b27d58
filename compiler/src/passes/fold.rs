//! Evaluates an operation on constants, unless it would trap.

use hakmem_core::bytecode::Op;

use crate::ir::{Domain, Meaning, Operation};

/// The bits of the result of `op` on the operands with the bits `left` and `right`. A 32-bit result
/// is sign-extended, like every 32-bit constant.
pub fn fold(op: Op, left: i64, right: i64) -> Option<i64> {
    let bits = match Meaning::of(op) {
        Some(Meaning { operation, domain, .. }) if domain.is_float() => {
            fold_floats(operation, domain, left, right)?
        }
        Some(Meaning { operation, domain, .. }) => fold_integers(operation, domain, left, right)?,
        None => fold_conversion(op, left)?,
    };
    Some(if op.is_narrow(0) { (bits as i32).into() } else { bits })
}

/// Whether the integer branch `op` is taken.
pub fn fold_branch(op: Op, left: i64, right: i64) -> Option<bool> {
    let Meaning { operation, domain, .. } = Meaning::of(op).filter(|it| !it.domain.is_float())?;
    let [a, b] = [left, right].map(|bits| domain.read_integer(bits));
    Some(match operation {
        Operation::JumpIfEq => a == b,
        Operation::JumpIfNe => a != b,
        Operation::JumpIfLt => a < b,
        Operation::JumpIfLe => a <= b,
        Operation::JumpIfGe => a >= b,
        Operation::JumpIfMask => a & b != 0,
        Operation::JumpUnlessMask => a & b == 0,
        _ => return None,
    })
}

fn fold_integers(operation: Operation, domain: Domain, left: i64, right: i64) -> Option<i64> {
    use Operation::*;
    let [a, b] = [left, right].map(|bits| domain.read_integer(bits));
    let check = |exact: i128| (domain.read_integer(exact as i64) == exact).then_some(exact);
    // A 32-bit shift takes its count modulo 32, where a 64-bit one traps.
    let count = if domain.bits() == 32 { Some(b & 31) } else { (0..64).contains(&b).then_some(b) };
    let result = match operation {
        Add => check(a + b)?,
        Sub => check(a - b)?,
        SubFrom => check(b - a)?,
        Mul => check(a.checked_mul(b)?)?,
        Div => check(a.checked_div(b)?)?,
        Rem => check(a.checked_div(b)?).map(|_| a % b)?,
        Pow => check(a.checked_pow(b.try_into().ok()?)?)?,
        Abs => check(a.abs())?,
        WrappingAdd => a + b,
        WrappingSub => a - b,
        WrappingMul => a.wrapping_mul(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count?,
        Shr => a >> count?,
        Min => a.min(b),
        Max => a.max(b),
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        _ => return None,
    };
    Some(result as i64)
}

/// An `f64` has enough bits that rounding its result again gives the correctly rounded `f32`.
fn fold_floats(operation: Operation, domain: Domain, left: i64, right: i64) -> Option<i64> {
    let [x, y] = [left, right].map(|bits| match domain {
        Domain::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    });
    let result = match operation {
        Operation::Add => x + y,
        Operation::Sub => x - y,
        Operation::Mul => x * y,
        Operation::Div => x / y,
        Operation::Neg => -x,
        _ => return None,
    };
    // The bits of a NaN differ between hosts, and an image must not.
    (!result.is_nan()).then(|| match domain {
        Domain::F32 => (result as f32).to_bits().into(),
        _ => result.to_bits().cast_signed(),
    })
}

fn fold_conversion(op: Op, bits: i64) -> Option<i64> {
    Some(match op {
        Op::ExtendI8 => (bits as i8).into(),
        Op::ExtendI16 => (bits as i16).into(),
        Op::ExtendI32 | Op::Move32 => (bits as i32).into(),
        Op::ExtendU32 => (bits as u32).into(),
        Op::ToIndex => u32::try_from(bits).unwrap_or(u32::MAX).into(),
        Op::IntToFloat => (bits as f64).to_bits().cast_signed(),
        Op::FloatToInt => f64::from_bits(bits as u64) as i64,
        _ => return None,
    })
}
