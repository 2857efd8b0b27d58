//! What the checker tells the analysis for an editor. Without the `editor` feature, it is nothing.

use super::checker::Checker;
use super::items::{Item, Namespace};
use super::types::Type;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

/// What the checker has found out about a name.
#[cfg_attr(not(feature = "editor"), expect(dead_code))]
#[derive(Clone, Copy)]
pub enum Event<'a> {
    Item(Item),
    /// It is the innermost entry of that name in the scope.
    Local,
    /// It is the variable with this index, in a pattern.
    Binding(usize),
    /// It is the field that is declared here.
    Field(Span),
    /// It is the label that is declared here.
    Label(Span),
    /// It is a type parameter or `Self`.
    ContextType,
    /// It is an intrinsic method of this type.
    Intrinsic(Type<'a>),
    /// It is a constant of this built-in type.
    TypeConstant(Type<'a>),
    BuiltInFunction,

    /// It is looked up in a module or an enum, or else among the visible names.
    ItemLookup(Option<Item>, Namespace),
    /// It is looked up after this type and `::`.
    AssociatedLookup(Type<'a>),
    /// It is looked up after a value of this type and `.`.
    MemberLookup(Type<'a>),
    /// It is looked up among these fields.
    FieldLookup(&'a [(Name<'a>, Type<'a>)]),
    /// It is a lone name in a pattern of this type.
    PatternLookup(Type<'a>),
}

#[cfg(not(feature = "editor"))]
impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn observe(&mut self, _: Name<'s>, _: Event<'a>) {}

    pub(super) fn observe_invalid_let(&mut self, _: &ast::Let<'s>) {}

    pub(super) fn mute(&mut self) -> bool {
        false
    }

    pub(super) fn is_muted(&self) -> bool {
        false
    }
}

#[cfg(feature = "editor")]
impl<'s, 'a> Checker<'s, 'a> {
    #[inline]
    pub(super) fn is_observed(&self) -> bool {
        self.observer.is_some() && !self.is_in_library()
    }

    #[inline]
    pub(super) fn observe(&mut self, name: Name<'s>, event: Event<'a>) {
        if self.is_observed() {
            self.record_event(name, event);
        }
    }

    pub(super) fn observe_invalid_let(&mut self, declaration: &ast::Let<'s>) {
        if self.is_observed() {
            self.recover_let(declaration);
        }
    }

    /// In an analysis, stops reporting problems so that checking can go on, and returns `true`.
    pub(super) fn mute(&mut self) -> bool {
        self.observer.as_mut().map(|observer| observer.is_muted = true).is_some()
    }

    pub(super) fn is_muted(&self) -> bool {
        self.observer.as_ref().is_some_and(|observer| observer.is_muted)
    }
}
