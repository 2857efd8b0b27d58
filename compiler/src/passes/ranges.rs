//! Range analysis: an interval for each operand of each instruction.
//!
//! Each register has a *hull*, which holds every value that it is ever given, and may have a tighter
//! *fact* from a write, a branch or a check that dominates the current node. A fact lasts until the
//! register is written or a path that bypassed it joins. Only the hulls need a fixed point, and
//! widening reaches one in a bounded number of scans, so the time is linear.

use foldhash::HashMap;

use super::interval::Interval;
use super::transfer::{self, Check, Outcome};
use crate::ir::divisors::Divisors;
use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Code, Domain, Instr, Label, Node, Reg, Role};

/// The scans after which hulls that still grow are given up.
const MAX_SCANS: usize = 12;

/// What the analysis has proved about one instruction that may run.
pub struct Proof {
    pub operands: [Interval; 3],
    pub outcome: Outcome,
    /// For a branch, whether it is taken, if that is always the same.
    pub is_taken: Option<bool>,
}

#[derive(Clone, Copy)]
struct Fact {
    interval: Interval,
    /// The fact holds while the register has this version.
    version: u32,
}

#[derive(Clone, Copy)]
struct RegisterState {
    hull: Interval,
    fact: Fact,
    /// Changes wherever the register may have been written.
    version: u32,
    /// Whether the host may change the register while the VM is suspended.
    is_volatile: bool,
}

/// The jumps so far to a label ahead.
struct IncomingJumps {
    first: usize,
    /// What the branch implies about its operands, if it is the only one.
    implied: [Option<(Reg, Interval)>; 2],
}

#[derive(Default)]
pub struct Ranges {
    registers: Table<Reg, RegisterState>,
    label_positions: Table<Label, usize>,
    pending: HashMap<Label, IncomingJumps>,
    /// The facts that were replaced since the first pending jump, and where.
    undo_log: Vec<(usize, Reg, Fact)>,
    /// The position of the current node.
    at: usize,
    should_widen: bool,
    has_grown: bool,
}

impl Ranges {
    /// Passes each instruction that may run to `visit`, with its position. `visit` may replace it.
    pub fn analyse(
        &mut self,
        code: &mut Code,
        divisors: &Divisors,
        visit: impl FnMut(usize, &mut Node, Proof),
    ) {
        code.locate_labels(&mut self.label_positions);
        self.registers.reset_from(code.registers.values().map(|register| {
            let is_volatile = matches!(register.role, Role::Global { mutable: true, .. });
            let is_unknown = matches!(register.role, Role::Parameter(_) | Role::Global { .. });
            let hull = if is_unknown { Interval::FULL } else { Interval::EMPTY };
            RegisterState {
                hull,
                fact: Fact { interval: hull, version: 0 },
                version: 0,
                is_volatile,
            }
        }));
        self.should_widen = false;
        let code_has_loops = code.has_loops;
        let mut has_settled = |_| {
            self.scan(code, divisors, |_, _, _| {});
            self.should_widen = true;
            !self.has_grown
        };
        // Without a loop, every write comes before the reads that see it.
        if code_has_loops && !(0..MAX_SCANS).any(&mut has_settled) {
            self.registers.values_mut().for_each(|state| state.hull = Interval::FULL);
        }
        self.scan(code, divisors, visit);
    }

    fn scan(
        &mut self,
        code: &mut Code,
        divisors: &Divisors,
        mut visit: impl FnMut(usize, &mut Node, Proof),
    ) {
        self.registers.values_mut().for_each(|state| state.version += 1);
        self.has_grown = false;
        let mut falls_through = true;
        for at in 0..code.nodes.len() {
            self.at = at;
            match code.nodes[at] {
                Node::Instr(instr) => {
                    falls_through = !instr.properties().is_final;
                    if let Some(proof) = self.step(&instr, divisors) {
                        visit(at, &mut code.nodes[at], proof);
                    }
                }
                Node::Label(label) => self.join(label, std::mem::replace(&mut falls_through, true)),
                Node::EnterLoop => self.enter_loop(code.loop_at(at)),
                _ => {}
            }
        }
    }

    fn get_interval(&self, reg: Reg) -> Interval {
        let RegisterState { hull, fact, version, .. } = self.registers[reg];
        if fact.version == version { fact.interval } else { hull }
    }

    fn set_fact(&mut self, reg: Reg, interval: Interval) {
        let state = &mut self.registers[reg];
        if state.is_volatile {
            return;
        }
        let replaced =
            std::mem::replace(&mut state.fact, Fact { interval, version: state.version });
        if !self.pending.is_empty() {
            self.undo_log.push((self.at, reg, replaced));
        }
    }

    fn write(&mut self, reg: Reg, interval: Interval) {
        let state = &mut self.registers[reg];
        if !interval.is_within(state.hull) {
            let grow = if self.should_widen { Interval::widen } else { Interval::union };
            (state.hull, self.has_grown) = (grow(state.hull, interval), true);
        }
        state.version += 1;
        self.set_fact(reg, interval);
    }

    /// The fact that follows when `operand`, read in `domain`, is in `interval`. There is none if
    /// that read may see only a part of the register's value.
    fn restrict(
        &self,
        operand: Arg,
        domain: Domain,
        interval: Interval,
    ) -> Option<(Reg, Interval)> {
        let (reg, known) = operand.reg().map(|reg| (reg, self.get_interval(reg)))?;
        known.is_within(Interval::from_domain(domain)).then(|| (reg, known.intersect(interval)))
    }

    fn assume(&mut self, facts: impl IntoIterator<Item = Option<(Reg, Interval)>>) {
        facts.into_iter().flatten().for_each(|(reg, interval)| self.set_fact(reg, interval));
    }

    fn get_operands(&self, instr: &Instr, divisors: &Divisors) -> [Interval; 3] {
        std::array::from_fn(|field| match instr.args[field] {
            Arg::Reg(reg) if field > 0 || instr.properties().reads_a => self.get_interval(reg),
            _ => {
                divisors.get_immediate(instr, field).map_or(Interval::FULL, Interval::from_constant)
            }
        })
    }

    /// Applies `instr` to the state. Returns `None` if no run reaches it.
    fn step(&mut self, instr: &Instr, divisors: &Divisors) -> Option<Proof> {
        let operands = self.get_operands(instr, divisors);
        let is_reachable = !operands.iter().any(|operand| operand.is_empty());
        let is_taken = instr.target().and_then(|label| self.follow_jump(instr, label, divisors));
        if let Some(Check { field, domain, allowed }) =
            Check::find_assertion(instr).or_else(|| Check::find_bounds_check(instr.op))
        {
            self.assume([self.restrict(instr.args[field], domain, allowed)]);
        }
        let mut outcome = Outcome::from(Interval::EMPTY);
        if let Some(result) = instr.result() {
            if is_reachable {
                outcome = transfer::evaluate(instr, operands);
            }
            self.write(result, outcome.result);
        } else {
            instr.results().for_each(|result| self.write(result, Interval::FULL));
        }
        is_reachable.then_some(Proof { operands, outcome, is_taken })
    }

    /// The facts that hold where `branch` is taken, and whether it can be.
    fn assume_taken(
        &self,
        branch: &Instr,
        divisors: &Divisors,
    ) -> ([Option<(Reg, Interval)>; 2], bool) {
        let [a, b, _] = self.get_operands(branch, divisors);
        let Some((meaning, intervals)) =
            branch.meaning().and_then(|it| Some((it, transfer::assume_taken(it, [a, b])?)))
        else {
            return ([None; 2], true);
        };
        let facts = [0, 1].map(|i| self.restrict(branch.args[i], meaning.domain, intervals[i]));
        (facts, !intervals.iter().any(|interval| interval.is_empty()))
    }

    /// Returns whether the branch is taken, if that is known.
    fn follow_jump(&mut self, instr: &Instr, label: Label, divisors: &Divisors) -> Option<bool> {
        let (implied, can_jump) = self.assume_taken(instr, divisors);
        if self.label_positions[label] > self.at {
            self.pending
                .entry(label)
                .and_modify(|jumps| jumps.implied = [None; 2])
                .or_insert(IncomingJumps { first: self.at, implied });
        }
        let (implied, can_fall_through) = self.assume_taken(&instr.inverted(label)?, divisors);
        self.assume(implied);
        (can_jump != can_fall_through).then_some(can_jump)
    }

    fn join(&mut self, label: Label, falls_through: bool) {
        let Some(IncomingJumps { first, implied }) = self.pending.remove(&label) else { return };
        while let Some((_, reg, fact)) = self.undo_log.pop_if(|&mut (at, ..)| at >= first) {
            self.registers[reg].fact = fact;
        }
        if self.pending.is_empty() {
            self.undo_log.clear();
        }
        if !falls_through {
            self.assume(implied);
        }
    }

    /// Forgets the facts about what the loop writes, and bounds its counter if it has one.
    fn enter_loop(&mut self, nodes: &[Node]) {
        let counted = nodes.last().and_then(Node::instr).and_then(|last| {
            let ([Arg::Reg(counter), Arg::Reg(limit), _], true) =
                (last.args, last.properties().is_counted_loop)
            else {
                return None;
            };
            Some((
                last.meaning()?,
                counter,
                limit,
                self.get_interval(counter),
                self.registers[counter].version,
            ))
        });
        for result in nodes.iter().filter_map(Node::instr).flat_map(Instr::results) {
            self.registers[result].version += 1;
        }
        // The version has advanced once for each write.
        if let Some((meaning, counter, limit, entry, version)) = counted
            && self.registers[counter].version == version + 1
        {
            let limit = self.get_interval(limit);
            self.set_fact(counter, transfer::evaluate_counter(meaning, entry, limit));
        }
    }
}
