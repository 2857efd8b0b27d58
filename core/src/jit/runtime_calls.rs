//! The functions through which generated code calls the runtime.

use crate::activation::abi::{Context, FuelWord, RuntimeFn};
use crate::activation::perform_operation;
use crate::bytecode::{Class, Op};

/// The function that performs `op`, which is of the runtime class.
pub(super) fn resolve_function(op: Op) -> RuntimeFn {
    macro_rules! table {
        () => { table!(
            [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31],
            [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]
        ) };
        ([$($high:literal)*], $digits:tt) => { [$(table!($high, $digits)),*] };
        ($high:literal, [$($low:literal)*]) => { [$(entry::<{ 16 * $high + $low }>()),*] };
    }
    static FUNCTIONS: [[RuntimeFn; 16]; 32] = table!();
    FUNCTIONS.as_flattened()[op as usize]
}

/// The runtime operation with this number, or any other if there is none.
const fn op(number: u16) -> Op {
    match Op::from_number(number) {
        Some(op) if matches!(op.class(), Class::Runtime) => op,
        _ => Op::Pow,
    }
}

/// Only the functions that generated code can name are compiled.
const fn entry<const OP: u16>() -> RuntimeFn {
    if op(OP) as u16 == OP { perform::<OP> } else { perform::<{ Op::Pow as u16 }> }
}

/// # Safety
/// As for [`perform_operation`], at an `OP` instruction.
unsafe extern "C" fn perform<const OP: u16>(
    context: *mut Context,
    scalars: *mut i64,
    refs: *mut usize,
    fuel: FuelWord,
    position: u32,
) -> FuelWord {
    // SAFETY: the contract is the same.
    unsafe { perform_operation(const { Some(op(OP)) }, context, scalars, refs, fuel, position) }
}
