//! Loop-invariant code motion and redundancy elimination for object checks.
//!
//! A check tests the kind of the object in a reference slot, and loads its length and data pointer.
//! An access then needs one comparison with the length. A check that is invariant in a loop runs
//! before the loop, where it must not fail: `none` or an object of the wrong kind gets a length of
//! zero, so the first access exits to the interpreter, which traps.

use crate::bytecode::may_move_memory;
use crate::bytecode::{
    self, ArrayKind, Class, Effect, Feature, Instruction, Location, Op, WindowKind,
};
use crate::codegen::fallible::{NoMemory, push};
use crate::codegen::ir::{Operand, Size, Variable};
use alloc::vec::Vec;
use core::ops::Range;

/// The kind of object that an instruction requires.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A mutable array of exactly this kind.
    Array(ArrayKind),
    /// An array of this kind, mutable or not. A string counts as bytes.
    Readable(ArrayKind),
    /// A struct, whose length is its count of scalar fields.
    Fields,
    /// A struct, whose length is its count of reference fields.
    RefFields,
    /// The linear memory. Its slot is [`MEMORY_SLOT`].
    Memory,
}

/// Stands for the linear memory in an [`Access`]. No frame has this slot.
const MEMORY_SLOT: u16 = u16::MAX;

/// A reference slot, and the kind of object that it must hold.
pub(crate) type Access = (u16, Shape);

/// Returns the object whose elements or fields `instruction` reads or writes inline.
pub(crate) fn find_access(instruction: Instruction) -> Option<Access> {
    use Effect::*;
    use Location::*;
    let shape = match instruction.op.effect() {
        _ if is_memory_access(instruction.op) => return Some((MEMORY_SLOT, Shape::Memory)),
        Read(Scalars) => Shape::Readable(ArrayKind::Scalars),
        Write(Scalars) => Shape::Array(ArrayKind::Scalars),
        Read(Packed(2)) => Shape::Readable(ArrayKind::Packed16),
        Write(Packed(2)) => Shape::Array(ArrayKind::Packed16),
        Read(Packed(_)) => Shape::Readable(ArrayKind::Packed32),
        Write(Packed(_)) => Shape::Array(ArrayKind::Packed32),
        Read(Refs) => Shape::Readable(ArrayKind::Refs),
        Write(Refs) => Shape::Array(ArrayKind::Refs),
        Read(Bytes(_)) => Shape::Readable(ArrayKind::Bytes),
        Write(Bytes(_)) => Shape::Array(ArrayKind::Bytes),
        Read(Field) | Write(Field) => Shape::Fields,
        Read(RefField) | Write(RefField) => Shape::RefFields,
        Read(Global | RefGlobal | DefinedGlobals | Length | Object | Memory | Text)
        | Write(Global | RefGlobal | DefinedGlobals | Length | Object | Memory | Text)
        | Pure
        | Checked
        | Allocate
        | Jump
        | Invoke
        | Return
        | Halt => return None,
    };
    let index =
        instruction.op.operands().iter().position(|&role| role == bytecode::Operand::Ref)?;
    Some((instruction.fields()[index], shape))
}

/// Whether `op` is a load or a store on the linear memory.
pub(crate) fn is_memory_access(op: Op) -> bool {
    op.class() == Class::Plain
        && op != Op::MemorySize
        && matches!(op.effect(), Effect::Read(Location::Memory) | Effect::Write(Location::Memory))
}

/// The address slot of a load or store at a constant offset in the linear memory, and the offset of
/// the byte after the last that it accesses.
pub(crate) fn find_memory_range(instruction: Instruction) -> Option<(u16, u32)> {
    use Op::*;
    let width = match instruction.op {
        MemoryLoadU8 | MemoryLoadI8 | MemoryStore8 => 1,
        MemoryLoadU16 | MemoryLoadI16 | MemoryStore16 => 2,
        MemoryLoad32 | MemoryStore32 => 4,
        MemoryLoad64 | MemoryStore64 => 8,
        _ => return None,
    };
    Some((instruction.b, u32::from(instruction.c) + width))
}

/// The access that writes what `access` reads. A check for it serves the read too, but it fails for a
/// read-only array, so the read must then resume in the interpreter instead of trapping.
pub(crate) fn to_mutable(access: Access) -> Access {
    match access {
        (slot, Shape::Readable(kind)) => (slot, Shape::Array(kind)),
        _ => access,
    }
}

/// The array, the index slot, and whether that is narrow, if `instruction` accesses one element.
pub(crate) fn find_element_access(instruction: Instruction) -> Option<(Access, u16, bool)> {
    let (op, access) = (instruction.op, find_access(instruction)?);
    let is_several = op == Op::Swap
        || matches!(
            op.effect(),
            Effect::Read(Location::Bytes(2..)) | Effect::Write(Location::Bytes(2..))
        );
    let field = get_index_field(op);
    (matches!(access.1, Shape::Array(_) | Shape::Readable(_)) && !is_several)
        .then(|| (access, instruction.fields()[field], op.is_narrow(field)))
}

/// The field that holds the index of an indexed operation: `b`, unless the array is there.
pub(crate) fn get_index_field(op: Op) -> usize {
    if op.operands()[1] == bytecode::Operand::Ref { 2 } else { 1 }
}

/// Whether `instruction` may write reference `slot`, in a frame that starts with `global_count`
/// globals.
pub(crate) fn overwrites_ref_slot(instruction: Instruction, slot: u16, global_count: u32) -> bool {
    use bytecode::Operand::{RefInOut, RefOut};
    let (Instruction { op, a, b, .. }, is_global) = (instruction, u32::from(slot) < global_count);
    match op.window_kind() {
        Some(WindowKind::Struct) => slot == b,
        Some(_) => slot >= b || is_global,
        None if op.effect() == Effect::Write(Location::RefGlobal) => is_global,
        None => matches!(op.operands()[0], RefOut | RefInOut) && slot == a,
    }
}

/// Whether `op` may change the length or the storage of an array of `kind`.
fn may_resize(op: Op, kind: ArrayKind) -> bool {
    match op {
        Op::Push => kind == ArrayKind::Scalars,
        Op::PushByte => kind == ArrayKind::Bytes,
        Op::PushRef | Op::PopRef => kind == ArrayKind::Refs,
        Op::PushPacked | Op::Pop => kind != ArrayKind::Refs,
        _ if op.feature() == Feature::Maps => false,
        _ => matches!(op.effect(), Effect::Invoke | Effect::Write(Location::Object)),
    }
}

/// Whether `instruction` may change the result of the check for `access`.
pub(crate) fn invalidates_check(
    instruction: Instruction,
    access: Access,
    global_count: u32,
) -> bool {
    match access.1 {
        Shape::Memory => may_move_memory(instruction.op),
        Shape::Array(kind) | Shape::Readable(kind) if may_resize(instruction.op, kind) => true,
        _ => overwrites_ref_slot(instruction, access.0, global_count),
    }
}

/// Whether the code for `op` may make a call, across which a temporary is expensive to keep.
fn may_call(op: Op) -> bool {
    // `Panic` always traps, and every `unwrap` has one.
    matches!(op.class(), Class::Call | Class::Runtime)
        && !matches!(op, Op::Panic | Op::LoadData | Op::LoadStr)
}

/// Whether `instruction`, which makes no call, may change scalar `slot`.
pub(crate) fn may_write_scalar(instruction: Instruction, slot: u16) -> bool {
    let op = instruction.op;
    op.effect() == Effect::Write(Location::Global) || (op.writes_scalar() && instruction.a == slot)
}

/// The result of a check.
#[derive(Clone, Copy)]
pub(crate) struct CheckedObject {
    pub(crate) of: Access,
    pub(crate) len: Variable,
    /// The first element, or a struct's header.
    pub(crate) data: Variable,
    /// The length is known to be at least this.
    pub(crate) min_len: u16,
}

/// The result of a bounds check.
#[derive(Clone, Copy)]
pub(crate) struct CheckedIndex {
    /// The length of the [`CheckedObject`] that it is below.
    pub(crate) len: Variable,
    /// The scalar slot that was checked.
    pub(crate) slot: u16,
    /// How much of the slot is known to equal `value`.
    pub(crate) size: Size,
    pub(crate) value: Variable,
}

/// The result of a bounds check on the linear memory.
#[derive(Clone, Copy)]
pub(crate) struct CheckedAddress {
    /// The scalar slot whose low half is `value`.
    pub(crate) slot: u16,
    pub(crate) value: Variable,
    /// How many bytes from `value` on are in the memory.
    pub(crate) size: u32,
}

/// A set of hoisted checks, one bit each.
pub(crate) type HoistedSet = u64;

pub(crate) fn list_members(mut set: HoistedSet) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = set.lowest_one()?;
        set &= set - 1;
        Some(lowest as usize)
    })
}

#[derive(Default)]
pub(crate) struct CheckCache {
    /// Each is valid throughout its loop.
    pub(crate) hoisted: Vec<(CheckedObject, Range<u32>)>,
    /// Sets of arrays that a loop indexes with one slot, each with the least of their lengths.
    pub(crate) shared_lens: Vec<(HoistedSet, Variable)>,
    /// Those that are loaded now.
    loaded: HoistedSet,
    /// The checks that have been used since the last label.
    pub(crate) recent: Vec<CheckedObject>,
    /// The bounds checks since the last label.
    pub(crate) indexes: Vec<CheckedIndex>,
    pub(crate) addresses: Vec<CheckedAddress>,
    /// The reference slot that was written last, and its value.
    pub(crate) written: Option<(u16, Operand)>,
}

impl CheckCache {
    fn select_hoisted(&self, test: impl Fn(&Range<u32>) -> bool) -> HoistedSet {
        self.hoisted.iter().rev().fold(0, |set, (_, body)| set << 1 | HoistedSet::from(test(body)))
    }

    pub(crate) fn hoisted_at(&self, position: u32) -> HoistedSet {
        self.select_hoisted(|body| body.contains(&position))
    }

    /// The index of the hoisted check that serves `access` at `position`.
    pub(crate) fn find_hoisted(&self, access: Access, position: u32) -> Option<usize> {
        [access, to_mutable(access)].into_iter().find_map(|of| {
            self.hoisted.iter().position(|(check, body)| check.of == of && body.contains(&position))
        })
    }

    /// The checks of the loop that starts at `header`, and of no loop around it.
    pub(crate) fn hoisted_to(&self, header: u32) -> HoistedSet {
        self.select_hoisted(|body| body.start == header)
    }

    pub(crate) fn missing_at(&self, position: u32) -> HoistedSet {
        self.hoisted_at(position) & !self.loaded
    }

    /// Whether scalar `slot` is known to be a valid index, so that adding an immediate cannot overflow.
    pub(crate) fn is_checked_index(&self, slot: u16) -> bool {
        self.indexes.iter().any(|index| index.slot == slot && index.size == Size::Bits64)
    }

    /// Replaces the cached entry for `check.of`.
    pub(crate) fn update(&mut self, check: CheckedObject) {
        self.recent.iter_mut().filter(|it| it.of == check.of).for_each(|it| *it = check);
    }

    pub(crate) fn clear(&mut self) {
        (self.loaded, self.written) = (0, None);
        self.recent.clear();
        self.indexes.clear();
        self.addresses.clear();
    }

    pub(crate) fn enter_block(&mut self, position: u32) {
        self.clear();
        self.loaded = self.hoisted_at(position);
    }

    /// Invalidates what `instruction`, which ends at `next_position`, may have changed.
    pub(crate) fn invalidate_after(
        &mut self,
        instruction: Instruction,
        next_position: u32,
        global_count: u32,
    ) {
        let op = instruction.op;
        self.recent.retain(|check| {
            (!may_call(op) || check.of.1 == Shape::Memory)
                && !invalidates_check(instruction, check.of, global_count)
        });
        self.indexes.retain(|index| !may_call(op) && !may_write_scalar(instruction, index.slot));
        self.addresses.retain(|it| !may_call(op) && !may_write_scalar(instruction, it.slot));
        self.loaded &= self.hoisted_at(next_position);
        self.written.take_if(|_| may_call(op) || op.effect() == Effect::Write(Location::RefGlobal));
    }
}

/// Finds each access, with the outermost loops in which its object is invariant.
///
/// `loops` is sorted by header, and `list_instructions` gives the instructions of a loop.
pub(crate) fn find_invariant_checks<I: Iterator<Item = Instruction>>(
    loops: &[Range<u32>],
    global_count: u32,
    list_instructions: impl Fn(Range<u32>) -> I,
) -> Result<Vec<(Access, Range<u32>)>, NoMemory> {
    const MAX_COUNT: usize = HoistedSet::BITS as usize;
    let mut hoisted: Vec<(Access, Range<u32>)> = Vec::new();
    for body in loops {
        let instructions = || list_instructions(body.clone());
        let mut seen = Vec::new();
        for access in instructions().filter_map(find_access) {
            if seen.contains(&access) || seen.len() == MAX_COUNT {
                continue;
            }
            push(&mut seen, access)?;
            // A loop that also writes the array reads it under that check, which saves two
            // registers. Bytes keep their own, as a read-only buffer is common.
            let is_written =
                || instructions().any(|it| find_access(it) == Some(to_mutable(access)));
            if matches!(access.1, Shape::Readable(kind) if kind != ArrayKind::Bytes) && is_written()
            {
                continue;
            }
            let is_equivalent = |other: Access| other == access || other == to_mutable(access);
            if hoisted.len() < MAX_COUNT
                && !hoisted
                    .iter()
                    .any(|(other, outer)| is_equivalent(*other) && outer.end >= body.end)
                && !instructions()
                    .any(|instruction| invalidates_check(instruction, access, global_count))
            {
                push(&mut hoisted, (access, body.clone()))?;
            }
        }
    }
    Ok(hoisted)
}
