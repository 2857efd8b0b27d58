//! Selects the operations that match the representation of an array or a map.

use hakmem_core::bytecode::{ArrayKind, Op, OperandFormat};

use super::layout::{get_bank, get_storage_type};
use crate::ir::Bank;
use crate::typeck::types::Type;

pub fn element_of(container: Type) -> Type {
    container.element().expect("the checker saw a container")
}

/// The size in bytes of an element of `container`, if it is a scalar.
pub fn get_element_size(container: Type) -> Option<usize> {
    get_storage_type(element_of(container)).packed_size()
}

pub fn array_kind(container: Type) -> ArrayKind {
    match (container, get_element_size(container)) {
        (Type::Bytes | Type::Str, _) | (_, Some(1)) => ArrayKind::Bytes,
        (_, Some(2)) => ArrayKind::Packed16,
        (_, Some(4)) => ArrayKind::Packed32,
        (_, Some(_)) => ArrayKind::Scalars,
        (_, None) => ArrayKind::Refs,
    }
}

/// The opcodes that access the elements of an array, `bytes` or a string.
pub struct ElementOps {
    pub load: Op,
    pub store: Op,
    pub push: Op,
    pub fill: Op,
}

pub fn get_element_ops(container: Type) -> ElementOps {
    use Op::*;
    let packed = |load, store| [load, store, PushPacked, FillPacked];
    let [load, store, push, fill] =
        match (array_kind(container), get_storage_type(element_of(container))) {
            (_, Type::I8) => packed(LoadI8, Store8),
            (_, Type::U8) => packed(LoadU8, Store8),
            (_, Type::I16) => packed(LoadI16, Store16),
            (ArrayKind::Packed16, _) => packed(LoadU16, Store16),
            (ArrayKind::Packed32, _) => packed(Load32, Store32),
            (ArrayKind::Bytes, _) => [GetByte, SetByte, PushByte, Fill],
            (ArrayKind::Scalars, _) => [Get, Set, Push, Fill],
            (ArrayKind::Refs, _) => [GetRef, SetRef, PushRef, FillRef],
        };
    ElementOps { load, store, push, fill }
}

/// Whether a map's keys, and whether its values, are references.
pub fn map_shape(map: Type) -> [bool; 2] {
    let Type::Map(map) = map else { unreachable!("the checker saw a map") };
    [map.key, map.value].map(|ty| get_bank(ty) == Bank::Ref)
}

/// How a trap shows a key of `container`, unless as an `int` or a string.
pub fn find_key_format(container: Type) -> Option<OperandFormat> {
    let Type::Map(map) = container else { return None };
    match map.key {
        Type::U64 => Some(OperandFormat::UnsignedKey),
        Type::Char => Some(OperandFormat::CharKey),
        Type::Enum(_) => Some(OperandFormat::VariantKey),
        _ => None,
    }
}

/// Picks among the forms for `int` keys and then `str` keys, each with scalar and reference values.
pub fn map_op(map: Type, forms: [Op; 4]) -> Op {
    let [keys, values] = map_shape(map).map(usize::from);
    forms[2 * keys + values]
}
