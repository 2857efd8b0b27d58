//! Tests one pattern against a value, and binds its variables.

use super::layout::get_bank;
use super::lowering::Lowering;
use crate::ir::{Label, Reg, Slots};
use crate::syntax::ast::CompareOp;
use crate::typeck::tree::{Expr, Pattern, PatternKind};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

impl<'a> Lowering<'_, 'a> {
    /// Declares the variables of `pattern`.
    pub(super) fn declare_bindings(&mut self, pattern: Pattern<'a>) {
        match pattern.kind {
            PatternKind::Or(alternatives) => return self.declare_bindings(alternatives[0]),
            PatternKind::Bind(local, _) => self.declare_local(local),
            _ => {}
        }
        pattern.children().iter().for_each(|child| self.declare_bindings(child));
    }

    /// Binds `pattern` to the value of `scrutinee`. See [`test_pattern`](Self::test_pattern).
    pub(super) fn lower_binding(
        &mut self,
        pattern: Pattern<'a>,
        scrutinee: Expr<'a>,
        on_mismatch: Option<Label>,
    ) {
        let value = self.lower_slots_as(scrutinee, pattern.ty);
        self.declare_bindings(pattern);
        self.test_pattern(pattern, value, on_mismatch);
    }

    /// Initialises the variables of `pattern` and goes on, if `value` matches. Without `on_mismatch`
    /// it is known to match.
    pub(super) fn test_pattern(
        &mut self,
        pattern: Pattern<'a>,
        value: Slots,
        on_mismatch: Option<Label>,
    ) {
        use PatternKind as P;
        let ty = pattern.ty;
        let members = match (pattern.kind, on_mismatch) {
            (P::Wildcard, _) | (P::Value(_) | P::Range(_), None) => return,
            (P::Value(constant), Some(target)) => {
                return self.branch_unless_constant(ty, value.first(), constant, target);
            }
            (P::Range(&[min, max]), Some(target)) => {
                for (op, bound) in [(CompareOp::Ge, min), (CompareOp::Le, max)] {
                    let bound = self.load_temporary(bound, ty);
                    self.branch_unless(op, ty, [value.first(), bound], target);
                }
                return;
            }
            (P::Or(alternatives), _) => {
                return self.test_alternatives(alternatives, value, on_mismatch);
            }
            (P::Bind(local, inner), _) => {
                self.test_pattern(inner, value, on_mismatch);
                return self.initialise_local(local, value);
            }
            (P::Tuple(_), _) => self.split_members(value, ty.parts()),
            (P::Struct(fields), _) => {
                for (index, field) in fields.iter().enumerate() {
                    if !matches!(field.kind, P::Wildcard) {
                        let (place, slots) =
                            (self.locate_field(ty, value.first(), index), self.new_slots(field.ty));
                        self.read_slots(place, slots);
                        self.test_pattern(field, slots, on_mismatch);
                    }
                }
                return;
            }
            (P::Variant(variant, _), _) => {
                on_mismatch
                    .into_iter()
                    .for_each(|it| self.branch_unless_variant(ty, value, variant, it));
                self.read_variant_fields(ty, variant, value)
            }
        };
        for (member, slots) in pattern.children().iter().zip(members) {
            self.test_pattern(member, slots, on_mismatch);
        }
    }

    fn test_alternatives(
        &mut self,
        alternatives: &[Pattern<'a>],
        value: Slots,
        on_mismatch: Option<Label>,
    ) {
        let (last, leading) = alternatives.split_last().expect("`|` has alternatives");
        let matched = self.code.label();
        for alternative in leading {
            let next = self.code.label();
            self.test_pattern(alternative, value, Some(next));
            self.jump(matched);
            self.bind(next);
        }
        self.test_pattern(last, value, on_mismatch);
        self.bind(matched);
    }

    pub(super) fn branch_unless_variant(
        &mut self,
        ty: Type<'a>,
        value: Slots,
        variant: usize,
        target: Label,
    ) {
        let matched = self.code.label();
        self.emit_switch(ty, value, vec![(variant as i128, matched)], Some(target));
        self.bind(matched);
    }

    pub(super) fn load_temporary(&mut self, constant: Value<'a>, ty: Type<'a>) -> Reg {
        let reg = self.new_temporary(get_bank(ty));
        self.load_constant(constant, ty, reg);
        reg
    }
}
