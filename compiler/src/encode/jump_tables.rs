//! Turns a dense run of tests of one slot against constants into a `JumpTable`.
//!
//! A table's cases are ordinary branches, so no earlier pass needs to know of tables.

use hakmem_core::bytecode::Op;

use crate::ir::table::Table;
use crate::ir::{Arg, Code, Effect, Instr, Label, Node};

/// A table takes two dispatches, which a shorter run does not exceed on average.
const MIN_CASES: usize = 4;

/// Keeps each case within reach of the end of its table.
const MAX_TABLE_LENGTH: usize = 2048;

/// The most entries that a table has for each case of its run.
const MAX_ENTRIES_PER_CASE: usize = 3;

/// The slot, the constant and the target of a test that may become a case.
fn as_case(node: &Node) -> Option<(Arg, usize, Label)> {
    match *node.instr()? {
        Instr {
            op: Op::JumpIfEqImm32, args: [slot, Arg::Imm(value), Arg::Label(label)], ..
        } => Some((slot, value as usize, label)),
        _ => None,
    }
}

/// A case whose target is more than `reach` nodes away goes through a jump after its table.
pub fn insert_jump_tables(code: &mut Code, positions: &mut Table<Label, usize>, reach: usize) {
    let mut start = 0;
    let mut has_positions = false;
    while start < code.nodes.len() {
        let Some((slot, ..)) = as_case(&code.nodes[start]) else {
            start += 1;
            continue;
        };
        let cases = code.nodes[start..].iter().map_while(as_case).take_while(|it| it.0 == slot);
        let (count, length) =
            cases.clone().fold((0, 0), |(count, length), it| (count + 1, length.max(it.1 + 1)));
        if count >= MIN_CASES && length <= MAX_TABLE_LENGTH.min(count * MAX_ENTRIES_PER_CASE) {
            let mut targets = vec![None; length];
            cases.for_each(|(_, value, label)| _ = targets[value].get_or_insert(label));
            if !std::mem::replace(&mut has_positions, true) {
                code.locate_labels(positions);
            }
            // Tables between a case and its target are about to grow.
            let is_far =
                |label| positions[label].abs_diff(start) > reach / (2 * MAX_ENTRIES_PER_CASE);
            replace_run(code, start..start + count, &targets, is_far);
        }
        start += count;
    }
    if code.commit() {
        code.compact();
    }
}

/// Replaces the tests at the positions `run` by a table that goes to `targets`.
fn replace_run(
    code: &mut Code,
    run: std::ops::Range<usize>,
    targets: &[Option<Label>],
    is_far: impl Fn(Label) -> bool,
) {
    let Node::Instr(first) = code.nodes[run.start] else {
        unreachable!("a case is an instruction")
    };
    let ([slot, ..], site, default) = (first.args, first.site, code.label());
    let table =
        Instr::new(Op::JumpTable, &[slot, Arg::Imm(targets.len() as i32)], Effect::Other, site);
    let (mut nodes, mut stubs) = (vec![Node::Instr(table)], Vec::new());
    for (value, &target) in (0..).zip(targets) {
        let mut label = target.unwrap_or(default);
        if let Some(target) = target.filter(|&target| is_far(target)) {
            label = code.label();
            stubs.extend([Node::Label(label), Node::Instr(Instr::jump(target, site))]);
        }
        nodes
            .push(Node::Instr(Instr { args: [slot, Arg::Imm(value), Arg::Label(label)], ..first }));
    }
    nodes.extend((!stubs.is_empty()).then(|| Node::Instr(Instr::jump(default, site))));
    for node in nodes.into_iter().chain(stubs).chain([Node::Label(default)]) {
        code.insertions.before(run.start, node);
    }
    code.nodes[run].fill(Node::Removed);
}
