//! One instruction, and what the passes may assume about it.

use cranelift_entity::entity_impl;
use hakmem_core::bytecode::{Op, OperandFormat};

use super::operation::{Domain, Meaning, Operation, find_opposite};
use super::properties::Properties;
use super::register::{Bank, Reg};

/// A jump target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);
entity_impl!(Label);

/// An index into [`Code::windows`](super::Code::windows).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowId(u32);
entity_impl!(WindowId);

/// An operand. Registers and immediates are in the fields that the VM has for them, but:
///
/// - a constant is two immediates, its halves, and an index only in the image;
/// - a divisor is its number among the [`Divisors`](crate::ir::divisors::Divisors);
/// - a label is always in field `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    Unused,
    Reg(Reg),
    Imm(i32),
    Label(Label),
    /// An operation with a window in each bank has this in field `b`, and the register for its
    /// result in field `a`.
    Window(WindowId),
    /// In field `a` of a call: so many results, in the registers from this one on.
    Results(u16, Reg),
}

/// The constant that has these low and high halves.
pub fn join_halves([low, high]: [i32; 2]) -> i64 {
    i64::from(high) << 32 | i64::from(low.cast_unsigned())
}

impl Arg {
    pub fn reg(self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn label(self) -> Option<Label> {
        if let Self::Label(label) = self { Some(label) } else { None }
    }

    pub fn index(index: u32) -> Self {
        Self::Imm(index.cast_signed())
    }
}

impl From<Reg> for Arg {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

/// What an instruction does besides writing its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, and the result depends on the operands alone.
    Pure,
    /// The same, but it may trap.
    Checked,
    /// The result also depends on this memory, and it may trap.
    Reads(Reg),
    Writes(Reg),
    /// Something that no later instruction's result depends on, but that must happen.
    Other,
}

impl Effect {
    /// The effect of an operation that touches no mutable memory.
    pub fn of_pure(op: Op) -> Self {
        if Properties::of(op).is_pure { Self::Pure } else { Self::Checked }
    }
}

/// Where an instruction comes from: a line, and 1 + the inlined call that it is in, or 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub line: u32,
    pub inlined: u32,
    /// The front end's number for the exact source range, or 0. The image does not hold it.
    pub span: u32,
    /// How a trap shows the instruction's index or key.
    pub operand_format: Option<OperandFormat>,
}

impl Site {
    pub const fn new(line: u32, inlined: u32, span: u32) -> Self {
        Self { line, inlined, span, operand_format: None }
    }
}

/// Ignores `span`, so that recording spans cannot change the image.
impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        (self.line, self.inlined, self.operand_format)
            == (other.line, other.inlined, other.operand_format)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instr {
    pub op: Op,
    pub args: [Arg; 3],
    pub effect: Effect,
    pub site: Site,
    /// Whether it is sure not to trap in the first iteration of the loop that it starts.
    pub is_guarded: bool,
}

impl Instr {
    #[inline]
    pub fn new(op: Op, given: &[Arg], effect: Effect, site: Site) -> Self {
        let arg = |field| given.get(field).copied().unwrap_or(Arg::Unused);
        Self { op, args: [arg(0), arg(1), arg(2)], effect, site, is_guarded: false }
    }

    #[inline]
    pub fn pure(op: Op, args: &[Arg], site: Site) -> Self {
        Self::new(op, args, Effect::of_pure(op), site)
    }

    pub fn constant(to: Arg, value: i64, site: Site) -> Self {
        let [low, high] = [value as i32, (value >> 32) as i32].map(Arg::Imm);
        Self::new(Op::LoadConstant, &[to, low, high], Effect::Pure, site)
    }

    pub fn copy(bank: Bank, to: Reg, from: Reg, site: Site) -> Self {
        Self::pure(bank.pick(Op::Move, Op::MoveRef), &[to.into(), from.into()], site)
    }

    pub fn jump(label: Label, site: Site) -> Self {
        Self::new(Op::Jump, &[Arg::Unused, Arg::Unused, Arg::Label(label)], Effect::Other, site)
    }

    /// The value that this loads, if it is a constant.
    pub fn loaded_constant(&self) -> Option<i64> {
        match (self.op, self.args) {
            (Op::LoadConstant, [_, Arg::Imm(low), Arg::Imm(high)]) => {
                Some(join_halves([low, high]))
            }
            _ => None,
        }
    }

    /// The register that this copies, if it is a move.
    pub fn copied(&self) -> Option<Reg> {
        self.args[1].reg().filter(|_| matches!(self.op, Op::Move | Op::MoveRef))
    }

    /// As [`copied`](Self::copied), or the register whose low half this copies.
    pub fn get_move_source(&self) -> Option<Reg> {
        self.copied().or(self.args[1].reg().filter(|_| self.op == Op::Move32))
    }

    #[inline]
    pub fn properties(&self) -> &'static Properties {
        Properties::of(self.op)
    }

    #[inline]
    pub fn meaning(&self) -> Option<Meaning> {
        Meaning::of(self.op)
    }

    #[inline]
    pub fn result(&self) -> Option<Reg> {
        self.args[0].reg().filter(|_| self.properties().writes_a)
    }

    /// Its [`result`](Self::result), or the several results of a call.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = Reg> + use<> {
        let numbers = match self.args[0] {
            Arg::Reg(Reg(only)) if self.properties().writes_a => only..only + 1,
            Arg::Results(count, Reg(first)) => first..first + u32::from(count),
            _ => 0..0,
        };
        numbers.map(Reg)
    }

    /// Visits the registers that it reads, besides those of its window.
    #[inline]
    pub fn for_each_read(&self, mut visit: impl FnMut(Reg)) {
        if let (Arg::Reg(reg), true) = (self.args[0], self.properties().reads_a) {
            visit(reg);
        }
        if let Arg::Reg(reg) = self.args[1] {
            visit(reg);
        }
        if let Arg::Reg(reg) = self.args[2] {
            visit(reg);
        }
    }

    /// How many of its operands read `reg`.
    pub fn count_reads(&self, reg: Reg) -> u32 {
        let mut count = 0;
        self.for_each_read(|read| count += u32::from(read == reg));
        count
    }

    /// Visits the registers and the memory that it may change.
    #[inline]
    pub fn for_each_write(&self, mut visit: impl FnMut(Reg)) {
        self.results().for_each(&mut visit);
        if let Effect::Writes(memory) = self.effect {
            visit(memory);
        }
        if self.properties().may_suspend {
            visit(Reg::HOST);
        }
    }

    #[inline]
    pub fn window(&self) -> Option<WindowId> {
        match self.args {
            [_, Arg::Window(window), _] | [.., Arg::Window(window)] => Some(window),
            _ => None,
        }
    }

    #[inline]
    pub fn target(&self) -> Option<Label> {
        self.args[2].label()
    }

    pub fn retarget(&mut self, label: Label) {
        self.args[2] = Arg::Label(label);
    }

    /// Code that does what this branch does, but goes on if it is taken and else to `label`.
    pub fn expand_inverted(self, label: Label) -> impl Iterator<Item = Self> {
        let (first, second) = match self.meaning() {
            Some(Meaning { operation: Operation::Loop, domain, .. }) => {
                let (step, exit) = self.split_loop(domain, label);
                (step, Some(exit))
            }
            Some(Meaning { operation: Operation::LoopThrough, domain, .. }) => {
                let (step, exit) = self.split_loop(domain, label);
                (exit, Some(step))
            }
            _ => (self.inverted(label).expect("every other branch has an opposite"), None),
        };
        [first].into_iter().chain(second)
    }

    /// The opcode that steps the counter of a loop instruction in `domain`.
    pub fn get_step_op(domain: Domain) -> Op {
        if domain == Domain::I64 { Op::AddImm } else { Op::AddImm32 }
    }

    /// The step of a loop instruction, and its test as a branch to `exit`.
    fn split_loop(self, domain: Domain, exit: Label) -> (Self, Self) {
        let [counter, limit, _] = self.args;
        let step =
            Self::pure(Self::get_step_op(domain), &[counter, counter, Arg::Imm(1)], self.site);
        let op = Operation::JumpIfLe.get_op(domain);
        (step, Self { op, args: [limit, counter, Arg::Label(exit)], ..self })
    }

    /// The branch that goes to `label` exactly when this one does not jump.
    #[inline]
    pub fn inverted(self, label: Label) -> Option<Self> {
        let ((op, is_swapped), [a, b, _]) = (find_opposite(self.op)?, self.args);
        let [a, b] = if is_swapped { [b, a] } else { [a, b] };
        Some(Self { op, args: [a, b, Arg::Label(label)], ..self })
    }
}
