//! What the steps mean, written as plainly as possible.

use crate::routines::get_other_size;
use hakmem_core::codegen::ir::{
    Address, Binary, Checked, Comparison, Condition, ExitId, Label, Operand, Region, Size, Step,
    Unary,
};

/// How a run ends, and all that it leaves behind.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The scalar stack.
    pub slots: Vec<i64>,
    /// What `Operand::Refs` points at.
    pub bytes: Vec<u8>,
    pub fuel: i64,
    pub exit: Option<u32>,
}

/// What the runtime function of these tests charges.
pub const RUNTIME_COST: i64 = 3;

/// The low `size` bits of `x`, zero-extended.
fn to_unsigned(size: Size, x: i64) -> u64 {
    x as u64 & u64::MAX >> (64 - size as u32)
}

/// The low `bits` of `x`, sign-extended.
fn to_signed(bits: u32, x: i64) -> i64 {
    x << (64 - bits) >> (64 - bits)
}

fn decode_float(size: Size, bits: i64) -> f64 {
    match size {
        Size::Bits32 => f32::from_bits(bits as u32).into(),
        Size::Bits64 => f64::from_bits(bits as u64),
    }
}

/// An `f64` has enough precision that rounding twice gives the exact `f32` result of each operation.
///
/// Which NaN an operation makes is the processor's choice, so the generator replaces each at once.
fn encode_float(size: Size, float: f64) -> i64 {
    match size {
        Size::Bits32 => (float as f32).to_bits().into(),
        Size::Bits64 => float.to_bits() as i64,
    }
}

fn unary(op: Unary, size: Size, x: i64) -> i64 {
    let (unsigned, float, unused_bits) =
        (to_unsigned(size, x), decode_float(size, x), 64 - size as u32);
    match op {
        Unary::Truncate => unsigned as i64,
        Unary::SignExtend(width) => to_unsigned(size, to_signed(8 * width as u32, x)) as i64,
        Unary::SwapBytes => (unsigned.swap_bytes() >> unused_bits) as i64,
        Unary::LeadingZeros => (unsigned.leading_zeros() - unused_bits).into(),
        Unary::TrailingZeros => unsigned.trailing_zeros().min(size as u32).into(),
        Unary::FloatNeg => encode_float(size, -float),
        Unary::FloatAbs => encode_float(size, float.abs()),
        Unary::FloatSqrt => encode_float(size, float.sqrt()),
        Unary::FloatResize => encode_float(size, decode_float(get_other_size(size), x)),
        Unary::IntToFloat if size == Size::Bits32 => (x as f32).to_bits().into(),
        Unary::IntToFloat => encode_float(size, x as f64),
        Unary::FloatToInt => float as i64,
    }
}

pub fn binary(op: Binary, size: Size, left: i64, right: i64) -> i64 {
    let bits = size as u32;
    let [x, y] = [left, right].map(|it| to_signed(bits, it));
    let [u, v] = [left, right].map(|it| to_unsigned(size, it));
    let [f, g] = [left, right].map(|it| decode_float(size, it));
    let count = v as u32 % bits;
    let result = match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::Div => x / y,
        Binary::Rem => x % y,
        Binary::DivUnsigned => (u / v) as i64,
        Binary::RemUnsigned => (u % v) as i64,
        Binary::Min => x.min(y),
        Binary::Max => x.max(y),
        Binary::MinUnsigned => u.min(v) as i64,
        Binary::MaxUnsigned => u.max(v) as i64,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << count,
        Binary::Shr => x >> count,
        Binary::ShrLogical => (u >> count) as i64,
        Binary::RotateLeft => (u << count | u.unbounded_shr(bits - count)) as i64,
        Binary::FloatAdd => encode_float(size, f + g),
        Binary::FloatSub => encode_float(size, f - g),
        Binary::FloatMul => encode_float(size, f * g),
        Binary::FloatDiv => encode_float(size, f / g),
    };
    to_unsigned(size, result) as i64
}

/// Returns `None` on overflow.
fn checked(op: Checked, size: Size, left: i64, right: i64) -> Option<i64> {
    let is_signed = matches!(op, Checked::Add | Checked::Sub | Checked::Mul);
    let extend = |x| -> i128 {
        if is_signed { to_signed(size as u32, x).into() } else { to_unsigned(size, x).into() }
    };
    let exact = match op {
        Checked::Add | Checked::AddUnsigned => extend(left) + extend(right),
        Checked::Sub | Checked::SubUnsigned => extend(left) - extend(right),
        Checked::Mul | Checked::MulUnsigned => extend(left).checked_mul(extend(right))?,
    };
    (extend(exact as i64) == exact).then_some(to_unsigned(size, exact as i64) as i64)
}

struct Values(Vec<i64>);

impl Values {
    /// Every address is relative to the bank that it names.
    fn get(&self, operand: Operand) -> i64 {
        match operand {
            Operand::Variable(variable) => self.0[variable.0 as usize],
            Operand::Constant(constant) => constant,
            _ => 0,
        }
    }

    fn holds(&self, condition: Condition) -> bool {
        let (size, operands) =
            (condition.size, [condition.left, condition.right].map(|it| self.get(it)));
        let [x, y] = operands.map(|it| to_signed(size as u32, it));
        let [f, g] = operands.map(|it| decode_float(size, it));
        condition.expected
            == match condition.comparison {
                Comparison::Eq => x == y,
                Comparison::Lt => x < y,
                Comparison::Le => x <= y,
                Comparison::Below => to_unsigned(size, x) < to_unsigned(size, y),
                Comparison::Overlaps => x & y != 0,
                Comparison::FloatEq => f == g,
                Comparison::FloatLt => f < g,
                Comparison::FloatLe => f <= g,
            }
    }

    fn offset(&self, address: Address) -> usize {
        let index = address.index.map_or(0, |it| self.get(it.into()));
        (self.get(address.base) + index * i64::from(address.scale) + i64::from(address.offset))
            as usize
    }
}

impl State {
    /// Runs a routine in the frame that starts at slot `frame`. Returns `None` after an exit.
    pub fn run(
        &mut self,
        region: &Region,
        index: usize,
        frame: usize,
        with: &[i64],
    ) -> Option<i64> {
        let routine = &region.routines[index];
        let mut values = Values(vec![0; routine.variables.len()]);
        routine.parameters.iter().zip(with).for_each(|(it, &x)| values.0[it.0 as usize] = x);
        let find = |label: Label| {
            routine.steps.iter().position(|it| matches!(*it, Step::Label(it) if it == label))
        };
        let mut next = 0;
        let exit: ExitId = loop {
            let step = &routine.steps[next];
            next += 1;
            let (to, result) = match *step {
                Step::Move { to, from } => (to, values.get(from)),
                Step::Unary { op, size, to, from } => (to, unary(op, size, values.get(from))),
                Step::Binary { op, size, to, left, right } => {
                    (to, binary(op, size, values.get(left), values.get(right)))
                }
                Step::Checked { op, size, to, left, right, exit } => {
                    let Some(it) = checked(op, size, values.get(left), values.get(right)) else {
                        break exit;
                    };
                    (to, it)
                }
                Step::Test { to, condition } => (to, values.holds(condition).into()),
                Step::BoundsCheck { size, to, index, len, exit } => {
                    let index = to_unsigned(size, values.get(index));
                    if index >= values.get(len) as u64 {
                        break exit;
                    }
                    (to, index as i64)
                }
                Step::Load { to, from, .. } if from.base == Operand::Scalars => {
                    (to, self.slots[frame + values.offset(from) / 8])
                }
                Step::Load { to, from, width } => {
                    let bytes = &self.bytes[values.offset(from)..][..width as usize];
                    (to, bytes.iter().rev().fold(0, |all, &byte| all << 8 | i64::from(byte)))
                }
                Step::Call { routine, scalars, ref arguments, to, exit, .. } => {
                    let with: Vec<_> = arguments.iter().map(|&it| values.get(it)).collect();
                    let frame = frame + scalars as usize;
                    let Some(it) = self.run(region, routine, frame, &with) else { break exit };
                    (to, it)
                }
                Step::Helper { arguments: [left, right], to, .. } => {
                    (to, values.get(left).wrapping_sub(values.get(right)))
                }
                Step::Store { to, from, width, .. } => {
                    let bytes = &values.get(from).to_le_bytes()[..width as usize];
                    self.bytes[values.offset(to)..][..bytes.len()].copy_from_slice(bytes);
                    continue;
                }
                Step::Guard { condition, exit } if !values.holds(condition) => break exit,
                Step::Branch { condition, .. } if !values.holds(condition) => continue,
                Step::Label(_) | Step::SlowPath { .. } | Step::Guard { .. } => continue,
                Step::ConsumeFuel { cost, exit } | Step::BackEdge { cost, exit, .. }
                    if !self.consume_fuel(cost.into()) =>
                {
                    break exit;
                }
                Step::Runtime { exit, .. } if !self.consume_fuel(RUNTIME_COST) => break exit,
                Step::ConsumeFuel { .. } | Step::Runtime { .. } => continue,
                Step::Jump(to) | Step::Branch { to, .. } | Step::BackEdge { to, .. } => {
                    next = find(to).unwrap();
                    continue;
                }
                Step::Exit(exit) => break exit,
                Step::Return(result) => return Some(values.get(result)),
            };
            values.0[to.0 as usize] = result;
        };
        let exit = &routine.exits[exit.0 as usize];
        for &(slot, value) in &exit.saves {
            self.slots[frame + usize::from(slot)] = values.get(value);
        }
        self.exit = self.exit.or(exit.number);
        None
    }

    fn consume_fuel(&mut self, cost: i64) -> bool {
        self.fuel -= cost;
        self.fuel >= 0
    }
}
