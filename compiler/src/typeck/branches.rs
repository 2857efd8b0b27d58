//! `if`, `match`, `return` and `?`.

use super::body::ResultState;
use super::checker::{Checked, Checker};
use super::literals::{is_untyped, is_untyped_block};
use super::tree::{Arm, ERR, Expr, ExprKind, NONE, OK, PatternKind, SOME};
use super::types::{Nominal, Type};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast;

impl<'s, 'a> Checker<'s, 'a> {
    /// Checks alternatives with `check`, which returns one and the type of its body. Each body is a
    /// hint for the later ones. `untyped` says which bodies are only literals.
    fn check_alternatives<T: Copy>(
        &mut self,
        untyped: impl Iterator<Item = bool> + Clone,
        mut hint: Option<Type<'a>>,
        mut check: impl FnMut(&mut Self, usize, Option<Type<'a>>) -> Checked<(T, Expr<'a>)>,
    ) -> Checked<&'a mut [(T, Expr<'a>)]> {
        // In `if c { 0 } else { x }`, the literal takes the type of `x`, so `x` is checked first.
        let first_typed = if hint.is_none() { untyped.clone().position(|it| !it) } else { None };
        let mut check_one = |this: &mut Self, index| {
            let (alternative, body) = check(this, index, hint)?;
            // Another body may be `none`, so a struct is no hint.
            if body.ty.has_value() && !matches!(body.ty, Type::Struct(_)) {
                let known = hint.unwrap_or(Type::Unknown);
                hint = this.merge_types(known, body.ty, body.span).or(hint);
            }
            Checked::Ok((alternative, body))
        };
        let early = first_typed.map(|index| check_one(self, index)).transpose()?;
        self.each(0..untyped.count(), |this, index| match early {
            Some(checked) if first_typed == Some(index) => Ok(checked),
            _ => check_one(this, index),
        })
    }

    pub(super) fn check_if(
        &mut self,
        arms: &[(ast::Expr<'s>, ast::Block<'s>)],
        otherwise: Option<&ast::Block<'s>>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let untyped = arms.iter().map(|(_, body)| body).chain(otherwise).map(is_untyped_block);
        let checked = self.check_alternatives(untyped, hint, |this, index, hint| {
            let Some((condition, body)) = arms.get(index) else {
                return Ok((None, this.check_block(otherwise.expect("the last body"), hint)?));
            };
            let mark = this.body.scope.enter();
            let condition = this.expect(condition, Type::Bool);
            let arm = condition.and_then(|test| Ok((Some(test), this.check_block(body, hint)?)));
            this.body.scope.leave(mark);
            arm
        })?;
        self.build_if_chain(checked, hint, span)
    }

    /// `arms` has each condition and its body. A last arm with no condition is the `else`.
    fn build_if_chain(
        &mut self,
        arms: &mut [(Option<Expr<'a>>, Expr<'a>)],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let has_else = matches!(arms, [.., (None, _)]);
        let bodies = arms.iter().map(|&(_, body)| body);
        let ty = if has_else { self.find_common_type(bodies, hint) } else { Type::Unit };
        // A receiver will ask for a missing `else`, which is the better message.
        let is_value_expected = hint.is_some_and(|hint| hint.has_value() && !hint.is_partial());
        if has_else || !is_value_expected {
            self.coerce_all(arms.iter_mut().map(|(_, body)| body), ty)?;
        }
        let otherwise = arms.last().filter(|_| has_else).map(|&(_, body)| body);
        let mut tested = self.new_list(arms.len() - usize::from(has_else));
        tested.extend(arms.iter().filter_map(|&(condition, body)| Some((condition?, body))));
        Ok(self.node(ExprKind::If(tested.into_bump_slice(), otherwise), ty, span))
    }

    /// The condition of an `if let` or a `while let`. The caller ends the scope of its variables.
    pub(super) fn check_let_condition(
        &mut self,
        pattern: ast::Pattern<'s>,
        value: ast::Expr<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let value = self.infer_storable(value, None)?;
        let pattern = self.declare_pattern(pattern, value.ty)?;
        Ok(self.node(ExprKind::Matches(value, pattern), Type::Bool, span))
    }

    pub(super) fn check_match(
        &mut self,
        scrutinee: ast::Expr<'s>,
        arms: &[ast::Arm<'s>],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let scrutinee = self.infer_storable(scrutinee, None)?;
        let untyped = arms.iter().map(|arm| is_untyped(arm.body));
        let checked = self.check_alternatives(untyped, hint, |this, index, hint| {
            let ast::Arm { pattern, guard, body } = arms[index];
            this.with_scope(|this| {
                let pattern = this.declare_pattern(pattern, scrutinee.ty)?;
                let guard = guard.map(|guard| this.expect(guard, Type::Bool)).transpose()?;
                Ok(((pattern, guard), this.infer_partial(body, hint)?))
            })
        })?;
        let ty = self.find_common_type(checked.iter().map(|&(_, body)| body), hint);
        let arms = self.each(&*checked, |this, &((pattern, guard), body)| {
            Ok(Arm { pattern, guard, body: this.coerce(body, ty)? })
        })?;
        self.require_exhaustive(scrutinee, arms)?;
        Ok(self.node(ExprKind::Match(scrutinee, arms), ty, span))
    }

    pub(super) fn check_return(
        &mut self,
        value: Option<ast::Expr<'s>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let value = match self.body.frame.result {
            ResultState::TopLevel => {
                return Err(Problem::new(span, "this `return` is not inside a function").into());
            }
            ResultState::Known(ty) => self.check_exit_value(value, Some(ty), span)?,
            ResultState::Inferred { ty, .. } => {
                let value = value.map(|value| self.infer_partial(value, Some(ty))).transpose()?;
                self.record_return(value.map_or(Type::Unit, |value| value.ty), span);
                value
            }
        };
        Ok(self.node(ExprKind::Return(value), Type::Never, span))
    }

    /// In a closure whose result is inferred, notes that it returns a value of type `found`. A
    /// disagreement is reported when the closure is checked again, with its result known.
    fn record_return(&mut self, found: Type<'a>, span: Span) {
        if let ResultState::Inferred { ty, .. } = self.body.frame.result {
            let joined = if found == Type::Never { None } else { self.join_types(ty, found, span) };
            self.body.frame.result =
                ResultState::Inferred { ty: joined.unwrap_or(ty), has_return: true };
        }
    }

    /// What a `break` or a `return` carries.
    pub(super) fn check_exit_value(
        &mut self,
        value: Option<ast::Expr<'s>>,
        ty: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Option<Expr<'a>>> {
        match (value, ty) {
            (Some(value), Some(ty)) => self.expect(value, ty).map(Some),
            (Some(value), None) => self.infer(value, None).map(Some),
            (None, Some(Type::Never)) => {
                Err(Problem::new(span, "this function is declared never to return").into())
            }
            (None, Some(ty)) if ty.has_value() => {
                Err(Problem::new(span, format!("expected `{ty}`, found no value")).into())
            }
            (None, _) => Ok(None),
        }
    }

    /// Expands `operand?` to a `match` that returns the `None` or the error.
    pub(super) fn check_try(
        &mut self,
        operand: ast::Expr<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (ResultState::Known(result) | ResultState::Inferred { ty: result, .. }) =
            self.body.frame.result
        else {
            return Err(Problem::new(span.last_byte(), "`?` is not inside a function")
                .help("at the top level, use `match`, `let ... else` or `.unwrap()`")
                .into());
        };
        let payload_hint = hint.unwrap_or(Type::Unknown);
        let operand_hint = match result.as_result() {
            Some((_, error)) => self.make_nominal(Nominal::RESULT, &[payload_hint, error], span)?,
            None => self.make_option(payload_hint, span)?,
        };
        let operand = self.infer_partial(operand, Some(operand_hint))?;
        // `Err(e)?` has no payload to infer, and fits beside a branch of any type.
        let failure = if operand.ty.as_option().is_some() { NONE } else { ERR };
        let diverges = matches!(operand.kind, ExprKind::Variant(index, _) if index == failure)
            && operand.ty.get_payload() == Some(Type::Unknown);
        let operand_type = self.fill_unknown(operand.ty, span)?;
        let operand = self.coerce(operand, operand_type)?;
        let expanded = self.expand_try(operand, result, span)?;
        if !diverges {
            return Ok(expanded);
        }
        let returned = self.node(operand.kind, result, span);
        Ok(self.node(ExprKind::Return(Some(returned)), Type::Never, span))
    }

    fn expand_try(&mut self, operand: Expr<'a>, result: Type<'a>, span: Span) -> Checked<Expr<'a>> {
        let (payload, error, success, failure) =
            match (operand.ty.as_option(), operand.ty.as_result()) {
                (Some(payload), _) => (payload, None, SOME, NONE),
                (_, Some((payload, error))) => (payload, Some(error), OK, ERR),
                _ => {
                    let message = format!("`?` does not apply to {}", operand.ty.quoted());
                    let problem = Problem::new(operand.span, message);
                    return Err(problem.help("it takes an `Option` or a `Result`").into());
                }
            };
        let returned = match error {
            Some(error) => self.make_nominal(Nominal::RESULT, &[Type::Unknown, error], span)?,
            None => self.make_option(Type::Unknown, span)?,
        };
        if !result.is_compatible_with(returned) {
            return Err(describe_try_mismatch(operand.ty, result, span.last_byte()).into());
        }
        self.record_return(returned, span);

        let (payload_pattern, value) = self.bind_temporary(payload, span);
        let (error_pattern, error) = error.map(|error| self.bind_temporary(error, span)).unzip();
        let fields = self.arena.alloc_slice_copy(error.as_slice());
        let returned = self.node(ExprKind::Variant(failure, fields), result, span);
        let exit = self.node(ExprKind::Return(Some(returned)), payload, span);
        let build_arm = |variant, fields: &[_], body| {
            let kind = PatternKind::Variant(variant, self.arena.alloc_slice_copy(fields));
            Arm { pattern: self.build_pattern(kind, operand.ty, span), guard: None, body }
        };
        let arms = [
            build_arm(success, &[payload_pattern], value),
            build_arm(failure, error_pattern.as_slice(), exit),
        ];
        Ok(self.node(ExprKind::Match(operand, self.arena.alloc(arms)), payload, span))
    }
}

#[cold]
fn describe_try_mismatch(operand: Type, result: Type, span: Span) -> Problem {
    let help = match (operand.as_result(), result.as_result()) {
        (Some(_), Some(_)) => "convert the error with `.map_err(..)`",
        (None, Some(_)) => "give it an error with `.ok_or(..)`",
        (Some(_), None) if result.as_option().is_some() => "drop the error with `.ok()`",
        (Some(_), None) => "return a `Result`, or use `match` or `.unwrap()`",
        (None, None) => "return an `Option`, or use `match` or `.unwrap()`",
    };
    let message = format!("`?` on `{operand}` in a function that returns {}", result.quoted());
    Problem::new(span, message).help(help)
}
