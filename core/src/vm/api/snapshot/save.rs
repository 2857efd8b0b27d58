//! Writing the globals, and the objects that they reach in breadth-first order.

use super::format::{Output, tag};
use super::state::StateGlobal;
use crate::bytecode::{Section, Symbol};
use crate::vm::Error;
use crate::vm::machine::{Machine, TemporarySlots};
use crate::vm::object::{Kind, Map, Ref, SequenceRef, Slot, flag};

/// The number of objects that the first attempt has room for.
const INITIAL_CAPACITY: usize = 16;

/// Writes a snapshot of `machine` if it fits `buffer`, and returns its size in any case.
pub(super) fn save(machine: &mut Machine<'_>, buffer: &mut [u8]) -> Result<usize, Error> {
    save_globals::<false>(machine, buffer)
}

/// As [`save`]. If `BY_SLOT`, the snapshot has one global, which is all the defined slots.
pub(super) fn save_globals<const BY_SLOT: bool>(
    machine: &mut Machine<'_>,
    buffer: &mut [u8],
) -> Result<usize, Error> {
    let mut capacity = INITIAL_CAPACITY;
    // The table cannot grow during an attempt, because the collector also uses `scratch`.
    loop {
        let slots = TemporarySlots::new(machine, 0, capacity)?;
        if slots.machine.heap.is_marking() {
            slots.machine.collect();
        }
        // SAFETY: nothing allocates while the table is borrowed, so the collector does not read it.
        let objects = unsafe { &mut *slots.refs() };
        let mut saver = Saver { output: Output::new(buffer), objects, count: 0 };
        // SAFETY: no marking is in progress.
        unsafe { saver.write_all::<BY_SLOT>(slots.machine) };
        if saver.count <= capacity {
            return Ok(saver.output.finish()?);
        }
        capacity *= 2;
    }
}

struct Saver<'s> {
    output: Output<'s>,
    /// The objects found so far. The `scratch` of each is its index here.
    objects: &'s mut [Slot],
    /// Over the length of `objects` if they were too few.
    count: usize,
}

impl Saver<'_> {
    /// # Safety
    /// No marking may be in progress. This holds for every method here.
    unsafe fn write_all<const BY_SLOT: bool>(&mut self, machine: &Machine<'_>) {
        let image = machine.module.image();
        // SAFETY: the slots of a `StateGlobal` are initialised, and their objects live. The hash of
        // a string is computed again when its `scratch` is 0.
        unsafe {
            if BY_SLOT {
                self.write_global(StateGlobal::from_defined_slots(machine));
            } else {
                for index in 0..image.count(Section::Globals) {
                    if let Some(Ok(global)) = StateGlobal::new(machine, index) {
                        self.write_global(global);
                    }
                }
            }
            let mut index = 0;
            while let Some(&Some(object)) = self.objects.get(index) {
                self.write_object(object);
                index += 1;
            }
            self.objects.iter().flatten().for_each(|object| object.set_scratch(0));
        }
    }

    unsafe fn write_global(&mut self, StateGlobal { name, key, scalars, refs }: StateGlobal<'_>) {
        self.output.begin_record(tag::GLOBAL, name.len() + 1 + key.len(), 0);
        [name.as_bytes(), b":", key].iter().for_each(|part| self.output.write(part));
        let is_saved = key != Symbol::UNSAVED.as_bytes();
        // SAFETY: the caller guarantees the slots.
        unsafe {
            let (scalars, refs) = if is_saved { (&*scalars, &*refs) } else { (&[][..], &[][..]) };
            self.output.begin_record(tag::SLOTS, size_of_val(scalars), refs.len());
            self.write_numbers(scalars.as_ptr().cast(), scalars.len(), size_of::<i64>());
            refs.iter().for_each(|&slot| self.write_ref(slot));
        }
    }

    /// Writes the `count` numbers of `size` bytes each at `start`.
    unsafe fn write_numbers(&mut self, start: *const u8, count: usize, size: usize) {
        // SAFETY: the caller guarantees the numbers.
        let bytes = unsafe { core::slice::from_raw_parts(start, count * size) };
        if cfg!(target_endian = "little") {
            self.output.write(bytes);
        } else {
            let reversed = bytes.chunks(size).flat_map(|number| number.iter().rev());
            reversed.for_each(|&byte| self.output.write(&[byte]));
        }
    }

    /// Writes the number of the object in `slot`, and queues the object if it is new. One that
    /// belongs to the host is written as `none`.
    unsafe fn write_ref(&mut self, slot: Slot) {
        let Some(object) = slot.filter(|object| object.kind() <= Kind::Struct) else {
            return self.output.write_word(0);
        };
        let mut index = object.scratch() as usize;
        if self.objects.get(index) != Some(&slot) {
            index = self.count;
            self.count = self.count.saturating_add(1);
            if let Some(entry) = self.objects.get_mut(index) {
                *entry = slot;
                // SAFETY: neither the marker nor a hash reads it before `write_all` resets it.
                unsafe { object.set_scratch(index as u32) };
            }
        }
        self.output.write_word(index.wrapping_add(1) as u32);
    }

    unsafe fn write_object(&mut self, object: Ref) {
        // SAFETY: the kind gives the layout of the object, and the type of its elements.
        unsafe {
            let kind = object.kind().to_mutable();
            if cfg!(feature = "structs") && kind == Kind::Struct {
                let scalar_count = object.scalar_field_count().into();
                let ref_count = object.ref_field_count().into();
                self.output.begin_record(tag::STRUCT, scalar_count * size_of::<i64>(), ref_count);
                self.write_numbers(object.scalar_fields().cast(), scalar_count, size_of::<i64>());
                return (0..ref_count)
                    .for_each(|index| self.write_ref(*object.ref_field_at(index)));
            }
            let sequence = SequenceRef::new_unchecked(object);
            let (data, len, size) = (sequence.data(), sequence.len(), kind.element_size());
            match kind {
                Kind::Map if cfg!(feature = "maps") => self.write_map(Map::new_unchecked(object)),
                Kind::Refs => {
                    self.output.begin_record(tag::REFS, 0, len);
                    (0..len).for_each(|index| self.write_ref(*data.cast::<Slot>().add(index)));
                }
                _ => {
                    let tag = if kind == Kind::Str { tag::STR } else { size as u8 };
                    self.output.begin_record(tag, len * size, 0);
                    self.write_numbers(data, len, size);
                }
            }
        }
    }

    /// Writes the scalar keys and values in the order of the entries, and then the references.
    unsafe fn write_map(&mut self, map: Map) {
        let are_refs = [flag::STR_KEYS, flag::REF_VALUES].map(|flag| map.object().has_flag(flag));
        let [str_keys, ref_values] = are_refs.map(u8::from);
        let ref_count = map.len() * usize::from(str_keys + ref_values);
        let tag = tag::MAP + str_keys * tag::STR_KEYS + ref_values * tag::REF_VALUES;
        self.output.begin_record(tag, (2 * map.len() - ref_count) * size_of::<i64>(), ref_count);
        for writes_refs in [false, true] {
            // SAFETY: each entry is live, and the flags give the bank of its cells.
            map.entries().for_each(|entry| unsafe {
                for (cell, is_ref) in [(*entry).key, (*entry).value].into_iter().zip(are_refs) {
                    match (is_ref, writes_refs) {
                        (true, true) => self.write_ref(cell.object),
                        (false, false) => self.output.write(&cell.scalar.to_le_bytes()),
                        _ => {}
                    }
                }
            });
        }
    }
}
