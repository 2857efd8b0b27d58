//! The evaluator's versions of the intrinsics on which the library builds.

use hakmem_core::bytecode::MathFunction;
use hakmem_core::vm::TrapKind;

use super::object::{Datum, advance_version, int};
use crate::typeck::methods::Method;
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// Applies a method of iteration to `map`. A cursor is the number of entries passed.
pub fn apply_cursor_method<'a>(
    method: Method,
    map: &Datum<'a>,
    arguments: &[Datum],
) -> Result<Datum<'a>, TrapKind> {
    let (items, version) = (map.items()?.borrow(), advance_version(map, 0));
    let cursor = arguments.first().map_or(0, |cursor| cursor.int() as usize);
    Ok(match method {
        Method::GetVersion => int(version),
        Method::AdvanceCursor if arguments[1].int() != version => {
            return Err(TrapKind::MapModified);
        }
        Method::AdvanceCursor => int(if 2 * cursor < items.len() { cursor as i64 + 1 } else { 0 }),
        Method::GetKeyAt => items[2 * cursor - 2].clone(),
        Method::GetValueAt => items[2 * cursor - 1].clone(),
        _ => unreachable!("a map has no {method:?}"),
    })
}

/// `source` as a value of type `ty` with the same bits.
pub fn reinterpret<'a>(source: &Datum<'a>, ty: Type) -> Datum<'a> {
    match ty {
        Type::F32 => Datum::Plain(Value::Float(f32::from_bits(source.int() as u32).into())),
        Type::Float => Datum::Plain(Value::Float(f64::from_bits(source.int() as u64))),
        _ => source.clone(),
    }
}

pub fn convert_to_bits<'a>(x: f64, ty: Type) -> Value<'a> {
    let x = if x.is_nan() { f64::from_bits(0x7FF8 << 48) } else { x };
    match ty {
        Type::F32 => Value::from_integer((x as f32).to_bits().into(), Type::U32),
        _ => Value::from_integer(x.to_bits().into(), Type::U64),
    }
}

/// Applies a maths function in the precision of `ty`.
pub fn apply_math(method: Method, ty: Type, x: f64, y: f64) -> f64 {
    macro_rules! apply_in {
        ($float:ty) => {{
            type Libm = libm::Libm<$float>;
            let (x, y) = (x as $float, y as $float);
            f64::from(match method {
                Method::Math(MathFunction::Sin) => Libm::sin(x),
                Method::Math(MathFunction::Cos) => Libm::cos(x),
                Method::Math(MathFunction::Tan) => Libm::tan(x),
                Method::Math(MathFunction::Asin) => Libm::asin(x),
                Method::Math(MathFunction::Acos) => Libm::acos(x),
                Method::Math(MathFunction::Atan) => Libm::atan(x),
                Method::Math(MathFunction::Exp) => Libm::exp(x),
                Method::Math(MathFunction::Ln) => Libm::log(x),
                Method::Math(MathFunction::Log2) => Libm::log2(x),
                Method::Math(MathFunction::Log10) => Libm::log10(x),
                Method::Atan2 => Libm::atan2(x, y),
                Method::Powf => Libm::pow(x, y),
                Method::Hypot => Libm::hypot(x, y),
                _ => unreachable!("a float has no {method:?}"),
            })
        }};
    }
    use MathFunction::{Cos, Sin, Tan};
    match (ty, method) {
        (Type::F32, Method::Math(function @ (Sin | Cos | Tan))) => {
            hakmem_core::vm::compute_trigonometry(function, x as f32).into()
        }
        (Type::F32, _) => apply_in!(f32),
        _ => apply_in!(f64),
    }
}
