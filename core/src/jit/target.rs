//! The description of the VM for code generation.

use super::{helpers, runtime_calls};
use crate::activation::Activation;
use crate::activation::abi::{Context, JournalEntry};
use crate::codegen::ir::{RuntimeSymbol, Width};
use crate::codegen::target::{
    ArrayTags, ContextLayout, HelperLayout, JournalEntryLayout, KindTags, LookupCacheLayout,
    ObjectLayout, Target,
};
use crate::vm::machine::Machine;
use crate::vm::machine::lookup_cache::LookupCache;
use crate::vm::object::{Header, Kind, Map, Sequence, Str, flag};
use core::mem::offset_of;

/// The machine and the runtime that this crate was compiled for.
pub static HOST: Target = Target {
    // A VM with a JIT has no collection step size.
    protects_growing_arrays: false,
    // A compact build has no inline caches.
    helpers: if usize::BITS == 64 && !cfg!(compact) { Some(HELPER_LAYOUT) } else { None },
    ..describe_target(if usize::BITS == 64 { Width::U64 } else { Width::U32 })
};

const HELPER_LAYOUT: HelperLayout = HelperLayout {
    string_tag: Kind::Str as u8,
    max_short_len: Str::MAX_SHORT_LEN,
    map_tag: Kind::Map as u8,
    string_keys_flag: flag::STR_KEYS,
    ref_values_flag: flag::REF_VALUES,
    map_used_count: Map::USED_OFFSET as i32,
    map_version: Map::VERSION_OFFSET as i32,
    map_rebuild: Map::REBUILD_OFFSET as i32,
    entry_key: Map::KEY_OFFSET as i32,
    entry_value: Map::VALUE_OFFSET as i32,
    entry_link: Map::LINK_OFFSET as i32,
    dead_link: Map::DEAD_LINK,
    entry_size: Map::ENTRY_SIZE as i32,
    lookup_cache: if LookupCache::IS_ENABLED { Some(LOOKUP_CACHE_LAYOUT) } else { None },
};

const LOOKUP_CACHE_LAYOUT: LookupCacheLayout = LookupCacheLayout {
    machine: offset_of!(Activation<'_, '_>, machine) as i32,
    table: offset_of!(Machine<'_>, lookups.table) as i32,
    epoch: offset_of!(Machine<'_>, lookups.epoch) as i32,
    len: LookupCache::LEN as u32,
    index_shift: LookupCache::INDEX_SHIFT,
};

/// The runtime as it is laid out on a target with pointers of `pointer_width`.
pub const fn describe_target(pointer_width: Width) -> Target {
    const POINTER_SIZE: usize = size_of::<usize>();
    const FIRST_POINTER: usize = offset_of!(Context, frame);
    let pointer_size = pointer_width as usize;
    macro_rules! locate_in_context {
        ($($field:ident).+) => {
            match offset_of!(Context, $($field).+) {
                offset @ ..FIRST_POINTER => offset as i32,
                offset => (FIRST_POINTER + (offset - FIRST_POINTER) / POINTER_SIZE * pointer_size) as i32,
            }
        };
    }
    // An object starts with one pointer, and has no other before its last field.
    let object_shift = pointer_size as i32 - POINTER_SIZE as i32;
    Target {
        pointer_width,
        has_float_registers: cfg!(any(target_feature = "sse2", target_feature = "neon")),
        masks_indexes: false,
        may_map_constant_data: true,
        min_memory_size: 0,
        protects_growing_arrays: true,
        context: ContextLayout {
            exit: locate_in_context!(exit),
            frame: locate_in_context!(frame),
            fuel: locate_in_context!(fuel),
            journal: locate_in_context!(journal),
            services: locate_in_context!(services),
            scalar_limit: locate_in_context!(scalar_limit),
            ref_limit: locate_in_context!(ref_limit),
            globals: locate_in_context!(globals),
            ref_globals: locate_in_context!(ref_globals),
            defined: locate_in_context!(defined),
            defined_refs: locate_in_context!(defined_refs),
            literals: locate_in_context!(literals),
            memory: locate_in_context!(memory.base),
            direct_memory_size: locate_in_context!(memory.direct_size),
            memory_size: locate_in_context!(memory.size),
        },
        journal_entry: JournalEntryLayout {
            address: offset_of!(JournalEntry, address) as i32,
            old: offset_of!(JournalEntry, old) as i32,
            width: offset_of!(JournalEntry, width) as i32,
            size: size_of::<JournalEntry>() as i32,
        },
        object: ObjectLayout {
            kind: offset_of!(Header, kind) as i32 + object_shift,
            flags: offset_of!(Header, flags) as i32 + object_shift,
            lent_flag: flag::LENT,
            scalar_count: offset_of!(Header, scalars) as i32 + object_shift,
            ref_count: offset_of!(Header, refs) as i32 + object_shift,
            scalar_fields: size_of::<Header>() as i32 + object_shift,
            len: offset_of!(Sequence, len) as i32 + object_shift,
            capacity: offset_of!(Sequence, capacity) as i32 + object_shift,
            data: offset_of!(Sequence, data) as i32 + object_shift,
        },
        kinds: KindTags {
            bytes: get_array_tags(Kind::Str, Kind::Bytes),
            packed16: get_array_tags(Kind::Frozen16, Kind::Packed16),
            packed32: get_array_tags(Kind::Frozen32, Kind::Packed32),
            scalars: get_array_tags(Kind::Frozen64, Kind::Scalars),
            refs: get_array_tags(Kind::FrozenRefs, Kind::Refs),
            last_with_len: Kind::Map as u8,
        },
        helpers: None,
        resolve_symbol,
    }
}

const fn get_array_tags(first_readable: Kind, mutable: Kind) -> ArrayTags {
    ArrayTags { first_readable: first_readable as u8, mutable: mutable as u8 }
}

fn resolve_symbol(symbol: RuntimeSymbol) -> u64 {
    let function = match symbol {
        RuntimeSymbol::Instruction(op) => runtime_calls::resolve_function(op),
        RuntimeSymbol::Helper(helper) => return helpers::resolve_function(helper) as u64,
        #[cfg(feature = "f32")]
        RuntimeSymbol::SoftFloat(function, size) => {
            super::soft_float::resolve_function(function, size)
        }
        #[cfg(not(feature = "f32"))]
        RuntimeSymbol::SoftFloat(..) => unreachable!("the verifier rejects float instructions"),
    };
    function as usize as u64
}

#[test]
fn a_change_of_layout_raises_the_abi_revision() {
    let Target { context, journal_entry, object, kinds, .. } = describe_target(Width::U32);
    let layout = alloc::format!("{context:?}{journal_entry:?}{object:?}{kinds:?}");
    assert_eq!(
        crate::bytecode::hash_name(&layout),
        2_292_684_268,
        "raise `ABI_REVISION`, then update this hash"
    );
}
