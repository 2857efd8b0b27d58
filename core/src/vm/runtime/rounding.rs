//! Roundings and remainders of floats.
//!
//! A build for size has one integer routine for every rounding of both types, and one for both
//! remainders. Those of `libm`, which other builds use, take about 4 KiB more.

use super::float_bits::{HighBits, SIGN};

#[derive(Clone, Copy, Debug)]
pub(super) enum Rounding {
    TowardZero,
    Down,
    Up,
    TiesAway,
    TiesToEven,
}

macro_rules! define_functions {
    ($float:ident, $round:ident, $remainder:ident: $trunc:ident $floor:ident $ceil:ident $away:ident $even:ident $fmod:ident) => {
        #[inline(always)]
        pub(super) fn $round(value: $float, rounding: Rounding) -> $float {
            match rounding {
                _ if cfg!(compact) => $float::from_high_bits(round_bits(
                    value.to_high_bits(),
                    $float::EXPONENT_SHIFT,
                    rounding,
                )),
                Rounding::TowardZero => libm::$trunc(value),
                Rounding::Down => libm::$floor(value),
                Rounding::Up => libm::$ceil(value),
                Rounding::TiesAway => libm::$away(value),
                Rounding::TiesToEven => libm::$even(value),
            }
        }

        /// As `dividend % divisor`.
        #[inline(always)]
        pub(super) fn $remainder(dividend: $float, divisor: $float) -> $float {
            if !cfg!(compact) {
                return libm::$fmod(dividend, divisor);
            }
            let (dividend, divisor) = (dividend.to_high_bits(), divisor.to_high_bits());
            $float::from_high_bits(reduce_bits(dividend, divisor, $float::EXPONENT_SHIFT))
        }
    };
}
define_functions!(f32, round_f32, compute_f32_remainder: truncf floorf ceilf roundf roundevenf fmodf);
define_functions!(f64, round_f64, compute_f64_remainder: trunc floor ceil round roundeven fmod);

/// Rounds the float in `bits`, whose exponent starts at bit `shift`. A NaN becomes quiet.
#[inline(never)]
fn round_bits(bits: u64, shift: u32, rounding: Rounding) -> u64 {
    let (magnitude, binade) = (bits & !SIGN, 1_u64 << shift);
    let (infinity, one) = (SIGN - binade, SIGN / 2 - binade);
    if magnitude > infinity {
        return bits | (binade / 2);
    }
    // Adding `unit` to the bits of an integer gives the next one, and `half` the tie between them.
    let (truncated, unit, half) = match magnitude.checked_sub(one).map(|it| (it >> shift) as u32) {
        None => (0, one, one - binade),
        Some(exponent) if exponent >= shift => return bits,
        Some(exponent) => {
            let unit = binade >> exponent;
            (magnitude & !(unit - 1), unit, unit / 2)
        }
    };
    let max_fraction_to_drop = match rounding {
        Rounding::Down if bits & SIGN != 0 => 0,
        Rounding::Up if bits & SIGN == 0 => 0,
        Rounding::TowardZero | Rounding::Down | Rounding::Up => unit,
        Rounding::TiesToEven if truncated & unit == 0 => half,
        Rounding::TiesToEven | Rounding::TiesAway => half - 1,
    };
    let increment = if magnitude - truncated > max_fraction_to_drop { unit } else { 0 };
    bits & SIGN | (truncated + increment)
}

/// The remainder of two floats whose exponents start at bit `shift`, by long division.
#[inline(never)]
fn reduce_bits(dividend: u64, divisor: u64, shift: u32) -> u64 {
    let (magnitude, divisor, binade) = (dividend & !SIGN, divisor & !SIGN, 1_u64 << shift);
    let infinity = SIGN - binade;
    if divisor == 0 || divisor > infinity || magnitude >= infinity {
        return infinity | (binade / 2);
    } else if magnitude < divisor {
        return dividend;
    }
    // A magnitude is `significand << exponent` times the smallest subnormal.
    let split = |bits: u64| {
        let exponent = (bits >> shift).saturating_sub(1);
        (bits - (exponent << shift), exponent as i32)
    };
    let ((mut remainder, mut exponent), (mut modulus, mut min_exponent)) =
        (split(magnitude), split(divisor));
    while modulus < binade {
        (modulus, min_exponent) = (modulus << 1, min_exponent - 1);
    }
    loop {
        remainder = remainder.checked_sub(modulus).unwrap_or(remainder);
        if remainder == 0 {
            return dividend & SIGN;
        } else if exponent <= min_exponent && (exponent <= 0 || remainder >= binade) {
            break;
        } else if exponent <= min_exponent {
            // Only normalising is left.
            modulus = u64::MAX;
        }
        (remainder, exponent) = (remainder << 1, exponent - 1);
    }
    let scaled = match u64::try_from(exponent) {
        Ok(exponent) => remainder + (exponent << shift),
        Err(_) => remainder >> -exponent,
    };
    dividend & SIGN | scaled
}

#[cfg(all(test, not(compact)))]
mod tests {
    use super::super::float_bits::tests::draw_bits;
    use super::Rounding::*;
    use super::*;

    macro_rules! compare_with_libm {
        ($float:ident, $round:ident, $remainder:ident) => {
            let (mut rng, shift) = (fastrand::Rng::with_seed(0), $float::EXPONENT_SHIFT);
            let to_bits = |value: $float| (!value.is_nan()).then_some(value.to_bits());
            for _ in 0..if cfg!(miri) { 10 } else { 50_000 } {
                let [x, y] = [(); 2].map(|()| $float::from_high_bits(draw_bits(&mut rng, shift)));
                for rounding in [TowardZero, Down, Up, TiesAway, TiesToEven] {
                    let found =
                        $float::from_high_bits(round_bits(x.to_high_bits(), shift, rounding));
                    assert_eq!(to_bits(found), to_bits($round(x, rounding)), "{x:e} {rounding:?}");
                }
                let found = reduce_bits(x.to_high_bits(), y.to_high_bits(), shift);
                let expected = to_bits($remainder(x, y));
                assert_eq!(to_bits($float::from_high_bits(found)), expected, "{x:e} % {y:e}");
            }
        };
    }

    #[test]
    fn the_integer_routines_agree_with_libm() {
        compare_with_libm!(f32, round_f32, compute_f32_remainder);
        compare_with_libm!(f64, round_f64, compute_f64_remainder);
    }
}
