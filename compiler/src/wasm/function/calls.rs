//! Calls and returns. Results after the first pass through globals, where the host finds them too.

use hakmem_core::bytecode::Op;
use wasmparser::FuncType;

use super::builder::{FunctionBuilder, Value};
use crate::ir::{Arg, Bank, Effect, Reg};
use crate::wasm::error::Result;
use crate::wasm::unit::is_narrow;

impl FunctionBuilder<'_, '_> {
    /// Emits the call `op`, and pushes its result if it `has_result`.
    pub(super) fn emit_call(&mut self, op: Op, callee: u32, arguments: &[Value], has_result: bool) {
        let result = has_result.then(|| self.new_temporary());
        let window = self.emit_window(arguments);
        let args = [result.map_or(Arg::Unused, Arg::Reg), window, Arg::index(callee)];
        self.emit(op, &args, Effect::Writes(Reg::HEAP));
        if let Some(result) = result {
            self.push(Value::Temporary(result));
        }
    }

    /// Records the 32-bit arguments of the call that was just emitted, to a function of type `ty`.
    fn record_narrow_arguments(&mut self, ty: &FuncType) {
        let (_, window) = self.code.windows.last().expect("a call has a window");
        let arguments = window.members(Bank::Scalar).map(Reg).rev().zip(ty.params().iter().rev());
        let narrow_values = self.unit.backend.low_level.get_or_insert_default();
        narrow_values.arguments.extend(arguments.filter(|it| is_narrow(it.1)).map(|it| it.0));
    }

    fn push_later_results(&mut self, ty: &FuncType) {
        for position in 1..ty.results().len() as u32 {
            let result = self.read_global(self.unit.layout.first_result_slot + position - 1);
            self.push(result);
        }
    }

    pub(super) fn call(&mut self, function: u32) {
        let ty = self.unit.module.get_function_type(function);
        let (mut arguments, has_result) =
            (self.pop_many(ty.params().len()), !ty.results().is_empty());
        if let Some(imports) = self.unit.function_imports.get(function as usize) {
            for import in imports.clone() {
                self.emit_call(Op::CallHost, import, &std::mem::take(&mut arguments), has_result);
            }
            return;
        }
        self.emit_call(Op::Call, self.unit.get_image_index(function), &arguments, has_result);
        self.record_narrow_arguments(ty);
        self.push_later_results(ty);
    }

    pub(super) fn call_indirect(&mut self, type_index: u32, table: u32) {
        let ty = &self.unit.module.types[type_index as usize];
        let [index] = self.pop();
        let mut arguments = vec![self.read_table(table, index)];
        arguments.extend(self.pop_many(ty.params().len()));
        let signature = self.unit.layout.signatures[type_index as usize];
        self.emit_call(Op::CallIndirect, signature, &arguments, !ty.results().is_empty());
        self.record_narrow_arguments(ty);
        self.push_later_results(ty);
    }

    /// Returns the top `result_count` operands.
    pub(super) fn emit_return(&mut self, result_count: usize) {
        if let Some((&first, later)) = self.pop_many(result_count).split_first() {
            for (slot, &result) in (self.unit.layout.first_result_slot..).zip(later) {
                self.write_global(slot, result);
            }
            let first = self.load(first);
            self.emit(Op::Return, &[first], Effect::Other);
        } else {
            self.emit(Op::ReturnUnit, &[], Effect::Other);
        }
        self.unreachable_depth = Some(0);
    }

    /// Translates a function that passes its parameters to `callee`, and returns its results.
    pub fn translate_thunk(&mut self, callee: u32) -> Result<()> {
        let ty = self.unit.module.get_function_type(callee);
        self.declare_parameters(ty.params().len());
        for index in 0..self.parameter_count {
            let parameter = self.read_local(index);
            self.push(parameter);
        }
        self.call(callee);
        self.emit_return(ty.results().len());
        Ok(())
    }
}
