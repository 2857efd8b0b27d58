//! What is known about registers and values at one point of a scan.
//!
//! Equal values get equal numbers, and that holds everywhere. What depends on the position in the
//! code is which register has which number. Every change to that is logged, so at a label the scan
//! can go back to the last point that all paths to it passed, and forget what they wrote since.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use cranelift_entity::EntityRef;
use foldhash::HashMap;
use hakmem_core::bytecode::Op;

use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Code, Node, Reg, Role, join_halves};

/// The most expressions that are remembered at once, so that their table stays in the cache. Only
/// a very long function has more, and rarely reuses the oldest.
const MAX_EXPRESSIONS: usize = 3500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number(NonZeroU32);

impl EntityRef for Number {
    #[inline]
    fn new(index: usize) -> Self {
        Self(NonZeroU32::new(index as u32).expect("row 0 of the value table is reserved"))
    }

    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize
    }
}

/// A value's number or an immediate. Its operation and its operand position say which.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Term(u32);

impl Term {
    pub fn value(self) -> Option<Number> {
        NonZeroU32::new(self.0).map(Number)
    }

    pub fn imm(self) -> i32 {
        self.0.cast_signed()
    }
}

/// An operation or a branch's condition, on values, and the state of the memory that it reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Expression {
    pub op: Op,
    pub operands: [Term; 2],
    memory: Option<Number>,
}

impl Hash for Expression {
    /// As one word, which takes one multiplication.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [Term(a), Term(b)] = self.operands;
        let words = [a, b, self.memory.map_or(0, |number| number.0.get()), self.op as u32];
        state.write_u128(words.iter().fold(0, |all, &word| all << 32 | u128::from(word)));
    }
}

/// What is known about a value on the current path.
#[derive(Clone, Copy)]
struct Facts {
    /// The register that its readers should use, if that still has it, and the node that chose it.
    holder: (Reg, u32),
    /// For a condition, that it does not hold.
    is_known_false: bool,
}

#[derive(Clone, Copy)]
struct Value {
    /// The expression that first had it.
    origin: Option<Expression>,
    facts: Facts,
}

impl Value {
    /// No value is ever found in [`Reg::HEAP`] but the state of the heap, which nothing reads.
    const UNKNOWN: Self =
        Self { origin: None, facts: Facts { holder: (Reg::HEAP, 0), is_known_false: false } };
}

/// A register's number. If the register has an epoch, it counts only while that has the one given.
#[derive(Clone, Copy, Default, PartialEq)]
struct Content {
    number: Option<Number>,
    epoch: Option<Number>,
}

enum Undo {
    Content(Reg, Content),
    Facts(Number, Facts),
}

#[derive(Default)]
pub struct ValueTable {
    /// The node that is being visited.
    pub at: u32,
    /// How many labels ahead have been jumped to. While none has, nothing will need undoing.
    pub pending_labels: u32,
    numbers: HashMap<Expression, Number>,
    values: Table<Number, Value>,
    contents: Table<Reg, (Content, Role)>,
    log: Vec<(u32, Undo)>,
    /// Labels passed, each with the last node that every path to it went through.
    joins: Vec<(u32, u32)>,
}

impl ValueTable {
    pub fn start(&mut self, code: &Code) {
        self.numbers.clear();
        self.values.reset(1, Value::UNKNOWN);
        self.contents.reset_from(code.registers.values().map(|r| (Content::default(), r.role)));
    }

    /// Meets the paths that reach the current label, which leave from nodes `first` to `last`.
    pub fn join(&mut self, nodes: &[Node], first: u32, last: u32) {
        let mut fork = first;
        while let Some((_, earlier)) = self.joins.pop_if(|&mut (label, _)| label > fork) {
            fork = fork.min(earlier);
        }
        self.joins.push((self.at, fork));
        while let Some((_, undo)) = self.log.pop_if(|&mut (at, _)| at > fork) {
            match undo {
                Undo::Content(reg, content) => self.contents[reg].0 = content,
                Undo::Facts(number, facts) => self.values[number].facts = facts,
            }
        }
        self.pending_labels -= 1;
        if self.pending_labels == 0 {
            self.log.clear();
            self.joins.clear();
        }
        self.forget_writes(nodes, fork, last);
    }

    /// Forgets what the nodes from `first` to `last` write, and the rest of any loop that they
    /// enter, which may run before they do.
    pub fn forget_writes(&mut self, nodes: &[Node], first: u32, last: u32) {
        let mut entered = 0_u32;
        for (at, node) in (first..).zip(&nodes[first as usize..]) {
            match node {
                _ if at > last && entered == 0 => break,
                Node::Instr(instr) => instr.for_each_write(|reg| self.forget(reg)),
                Node::EnterLoop => {
                    entered += 1;
                    self.forget(Reg::HOST);
                }
                Node::LeaveLoop => entered = entered.saturating_sub(1),
                _ => {}
            }
        }
    }

    #[inline]
    fn log_undo(&mut self, at: u32, undo: Undo) {
        if self.pending_labels > 0 {
            self.log.push((at, undo));
        }
    }

    #[inline]
    pub fn forget(&mut self, reg: Reg) {
        let old = std::mem::take(&mut self.contents[reg].0);
        if old.number.is_some() {
            self.log_undo(self.at, Undo::Content(reg, old));
        }
    }

    /// Notes that `reg` now has this value.
    #[inline]
    pub fn set(&mut self, reg: Reg, number: Number) {
        let epoch = self.contents[reg].1.epoch().map(|epoch| self.number_of(epoch));
        let content = Content { number: Some(number), epoch };
        let old = std::mem::replace(&mut self.contents[reg].0, content);
        self.log_undo(self.at, Undo::Content(reg, old));
    }

    #[inline]
    pub fn known(&self, reg: Reg) -> Option<Number> {
        let Content { number, epoch } = self.contents[reg].0;
        let is_current = |of: Reg| self.contents[of].0.number == epoch;
        number.filter(|_| epoch.is_none() || is_current(Reg::HEAP) || is_current(Reg::HOST))
    }

    #[inline]
    pub fn number_of(&mut self, reg: Reg) -> Number {
        self.known(reg).unwrap_or_else(|| self.assign_new_number(reg))
    }

    #[inline(never)]
    fn assign_new_number(&mut self, reg: Reg) -> Number {
        let number = new_value(&mut self.values, None);
        self.set(reg, number);
        number
    }

    #[inline]
    pub fn term(&mut self, operand: Arg) -> Term {
        Term(match operand {
            Arg::Reg(reg) => self.number_of(reg).0.get(),
            Arg::Imm(value) => value.cast_unsigned(),
            _ => 0,
        })
    }

    #[inline]
    pub fn expression(&mut self, op: Op, [a, b]: [Arg; 2], memory: Option<Reg>) -> Expression {
        let operands = [self.term(a), self.term(b)];
        Expression { op, operands, memory: memory.map(|memory| self.number_of(memory)) }
    }

    pub fn evaluate(&mut self, expression: Expression) -> Number {
        self.evict_if_full();
        *self
            .numbers
            .entry(expression)
            .or_insert_with(|| new_value(&mut self.values, Some(expression)))
    }

    pub fn equate(&mut self, expression: Expression, number: Number) {
        self.evict_if_full();
        self.numbers.insert(expression, number);
    }

    fn evict_if_full(&mut self) {
        if self.numbers.len() >= MAX_EXPRESSIONS {
            self.numbers.clear();
        }
    }

    /// How a value was computed.
    pub fn origin(&self, number: Number) -> Option<Expression> {
        self.values[number].origin
    }

    #[inline]
    pub fn constant(&self, number: Number) -> Option<i64> {
        match self.values[number].origin {
            Some(Expression { op: Op::LoadConstant, operands, .. }) => {
                Some(join_halves(operands.map(Term::imm)))
            }
            _ => None,
        }
    }

    /// A register that has the value, and the node since which it is read for it.
    #[inline]
    pub fn holder(&self, number: Number) -> Option<(Reg, u32)> {
        Some(self.values[number].facts.holder).filter(|&(reg, _)| self.known(reg) == Some(number))
    }

    #[inline]
    pub fn hold(&mut self, number: Number, reg: Reg) {
        // A call destroys its arguments.
        if !matches!(self.contents[reg].1, Role::Argument | Role::ReturnValue(_)) {
            self.log_undo(self.at, Undo::Facts(number, self.values[number].facts));
            self.values[number].facts.holder = (reg, self.at);
        }
    }

    /// The number of the condition under which a branch is taken.
    pub fn condition(&mut self, op: Op, [a, b, _]: [Arg; 3]) -> Number {
        let expression = self.expression(op, [a, b], None);
        self.evaluate(expression)
    }

    pub fn is_known_false(&self, condition: Number) -> bool {
        self.values[condition].facts.is_known_false
    }

    /// Notes that a condition is false after the current node, but not where that jumps to.
    pub fn assume_false(&mut self, condition: Number) {
        self.log_undo(self.at + 1, Undo::Facts(condition, self.values[condition].facts));
        self.values[condition].facts.is_known_false = true;
    }
}

#[inline]
fn new_value(values: &mut Table<Number, Value>, origin: Option<Expression>) -> Number {
    values.push(Value { origin, ..Value::UNKNOWN })
}
