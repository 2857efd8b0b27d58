//! Differential validation: generated code and the interpreter run from the same state, and must agree.
//!
//! The code goes first, with a little fuel and with its stores journaled. That is undone, and the
//! interpreter steps to where the code stopped. If they differ, the interpreter's state stands, so
//! the script never sees the wrong one. The cost depends on the fuel, the frame and the number of
//! globals, and not on the heap.

use crate::activation::abi::{JournalEntry, MemoryBounds};
use crate::activation::{Activation, is_pure};
use crate::bytecode::{Class, Effect, Location, Op, ScalarType};
use crate::codegen::fallible::{NoMemory, collect, push, with_capacity};
use crate::codegen::lower::{Reason, SideExit};
use crate::codegen::target::MapAccess;
use crate::jit::entry_point::{Completion, EntryPoint};
use crate::jit::helpers::{Lookup, look_up};
use crate::jit::report::Mismatch;
use crate::vm::interpreter;
use crate::vm::machine::{Exit, Machine};
use crate::vm::memory::Block;
use crate::vm::object::{ArrayMut, Cell, Kind, Ref, Sequence};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::stack::{Cursor, PerBank};
use alloc::vec::Vec;
use core::mem::offset_of;
use core::ops::Range;

/// The fuel of a validation run, on top of one pass over the region's longest routine.
const FUEL: usize = 512;

/// How many slots of each stack a validation run's callees may use.
const CALLEE_SLOTS: usize = 256;

pub(crate) struct Verdict {
    pub(crate) mismatch: Option<Mismatch>,
    /// The interpreter's exit, if it came to one. With neither, the machine is as it was before.
    pub(crate) exit: Option<Exit>,
}

/// Tries `entry_point`, which leads into a region whose longest routine has this many `instructions`.
/// With no memory for that, the machine is as it was before.
///
/// # Safety
/// As for [`Activation::enter`].
pub(crate) unsafe fn validate(
    machine: &mut Machine<'_>,
    entry_point: EntryPoint<'_>,
    instructions: usize,
) -> Result<Verdict, NoMemory> {
    machine.fuel.take_slice((FUEL + instructions) as i64);
    let before = Snapshot::new(machine)?;
    // Only the first pass over one routine is free, and an instruction makes at most two stores.
    let mut journal = with_capacity::<JournalEntry>(2 * (FUEL + 2 * instructions))?;
    if journal.as_ptr().addr() <= FUEL + instructions {
        return Err(NoMemory);
    }

    let mut activation = Activation::new(machine);
    activation.context.journal = journal.as_mut_ptr();
    activation.context.scalar_limit = before.scalar_frames.words.end.addr();
    activation.context.ref_limit = before.ref_frames.words.end.addr();
    // SAFETY: the caller's promise. The code has written every entry below its journal pointer.
    let completion = unsafe {
        let completion = entry_point.run(&mut activation);
        journal.set_len(activation.context.journal.offset_from_unsigned(journal.as_ptr()));
        completion
    };
    let native_result = completion.map_or(Ok(None), |it| {
        NativeResult::new(machine, it, entry_point.side_exits, &before, &journal)
    });
    // SAFETY: nothing has allocated since the snapshot, and every store is in `journal`.
    unsafe { before.restore(machine, &journal) };

    let Some(native_result) = native_result? else {
        return Ok(Verdict { mismatch: Some(Mismatch::Path), exit: None });
    };
    let verdict = native_result.check(machine);
    if verdict.mismatch.is_none() && verdict.exit.is_none_or(|exit| exit == Exit::Finished) {
        // SAFETY: nothing has allocated since the snapshot, and every store is in `journal`.
        unsafe { before.restore(machine, &journal) };
        return Ok(Verdict { mismatch: None, exit: None });
    }
    Ok(verdict)
}

/// How far a call has run. It differs at any two moments of one call.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Progress {
    cursor: Cursor,
    fuel: i64,
    remaining_depth: u32,
    defined_globals: PerBank<u32>,
}

impl Progress {
    fn of(machine: &Machine<'_>) -> Self {
        Self {
            cursor: *machine.stack.cursor(),
            fuel: machine.fuel.slice(),
            remaining_depth: machine.stack.remaining_depth(),
            defined_globals: machine.stack.defined_globals(),
        }
    }
}

/// A copy of part of a stack.
struct SavedSlots<T> {
    words: Range<*mut T>,
    values: Vec<T>,
}

impl<T: Copy> SavedSlots<T> {
    /// The `count` words from `start`, or as many as lie before the end of `block`.
    ///
    /// # Safety
    /// `block` must be one of the stack's, and `start` in it or at its end.
    unsafe fn new(start: *mut T, count: usize, block: Block) -> Result<Self, NoMemory> {
        let count = count.min((block.end::<u8>().addr() - start.addr()) / size_of::<T>());
        // SAFETY: the words are inside a stack, all of which is initialised.
        let now = unsafe { core::slice::from_raw_parts(start, count) };
        let mut values = with_capacity(count)?;
        values.extend_from_slice(now);
        Ok(Self { words: start..start.wrapping_add(count), values })
    }

    fn list_ranges(&self) -> impl Iterator<Item = ByteRange> + '_ {
        (0..self.values.len()).map(|index| ByteRange::of(self.words.start.wrapping_add(index)))
    }

    /// # Safety
    /// The stack must not have moved.
    unsafe fn restore(&self) {
        // SAFETY: the words are inside the stack.
        unsafe {
            self.words.start.copy_from_nonoverlapping(self.values.as_ptr(), self.values.len())
        }
    }
}

/// All that a validation run can change, apart from objects.
struct Snapshot {
    progress: Progress,
    globals: SavedSlots<u64>,
    ref_globals: SavedSlots<usize>,
    /// From the return slot, if the frame has one.
    scalar_frames: SavedSlots<u64>,
    ref_frames: SavedSlots<usize>,
}

impl Snapshot {
    fn new(machine: &Machine<'_>) -> Result<Self, NoMemory> {
        let (cursor, image) = (*machine.stack.cursor(), machine.module.image());
        let (scalars, refs) = (machine.stack.scalar_block(), machine.stack.ref_block());
        let (index, function) = image.function_at(machine.instruction_index());
        let first_scalar = if index == 0 { cursor.scalars() } else { cursor.return_slot() };
        let count_slots = |frame_size: u32| 1 + frame_size as usize + CALLEE_SLOTS;
        // SAFETY: each start is in the block that it is passed with.
        unsafe {
            Ok(Self {
                progress: Progress::of(machine),
                globals: SavedSlots::new(scalars.start(), image.globals().0 as usize, scalars)?,
                ref_globals: SavedSlots::new(refs.start(), image.globals().1 as usize, refs)?,
                scalar_frames: SavedSlots::new(
                    first_scalar.cast(),
                    count_slots(function.scalars),
                    scalars,
                )?,
                ref_frames: SavedSlots::new(
                    cursor.refs().cast(),
                    count_slots(function.refs),
                    refs,
                )?,
            })
        }
    }

    /// # Safety
    /// The snapshot must be of `machine`, which has not allocated since, and `journal` must hold
    /// the stores of the validation run.
    unsafe fn restore(&self, machine: &mut Machine<'_>, journal: &[JournalEntry]) {
        machine.fuel.set_slice(self.progress.fuel);
        machine.stack.set_remaining_depth(self.progress.remaining_depth);
        // SAFETY: a validation run allocates nothing, so no stack has moved and no object has gone.
        unsafe {
            machine.stack.set_cursor(self.progress.cursor);
            machine.stack.set_defined_globals(self.progress.defined_globals);
            for entry in journal.iter().rev() {
                let old = entry.old.to_le_bytes();
                entry.address.copy_from_nonoverlapping(old.as_ptr(), entry.width.min(8) as usize);
            }
            [&self.globals, &self.scalar_frames].into_iter().for_each(|it| it.restore());
            [&self.ref_globals, &self.ref_frames].into_iter().for_each(|it| it.restore());
        }
    }
}

/// Some bytes of a stack or an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ByteRange(*mut u8, usize);

impl ByteRange {
    fn of<T>(address: *mut T) -> Self {
        Self(address.cast(), size_of::<T>())
    }

    fn value(self) -> u64 {
        let mut bytes = [0; 8];
        // SAFETY: ranges are in the stacks or in objects that outlast the validation run.
        unsafe { self.0.copy_to_nonoverlapping(bytes.as_mut_ptr(), self.1.min(8)) };
        u64::from_le_bytes(bytes)
    }
}

/// The most scalars that a script function returns.
const MAX_CHECKED_RESULTS: usize = 255;

/// What the code says that the interpreter will do.
struct NativeResult {
    progress: Progress,
    reason: Option<Reason>,
    exit: Option<Exit>,
    slots: Vec<(ByteRange, u64)>,
    /// The first slots of a frame that has returned. Its return says how many are results.
    results: Vec<(ByteRange, u64)>,
    /// In order of address.
    stores: Vec<(ByteRange, u64)>,
}

impl NativeResult {
    /// `None` means that the code left frames behind that no call of its own made.
    fn new(
        machine: &Machine<'_>,
        completion: Completion<'_>,
        side_exits: &[SideExit],
        before: &Snapshot,
        journal: &[JournalEntry],
    ) -> Result<Option<Self>, NoMemory> {
        let refs = before.ref_globals.list_ranges().chain(before.ref_frames.list_ranges());
        let mut slots = collect(before.globals.list_ranges().chain(refs))?;
        let mut results = Vec::new();
        if let Some(mut side_exit) = completion.side_exit {
            let mut frame = *machine.stack.cursor();
            loop {
                for slot in side_exit.exact_slots() {
                    push(&mut slots, ByteRange::of(frame.scalars().wrapping_add(slot as usize)))?;
                }
                if frame.scalars() <= before.progress.cursor.scalars() {
                    break;
                }
                let return_slot = ByteRange::of(frame.return_slot());
                push(&mut slots, return_slot)?;
                let call = (Reason::Call, return_slot.value());
                let found = side_exits.iter().find(|it| (it.reason, it.position.into()) == call);
                let Some(caller) = found else { return Ok(None) };
                side_exit = caller;
                // SAFETY: the return address is that of this `Call`.
                frame = unsafe {
                    frame.caller(machine.module.locate_instruction(side_exit.position as usize))
                };
            }
        } else {
            let frame = before.progress.cursor;
            push(&mut slots, ByteRange::of(frame.return_slot()))?;
            let position = machine.module.index_of(frame.instruction());
            let frame_size = machine.module.image().function_at(position).1.scalars as usize;
            let indexes = 0..frame_size.min(MAX_CHECKED_RESULTS);
            results = collect(indexes.map(|it| ByteRange::of(frame.scalars().wrapping_add(it))))?;
        }
        let with_value = |range: ByteRange| (range, range.value());
        let stores = journal.iter().map(|entry| ByteRange(entry.address, entry.width as usize));
        let mut stores = collect(stores.map(with_value))?;
        stores.sort_unstable();
        Ok(Some(Self {
            progress: Progress::of(machine),
            reason: completion.side_exit.map(|side_exit| side_exit.reason),
            exit: completion.exit,
            slots: collect(slots.into_iter().map(with_value))?,
            results: collect(results.into_iter().map(with_value))?,
            stores,
        }))
    }

    /// Interprets up to where the code stopped, and compares.
    fn check(&self, machine: &mut Machine<'_>) -> Verdict {
        let reject = |mismatch, exit| Verdict { mismatch: Some(mismatch), exit };
        let must_finish = self.exit == Some(Exit::Finished);
        let is_journaled =
            |range: &ByteRange| self.stores.binary_search_by_key(range, |it| it.0).is_ok();
        let (mut are_all_journaled, mut exit, mut result_count) = (true, None, 0);
        let (mut has_made_nan, mut has_made_f32_nan) = (false, false);
        while !(if must_finish { exit.is_some() } else { Progress::of(machine) == self.progress }) {
            // Right code stops before every operation that could not be undone.
            let is_spent = machine.fuel.slice() < self.progress.fuel.max(0);
            if exit.is_some() || is_spent || !may_be_inline(machine.stack.cursor().op()) {
                return reject(Mismatch::Path, exit);
            }
            let (cursor, used) = (*machine.stack.cursor(), machine.heap.used());
            are_all_journaled &= predict_stores(machine).iter().flatten().all(is_journaled);
            // SAFETY: the call is in progress, and the instruction is no host call.
            exit = match unsafe { interpreter::step(machine) } {
                Err(Exit::StackFull) => return reject(Mismatch::Path, None),
                Err(Exit::Checkpoint) | Ok(()) => None,
                Err(exit) => Some(exit),
            };
            if machine.heap.used() != used {
                return reject(Mismatch::Path, exit);
            }
            result_count = if cursor.op() == Op::ReturnMany { cursor.unsigned(A) } else { 0 };
            has_made_nan |= computes_float(cursor.op()) && is_nan(cursor.scalar(A) as u64);
            has_made_f32_nan |= computes_f32(cursor.op()) && is_f32_nan(cursor.scalar(A) as u64);
        }

        // Engines differ in the bits of the NaNs that they compute. A small negative integer looks
        // like a NaN, so the bits are excused only if there was one.
        let same = |a: u64, b| {
            a == b
                // A 32-bit interpreter leaves the high half of a 32-bit result as it was.
                || usize::BITS < 64 && u64::from(a as u32) == b
                || has_made_nan && is_nan(a) && is_nan(b)
                || has_made_f32_nan && is_f32_nan(a) && is_f32_nan(b)
        };
        let agree = |ranges: &[(ByteRange, u64)]| ranges.iter().all(|&(it, v)| same(it.value(), v));
        if machine.fuel.slice() != self.progress.fuel || exit != self.exit.filter(|_| must_finish) {
            return reject(Mismatch::Path, exit);
        } else if !are_all_journaled || !agree(&self.stores) {
            return reject(Mismatch::Stores, exit);
        } else if !agree(&self.slots)
            || !agree(&self.results[..result_count.min(self.results.len())])
        {
            return reject(Mismatch::Slots, exit);
        }
        if !must_finish && (self.exit.is_some() || self.reason == Some(Reason::Fault)) {
            // The code has discarded its slots, so the instruction must trap.
            // SAFETY: the call is in progress, and `validate` keeps the host state valid.
            exit = unsafe { interpreter::step(machine) }
                .err()
                .filter(|it| matches!(it, Exit::Trap(_)));
            if exit.is_none() || self.exit.is_some_and(|it| Some(it) != exit) {
                return reject(Mismatch::Path, exit);
            }
        }
        Verdict { mismatch: None, exit }
    }
}

/// Whether `op` leaves a float, or a `bool`, in slot `a`.
fn computes_float(op: Op) -> bool {
    op.writes_scalar() && matches!(op.scalar_type(), ScalarType::Float | ScalarType::FromInt)
}

/// Whether `op` leaves an `f32`, or an integer converted from a float, in slot `a`.
fn computes_f32(op: Op) -> bool {
    op.writes_scalar()
        && op.is_narrow(0)
        && matches!(op.scalar_type(), ScalarType::F32 | ScalarType::ToInt)
}

/// Whether `bits` are those of an `f32` NaN, zero-extended.
fn is_f32_nan(bits: u64) -> bool {
    u32::try_from(bits).is_ok_and(|bits| bits << 1 > f32::INFINITY.to_bits() << 1)
}

/// This needs no floating-point code, which a kernel may lack.
fn is_nan(bits: u64) -> bool {
    bits << 1 > f64::INFINITY.to_bits() << 1
}

/// Whether a validation run may get past `op`.
fn may_be_inline(op: Op) -> bool {
    use Op::*;
    let has_fast_path =
        matches!(op, Push | PushByte | PushPacked | PushRef | Pop | PopRef | LoadStr | LoadData);
    let is_lookup = matches!(op, StrEq | MapNext | MapKey | MapKeyRef | MapValue | MapValueRef)
        || MapAccess::of(op).is_some();
    op.class() != Class::Runtime || has_fast_path || is_lookup || is_pure(op)
}

/// The stores into objects that the instruction at the cursor is about to make, without the runtime.
fn predict_stores(machine: &Machine<'_>) -> [Option<ByteRange>; 2] {
    fn locate_elements<T: Copy, E>(
        array: Result<ArrayMut<T>, E>,
        index: i64,
        count: usize,
    ) -> Option<ByteRange> {
        Some(ByteRange(array.ok()?.locate_mut(index, count).ok()?.cast(), count * size_of::<T>()))
    }
    fn locate_len<T: Copy, E>(array: Result<ArrayMut<T>, E>) -> Option<ByteRange> {
        let len = array.ok()?.sequence().as_ptr().wrapping_byte_add(offset_of!(Sequence, len));
        Some(ByteRange::of(len.cast::<u32>()))
    }
    fn predict_push<T: Copy, E>(array: Result<ArrayMut<T>, E>) -> [Option<ByteRange>; 2] {
        let end = array.as_ref().ok().map(|array| array.as_mut_ptr().wrapping_add(array.len()));
        [end.map(ByteRange::of), locate_len(array)]
    }
    let (cursor, op) = (machine.stack.cursor(), machine.stack.cursor().op());
    let Effect::Write(location) = op.effect() else { return [None; 2] };
    let target = || cursor.object(A);
    let index =
        || if op.is_narrow(1) { (cursor.scalar(B) as u32).into() } else { cursor.scalar(B) };
    let locate_scalar =
        |field| locate_elements(ArrayMut::scalars(target()), cursor.scalar(field), 1);
    let store = match location {
        Location::Scalars if op == Op::Swap => return [locate_scalar(B), locate_scalar(C)],
        Location::Scalars => locate_elements(ArrayMut::scalars(target()), index(), 1),
        Location::Refs => locate_elements(ArrayMut::refs(target()), index(), 1),
        Location::Bytes(count) => locate_elements(ArrayMut::bytes(target()), index(), count.into()),
        Location::Packed(2) => locate_elements(ArrayMut::packed16(target()), index(), 1),
        Location::Packed(_) => locate_elements(ArrayMut::packed32(target()), index(), 1),
        Location::Field => Ref::scalar_field(target(), cursor.unsigned(B)).ok().map(ByteRange::of),
        Location::RefField => Ref::ref_field(target(), cursor.unsigned(B)).ok().map(ByteRange::of),
        Location::Object => match op {
            Op::Push => return predict_push(ArrayMut::scalars(target())),
            Op::PushByte => return predict_push(ArrayMut::bytes(target())),
            Op::PushRef => return predict_push(ArrayMut::refs(target())),
            Op::PushPacked => {
                return match target().map(Ref::kind) {
                    Some(Kind::Packed16) => predict_push(ArrayMut::packed16(target())),
                    Some(Kind::Packed32) => predict_push(ArrayMut::packed32(target())),
                    _ => predict_push(ArrayMut::bytes(target())),
                };
            }
            Op::Pop => {
                let array = cursor.object(B);
                locate_len(ArrayMut::scalars(array))
                    .or_else(|| locate_len(ArrayMut::packed32(array)))
                    .or_else(|| locate_len(ArrayMut::packed16(array)))
                    .or_else(|| locate_len(ArrayMut::bytes(array)))
            }
            Op::PopRef => locate_len(ArrayMut::refs(cursor.object(B))),
            _ => {
                let access = MapAccess::of(op).expect("`may_be_inline` rejects other operations");
                let key = match access.has_string_keys {
                    true => Cell { object: cursor.object(B) },
                    false => Cell { scalar: cursor.scalar(B) },
                };
                // SAFETY: `key` is from the bank that `access` requires.
                match unsafe { look_up(machine, access, target(), key) } {
                    Lookup::Present(cell) => Some(ByteRange::of(cell)),
                    // Correct code stops before an insertion, so no journal has this range.
                    Lookup::Absent(..) | Lookup::Declined => {
                        Some(ByteRange(core::ptr::null_mut(), 0))
                    }
                }
            }
        },
        Location::Length | Location::Text => unreachable!("only the runtime writes {location:?}"),
        Location::Memory => {
            let size = match op {
                Op::MemoryStore8 => 1,
                Op::MemoryStore16 => 2,
                Op::MemoryStore32 => 4,
                _ => 8,
            };
            let (memory, address) =
                (MemoryBounds::of(machine), index() as usize + cursor.unsigned(C));
            Some(ByteRange(memory.base.wrapping_add(address), size))
        }
        // These are compared through the snapshot.
        Location::Global | Location::RefGlobal | Location::DefinedGlobals => None,
    };
    [store, None]
}
