//! The table of the functions that `debug` generates for `{x:?}`.

use foldhash::HashMap;

use super::types::Type;
use crate::source::Span;
use crate::syntax::ast::FormatSpec;

/// The properties of a hole that printers are specialised for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Style {
    /// It applies to each number and `bool`.
    pub spec: FormatSpec,
    /// Whether the text is a trap's message, which must not need the Unicode tables.
    pub is_for_trap: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PrinterKey<'a> {
    pub ty: Type<'a>,
    pub style: Style,
    /// The types of the options that are present.
    pub option_types: [Option<Type<'a>>; 4],
}

#[derive(Default)]
pub(super) struct Printers<'a> {
    pub indexes: HashMap<PrinterKey<'a>, usize>,
    /// Those that have an index and no body yet, with the hole that first needed each.
    pub pending: Vec<(PrinterKey<'a>, Span)>,
    pub may_have_cycle: HashMap<Type<'a>, bool>,
}
