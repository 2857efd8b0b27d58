//! The table through which native code calls the VM. The code has no relocations, so it finds the
//! table in its context.

use crate::activation::abi::{Context, FuelWord, RuntimeFn};
use crate::activation::{compute_intrinsic, perform_operation};
use crate::bytecode::Intrinsic;

/// Takes and returns bits, in integer registers on every ABI.
type IntrinsicFn = extern "C" fn(u64, u64) -> u64;

/// Indexed as [`Intrinsic::get_index`] says. An operation that this target has an instruction for,
/// or that needs a missing feature, is absent and costs no flash.
#[repr(C)]
pub(super) struct Services {
    runtime: RuntimeFn,
    intrinsics: [Option<IntrinsicFn>; 2 * Intrinsic::COUNT],
}

/// Adds the `$intrinsic`s on operands of `$bits` bits to `$table`, if `$condition` holds.
macro_rules! add_intrinsics {
    ($table:ident, $bits:literal, $condition:expr; $($intrinsic:ident)*) => {$({
        extern "C" fn run(left: u64, right: u64) -> u64 {
            compute_intrinsic(Intrinsic::$intrinsic, $bits == 64, left, right)
        }
        if $condition {
            $table[Intrinsic::$intrinsic.get_index($bits == 64) - 1] = Some(run);
        }
    })*};
}

pub(super) static SERVICES: Services = {
    let mut table: [Option<IntrinsicFn>; _] = [None; 2 * Intrinsic::COUNT];
    let (has_f32, has_f64) = (cfg!(feature = "f32"), cfg!(feature = "f64"));
    // Among the targets, only Thumb v6-M has neither division nor compare-and-swap.
    let lacks_division = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));
    add_intrinsics!(table, 32, lacks_division; Div Rem DivUnsigned RemUnsigned);
    add_intrinsics!(table, 64, usize::BITS < 64; Div Rem DivUnsigned RemUnsigned);
    add_intrinsics!(table, 32, has_f32; IntToFloat FloatToInt);
    add_intrinsics!(table, 32, has_f64; FloatResize);
    add_intrinsics!(table, 32, has_f32 && !cfg!(target_abi = "eabihf");
        FloatAdd FloatSub FloatMul FloatDiv FloatSqrt FloatEq FloatLt FloatLe);
    add_intrinsics!(table, 64, has_f64; IntToFloat FloatToInt FloatResize
        FloatAdd FloatSub FloatMul FloatDiv FloatSqrt FloatEq FloatLt FloatLe);
    Services { runtime: perform, intrinsics: table }
};

/// # Safety
/// As for [`perform_operation`].
unsafe extern "C" fn perform(
    context: *mut Context,
    scalars: *mut i64,
    refs: *mut usize,
    fuel: FuelWord,
    position: u32,
) -> FuelWord {
    // SAFETY: the contract is the same.
    unsafe { perform_operation(None, context, scalars, refs, fuel, position) }
}
