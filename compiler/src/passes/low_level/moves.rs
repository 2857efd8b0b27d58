//! Writes only the low half of a register whose high half is never read.

use hakmem_core::bytecode::Op;

use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Code, Node, Reg};

/// The values that leave a low-level function, and whose high half is never read.
#[derive(Default)]
pub struct NarrowValues {
    pub arguments: Vec<Reg>,
    pub has_narrow_result: bool,
}

pub fn narrow_moves(code: &mut Code, narrow_values: &NarrowValues) {
    let mut is_wide = Table::<Reg, bool>::default();
    is_wide.reset(code.registers.len(), false);
    let mut is_narrow_argument = is_wide.clone();
    narrow_values.arguments.iter().for_each(|&reg| is_narrow_argument[reg] = true);

    // The registers that are read whole, and the destination and source of each move.
    let (mut pending, mut moves) = (Vec::new(), Vec::new());
    for instr in code.instrs() {
        match (instr.op, instr.args) {
            (Op::Move, [Arg::Reg(to), Arg::Reg(from), _]) => moves.push((to.0, from)),
            (Op::Return, _) if narrow_values.has_narrow_result => {}
            _ => {
                let fields = usize::from(!instr.properties().reads_a)..instr.args.len();
                let wide_fields = fields.filter(|&field| !instr.op.is_narrow(field));
                pending.extend(wide_fields.filter_map(|field| instr.args[field].reg()));
                let arguments = instr.window().into_iter().flat_map(|it| code.windows[it].iter());
                pending.extend(arguments.filter(|&reg| !is_narrow_argument[reg]));
            }
        }
    }
    moves.sort_unstable_by_key(|&(to, _)| to);
    while let Some(reg) = pending.pop() {
        if !std::mem::replace(&mut is_wide[reg], true) {
            let later_moves = &moves[moves.partition_point(|&(to, _)| to < reg.0)..];
            pending.extend(later_moves.iter().take_while(|it| it.0 == reg.0).map(|it| it.1));
        }
    }
    for node in &mut code.nodes {
        if let Node::Instr(instr) = node
            && instr.result().is_some_and(|reg| !is_wide[reg])
        {
            if instr.op == Op::Move {
                instr.op = Op::Move32;
            } else if let Some(0..=255) = instr.loaded_constant() {
                (instr.op, instr.args[2]) = (Op::LoadImm32, Arg::Unused);
            }
        }
    }
}
