//! Routines on maps. `flags` are those that the instruction needs the map to have.

use super::operands::{Operation, Outcome};
use crate::vm::machine::Machine;
use crate::vm::object::flag::{CONSTANT, REF_VALUES, STR_KEYS};
use crate::vm::object::{ArrayMut, Cell, Key, Kind, Map, PackedArray, Probe};
use crate::vm::stack::Field::{self, A, B, C};
use crate::vm::trap::TrapKind;

impl Operation<'_> {
    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn build_map(&mut self) -> Outcome {
        let flag = |field, flag| if self.stack.cursor().unsigned(field) == 0 { 0 } else { flag };
        let flags = flag(B, STR_KEYS) | flag(C, REF_VALUES);
        let map = self.new_map(flags)?;
        self.put_object(map.object())
    }

    #[cfg_attr(not(compact), inline(always))]
    fn read_map_and_key(
        &mut self,
        map: Field,
        key: Field,
        mask: u8,
        flags: u8,
    ) -> Result<(Map, Key), TrapKind> {
        let map = Map::new(self.stack.cursor().object(map), mask, flags)?;
        let key = if flags & STR_KEYS == 0 {
            Key::Int(self.int(key))
        } else {
            Key::Str(self.string(key)?)
        };
        self.require_fuel(key.fuel_cost())?;
        Ok((map, key))
    }

    /// Looks up `key`, and consumes the fuel for that. It also requires the fuel for rebuilding `map`
    /// if `rebuilds_if_found` equals whether the key was found.
    ///
    /// # Safety
    /// `key` must be of `map`'s key type.
    #[cfg_attr(not(compact), inline(always))]
    unsafe fn probe(
        &mut self,
        map: Map,
        key: Key,
        rebuilds_if_found: Option<bool>,
    ) -> Result<Probe, TrapKind> {
        // SAFETY: the caller guarantees the key type. The probe is fresh, and the fuel covers it.
        unsafe {
            let probe = map.search(key, self.heap.hash_seed(), Some(&self.fuel));
            let rebuilds = rebuilds_if_found == Some(probe.value().is_some());
            let rebuild_cost = if rebuilds { Machine::compute_rebuild_cost(map) } else { 0 };
            self.require_fuel(probe.cost.saturating_add(rebuild_cost))?;
            self.fuel.charge(probe.cost);
            map.cache_probe(key, &probe);
            Ok(probe)
        }
    }

    /// The value of a literal key, from its inline cache. Like the interpreter's fast path, it
    /// charges nothing, so that every engine consumes the same fuel.
    #[inline(always)]
    fn find_cached(&self, map: Field, key: Field, mask: u8, flags: u8) -> Option<(Map, *mut Cell)> {
        if cfg!(compact) || flags & STR_KEYS == 0 {
            return None;
        }
        let map = Map::new(self.stack.cursor().object(map), mask, flags).ok()?;
        let literal = self.string(key).ok().filter(|key| key.object().has_flag(CONSTANT))?;
        // SAFETY: the map has string keys.
        Some((map, unsafe { map.find_cached(literal) }?))
    }

    /// # Safety
    /// `value` must be from a map with these `flags`.
    #[cfg_attr(not(compact), inline(always))]
    pub(super) unsafe fn put_value(&mut self, value: Cell, flags: u8) -> Outcome {
        // SAFETY: the value is from a map that was checked to have these flags.
        unsafe {
            match flags & REF_VALUES {
                0 => self.stack.cursor().set_scalar(A, value.scalar),
                _ => self.stack.cursor().set_object(A, value.object),
            }
        }
        Ok(())
    }

    #[cfg_attr(not(compact), inline(always))]
    pub(super) fn map_has(&mut self, flags: u8) -> Outcome {
        if self.find_cached(B, C, STR_KEYS, flags).is_some() {
            return self.put(1);
        }
        let (map, key) = self.read_map_and_key(B, C, STR_KEYS, flags)?;
        // SAFETY: `read_map_and_key` checked the key type.
        let found = unsafe { self.probe(map, key, None) }?.value().is_some();
        self.put(found.into())
    }

    #[cfg_attr(not(compact), inline(always))]
    pub(super) fn map_get(&mut self, flags: u8, has_default: bool) -> Outcome {
        if let Some((_, value)) = self.find_cached(B, C, STR_KEYS | REF_VALUES, flags) {
            // SAFETY: the map has these flags.
            return unsafe { self.put_value(*value, flags) };
        }
        let (map, key) = self.read_map_and_key(B, C, STR_KEYS | REF_VALUES, flags)?;
        // SAFETY: `read_map_and_key` checked the key type.
        match unsafe { self.probe(map, key, None) }?.value() {
            // SAFETY: the map has these flags, and has not changed since the probe.
            Some(value) => unsafe { self.put_value(*value, flags) },
            None if has_default => Ok(()),
            None => Err(TrapKind::MissingKey),
        }
    }

    #[cfg_attr(not(compact), inline(always))]
    pub(super) fn map_set(&mut self, flags: u8) -> Outcome {
        let value = match flags & REF_VALUES {
            0 => Cell { scalar: self.int(C) },
            _ => Cell { object: self.stack.cursor().object(C) },
        };
        if flags == STR_KEYS
            && let Some((map, cell)) = self.find_cached(A, B, STR_KEYS | REF_VALUES, flags)
            && map.rebuild().is_none()
        {
            // SAFETY: the map's values are scalars.
            unsafe { *cell = value };
            return Ok(());
        }
        let (map, key) = self.read_map_and_key(A, B, STR_KEYS | REF_VALUES, flags)?;
        // SAFETY: `read_map_and_key` checked the key type. The map does not change between the
        // probe and its use, and `value` is of its value type.
        unsafe {
            let probe = self.probe(map, key, map.is_full().then_some(false))?;
            let cell = probe.value();
            match cell {
                Some(cell) => *cell = value,
                None => self.insert_entry(map, probe, key, value)?,
            }
            if self.heap.is_barrier_active() {
                self.heap.record_store(key.object());
                self.heap.record_store(if flags & REF_VALUES == 0 { None } else { value.object });
            }
            if let Some(hooks) = self.get_incremental_hooks()
                && (cell.is_none() || map.rebuild().is_some())
            {
                (hooks.advance_map_rebuild)(self, map, key, Some(value), cell.is_none());
            }
        }
        Ok(())
    }

    #[cfg_attr(not(compact), inline(always))]
    pub(super) fn map_remove(&mut self, flags: u8) -> Outcome {
        let (map, key) = self.read_map_and_key(B, C, STR_KEYS | REF_VALUES, flags)?;
        let is_too_sparse = self.is_too_sparse(map, map.len().saturating_sub(1));
        // SAFETY: `read_map_and_key` checked the key type.
        let probe = unsafe { self.probe(map, key, is_too_sparse.then_some(true)) }?;
        // SAFETY: the map has these flags, and has not changed since the probe.
        unsafe {
            let value = self.remove_entry(map, probe).ok_or(TrapKind::MissingKey)?;
            self.put_value(value, flags)?;
            if let Some(hooks) = self.get_incremental_hooks() {
                (hooks.advance_map_rebuild)(self, map, key, None, true);
            }
        }
        Ok(())
    }

    /// Makes an array of the keys, or of the values.
    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn collect_keys_or_values(&mut self, keys: bool) -> Outcome {
        let map = Map::any(self.stack.cursor().object(B))?;
        let kind = match map.object().has_flag(if keys { STR_KEYS } else { REF_VALUES }) {
            true => Kind::Refs,
            false => match self.stack.cursor().unsigned(C) {
                0 => Kind::Scalars,
                2 => Kind::Packed16,
                4 => Kind::Packed32,
                _ => Kind::Bytes,
            },
        };
        self.require_fuel(map.used() + map.len() * kind.element_size() / 8)?;
        // SAFETY: `kind` is an array's.
        let array = unsafe { self.new_array(kind, map.len()) }?.object();
        self.fuel.charge(map.used());
        for entry in map.entries() {
            // SAFETY: the entry is live, and the array's kind was chosen to match the cells.
            unsafe {
                let cell = if keys { (*entry).key } else { (*entry).value };
                if kind == Kind::Refs {
                    ArrayMut::new_unchecked(array).push_within_capacity(cell.object);
                } else {
                    PackedArray::new(Some(array))?.push_within_capacity(cell.scalar as u64);
                }
            }
        }
        self.put_object(array)
    }
}
