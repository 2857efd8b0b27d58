//! Which variables fit one register of a 32-bit target.
//!
//! A C compiler does not reliably find that the high half of a 64-bit variable is always zero.

use crate::codegen::ir::{Class, Operand, Routine, Size, Step, Unary, Variable, Width};
use alloc::vec::Vec;

/// For each variable, whether it is an integer that every step leaves below 2^32.
pub(super) fn find_narrow_variables(routine: &Routine, pointer_width: Width) -> Vec<bool> {
    let is_candidate = |class| class == Class::Int && pointer_width == Width::U32;
    let mut is_narrow = Vec::from_iter(routine.variables.iter().map(|it| is_candidate(it.class)));
    routine.parameters.iter().for_each(|&Variable(index)| is_narrow[index as usize] = false);
    // The first steps truncate each parameter whose high half is unused.
    for step in &routine.steps {
        match *step {
            Step::Unary { op: Unary::Truncate, size: Size::Bits32, to, from }
                if from == to.into() =>
            {
                is_narrow[to.0 as usize] = is_candidate(Class::Int);
            }
            _ => break,
        }
    }
    let mut has_changed = true;
    while core::mem::take(&mut has_changed) {
        for step in &routine.steps {
            let Some(Variable(index)) = step.result() else { continue };
            if is_narrow[index as usize] && !has_narrow_result(step, &is_narrow) {
                (is_narrow[index as usize], has_changed) = (false, true);
            }
        }
    }
    is_narrow
}

/// Whether every result of `routine` is below 2^32.
pub(super) fn has_narrow_returns(routine: &Routine, is_narrow: &[bool]) -> bool {
    routine
        .steps
        .iter()
        .all(|step| !matches!(*step, Step::Return(it) if !fits_32_bits(it, is_narrow)))
}

fn fits_32_bits(value: Operand, is_narrow: &[bool]) -> bool {
    match value {
        Operand::Variable(Variable(index)) => is_narrow[index as usize],
        Operand::Constant(value) => u32::try_from(value).is_ok(),
        Operand::Context | Operand::Scalars | Operand::Refs | Operand::Fuel => false,
    }
}

fn has_narrow_result(step: &Step, is_narrow: &[bool]) -> bool {
    match *step {
        Step::Move { from, .. } => fits_32_bits(from, is_narrow),
        Step::Unary { op: Unary::FloatToInt, .. } => false,
        Step::Unary { size, .. } | Step::Binary { size, .. } | Step::Checked { size, .. } => {
            size == Size::Bits32
        }
        Step::Load { width, .. } => width != Width::U64,
        // An index is below a length, which fits a pointer.
        Step::Test { .. } | Step::BoundsCheck { .. } => true,
        _ => false,
    }
}
