//! Support for editors: [`format()`], and the queries of a language server on a [`Workspace`].

mod diagnostics;
mod format;
mod position;
mod queries;
mod rename;
mod workspace;

pub use diagnostics::{Diagnostic, Report};
pub use format::format;
pub use position::{Location, Position};
pub use rename::{Edit, RenameError};
pub use workspace::{EXTERNS_FILE_NAME, Workspace, list_externs_paths};

pub use crate::typeck::observer::{Completion, Description, SymbolKind};
