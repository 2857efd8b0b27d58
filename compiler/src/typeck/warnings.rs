//! Warnings: code that compiles, but is probably not what its author meant.

use super::checker::Checker;
use super::methods::Method;
use super::tree::{Expr, ExprKind, NONE, SOME};
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::limits;
use crate::syntax::ast::{self, CompareOp, Name};

/// The built-in methods that give a value and are also called for their effect.
const EFFECTFUL_METHODS: [&str; 4] = ["pop", "remove", "unwrap", "expect"];

/// The least and the greatest value of an integer expression.
fn get_bounds(expr: Expr) -> Option<(i128, i128)> {
    let integer = expr.ty.as_integer()?;
    Some(match expr.kind {
        ExprKind::Value(value) => (value.to_integer(), value.to_integer()),
        ExprKind::Method(Method::Len, ..) => (0, integer.max()),
        ExprKind::Index(subject, _) if matches!(subject.ty, Type::Bytes | Type::Str) => (0, 255),
        _ => (integer.min(), integer.max()),
    })
}

/// Why `left op right` is always false, if it is.
fn explain_false_comparison(op: CompareOp, left: Expr, right: Expr) -> Option<String> {
    use ExprKind as K;
    let is_equality = op == CompareOp::Eq;
    for (this, other) in [(left, right), (right, left)] {
        let reason = match (this.kind, other.kind) {
            (K::Value(Value::Float(number)), _) if number.is_nan() && op != CompareOp::Ne => {
                "nothing compares with NaN; use `.is_nan()`"
            }
            (K::Struct(_), _) if is_equality => "structs compare by identity; compare their fields",
            (K::Variant(SOME, [value]), K::Variant(NONE, []))
                if is_equality && this.ty.as_option().is_some() && value.span == this.span =>
            {
                "this struct is not optional, so it is never `none`"
            }
            _ => continue,
        };
        return Some(reason.to_owned());
    }
    let (a, b) = (get_bounds(left)?, get_bounds(right)?);
    let is_false = match op {
        CompareOp::Eq => a.1 < b.0 || a.0 > b.1,
        CompareOp::Ne => false,
        CompareOp::Lt => a.0 >= b.1,
        CompareOp::Le => a.0 > b.1,
        CompareOp::Gt => a.1 <= b.0,
        CompareOp::Ge => a.1 < b.0,
    };
    // A comparison of two constants is a configuration switch.
    let (min, max) = [a, b].into_iter().find(|(min, max)| min < max)?;
    is_false.then(|| format!("the operand is always in {min}..={max}"))
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn warn(&mut self, warning: Problem) {
        if !self.is_in_library()
            && self.warnings.len() < limits::WARNINGS
            && self.mark_reported(&warning)
        {
            self.warnings.push(warning);
        }
    }

    pub(super) fn warn_of_unused_variables(&mut self) {
        for index in 0..self.body.variables.len() {
            let variable = &self.body.variables[index];
            if let Some(Name { text, span }) = variable.name
                && !variable.is_used
                && !text.starts_with('_')
            {
                let help = format!("if that is intended, name it `_{text}`");
                self.warn(Problem::new(span, format!("unused variable `{text}`")).help(help));
            }
        }
    }

    /// Warns of the code after the first of `statements` that does not finish, and returns whether
    /// there is such a statement.
    pub(super) fn check_reachability(
        &mut self,
        statements: &[Expr<'a>],
        tail: Option<Expr<'a>>,
    ) -> bool {
        let Some(index) = statements.iter().position(|it| it.ty == Type::Never) else {
            return false;
        };
        if let Some(next) = statements.get(index + 1).copied().or(tail) {
            let warning = Problem::new(next.span, "unreachable code");
            self.warn(warning.related(statements[index].span, "this never finishes"));
        }
        true
    }

    /// `checked` is the expression statement `written`.
    pub(super) fn warn_if_result_is_unused(&mut self, written: ast::Expr<'s>, checked: Expr<'a>) {
        use ast::ExprKind as A;
        let span = written.span;
        if checked.ty.as_result().is_some() {
            let help = "handle it with `?`, `match` or `.unwrap()`, or discard it with `let _ =`";
            return self.warn(Problem::new(span, "unused `Result`").help(help));
        }
        let (has_effect, help) = match written.kind {
            _ if !checked.ty.has_value() => return,
            A::Method(_, call) => (
                self.may_have_effect(call.name.text, checked),
                "this method returns a new value, and leaves its receiver unchanged",
            ),
            A::Compare(CompareOp::Eq, ..) => (false, "to assign, write `=`"),
            A::Call(_) | A::CallValue(..) | A::Try(_) | A::Logic(..) => return,
            A::Block(_) | A::If(..) | A::Match(..) | A::Loop(_) => return,
            _ => (false, "use it, or discard it with `let _ =`"),
        };
        if !has_effect {
            self.warn(Problem::new(span, "unused result").help(help));
        }
    }

    fn may_have_effect(&self, method_name: &str, call: Expr<'a>) -> bool {
        let (ExprKind::Method(_, _, arguments) | ExprKind::Call(_, arguments)) = call.kind else {
            return true;
        };
        let receiver = arguments[0].ty;
        let is_built_in = receiver.as_nominal().is_none()
            || receiver.as_option().is_some()
            || receiver.as_result().is_some();
        !is_built_in
            || EFFECTFUL_METHODS.contains(&method_name)
            || arguments.iter().any(|argument| matches!(argument.ty, Type::Function(_)))
    }

    pub(super) fn warn_if_always_false(&mut self, comparison: Expr<'a>) {
        // In a generic function, the comparison may matter for other type arguments.
        if let ExprKind::Compare(op, left, right) = comparison.kind
            && self.context.type_arguments.is_empty()
            && let Some(reason) = explain_false_comparison(op, left, right)
        {
            self.warn(
                Problem::new(comparison.span, "this comparison is always false").help(reason),
            );
        }
    }
}
