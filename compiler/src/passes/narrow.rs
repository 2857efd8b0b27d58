//! Replaces 64-bit operations with 32-bit ones, which take a microcontroller fewer instructions.
//!
//! Range analysis finds the instructions whose 32-bit form computes the same low half. That form
//! leaves the high half of its result unspecified, so it is used only if no reader needs it. A
//! reader outside the loop that writes the value does not count: the value is extended there.

use hakmem_core::bytecode::{Op, OperandFormat};

use super::checks::find_replacement;
use super::counters::is_step;
use super::interval::Interval;
use super::ranges::{Proof, Ranges};
use super::transfer::Check;
use crate::ir::divisors::Divisors;
use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Bank, Code, Domain, Effect, Instr, Meaning, Node, Operation, Reg, Role};

/// The scans after which a mark that still spreads is given up, and no result is narrowed.
const MAX_SCANS: usize = 16;

/// What the intervals of one instruction allow.
#[derive(Clone, Copy, Default)]
struct Plan {
    /// The 32-bit opcode, and its immediate if it has one.
    narrow_form: Option<(Op, u16)>,
    /// For each operand, the 32-bit domain from which its high half can be restored.
    operand_domains: [Option<Domain>; 3],
    /// Whether its index may be negative, and fits an `i32`.
    has_signed_index: bool,
}

#[derive(Clone, Copy, Default)]
struct RegisterState {
    /// The most loops around any instruction that writes it.
    write_depth: u16,
    /// Whether a `while` loop may count with it.
    is_counter: bool,
    needs_high_half: bool,
    /// Whether narrowing makes its high half invalid. Only a function with loops computes this.
    is_truncated: bool,
    /// Whether it is the result of a `ToIndex` that has become a copy of a signed index.
    is_signed_index: bool,
}

#[derive(Default)]
pub struct Narrower {
    ranges: Ranges,
    /// By position.
    plans: Vec<Plan>,
    registers: Table<Reg, RegisterState>,
}

/// Visits each node's position and the number of loops around it.
fn with_depths(
    nodes: impl Iterator<Item = (usize, Node)>,
) -> impl Iterator<Item = (usize, Instr, u16)> {
    // In a backward scan, the count is negative.
    let mut depth = 0_i16;
    nodes.filter_map(move |(at, node)| {
        match node {
            Node::EnterLoop => depth += 1,
            Node::LeaveLoop => depth -= 1,
            _ => {}
        }
        node.instr().map(|instr| (at, *instr, depth.unsigned_abs()))
    })
}

impl Narrower {
    /// Returns whether it has changed the code, which may then have tombstones and redundant moves.
    pub fn narrow(&mut self, code: &mut Code, divisors: &Divisors) -> bool {
        let has_replaced = self.plan(code, divisors);
        self.survey_registers(code);
        // Even with no loop, one scan is not enough: a read of a register can rule out the narrow
        // form of a later assignment to it, whose operands are then read whole.
        if !(0..MAX_SCANS).any(|_| !self.spread_demand(code))
            || code.has_loops && !(0..MAX_SCANS).any(|_| !self.spread_truncation(code))
        {
            self.registers
                .values_mut()
                .for_each(|state| (state.needs_high_half, state.is_truncated) = (true, false));
        }
        self.rewrite(code) | has_replaced
    }

    /// Simplifies each instruction by its intervals, and plans its narrowing. Returns whether it has
    /// replaced any.
    fn plan(&mut self, code: &mut Code, divisors: &Divisors) -> bool {
        let mut has_replaced = false;
        self.plans.reset(code.nodes.len(), Plan::default());
        self.ranges.analyse(code, divisors, |at, node, mut proof| {
            if let Some(simpler) = node.instr().and_then(|instr| find_replacement(instr, &proof)) {
                (*node, has_replaced) = (simpler, true);
                if let Some(value) = node.instr().and_then(|it| divisors.get_immediate(it, 2)) {
                    proof.operands[2] = Interval::from_constant(value);
                }
            }
            let Node::Instr(instr) = node else { return };
            if proof.outcome.cannot_trap && instr.effect == Effect::Checked {
                (instr.effect, has_replaced) = (Effect::Pure, true);
            }
            let index = get_index_interval(instr, &proof);
            self.plans[at] = Plan {
                has_signed_index: index.min < 0 && index.is_within(Interval::I32),
                narrow_form: find_narrow_form(instr, &proof),
                operand_domains: proof.operands.map(Interval::find_narrow_domain),
            };
        });
        has_replaced
    }

    fn survey_registers(&mut self, code: &Code) {
        self.registers.reset_from(code.registers.values().map(|register| RegisterState {
            needs_high_half: !matches!(register.role, Role::Local | Role::Parameter(_)),
            ..RegisterState::default()
        }));
        for (_, instr, depth) in with_depths(code.nodes.iter().copied().enumerate()) {
            if let Some(result) = instr.result() {
                let state = &mut self.registers[result];
                state.write_depth = state.write_depth.max(depth);
                state.is_counter |= is_step(&instr, result.into(), Domain::I64);
            }
        }
    }

    /// The planned form of `instr`, unless the demand so far rules it out.
    fn select_form(&self, at: usize, instr: &Instr) -> Option<(Op, u16)> {
        let (op, immediate) = self.plans[at].narrow_form?;
        let is_wide = |reg: Reg| self.registers[reg].needs_high_half;
        let is_ruled_out = match instr.result() {
            Some(result) => (op == Op::Move || op.is_narrow(0)) && is_wide(result),
            // A counter's step and test must have one width to become a loop instruction.
            None => {
                let mut operands = instr.args.iter().filter_map(|arg| arg.reg());
                instr.target().is_some()
                    && operands.any(|reg| self.registers[reg].is_counter && is_wide(reg))
            }
        };
        (!is_ruled_out).then_some((op, immediate))
    }

    /// The field and the register of each operand whose high half `instr` reads, in its `form`.
    fn find_wide_reads(
        instr: Instr,
        form: Option<(Op, u16)>,
    ) -> impl Iterator<Item = (usize, Reg)> {
        let fields = usize::from(!instr.properties().reads_a)..3;
        fields.filter_map(move |field| {
            let is_narrow = match form {
                Some((op, _)) => op == Op::Move || op.is_narrow(field),
                None => instr.op.is_narrow(field),
            };
            Some((field, instr.args[field].reg().filter(|_| !is_narrow)?))
        })
    }

    /// Marks the registers whose high half is read. Returns whether there are new ones.
    fn spread_demand(&mut self, code: &Code) -> bool {
        let mut has_spread = false;
        for (at, instr, depth) in with_depths(code.nodes.iter().copied().enumerate().rev()) {
            for (field, reg) in Self::find_wide_reads(instr, self.select_form(at, &instr)) {
                let state = &mut self.registers[reg];
                let can_extend = depth < state.write_depth
                    && self.plans[at].operand_domains[field].is_some()
                    && (field > 0 || instr.result().is_none());
                has_spread |= !can_extend && !std::mem::replace(&mut state.needs_high_half, true);
            }
        }
        has_spread
    }

    /// Marks the registers that lose their high half. Returns whether there are new ones.
    fn spread_truncation(&mut self, code: &Code) -> bool {
        let mut has_spread = false;
        for (at, node) in code.nodes.iter().enumerate() {
            if let Node::Instr(instr) = node
                && let Some(((op, _), result)) = self.select_form(at, instr).zip(instr.result())
                && match instr.copied() {
                    Some(source) => self.registers[source].is_truncated,
                    None => op == Op::Move || op.is_narrow(0),
                }
            {
                has_spread |= !std::mem::replace(&mut self.registers[result].is_truncated, true);
            }
        }
        has_spread
    }

    /// Records in `instr` whether a trap must show its 32-bit index as signed.
    fn record_index_format(&mut self, instr: &mut Instr, narrows_signed_index: bool) {
        if let Some(check) = Check::find_bounds_check(instr.op)
            && let Some(index) = instr.args[check.field].reg()
            && (narrows_signed_index || self.registers[index].is_signed_index)
        {
            instr.site.operand_format = Some(OperandFormat::SignedIndex);
        }
        if let Some(result) = instr.result() {
            self.registers[result].is_signed_index =
                instr.op == Op::ToIndex && narrows_signed_index;
        }
    }

    /// Returns whether it has narrowed anything.
    fn rewrite(&mut self, code: &mut Code) -> bool {
        let mut has_narrowed = false;
        for at in 0..code.nodes.len() {
            let Node::Instr(mut instr) = code.nodes[at] else { continue };
            let form = self.select_form(at, &instr);
            self.record_index_format(&mut instr, form.is_some() && self.plans[at].has_signed_index);
            for (field, reg) in Self::find_wide_reads(instr, form) {
                if self.registers[reg].is_truncated {
                    let is_signed = self.plans[at].operand_domains[field] == Some(Domain::I32);
                    let op = if is_signed { Op::ExtendI32 } else { Op::ExtendU32 };
                    instr.args[field] = code.register(Bank::Scalar, Role::Local).into();
                    let extension = Instr::pure(op, &[instr.args[field], reg.into()], instr.site);
                    code.insertions.before(at, Node::Instr(extension));
                }
            }
            if let Some((op, immediate)) = form.filter(|&(op, _)| op != instr.op) {
                let immediates = instr.args.iter_mut().filter(|arg| matches!(arg, Arg::Imm(_)));
                immediates.for_each(|arg| *arg = Arg::Imm(immediate.into()));
                (instr.op, has_narrowed) = (op, true);
            }
            // A truncation has only stopped the demand for a high half, and is now a plain copy.
            if instr.op == Op::Move32 {
                (instr.op, has_narrowed) = (Op::Move, true);
            }
            code.nodes[at] = Node::Instr(instr);
        }
        code.commit() | has_narrowed
    }
}

/// The interval of the index of an element access, or of the source of any other instruction.
fn get_index_interval(instr: &Instr, proof: &Proof) -> Interval {
    proof.operands[Check::find_bounds_check(instr.op).map_or(1, |check| check.field)]
}

/// The opcode that does what `instr` does, as far as low halves go, and its immediate.
fn find_narrow_form(instr: &Instr, proof: &Proof) -> Option<(Op, u16)> {
    let [_, source, stored] = proof.operands;
    if let Some(meaning) = instr.meaning() {
        return find_narrow_arithmetic(instr, meaning, proof);
    }
    // A negative `i32`, read as a `u32`, is beyond every length and every shift count.
    let index = get_index_interval(instr, proof);
    let op = match instr.op {
        Op::Move | Op::ExtendI32 | Op::ExtendU32 => Op::Move,
        Op::IntToFloat if source.is_within(Interval::I32) => Op::I32ToF64,
        Op::I64ToF32 if source.is_within(Interval::I32) => Op::I32ToF32,
        _ if index.find_narrow_domain().is_none() => return None,
        Op::ToIndex => Op::Move,
        Op::Get => Op::Load64,
        Op::Set => Op::Store64,
        Op::GetRef => Op::LoadRef,
        Op::SetRef => Op::StoreRef,
        Op::GetByte => Op::LoadU8,
        Op::SetByte if stored.is_within(Interval::unsigned(8)) => Op::Store8,
        _ => return None,
    };
    Some((op, 0))
}

fn find_narrow_arithmetic(instr: &Instr, meaning: Meaning, proof: &Proof) -> Option<(Op, u16)> {
    use Operation::*;
    let Meaning { operation, domain, has_immediate } = meaning;
    let [a, b, c] = proof.operands;
    let [left, right] = if instr.target().is_some() { [a, b] } else { [b, c] };
    let is_short_count = right.is_within(Interval::unsigned(5));
    let narrow_domain = match (operation, domain) {
        (Shr, Domain::U64) if is_short_count && left.is_within(Interval::U32) => Domain::U32,
        _ if domain != Domain::I64 => return None,
        (Add | Sub | Mul, _) if instr.effect == Effect::Pure => Domain::I32,
        (WrappingAdd | WrappingSub | WrappingMul | And | Or | Xor, _) => Domain::I32,
        (JumpIfMask | JumpUnlessMask, _) => Domain::I32,
        (Shl, _) if is_short_count => Domain::I32,
        (Shr, _) if is_short_count => left.find_narrow_domain()?,
        // `i32::MIN / -1` fits only the wide type.
        (Div | Rem, _) if left.min > Interval::I32.min => left.union(right).find_narrow_domain()?,
        (Min | Max | Eq | Ne | Lt | Le, _)
        | (JumpIfEq | JumpIfNe | JumpIfLt | JumpIfLe | JumpIfGe, _) => {
            left.union(right).find_narrow_domain()?
        }
        (Loop | LoopThrough, _) => {
            left.union(right).union(proof.outcome.result).find_narrow_domain()?
        }
        _ => return None,
    };
    let operation = operation.to_wrapping();
    if !has_immediate {
        return Some((operation.find_op(narrow_domain)?, 0));
    }
    let (op, immediate) = operation.find_immediate_form(narrow_domain, right.min.into())?;
    Some((op, immediate as u16))
}
