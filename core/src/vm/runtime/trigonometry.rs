//! `sin`, `cos` and `tan` of `f32`, in fixed-point arithmetic.
//!
//! `libm` computes these in double precision, which takes a microcontroller over ten times as long.
//! The error here is below 0.53 units in the last place, for every argument.

use super::float_bits::cast_integer;
use super::integers::divide;
use crate::bytecode::MathFunction;
use core::num::NonZeroU64;

/// The binary digits of 2/π. The first two words are its integer part.
const TWO_OVER_PI: [u32; 9] =
    [0, 0, 0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB];

/// π/4, in units of 2^-32.
const QUARTER_PI: u32 = 0xC90F_DAA2;

/// The biased exponent of 2^-12. Below that, each series rounds to its first term.
const MIN_EXPONENT: u32 = 127 - 12;

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// The reciprocals of five factorials, from `first` in steps of two, in units of 2^-32.
const fn list_coefficients(first: u64) -> [u32; 5] {
    let (mut coefficients, mut index) = ([0; 5], 0);
    let mut factorial = first * (first - 1);
    while index < coefficients.len() {
        coefficients[index] = (((1 << 32) + factorial / 2) / factorial) as u32;
        index += 1;
        factorial *= (first + 2 * index as u64) * (first + 2 * index as u64 - 1);
    }
    coefficients
}

/// The value `mantissa * 2^exponent`, where `mantissa` is at least 2^30.
#[derive(Clone, Copy)]
struct Scaled {
    mantissa: u32,
    exponent: i32,
}

#[inline(always)]
fn multiply_high(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

/// The magnitude of a finite float in quarter turns, modulo 4, in units of 2^-62. This is Payne and
/// Hanek's reduction: only 96 digits of 2/π affect those bits of the product.
#[inline]
fn convert_to_quarter_turns(bits: u32, exponent: u32) -> u64 {
    let mantissa = u64::from(bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS);
    let (index, shift) = ((exponent - 88) as usize / 32, (exponent - 88) % 32);
    let [a, b, c, d] = *TWO_OVER_PI.get(index..).and_then(<[_]>::first_chunk).unwrap_or(&[0; 4]);
    let multiply =
        |high: u32, low: u32| mantissa * u64::from(high << shift | low >> 1 >> (31 - shift));
    (multiply(a, b) << 32).wrapping_add(multiply(b, c)).wrapping_add(multiply(c, d) >> 32)
}

/// The sine or the cosine of `angle`, which is at most π/4, from its Taylor series.
#[inline]
fn sum_series(angle: Scaled, is_cosine: bool) -> Scaled {
    let square = multiply_high(angle.mantissa, angle.mantissa);
    let square = square.unbounded_shr((-2 * (angle.exponent + 32)) as u32);
    let &[a, b, c, d, e] =
        if is_cosine { const { &list_coefficients(2) } } else { const { &list_coefficients(3) } };
    // 1 - cos(angle), or 1 - sin(angle) / angle.
    let scale = |factor| multiply_high(square, factor);
    let deficit = scale(a - scale(b - scale(c - scale(d - scale(e)))));
    match is_cosine {
        true => Scaled { mantissa: !deficit, exponent: -32 },
        false => {
            Scaled { mantissa: angle.mantissa - multiply_high(angle.mantissa, deficit), ..angle }
        }
    }
}

/// `function` of `value`. It must be `Sin`, `Cos` or `Tan`.
#[inline]
pub fn compute_trigonometry(function: MathFunction, value: f32) -> f32 {
    let is_cosine = function == MathFunction::Cos;
    let (bits, exponent) = (value.to_bits(), value.abs().to_bits() >> FRACTION_BITS);
    match exponent {
        0xFF => return f32::NAN,
        ..MIN_EXPONENT => return if is_cosine { 1.0 } else { value },
        _ => {}
    }
    let turns = convert_to_quarter_turns(bits, exponent);
    // The nearest multiple of π/2, and the distance from it. cos(x) is sin(x + π/2).
    let quadrant = (turns.wrapping_add(1 << 61) >> 62) as u32 + u32::from(is_cosine);
    let is_below = turns & 1 << 61 != 0;
    let distance = (if is_below { !turns } else { turns }) << 3 | 1;
    let shift = distance.leading_zeros();
    let mantissa = multiply_high((distance << shift >> 32) as u32, QUARTER_PI);
    let angle = Scaled { mantissa, exponent: -32 - shift as i32 };

    let is_odd = quadrant & 1 != 0;
    let numerator = sum_series(angle, is_odd);
    let (magnitude, exponent, is_negated) = if function == MathFunction::Tan {
        let denominator = sum_series(angle, !is_odd);
        let divisor = NonZeroU64::new(denominator.mantissa.into()).unwrap_or(NonZeroU64::MIN);
        let (quotient, _) = divide(u64::from(numerator.mantissa) << 32, divisor);
        let exponent = numerator.exponent - denominator.exponent - 32;
        (cast_integer!(quotient, f32), exponent, is_below != is_odd)
    } else {
        let is_negated = (quadrant & 2 != 0) != (is_below && !is_odd);
        (cast_integer!(numerator.mantissa, f32), numerator.exponent, is_negated)
    };
    let is_negative = is_negated != (value.is_sign_negative() && !is_cosine);
    let magnitude = magnitude.to_bits().wrapping_add_signed(exponent << FRACTION_BITS);
    f32::from_bits(u32::from(is_negative) << 31 | magnitude)
}

#[cfg(test)]
mod tests {
    use super::*;
    use MathFunction::{Cos, Sin, Tan};

    fn check_error(value: f32) {
        let references = [libm::sin, libm::cos, libm::tan];
        for (function, reference) in [Sin, Cos, Tan].into_iter().zip(references) {
            let (result, exact) = (compute_trigonometry(function, value), reference(value.into()));
            let unit = f64::from(result.abs().next_up() - result.abs());
            let error = (f64::from(result) - exact).abs() / unit;
            assert!(error < 0.53, "{function:?} of {value:e} is {result:e}, expected {exact:e}");
        }
    }

    #[test]
    fn results_are_accurate_at_every_magnitude() {
        let step = if cfg!(miri) { 100_000_007 } else { 10_007 };
        let values = (0..=u32::MAX).step_by(step).map(f32::from_bits);
        values.filter(|value| value.is_finite()).for_each(check_error);
    }

    #[test]
    fn results_are_accurate_beside_the_multiples_of_a_quarter_turn() {
        for multiple in 1..if cfg!(miri) { 9 } else { 20_000 } {
            let value = (f64::from(multiple) * core::f64::consts::FRAC_PI_4) as f32;
            [value.next_down(), value, value.next_up()].into_iter().for_each(check_error);
        }
    }

    #[test]
    #[ignore = "takes several minutes in a release build"]
    fn every_result_is_accurate() {
        (0..f32::INFINITY.to_bits()).map(f32::from_bits).for_each(check_error);
    }

    #[test]
    fn zeros_keep_their_sign_and_infinities_give_nan() {
        for function in [Sin, Tan] {
            assert_eq!(compute_trigonometry(function, -0.0).to_bits(), (-0.0_f32).to_bits());
        }
        assert_eq!(compute_trigonometry(Cos, -0.0), 1.0);
        for value in [f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
            assert!([Sin, Cos, Tan].iter().all(|&it| compute_trigonometry(it, value).is_nan()));
        }
    }
}
