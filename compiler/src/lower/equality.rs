//! `==` by content, and the ordering of tuples.
//!
//! A small value is compared inline. For any other type a function is generated, which compares one
//! level of it.

use hakmem_core::bytecode::Op;

use super::containers::element_of;
use super::function_table::Callee;
use super::layout::{EnumLayout, TAG_TYPE, get_bank, get_storage_type};
use super::lowering::Lowering;
use super::places::Place;
use super::switch::MAX_SWITCH_TARGETS;
use crate::ir::{Arg, Bank, Effect, Label, Reg, Role, Slots};
use crate::syntax::ast::CompareOp;
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// The most elements, or variants and fields, of a type that is compared inline.
const MAX_INLINE_MEMBERS: usize = 8;

/// Whether one instruction compares two values of type `ty`.
pub fn has_comparison_op(ty: Type) -> bool {
    let is_struct = |ty| matches!(ty, Type::Struct(_));
    get_storage_type(ty).is_plain() || is_struct(ty) || ty.as_option().is_some_and(is_struct)
}

/// Whether two arrays of type `ty` are equal exactly when their bytes are.
fn is_compared_bytewise(ty: Type) -> bool {
    match ty {
        Type::Array(&element) => get_bank(element) == Bank::Scalar && !element.is_float(),
        _ => ty == Type::Bytes,
    }
}

impl<'a> Lowering<'_, 'a> {
    /// Goes on if the two `values` of type `ty` are equal, and else to `target`.
    pub(super) fn branch_unless_equal(&mut self, ty: Type<'a>, values: [Slots; 2], target: Label) {
        if has_comparison_op(ty) {
            self.branch_if(CompareOp::Ne, ty, values.map(Slots::first), target);
        } else if self.is_compared_inline(ty) {
            self.compare_contents(ty, values, target);
        } else {
            let (window, _) = self.gather_window(&values);
            let (callee, is_equal) =
                (self.unit.link(Callee::Equality(ty)), self.new_temporary(Bank::Scalar));
            self.emit(Op::Call, &[is_equal.into(), window, Arg::index(callee)]);
            self.branch_if_zero(is_equal, target);
        }
    }

    fn branch_if_zero(&mut self, value: Reg, target: Label) {
        self.emit(Op::JumpIfEqImm, &[value.into(), Arg::Imm(0), Arg::Label(target)]);
    }

    fn is_compared_inline(&self, ty: Type<'a>) -> bool {
        let is_leaf = |ty| ty == Type::Unit || has_comparison_op(ty);
        match ty {
            Type::Array(_) | Type::Bytes | Type::Map(_) => is_compared_bytewise(ty),
            Type::Tuple(tuple) => {
                tuple.elements.len() <= MAX_INLINE_MEMBERS && ty.parts().all(is_leaf)
            }
            Type::Enum(_) => {
                let (_, variants) = self.get_enum(ty);
                let mut fields = variants.iter().flat_map(|variant| variant.fields);
                variants.len() <= MAX_INLINE_MEMBERS
                    && variants.len() + fields.clone().count() <= MAX_INLINE_MEMBERS
                    && fields.all(|&(_, ty)| is_leaf(ty))
            }
            _ => true,
        }
    }

    /// Lowers the body of `Callee::Equality(ty)`.
    pub(super) fn lower_equality(&mut self, ty: Type<'a>) {
        let counts = self.unit.layout.count_slots(ty);
        let mut parameters =
            self.code.add_slots(counts.map(|it| 2 * it), |_, it| Role::Parameter(it));
        let unequal = self.code.label();
        self.compare_contents(ty, [parameters.split_off(counts), parameters], unequal);
        for (result, next) in [(true, Some(unequal)), (false, None)] {
            let result = self.emit_constant(result.into());
            self.emit(Op::Return, &[result.into()]);
            next.into_iter().for_each(|label| self.bind(label));
        }
    }

    fn compare_contents(&mut self, ty: Type<'a>, values: [Slots; 2], target: Label) {
        match ty {
            Type::Tuple(_) => {
                let members = values.map(|value| self.split_members(value, ty.parts()));
                self.compare_members(ty.parts(), members, target);
            }
            Type::Function(_) => {
                self.branch_if(CompareOp::Ne, Type::Int, values.map(Slots::first), target);
                let environments = values.map(|value| value.member(Bank::Ref, 0));
                let is_same = self.emit_temporary(Op::RefEq, environments);
                self.branch_if_zero(is_same, target);
            }
            Type::Enum(_) => self.compare_enums(ty, values, target),
            _ if is_compared_bytewise(ty) => {
                let is_equal = self.emit_query(Op::ArrayEq, values.map(Slots::first));
                self.branch_if_zero(is_equal, target);
            }
            Type::Array(_) | Type::Map(_) => {
                self.compare_containers(ty, values.map(Slots::first), target);
            }
            _ => debug_assert!(!ty.has_value()),
        }
    }

    fn compare_members(
        &mut self,
        types: impl Iterator<Item = Type<'a>>,
        members: [Vec<Slots>; 2],
        target: Label,
    ) {
        let [left, right] = members;
        for (ty, (left, right)) in types.zip(left.into_iter().zip(right)) {
            self.branch_unless_equal(ty, [left, right], target);
        }
    }

    fn compare_enums(&mut self, ty: Type<'a>, values: [Slots; 2], target: Label) {
        let ((layout, variants), equal) = (self.get_enum(ty), self.code.label());
        let is_flat = matches!(layout, EnumLayout::Flat(_));
        if is_flat {
            self.branch_if(CompareOp::Ne, TAG_TYPE, values.map(Slots::first), target);
        }
        let indexes =
            (0..variants.len()).filter(|&index| !is_flat || !variants[index].fields.is_empty());
        let cases = Vec::from_iter(indexes.map(|index| (index as i128, self.code.label())));
        for cases in cases.chunks(MAX_SWITCH_TARGETS) {
            let next = self.code.label();
            self.emit_switch(ty, values[0], cases.to_vec(), Some(next));
            for &(index, label) in cases {
                let variant = index as usize;
                self.bind(label);
                if !is_flat {
                    self.branch_unless_variant(ty, values[1], variant, target);
                }
                let members = values.map(|value| self.read_variant_fields(ty, variant, value));
                self.compare_members(
                    variants[variant].fields.iter().map(|it| it.1),
                    members,
                    target,
                );
                self.jump(equal);
            }
            self.bind(next);
        }
        self.bind(equal);
    }

    fn compare_containers(&mut self, ty: Type<'a>, containers: [Reg; 2], target: Label) {
        let lengths = containers.map(|container| {
            let length = self.new_temporary(Bank::Scalar);
            self.length(ty, container, length);
            length
        });
        self.branch_if(CompareOp::Ne, Type::Int, lengths, target);
        let (first, equal) = (self.emit_constant(0), self.code.label());
        if let Type::Map(map) = ty {
            let (version, cursor) = (self.emit_query(Op::MapVersion, [containers[0]]), first);
            self.emit_loop(|this, head| {
                this.emit(Op::MapNext, &[cursor, containers[0], version].map(Arg::Reg));
                this.branch_if_zero(cursor, equal);
                let key = this.new_temporary(get_bank(map.key));
                let op = get_bank(map.key).pick(Op::MapKey, Op::MapKeyRef);
                this.emit(op, &[key, containers[0], cursor].map(Arg::Reg));
                let op = get_bank(map.key).pick(Op::IntMapHas, Op::StrMapHas);
                let is_found = this.emit_query(op, [containers[1], key]);
                this.branch_if_zero(is_found, target);
                this.compare_elements(ty, containers, key, target);
                this.jump(head);
            });
        } else {
            self.count_up(Type::Int, (first, lengths[0]), false, equal, |this, index| {
                this.compare_elements(ty, containers, index, target);
            });
        }
        self.bind(equal);
    }

    fn compare_elements(&mut self, ty: Type<'a>, containers: [Reg; 2], index: Reg, target: Label) {
        let elements = containers.map(|object| {
            let element = self.new_slots(element_of(ty));
            self.read_slots(Place::Element { ty, object, index }, element);
            element
        });
        self.branch_unless_equal(element_of(ty), elements, target);
    }

    /// Emits `op`, which reads the objects among `operands`, and returns its scalar result.
    fn emit_query<const N: usize>(&mut self, op: Op, operands: [Reg; N]) -> Reg {
        let result = self.new_temporary(Bank::Scalar);
        self.emit(op, &Vec::from_iter([result].into_iter().chain(operands).map(Arg::Reg)));
        result
    }

    /// Goes on if `value` equals `constant`, and else to `target`.
    pub(super) fn branch_unless_constant(
        &mut self,
        ty: Type<'a>,
        value: Reg,
        constant: Value<'a>,
        target: Label,
    ) {
        let Value::Str(text) = constant else {
            let operands = [value, self.load_temporary(constant, ty)];
            let operands = operands.map(|reg| Slots::single(get_bank(ty), reg));
            return self.branch_unless_equal(ty, operands, target);
        };
        // Most strings differ in length, which a chain of tests reads once.
        let length = self.new_temporary(Bank::Scalar);
        self.length(ty, value, length);
        let expected = self.emit_constant(text.len() as i64);
        self.branch(Op::JumpIfNe, length, expected, target);
        self.branch_unless_bytes(value, text, target);
    }

    /// Goes on if `string`, which has the length of `expected`, equals it, and else to `target`.
    pub(super) fn branch_unless_bytes(&mut self, string: Reg, expected: &'a str, target: Label) {
        match *expected.as_bytes() {
            [] => {}
            [only] => {
                let (byte, expected) = (self.read_byte(string, 0), self.emit_constant(only.into()));
                self.branch(Op::JumpIfNe, byte, expected, target);
            }
            _ => {
                let operands = [string, self.load_temporary(Value::Str(expected), Type::Str)];
                let operands = operands.map(|reg| Slots::single(Bank::Ref, reg));
                self.branch_unless_equal(Type::Str, operands, target);
            }
        }
    }

    pub(super) fn read_byte(&mut self, string: Reg, index: usize) -> Reg {
        let (index, byte) = (self.emit_constant(index as i64), self.new_temporary(Bank::Scalar));
        self.push(Op::GetByte, &[byte, string, index].map(Arg::Reg), Effect::Checked);
        byte
    }

    /// Goes on if the ordering `op` holds for the two tuples `values`, and else to `target`.
    pub(super) fn branch_unless_ordered(
        &mut self,
        op: CompareOp,
        ty: Type<'a>,
        values: [Slots; 2],
        target: Label,
    ) {
        let (mut leaves, holds) = (Vec::new(), self.code.label());
        self.collect_leaves(ty, values, &mut leaves);
        let (last_type, last) = leaves.pop().expect("a tuple has elements");
        for (ty, operands) in leaves {
            let next = self.code.label();
            self.branch_if(CompareOp::Eq, ty, operands, next);
            self.branch_if(op, ty, operands, holds);
            self.jump(target);
            self.bind(next);
        }
        self.branch_unless(op, last_type, last, target);
        self.bind(holds);
    }

    /// Appends the elements of two nested tuples, in order.
    fn collect_leaves(
        &self,
        ty: Type<'a>,
        values: [Slots; 2],
        leaves: &mut Vec<(Type<'a>, [Reg; 2])>,
    ) {
        let Type::Tuple(_) = ty else { return leaves.push((ty, values.map(Slots::first))) };
        let [left, right] = values.map(|value| self.split_members(value, ty.parts()));
        for (ty, (left, right)) in ty.parts().zip(left.into_iter().zip(right)) {
            self.collect_leaves(ty, [left, right], leaves);
        }
    }
}
