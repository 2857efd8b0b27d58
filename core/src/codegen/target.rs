//! The description of the machine and the runtime that code is generated for.
//!
//! Every `i32` in a layout is an offset in bytes, unless its description says otherwise.

use super::ir::{RuntimeSymbol, Width};
use crate::bytecode::{Effect, Op, Operand};

/// The size in bytes of a scalar slot, element or field, on every target.
pub(crate) const SCALAR_SIZE: i32 = 8;

/// All that code generation knows about the machine that will run the code. It is little-endian.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The size of a pointer, and so of a reference slot, element or field.
    pub pointer_width: Width,
    /// If false, machine code calls [`RuntimeSymbol::SoftFloat`] for each float operation.
    pub has_float_registers: bool,
    /// Whether C must mask indexes against speculation. Machine code always does.
    pub masks_indexes: bool,
    /// Whether a part of the linear memory may be outside its buffer, so that an access which fails
    /// its bounds check need not trap.
    pub may_map_constant_data: bool,
    /// The code is entered only if the linear memory's buffer has at least this many bytes.
    pub min_memory_size: u32,
    /// Whether the interpreter may make a mutable array read-only, as incremental growth does.
    pub protects_growing_arrays: bool,
    /// The state that generated code shares with the VM.
    pub context: ContextLayout,
    /// An entry of the undo journal.
    pub journal_entry: JournalEntryLayout,
    /// Heap objects.
    pub object: ObjectLayout,
    /// The values of an object's `kind` field.
    pub kinds: KindTags,
    /// `None` if the runtime has no [`Helper`](super::ir::Helper) functions. It then performs every
    /// allocation, map access and string comparison itself.
    pub helpers: Option<HelperLayout>,
    /// Returns the address of a runtime function.
    pub resolve_symbol: fn(RuntimeSymbol) -> u64,
}

/// The fields of the context that [`Operand::Context`](super::ir::Operand::Context) points to.
#[derive(Clone, Copy, Debug)]
pub struct ContextLayout {
    /// `u64`: the number of the side exit that was taken.
    pub exit: i32,
    /// Pointer: scalar slot 0 of the frame that took the exit.
    pub frame: i32,
    /// `i64`: the fuel at the exit.
    pub fuel: i32,
    /// Pointer: the next journal entry during differential validation, otherwise null.
    pub journal: i32,
    /// Pointer: the VM's table of functions, for code that runs in place.
    pub services: i32,
    /// Pointer: the highest address at which a callee's scalar frame may end.
    pub scalar_limit: i32,
    /// Pointer: the highest address at which a callee's reference frame may end.
    pub ref_limit: i32,
    /// Pointer: scalar global 0.
    pub globals: i32,
    /// Pointer: reference global 0.
    pub ref_globals: i32,
    /// `u64`: the count of defined scalar globals.
    pub defined: i32,
    /// `u64`: the count of defined reference globals.
    pub defined_refs: i32,
    /// Pointer: a table that holds each literal's string, and then each read-only array.
    pub literals: i32,
    /// Pointer: address 0 of the linear memory.
    pub memory: i32,
    /// Pointer-sized: how many bytes of the linear memory lie at `memory`.
    pub direct_memory_size: i32,
    /// `u32`: the size of the whole linear memory.
    pub memory_size: i32,
}

/// The record that undoes one store.
#[derive(Clone, Copy, Debug)]
pub struct JournalEntryLayout {
    /// Pointer: the destination of the store.
    pub address: i32,
    /// `u64`: the previous value, zero-extended.
    pub old: i32,
    /// `u64`: the size of the store in bytes.
    pub width: i32,
    /// The size of an entry in bytes.
    pub size: i32,
}

/// The fields of an object, relative to its header. A struct's reference fields precede the header.
#[derive(Clone, Copy, Debug)]
pub struct ObjectLayout {
    /// `u8`: one of [`KindTags`].
    pub kind: i32,
    /// `u8`: a set of flags.
    pub flags: i32,
    /// Not an offset: the flag of an array whose buffer belongs to the host.
    pub lent_flag: u8,
    /// `u8`: a struct's count of scalar fields, and 0 for other kinds.
    pub scalar_count: i32,
    /// `u8`: a struct's count of reference fields, and 0 for other kinds.
    pub ref_count: i32,
    /// A struct's first scalar field.
    pub scalar_fields: i32,
    /// `u32`: the length of a string, an array or a map.
    pub len: i32,
    /// `u32`: an array's capacity in elements.
    pub capacity: i32,
    /// Pointer: the first element.
    pub data: i32,
}

/// The tags of the object kinds that generated code distinguishes.
#[derive(Clone, Copy, Debug)]
pub struct KindTags {
    /// 1-byte elements. Strings are among the readable ones.
    pub bytes: ArrayTags,
    /// 2-byte elements.
    pub packed16: ArrayTags,
    /// 4-byte elements.
    pub packed32: ArrayTags,
    /// 8-byte elements.
    pub scalars: ArrayTags,
    /// References.
    pub refs: ArrayTags,
    /// The highest tag whose objects have a length.
    pub last_with_len: u8,
}

/// The tags of the arrays of one element type, which are `first_readable..=mutable`.
#[derive(Clone, Copy, Debug)]
pub struct ArrayTags {
    /// The lowest tag. All below `mutable` are read-only.
    pub first_readable: u8,
    /// The tag of a mutable array.
    pub mutable: u8,
}

/// What the fast paths for structs, maps and strings need to know. Their target has 64-bit pointers.
#[derive(Clone, Copy, Debug)]
pub struct HelperLayout {
    /// The kind of a string.
    pub string_tag: u8,
    /// The longest string that costs no fuel to hash or compare.
    pub max_short_len: usize,
    /// The kind of a map.
    pub map_tag: u8,
    /// The flag of a map whose keys are strings.
    pub string_keys_flag: u8,
    /// The flag of a map whose values are references.
    pub ref_values_flag: u8,
    /// `u32`: a map's count of initialised entries. A literal's `capacity` is an index into them.
    pub map_used_count: i32,
    /// `u32`: a map's count of insertions and removals.
    pub map_version: i32,
    /// Pointer: a map's incremental rebuild, or null.
    pub map_rebuild: i32,
    /// An entry's key.
    pub entry_key: i32,
    /// An entry's value.
    pub entry_value: i32,
    /// `u32`: an entry's link to the next of its bucket.
    pub entry_link: i32,
    /// Not an offset: the link of an entry that was removed.
    pub dead_link: u32,
    /// The size of an entry in bytes.
    pub entry_size: i32,
    /// `None` if [`Helper::FindValue`](super::ir::Helper::FindValue) fills no cache.
    pub lookup_cache: Option<LookupCacheLayout>,
}

/// The cache of lookups by string key. An entry is four words: the key, the map plus a tag, the epoch
/// plus the map's version, and the helper's result.
#[derive(Clone, Copy, Debug)]
pub struct LookupCacheLayout {
    /// Pointer, in the context: the machine.
    pub machine: i32,
    /// Pointer, in the machine: the first entry, or null.
    pub table: i32,
    /// `u64`, in the machine.
    pub epoch: i32,
    /// The count of entries, which is a power of two.
    pub len: u32,
    /// The index of an entry is `(key ^ map) >> index_shift`, modulo `len`.
    pub index_shift: u32,
}

/// How an operation accesses one key of a map.
#[derive(Clone, Copy)]
pub(crate) struct MapAccess {
    pub(crate) is_write: bool,
    pub(crate) has_string_keys: bool,
    /// `None` for a test of the key, which accepts any values.
    pub(crate) has_ref_values: Option<bool>,
}

impl MapAccess {
    pub(crate) const fn of(op: Op) -> Option<Self> {
        use Op::*;
        let has_ref_values = match op {
            IntMapHas | StrMapHas => None,
            IntMapGet | IntMapGetOr | IntMapSet | StrMapGet | StrMapGetOr | StrMapSet => {
                Some(false)
            }
            IntMapGetRef | IntMapGetOrRef | IntMapSetRef | StrMapGetRef | StrMapGetOrRef
            | StrMapSetRef => Some(true),
            _ => return None,
        };
        let is_write = matches!(op.effect(), Effect::Write(_));
        let has_string_keys = matches!(op.operands()[if is_write { 1 } else { 2 }], Operand::Ref);
        Some(Self { is_write, has_string_keys, has_ref_values })
    }

    /// What distinguishes its entries in the lookup cache from those for other types of value.
    #[inline(always)]
    pub(crate) fn get_cache_tag(self) -> u8 {
        self.has_ref_values.map_or(1, |has_refs| 2 + u8::from(has_refs))
    }

    /// The flags of the map that it tests, and their expected values.
    #[inline(always)]
    pub(crate) fn select_flags(self, string_keys: u8, ref_values: u8) -> (u8, u8) {
        let select = |flag, is_set| if is_set { flag } else { 0 };
        (
            string_keys | select(ref_values, self.has_ref_values.is_some()),
            select(string_keys, self.has_string_keys)
                | select(ref_values, self.has_ref_values == Some(true)),
        )
    }
}
