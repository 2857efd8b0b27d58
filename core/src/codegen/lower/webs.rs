//! Gives each web of a slot a variable of its own. A web is a set of writes, with the reads that they
//! reach.
//!
//! The compiler reuses a slot for unrelated values, which would otherwise compete for a register as
//! one. So a write to a dead slot starts a new variable, each jump unifies the live variables with
//! those of its target, and a final pass renames each variable to the representative of its set.

use super::flow::Slots;
use super::state::Lowering;
use crate::codegen::ir::{Class, Declaration, Variable};

impl Lowering<'_> {
    pub(super) fn declare(&mut self, class: Class) -> Variable {
        Variable(self.allocation_status.push(&mut self.routine.variables, Declaration { class }))
    }

    /// The current variable of a promoted slot.
    pub(super) fn get_slot_variable(&mut self, slot: u32, class: Class) -> Variable {
        let index = (slot - self.flow.promoted.first) as usize;
        let variable = self.slot_variables[index][class as usize];
        let variable = variable.unwrap_or_else(|| self.declare(class));
        *self.slot_variables[index][class as usize].insert(variable)
    }

    /// Makes the next write of each of `slots`, which are dead, start a new web.
    pub(super) fn end_webs(&mut self, slots: Slots) {
        for slot in self.flow.promoted.each(slots & self.used) {
            self.slot_variables[(slot - self.flow.promoted.first) as usize] = [None; 3];
        }
    }

    /// Each live slot at the jump target `position`, with its class and its variable there.
    fn list_join_variables(
        &mut self,
        position: u32,
    ) -> impl Iterator<Item = ((u32, Class), Variable)> + use<> {
        let (point, promoted) = (self.flow.at(position), self.flow.promoted);
        let live = point.live & self.used;
        let list_slots =
            move || promoted.each(live).map(move |it| (it, point.classes.get(promoted.only(it))));
        let index = (position - self.extent.positions.start) as usize;
        let first = self.first_join_variables[index].unwrap_or_else(|| {
            let first = Variable(self.routine.variables.len() as u32);
            list_slots().for_each(|(_, class)| _ = self.declare(class));
            first
        });
        self.first_join_variables[index] = Some(first);
        list_slots().zip((first.0..).map(Variable))
    }

    /// Unifies the current variables with those at `target`, whose classes they must have.
    pub(super) fn connect_webs(&mut self, target: u32) {
        for ((slot, class), variable) in self.list_join_variables(target) {
            let pair = (self.get_slot_variable(slot, class), variable);
            self.allocation_status.push(&mut self.unified_variables, pair);
        }
    }

    /// Makes the variables at the jump target `position` the current ones.
    pub(super) fn enter_webs(&mut self, position: u32) {
        self.end_webs(Slots::MAX);
        for ((slot, class), variable) in self.list_join_variables(position) {
            let index = (slot - self.flow.promoted.first) as usize;
            self.slot_variables[index][class as usize] = Some(variable);
        }
    }
}
