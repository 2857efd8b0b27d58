//! Inline fast paths for runtime operations.

use super::facts::Kinds;
use super::objects::{Bank, is_byte};
use super::slots::{address, holds};
use super::state::Lowering;
use crate::bytecode::{ArrayKind, Instruction, Op};
use crate::codegen::ir::{
    Address, Binary, Comparison, Condition, Helper, Label, Operand, Size, Step, Variable, Width,
};

/// A struct with more fields is built by the runtime.
const MAX_INLINE_FIELDS: u16 = 16;

impl Lowering<'_> {
    /// Tries `fast_path` for each of `cases`, and then the runtime. It goes to the label that it is
    /// given if its case does not apply, and only after that may it write the instruction's result.
    pub(super) fn emit_fast_paths<T>(
        &mut self,
        cases: impl IntoIterator<Item = T>,
        fast_path: impl Fn(&mut Self, T, Label),
    ) {
        let (done, classes, written) = (self.new_label(), self.classes, self.checks.written);
        for (index, case) in cases.into_iter().enumerate() {
            let next = self.new_label();
            fast_path(self, case, next);
            self.emit(Step::Jump(done));
            if index == 0 {
                self.emit(Step::SlowPath { end: done });
            }
            self.emit(Step::Label(next));
            (self.classes, self.checks.written) = (classes, written);
        }
        self.runtime();
        self.emit(Step::Label(done));
    }

    /// Those of `kinds` that the array in `slot` may have.
    fn select_kinds<'k>(
        &self,
        slot: u16,
        kinds: &'k [ArrayKind],
    ) -> impl Iterator<Item = ArrayKind> + use<'k> {
        let facts = self.facts.get_object(slot);
        kinds.iter().copied().filter(move |&kind| facts.may_be(Kinds::mutable(kind)))
    }

    /// `index`, which a branch has found to be below `len`, masked in case that was mispredicted.
    pub(super) fn mask_index(&mut self, index: Variable, len: Variable) -> Variable {
        let (size, to, exit) = (Size::Bits64, self.temporary(), self.fault());
        self.emit(Step::BoundsCheck { size, to, index: index.into(), len: len.into(), exit });
        to
    }

    pub(super) fn unless(&mut self, condition: Condition, to: Label) {
        self.emit(Step::Branch { condition: !condition, to });
    }

    /// The array in `slot` and its length. Goes to `slow` unless it is of this `kind`.
    fn array(&mut self, slot: u16, kind: ArrayKind, slow: Label) -> (Variable, Variable) {
        let (array, facts) = (self.object(slot), self.facts.get_object(slot));
        if facts.may_be(Kinds::NONE) {
            self.unless(!holds(array, Comparison::Eq, 0), slow);
        }
        if !facts.is(Kinds::mutable(kind) | Kinds::NONE) {
            let found = self.kind(array);
            self.unless(holds(found, Comparison::Eq, i64::from(self.get_tags(kind).mutable)), slow);
        }
        (array, self.load(address(array, self.target.object.len), Width::U32))
    }

    /// The address of an element that is known to be within the array's capacity.
    fn get_element_address(&mut self, array: Variable, index: Variable, width: Width) -> Address {
        let data = self.load_pointer(address(array, self.target.object.data));
        Address { index: Some(index), scale: width as u8, ..address(data, 0) }
    }

    fn get_element_width(&self, kind: ArrayKind) -> Width {
        match kind {
            ArrayKind::Bytes => Width::U8,
            ArrayKind::Packed16 => Width::U16,
            ArrayKind::Packed32 => Width::U32,
            ArrayKind::Scalars => Width::U64,
            ArrayKind::Refs => self.target.pointer_width,
        }
    }

    fn set_len(&mut self, array: Variable, len: Variable) {
        self.set(address(array, self.target.object.len), len, Width::U32);
    }

    /// Appends `value` in place to an array of one of `kinds` that has spare capacity.
    pub(super) fn push(&mut self, kinds: &[ArrayKind], value: Operand) {
        self.emit_fast_paths(self.select_kinds(self.instruction.a, kinds), |this, kind, slow| {
            let width = this.get_element_width(kind);
            if this.instruction.op == Op::PushByte {
                this.unless(is_byte(value), slow);
            } else if kind == ArrayKind::Refs {
                this.exit_if_lent(this.instruction.b);
            }
            let (array, len) = this.array(this.instruction.a, kind, slow);
            let capacity = this.load(address(array, this.target.object.capacity), Width::U32);
            this.unless(holds(len, Comparison::Lt, capacity), slow);
            let end = this.get_element_address(array, len, width);
            this.set(end, value, width);
            let longer = this.compute(len, Binary::Add, 1);
            this.set_len(array, longer);
        });
    }

    /// Takes the last element off an array of one of `kinds`, and puts it in slot `a`.
    pub(super) fn pop(&mut self, kinds: &[ArrayKind]) {
        self.emit_fast_paths(self.select_kinds(self.instruction.b, kinds), |this, kind, slow| {
            let (array, len) = this.array(this.instruction.b, kind, slow);
            this.unless(!holds(len, Comparison::Eq, 0), slow);
            if kind != ArrayKind::Refs {
                let is_lent = this.test_is_lent(array.into());
                this.unless(!is_lent, slow);
            }
            let shorter = this.compute(len, Binary::Sub, 1);
            let to = this.mask_index(shorter, len);
            this.set_len(array, shorter);
            let width = this.get_element_width(kind);
            let last = this.get_element_address(array, to, width);
            if kind == ArrayKind::Refs {
                this.get_object(last)
            } else {
                this.get_zero_extended(last, width)
            }
        });
    }

    /// Loads a literal or a read-only array, whose object exists once the image is loaded.
    pub(super) fn load_constant_object(&mut self, index: u32) {
        let literals = self.load_context_pointer(self.target.context.literals);
        self.get_object(self.get_ref_address(literals, index));
    }

    /// Allocates a struct without a collection, and initialises it from the instruction's windows.
    pub(super) fn build_struct(&mut self) {
        let Instruction { a, b, c, .. } = self.instruction;
        let [scalar_count, ref_count] = c.to_le_bytes().map(u16::from);
        if scalar_count + ref_count > MAX_INLINE_FIELDS {
            return self.runtime();
        }
        self.emit_fast_paths([()], |this, (), slow| {
            let counts = [scalar_count, ref_count].map(|it| i64::from(it).into());
            let object = this.call_helper(Helper::AllocateStruct, counts);
            this.unless(!holds(object, Comparison::Eq, 0), slow);
            this.checks.written = None;
            for field in 0..scalar_count {
                let value = this.read_bits(a + field);
                this.store(this.get_field_address(object, Bank::Scalars, field), value);
            }
            for field in 0..ref_count {
                let value = this.object(b + field);
                this.store_pointer(this.get_field_address(object, Bank::Refs, field), value);
            }
            this.write_ref_slot(b, object.into());
            // The runtime charges a unit for each word.
            let header_cost = this.target.object.scalar_fields as u32 / 8;
            let cost = header_cost + u32::from(scalar_count + ref_count);
            let exit = this.resume_at(this.next_position);
            this.emit(Step::ConsumeFuel { cost, exit });
        });
    }
}
