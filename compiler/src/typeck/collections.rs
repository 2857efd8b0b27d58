//! Building and reading arrays and maps.

use super::annotations::require_size;
use super::checker::{Checked, Checker};
use super::coercion::require_storable;
use super::tree::{Expr, ExprKind};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast;

fn element_hint(hint: Option<Type>) -> Option<Type> {
    if let Some(Type::Array(element)) = hint { Some(*element) } else { None }
}

/// The type of an array that holds `element`. It points into the node, and so takes no memory.
fn get_array_type(element: Expr) -> Type {
    Type::Array(&element.ty)
}

/// What is known of the type of a literal's elements, or of its keys or values.
struct Elements<'a> {
    /// The receiver's, which they must have.
    given: Option<Type<'a>>,
    /// What the receiver and the earlier ones say, which is a hint for the rest.
    hint: Type<'a>,
}

impl<'a> Elements<'a> {
    fn new(hint: Option<Type<'a>>) -> Self {
        Self { given: hint.filter(|ty| !ty.is_partial()), hint: hint.unwrap_or(Type::Unknown) }
    }
}

impl<'s, 'a> Checker<'s, 'a> {
    fn element(&mut self, element: ast::Expr<'s>, known: &mut Elements<'a>) -> Checked<Expr<'a>> {
        if let Some(ty) = known.given {
            return self.expect(element, ty);
        }
        let checked = self.infer_partial(element, Some(known.hint))?;
        if known.hint.is_partial() && checked.ty != Type::Never {
            known.hint =
                self.merge_types(known.hint, checked.ty, checked.span).unwrap_or(known.hint);
        }
        Ok(checked)
    }

    /// Gives one type to the `part` of each of a literal's `items`.
    fn unify<T>(
        &mut self,
        items: &mut [T],
        part: impl for<'t> Fn(&'t mut T) -> &'t mut Expr<'a>,
        known: Elements<'a>,
    ) -> Checked<Type<'a>> {
        if known.given.is_some() || items.is_empty() {
            return Ok(known.hint);
        }
        let ty = self.find_common_type(items.iter_mut().map(|item| *part(item)), None);
        self.coerce_all(items.iter_mut().map(&part), ty)?;
        require_storable(part(&mut items[0]))?;
        Ok(ty)
    }

    pub(super) fn array(
        &mut self,
        elements: &[ast::Expr<'s>],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let mut known = Elements::new(element_hint(hint));
        let checked = self.each(elements, |this, element| this.element(element, &mut known))?;
        let element = self.unify(checked, |element| element, known)?;
        let ty = match checked.first() {
            Some(first) => require_size(get_array_type(first), span)?,
            None => self.make_array(element, span)?,
        };
        Ok(self.node(ExprKind::Array(checked), ty, span))
    }

    pub(super) fn repeat(
        &mut self,
        element: ast::Expr<'s>,
        count: ast::Expr<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let mut known = Elements::new(element_hint(hint));
        let mut only = [self.element(element, &mut known)?];
        self.unify(&mut only, |element| element, known)?;
        let count = self.expect_index(count)?;
        let ty = require_size(get_array_type(only[0]), span)?;
        Ok(self.node(ExprKind::Repeat { element: only[0], count }, ty, span))
    }

    /// `entries` is empty only when `hint` is a map.
    pub(super) fn map(
        &mut self,
        entries: &[(ast::Expr<'s>, ast::Expr<'s>)],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let [mut keys, mut values] = match hint {
            Some(Type::Map(map)) => [Some(map.key), Some(map.value)].map(Elements::new),
            _ => [None, None].map(Elements::new),
        };
        let checked = self.each(entries, |this, (key, value)| {
            Ok((this.element(key, &mut keys)?, this.element(value, &mut values)?))
        })?;
        let key_span = checked.first().map_or(span, |(key, _)| key.span);
        let key = self.unify(checked, |(key, _)| key, keys)?;
        let value = self.unify(checked, |(_, value)| value, values)?;
        Ok(self.node(ExprKind::Map(checked), self.make_map(key, value, key_span)?, span))
    }

    pub(super) fn index(
        &mut self,
        subject: ast::Expr<'s>,
        index: ast::Expr<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let subject = self.infer(subject, None)?;
        let Some(ty) = subject.ty.element() else {
            let message = format!("cannot index into {}", subject.ty.quoted());
            return Err(Problem::new(subject.span, message).into());
        };
        let index = match subject.ty {
            Type::Map(map) => self.expect(index, map.key)?,
            _ => self.expect_index(index)?,
        };
        Ok(self.node(ExprKind::Index(subject, index), ty, span))
    }
}
