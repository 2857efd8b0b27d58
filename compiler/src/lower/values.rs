//! Tuples and enums: building them, taking them apart, and boxing them.

use hakmem_core::bytecode::{ArrayKind, Op};

use super::layout::{Counts, EnumLayout, TAG, TAG_TYPE, add_counts};
use super::lowering::Lowering;
use crate::ir::{Arg, Bank, Effect, Reg, Slots};
use crate::typeck::tree::{Expr, Variant};
use crate::typeck::types::Type;

/// The operand of `NewStruct` for a struct with `counts` fields.
pub fn encode_shape([scalars, refs]: Counts) -> Arg {
    Arg::index(scalars + 256 * refs)
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn get_enum(&self, ty: Type) -> (EnumLayout, &'a [Variant<'a>]) {
        let Type::Enum(nominal) = ty else { unreachable!("the checker saw an enum") };
        (self.unit.layout.enums[nominal.index], self.unit.program.enums[nominal.index].variants)
    }

    pub(super) fn copy_slots(&mut self, to: Slots, from: Slots) {
        debug_assert_eq!(to.counts, from.counts);
        to.iter().zip(from.iter()).for_each(|(to, from)| self.copy(to, from));
    }

    /// Copies `parts` to the start of `to`, and returns the rest of `to`.
    pub(super) fn concatenate(&mut self, mut to: Slots, parts: &[Slots]) -> Slots {
        parts.iter().for_each(|&part| self.copy_slots(to.split_off(part.counts), part));
        to
    }

    /// Opens a window that holds `parts`.
    pub(super) fn gather_window(&mut self, parts: &[Slots]) -> (Arg, Counts) {
        let counts = parts.iter().map(|part| part.counts).fold([0; 2], add_counts);
        let (operand, window) = self.code.open_window(counts);
        self.concatenate(window, parts);
        (operand, counts)
    }

    /// Allocates a struct whose fields are `parts`.
    pub(super) fn emit_struct(&mut self, parts: &[Slots], to: Reg) {
        let (operand, counts) = self.gather_window(parts);
        self.emit(Op::NewStruct, &[to.into(), operand, encode_shape(counts)]);
    }

    /// Reads the fields of `object` from `offsets` on.
    pub(super) fn read_fields(&mut self, object: Reg, offsets: Counts, to: Slots, effect: Effect) {
        for (bank, number, reg) in to.enumerate() {
            let args = [reg.into(), object.into(), Arg::index(offsets[bank as usize] + number)];
            self.push(bank.pick(Op::GetField, Op::GetRefField), &args, effect);
        }
    }

    /// As [`read_fields`](Self::read_fields), of a box or an environment.
    pub(super) fn read_immutable_fields(&mut self, object: Reg, offsets: Counts, to: Slots) {
        self.read_fields(object, offsets, to, Effect::Checked);
    }

    /// Boxes the flat `value`.
    pub(super) fn emit_box(&mut self, value: Slots, to: Reg) {
        match value.counts {
            [0, 0] => self.emit_pure(Op::LoadNone, &[to.into()]),
            _ => self.emit_struct(&[value], to),
        }
    }

    /// The value of type `ty` that an array stores as `element`.
    pub(super) fn unbox_element(&mut self, ty: Type, element: Reg) -> Slots {
        if !self.unit.layout.is_flat(ty) {
            return Slots::single(self.code[element].bank, element);
        }
        let value = self.new_slots(ty);
        self.read_immutable_fields(element, [0; 2], value);
        value
    }

    /// Splits `value` into consecutive members of `types`.
    pub(super) fn split_members(
        &self,
        mut value: Slots,
        types: impl Iterator<Item = Type<'a>>,
    ) -> Vec<Slots> {
        types.map(|ty| value.split_off(self.unit.layout.count_slots(ty))).collect()
    }

    /// Evaluates `members`, whose types are `types`, in order.
    fn lower_members(
        &mut self,
        members: &[Expr<'a>],
        types: impl Iterator<Item = Type<'a>>,
    ) -> Vec<Slots> {
        members.iter().zip(types).map(|(member, ty)| self.lower_slots_as(member, ty)).collect()
    }

    pub(super) fn lower_tuple(&mut self, ty: Type<'a>, elements: &[Expr<'a>], to: Slots) {
        let parts = self.lower_members(elements, ty.parts());
        self.concatenate(to, &parts);
    }

    pub(super) fn lower_variant(
        &mut self,
        ty: Type<'a>,
        variant: usize,
        fields: &[Expr<'a>],
        to: Slots,
    ) {
        let (layout, variants) = self.get_enum(ty);
        if layout.get_null_variant() == Some(variant) {
            return self.emit_pure(Op::LoadNone, &[to.first().into()]);
        }
        let mut parts = self.lower_members(fields, variants[variant].fields.iter().map(|it| it.1));
        if layout != EnumLayout::Nullable {
            parts.insert(0, Slots::single(Bank::Scalar, self.emit_constant(variant as i64)));
        }
        if let EnumLayout::Boxed { .. } = layout {
            return self.emit_struct(&parts, to.first());
        }
        for (bank, _, padding) in self.concatenate(to, &parts).enumerate() {
            match bank {
                Bank::Scalar => self.load_bits(0, padding),
                Bank::Ref => self.emit_pure(Op::LoadNone, &[padding.into()]),
            }
        }
    }

    /// The fields of `value`, an enum of type `ty` that is known to be `variant`.
    pub(super) fn read_variant_fields(
        &mut self,
        ty: Type,
        variant: usize,
        value: Slots,
    ) -> Vec<Slots> {
        let (layout, variants) = self.get_enum(ty);
        let fields = variants[variant].fields;
        let counts = self.unit.layout.count_fields(fields);
        let payload = match layout {
            EnumLayout::Tag | EnumLayout::Nullable => value,
            EnumLayout::Flat(_) => value.slice(TAG, counts),
            EnumLayout::Boxed { .. } => {
                let payload = self.new_registers(counts);
                self.read_immutable_fields(value.first(), TAG, payload);
                payload
            }
        };
        self.split_members(payload, fields.iter().map(|&(_, ty)| ty))
    }

    /// The discriminant of `tag`, a unit-only enum of type `ty`.
    pub(super) fn read_discriminant(&mut self, ty: Type<'a>, tag: Reg) -> Reg {
        let (_, variants) = self.get_enum(ty);
        let (index, arena) = (self.convert(tag, TAG_TYPE, Type::Int), self.unit.arena);
        let first = variants[0].discriminant;
        let table = *self.unit.discriminant_tables.entry(ty).or_insert_with(|| {
            let values = variants.iter().map(|variant| variant.discriminant);
            let is_consecutive =
                (0..).zip(values.clone()).all(|(n, it)| it == first.wrapping_add(n));
            let bytes = values.flat_map(i64::to_le_bytes);
            (!is_consecutive).then(|| &*arena.alloc_slice_copy(&Vec::from_iter(bytes)))
        });
        let Some(table) = table else {
            return self.emit_with_constant(Op::WrappingAdd, index, first);
        };
        let data = self.unit.backend.image.intern_data(ArrayKind::Scalars, table);
        let array = self.new_temporary(Bank::Ref);
        self.emit_pure(Op::LoadData, &[array.into(), Arg::index(data)]);
        self.emit_temporary(Op::Get, [array, index])
    }
}
