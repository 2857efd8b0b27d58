//! Routines that parse and format floats. Each build gives the same results, for the same fuel.

use super::floats::{SLOW_OPERATION, extract_exponent};
use super::operands::{Operation, Outcome};
use super::text::check_format_width;
use crate::bytecode::{Notation, Op, SHORTEST};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;

/// The most digits that fit a `u64`, which `core` parses without a bignum.
const MAX_FAST_DIGITS: usize = 19;

/// The most significant digits that the exact value of a float can have.
const MAX_DIGITS: usize = 768;

/// The fuel for the bignum arithmetic that parses `text` into `value`. Near a tie, `core` shifts a
/// decimal bignum by at most 60 bits at a time, and each bit adds about 0.7 digits.
fn compute_bignum_cost(value: f64, text: &str) -> usize {
    let significand_len = text.bytes().take_while(|byte| byte | 0x20 != b'e').count();
    let digit_count = text.bytes().take(significand_len).filter(u8::is_ascii_digit).count();
    // Zero and infinity may be the results of an underflow and an overflow.
    let exponent = if value.is_normal() { extract_exponent(value) } else { 1074 };
    match digit_count > MAX_FAST_DIGITS {
        true => (exponent / 60 + 4) * (digit_count + exponent * 2 / 3).min(MAX_DIGITS),
        false if significand_len < text.len() => exponent / 8,
        false => 0,
    }
}

cfg_select! {
    compact => {
        use super::decimal::{Encoding, format_float, parse_float};

        fn select_encoding(is_f32: bool) -> &'static Encoding {
            if is_f32 { Encoding::F32 } else { Encoding::F64 }
        }

        fn parse_bits(text: &str, is_f32: bool) -> Option<u64> {
            parse_float(text, select_encoding(is_f32))
        }

        fn append_bits(m: &mut Operation<'_>, bits: u64, is_f32: bool, notation: Notation, precision: Option<u16>) -> Outcome {
            m.append_written(|writer| {
                // SAFETY: a byte below 0x80 is UTF-8.
                let write_byte = &mut |byte: u8| unsafe { writer.append(str::from_utf8_unchecked(&[byte & 0x7F])) };
                format_float((bits, select_encoding(is_f32)), notation, precision, write_byte);
            })
        }
    }
    _ => {
        use core::fmt;

        #[inline(always)]
        fn parse_bits(text: &str, is_f32: bool) -> Option<u64> {
            match is_f32 {
                true => text.parse().ok().map(|value: f32| value.to_bits().into()),
                false => text.parse().ok().map(f64::to_bits),
            }
        }

        #[inline(always)]
        fn write_float<F>(value: F, notation: Notation, f: &mut fmt::Formatter<'_>) -> fmt::Result
        where
            F: fmt::Display + fmt::Debug + fmt::LowerExp + fmt::UpperExp,
        {
            match notation {
                Notation::Decimal => fmt::Display::fmt(&value, f),
                Notation::Debug => fmt::Debug::fmt(&value, f),
                Notation::LowerExponent => fmt::LowerExp::fmt(&value, f),
                Notation::UpperExponent => fmt::UpperExp::fmt(&value, f),
            }
        }

        #[inline(always)]
        fn append_bits(m: &mut Operation<'_>, bits: u64, is_f32: bool, notation: Notation, precision: Option<u16>) -> Outcome {
            let value = fmt::from_fn(|f| match is_f32 {
                true => write_float(f32::from_bits(bits as u32), notation, f),
                false => write_float(f64::from_bits(bits), notation, f),
            });
            match precision.map(usize::from) {
                None => m.append_formatted(format_args!("{value}")),
                Some(decimals) => m.append_formatted(format_args!("{value:.decimals$}")),
            }
        }
    }
}

impl Operation<'_> {
    #[inline(never)]
    pub(super) fn parse_float(&mut self, op: Op) -> Outcome {
        let string = self.string(B)?;
        let text = string.as_str();
        let scan_cost = SLOW_OPERATION + 2 * text.len();
        self.require_fuel(scan_cost)?;
        let is_f32 = cfg!(feature = "extended-library") && op == Op::ParseF32;
        let bits = parse_bits(text, is_f32);
        let has_small_exponent = |bits: u64| is_f32 || (bits >> 52 & 0x7FF).abs_diff(1023) < 64;
        let is_costly = |&bits: &u64| text.len() > MAX_FAST_DIGITS || !has_small_exponent(bits);
        let bignum_cost = bits.filter(is_costly).map_or(0, |bits| {
            let value =
                if is_f32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
            compute_bignum_cost(value, text)
        });
        self.consume_fuel(scan_cost + bignum_cost)?;
        self.put_parsed(bits.map(u64::cast_signed), op == Op::IsFloat)
    }

    /// The notation and the precision of a formatting operation.
    #[inline(always)]
    fn read_float_format(&self, op: Op) -> Result<(Notation, u16), TrapKind> {
        let cursor = self.stack.cursor();
        if matches!(op, Op::TextFloat | Op::TextF32) {
            return Ok((Notation::Decimal, cursor.unsigned(B) as u16));
        }
        let notations = [Notation::Debug, Notation::LowerExponent, Notation::UpperExponent];
        let notation = notations.into_iter().find(|&it| it as usize == cursor.unsigned(C));
        let precision = match self.int(B) {
            precision if precision == SHORTEST.into() => SHORTEST,
            precision => check_format_width(precision)? as u16,
        };
        Ok((notation.unwrap_or(Notation::Decimal), precision))
    }

    #[inline(never)]
    pub(super) fn text_float(&mut self, op: Op) -> Outcome {
        let (notation, precision) = self.read_float_format(op)?;
        let precision = (precision != SHORTEST).then_some(precision);
        let is_f32 = matches!(op, Op::TextF32 | Op::TextF32As);
        let (bits, value) = match is_f32 {
            true => (self.f32(A).to_bits().into(), self.f32(A).into()),
            false => (self.float(A).to_bits(), self.float(A)),
        };
        // Each digit may be a pass over a bignum.
        let (exponent, digit_count) = (extract_exponent(value), precision.map_or(0, usize::from));
        let cost = SLOW_OPERATION
            + exponent * (MAX_FAST_DIGITS + exponent / 3 + digit_count.min(MAX_DIGITS)) / 64;
        self.require_fuel(cost + exponent / 3 + digit_count + digit_count / 8)?;
        self.fuel.charge(cost);
        append_bits(self, bits, is_f32, notation, precision)
    }
}
