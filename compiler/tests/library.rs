//! The library gives the results and the messages of Rust's standard library.

use std::alloc::System;
use std::collections::BTreeMap;

use fastrand::Rng;
use hakmem_core::vm::{Image, Vm};

fn load(source: &str) -> Vm<'static, System> {
    let bytes = crowny_compiler::compile(source).unwrap_or_else(|error| panic!("{error}"));
    let mut vm = Vm::builder_with_copy(Image::new(&bytes).unwrap(), &System).load().unwrap();
    vm.run().unwrap();
    vm
}

/// A script whose function `run` returns each of `expressions` in its `Debug` form, one to a line.
fn load_expressions(parameters: &str, prologue: &str, expressions: &[&str]) -> Vm<'static, System> {
    let statements =
        expressions.iter().map(|it| format!("let v = {it}; out += f\"{{v:?}}\\n\";\n"));
    let body = String::from_iter(statements);
    load(&format!("fn run({parameters}) -> str {{ {prologue} let mut out = \"\"; {body} out }}"))
}

/// For each of `$inputs`, evaluates each expression as Rust and as Crowny. Where Crowny spells it
/// differently, its source follows a `=>`.
macro_rules! compare {
    ($parameters:expr, $prologue:expr; for $pattern:pat in $inputs:expr => $arguments:expr;
     $($rust:expr $(=> $crowny:expr)?,)*) => {{
        let sources = [$([$($crowny,)? stringify!($rust)][0]),*];
        let mut vm = load_expressions($parameters, $prologue, &sources);
        for input @ $pattern in $inputs {
            let expected = [$(format!("{:?}", $rust)),*];
            let actual: String = vm.call("run", $arguments).unwrap();
            assert_eq!(actual.lines().count(), sources.len());
            for ((source, expected), actual) in sources.iter().zip(expected).zip(actual.lines()) {
                assert_eq!(actual, expected, "{source} of {input:?}, after `{}`", $prologue);
            }
        }
    }};
}

fn combine<A: Copy, B: Copy>(left: &[A], right: &[B]) -> Vec<(A, B)> {
    left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b))).collect()
}

/// Every concatenation of at most `max_len` of `pieces`.
fn enumerate_texts(pieces: &[&str], max_len: usize) -> Vec<String> {
    let shorter = if max_len == 0 { Vec::new() } else { enumerate_texts(pieces, max_len - 1) };
    let longer = shorter.iter().flat_map(|text| pieces.iter().map(move |it| format!("{text}{it}")));
    longer.chain([String::new()]).collect()
}

macro_rules! for_each_integer {
    ($test:ident) => {
        $test!(i8);
        $test!(i16);
        $test!(i32);
        $test!(i64);
        $test!(u8);
        $test!(u16);
        $test!(u32);
        $test!(u64);
    };
}

#[test]
fn integer_methods_match_at_the_limits() {
    macro_rules! test {
        ($ty:ty) => {
            let root = <$ty>::MAX.isqrt();
            let [min, max] = [<$ty>::MIN, <$ty>::MAX];
            let values =
                [min, min + 1, min / 2, !1, !0, 0, 1, 2, 7, root, root + 1, max / 2 + 1, max];
            let prologue = format!("let a = x as {0}; let b = y as {0};", stringify!($ty));
            compare! { "x: int, y: int", &prologue;
                for (a, b) in combine(&values, &values) => (a as i64, b as i64);
                a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b),
                a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b),
                a.clamp(b.min(7), b.max(7)),
                a.cmp(&b) as i8 => "a.cmp(b)",
                i128::from(a).signum() => "a.signum()",
                a.checked_rem_euclid(b) => "a.checked_div(b).map(|_| a.rem_euclid(b))",
            }
        };
    }
    for_each_integer!(test);
}

#[test]
fn integer_parsing_matches() {
    macro_rules! test {
        ($ty:ty) => {
            let mut texts = enumerate_texts(&["+", "-", "0", "9", "fF", "z", "@", " ", "é"], 3);
            for limit in [<$ty>::MIN, <$ty>::MAX].map(i128::from) {
                for value in [limit - 1, limit, limit + 1, limit * 10] {
                    texts.extend([format!("{value}"), format!("{value}x"), format!("{value:x}")]);
                }
            }
            let ty = stringify!($ty);
            let sources = [
                format!("text.parse::<{ty}>()"),
                format!("{ty}::from_str_radix(text, 16)"),
                format!("{ty}::from_str_radix(text, 36u32)"),
            ];
            compare! { "text: str", ""; for text in texts.iter().map(String::as_str) => (text,);
                text.parse::<$ty>().map_err(|it| it.to_string()) => &*sources[0],
                <$ty>::from_str_radix(text, 16).map_err(|it| it.to_string()) => &*sources[1],
                <$ty>::from_str_radix(text, 36).map_err(|it| it.to_string()) => &*sources[2],
            }
        };
    }
    for_each_integer!(test);
}

#[test]
fn other_parsing_matches() {
    // Rounding the last of these to `f64` first gives the wrong `f32`.
    let texts = [
        "",
        "é",
        "ab",
        "true",
        "false",
        "-1.5e3",
        "inf",
        "NaN",
        "-0.0",
        "1.",
        "1.00000005960464477539062501",
    ];
    compare! { "text: str", ""; for text in texts => (text,);
        text.parse::<f32>().map_err(|it| it.to_string()) => "text.parse::<f32>()",
        text.parse::<f64>().map_err(|it| it.to_string()) => "text.parse::<float>()",
        text.parse::<bool>().map_err(|it| it.to_string()) => "text.parse::<bool>()",
        text.parse::<char>().map_err(|it| it.to_string()) => "text.parse::<char>()",
    }
}

const FLOATS: [f64; 12] =
    [0.0, -0.0, 0.3, -0.7, 1.0, 2.5, -7.75, 1e-7, 123456.789, 1e21, f64::INFINITY, f64::NAN];

#[test]
fn float_methods_match() {
    macro_rules! test {
        ($ty:ident, $libm:ty, $trigonometry:expr) => {
            let [sin, cos, tan] = $trigonometry;
            let values = FLOATS.map(|value| value as $ty);
            let prologue = format!("let a = x as {0}; let b = y as {0};", stringify!($ty));
            let round_trip = format!("{}::from_bits(a.to_bits())", stringify!($ty));
            compare! { "x: float, y: float", &prologue;
                for (a, b) in combine(&values, &values) => (f64::from(a), f64::from(b));
                a.trunc(), a.is_nan(), a.is_finite(), a.to_bits(), a.clamp(-1.0, 2.0),
                a.powi(0), a.powi(2), a.powi(-1),
                a * a * a => "a.powi(3)",
                a => &*round_trip,
                a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())) as i8 => "a.cmp(b)",
                sin(a) => "a.sin()", cos(a) => "a.cos()", tan(a) => "a.tan()",
                <$libm>::asin(a) => "a.asin()", <$libm>::acos(a) => "a.acos()",
                <$libm>::atan(a) => "a.atan()", <$libm>::exp(a) => "a.exp()", <$libm>::log(a) => "a.ln()",
                <$libm>::log2(a) => "a.log2()", <$libm>::log10(a) => "a.log10()",
                <$libm>::atan2(a, b) => "a.atan2(b)", <$libm>::pow(a, b) => "a.powf(b)",
                <$libm>::hypot(a, b) => "a.hypot(b)",
            }
        };
    }
    // The VM has its own functions for `f32`, whose accuracy its unit tests check.
    use hakmem_core::bytecode::MathFunction::{Cos, Sin, Tan};
    let bind = |function| move |value| hakmem_core::vm::compute_trigonometry(function, value);
    test!(f32, libm::Libm<f32>, [Sin, Cos, Tan].map(bind));
    test!(f64, libm::Libm<f64>, [libm::sin, libm::cos, libm::tan]);
}

#[test]
fn char_methods_match() {
    let codes =
        (0..0x180).chain(0x1FFF..0x2060).chain([0x1680, 0x3000, 0xD7FF, 0xD800, 0xDFFF, 0xE000]);
    let to_char = |code| char::from_u32(code).unwrap_or('?');
    compare! { "code: u32", "let c = char::from_u32(code).unwrap_or('?');";
        for code in codes.chain([0x10FFFF, 0x110000, u32::MAX]) => (code,);
        char::from_u32(code),
        to_char(code).is_alphabetic() => "c.is_alphabetic()",
        to_char(code).is_ascii_digit() => "c.is_ascii_digit()",
        to_char(code).is_whitespace() => "c.is_whitespace()",
        to_char(code).to_digit(10) => "c.to_digit(10)",
        to_char(code).to_digit(36) => "c.to_digit(36)",
        [to_char(code)] => "f\"{c}\".chars()",
    }
}

#[test]
fn string_methods_match() {
    let texts = enumerate_texts(&["a", "ß", "Σ", " ", "\n", "\r", "\u{3000}", "😀"], 3);
    compare! { "text: str", ""; for text in texts.iter().map(String::as_str) => (text,);
        text.trim_start(), text.trim_end(), text.to_lowercase(), text.to_uppercase(),
        text.repeat(0), text.repeat(5), text.repeat(301), text.split_once(' '), text.rfind('ß'),
        Vec::from_iter(text.chars()) => "text.chars()",
        Vec::from_iter(text.lines()) => "text.lines()",
        Vec::from_iter(text.split_whitespace()) => "text.split_whitespace()",
    }
}

#[test]
fn string_searches_match() {
    let texts = enumerate_texts(&["a", "é"], 5);
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    compare! { "text: str, needle: str", "";
        for (text, needle) in combine(&texts, &["", "a", "é", "aa", "aé", "éaé"]) => (text, needle);
        text.rfind(needle), text.split_once(needle), text.strip_prefix(needle), text.strip_suffix(needle),
        text.cmp(needle) as i8 => "text.cmp(needle)",
        format!("ab{text}")[2..].find(needle).map(|index| index + 2) => "(\"ab\" + text).find_from(needle, 2)",
    }
}

#[test]
fn lossy_decoding_matches() {
    let edges =
        [0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5];
    let mut random = Rng::with_seed(1);
    let inputs = Vec::from_iter((0..2000).map(|_| [(); 5].map(|()| random.choice(edges).unwrap())));
    compare! { "data: bytes", ""; for data in &inputs => (&data[..],);
        String::from_utf8_lossy(data) => "data.to_str_lossy()",
    }
}

#[test]
fn array_methods_match() {
    fn edit<R>(items: &[i64], change: impl FnOnce(&mut Vec<i64>) -> R) -> (R, Vec<i64>) {
        let mut copy = items.to_vec();
        (change(&mut copy), copy)
    }
    let mut random = Rng::with_seed(2);
    let inputs =
        Vec::from_iter((0..60).map(|len| Vec::from_iter((0..len).map(|_| random.i64(-40..40)))));
    let edits = [
        "v.reverse()",
        "v.fill(3)",
        "v.truncate(4)",
        "v.extend(v)",
        "v.insert(v.len() / 2, 99)",
        "v.insert(v.len(), 99)",
        "if v.is_empty() { 0 } else { v.remove(v.len() / 2) }",
        "v.sort_by(|a, b| (b / 8).cmp(a / 8))",
        "v.sort_by_key(|a| (a % 3, a < 0))",
    ]
    .map(|edit| format!("{{ let v = items.clone(); let result = {edit}; (result, v) }}"));
    compare! { "items: [int]", ""; for items in inputs.iter().map(Vec::as_slice) => (items,);
        items.get(5), items.first(), items.last(),
        None::<i64> => "items.get(-1)",
        items.iter().sum::<i64>() => "items.sum()",
        items.iter().map(|&a| a as f64 / 3.0).sum::<f64>() => "items.map(|a| a as float / 3.0).sum()",
        items.iter().min() => "items.min()",
        items.iter().max() => "items.max()",
        items.iter().any(|&a| a > 35) => "items.any(|a| a > 35)",
        items.iter().all(|&a| a < 35) => "items.all(|a| a < 35)",
        items.iter().position(|&a| a > 30) => "items.position(|a| a > 30)",
        items.iter().fold(1, |total, a| (total * 3 + a) % 1000) => "items.fold(1, |total, a| (total * 3 + a) % 1000)",
        Vec::from_iter(items.iter().filter(|&a| a % 2 == 0)) => "items.filter(|a| a % 2 == 0)",
        items.contains(&7) => "items.map(|a| (a, \"x\")).contains((7, \"x\"))",
        edit(items, |v| v.reverse()) => &*edits[0],
        edit(items, |v| v.fill(3)) => &*edits[1],
        edit(items, |v| v.truncate(4)) => &*edits[2],
        edit(items, |v| v.extend_from_within(..)) => &*edits[3],
        edit(items, |v| v.insert(v.len() / 2, 99)) => &*edits[4],
        edit(items, |v| v.push(99)) => &*edits[5],
        edit(items, |v| if v.is_empty() { 0 } else { v.remove(v.len() / 2) }) => &*edits[6],
        edit(items, |v| v.sort_by_key(|a| -(a / 8))) => &*edits[7],
        edit(items, |v| v.sort_by_key(|a| (a % 3, *a < 0))) => &*edits[8],
    }
}

/// Declares types in Rust, and defines `DECLARATIONS` as the same source.
macro_rules! declare {
    ($($item:item)*) => {
        $(#[derive(Debug, Clone, Copy)] #[allow(dead_code)] $item)*
        const DECLARATIONS: &str = stringify!($($item)*);
    };
}

declare! {
    struct Point { x: i32, y: f32 }
    struct Empty {}
    enum Shape { Unit, Pair(u8, char), Named { origin: Point, scale: (f64,) } }
}

/// Formats the value of `$source` in Crowny, and `$value` in Rust.
macro_rules! compare_formats {
    ($value:expr => $source:expr; $($format:literal)*) => {{
        let holes = [$(format!("f{:?}", $format)),*].join(", ");
        let body = format!("let value = {}; [{holes}]", $source);
        let mut vm = load(&format!("{DECLARATIONS} fn run(width: int, precision: u8) -> [str] {{ {body} }}"));
        let actual: Vec<String> = vm.call("run", (9_i64, 3_u8)).unwrap();
        // Rust refuses an unused argument, so each format is followed by both.
        let expected = [$(
            format!(concat!($format, "|{width}{precision}"), value = $value, width = 9, precision = 3)
        ),*];
        assert_eq!(actual, expected.map(|text| text.replace("|93", "")), "{}", $source);
    }};
}

#[test]
fn number_formats_match() {
    for value in FLOATS {
        let source = format!("f64::from_bits({:#x}u64)", value.to_bits());
        compare_formats! { value => source;
            "{value:?}" "{value:.2?}" "{value:e}" "{value:.2e}" "{value:+012.1E}" "{value:.precision$}"
            "{value:<width$.precision$e}" "{value:+0width$}" "{value:*^+width$?}"
        }
        compare_formats!(value as f32 => format!("{source} as f32"); "{value:?}" "{value:e}" "{value:.precision$}");
    }
    compare_formats! { -5_i16 => "-5i16";
        "{value:?}" "{value:width$}" "{value:0width$}" "{value:#0width$x}" "{value:#width$x}" "{value:<+width$?}"
    }
}

#[test]
fn debug_formats_match() {
    macro_rules! test {
        ($value:expr $(=> $source:expr)?) => {
            compare_formats! { $value => [$($source,)? stringify!($value)][0];
                "{value:?}" "{value:#?}" "{value:+6.1?}" "{value:_>width$.precision$?}"
            }
        };
    }
    test!(("a\"'\n\u{301}é\u{7f}", '\'', '"', (1,)));
    test!([Shape::Unit, Shape::Pair(1, 'x')]);
    test!(Shape::Named { origin: Point { x: -1, y: 0.25 }, scale: (2.0,) });
    test!([Some(Empty {}), None]);
    test!(Some(Some(3)).ok_or("error"));
    test!(b"az");
    test!([&[1][..], &[]] => "[[1], [1].slice(0, 0)]");
    test!(BTreeMap::from([(-1, [1.5]), (2, [2.0])]) => "{-1: [1.5], 2: [2.0]}");
    compare_formats!(() => "()"; "{value:?}" "{value:>width$?}");
    compare_formats!(true => "true"; "{value:?}" "{value:width$?}" "{value:>width$}");
}
