//! The operators on the linear memory.

use hakmem_core::bytecode::{ArrayKind, Op};
use wasmparser::MemArg;

use super::builder::{Condition, FunctionBuilder, Value};
use crate::ir::{Arg, Domain, Effect, Operation};

/// The sizes that a memory can have.
pub struct MemoryLimits {
    pub initial_size: u64,
    page_size_log2: u32,
    initial_page_count: u64,
    max_page_count: u64,
}

/// The form of the load `op` that also does the addition before it.
fn find_indexed_form(op: Op) -> Option<Op> {
    match op {
        Op::MemoryLoadU8 => Some(Op::MemoryIndexU8),
        Op::MemoryLoadU16 => Some(Op::MemoryIndexU16),
        Op::MemoryLoad32 => Some(Op::MemoryIndex32),
        _ => None,
    }
}

impl FunctionBuilder<'_, '_> {
    pub(super) fn get_memory_limits(&self) -> MemoryLimits {
        let ty = self.unit.module.memory.expect("validation checked that there is a memory");
        let page_size_log2 = ty.page_size_log2.unwrap_or(16);
        let (initial_size, max_page_count) = match self.unit.options.memory_size {
            Some(size) => (size.into(), 0),
            None => (ty.initial << page_size_log2, ty.maximum.unwrap_or(u32::MAX.into())),
        };
        let initial_page_count = initial_size.div_ceil(1 << page_size_log2);
        MemoryLimits { initial_size, page_size_log2, initial_page_count, max_page_count }
    }

    /// The operands for `base + offset`: a register, and an offset that fits an instruction.
    fn emit_address(&mut self, base: Value, offset: u64) -> [Arg; 2] {
        let (address, offset) = match base {
            // Neighbouring addresses share a register, and need no prefix.
            Value::Constant(base) => {
                let address = u32::try_from(u64::from(base as u32) + offset).unwrap_or(u32::MAX);
                (Value::Constant((address & !0xFF).cast_signed().into()), address & 0xFF)
            }
            _ if offset <= u16::MAX.into() => (base, offset as u32),
            _ => {
                let high_part = Value::Constant(((offset & !0xFF) as i32).into());
                (self.compute(Op::MemoryAddress, [base, high_part]), offset as u32 & 0xFF)
            }
        };
        [self.load(address), Arg::index(offset)]
    }

    /// Emits the load `op`, and then the `extension` to 64 bits, if any.
    pub(super) fn load_memory(&mut self, op: Op, extension: Option<Op>, access: MemArg) {
        let [base] = self.pop();
        let (op, operands) = match find_indexed_form(op).filter(|_| access.offset == 0) {
            Some(indexed_op)
                if let Some(sum) = self.take_definition(base, |it| it.op == Op::Add32) =>
            {
                (indexed_op, [sum.args[1], sum.args[2]])
            }
            _ => (op, self.emit_address(base, access.offset)),
        };
        let value = self.emit_value(op, &operands, Effect::Reads(self.memory));
        let value = extension.map_or(value, |extension| self.compute(extension, [value]));
        self.push(value);
    }

    pub(super) fn store_memory(&mut self, op: Op, access: MemArg) {
        let [base, value] = self.pop();
        let [address, offset] = self.emit_address(base, access.offset);
        let value = self.load(value);
        self.emit(op, &[value, address, offset], Effect::Writes(self.memory));
    }

    pub(super) fn count_pages(&mut self) -> Value {
        let limits = self.get_memory_limits();
        if limits.max_page_count <= limits.initial_page_count {
            return Value::Constant((limits.initial_page_count as i32).into());
        }
        let size = self.emit_value(Op::MemorySize, &[], Effect::Reads(self.memory));
        self.compute(Op::ShrU32, [size, Value::Constant(limits.page_size_log2.into())])
    }

    /// Returns the previous page count, or -1.
    pub(super) fn grow_memory(&mut self, added_count: Value) -> Value {
        let (limits, old_count) = (self.get_memory_limits(), self.count_pages());
        let [zero, failure] = [0, -1].map(Value::Constant);
        if limits.max_page_count <= limits.initial_page_count {
            let is_unchanged = Condition::new(added_count, Operation::Eq, zero, Domain::I32);
            return self.compute_if(is_unchanged, failure, |_| old_count);
        }
        let counts = [old_count, added_count].map(|count| self.compute(Op::ExtendU32, [count]));
        let new_count = self.compute(Op::WrappingAdd, counts);
        let max_count = Value::Constant(limits.max_page_count.cast_signed());
        let is_allowed = Condition::new(new_count, Operation::Le, max_count, Domain::I64);
        self.compute_if(is_allowed, failure, |this| {
            let page_size_log2 = Value::Constant(limits.page_size_log2.into());
            let size = this.compute(Op::Shl, [new_count, page_size_log2]);
            let has_grown = this.extend_memory(size, false);
            let has_failed = Condition::new(has_grown, Operation::Eq, zero, Domain::I32);
            this.compute_if(has_failed, old_count, |_| failure)
        })
    }

    /// Returns whether the memory now has `size` bytes. A failure traps if it `is_required`.
    pub(super) fn extend_memory(&mut self, size: Value, is_required: bool) -> Value {
        let operands = [self.load(size), Arg::Imm(is_required.into())];
        self.emit_value(Op::MemoryGrow, &operands, Effect::Writes(self.memory))
    }

    /// Emits `MemoryCopy` or `MemoryFill`.
    pub(super) fn write_memory_range(&mut self, op: Op) {
        let operands = self.pop::<3>().map(|operand| self.load(operand));
        self.emit(op, &operands, Effect::Writes(self.memory));
    }

    /// Copies `size` bytes from index `start` of the read-only `array` to the address `destination`.
    pub(super) fn emit_memory_init(&mut self, array: u32, [destination, start, size]: [Value; 3]) {
        let (destination, array) = (self.load(destination), self.load_data(array));
        let range = self.emit_window(&[start, size]);
        self.emit(Op::MemoryInit, &[destination, array, range], Effect::Writes(self.memory));
    }

    /// `memory.init`. A dropped segment, as every active one is by now, is empty.
    pub(super) fn initialise_memory(&mut self, segment: u32) {
        let operands = self.pop();
        let is_dropped = self.test_dropped(self.unit.layout.data_slots[segment as usize]);
        let data = self.unit.module.data[segment as usize].data;
        for (condition, bytes) in [(is_dropped, &data[..0]), (is_dropped.negate(), data)] {
            let array = self.unit.backend.image.intern_data(ArrayKind::Bytes, bytes);
            self.emit_if(condition, |this| this.emit_memory_init(array, operands));
        }
    }

    /// Whether a segment has been dropped. Only a passive one has an `is_live_slot`.
    pub(super) fn test_dropped(&mut self, is_live_slot: Option<u32>) -> Condition {
        let is_live = is_live_slot.map_or(Value::Constant(0), |slot| self.read_global(slot));
        Condition::new(is_live, Operation::Eq, Value::Constant(0), Domain::I32)
    }

    pub(super) fn drop_segment(&mut self, is_live_slot: Option<u32>) {
        if let Some(slot) = is_live_slot {
            self.write_global(slot, Value::Constant(0));
        }
    }
}
