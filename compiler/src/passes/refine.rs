//! Cheaper forms of an instruction that follow from how its operands were computed.

use hakmem_core::bytecode::Op;

use super::value_table::{Expression, Number, ValueTable};
use crate::ir::divisors::Divisors;
use crate::ir::{Arg, Effect, Instr, Meaning, Operation};

#[inline]
pub fn refine(known: &mut ValueTable, instr: &mut Instr, divisors: &Divisors) {
    let refined = match instr.op {
        Op::JumpIfEqImm | Op::JumpIfNeImm | Op::JumpIfEqImm32 | Op::JumpIfNeImm32 => {
            refine_mask_test(known, *instr, divisors)
        }
        Op::JumpIfLtImm | Op::JumpIfGeImm => refine_scaled_test(known, *instr, divisors),
        Op::DivBy => refine_exact_division(known, *instr, divisors),
        Op::AddImm | Op::SubFromImm | Op::MulImm => {
            refine_unchecked_arithmetic(known, *instr, divisors)
        }
        _ => return,
    };
    if let Some(refined) = refined {
        *instr = refined;
    }
}

/// The operation that computed `arg` from one value and a constant, and those two.
fn origin(known: &ValueTable, arg: Arg, divisors: &Divisors) -> Option<(Op, Number, i64)> {
    let Expression { op, operands: [x, k], .. } = known.origin(known.known(arg.reg()?)?)?;
    match op {
        Op::AndImm | Op::AndImm32 | Op::MulImm => Some((op, x.value()?, k.imm().into())),
        Op::RemBy => Some((op, x.value()?, divisors.value(k.imm()))),
        _ => None,
    }
}

/// A test of `x & bits`, or of whether a power of two divides `x`, as one on `x` itself.
fn refine_mask_test(known: &ValueTable, test: Instr, divisors: &Divisors) -> Option<Instr> {
    let [tested, Arg::Imm(value), target] = test.args else { return None };
    let (op, x, k) = origin(known, tested, divisors)?;
    let is_one_bit = k.count_ones() == 1;
    let mask = match op {
        Op::AndImm | Op::AndImm32 if value == 0 || i64::from(value) == k && is_one_bit => k,
        Op::RemBy if value == 0 && is_one_bit && k <= 0x1_0000 => k - 1,
        _ => return None,
    };
    let meaning = test.meaning()?;
    let if_clear = (meaning.operation == Operation::JumpIfEq) == (value == 0);
    let operation = if if_clear { Operation::JumpUnlessMask } else { Operation::JumpIfMask };
    let op = Meaning { operation, ..meaning }.find_op()?;
    Some(Instr { op, args: [known.holder(x)?.0.into(), Arg::Imm(mask as i32), target], ..test })
}

/// `k * x < limit` as a test of `x`, which may leave the product unused.
fn refine_scaled_test(known: &ValueTable, test: Instr, divisors: &Divisors) -> Option<Instr> {
    let [tested, Arg::Imm(limit), target] = test.args else { return None };
    let (Op::MulImm, x, k @ 1..) = origin(known, tested, divisors)? else { return None };
    let rounded_up = (i64::from(limit) + k - 1).div_euclid(k);
    let args = [known.holder(x)?.0.into(), Arg::Imm(rounded_up as i32), target];
    is_small(known, x, divisors).then_some(Instr { args, ..test })
}

/// A division by a power of two that is known to leave no remainder, as a shift.
fn refine_exact_division(
    known: &mut ValueTable,
    division: Instr,
    divisors: &Divisors,
) -> Option<Instr> {
    let [to, x, Arg::Imm(divisor)] = division.args else { return None };
    let divisor = u16::try_from(divisors.value(divisor) - 1).ok().map(i32::from)? + 1;
    if divisor.count_ones() != 1 {
        return None;
    }
    let has_low_bits = known.condition(Op::JumpIfMask, [x, Arg::Imm(divisor - 1), Arg::Unused]);
    let shift = Instr::pure(Op::ShrImm, &[to, x, Arg::index(divisor.ilog2())], division.site);
    known.is_known_false(has_low_bits).then_some(shift)
}

/// Arithmetic with an immediate that cannot trap, and so may be moved or removed.
fn refine_unchecked_arithmetic(
    known: &ValueTable,
    instr: Instr,
    divisors: &Divisors,
) -> Option<Instr> {
    let operand = known.known(instr.args[1].reg()?)?;
    is_small(known, operand, divisors).then_some(Instr { effect: Effect::Pure, ..instr })
}

/// Whether a value is sure to fit in 33 bits.
fn is_small(known: &ValueTable, number: Number, divisors: &Divisors) -> bool {
    known.origin(number).is_some_and(|origin| match (origin.op, origin.operands) {
        (Op::RemBy, [_, divisor]) => divisors.value(divisor.imm()) <= 1 << 32,
        (Op::AndImm | Op::GetByte | Op::Read16Le | Op::Read16Be, _) => true,
        _ => false,
    })
}
