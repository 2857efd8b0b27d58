//! A forward analysis of a function: the scalar slots that hold constants, and what is known about
//! the object in each reference slot.
//!
//! A fact follows from instructions that have completed, in any engine, so it also holds when the
//! interpreter enters generated code. There are two exceptions:
//!
//! - A lent array is detached when its call is suspended. It then has no length and no capacity, so
//!   every access still fails its bounds check.
//! - On some targets, the interpreter makes a growing array read-only. No array is then known to be
//!   mutable at a jump target, which may be an entry.

use super::flow::Flow;
use crate::bytecode::{ArrayKind, Class, Effect, Feature, Instruction, Op};
use crate::codegen::fallible::{NoMemory, filled};
use crate::codegen::optimise::hoisting::{Shape, find_access, overwrites_ref_slot};
use crate::codegen::scan::Extent;
use crate::codegen::target::Target;
use alloc::vec::Vec;
use core::ops::BitOr;

/// Reference slots from this one on are not tracked.
const MAX_TRACKED_REFS: u32 = 64;

/// Marks a scalar slot that is not a known constant.
const VARIABLE: i32 = i32::MIN;

/// A set of object kinds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kinds(u16);

impl Kinds {
    pub(super) const NONE: Self = Self(1);
    pub(super) const STRUCT: Self = Self(2);
    pub(super) const STRING: Self = Self(4);
    pub(super) const MAP: Self = Self(8);
    pub(super) const ANY_OBJECT: Self = Self(!Self::NONE.0);

    pub(super) const fn mutable(kind: ArrayKind) -> Self {
        Self(0x10 << (2 * kind as u16))
    }

    /// The set with the read-only kind of each mutable array added.
    const fn add_read_only(self) -> Self {
        const MUTABLE_ARRAYS: u16 = 0x1550;
        Self(self.0 | (self.0 & MUTABLE_ARRAYS) << 1)
    }

    /// The kinds that pass the check for `shape`.
    pub(super) const fn of(shape: Shape) -> Self {
        match shape {
            Shape::Array(kind) => Self::mutable(kind),
            Shape::Readable(ArrayKind::Bytes) => Self(0x30 | Self::STRING.0),
            Shape::Readable(kind) => Self(0x30 << (2 * kind as u16)),
            Shape::Fields | Shape::RefFields | Shape::Memory => Self::STRUCT,
        }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What is known about the value of a reference slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ObjectFacts {
    kinds: Kinds,
    /// The least counts of scalar fields and of reference fields.
    pub(super) min_field_counts: [u8; 2],
    /// It was loaded from an object or created by the script, so storing it needs no barrier.
    is_from_heap: bool,
    /// The index of the literal that it is.
    pub(super) literal: Option<u16>,
}

impl ObjectFacts {
    const UNKNOWN: Self = Self {
        kinds: Kinds(u16::MAX),
        min_field_counts: [0; 2],
        is_from_heap: false,
        literal: None,
    };

    const fn new(kinds: Kinds) -> Self {
        Self { kinds, is_from_heap: true, ..Self::UNKNOWN }
    }

    /// Whether its kind is certainly one of `kinds`.
    pub(super) fn is(self, kinds: Kinds) -> bool {
        self.kinds.0 & !kinds.0 == 0
    }

    pub(super) fn may_be(self, kinds: Kinds) -> bool {
        self.kinds.0 & kinds.0 != 0
    }

    /// Whether it may be a lent array that the write barrier has not seen.
    pub(super) fn needs_barrier(self) -> bool {
        !self.is_from_heap && !self.is(Kinds::NONE | Kinds::STRUCT | Kinds::STRING | Kinds::MAP)
    }

    fn meet(self, other: Self) -> Self {
        Self {
            kinds: self.kinds | other.kinds,
            min_field_counts: [0, 1]
                .map(|bank| self.min_field_counts[bank].min(other.min_field_counts[bank])),
            is_from_heap: self.is_from_heap && other.is_from_heap,
            literal: self.literal.filter(|_| self.literal == other.literal),
        }
    }
}

/// The facts at the current instruction and at each jump target.
///
/// They are stored in rows of `scalar_count` constants and `ref_count` objects. Row 0 is current.
pub(super) struct Facts {
    first_scalar: u32,
    scalar_count: usize,
    ref_count: usize,
    constants: Vec<i32>,
    objects: Vec<ObjectFacts>,
    /// For each scanned position, its row or 0. It is empty if the analysis has no result.
    rows: Vec<u16>,
    is_row_reached: Vec<bool>,
    protects_growing_arrays: bool,
}

impl Facts {
    /// Analyses the function of `flow`. The current facts are those at the start of `extent`.
    pub(super) fn new(flow: &Flow, extent: &Extent, target: &Target) -> Result<Self, NoMemory> {
        let (ref_count, start) = (extent.function.refs, extent.positions.start);
        let positions = flow.get_scanned_positions();
        let mut rows = filled(0, if flow.is_whole { positions.len() } else { 0 })?;
        let instructions = flow.list_instructions(positions.clone());
        let mut row_count = 1;
        for target in instructions.filter_map(|(at, it)| it.target(at)).chain([start]) {
            if let Some(row @ 0) = rows.get_mut(target.wrapping_sub(positions.start) as usize) {
                (*row, row_count) = (row_count as u16, row_count + 1);
            }
        }
        let (scalar_count, ref_count) =
            (flow.promoted.get_span(), ref_count.min(MAX_TRACKED_REFS) as usize);
        let mut facts = Self {
            first_scalar: flow.promoted.first,
            scalar_count,
            ref_count,
            constants: filled(VARIABLE, row_count * scalar_count)?,
            objects: filled(ObjectFacts::UNKNOWN, row_count * ref_count)?,
            rows,
            is_row_reached: filled(false, row_count)?,
            protects_growing_arrays: target.protects_growing_arrays,
        };
        if flow.is_whole && !(0..Flow::MAX_PASSES).any(|_| facts.propagate(flow)) {
            facts.rows.clear();
        }
        facts.enter_block(flow, start);
        Ok(facts)
    }

    pub(super) fn get_constant(&self, slot: u32) -> Option<i64> {
        let current = &self.constants[..self.scalar_count];
        let constant = *current.get(slot.wrapping_sub(self.first_scalar) as usize)?;
        (constant != VARIABLE).then_some(constant.into())
    }

    pub(super) fn get_object(&self, slot: u16) -> ObjectFacts {
        *self.objects[..self.ref_count].get(usize::from(slot)).unwrap_or(&ObjectFacts::UNKNOWN)
    }

    /// Forgets the value of scalar `slot`.
    pub(super) fn forget_constant(&mut self, slot: u32) {
        self.set_constant(slot, VARIABLE);
    }

    /// Makes the facts at `position`, a jump target, the current ones.
    pub(super) fn enter_block(&mut self, flow: &Flow, position: u32) {
        let (scalar_count, ref_count) = (self.scalar_count, self.ref_count);
        let Some(row) = self.find_row(flow, position) else { return self.forget_all() };
        self.constants.copy_within(row * scalar_count..(row + 1) * scalar_count, 0);
        self.objects.copy_within(row * ref_count..(row + 1) * ref_count, 0);
        // The host may have written a global since the interpreter ran the code before `position`.
        self.objects[..ref_count.min(flow.ref_global_count as usize)].fill(ObjectFacts::UNKNOWN);
        if self.protects_growing_arrays {
            self.objects[..ref_count].iter_mut().for_each(|it| it.kinds = it.kinds.add_read_only());
        }
    }

    /// Moves past `instruction`, which is at `position` and does not jump.
    pub(super) fn advance(&mut self, flow: &Flow, position: u32, instruction: Instruction) {
        self.apply_to_constants(flow, position, instruction);
        self.apply_to_objects(flow, instruction);
    }

    /// Makes one pass, and says whether no loop header has changed.
    fn propagate(&mut self, flow: &Flow) -> bool {
        let (mut has_converged, mut is_reached) = (true, true);
        self.forget_all();
        for (position, instruction) in flow.list_instructions(flow.get_scanned_positions()) {
            if let Some(row) = self.find_row(flow, position) {
                if is_reached {
                    self.merge_into(row);
                }
                is_reached = self.is_row_reached[row];
                self.enter_block(flow, position);
            }
            if !is_reached {
                continue;
            }
            self.apply_to_constants(flow, position, instruction);
            if let Some(target) = instruction.target(position)
                && let Some(row) = self.find_row(flow, target)
            {
                let before = self.get_object(instruction.a);
                if instruction.op == Op::JumpIfSome {
                    self.restrict_kinds(instruction.a, Kinds::ANY_OBJECT);
                }
                has_converged &= !self.merge_into(row) || target > position;
                self.set_object(instruction.a, before);
            }
            self.apply_to_objects(flow, instruction);
            is_reached = instruction.op.class() != Class::Final;
        }
        has_converged
    }

    fn find_row(&self, flow: &Flow, position: u32) -> Option<usize> {
        let index = position.wrapping_sub(flow.get_scanned_positions().start);
        self.rows.get(index as usize).filter(|&&row| row != 0).map(|&row| row.into())
    }

    /// Keeps in `row` only what is also true now, and says whether that changed it.
    fn merge_into(&mut self, row: usize) -> bool {
        let is_first = !core::mem::replace(&mut self.is_row_reached[row], true);
        let meet_constants = |known, current| if known == current { known } else { VARIABLE };
        merge_row(&mut self.constants, self.scalar_count, row, is_first, meet_constants)
            | merge_row(&mut self.objects, self.ref_count, row, is_first, ObjectFacts::meet)
    }

    fn forget_all(&mut self) {
        self.constants[..self.scalar_count].fill(VARIABLE);
        self.objects[..self.ref_count].fill(ObjectFacts::UNKNOWN);
    }

    fn set_constant(&mut self, slot: u32, constant: i32) {
        let index = slot.wrapping_sub(self.first_scalar) as usize;
        if let Some(known) = self.constants[..self.scalar_count].get_mut(index) {
            *known = constant;
        }
    }

    fn set_object(&mut self, slot: u16, facts: ObjectFacts) {
        if let Some(known) = self.objects[..self.ref_count].get_mut(usize::from(slot)) {
            *known = facts;
        }
    }

    fn restrict_kinds(&mut self, slot: u16, kinds: Kinds) {
        let known = self.get_object(slot);
        self.set_object(slot, ObjectFacts { kinds: Kinds(known.kinds.0 & kinds.0), ..known });
    }

    fn apply_to_constants(&mut self, flow: &Flow, position: u32, instruction: Instruction) {
        let result = match instruction.op {
            Op::LoadInt => instruction.bc() as i32,
            Op::LoadImm32 => instruction.b.into(),
            Op::Move32 => {
                let constant = self.get_constant(instruction.b.into());
                constant.filter(|&it| it >= 0).map_or(VARIABLE, |it| it as i32)
            }
            Op::Move => self.get_constant(instruction.b.into()).map_or(VARIABLE, |it| it as i32),
            _ => VARIABLE,
        };
        let point = flow.at(position);
        for slot in flow.promoted.each((point.writes | point.clobbers) & !flow.globals) {
            self.set_constant(slot, result);
        }
    }

    fn apply_to_objects(&mut self, flow: &Flow, instruction: Instruction) {
        self.record_checks(instruction);
        let Instruction { op, a, b, c, .. } = instruction;
        let (slot, result) = match op {
            Op::MoveRef => (a, self.get_object(b)),
            Op::LoadNone => (a, ObjectFacts::new(Kinds::NONE)),
            Op::LoadStr => {
                let literal = instruction.bc().try_into().ok();
                (a, ObjectFacts { literal, ..ObjectFacts::new(Kinds::STRING) })
            }
            Op::NewStruct => {
                let min_field_counts = c.to_le_bytes();
                (b, ObjectFacts { min_field_counts, ..ObjectFacts::new(Kinds::STRUCT) })
            }
            Op::NewArray => {
                let kind = ARRAY_KINDS.into_iter().find(|&kind| kind as u16 == b);
                (a, kind.map_or(ObjectFacts::UNKNOWN, |it| ObjectFacts::new(Kinds::mutable(it))))
            }
            Op::NewMap => (a, ObjectFacts::new(Kinds::MAP)),
            Op::Concat | Op::TextEnd | Op::TextAppend => (a, ObjectFacts::new(Kinds::STRING)),
            Op::GetRef | Op::LoadRef | Op::GetRefField | Op::PopRef => {
                (a, ObjectFacts::new(ObjectFacts::UNKNOWN.kinds))
            }
            _ if op.effect() == Effect::Invoke || op == Op::SetRefGlobal => {
                for (slot, facts) in (0..).zip(&mut self.objects[..self.ref_count]) {
                    if overwrites_ref_slot(instruction, slot, flow.ref_global_count) {
                        *facts = ObjectFacts::UNKNOWN;
                    }
                }
                return;
            }
            _ if overwrites_ref_slot(instruction, a, 0) => (a, ObjectFacts::UNKNOWN),
            _ => return,
        };
        self.set_object(slot, result);
    }

    /// Records what the operands of `instruction` must be, since it has not trapped or jumped.
    fn record_checks(&mut self, instruction: Instruction) {
        let Instruction { op, a, b, c, .. } = instruction;
        let (slot, kinds) = match op {
            Op::Len => (b, Kinds::ANY_OBJECT),
            Op::AssertSome | Op::JumpIfNone => (a, Kinds::ANY_OBJECT),
            Op::Push => (a, Kinds::mutable(ArrayKind::Scalars)),
            Op::PushByte => (a, Kinds::mutable(ArrayKind::Bytes)),
            Op::PushRef => (a, Kinds::mutable(ArrayKind::Refs)),
            Op::PopRef => (b, Kinds::mutable(ArrayKind::Refs)),
            Op::StrEq => {
                self.restrict_kinds(c, Kinds::STRING);
                (b, Kinds::STRING)
            }
            _ if op.feature() == Feature::Memory => return,
            _ => {
                let Some((slot, shape)) = find_access(instruction) else { return };
                if let Shape::Fields | Shape::RefFields = shape {
                    let mut facts = self.get_object(slot);
                    let count = &mut facts.min_field_counts[usize::from(shape == Shape::RefFields)];
                    let field = get_field_number(instruction);
                    *count = (*count).max(field.saturating_add(1).min(u8::MAX.into()) as u8);
                    self.set_object(slot, facts);
                }
                (slot, Kinds::of(shape))
            }
        };
        self.restrict_kinds(slot, kinds);
    }
}

/// Every kind of array. A fast path tries those of scalars in this order.
pub(super) const ARRAY_KINDS: [ArrayKind; 5] = [
    ArrayKind::Scalars,
    ArrayKind::Packed32,
    ArrayKind::Bytes,
    ArrayKind::Packed16,
    ArrayKind::Refs,
];

/// The field that `instruction` reads or writes.
pub(super) fn get_field_number(instruction: Instruction) -> u16 {
    let is_store = matches!(instruction.op.effect(), Effect::Write(_));
    if is_store { instruction.b } else { instruction.c }
}

/// Merges row 0 of `table` into `row`, or copies it if `is_first`. Returns whether `row` changed.
fn merge_row<T: Copy + PartialEq>(
    table: &mut [T],
    width: usize,
    row: usize,
    is_first: bool,
    meet: impl Fn(T, T) -> T,
) -> bool {
    let (current, rest) = table.split_at_mut(row * width);
    let mut has_changed = is_first;
    for (known, &current) in rest[..width].iter_mut().zip(&*current) {
        let merged = if is_first { current } else { meet(*known, current) };
        has_changed |= core::mem::replace(known, merged) != merged;
    }
    has_changed
}
