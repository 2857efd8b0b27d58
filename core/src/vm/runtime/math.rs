//! The maths functions. They use only integer and IEEE 754 arithmetic, so every target gets the
//! same bits.

use super::floats::SLOW_OPERATION;
use super::operands::{Operation, Outcome};
use super::trigonometry::compute_trigonometry;
use crate::bytecode::{MathFunction, Op};
use crate::vm::stack::Field::{B, C};

/// From about this magnitude, `libm` reduces the argument of `sin` in multiple precision.
const LARGE_ARGUMENT: f64 = (1 << 20) as f64;

/// The `$function` for a [`MathFunction`] selector. The verifier admits any number, and one that is
/// unassigned gives NaN.
macro_rules! select {
    ($selector:expr, $value:expr, $nan:expr; $($name:ident => $function:expr),*) => {
        match $selector {
            $(selector if selector == MathFunction::$name as usize => $function($value),)*
            _ => $nan,
        }
    };
}

impl Operation<'_> {
    #[inline]
    pub(super) fn compute_f32_function(&mut self, op: Op) -> Outcome {
        let value = self.f32(B);
        let bind = |function| move |value| compute_trigonometry(function, value);
        self.fuel.charge(SLOW_OPERATION);
        self.put_f32(match op {
            Op::F32Atan2 => libm::atan2f(value, self.f32(C)),
            Op::F32Pow => libm::powf(value, self.f32(C)),
            Op::F32Hypot => libm::hypotf(value, self.f32(C)),
            _ => select!(self.stack.cursor().unsigned(C), value, f32::NAN;
                Sin => bind(MathFunction::Sin), Cos => bind(MathFunction::Cos), Tan => bind(MathFunction::Tan),
                Asin => libm::asinf, Acos => libm::acosf, Atan => libm::atanf, Exp => libm::expf,
                Ln => libm::logf, Log2 => libm::log2f, Log10 => libm::log10f),
        })
    }

    #[inline]
    pub(super) fn compute_f64_function(&mut self, op: Op) -> Outcome {
        let value = self.float(B);
        self.fuel.charge(SLOW_OPERATION * if value.abs() >= LARGE_ARGUMENT { 8 } else { 1 });
        self.put_float(match op {
            Op::FloatAtan2 => libm::atan2(value, self.float(C)),
            Op::FloatPow => libm::pow(value, self.float(C)),
            Op::FloatHypot => libm::hypot(value, self.float(C)),
            _ => select!(self.stack.cursor().unsigned(C), value, f64::NAN;
                Sin => libm::sin, Cos => libm::cos, Tan => libm::tan,
                Asin => libm::asin, Acos => libm::acos, Atan => libm::atan, Exp => libm::exp,
                Ln => libm::log, Log2 => libm::log2, Log10 => libm::log10),
        })
    }
}
