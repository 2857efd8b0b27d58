//! Operators and comparisons.

use hakmem_core::bytecode::Op;

use super::equality::has_comparison_op;
use super::layout::{get_bank, get_domain};
use super::lowering::{Dest, Lowering};
use crate::ir::{Bank, Label, Operation, Reg};
use crate::syntax::ast::{ArithOp, CompareOp, Step};
use crate::typeck::tree::{Expr, ExprKind};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// A comparison that the VM has an opcode for.
struct Test {
    op: Op,
    left: Reg,
    right: Reg,
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn lower_arithmetic(&mut self, first: Expr<'a>, steps: &[Step<Expr<'a>>], to: Reg) {
        let mut left = self.lower_value_before(first, steps[0].operand);
        for (done, step) in (1..).zip(steps) {
            let right = self.lower_transient_value(step.operand);
            let result = if done == steps.len() { to } else { self.new_temporary(Bank::Scalar) };
            self.span = step.op_span;
            self.emit_arithmetic(step.op, first.ty, result, left, right);
            self.absorb_literal(step.operand);
            left = result;
        }
    }

    pub(super) fn lower_negation(&mut self, operand: Expr<'a>, to: Reg) {
        let value = self.lower_transient_value(operand);
        if let Some(op) = Operation::Neg.find_op(get_domain(operand.ty)) {
            return self.emit_pure(op, &[to.into(), value.into()]);
        }
        let zero = self.emit_constant(0);
        self.emit_arithmetic(ArithOp::Sub, operand.ty, to, zero, value);
    }

    pub(super) fn lower_not(&mut self, operand: Expr<'a>, to: Reg) {
        let value = self.lower_transient_value(operand);
        let ones = self.new_temporary(Bank::Scalar);
        self.load_scalar(Value::from_integer(-1, operand.ty), operand.ty, ones);
        self.emit_arithmetic(ArithOp::Xor, operand.ty, to, value, ones);
    }

    pub(super) fn lower_comparison(
        &mut self,
        op: CompareOp,
        left: Expr<'a>,
        right: Expr<'a>,
        dest: Dest,
    ) {
        let ty = if left.ty == Type::Never { right.ty } else { left.ty };
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        let is_literal = |operand: Expr| match operand.kind {
            ExprKind::Value(Value::Str(_)) => true,
            ExprKind::Variant(_, []) => {
                !has_comparison_op(ty) || matches!(dest, Dest::Branch { .. })
            }
            _ => false,
        };
        let (value, other) =
            if is_equality && is_literal(left) { (right, left) } else { (left, right) };
        if has_comparison_op(ty) && !(is_equality && is_literal(other)) {
            return self.compare_primitives(op, left, right, dest);
        }
        self.deliver_test(dest, |this, on_false| {
            let value = this.lower_slots_as(value, ty);
            if !is_equality {
                let other = this.lower_slots_as(other, ty);
                return this.branch_unless_ordered(op, ty, [value, other], on_false);
            }
            this.test_equality(op, on_false, |this, on_unequal| match other.kind {
                ExprKind::Value(constant) => {
                    this.branch_unless_constant(ty, value.first(), constant, on_unequal)
                }
                ExprKind::Variant(variant, []) => {
                    this.branch_unless_variant(ty, value, variant, on_unequal)
                }
                _ => {
                    let other = this.lower_slots_as(other, ty);
                    this.branch_unless_equal(ty, [value, other], on_unequal);
                }
            });
        });
    }

    /// Goes on if `op`, which is `==` or `!=`, holds. `emit_test` goes on for equal operands.
    fn test_equality(
        &mut self,
        op: CompareOp,
        on_false: Label,
        emit_test: impl FnOnce(&mut Self, Label),
    ) {
        if op == CompareOp::Eq {
            return emit_test(self, on_false);
        }
        let on_true = self.code.label();
        emit_test(self, on_true);
        self.jump(on_false);
        self.bind(on_true);
    }

    fn compare_primitives(&mut self, op: CompareOp, left: Expr<'a>, right: Expr<'a>, dest: Dest) {
        let operands = [self.lower_value_before(left, right), self.lower_transient_value(right)];
        if let Dest::Branch { on_true, on_false } = dest {
            self.branch_if(op, left.ty, operands, on_true);
            self.absorb_literal(right);
            return self.jump(on_false);
        }
        let test = self.reduce_comparison(op, left.ty, operands, false);
        self.deliver(Type::Bool, dest, |this, to| {
            this.emit_binary(test.op, to.first(), test.left, test.right)
        });
    }

    /// Goes to `target` if `op` holds for two `operands` of type `ty`. Flat operands are boxed, and
    /// have only `==` and `!=`.
    pub(super) fn branch_if(
        &mut self,
        op: CompareOp,
        ty: Type<'a>,
        operands: [Reg; 2],
        target: Label,
    ) {
        if has_comparison_op(ty) {
            let test = self.reduce_comparison(op, ty, operands, true);
            return self.branch(test.op, test.left, test.right, target);
        }
        let (values, next) = (operands.map(|it| self.unbox_element(ty, it)), self.code.label());
        self.test_equality(op, next, |this, label| this.branch_unless_equal(ty, values, label));
        self.jump(target);
        self.bind(next);
    }

    /// The opposite of [`branch_if`](Self::branch_if).
    pub(super) fn branch_unless(
        &mut self,
        op: CompareOp,
        ty: Type<'a>,
        operands: [Reg; 2],
        target: Label,
    ) {
        let holds = self.code.label();
        self.branch_if(op, ty, operands, holds);
        self.jump(target);
        self.bind(holds);
    }

    /// Reduces a comparison to one opcode: a branch, or one that computes a `bool`.
    fn reduce_comparison(
        &mut self,
        op: CompareOp,
        ty: Type,
        [left, right]: [Reg; 2],
        is_branch: bool,
    ) -> Test {
        use CompareOp::{Eq, Ge, Gt, Le, Lt, Ne};
        let operation = match op {
            Gt => return self.reduce_comparison(Lt, ty, [right, left], is_branch),
            Ge => return self.reduce_comparison(Le, ty, [right, left], is_branch),
            Eq => Operation::Eq,
            Ne => Operation::Ne,
            Lt => Operation::Lt,
            Le => Operation::Le,
        };
        let find_op = |operation: Option<Operation>| match (operation?, ty) {
            (operation, _) if get_bank(ty) == Bank::Scalar => operation.find_op(get_domain(ty)),
            (Operation::Eq, Type::Str) => Some(Op::StrEq),
            (Operation::Eq, _) => Some(Op::RefEq),
            _ => None,
        };
        if let Some(op) = find_op(if is_branch { operation.to_branch() } else { Some(operation) }) {
            return Test { op, left, right };
        }
        let (first, against_zero) = match (find_op(Some(operation)), op) {
            (Some(first), _) => (first, Ne),
            (None, Ne) => (find_op(Some(Operation::Eq)).expect("every type has `==`"), Eq),
            (None, _) => (Op::StrCompare, op),
        };
        let operands = [self.emit_temporary(first, [left, right]), self.emit_constant(0)];
        self.reduce_comparison(against_zero, Type::Int, operands, is_branch)
    }
}
