//! The fields of an `extern struct`, which are little-endian numbers in lent `bytes`.

use super::lowering::Lowering;
use crate::ir::{Bank, Reg};
use crate::syntax::ast::Name;
use crate::typeck::methods::Encoding;
use crate::typeck::types::Type;

fn get_size(ty: Type) -> usize {
    ty.packed_size().expect("the checker saw a number")
}

/// The offset of field `index`, where each field is aligned to its size.
pub fn compute_field_offset(fields: &[(Name, Type)], index: usize) -> usize {
    let place_next = |end: usize, &(_, ty): &_| end.next_multiple_of(get_size(ty)) + get_size(ty);
    fields[..=index].iter().fold(0, place_next) - get_size(fields[index].1)
}

fn get_encoding(ty: Type) -> Encoding {
    let (bits, float) = (8 * get_size(ty) as u8, ty.is_float());
    Encoding { bits, signed: !float && ty.is_signed(), big_endian: false, float }
}

impl Lowering<'_, '_> {
    pub(super) fn read_context_field(&mut self, ty: Type, object: Reg, offset: usize, to: Reg) {
        let (offset, value) = (self.emit_constant(offset as i64), self.new_temporary(Bank::Scalar));
        self.read_number(get_encoding(ty), &[object.into(), offset.into()], value);
        let value = if ty.is_float() { value } else { self.convert(value, Type::Int, ty) };
        self.copy(to, value);
    }

    pub(super) fn write_context_field(&mut self, ty: Type, object: Reg, offset: usize, value: Reg) {
        let offset = self.emit_constant(offset as i64);
        self.write_number(get_encoding(ty), [object, offset], value, ty);
    }
}
