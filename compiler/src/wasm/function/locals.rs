//! Local variables. One is zeroed on entry only if some path may read it before writing it.

use super::builder::{Deferred, FunctionBuilder, Local, LocalSet, SITE, Value};
use crate::ir::{Bank, Instr, Node, Role};

impl FunctionBuilder<'_, '_> {
    /// The bit of local `index` in a [`LocalSet`], or 0 if it has none.
    fn get_local_bit(&self, index: u32) -> LocalSet {
        LocalSet::unbounded_shl(1, index.wrapping_sub(self.parameter_count))
    }

    pub(super) fn declare_parameters(&mut self, count: usize) {
        self.parameter_count = count as u32;
        // The frame must have room for every argument, used or not.
        if let Some(last) = self.parameter_count.checked_sub(1) {
            self.get_local(last);
        }
    }

    fn get_local(&mut self, index: u32) -> &mut Local {
        let is_parameter = index < self.parameter_count;
        self.locals.entry(index).or_insert_with(|| {
            let role = if is_parameter { Role::Parameter(index) } else { Role::Local };
            Local { reg: self.code.register(Bank::Scalar, role), is_zeroed: false }
        })
    }

    pub(super) fn read_local(&mut self, index: u32) -> Value {
        let is_assigned =
            index < self.parameter_count || self.assigned_locals & self.get_local_bit(index) != 0;
        let local = self.get_local(index);
        let reg = local.reg;
        if !is_assigned && !std::mem::replace(&mut local.is_zeroed, true) {
            self.code.insertions.before(0, Node::Instr(Instr::constant(reg.into(), 0, SITE)));
        }
        Value::Local(reg)
    }

    /// Pops an operand into local `index`, and returns the local.
    pub(super) fn write_local(&mut self, index: u32) -> Value {
        self.assigned_locals |= self.get_local_bit(index);
        let local = self.get_local(index).reg;
        if let Some(Deferred::Select { condition, if_true, if_false }) = self.deferred {
            self.deferred = None;
            self.spill_locals(|reg| reg == local);
            self.emit_select(local, condition, if_true, if_false);
            return Value::Local(local);
        }
        self.flush_deferred();
        let [value] = self.pop();
        // If the last instruction computed the operand, it can write the local itself.
        let definition = self.take_definition(value, |_| true);
        self.spill_locals(|reg| reg == local);
        match definition {
            Some(mut instr) => {
                instr.args[0] = local.into();
                self.code.nodes.push(Node::Instr(instr));
            }
            None => self.emit_copy(local, value),
        }
        Value::Local(local)
    }
}
