//! Visits what an error left unchecked, such as the body of an `if` whose condition is invalid.

use std::mem;

use crate::syntax::ast::{self, ExprKind, Name, PatternKind, Piece};
use crate::typeck::checker::{Checked, Checker, Failure};
use crate::typeck::items::Namespace;
use crate::typeck::scope::Resolution;
use crate::typeck::statements::as_plain_binding;
use crate::typeck::tree::Expr;
use crate::typeck::types::Type;

impl<'s, 'a> Checker<'s, 'a> {
    /// [`infer_partial`](Self::infer_partial) in an analysis.
    #[inline(never)]
    pub(in crate::typeck) fn infer_observed(
        &mut self,
        expr: ast::Expr<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        // Recovery checks no expression twice, so that nested errors do not multiply its work.
        let observer = self.get_observer();
        if observer.is_recovering && observer.expression_types.contains_key(&expr.span) {
            return Err(Failure::Reported);
        }
        let outcome = self.infer_by_kind(expr, hint);
        let ty = outcome.as_ref().ok().map(|checked| checked.ty);
        self.get_observer().expression_types.insert(expr.span, ty);
        match ty {
            Some(ty) => self.record_expression_type(expr, ty),
            None => self.run_recovery(|this| this.visit_operands(expr)),
        }
        outcome
    }

    pub(super) fn run_recovery(&mut self, visit: impl FnOnce(&mut Self)) {
        let observer = self.get_observer();
        let was_muted = mem::replace(&mut observer.is_muted, true);
        let was_recovering = mem::replace(&mut observer.is_recovering, true);
        if !self.is_aborted {
            self.with_scope(visit);
        }
        let observer = self.get_observer();
        (observer.is_muted, observer.is_recovering) = (was_muted, was_recovering);
    }

    pub(in crate::typeck) fn recover_let(&mut self, declaration: &ast::Let<'s>) {
        self.run_recovery(|this| {
            let ty = this.visit(declaration.value);
            this.visit_blocks(declaration.otherwise);
            if as_plain_binding(declaration).is_none() {
                this.visit_pattern(declaration.pattern, ty);
            }
        });
    }

    /// Returns the type of `expr`, if it is known.
    fn visit(&mut self, expr: ast::Expr<'s>) -> Option<Type<'a>> {
        _ = self.infer_partial(expr, None);
        self.get_observer().expression_types.get(&expr.span).copied().flatten()
    }

    fn visit_all(&mut self, exprs: impl IntoIterator<Item = ast::Expr<'s>>) {
        exprs.into_iter().for_each(|expr| _ = self.visit(expr));
    }

    fn visit_blocks<'b>(&mut self, blocks: impl IntoIterator<Item = &'b ast::Block<'s>>)
    where
        's: 'b,
    {
        blocks.into_iter().for_each(|block| _ = self.check_block(block, None));
    }

    /// Visits a condition, and declares its variables if it is a `let`.
    fn visit_condition(&mut self, condition: ast::Expr<'s>) {
        match condition.kind {
            ExprKind::Let(..) => self.visit_operands(condition),
            _ => self.visit_all([condition]),
        }
    }

    fn add_unresolved_member(&mut self, name: Name) {
        self.get_observer().analysis.unresolved_members.push(name.span);
    }

    fn visit_path(&mut self, path: ast::Path<'s>) {
        if let [_, .., last] = path.segments {
            self.add_unresolved_member(last.name);
        }
        self.visit_types(path.segments.iter().flat_map(|segment| segment.type_arguments));
    }

    fn visit_types<'t>(&mut self, types: impl IntoIterator<Item = &'t ast::Type<'s>>)
    where
        's: 't,
    {
        types.into_iter().for_each(|&ty| _ = self.resolve(ty));
    }

    fn visit_fields(&mut self, path: ast::Path<'s>, names: impl Iterator<Item = Name<'s>>) {
        let owner = self.resolve_struct_path(path).ok();
        for name in names {
            if owner.is_none_or(|(ty, variant)| self.find_field(ty, variant, name).is_err()) {
                self.add_unresolved_member(name);
            }
        }
    }

    fn visit_operands(&mut self, expr: ast::Expr<'s>) {
        use ExprKind as E;
        match expr.kind {
            E::Int(_) | E::Float(_) | E::Char(_) | E::Bytes(_) | E::Str(_) | E::Bool(_) => {}
            E::Unit | E::None | E::Name(_) | E::Block(_) | E::Continue(_) => {}
            E::Path(path) => self.visit_path(path),
            E::Negate(operand) | E::Not(operand) | E::Try(operand) => self.visit_all([operand]),
            E::Cast(operand, _) | E::TupleField(operand, ..) => self.visit_all([operand]),
            E::Break(_, value) | E::Return(value) => self.visit_all(value),
            E::Compare(_, a, b)
            | E::Index(a, b)
            | E::Assign { place: a, value: b, .. }
            | E::Repeat { element: a, count: b }
            | E::Range { start: a, end: b, .. } => self.visit_all([a, b]),
            E::Logic(_, all) | E::Tuple(all) | E::Array(all) => self.visit_all(all.iter().copied()),
            E::Map(entries) => {
                self.visit_all(entries.iter().flat_map(|&(key, value)| [key, value]))
            }
            E::Arith(first, steps) => {
                self.visit_all([first].into_iter().chain(steps.iter().map(|step| step.operand)));
            }
            E::Format(pieces) => {
                for piece in pieces {
                    if let Piece::Hole(hole) = piece {
                        self.visit_all(
                            [hole.value].into_iter().chain(hole.width).chain(hole.precision),
                        );
                    }
                }
            }
            E::Call(call) => {
                // A variable whose type is not known may be a function.
                let entry =
                    call.path.as_name().and_then(|it| Some((it, self.body.scope.get(it.text)?)));
                if let Some((name, entry)) = entry
                    && !matches!(entry.resolution, Resolution::Constant(_))
                    && self.find_visible(Namespace::Function, name.text).is_none()
                {
                    _ = self.find_local(name, name.span);
                }
                self.visit_path(call.path);
                self.visit_all(call.arguments.iter().copied());
            }
            E::CallValue(callee, arguments) => {
                self.visit_all([callee].into_iter().chain(arguments.iter().copied()));
            }
            E::Method(receiver, call) => {
                self.add_unresolved_member(call.name);
                self.visit_types(call.type_arguments);
                self.visit_all([receiver].into_iter().chain(call.arguments.iter().copied()));
            }
            E::Field(subject, &name) => {
                self.add_unresolved_member(name);
                self.visit_all([subject]);
            }
            E::Struct(literal) => {
                self.visit_fields(literal.path, literal.fields.iter().map(|&(name, _)| name));
                self.visit_all(literal.fields.iter().map(|&(_, value)| value).chain(literal.base));
            }
            E::Closure(closure) => {
                for &(pattern, annotation) in closure.parameters {
                    self.visit_parameter(pattern, annotation);
                }
                self.visit_types(&closure.result);
                self.visit_all([closure.body]);
            }
            E::Let(pattern, value) => {
                let ty = self.visit(value);
                self.visit_pattern(pattern, ty);
            }
            E::If(arms, otherwise) => {
                for (condition, body) in arms {
                    self.with_scope(|this| {
                        this.visit_condition(condition);
                        this.visit_blocks([body]);
                    });
                }
                self.visit_blocks(otherwise);
            }
            E::Match(scrutinee, arms) => {
                let ty = self.visit(scrutinee);
                for arm in arms {
                    self.with_scope(|this| {
                        this.visit_pattern(arm.pattern, ty);
                        this.visit_all(arm.guard.into_iter().chain([arm.body]));
                    });
                }
            }
            E::Loop(repetition) => {
                match repetition.header {
                    ast::LoopHeader::Forever => {}
                    ast::LoopHeader::While(condition) => self.visit_condition(condition),
                    ast::LoopHeader::For(pattern, head) => {
                        self.visit_all([head]);
                        self.visit_pattern(pattern, None);
                    }
                }
                self.open_loop(repetition, None);
                self.visit_blocks([&repetition.body]);
                self.body.frame.loops.pop();
            }
        }
    }

    pub(super) fn visit_parameter(&mut self, pattern: ast::Pattern<'s>, ty: Option<ast::Type<'s>>) {
        match (pattern.kind, ty.and_then(|ty| self.resolve(ty).ok())) {
            (&PatternKind::Binding(binding), Some(ty)) => _ = self.declare_variable(binding, ty),
            (&PatternKind::Binding(binding), None) => {
                self.declare_local(binding.name, Resolution::Invalid)
            }
            (_, ty) => self.visit_pattern(pattern, ty),
        }
    }

    /// Declares the variables of `pattern`, which have no types unless it matches `ty`.
    fn visit_pattern(&mut self, pattern: ast::Pattern<'s>, ty: Option<Type<'a>>) {
        if ty.is_some_and(|ty| !ty.is_partial() && self.declare_pattern(pattern, ty).is_ok()) {
            return;
        }
        let mut names = Vec::new();
        self.collect_bound_names(pattern, &mut names);
        names.into_iter().for_each(|name| self.declare_local(name, Resolution::Invalid));
        self.visit_pattern_names(pattern);
    }

    fn visit_pattern_names(&mut self, pattern: ast::Pattern<'s>) {
        let visit_parts = |this: &mut Self, parts: &[ast::Pattern<'s>]| {
            parts.iter().for_each(|&part| this.visit_pattern_names(part));
        };
        match *pattern.kind {
            PatternKind::Wildcard | PatternKind::Rest | PatternKind::Literal(_) => {}
            PatternKind::Binding(binding) => _ = self.check_name(binding.name, None, pattern.span),
            PatternKind::At(binding, inner) => {
                _ = self.check_name(binding.name, None, pattern.span);
                visit_parts(self, &[inner]);
            }
            PatternKind::Range { start, end, .. } => self.visit_all(start.into_iter().chain(end)),
            PatternKind::Tuple(parts) | PatternKind::Or(parts) => visit_parts(self, parts),
            PatternKind::Path(path) => {
                _ = self.check_path(path, None, path.span);
                self.visit_path(path);
            }
            PatternKind::TupleVariant(path, parts) => {
                _ = self
                    .resolve_prefix(path)
                    .and_then(|(prefix, last)| self.find_variant(prefix, last));
                self.visit_path(path);
                visit_parts(self, parts);
            }
            PatternKind::Struct { path, fields, .. } => {
                self.visit_fields(path, fields.iter().map(|&(name, _)| name));
                fields.iter().for_each(|&(_, field)| visit_parts(self, &[field]));
            }
        }
    }
}
