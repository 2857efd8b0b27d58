//! Operands and operators as C expressions.

use crate::codegen::ir::{
    Address, Binary, Checked, Class, Comparison, Condition, Operand, Size, Unary, Variable,
};
use alloc::format;
use alloc::string::String;

pub(super) fn operand(operand: Operand) -> String {
    match operand {
        Operand::Variable(Variable(index)) => format!("v{index}"),
        Operand::Constant(value) => format!("{value:#x}ULL"),
        Operand::Context => "c".into(),
        Operand::Scalars => "s".into(),
        Operand::Refs => "r".into(),
        Operand::Fuel => "fuel".into(),
    }
}

pub(super) fn address(Address { base, index, scale, offset }: Address) -> String {
    match index {
        Some(Variable(index)) => format!("{} + v{index} * {scale} + {offset}", operand(base)),
        None => format!("{} + {offset}", operand(base)),
    }
}

/// The bits of `value` that a step of `size` reads, as an unsigned integer.
pub(super) fn format_unsigned(size: Size, value: Operand) -> String {
    format!("(u{}){}", size as u8, operand(value))
}

fn format_signed(size: Size, value: Operand) -> String {
    format!("(i{}){}", size as u8, operand(value))
}

/// The bits of the expression `value` of class `from`, as a value of class `to`.
pub(super) fn reinterpret(value: String, from: Class, to: Class) -> String {
    match (from, to) {
        _ if from == to => value,
        (Class::Int, Class::Float) => format!("FLOAT({value})"),
        (Class::Int, _) => format!("FLOAT32({value})"),
        (Class::Float, _) => reinterpret(format!("BITS({value})"), Class::Int, to),
        (Class::Float32, _) => reinterpret(format!("BITS32({value})"), Class::Int, to),
    }
}

pub(super) fn unary(op: Unary, size: Size, from: Operand) -> String {
    let (x, unsigned, bits) = (operand(from), format_unsigned(size, from), size as u8);
    let (float_type, float_suffix, int_suffix) = match size {
        Size::Bits32 => ("float", "f", ""),
        Size::Bits64 => ("double", "", "ll"),
    };
    match op {
        Unary::Truncate => unsigned,
        Unary::SignExtend(width) => format!("(u{bits})(i{}){x}", 8 * width as u8),
        Unary::SwapBytes => format!("__builtin_bswap{bits}({unsigned})"),
        Unary::LeadingZeros => {
            format!("{unsigned} ? __builtin_clz{int_suffix}({unsigned}) : {bits}")
        }
        Unary::TrailingZeros => {
            format!("{unsigned} ? __builtin_ctz{int_suffix}({unsigned}) : {bits}")
        }
        Unary::FloatNeg => format!("-{x}"),
        Unary::FloatAbs => format!("__builtin_fabs{float_suffix}({x})"),
        Unary::FloatSqrt => format!("__builtin_sqrt{float_suffix}({x})"),
        Unary::FloatResize => format!("({float_type}){x}"),
        Unary::IntToFloat => format!("({float_type})(i64){x}"),
        Unary::FloatToInt => format!("TO_INT({x})"),
    }
}

pub(super) fn binary(op: Binary, size: Size, left: Operand, right: Operand) -> String {
    let [a, b] = [left, right].map(|it| format_unsigned(size, it));
    let [signed_a, signed_b] = [left, right].map(|it| format_signed(size, it));
    let bits = size as u8;
    let count = format!("({b} & {})", bits - 1);
    let float = |operator| format!("{} {operator} {}", operand(left), operand(right));
    match op {
        Binary::Add => format!("{a} + {b}"),
        Binary::Sub => format!("{a} - {b}"),
        Binary::Mul => format!("{a} * {b}"),
        Binary::Div => format!("(u{bits})({signed_a} / {signed_b})"),
        Binary::Rem => format!("(u{bits})({signed_a} % {signed_b})"),
        Binary::DivUnsigned => format!("{a} / {b}"),
        Binary::RemUnsigned => format!("{a} % {b}"),
        Binary::Min => format!("{signed_a} < {signed_b} ? {a} : {b}"),
        Binary::Max => format!("{signed_a} > {signed_b} ? {a} : {b}"),
        Binary::MinUnsigned => format!("{a} < {b} ? {a} : {b}"),
        Binary::MaxUnsigned => format!("{a} > {b} ? {a} : {b}"),
        Binary::And => format!("{a} & {b}"),
        Binary::Or => format!("{a} | {b}"),
        Binary::Xor => format!("{a} ^ {b}"),
        Binary::Shl => format!("{a} << {count}"),
        Binary::Shr => format!("(u{bits})({signed_a} >> {count})"),
        Binary::ShrLogical => format!("{a} >> {count}"),
        Binary::RotateLeft => format!("{a} << {count} | {a} >> (-{b} & {})", bits - 1),
        Binary::FloatAdd => float('+'),
        Binary::FloatSub => float('-'),
        Binary::FloatMul => float('*'),
        Binary::FloatDiv => float('/'),
    }
}

/// The first arguments of the `CHECKED` macro: the operation, its type, and the result's type.
pub(super) fn format_checked(op: Checked, size: Size) -> String {
    let (name, signedness) = match op {
        Checked::Add => ("add", 'i'),
        Checked::Sub => ("sub", 'i'),
        Checked::Mul => ("mul", 'i'),
        Checked::AddUnsigned => ("add", 'u'),
        Checked::SubUnsigned => ("sub", 'u'),
        Checked::MulUnsigned => ("mul", 'u'),
    };
    format!("{name}, {signedness}{0}, u{0}", size as u8)
}

pub(super) fn test(Condition { comparison, size, left, right, expected }: Condition) -> String {
    let float = |_, value| operand(value);
    let (format_operand, operator): (fn(Size, Operand) -> String, _) = match comparison {
        Comparison::Eq => (format_unsigned, "=="),
        Comparison::Lt => (format_signed, "<"),
        Comparison::Le => (format_signed, "<="),
        Comparison::Below => (format_unsigned, "<"),
        Comparison::Overlaps => (format_unsigned, "&"),
        Comparison::FloatEq => (float, "=="),
        Comparison::FloatLt => (float, "<"),
        Comparison::FloatLe => (float, "<="),
    };
    let [a, b] = [left, right].map(|it| format_operand(size, it));
    format!("{}({a} {operator} {b})", if expected { "!!" } else { "!" })
}
