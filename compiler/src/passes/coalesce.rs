//! Removes a move by computing its source in its destination: `t = ..; x = t` becomes `x = ..`.

use hakmem_core::bytecode::Op;

use super::dead_code::Usage;
use crate::ir::{Code, Instr, Node, Reg, Role};

/// How many nodes before the move its source may be computed.
const MAX_DISTANCE: usize = 24;

pub fn coalesce(code: &mut Code, usage: &mut Usage) {
    code.rewrite_prefixes(|code, nodes| {
        if let [preceding @ .., Node::Instr(instr)] = nodes
            && let Some((from, to)) = instr.copied().zip(instr.args[0].reg())
            && let Some(start) = find_definition(code, usage, preceding, from)
            && can_share(code, usage, &preceding[start..], to, from)
        {
            usage[to].reads += usage[from].reads - 1;
            rename(&mut preceding[start..], to, from);
            return preceding.len();
        }
        nodes.len()
    });
}

/// Where the only instruction that writes `reg` is, if no loop or call has come since.
fn find_definition(code: &Code, usage: &Usage, preceding: &[Node], reg: Reg) -> Option<usize> {
    if code[reg].role != Role::Local || usage[reg].writes != 1 {
        return None;
    }
    for (at, node) in preceding.iter().enumerate().rev().take(MAX_DISTANCE) {
        match node {
            Node::Instr(instr) if instr.result() == Some(reg) => return Some(at),
            Node::Instr(instr) if instr.window().is_some() => return None,
            Node::EnterLoop | Node::LeaveLoop => return None,
            _ => {}
        }
    }
    None
}

/// Whether `to` is unused throughout `span`, which runs from the definition of `from` to the move.
fn can_share(code: &Code, usage: &Usage, span: &[Node], to: Reg, from: Reg) -> bool {
    let between = &span[1..];
    let instrs = || between.iter().filter_map(Node::instr);
    let reads = |reg| instrs().map(|instr| instr.count_reads(reg)).sum::<u32>();
    if reads(to) > 0 || reads(from) + 1 != usage[from].reads {
        return false;
    }
    // Windows that open in the span will open before it, which must not be inside a call.
    let is_call = span[0].instr().is_some_and(|instr| instr.window().is_some());
    if is_call && between.iter().any(|node| matches!(node, Node::OpenWindow(_))) {
        return false;
    }
    match code[to].role {
        // After a trap in between, the host would see the global changed.
        Role::Global { .. } => return between.is_empty(),
        Role::Local | Role::Argument | Role::ReturnValue(_) if usage[to].writes == 1 => {
            return true;
        }
        _ => {}
    }
    // Other paths out of the span, such as the earlier arms of an `if`, must each end by giving
    // `to` a value of their own.
    let is_inside = |label| between.iter().any(|n| matches!(n, Node::Label(l) if *l == label));
    let leaves = |instr: &Instr| instr.target().is_some_and(|label| !is_inside(label));
    let writes = |node: &Node| node.instr().is_some_and(|instr| instr.result() == Some(to));
    let is_paired = |pair: &[Node]| match pair[1].instr().filter(|instr| leaves(instr)) {
        Some(exit) => exit.op == Op::Jump && writes(&pair[0]),
        None => !writes(&pair[0]),
    };
    span.windows(2).all(is_paired) && !between.last().is_some_and(writes)
}

fn rename(span: &mut [Node], to: Reg, from: Reg) {
    for node in span.iter_mut() {
        if let Node::Instr(instr) = node {
            let mentions = instr.args.iter_mut().filter(|arg| arg.reg() == Some(from));
            mentions.for_each(|arg| *arg = to.into());
        }
    }
    // An argument may be written only once its window is open.
    span.sort_by_key(|node| !matches!(node, Node::OpenWindow(_)));
}
