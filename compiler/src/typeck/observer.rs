//! The state of an analysis for an editor, and its results.

use foldhash::{HashMap, HashSet};

use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::{Source, Span};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its concept")]
pub enum SymbolKind {
    Constant,
    Enum,
    Field,
    Function,
    Global,
    Keyword,
    Label,
    Local,
    Method,
    Module,
    Struct,
    Type,
    TypeParameter,
    Variant,
}

/// One occurrence of a name, which may be its declaration.
#[derive(Clone, Copy)]
pub struct Reference {
    pub span: Span,
    pub kind: SymbolKind,
    /// The name in its declaration, which identifies it. `None` if it is built in.
    pub declaration: Option<Span>,
}

/// A name that is valid at the cursor.
#[derive(Clone, Debug)]
pub struct Completion {
    /// The text to insert.
    pub label: String,
    /// What it stands for.
    pub kind: SymbolKind,
    /// The first line of its declaration, or nothing.
    pub detail: String,
}

/// What is shown of a name or an expression.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// Its declaration or its type, in Crowny.
    pub code: String,
    /// The `//` lines above its declaration.
    pub documentation: String,
}

/// What is asked about an offset.
#[derive(Clone, Copy)]
pub enum Query {
    Hover(u32),
    Completion(u32),
}

#[derive(Default)]
pub struct Analysis {
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// In the order of checking, which does not depend on how names are spelled. A span recurs for
    /// each specialisation, and for the two meanings of `x` in `S { x }`.
    pub references: Vec<Reference>,
    /// Names after `.` or `::` in expressions that could not be checked.
    pub unresolved_members: Vec<Span>,
    /// The declarations that the host binds by name.
    pub host_declarations: HashSet<Span>,
    pub hover: Option<(Span, Description)>,
    pub completions: Option<Vec<Completion>>,
}

pub struct Observer<'s, 'a> {
    pub source: &'s Source<'s>,
    pub query: Option<Query>,
    pub analysis: Analysis,
    /// The declaration of each global.
    pub globals: Vec<Span>,
    /// The type of each expression that has been checked, or `None` if it had an error.
    pub expression_types: HashMap<Span, Option<Type<'a>>>,
    /// Whether problems are discarded, as consequences of those already reported.
    pub is_muted: bool,
    /// Whether it is visiting what an error left unchecked.
    pub is_recovering: bool,
}
