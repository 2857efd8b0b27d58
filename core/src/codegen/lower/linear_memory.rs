//! Loads and stores on the linear memory, and the fused operations that come with it.

use super::slots::address;
use super::state::Lowering;
use crate::bytecode::Instruction;
use crate::codegen::ir::{
    Address, Binary, Class, Comparison, Operand, Size, Step, Unary, Variable, Width,
};
use crate::codegen::optimise::hoisting::{
    CheckedAddress, CheckedObject, find_memory_range, may_write_scalar,
};

/// The most bytes that one bounds check covers for several accesses.
const MAX_SHARED_SIZE: u32 = 1024;

/// How many instructions are searched for accesses from the same address.
const MAX_SHARING_DISTANCE: usize = 256;

impl Lowering<'_> {
    /// Loads the address and the size of the part of the memory that is one buffer.
    pub(super) fn load_memory_bounds(&mut self, check: CheckedObject) {
        let (context, width) = (self.target.context, self.target.pointer_width);
        for (to, field) in [(check.data, context.memory), (check.len, context.direct_memory_size)] {
            self.emit(Step::Load { to, from: address(Operand::Context, field), width });
        }
    }

    pub(super) fn load_memory_size(&mut self) {
        let from = address(Operand::Context, self.target.context.memory_size);
        self.get_zero_extended(from, Width::U32);
    }

    /// Adds the low halves of slots `b` and `c`, saturating.
    pub(super) fn add_addresses(&mut self) {
        let [left, right] =
            [self.instruction.b, self.instruction.c].map(|it| self.read_low_half(it));
        let sum = self.compute(left, Binary::Add, right);
        let address = self.compute(sum, Binary::MinUnsigned, i64::from(u32::MAX));
        self.put_copy(address);
    }

    /// `a = base + (index << shift)`, in 32 bits.
    pub(super) fn add_scaled(&mut self, base: Operand, index: Operand, shift: i64) {
        let offset = self.compute(index, Binary::Shl, shift);
        self.put_int(base, Binary::Add, offset.into());
    }

    /// `a = total op (left inner_op right)`, in 32 bits.
    pub(super) fn accumulate(
        &mut self,
        total: Operand,
        op: Binary,
        inner: (Operand, Binary, Operand),
    ) {
        let term = self.compute_32(inner.0, inner.1, inner.2);
        self.put_int(total, op, term);
    }

    pub(super) fn count_down(&mut self, counter: Operand, step: Operand) {
        self.put_int(counter, Binary::Sub, step);
        let counter = self.int(self.instruction.a);
        self.branch(!self.compare(counter, Comparison::Eq, 0));
    }

    fn compute_32(&mut self, left: Operand, op: Binary, right: Operand) -> Operand {
        let to = self.temporary();
        self.emit(Step::Binary { op, size: Size::Bits32, to, left, right });
        to.into()
    }

    /// The masked address slot of this instruction, if an earlier check covers its bytes or if one check
    /// can also serve later accesses from that slot.
    fn share_address_check(&mut self, check: CheckedObject) -> Option<Variable> {
        let (slot, end) = find_memory_range(self.instruction)?;
        if let Some(checked) =
            self.checks.addresses.iter().find(|it| it.slot == slot && end <= it.size)
        {
            return Some(checked.value);
        }
        // A 32-bit target has too few registers to keep the result.
        if self.target.pointer_width != Width::U64 || end > MAX_SHARED_SIZE {
            return None;
        }
        let (mut size, mut access_count) = (0, 0);
        for instruction in self.list_straight_line(self.position).take(MAX_SHARING_DISTANCE) {
            if let Some((other_slot, end @ ..=MAX_SHARED_SIZE)) = find_memory_range(instruction)
                && other_slot == slot
            {
                (size, access_count) = (size.max(end), access_count + 1);
            }
            if may_write_scalar(instruction, slot) {
                break;
            }
        }
        if access_count < 2 {
            return None;
        }
        // Each of the accesses is sure to run, so after a failure one traps or is in the constant range.
        let (index, exit) = (self.int(slot), self.resume_at(self.position));
        let start_count = self.compute(check.len, Binary::Sub, i64::from(size - 1));
        self.update(start_count, Binary::Max, 0);
        let (value, len) = (self.temporary(), start_count.into());
        self.emit(Step::BoundsCheck { size: Size::Bits32, to: value, index, len, exit });
        self.allocation_status
            .push(&mut self.checks.addresses, CheckedAddress { slot, value, size });
        Some(value)
    }

    /// The address of the `width` bytes at slot `b` plus operand `c`. One check of the last byte covers
    /// them all, because the sum cannot wrap in 64 bits.
    fn locate_memory(&mut self, width: Width) -> Address {
        let (check, last_offset) = (self.get_checked_object(), width as i32 - 1);
        let Instruction { op, b, c, .. } = self.instruction;
        if let Some(index) = self.share_address_check(check) {
            return Address { index: Some(index), ..address(check.data, c.into()) };
        }
        let (mut index, offset) = if op.is_narrow(2) {
            let (left, right) = (self.int(b), self.int(c));
            (self.compute_32(left, Binary::Add, right), 0)
        } else {
            (self.read_low_half(b), i64::from(c))
        };
        let last = offset + i64::from(last_offset);
        // The interpreter traps, or finds the address in or beyond the constant range.
        let exit = match self.target.may_map_constant_data {
            true => self.resume_at(self.position),
            false => self.fault(),
        };
        let (to, mut len) = (self.temporary(), check.len.into());
        if last <= self.target.min_memory_size.into() && self.target.pointer_width == Width::U32 {
            // Lowering the limit needs no carry, and is invariant in a loop.
            len = self.compute_32(len, Binary::Sub, last.into());
            self.emit(Step::BoundsCheck { size: Size::Bits32, to, index, len, exit });
            return Address { index: Some(to), ..address(check.data, offset as i32) };
        }
        if last != 0 {
            index = self.compute(index, Binary::Add, last).into();
        }
        self.emit(Step::BoundsCheck { size: Size::Bits64, to, index, len, exit });
        Address { index: Some(to), ..address(check.data, -last_offset) }
    }

    pub(super) fn load_memory(&mut self, width: Width) {
        let from = self.locate_memory(width);
        self.get_zero_extended(from, width);
    }

    /// As [`load_memory`](Self::load_memory), but sign-extends to 32 bits.
    pub(super) fn load_signed_memory(&mut self, width: Width) {
        let from = self.locate_memory(width);
        let value = self.load(from, width);
        self.put_unary(Unary::SignExtend(width), value.into());
    }

    pub(super) fn store_memory(&mut self, width: Width) {
        let slot = self.instruction.a;
        let value = match (self.get_class(self.classes, slot), width) {
            (_, Width::U64) | (Class::Float32, Width::U32) => self.value(slot).into(),
            _ => self.int(slot),
        };
        let to = self.locate_memory(width);
        self.set(to, value, width);
    }
}
