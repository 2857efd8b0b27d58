//! The operations that a target may have no instruction for, on the bits of their operands.

use crate::bytecode::Intrinsic;
use crate::vm::runtime::integers::{div_rem, div_rem_unsigned};

/// Called with a constant `intrinsic` and size, it compiles to that one operation. A float operation
/// needs the feature of its type.
#[inline(always)]
pub(crate) fn compute_intrinsic(
    intrinsic: Intrinsic,
    is_64_bit: bool,
    left: u64,
    right: u64,
) -> u64 {
    macro_rules! compute {
        ($unsigned:ident, $float:ident, $other:ident, $sqrt:ident) => {{
            let (x, y) = ($float::from_bits(left as _), $float::from_bits(right as _));
            // Generated code has ruled out a zero divisor and overflow, so no default is used.
            let bits: $unsigned = match intrinsic {
                Intrinsic::Div if is_64_bit => {
                    div_rem(left as _, right as _).unwrap_or_default().0 as _
                }
                Intrinsic::Rem if is_64_bit => {
                    div_rem(left as _, right as _).unwrap_or_default().1 as _
                }
                Intrinsic::DivUnsigned if is_64_bit => {
                    div_rem_unsigned(left, right).unwrap_or_default().0 as _
                }
                Intrinsic::RemUnsigned if is_64_bit => {
                    div_rem_unsigned(left, right).unwrap_or_default().1 as _
                }
                Intrinsic::Div => (left as i32).checked_div(right as _).unwrap_or(0) as _,
                Intrinsic::Rem => (left as i32).checked_rem(right as _).unwrap_or(0) as _,
                Intrinsic::DivUnsigned => (left as u32).checked_div(right as _).unwrap_or(0) as _,
                Intrinsic::RemUnsigned => (left as u32).checked_rem(right as _).unwrap_or(0) as _,
                Intrinsic::FloatAdd => (x + y).to_bits(),
                Intrinsic::FloatSub => (x - y).to_bits(),
                Intrinsic::FloatMul => (x * y).to_bits(),
                Intrinsic::FloatDiv => (x / y).to_bits(),
                Intrinsic::FloatSqrt => {
                    cfg_select! { feature = "f32" => libm::$sqrt(x).to_bits(), _ => 0 }
                }
                Intrinsic::FloatEq => (x == y).into(),
                Intrinsic::FloatLt => (x < y).into(),
                Intrinsic::FloatLe => (x <= y).into(),
                Intrinsic::FloatResize => ($other::from_bits(left as _) as $float).to_bits(),
                Intrinsic::IntToFloat => (left as i64 as $float).to_bits(),
                Intrinsic::FloatToInt => return x as i64 as u64,
            };
            bits as u64
        }};
    }
    if is_64_bit { compute!(u64, f64, f32, sqrt) } else { compute!(u32, f32, f64, sqrtf) }
}
