//! Calls to routines and to the runtime, and returns.

use super::flow::{Slots, count_parameters};
use super::output::Reason;
use super::slots::{holds, slot_address};
use super::state::{Lowering, Predecessor};
use crate::bytecode::Instruction;
use crate::codegen::fallible::collect;
use crate::codegen::ir::{Binary, Class, Comparison, ExitId, MAX_PARAMETERS, Operand, Step};
use crate::codegen::ir::{Helper, RuntimeSymbol, Variable};
use crate::codegen::target::SCALAR_SIZE;

/// A return that clears more reference slots than this is left to the interpreter.
const MAX_CLEARED: u16 = 64;

impl Lowering<'_> {
    /// Starts a routine that is a whole function.
    pub(super) fn receive_arguments(&mut self) {
        let Self { extent, position, .. } = *self;
        let count =
            if extent.index == 0 { 0 } else { count_parameters(self.image, extent.function) };
        let count = count.min(MAX_PARAMETERS as u32);
        let parameters = collect((0..count).map(|slot| {
            if self.flow.promoted.only(slot) == 0 {
                let variable = self.temporary();
                self.store(slot_address(Operand::Scalars, slot), variable);
                return variable;
            }
            let variable = self.get_slot_variable(slot, Class::Int);
            if self.is_high_half_dead(slot, position) {
                self.truncate(variable, variable);
            }
            variable
        }));
        self.routine.parameters = self.allocation_status.record(parameters);
        let received = self.flow.promoted.all_of(0..count);
        (self.used, self.written) = (self.used | received, self.written | received);
        self.reload(!received, position);
        if self.predecessor(position) < Predecessor::Outside {
            self.add_entry(position, None);
        }
    }

    pub(super) fn call(&mut self) {
        match self.plan.routine(self.instruction.c.into()) {
            Some(routine) => self.call_routine(routine),
            None => self.emit_exit_to(self.position),
        }
    }

    /// Compares the function value with each likely callee in the region, and calls that directly.
    /// The interpreter makes any other call, or traps.
    pub(super) fn call_indirectly(&mut self) {
        let (Instruction { a, c, .. }, plan) = (self.instruction, self.plan);
        let (value, done, before) = (self.int(a), self.new_label(), self.classes);
        let mut after = None;
        for (expected, routine) in plan.list_indirect_routines(c) {
            self.when(holds(value, Comparison::Eq, expected), |this| {
                this.call_routine(routine);
                this.emit(Step::Jump(done));
            });
            after = Some(core::mem::replace(&mut self.classes, before));
        }
        self.emit_exit_to(self.position);
        if let Some(after) = after {
            self.classes = after;
            self.emit(Step::Label(done));
        }
    }

    fn call_routine(&mut self, routine: usize) {
        let Self { position, instruction: Instruction { a, b, .. }, .. } = *self;
        let (callee, point) = (self.plan.extents[routine].function, self.flow.at(position));
        let (scalars, refs) = (u32::from(a) + 1, u32::from(b));

        // If fuel or stack is insufficient, the interpreter makes the call and handles that.
        let exit = self.exit(position, Reason::Resume { refund: callee.len }, point.live, 0);
        self.emit(Step::ConsumeFuel { cost: callee.len, exit });
        let context = self.target.context;
        let size = i64::from(scalars + callee.scalars) * i64::from(SCALAR_SIZE);
        self.check_stack_limit(Operand::Scalars, size, context.scalar_limit, exit);
        if refs + callee.refs > self.extent.function.refs {
            let size = i64::from(refs + callee.refs) * self.target.pointer_width as i64;
            self.check_stack_limit(Operand::Refs, size, context.ref_limit, exit);
        }

        let end = scalars + count_parameters(self.image, callee);
        let in_frame = end.min(scalars + MAX_PARAMETERS as u32);
        let arguments = collect((scalars..in_frame).map(|slot| self.int(slot as u16)));
        let arguments = self.allocation_status.record(arguments);
        self.spill(self.flow.promoted.all_of(in_frame..end));

        let kept = self.flow.at(self.next_position).live & self.flow.promoted.all_of(0..a.into());
        let exit = self.exit(position, Reason::Call, kept, 0);
        self.put(Class::Int, |to| Step::Call { routine, scalars, refs, arguments, to, exit });
        self.reload(point.clobbers, self.next_position);
    }

    /// Takes `exit` unless `frame + size` is within the context field at offset `limit`.
    fn check_stack_limit(&mut self, frame: Operand, size: i64, limit: i32, exit: ExitId) {
        let last = self.compute(frame, Binary::Add, size - 1);
        let condition = holds(last, Comparison::Below, self.load_context_pointer(limit));
        self.emit(Step::Guard { condition, exit });
    }

    pub(super) fn runtime(&mut self) {
        let (position, point) = (self.position, self.flow.at(self.position));
        // The result may or may not have been written when the exit is taken, so it is not saved.
        let in_memory: Slots = point.reads | point.writes & point.live;
        self.spill(in_memory);
        let exit = self.exit(position, Reason::Runtime, point.live, in_memory);
        self.emit(Step::Runtime {
            symbol: RuntimeSymbol::Instruction(self.instruction.op),
            position,
            exit,
        });
        self.reload(point.writes, self.next_position);
    }

    pub(super) fn call_helper(&mut self, helper: Helper, arguments: [Operand; 2]) -> Variable {
        let to = self.temporary();
        self.emit(Step::Helper { helper, arguments, to });
        to
    }

    /// Returns a scalar, and `object` if there is one.
    pub(super) fn return_with(&mut self, scalar: Operand, object: Option<Operand>) {
        self.emit_return(scalar, object, object.is_some().into());
    }

    /// Returns with the results in the frame, from which the caller reloads them.
    pub(super) fn return_many(&mut self) {
        self.spill(self.flow.at(self.position).reads);
        self.emit_return(0.into(), None, self.instruction.c);
    }

    /// Clears the reference slots from `kept_count` up to field `b`, and returns.
    fn emit_return(&mut self, scalar: Operand, object: Option<Operand>, kept_count: u16) {
        let cleared = self.instruction.b;
        if cleared > MAX_CLEARED {
            return self.emit_exit_to(self.position);
        }
        (kept_count..cleared).for_each(|slot| self.clear_ref_slot(slot));
        if let Some(object) = object {
            self.store_pointer(self.get_ref_address(Operand::Refs, 0_u16), object);
        }
        self.emit(Step::Return(scalar));
    }
}
