//! Makes one instruction of two, where the first only feeds the second.

use hakmem_core::bytecode::{Class, Op};

use super::dead_code::Usage;
use crate::ir::{Arg, Bank, Code, Domain, Effect, Instr, Meaning, Node, Operation, Role};

/// How many instructions apart the two may be.
const MAX_DISTANCE: usize = 8;

struct Fuser<'c> {
    code: &'c Code,
    usage: &'c Usage,
    /// The code before the second instruction.
    preceding: &'c [Node],
}

/// The position of the first instruction, and the replacement for the second.
type Fusion = (usize, Instr, Option<Instr>);

pub fn fuse(code: &mut Code, usage: &Usage) {
    code.rewrite_prefixes(|code, nodes| {
        let [preceding @ .., Node::Instr(second)] = nodes else { return nodes.len() };
        let last = preceding.len();
        let Some((first, fused, copy)) = Fuser { code, usage, preceding }.find_fusion(second)
        else {
            return nodes.len();
        };
        nodes.copy_within(first + 1..last, first);
        (nodes[last - 1], nodes[last]) =
            (Node::Instr(fused), copy.map_or(Node::Removed, Node::Instr));
        last + usize::from(copy.is_some())
    });
}

impl Fuser<'_> {
    #[inline]
    fn find_fusion(&self, second: &Instr) -> Option<Fusion> {
        use Operation::*;
        let Some(Meaning { operation, has_immediate, .. }) = second.meaning() else {
            return self.fuse_null_check(second);
        };
        match (operation, has_immediate) {
            (Add | Sub | WrappingAdd, false) => self.fuse_multiply_add(second),
            (JumpIfEq | JumpIfNe, true) if second.args[1] == Arg::Imm(0) => {
                self.fuse_zero_test(second, operation)
            }
            _ => None,
        }
    }

    /// The position and the instruction that wrote `arg`, if it is written and read only once, and
    /// control has come straight from there.
    fn find_producer(&self, arg: Arg) -> Option<(usize, Instr)> {
        let reg = arg.reg()?;
        let uses = self.usage[reg];
        if self.code[reg].role != Role::Local || uses.reads != 1 || uses.writes != 1 {
            return None;
        }
        for (at, node) in self.preceding.iter().enumerate().rev().take(MAX_DISTANCE) {
            let instr = node.instr()?;
            if instr.result() == Some(reg) {
                return Some((at, *instr));
            } else if instr.target().is_some() || instr.window().is_some() {
                return None;
            }
        }
        None
    }

    fn after(&self, at: usize) -> impl Iterator<Item = &Instr> {
        self.preceding[at + 1..].iter().filter_map(Node::instr)
    }

    /// Whether `instr`, at `at`, would compute the same and trap the same if it ran last instead.
    fn can_sink(&self, at: usize, instr: &Instr) -> bool {
        self.after(at).all(|other| {
            let is_private = other.result().is_some_and(|reg| self.code[reg].role.is_private());
            (instr.effect == Effect::Pure || other.effect == Effect::Pure && is_private)
                && other.op.class() == Class::Plain
                && other.result().is_none_or(|reg| instr.count_reads(reg) == 0)
        })
    }

    /// `t = b * c; x = y + t` becomes `y += b * c`, where `y` is `x` or is not needed afterwards.
    fn fuse_multiply_add(&self, sum: &Instr) -> Option<Fusion> {
        let [to, left, right] = sum.args;
        let orders = [[left, right], [right, left]];
        let orders = &orders[..if sum.meaning()?.operation == Operation::Sub { 1 } else { 2 }];
        let (total, at, product, fused) = orders.iter().find_map(|&[total, addend]| {
            let (at, product) = self.find_producer(addend)?;
            let fused = find_multiply_add(sum, &product)?;
            let fits = (product.site == sum.site || product.effect == Effect::Pure)
                && self.can_sink(at, &product)
                && (total == to || self.find_producer(total).is_some());
            fits.then_some((total, at, product, fused))
        })?;
        let args = [total, product.args[1], product.args[2]];
        let copy = Instr::copy(Bank::Scalar, to.reg()?, total.reg()?, sum.site);
        Some((at, Instr::new(fused, &args, Effect::Other, sum.site), (total != to).then_some(copy)))
    }

    /// A field access traps on `none` as the `AssertSome` just before it does.
    fn fuse_null_check(&self, access: &Instr) -> Option<Fusion> {
        let object = match access.op {
            Op::GetField | Op::GetRefField => access.args[1],
            Op::SetField | Op::SetRefField => access.args[0],
            _ => return None,
        };
        let check = self.preceding.last()?.instr()?;
        let is_redundant =
            (check.op, check.args[0], check.site) == (Op::AssertSome, object, access.site);
        is_redundant.then_some((self.preceding.len() - 1, *access, None))
    }

    /// A test of a comparison's result becomes a branch on the comparison.
    fn fuse_zero_test(&self, test: &Instr, operation: Operation) -> Option<Fusion> {
        let (at, comparison) = self.find_producer(test.args[0])?;
        let (meaning, [_, left, right]) = (comparison.meaning()?, comparison.args);
        let op = meaning.operation.to_branch()?.find_op(meaning.domain)?;
        let mut branch = Instr { op, args: [left, right, test.args[2]], ..*test };
        if operation == Operation::JumpIfEq {
            branch = branch.inverted(test.target()?)?;
        }
        self.can_sink(at, &comparison).then_some((at, branch, None))
    }
}

/// The opcode that does the work of both instructions.
fn find_multiply_add(sum: &Instr, product: &Instr) -> Option<Op> {
    use Operation::*;
    let (outer, inner) = (sum.meaning()?, product.meaning().filter(|it| !it.has_immediate)?);
    let wraps_in_32_bits = |instr: &Instr, meaning: Meaning, expected| {
        instr.effect == Effect::Pure
            && matches!(meaning.domain, Domain::I32 | Domain::U32)
            && meaning.operation.to_wrapping() == expected
    };
    if wraps_in_32_bits(sum, outer, WrappingAdd) && wraps_in_32_bits(product, inner, WrappingMul) {
        return Some(Op::MulAdd32);
    }
    match (outer.operation, inner.operation) {
        _ if outer.domain != inner.domain => None,
        (Add, Mul) => MulAdd.find_op(outer.domain),
        (Sub, Mul) => MulSub.find_op(outer.domain),
        _ => None,
    }
}
