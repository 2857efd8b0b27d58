//! The analysis for an editor: it runs the checker, and records what each name refers to.

mod completion;
mod recovery;
mod references;
mod symbols;
mod unchecked_functions;

use std::cell::OnceCell;
use std::mem;

use bumpalo::Bump;

use super::checker::Checker;
use super::observer::{Analysis, Observer, Query};
use crate::library;
use crate::source::Source;
use crate::syntax::ast;

/// As [`check`](super::check), but it goes on past every error. If it `is_muted`, it reports none.
pub fn analyse(
    modules: &[ast::Module],
    ambient: &ast::Script,
    source: &Source,
    query: Option<Query>,
    is_muted: bool,
) -> Analysis {
    let (syntax_arena, arena) = (Bump::new(), Bump::new());
    let scripts = Vec::from_iter(modules.iter().map(|it| (it.name, &it.script)));
    let library_scripts = Vec::from_iter(library::MODULES.iter().map(|_| OnceCell::new()));
    let mut checker = Checker::new(&library_scripts, &syntax_arena, &arena);
    checker.observer = Some(Box::new(Observer {
        source,
        query,
        analysis: Analysis::default(),
        globals: Vec::new(),
        expression_types: Default::default(),
        is_muted,
        is_recovering: false,
    }));
    let outcome = checker.check_bodies(&scripts, ambient);
    if matches!(checker.recover(outcome), Ok(Some(_))) && checker.problems.is_empty() {
        let outcome = checker.collect_nominals();
        _ = checker.recover(outcome);
    }
    checker.record_member_declarations();

    let (errors, mut warnings) =
        (mem::take(&mut checker.problems), mem::take(&mut checker.warnings));
    let has_errors = is_muted || !errors.is_empty();
    warnings.extend(checker.visit_unchecked_functions());
    // As in a compilation, since a statement with an error leaves its variables unused.
    warnings.retain(|_| !has_errors);
    Analysis { errors, warnings, ..mem::take(&mut checker.get_observer().analysis) }
}
