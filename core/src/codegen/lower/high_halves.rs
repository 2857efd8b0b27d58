//! Which slots have a high half that is still to be read. A 32-bit target keeps only the low half of
//! the others, in one register.

use super::flow::{Flow, Slots, list_successors};
use crate::bytecode::{Function, Image, Instruction, Op, Section, Type, WindowKind};
use crate::codegen::fallible::{NoMemory, filled};
use crate::codegen::ir::Width;
use crate::codegen::scan::Extent;
use crate::codegen::target::Target;
use alloc::vec::Vec;

/// Without convergence in this many passes, every high half is taken to be live.
const MAX_PASSES: usize = 24;

/// The slots whose high half is live before each position of `extent`. Empty if that is unknown, or
/// of no use on `target`.
pub(super) fn find_live_high_halves(
    image: Image<'_>,
    target: &Target,
    extent: &Extent,
    flow: &Flow,
) -> Result<Vec<Slots>, NoMemory> {
    if target.pointer_width != Width::U32 || !extent.is_whole() {
        return Ok(Vec::new());
    }
    let (first, mut live) = (extent.positions.start, filled(0, extent.len())?);
    let has_narrow_result = is_narrow(image.symbol(extent.function.symbol).result());
    for _ in 0..MAX_PASSES {
        let mut has_converged = true;
        for position in extent.positions.clone().rev() {
            let Some((_, instruction)) = flow.list_instructions(position..position + 1).next()
            else {
                continue;
            };
            let successors = list_successors(position, instruction);
            let after = successors.fold(0, |all, it| all | live[(it - first) as usize]);
            let point = flow.at(position);
            let reads = match instruction.op {
                Op::Return if has_narrow_result => 0,
                Op::Move if point.writes != 0 && point.writes & after == 0 => 0,
                _ => find_wide_reads(image, flow, instruction, point.reads),
            };
            let before = after & !(point.writes | point.clobbers) | reads | flow.globals;
            has_converged &=
                core::mem::replace(&mut live[(position - first) as usize], before) == before;
        }
        if has_converged {
            return Ok(live);
        }
    }
    Ok(Vec::new())
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::U32 | Type::F32)
}

/// Those of `reads` that `instruction` reads whole.
fn find_wide_reads(image: Image<'_>, flow: &Flow, instruction: Instruction, reads: Slots) -> Slots {
    let Instruction { op, a, c, .. } = instruction;
    if op.window_kind() == Some(WindowKind::Function) {
        let callee: Function = image.record(Section::Functions, c.into()).unwrap_or_default();
        let parameters = image.symbol(callee.symbol).parameters().filter(|it| it.is_scalar());
        let narrow_parameters = (u32::from(a) + 1..).zip(parameters).filter(|it| is_narrow(it.1));
        return narrow_parameters.fold(reads, |wide, (slot, _)| wide & !flow.promoted.only(slot));
    }
    use crate::bytecode::Operand::{Count, In, InOut, Pair, Window};
    let is_wide = |&field: &usize| {
        matches!(op.operands()[field], In | InOut | Pair | Count | Window) && !op.is_narrow(field)
    };
    (0..3).filter(is_wide).fold(0, |wide, field| match op.operands()[field] {
        In | InOut => wide | flow.promoted.only(instruction.fields()[field].into()),
        _ => reads,
    })
}
