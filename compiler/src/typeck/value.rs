//! Values known at compile time, and the operators on them. Where the VM would trap, so do these.

use hakmem_core::bytecode::USUAL_NAN as CANONICAL_NAN;

use super::types::{Integer, Type};
use crate::syntax::ast::{ArithOp, CompareOp};

const CANONICAL_F32_NAN: i64 = 0x7FC0_0000;

/// A constant. The expression that holds it has its type.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Value<'a> {
    /// An integer other than a `u64`, or a `char`.
    Int(i64),
    U64(u64),
    /// A `float`, or the exact value of an `f32`.
    Float(f64),
    Bool(bool),
    Str(&'a str),
    /// A byte string, or an array of scalars: packed, little-endian elements.
    Packed(&'a [u8]),
    Strs(&'a [&'a str]),
}

/// Why an operator has no result.
#[derive(Clone, Copy)]
pub enum ArithError {
    Overflow,
    DivisionByZero,
    ShiftCount,
}

impl Value<'_> {
    /// The integer, `char` or `bool` of type `ty` that has the low bits of `value`.
    pub fn from_integer(value: i128, ty: Type) -> Self {
        match ty {
            Type::U64 => Self::U64(value as u64),
            Type::Bool => Self::Bool(value != 0),
            _ => Self::Int(ty.as_integer().map_or(value, |integer| integer.wrap(value)) as i64),
        }
    }

    /// Rounds `value` to the float type `ty`.
    pub fn from_float(value: f64, ty: Type) -> Self {
        Self::Float(if ty == Type::F32 { (value as f32).into() } else { value })
    }

    /// The value of an integer, a `char` or a `bool`.
    pub fn to_integer(self) -> i128 {
        match self {
            Self::Int(value) => value.into(),
            Self::U64(value) => value.into(),
            Self::Bool(value) => value.into(),
            _ => unreachable!("{self:?} is not an integer"),
        }
    }

    /// The bits of a scalar of type `ty`. Every NaN has the same, so that no image depends on the
    /// host that compiled it.
    pub fn to_bits(self, ty: Type) -> i64 {
        match (self, ty) {
            (Self::Float(value), Type::F32) if value.is_nan() => CANONICAL_F32_NAN,
            (Self::Float(value), _) if value.is_nan() => CANONICAL_NAN,
            (Self::Float(value), Type::F32) => (value as f32).to_bits().into(),
            (Self::Float(value), _) => value.to_bits().cast_signed(),
            _ => self.to_integer() as i64,
        }
    }

    /// The length of a byte string or an array of type `ty`.
    pub fn count_elements(self, ty: Type) -> Option<usize> {
        match self {
            Self::Packed(bytes) => Some(bytes.len() / get_element_size(ty)),
            Self::Strs(strings) => Some(strings.len()),
            _ => None,
        }
    }

    /// The element at `index` of a byte string or an array of type `ty`.
    pub fn get_element(self, ty: Type, index: usize) -> Option<Self> {
        let bytes = match self {
            Self::Packed(bytes) => bytes.chunks(get_element_size(ty)).nth(index)?,
            Self::Strs(strings) => return strings.get(index).copied().map(Self::Str),
            _ => return None,
        };
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(match ty.element()? {
            Type::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            Type::Float => Self::Float(f64::from_bits(bits)),
            element => Self::from_integer(bits.into(), element),
        })
    }

    /// The result of `as`.
    pub fn cast(self, ty: Type) -> Self {
        match (self, ty.as_integer()) {
            (Self::Float(value), Some(integer)) => {
                Self::from_integer((value as i128).clamp(integer.min(), integer.max()), ty)
            }
            (Self::Float(value), None) => Self::from_float(value, ty),
            _ if ty == Type::F32 => Self::Float((self.to_integer() as f32).into()),
            _ if ty == Type::Float => Self::Float(self.to_integer() as f64),
            _ => Self::from_integer(self.to_integer(), ty),
        }
    }

    pub fn negate(self, ty: Type) -> Result<Self, ArithError> {
        match self {
            Self::Float(value) => Ok(Self::Float(-value)),
            _ => Self::Int(0).apply(ArithOp::Sub, self, ty),
        }
    }

    /// The result of `!`.
    pub fn invert(self, ty: Type) -> Self {
        match self {
            Self::Bool(value) => Self::Bool(!value),
            _ => Self::from_integer(!self.to_integer(), ty),
        }
    }

    /// `self op right`, where `self` is a number or a `bool` of type `ty`.
    pub fn apply(self, op: ArithOp, right: Self, ty: Type) -> Result<Self, ArithError> {
        if let (Self::Float(left), Self::Float(right)) = (self, right) {
            // An `f64` has enough bits that rounding twice gives the correctly rounded `f32`.
            return Ok(Self::from_float(apply_to_floats(op, left, right), ty));
        }
        let integer = ty.as_integer().unwrap_or(Integer { bits: 1, is_signed: false });
        apply_to_integers(op, self.to_integer(), right.to_integer(), integer)
            .map(|result| Self::from_integer(result, ty))
    }
}

fn get_element_size(container: Type) -> usize {
    match container {
        Type::Array(element) => element.packed_size().expect("an array of scalars"),
        _ => 1,
    }
}

fn apply_to_integers(op: ArithOp, a: i128, b: i128, integer: Integer) -> Result<i128, ArithError> {
    let check =
        |result| if integer.contains(result) { Ok(result) } else { Err(ArithError::Overflow) };
    match op {
        ArithOp::Div | ArithOp::Rem if b == 0 => Err(ArithError::DivisionByZero),
        ArithOp::Shl | ArithOp::Shr if !(0..integer.bits.into()).contains(&b) => {
            Err(ArithError::ShiftCount)
        }
        ArithOp::Add => check(a + b),
        ArithOp::Sub => check(a - b),
        ArithOp::Mul => check(a.saturating_mul(b)),
        ArithOp::Div => check(a / b),
        ArithOp::Rem => check(a / b).map(|_| a % b),
        ArithOp::And => Ok(a & b),
        ArithOp::Or => Ok(a | b),
        ArithOp::Xor => Ok(a ^ b),
        ArithOp::Shl => Ok(a << b),
        ArithOp::Shr => Ok(a >> b),
    }
}

fn apply_to_floats(op: ArithOp, a: f64, b: f64) -> f64 {
    match op {
        ArithOp::Add => a + b,
        ArithOp::Sub => a - b,
        ArithOp::Mul => a * b,
        ArithOp::Div => a / b,
        ArithOp::Rem => a % b,
        _ => unreachable!("the checker refuses {op:?} on floats"),
    }
}

pub fn compare<T: PartialOrd>(op: CompareOp, a: T, b: T) -> bool {
    match op {
        CompareOp::Eq => a == b,
        CompareOp::Ne => a != b,
        CompareOp::Lt => a < b,
        CompareOp::Le => a <= b,
        CompareOp::Gt => a > b,
        CompareOp::Ge => a >= b,
    }
}
