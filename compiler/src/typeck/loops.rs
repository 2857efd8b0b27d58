//! `loop`, `while`, `break` and `continue`.

use super::body::OpenLoop;
use super::checker::{Checked, Checker};
use super::events::Event;
use super::tree::{Expr, ExprKind, LoopHeader};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn check_loop(
        &mut self,
        repetition: &ast::Loop<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (mark, depth) = (self.body.scope.enter(), self.body.frame.loops.len());
        let checked = match repetition.header {
            ast::LoopHeader::Forever => self.check_endless_loop(repetition, hint, span),
            ast::LoopHeader::While(condition) => self.check_while(repetition, condition, span),
            ast::LoopHeader::For(pattern, head) => self.check_for(repetition, pattern, head, span),
        };
        self.body.scope.leave(mark);
        self.body.frame.loops.truncate(depth);
        checked
    }

    /// From here on, `break` and `continue` refer to `repetition`.
    pub(super) fn open_loop(&mut self, repetition: &ast::Loop<'s>, hint: Option<Type<'a>>) {
        let label = repetition.label.copied();
        if let Some(label) = label {
            self.observe(label, Event::Label(label.span));
        }
        self.body.frame.loops.push(OpenLoop { label, hint, break_type: None });
    }

    pub(super) fn check_loop_body(&mut self, repetition: &ast::Loop<'s>) -> Checked<Expr<'a>> {
        let checked = self.check_block(&repetition.body, Some(Type::Unit))?;
        self.coerce(checked, Type::Unit)
    }

    fn check_endless_loop(
        &mut self,
        repetition: &ast::Loop<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        self.open_loop(repetition, hint.filter(|ty| !ty.is_partial()));
        let body = self.check_loop_body(repetition)?;
        let ty =
            self.body.frame.loops.last().and_then(|open| open.break_type).unwrap_or(Type::Never);
        Ok(self.node(ExprKind::Loop(&LoopHeader::Forever, body), ty, span))
    }

    fn check_while(
        &mut self,
        repetition: &ast::Loop<'s>,
        condition: ast::Expr<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        self.open_loop(repetition, Some(Type::Unit));
        let header = self.arena.alloc(LoopHeader::While(self.expect(condition, Type::Bool)?));
        let body = self.check_loop_body(repetition)?;
        Ok(self.node(ExprKind::Loop(header, body), Type::Unit, span))
    }

    fn find_loop(&mut self, label: Option<&Name<'s>>, span: Span) -> Result<usize, Problem> {
        let loops = &self.body.frame.loops;
        let Some(&name @ Name { text, span }) = label else {
            let innermost = loops.len().checked_sub(1);
            return innermost.ok_or_else(|| Problem::new(span, "this is not inside a loop"));
        };
        let labels = loops.iter().enumerate().filter_map(|(depth, it)| Some((depth, it.label?)));
        let (depth, label) = labels.clone().rfind(|(_, it)| it.text == text).ok_or_else(|| {
            Problem::new(span, format!("no loop around this is labelled `{text}`"))
                .suggest(text, labels.map(|(_, label)| label.text))
        })?;
        self.observe(name, Event::Label(label.span));
        Ok(depth)
    }

    pub(super) fn check_break(
        &mut self,
        label: Option<&Name<'s>>,
        value: Option<ast::Expr<'s>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let depth = self.find_loop(label, span)?;
        let value = match (value, &self.body.frame.loops[depth]) {
            (Some(value), &OpenLoop { hint: Some(hint), break_type: None, .. })
                if hint.has_value() =>
            {
                Some(self.check_first_break_value(value, hint)?)
            }
            (_, open) => self.check_exit_value(value, open.break_type.or(open.hint), span)?,
        };
        let ty = value.map_or(Type::Unit, |value| value.ty);
        let open = &mut self.body.frame.loops[depth];
        // A `break` inside this one's value may have settled the type meanwhile.
        if open.break_type.is_some_and(|settled| settled != ty) {
            return Err(Problem::new(span, "this `break` disagrees with the one inside it").into());
        }
        if ty != Type::Never {
            open.break_type = Some(ty);
        }
        Ok(self.node(ExprKind::Break(depth, value), Type::Never, span))
    }

    /// The loop's receiver may accept other types than its `hint`, as `str +=` accepts a `char`.
    fn check_first_break_value(
        &mut self,
        value: ast::Expr<'s>,
        hint: Type<'a>,
    ) -> Checked<Expr<'a>> {
        let checked = self.infer_partial(value, Some(hint))?;
        match self.join_types(hint, checked.ty, checked.span) {
            Some(ty) => self.coerce(checked, ty),
            None => self.require_complete(checked),
        }
    }

    pub(super) fn check_continue(
        &mut self,
        label: Option<&Name<'s>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let depth = self.find_loop(label, span)?;
        Ok(self.node(ExprKind::Continue(depth), Type::Never, span))
    }
}
