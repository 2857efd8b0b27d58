//! The operators on tables, as loops over arrays, which consume fuel like any other loop.

use hakmem_core::bytecode::Op;

use super::builder::{Condition, FunctionBuilder, Value};
use crate::ir::{Arg, Bank, Domain, Effect, Node, Operation, Role};
use crate::wasm::limits::MAX_TABLE_SIZE;

/// An array, and the index of an element in it.
pub type Position = (Arg, Value);

impl FunctionBuilder<'_, '_> {
    /// The array in reference global `slot`, which is written only once.
    pub(super) fn load_array(&mut self, slot: u32) -> Arg {
        let array = self.code.register(Bank::Ref, Role::Local).into();
        self.emit(Op::GetRefGlobal, &[array, Arg::index(slot)], Effect::Checked);
        array
    }

    fn read_element(&mut self, (array, index): Position) -> Value {
        let index = self.load(index);
        self.emit_value(Op::Load64, &[array, index], Effect::Reads(self.tables))
    }

    pub(super) fn write_element(&mut self, (array, index): Position, value: Value) {
        let [index, value] = [index, value].map(|operand| self.load(operand));
        self.emit(Op::Store64, &[array, index, value], Effect::Writes(self.tables));
    }

    pub(super) fn read_table(&mut self, table: u32, index: Value) -> Value {
        let array = self.load_array(table);
        self.read_element((array, index))
    }

    /// The length of `array`, as an `i64`.
    pub(super) fn count_elements(&mut self, array: Arg) -> Value {
        self.emit_value(Op::Len, &[array], Effect::Reads(self.tables))
    }

    pub(super) fn append_elements(&mut self, array: Arg, count: Value, value: Value) {
        let [count, value] = [count, value].map(|operand| self.load(operand));
        self.emit(Op::Fill, &[array, count, value], Effect::Writes(self.tables));
    }

    /// Traps unless `count` elements from `position` end within `length`, an `i64`.
    fn check_range(&mut self, (array, start): Position, count: Value, length: Value) {
        let terms = [start, count].map(|term| self.compute(Op::ExtendU32, [term]));
        let end = self.compute(Op::WrappingAdd, terms);
        self.emit_if(Condition::new(length, Operation::Lt, end, Domain::I64), |this| {
            let invalid_index = this.load(Value::Constant(-1));
            this.emit_value(Op::Load64, &[array, invalid_index], Effect::Other);
        });
    }

    fn check_array_range(&mut self, position: Position, count: Value) {
        let length = self.count_elements(position.0);
        self.check_range(position, count, length);
    }

    /// Emits `body` for each offset in `0..count`, in descending order if `is_reversed`.
    fn emit_counted_loop(
        &mut self,
        count: Value,
        is_reversed: bool,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let counter = self.copy_to_temporary(Value::Constant(0));
        let (index, [head, exit]) =
            (Value::Temporary(counter), [(); 2].map(|()| self.code.label()));
        self.code.nodes.extend([Node::EnterLoop, Node::Label(head)]);
        self.emit_branch(Condition::new(count, Operation::Le, index, Domain::U32), exit);
        let next = self.compute(Op::Add32, [index, Value::Constant(1)]);
        let offset = if is_reversed { self.compute(Op::Sub32, [count, next]) } else { index };
        body(self, offset);
        self.emit_copy(counter, next);
        self.emit_jump(head);
        self.leave_loop();
        self.bind(exit);
    }

    fn advance(&mut self, (array, start): Position, offset: Value) -> Position {
        (array, self.compute(Op::Add32, [start, offset]))
    }

    fn emit_copy_loop(&mut self, [to, from]: [Position; 2], count: Value, is_reversed: bool) {
        self.emit_counted_loop(count, is_reversed, |this, offset| {
            let [to, from] = [to, from].map(|position| this.advance(position, offset));
            let element = this.read_element(from);
            this.write_element(to, element);
        });
    }

    /// Copies `count` elements between different arrays, or traps before it writes any.
    pub(super) fn copy_elements(&mut self, positions: [Position; 2], count: Value) {
        positions.into_iter().for_each(|position| self.check_array_range(position, count));
        self.emit_copy_loop(positions, count, false);
    }

    pub(super) fn copy_table(&mut self, destination_table: u32, source_table: u32) {
        let [destination, source, count] = self.pop();
        let positions = [(destination_table, destination), (source_table, source)]
            .map(|(table, start)| (self.load_array(table), start));
        positions.into_iter().for_each(|position| self.check_array_range(position, count));
        let is_upward = Condition::new(source, Operation::Lt, destination, Domain::U32);
        self.emit_if(is_upward, |this| this.emit_copy_loop(positions, count, true));
        self.emit_if(is_upward.negate(), |this| this.emit_copy_loop(positions, count, false));
    }

    /// `table.init`. A dropped segment, as every one but a passive one is by now, is empty.
    pub(super) fn initialise_table(&mut self, table: u32, segment: u32) {
        let [destination, source, count] = self.pop();
        let passive = self.unit.layout.elements[segment as usize];
        let is_dropped = self.test_dropped(passive.map(|it| it.is_live_slot));
        let to = (self.load_array(table), destination);
        let from = (passive.map_or(to.0, |it| self.load_array(it.array_slot)), source);
        self.emit_if(is_dropped, |this| this.check_range(from, count, Value::Constant(0)));
        self.copy_elements([to, from], count);
    }

    pub(super) fn fill_table(&mut self, table: u32) {
        let [start, value, count] = self.pop();
        let start = (self.load_array(table), start);
        self.check_array_range(start, count);
        self.emit_counted_loop(count, false, |this, offset| {
            let position = this.advance(start, offset);
            this.write_element(position, value);
        });
    }

    /// Returns the previous size, or -1.
    pub(super) fn grow_table(&mut self, table: u32) -> Value {
        let [value, count] = self.pop();
        let maximum = self.unit.module.tables[table as usize].ty.maximum;
        let maximum = Value::Constant(maximum.unwrap_or(u64::MAX).min(MAX_TABLE_SIZE) as i64);
        let array = self.load_array(table);
        let (old_size, count) = (self.count_elements(array), self.compute(Op::ExtendU32, [count]));
        let new_size = self.compute(Op::WrappingAdd, [old_size, count]);
        let is_allowed = Condition::new(new_size, Operation::Le, maximum, Domain::I64);
        self.compute_if(is_allowed, Value::Constant(-1), |this| {
            this.append_elements(array, count, value);
            old_size
        })
    }
}
