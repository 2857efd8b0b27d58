//! Assignments, and the places that they can change.

use super::checker::{Checked, Checker};
use super::events::Event;
use super::items::{Item, Namespace};
use super::operators::require_operator;
use super::scope::Resolution;
use super::tree::{Expr, ExprKind};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, ArithOp, Name};

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn check_assignment(
        &mut self,
        place: ast::Expr<'s>,
        op: Option<ArithOp>,
        value: ast::Expr<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let place = self.check_place(place)?;
        op.map_or(Ok(()), |op| require_operator(op, place))?;
        let value = match op {
            Some(op) if op.is_shift() => self.expect_index(value)?,
            Some(_) if place.ty == Type::Str => self.expect_text(value)?,
            _ => self.expect(value, place.ty)?,
        };
        if let ExprKind::Tuple(_) = place.kind {
            let mut statements = Vec::new();
            let value = self.store_temporary(value, &mut statements);
            self.assign_elements(place, value, &mut statements);
            return Ok(self.build_statements(&statements, span));
        }
        Ok(self.node(ExprKind::Assign { place, op, value }, Type::Unit, span))
    }

    /// Expands `(a, b) = value` to an assignment for each element.
    fn assign_elements(
        &mut self,
        place: Expr<'a>,
        value: Expr<'a>,
        statements: &mut Vec<Expr<'a>>,
    ) {
        let ExprKind::Tuple(places) = place.kind else {
            return statements.push(self.node(
                ExprKind::Assign { place, op: None, value },
                Type::Unit,
                place.span,
            ));
        };
        for (index, place) in places.iter().enumerate() {
            let element = self.node(ExprKind::TupleField(value, index), place.ty, place.span);
            self.assign_elements(place, element, statements);
        }
    }

    fn check_place(&mut self, written: ast::Expr<'s>) -> Checked<Expr<'a>> {
        let place = match written.kind {
            // An assignment is not a use of its variable.
            ast::ExprKind::Name(name)
                if let Some(Resolution::Variable(variable)) =
                    self.body.scope.get(name.text).map(|it| it.resolution) =>
            {
                self.observe(name, Event::Local);
                let ty = self.body.variables[variable].local.ty;
                let local = self.body.get_local(variable);
                self.node(ExprKind::Local(local), ty, written.span)
            }
            _ => self.infer(written, None)?,
        };
        self.require_assignable(written, place)?;
        Ok(place)
    }

    /// Records that the variable that holds `place`, if there is one, is assigned to.
    pub(super) fn mark_assigned(&mut self, place: Expr<'a>) {
        if let ExprKind::Local(local) = place.kind {
            self.body.get_variable_mut(local).local.mutable = true;
        }
    }

    fn require_assignable(
        &mut self,
        written: ast::Expr<'s>,
        place: Expr<'a>,
    ) -> Result<(), Problem> {
        let refuse = |message: &str| Problem::new(place.span, message);
        match (written.kind, place.kind) {
            (_, ExprKind::Local(local))
                if self.body.get_variable_mut(local).is_declared_mutable =>
            {
                self.mark_assigned(place);
                Ok(())
            }
            (_, ExprKind::Global(index)) if self.globals[index].mutable => Ok(()),
            (_, ExprKind::Global(index)) => {
                Err(describe_immutable(self.globals[index].name, place.span))
            }
            (ast::ExprKind::Name(name), _)
                if let Some(problem) = self.describe_immutable_name(name) =>
            {
                Err(problem)
            }
            (ast::ExprKind::TupleField(subject, ..), ExprKind::TupleField(checked, _)) => {
                self.require_assignable(subject, checked)
            }
            (ast::ExprKind::Tuple(elements), ExprKind::Tuple(places)) => elements
                .iter()
                .zip(places)
                .try_for_each(|(element, place)| self.require_assignable(element, place)),
            (_, ExprKind::Index(subject, _)) if subject.ty == Type::Str => {
                Err(refuse("a `str` cannot be changed").help("`.to_bytes()` makes a copy that can"))
            }
            (_, ExprKind::Index(..) | ExprKind::Field(..)) => Ok(()),
            _ => Err(refuse("only a variable, a field or an element can be assigned to")),
        }
    }

    fn describe_immutable_name(&self, Name { text, span }: Name) -> Option<Problem> {
        let (declared, is_constant) = match self.body.scope.get(text) {
            Some(entry) => (entry.declared, matches!(entry.resolution, Resolution::Constant(_))),
            None => {
                let entry = self.find_visible(Namespace::Value, text)?;
                matches!(entry.item, Item::Constant(_)).then_some((entry.declared, true))?
            }
        };
        let problem = describe_immutable(Name { text, span: declared }, span);
        Some(if is_constant { problem.help("declare it with `let mut`") } else { problem })
    }
}

fn describe_immutable(Name { text, span: declared }: Name, span: Span) -> Problem {
    Problem::new(span, format!("cannot assign to `{text}`, which is not `mut`"))
        .related(declared, "declared here")
        .help(format!("declare it as `mut {text}`"))
}
