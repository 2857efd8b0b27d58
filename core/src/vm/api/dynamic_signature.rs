//! A function's types, in the form in which a dynamic call checks them.

use super::types::TypeInfo;
use crate::bytecode::{MAX_IMPORT_PARAMETERS, Type, TypeKind};

/// The type code of every `extern struct`, which crosses as its bytes.
pub(super) const STRUCT: u8 = TypeKind::Context as u8;
/// The type code of every function type.
pub(super) const CALLBACK: u8 = TypeKind::Function as u8;

/// Whether this build passes structs and callbacks. One that does not links none of their code.
pub(super) const HAS_COMPOUND_TYPES: bool = cfg!(feature = "dynamic-compound");

const MAX_STRUCT_COUNT: usize = 4;

/// The type codes of the parameters, then that of the result.
pub(super) type TypeCodes = heapless::Vec<u8, { MAX_IMPORT_PARAMETERS + 1 }, u8>;

/// What C's `sizeof` and `alignof` give for an `extern struct`.
#[derive(Clone, Copy)]
pub(super) struct StructLayout {
    pub(super) size: u16,
    pub(super) alignment: u16,
}

impl StructLayout {
    /// Each field is aligned to its size. It is `None` if the image is forged.
    fn compute(ty: TypeInfo<'_>) -> Option<Self> {
        let (mut size, mut alignment) = (0_u16, 1);
        for field in ty.members() {
            let field_size = match field.ty.as_letter()? {
                Type::I8 | Type::U8 => 1,
                Type::I16 | Type::U16 => 2,
                Type::I32 | Type::U32 | Type::F32 => 4,
                _ => 8,
            };
            size = size.checked_next_multiple_of(field_size)?.checked_add(field_size)?;
            alignment = alignment.max(field_size);
        }
        Some(Self { size: size.checked_next_multiple_of(alignment)?, alignment })
    }
}

/// A one-byte code for each type of a function, and the layouts that the code [`STRUCT`] omits.
#[derive(Clone)]
pub(super) struct DynamicSignature {
    pub(super) parameter_codes: TypeCodes,
    pub(super) result_code: u8,
    /// One for each `STRUCT`, in order. That of the result is last.
    pub(super) struct_layouts: heapless::Vec<StructLayout, MAX_STRUCT_COUNT, u8>,
}

impl DynamicSignature {
    /// The signature of `codes`, with no layouts.
    pub(super) fn from_codes(mut codes: TypeCodes) -> Self {
        let result_code = codes.pop().unwrap_or(Type::Unit as u8);
        Self { parameter_codes: codes, result_code, struct_layouts: heapless::Vec::new() }
    }

    /// `types` are the parameters, then the result. It is `None` if there are too many parameters or
    /// structs.
    pub(super) fn from_types(types: &mut dyn Iterator<Item = TypeInfo<'_>>) -> Option<Self> {
        let (mut codes, mut struct_layouts) = (TypeCodes::new(), heapless::Vec::new());
        for ty in types {
            let code = match ty.kind() {
                TypeKind::Context => {
                    struct_layouts.push(StructLayout::compute(ty)?).ok()?;
                    STRUCT
                }
                TypeKind::Function => CALLBACK,
                _ => ty.as_letter().unwrap_or(Type::Opaque) as u8,
            };
            codes.push(code).ok()?;
        }
        Some(Self { struct_layouts, ..Self::from_codes(codes) })
    }
}

/// How many scalar slots and reference slots values with these `codes` take.
pub(super) fn count_slots(codes: &[u8]) -> (u32, u32) {
    codes.iter().fold((0, 0), |(scalar_count, ref_count), &code| {
        let ty = Type::from_letter(code);
        let has_scalar = ty.is_scalar() || code == CALLBACK;
        (scalar_count + u32::from(has_scalar), ref_count + u32::from(ty.is_ref()))
    })
}
