//! Routines on floats.

use super::float_bits::{cast_float, cast_integer, truncate};
use super::operands::{Operation, Outcome, dispatch};
use super::rounding::Rounding::{Down, TiesAway, TiesToEven, TowardZero, Up};
use super::rounding::{compute_f32_remainder, compute_f64_remainder, round_f32, round_f64};
use crate::bytecode::Op;
use crate::vm::stack::Field::{self, B, C};
use crate::vm::trap::TrapKind;

/// The fuel for a remainder, a parse or a formatting, whose time depends on the value.
pub(super) const SLOW_OPERATION: usize = 32;

#[cfg_attr(tail_calls, inline(always))]
#[cfg_attr(compact, inline(never))]
pub(super) fn perform(m: &mut Operation<'_>, op: Op) -> Outcome {
    dispatch! { op; Err(TrapKind::WrongKind);
        F32Rem => {
            m.fuel.charge(SLOW_OPERATION);
            m.put_f32(compute_f32_remainder(m.f32(B), m.f32(C)))
        },
        F32Floor => m.put_f32(round_f32(m.f32(B), Down)),
        F32Ceil => m.put_f32(round_f32(m.f32(B), Up)),
        F32Round => m.put_f32(round_f32(m.f32(B), TiesAway)),
        I64ToF32 => m.put_f32(cast_integer!(m.int(B), f32)),
        U64ToF32 => m.put_f32(cast_integer!(m.int(B) as u64, f32)),
        F32ToI64 => m.put(cast_float!(m.f32(B), i64)),
        F32ToU64 => m.put(cast_float!(m.f32(B), u64) as i64),

        FloatRem => {
            let shift = extract_exponent(m.float(B)) + extract_exponent(m.float(C));
            m.fuel.charge(SLOW_OPERATION + shift / 16);
            m.put_float(compute_f64_remainder(m.float(B), m.float(C)))
        },
        Floor => m.put_float(round_f64(m.float(B), Down)),
        Ceil => m.put_float(round_f64(m.float(B), Up)),
        Round => m.put_float(round_f64(m.float(B), TiesAway)),
        U64ToF64 => m.put_float(cast_integer!(m.int(B) as u64, f64)),
        F64ToU64 => m.put(cast_float!(m.float(B), u64) as i64),

        F32CopySign => m.put_f32(m.f32(B).copysign(m.f32(C))),
        F32Trunc => m.put_f32(round_f32(m.f32(B), TowardZero)),
        F32Nearest => m.put_f32(round_f32(m.f32(B), TiesToEven)),
        FloatCopySign => m.put_float(m.float(B).copysign(m.float(C))),
        Trunc => m.put_float(round_f64(m.float(B), TowardZero)),
        Nearest => m.put_float(round_f64(m.float(B), TiesToEven)),
        TruncSigned | TruncUnsigned => {
            let is_signed = op == Op::TruncSigned;
            let max = u64::MAX >> (63 - m.stack.cursor().unsigned(C)) >> u8::from(is_signed);
            match truncate(m.float(B), is_signed, max) {
                (integer, true) => m.put(integer as i64),
                _ => Err(TrapKind::Overflow),
            }
        },

        IsFloat | ParseFloat => m.parse_float(op),
        ParseF32 => if cfg!(feature = "float-text") { m.parse_float(op) } else { Err(TrapKind::WrongKind) },
        TextFloat | TextF32 | TextFloatAs | TextF32As => m.text_float(op),

        F32Math | F32Atan2 | F32Pow | F32Hypot => m.compute_f32_function(op),
        FloatMath | FloatAtan2 | FloatPow | FloatHypot => m.compute_f64_function(op),
    }
}

/// The magnitude of the binary exponent of `value`, or 0 if it is zero, infinite or NaN.
#[inline]
pub(super) fn extract_exponent(value: f64) -> usize {
    let biased = (value.to_bits() >> 52 & 0x7FF) as usize;
    if value.to_bits() << 1 == 0 || biased == 0x7FF { 0 } else { biased.abs_diff(1023) }
}

impl Operation<'_> {
    #[inline(always)]
    pub(super) fn float(&self, field: Field) -> f64 {
        f64::from_bits(self.int(field) as u64)
    }

    #[inline(always)]
    pub(super) fn f32(&self, field: Field) -> f32 {
        f32::from_bits(self.int(field) as u32)
    }

    #[inline(always)]
    pub(super) fn put_float(&mut self, value: f64) -> Outcome {
        self.put(value.to_bits() as i64)
    }

    #[inline(always)]
    pub(super) fn put_f32(&mut self, value: f32) -> Outcome {
        self.put_u32(value.to_bits())
    }
}
