//! Operators, casts and format strings.

use super::checker::{Checked, Checker};
use super::coercion::is_castable;
use super::literals::{infer_int_type, is_untyped};
use super::suggestions::UNWRAP_ADVICE;
use super::tree::{Expr, ExprKind};
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, ArithOp, CompareOp, FormatSpec, LogicOp, Notation, Piece, Step};

pub fn require_operator(op: ArithOp, operand: Expr) -> Checked<()> {
    use ArithOp::{Add, And, Div, Mul, Or, Rem, Sub, Xor};
    match (operand.ty, op) {
        (ty, _) if ty.is_integer() => Ok(()),
        (Type::Float | Type::F32, Add | Sub | Mul | Div | Rem)
        | (Type::Bool, And | Or | Xor)
        | (Type::Str, Add) => Ok(()),
        _ => Err(not_defined(op.spelling(), operand).into()),
    }
}

#[cold]
fn not_defined(operator: &str, operand: Expr) -> Problem {
    Problem::new(operand.span, format!("`{operator}` does not apply to {}", operand.ty.quoted()))
        .or_help(operand.ty.get_payload().map(|_| UNWRAP_ADVICE))
}

pub fn require_printable(expr: Expr) -> Checked<()> {
    if expr.ty.is_plain() {
        return Ok(());
    }
    let message = format!("expected a number, `bool`, `char` or `str`, found {}", expr.ty.quoted());
    let help = expr.ty.has_value().then_some("`f\"{x:?}\"` formats a value of any type");
    Err(Problem::new(expr.span, message).label("cannot be written as text").or_help(help).into())
}

fn require_format(spec: &FormatSpec, value: Expr) -> Checked<()> {
    require_printable(value)?;
    let fits = match value.ty {
        Type::Float | Type::F32 => spec.radix.is_none(),
        _ if spec.notation.is_some() => false,
        ty if ty.is_integer() => spec.precision.is_none(),
        _ => spec.radix.is_none() && spec.precision.is_none() && !spec.zeros && !spec.plus,
    };
    let message = || format!("this format does not apply to `{}`", value.ty);
    if fits { Ok(()) } else { Err(Problem::new(value.span, message()).into()) }
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn negate(
        &mut self,
        operand: ast::Expr<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        // The sign belongs to the literal, or `-128i8` would be out of range.
        if let ast::ExprKind::Int(literal) = operand.kind
            && (literal.is_decimal || literal.magnitude <= i64::MAX as u64)
            && infer_int_type(literal, hint).is_signed()
        {
            return self.check_int_literal(literal, true, hint, span);
        }
        let operand = self.infer(operand, hint)?;
        if !operand.ty.is_signed() {
            return Err(not_defined("-", operand).into());
        }
        Ok(match operand.kind {
            ExprKind::Value(Value::Float(value)) if !value.is_nan() => {
                self.literal(Value::Float(-value), operand.ty, span)
            }
            _ => self.node(ExprKind::Negate(operand), operand.ty, span),
        })
    }

    pub(super) fn not(
        &mut self,
        operand: ast::Expr<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let operand = self.infer(operand, hint)?;
        if !operand.ty.is_integer() && operand.ty != Type::Bool {
            return Err(not_defined("!", operand).into());
        }
        Ok(self.node(ExprKind::Not(operand), operand.ty, span))
    }

    pub(super) fn cast(
        &mut self,
        operand: ast::Expr<'s>,
        ty: ast::Type<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let ty = self.resolve(ty)?;
        // As in Rust, `65 as char` and `18446744073709551615 as u64` are valid.
        let hint = match (operand.kind, ty) {
            (ast::ExprKind::Int(_), Type::Char) => Some(Type::U8),
            (ast::ExprKind::Int(_), Type::U64) => Some(ty),
            _ => None,
        };
        let operand = self.infer(operand, hint)?;
        let help = match (operand.ty, ty) {
            (from @ Type::Enum(_), _) if is_castable(from, ty) => {
                let discriminant = self.node(ExprKind::Cast(operand), Type::Int, span);
                return Ok(self.build_cast(discriminant, ty));
            }
            (from, _) if is_castable(from, ty) => {
                return Ok(self.node(ExprKind::Cast(operand), ty, span));
            }
            (from, Type::Bool) if from.is_integer() => "compare it, as in `x != 0`",
            (Type::Bool | Type::Char, Type::Float | Type::F32) => "convert it to an integer first",
            (Type::Str, _) if ty.is_number() => "use `.parse_int()` or `.parse_float()`",
            (Type::Enum(_), _) => {
                "only an enum whose variants have no fields converts to an integer"
            }
            (_, Type::Enum(_)) => "use a `match` that gives the variant for each number",
            (_, Type::Char) => "only a `u8` converts to `char`; use `char::from_u32`",
            (from, Type::Str) if from.is_scalar() => "format it, as in `f\"{x}\"`",
            _ => "`as` converts between numbers, and from `bool` or `char` to an integer",
        };
        let message = format!("cannot convert {} to `{ty}`", operand.ty.quoted());
        Err(Problem::new(span, message).help(help).into())
    }

    pub(super) fn arithmetic(
        &mut self,
        first: ast::Expr<'s>,
        steps: &[Step<ast::Expr<'s>>],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        // In `1 + 2 + x`, the literals take the type of `x`, so `x` is checked first.
        let mut typed_operand = None;
        if is_untyped(first)
            && let Some(step) = steps.iter().find(|it| !it.op.is_shift() && !is_untyped(it.operand))
        {
            typed_operand = Some((step.op_span, self.infer(step.operand, hint)?));
        }
        let hint = typed_operand.map(|(_, checked)| checked.ty).or(hint);
        let first = self.infer(first, hint.filter(|ty| ty.is_number()))?;
        let ty = first.ty;
        let steps = self.each(steps, |this, &Step { op, op_span, operand }| {
            require_operator(op, first)?;
            let operand = match typed_operand {
                Some((span, checked)) if span.start == op_span.start => {
                    this.coerce_operand(first, checked)?
                }
                _ if op.is_shift() => this.expect_index(operand)?,
                _ => {
                    let checked = this.infer_partial(operand, Some(ty))?;
                    this.coerce_operand(first, checked)?
                }
            };
            Ok(Step { op, op_span, operand })
        })?;
        let kind = if ty == Type::Str {
            let mut pieces = self.new_list(1 + steps.len());
            let operands = [first].into_iter().chain(steps.iter().map(|step| step.operand));
            pieces.extend(operands.map(|operand| (operand, FormatSpec::default())));
            ExprKind::Join(pieces.into_bump_slice())
        } else {
            ExprKind::Arith(first, steps)
        };
        Ok(self.node(kind, ty, span))
    }

    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        left: ast::Expr<'s>,
        right: ast::Expr<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (left, right) = self.check_comparable_pair(left, right)?;
        if !left.ty.is_ordered() && !matches!(op, CompareOp::Eq | CompareOp::Ne) {
            return Err(Problem::new(span, format!("`{}` has no order", left.ty))
                .help("numbers, `bool`, `char`, `str` and tuples of them have one")
                .into());
        }
        let comparison = self.node(ExprKind::Compare(op, left, right), Type::Bool, span);
        self.warn_if_always_false(comparison);
        Ok(comparison)
    }

    /// Checks two expressions, and gives them one type.
    pub(super) fn check_comparable_pair(
        &mut self,
        left: ast::Expr<'s>,
        right: ast::Expr<'s>,
    ) -> Checked<(Expr<'a>, Expr<'a>)> {
        let (left, right) = self.infer_pair(left, right)?;
        let ty = self.join_types(left.ty, right.ty, left.span).unwrap_or(left.ty);
        if ty == Type::Never {
            return Err(Problem::new(left.span, "this has no value to compare").into());
        }
        let ty = self.fill_unknown(ty, left.span)?;
        let left = self.coerce(left, ty)?;
        Ok((left, self.coerce_operand(left, right)?))
    }

    pub(super) fn logic(
        &mut self,
        op: LogicOp,
        operands: &[ast::Expr<'s>],
        span: Span,
    ) -> Checked<Expr<'a>> {
        let operands = self.each(operands, |this, operand| this.expect(operand, Type::Bool))?;
        Ok(self.node(ExprKind::Logic(op, operands), Type::Bool, span))
    }

    pub(super) fn format_string(&mut self, pieces: &[Piece<'s>], span: Span) -> Checked<Expr<'a>> {
        let checked = self.each(pieces, |this, piece| match *piece {
            Piece::Text(text) => Ok((this.text_literal(text, span), FormatSpec::default())),
            Piece::Hole(ref hole) => this.check_hole(hole),
        })?;
        Ok(self.node(ExprKind::Join(checked), Type::Str, span))
    }

    fn check_hole(&mut self, hole: &ast::Hole<'s>) -> Checked<(Expr<'a>, FormatSpec)> {
        let value = self.infer(hole.value, None)?;
        let [width, precision] =
            [hole.width, hole.precision].map(|it| it.map(|it| self.expect_index(it)).transpose());
        let variables = [width?, precision?];
        if hole.spec.notation != Some(Notation::Debug) {
            let precision = hole.spec.precision.or(hole.precision.map(|_| 0));
            require_format(&FormatSpec { precision, ..hole.spec }, value)?;
        }
        self.expand_hole(value, hole.spec, variables)
    }

    /// Checks a `str`, or a `char`, which it converts to a `str`.
    pub(super) fn expect_text(&mut self, expr: ast::Expr<'s>) -> Checked<Expr<'a>> {
        if let ast::ExprKind::Char(character) = expr.kind {
            return Ok(self.text_literal(character.encode_utf8(&mut [0; 4]), expr.span));
        }
        let checked = self.infer(expr, Some(Type::Str))?;
        if checked.ty == Type::Char {
            Ok(self.build_text(checked))
        } else {
            self.coerce(checked, Type::Str)
        }
    }
}
