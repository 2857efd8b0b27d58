//! The [`Helper`] functions: the common cases of runtime operations, with their operands in registers.
//!
//! A helper declines whenever the runtime would charge fuel, collect garbage, fill an inline cache or
//! trap, so that every engine reaches the same state.

use crate::activation::Activation;
use crate::activation::abi::Context;
use crate::bytecode::Op;
use crate::codegen::ir::Helper;
use crate::codegen::target::MapAccess;
use crate::vm::fuel::Fuel;
use crate::vm::machine::Machine;
use crate::vm::machine::lookup_cache::LookupCache;
use crate::vm::memory::Block;
use crate::vm::object::{Cell, Key, Kind, Map, Probe, Ref, Slot, Str, flag};
use core::ptr;

const DECLINED: usize = Helper::DECLINED as usize;

pub(super) fn resolve_function(helper: Helper) -> *const () {
    macro_rules! select_lookup {
        ($op:ident: $($name:ident)*) => {
            match $op {
                $(Op::$name => find_value::<{ Op::$name as u16 }> as *const (),)*
                _ => unreachable!("{:?} is not a map access", $op),
            }
        };
    }
    match helper {
        Helper::AllocateStruct => allocate_struct as *const (),
        Helper::CompareStrings => compare_strings as *const (),
        Helper::FindValue(op) => select_lookup!(op:
            IntMapHas IntMapGet IntMapGetOr IntMapGetRef IntMapGetOrRef IntMapSet IntMapSetRef
            StrMapHas StrMapGet StrMapGetOr StrMapGetRef StrMapGetOrRef StrMapSet StrMapSetRef),
    }
}

/// The machine of `context`, and whether its stores are being journaled.
///
/// # Safety
/// `context` must be that of a running [`Activation`], which nothing else uses meanwhile.
#[inline(always)]
unsafe fn get_machine<'m, 'a>(context: *mut Context) -> (&'m mut Machine<'a>, bool) {
    // SAFETY: an activation begins with its context.
    let activation = unsafe { &mut *context.cast::<Activation<'m, 'a>>() };
    (activation.machine, !activation.context.journal.is_null())
}

/// # Safety
/// As for [`get_machine`]. The caller must initialise the fields before the next allocation.
unsafe extern "C" fn allocate_struct(
    context: *mut Context,
    scalar_count: u8,
    ref_count: u8,
) -> Slot {
    let (offset, size) = Ref::struct_extent(scalar_count, ref_count);
    // SAFETY: the caller guarantees `context`. The block has the size of a struct with these counts.
    unsafe {
        let (machine, is_journaled) = get_machine(context);
        if is_journaled || machine.heap.is_barrier_active() {
            return None;
        }
        let block = machine.heap.resize_within_threshold(Block::EMPTY, size)?;
        let object = machine.heap.add_object(block.start::<u8>().add(offset), Kind::Struct);
        ((*object.as_ptr()).scalars, (*object.as_ptr()).refs) = (scalar_count, ref_count);
        Some(object)
    }
}

extern "C" fn compare_strings(_: *mut Context, left: Slot, right: Slot) -> usize {
    match (Str::new(left), Str::new(right)) {
        (Ok(left), Ok(right)) if left.is_cheap_to_compare(right) => {
            if left.equals(right) {
                0
            } else {
                DECLINED + 1
            }
        }
        _ => DECLINED,
    }
}

/// # Safety
/// As for [`get_machine`]. `key` must be a scalar or a reference, as operation `OP` requires.
unsafe extern "C" fn find_value<const OP: u16>(
    context: *mut Context,
    map: Slot,
    key: Cell,
) -> *mut Cell {
    let access = const { MapAccess::of(Op::from_number(OP).unwrap()).unwrap() };
    // SAFETY: the caller guarantees `context` and `key`. The probe is fresh, and zero bits are a
    // value of either bank.
    unsafe {
        let (machine, is_journaled) = get_machine(context);
        let cell = match look_up(machine, access, map, key) {
            Lookup::Present(cell) => cell,
            Lookup::Absent(..) if !access.is_write => ptr::null_mut(),
            Lookup::Absent(map, key, probe)
                if !(map.is_full() || is_journaled || machine.incremental.is_some()) =>
            {
                map.insert_within_capacity(probe, key, Cell { scalar: 0 });
                return map.locate_newest_value();
            }
            _ => return ptr::without_provenance_mut(DECLINED),
        };
        // A literal that is present has its inline cache, which a hit here would not update. An
        // incremental rebuild moves entries without invalidating the cache.
        if LookupCache::IS_ENABLED
            && access.has_string_keys
            && let Some((map, key)) = map.zip(key.object)
            && (cell.is_null() || !key.has_flag(flag::CONSTANT))
            && machine.incremental.is_none()
        {
            machine.lookups.insert(Map::new_unchecked(map), access.get_cache_tag(), key, cell);
        }
        cell
    }
}

pub(super) enum Lookup {
    Present(*mut Cell),
    Absent(Map, Key, Probe),
    /// The runtime must perform the operation.
    Declined,
}

/// # Safety
/// `key` must be a reference if `access` has string keys, and otherwise a scalar.
#[inline(always)]
pub(super) unsafe fn look_up(
    machine: &Machine<'_>,
    access: MapAccess,
    map: Slot,
    key: Cell,
) -> Lookup {
    let (mask, flags) = access.select_flags(flag::STR_KEYS, flag::REF_VALUES);
    let Ok(map) = Map::new(map, mask, flags) else { return Lookup::Declined };
    if access.is_write && map.rebuild().is_some() {
        return Lookup::Declined;
    }
    // SAFETY: the caller guarantees the bank of `key`, and the map's flags match it.
    unsafe {
        let (key, is_literal) = if access.has_string_keys {
            let text = Str::new(key.object).ok().filter(|text| text.is_short());
            let Some(text) = text else { return Lookup::Declined };
            let is_literal = text.object().has_flag(flag::CONSTANT);
            if is_literal && let Some(cell) = map.find_cached(text) {
                return Lookup::Present(cell);
            }
            (Key::Str(text), is_literal)
        } else {
            (Key::Int(key.scalar), false)
        };
        let probe = map.search(key, machine.heap.hash_seed(), Some(&Fuel::ZERO));
        match probe.value() {
            _ if probe.cost != 0 => Lookup::Declined,
            Some(_) if is_literal => Lookup::Declined,
            Some(cell) => Lookup::Present(cell),
            None => Lookup::Absent(map, key, probe),
        }
    }
}
