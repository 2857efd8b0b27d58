//! The intrinsics that trap, and those on which the library builds its methods.

use hakmem_core::bytecode::{Op, PanicKind};

use super::containers::map_shape;
use super::lowering::{Lowering, Memory};
use crate::ir::{Arg, Bank, Effect, Reg};
use crate::typeck::methods::{Method, OnError};
use crate::typeck::tree::Expr;
use crate::typeck::types::Type;

impl<'a> Lowering<'_, 'a> {
    /// Evaluates `message`, and traps.
    pub(super) fn lower_panic(&mut self, kind: PanicKind, message: Option<Expr<'a>>) {
        let text = message.map(|message| self.lower_value(message)).unwrap_or_else(|| {
            let none = self.new_temporary(Bank::Ref);
            self.emit_pure(Op::LoadNone, &[none.into()]);
            none
        });
        self.emit(Op::Panic, &[text.into(), Arg::Imm(kind as i32)]);
        self.emit_unreachable();
    }

    pub(super) fn lower_assertion(&mut self, condition: Expr<'a>, message: Expr<'a>) {
        let [holds, fails] = [(); 2].map(|()| self.code.label());
        self.lower_condition(condition, holds, fails);
        self.bind(fails);
        self.lower_panic(PanicKind::Assertion, Some(message));
        self.bind(holds);
    }

    /// Applies a method to evaluated arguments, the first of which is its receiver of type `ty`.
    pub(super) fn apply_intrinsic(
        &mut self,
        method: Method,
        ty: Type<'a>,
        values: &[Reg],
        to: Reg,
    ) {
        let args = Vec::from_iter([to].iter().chain(values).map(|&reg| Arg::Reg(reg)));
        let (with_result, operands) = (&args[..], &args[1..]);
        match method {
            Method::ParseInt(on_error) | Method::ParseFloat(on_error) => {
                let op = if matches!(method, Method::ParseInt(_)) {
                    Op::ParseInt
                } else {
                    Op::ParseFloat
                };
                self.emit_pure(
                    op,
                    &[args[0], args[1], Arg::Imm((on_error == OnError::Zero).into())],
                );
            }
            Method::ParseF32 => self.emit_pure(Op::ParseF32, &[args[0], args[1], Arg::Imm(1)]),
            Method::ToLowercase => self.emit(Op::ToLowercase, with_result),
            Method::ToUppercase => self.emit(Op::ToUppercase, with_result),
            Method::Reserve => self.emit(Op::Reserve, operands),
            // As with `pop`, a later read of an element may now trap.
            Method::Truncate => self.push(Op::Truncate, operands, Effect::Writes(Reg::HEAP)),
            Method::Extend => {
                let effect = self.get_write_effect(Memory::Length, ty);
                self.push(Op::Extend, operands, effect);
            }
            Method::MoveTail => {
                let effect = self.get_write_effect(Memory::Elements, ty);
                self.push(Op::MoveTail, operands, effect);
            }
            Method::SearchFrom => {
                self.emit_in_place(Op::FindFrom, values[2], [values[0], values[1]], to)
            }
            Method::GetVersion => self.emit(Op::MapVersion, with_result),
            Method::AdvanceCursor => {
                self.emit_in_place(Op::MapNext, values[1], [values[0], values[2]], to)
            }
            Method::GetKeyAt | Method::GetValueAt => {
                let [has_ref_keys, has_ref_values] = map_shape(ty);
                let op = match method {
                    Method::GetKeyAt if has_ref_keys => Op::MapKeyRef,
                    Method::GetKeyAt => Op::MapKey,
                    _ if has_ref_values => Op::MapValueRef,
                    _ => Op::MapValue,
                };
                self.emit(op, with_result);
            }
            _ => unreachable!("`{ty}` has no {method:?}"),
        }
    }

    /// Emits an operation whose first operand holds `initial`, and then the result.
    fn emit_in_place(&mut self, op: Op, initial: Reg, [second, third]: [Reg; 2], to: Reg) {
        let first = self.new_temporary(Bank::Scalar);
        self.copy(first, initial);
        self.emit(op, &[first, second, third].map(Arg::Reg));
        self.copy(to, first);
    }
}
