//! Conversion between floats and decimal text, for builds for size.
//!
//! The results are those of `core`, whose tables and fast paths take about 30 KiB more flash. Both
//! directions here are exact long division, for either float type.

mod format;
mod fraction;
mod parse;

pub(super) use format::format_float;
pub(super) use parse::parse_float;

use core::ops::Range;

/// The parameters of a float type. Its values are passed as their bits.
pub(super) struct Encoding {
    fraction_bits: u32,
    /// The binary exponent of the smallest subnormal.
    min_exponent: i32,
    infinity: u64,
    sign: u64,
    /// The magnitudes that `{:?}` writes without an exponent, apart from zero.
    positional_range: Range<u64>,
}

macro_rules! describe_encoding {
    ($float:ty) => {
        &Encoding {
            fraction_bits: <$float>::MANTISSA_DIGITS - 1,
            min_exponent: <$float>::MIN_EXP - <$float>::MANTISSA_DIGITS as i32,
            infinity: <$float>::INFINITY.to_bits() as u64,
            sign: <$float>::to_bits(-0.0) as u64,
            positional_range: <$float>::to_bits(1e-4) as u64..<$float>::to_bits(1e16) as u64,
        }
    };
}

impl Encoding {
    pub(super) const F32: &Self = describe_encoding!(f32);
    pub(super) const F64: &Self = describe_encoding!(f64);
}

#[cfg(test)]
mod tests;
