//! Runs a small loop's first iteration separately, before the loop.
//!
//! What may trap, such as the row in `a[i][k]`, cannot be hoisted past an observable side effect.
//! But once the first iteration has computed it at its original position, value numbering lets the
//! others reuse it.

use foldhash::HashMap;

use super::dead_code::Usage;
use super::loop_writes::LoopWrites;
use crate::ir::{Arg, Code, Effect, Instr, Label, Node, Reg, Role};

/// The most nodes in a loop that is copied.
const MAX_PEELED_NODES: usize = 48;

/// Returns whether any loop was peeled.
pub fn peel(code: &mut Code, usage: &Usage, writes: &mut LoopWrites) -> bool {
    let chosen = code
        .loops()
        .filter(|(_, nodes)| is_simple(&nodes[1..]) && has_invariant_work(code, nodes, writes));
    let chosen: Vec<_> = chosen.map(|(start, nodes)| start..start + nodes.len()).collect();
    let nodes = std::mem::take(&mut code.nodes);
    for span in chosen {
        let after = code.label();
        insert_first_iteration(code, usage, &nodes[span.start + 1..span.end], span.start, after);
        code.insertions.before(span.end + 1, Node::Label(after));
    }
    code.nodes = nodes;
    code.commit()
}

fn is_simple(body: &[Node]) -> bool {
    body.len() <= MAX_PEELED_NODES
        && matches!(body.first(), Some(Node::Label(_)))
        && body.iter().all(|node| matches!(node, Node::Instr(_) | Node::Label(_)))
}

/// Whether every iteration that goes on to another computes some value that never changes.
fn has_invariant_work(code: &Code, nodes: &[Node], writes: &mut LoopWrites) -> bool {
    let stamp = writes.enter(nodes);
    let position = |label| nodes.iter().position(|n| matches!(n, Node::Label(l) if *l == label));
    // The code up to here may have been jumped over.
    let mut skipped_to = 0;
    nodes.iter().enumerate().any(|(at, node)| {
        let Node::Instr(instr) = node else { return false };
        skipped_to = skipped_to.max(instr.target().and_then(position).unwrap_or(0));
        matches!(instr.effect, Effect::Checked | Effect::Reads(_))
            && at > skipped_to
            && writes.is_invariant(code, instr, stamp)
    })
}

/// Puts a copy of a loop's `body` before its `start`. That goes on into the loop, or to `after`.
fn insert_first_iteration(
    code: &mut Code,
    usage: &Usage,
    body: &[Node],
    start: usize,
    after: Label,
) {
    let mut mentions: HashMap<Reg, u32> = HashMap::default();
    let mut mention = |reg| *mentions.entry(reg).or_default() += 1;
    for instr in body.iter().filter_map(Node::instr) {
        instr.for_each_read(&mut mention);
        instr.result().into_iter().for_each(&mut mention);
    }
    // The copy gets labels of its own, and registers for what is used only in the loop.
    let mut renamed: Vec<(Arg, Arg)> = Vec::new();
    for node in body {
        let result = node.instr().and_then(Instr::result).filter(|&reg| {
            let total = usage[reg].reads + usage[reg].writes;
            code[reg].role == Role::Local && mentions[&reg] == total
        });
        if let Some(reg) = result {
            renamed.push((reg.into(), code.register(code[reg].bank, Role::Local).into()));
        } else if let Node::Label(label) = *node {
            renamed.push((Arg::Label(label), Arg::Label(code.label())));
        }
    }
    let rename = |arg| renamed.iter().find(|(old, _)| *old == arg).map_or(arg, |&(_, new)| new);

    // The head's label comes last, so that a jump back there becomes one into the loop.
    let mut add = |node| code.insertions.before(start, node);
    for node in body[1..].iter().chain(&body[..1]) {
        match *node {
            Node::Instr(instr) => {
                let copy = Instr { args: instr.args.map(rename), is_guarded: false, ..instr };
                match copy.properties().is_counted_loop {
                    true => copy.expand_inverted(after).map(Node::Instr).for_each(&mut add),
                    false => add(Node::Instr(copy)),
                }
            }
            Node::Label(label) => {
                add(Node::Label(rename(Arg::Label(label)).label().unwrap_or(label)))
            }
            _ => unreachable!("the loop is simple"),
        }
    }
}
