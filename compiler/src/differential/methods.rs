//! The evaluator's built-in methods and formats, written on Rust's standard library.

use std::cmp::Ordering;
use std::fmt::{self, Debug, Display, LowerExp, UpperExp};
use std::str::FromStr;

use bumpalo::Bump;
use hakmem_core::bytecode::{Align, MAX_FORMAT_WIDTH, Radix};
use hakmem_core::vm::TrapKind;

use super::intrinsics::{apply_cursor_method, apply_math, convert_to_bits};
use super::object::{Datum, advance_version, boolean, int, object};
use crate::syntax::ast::{FormatSpec, Notation};
use crate::typeck::methods::{Encoding, Method, OnError};
use crate::typeck::tree::{NONE, SOME};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

type Outcome<'a> = Result<Datum<'a>, TrapKind>;

fn float<'a>(x: f64) -> Datum<'a> {
    Datum::Plain(Value::Float(x))
}

fn string<'a>(arena: &'a Bump, text: &str) -> Datum<'a> {
    Datum::Plain(Value::Str(arena.alloc_str(text)))
}

/// Applies `method` to `values`, the first of which is a receiver of type `ty`.
pub fn apply_method<'a>(
    arena: &'a Bump,
    method: Method,
    ty: Type,
    values: &[Datum<'a>],
) -> Outcome<'a> {
    let (receiver, arguments) = values.split_first().unwrap();
    match *receiver {
        _ if method == Method::PtrEq => {
            let [left, right] =
                [receiver, &arguments[0]].map(|it| it.items().ok().map(std::ptr::from_ref));
            Ok(boolean(left == right))
        }
        _ if method == Method::IsAlphabetic => {
            Ok(boolean(char::from_u32(receiver.int() as u32).unwrap().is_alphabetic()))
        }
        Datum::Plain(Value::Float(x)) if method == Method::ToBits => {
            Ok(Datum::Plain(convert_to_bits(x, ty)))
        }
        Datum::Plain(Value::Float(x)) => {
            Ok(Datum::Plain(Value::from_float(apply_to_float(method, ty, x, arguments), ty)))
        }
        Datum::Plain(Value::Str(text)) => apply_to_str(arena, method, text, arguments),
        Datum::Plain(Value::Bool(holds)) => {
            holds.then_some(Datum::Nothing).ok_or(TrapKind::Assertion)
        }
        Datum::Plain(_) if method == Method::NewBytes => {
            Ok(object(vec![int(0); receiver.int().try_into().or(Err(TrapKind::Range))?]))
        }
        Datum::Plain(value) => apply_to_integer(method, ty, value, arguments).map(Datum::Plain),
        _ if matches!(ty, Type::Map(..)) => apply_to_map(method, receiver, arguments),
        Datum::ReadOnly(_) if is_mutating(method) => Err(TrapKind::ReadOnly),
        _ if method == Method::Extend => {
            let appended = match arguments[0] {
                Datum::Plain(Value::Str(text)) => {
                    text.bytes().map(|byte| int(byte.into())).collect()
                }
                ref array => array.items()?.borrow().clone(),
            };
            receiver.items()?.borrow_mut().extend(appended);
            Ok(Datum::Nothing)
        }
        _ => apply_to_array(arena, method, ty, &mut receiver.items()?.borrow_mut(), arguments),
    }
}

fn is_mutating(method: Method) -> bool {
    use Method::{Clear, Extend, MoveTail, Pop, Push, Sort, Swap};
    matches!(method, Clear | Extend | MoveTail | Pop | Push | Sort | Swap)
}

fn read_count(count: &Datum) -> Result<usize, TrapKind> {
    count.int().try_into().or(Err(TrapKind::Range))
}

fn apply_to_integer<'a>(
    method: Method,
    ty: Type,
    receiver: Value,
    arguments: &[Datum],
) -> Result<Value<'a>, TrapKind> {
    let argument = arguments.first().map_or(0, |it| it.as_value().to_integer());
    macro_rules! apply_in {
        ($integer:ty, $unsigned:ty) => {{
            let (a, b) = (receiver.to_integer() as $integer, argument as $integer);
            let overflow = TrapKind::Overflow;
            let result: $integer = match method {
                Method::CountOnes => return Ok(Value::Int(a.count_ones().into())),
                Method::LeadingZeros => return Ok(Value::Int(a.leading_zeros().into())),
                Method::TrailingZeros => return Ok(Value::Int(a.trailing_zeros().into())),
                Method::Abs => i128::from(a).abs().try_into().or(Err(overflow))?,
                Method::Min => a.min(b),
                Method::Max => a.max(b),
                Method::Pow if argument < 0 => return Err(TrapKind::Range),
                // Above 64, only the exponent's parity can matter.
                Method::Pow => {
                    a.checked_pow(argument.min(64 + argument % 2) as u32).ok_or(overflow)?
                }
                Method::WrappingAdd => a.wrapping_add(b),
                Method::WrappingSub => a.wrapping_sub(b),
                Method::WrappingMul => a.wrapping_mul(b),
                Method::RotateLeft => a.rotate_left(argument as u32),
                Method::RotateRight => a.rotate_right(argument as u32),
                Method::SwapBytes => a.swap_bytes(),
                Method::ShrLogical => {
                    let shifted =
                        (a as $unsigned).checked_shr(argument.try_into().unwrap_or(u32::MAX));
                    shifted.ok_or(TrapKind::ShiftCount)? as $integer
                }
                _ => unreachable!("an integer has no {method:?}"),
            };
            Ok(Value::from_integer(result.into(), ty))
        }};
    }
    match ty {
        Type::I8 => apply_in!(i8, u8),
        Type::I16 => apply_in!(i16, u16),
        Type::I32 => apply_in!(i32, u32),
        Type::U8 => apply_in!(u8, u8),
        Type::U16 => apply_in!(u16, u16),
        Type::U32 => apply_in!(u32, u32),
        Type::U64 => apply_in!(u64, u64),
        _ => apply_in!(i64, u64),
    }
}

fn apply_to_float(method: Method, ty: Type, x: f64, arguments: &[Datum]) -> f64 {
    match (method, arguments.first().map(Datum::as_value)) {
        (Method::Min, Some(Value::Float(y))) if y < x || x.is_nan() => y,
        (Method::Max, Some(Value::Float(y))) if y > x || x.is_nan() => y,
        (Method::Min | Method::Max, _) => x,
        (Method::Abs, _) => x.abs(),
        (Method::Sqrt, _) => x.sqrt(),
        (Method::Floor, _) => x.floor(),
        (Method::Ceil, _) => x.ceil(),
        (Method::Round, _) => x.round(),
        (_, Some(Value::Float(y))) => apply_math(method, ty, x, y),
        _ => apply_math(method, ty, x, 0.0),
    }
}

fn parse_number<T: FromStr + Default>(text: &str, on_error: OnError) -> Result<T, TrapKind> {
    text.parse().ok().or((on_error == OnError::Zero).then(T::default)).ok_or(TrapKind::Parse)
}

fn apply_to_str<'a>(
    arena: &'a Bump,
    method: Method,
    text: &str,
    arguments: &[Datum],
) -> Outcome<'a> {
    let other = arguments.first().map(Datum::text).unwrap_or_default();
    Ok(match method {
        Method::Len => int(text.len() as i64),
        Method::IsEmpty => boolean(text.is_empty()),
        Method::Contains => boolean(text.contains(&other)),
        Method::StartsWith => boolean(text.starts_with(&other)),
        Method::EndsWith => boolean(text.ends_with(&other)),
        Method::Find => int(text.find(&other).map_or(-1, |index| index as i64)),
        Method::Trim => string(arena, text.trim()),
        Method::Split => object(text.split(&other).map(|part| string(arena, part)).collect()),
        Method::Replace => string(arena, &text.replace(&other, &arguments[1].text())),
        Method::Slice => {
            let range = arguments[0].int() as usize..arguments[1].int() as usize;
            text.as_bytes().get(range.clone()).ok_or(TrapKind::Index)?;
            string(arena, text.get(range).ok_or(TrapKind::Utf8)?)
        }
        Method::IsInt => boolean(text.parse::<i64>().is_ok()),
        Method::ParseInt(on_error) => int(parse_number(text, on_error)?),
        Method::IsFloat => boolean(text.parse::<f64>().is_ok()),
        Method::ParseFloat(on_error) => float(parse_number(text, on_error)?),
        Method::ToBytes => object(text.bytes().map(|byte| int(byte.into())).collect()),
        Method::ParseF32 => float(text.parse::<f32>().unwrap_or(0.0).into()),
        Method::ToLowercase => string(arena, &text.to_lowercase()),
        Method::ToUppercase => string(arena, &text.to_uppercase()),
        Method::Compare => int(text.cmp(&other) as i64),
        Method::SearchFrom => {
            let start = arguments[1].int() as usize;
            text.as_bytes().get(start..).ok_or(TrapKind::Index)?;
            let found = text.get(start..).ok_or(TrapKind::Utf8)?.find(&other);
            int(found.map_or(-1, |index| (start + index) as i64))
        }
        _ => unreachable!("`str` has no {method:?}"),
    })
}

fn apply_to_map<'a>(method: Method, map: &Datum<'a>, arguments: &[Datum<'a>]) -> Outcome<'a> {
    if let Method::GetVersion | Method::AdvanceCursor | Method::GetKeyAt | Method::GetValueAt =
        method
    {
        return apply_cursor_method(method, map, arguments);
    }
    let index = arguments.first().and_then(|key| map.find_entry(key));
    let mut items = map.items()?.borrow_mut();
    Ok(match method {
        Method::Len => int(items.len() as i64 / 2),
        Method::IsEmpty => boolean(items.is_empty()),
        Method::Contains => boolean(index.is_some()),
        Method::Get => index.map_or(&arguments[1], |index| &items[index]).clone(),
        Method::FindValue => match index {
            Some(index) => Datum::Compound(SOME, [items[index].clone()].into()),
            None => Datum::Compound(NONE, [].into()),
        },
        Method::Remove => {
            let index = index.ok_or(TrapKind::MissingKey)?;
            advance_version(map, 1);
            items.drain(index - 1..=index).next_back().unwrap()
        }
        Method::Keys => object(items.iter().step_by(2).cloned().collect()),
        Method::Values => object(items.iter().skip(1).step_by(2).cloned().collect()),
        Method::Reserve => {
            read_count(&arguments[0])?;
            advance_version(map, 1);
            Datum::Nothing
        }
        Method::Clear => {
            advance_version(map, (!items.is_empty()).into());
            items.clear();
            Datum::Nothing
        }
        _ => unreachable!("a map has no {method:?}"),
    })
}

fn apply_to_array<'a>(
    arena: &'a Bump,
    method: Method,
    ty: Type,
    items: &mut Vec<Datum<'a>>,
    arguments: &[Datum<'a>],
) -> Outcome<'a> {
    let decode = || String::from_utf8(items.iter().map(|byte| byte.int() as u8).collect());
    let index = |argument: usize| arguments[argument].int() as usize;
    match method {
        Method::Len => return Ok(int(items.len() as i64)),
        Method::IsEmpty => return Ok(boolean(items.is_empty())),
        Method::Contains => {
            return Ok(boolean(items.iter().any(|it| it.as_value() == arguments[0].as_value())));
        }
        Method::Clone => return Ok(object(items.clone())),
        Method::Pop => return items.pop().ok_or(TrapKind::Empty),
        Method::Slice => {
            return Ok(object(items.get(index(0)..index(1)).ok_or(TrapKind::Index)?.to_vec()));
        }
        Method::Join => {
            let parts = Vec::from_iter(items.iter().map(Datum::text));
            return Ok(string(arena, &parts.join(&arguments[0].text())));
        }
        Method::IsUtf8 => return Ok(boolean(decode().is_ok())),
        Method::ToStr => return Ok(string(arena, &decode().or(Err(TrapKind::Utf8))?)),
        Method::Read(encoding) => return read_number(encoding, items, index(0)),
        Method::Write(encoding) => write_number(encoding, items, index(0), &arguments[1])?,
        Method::Swap if index(0).max(index(1)) >= items.len() => return Err(TrapKind::Index),
        Method::Swap => items.swap(index(0), index(1)),
        Method::Push => items.push(check_element(ty, arguments[0].clone())?),
        Method::Clear => items.clear(),
        Method::Reserve => _ = read_count(&arguments[0])?,
        Method::Truncate => items.truncate(read_count(&arguments[0])?),
        Method::MoveTail => {
            let tail = items[index(0)..].to_vec();
            items[index(1)..].iter_mut().zip(tail).for_each(|(target, item)| *target = item);
        }
        Method::Sort => items.sort_by(compare_for_sort),
        _ => unreachable!("an array has no {method:?}"),
    }
    Ok(Datum::Nothing)
}

/// Returns `element` if a container of type `ty` can store it.
pub fn check_element<'a>(ty: Type, element: Datum<'a>) -> Outcome<'a> {
    let is_out_of_range = ty == Type::Bytes && u8::try_from(element.int()).is_err();
    if is_out_of_range { Err(TrapKind::Range) } else { Ok(element) }
}

fn compare_for_sort(a: &Datum, b: &Datum) -> Ordering {
    match (a.as_value(), b.as_value()) {
        (Value::Float(a), Value::Float(b)) => a.is_nan().cmp(&b.is_nan()).then(a.total_cmp(&b)),
        (a, b) => a.partial_cmp(&b).unwrap(),
    }
}

/// The bytes of the number at `offset`, from the least significant.
fn select_bytes<'i, 'a>(
    encoding: Encoding,
    items: &'i mut [Datum<'a>],
    offset: usize,
) -> Result<Vec<&'i mut Datum<'a>>, TrapKind> {
    let bytes = items.get_mut(offset..).and_then(|rest| rest.get_mut(..encoding.bits as usize / 8));
    let bytes = bytes.ok_or(TrapKind::Index)?.iter_mut();
    Ok(if encoding.big_endian { bytes.rev().collect() } else { bytes.collect() })
}

/// The low `encoding.bits` of `value`, extended with zeros or with the sign.
fn truncate(encoding: Encoding, value: i64) -> i64 {
    let shift = 64 - encoding.bits;
    if encoding.signed {
        value << shift >> shift
    } else {
        ((value << shift) as u64 >> shift) as i64
    }
}

fn read_number<'a>(encoding: Encoding, items: &mut [Datum], offset: usize) -> Outcome<'a> {
    let bytes = select_bytes(encoding, items, offset)?;
    let bits = truncate(encoding, bytes.iter().rfold(0, |bits, byte| bits << 8 | byte.int()));
    Ok(match (encoding.float, encoding.bits) {
        (true, 32) => float(f32::from_bits(bits as u32).into()),
        (true, _) => float(f64::from_bits(bits as u64)),
        (false, _) => int(bits),
    })
}

fn write_number(
    encoding: Encoding,
    items: &mut [Datum],
    offset: usize,
    value: &Datum,
) -> Result<(), TrapKind> {
    let bits = match value.as_value() {
        Value::Float(x) if encoding.bits == 32 => {
            if x.is_nan() {
                0x7FC0 << 16
            } else {
                (x as f32).to_bits().into()
            }
        }
        Value::Float(x) if x.is_nan() => 0x7FF8 << 48,
        Value::Float(x) => x.to_bits() as i64,
        Value::U64(value) if encoding.signed => value.try_into().or(Err(TrapKind::Range))?,
        _ => value.int(),
    };
    if truncate(encoding, bits) != bits {
        return Err(TrapKind::Range);
    }
    for (target, byte) in select_bytes(encoding, items, offset)?.into_iter().zip(bits.to_le_bytes())
    {
        *target = int(byte.into());
    }
    Ok(())
}

fn format_float(x: impl Display + Debug + LowerExp + UpperExp, spec: FormatSpec) -> String {
    let value = fmt::from_fn(|f| match spec.notation {
        None => Display::fmt(&x, f),
        Some(Notation::Debug) => Debug::fmt(&x, f),
        Some(Notation::LowerExponent) => LowerExp::fmt(&x, f),
        Some(Notation::UpperExponent) => UpperExp::fmt(&x, f),
    });
    spec.precision
        .map_or_else(|| value.to_string(), |precision| format!("{value:.0$}", precision.into()))
}

/// Formats the first of `operands`. The others are its width and its precision, or `()`.
pub fn format_with_variables(
    operands: &[Datum],
    ty: Type,
    spec: FormatSpec,
) -> Result<String, TrapKind> {
    let read = |operand: &Datum| match operand {
        Datum::Plain(_) => {
            let value = u16::try_from(operand.int()).ok().filter(|&it| it <= MAX_FORMAT_WIDTH);
            value.map(Some).ok_or(TrapKind::Range)
        }
        _ => Ok(None),
    };
    let (width, precision) =
        (read(&operands[1])?.unwrap_or(spec.width), read(&operands[2])?.or(spec.precision));
    Ok(format_value(&operands[0], ty, FormatSpec { width, precision, ..spec }))
}

pub fn format_value(value: &Datum, ty: Type, spec: FormatSpec) -> String {
    let get_bits = || value.int() as u64 & u64::MAX >> (64 - ty.as_integer().unwrap().bits);
    let (prefix, text) = match (value.as_value(), spec.radix) {
        (_, Some(Radix::Hex)) => ("0x", format!("{:x}", get_bits())),
        (_, Some(Radix::UpperHex)) => ("0x", format!("{:X}", get_bits())),
        (_, Some(Radix::Octal)) => ("0o", format!("{:o}", get_bits())),
        (_, Some(Radix::Binary)) => ("0b", format!("{:b}", get_bits())),
        (Value::Float(x), ..) if ty == Type::F32 => ("", format_float(x as f32, spec)),
        (Value::Float(x), ..) => ("", format_float(x, spec)),
        (Value::Str(text), ..) if spec.notation.is_some() => ("", format!("{text:?}")),
        _ if ty == Type::Char => {
            let character = char::from_u32(value.int() as u32).unwrap();
            ("", if spec.notation.is_some() { format!("{character:?}") } else { character.into() })
        }
        _ => ("", value.text()),
    };
    assert!(!spec.plus, "the generator has no rule for `+`");
    let prefix = if spec.prefix { prefix } else { "" };
    let padding = usize::from(spec.width).saturating_sub(prefix.len() + text.chars().count());
    if spec.zeros {
        let (sign, digits) = text.split_at(text.starts_with('-').into());
        return format!("{sign}{prefix}{}{digits}", "0".repeat(padding));
    }
    let left_padding = match (spec.align, ty.is_number()) {
        (Some(Align::Center), _) => padding / 2,
        (Some(Align::Left), _) | (None, false) => 0,
        _ => padding,
    };
    let pad = |count| spec.fill.unwrap_or(' ').to_string().repeat(count);
    format!("{}{prefix}{text}{}", pad(left_padding), pad(padding - left_padding))
}
