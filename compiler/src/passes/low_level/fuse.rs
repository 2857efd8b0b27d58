//! Superinstructions: an operation that accumulates the result of another, and a loop's countdown.

use hakmem_core::bytecode::{Class, Op};

use super::super::dead_code::Usage;
use crate::ir::table::Table;
use crate::ir::{Arg, Code, Effect, Instr, Label, Node, Role};

/// How many instructions before an accumulation its operands may be computed.
const MAX_DISTANCE: usize = 24;

/// A longer loop could be out of the range of `CountDown32`, which has no inverse to branch around a jump.
const MAX_COUNTDOWN_DISTANCE: usize = 1000;

struct Accumulation {
    /// The index of the instruction that computes the term.
    term_index: usize,
    /// The register that holds the total until now, and the index of its first definition.
    total: (Arg, usize),
    fused: Instr,
}

/// `t = b ^ c; x = y + t` becomes `x += b ^ c`, if `y` is `x` or can be computed in `x`.
pub fn fuse_accumulations(code: &mut Code, usage: &Usage) {
    code.rewrite_prefixes(|code, nodes| {
        let [preceding @ .., Node::Instr(outer @ Instr { op: Op::Add32 | Op::Xor32, .. })] = nodes
        else {
            return nodes.len();
        };
        let is_plain = |node: &&Node| node.instr().is_some_and(|it| it.op.class() == Class::Plain);
        let last = preceding.len();
        let start = last - preceding.iter().rev().take(MAX_DISTANCE).take_while(is_plain).count();
        let block = &mut preceding[start..];
        let Some(Accumulation { term_index, total: (total, total_index), fused }) =
            find_accumulation(code, usage, block, outer)
        else {
            return nodes.len();
        };
        for node in &mut block[total_index..] {
            if let Node::Instr(instr) = node {
                instr.args = instr.args.map(|arg| if arg == total { fused.args[0] } else { arg });
            }
        }
        nodes.copy_within(start + term_index + 1..last, start + term_index);
        nodes[last - 1] = Node::Instr(fused);
        last
    });
}

/// `block` is the straight-line code before `outer`.
fn find_accumulation(
    code: &Code,
    usage: &Usage,
    block: &[Node],
    outer: &Instr,
) -> Option<Accumulation> {
    let list_after = |index: usize| block[index + 1..].iter().filter_map(Node::instr);
    // An earlier fusion may have given the register more definitions, all within its block.
    let find_definition = |arg: Arg| {
        let reg = arg.reg().filter(|&reg| code[reg].role == Role::Local)?;
        let defines = |it: &Instr| it.result() == Some(reg) && !it.properties().reads_a;
        let index = block.iter().rposition(|node| node.instr().is_some_and(defines))?;
        (usage[reg].reads == 1 && usage[reg].writes == 1).then_some(index)
    };
    let [result, left, right] = outer.args;
    if !matches!(code[result.reg()?].role, Role::Local | Role::Parameter(_)) {
        return None;
    }
    [[left, right], [right, left]].into_iter().find_map(|[other, term]| {
        let term_index = find_definition(term)?;
        let inner = block[term_index].instr()?;
        let op = match (outer.op, inner.op) {
            (Op::Xor32, Op::RotlImm32) => Op::XorRotl32,
            (Op::Xor32, Op::ShrImmU32) => Op::XorShr32,
            (Op::Add32, Op::Add32) => Op::AddSum32,
            (Op::Add32, Op::Xor32) => Op::AddXor32,
            (Op::Add32, Op::And32) => Op::AddAnd32,
            _ => return None,
        };
        let mut results = list_after(term_index).filter_map(Instr::result);
        if results.any(|reg| inner.args.contains(&reg.into())) {
            return None;
        }
        // Any operand of a sum may be the total.
        let [_, b, c] = inner.args;
        let orders = [[other, b, c], [b, other, c], [c, other, b]];
        orders[..if op == Op::AddSum32 { 3 } else { 1 }].iter().find_map(|&[total, b, c]| {
            let total_index = match total == result {
                true => block.len(),
                false => find_definition(total).filter(|&index| {
                    let mut args = list_after(index).flat_map(|it| it.args).chain([b, c]);
                    !args.any(|arg| arg == result)
                })?,
            };
            let fused = Instr::new(op, &[result, b, c], Effect::Other, outer.site);
            Some(Accumulation { term_index, total: (total, total_index), fused })
        })
    })
}

/// `a -= k; if a != 0, go back` becomes `CountDown32`. The code is on slots.
pub fn fuse_countdowns(code: &mut Code, positions: &mut Table<Label, usize>) {
    code.locate_labels(positions);
    let mut count = 0;
    code.rewrite_prefixes(|_, nodes| {
        count += 1;
        if let [.., Node::Instr(step), Node::Instr(test)] = nodes
            && (step.op, test.op) == (Op::SubImm32, Op::JumpIfNeImm32)
            && let [counter, Arg::Imm(0), Arg::Label(target)] = test.args
            && step.args[..2] == [counter; 2]
            && (positions[target]..positions[target] + MAX_COUNTDOWN_DISTANCE).contains(&count)
        {
            let args = [counter, step.args[2], test.args[2]];
            *step = Instr { op: Op::CountDown32, args, ..*test };
            return nodes.len() - 1;
        }
        nodes.len()
    });
}
