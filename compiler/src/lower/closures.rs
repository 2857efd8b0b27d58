//! Closures and function values.
//!
//! A closure's environment is a struct that holds each variable that it captures, or that variable's
//! cell. It is always created, but inlined calls bypass it. If no other use remains, scalar
//! replacement removes the environment and then the cells.

use std::cell::Cell;

use hakmem_core::bytecode::Op;

use super::bindings::{KnownClosure, Variable};
use super::function_table::Callee;
use super::layout::{FUNCTION_VALUE, add_counts};
use super::lowering::{Dest, Lowering};
use crate::ir::{Arg, Bank, Instr, Node, Reg, Slots};
use crate::typeck::tree::{Expr, ExprKind, Function};
use crate::typeck::types::Type;

impl<'a> Lowering<'_, 'a> {
    /// Evaluates `expr` if it is a function value whose function is known, and otherwise does nothing.
    pub(super) fn lower_known_closure(&mut self, expr: Expr<'a>) -> Option<&'a KnownClosure<'a>> {
        let (function, captured) = match expr.kind {
            ExprKind::Closure(function, captured) => (function, captured),
            ExprKind::Local(local) if let Variable::Closure(closure) = self.get_local(local) => {
                return Some(closure);
            }
            ExprKind::Global(global) => {
                let function = *self.unit.global_functions.get(&global)?;
                // The read traps if the global is not defined yet.
                self.lower_owned_slots(expr, expr.ty);
                (function, &[][..])
            }
            _ => return None,
        };
        let arena = self.unit.arena;
        let captures = arena.alloc_slice_fill_iter(captured.iter().map(|&it| self.get_local(it)));
        let mut unlinked = Vec::new();
        let environment = (!captures.is_empty()).then(|| {
            let handles = Vec::from_iter(captures.iter().map(|&variable| match variable {
                Variable::Closure(captured) => {
                    unlinked.push((self.code.nodes.len(), captured));
                    self.emit_function_value(0, captured.environment)
                }
                _ => self.build_handle(variable),
            }));
            let environment = self.new_temporary(Bank::Ref);
            self.emit_struct(&handles, environment);
            environment
        });
        let unlinked_captures = Cell::new(&*arena.alloc_slice_copy(&unlinked));
        Some(arena.alloc(KnownClosure {
            function,
            ty: expr.ty,
            captures,
            environment,
            unlinked_captures,
        }))
    }

    pub(super) fn build_function_value(&mut self, closure: &KnownClosure<'a>) -> Slots {
        self.link_captures(closure);
        let bits = self.link_function(closure);
        self.emit_function_value(bits, closure.environment)
    }

    /// Returns the scalar of the function value `closure`.
    fn link_function(&mut self, closure: &KnownClosure<'a>) -> i64 {
        let index = self.unit.link(Callee::Function(closure.function));
        i64::from(self.unit.functions.intern_signature(closure.ty)) << 32 | i64::from(index)
    }

    /// Completes the environment of `closure`, and those that it refers to.
    pub(super) fn link_captures(&mut self, closure: &KnownClosure<'a>) {
        let mut pending = closure.unlinked_captures.take().to_vec();
        while let Some((position, captured)) = pending.pop() {
            let bits = self.link_function(captured);
            let Node::Instr(load) = &mut self.code.nodes[position] else { unreachable!("a load") };
            *load = Instr::constant(load.args[0], bits, load.site);
            pending.extend(captured.unlinked_captures.take());
        }
    }

    fn emit_function_value(&mut self, bits: i64, environment: Option<Reg>) -> Slots {
        let value = self.new_registers(FUNCTION_VALUE);
        self.load_bits(bits, value.first());
        match (environment, value.member(Bank::Ref, 0)) {
            (Some(environment), to) => self.copy(to, environment),
            (None, to) => self.emit_pure(Op::LoadNone, &[to.into()]),
        }
        value
    }

    /// On entry to `function`, reads its captured variables from its `environment`.
    pub(super) fn load_captures(&mut self, function: &Function<'a>, environment: Reg) {
        let handles = self.new_registers(self.unit.layout.count_environment(function));
        self.read_immutable_fields(environment, [0; 2], handles);
        let mut rest = handles;
        for &local in function.captures {
            let declared = function.body.locals[local];
            let handle = rest.split_off(self.unit.layout.count_handle(declared));
            self.set_local(local, Variable::from_handle(declared, handle));
        }
    }

    pub(super) fn call_value(&mut self, callee: Expr<'a>, arguments: &[Expr<'a>], dest: Dest) {
        if let Some(closure) = self.lower_known_closure(callee) {
            return self.call_function(closure.function, Some(closure), arguments, dest);
        }
        let Type::Function(ty) = callee.ty else { unreachable!("the checker saw a function") };
        let value = self.lower_slots(callee);
        let [scalars, refs] = self.unit.layout.count_list(ty.parameters);
        let (operand, window) = self.code.open_window(add_counts([scalars, refs], FUNCTION_VALUE));
        self.fill_window(window.slice([1, 0], [scalars, refs]), ty.parameters, arguments);
        self.copy(window.first(), value.first());
        self.copy(window.member(Bank::Ref, refs), value.member(Bank::Ref, 0));
        let signature = Arg::index(self.unit.functions.intern_signature(callee.ty));
        self.deliver(ty.result, dest, |this, to| {
            this.emit_call(Op::CallIndirect, operand, signature, ty.result, to);
        });
    }
}
