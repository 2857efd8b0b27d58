//! Array, map and struct literals.

use hakmem_core::bytecode::Op;

use super::containers::{array_kind, element_of, get_element_ops, map_shape};
use super::lowering::{Dest, Lowering};
use super::places::Place;
use super::values::encode_shape;
use crate::ir::{Arg, Bank, Reg};
use crate::typeck::tree::{Expr, ExprKind};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// The fewest constants for which an array literal is smaller as data than as code.
const MIN_DATA_LENGTH: usize = 8;

/// The bits of each of `elements`, if they are all scalar constants.
fn collect_constants(elements: &[Expr]) -> Option<Vec<i64>> {
    let get_bits = |element: &Expr| match element.kind {
        ExprKind::Value(value) if element.ty.is_scalar() => Some(value.to_bits(element.ty)),
        _ => None,
    };
    elements.iter().map(get_bits).collect()
}

/// The narrowest signed type that holds all `values`.
fn find_narrowest_type(values: &[i64]) -> Option<&'static Type<'static>> {
    [Type::I8, Type::I16, Type::I32].iter().find(|ty| {
        ty.as_integer().is_some_and(|integer| values.iter().all(|&it| integer.contains(it.into())))
    })
}

/// Whether evaluating `expr` once is as good as evaluating it any number of times.
fn is_repeatable(expr: Expr) -> bool {
    match expr.kind {
        ExprKind::Value(_) | ExprKind::Unit | ExprKind::Local(_) | ExprKind::Global(_) => true,
        ExprKind::Tuple(members) | ExprKind::Variant(_, members) => {
            members.iter().all(|it| is_repeatable(it))
        }
        ExprKind::Cast(operand) | ExprKind::Not(operand) => is_repeatable(operand),
        ExprKind::Negate(operand) => operand.ty.is_float() && is_repeatable(operand),
        _ => false,
    }
}

impl<'a> Lowering<'_, 'a> {
    fn new_array(&mut self, ty: Type<'a>, room: usize) -> Reg {
        let array = self.new_temporary(Bank::Ref);
        let (kind, room) = (array_kind(ty) as u32, room.min(u16::MAX.into()) as u32);
        self.emit(Op::NewArray, &[array.into(), Arg::index(kind), Arg::index(room)]);
        array
    }

    pub(super) fn lower_array(&mut self, ty: Type<'a>, elements: &[Expr<'a>], to: Reg) {
        if elements.len() >= MIN_DATA_LENGTH
            && let Some(constants) = collect_constants(elements)
        {
            return self.emit_array_from_data(ty, &constants, to);
        }
        let array = self.new_array(ty, elements.len());
        for element in elements {
            let value = self.lower_value(element);
            self.emit(get_element_ops(ty).push, &[array.into(), value.into()]);
        }
        self.copy(to, array);
    }

    /// Builds a writable array from constant data in the image.
    fn emit_array_from_data(&mut self, ty: Type<'a>, constants: &[i64], to: Reg) {
        // Widening each element is slower than one copy, so only code that runs once does it.
        let may_widen = element_of(ty) == Type::Int && self.function.is_none() && !self.hot;
        let data_type =
            find_narrowest_type(constants).filter(|_| may_widen).map_or(ty, Type::Array);
        let size = element_of(data_type).packed_size().expect("the constants are scalars");
        let bytes = constants.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size));
        let bytes = self.unit.arena.alloc_slice_copy(&Vec::from_iter(bytes));
        let data = self.new_temporary(Bank::Ref);
        self.load_constant(Value::Packed(bytes), data_type, data);
        if data_type == ty {
            return self.emit_clone(ty, data, to);
        }
        let (array, done) = (self.new_array(ty, constants.len()), self.code.label());
        let bounds = (self.emit_constant(0), self.emit_constant(constants.len() as i64));
        self.count_up(Type::Int, bounds, false, done, |this, index| {
            let element = this.new_temporary(Bank::Scalar);
            this.read(Place::Element { ty: data_type, object: data, index }, element);
            let element = this.convert(element, element_of(data_type), Type::Int);
            this.emit(Op::Push, &[array.into(), element.into()]);
        });
        self.bind(done);
        self.copy(to, array);
    }

    pub(super) fn emit_clone(&mut self, ty: Type<'a>, array: Reg, to: Reg) {
        let (bounds, window) = self.code.open_window([2, 0]);
        self.load_bits(0, window.member(Bank::Scalar, 0));
        self.length(ty, array, window.member(Bank::Scalar, 1));
        self.emit(Op::Slice, &[to.into(), array.into(), bounds]);
    }

    pub(super) fn emit_filled_array(&mut self, ty: Type<'a>, value: Reg, count: Reg, to: Reg) {
        let array = self.new_array(ty, 0);
        self.emit(get_element_ops(ty).fill, &[array.into(), count.into(), value.into()]);
        self.copy(to, array);
    }

    pub(super) fn lower_repeat(
        &mut self,
        ty: Type<'a>,
        element: Expr<'a>,
        count: Expr<'a>,
        to: Reg,
    ) {
        if is_repeatable(element) {
            let (value, count) = (self.lower_value(element), self.lower_value(count));
            return self.emit_filled_array(ty, value, count, to);
        }
        let room = if let ExprKind::Value(Value::Int(n)) = count.kind { n.max(0) } else { 0 };
        let count = self.lower_value(count);
        self.emit(Op::AssertUnsigned, &[count.into(), Arg::Imm(63)]);
        let array = self.new_array(ty, room as usize);
        let (zero, done) = (self.emit_constant(0), self.code.label());
        self.count_up(Type::Int, (zero, count), false, done, |this, _| {
            let value = this.lower_value(element);
            this.emit(get_element_ops(ty).push, &[array.into(), value.into()]);
        });
        self.bind(done);
        self.copy(to, array);
    }

    pub(super) fn lower_map(&mut self, ty: Type<'a>, entries: &[(Expr<'a>, Expr<'a>)], to: Reg) {
        let object = self.new_temporary(Bank::Ref);
        let [keys, values] = map_shape(ty).map(|is_ref| Arg::Imm(is_ref.into()));
        self.emit(Op::NewMap, &[object.into(), keys, values]);
        for (key, value) in entries {
            let (key, value) = (self.lower_value(key), self.lower_value(value));
            let index = self.widen_key(ty, key);
            self.write(Place::Element { ty, object, index }, value);
        }
        self.copy(to, object);
    }

    pub(super) fn lower_struct(&mut self, ty: Type<'a>, fields: &[(usize, Expr<'a>)], to: Reg) {
        let owner = ty.struct_index().expect("the checker saw a struct");
        let counts = self.unit.layout.structs[owner].counts;
        let (operand, window) = self.code.open_window(counts);
        for &(field, value) in fields {
            let (layout, (_, ty)) =
                (&self.unit.layout, self.unit.program.structs[owner].fields[field]);
            let slots = window.slice(layout.structs[owner].offsets[field], layout.count_slots(ty));
            self.lower(value, Dest::Slots(slots));
        }
        self.emit(Op::NewStruct, &[to.into(), operand, encode_shape(counts)]);
    }
}
