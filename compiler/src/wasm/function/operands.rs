//! The operand stack.

use hakmem_core::bytecode::Op;

use super::builder::{Condition, Deferred, FunctionBuilder, Value};
use crate::ir::{Domain, Instr, Node, Operation, Reg};

/// Only this many operands at the top of the stack may be a [`Value::Local`], which bounds the
/// search for them when a local changes.
const LOCAL_WINDOW_SIZE: usize = 16;

impl FunctionBuilder<'_, '_> {
    pub(super) fn push(&mut self, value: Value) {
        if let Some(index) = self.stack.len().checked_sub(LOCAL_WINDOW_SIZE) {
            self.spill_local(index);
        }
        self.stack.push(value);
    }

    pub(super) fn pop<const N: usize>(&mut self) -> [Value; N] {
        let operands = *self.stack.last_chunk().expect("validation checked the operands");
        self.stack.truncate(self.stack.len() - N);
        operands
    }

    pub(super) fn pop_many(&mut self, count: usize) -> Vec<Value> {
        self.stack.split_off(self.stack.len() - count)
    }

    /// Removes the last instruction and returns it, if it computes `value` and `predicate` holds.
    pub(super) fn take_definition(
        &mut self,
        value: Value,
        predicate: impl Fn(&Instr) -> bool,
    ) -> Option<Instr> {
        let defines = |instr: &Instr| instr.result().map(Value::Temporary) == Some(value);
        let is_match =
            |node: &mut Node| node.instr().is_some_and(|it| defines(it) && predicate(it));
        self.code.nodes.pop_if(is_match)?.instr().copied()
    }

    /// Pops an `i32`, as the condition that it is not 0.
    pub(super) fn pop_condition(&mut self) -> Condition {
        if let Some(Deferred::Condition(condition)) = self.deferred {
            self.deferred = None;
            return condition;
        }
        self.flush_deferred();
        let [value] = self.pop();
        Condition::new(value, Operation::Eq, Value::Constant(0), Domain::I32).negate()
    }

    /// Copies the local at `index` of the stack, if that is one, so that the local may change.
    fn spill_local(&mut self, index: usize) {
        if let local @ Value::Local(_) = self.stack[index] {
            self.stack[index] = Value::Temporary(self.copy_to_temporary(local));
        }
    }

    /// Spills each operand that is a local for whose register `predicate` holds.
    pub(super) fn spill_locals(&mut self, predicate: impl Fn(Reg) -> bool) {
        for index in self.stack.len().saturating_sub(LOCAL_WINDOW_SIZE)..self.stack.len() {
            if matches!(self.stack[index], Value::Local(reg) if predicate(reg)) {
                self.spill_local(index);
            }
        }
    }

    /// Computes the deferred operand, if there is one, and pushes it.
    pub(super) fn flush_deferred(&mut self) {
        let value = match self.deferred.take() {
            None => return,
            Some(Deferred::Condition(condition)) => self.compute_condition(condition),
            Some(Deferred::Select { condition, if_true, if_false }) => {
                let result = self.new_temporary();
                self.emit_select(result, condition, if_true, if_false);
                Value::Temporary(result)
            }
        };
        self.push(value);
    }

    /// 1 if `condition` holds, and otherwise 0.
    fn compute_condition(&mut self, condition: Condition) -> Value {
        let Condition { operation, domain, left, right, is_negated } = condition;
        let (operation, operands) = match operation {
            _ if !is_negated || domain.is_float() => (operation, [left, right]),
            Operation::Lt => (Operation::Le, [right, left]),
            Operation::Le => (Operation::Lt, [right, left]),
            _ => (Operation::Ne, [left, right]),
        };
        let result = self.compute(operation.get_op(domain), operands);
        if is_negated && domain.is_float() {
            return self.compute(Op::Xor32, [result, Value::Constant(1)]);
        }
        result
    }

    /// `destination` may be the register of any operand.
    pub(super) fn emit_select(
        &mut self,
        destination: Reg,
        condition: Condition,
        if_true: Value,
        if_false: Value,
    ) {
        let current = Value::Local(destination);
        if if_true == current {
            return self.emit_if(condition.negate(), |this| this.emit_copy(destination, if_false));
        }
        let end = self.code.label();
        if if_false == current || ![condition.left, condition.right].contains(&current) {
            self.emit_copy(destination, if_false);
            self.emit_branch(condition.negate(), end);
        } else {
            self.emit_if(condition.negate(), |this| {
                this.emit_copy(destination, if_false);
                this.emit_jump(end);
            });
        }
        self.emit_copy(destination, if_true);
        self.bind(end);
    }
}
