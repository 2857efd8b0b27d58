//! The float operations that generated code calls on a target without float registers.

use crate::activation::abi::{Context, FuelWord, RuntimeFn};
use crate::activation::compute_intrinsic;
use crate::bytecode::Intrinsic;
use crate::codegen::ir::{FloatFunction, Size};

/// A [`RuntimeFn`] that computes the bits of `$result` from those of its operands.
macro_rules! define_function {
    (|$left:ident, $right:pat_param| $result:expr) => {{
        unsafe extern "C" fn run(
            context: *mut Context,
            _: *mut i64,
            _: *mut usize,
            fuel: FuelWord,
            _: u32,
        ) -> FuelWord {
            // SAFETY: generated code passes its context, and does not touch it during the call.
            let context = unsafe { &mut *context };
            let ($left, $right) = (context.exit, context.fuel as u64);
            context.exit = $result;
            fuel
        }
        run as RuntimeFn
    }};
}

/// The `$function` on floats of `$bits` bits. Each `$name` is computed by its `$intrinsic`.
macro_rules! select_function {
    ($function:expr, $bits:literal) => {
        select_function!($function, $bits;
            Sqrt FloatSqrt, Resize FloatResize, FromInt IntToFloat, ToInt FloatToInt, Add FloatAdd,
            Sub FloatSub, Mul FloatMul, Div FloatDiv, Eq FloatEq, Lt FloatLt, Le FloatLe)
    };
    ($function:expr, $bits:literal; $($name:ident $intrinsic:ident),*) => {{
        const SIGN: u64 = 1 << ($bits - 1);
        match $function {
            FloatFunction::Neg => define_function!(|x, _| !x & SIGN | x & (SIGN - 1)),
            FloatFunction::Abs => define_function!(|x, _| x & (SIGN - 1)),
            $(FloatFunction::$name => {
                define_function!(|x, y| compute_intrinsic(Intrinsic::$intrinsic, $bits == 64, x, y))
            })*
        }
    }};
}

pub(super) fn resolve_function(function: FloatFunction, size: Size) -> RuntimeFn {
    match size {
        Size::Bits32 => select_function!(function, 32),
        Size::Bits64 => select_function!(function, 64),
    }
}
