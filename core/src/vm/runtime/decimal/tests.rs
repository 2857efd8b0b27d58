//! Every result is compared with `core`'s.

use super::super::float_bits::HighBits;
use super::super::float_bits::tests::draw_bits;
use super::*;
use crate::bytecode::Notation::{self, Debug, Decimal, LowerExponent, UpperExponent};
use std::prelude::rust_2024::*;
use std::{fmt, format};

const CASE_COUNT: usize = if cfg!(miri) { 3 } else { 2_000 };

fn format_compactly(float: (u64, &Encoding), notation: Notation, precision: Option<u16>) -> String {
    let mut text = String::new();
    format_float(float, notation, precision, &mut |byte| text.push(byte.into()));
    text
}

fn check_formatting<F>(value: F, float: (u64, &Encoding), precision: Option<u16>)
where
    F: fmt::Display + fmt::Debug + fmt::LowerExp + fmt::UpperExp,
{
    let expected = match precision.map(usize::from) {
        None => format!("{value} {value:?} {value:e} {value:E}"),
        Some(n) => format!("{value:.n$} {value:.n$?} {value:.n$e} {value:.n$E}"),
    };
    let notations = [Decimal, Debug, LowerExponent, UpperExponent];
    let texts = notations.map(|notation| format_compactly(float, notation, precision));
    assert_eq!(texts.join(" "), expected, "{value:e} with precision {precision:?}");
}

fn check_both_types(double: f64, single: f32, precision: Option<u16>) {
    check_formatting(double, (double.to_bits(), Encoding::F64), precision);
    check_formatting(single, (single.to_bits().into(), Encoding::F32), precision);
}

fn check_parsing(text: &str) {
    assert_eq!(parse_float(text, Encoding::F64), text.parse().ok().map(f64::to_bits), "{text}");
    let expected = text.parse().ok().map(|value: f32| value.to_bits().into());
    assert_eq!(parse_float(text, Encoding::F32), expected, "{text} as f32");
}

fn draw_float<F: HighBits>(rng: &mut fastrand::Rng) -> F {
    F::from_high_bits(draw_bits(rng, F::EXPONENT_SHIFT))
}

#[test]
fn random_floats_format_as_in_core() {
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..CASE_COUNT {
        let (double, single) = (draw_float(&mut rng), draw_float(&mut rng));
        let precision = if rng.u8(..20) == 0 { rng.u16(..1200) } else { rng.u16(..20) };
        check_both_types(double, single, None);
        check_both_types(double, single, Some(precision));
    }
}

#[test]
fn floats_beside_round_decimals_format_as_in_core() {
    let exponents = (-324..310).filter(|it: &i32| it.abs() < 20 || it % 23 == 0);
    for exponent in exponents.step_by(if cfg!(miri) { 99 } else { 1 }) {
        for digits in ["0", "-0", "1", "5", "2.5", "9.5", "9.995", "9.999999"] {
            let text = format!("{digits}e{exponent}");
            let (double, single): (f64, f32) = (text.parse().unwrap(), text.parse().unwrap());
            for precision in [None, Some(0), Some(2)] {
                check_both_types(double, single, precision);
                check_both_types(double.next_up(), single.next_up(), precision);
                check_both_types(double.next_down(), single.next_down(), precision);
            }
        }
    }
}

#[test]
fn random_texts_parse_as_in_core() {
    let mut rng = fastrand::Rng::with_seed(0);
    let parts = [
        "+", "-", ".", "e", "E", "0", "1", "9", "35", "308", "99999", "inf", "INITY", "NaN", " ",
        "é",
    ];
    for _ in 0..10 * CASE_COUNT {
        check_parsing(&String::from_iter(
            (0..rng.u8(..7)).map(|_| parts[rng.usize(..parts.len())]),
        ));
    }
    for _ in 0..CASE_COUNT {
        let count = if rng.u8(..20) == 0 { rng.i32(1..900) } else { rng.i32(1..25) };
        let digits = String::from_iter((0..count).map(|_| rng.digit(10)));
        check_parsing(&format!("{digits}e{}", rng.i32(-345..345) - count));
        check_parsing(&format!("0.{digits}e{}", rng.i32(-50..50)));
    }
}

/// The digits of `2 * significand + 1` times `2^exponent`, and their power of ten.
fn list_halfway_digits(significand: u64, exponent: i32) -> (String, i32) {
    let mut digits = Vec::from_iter((2 * significand + 1).to_string().bytes().map(|it| it - b'0'));
    for _ in 0..exponent.abs() {
        let mut carry = 0;
        for digit in digits.iter_mut().rev() {
            let product = *digit * if exponent < 0 { 5 } else { 2 } + carry;
            (*digit, carry) = (product % 10, product / 10);
        }
        digits.splice(..0, (carry != 0).then_some(carry));
    }
    (digits.iter().map(|digit| char::from(b'0' + digit)).collect(), exponent.min(0))
}

#[test]
#[cfg_attr(miri, ignore = "slow")]
fn halfway_values_parse_as_in_core() {
    let mut rng = fastrand::Rng::with_seed(0);
    for (bit_count, exponents) in
        [(53, [-1075, -1074, -60, 3, 970]), (24, [-150, -149, -30, 3, 103])]
    {
        let random = rng.u64(1 << (bit_count - 1)..1 << bit_count);
        for significand in [0, 1, random, random ^ 1, (1 << bit_count) - 1] {
            for exponent in exponents {
                let (digits, exponent) = list_halfway_digits(significand, exponent);
                check_parsing(&format!("{digits}e{exponent}"));
                check_parsing(&format!("{digits}.{:0>800}e{exponent}", 1));
                check_parsing(&format!("{}e{}", &digits[..digits.len() - 1], exponent + 1));
            }
        }
    }
}

#[test]
#[ignore = "takes several minutes in a release build"]
fn a_hundred_million_floats_convert_as_in_core() {
    let mut rng = fastrand::Rng::with_seed(0);
    for bits in (0..f32::INFINITY.to_bits()).step_by(17) {
        let (single, double) = (f32::from_bits(bits), draw_float::<f64>(&mut rng).abs());
        let text = format_compactly((bits.into(), Encoding::F32), Debug, None);
        assert_eq!(text, format!("{single:?}"));
        assert_eq!(parse_float(&text, Encoding::F32), Some(bits.into()));
        if bits % 64 == 0 {
            check_both_types(double, single, rng.bool().then(|| rng.u16(..20)));
            check_parsing(&format!("{double:.*e}", rng.usize(..25)));
        }
    }
}
