//! The lookups in a map that do not trap on a missing key.

use hakmem_core::bytecode::Op::*;

use super::containers::{element_of, map_op};
use super::layout::get_bank;
use super::lowering::{Lowering, Memory};
use crate::ir::{Arg, Bank, Reg, Slots};
use crate::typeck::tree::{Expr, NONE, SOME};
use crate::typeck::types::Type;

/// The default for a lookup of a scalar. Any would do; this one is rare, and fits an immediate.
const PLACEHOLDER: i64 = -127;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn emit_key_test(&mut self, ty: Type<'a>, [map, key]: [Reg; 2], to: Reg) {
        let effect = self.get_read_effect(Memory::Elements, ty);
        let op = map_op(ty, [IntMapHas, IntMapHas, StrMapHas, StrMapHas]);
        self.push(op, &[to, map, key].map(Arg::Reg), effect);
    }

    /// Overwrites `value` if the map has the key.
    pub(super) fn emit_get_or_keep(&mut self, ty: Type<'a>, [map, key]: [Reg; 2], value: Reg) {
        let op = map_op(ty, [IntMapGetOr, IntMapGetOrRef, StrMapGetOr, StrMapGetOrRef]);
        self.emit(op, &[value, map, key].map(Arg::Reg));
    }

    /// `map.get(key)`, whose type is `option`. It looks again only if the result equals its default.
    pub(super) fn lower_lookup(
        &mut self,
        option: Type<'a>,
        map: Expr<'a>,
        key: Expr<'a>,
        to: Slots,
    ) {
        let (ty, payload) = (map.ty, element_of(map.ty));
        let (map, key) = (self.lower_value(map), self.lower_value(key));
        let operands = [map, self.widen_key(ty, key)];
        let (bank, placeholder) = (get_bank(payload), self.emit_constant(PLACEHOLDER));
        let element = self.new_temporary(bank);
        match bank {
            Bank::Scalar => self.copy(element, placeholder),
            Bank::Ref => self.emit_pure(LoadNone, &[element.into()]),
        }
        self.emit_get_or_keep(ty, operands, element);
        if !self.unit.layout.is_flat(option) {
            return self.copy(to.first(), element);
        }

        let [found, missing, end] = [(); 3].map(|()| self.code.label());
        match bank {
            Bank::Scalar => self.branch(JumpIfNe, element, placeholder, found),
            Bank::Ref => self.emit(JumpIfSome, &[element.into(), Arg::Unused, Arg::Label(found)]),
        }
        let has_key = self.new_temporary(Bank::Scalar);
        self.emit_key_test(ty, operands, has_key);
        self.branch_on(has_key, found, missing);
        self.bind(missing);
        self.lower_variant(option, NONE, &[], to);
        self.jump(end);
        self.bind(found);
        let tag = Slots::single(Bank::Scalar, self.emit_constant(SOME as i64));
        let value = self.unbox_element(payload, element);
        self.concatenate(to, &[tag, value]);
        self.bind(end);
    }
}
