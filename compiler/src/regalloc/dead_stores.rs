//! Removes a constant or a copy that no path reads, although other writes of its register are read.
//!
//! Most are the padding of an enum's variant, once jump threading has separated the variants.

use hakmem_core::bytecode::Op;

use super::lifetimes::{Lifetime, Lifetimes, Time};
use crate::ir::table::Table;
use crate::ir::{Bank, Code, Label, Node, Reg, Role};

/// The most nodes that are searched for a read of one store.
const MAX_VISITS: u32 = 24;

struct Search<'c> {
    code: &'c Code,
    positions: &'c Table<Label, usize>,
    reg: Reg,
    lifetime: Lifetime,
    visits_left: u32,
}

/// Returns whether it has removed any store, which leaves a tombstone.
pub fn remove_dead_stores(
    code: &mut Code,
    lifetimes: &Lifetimes,
    positions: &mut Table<Label, usize>,
) -> bool {
    code.locate_labels(positions);
    let mut has_removed = false;
    for at in (0..code.nodes.len()).rev() {
        if let Node::Instr(instr) = &code.nodes[at]
            && matches!(instr.op, Op::LoadConstant | Op::LoadNone | Op::Move)
            && let Some(reg) = instr.result().filter(|&reg| code[reg].role == Role::Local)
            && !(Search {
                code,
                positions,
                reg,
                lifetime: lifetimes.of[reg],
                visits_left: MAX_VISITS,
            })
            .may_read(at + 1)
        {
            (code.nodes[at], has_removed) = (Node::Removed, true);
        }
    }
    has_removed
}

impl Search<'_> {
    /// Whether a path from position `at` may read the register before it writes it.
    fn may_read(&mut self, mut at: usize) -> bool {
        // The register holds nothing outside its lifetime.
        while (self.lifetime.start..=self.lifetime.end).contains(&(at as Time + 1)) {
            let Some(visits_left) = self.visits_left.checked_sub(1) else { return true };
            self.visits_left = visits_left;
            if let Node::Instr(instr) = &self.code.nodes[at] {
                // A store of `none` frees an object for the collection that may happen here.
                let may_collect =
                    instr.properties().may_suspend && self.code[self.reg].bank == Bank::Ref;
                if may_collect
                    || instr.count_reads(self.reg) > 0
                    || instr.target().is_some_and(|label| self.may_read(self.positions[label]))
                {
                    return true;
                }
                if instr.properties().is_final || instr.results().any(|reg| reg == self.reg) {
                    return false;
                }
            }
            at += 1;
        }
        false
    }
}
