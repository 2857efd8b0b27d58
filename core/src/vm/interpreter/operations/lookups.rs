//! Fast paths for comparing short strings, and for reading maps. Each does what its routine does in
//! a case that costs no fuel, and leaves every trap to the routine.

use super::operations;
use crate::vm::hint::hide_pointer;
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::{Break, Registers, Step};
use crate::vm::machine::Machine;
use crate::vm::object::flag::{CONSTANT, REF_VALUES, STR_KEYS};
use crate::vm::object::{Cell, Key, Map, Str};
use crate::vm::stack::Field::{self, A, B, C};

const STR_REF: u8 = STR_KEYS | REF_VALUES;

operations! { r:
    StrEq => match (Str::new(r.object(B)), Str::new(r.object(C))) {
        (Ok(left), Ok(right)) if left.is_cheap_to_compare(right) => r.put(i64::from(left.equals(right))),
        _ => Err(Break::Runtime),
    },

    IntMapHas => r.test_key(0),
    StrMapHas => r.test_key(STR_KEYS),
    IntMapGet => r.get_value(0, false),
    StrMapGet => r.get_value(STR_KEYS, false),
    IntMapGetRef => r.get_value(REF_VALUES, false),
    StrMapGetRef => r.get_value(STR_REF, false),
    IntMapGetOr => r.get_value(0, true),
    StrMapGetOr => r.get_value(STR_KEYS, true),
    StrMapGetOrRef => r.get_value(STR_REF, true),
    IntMapSet => r.replace_scalar(0),
    StrMapSet => r.replace_scalar(STR_KEYS),

    MapNext => {
        let map = Map::any(r.object(B)).ok().filter(|map| i64::from(map.version()) == r.int(C));
        let next = map.and_then(|map| map.find_next_cursor(r.int(A) as usize, 0));
        r.put(next.ok_or(Break::Runtime)?.0 as i64)
    },
    MapKey => r.read_entry(STR_KEYS, false),
    MapKeyRef => r.read_entry(STR_KEYS, true),
    MapValue => r.read_entry(REF_VALUES, false),
    MapValueRef => r.read_entry(REF_VALUES, true),
}

/// A 32-bit target calls this, or the dispatch loop would run out of registers.
///
/// # Safety
/// The keys of `map` must be integers.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
unsafe fn probe_int_key(map: Map, machine: &Machine<'_>, key: i64) -> Option<Option<*mut Cell>> {
    // Hidden, or the optimiser would load the seed before every rare operation.
    let machine = if usize::BITS == 64 { machine } else { hide_pointer(machine) };
    // SAFETY: the same contract, and `machine` is a reference.
    unsafe { map.probe_directly(Key::Int(key), (*machine).heap.hash_seed()) }
}

/// # Safety
/// The keys of `map` must be strings.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
unsafe fn probe_str_key(map: Map, key: Str) -> Option<Option<*mut Cell>> {
    // SAFETY: the same contract. A string's hash is read from its header, so the seed is not used.
    unsafe { map.probe_directly(Key::Str(key), 0) }
}

impl<D: Decoder> Registers<'_, '_, D> {
    /// The map and the key's value, if the map's flags in `mask` equal `flags`.
    #[inline(always)]
    fn find_value(
        &self,
        map: Field,
        key: Field,
        mask: u8,
        flags: u8,
    ) -> Option<(Map, Option<*mut Cell>)> {
        debug_assert!(mask & STR_KEYS != 0);
        let map = Map::new(self.object(map), mask, flags).ok()?;
        // SAFETY: `flags` gives the type of the map's keys.
        unsafe {
            if flags & STR_KEYS == 0 {
                return Some((map, probe_int_key(map, self.machine, self.int(key))?));
            }
            let key = Str::new(self.object(key)).ok()?;
            if key.object().has_flag(CONSTANT) {
                return Some((map, Some(map.find_cached(key)?)));
            }
            Some((map, probe_str_key(map, key)?))
        }
    }

    #[inline(always)]
    fn test_key(&mut self, flags: u8) -> Step {
        let (_, value) = self.find_value(B, C, STR_KEYS, flags).ok_or(Break::Runtime)?;
        self.put(i64::from(value.is_some()))
    }

    #[inline(always)]
    fn get_value(&mut self, flags: u8, has_default: bool) -> Step {
        match self.find_value(B, C, STR_REF, flags) {
            // SAFETY: the value is in a map with these flags.
            Some((_, Some(value))) => unsafe { self.put_cell(*value, flags & REF_VALUES != 0) },
            Some((_, None)) if has_default => Ok(()),
            _ => Err(Break::Runtime),
        }
    }

    #[inline(always)]
    fn replace_scalar(&mut self, flags: u8) -> Step {
        match self.find_value(A, B, STR_REF, flags) {
            Some((map, Some(value))) if map.rebuild().is_none() => {
                // SAFETY: the map's values are scalars.
                unsafe { (*value).scalar = self.int(C) };
                Ok(())
            }
            _ => Err(Break::Runtime),
        }
    }

    #[inline(always)]
    fn read_entry(&mut self, part: u8, is_reference: bool) -> Step {
        let cell = Map::read_at_cursor(self.object(B), self.int(C) as usize, part, is_reference);
        // SAFETY: `read_at_cursor` checked the bank.
        unsafe { self.put_cell(cell.or(Err(Break::Runtime))?, is_reference) }
    }

    /// # Safety
    /// `is_reference` must say which bank `cell` is from.
    #[inline(always)]
    unsafe fn put_cell(&mut self, cell: Cell, is_reference: bool) -> Step {
        // SAFETY: the caller guarantees the bank.
        unsafe { if is_reference { self.put_object(cell.object) } else { self.put(cell.scalar) } }
    }
}
