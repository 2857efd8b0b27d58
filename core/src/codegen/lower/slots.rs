//! Reading and writing slots, and the small steps that everything else is made of.

use super::flow::{Classes, Slots};
use super::state::Lowering;
use crate::codegen::ir::{
    Address, Binary, Class, Comparison, Condition, Operand, Size, Step, Unary, Variable, Width,
};
use crate::codegen::target::SCALAR_SIZE;

pub(super) fn address(base: impl Into<Operand>, offset: i32) -> Address {
    Address { base: base.into(), index: None, scale: 1, offset }
}

/// The address of scalar `slot`. The image size limit keeps every offset below 2^28.
pub(super) fn slot_address(bank: impl Into<Operand>, slot: impl Into<u32>) -> Address {
    address(bank, slot.into() as i32 * SCALAR_SIZE)
}

pub(super) fn holds(
    left: impl Into<Operand>,
    comparison: Comparison,
    right: impl Into<Operand>,
) -> Condition {
    Condition {
        comparison,
        size: Size::Bits64,
        left: left.into(),
        right: right.into(),
        expected: true,
    }
}

impl Lowering<'_> {
    pub(super) fn temporary(&mut self) -> Variable {
        self.declare(Class::Int)
    }

    pub(super) fn load(&mut self, from: Address, width: Width) -> Variable {
        let to = self.temporary();
        self.emit(Step::Load { to, from, width });
        to
    }

    pub(super) fn load_pointer(&mut self, from: Address) -> Variable {
        self.load(from, self.target.pointer_width)
    }

    /// Loads the pointer at `offset` in the context.
    pub(super) fn load_context_pointer(&mut self, offset: i32) -> Variable {
        self.load_pointer(address(Operand::Context, offset))
    }

    /// The address of element `index` in the table of references at `base`.
    pub(super) fn get_ref_address(
        &self,
        base: impl Into<Operand>,
        index: impl Into<u32>,
    ) -> Address {
        address(base, index.into() as i32 * self.target.pointer_width as i32)
    }

    /// As [`store`](Self::store), for a reference.
    pub(super) fn store_pointer(&mut self, to: Address, from: impl Into<Operand>) {
        let width = self.target.pointer_width;
        self.emit(Step::Store { to, from: from.into(), width, journaled: false });
    }

    /// Stores to a slot or to the context, which differential validation saves and restores as a whole.
    pub(super) fn store(&mut self, to: Address, from: impl Into<Operand>) {
        self.emit(Step::Store { to, from: from.into(), width: Width::U64, journaled: false });
    }

    pub(super) fn compute(
        &mut self,
        left: impl Into<Operand>,
        op: Binary,
        right: impl Into<Operand>,
    ) -> Variable {
        let to = self.temporary();
        self.emit(Step::Binary {
            op,
            size: Size::Bits64,
            to,
            left: left.into(),
            right: right.into(),
        });
        to
    }

    /// `variable = variable op right`.
    pub(super) fn update(&mut self, variable: Variable, op: Binary, right: impl Into<Operand>) {
        let (left, right) = (variable.into(), right.into());
        self.emit(Step::Binary { op, size: Size::Bits64, to: variable, left, right });
    }

    /// A new integer temporary that holds `op(from)`.
    pub(super) fn compute_unary(&mut self, op: Unary, size: Size, from: Operand) -> Operand {
        let to = self.temporary();
        self.emit(Step::Unary { op, size, to, from });
        to.into()
    }

    /// Whether the high half of `slot` is known to be zero before this instruction.
    pub(super) fn is_zero_extended(&self, slot: u16) -> bool {
        self.get_class(self.classes, slot) == Class::Float32
            || self.flow.is_zero_extended(slot, self.position)
    }

    /// Whether nothing from `position` on reads the high half of the promoted `slot`.
    pub(super) fn is_high_half_dead(&self, slot: u32, position: u32) -> bool {
        let live = self.live_high_halves.get((position - self.extent.positions.start) as usize);
        live.is_some_and(|live| live & self.flow.promoted.only(slot) == 0)
    }

    pub(super) fn truncate(&mut self, to: Variable, from: Variable) {
        self.emit(Step::Unary { op: Unary::Truncate, size: Size::Bits32, to, from: from.into() });
    }

    /// The low half of `slot`, zero-extended.
    pub(super) fn read_low_half(&mut self, slot: u16) -> Operand {
        let value = self.int(slot);
        if self.is_zero_extended(slot) {
            value
        } else {
            self.compute_unary(Unary::Truncate, Size::Bits32, value)
        }
    }

    pub(super) fn get_class(&self, classes: Classes, slot: impl Into<u32>) -> Class {
        classes.get(self.flow.promoted.only(slot.into()))
    }

    /// The value of a scalar slot, in whichever class it is.
    pub(super) fn value(&mut self, slot: impl Into<u32>) -> Variable {
        let slot = slot.into();
        match self.flow.promoted.only(slot) {
            0 => self.load(slot_address(Operand::Scalars, slot), Width::U64),
            _ => self.get_slot_variable(slot, self.get_class(self.classes, slot)),
        }
    }

    /// The bits of `slot`: a constant, or a variable of any class.
    pub(super) fn read_bits(&mut self, slot: impl Into<u32>) -> Operand {
        let slot = slot.into();
        self.facts.get_constant(slot).map_or_else(|| self.value(slot).into(), Operand::Constant)
    }

    /// The value of `slot` in `class`. A `Float32` takes only the low half.
    pub(super) fn read_as(&mut self, slot: u16, class: Class) -> Operand {
        if class == Class::Int
            && let Some(constant) = self.facts.get_constant(slot.into())
        {
            return constant.into();
        }
        if self.get_class(self.classes, slot) == class {
            return self.value(slot).into();
        }
        let from = if class == Class::Float32 {
            self.read_low_half(slot)
        } else {
            self.value(slot).into()
        };
        let to = self.declare(class);
        self.emit(Step::Move { to, from });
        to.into()
    }

    pub(super) fn int(&mut self, slot: u16) -> Operand {
        self.read_as(slot, Class::Int)
    }

    /// Writes slot `a` with the step that `make` builds, which has a result of `class`.
    pub(super) fn put(&mut self, class: Class, make: impl FnOnce(Variable) -> Step) {
        let slot = self.instruction.a.into();
        let only = self.flow.promoted.only(slot);
        if only == 0 {
            let result = self.declare(class);
            self.emit(make(result));
            return self.store(slot_address(Operand::Scalars, slot), result);
        }
        let variable = self.get_slot_variable(slot, class);
        // A branch that writes a slot has a second successor.
        let is_branch = self.instruction.op.class() == crate::bytecode::Class::Branch;
        if class == Class::Int && !is_branch && self.is_high_half_dead(slot, self.next_position) {
            let result = self.temporary();
            self.emit(make(result));
            self.truncate(variable, result);
        } else {
            self.emit(make(variable));
        }
        self.classes.set(only, class);
        self.facts.forget_constant(slot);
    }

    /// As [`put`](Self::put), for a step that only moves bits: in the class of their next use.
    pub(super) fn put_bits(&mut self, make: impl FnOnce(Variable) -> Step) {
        self.put(self.get_result_class(), make);
    }

    /// The class in which slot `a` is next used.
    pub(super) fn get_result_class(&self) -> Class {
        self.get_class(self.flow.at(self.next_position).classes, self.instruction.a)
    }

    pub(super) fn put_copy(&mut self, from: impl Into<Operand>) {
        self.put_bits(|to| Step::Move { to, from: from.into() });
    }

    /// Brings memory up to date for `slots`.
    pub(super) fn spill(&mut self, slots: Slots) {
        for slot in self.flow.promoted.each(slots & self.written) {
            let value = self.read_bits(slot);
            self.store(slot_address(Operand::Scalars, slot), value);
        }
    }

    /// Loads those of `slots` that are needed from `position` on.
    pub(super) fn reload(&mut self, slots: Slots, position: u32) {
        let point = self.flow.at(position);
        let slots = slots & point.live & self.used;
        for slot in self.flow.promoted.each(slots) {
            let class = self.get_class(point.classes, slot);
            self.classes.set(self.flow.promoted.only(slot), class);
            let to = self.get_slot_variable(slot, class);
            let from = slot_address(Operand::Scalars, slot);
            // A 32-bit interpreter does not clear the high half.
            let is_narrow = self.target.pointer_width == Width::U32
                && (class == Class::Float32
                    || class == Class::Int && self.flow.is_zero_extended(slot as u16, position)
                    || class == Class::Int && self.is_high_half_dead(slot, position));
            self.emit(Step::Load {
                to,
                from,
                width: if is_narrow { Width::U32 } else { Width::U64 },
            });
        }
    }
}
