//! The transfer functions of range analysis: what one instruction implies about intervals.

use hakmem_core::bytecode::{Effect, Location, Op};

use super::interval::Interval;
use crate::ir::{Arg, Domain, Instr, Meaning, Operation};

/// An instruction traps unless operand `field`, read in `domain`, is in `allowed`.
pub struct Check {
    pub field: usize,
    pub domain: Domain,
    pub allowed: Interval,
}

impl Check {
    /// The check of an instruction that does nothing else.
    pub fn find_assertion(instr: &Instr) -> Option<Self> {
        let (domain, allowed) = match (instr.op, instr.args[1]) {
            (Op::Assert, _) => (Domain::I64, Interval::from_constant(1)),
            (Op::AssertUnsigned, Arg::Imm(bits)) => (Domain::I64, Interval::unsigned(bits as u32)),
            (Op::AssertSigned, Arg::Imm(bits)) => (Domain::I64, Interval::signed(bits as u32 + 1)),
            (Op::CheckUnsigned32, Arg::Imm(bits)) => (Domain::I32, Interval::unsigned(bits as u32)),
            (Op::CheckSigned32, Arg::Imm(bits)) => (Domain::I32, Interval::signed(bits as u32 + 1)),
            (Op::CheckShift, Arg::Imm(limit)) => {
                (Domain::I32, Interval::new(0, i64::from(limit) - 1))
            }
            _ => return None,
        };
        Some(Self { field: 0, domain, allowed })
    }

    /// The part of an element access's bounds check that holds for every length.
    pub fn find_bounds_check(op: Op) -> Option<Self> {
        use Location::{Bytes, Packed, Refs, Scalars};
        let field = match op.effect() {
            Effect::Read(Bytes(_) | Packed(_) | Refs | Scalars) => 2,
            Effect::Write(Bytes(_) | Packed(_) | Refs | Scalars) => 1,
            _ => return None,
        };
        let domain = if op.is_narrow(field) { Domain::I32 } else { Domain::I64 };
        Some(Self { field, domain, allowed: Interval::new(0, Interval::LENGTH.max - 1) })
    }

    pub fn is_satisfied_by(&self, operand: Interval) -> bool {
        operand.read_as(self.domain).is_within(self.allowed)
    }
}

/// What follows from the intervals of an instruction's operands.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub result: Interval,
    /// Whether it is arithmetic that these operands cannot make trap.
    pub cannot_trap: bool,
}

impl From<Interval> for Outcome {
    fn from(result: Interval) -> Self {
        Self { result, cannot_trap: false }
    }
}

/// Evaluates an instruction that has a result. No interval in `operands` is empty.
pub fn evaluate(instr: &Instr, operands: [Interval; 3]) -> Outcome {
    let [_, operand, _] = operands;
    if let Some(outcome) = instr.meaning().and_then(|it| evaluate_arithmetic(it, operands)) {
        return outcome;
    }
    let keep_within = |limits| if operand.is_within(limits) { operand } else { limits };
    Outcome::from(match instr.op {
        Op::LoadConstant => instr.loaded_constant().map_or(Interval::FULL, Interval::from_constant),
        Op::Move => operand,
        Op::Move32 if operand.find_narrow_domain().is_some() => operand,
        Op::ExtendI8 => keep_within(Interval::signed(8)),
        Op::ExtendI16 => keep_within(Interval::signed(16)),
        Op::ExtendI32 => operand.read_as(Domain::I32),
        Op::ExtendU32 => operand.read_as(Domain::U32),
        Op::ToIndex => keep_within(Interval::U32),
        Op::Len => Interval::LENGTH,
        Op::Find => Interval::new(-1, Interval::LENGTH.max),
        Op::LoadI8 => Interval::signed(8),
        Op::LoadI16 => Interval::signed(16),
        Op::GetByte | Op::LoadU8 => Interval::unsigned(8),
        Op::Read16Le | Op::Read16Be | Op::LoadU16 => Interval::unsigned(16),
        Op::Read32Le | Op::Read32Be => Interval::U32,
        op if op.is_narrow(0) => Interval::I32,
        _ => Interval::FULL,
    })
}

/// The bounds of a result before it wraps or is checked.
type Exact = [i128; 2];

/// The bounds of `function`, which must be monotonic in each argument.
fn map_corners(a: Interval, b: Interval, function: fn(i128, i128) -> i128) -> Exact {
    let corners = [(a.min, b.min), (a.min, b.max), (a.max, b.min), (a.max, b.max)];
    let [first, rest @ ..] = corners.map(|(a, b)| function(a.into(), b.into()));
    rest.iter().fold([first; 2], |[min, max], &value| [min.min(value), max.max(value)])
}

fn get_magnitude(interval: Interval) -> i128 {
    interval.min.unsigned_abs().max(interval.max.unsigned_abs()).into()
}

/// The result of an operation that traps outside `domain`.
fn check([min, max]: Exact, domain: Domain) -> Outcome {
    let limits = Interval::from_domain(domain);
    let clamp = |bound: i128| bound.clamp(limits.min.into(), limits.max.into()) as i64;
    let result = Interval::new(clamp(min), clamp(max));
    Outcome { result, cannot_trap: [min, max] == [result.min.into(), result.max.into()] }
}

/// The result of an operation that keeps as many low bits as `domain` has.
fn wrap(exact: Exact, domain: Domain) -> Outcome {
    let Outcome { result, cannot_trap: fits_64_bits } = check(exact, Domain::I64);
    let is_exact = fits_64_bits && (domain.bits() == 64 || result.find_narrow_domain().is_some());
    Outcome::from(if is_exact { result } else { Interval::from_domain(domain) })
}

/// The smallest interval of the form `0..2^k` or `-2^k..2^k` that holds both operands, and so the
/// result of any bitwise operation on them.
fn get_bit_bounds(a: Interval, b: Interval) -> Exact {
    let Interval { min, max } = a.union(b);
    let mask = (1 << (max.max(!min) as u64).bit_width()) - 1;
    [if min < 0 { !mask } else { 0 }, mask]
}

fn evaluate_arithmetic(meaning: Meaning, [counter, left, right]: [Interval; 3]) -> Option<Outcome> {
    use Operation::*;
    let Meaning { operation, domain, .. } = meaning;
    let (a, b) = (left.read_as(domain), right.read_as(domain));
    let counts = Interval::new(0, i64::from(domain.bits()) - 1);
    let shift = |exact: fn(Interval, Interval) -> Exact, operand| {
        let is_valid = right.is_within(counts);
        let outcome = wrap(exact(operand, if is_valid { right } else { counts }), domain);
        Outcome { cannot_trap: is_valid, ..outcome }
    };
    let can_divide =
        !b.contains(0) && !(a.min == Interval::from_domain(domain).min && b.contains(-1));
    Some(match operation {
        Eq | Ne | Lt | Le => Interval::new(0, 1).into(),
        CountOnes | LeadingZeros | TrailingZeros => Interval::new(0, 64).into(),
        // An interval holds the bits of a `u64` as an `i64`.
        Shr if domain == Domain::U64 && a.min < 0 => match right.as_constant() {
            Some(count @ 1..64) => Interval::unsigned(64 - count as u32).into(),
            _ => return None,
        },
        Shr => shift(|a, b| map_corners(a, b, |a, b| a >> b), a),
        _ if domain.is_float() || domain == Domain::U64 => return None,

        Add => check(map_corners(a, b, |a, b| a + b), domain),
        Sub => check(map_corners(a, b, |a, b| a - b), domain),
        SubFrom => check(map_corners(a, b, |a, b| b - a), domain),
        Mul => check(map_corners(a, b, |a, b| a * b), domain),
        Abs => check([0, get_magnitude(a)], domain),
        Min => check(map_corners(a, b, i128::min), domain),
        Max => check(map_corners(a, b, i128::max), domain),
        Div => {
            let exact = match b.contains(0) {
                false => map_corners(a, b, |a, b| a / b),
                true if a.min >= 0 && b.min >= 0 => [0, a.max.into()],
                true => [-get_magnitude(a), get_magnitude(a)],
            };
            Outcome { cannot_trap: can_divide, ..check(exact, domain) }
        }
        Rem => {
            let limit = (get_magnitude(b) - 1).max(0);
            let exact = [i128::from(a.min).clamp(-limit, 0), i128::from(a.max).clamp(0, limit)];
            Outcome { cannot_trap: can_divide, ..check(exact, domain) }
        }

        // The low bits of these results depend only on the low bits of the operands.
        WrappingAdd => wrap(map_corners(left, right, |a, b| a + b), domain),
        WrappingSub => wrap(map_corners(left, right, |a, b| a - b), domain),
        WrappingMul => wrap(map_corners(left, right, |a, b| a * b), domain),
        Shl => shift(|a, b| map_corners(a, b, |a, b| a << b), left),
        And if left.min >= 0 || right.min >= 0 => {
            let masks = [left, right].into_iter().filter(|mask| mask.min >= 0);
            wrap([0, masks.map(|mask| mask.max).min()?.into()], domain)
        }
        And | Or | Xor => wrap(get_bit_bounds(left, right), domain),

        Loop => {
            let exact = map_corners(counter, Interval::from_constant(1), |a, b| a + b);
            if domain == Domain::I64 { check(exact, domain) } else { wrap(exact, domain) }
        }
        LoopThrough => {
            let (counter, limit) = (counter.read_as(domain), a);
            Interval::new(counter.min, counter.max.max(limit.max)).into()
        }
        _ => return None,
    })
}

/// The values of a counter at the head of a loop, where `meaning` is that of its loop instruction,
/// `entry` is the interval of the counter before the loop, and nothing else writes the counter.
pub fn evaluate_counter(meaning: Meaning, entry: Interval, limit: Interval) -> Interval {
    let all = Interval::from_domain(meaning.domain);
    let (entry, limit) = (entry.read_as(meaning.domain), limit.read_as(meaning.domain));
    match meaning.operation {
        _ if entry.is_empty() => entry,
        Operation::LoopThrough => Interval::new(entry.min, entry.max.max(limit.max)),
        // The step of a 32-bit counter wraps.
        _ if entry.max == all.max => all,
        _ => Interval::new(entry.min, entry.max.max(limit.max.saturating_sub(1))),
    }
}

/// The intervals of the two operands where an integer comparison is taken, as read in its domain.
pub fn assume_taken(meaning: Meaning, operands: [Interval; 2]) -> Option<[Interval; 2]> {
    use Operation::*;
    let [a, b] = operands.map(|operand| operand.read_as(meaning.domain));
    // `low + gap <= high`
    let order = |low: Interval, high: Interval, gap: i64| match high
        .max
        .checked_sub(gap)
        .zip(low.min.checked_add(gap))
    {
        Some((max, min)) => [
            low.intersect(Interval::new(i64::MIN, max)),
            high.intersect(Interval::new(min, i64::MAX)),
        ],
        None => [Interval::EMPTY; 2],
    };
    let swap = |[first, second]: [Interval; 2]| [second, first];
    Some(match meaning.operation {
        _ if meaning.domain.is_float() => return None,
        JumpIfEq => [a.intersect(b); 2],
        JumpIfLt => order(a, b, 1),
        JumpIfLe => order(a, b, 0),
        JumpIfGe => swap(order(b, a, 0)),
        JumpIfNe if b.as_constant() == Some(a.min) => swap(order(b, a, 1)),
        JumpIfNe if b.as_constant() == Some(a.max) => order(a, b, 1),
        JumpIfNe => [a, b],
        _ => return None,
    })
}
