//! Emits the object checks that [`hoisting`](crate::codegen::optimise::hoisting) schedules.

use super::facts::Kinds;
use super::slots::{address, holds};
use super::state::{Lowering, Predecessor};
use crate::bytecode::{self, ArrayKind, Instruction};
use crate::codegen::fallible::{NoMemory, push};
use crate::codegen::ir::{
    Binary, Class, Comparison, Condition, ExitId, Operand, Size, Step, Variable, Width,
};
use crate::codegen::optimise::hoisting::{
    Access, CheckedObject, HoistedSet, Shape, find_access, find_element_access,
    find_invariant_checks, invalidates_check, list_members, may_write_scalar, to_mutable,
};
use crate::codegen::scan;
use crate::codegen::target::ArrayTags;

/// How many instructions are searched for accesses that can share a bounds check.
const MAX_SHARING_DISTANCE: usize = 32;

const MAX_SHARED_LENS: usize = 16;

impl Lowering<'_> {
    /// Declares the variables of each check that is hoisted out of a loop.
    pub(super) fn hoist_checks(&mut self) -> Result<(), NoMemory> {
        let loops = scan::find_loops(self.image, self.extent.positions.clone())?;
        let list_instructions = |body| self.flow.list_instructions(body).map(|(_, it)| it);
        let global_count = self.flow.ref_global_count;
        for (access, body) in find_invariant_checks(&loops, global_count, list_instructions)? {
            let check = self.declare_check(access);
            push(&mut self.checks.hoisted, (check, body))?;
        }
        if self.checks.hoisted.len() > 1 {
            for position in self.extent.positions.clone() {
                let (set, known) = (self.find_sharing_checks(position), &self.checks.shared_lens);
                if set.count_ones() > 1
                    && known.len() < MAX_SHARED_LENS
                    && known.iter().all(|it| it.0 != set)
                {
                    let len = self.temporary();
                    push(&mut self.checks.shared_lens, (set, len))?;
                }
            }
        }
        Ok(())
    }

    fn declare_check(&mut self, of: Access) -> CheckedObject {
        let [len, data] = [(); 2].map(|()| self.declare(Class::Int));
        CheckedObject { of, len, data, min_len: 0 }
    }

    /// The hoisted checks of the arrays that are sure to be indexed by the same value as the one that
    /// the instruction at `position` accesses.
    pub(super) fn find_sharing_checks(&self, position: u32) -> HoistedSet {
        let first = self.flow.list_instructions(position..position + 1).next();
        let Some((_, slot, is_narrow)) = first.and_then(|(_, it)| find_element_access(it)) else {
            return 0;
        };
        let mut set = 0;
        for instruction in self.list_straight_line(position).take(MAX_SHARING_DISTANCE) {
            if let Some((access, other_slot, is_other_narrow)) = find_element_access(instruction)
                && other_slot == slot
                && (is_other_narrow || !is_narrow)
                && let Some(index) = self.checks.find_hoisted(access, position)
            {
                set |= 1 << index;
            }
            if may_write_scalar(instruction, slot) {
                break;
            }
        }
        set
    }

    /// Emits `checks`, after which all of `available` are loaded.
    pub(super) fn emit_hoisted_checks(&mut self, checks: HoistedSet, available: HoistedSet) {
        for index in list_members(checks) {
            let (check, done) = (self.checks.hoisted[index].0, self.new_label());
            for to in [check.len, check.data] {
                self.emit(Step::Move { to, from: 0.into() });
            }
            self.emit_check(check, |this, it| this.emit(Step::Branch { condition: !it, to: done }));
            self.emit(Step::Label(done));
        }
        for index in 0..self.checks.shared_lens.len() {
            let (set, to) = self.checks.shared_lens[index];
            if set & checks != 0 && set & !available == 0 {
                self.emit(Step::Move { to, from: i64::from(u32::MAX).into() });
                for member in list_members(set) {
                    let (left, right) = (to.into(), self.checks.hoisted[member].0.len.into());
                    let (op, size) = (Binary::MinUnsigned, Size::Bits32);
                    self.emit(Step::Binary { op, size, to, left, right });
                }
            }
        }
    }

    fn emit_check(&mut self, check: CheckedObject, mut require: impl FnMut(&mut Self, Condition)) {
        let (slot, shape) = check.of;
        if shape == Shape::Memory {
            return self.load_memory_bounds(check);
        }
        let (object, facts) = (self.object(slot), self.facts.get_object(slot));
        if facts.may_be(Kinds::NONE) {
            require(self, !holds(object, Comparison::Eq, 0));
        }
        let (first, last) = match shape {
            Shape::Array(kind) => (self.get_tags(kind).mutable, self.get_tags(kind).mutable),
            Shape::Readable(kind) => {
                (self.get_tags(kind).first_readable, self.get_tags(kind).mutable)
            }
            Shape::Memory => unreachable!("the memory is no object"),
            Shape::Fields | Shape::RefFields => {
                let count = match shape {
                    Shape::Fields => self.target.object.scalar_count,
                    _ => self.target.object.ref_count,
                };
                self.emit(Step::Load {
                    to: check.len,
                    from: address(object, count),
                    width: Width::U8,
                });
                return self.emit(Step::Move { to: check.data, from: object.into() });
            }
        };
        let found = self.kind(object);
        let is_accepted = match [first, last].map(i64::from) {
            [first, last] if first == last => holds(found, Comparison::Eq, last),
            [0, last] => holds(found, Comparison::Le, last),
            [first, last] => {
                let (size, to) = (Size::Bits32, self.temporary());
                let (left, right) = (found.into(), first.into());
                self.emit(Step::Binary { op: Binary::Sub, size, to, left, right });
                Condition { size, ..holds(to, Comparison::Below, last - first + 1) }
            }
        };
        // Where the kind is known, the steps that compute `is_accepted` are dead.
        if !facts.is(Kinds::of(shape) | Kinds::NONE) {
            require(self, is_accepted);
        }
        let field = |offset: i32| address(object, offset);
        let (len, data) = (field(self.target.object.len), field(self.target.object.data));
        self.emit(Step::Load { to: check.len, from: len, width: Width::U32 });
        self.emit(Step::Load { to: check.data, from: data, width: self.target.pointer_width });
    }

    pub(super) fn kind(&mut self, object: Variable) -> Variable {
        self.load(address(object, self.target.object.kind), Width::U8)
    }

    /// The checked object that this instruction [accesses](find_access).
    pub(super) fn get_checked_object(&mut self) -> CheckedObject {
        let access = find_access(self.instruction).expect("only an access has a check");
        let candidates = [access, to_mutable(access)];
        if let Some(&check) = self.checks.recent.iter().find(|it| candidates.contains(&it.of)) {
            return check;
        }
        let hoisted = self.checks.find_hoisted(access, self.position);
        let check = hoisted.map(|index| self.checks.hoisted[index].0).unwrap_or_else(|| {
            let is_written =
                self.list_next_uses(access).any(|it| find_access(it) == Some(candidates[1]));
            let check = self.declare_check(candidates[usize::from(is_written)]);
            let exit = self.get_check_exit(check);
            self.emit_check(check, |this, condition| this.emit(Step::Guard { condition, exit }));
            check
        });
        self.allocation_status.push(&mut self.checks.recent, check);
        check
    }

    /// The exit for when this instruction fails `check`, which may be stricter than it requires.
    pub(super) fn get_check_exit(&mut self, check: CheckedObject) -> ExitId {
        if find_access(self.instruction) == Some(check.of) {
            self.fault()
        } else {
            self.resume_at(self.position)
        }
    }

    /// The instruction at `start`, and those that are sure to follow it.
    pub(super) fn list_straight_line(&self, start: u32) -> impl Iterator<Item = Instruction> {
        let mut has_ended = false;
        let rest = self.flow.list_instructions(start..self.extent.positions.end);
        rest.map_while(move |(position, instruction)| {
            let is_join = position != start && self.predecessor(position) != Predecessor::None;
            let is_last = instruction.op.class() != bytecode::Class::Plain;
            (!core::mem::replace(&mut has_ended, is_last) && !is_join).then_some(instruction)
        })
    }

    /// This instruction, and those that are sure to follow it while the check for `access` is valid.
    pub(super) fn list_next_uses(&self, access: Access) -> impl Iterator<Item = Instruction> {
        let mut has_ended = false;
        self.list_straight_line(self.position).take_while(move |&instruction| {
            let is_last = invalidates_check(instruction, access, self.flow.ref_global_count);
            !core::mem::replace(&mut has_ended, is_last)
        })
    }

    /// The target's tags for arrays of `kind`.
    pub(super) fn get_tags(&self, kind: ArrayKind) -> ArrayTags {
        let tags = self.target.kinds;
        match kind {
            ArrayKind::Bytes => tags.bytes,
            ArrayKind::Packed16 => tags.packed16,
            ArrayKind::Packed32 => tags.packed32,
            ArrayKind::Scalars => tags.scalars,
            ArrayKind::Refs => tags.refs,
        }
    }

    /// The value of a reference slot.
    pub(super) fn object(&mut self, slot: u16) -> Variable {
        match self.checks.written {
            Some((written, Operand::Variable(value))) if written == slot => value,
            _ => self.load_pointer(self.get_ref_address(Operand::Refs, slot)),
        }
    }

    /// Writes reference slot `a`, from a temporary.
    pub(super) fn put_object(&mut self, value: impl Into<Operand>) {
        self.write_ref_slot(self.instruction.a, value.into());
    }

    pub(super) fn write_ref_slot(&mut self, slot: u16, value: Operand) {
        self.store_pointer(self.get_ref_address(Operand::Refs, slot), value);
        self.checks.written = Some((slot, value));
    }

    /// Writes `none` to reference `slot`, unless it is known to be there.
    pub(super) fn clear_ref_slot(&mut self, slot: u16) {
        if !self.facts.get_object(slot).is(Kinds::NONE) {
            self.store_pointer(self.get_ref_address(Operand::Refs, slot), 0);
        }
        self.checks.written.take_if(|written| written.0 == slot);
    }
}
