//! What constant operands allow: folding an instruction, or giving it an immediate form.
//!
//! An operation that would trap is left to do so when it runs.

use hakmem_core::bytecode::{Class, Op};

use super::fold::{fold, fold_branch};
use super::interval::Interval;
use super::transfer::Check;
use crate::ir::divisors::Divisors;
use crate::ir::{Arg, Domain, Instr, Meaning, Operation};

/// `constants` has the value of each operand that is known. `None` means that nothing is left.
pub fn simplify(
    instr: Instr,
    constants: [Option<i64>; 3],
    divisors: &mut Divisors,
) -> Option<Instr> {
    let [a, b, c] = constants;
    if instr.op.class() == Class::Branch {
        return simplify_branch(instr, a, b);
    }
    if let Some((value, check)) = a.zip(Check::find_assertion(&instr)) {
        return (!check.is_satisfied_by(Interval::from_constant(value))).then_some(instr);
    }
    let [to, left, right] = instr.args;
    let right_value =
        if right == Arg::Unused { Some(0) } else { divisors.get_immediate(&instr, 2).or(c) };
    if let Some(value) = b.zip(right_value).and_then(|(b, c)| fold(instr.op, b, c)) {
        return Some(Instr::constant(to, value, instr.site));
    }
    let Some(Meaning { operation, domain, has_immediate: false }) = instr.meaning() else {
        return Some(instr);
    };
    let mut find_form = |operation, other, constant: Option<i64>| {
        let value = domain.read_integer(constant.filter(|_| !domain.is_float())?);
        Some(match find_right_form(operation, domain, value, divisors)? {
            (Op::Move, _) => Instr::pure(Op::Move, &[to, other], instr.site),
            (op, immediate) => Instr::pure(op, &[to, other, Arg::Imm(immediate)], instr.site),
        })
    };
    let simpler =
        find_form(operation, left, c).or_else(|| find_form(commute(operation)?, right, b));
    Some(simpler.unwrap_or(instr))
}

/// The operation that gives the same result with its operands swapped.
fn commute(operation: Operation) -> Option<Operation> {
    use Operation::*;
    match operation {
        Add | Mul | WrappingAdd | WrappingMul | And | Or | Xor => Some(operation),
        Sub => Some(SubFrom),
        _ => None,
    }
}

/// The form of `operation` with `value` as its right operand. `Move` stands for no change.
fn find_right_form(
    operation: Operation,
    domain: Domain,
    value: i128,
    divisors: &mut Divisors,
) -> Option<(Op, i32)> {
    use Operation::*;
    match (operation.to_wrapping(), value) {
        (WrappingAdd | WrappingSub | Or | Xor | Shl | Shr | RotateLeft, 0)
        | (WrappingMul | Div, 1)
        | (And, -1) => Some((Op::Move, 0)),
        (Div | Rem, 2..) => {
            let op = Meaning { operation, domain, has_immediate: true }.find_op()?;
            Some((op, divisors.reserve(value as i64)?))
        }
        (RotateLeft, _) => operation.find_immediate_form(domain, value & 31),
        _ => operation.find_immediate_form(domain, value),
    }
}

fn simplify_branch(instr: Instr, a: Option<i64>, b: Option<i64>) -> Option<Instr> {
    let [left, right, _] = instr.args;
    let b = if let Arg::Imm(value) = right { Some(value.into()) } else { b };
    match a.zip(b).and_then(|(a, b)| fold_branch(instr.op, a, b)) {
        Some(is_taken) => {
            instr.target().filter(|_| is_taken).map(|label| Instr::jump(label, instr.site))
        }
        None => Some(
            match (a, b) {
                (_, Some(value)) => find_immediate_branch(instr, left, value, true),
                (Some(value), _) => find_immediate_branch(instr, right, value, false),
                (None, None) => None,
            }
            .unwrap_or(instr),
        ),
    }
}

/// The form of `branch` that compares `other` with `constant`, which is its right operand or else
/// its left one.
fn find_immediate_branch(
    branch: Instr,
    other: Arg,
    constant: i64,
    is_right: bool,
) -> Option<Instr> {
    use Operation::*;
    let Meaning { operation, domain, has_immediate: false } = branch.meaning()? else {
        return None;
    };
    // `x <= k` is `x < k + 1`.
    let (operation, offset) = match (operation, is_right) {
        (JumpIfEq | JumpIfNe, _) | (JumpIfLt, true) => (operation, 0),
        (JumpIfLe, true) => (JumpIfLt, 1),
        (JumpIfLt, false) => (JumpIfGe, 1),
        (JumpIfLe, false) => (JumpIfGe, 0),
        _ => return None,
    };
    let (op, value) =
        operation.find_immediate_form(domain, domain.read_integer(constant) + offset)?;
    Some(Instr { op, args: [other, Arg::Imm(value), branch.args[2]], ..branch })
}
