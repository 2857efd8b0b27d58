//! How each type is represented, and where a program's globals and fields lie in the two banks.
//!
//! A value is one scalar, one reference, or *flat*: any number of slots in each bank. An array
//! element or a map value has a single slot, so there a flat value is *boxed* in an immutable
//! struct. `docs/reference/image.md` specifies the representation.

use std::ops::Range;

use hakmem_core::bytecode::top_level_globals;

use super::graph::{compute_postorder, find_cyclic_nodes};
use crate::ir::{Bank, Domain};
use crate::typeck::tree::{Enum, Global, NONE, Program};
use crate::typeck::types::{Integer, Type};

/// A number of slots, or an offset, in each bank.
pub type Counts = [u32; 2];

/// The slot of an enum's tag, which is the index of its variant.
pub const TAG: Counts = [1, 0];
pub const TAG_TYPE: Type = Type::U32;

/// A function value is its function's signature number and index, and its environment.
pub const FUNCTION_VALUE: Counts = [1, 1];

pub fn add_counts(left: Counts, right: Counts) -> Counts {
    [0, 1].map(|bank| left[bank].saturating_add(right[bank]))
}

/// The integer type that represents a unit-only enum. Any other type represents itself.
pub fn get_storage_type(ty: Type) -> Type {
    match ty {
        Type::Enum(nominal) if nominal.is_unit_only && nominal.variant_count <= 256 => Type::U8,
        Type::Enum(nominal) if nominal.is_unit_only => TAG_TYPE,
        _ => ty,
    }
}

/// The bank that holds a value of type `ty`, or its box.
pub fn get_bank(ty: Type) -> Bank {
    if get_storage_type(ty).is_scalar() { Bank::Scalar } else { Bank::Ref }
}

/// The domain in which the VM computes with scalars of type `ty`.
pub fn get_domain(ty: Type) -> Domain {
    match ty {
        Type::I8 | Type::I16 | Type::I32 => Domain::I32,
        Type::U8 | Type::U16 | Type::U32 | Type::Char | Type::Enum(_) => Domain::U32,
        Type::U64 => Domain::U64,
        Type::F32 => Domain::F32,
        Type::Float => Domain::F64,
        _ => Domain::I64,
    }
}

/// `ty` as an integer type, if it is narrower than its domain.
pub fn as_small_integer(ty: Type) -> Option<Integer> {
    ty.as_integer().filter(|integer| integer.bits < 32)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EnumLayout {
    /// No variant has fields, so the value is its tag.
    Tag,
    /// An `Option` of a reference that is never `none`.
    Nullable,
    /// A recursive enum: a struct of the tag and the variant's fields, or `none` for one variant.
    Boxed { null_variant: Option<usize> },
    /// The tag and the variant's fields, padded to the largest variant.
    Flat(Counts),
}

impl EnumLayout {
    /// The variant that `none` represents.
    pub fn get_null_variant(self) -> Option<usize> {
        match self {
            Self::Nullable => Some(NONE),
            Self::Boxed { null_variant } => null_variant,
            Self::Tag | Self::Flat(_) => None,
        }
    }
}

/// Values that lie one after another.
#[derive(Default)]
pub struct Record {
    pub offsets: Vec<Counts>,
    pub counts: Counts,
}

#[derive(Default)]
pub struct Layout {
    pub globals: Record,
    pub structs: Vec<Record>,
    pub enums: Vec<EnumLayout>,
}

/// Appends the index of each enum that a `ty` holds in its own slots, and in its arrays and maps
/// if `includes_elements`.
fn collect_enums(ty: Type, includes_elements: bool, indexes: &mut Vec<usize>) {
    match ty {
        Type::Enum(nominal) => indexes.push(nominal.index),
        Type::Array(_) | Type::Map(_) if !includes_elements => {}
        Type::Tuple(_) | Type::Array(_) | Type::Map(_) => {
            ty.parts().for_each(|part| collect_enums(part, includes_elements, indexes));
        }
        _ => {}
    }
}

/// The slots of each global, in each bank.
pub fn list_global_slots(program: &Program) -> Vec<[Range<u32>; 2]> {
    let layout = Layout::new(program);
    let locate = |(global, &first): (&Global, &Counts)| {
        let end = add_counts(first, layout.count_slots(global.ty));
        [0, 1].map(|bank| first[bank]..end[bank])
    };
    program.globals.iter().zip(&layout.globals.offsets).map(locate).collect()
}

/// For each of `enums`, the result of [`collect_enums`] on its fields.
fn collect_members(enums: &[Enum], includes_elements: bool) -> Vec<Vec<usize>> {
    let collect = |declared: &Enum| {
        let mut members = Vec::new();
        let fields = declared.variants.iter().flat_map(|variant| variant.fields);
        fields.for_each(|&(_, ty)| collect_enums(ty, includes_elements, &mut members));
        members
    };
    enums.iter().map(collect).collect()
}

impl Layout {
    pub fn new(program: &Program) -> Self {
        let mut layout = Self::default();
        layout.lay_out_enums(&program.enums);
        layout.globals = layout.lay_out_globals(program);
        let structs = program.structs.iter().map(|it| it.fields.iter().map(|&(_, ty)| ty));
        layout.structs = structs.map(|fields| layout.lay_out_record(fields)).collect();
        layout
    }

    fn lay_out_enums(&mut self, enums: &[Enum]) {
        // The nodes of a tree such as JSON are elements, and so boxed anyway. As a recursive enum,
        // each is only as large as its variant, and is not copied into and out of its box.
        let is_cyclic = find_cyclic_nodes(&collect_members(enums, true));
        let mut members = collect_members(enums, false);
        for (index, &Enum { ty, variants }) in enums.iter().enumerate() {
            use Type::{Array, Bytes, Map, Str, Struct};
            self.enums.push(match ty.as_option() {
                Some(Str | Bytes | Array(_) | Map(_) | Struct(_)) => EnumLayout::Nullable,
                _ if ty.is_unit_only_enum() => EnumLayout::Tag,
                // Every cycle also passes through an enum that the script declares.
                None if is_cyclic[index] && ty.as_result().is_none() => {
                    members[index].clear();
                    let null_variant = variants.iter().position(|it| it.fields.is_empty());
                    EnumLayout::Boxed { null_variant }
                }
                _ => EnumLayout::Flat(TAG),
            });
        }
        for index in compute_postorder(&members) {
            if let EnumLayout::Flat(_) = self.enums[index] {
                let sizes = enums[index].variants.iter().map(|it| self.count_fields(it.fields));
                let largest = sizes.fold([0; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
                self.enums[index] = EnumLayout::Flat(add_counts(TAG, largest));
            }
        }
    }

    /// The VM's defined globals are a prefix of each bank, so the undefined ones come last.
    fn lay_out_globals(&self, program: &Program) -> Record {
        let (count, undefined) = (program.globals.len(), &program.inheritance.undefined_globals);
        let mut record = Record { offsets: vec![[0; 2]; count], counts: [0; 2] };
        for global in (0..count).filter(|it| !undefined.contains(it)).chain(undefined.clone()) {
            record.offsets[global] = record.counts;
            record.counts = add_counts(record.counts, self.count_slots(program.globals[global].ty));
        }
        record
    }

    fn lay_out_record<'a>(&self, types: impl Iterator<Item = Type<'a>>) -> Record {
        let mut record = Record::default();
        for ty in types {
            record.offsets.push(record.counts);
            record.counts = add_counts(record.counts, self.count_slots(ty));
        }
        record
    }

    #[inline]
    pub fn is_flat(&self, ty: Type) -> bool {
        match ty {
            Type::Unit | Type::Never | Type::Tuple(_) | Type::Function(_) => true,
            Type::Enum(nominal) => matches!(self.enums[nominal.index], EnumLayout::Flat(_)),
            _ => false,
        }
    }

    /// The slots of a value of type `ty` that is not boxed.
    #[inline]
    pub fn count_slots(&self, ty: Type) -> Counts {
        match ty {
            Type::Unit | Type::Never => [0, 0],
            Type::Tuple(tuple) => self.count_list(tuple.elements),
            Type::Function(_) => FUNCTION_VALUE,
            Type::Enum(nominal) if let EnumLayout::Flat(counts) = self.enums[nominal.index] => {
                counts
            }
            _ => get_bank(ty).pick([1, 0], [0, 1]),
        }
    }

    pub fn count_list(&self, types: &[Type]) -> Counts {
        self.count_all(types.iter().copied())
    }

    pub fn count_fields<Name>(&self, fields: &[(Name, Type)]) -> Counts {
        self.count_all(fields.iter().map(|&(_, ty)| ty))
    }

    pub fn count_all<'a>(&self, types: impl Iterator<Item = Type<'a>>) -> Counts {
        types.map(|ty| self.count_slots(ty)).fold([0; 2], add_counts)
    }

    /// The first slots of the top level's frame that are also `global`, if its `counts` slots are.
    pub fn find_top_level_slots(&self, global: usize, counts: Counts) -> Option<Counts> {
        let [scalar, reference] = [0, 1].map(|bank| {
            let total = self.globals.counts[bank];
            let slot =
                self.globals.offsets[global][bank].checked_sub(total - top_level_globals(total));
            slot.or((counts[bank] == 0).then_some(0))
        });
        Some([scalar?, reference?])
    }
}
