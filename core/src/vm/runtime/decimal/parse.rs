//! From a text to the nearest float.

use super::Encoding;
use super::fraction::{Fraction, MAX_RADIX_BITS};

/// No value halfway between two floats has more, so later digits only break a tie.
const MAX_DIGIT_COUNT: i32 = 768;

/// As in `core`, an exponent takes no more digits once it has reached this.
const MAX_EXPONENT: i32 = 1 << 16;

/// The bits of the float that is nearest to `text`, if `str::parse` accepts it.
#[inline(never)]
pub(in super::super) fn parse_float(text: &str, encoding: &Encoding) -> Option<u64> {
    let (is_negative, text) = split_sign(text.as_bytes());
    let is = |name: &[u8]| {
        text.len() == name.len() && text.iter().zip(name).all(|(a, b)| a | 0x20 == *b)
    };
    let magnitude = if is(b"inf") || is(b"infinity") {
        encoding.infinity
    } else if is(b"nan") {
        encoding.infinity | encoding.infinity >> 1
    } else {
        parse_magnitude(text, encoding)?
    };
    Some(if is_negative { magnitude | encoding.sign } else { magnitude })
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// Removes the digits from the start of `text`, and returns them.
fn take_digits<'t>(text: &mut &'t [u8]) -> &'t [u8] {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_off(..count).unwrap_or_default()
}

fn parse_exponent(text: &[u8]) -> Option<i32> {
    let (is_negative, mut text) = split_sign(text);
    let digits = take_digits(&mut text);
    let append =
        |sum, digit: &u8| if sum < MAX_EXPONENT { 10 * sum + i32::from(digit - b'0') } else { sum };
    let magnitude = digits.iter().fold(0, append);
    (text.is_empty() && !digits.is_empty()).then_some(if is_negative {
        -magnitude
    } else {
        magnitude
    })
}

fn parse_magnitude(mut text: &[u8], encoding: &Encoding) -> Option<u64> {
    let (integer_digits, mut decimals) = (take_digits(&mut text), &[][..]);
    if let [b'.', rest @ ..] = text {
        text = rest;
        decimals = take_digits(&mut text);
    }
    let exponent = match text {
        _ if integer_digits.is_empty() && decimals.is_empty() => return None,
        [] => 0,
        [b'e' | b'E', rest @ ..] => parse_exponent(rest)?,
        _ => return None,
    };

    // The value is 0.d1d2... * 10^position, where d1 is the first digit other than 0.
    let mut position = exponent.saturating_add_unsigned(integer_digits.len() as u32);
    let (mut digit_count, mut is_inexact) = (0, false);
    let mut fraction = Fraction::default();
    fraction.initialise(0, 0);
    for &digit in [integer_digits, decimals].into_iter().flatten() {
        match (digit_count, digit - b'0') {
            (0, 0) => position = position.saturating_sub(1),
            (MAX_DIGIT_COUNT, digit) => is_inexact |= digit != 0,
            (_, digit) => {
                fraction.multiply_add([10, 1, 0], [digit.into(), 0, 0]);
                digit_count += 1;
            }
        }
    }
    // Both ends of a type's range are within this many powers of ten.
    let max_position = -encoding.min_exponent * 5 / 16;
    match position {
        _ if digit_count == 0 || position < -max_position => Some(0),
        _ if position > max_position => Some(encoding.infinity),
        _ => {
            fraction.scale(5, position - digit_count);
            Some(round_fraction(&mut fraction, position - digit_count, is_inexact, encoding))
        }
    }
}

/// The float nearest to `fraction * 2^exponent`, or to slightly more if `is_inexact`.
fn round_fraction(
    fraction: &mut Fraction,
    mut exponent: i32,
    is_inexact: bool,
    encoding: &Encoding,
) -> u64 {
    let [numerator_bits, denominator_bits] = fraction.count_bits();
    let excess = numerator_bits - denominator_bits + 1;
    fraction.scale(2, -excess);
    fraction.normalise();
    exponent += excess;

    // The fraction is between 1/4 and 1, so this has at least one bit more than the significand.
    let mut quotient = 0_u64;
    while quotient >> encoding.fraction_bits < 2 {
        quotient = quotient << MAX_RADIX_BITS | u64::from(fraction.take_digit(1 << MAX_RADIX_BITS));
        exponent -= MAX_RADIX_BITS as i32;
    }
    let is_inexact = is_inexact || !fraction.is_zero();

    let surplus_bits = quotient.bit_width() as i32 - encoding.fraction_bits as i32 - 1;
    let shift = surplus_bits.max(encoding.min_exponent - exponent).min(63);
    let (significand, rest) = (quotient >> shift, quotient << (64 - shift));
    // A tie goes to the even significand. The leading bit, and any carry, add to the exponent.
    let rounds_up = rest | u64::from(is_inexact) | significand & 1 > 1 << 63;
    let binade = (exponent + shift - encoding.min_exponent).max(0) as u64;
    ((binade << encoding.fraction_bits) + significand + u64::from(rounds_up)).min(encoding.infinity)
}
