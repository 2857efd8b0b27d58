//! Blocks, statements, and the declaration of variables.

use super::checker::{Checked, Checker, Failure};
use super::declarations::GlobalState;
use super::events::Event;
use super::items::{Item, ModuleKind, Namespace};
use super::patterns::Bindings;
use super::scope::Resolution;
use super::tree::{Expr, ExprKind, Global};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, Binding, Name, PatternKind, Statement};

/// The name that a `let` declares, if its pattern is only that. Such a name may hide a constant.
pub fn as_plain_binding<'s>(declaration: &ast::Let<'s>) -> Option<Binding<'s>> {
    match *declaration.pattern.kind {
        PatternKind::Binding(binding) if declaration.otherwise.is_none() => Some(binding),
        _ => None,
    }
}

impl<'s, 'a> Checker<'s, 'a> {
    /// Runs `check` in a scope of its own.
    #[inline]
    pub(super) fn with_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.body.scope.enter();
        let result = check(self);
        self.body.scope.leave(mark);
        result
    }

    pub(super) fn check_block(
        &mut self,
        block: &ast::Block<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        let mark = self.body.scope.enter();
        let checked = self.check_block_contents(block, hint);
        self.body.scope.leave(mark);
        checked
    }

    fn check_block_contents(
        &mut self,
        block: &ast::Block<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        let (leading, tail) = match block.statements {
            [leading @ .., Statement::Bare(tail)] => (leading, Some(*tail)),
            all => (all, None),
        };
        let mut statements = self.new_list(leading.len());
        for &statement in leading {
            match self.check_statement(statement) {
                Ok(checked) => statements.push(checked),
                failure => _ = self.recover(failure)?,
            }
        }
        let tail = tail.map(|tail| self.infer_partial(tail, hint)).transpose()?;
        if statements.len() < leading.len() {
            return Err(Failure::Reported);
        }
        let diverges = self.check_reachability(&statements, tail);
        let ty = tail.map_or(if diverges { Type::Never } else { Type::Unit }, |tail| tail.ty);
        Ok(self.node(ExprKind::Block(statements.into_bump_slice(), tail), ty, block.span))
    }

    pub(super) fn check_statement(&mut self, statement: Statement<'s>) -> Checked<Expr<'a>> {
        match statement {
            Statement::Let(declaration) => self.check_let(declaration),
            Statement::Const(constant) => self.check_local_constant(constant),
            Statement::Discard(expr) => {
                let checked = self.infer_discarded(expr)?;
                self.warn_if_result_is_unused(expr, checked);
                Ok(checked)
            }
            Statement::Bare(expr) => match self.infer_partial(expr, Some(Type::Unit))? {
                checked if checked.ty == Type::Never => Ok(checked),
                checked => self.coerce(checked, Type::Unit),
            },
        }
    }

    /// Checks an expression whose value is dropped, so that its type need not be known in full.
    #[inline]
    pub(super) fn infer_discarded(&mut self, expr: ast::Expr<'s>) -> Checked<Expr<'a>> {
        let checked = self.infer_partial(expr, None)?;
        if !checked.ty.is_partial() {
            return Ok(checked);
        }
        let ty = self.fill_unknown(checked.ty, checked.span)?;
        self.coerce(checked, ty)
    }

    fn check_let(&mut self, declaration: &ast::Let<'s>) -> Checked<Expr<'a>> {
        self.check_let_bindings(declaration).map(|(statement, _)| statement).inspect_err(|_| {
            self.observe_invalid_let(declaration);
            for name in self.list_let_names(declaration) {
                self.declare_local(name, Resolution::Invalid);
            }
        })
    }

    /// The statement, and the variables that a pattern other than a plain name binds.
    fn check_let_bindings(
        &mut self,
        declaration: &ast::Let<'s>,
    ) -> Checked<(Expr<'a>, Vec<usize>)> {
        let ast::Let { pattern, annotation, otherwise, span, .. } = *declaration;
        if let (PatternKind::Wildcard, None, None) = (pattern.kind, annotation, otherwise) {
            return Ok((self.infer_discarded(declaration.value)?, Vec::new()));
        }
        let value = self.check_initial_value(declaration)?;
        if let Some(binding) = as_plain_binding(declaration) {
            let local = self.declare_variable(binding, value.ty);
            return Ok((self.node(ExprKind::Let(local, value), Type::Unit, span), Vec::new()));
        }
        let otherwise = otherwise.map(|block| self.check_let_else(block)).transpose()?;
        let mut bindings = Bindings::default();
        let pattern = self.check_pattern(pattern, value.ty, &mut bindings)?;
        let statement = match otherwise {
            Some(otherwise) => {
                let test = self.node(ExprKind::Matches(value, pattern), Type::Bool, span);
                self.build_if(self.node(ExprKind::Not(test), Type::Bool, span), otherwise)
            }
            None => {
                self.require_irrefutable(pattern, "add `else { .. }`, or use `if let` or `match`")?;
                self.node(ExprKind::LetPattern(pattern, value), Type::Unit, span)
            }
        };
        let statement = self.node(statement.kind, Type::Unit, span);
        Ok((statement, self.declare_bindings(bindings)))
    }

    fn check_let_else(&mut self, block: &ast::Block<'s>) -> Checked<Expr<'a>> {
        let checked = self.check_block(block, None)?;
        if checked.ty == Type::Never {
            return Ok(checked);
        }
        Err(Problem::new(block.span, "the `else` of a `let` must not finish")
            .help("end it with `return`, `break`, `continue` or `panic(..)`")
            .into())
    }

    fn check_initial_value(&mut self, declaration: &ast::Let<'s>) -> Checked<Expr<'a>> {
        match declaration.annotation {
            Some(ty) => self.resolve(ty).and_then(|ty| self.expect(declaration.value, ty)),
            None => self.infer_storable(declaration.value, None),
        }
    }

    /// The names that a `let` binds.
    pub(super) fn list_let_names(&self, declaration: &ast::Let<'s>) -> Vec<Name<'s>> {
        let mut names = Vec::new();
        match as_plain_binding(declaration) {
            Some(binding) => names.push(binding.name),
            None => self.collect_bound_names(declaration.pattern, &mut names),
        }
        names
    }

    /// Checks a `let` at the top level, whose variables are globals.
    pub(super) fn check_global_let(&mut self, declaration: &ast::Let<'s>) -> Checked<Expr<'a>> {
        let outcome = match as_plain_binding(declaration) {
            Some(binding) => self
                .check_initial_value(declaration)
                .map(|value| self.define_global(binding, value, declaration.span)),
            None => self.check_global_pattern(declaration),
        };
        outcome.inspect_err(|_| {
            self.observe_invalid_let(declaration);
            for name in self.list_let_names(declaration) {
                self.set_global_state(name, GlobalState::Invalid);
            }
        })
    }

    fn check_global_pattern(&mut self, declaration: &ast::Let<'s>) -> Checked<Expr<'a>> {
        let (statement, variables) =
            self.with_scope(|this| this.check_let_bindings(declaration))?;
        let mut statements = vec![statement];
        for variable in variables {
            let name = self.body.variables[variable].name.expect("a pattern names its variables");
            let mutable = self.body.variables[variable].is_declared_mutable;
            let value = self.read_variable(variable, name.span);
            statements.push(self.define_global(Binding { name, mutable }, value, name.span));
        }
        Ok(self.build_statements(&statements, declaration.span))
    }

    fn define_global(&mut self, binding: Binding<'s>, value: Expr<'a>, span: Span) -> Expr<'a> {
        let module = &self.modules[self.context.module];
        let is_exported = module.kind == ModuleKind::Root;
        let name = self.qualify_name((!is_exported).then_some(module.name), binding.name);
        let index = self.globals.len();
        self.globals.push(Global { name, ty: value.ty, mutable: binding.mutable, is_exported });
        self.set_global_state(binding.name, GlobalState::Defined(index));
        self.node(ExprKind::LetGlobal(index, value), Type::Unit, span)
    }

    fn set_global_state(&mut self, name: Name<'s>, state: GlobalState) {
        if let Some(entry) = self.modules[self.context.module].get(Namespace::Value, name.text)
            && let Item::Global(global) = entry.item
        {
            self.global_states[global] = state;
        }
    }

    pub(super) fn declare_local(&mut self, name: Name<'s>, resolution: Resolution<'a>) {
        self.body.scope.declare(name, resolution);
        self.observe(name, Event::Local);
    }

    /// Adds a variable to the scope, and returns its local.
    pub(super) fn declare_variable(&mut self, binding: Binding<'s>, ty: Type<'a>) -> usize {
        let variable = self.body.add_variable(Some(binding.name), binding.mutable, ty);
        self.declare_local(binding.name, Resolution::Variable(variable));
        self.body.get_local(variable)
    }

    /// Declares the parameters as the next locals, and returns the statements that destructure them.
    pub(super) fn declare_parameters(
        &mut self,
        patterns: impl Iterator<Item = ast::Pattern<'s>> + Clone,
        types: &[Type<'a>],
    ) -> Checked<Vec<Expr<'a>>> {
        let mut names = Vec::new();
        let mut destructured = Vec::new();
        for (pattern, &ty) in patterns.zip(types) {
            if let PatternKind::Binding(binding) = *pattern.kind {
                names.push(binding.name);
                self.declare_variable(binding, ty);
            } else {
                self.collect_bound_names(pattern, &mut names);
                destructured.push((pattern, self.add_temporary(ty, pattern.span).1));
            }
        }
        self.require_distinct(names.iter().copied(), "rename one of the parameters")?;
        destructured.retain(|(pattern, _)| !matches!(pattern.kind, PatternKind::Wildcard));
        destructured.into_iter().map(|(pattern, value)| self.bind_value(pattern, value)).collect()
    }

    /// A statement that binds the pattern of a parameter or a `for` to `value`.
    pub(super) fn bind_value(
        &mut self,
        pattern: ast::Pattern<'s>,
        value: Expr<'a>,
    ) -> Checked<Expr<'a>> {
        if let PatternKind::Binding(binding) = *pattern.kind {
            let local = self.declare_variable(binding, value.ty);
            return Ok(self.node(ExprKind::Let(local, value), Type::Unit, pattern.span));
        }
        let checked = self.declare_pattern(pattern, value.ty)?;
        self.require_irrefutable(checked, "bind a name here, and use `match` on it")?;
        Ok(self.node(ExprKind::LetPattern(checked, value), Type::Unit, pattern.span))
    }
}
