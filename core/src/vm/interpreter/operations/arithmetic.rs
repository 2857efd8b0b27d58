//! Checked 64-bit arithmetic, with short paths for 32-bit processors.

use super::check;
use crate::vm::hint::hide_integer;
use crate::vm::interpreter::registers::Break;
use crate::vm::runtime::integers;

const HAS_64_BIT_REGISTERS: bool = usize::BITS >= 64;

/// On a 32-bit processor, the signs are cheaper to test than what `checked_add` compiles to.
#[inline(always)]
pub(super) fn add(left: i64, right: i64) -> Result<i64, Break> {
    if HAS_64_BIT_REGISTERS {
        return check(left.checked_add(right));
    }
    let sum = left.wrapping_add(right);
    check(if (sum ^ left) & (sum ^ right) < 0 { None } else { Some(sum) })
}

#[inline(always)]
pub(super) fn sub(left: i64, right: i64) -> Result<i64, Break> {
    if HAS_64_BIT_REGISTERS {
        return check(left.checked_sub(right));
    }
    let difference = left.wrapping_sub(right);
    check(if (left ^ right) & (left ^ difference) < 0 { None } else { Some(difference) })
}

#[inline(always)]
pub(super) fn mul(left: i64, right: i64) -> Result<i64, Break> {
    #[cold]
    #[inline(never)]
    fn multiply_large(left: i64, right: i64) -> Option<i64> {
        integers::multiply(left, right)
    }
    if HAS_64_BIT_REGISTERS {
        check(left.checked_mul(right))
    } else if fits_i32(left) && fits_i32(right) {
        // Hidden, or the optimiser would multiply the whole operands, which it knows to be equal.
        let (left, right) =
            (hide_integer(left as usize) as i32, hide_integer(right as usize) as i32);
        Ok(i64::from(left) * i64::from(right))
    } else {
        check(multiply_large(left, right))
    }
}

/// The quotient and the remainder.
#[inline(always)]
pub(super) fn div_rem(left: i64, right: i64) -> Result<(i64, i64), Break> {
    #[cold]
    #[inline(never)]
    fn divide_large(left: i64, right: i64) -> Result<(i64, i64), crate::vm::trap::TrapKind> {
        integers::div_rem(left, right)
    }
    if HAS_64_BIT_REGISTERS {
        Ok(integers::div_rem(left, right)?)
    } else if fits_i32(left) && fits_i32(right) && right as i32 > 0 {
        Ok(((left as i32 / right as i32) as i64, (left as i32 % right as i32) as i64))
    } else {
        Ok(divide_large(left, right)?)
    }
}

#[inline(always)]
fn fits_i32(value: i64) -> bool {
    (value >> 32) as i32 == value as i32 >> 31
}
