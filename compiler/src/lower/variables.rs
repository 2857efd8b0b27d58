//! Local variables: in registers, or in a cell that closures share.

use super::bindings::{Variable, needs_cell};
use super::lowering::Lowering;
use crate::ir::{Bank, Slots};
use crate::typeck::tree::{Expr, Local};

impl<'a> Lowering<'_, 'a> {
    /// Makes room for the frame's locals after its parameters, which have their variables.
    pub(super) fn reserve_locals(&mut self) {
        let end = self.frame.first_local + self.frame.locals.len();
        self.tables.locals.resize(end, Variable::Slots(Slots::EMPTY));
    }

    pub(super) fn get_local(&self, local: usize) -> Variable<'a> {
        self.tables.locals[self.frame.first_local + local]
    }

    pub(super) fn set_local(&mut self, local: usize, variable: Variable<'a>) {
        self.tables.locals[self.frame.first_local + local] = variable;
    }

    /// Gives `local` new registers, which [`initialise_local`](Self::initialise_local) writes.
    pub(super) fn declare_local(&mut self, local: usize) {
        let declared = self.frame.locals[local];
        let handle = self.new_registers(self.unit.layout.count_handle(declared));
        self.set_local(local, Variable::from_handle(declared, handle));
    }

    pub(super) fn initialise_local(&mut self, local: usize, value: Slots) {
        match self.get_local(local) {
            Variable::Slots(slots) => self.copy_slots(slots, value),
            Variable::Cell(cell) => self.emit_struct(&[value], cell),
            Variable::Closure(_) => unreachable!("a declared local has registers"),
        }
    }

    /// A variable for `local` that takes over the registers `value`.
    pub(super) fn create_variable(&mut self, local: Local, value: Slots) -> Variable<'a> {
        if !needs_cell(local) {
            return Variable::Slots(value);
        }
        let cell = self.new_temporary(Bank::Ref);
        self.emit_struct(&[value], cell);
        Variable::Cell(cell)
    }

    /// Makes `local` a new variable that takes over the registers `value`.
    pub(super) fn define_local(&mut self, local: usize, value: Slots) {
        let variable = self.create_variable(self.frame.locals[local], value);
        self.set_local(local, variable);
    }

    /// A variable for `local` whose initial value is that of `value`.
    pub(super) fn lower_variable(&mut self, local: Local, value: Expr<'a>) -> Variable<'a> {
        if local.mutable {
            let slots = self.lower_owned_slots(value, local.ty);
            return self.create_variable(local, slots);
        }
        match self.lower_known_closure(value) {
            Some(closure) => Variable::Closure(closure),
            None => Variable::Slots(self.lower_slots_as(value, local.ty)),
        }
    }

    /// The slots that pass `variable` on: its value, or else its cell.
    pub(super) fn build_handle(&mut self, variable: Variable<'a>) -> Slots {
        match variable {
            Variable::Slots(slots) => slots,
            Variable::Cell(cell) => Slots::single(Bank::Ref, cell),
            Variable::Closure(closure) => self.build_function_value(closure),
        }
    }
}
