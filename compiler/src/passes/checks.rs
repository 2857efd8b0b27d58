//! Removes the checks, branches and masks that range analysis has proved redundant.

use hakmem_core::bytecode::Op;

use super::interval::Interval;
use super::ranges::Proof;
use super::transfer::Check;
use crate::ir::{Arg, Code, Domain, Effect, Instr, Meaning, Node, Operation};

/// The simpler node that `proof` allows in place of `instr`, if there is one.
pub fn find_replacement(instr: &Instr, proof: &Proof) -> Option<Node> {
    let [checked, operand, _] = proof.operands;
    if let Some(check) = Check::find_assertion(instr) {
        return check.is_satisfied_by(checked).then_some(Node::Removed);
    }
    match (instr.op, proof.is_taken) {
        (_, Some(true)) => Some(Instr::jump(instr.target()?, instr.site)),
        (_, Some(false)) => return Some(Node::Removed),
        (Op::ExtendI8 | Op::ExtendI16, _) if operand == proof.outcome.result => {
            Some(Instr::pure(Op::Move, &instr.args[..2], instr.site))
        }
        _ => reduce_strength(instr, proof),
    }
    .map(Node::Instr)
}

/// A cheaper form of an operation on a non-negative value and a power of two, or its mask.
fn reduce_strength(instr: &Instr, proof: &Proof) -> Option<Instr> {
    let Meaning { operation, domain, .. } = instr.meaning().filter(|it| !it.domain.is_float())?;
    let [_, left, right] = proof.operands.map(|operand| operand.read_as(domain));
    let constant = u64::try_from(right.as_constant()?).ok()?;
    if left.min < 0 && domain != Domain::U64 {
        return None;
    }
    let (operation, value) = match operation {
        Operation::And
            if (constant + 1).is_power_of_two() && left.is_within(Interval::new(0, right.max)) =>
        {
            return Some(Instr::pure(Op::Move, &instr.args[..2], instr.site));
        }
        Operation::Div if constant.is_power_of_two() => (Operation::Shr, constant.ilog2().into()),
        Operation::Rem if constant.is_power_of_two() => (Operation::And, constant - 1),
        _ => return None,
    };
    let (op, immediate) = operation.find_immediate_form(domain, value.into())?;
    Some(Instr::pure(op, &[instr.args[0], instr.args[1], Arg::Imm(immediate)], instr.site))
}

/// Gives arithmetic that cannot overflow its wrapping opcode. Until here it keeps the checked one,
/// with [`Effect::Pure`], so that it can still be fused with checked arithmetic.
pub fn drop_overflow_checks(code: &mut Code) {
    for node in &mut code.nodes {
        if let Node::Instr(instr) = node
            && instr.effect == Effect::Pure
            && let Some(meaning) = instr.meaning()
            && let Some(op) =
                (Meaning { operation: meaning.operation.to_wrapping(), ..meaning }).find_op()
        {
            instr.op = op;
        }
    }
}
