//! Software floats, for a target without floating-point registers, such as most kernels.
//!
//! A float is stored as an integer, and each operation on it is a call to the same
//! software that the interpreter uses. Two fields of the context, which mean nothing until an exit
//! is taken, carry the operands and the result.

use crate::codegen::fallible::{AllocationStatus, NoMemory, push};
use crate::codegen::ir::{
    Address, Binary, Class, Comparison, Condition, Declaration, Exit, ExitId, Operand, Routine,
    Step, Unary, Variable, Width,
};
use crate::codegen::ir::{FloatFunction, RuntimeSymbol};
use crate::codegen::target::ContextLayout;

const INT: Declaration = Declaration { class: Class::Int };

fn find_unary_function(op: Unary) -> Option<FloatFunction> {
    Some(match op {
        Unary::Truncate
        | Unary::SignExtend(_)
        | Unary::SwapBytes
        | Unary::LeadingZeros
        | Unary::TrailingZeros => return None,
        Unary::FloatResize => FloatFunction::Resize,
        Unary::FloatNeg => FloatFunction::Neg,
        Unary::FloatAbs => FloatFunction::Abs,
        Unary::FloatSqrt => FloatFunction::Sqrt,
        Unary::IntToFloat => FloatFunction::FromInt,
        Unary::FloatToInt => FloatFunction::ToInt,
    })
}

fn find_binary_function(op: Binary) -> Option<FloatFunction> {
    use Binary::*;
    Some(match op {
        Add | Sub | Mul | Div | Rem | Min | Max | And | Or | Xor | Shl | Shr | ShrLogical
        | RotateLeft | DivUnsigned | RemUnsigned | MinUnsigned | MaxUnsigned => {
            return None;
        }
        FloatAdd => FloatFunction::Add,
        FloatSub => FloatFunction::Sub,
        FloatMul => FloatFunction::Mul,
        FloatDiv => FloatFunction::Div,
    })
}

fn find_comparison_function(comparison: Comparison) -> Option<FloatFunction> {
    use Comparison::*;
    Some(match comparison {
        Eq | Lt | Le | Below | Overlaps => return None,
        FloatEq => FloatFunction::Eq,
        FloatLt => FloatFunction::Lt,
        FloatLe => FloatFunction::Le,
    })
}

/// A routine that does the same with integer variables alone.
pub(super) fn lower_floats(
    routine: &Routine,
    context: &ContextLayout,
) -> Result<Routine, NoMemory> {
    let mut soft = routine.clone_without_steps()?;
    soft.variables.fill(INT);
    // The calls spend no fuel, so none takes this exit.
    let exit = ExitId(soft.exits.len() as u32);
    push(&mut soft.exits, Exit { saves: [].into(), number: None })?;

    let mut allocation_status = AllocationStatus::default();
    for step in &routine.steps {
        let mut step = step.try_clone()?;
        let mut call = |function, size, to, operands: &[Operand]| {
            let fields = [context.exit, context.fuel].map(|offset| Address {
                base: Operand::Context,
                index: None,
                scale: 1,
                offset,
            });
            let width = Width::U64;
            let store = |(to, &from)| Step::Store { to, from, width, journaled: false };
            let stores = fields.into_iter().zip(operands).map(store);
            for step in stores.chain([Step::Runtime {
                symbol: RuntimeSymbol::SoftFloat(function, size),
                position: 0,
                exit,
            }]) {
                allocation_status.push(&mut soft.steps, step);
            }
            Step::Load { to, from: fields[0], width }
        };
        match step {
            Step::Unary { op, size, to, from } => {
                step = find_unary_function(op)
                    .map_or(step, |function| call(function, size, to, &[from]));
            }
            Step::Binary { op, size, to, left, right } => {
                step = find_binary_function(op)
                    .map_or(step, |function| call(function, size, to, &[left, right]));
            }
            Step::Test { ref mut condition, .. }
            | Step::Branch { ref mut condition, .. }
            | Step::Guard { ref mut condition, .. } => {
                if let Some(function) = find_comparison_function(condition.comparison) {
                    let holds = Variable(soft.variables.len() as u32);
                    let load =
                        call(function, condition.size, holds, &[condition.left, condition.right]);
                    push(&mut soft.variables, INT)?;
                    push(&mut soft.steps, load)?;
                    let (left, right) = (holds.into(), Operand::Constant(1));
                    *condition =
                        Condition { comparison: Comparison::Eq, left, right, ..*condition };
                }
            }
            _ => {}
        }
        push(&mut soft.steps, step)?;
    }
    allocation_status.check().map(|()| soft)
}
