//! Access to elements, fields and globals.

use super::facts::{Kinds, get_field_number};
use super::slots::{address, holds, slot_address};
use super::state::Lowering;
use crate::codegen::ir::{
    Address, Binary, Class, Comparison, Condition, Operand, Size, Step, Unary, Variable, Width,
};
use crate::codegen::optimise::hoisting::{
    CheckedIndex, CheckedObject, find_access, get_index_field, list_members,
};
use crate::codegen::target::SCALAR_SIZE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bank {
    Scalars,
    Refs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Endian {
    Little,
    Big,
}

pub(super) fn is_byte(value: Operand) -> Condition {
    holds(value, Comparison::Below, 256)
}

impl Lowering<'_> {
    /// The address of `width` bytes, from the element whose index is in `slot`.
    pub(super) fn elements(&mut self, slot: u16, scale: u8, width: Width) -> Address {
        let check = self.get_checked_object();
        let at = |index| Address { base: check.data.into(), index: Some(index), scale, offset: 0 };
        let is_narrow = self.instruction.op.is_narrow(get_index_field(self.instruction.op));
        let size =
            if is_narrow && !self.is_zero_extended(slot) { Size::Bits32 } else { Size::Bits64 };
        let is_same = |it: &&CheckedIndex| {
            (it.len, it.slot) == (check.len, slot) && (is_narrow || it.size == Size::Bits64)
        };
        let (mut len, mut sharing) = (check.len, 0);
        if width as u8 > scale {
            let starts = self.compute(len, Binary::Sub, width as i64 - 1);
            len = self.compute(starts, Binary::Max, 0);
        } else if let Some(index) = self.checks.indexes.iter().find(is_same) {
            return at(index.value);
        } else if !self.checks.shared_lens.is_empty() {
            let (set, checks) = (self.find_sharing_checks(self.position), &self.checks);
            if list_members(set).any(|member| checks.hoisted[member].0.len == len)
                && let Some(&shared) = checks.shared_lens.iter().find(|it| it.0 == set)
            {
                (sharing, len) = shared;
            }
        }
        // A shared check may fail for a later instruction.
        let exit =
            if sharing == 0 { self.get_check_exit(check) } else { self.resume_at(self.position) };
        let (index, to) = (self.int(slot), self.temporary());
        self.emit(Step::BoundsCheck { size, to, index, len: len.into(), exit });
        let (hoisted, indexes) = (&self.checks.hoisted, &mut self.checks.indexes);
        for len in list_members(sharing).map(|member| hoisted[member].0.len).chain([check.len]) {
            self.allocation_status.push(indexes, CheckedIndex { len, slot, size, value: to });
        }
        at(to)
    }

    /// The address of the element of `width` whose index is in `slot`.
    pub(super) fn element(&mut self, slot: u16, width: Width) -> Address {
        self.elements(slot, width as u8, width)
    }

    pub(super) fn field(&mut self, bank: Bank) -> Address {
        let (check, number) = (self.get_checked_object(), get_field_number(self.instruction));
        let known_count = self.facts.get_object(check.of.0).min_field_counts[bank as usize];
        if number >= check.min_len.max(known_count.into()) {
            let highest = self.find_highest_next_field();
            let exit = if highest == number { self.fault() } else { self.resume_at(self.position) };
            let condition = holds(i64::from(highest), Comparison::Lt, check.len);
            self.emit(Step::Guard { condition, exit });
            self.checks.update(CheckedObject { min_len: highest + 1, ..check });
        }
        self.get_field_address(check.data, bank, number)
    }

    pub(super) fn get_field_address(&self, object: Variable, bank: Bank, number: u16) -> Address {
        let offset = match bank {
            Bank::Scalars => self.target.object.scalar_fields + i32::from(number) * SCALAR_SIZE,
            Bank::Refs => -(i32::from(number) + 1) * self.target.pointer_width as i32,
        };
        address(object, offset)
    }

    /// The highest field of this struct that is sure to be used next, so that one check does.
    fn find_highest_next_field(&self) -> u16 {
        let access = find_access(self.instruction);
        let uses = access.into_iter().flat_map(|access| self.list_next_uses(access));
        uses.filter(|&it| find_access(it) == access).map(get_field_number).max().unwrap_or(0)
    }

    pub(super) fn get_scalar(&mut self, from: Address) {
        self.get_zero_extended(from, Width::U64);
    }

    /// Loads slot `a`, in the class of its next use.
    pub(super) fn get_zero_extended(&mut self, from: Address, width: Width) {
        if matches!(
            (self.get_result_class(), width),
            (Class::Int, _) | (_, Width::U64) | (Class::Float32, Width::U32)
        ) {
            return self.put_bits(|to| Step::Load { to, from, width });
        }
        let value = self.load(from, width);
        self.put_copy(value);
    }

    /// Loads slot `a` from the element whose index is in slot `c`.
    pub(super) fn get_element(&mut self, width: Width) {
        let from = self.element(self.instruction.c, width);
        self.get_zero_extended(from, width);
    }

    /// As [`get_element`](Self::get_element), but sign-extends to 32 bits.
    pub(super) fn get_signed_element(&mut self, width: Width) {
        let from = self.element(self.instruction.c, width);
        let value = self.load(from, width);
        self.put_unary(Unary::SignExtend(width), value.into());
    }

    /// Stores to the element whose index is in slot `b`.
    pub(super) fn set_element(&mut self, value: Operand, width: Width) {
        let to = self.element(self.instruction.b, width);
        self.set(to, value, width);
    }

    pub(super) fn get_object(&mut self, from: Address) {
        let object = self.load_pointer(from);
        self.put_object(object);
    }

    /// Holds if the buffer of `object`, which is not `none`, belongs to the host.
    pub(super) fn test_is_lent(&mut self, object: Operand) -> Condition {
        let flags = self.load(address(object, self.target.object.flags), Width::U8);
        holds(flags, Comparison::Overlaps, i64::from(self.target.object.lent_flag))
    }

    /// Leaves the instruction to the interpreter if reference `slot` is a lent array. The VM reuses the
    /// header of such an array, so it must learn of each reference that outlives the call.
    pub(super) fn exit_if_lent(&mut self, slot: u16) {
        if !self.facts.get_object(slot).needs_barrier() {
            return;
        }
        let value = self.object(slot).into();
        self.when(!holds(value, Comparison::Eq, 0), |this| {
            let (condition, exit) = (!this.test_is_lent(value), this.resume_at(this.position));
            this.emit(Step::Guard { condition, exit });
        });
    }

    /// Stores into an object.
    pub(super) fn set(&mut self, to: Address, from: impl Into<Operand>, width: Width) {
        self.emit(Step::Store { to, from: from.into(), width, journaled: true });
    }

    pub(super) fn swap(&mut self) {
        let addresses =
            [self.instruction.b, self.instruction.c].map(|slot| self.element(slot, Width::U64));
        let [first, second] = addresses.map(|address| self.load(address, Width::U64));
        self.set(addresses[0], second, Width::U64);
        self.set(addresses[1], first, Width::U64);
    }

    pub(super) fn len(&mut self) {
        let object = self.object(self.instruction.b);
        let facts = self.facts.get_object(self.instruction.b);
        if facts.may_be(Kinds::NONE) {
            self.require(!holds(object, Comparison::Eq, 0));
        }
        // An array may have been detached since its kind was checked.
        if !facts.is(Kinds::NONE | Kinds::STRING | Kinds::MAP) {
            let kind = self.kind(object);
            self.require(holds(kind, Comparison::Le, i64::from(self.target.kinds.last_with_len)));
        }
        let from = address(object, self.target.object.len);
        self.put(Class::Int, |to| Step::Load { to, from, width: Width::U32 });
    }

    pub(super) fn read(&mut self, width: Width, order: Endian) {
        let from = self.elements(self.instruction.c, 1, width);
        if order == Endian::Little {
            return self.put(Class::Int, |to| Step::Load { to, from, width });
        }
        let value = self.load(from, width);
        let value = self.reverse_bytes(value.into(), width);
        self.put_copy(value);
    }

    pub(super) fn write(&mut self, width: Width, order: Endian) {
        let to = self.elements(self.instruction.b, 1, width);
        let mut value = self.int(self.instruction.c);
        if order == Endian::Big {
            value = self.reverse_bytes(value, width);
        }
        self.set(to, value, width);
    }

    /// The low `width` bytes of `from`, in the other order.
    fn reverse_bytes(&mut self, from: Operand, width: Width) -> Operand {
        let size = if width == Width::U64 { Size::Bits64 } else { Size::Bits32 };
        let swapped = self.compute_unary(Unary::SwapBytes, size, from);
        if width == Width::U16 {
            self.compute(swapped, Binary::ShrLogical, 16).into()
        } else {
            swapped
        }
    }

    /// The offsets in the context of a bank's globals, and of how many are defined.
    fn global_fields(&self, bank: Bank) -> (i32, i32) {
        match bank {
            Bank::Scalars => (self.target.context.globals, self.target.context.defined),
            Bank::Refs => (self.target.context.ref_globals, self.target.context.defined_refs),
        }
    }

    pub(super) fn global(&mut self, bank: Bank) -> Address {
        let (index, (start, defined)) = (self.instruction.bc(), self.global_fields(bank));
        // A global that has had its `let` stays defined.
        if index >= if bank == Bank::Scalars { self.defined.0 } else { self.defined.1 } {
            let defined = self.load(address(Operand::Context, defined), Width::U64);
            self.require(holds(i64::from(index), Comparison::Lt, defined));
        }
        let start = self.load_context_pointer(start);
        match bank {
            Bank::Scalars => slot_address(start, index),
            Bank::Refs => self.get_ref_address(start, index),
        }
    }

    pub(super) fn define(&mut self, bank: Bank) {
        let (_, field) = self.global_fields(bank);
        let before = self.load(address(Operand::Context, field), Width::U64);
        let after = self.compute(before, Binary::Max, i64::from(self.instruction.bc()) + 1);
        self.store(address(Operand::Context, field), after);
    }
}
