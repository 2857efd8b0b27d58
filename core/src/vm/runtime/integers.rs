//! Integer operations that can trap.

use crate::vm::trap::TrapKind;
use core::num::{NonZeroU32, NonZeroU64};

/// On a 32-bit processor, the compiler's own 64-bit division takes over a kilobyte of flash.
const AVOIDS_LIBRARY_DIVISION: bool = cfg!(compact);

#[cfg_attr(tail_calls, inline(always))]
pub(crate) fn div_rem(a: i64, b: i64) -> Result<(i64, i64), TrapKind> {
    if !AVOIDS_LIBRARY_DIVISION {
        return a.checked_div(b).zip(a.checked_rem(b)).ok_or(classify_division_failure(b == 0));
    }
    let (quotient, remainder) = div_rem_unsigned(a.unsigned_abs(), b.unsigned_abs())?;
    let remainder = if a < 0 { remainder.wrapping_neg() } else { remainder } as i64;
    Ok((apply_sign(quotient, a ^ b < 0).ok_or(TrapKind::Overflow)?, remainder))
}

#[cfg_attr(tail_calls, inline(always))]
pub(crate) fn div_rem_unsigned(a: u64, b: u64) -> Result<(u64, u64), TrapKind> {
    Ok(divide(a, NonZeroU64::new(b).ok_or(TrapKind::DivisionByZero)?))
}

/// As `checked_mul`. Builds for size have one copy of the overflow test, in [`multiply_unsigned`].
#[inline(always)]
pub(crate) fn multiply(a: i64, b: i64) -> Option<i64> {
    if !cfg!(compact) {
        return a.checked_mul(b);
    }
    apply_sign(multiply_unsigned(a.unsigned_abs(), b.unsigned_abs())?, a ^ b < 0)
}

#[cfg_attr(not(compact), inline(always))]
#[cfg_attr(compact, inline(never))]
pub(crate) fn multiply_unsigned(a: u64, b: u64) -> Option<u64> {
    a.checked_mul(b)
}

/// The integer with this `magnitude` and sign, unless it overflows.
#[cfg_attr(compact, inline(never))]
pub(crate) fn apply_sign(magnitude: u64, is_negative: bool) -> Option<i64> {
    if is_negative { 0_i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

/// Builds for size have one copy of this for both widths.
#[cfg_attr(not(compact), inline(always))]
#[cfg_attr(compact, inline(never))]
pub(crate) fn count_ones(value: u64) -> u32 {
    value.count_ones()
}

/// The quotient and the remainder.
#[inline(always)]
pub(crate) fn divide(a: u64, b: NonZeroU64) -> (u64, u64) {
    if AVOIDS_LIBRARY_DIVISION { divide_by_estimates(a, b) } else { (a / b, a % b) }
}

/// Long division in steps of about 15 bits, each of which underestimates the rest of the quotient
/// by one 32-bit division.
#[inline(never)]
fn divide_by_estimates(mut remainder: u64, divisor: NonZeroU64) -> (u64, u64) {
    let (divisor, mut quotient) = (divisor.get(), 0);
    // The divisor's top 16 bits, rounded up.
    let divisor_shift = 48_u32.saturating_sub(divisor.leading_zeros());
    let top = NonZeroU32::MIN.saturating_add(((divisor - 1) >> divisor_shift) as u32);
    while remainder >= divisor {
        let shift = 32_u32.saturating_sub(remainder.leading_zeros()).max(divisor_shift);
        let digits = ((remainder >> shift) as u32 / top).max(1);
        let estimate = u64::from(digits) << (shift - divisor_shift);
        (quotient, remainder) = (quotient + estimate, remainder - estimate * divisor);
    }
    (quotient, remainder)
}

#[inline(always)]
pub(crate) fn classify_division_failure(is_divisor_zero: bool) -> TrapKind {
    if is_divisor_zero { TrapKind::DivisionByZero } else { TrapKind::Overflow }
}

#[cfg_attr(tail_calls, inline(always))]
pub(crate) fn to_shift_count(count: i64) -> Result<u32, TrapKind> {
    if (0..64).contains(&count) { Ok(count as u32) } else { Err(TrapKind::ShiftCount) }
}

#[inline(always)]
pub(crate) fn to_byte(value: i64) -> Result<u8, TrapKind> {
    u8::try_from(value).map_err(|_| TrapKind::Range)
}

#[test]
fn division_by_estimates_is_exact_around_every_power_of_two() {
    let list_values = || {
        let powers = (0..64).flat_map(|bit| [1_u64 << bit, 0xAAAA_AAAA_AAAA_AAAB >> bit]);
        let step = if cfg!(miri) { 17 } else { 1 };
        powers.step_by(step).flat_map(|it| [it - 1, it, it + 1]).chain([10, u64::MAX])
    };
    for divisor in list_values().filter_map(NonZeroU64::new) {
        for dividend in list_values() {
            let expected = (dividend / divisor, dividend % divisor);
            assert_eq!(divide_by_estimates(dividend, divisor), expected, "{dividend} / {divisor}");
        }
    }
}
