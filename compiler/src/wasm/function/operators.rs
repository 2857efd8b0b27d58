//! The dispatch on each operator of a body or a constant expression.

use hakmem_core::bytecode::Op;
use wasmparser::{ConstExpr, FuncType, FunctionBody, Operator};

use super::builder::{BlockKind, Deferred, FunctionBuilder, Value};
use crate::wasm::error::{Error, Result};
use crate::wasm::layout::find_constant;

impl FunctionBuilder<'_, '_> {
    pub fn translate_body(&mut self, ty: &FuncType, body: &FunctionBody<'_>) -> Result<()> {
        self.declare_parameters(ty.params().len());
        self.push_block(BlockKind::Block, 0, ty.results().len());
        for operator in body.get_operators_reader().map_err(Error::from_parser)? {
            self.translate_operator(operator.map_err(Error::from_parser)?)?;
        }
        if self.unreachable_depth.is_none() {
            self.emit_return(ty.results().len());
        }
        Ok(())
    }

    pub(super) fn translate_expression(&mut self, expression: &ConstExpr<'_>) -> Result<Value> {
        for operator in expression.get_operators_reader() {
            match operator.map_err(Error::from_parser)? {
                Operator::End => {}
                operator => self.translate_operator(operator)?,
            }
        }
        Ok(self.pop::<1>()[0])
    }

    fn translate_operator(&mut self, operator: Operator<'_>) -> Result<()> {
        use Operator::*;
        match (&mut self.unreachable_depth, &operator) {
            (None, _) | (Some(0), End | Else) => self.translate_reachable(operator)?,
            (Some(depth), Block { .. } | Loop { .. } | If { .. }) => *depth += 1,
            (Some(depth), End) => *depth -= 1,
            (Some(_), _) => {}
        }
        self.count_new_nodes()
    }

    fn translate_reachable(&mut self, operator: Operator<'_>) -> Result<()> {
        use Operator::*;
        let consumes_deferred =
            matches!(operator, If { .. } | BrIf { .. } | Select | TypedSelect { .. } | I32Eqz)
                || matches!(operator, LocalSet { .. } | LocalTee { .. });
        if !consumes_deferred {
            self.flush_deferred();
        }
        match operator {
            Nop => {}
            Unreachable => self.emit_unreachable(),
            Block { blockty } => self.begin_block(blockty)?,
            Loop { blockty } => self.begin_loop(blockty)?,
            If { blockty } => self.begin_if(blockty)?,
            Else => self.begin_else(),
            End => self.end_block(),
            Br { relative_depth } => self.branch(relative_depth),
            BrIf { relative_depth } => self.branch_if(relative_depth),
            BrTable { targets } => self.branch_by_table(&targets)?,
            Return => self.emit_return(self.blocks[0].branch_registers.len()),
            Call { function_index } => self.call(function_index),
            CallIndirect { type_index, table_index } => self.call_indirect(type_index, table_index),

            Drop => _ = self.pop::<1>(),
            Select | TypedSelect { .. } => {
                let (condition, [if_true, if_false]) = (self.pop_condition(), self.pop());
                self.deferred = Some(Deferred::Select { condition, if_true, if_false });
            }
            I32Eqz => self.deferred = Some(Deferred::Condition(self.pop_condition().negate())),
            RefIsNull => self.translate_numeric(&I64Eqz),
            LocalSet { local_index } => _ = self.write_local(local_index),
            GlobalSet { global_index } => {
                let slot = self.unit.layout.globals[global_index as usize].slot;
                let [value] = self.pop();
                self.write_global(slot.expect("a mutable global has a slot"), value);
            }

            I32Load { memarg } | F32Load { memarg } => {
                self.load_memory(Op::MemoryLoad32, None, memarg);
            }
            I64Load { memarg } | F64Load { memarg } => {
                self.load_memory(Op::MemoryLoad64, None, memarg);
            }
            I32Load8S { memarg } => self.load_memory(Op::MemoryLoadI8, None, memarg),
            I32Load8U { memarg } => self.load_memory(Op::MemoryLoadU8, None, memarg),
            I32Load16S { memarg } => self.load_memory(Op::MemoryLoadI16, None, memarg),
            I32Load16U { memarg } => self.load_memory(Op::MemoryLoadU16, None, memarg),
            I64Load8S { memarg } => self.load_memory(Op::MemoryLoadI8, SIGNED, memarg),
            I64Load8U { memarg } => self.load_memory(Op::MemoryLoadU8, UNSIGNED, memarg),
            I64Load16S { memarg } => self.load_memory(Op::MemoryLoadI16, SIGNED, memarg),
            I64Load16U { memarg } => self.load_memory(Op::MemoryLoadU16, UNSIGNED, memarg),
            I64Load32S { memarg } => self.load_memory(Op::MemoryLoad32, SIGNED, memarg),
            I64Load32U { memarg } => self.load_memory(Op::MemoryLoad32, UNSIGNED, memarg),
            I32Store8 { memarg } | I64Store8 { memarg } => {
                self.store_memory(Op::MemoryStore8, memarg);
            }
            I32Store16 { memarg } | I64Store16 { memarg } => {
                self.store_memory(Op::MemoryStore16, memarg);
            }
            I32Store { memarg } | F32Store { memarg } | I64Store32 { memarg } => {
                self.store_memory(Op::MemoryStore32, memarg);
            }
            I64Store { memarg } | F64Store { memarg } => {
                self.store_memory(Op::MemoryStore64, memarg);
            }
            MemoryCopy { .. } => self.write_memory_range(Op::MemoryCopy),
            MemoryFill { .. } => self.write_memory_range(Op::MemoryFill),
            MemoryInit { data_index, .. } => self.initialise_memory(data_index),
            DataDrop { data_index } => {
                self.drop_segment(self.unit.layout.data_slots[data_index as usize]);
            }

            TableSet { table } => {
                let ([index, value], array) = (self.pop(), self.load_array(table));
                self.write_element((array, index), value);
            }
            TableFill { table } => self.fill_table(table),
            TableCopy { dst_table, src_table } => self.copy_table(dst_table, src_table),
            TableInit { elem_index, table } => self.initialise_table(table, elem_index),
            ElemDrop { elem_index } => {
                let passive = self.unit.layout.elements[elem_index as usize];
                self.drop_segment(passive.map(|it| it.is_live_slot));
            }

            _ => match self.translate_producer(&operator) {
                Some(value) => self.push(value),
                None => self.translate_numeric(&operator),
            },
        }
        Ok(())
    }

    /// Translates any other operator that is not numeric, and returns its result.
    fn translate_producer(&mut self, operator: &Operator<'_>) -> Option<Value> {
        use Operator::*;
        Some(match *operator {
            LocalGet { local_index } => self.read_local(local_index),
            LocalTee { local_index } => self.write_local(local_index),
            GlobalGet { global_index } => {
                let global = self.unit.layout.globals[global_index as usize];
                match global.constant {
                    Some(bits) => Value::Constant(bits),
                    None => self.read_global(global.slot.expect("a variable has a slot")),
                }
            }
            RefFunc { function_index } => {
                Value::Constant(self.unit.make_function_value(function_index))
            }
            MemorySize { .. } => self.count_pages(),
            MemoryGrow { .. } => {
                let [added_count] = self.pop();
                self.grow_memory(added_count)
            }
            TableGet { table } => {
                let [index] = self.pop();
                self.read_table(table, index)
            }
            TableSize { table } => {
                let array = self.load_array(table);
                self.count_elements(array)
            }
            TableGrow { table } => self.grow_table(table),
            _ => Value::Constant(find_constant(operator)?),
        })
    }
}

/// The extensions of a loaded value to 64 bits.
const SIGNED: Option<Op> = Some(Op::ExtendI32);
const UNSIGNED: Option<Op> = Some(Op::ExtendU32);
