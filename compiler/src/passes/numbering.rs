//! Value numbering: propagates copies and constants, reuses what has already been computed, and
//! drops tests whose outcome an earlier one has determined.

use hakmem_core::bytecode::Op;

use super::refine::refine;
use super::simplify::simplify;
use super::value_table::{Number, ValueTable};
use crate::ir::divisors::Divisors;
use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Code, Effect, Instr, Label, Node, Reg};

/// How many nodes later a result may be reused, which bounds the slots that reuse keeps live.
const MAX_DISTANCE: u32 = 500;

/// The jumps so far to a label.
#[derive(Clone, Copy)]
enum IncomingJumps {
    None,
    Some {
        first: u32,
        last: u32,
        /// A condition that is false on all of them.
        ruled_out: Option<Number>,
    },
    /// The scan is past it, so any more are jumps back.
    Passed,
}

#[derive(Default)]
pub struct Numbering {
    known: ValueTable,
    incoming_jumps: Table<Label, IncomingJumps>,
}

impl Numbering {
    /// Returns whether it has removed an instruction, which leaves a tombstone, or resolved a
    /// branch.
    pub fn number(&mut self, code: &mut Code, divisors: &mut Divisors) -> bool {
        self.known.start(code);
        self.incoming_jumps.reset(code.labels, IncomingJumps::None);
        let mut nodes = std::mem::take(&mut code.nodes);
        let (mut reachable, mut is_untidy) = (true, false);
        for at in 0..nodes.len() as u32 {
            self.known.at = at;
            match &mut nodes[at as usize] {
                Node::Instr(instr) => {
                    let was_final = instr.properties().is_final;
                    if reachable && self.visit(code, instr, divisors) {
                        reachable = !instr.properties().is_final;
                        is_untidy |= !reachable && !was_final;
                    } else {
                        (nodes[at as usize], is_untidy) = (Node::Removed, true);
                    }
                }
                &mut Node::Label(label) => {
                    let incoming_jumps =
                        std::mem::replace(&mut self.incoming_jumps[label], IncomingJumps::Passed);
                    if let IncomingJumps::Some { first, last, ruled_out } = incoming_jumps {
                        self.known.join(&nodes, first, if reachable { at } else { last });
                        if let Some(condition) = ruled_out.filter(|_| !reachable) {
                            self.known.assume_false(condition);
                        }
                        reachable = true;
                    }
                }
                Node::EnterLoop => self.known.forget_writes(&nodes, at, at),
                _ => {}
            }
        }
        code.nodes = nodes;
        is_untidy
    }

    /// Improves an instruction, and returns whether it is still needed.
    fn visit(&mut self, code: &Code, instr: &mut Instr, divisors: &mut Divisors) -> bool {
        let reads_only = !instr.properties().writes_a;
        let [a, b, c] = &mut instr.args;
        let a = if reads_only { self.propagate_copy(a) } else { None };
        let constants = [a, self.propagate_copy(b), self.propagate_copy(c)];
        if constants != [None; 3] {
            let Some(simpler) = simplify(*instr, constants, divisors) else { return false };
            *instr = simpler;
        }
        refine(&mut self.known, instr, divisors);

        if instr.properties().may_suspend {
            self.known.forget(Reg::HOST);
        }
        match (instr.result(), instr.effect) {
            (Some(to), Effect::Pure | Effect::Checked | Effect::Reads(_)) => {
                self.visit_pure(code, instr, to)
            }
            _ if instr.op == Op::AssertSome => {
                let is_none = self.known.condition(Op::JumpIfNone, instr.args);
                let is_needed = !self.known.is_known_false(is_none);
                self.known.assume_false(is_none);
                is_needed
            }
            _ => {
                instr.for_each_write(|reg| self.known.forget(reg));
                if let Effect::Writes(memory) = instr.effect {
                    self.record_store(instr, memory);
                }
                instr.target().is_none_or(|label| self.follow_jump(instr, label))
            }
        }
    }

    /// Makes an operand read its value's holder. Returns the value, if it is a constant.
    #[inline(always)]
    fn propagate_copy(&mut self, operand: &mut Arg) -> Option<i64> {
        let Arg::Reg(reg) = operand else { return None };
        let number = self.known.number_of(*reg);
        match self.known.holder(number) {
            Some((holder, _)) => *reg = holder,
            None => self.known.hold(number, *reg),
        }
        self.known.constant(number)
    }

    fn follow_jump(&mut self, instr: &mut Instr, label: Label) -> bool {
        let (mut taken, mut ruled_out) = (None, None);
        if let Some(opposite) = instr.inverted(label) {
            let condition = self.known.condition(instr.op, instr.args);
            if self.known.is_known_false(condition) {
                return false;
            }
            let not_taken = self.known.condition(opposite.op, opposite.args);
            if self.known.is_known_false(not_taken) {
                *instr = Instr::jump(label, instr.site);
            }
            (taken, ruled_out) = (Some(condition), Some(not_taken));
        }
        let at = self.known.at;
        self.incoming_jumps[label] = match self.incoming_jumps[label] {
            IncomingJumps::None => {
                self.known.pending_labels += 1;
                IncomingJumps::Some { first: at, last: at, ruled_out }
            }
            IncomingJumps::Some { first, .. } => {
                IncomingJumps::Some { first, last: at, ruled_out: None }
            }
            IncomingJumps::Passed => IncomingJumps::Passed,
        };
        taken.into_iter().for_each(|condition| self.known.assume_false(condition));
        true
    }

    fn visit_pure(&mut self, code: &Code, instr: &mut Instr, to: Reg) -> bool {
        let (known, copied) = (&mut self.known, instr.copied());
        let number = match copied {
            Some(from) => known.number_of(from),
            None => {
                let memory =
                    if let Effect::Reads(memory) = instr.effect { Some(memory) } else { None };
                let expression = known.expression(instr.op, [instr.args[1], instr.args[2]], memory);
                known.evaluate(expression)
            }
        };
        if known.known(to) == Some(number) {
            return false;
        }
        let is_near =
            |&(_, since): &(Reg, u32)| copied.is_some() || known.at - since < MAX_DISTANCE;
        let holder = known.holder(number).filter(is_near);
        match (known.constant(number), holder) {
            // A load is as quick as a move, and does not extend the other register's lifetime.
            (Some(value), _) => *instr = Instr::constant(to.into(), value, instr.site),
            (None, Some((holder, _))) if instr.op != Op::LoadNone => {
                *instr = Instr::copy(code[to].bank, to, holder, instr.site);
            }
            _ => {}
        }
        known.set(to, number);
        if holder.is_none() {
            known.hold(number, to);
        }
        true
    }

    /// Notes that reading back what `instr` stored gives the same value.
    fn record_store(&mut self, instr: &Instr, memory: Reg) {
        let [a, b, c] = instr.args;
        let (load, operands, value) = match instr.op {
            Op::SetGlobal => (Op::GetGlobal, [b, c], a),
            Op::SetRefGlobal => (Op::GetRefGlobal, [b, c], a),
            Op::SetField => (Op::GetField, [a, b], c),
            Op::SetRefField => (Op::GetRefField, [a, b], c),
            Op::Set => (Op::Get, [a, b], c),
            Op::SetRef => (Op::GetRef, [a, b], c),
            Op::IntMapSet => (Op::IntMapGet, [a, b], c),
            Op::StrMapSet => (Op::StrMapGet, [a, b], c),
            Op::IntMapSetRef => (Op::IntMapGetRef, [a, b], c),
            Op::StrMapSetRef => (Op::StrMapGetRef, [a, b], c),
            Op::Store32 => (Op::Load32, [a, b], c),
            _ => return,
        };
        if let Arg::Reg(value) = value {
            let expression = self.known.expression(load, operands, Some(memory));
            let number = self.known.number_of(value);
            self.known.equate(expression, number);
        }
    }
}
