//! The errors and warnings of one file.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::position::{Location, Position, find_location, find_range};
use super::workspace::{Program, Workspace};
use crate::diagnostic::{Details, Problem};
use crate::source::Span;
use crate::typeck::observer::Analysis;

/// An error or a warning.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// Where it is shown in the file that was checked.
    pub range: Range<Position>,
    /// Whether it prevents compilation.
    pub is_error: bool,
    /// The message, then any notes and help on lines of their own.
    pub message: String,
    /// Other locations that explain it.
    pub related: Vec<(Location, String)>,
}

/// The result of [`Workspace::check`].
#[derive(Clone, Debug)]
pub struct Report {
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// The other files on which they depend.
    pub dependencies: Vec<PathBuf>,
}

impl Workspace {
    /// Type-checks the file at `path`. An error in a file that it depends on is shown in it too.
    pub fn check(&self, path: &Path) -> Report {
        let mut program = self.analyse(path, |_| None);
        let Analysis { errors, warnings, .. } = &mut program.analysis;
        let (errors, warnings) = (std::mem::take(errors), std::mem::take(warnings));
        let warnings =
            warnings.into_iter().filter(|it| it.span().is_some_and(|it| program.is_in_root(it)));
        let problems =
            errors.into_iter().map(|it| (it, true)).chain(warnings.map(|it| (it, false)));
        let mut diagnostics =
            Vec::from_iter(problems.map(|(problem, is_error)| program.convert(problem, is_error)));
        diagnostics.sort_by_key(|diagnostic| diagnostic.range.start);
        let externs_path = PathBuf::from(&*program.get_externs_file().name);
        Report { diagnostics, dependencies: [program.module_paths, vec![externs_path]].concat() }
    }
}

impl Program {
    fn is_in_root(&self, span: Span) -> bool {
        let root = self.get_root_file();
        (root.get_start()..=root.get_end()).contains(&span.start)
    }

    fn convert(&self, problem: Problem, is_error: bool) -> Diagnostic {
        let Details { mut message, span, label, file_name, mut related, notes, help } =
            problem.into_details();
        let file = span.map(|span| self.source.find_file(span));
        let file_name = file.map(|file| &*file.name).or(file_name.as_deref());
        let mut shown = span;
        let is_elsewhere = |&name: &&str| match span {
            Some(span) => !self.is_in_root(span),
            None => name != self.get_root_file().name,
        };
        if let Some(name) = file_name.filter(is_elsewhere) {
            // It is shown at the use that caused it, or else at the `mod` that loads its file.
            let module = file.map(|file| Span { start: file.get_start(), end: file.get_start() });
            let references = self.analysis.references.iter();
            let imports = references.filter(|it| it.declaration == module && module.is_some());
            let mut spans = related.iter().map(|&(span, _)| span).chain(imports.map(|it| it.span));
            shown = spans.find(|&span| self.is_in_root(span));
            related.extend(span.map(|span| (span, message.clone())));
            message =
                format!("{}: {message}", Path::new(name).file_name().unwrap_or_default().display());
        }
        let label = label.filter(|label| !message.contains(label));
        let details = label.into_iter().chain(notes).map(|text| format!("\nnote: {text}"));
        message.extend(details.chain(help.map(|text| format!("\nhelp: {text}"))));
        let related = related.into_iter();
        Diagnostic {
            range: shown.map(|span| find_range(&self.source, span)).unwrap_or_default(),
            is_error,
            message,
            related: related
                .filter_map(|(span, text)| Some((find_location(&self.source, span)?, text)))
                .collect(),
        }
    }
}
