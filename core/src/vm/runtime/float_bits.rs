//! Floats as integers, so that one routine serves both types, and conversions to and from integers.

pub(super) const SIGN: u64 = 1 << 63;

/// A float at the top of a `u64`, where the two types differ only in where the exponent ends.
pub(crate) trait HighBits: Sized {
    const PADDING: u32 = u64::BITS - 8 * size_of::<Self>() as u32;
    const EXPONENT_SHIFT: u32;

    fn to_high_bits(self) -> u64;
    fn from_high_bits(bits: u64) -> Self;
}

macro_rules! implement_high_bits {
    ($($float:ty),*) => {$(
        impl HighBits for $float {
            const EXPONENT_SHIFT: u32 = Self::MANTISSA_DIGITS - 1 + Self::PADDING;

            #[inline(always)]
            fn to_high_bits(self) -> u64 {
                u64::from(self.to_bits()) << Self::PADDING
            }

            #[inline(always)]
            fn from_high_bits(bits: u64) -> Self {
                Self::from_bits((bits >> Self::PADDING) as _)
            }
        }
    )*};
}
implement_high_bits!(f32, f64);

/// As `$value as $integer`. A build for size links no soft-float conversion or comparison for it.
macro_rules! cast_float {
    ($value:expr, $integer:ty) => {
        if cfg!(compact) {
            let (is_signed, max) = (<$integer>::MIN != 0, <$integer>::MAX as u64);
            $crate::vm::runtime::float_bits::truncate($value, is_signed, max).0 as $integer
        } else {
            $value as $integer
        }
    };
}
pub(crate) use cast_float;

/// The integer part of `value`, saturated to the type whose largest value is `max`, and whether it
/// is in that type's range. NaN gives 0, and is not.
#[inline(always)]
pub(crate) fn truncate<F: HighBits>(value: F, is_signed: bool, max: u64) -> (u64, bool) {
    let max_negative = if is_signed { max + 1 } else { 0 };
    truncate_bits(value.to_high_bits(), F::EXPONENT_SHIFT, max_negative, max)
}

#[inline(never)]
fn truncate_bits(bits: u64, shift: u32, max_negative: u64, max: u64) -> (u64, bool) {
    let (magnitude, binade, is_negative) = (bits & !SIGN, 1_u64 << shift, bits & SIGN != 0);
    let (infinity, one) = (SIGN - binade, SIGN / 2 - binade);
    let limit = if is_negative { max_negative } else { max };
    let (integer, is_in_range) = match magnitude.checked_sub(one).map(|it| (it >> shift) as u32) {
        None => (0, true),
        Some(exponent @ ..64) => {
            let integer = (magnitude << (63 - shift) | SIGN) >> (63 - exponent);
            (integer.min(limit), integer <= limit)
        }
        Some(_) => (if magnitude > infinity { 0 } else { limit }, false),
    };
    (if is_negative { integer.wrapping_neg() } else { integer }, is_in_range)
}

/// As `$value as $float`. A build for size links no soft-float conversion for it.
macro_rules! cast_integer {
    ($value:expr, $float:ty) => {
        if cfg!(compact) {
            $crate::vm::runtime::float_bits::convert_integer($value.into())
        } else {
            $value as $float
        }
    };
}
pub(crate) use cast_integer;

/// The float that is nearest to `value`, whose magnitude must fit a `u64`.
#[inline(always)]
pub(crate) fn convert_integer<F: HighBits>(value: i128) -> F {
    let bits = convert_magnitude(value.unsigned_abs() as u64, F::EXPONENT_SHIFT, F::PADDING);
    F::from_high_bits(if value < 0 { bits | SIGN } else { bits })
}

#[inline(never)]
fn convert_magnitude(magnitude: u64, shift: u32, padding: u32) -> u64 {
    let Some(exponent) = magnitude.checked_ilog2() else { return 0 };
    let (normalised, digit_count) = (magnitude << (63 - exponent), shift - padding + 1);
    let (significand, rest) = (normalised >> (64 - digit_count), normalised << digit_count);
    // A tie goes to the even significand. The leading bit, and any carry, add to the exponent.
    let rounded = significand + u64::from(rest | (significand & 1) > SIGN);
    let bias = (1 << (62 - shift)) - 1;
    (u64::from(bias + exponent - 1) << shift) + (rounded << padding)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A float whose exponent starts at bit `shift`: often an extreme, near an integer, or a tie.
    pub(in super::super) fn draw_bits(rng: &mut fastrand::Rng, shift: u32) -> u64 {
        let max_exponent = !SIGN >> shift;
        let exponent = match rng.u8(..4) {
            0 => [0, 1, max_exponent - 1, max_exponent][rng.usize(..4)],
            1 => rng.u64(..=max_exponent),
            _ => max_exponent / 2 - 3 + rng.u64(..70),
        };
        let fraction = rng.u64(..) << rng.u8(..64) >> (64 - shift);
        rng.u64(..) & SIGN | exponent << shift | fraction >> (rng.u8(..2) * rng.u8(..60))
    }

    #[test]
    fn conversion_from_integers_agrees_with_casts() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..if cfg!(miri) { 10 } else { 50_000 } {
            let bits = (rng.u64(..) << rng.u8(..64) >> rng.u8(..64)).wrapping_sub(rng.u64(..2));
            for value in [i128::from(bits), i128::from(bits as i64)] {
                assert_eq!(convert_integer::<f32>(value).to_bits(), (value as f32).to_bits());
                assert_eq!(convert_integer::<f64>(value).to_bits(), (value as f64).to_bits());
            }
        }
    }

    #[test]
    fn truncation_agrees_with_casts() {
        macro_rules! compare {
            ($float:ty: $($integer:ty),*) => {
                let mut rng = fastrand::Rng::with_seed(0);
                for _ in 0..if cfg!(miri) { 10 } else { 50_000 } {
                    let value = <$float>::from_high_bits(draw_bits(&mut rng, <$float>::EXPONENT_SHIFT));
                    $(
                        let (found, is_in_range) = truncate(value, <$integer>::MIN != 0, <$integer>::MAX as u64);
                        let expected = !value.is_nan() && <$integer>::try_from(value as i128).is_ok();
                        assert_eq!((found as $integer, is_in_range), (value as $integer, expected), "{value:e}");
                    )*
                }
            };
        }
        compare!(f32: i64, u64);
        compare!(f64: i32, u32, i64, u64);
    }
}
