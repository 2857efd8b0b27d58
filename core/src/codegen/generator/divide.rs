//! Division by a constant, without dividing.

use crate::bytecode::reciprocal::Reciprocal;
use crate::codegen::ir::Binary::{self, Add, And, Mul, Shl, Shr, ShrLogical, Sub};
use crate::codegen::ir::{Comparison, Size, Unary, Width};
use crate::codegen::isa::buffer::Label;
use crate::codegen::isa::instruction_set::Value::{self, Constant};
use crate::codegen::isa::instruction_set::{InstructionSet, Register, Test};

/// A remainder by a constant up to this usually has a small, non-negative dividend, as an index does.
pub(super) const MAX_SMALL_DIVISOR: i64 = 1 << 16;

/// `to = n % divisor` in 64 bits, or goes to `otherwise` if `n` is negative or may be too large.
pub(super) fn emit_small_remainder<I: InstructionSet>(
    code: &mut I,
    to: Register,
    n: Value,
    divisor: i64,
    otherwise: Label,
) {
    let is_power_of_two = divisor.count_ones() == 1;
    let (comparison, limit, expected) = if is_power_of_two {
        (Comparison::Lt, 0, true)
    } else {
        (Comparison::Below, i32::MAX, false)
    };
    let (size, right) = (Size::Bits64, Constant(limit.into()));
    code.branch(Test { comparison, size, left: n, right, expected }, otherwise);
    if is_power_of_two {
        return code.binary(And, to, n, Constant(divisor - 1));
    }
    let (quotient, (multiplier, shift)) = (I::SCRATCH[1], find_narrow_multiplier(divisor));
    code.copy(quotient, Constant(multiplier));
    code.binary(Mul, quotient, quotient.into(), n);
    code.binary(ShrLogical, quotient, quotient.into(), Constant(shift.into()));
    code.binary(Mul, quotient, quotient.into(), Constant(divisor));
    code.binary(Sub, to, n, quotient.into());
}

/// A multiplier and a shift that divide an `i32`. The multiplier is below 2^32, so the product fits
/// 64 bits.
fn find_narrow_multiplier(divisor: i64) -> (i64, u32) {
    let shift = 32 + divisor.ilog2();
    (((1 << shift) / divisor as u64 + 1) as i64, shift)
}

/// `to = n / divisor` or `n % divisor`, as `op` says. The divisor is at least 2.
pub(super) fn emit_constant_division<I: InstructionSet>(
    code: &mut I,
    op: Binary,
    size: Size,
    to: Register,
    n: Value,
    divisor: i64,
) {
    let [sign, quotient] = I::SCRATCH;
    let is_remainder = matches!(op, Binary::Rem | Binary::RemUnsigned);
    let is_signed = matches!(op, Binary::Div | Binary::Rem);
    let magnitude = if is_signed { divisor } else { (divisor as u32).into() };
    let sign_shift = Constant(size as i64 - 1);
    if magnitude.count_ones() == 1 {
        let bits = i64::from(magnitude.trailing_zeros());
        let mut emit = |op, to, left: Value, right| code.sized_binary(op, size, to, left, right);
        match (is_signed, is_remainder) {
            (false, false) => return emit(ShrLogical, to, n, Constant(bits)),
            (false, true) => return emit(And, to, n, Constant(magnitude - 1)),
            // A shift rounds down, so a negative number first gains `divisor - 1`.
            _ if bits == 1 => emit(ShrLogical, sign, n, sign_shift),
            _ => {
                emit(Shr, sign, n, sign_shift);
                emit(ShrLogical, sign, sign.into(), Constant(size as i64 - bits));
            }
        }
        if is_remainder {
            emit(Add, sign, sign.into(), n);
            emit(Shr, sign, sign.into(), Constant(bits));
            emit(Shl, sign, sign.into(), Constant(bits));
            emit(Sub, to, n, sign.into());
        } else {
            emit(Add, to, n, sign.into());
            emit(Shr, to, to.into(), Constant(bits));
        }
        return;
    }

    emit_floored_quotient(code, is_signed, size, n, magnitude);
    let result = if is_remainder { quotient } else { to };
    if is_signed {
        code.sized_binary(ShrLogical, size, sign, n, sign_shift);
        code.sized_binary(Add, size, result, quotient.into(), sign.into());
    } else {
        code.copy(result, quotient.into());
    }
    if is_remainder {
        code.sized_binary(Mul, size, quotient, quotient.into(), Constant(divisor));
        code.sized_binary(Sub, size, to, n, quotient.into());
    }
}

/// Puts `n / divisor`, minus 1 if `n` is negative, in the second scratch register. `divisor` is not
/// a power of two.
fn emit_floored_quotient<I: InstructionSet>(
    code: &mut I,
    is_signed: bool,
    size: Size,
    n: Value,
    divisor: i64,
) {
    let quotient = I::SCRATCH[1];
    let shift = if !is_signed {
        // A reciprocal with 64 fraction bits is exact for every 32-bit dividend.
        code.unary(Unary::Truncate, size, quotient, n);
        return code.multiply_high(quotient.into(), (u64::MAX / divisor as u64 + 1) as i64);
    } else if size == Size::Bits32 {
        let (multiplier, shift) = find_narrow_multiplier(divisor);
        code.unary(Unary::SignExtend(Width::U32), Size::Bits64, quotient, n);
        code.binary(Mul, quotient, quotient.into(), Constant(multiplier));
        shift
    } else {
        let (multiplier, shift) = find_multiplier(Reciprocal::new(divisor));
        code.multiply_high(n, multiplier);
        if multiplier < 0 {
            code.binary(Add, quotient, quotient.into(), n);
        }
        shift
    };
    if shift != 0 {
        code.binary(Shr, quotient, quotient.into(), Constant(shift.into()));
    }
}

/// A multiplier and a shift. Where 63 bits of the reciprocal are exact enough, the multiplier is
/// positive, and the product needs no correction.
fn find_multiplier(Reciprocal { divisor, multiplier, shift, .. }: Reciprocal) -> (i64, u32) {
    let half = (multiplier as u64).div_ceil(2);
    let error = u128::from(half) * divisor as u128 - (1 << (63 + shift));
    match i64::try_from(half) {
        Ok(half) if error <= 1 << shift => (half, shift - 1),
        _ => (multiplier, shift),
    }
}
