//! Making an expression fit the type that receives it, or saying why it does not.

use super::checker::{Checked, Checker};
use super::suggestions::UNWRAP_ADVICE;
use super::tree::{Arm, Expr, ExprKind, SOME};
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast;

impl<'s, 'a> Checker<'s, 'a> {
    #[inline]
    pub(super) fn coerce(&mut self, expr: Expr<'a>, target: Type<'a>) -> Checked<Expr<'a>> {
        if expr.ty == target { Ok(expr) } else { self.convert(expr, target) }
    }

    fn convert(&mut self, expr: Expr<'a>, target: Type<'a>) -> Checked<Expr<'a>> {
        let span = expr.span;
        let is_similar = expr.ty.has_constructor_of(target);
        let kind = match (expr.kind, target) {
            (kind, _) if expr.ty == Type::Never => kind,
            // Going inside puts the caret, and the line of a trap, on the value itself.
            (ExprKind::Block(statements, Some(tail)), _) => {
                ExprKind::Block(statements, Some(self.coerce(tail, target)?))
            }
            (ExprKind::If(arms, Some(otherwise)), _) => {
                let arms =
                    self.each(arms, |this, &(test, body)| Ok((test, this.coerce(body, target)?)))?;
                ExprKind::If(arms, Some(self.coerce(otherwise, target)?))
            }
            (ExprKind::Match(scrutinee, arms), _) if !is_expanded_try(arms, span) => {
                let coerce_arm = |this: &mut Self, &arm: &Arm<'a>| {
                    Ok(Arm { body: this.coerce(arm.body, target)?, ..arm })
                };
                ExprKind::Match(scrutinee, self.each(arms, coerce_arm)?)
            }
            // An expression that does not finish has taken the type of its context.
            (kind, _)
                if expr.ty.is_partial()
                    && expr.ty.is_compatible_with(target)
                    && !is_literal(kind) =>
            {
                kind
            }
            (ExprKind::Block([], None), Type::Map(_)) => ExprKind::Map(&[]),
            (ExprKind::Tuple(elements), Type::Tuple(tuple)) if is_similar => {
                let pairs = elements.iter().zip(tuple.elements);
                ExprKind::Tuple(self.each(pairs, |this, (element, &ty)| this.coerce(element, ty))?)
            }
            (ExprKind::Variant(index, fields), _)
                if is_similar && (expr.ty.is_partial() || !fields.is_empty()) =>
            {
                return self.build_variant(target, index, fields, span);
            }
            (kind, _) if is_similar && expr.ty.is_partial() && is_literal(kind) => {
                self.complete_literal(kind, target, span)?
            }
            _ if let Some(payload) = target.as_optional_struct()
                && expr.ty.is_compatible_with(payload) =>
            {
                return self.build_variant(target, SOME, &[expr], span);
            }
            _ if expr.ty.as_optional_struct() == Some(target) => ExprKind::Unwrap(expr),
            _ => return Err(describe_mismatch(expr, target).into()),
        };
        Ok(self.node(kind, target, span))
    }

    /// Gives a struct, an array or a map literal whose type was partial the type `target`.
    fn complete_literal(
        &mut self,
        kind: ExprKind<'a>,
        target: Type<'a>,
        span: Span,
    ) -> Checked<ExprKind<'a>> {
        Ok(match (kind, target) {
            (ExprKind::Struct(fields), _) => {
                ExprKind::Struct(self.coerce_fields(target, 0, fields, span)?)
            }
            (ExprKind::Array(elements), Type::Array(&ty)) => {
                ExprKind::Array(self.each(elements, |this, element| this.coerce(element, ty))?)
            }
            (ExprKind::Repeat { element, count }, Type::Array(&ty)) => {
                ExprKind::Repeat { element: self.coerce(element, ty)?, count }
            }
            (ExprKind::Map(entries), Type::Map(map)) => {
                ExprKind::Map(self.each(entries, |this, &(key, value)| {
                    Ok((this.coerce(key, map.key)?, this.coerce(value, map.value)?))
                })?)
            }
            _ => unreachable!("`convert` has handled tuples and variants"),
        })
    }

    /// Coerces the right operand of an arithmetic operator to the type of the `left` one.
    #[inline]
    pub(super) fn coerce_operand(&mut self, left: Expr<'a>, right: Expr<'a>) -> Checked<Expr<'a>> {
        if left.ty == right.ty || !is_widening(left.ty, right.ty) {
            return self.coerce(right, left.ty);
        }
        // Converting `right` would lose part of its value.
        let help = match left.kind {
            ExprKind::Value(Value::Int(n)) if right.ty.is_float() => {
                format!("write `{n}.0` for the other operand")
            }
            _ => format!(
                "nothing converts silently; convert the other operand with `as {}`",
                right.ty
            ),
        };
        Err(describe_mismatch(right, left.ty).help(help).into())
    }

    /// Refuses an expression whose type has unknown parts.
    #[inline]
    pub(super) fn require_complete(&self, expr: Expr<'a>) -> Checked<Expr<'a>> {
        if expr.ty.is_partial() { Err(describe_partial(expr).into()) } else { Ok(expr) }
    }

    /// Checks an expression from which a variable or a pattern takes its type.
    pub(super) fn infer_storable(
        &mut self,
        expr: ast::Expr<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        let checked = self.infer(expr, hint)?;
        require_storable(checked).map(|()| checked)
    }

    /// The one type to give expressions that stand for one another, such as the arms of an `if`.
    pub(super) fn find_common_type(
        &mut self,
        exprs: impl IntoIterator<Item = Expr<'a>>,
        hint: Option<Type<'a>>,
    ) -> Type<'a> {
        let join =
            |common, expr: Expr<'a>| self.join_types(common, expr.ty, expr.span).ok_or(common);
        // If they disagree, the hint or else the earlier ones decide which is at fault.
        let complete_hint = hint.filter(|ty| !ty.is_partial());
        exprs
            .into_iter()
            .try_fold(Type::Never, join)
            .unwrap_or_else(|earlier| complete_hint.unwrap_or(earlier))
    }

    /// Checks an integer of any type.
    pub(super) fn expect_integer(&mut self, expr: ast::Expr<'s>) -> Checked<Expr<'a>> {
        let checked = self.infer(expr, None)?;
        if checked.ty.is_integer() { Ok(checked) } else { self.coerce(checked, Type::Int) }
    }

    /// Checks an index, a length or a count, which may have any integer type, and converts it to
    /// `int`. A `u64` that does not fit becomes negative, and so remains out of range.
    pub(super) fn expect_index(&mut self, expr: ast::Expr<'s>) -> Checked<Expr<'a>> {
        let checked = self.expect_integer(expr)?;
        Ok(match checked.ty {
            Type::Int => checked,
            _ => self.node(ExprKind::Cast(checked), Type::Int, checked.span),
        })
    }

    pub(super) fn coerce_all<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr<'a>>,
        target: Type<'a>,
    ) -> Checked<()>
    where
        'a: 'e,
    {
        exprs
            .into_iter()
            .try_for_each(|expr| self.coerce(expr, target).map(|fitted| *expr = fitted))
    }
}

fn is_literal(kind: ExprKind) -> bool {
    use ExprKind as K;
    matches!(
        kind,
        K::Tuple(_) | K::Variant(..) | K::Struct(_) | K::Array(_) | K::Repeat { .. } | K::Map(_)
    )
}

/// Whether the `match` at `span` is the expansion of a `?`, whose arms all have that span.
fn is_expanded_try(arms: &[Arm], span: Span) -> bool {
    arms.first().is_some_and(|arm| arm.pattern.span == span)
}

/// Whether a script that mixes the two number types should compute in `to`: either `to` holds every
/// value of `from`, or it is a float and `from` an integer.
fn is_widening(from: Type, to: Type) -> bool {
    match (from.as_integer(), to.as_integer()) {
        (Some(from), Some(to)) => to.contains(from.min()) && to.contains(from.max()),
        (Some(_), None) => to.is_float(),
        _ => (from, to) == (Type::F32, Type::Float),
    }
}

/// Whether `as` converts `from` to `to`.
pub fn is_castable(from: Type, to: Type) -> bool {
    match (from, to) {
        (Type::Bool | Type::Char, _) => to.is_integer() || to == from,
        (Type::U8, Type::Char) => true,
        (Type::Enum(nominal), _) => nominal.is_unit_only && to.is_integer(),
        _ => from.is_number() && to.is_number(),
    }
}

/// Rejects what a variable or an element cannot take its type from.
pub fn require_storable(expr: Expr) -> Checked<()> {
    let problem = match (expr.ty, expr.kind) {
        (Type::Unit, ExprKind::Block([], None)) => {
            describe_untyped("{}", "let counts: {str: int} = {};", expr.span)
        }
        (Type::Never, _) => Problem::new(expr.span, "this has no value to store"),
        _ => return Ok(()),
    };
    Err(problem.into())
}

fn describe_untyped(literal: &str, example: &str, span: Span) -> Problem {
    Problem::new(span, format!("the type of this `{literal}` is not known"))
        .help(format!("annotate it, as in `{example}`"))
}

#[cold]
fn describe_partial(expr: Expr) -> Problem {
    match expr.ty {
        Type::Array(Type::Unknown) => describe_untyped("[]", "let items: [int] = [];", expr.span),
        ty if ty.as_option() == Some(Type::Unknown) => {
            describe_untyped("none", "let best: int? = none;", expr.span)
        }
        ty => Problem::new(expr.span, format!("the type of this is only known to be `{ty}`"))
            .help("annotate the variable that receives it"),
    }
}

/// Advice for a value of type `found` where `target` is expected, if `as` converts it.
fn suggest_cast(found: Type, target: Type) -> String {
    let loss = match (found.is_float(), target.as_integer()) {
        _ if is_widening(found, target) || !found.is_number() || !target.is_number() => {
            return format!("nothing converts silently; write `as {target}`");
        }
        (true, Some(_)) => "drops the fraction".to_owned(),
        (_, Some(integer)) => {
            format!("changes a value outside {}..={}", integer.min(), integer.max())
        }
        (_, None) => "rounds it".to_owned(),
    };
    format!("nothing converts silently, and a cast to `{target}` {loss}")
}

#[cold]
fn describe_mismatch(expr: Expr, target: Type) -> Problem {
    let message = format!("expected {}, found {}", target.quoted(), expr.ty.quoted());
    if target == Type::Never {
        return Problem::new(expr.span.last_byte(), "this function is declared never to return");
    }
    let at = |span| Problem::new(span, &message).label(format!("expected {}", target.quoted()));
    let problem = at(expr.span);
    match (expr.kind, expr.ty, target) {
        (ExprKind::Block(statements, None), ..) => match statements.last() {
            Some(last) if last.ty == target => at(last.span).help("remove the `;` after it"),
            _ => at(expr.span.last_byte()).or_help(
                matches!(target.as_result(), Some((Type::Unit, _)))
                    .then_some("end it with `Ok(())`"),
            ),
        },
        (ExprKind::If(_, None), ..) => problem.help("an `if` needs an `else` to have a value"),
        (ExprKind::Assign { .. }, _, Type::Bool) => problem.help("to compare, write `==`"),
        (ExprKind::Value(Value::Int(n)), Type::Int, _) if target.is_float() => {
            problem.help(format!("write `{n}.0`"))
        }
        (ExprKind::Compare(..), _, Type::Int) => {
            problem.help("to sort, write `a.cmp(b)`; to count, `as int` gives 0 or 1")
        }
        (_, found, _) if is_castable(found, target) => problem.help(suggest_cast(found, target)),
        (_, found, Type::Bool) if found.is_integer() => problem.help("compare it, as in `x != 0`"),
        (_, found, Type::Bool) if found.as_option().is_some() => {
            problem.help("test it, as in `x.is_some()`")
        }
        (_, found, _) if target.as_option() == Some(found) => problem.help("wrap it in `Some(..)`"),
        (_, found, _) if target.as_result().is_some_and(|(payload, _)| payload == found) => {
            problem.help("wrap it in `Ok(..)`")
        }
        (_, found, _) if found.get_payload() == Some(target) => problem.help(UNWRAP_ADVICE),
        (_, found, Type::Str) if found.is_scalar() => problem.help("format it, as in `f\"{x}\"`"),
        (_, found, _) if found.as_option() == Some(Type::Unknown) && target.has_value() => {
            problem.help(format!("only `{target}?` can be `none`"))
        }
        (_, _, Type::Unit) => {
            problem.help("drop the value with a `;`, or declare the function's result with `->`")
        }
        _ => problem,
    }
}
