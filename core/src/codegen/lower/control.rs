//! Jumps, join points and side exits.

use super::flow::Slots;
use super::output::{Reason, SideExit};
use super::state::{Lowering, Predecessor};
use crate::bytecode::{Instruction, Op};
use crate::codegen::fallible::collect;
use crate::codegen::ir::{Comparison, Condition, Exit, ExitId, Label, Operand, Step};
use core::ops::Range;

impl Lowering<'_> {
    /// A new exit to `position`. `exact` are the slots that the interpreter will need, of which
    /// `in_memory` are there already.
    pub(super) fn exit(
        &mut self,
        position: u32,
        reason: Reason,
        exact: Slots,
        in_memory: Slots,
    ) -> ExitId {
        let promoted = self.flow.promoted;
        let saved = promoted.each(exact & self.written & !in_memory);
        // A call that is still under way needs its return address, which says where it was made.
        let return_address =
            (reason == Reason::Call).then(|| (self.instruction.a, i64::from(position).into()));
        let saves =
            collect(saved.map(|slot| (slot as u16, self.read_bits(slot))).chain(return_address));
        let saves = self.allocation_status.record(saves);
        let side_exit =
            SideExit::from_slots(position, reason, promoted.first, exact & !self.flow.undefined);
        let number = self.allocation_status.push(&mut self.lowered.side_exits, side_exit);
        let number = (reason != Reason::Call).then_some(number);
        ExitId(self.allocation_status.push(&mut self.routine.exits, Exit { saves, number }))
    }

    /// An exit after which the interpreter goes on from `position`.
    pub(super) fn resume_at(&mut self, position: u32) -> ExitId {
        self.exit(position, Reason::Resume { refund: 0 }, self.flow.at(position).live, 0)
    }

    pub(super) fn emit_exit_to(&mut self, position: u32) {
        let exit = self.resume_at(position);
        self.emit(Step::Exit(exit));
    }

    /// The exit for when this instruction is sure to trap.
    pub(super) fn fault(&mut self) -> ExitId {
        let needed = self.flow.at(self.position).reads | self.flow.globals;
        let exit = self.fault.unwrap_or_else(|| self.exit(self.position, Reason::Fault, needed, 0));
        *self.fault.insert(exit)
    }

    /// The exit for when this instruction overflows.
    pub(super) fn overflow(&mut self) -> ExitId {
        let (position, globals) = (self.position, self.flow.globals);
        let exit =
            self.overflow.unwrap_or_else(|| self.exit(position, Reason::Overflow, globals, 0));
        *self.overflow.insert(exit)
    }

    /// The instruction traps unless `condition` holds.
    pub(super) fn require(&mut self, condition: Condition) {
        let exit = self.fault();
        self.emit(Step::Guard { condition, exit });
    }

    fn label(&self, position: u32) -> Label {
        Label(position - self.extent.positions.start)
    }

    /// The slots that are in the wrong class for the code at `target`.
    fn find_misclassed_slots(&self, target: u32) -> Slots {
        let point = self.flow.at(target);
        self.classes.find_differences(point.classes) & point.live & self.used
    }

    /// Puts each slot in the variable that the code at `target` expects.
    fn convert_classes_for(&mut self, target: u32) {
        for slot in self.flow.promoted.each(self.find_misclassed_slots(target)) {
            let from = self.value(slot).into();
            let to =
                self.get_slot_variable(slot, self.get_class(self.flow.at(target).classes, slot));
            self.emit(Step::Move { to, from });
        }
        self.connect_webs(target);
    }

    /// Starts an instruction that is a jump target. A loop header or a partition entry is also an entry.
    pub(super) fn join(&mut self, position: u32, is_reached: bool) {
        let own_checks = self.checks.hoisted_to(position);
        let (all_checks, outer_checks) =
            (self.checks.hoisted_at(position), self.checks.hoisted_at(position) & !own_checks);
        self.facts.enter_block(&self.flow, position);
        if is_reached {
            self.convert_classes_for(position);
            self.emit_hoisted_checks(self.checks.missing_at(position) & outer_checks, outer_checks);
        }
        self.enter_webs(position);
        if self.predecessor(position) >= Predecessor::Outside {
            let (entry, before) = (self.new_label(), self.new_label());
            if is_reached {
                self.emit(Step::Jump(before));
                self.emit(Step::SlowPath { end: before });
            }
            self.add_entry(position, Some(entry));
            self.emit(Step::Label(entry));
            self.checks.clear();
            self.reload(Slots::MAX, position);
            self.emit_hoisted_checks(outer_checks, outer_checks);
            self.emit(Step::Label(before));
            self.emit_hoisted_checks(own_checks, all_checks);
        }
        self.emit(Step::Label(self.label(position)));
        self.classes = self.flow.at(position).classes;
        self.checks.enter_block(position);
    }

    fn get_jump_target(&self) -> u32 {
        self.instruction.target(self.position).unwrap_or(self.position)
    }

    /// Goes to the instruction's target.
    pub(super) fn jump(&mut self) {
        let target = self.get_jump_target();
        let cost = self.next_position.saturating_sub(target);
        if !self.extent.positions.contains(&target) {
            let exit = self.resume_at(target);
            if cost != 0 {
                self.emit(Step::ConsumeFuel { cost, exit });
            }
            return self.emit(Step::Exit(exit));
        }
        self.convert_classes_for(target);
        self.emit_hoisted_checks(self.checks.missing_at(target), self.checks.hoisted_at(target));
        let to = self.label(target);
        if cost == 0 {
            // A branch around this jump is taken more often than its opposite.
            let (next, mut to) = (self.label(self.next_position), to);
            if let Some(Step::Branch { condition, to: other }) = self.routine.steps.last_mut()
                && *other == next
                && self.instruction.op == Op::Jump
            {
                (*condition, *other, to) = (!*condition, to, next);
            }
            return self.emit(Step::Jump(to));
        }
        // The exit saves from the variables that the header uses, so that no others stay live.
        let classes = core::mem::replace(&mut self.classes, self.flow.at(target).classes);
        let exit = self.resume_at(target);
        self.classes = classes;
        self.emit(Step::BackEdge { cost, exit, to });
    }

    /// Goes to the instruction's target if `condition` holds.
    pub(super) fn branch(&mut self, condition: Condition) {
        let target = self.get_jump_target();
        let live = self.flow.at(target).live | self.flow.at(self.next_position).live;
        let condition = self.fuse_test(condition, live);
        let is_ahead = (self.next_position..self.extent.positions.end).contains(&target);
        if is_ahead
            && self.find_misclassed_slots(target) == 0
            && self.checks.missing_at(target) == 0
        {
            self.connect_webs(target);
            return self.emit(Step::Branch { condition, to: self.label(target) });
        }
        self.when(condition, Self::jump);
    }

    /// Translates a jump table and its cases as one binary search. If a case is a jump target, it
    /// emits nothing, and the cases are then tested in turn.
    pub(super) fn emit_jump_table(&mut self, selector: Operand) {
        let table @ Instruction { b: case_count, c: case_len, .. } = self.instruction;
        let (position, first) = (self.position, self.next_position);
        let end = first + u32::from(case_count) * u32::from(case_len);
        // Testing in turn would exit at a case that the interpreter skips, and fail validation.
        if end > self.extent.positions.end {
            return self.emit_exit_to(position);
        }
        if case_count == 0 || (first..end).any(|at| self.predecessor(at) != Predecessor::None) {
            return;
        }
        self.when(self.compare(selector, Comparison::Below, i64::from(case_count)), |this| {
            this.search_cases(selector, 0..case_count.into(), first, case_len.into());
        });
        (self.position, self.next_position, self.instruction) = (position, end, table);
    }

    /// Takes the jump of case `selector`, which is in `cases`. Case 0 is at position `first`.
    fn search_cases(&mut self, selector: Operand, cases: Range<u32>, first: u32, case_len: u32) {
        let enter_case = |this: &mut Self, case: u32| {
            this.position = first + case * case_len;
            this.next_position = this.position + case_len;
            this.instruction = this.flow.instruction(this.position);
        };
        enter_case(self, cases.start);
        if cases.len() == 1 {
            return self.jump();
        }
        let middle = cases.start.midpoint(cases.end);
        let is_lower = self.compare(selector, Comparison::Below, i64::from(middle));
        if middle == cases.start + 1 {
            self.branch(is_lower);
        } else {
            self.when(is_lower, |it| {
                it.search_cases(selector, cases.start..middle, first, case_len)
            });
        }
        self.search_cases(selector, middle..cases.end, first, case_len);
    }

    /// As [`when`](Self::when), for a `condition` that seldom holds.
    pub(super) fn when_unlikely(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let (slow, end) = (self.new_label(), self.new_label());
        self.emit(Step::Branch { condition, to: slow });
        self.emit(Step::Jump(end));
        self.emit(Step::SlowPath { end });
        self.emit(Step::Label(slow));
        body(self);
        self.emit(Step::Label(end));
    }

    /// Runs the steps that `body` emits only if `condition` holds. They may not write a slot.
    pub(super) fn when(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let skip = self.new_label();
        self.emit(Step::Branch { condition: !condition, to: skip });
        body(self);
        self.emit(Step::Label(skip));
    }
}
