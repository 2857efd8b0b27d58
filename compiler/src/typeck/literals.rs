//! Number literals, which take their type from a suffix or from their context, and the constants of
//! the number types.

use super::checker::{Checked, Checker};
use super::tree::Expr;
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, FloatLiteral, IntLiteral, Statement, Suffix};

/// The name, and the value in `f32` and in `f64`.
const FLOAT_CONSTANTS: [(&str, f32, f64); 6] = [
    ("MIN", f32::MIN, f64::MIN),
    ("MAX", f32::MAX, f64::MAX),
    ("EPSILON", f32::EPSILON, f64::EPSILON),
    ("INFINITY", f32::INFINITY, f64::INFINITY),
    ("NAN", f32::NAN, f64::NAN),
    ("PI", std::f32::consts::PI, std::f64::consts::PI),
];

fn get_suffix_type(suffix: Suffix) -> Type<'static> {
    match suffix {
        Suffix::I8 => Type::I8,
        Suffix::I16 => Type::I16,
        Suffix::I32 => Type::I32,
        Suffix::I64 => Type::Int,
        Suffix::U8 => Type::U8,
        Suffix::U16 => Type::U16,
        Suffix::U32 => Type::U32,
        Suffix::U64 => Type::U64,
        Suffix::F32 => Type::F32,
        Suffix::F64 => Type::Float,
    }
}

pub fn infer_int_type<'a>(literal: IntLiteral, hint: Option<Type<'a>>) -> Type<'a> {
    literal.suffix.map(get_suffix_type).or(hint.filter(|ty| ty.is_integer())).unwrap_or(Type::Int)
}

/// Whether the value of `expr` consists of number literals with no suffix, so that only its context
/// can give it a type other than `int` or `float`.
pub fn is_untyped(expr: ast::Expr) -> bool {
    use ast::ExprKind as A;
    match expr.kind {
        A::Int(IntLiteral { suffix, .. }) | A::Float(FloatLiteral { suffix, .. }) => {
            suffix.is_none()
        }
        A::Negate(operand) | A::Not(operand) => is_untyped(operand),
        A::Arith(first, steps) => {
            is_untyped(first)
                && steps.iter().all(|step| step.op.is_shift() || is_untyped(step.operand))
        }
        A::Block(block) => is_untyped_block(&block),
        A::If(arms, Some(otherwise)) => {
            arms.iter().map(|(_, body)| body).chain([otherwise]).all(is_untyped_block)
        }
        A::Match(_, arms) => arms.iter().all(|arm| is_untyped(arm.body)),
        _ => false,
    }
}

/// Whether `expr` is untyped, or is a tuple, an array or a built-in variant with such a part.
fn has_untyped_part(expr: ast::Expr) -> bool {
    use ast::ExprKind as A;
    match expr.kind {
        A::Tuple(parts) | A::Array(parts) => parts.iter().copied().any(has_untyped_part),
        A::Call(ast::Call { path, arguments: [payload] }) => {
            path.as_name().is_some_and(|name| matches!(name.text, "Some" | "Ok" | "Err"))
                && has_untyped_part(payload)
        }
        _ => is_untyped(expr),
    }
}

pub fn is_untyped_block(block: &ast::Block) -> bool {
    matches!(block.statements, [.., Statement::Bare(tail)] if is_untyped(tail))
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn check_int_literal(
        &self,
        literal: IntLiteral,
        is_negated: bool,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let ty = infer_int_type(literal, hint);
        let integer = ty.as_integer().expect("the parser saw an integer suffix");
        let magnitude = i128::from(literal.magnitude);
        let value = if is_negated { -magnitude } else { magnitude };
        // An `int` in base 16, 8 or 2 may fill all 64 bits.
        if !integer.contains(value) && (literal.is_decimal || ty != Type::Int) {
            return Err(Problem::new(span, format!("{value} is out of range for `{ty}`"))
                .help(format!("the range of `{ty}` is {}..={}", integer.min(), integer.max()))
                .into());
        }
        Ok(self.literal(Value::from_integer(value, ty), ty, span))
    }

    pub(super) fn check_float_literal(
        &self,
        literal: FloatLiteral,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (value, ty) = match literal.suffix.map(get_suffix_type).or(hint) {
            Some(Type::F32) => (literal.single.into(), Type::F32),
            _ => (literal.double, Type::Float),
        };
        if !value.is_finite() {
            return Err(Problem::new(span, format!("this is too big for `{ty}`")).into());
        }
        Ok(self.literal(Value::Float(value), ty, span))
    }

    /// The constants of `ty`, such as `MAX`.
    pub(super) fn list_type_constants(&self, ty: Type<'a>) -> Vec<(&'static str, Value<'a>)> {
        match ty.as_integer() {
            Some(integer) => [("MIN", integer.min()), ("MAX", integer.max())]
                .map(|(name, value)| (name, Value::from_integer(value, ty)))
                .to_vec(),
            None if ty.is_float() => Vec::from(FLOAT_CONSTANTS.map(|(name, single, double)| {
                (name, Value::Float(if ty == Type::F32 { single.into() } else { double }))
            })),
            None => Vec::new(),
        }
    }

    pub(super) fn find_type_constant(
        &self,
        ty: Type<'a>,
        text: &str,
        span: Span,
    ) -> Option<Expr<'a>> {
        let (_, value) =
            self.list_type_constants(ty).into_iter().find(|&(name, _)| name == text)?;
        Some(self.literal(value, ty, span))
    }

    /// Infers two expressions that should have one type. Either gives its type to the other's
    /// literals. Their types may be partial.
    pub(super) fn infer_pair(
        &mut self,
        left: ast::Expr<'s>,
        right: ast::Expr<'s>,
    ) -> Checked<(Expr<'a>, Expr<'a>)> {
        if is_untyped(left) || has_untyped_part(left) && !has_untyped_part(right) {
            let right = self.infer_partial(right, None)?;
            return Ok((self.infer_partial(left, Some(right.ty))?, right));
        }
        let left = self.infer_partial(left, None)?;
        Ok((left, self.infer_partial(right, Some(left.ty))?))
    }
}
