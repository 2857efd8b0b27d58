//! Recreating the objects of a snapshot, and then assigning the globals.
//!
//! The records are not compared with the script's types. The VM checks the kind of each object
//! where it is used, so a forged snapshot can only cause a trap.

use super::format::{Record, Records, tag};
use super::state::{Loss, StateGlobal};
use crate::bytecode::{Record as _, Section, Symbol, utf8};
use crate::vm::error::SnapshotError;
use crate::vm::machine::{Machine, TemporarySlots};
use crate::vm::object::{Cell, Key, Kind, Map, Ref, SequenceRef, Slot, Str, flag};
use crate::vm::{Error, TrapKind};

/// Restores the snapshot in `bytes`. No global changes unless it succeeds.
pub(super) fn restore(
    machine: &mut Machine<'_>,
    bytes: &[u8],
    report: &mut dyn FnMut(&str, Loss),
) -> Result<(), Error> {
    let records = Records::new(bytes)?;
    let mut restorer = Restorer(TemporarySlots::new(machine, 0, records.list_objects().count())?);
    restorer.create_objects(&records).map_err(|kind| match kind {
        TrapKind::OutOfMemory => Error::from(kind),
        _ => SnapshotError::Damaged.into(),
    })?;
    let (mut records, mut next_index) = (records, 0);
    while let Some(Record { tag: tag::GLOBAL, data, .. }) = records.next()
        && let Some(slots) = records.next()
    {
        let symbol = Symbol::parse(utf8::from_utf8(data).unwrap_or_default());
        if let Err(loss) = restorer.assign_global(symbol, slots, &mut next_index) {
            report(symbol.name, loss);
        }
    }
    Ok(())
}

/// Restores a snapshot that was saved by slot, from a VM with as many defined globals.
#[cfg(feature = "alloc")]
pub(super) fn restore_by_slot(machine: &mut Machine<'_>, bytes: &[u8]) -> Result<(), Error> {
    let mut records = Records::new(bytes)?;
    let mut restorer = Restorer(TemporarySlots::new(machine, 0, records.list_objects().count())?);
    restorer.create_objects(&records)?;
    let StateGlobal { scalars, refs, .. } = StateGlobal::from_defined_slots(restorer.0.machine);
    let slots = records.nth(1).ok_or(SnapshotError::Damaged)?;
    // SAFETY: the slots are those of the globals.
    unsafe { restorer.assign_slots(scalars, refs, slots) }.or(Err(SnapshotError::Damaged.into()))
}

/// Its slots hold the objects, by their numbers less 1.
struct Restorer<'m, 'a>(TemporarySlots<'m, 'a>);

/// Copies little-endian numbers of `size` bytes each to `target`, which must have room for them.
unsafe fn copy_numbers(bytes: &[u8], target: *mut u8, size: usize) {
    // SAFETY: the caller guarantees `target`.
    unsafe {
        target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        if cfg!(target_endian = "big") {
            let target = core::slice::from_raw_parts_mut(target, bytes.len());
            target.chunks_mut(size).for_each(<[u8]>::reverse);
        }
    }
}

impl Restorer<'_, '_> {
    fn create_objects(&mut self, records: &Records<'_>) -> Result<(), TrapKind> {
        let table = self.0.refs().cast::<Slot>();
        // SAFETY: the table has a slot for each object, which `link_object` gets with its record.
        unsafe {
            for (index, record) in records.list_objects().enumerate() {
                *table.add(index) = self.create_object(record)?;
                self.0.machine.heap.unpin();
            }
            for (index, record) in records.list_objects().enumerate() {
                if let Some(object) = *table.add(index) {
                    self.link_object(object, record)?;
                }
            }
        }
        Ok(())
    }

    /// Creates the object of `record`, with `none` for its references. There is none if this build
    /// lacks the feature for it, as no global of the script can then have its type.
    fn create_object(&mut self, Record { tag, data, refs }: Record<'_>) -> Result<Slot, TrapKind> {
        let machine = &mut *self.0.machine;
        // SAFETY: each object is created with room for what is then written to it.
        Ok(Some(unsafe {
            match tag {
                1 | 2 | 4 | 8 if data.len().is_multiple_of(tag.into()) => {
                    let (size, len) = (tag.into(), data.len() / usize::from(tag));
                    let array = machine.new_array(Kind::from_element_size(size), len)?;
                    copy_numbers(data, array.data(), size);
                    array.set_len(len);
                    array.object()
                }
                tag::STR => machine.new_str(utf8::from_utf8(data).ok_or(TrapKind::Utf8)?)?.object(),
                tag::REFS if cfg!(feature = "structs") => {
                    let array = machine.new_array(Kind::Refs, refs.len())?;
                    array.data().cast::<Slot>().write_bytes(0, refs.len());
                    array.set_len(refs.len());
                    array.object()
                }
                tag::STRUCT if cfg!(feature = "structs") => {
                    let (scalars, []) = data.as_chunks::<8>() else { return Err(TrapKind::Range) };
                    let [Ok(scalars), Ok(refs)] = [scalars.len(), refs.len()].map(u8::try_from)
                    else {
                        return Err(TrapKind::Range);
                    };
                    let object = machine.new_blank_struct(scalars, refs)?;
                    copy_numbers(data, object.scalar_fields().cast(), size_of::<i64>());
                    object
                }
                tag::MAP..20 if cfg!(feature = "maps") => {
                    let select = |bit, flag| if tag & bit == 0 { 0 } else { flag };
                    let flags = select(tag::STR_KEYS, flag::STR_KEYS)
                        | select(tag::REF_VALUES, flag::REF_VALUES);
                    machine.new_map(flags)?.object()
                }
                tag::REFS | tag::STRUCT | tag::MAP..20 => return Ok(None),
                _ => return Err(TrapKind::WrongKind),
            }
        }))
    }

    /// The object that has `number`, which is about to be stored.
    fn resolve_number(&mut self, number: [u8; 4]) -> Slot {
        let index = (u32::from_le_bytes(number) as usize).wrapping_sub(1);
        // SAFETY: the table is initialised, and only `self` writes it.
        let slot = unsafe { &*self.0.refs() }.get(index).copied().flatten();
        self.0.machine.heap.record_store(slot);
        slot
    }

    /// # Safety
    /// `object` must have been created from `record`.
    unsafe fn link_object(&mut self, object: Ref, record: Record<'_>) -> Result<(), TrapKind> {
        // SAFETY: the object has as many references as the record.
        unsafe {
            let (first, step) = match object.kind() {
                Kind::Struct => (object.ref_field_at(0), -1),
                Kind::Refs => (SequenceRef::new_unchecked(object).data().cast(), 1),
                Kind::Map if cfg!(feature = "maps") => {
                    return self.fill_map(Map::new_unchecked(object), record);
                }
                _ => return Ok(()),
            };
            for (index, &number) in record.refs.iter().enumerate() {
                *first.offset(step * index as isize) = self.resolve_number(number);
            }
        }
        Ok(())
    }

    fn fill_map(&mut self, map: Map, record: Record<'_>) -> Result<(), TrapKind> {
        let (mut scalars, mut refs) = (record.data.as_chunks::<8>().0.iter(), record.refs.iter());
        let mut read_cell = |this: &mut Self, flag| match map.object().has_flag(flag) {
            true => refs.next().map(|&number| Cell { object: this.resolve_number(number) }),
            false => scalars.next().map(|bytes| Cell { scalar: i64::read(bytes) }),
        };
        while let Some(key) = read_cell(self, flag::STR_KEYS) {
            // SAFETY: each cell was read for its flag, and the table is a root of every object.
            unsafe {
                let key = match map.object().has_flag(flag::STR_KEYS) {
                    true => Key::Str(Str::new(key.object)?),
                    false => Key::Int(key.scalar),
                };
                let cell = self.0.machine.find_or_insert(map, key)?;
                *cell = read_cell(self, flag::REF_VALUES).ok_or(TrapKind::Range)?;
            }
        }
        Ok(())
    }

    /// Assigns `slots` to the global that `symbol` names. The search starts at `next_index`, as two
    /// versions of a script mostly define their globals in the same order.
    fn assign_global(
        &mut self,
        symbol: Symbol<'_>,
        slots: Record<'_>,
        next_index: &mut u32,
    ) -> Result<(), Loss> {
        let image = self.0.machine.module.image();
        let get_name =
            |index| image.record_text(Section::Globals, index).map(|it| Symbol::parse(it).name);
        let index = Some(*next_index)
            .filter(|&index| get_name(index) == Some(symbol.name))
            .or_else(|| image.find(Section::Globals, symbol.name))
            .ok_or(Loss::Removed)?;
        let StateGlobal { key, scalars, refs, .. } =
            StateGlobal::new(self.0.machine, index).ok_or(Loss::Removed)??;
        *next_index = index + 1 + u32::from(!scalars.is_empty() && !refs.is_empty());
        if symbol.signature == Symbol::UNSAVED.as_bytes() {
            return Err(Loss::Unsupported);
        }
        if symbol.signature != key {
            return Err(Loss::TypeChanged);
        }
        // SAFETY: the slots are a global's, and the stack has not moved.
        unsafe { self.assign_slots(scalars, refs, slots) }
    }

    /// # Safety
    /// `scalars` and `refs` must be slots of the machine's globals.
    #[inline(always)]
    unsafe fn assign_slots(
        &mut self,
        scalars: *mut [i64],
        refs: *mut [Slot],
        slots: Record<'_>,
    ) -> Result<(), Loss> {
        if (slots.data.len(), slots.refs.len()) != (scalars.len() * size_of::<i64>(), refs.len()) {
            return Err(Loss::TypeChanged);
        }
        // SAFETY: there are as many slots as the record has.
        unsafe {
            copy_numbers(slots.data, scalars.cast(), size_of::<i64>());
            for (index, &number) in slots.refs.iter().enumerate() {
                *refs.cast::<Slot>().add(index) = self.resolve_number(number);
            }
        }
        Ok(())
    }
}
