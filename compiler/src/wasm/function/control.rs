//! Blocks, loops and branches.

use foldhash::HashMap;
use hakmem_core::bytecode::Op;
use wasmparser::{BlockType, BrTable};

use super::builder::{Block, BlockKind, FunctionBuilder, LocalSet, Value};
use crate::ir::{Arg, Effect, Label, Node};
use crate::wasm::error::{Error, Result};
use crate::wasm::limits::{MAX_CASE_COUNT, MAX_LOOP_DEPTH, check_limit};
use crate::wasm::module::collect;

impl FunctionBuilder<'_, '_> {
    /// The numbers of parameters and of results.
    fn count_operands(&mut self, ty: BlockType) -> Result<(usize, usize)> {
        let (parameter_count, result_count) = match ty {
            BlockType::Empty => (0, 0),
            BlockType::Type(_) => (0, 1),
            BlockType::FuncType(index) => {
                let ty = &self.unit.module.types[index as usize];
                (ty.params().len(), ty.results().len())
            }
        };
        self.unit.consume_work(parameter_count + result_count)?;
        Ok((parameter_count, result_count))
    }

    pub(super) fn push_block(&mut self, kind: BlockKind, parameter_count: usize, arity: usize) {
        // A write to a local inside the block may not run, so it could not spill these operands.
        self.spill_locals(|_| true);
        let block = Block {
            kind,
            label: self.code.label(),
            is_targeted: false,
            branch_registers: (0..arity).map(|_| self.new_temporary()).collect(),
            assigned_locals: LocalSet::MAX,
            base: self.stack.len() - parameter_count,
        };
        self.blocks.push(block);
        self.max_depth = self.max_depth.max(self.blocks.len());
    }

    pub(super) fn begin_block(&mut self, ty: BlockType) -> Result<()> {
        let (parameter_count, result_count) = self.count_operands(ty)?;
        self.push_block(BlockKind::Block, parameter_count, result_count);
        Ok(())
    }

    pub(super) fn begin_loop(&mut self, ty: BlockType) -> Result<()> {
        self.loop_depth += 1;
        check_limit("the depth of nested loops", self.loop_depth, MAX_LOOP_DEPTH)?;
        let (parameter_count, _) = self.count_operands(ty)?;
        self.push_block(BlockKind::Block, parameter_count, parameter_count);
        self.pass_branch_operands(0);
        let block = self.blocks.last_mut().expect("it was just pushed");
        block.kind = BlockKind::Loop(self.code.nodes.len());
        self.code.nodes.extend([Node::EnterLoop, Node::Label(block.label)]);
        self.stack.truncate(block.base);
        // Copied, so that a branch back can write its operands in any order.
        for parameter in block.branch_registers.clone() {
            let copy = self.copy_to_temporary(Value::Temporary(parameter));
            self.stack.push(Value::Temporary(copy));
        }
        Ok(())
    }

    pub(super) fn begin_if(&mut self, ty: BlockType) -> Result<()> {
        let condition = self.pop_condition();
        let (parameter_count, result_count) = self.count_operands(ty)?;
        self.spill_locals(|_| true);
        let (else_label, assigned_locals) = (self.code.label(), self.assigned_locals);
        let parameters = self.stack[self.stack.len() - parameter_count..].to_vec();
        let kind = BlockKind::If { else_label, parameters, assigned_locals };
        self.push_block(kind, parameter_count, result_count);
        self.emit_branch(condition.negate(), else_label);
        Ok(())
    }

    pub(super) fn begin_else(&mut self) {
        if self.unreachable_depth.is_none() {
            self.branch(0);
        }
        let block = self.blocks.last_mut().expect("validation checked the nesting");
        let BlockKind::If { else_label, parameters, assigned_locals } =
            std::mem::replace(&mut block.kind, BlockKind::Block)
        else {
            unreachable!("validation checked the nesting")
        };
        self.stack.truncate(block.base);
        self.stack.extend(parameters);
        (self.assigned_locals, self.unreachable_depth) = (assigned_locals, None);
        self.bind(else_label);
    }

    pub(super) fn end_block(&mut self) {
        if let Some(Block { kind: BlockKind::If { .. }, .. }) = self.blocks.last() {
            self.begin_else();
        }
        let block = self.blocks.last().expect("validation checked the nesting");
        match (&block.kind, block.is_targeted) {
            (&BlockKind::Loop(start), is_targeted) => {
                self.loop_depth -= 1;
                if is_targeted {
                    self.leave_loop();
                } else {
                    self.code.nodes[start] = Node::Removed;
                }
            }
            (_, true) => {
                if self.unreachable_depth.is_none() {
                    self.branch(0);
                }
                let block = self.blocks.last().expect("it is still open");
                self.stack.truncate(block.base);
                self.stack.extend(block.branch_registers.iter().copied().map(Value::Temporary));
                (self.assigned_locals, self.unreachable_depth) = (block.assigned_locals, None);
                self.bind(block.label);
            }
            // The results are on the stack already, unless the end is unreachable.
            (_, false) => {}
        }
        self.blocks.pop();
    }

    /// Ends a loop, which the passes expect to be left only by a jump.
    pub(super) fn leave_loop(&mut self) {
        let exit = self.code.label();
        self.emit_jump(exit);
        self.code.nodes.extend([Node::LeaveLoop, Node::Label(exit)]);
        self.code.has_loops = true;
    }

    fn get_target_index(&self, depth: u32) -> usize {
        self.blocks.len() - 1 - depth as usize
    }

    fn has_operands(&self, depth: u32) -> bool {
        !self.blocks[self.get_target_index(depth)].branch_registers.is_empty()
    }

    /// Records a branch to the block at `depth`, and returns its label.
    fn target_block(&mut self, depth: u32) -> Label {
        let index = self.get_target_index(depth);
        let block = &mut self.blocks[index];
        block.is_targeted = true;
        block.assigned_locals &= self.assigned_locals;
        block.label
    }

    /// Copies the top of the stack to the registers of the block at `depth`.
    fn pass_branch_operands(&mut self, depth: u32) {
        let index = self.get_target_index(depth);
        let arity = self.blocks[index].branch_registers.len();
        for number in 0..arity {
            let operand = self.stack[self.stack.len() - arity + number];
            self.emit_copy(self.blocks[index].branch_registers[number], operand);
        }
    }

    fn emit_jump_to_block(&mut self, depth: u32) {
        self.pass_branch_operands(depth);
        let label = self.target_block(depth);
        self.emit_jump(label);
    }

    pub(super) fn branch(&mut self, depth: u32) {
        self.emit_jump_to_block(depth);
        self.unreachable_depth = Some(0);
    }

    pub(super) fn branch_if(&mut self, depth: u32) {
        let condition = self.pop_condition();
        if self.has_operands(depth) {
            return self.emit_if(condition, |this| this.emit_jump_to_block(depth));
        }
        let label = self.target_block(depth);
        self.emit_branch(condition, label);
    }

    /// Emits a test for each case, of which the encoder makes a jump table.
    pub(super) fn branch_by_table(&mut self, table: &BrTable<'_>) -> Result<()> {
        check_limit("the case count of a `br_table`", table.len() as usize, MAX_CASE_COUNT)?;
        let [selector] = self.pop();
        let selector = self.load(selector);
        // For each target that takes operands, the code that passes them.
        let (mut stubs, mut stub_labels) = (Vec::new(), HashMap::default());
        for (case, depth) in (0..).zip(collect(table.targets()).map_err(Error::from_parser)?) {
            let label = match self.has_operands(depth) {
                true => *stub_labels.entry(depth).or_insert_with(|| {
                    stubs.push(depth);
                    self.code.label()
                }),
                false => self.target_block(depth),
            };
            let args = [selector, Arg::Imm(case), Arg::Label(label)];
            self.emit(Op::JumpIfEqImm32, &args, Effect::Other);
        }
        self.branch(table.default());
        for depth in stubs {
            self.bind(stub_labels[&depth]);
            self.emit_jump_to_block(depth);
            self.count_new_nodes()?;
        }
        Ok(())
    }

    pub(super) fn emit_unreachable(&mut self) {
        self.emit(Op::Unreachable, &[], Effect::Other);
        // The verifier knows only that `Unreachable` may trap.
        self.emit(Op::ReturnUnit, &[], Effect::Other);
        self.unreachable_depth = Some(0);
    }
}
