//! Constructors of checked nodes, for the script's own and for those that the checker expands to.

use bumpalo::collections::Vec as List;
use hakmem_core::bytecode::PanicKind;

use super::checker::Checker;
use super::methods::Method;
use super::scope::Resolution;
use super::tree::{Expr, ExprKind, ExprNode, Pattern, PatternKind, PatternNode};
use super::types::Type;
use super::value::Value;
use crate::source::Span;
use crate::syntax::ast::{ArithOp, Binding, CompareOp, Name, Step};

impl<'s, 'a> Checker<'s, 'a> {
    #[inline]
    pub(super) fn node(&self, kind: ExprKind<'a>, ty: Type<'a>, span: Span) -> Expr<'a> {
        self.arena.alloc(ExprNode { kind, ty, span })
    }

    pub(super) fn literal(&self, value: Value<'a>, ty: Type<'a>, span: Span) -> Expr<'a> {
        self.node(ExprKind::Value(value), ty, span)
    }

    pub(super) fn text_literal(&self, text: &str, span: Span) -> Expr<'a> {
        self.literal(Value::Str(self.arena.alloc_str(text)), Type::Str, span)
    }

    /// A copy that outlives the syntax tree.
    pub(super) fn copy_to_arena(&self, name: Name) -> Name<'a> {
        Name { text: self.arena.alloc_str(name.text), span: name.span }
    }

    #[inline]
    pub(super) fn new_list<T>(&self, capacity: usize) -> List<'a, T> {
        List::with_capacity_in(capacity, self.arena)
    }

    pub(super) fn build_byte_string(&self, bytes: &[u8], span: Span) -> Expr<'a> {
        self.literal(Value::Packed(self.arena.alloc_slice_copy(bytes)), Type::Bytes, span)
    }

    pub(super) fn build_integer(&self, value: i128, ty: Type<'a>, span: Span) -> Expr<'a> {
        self.literal(Value::from_integer(value, ty), ty, span)
    }

    pub(super) fn build_cast(&self, operand: Expr<'a>, ty: Type<'a>) -> Expr<'a> {
        if operand.ty == ty {
            operand
        } else {
            self.node(ExprKind::Cast(operand), ty, operand.span)
        }
    }

    pub(super) fn build_arith(&self, left: Expr<'a>, op: ArithOp, operand: Expr<'a>) -> Expr<'a> {
        let steps = self.arena.alloc([Step { op, op_span: left.span, operand }]);
        self.node(ExprKind::Arith(left, steps), left.ty, left.span)
    }

    pub(super) fn build_compare(&self, left: Expr<'a>, op: CompareOp, right: Expr<'a>) -> Expr<'a> {
        self.node(ExprKind::Compare(op, left, right), Type::Bool, left.span)
    }

    pub(super) fn build_method(
        &self,
        method: Method,
        arguments: &[Expr<'a>],
        ty: Type<'a>,
        span: Span,
    ) -> Expr<'a> {
        self.node(ExprKind::Method(method, span, self.arena.alloc_slice_copy(arguments)), ty, span)
    }

    pub(super) fn build_range_trap(&self, span: Span) -> Expr<'a> {
        self.build_method(Method::Trap(PanicKind::Range), &[], Type::Never, span)
    }

    /// `tail`, after `statements`.
    pub(super) fn build_block(&self, statements: &[Expr<'a>], tail: Expr<'a>) -> Expr<'a> {
        if statements.is_empty() {
            return tail;
        }
        let statements = self.arena.alloc_slice_copy(statements);
        self.node(ExprKind::Block(statements, Some(tail)), tail.ty, tail.span)
    }

    pub(super) fn build_statements(&self, statements: &[Expr<'a>], span: Span) -> Expr<'a> {
        self.node(ExprKind::Block(self.arena.alloc_slice_copy(statements), None), Type::Unit, span)
    }

    /// An `if` with no `else`.
    pub(super) fn build_if(&self, condition: Expr<'a>, body: Expr<'a>) -> Expr<'a> {
        let body = self.build_statements(&[body], body.span);
        self.node(ExprKind::If(self.arena.alloc([(condition, body)]), None), Type::Unit, body.span)
    }

    /// Assigns to a temporary.
    pub(super) fn build_assign(&mut self, place: Expr<'a>, value: Expr<'a>) -> Expr<'a> {
        self.mark_assigned(place);
        self.node(ExprKind::Assign { place, op: None, value }, Type::Unit, value.span)
    }

    /// A new local that has no name, and an expression that reads it.
    pub(super) fn add_temporary(&mut self, ty: Type<'a>, span: Span) -> (usize, Expr<'a>) {
        let variable = self.body.add_variable(None, true, ty);
        let local = self.body.get_local(variable);
        (local, self.node(ExprKind::Local(local), ty, span))
    }

    /// Makes the temporary `local` the variable of `binding`, and adds it to the scope.
    pub(super) fn name_temporary(&mut self, local: usize, binding: Binding<'s>) {
        let variable = self.body.get_variable_mut(local);
        (variable.name, variable.is_declared_mutable) = (Some(binding.name), binding.mutable);
        let resolution = Resolution::Variable(self.body.frame.variables[local]);
        self.declare_local(binding.name, resolution);
    }

    /// Appends a statement that evaluates `value`, and returns an expression that reads the result.
    pub(super) fn store_temporary(
        &mut self,
        value: Expr<'a>,
        statements: &mut Vec<Expr<'a>>,
    ) -> Expr<'a> {
        let (local, read) = self.add_temporary(value.ty, value.span);
        statements.push(self.node(ExprKind::Let(local, value), Type::Unit, value.span));
        read
    }

    pub(super) fn build_pattern(
        &self,
        kind: PatternKind<'a>,
        ty: Type<'a>,
        span: Span,
    ) -> Pattern<'a> {
        self.arena.alloc(PatternNode { kind, ty, span })
    }

    /// A pattern that binds a new temporary, and an expression that reads it.
    pub(super) fn bind_temporary(&mut self, ty: Type<'a>, span: Span) -> (Pattern<'a>, Expr<'a>) {
        let (local, read) = self.add_temporary(ty, span);
        let wildcard = self.build_pattern(PatternKind::Wildcard, ty, span);
        (self.build_pattern(PatternKind::Bind(local, wildcard), ty, span), read)
    }
}
