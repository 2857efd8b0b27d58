//! The operations on floats. A build without their features instantiates none of them.

#![expect(clippy::neg_cmp_op_on_partial_ord, reason = "the `Unless` jumps are taken on NaN")]

use super::operations;
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::{Registers, Step};
use crate::vm::runtime::float_bits::{cast_float, cast_integer};
use crate::vm::stack::Field::{A, B, C};
#[cfg(not(feature = "f32"))]
use {super::unavailable as sqrt, super::unavailable as sqrtf};

/// Where it is software, inlining it would make the loop save more registers on every entry.
#[cfg(feature = "f32")]
#[cfg_attr(tail_calls, inline(always))]
#[cfg_attr(not(tail_calls), inline(never))]
fn sqrt(value: f64) -> f64 {
    libm::sqrt(value)
}

/// `libm` does not use the instruction of a 32-bit Arm processor.
#[cfg(feature = "f32")]
#[inline(always)]
fn sqrtf(value: f32) -> f32 {
    cfg_select! {
        all(target_arch = "arm", target_abi = "eabihf", not(miri)) => {
            let root;
            // SAFETY: the hard-float ABI requires an FPU, and the instruction accesses no memory.
            unsafe {
                core::arch::asm!("vsqrt.f32 {}, {}", lateout(sreg) root, in(sreg) value, options(pure, nomem, nostack));
            }
            root
        }
        _ => libm::sqrtf(value),
    }
}

/// As `f64::is_nan`, which calls a soft-float comparison where there is no hardware for one.
#[inline(always)]
fn is_nan(value: f64) -> bool {
    if cfg!(compact) { value.to_bits() << 1 > f64::INFINITY.to_bits() << 1 } else { value.is_nan() }
}

operations! { r:
    F32Add => r.put_f32(r.f32(B) + r.f32(C)),
    F32Sub => r.put_f32(r.f32(B) - r.f32(C)),
    F32Mul => r.put_f32(r.f32(B) * r.f32(C)),
    F32Div => r.put_f32(r.f32(B) / r.f32(C)),
    F32MulAdd => r.put_f32(r.f32(A) + r.f32(B) * r.f32(C)),
    F32MulSub => r.put_f32(r.f32(A) - r.f32(B) * r.f32(C)),
    F32Neg => r.put_f32(-r.f32(B)),
    F32Abs => r.put_f32(r.f32(B).abs()),
    F32Sqrt => r.put_f32(sqrtf(r.f32(B))),
    F32Min => r.put_f32(if r.f32(C) < r.f32(B) || r.f32(B).is_nan() { r.f32(C) } else { r.f32(B) }),
    F32Max => r.put_f32(if r.f32(C) > r.f32(B) || r.f32(B).is_nan() { r.f32(C) } else { r.f32(B) }),
    F32Eq => r.put(r.f32(B) == r.f32(C)),
    F32Lt => r.put(r.f32(B) < r.f32(C)),
    F32Le => r.put(r.f32(B) <= r.f32(C)),
    I32ToF32 => r.put_f32(r.i32(B) as f32),
    F32ToI32 => r.put_i32(r.f32(B) as i32),
    U32ToF32 => r.put_f32(r.u32(B) as f32),
    F32ToU32 => r.put_u32(r.f32(B) as u32),
    JumpIfF32Lt => r.branch(r.f32(A) < r.f32(B)),
    JumpIfF32Le => r.branch(r.f32(A) <= r.f32(B)),
    JumpUnlessF32Lt => r.branch(!(r.f32(A) < r.f32(B))),
    JumpUnlessF32Le => r.branch(!(r.f32(A) <= r.f32(B))),

    FloatAdd => r.put_float(r.float(B) + r.float(C)),
    FloatSub => r.put_float(r.float(B) - r.float(C)),
    FloatMul => r.put_float(r.float(B) * r.float(C)),
    FloatDiv => r.put_float(r.float(B) / r.float(C)),
    FloatMulAdd => r.put_float(r.float(A) + r.float(B) * r.float(C)),
    FloatMulSub => r.put_float(r.float(A) - r.float(B) * r.float(C)),
    FloatNeg => r.put_float(-r.float(B)),
    FloatAbs => r.put_float(r.float(B).abs()),
    FloatSqrt => r.put_float(sqrt(r.float(B))),
    FloatMin => r.put_float(if r.float(C) < r.float(B) || is_nan(r.float(B)) { r.float(C) } else { r.float(B) }),
    FloatMax => r.put_float(if r.float(C) > r.float(B) || is_nan(r.float(B)) { r.float(C) } else { r.float(B) }),
    FloatEq => r.put(r.float(B) == r.float(C)),
    FloatLt => r.put(r.float(B) < r.float(C)),
    FloatLe => r.put(r.float(B) <= r.float(C)),
    IntToFloat => r.put_float(cast_integer!(r.int(B), f64)),
    FloatToInt => r.put(cast_float!(r.float(B), i64)),
    I32ToF64 => r.put_float(cast_integer!(r.i32(B), f64)),
    F64ToI32 => r.put_i32(cast_float!(r.float(B), i32)),
    U32ToF64 => r.put_float(cast_integer!(r.u32(B), f64)),
    F64ToU32 => r.put_u32(cast_float!(r.float(B), u32)),
    F32ToF64 => r.put_float(r.f32(B).into()),
    F64ToF32 => r.put_f32(r.float(B) as f32),
    JumpIfFloatLt => r.branch(r.float(A) < r.float(B)),
    JumpIfFloatLe => r.branch(r.float(A) <= r.float(B)),
    JumpUnlessFloatLt => r.branch(!(r.float(A) < r.float(B))),
    JumpUnlessFloatLe => r.branch(!(r.float(A) <= r.float(B))),
}
