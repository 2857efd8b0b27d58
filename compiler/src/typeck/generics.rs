//! Types with unknown parts: substitution, merging, and the inference of type arguments.

use super::checker::{Checked, Checker, Failure};
use super::tree::Expr;
use super::types::Type;
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;

/// The type arguments of one use of a generic declaration, while they are inferred.
pub struct Inference<'a> {
    /// What is written, or follows from the arguments so far.
    pub bound: Vec<Type<'a>>,
    /// What follows from the expected type. It applies where `bound` is unknown.
    expected: Vec<Type<'a>>,
}

impl<'a> Inference<'a> {
    pub fn new(parameter_count: usize) -> Self {
        Self::from_arguments(vec![Type::Unknown; parameter_count])
    }

    pub fn from_arguments(bound: Vec<Type<'a>>) -> Self {
        Self { expected: vec![Type::Unknown; bound.len()], bound }
    }
}

impl<'s, 'a> Checker<'s, 'a> {
    /// Replaces each [`Type::Parameter`] in `ty`.
    pub(super) fn substitute(
        &mut self,
        ty: Type<'a>,
        arguments: &[Type<'a>],
        span: Span,
    ) -> Checked<Type<'a>> {
        match ty {
            Type::Parameter(index) => Ok(arguments.get(index).copied().unwrap_or(ty)),
            Type::Unknown => Ok(ty),
            _ if !ty.is_partial() => Ok(ty),
            _ => {
                let parts = ty.parts().map(|part| self.substitute(part, arguments, span));
                let parts = parts.collect::<Checked<Vec<_>>>()?;
                self.rebuild_type(ty, &parts, span)
            }
        }
    }

    /// Replaces each [`Type::Unknown`] in `ty` with `()`, for a value whose type does not matter.
    pub(super) fn fill_unknown(&mut self, ty: Type<'a>, span: Span) -> Checked<Type<'a>> {
        match ty {
            Type::Unknown => Ok(Type::Unit),
            _ if !ty.is_partial() => Ok(ty),
            _ => {
                let parts = ty.parts().map(|part| self.fill_unknown(part, span));
                let parts = parts.collect::<Checked<Vec<_>>>()?;
                self.rebuild_type(ty, &parts, span)
            }
        }
    }

    /// `ty` with its unknown parts taken from `other`, if the two agree elsewhere.
    pub(super) fn merge_types(
        &mut self,
        ty: Type<'a>,
        other: Type<'a>,
        span: Span,
    ) -> Option<Type<'a>> {
        match (ty, other) {
            (Type::Unknown, known) | (known, Type::Unknown) => Some(known),
            _ if !ty.is_compatible_with(other) => None,
            _ if !ty.is_partial() => Some(ty),
            _ if !other.is_partial() => Some(other),
            _ => {
                let parts =
                    ty.parts().zip(other.parts()).map(|(a, b)| self.merge_types(a, b, span));
                let parts = parts.collect::<Option<Vec<_>>>()?;
                self.rebuild_type(ty, &parts, span).ok()
            }
        }
    }

    /// The narrowest type that holds the values of both.
    pub(super) fn join_types(&mut self, a: Type<'a>, b: Type<'a>, span: Span) -> Option<Type<'a>> {
        match (a, b) {
            _ if a == b => Some(a),
            (Type::Never, ty) | (ty, Type::Never) => Some(ty),
            (found @ Type::Struct(_), option) | (option, found @ Type::Struct(_))
                if let Some(payload) = option.as_option() =>
            {
                let payload = self.merge_types(payload, found, span)?;
                self.make_option(payload, span).ok()
            }
            _ => self.merge_types(a, b, span),
        }
    }

    /// Extends `arguments` with what `actual` says about the type parameters in `scheme`. A
    /// disagreement is ignored here, and reported when the expression is coerced.
    fn unify_into(
        &mut self,
        arguments: &mut [Type<'a>],
        scheme: Type<'a>,
        actual: Type<'a>,
        span: Span,
    ) {
        match (scheme, actual) {
            (_, Type::Never | Type::Unknown) => {}
            (Type::Parameter(index), _) => {
                let merged = self.merge_types(arguments[index], actual, span);
                arguments[index] = merged.unwrap_or(arguments[index]);
            }
            _ if !scheme.is_partial() => {}
            _ if scheme.has_constructor_of(actual) => {
                for (scheme, actual) in scheme.parts().zip(actual.parts()) {
                    self.unify_into(arguments, scheme, actual, span);
                }
            }
            (_, Type::Struct(_)) if let Some(payload) = scheme.as_option() => {
                self.unify_into(arguments, payload, actual, span);
            }
            (Type::Struct(_), _) if let Some(payload) = actual.as_option() => {
                self.unify_into(arguments, scheme, payload, span);
            }
            _ => {}
        }
    }

    /// Records that a value of type `actual` is given where the declaration has `scheme`.
    pub(super) fn bind_type(
        &mut self,
        inference: &mut Inference<'a>,
        scheme: Type<'a>,
        actual: Type<'a>,
        span: Span,
    ) {
        self.unify_into(&mut inference.bound, scheme, actual, span);
    }

    /// Records that the context expects `hint` of a result that the declaration has as `scheme`.
    pub(super) fn bind_hint(
        &mut self,
        inference: &mut Inference<'a>,
        scheme: Type<'a>,
        hint: Option<Type<'a>>,
        span: Span,
    ) {
        self.unify_into(&mut inference.expected, scheme, hint.unwrap_or(Type::Unknown), span);
    }

    /// The type arguments as far as they are known.
    pub(super) fn get_type_arguments(
        &mut self,
        inference: &Inference<'a>,
        span: Span,
    ) -> Vec<Type<'a>> {
        let pairs = inference.bound.iter().zip(&inference.expected);
        pairs.map(|(&bound, &hint)| self.merge_types(bound, hint, span).unwrap_or(bound)).collect()
    }

    /// Checks an argument or a field that the declaration has as `scheme`. The caller coerces the
    /// result once all the type arguments are known.
    pub(super) fn infer_argument(
        &mut self,
        inference: &mut Inference<'a>,
        scheme: Type<'a>,
        argument: ast::Expr<'s>,
    ) -> Checked<Expr<'a>> {
        if !scheme.is_partial() {
            return self.expect(argument, scheme);
        }
        let known = self.get_type_arguments(inference, argument.span);
        let hint = self.substitute(scheme, &known, argument.span)?;
        let checked = self.infer_partial(argument, Some(hint))?;
        self.bind_type(inference, scheme, checked.ty, argument.span);
        Ok(checked)
    }

    /// Counts one more specialisation of a declaration that has `size` bytes of source.
    pub(super) fn charge_specialisation(&mut self, size: usize, span: Span) -> Checked<()> {
        self.specialised_bytes += size;
        if self.specialised_bytes <= limits::SPECIALISED_BYTES {
            return Ok(());
        }
        let limit = limits::SPECIALISED_BYTES >> 20;
        let message = format!("specialised generic code is over the limit of {limit} MiB");
        Err(Failure::Fatal(Problem::new(span, message)))
    }
}
