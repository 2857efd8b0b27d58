//! The state of a function's translation, and the emission of single instructions.

use foldhash::HashMap;
use hakmem_core::bytecode::Op;

use crate::ir::{Arg, Bank, Code, Domain, Effect, Instr, Label, Node, Operation, Reg, Role, Site};
use crate::wasm::error::Result;
use crate::wasm::unit::Unit;

/// A module has no source lines.
pub const SITE: Site = Site::new(0, 0, 0);

/// An operand. Pushing a constant or a local emits nothing.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Constant(i64),
    /// The current value of the local in this register.
    Local(Reg),
    /// A register that is not written again.
    Temporary(Reg),
}

/// `left` compared with `right`, by `Eq`, `Lt` or `Le`.
#[derive(Clone, Copy)]
pub struct Condition {
    pub operation: Operation,
    pub domain: Domain,
    pub left: Value,
    pub right: Value,
    pub is_negated: bool,
}

impl Condition {
    pub fn new(left: Value, operation: Operation, right: Value, domain: Domain) -> Self {
        Self { operation, domain, left, right, is_negated: false }
    }

    pub fn negate(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

/// The top of the operand stack, when its code depends on the operator that consumes it.
#[derive(Clone, Copy)]
pub enum Deferred {
    Condition(Condition),
    Select { condition: Condition, if_true: Value, if_false: Value },
}

/// A bit for each of the first locals after the parameters.
pub type LocalSet = u128;

#[derive(Clone, Copy)]
pub struct Local {
    pub reg: Reg,
    pub is_zeroed: bool,
}

pub enum BlockKind {
    Block,
    /// With the index of its `EnterLoop` node.
    Loop(usize),
    /// Until its `else`.
    If {
        else_label: Label,
        parameters: Vec<Value>,
        assigned_locals: LocalSet,
    },
}

pub struct Block {
    pub kind: BlockKind,
    /// The target of a branch: a loop's head, or any other block's end.
    pub label: Label,
    pub is_targeted: bool,
    /// The registers that receive a branch's operands.
    pub branch_registers: Vec<Reg>,
    /// The locals that every branch so far has assigned.
    pub assigned_locals: LocalSet,
    /// The height of the operand stack below the block's parameters.
    pub base: usize,
}

pub struct FunctionBuilder<'u, 'a> {
    pub(super) unit: &'u mut Unit<'a>,
    pub(super) code: &'u mut Code,
    pub(super) stack: Vec<Value>,
    pub(super) deferred: Option<Deferred>,
    pub(super) blocks: Vec<Block>,
    pub(super) loop_depth: usize,
    pub(super) max_depth: usize,
    /// In unreachable code, how many blocks have opened since it began.
    pub(super) unreachable_depth: Option<u32>,
    pub(super) parameter_count: u32,
    /// The locals that the code has used so far.
    pub(super) locals: HashMap<u32, Local>,
    /// The locals that are assigned on every path to here.
    pub(super) assigned_locals: LocalSet,
    /// The pseudo-registers for the linear memory, the mutable tables, and each scalar global.
    pub(super) memory: Reg,
    pub(super) tables: Reg,
    globals: HashMap<u32, Reg>,
    /// How many nodes have been counted against the work limit.
    counted_node_count: usize,
}

impl<'u, 'a> FunctionBuilder<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>, code: &'u mut Code) -> Self {
        code.clear();
        Self {
            memory: code.register(Bank::Scalar, Role::HostMemory),
            tables: code.register(Bank::Scalar, Role::Memory),
            unit,
            code,
            stack: Vec::new(),
            deferred: None,
            blocks: Vec::new(),
            loop_depth: 0,
            max_depth: 0,
            unreachable_depth: None,
            parameter_count: 0,
            locals: HashMap::default(),
            assigned_locals: 0,
            globals: HashMap::default(),
            counted_node_count: 0,
        }
    }

    /// Completes the code, and returns the depth to which its blocks nest.
    pub fn finish(mut self) -> Result<usize> {
        self.count_new_nodes()?;
        self.code.commit();
        Ok(self.max_depth)
    }

    pub(super) fn count_new_nodes(&mut self) -> Result<()> {
        let count = self.code.nodes.len().saturating_sub(self.counted_node_count);
        self.counted_node_count += count;
        self.unit.consume_work(count)
    }

    pub(super) fn new_temporary(&mut self) -> Reg {
        self.code.register(Bank::Scalar, Role::Local)
    }

    pub(super) fn emit(&mut self, op: Op, args: &[Arg], effect: Effect) {
        self.code.nodes.push(Node::Instr(Instr::new(op, args, effect, SITE)));
    }

    /// Emits `op` on `operands`, with its result in a new register.
    pub(super) fn emit_value(&mut self, op: Op, operands: &[Arg], effect: Effect) -> Value {
        let result = self.new_temporary();
        let mut args = [result.into(), Arg::Unused, Arg::Unused];
        args[1..=operands.len()].copy_from_slice(operands);
        self.emit(op, &args, effect);
        Value::Temporary(result)
    }

    /// Emits `op`, which accesses no memory, on `operands`.
    pub(super) fn compute<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Value {
        let operands = operands.map(|operand| self.load(operand));
        self.emit_value(op, &operands, Effect::of_pure(op))
    }

    /// A register that holds `value`.
    pub(super) fn load(&mut self, value: Value) -> Arg {
        match value {
            Value::Local(reg) | Value::Temporary(reg) => reg.into(),
            Value::Constant(_) => self.copy_to_temporary(value).into(),
        }
    }

    pub(super) fn copy_to_temporary(&mut self, value: Value) -> Reg {
        let temporary = self.new_temporary();
        self.emit_copy(temporary, value);
        temporary
    }

    pub(super) fn emit_copy(&mut self, destination: Reg, value: Value) {
        self.code.nodes.push(Node::Instr(match value {
            Value::Constant(bits) => Instr::constant(destination.into(), bits, SITE),
            Value::Local(source) | Value::Temporary(source) => {
                Instr::copy(Bank::Scalar, destination, source, SITE)
            }
        }));
    }

    /// Copies `values` into a new window.
    pub(super) fn emit_window(&mut self, values: &[Value]) -> Arg {
        let (operand, window) = self.code.open_window([values.len() as u32, 0]);
        for (number, &value) in (0..).zip(values) {
            self.emit_copy(window.member(Bank::Scalar, number), value);
        }
        operand
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.code.nodes.push(Node::Label(label));
    }

    pub(super) fn emit_jump(&mut self, label: Label) {
        self.code.nodes.push(Node::Instr(Instr::jump(label, SITE)));
    }

    /// Jumps to `label` if `condition` holds.
    pub(super) fn emit_branch(&mut self, condition: Condition, label: Label) {
        let Condition { operation, domain, left, right, is_negated } = condition;
        let (op, operands) = match operation.to_branch().and_then(|it| it.find_op(domain)) {
            Some(op) => (op, [self.load(left), self.load(right)]),
            None => {
                let holds = self.compute(operation.get_op(domain), [left, right]);
                (Op::JumpIfNeImm32, [self.load(holds), Arg::Imm(0)])
            }
        };
        let args = [operands[0], operands[1], Arg::Label(label)];
        let branch = Instr::new(op, &args, Effect::Other, SITE);
        let branch = if is_negated { branch.inverted(label) } else { Some(branch) };
        self.code.nodes.push(Node::Instr(branch.expect("a comparison has an opposite")));
    }

    /// Emits `body`, to run only if `condition` holds.
    pub(super) fn emit_if(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let end = self.code.label();
        self.emit_branch(condition.negate(), end);
        body(self);
        self.bind(end);
    }

    /// `compute(self)` if `condition` holds, and otherwise `default`.
    pub(super) fn compute_if(
        &mut self,
        condition: Condition,
        default: Value,
        compute: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let result = self.copy_to_temporary(default);
        self.emit_if(condition, |this| {
            let value = compute(this);
            this.emit_copy(result, value);
        });
        Value::Temporary(result)
    }

    fn get_global_register(&mut self, slot: u32) -> Reg {
        let entry = self.globals.entry(slot);
        *entry.or_insert_with(|| self.code.register(Bank::Scalar, Role::HostMemory))
    }

    pub(super) fn read_global(&mut self, slot: u32) -> Value {
        let effect = Effect::Reads(self.get_global_register(slot));
        self.emit_value(Op::GetGlobal, &[Arg::index(slot)], effect)
    }

    pub(super) fn write_global(&mut self, slot: u32, value: Value) {
        let (value, memory) = (self.load(value), self.get_global_register(slot));
        self.emit(Op::SetGlobal, &[value, Arg::index(slot)], Effect::Writes(memory));
    }

    /// The read-only array `index` of the image.
    pub(super) fn load_data(&mut self, index: u32) -> Arg {
        let array = self.code.register(Bank::Ref, Role::Local).into();
        self.emit(Op::LoadData, &[array, Arg::index(index)], Effect::Pure);
        array
    }
}
