//! Operations that the target has no instruction for, as calls of the VM's intrinsics.
//!
//! The C compiler would call its own library for them, which a device need not have.

use super::expression::{self, format_unsigned, operand, reinterpret};
use super::{Function, Linkage};
use crate::bytecode::Intrinsic;
use crate::codegen::ir::{Binary, Class, Comparison, Condition, Operand, Size, Unary, Width};
use alloc::format;
use alloc::string::String;

/// Which operations a target has instructions for.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    /// Arithmetic on `f32`.
    pub has_f32: bool,
    /// Arithmetic on `f64`.
    pub has_f64: bool,
    /// Division of integers that are as wide as a pointer.
    pub has_division: bool,
}

fn format_call(intrinsic: Intrinsic, size: Size, left: &str, right: &str) -> String {
    format!("INTRINSIC({}, {left}, {right})", intrinsic.get_index(size == Size::Bits64))
}

impl Function<'_> {
    fn get_hardware(&self) -> Hardware {
        match self.source.linkage {
            Linkage::Library => Hardware { has_f32: true, has_f64: true, has_division: true },
            Linkage::InPlace { hardware, .. } => hardware,
        }
    }

    /// The class of the C variable for `class`. A float without instructions is held as its bits.
    pub(super) fn get_storage_class(&self, class: Class) -> Class {
        match class {
            Class::Float if !self.get_hardware().has_f64 => Class::Int,
            Class::Float32 if !self.get_hardware().has_f32 => Class::Int,
            class => class,
        }
    }

    fn is_soft_float(&self, size: Size) -> bool {
        self.get_storage_class(size.get_float_class()) == Class::Int
    }

    /// Whether 64-bit integers take two registers, and the C library is absent.
    fn is_narrow(&self) -> bool {
        self.source.target.pointer_width == Width::U32
    }

    fn format_bits(&self, value: Operand) -> String {
        reinterpret(operand(value), self.class(value), Class::Int)
    }

    pub(super) fn format_unary(&self, op: Unary, size: Size, from: Operand) -> String {
        let (x, is_soft, sign) =
            (operand(from), self.is_soft_float(size), 1u64 << (size as u32 - 1));
        let call = |intrinsic| format_call(intrinsic, size, &self.format_bits(from), "0");
        let to_float =
            |bits| reinterpret(bits, Class::Int, self.get_storage_class(size.get_float_class()));
        match op {
            Unary::FloatNeg if is_soft => format!("{x} ^ {sign:#x}ULL"),
            Unary::FloatAbs if is_soft => format!("{x} & {:#x}ULL", sign - 1),
            Unary::FloatSqrt if is_soft => call(Intrinsic::FloatSqrt),
            Unary::FloatResize if self.is_soft_float(Size::Bits64) => {
                to_float(call(Intrinsic::FloatResize))
            }
            Unary::IntToFloat if is_soft => call(Intrinsic::IntToFloat),
            Unary::FloatToInt if is_soft => call(Intrinsic::FloatToInt),
            // These targets have `f32` alone, and convert it only to and from 32 bits.
            Unary::IntToFloat if self.is_narrow() => {
                format!(
                    "(i64){x} == (i32){x} ? (float)(i32){x} : {}",
                    to_float(call(Intrinsic::IntToFloat))
                )
            }
            Unary::FloatToInt if self.is_narrow() => {
                format!(
                    "__builtin_fabsf({x}) < 0x1p31f ? (u64)(i32){x} : {}",
                    call(Intrinsic::FloatToInt)
                )
            }
            _ => expression::unary(op, size, from),
        }
    }

    pub(super) fn format_binary(
        &self,
        op: Binary,
        size: Size,
        left: Operand,
        right: Operand,
    ) -> String {
        let (intrinsic, narrow_op) = match op {
            Binary::Div => (Intrinsic::Div, Some(Binary::DivUnsigned)),
            Binary::Rem => (Intrinsic::Rem, Some(Binary::RemUnsigned)),
            Binary::DivUnsigned => (Intrinsic::DivUnsigned, Some(op)),
            Binary::RemUnsigned => (Intrinsic::RemUnsigned, Some(op)),
            Binary::FloatAdd => (Intrinsic::FloatAdd, None),
            Binary::FloatSub => (Intrinsic::FloatSub, None),
            Binary::FloatMul => (Intrinsic::FloatMul, None),
            Binary::FloatDiv => (Intrinsic::FloatDiv, None),
            _ => return expression::binary(op, size, left, right),
        };
        let [a, b] = [left, right].map(|it| match narrow_op {
            Some(_) => format_unsigned(size, it),
            None => operand(it),
        });
        let call = format_call(intrinsic, size, &a, &b);
        let is_shift = matches!(right, Operand::Constant(it) if it > 0 && (it as u32).is_power_of_two() && it < 1 << 31);
        match narrow_op {
            None if self.is_soft_float(size) => call,
            Some(_) if !is_shift && !self.get_hardware().has_division => call,
            // Most 64-bit values are small.
            Some(narrow_op) if !is_shift && size == Size::Bits64 && self.is_narrow() => {
                let quick = expression::binary(narrow_op, Size::Bits32, left, right);
                format!("({a} | {b}) >> 32 ? {call} : {quick}")
            }
            _ => expression::binary(op, size, left, right),
        }
    }

    pub(super) fn format_test(&self, condition: Condition) -> String {
        let Condition { comparison, size, left, right, expected } = condition;
        let intrinsic = match comparison {
            _ if !self.is_soft_float(size) => None,
            Comparison::FloatEq => Some(Intrinsic::FloatEq),
            Comparison::FloatLt => Some(Intrinsic::FloatLt),
            Comparison::FloatLe => Some(Intrinsic::FloatLe),
            _ => None,
        };
        let Some(intrinsic) = intrinsic else { return expression::test(condition) };
        let call = format_call(intrinsic, size, &operand(left), &operand(right));
        format!("{}(u32){call}", if expected { "!!" } else { "!" })
    }
}
