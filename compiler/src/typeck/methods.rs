//! The methods of the built-in types: the intrinsics, which lowering implements, and the modules of
//! the library that have the rest.

use std::sync::LazyLock;

use bumpalo::Bump;
use hakmem_core::bytecode::{MathFunction, PanicKind};

use super::types::Type;

/// A built-in method or function. The receiver's type says which overload it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Abs,
    AdvanceCursor,
    /// A message, if there is one, is evaluated only on failure.
    Assert,
    Atan2,
    Ceil,
    Clear,
    Clone,
    Compare,
    Contains,
    CountOnes,
    EndsWith,
    Extend,
    Find,
    /// A map's value as an `Option`.
    FindValue,
    Floor,
    /// A `Join` of one hole, then its width and its precision, each an `int` or `()`.
    Format,
    Get,
    GetKeyAt,
    GetValueAt,
    GetVersion,
    Hypot,
    IsAlphabetic,
    IsEmpty,
    IsFloat,
    IsInt,
    IsUtf8,
    Join,
    Keys,
    LeadingZeros,
    Len,
    Math(MathFunction),
    Max,
    Min,
    MoveTail,
    NewBytes,
    /// Traps with its `str` argument as the message.
    Panic,
    ParseF32,
    ParseFloat(OnError),
    ParseInt(OnError),
    Pop,
    Pow,
    Powf,
    Print,
    PtrEq,
    Push,
    Read(Encoding),
    /// The same bits or the same object, with another type.
    Reinterpret,
    Remove,
    Replace,
    Reserve,
    RotateLeft,
    RotateRight,
    Round,
    SearchFrom,
    ShrLogical,
    Slice,
    Sort,
    Split,
    Sqrt,
    StartsWith,
    Swap,
    SwapBytes,
    ToBits,
    ToBytes,
    ToLowercase,
    ToStr,
    ToUppercase,
    TrailingZeros,
    /// A trap with no message, which needs no strings.
    Trap(PanicKind),
    Trim,
    Truncate,
    Values,
    WrappingAdd,
    WrappingMul,
    WrappingSub,
    Write(Encoding),
}

/// What parsing does with a text that is not a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Trap,
    Zero,
}

/// How a number lies in `bytes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    pub bits: u8,
    pub signed: bool,
    pub big_endian: bool,
    pub float: bool,
}

/// A method and its types, after the receiver's.
#[derive(Clone, Copy)]
pub struct MethodSignature {
    pub method: Method,
    pub parameters: &'static [Shape],
    pub result: Shape,
}

/// A type in the tables below, which may depend on the receiver.
#[derive(Clone, Copy)]
pub enum Shape {
    Unit,
    Never,
    Int,
    /// A parameter of any integer type.
    Integer,
    /// The same, converted to `int`.
    Index,
    U32,
    U64,
    F32,
    Float,
    Char,
    Bool,
    Str,
    /// A `str` parameter that also accepts a `char`.
    Pattern,
    Bytes,
    Same,
    Element,
    Key,
    ArrayOf(&'static Shape),
}

impl Shape {
    pub fn on<'a>(self, receiver: Type<'a>, arena: &'a Bump) -> Type<'a> {
        match (self, receiver) {
            (Self::Int | Self::Integer | Self::Index, _) => Type::Int,
            (Self::Never, _) => Type::Never,
            (Self::U32, _) => Type::U32,
            (Self::U64, _) => Type::U64,
            (Self::Char, _) => Type::Char,
            (Self::F32, _) => Type::F32,
            (Self::Float, _) => Type::Float,
            (Self::Bool, _) => Type::Bool,
            (Self::Str | Self::Pattern, _) => Type::Str,
            (Self::Bytes, _) => Type::Bytes,
            (Self::Same, _) => receiver,
            (Self::Element, _) => receiver.element().unwrap_or(Type::Unit),
            (Self::Key, Type::Map(map)) => map.key,
            (Self::ArrayOf(element), _) => Type::Array(arena.alloc(element.on(receiver, arena))),
            (Self::Unit | Self::Key, _) => Type::Unit,
        }
    }
}

use Shape::{
    ArrayOf, Bool, Bytes, Char, Element, F32, Float, Index, Int, Integer, Key, Never, Pattern,
    Same, Str, U32, U64, Unit,
};

type Row = (&'static str, Method, &'static [Shape], Shape);

const NUMBER: &[Row] = &[
    ("abs", Method::Abs, &[], Same),
    ("min", Method::Min, &[Same], Same),
    ("max", Method::Max, &[Same], Same),
];
const INTEGER: &[Row] = &[
    ("pow", Method::Pow, &[Index], Same),
    ("wrapping_add", Method::WrappingAdd, &[Same], Same),
    ("wrapping_sub", Method::WrappingSub, &[Same], Same),
    ("wrapping_mul", Method::WrappingMul, &[Same], Same),
    ("count_ones", Method::CountOnes, &[], Int),
    ("leading_zeros", Method::LeadingZeros, &[], Int),
    ("trailing_zeros", Method::TrailingZeros, &[], Int),
    ("shr_logical", Method::ShrLogical, &[Index], Same),
    ("rotate_left", Method::RotateLeft, &[Index], Same),
    ("rotate_right", Method::RotateRight, &[Index], Same),
    ("swap_bytes", Method::SwapBytes, &[], Same),
];
const FLOAT: &[Row] = &[
    ("sqrt", Method::Sqrt, &[], Same),
    ("floor", Method::Floor, &[], Same),
    ("ceil", Method::Ceil, &[], Same),
    ("round", Method::Round, &[], Same),
    ("sin", Method::Math(MathFunction::Sin), &[], Same),
    ("cos", Method::Math(MathFunction::Cos), &[], Same),
    ("tan", Method::Math(MathFunction::Tan), &[], Same),
    ("asin", Method::Math(MathFunction::Asin), &[], Same),
    ("acos", Method::Math(MathFunction::Acos), &[], Same),
    ("atan", Method::Math(MathFunction::Atan), &[], Same),
    ("exp", Method::Math(MathFunction::Exp), &[], Same),
    ("ln", Method::Math(MathFunction::Ln), &[], Same),
    ("log2", Method::Math(MathFunction::Log2), &[], Same),
    ("log10", Method::Math(MathFunction::Log10), &[], Same),
    ("atan2", Method::Atan2, &[Same], Same),
    ("powf", Method::Powf, &[Same], Same),
    ("hypot", Method::Hypot, &[Same], Same),
];
const F32_BITS: &[Row] = &[("to_bits", Method::ToBits, &[], U32)];
const F64_BITS: &[Row] = &[("to_bits", Method::ToBits, &[], U64)];
const CHAR: &[Row] = &[("is_alphabetic", Method::IsAlphabetic, &[], Bool)];
const SIZED: &[Row] = &[("len", Method::Len, &[], Int), ("is_empty", Method::IsEmpty, &[], Bool)];
const STR: &[Row] = &[
    ("contains", Method::Contains, &[Pattern], Bool),
    ("starts_with", Method::StartsWith, &[Pattern], Bool),
    ("ends_with", Method::EndsWith, &[Pattern], Bool),
    ("find", Method::Find, &[Pattern], Int),
    ("slice", Method::Slice, &[Index, Index], Str),
    ("split", Method::Split, &[Pattern], ArrayOf(&Str)),
    ("replace", Method::Replace, &[Pattern, Str], Str),
    ("trim", Method::Trim, &[], Str),
    ("is_int", Method::IsInt, &[], Bool),
    ("parse_int", Method::ParseInt(OnError::Trap), &[], Int),
    ("is_float", Method::IsFloat, &[], Bool),
    ("parse_float", Method::ParseFloat(OnError::Trap), &[], Float),
    ("to_bytes", Method::ToBytes, &[], Bytes),
    ("to_lowercase", Method::ToLowercase, &[], Str),
    ("to_uppercase", Method::ToUppercase, &[], Str),
    ("cmp", Method::Compare, &[Str], Int),
];
const GROWABLE: &[Row] = &[
    ("push", Method::Push, &[Element], Unit),
    ("pop", Method::Pop, &[], Element),
    ("clear", Method::Clear, &[], Unit),
    ("swap", Method::Swap, &[Index, Index], Unit),
    ("slice", Method::Slice, &[Index, Index], Same),
    ("clone", Method::Clone, &[], Same),
    ("extend", Method::Extend, &[Same], Unit),
    ("truncate", Method::Truncate, &[Index], Unit),
    ("reserve", Method::Reserve, &[Index], Unit),
];
const BYTES: &[Row] = &[
    ("is_utf8", Method::IsUtf8, &[], Bool),
    ("to_str", Method::ToStr, &[], Str),
    ("push_str", Method::Extend, &[Pattern], Unit),
];
const SEARCHABLE: &[Row] = &[("contains", Method::Contains, &[Element], Bool)];
const SORTABLE: &[Row] = &[("sort", Method::Sort, &[], Unit)];
const JOINABLE: &[Row] = &[("join", Method::Join, &[Str], Str)];
const MAP: &[Row] = &[
    ("contains", Method::Contains, &[Key], Bool),
    ("get", Method::Get, &[Key, Element], Element),
    ("remove", Method::Remove, &[Key], Element),
    ("keys", Method::Keys, &[], ArrayOf(&Key)),
    ("values", Method::Values, &[], ArrayOf(&Element)),
    ("clear", Method::Clear, &[], Unit),
    ("reserve", Method::Reserve, &[Index], Unit),
];

// Only the library may call these.
const PRIVATE_U32: &[Row] = &[
    ("reinterpret_as_char", Method::Reinterpret, &[], Char),
    ("reinterpret_as_f32", Method::Reinterpret, &[], F32),
];
const PRIVATE_U64: &[Row] = &[("reinterpret_as_f64", Method::Reinterpret, &[], Float)];
const PRIVATE_STR: &[Row] = &[
    ("search_from", Method::SearchFrom, &[Str, Int], Int),
    ("parse_int_or_zero", Method::ParseInt(OnError::Zero), &[], Int),
    ("parse_float_or_zero", Method::ParseFloat(OnError::Zero), &[], Float),
    ("parse_f32_or_zero", Method::ParseF32, &[], F32),
];
const PRIVATE_GROWABLE: &[Row] = &[("move_tail", Method::MoveTail, &[Int, Int], Unit)];
const PRIVATE_MAP: &[Row] = &[
    ("find_value", Method::FindValue, &[Key], Element),
    ("get_version", Method::GetVersion, &[], Int),
    ("advance_cursor", Method::AdvanceCursor, &[Int, Int], Int),
    ("get_key_at", Method::GetKeyAt, &[Int], Key),
    ("get_value_at", Method::GetValueAt, &[Int], Element),
];
const PRIVATE_FUNCTIONS: &[Row] = &[
    ("trap_none", Method::Trap(PanicKind::None), &[], Never),
    ("trap_range", Method::Trap(PanicKind::Range), &[], Never),
];

/// What follows `read_` and `write_` in the methods of `bytes`.
#[rustfmt::skip]
const NUMBER_LAYOUTS: [&str; 18] = [
    "u8", "i8", "u16_le", "u16_be", "i16_le", "i16_be", "u32_le", "u32_be", "i32_le", "i32_be",
    "u64_le", "u64_be", "i64_le", "i64_be", "f32_le", "f32_be", "f64_le", "f64_be",
];

static NUMBER_ACCESS_NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let name_all = |verb| NUMBER_LAYOUTS.map(|layout| format!("{verb}_{layout}"));
    ["read", "write"].into_iter().flat_map(name_all).collect()
});

fn get_rows(receiver: Type, is_in_library: bool) -> impl Iterator<Item = &'static Row> + use<> {
    let (public, private): (&[&[Row]], &[Row]) = match receiver {
        Type::U32 => (&[NUMBER, INTEGER], PRIVATE_U32),
        Type::U64 => (&[NUMBER, INTEGER], PRIVATE_U64),
        _ if receiver.is_integer() => (&[NUMBER, INTEGER], &[]),
        Type::F32 => (&[NUMBER, FLOAT, F32_BITS], &[]),
        Type::Float => (&[NUMBER, FLOAT, F64_BITS], &[]),
        Type::Char => (&[CHAR], &[]),
        Type::Str => (&[SIZED, STR], PRIVATE_STR),
        Type::Bytes => (&[SIZED, GROWABLE, SEARCHABLE, BYTES], PRIVATE_GROWABLE),
        Type::Map(_) => (&[SIZED, MAP], PRIVATE_MAP),
        Type::Array(element) => {
            let public: &[&[Row]] = match element {
                Type::Str => &[SIZED, GROWABLE, SEARCHABLE, SORTABLE, JOINABLE],
                Type::Bool => &[SIZED, GROWABLE, SEARCHABLE],
                _ if element.is_scalar() => &[SIZED, GROWABLE, SEARCHABLE, SORTABLE],
                _ => &[SIZED, GROWABLE],
            };
            (public, PRIVATE_GROWABLE)
        }
        _ => (&[], &[]),
    };
    public.iter().copied().flatten().chain(if is_in_library { private } else { &[] })
}

/// The modules of the library that have the other methods of `receiver`, and its functions.
pub fn get_method_modules(receiver: Type) -> &'static [&'static str] {
    match receiver {
        _ if receiver.is_integer() => &["integer", "number", "ordered"],
        Type::F32 => &["floats", "number", "float32"],
        Type::Float => &["floats", "number", "float64"],
        Type::Bool => &["ordered", "boolean"],
        Type::Char => &["character", "ordered"],
        Type::Str => &["string"],
        Type::Bytes => &["buffer", "sequence"],
        Type::Array(_) => &["array", "sequence", "sort"],
        Type::Map(_) => &["map"],
        _ if receiver.is_ordered() => &["ordered"],
        _ if receiver.as_option().is_some() => &["option"],
        _ if receiver.as_result().is_some() => &["result"],
        _ => &[],
    }
}

/// The names of the intrinsic methods of `receiver`.
pub fn names<'a>(receiver: Type, is_in_library: bool) -> impl Iterator<Item = &'a str> + use<'a> {
    let accessors = if receiver == Type::Bytes { &NUMBER_ACCESS_NAMES[..] } else { &[] };
    get_rows(receiver, is_in_library).map(|row| row.0).chain(accessors.iter().map(String::as_str))
}

pub fn find(receiver: Type, name: &str, is_in_library: bool) -> Option<MethodSignature> {
    find_row(get_rows(receiver, is_in_library), name)
        .or_else(|| number_access(name).filter(|_| receiver == Type::Bytes))
}

/// An intrinsic that has no receiver.
pub fn find_function(name: &str, is_in_library: bool) -> Option<MethodSignature> {
    find_row(PRIVATE_FUNCTIONS.iter(), name).filter(|_| is_in_library)
}

fn find_row(mut rows: impl Iterator<Item = &'static Row>, name: &str) -> Option<MethodSignature> {
    let &(_, method, parameters, result) = rows.find(|row| row.0 == name)?;
    Some(MethodSignature { method, parameters, result })
}

/// `read_u16_le`, `write_i32_be` and similar methods.
fn number_access(name: &str) -> Option<MethodSignature> {
    let (verb, layout) = name.split_once('_')?;
    let (number, order) = layout.split_at(layout.find('_').unwrap_or(layout.len()));
    NUMBER_LAYOUTS.contains(&layout).then_some(())?;
    let bits = number[1..].parse().ok()?;
    let ty = match number {
        "f32" => F32,
        "f64" => Float,
        _ => Int,
    };
    let encoding = Encoding {
        bits,
        signed: number.starts_with('i'),
        big_endian: order == "_be",
        float: number.starts_with('f'),
    };
    let (method, parameters, result): (_, &[_], _) = match verb {
        "read" => (Method::Read(encoding), &[Index], ty),
        "write" if number == "f32" => (Method::Write(encoding), &[Index, F32], Unit),
        "write" if number == "f64" => (Method::Write(encoding), &[Index, Float], Unit),
        "write" => (Method::Write(encoding), &[Index, Integer], Unit),
        _ => return None,
    };
    Some(MethodSignature { method, parameters, result })
}
