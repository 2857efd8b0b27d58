//! The built-in methods and functions.

use hakmem_core::bytecode::{ArrayKind, Op, PanicKind, SortOrder};

use super::containers::{array_kind, element_of, get_element_ops, get_element_size, map_op};
use super::layout::{get_bank, get_domain};
use super::lowering::{Lowering, Memory};
use super::places::Place;
use crate::ir::{Arg, Bank, Effect, Operation, Reg};
use crate::source::Span;
use crate::syntax::ast::CompareOp;
use crate::typeck::methods::{Encoding, Method};
use crate::typeck::tree::{Expr, ExprKind};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// The one operation that does a method whose result depends on its arguments alone.
fn pure_op(method: Method) -> Option<Op> {
    Some(match method {
        Method::StartsWith => Op::StartsWith,
        Method::EndsWith => Op::EndsWith,
        Method::Find => Op::Find,
        Method::Trim => Op::Trim,
        Method::IsInt => Op::IsInt,
        Method::IsFloat => Op::IsFloat,
        Method::Compare => Op::StrCompare,
        Method::IsAlphabetic => Op::IsAlphabetic,
        Method::PtrEq => Op::RefEq,
        _ => return None,
    })
}

/// The operations that read and write a number in `bytes`.
fn access_ops(encoding: Encoding) -> (Op, Op) {
    match (encoding.bits, encoding.big_endian) {
        (8, _) => (Op::GetByte, Op::SetByte),
        (16, false) => (Op::Read16Le, Op::Write16Le),
        (16, true) => (Op::Read16Be, Op::Write16Be),
        (32, false) => (Op::Read32Le, Op::Write32Le),
        (32, true) => (Op::Read32Be, Op::Write32Be),
        (_, false) => (Op::Read64Le, Op::Write64Le),
        (_, true) => (Op::Read64Be, Op::Write64Be),
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn lower_method(
        &mut self,
        method: Method,
        name: Span,
        arguments: &[Expr<'a>],
        to: Reg,
    ) {
        self.span = name;
        if let Method::Trap(kind) = method {
            return self.lower_panic(kind, None);
        }
        let receiver = arguments[0];
        match method {
            Method::Panic => self.lower_panic(PanicKind::Panic, Some(receiver)),
            Method::Assert if let [condition, message] = *arguments => {
                self.lower_assertion(condition, message)
            }
            Method::Format => self.lower_variable_format(arguments, to),
            Method::Print => self.print(receiver),
            Method::Len
                if let ExprKind::Value(constant) = receiver.kind
                    && let Some(length) = constant.count_elements(receiver.ty) =>
            {
                self.load_bits(length as i64, to);
            }
            Method::Write(encoding) => {
                let [object, offset, value] = [0, 1, 2].map(|i| self.lower_value(arguments[i]));
                self.write_number(encoding, [object, offset], value, arguments[2].ty);
            }
            Method::Clone => {
                let object = self.lower_value(receiver);
                self.emit_clone(receiver.ty, object, to);
            }
            Method::Slice => {
                let (object, bounds) =
                    (self.lower_value(receiver), self.lower_arguments(&arguments[1..]));
                self.emit(Op::Slice, &[to.into(), object.into(), bounds]);
            }
            _ => {
                let mut values = [to; 3];
                values.iter_mut().zip(arguments).for_each(|(reg, a)| *reg = self.lower_value(a));
                if let Method::Contains | Method::Get | Method::Remove = method {
                    values[1] = self.widen_key(receiver.ty, values[1]);
                }
                self.apply_method(method, receiver.ty, &values[..arguments.len()], to);
            }
        }
    }

    /// Applies a method to evaluated arguments, the first of which is its receiver of type `ty`.
    fn apply_method(&mut self, method: Method, ty: Type<'a>, values: &[Reg], to: Reg) {
        use Op::*;
        let mut all = [Arg::Reg(to); 4];
        all[1..].iter_mut().zip(values).for_each(|(arg, &reg)| *arg = reg.into());
        let with_result = &all[..=values.len()];
        let args = &with_result[1..];
        // What shortens a container makes a later read of its elements trap.
        let shortens = Effect::Writes(Reg::HEAP);
        if let Some(op) = pure_op(method) {
            return self.emit_pure(op, with_result);
        }
        match method {
            Method::Assert => self.emit(Assert, args),
            Method::NewBytes => {
                let zero = self.emit_constant(0);
                self.emit_filled_array(Type::Bytes, zero, values[0], to);
            }
            Method::Reinterpret => self.copy(to, values[0]),
            _ if ty.is_number() => {
                let result = self.apply_number_method(method, ty, values);
                self.copy(to, result);
            }
            Method::Len => self.length(ty, values[0], to),
            Method::IsEmpty => {
                let (length, zero) = (self.new_temporary(Bank::Scalar), self.emit_constant(0));
                self.length(ty, values[0], length);
                self.emit_binary(Eq, to, length, zero);
            }
            Method::Contains if ty == Type::Str => {
                let (found, zero) = (self.new_temporary(Bank::Scalar), self.emit_constant(0));
                self.emit_binary(Find, found, values[0], values[1]);
                self.emit_binary(Le, to, zero, found);
            }
            Method::Contains if !matches!(ty, Type::Map(..)) => {
                self.emit_linear_search(ty, values[0], values[1], to)
            }
            Method::Contains => self.emit_key_test(ty, [values[0], values[1]], to),
            Method::Get => {
                self.copy(to, values[2]);
                self.emit_get_or_keep(ty, [values[0], values[1]], to);
            }
            Method::Remove => {
                let effect = self.get_write_effect(Memory::Elements, ty);
                let op = map_op(ty, [IntMapRemove, IntMapRemoveRef, StrMapRemove, StrMapRemoveRef]);
                self.push_lookup(ty, op, with_result, effect);
            }
            Method::Keys | Method::Values if let Type::Map(map) = ty => {
                let (op, element) =
                    if method == Method::Keys { (Keys, map.key) } else { (Values, map.value) };
                let size =
                    get_element_size(Type::Array(&element)).filter(|&size| size < 8).unwrap_or(0);
                self.emit(op, &[to.into(), args[0], Arg::Imm(size as i32)]);
            }
            Method::Split => self.emit(Split, with_result),
            Method::Replace => {
                let text = self.new_temporary(Bank::Ref);
                self.copy(text, values[0]);
                self.emit(Replace, &[text.into(), args[1], args[2]]);
                self.copy(to, text);
            }
            Method::Join => self.emit(Join, with_result),
            Method::ToBytes => self.emit(ToBytes, with_result),
            Method::ToStr => self.emit(ToStr, with_result),
            Method::IsUtf8 => self.emit(IsUtf8, with_result),
            Method::Push => {
                let effect = self.get_write_effect(Memory::Length, ty);
                self.push(get_element_ops(ty).push, args, effect);
            }
            Method::Pop if let element @ (Type::I8 | Type::I16) = element_of(ty) => {
                let unsigned = self.new_temporary(Bank::Scalar);
                self.push(Pop, &[unsigned.into(), args[0]], shortens);
                let signed = self.truncate(element, unsigned);
                self.copy(to, signed);
            }
            Method::Pop => self.push(self.code[to].bank.pick(Pop, PopRef), with_result, shortens),
            Method::Clear => self.push(Clear, args, shortens),
            Method::Swap => self.swap(ty, values[0], [values[1], values[2]]),
            Method::Sort => {
                let packed = |order: SortOrder| (SortPacked, Arg::Imm(order as i32));
                let (op, order) = match element_of(ty) {
                    Type::Int => (SortInts, Arg::Unused),
                    Type::Float => (SortFloats, Arg::Unused),
                    Type::Str => (SortStrs, Arg::Unused),
                    Type::F32 => packed(SortOrder::Float),
                    element if element.is_signed() => packed(SortOrder::Signed),
                    _ => packed(SortOrder::Unsigned),
                };
                let effect = self.get_write_effect(Memory::Elements, ty);
                self.push(op, &[args[0], order], effect);
            }
            Method::Read(encoding) => self.read_number(encoding, args, to),
            _ => self.apply_intrinsic(method, ty, values, to),
        }
    }

    /// Whether an array has an element that is equal to `needle`.
    fn emit_linear_search(&mut self, ty: Type<'a>, object: Reg, needle: Reg, to: Reg) {
        let [missing, found, end] = [(); 3].map(|()| self.code.label());
        let (first, length) = (self.emit_constant(0), self.new_temporary(Bank::Scalar));
        self.length(ty, object, length);
        self.count_up(Type::Int, (first, length), false, missing, |this, index| {
            let element = this.new_temporary(get_bank(element_of(ty)));
            this.read(Place::Element { ty, object, index }, element);
            this.branch_if(CompareOp::Eq, element_of(ty), [element, needle], found);
        });
        for (label, outcome) in [(missing, false), (found, true)] {
            self.bind(label);
            self.load_bits(outcome.into(), to);
            self.jump(end);
        }
        self.bind(end);
    }

    fn swap(&mut self, ty: Type<'a>, object: Reg, indices: [Reg; 2]) {
        if array_kind(ty) == ArrayKind::Scalars {
            let effect = self.get_write_effect(Memory::Elements, ty);
            return self.push(Op::Swap, &[object, indices[0], indices[1]].map(Arg::Reg), effect);
        }
        let places = indices.map(|index| Place::Element { ty, object, index });
        let values = places.map(|place| {
            let value = self.new_temporary(get_bank(element_of(ty)));
            self.read(place, value);
            value
        });
        self.write(places[0], values[1]);
        self.write(places[1], values[0]);
    }

    pub(super) fn read_number(&mut self, encoding: Encoding, args: &[Arg], to: Reg) {
        let unsigned = self.new_temporary(Bank::Scalar);
        let effect = self.get_read_effect(Memory::Elements, Type::Bytes);
        self.push(access_ops(encoding).0, &[unsigned.into(), args[0], args[1]], effect);
        let result = match encoding {
            Encoding { float: true, bits: 32, .. } => self.canonicalise_nan(Type::F32, unsigned),
            Encoding { float: true, .. } => self.canonicalise_nan(Type::Float, unsigned),
            Encoding { signed: true, bits: 32, .. } => {
                self.emit_temporary(Op::ExtendI32, [unsigned])
            }
            Encoding { signed: true, bits: bits @ ..32, .. } => {
                let padding = 64 - i64::from(bits);
                let raised = self.emit_with_constant(Op::Shl, unsigned, padding);
                self.emit_with_constant(Op::Shr, raised, padding)
            }
            _ => unsigned,
        };
        self.copy(to, result);
    }

    /// Copies a float, but makes any NaN the canonical NaN: engines differ in which of two they
    /// keep.
    pub(super) fn canonicalise_nan(&mut self, ty: Type, value: Reg) -> Reg {
        let nan = Value::Float(f64::NAN).to_bits(ty);
        self.emit_with_constant(Operation::Max.get_op(get_domain(ty)), value, nan)
    }

    /// Writes `value`, of type `ty`, at an offset of some `bytes`.
    pub(super) fn write_number(
        &mut self,
        encoding: Encoding,
        [object, offset]: [Reg; 2],
        value: Reg,
        ty: Type,
    ) {
        let value = match ty {
            Type::Float => self.canonicalise_nan(ty, value),
            Type::F32 => {
                let canonical = self.canonicalise_nan(ty, value);
                self.emit_temporary(Op::ExtendU32, [canonical])
            }
            _ => self.encode_integer(encoding, value, ty),
        };
        let effect = self.get_write_effect(Memory::Elements, Type::Bytes);
        self.push(access_ops(encoding).1, &[object, offset, value].map(Arg::Reg), effect);
    }

    /// Traps unless `value`, of type `ty`, fits `encoding`. Returns the `int` to store.
    fn encode_integer(&mut self, encoding: Encoding, value: Reg, ty: Type) -> Reg {
        let value = self.convert(value, ty, Type::Int);
        let value_bits = i32::from(encoding.bits) - i32::from(encoding.signed);
        let check = match (encoding.bits, encoding.signed, ty) {
            // `write_u64` takes the 64 bits of an `int`, and a byte store checks its own value.
            (64, false, Type::Int | Type::U64) | (8, false, _) => None,
            (_, false, _) | (_, true, Type::U64) => Some(Op::AssertUnsigned),
            (64, true, _) => None,
            (_, true, _) => Some(Op::AssertSigned),
        };
        if let Some(op) = check {
            self.emit(op, &[value.into(), Arg::Imm(value_bits.min(63))]);
        }
        match encoding {
            Encoding { bits: 8, signed: true, .. } => self.emit_with_constant(Op::And, value, 0xFF),
            _ => value,
        }
    }
}
