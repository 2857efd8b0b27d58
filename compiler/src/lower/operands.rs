//! Getting the value of an expression into registers, with no more copies than its use needs.
//!
//! The functions that return one register give a flat value boxed, as an array stores it.

use super::bindings::Variable;
use super::layout::get_bank;
use super::lowering::{Dest, Lowering};
use crate::ir::{Arg, Node, Reg, Slots};
use crate::passes::simplify;
use crate::typeck::tree::{Expr, ExprKind};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// Whether evaluating `expr` is sure to change no variable.
fn is_leaf(expr: Expr) -> bool {
    matches!(expr.kind, ExprKind::Value(_) | ExprKind::Local(_) | ExprKind::Global(_))
}

impl<'a> Lowering<'_, 'a> {
    /// The registers of `expr`, if it is an immutable local.
    #[inline]
    fn find_constant_slots(&self, expr: Expr<'a>) -> Option<Slots> {
        let ExprKind::Local(local) = expr.kind else { return None };
        match self.get_local(local) {
            Variable::Slots(slots) if !self.frame.locals[local].mutable => Some(slots),
            _ => None,
        }
    }

    /// The value of `expr` as a `ty`, in new registers that may be overwritten. The two types differ
    /// only if `expr` does not finish.
    pub(super) fn lower_owned_slots(&mut self, expr: Expr<'a>, ty: Type) -> Slots {
        let slots = self.new_slots(ty);
        self.lower(expr, Dest::Slots(slots));
        slots
    }

    /// The value of `expr` as a `ty`, in registers that keep it.
    pub(super) fn lower_slots_as(&mut self, expr: Expr<'a>, ty: Type) -> Slots {
        self.find_constant_slots(expr).unwrap_or_else(|| self.lower_owned_slots(expr, ty))
    }

    pub(super) fn lower_slots(&mut self, expr: Expr<'a>) -> Slots {
        self.lower_slots_as(expr, expr.ty)
    }

    /// The value of `expr`, in a new register that may be overwritten.
    pub(super) fn lower_owned_value(&mut self, expr: Expr<'a>) -> Reg {
        let reg = self.new_temporary(get_bank(expr.ty));
        self.lower(expr, Dest::Reg(reg));
        reg
    }

    /// The value of `expr`, in a register that keeps it.
    pub(super) fn lower_value(&mut self, expr: Expr<'a>) -> Reg {
        let slots = self.find_constant_slots(expr).filter(|_| !self.unit.layout.is_flat(expr.ty));
        slots.map_or_else(|| self.lower_owned_value(expr), Slots::first)
    }

    /// The value of `expr`, in a register that keeps it until something else is evaluated.
    pub(super) fn lower_transient_value(&mut self, expr: Expr<'a>) -> Reg {
        let slots = self.find_registers(expr).filter(|_| !self.unit.layout.is_flat(expr.ty));
        slots.map_or_else(|| self.lower_owned_value(expr), Slots::first)
    }

    /// The value of `expr`, in a register that keeps it while `next` is evaluated.
    pub(super) fn lower_value_before(&mut self, expr: Expr<'a>, next: Expr) -> Reg {
        if is_leaf(next) { self.lower_transient_value(expr) } else { self.lower_value(expr) }
    }

    /// If `operand` is an integer that was loaded just for the last instruction, makes it an
    /// immediate where the instruction has such a form.
    #[inline]
    pub(super) fn absorb_literal(&mut self, operand: Expr) {
        if let ExprKind::Value(Value::Int(_)) = operand.kind
            && !self.unit.skip_optimisation
            && let [.., Node::Instr(load), Node::Instr(last)] = &mut self.code.nodes[..]
            && let Some((reg, value)) = load.result().zip(load.loaded_constant())
            && last.count_reads(reg) > 0
            && let constants = last.args.map(|arg| (arg == Arg::Reg(reg)).then_some(value))
            && let Some(simpler) = simplify(*last, constants, &mut self.unit.backend.divisors)
            && simpler.count_reads(reg) == 0
        {
            *load = simpler;
            self.code.nodes.pop();
        }
    }
}
