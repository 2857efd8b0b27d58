//! Removes instructions whose results are never read.

use hakmem_core::bytecode::Op;

use crate::ir::table::{Reset, Table};
use crate::ir::{Code, Effect, Instr, Node, Reg};

/// How many instructions read a register, and how many write it.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub reads: u32,
    pub writes: u32,
}

pub type Usage = Table<Reg, Uses>;

/// A front end reads a field only from a struct that has it. Such a read is not pure, because it
/// must not move above the check that makes it valid.
fn cannot_trap(instr: &Instr) -> bool {
    instr.effect == Effect::Pure || matches!(instr.op, Op::GetField | Op::GetRefField)
}

/// Also counts the `usage` of what is left, which the passes after this one rely on and keep true.
pub fn eliminate(code: &mut Code, usage: &mut Usage) {
    usage.reset(code.registers.len(), Uses::default());
    for instr in code.instrs() {
        code.for_each_read(instr, |reg| usage[reg].reads += 1);
        instr.results().for_each(|result| usage[result].writes += 1);
    }
    let mut has_gaps = false;
    // Backwards, so that what fed only dead instructions is found dead too.
    for node in code.nodes.iter_mut().rev() {
        if let Node::Instr(instr) = node
            && cannot_trap(instr)
            && let Some(result) = instr.result()
            && usage[result].reads == 0
            && code.registers[result].role.is_private()
        {
            instr.for_each_read(|reg| usage[reg].reads -= 1);
            usage[result].writes -= 1;
            (*node, has_gaps) = (Node::Removed, true);
        }
    }
    if has_gaps {
        code.compact();
    }
}
