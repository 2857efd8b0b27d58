//! Closures, and functions as values.

use super::body::{PendingClosure, ResultState};
use super::checker::{Checked, Checker, Wrapped};
use super::paths::Prefix;
use super::tree::{Body, CLOSURE_NAME, Expr, ExprKind, Function, Local, Signature};
use super::types::{FunctionType, Type};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Segment};

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn check_closure(
        &mut self,
        closure: &ast::Closure<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let expected =
            if let Some(Type::Function(function)) = hint { Some(function) } else { None };
        let parameters = self.resolve_closure_parameters(closure, expected, span)?;
        let previous =
            self.body.closures.get(&span.start).map(|it| (it.index, it.signature.result));
        let mut result = match (closure.result, previous) {
            (Some(written), _) => self.resolve(written)?,
            (None, Some((_, result))) => result,
            (None, None) => expected.map_or(Type::Unknown, |function| function.result),
        };
        let index = previous.map_or_else(|| self.reserve_function(span), |(index, _)| Ok(index))?;
        // If a `return` or a `?` comes before the result's type is known, a second pass applies it.
        // Closures inside then reuse their results, so the passes do not multiply.
        let (expr, frame) = loop {
            self.body.push_frame(match result.is_partial() {
                true => ResultState::Inferred { ty: result, has_return: false },
                false => ResultState::Known(result),
            });
            let outcome =
                self.with_scope(|this| this.check_closure_body(closure, parameters, &mut result));
            let frame = self.body.pop_frame();
            if let Some(expr) = outcome? {
                break (expr, frame);
            }
        };

        let outer_locals = self.arena.alloc_slice_fill_iter(frame.captures.iter().map(|it| it.0));
        let captures = self.arena.alloc_slice_fill_iter(frame.captures.iter().map(|it| it.1));
        let signature = self.arena.alloc(Signature {
            name: Name { text: CLOSURE_NAME, span },
            parameters,
            result,
        });
        let pending =
            PendingClosure { index, signature, variables: frame.variables, captures, expr };
        self.body.closures.insert(span.start, pending);
        let ty = self.make_function(parameters, result, span)?;
        Ok(self.node(ExprKind::Closure(index, outer_locals), ty, span))
    }

    fn resolve_closure_parameters(
        &mut self,
        closure: &ast::Closure<'s>,
        expected: Option<&FunctionType<'a>>,
        span: Span,
    ) -> Checked<&'a [Type<'a>]> {
        let count = closure.parameters.len();
        if let Some(FunctionType { parameters, .. }) = expected
            && parameters.len() != count
        {
            let plural = if count == 1 { "" } else { "s" };
            let message = format!(
                "this closure takes {count} parameter{plural}, expected {}",
                parameters.len()
            );
            return Err(Problem::new(span, message).into());
        }
        let types = self.each(
            closure.parameters.iter().enumerate(),
            |this, (index, &(pattern, written))| match (
                written,
                expected.map(|function| function.parameters[index]),
            ) {
                (Some(written), _) => this.resolve(written),
                (None, Some(ty)) if !ty.is_partial() => Ok(ty),
                _ => Err(Problem::new(pattern.span, "the type of this parameter is not known")
                    .help("annotate it, as in `|x: int|`")
                    .into()),
            },
        )?;
        Ok(types)
    }

    /// Completes `result`, and returns the body unless it must be checked again.
    fn check_closure_body(
        &mut self,
        closure: &ast::Closure<'s>,
        parameters: &[Type<'a>],
        result: &mut Type<'a>,
    ) -> Checked<Option<Expr<'a>>> {
        let patterns = closure.parameters.iter().map(|&(pattern, _)| pattern);
        let prologue = self.declare_parameters(patterns, parameters)?;
        let body = self.infer_partial(closure.body, Some(*result))?;
        if let ResultState::Inferred { ty, has_return } = self.body.frame.result {
            *result = match body.ty {
                Type::Never => self.fill_unknown(ty, body.span)?,
                found => self.join_types(ty, found, body.span).unwrap_or(ty),
            };
            if result.is_partial() {
                // A mismatch is the better message, if there is one.
                self.coerce(body, *result)?;
                let message = format!("the result of this closure is only known to be `{result}`");
                let help = "annotate it, as in `|x| -> Option<int> { .. }`";
                return Err(Problem::new(body.span, message).help(help).into());
            }
            if has_return {
                return Ok(None);
            }
        }
        let body = self.coerce(body, *result)?;
        Ok(Some(self.build_block(&prologue, body)))
    }

    /// Checks the name of a declared function, where it is not called.
    pub(super) fn check_function_value(
        &mut self,
        declaration: usize,
        prefix: Prefix<'a>,
        segment: Segment<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let mut inference = self.start_inference(declaration, prefix, segment)?;
        let scheme = self.get_scheme(declaration)?;
        let result = if scheme.result == Type::Never { Type::Unit } else { scheme.result };
        let generic = self.make_function(scheme.parameters, result, span)?;
        self.bind_hint(&mut inference, generic, hint, span);
        let type_arguments = self.require_type_arguments(declaration, &inference, segment.name)?;
        let ty = self.substitute(generic, &type_arguments, span)?;
        if self.functions[declaration].definition.is_some() {
            let index = self.instantiate(declaration, &type_arguments, span)?;
            return Ok(self.node(ExprKind::Closure(index, &[]), ty, span));
        }
        let index = self.get_extern_index(declaration)?;
        let name = Name { span, ..self.externs[index].name };
        self.wrap_in_function(Wrapped::Extern(index), name, ty, |this, arguments| {
            this.node(ExprKind::CallExtern(index, arguments), result, span)
        })
    }

    /// The function of type `ty` whose body `build_body` builds from its parameters, as a value.
    pub(super) fn wrap_in_function(
        &mut self,
        key: Wrapped<'a>,
        name: Name<'a>,
        ty: Type<'a>,
        build_body: impl FnOnce(&Self, &'a [Expr<'a>]) -> Expr<'a>,
    ) -> Checked<Expr<'a>> {
        let span = name.span;
        if let Some(&index) = self.instances.wrappers.get(&key) {
            return Ok(self.node(ExprKind::Closure(index, &[]), ty, span));
        }
        let Type::Function(&FunctionType { parameters, result }) = ty else {
            unreachable!("a wrapper has a function type");
        };
        let index = self.reserve_function(span)?;
        let locals = parameters.iter().map(|&ty| Local {
            name_span: None,
            ty,
            mutable: false,
            is_captured: false,
        });
        let arguments = parameters
            .iter()
            .enumerate()
            .map(|(local, &ty)| self.node(ExprKind::Local(local), ty, span));
        let expr = build_body(self, self.arena.alloc_slice_fill_iter(arguments));
        self.instances.functions[index] = Some(Function {
            signature: self.arena.alloc(Signature { name, parameters, result }),
            kind: self.get_internal_kind(),
            is_closure: false,
            captures: &[],
            body: Body { locals: self.arena.alloc_slice_fill_iter(locals), expr },
        });
        self.instances.wrappers.insert(key, index);
        Ok(self.node(ExprKind::Closure(index, &[]), ty, span))
    }
}
