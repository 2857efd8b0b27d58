//! Gives `while i < n { ..; i += 1 }` the single instruction per iteration that a `for` loop has.

use crate::ir::table::Table;
use crate::ir::{Arg, Code, Domain, Instr, Label, Meaning, Node, Operation};

/// Whether `instr` steps `counter` as a loop instruction in `domain` does.
pub fn is_step(instr: &Instr, counter: Arg, domain: Domain) -> bool {
    !domain.is_float()
        && (instr.op, instr.args) == (Instr::get_step_op(domain), [counter, counter, Arg::Imm(1)])
}

/// Whether `test` compares a constant with a counter that the loop `nodes` steps last.
pub fn is_counter_test(test: &Instr, nodes: &[Node]) -> bool {
    matches!((test.meaning(), nodes), (
        Some(Meaning { operation: Operation::JumpIfGe, domain, .. }),
        [.., Node::Instr(step), _],
    ) if is_step(step, test.args[0], domain))
}

/// The step, and the test that loop inversion has put after it, become a `Loop`.
pub fn fuse(code: &mut Code, positions: &mut Table<Label, usize>) {
    code.locate_labels(positions);
    let mut at = 0;
    code.rewrite_prefixes(|_, nodes| {
        at += 1;
        if let [.., Node::Instr(step), Node::Instr(test)] = nodes
            && let Some(Meaning { operation: Operation::JumpIfLt, domain, .. }) = test.meaning()
            && let [counter, limit @ Arg::Reg(_), Arg::Label(target)] = test.args
            && is_step(step, counter, domain)
            && positions[target] < at
            && limit != counter
        {
            *step = Instr { op: Operation::Loop.get_op(domain), site: step.site, ..*test };
            return nodes.len() - 1;
        }
        nodes.len()
    });
}
