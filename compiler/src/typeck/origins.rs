//! Relates a problem in a generic or a library function to the use that caused it.

use super::checker::Checker;
use super::declarations::{FunctionDeclaration, Origin, Scheme};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;

impl Checker<'_, '_> {
    /// `span`, or inside the library, the call in the script that led there.
    pub(super) fn get_script_span(&self, span: Span) -> Span {
        if self.is_in_library() {
            self.body.origin.map_or(Span::default(), |it| it.span)
        } else {
            span
        }
    }

    /// Adds the use that caused the current body to be checked. A problem in the library moves there.
    pub(super) fn add_origin(&mut self, problem: Problem) -> Problem {
        let problem = self.add_last_use(problem);
        match self.body.origin {
            Some(Origin { span, root_span, .. }) if root_span != span => {
                problem.related(root_span, "the specialisation starts here")
            }
            _ => problem,
        }
    }

    fn add_last_use(&mut self, problem: Problem) -> Problem {
        let Some(Origin { span, declaration, type_arguments, .. }) = self.body.origin else {
            return problem;
        };
        let FunctionDeclaration { syntax, context, .. } = self.functions[declaration];
        let text = syntax.name.text;
        let pairs = context.list_type_parameters().zip(type_arguments);
        let bindings =
            Vec::from_iter(pairs.map(|(name, ty)| format!("{} = {ty}", name.text))).join(", ");
        if !self.is_in_library() {
            return problem.related(span, format!("`{text}` is used here with `{bindings}`"));
        }
        if self.is_aborted {
            return Problem::new(span, problem.message());
        }
        let subject = match self.specialise_scheme(declaration, type_arguments, span) {
            Ok(Scheme { parameters: [first, ..], .. }) if first.parts().count() > 0 => {
                first.to_string()
            }
            _ => Vec::from_iter(type_arguments.iter().map(Type::to_string)).join(", "),
        };
        Problem::new(span, format!("`{text}` is not available for `{subject}`"))
            .label(problem.message())
    }
}
