//! From a float to its text.

use super::Encoding;
use super::fraction::Fraction;
use crate::bytecode::Notation;

/// The sum that is positive if a fraction exceeds 1/2.
const OVER_HALF: [i32; 3] = [2, -1, 0];

/// Passes `write_byte` each character of the float `bits`, as `core::fmt` formats it.
#[inline(never)]
pub(in super::super) fn format_float(
    (bits, encoding): (u64, &Encoding),
    notation: Notation,
    precision: Option<u16>,
    write_byte: &mut dyn FnMut(u8),
) {
    let magnitude = bits & !encoding.sign;
    if magnitude != bits && magnitude <= encoding.infinity {
        write_byte(b'-');
    }
    if magnitude >= encoding.infinity {
        let name = if magnitude == encoding.infinity { b"inf" } else { b"NaN" };
        return name.iter().copied().for_each(write_byte);
    }
    let is_debug = notation == Notation::Debug && precision.is_none();
    let has_exponent = matches!(notation, Notation::LowerExponent | Notation::UpperExponent)
        || is_debug && magnitude != 0 && !encoding.positional_range.contains(&magnitude);

    let mut writer = DigitWriter {
        write_byte,
        position: 0,
        units_position: (!has_exponent || magnitude == 0).then_some(0),
        precision,
        has_started: false,
    };
    write_digits(magnitude, encoding, &mut writer);
    let units_position = writer.units_position.unwrap_or(0);
    let min_decimals = precision.map_or(i32::from(is_debug && !has_exponent), i32::from);
    while writer.position >= units_position - min_decimals {
        writer.write_digit(0);
    }
    if has_exponent {
        write_byte(if notation == Notation::UpperExponent { b'E' } else { b'e' });
        if units_position < 0 {
            write_byte(b'-');
        }
        write_integer(units_position.unsigned_abs(), write_byte);
    }
}

/// Writes the rounded digits of a finite `magnitude`, but may omit trailing zeros.
///
/// Without a precision, this is Steele and White's algorithm for the shortest digits.
fn write_digits(magnitude: u64, encoding: &Encoding, writer: &mut DigitWriter<'_>) {
    // The value is `significand * 2^exponent`.
    let binade = ((magnitude >> encoding.fraction_bits) as u32).saturating_sub(1);
    let significand = magnitude - (u64::from(binade) << encoding.fraction_bits);
    let exponent = if magnitude == 0 { 0 } else { encoding.min_exponent + binade as i32 };
    // Below a power of two, floats are twice as dense.
    let lower_margin = 2 - i32::from(significand == 1 << encoding.fraction_bits);
    let is_inclusive = significand & 1 == 0 || significand >> encoding.fraction_bits == 0;

    // It is below `10^position`: 1233 / 2^12 is just below log10(2), and 1234 / 2^12 just above.
    let bit_count = significand.bit_width() as i32 + exponent;
    let estimate = ((bit_count * (1233 + i32::from(bit_count > 0))) >> 12) + 1;
    let mut units_position = writer.units_position;
    let mut position = if units_position.is_some() { estimate.max(1) } else { estimate };
    writer.position = position;

    // The unit is a quarter of the last place. Only the shortest digits need it.
    let mut fraction = Fraction::default();
    fraction.initialise(significand << 2, writer.precision.is_none().into());
    fraction.scale(5, -position);
    fraction.scale(2, exponent - 2 - position);
    fraction.normalise();

    // Rounding up may still increment the last digit below 9, and turn the nines after it to zeros.
    let (mut held_digit, mut nine_count) = (0, 0);
    let rounds_up = loop {
        let digit = fraction.take_digit(10) as u8;
        position -= 1;
        if digit == 9 {
            nine_count += 1;
        } else {
            writer.write_run(held_digit, 9, nine_count);
            (held_digit, nine_count) = (digit, 0);
        }
        units_position = units_position.or((digit != 0).then_some(position));
        // Whether a sum is positive, or is zero and `accepts_zero`.
        let is_positive =
            |sum, accepts_zero| fraction.compute_sign(sum) as i8 + i8::from(accepts_zero) > 0;
        match (writer.precision, units_position) {
            (None, _) => {
                let may_stay = is_positive([-1, 0, lower_margin], is_inclusive);
                let may_increment = is_positive([1, -1, 2], is_inclusive);
                if may_stay || may_increment {
                    break may_increment && (!may_stay || is_positive(OVER_HALF, true));
                }
            }
            (Some(decimals), Some(units)) if position <= units - i32::from(decimals) => {
                break is_positive(OVER_HALF, digit & 1 != 0);
            }
            _ if digit == 0 && fraction.is_zero() => break false,
            _ => {}
        }
    };
    writer.write_run(held_digit + u8::from(rounds_up), if rounds_up { 0 } else { 9 }, nine_count);
}

fn write_integer(value: u32, write_byte: &mut dyn FnMut(u8)) {
    if value >= 10 {
        write_integer(value / 10, write_byte);
    }
    write_byte(b'0' + (value % 10) as u8);
}

/// Writes consecutive digits with their decimal point, and without leading zeros.
struct DigitWriter<'w> {
    write_byte: &'w mut dyn FnMut(u8),
    /// The power of ten of the next digit.
    position: i32,
    /// The position before the point. `None` takes that of the first digit other than 0.
    units_position: Option<i32>,
    precision: Option<u16>,
    has_started: bool,
}

impl DigitWriter<'_> {
    fn write_digit(&mut self, digit: u8) {
        let position = self.position;
        self.position -= 1;
        self.has_started |= digit != 0 || self.units_position == Some(position);
        if !self.has_started {
            return;
        }
        let decimal_count = *self.units_position.get_or_insert(position) - position;
        // A carry into a new first digit leaves one decimal too many.
        if self.precision.is_none_or(|it| decimal_count <= it.into()) {
            if decimal_count == 1 {
                (self.write_byte)(b'.');
            }
            (self.write_byte)(b'0' + digit);
        }
    }

    /// Writes `first`, and then `count` copies of `repeated`.
    fn write_run(&mut self, first: u8, repeated: u8, count: u32) {
        self.write_digit(first);
        (0..count).for_each(|_| self.write_digit(repeated));
    }
}
