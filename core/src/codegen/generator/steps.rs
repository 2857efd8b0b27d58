//! Instruction selection: the machine code for each step.

use super::calls;
use super::divide::{MAX_SMALL_DIVISOR, emit_constant_division, emit_small_remainder};
use super::layout::{Item, arrange_steps};
use super::state::{Generator, Stub};
use crate::codegen::error::Error;
use crate::codegen::fallible::{NoMemory, filled};
use crate::codegen::ir::{
    self, Binary, Checked, Class, Condition, Operand, Routine, RuntimeSymbol, Size, Step, Variable,
    Width,
};
use crate::codegen::isa::buffer::Label;
use crate::codegen::isa::instruction_set::{Address, InstructionSet, Register, Test, Value};
use crate::codegen::regalloc::assignment::Assignment;
use crate::codegen::regalloc::liveness::{Liveness, find_recoverable_operand};
use crate::codegen::target::Target;
use alloc::vec::Vec;

impl<'a, I: InstructionSet> Generator<'a, I> {
    pub(super) fn new(
        code: &'a mut I,
        target: &'a Target,
        routine: &'a Routine,
        routines: Label,
    ) -> Result<Self, Error> {
        let liveness = Liveness::of(routine)?;
        let assignment = Assignment::assign::<I>(routine, &liveness)?;
        Ok(Self {
            frame: calls::compute_frame(routine, &liveness, &assignment),
            labels: code.labels(routine.labels as usize),
            exits: filled(None, routine.exits.len())?,
            stubs: Vec::new(),
            code,
            target,
            routine,
            liveness,
            assignment,
            routines,
        })
    }

    pub(super) fn emit_routine(&mut self, start: Label) -> Result<(), NoMemory> {
        let mut is_header = filled(false, self.routine.labels as usize)?;
        for step in &self.routine.steps {
            if let Step::BackEdge { to, .. } = step {
                is_header[to.0 as usize] = true;
            }
        }
        self.code.align();
        self.code.bind_label(start);
        self.receive_arguments();
        let layout = arrange_steps(self.routine, &self.liveness.is_dead)?;
        for item in layout {
            let index = match item {
                Item::Step(index) => index,
                Item::Jump(to) => {
                    self.code.jump(self.label(to));
                    continue;
                }
                Item::Branch { index, is_negated, to } => {
                    let Step::Branch { condition, .. } = self.routine.steps[index as usize] else {
                        unreachable!("step {index} is a branch");
                    };
                    let test = self.test(if is_negated { !condition } else { condition });
                    self.code.branch(test, self.label(to));
                    continue;
                }
            };
            let step = &self.routine.steps[index as usize];
            if matches!(*step, Step::Label(label) if is_header[label.0 as usize]) {
                self.code.align();
            }
            self.emit_step(index, step);
        }
        self.emit_stubs();
        self.emit_exits();
        Ok(())
    }

    fn emit_step(&mut self, index: u32, step: &Step) {
        match *step {
            Step::Move { to, from } => self.assign(self.assignment.of(to), self.value(from)),
            Step::Unary { op, size, to, from } => {
                let from = self.value(from);
                self.compute(to, |code, to| code.unary(op, size, to, from));
            }
            Step::Binary {
                op: Binary::Rem,
                size: Size::Bits64,
                to,
                left,
                right: Operand::Constant(divisor @ ..=MAX_SMALL_DIVISOR),
            } if let Some(to) = self.assignment.register(to) => {
                let (dividend, then) = (self.value(left), self.code.label());
                let otherwise = self.add_stub(Stub::Remainder { to, dividend, divisor, then });
                emit_small_remainder(self.code, to, dividend, divisor, otherwise);
                self.code.bind_label(then);
            }
            Step::Binary { op, size, to, left, right } => {
                let [left, right] = self.get_sized_values(size, [left, right]);
                self.compute(to, |code, to| match (op, right) {
                    (
                        Binary::Div | Binary::Rem | Binary::DivUnsigned | Binary::RemUnsigned,
                        Value::Constant(divisor),
                    ) => {
                        emit_constant_division(code, op, size, to, left, divisor);
                    }
                    _ => code.sized_binary(op, size, to, left, right),
                });
            }
            Step::Checked { op, size, to, left, right, exit } => {
                let [left, right] = self.get_sized_values(size, [left, right]);
                let mut overflow = self.exit(exit);
                if let Some(register) = self.assignment.register(to)
                    && left == register.into()
                    && find_recoverable_operand(step).is_some_and(|it| self.saves(exit, it))
                {
                    let op = if op == Checked::Add { Binary::Sub } else { Binary::Add };
                    overflow = self.add_stub(Stub::Undo { op, register, right, then: overflow });
                }
                self.compute(to, |code, to| code.checked(op, size, to, left, right, overflow));
            }
            Step::Test { to, condition } => {
                let test = self.test(condition);
                self.compute(to, |code, to| code.test(to, test));
            }
            Step::BoundsCheck { size, to, index, len, exit } => {
                let ([index, len], exit) =
                    (self.get_sized_values(size, [index, len]), self.exit(exit));
                self.compute(to, |code, to| code.check_bounds(size, to, index, len, exit));
            }
            Step::Load { to, .. } if self.assignment.is_memory_operand(to, I::STACK) => {}
            Step::Load { to, from, width } => {
                let from = self.address(from);
                self.compute(to, |code, to| code.load(to, from, width));
            }
            Step::Store { to, from, width, journaled } => {
                if journaled {
                    self.emit_journal_check(to, width);
                }
                let to = self.address(to);
                self.code.store(to, self.value(from), width);
            }

            Step::Label(label) => {
                let label = self.label(label);
                self.code.bind_label(label);
            }
            Step::SlowPath { .. } | Step::Jump(_) | Step::Branch { .. } => {
                unreachable!("the layout replaces step {index}");
            }
            Step::Guard { condition, exit } => {
                let exit = self.exit(exit);
                self.code.branch(self.test(!condition), exit);
            }
            Step::ConsumeFuel { cost, exit } => {
                let exit = self.exit(exit);
                self.code.consume_fuel(cost, true, exit);
            }
            Step::BackEdge { cost, exit, to } => {
                let exit = self.exit(exit);
                self.code.consume_fuel(cost, false, self.label(to));
                self.code.jump(exit);
            }
            Step::Exit(exit) => {
                let exit = self.exit(exit);
                self.code.jump(exit);
            }

            Step::Call { routine, scalars, refs, ref arguments, to, exit } => {
                let routine = self.routines.nth(routine as u32);
                self.emit_preserving_call(index, &[], |it| {
                    it.call(routine, scalars, refs, arguments)
                });
                self.exit_if_stopped(exit);
                self.assign(self.assignment.of(to), I::SCRATCH[0].into());
            }
            Step::Runtime { symbol, position, exit } => {
                let address = (self.target.resolve_symbol)(symbol);
                let call = |it: &mut Self| it.code.call_runtime(address, position);
                self.emit_preserving_call(index, I::PRESERVED, call);
                self.exit_if_stopped(exit);
            }
            Step::Helper { helper, arguments, to } => {
                let address = (self.target.resolve_symbol)(RuntimeSymbol::Helper(helper));
                let arguments = arguments.map(|it| self.value(it));
                let call = |it: &mut Self| it.code.call_helper(address, arguments);
                self.emit_preserving_call(index, I::PRESERVED, call);
                self.assign(self.assignment.of(to), I::SCRATCH[0].into());
            }
            Step::Return(result) => {
                self.code.copy(I::SCRATCH[0], self.value(result));
                self.code.leave(self.frame);
            }
        }
    }

    pub(super) fn label(&self, label: ir::Label) -> Label {
        self.labels.nth(label.0)
    }

    pub(super) fn value(&self, operand: Operand) -> Value {
        match operand {
            Operand::Variable(variable) => self.assignment.of(variable),
            Operand::Constant(constant) => Value::Constant(constant),
            Operand::Context => I::CONTEXT.into(),
            Operand::Scalars => I::SCALARS.into(),
            Operand::Refs => I::REFS.into(),
            Operand::Fuel => I::FUEL.into(),
        }
    }

    /// The locations of a step's operands, with the constants of a 32-bit step sign-extended.
    fn get_sized_values(&self, size: Size, operands: [Operand; 2]) -> [Value; 2] {
        operands.map(|operand| match (operand, size) {
            (Operand::Constant(constant), Size::Bits32) => {
                Value::Constant((constant as i32).into())
            }
            _ => self.value(operand),
        })
    }

    fn test(&self, Condition { comparison, size, left, right, expected }: Condition) -> Test {
        let [left, right] = self.get_sized_values(size, [left, right]);
        Test { comparison, size, left, right, expected }
    }

    /// Copies `from` to a variable's location.
    pub(super) fn assign(&mut self, location: Value, from: Value) {
        match location {
            _ if location == from => {}
            Value::Register(register) => self.code.copy(register, from),
            Value::Memory(base, offset) => self.code.store(base.at(offset), from, Width::U64),
            Value::Constant(_) => {}
        }
    }

    /// Has `emit` compute `variable` into a register, which is its assigned one unless it is spilled.
    fn compute(&mut self, variable: Variable, emit: impl FnOnce(&mut I, Register)) {
        let scratch = match self.routine.variables[variable.0 as usize].class {
            Class::Int => I::SCRATCH[0],
            Class::Float | Class::Float32 => I::FLOAT_SCRATCH,
        };
        let register = self.assignment.register(variable).unwrap_or(scratch);
        emit(self.code, register);
        self.assign(self.assignment.of(variable), register.into());
    }

    /// Loads the spilled parts of `address` into the first scratch register.
    fn address(&mut self, address: ir::Address) -> Address {
        let ir::Address { scale, offset, .. } = address;
        match (self.value(address.base), address.index.map(|it| self.assignment.of(it))) {
            (Value::Register(base), None) => base.at(offset),
            (base, Some(Value::Register(index))) => {
                let base = self.code.register_of(base, I::SCRATCH[0]);
                Address { base, index: Some((index, scale)), offset }
            }
            _ => self.emit_address_sum(address).at(offset),
        }
    }

    /// Computes all of an address but its offset, in the first scratch register.
    pub(super) fn emit_address_sum(&mut self, address: ir::Address) -> Register {
        let (sum, base) = (I::SCRATCH[0], self.value(address.base));
        if let Some(index) = address.index {
            let shift = Value::Constant(address.scale.ilog2().into());
            self.code.binary(Binary::Shl, sum, self.assignment.of(index), shift);
            self.code.binary(Binary::Add, sum, sum.into(), base);
        } else {
            self.code.copy(sum, base);
        }
        sum
    }
}
