//! Calls of declared functions, of function values, and of the built-in functions.

use super::built_in_functions::BUILT_IN_FUNCTIONS;
use super::checker::{Checked, Checker, Failure};
use super::declarations::FunctionDeclaration;
use super::events::Event;
use super::generics::Inference;
use super::items::{HOST_MODULE, Item, Namespace};
use super::methods::{self, Method};
use super::operators::require_printable;
use super::paths::Prefix;
use super::scope::Resolution;
use super::suggestions;
use super::tree::{Expr, ExprKind};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, Call, FormatSpec, Name, Segment, TypeKind};

/// A call of a declared function, before its arguments are checked.
pub struct PendingCall<'l, 's, 'a> {
    pub declaration: usize,
    pub inference: Inference<'a>,
    pub name: Name<'s>,
    pub receiver: Option<Expr<'a>>,
    pub arguments: &'l [ast::Expr<'s>],
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn require_argument_count(
        &self,
        name: Name,
        arguments: &[ast::Expr],
        expected: usize,
    ) -> Result<(), Problem> {
        let found = arguments.len();
        if expected == found {
            return Ok(());
        }
        let plural = if expected == 1 { "" } else { "s" };
        let message = format!("`{}` takes {expected} argument{plural}, not {found}", name.text);
        Err(Problem::new(name.span, message))
    }

    pub(super) fn check_call(
        &mut self,
        call: &Call<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (prefix, last) = self.resolve_prefix(call.path)?;
        let (name, arguments) = (last.name, call.arguments);
        if let Some(callee) = self.find_callable_variable(prefix, last)? {
            self.observe_variable(prefix, name);
            return self.call_value(callee, name, arguments, span);
        }
        if let Some(declaration) = self.find_declared_function(prefix, name)? {
            return self.call_path(declaration, (prefix, last), arguments, hint, span);
        }
        if let Some(variant) = self.find_variant(prefix, last)? {
            return self.check_variant_call(variant, name, arguments, hint, span);
        }
        if let Prefix::Empty = prefix
            && let Some(outcome) = self.call_built_in(name, arguments, span).transpose()
        {
            self.observe(name, Event::BuiltInFunction);
            return outcome;
        }
        match self.find_function(prefix, name)? {
            Some(declaration) => self.call_path(declaration, (prefix, last), arguments, hint, span),
            None if let Prefix::Type(ty) = prefix
                && let Some(signature) = methods::find(ty, name.text, false)
                && !ty.is_partial() =>
            {
                self.require_argument_count(name, arguments, 1 + signature.parameters.len())?;
                let receiver = self.expect(arguments[0], ty)?;
                self.call_intrinsic(signature, Some(receiver), name, &arguments[1..], span)
            }
            None => Err(self.describe_missing_function(prefix, name)),
        }
    }

    /// The variable of function type that a path names. One of another type hides no function.
    fn find_callable_variable(
        &mut self,
        prefix: Prefix<'a>,
        last: Segment<'s>,
    ) -> Checked<Option<Expr<'a>>> {
        let name @ Name { text, span } = last.name;
        let local = self.body.scope.get(text).filter(|_| matches!(prefix, Prefix::Empty));
        match local.map(|entry| entry.resolution) {
            Some(Resolution::Variable(variable)) => {
                let is_callable =
                    matches!(self.body.variables[variable].local.ty, Type::Function(_));
                Ok(is_callable.then(|| self.read_variable(variable, span)))
            }
            Some(_) => Ok(None),
            None => match self.find_item(prefix, Namespace::Value, name) {
                Ok(Some(Item::Global(global))) => Ok(self
                    .read_global(global, name, span)
                    .ok()
                    .filter(|it| matches!(it.ty, Type::Function(_)))),
                _ => Ok(None),
            },
        }
    }

    fn observe_variable(&mut self, prefix: Prefix<'a>, name: Name<'s>) {
        if matches!(prefix, Prefix::Empty) && self.body.scope.get(name.text).is_some() {
            self.observe(name, Event::Local);
        } else if let Ok(Some(item)) = self.find_item(prefix, Namespace::Value, name) {
            self.observe(name, Event::Item(item));
        }
    }

    /// A function of a module or of an `impl` block.
    fn find_declared_function(
        &mut self,
        prefix: Prefix<'a>,
        name: Name<'s>,
    ) -> Checked<Option<usize>> {
        if let Prefix::Type(ty) = prefix {
            return Ok(self.find_associated_function(ty, name.text));
        }
        let item = self.find_item(prefix, Namespace::Function, name)?;
        Ok(if let Some(Item::Function(declaration)) = item { Some(declaration) } else { None })
    }

    /// A declared function, or else one of the library.
    pub(super) fn find_function(
        &mut self,
        prefix: Prefix<'a>,
        name: Name<'s>,
    ) -> Checked<Option<usize>> {
        match (self.find_declared_function(prefix, name)?, prefix) {
            (None, Prefix::Empty) => self.find_in_library("global", name.text),
            (None, Prefix::Type(ty)) => {
                let found = self.find_library_function(ty, name.text)?;
                Ok(found.filter(|&it| self.functions[it].syntax.is_public || self.is_in_library()))
            }
            (found, _) => Ok(found),
        }
    }

    /// The type arguments that the path of a function gives.
    pub(super) fn start_inference(
        &mut self,
        declaration: usize,
        prefix: Prefix<'a>,
        last: Segment<'s>,
    ) -> Checked<Inference<'a>> {
        self.observe(last.name, Event::Item(Item::Function(declaration)));
        let context = self.functions[declaration].context;
        let [outer_count, own_count] = context.type_parameters.map(<[_]>::len);
        let mut arguments = vec![Type::Unknown; outer_count];
        arguments.extend(self.resolve_type_arguments(last, own_count, true)?);
        let mut inference = Inference::from_arguments(arguments);
        if let Prefix::Type(ty) = prefix
            && !inference.bound.is_empty()
            && (context.self_type.is_some() || ty.parts().next().is_none())
        {
            // A function of the library has the type before it as its first type argument.
            let scheme = context.self_type.unwrap_or(Type::Parameter(0));
            self.bind_type(&mut inference, scheme, ty, last.name.span);
        }
        Ok(inference)
    }

    /// The inferred type arguments of a function, which must all be known.
    pub(super) fn require_type_arguments(
        &mut self,
        declaration: usize,
        inference: &Inference<'a>,
        name: Name,
    ) -> Checked<Vec<Type<'a>>> {
        let arguments = self.get_type_arguments(inference, name.span);
        let context = self.functions[declaration].context;
        let mut parameters = context.list_type_parameters().zip(&arguments).enumerate();
        let Some((index, (parameter, _))) = parameters.find(|(_, (_, ty))| ty.is_partial()) else {
            return Ok(arguments);
        };
        let Name { text, span } = name;
        let example = match context.self_type.and_then(Type::as_nominal) {
            Some(owner) if index < context.type_parameters[0].len() => {
                format!("{}::<int>::{text}", owner.text)
            }
            _ => format!("{text}::<int>"),
        };
        Err(Problem::new(
            span,
            format!("the type argument `{}` of `{text}` is not known", parameter.text),
        )
        .help(format!("annotate the variable that receives it, or write it as in `{example}`"))
        .into())
    }

    fn call_path(
        &mut self,
        declaration: usize,
        (prefix, last): (Prefix<'a>, Segment<'s>),
        arguments: &[ast::Expr<'s>],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let inference = self.start_inference(declaration, prefix, last)?;
        let call =
            PendingCall { declaration, inference, name: last.name, receiver: None, arguments };
        self.call_function(call, hint, span)
    }

    pub(super) fn call_function(
        &mut self,
        mut call: PendingCall<'_, 's, 'a>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (parameters, mut arguments) =
            (self.begin_call(&mut call, hint, span)?, self.new_list(call.arguments.len() + 1));
        arguments.extend(call.receiver);
        for (index, (argument, &scheme)) in call.arguments.iter().zip(parameters).enumerate() {
            arguments.push(
                match self
                    .find_conversion(call.declaration, index + usize::from(call.receiver.is_some()))
                {
                    Some(convert) => convert(self, argument)?,
                    None => self.infer_argument(&mut call.inference, scheme, argument)?,
                },
            );
        }
        let type_arguments =
            self.require_type_arguments(call.declaration, &call.inference, call.name)?;
        self.build_call(
            call.declaration,
            &type_arguments,
            arguments.into_bump_slice_mut(),
            call.name.span,
            span,
        )
    }

    /// Infers what it can from the receiver and `hint`, and returns the types of the other parameters.
    fn begin_call(
        &mut self,
        call: &mut PendingCall<'_, 's, 'a>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<&'a [Type<'a>]> {
        let FunctionDeclaration { syntax, context, .. } = self.functions[call.declaration];
        let scheme = self.get_scheme(call.declaration)?;
        let mut parameters = scheme.parameters;
        if let Some(receiver) = call.receiver {
            self.bind_type(&mut call.inference, parameters[0], receiver.ty, span);
            parameters = &parameters[1..];
        }
        self.require_argument_count(call.name, call.arguments, parameters.len()).map_err(
            |problem| match self.modules[context.module].is_script() {
                true => problem.related(syntax.name.span, "declared here"),
                false => problem,
            },
        )?;
        self.bind_hint(&mut call.inference, scheme.result, hint, span);
        Ok(parameters)
    }

    /// How to check the argument for a parameter that accepts more than its own type.
    fn find_conversion(
        &self,
        declaration: usize,
        index: usize,
    ) -> Option<fn(&mut Self, ast::Expr<'s>) -> Checked<Expr<'a>>> {
        let FunctionDeclaration { syntax, context, scheme, .. } = self.functions[declaration];
        if context.module == HOST_MODULE
            && syntax.name.text == "eprint"
            && scheme?.parameters == [Type::Str]
        {
            return Some(Self::expect_printable_text);
        }
        let (_, ty) = syntax.parameters.get(index).filter(|_| self.is_library(context.module))?;
        match ty.kind {
            TypeKind::Named(path) if path.as_name()?.text == "Index" => Some(Self::expect_index),
            TypeKind::Named(path) if path.as_name()?.text == "Pattern" => Some(Self::expect_text),
            _ => None,
        }
    }

    /// Checks what `print` accepts, and converts it to a `str`.
    fn expect_printable_text(&mut self, expr: ast::Expr<'s>) -> Checked<Expr<'a>> {
        let value = self.infer(expr, None)?;
        require_printable(value)?;
        Ok(self.build_text(value))
    }

    /// `f"{value}"`.
    pub(super) fn build_text(&self, value: Expr<'a>) -> Expr<'a> {
        match value.ty {
            Type::Str => value,
            _ => self.node(
                ExprKind::Join(self.arena.alloc([(value, FormatSpec::default())])),
                Type::Str,
                value.span,
            ),
        }
    }

    /// Calls a function whose type arguments follow from the checked `arguments`.
    pub(super) fn call_with_checked(
        &mut self,
        declaration: usize,
        arguments: &[Expr<'a>],
        span: Span,
    ) -> Checked<Expr<'a>> {
        let mut inference =
            Inference::new(self.functions[declaration].context.count_type_parameters());
        for (&scheme, argument) in self.get_scheme(declaration)?.parameters.iter().zip(arguments) {
            self.bind_type(&mut inference, scheme, argument.ty, span);
        }
        self.build_call(
            declaration,
            &inference.bound,
            self.arena.alloc_slice_copy(arguments),
            span,
            span,
        )
    }

    fn build_call(
        &mut self,
        declaration: usize,
        type_arguments: &[Type<'a>],
        arguments: &'a mut [Expr<'a>],
        name_span: Span,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let scheme = self.specialise_scheme(declaration, type_arguments, span)?;
        for (argument, &ty) in arguments.iter_mut().zip(scheme.parameters) {
            *argument = self.coerce(argument, ty)?;
        }
        let kind = match self.functions[declaration].definition {
            Some(_) => {
                ExprKind::Call(self.instantiate(declaration, type_arguments, name_span)?, arguments)
            }
            None => ExprKind::CallExtern(self.get_extern_index(declaration)?, arguments),
        };
        if scheme.result != Type::Never {
            return Ok(self.node(kind, scheme.result, span));
        }
        // A host could return from a function that is declared `-> !`.
        let message = format!("`{}` returned", self.functions[declaration].syntax.name.text);
        let trap = self.build_method(
            Method::Panic,
            &[self.text_literal(&message, span)],
            Type::Never,
            span,
        );
        Ok(self.build_block(&[self.node(kind, Type::Unit, span)], trap))
    }

    pub(super) fn check_value_call(
        &mut self,
        callee: ast::Expr<'s>,
        arguments: &[ast::Expr<'s>],
        span: Span,
    ) -> Checked<Expr<'a>> {
        let callee = self.infer(callee, None)?;
        self.call_value(callee, Name { text: "fn", span: callee.span }, arguments, span)
    }

    fn call_value(
        &mut self,
        callee: Expr<'a>,
        name: Name,
        arguments: &[ast::Expr<'s>],
        span: Span,
    ) -> Checked<Expr<'a>> {
        let Type::Function(function) = callee.ty else {
            let message = format!("expected a function, found {}", callee.ty.quoted());
            return Err(Problem::new(callee.span, message).into());
        };
        self.require_argument_count(name, arguments, function.parameters.len())?;
        let pairs = arguments.iter().zip(function.parameters);
        let arguments = self.each(pairs, |this, (argument, &ty)| this.expect(argument, ty))?;
        Ok(self.node(ExprKind::CallValue(callee, arguments), function.result, span))
    }

    #[cold]
    fn describe_missing_function(&mut self, prefix: Prefix<'a>, name: Name<'s>) -> Failure {
        let Name { text, span } = name;
        match prefix {
            Prefix::Empty => {}
            Prefix::Type(ty) if !matches!(ty, Type::Enum(_)) => {
                return Problem::new(span, format!("`{ty}` has no function `{text}`"))
                    .or_help(suggestions::for_associated_function(ty, text))
                    .suggest(text, self.list_associated_functions(ty).map(|(text, _)| text))
                    .into();
            }
            _ => return self.describe_missing_value(prefix, name),
        }
        let is_variable = self.body.scope.get(text).is_some()
            || self.find_visible(Namespace::Value, text).is_some();
        if is_variable {
            return match self.check_name(name, None, span) {
                Ok(value) => {
                    Problem::new(span, format!("expected a function, found {}", value.ty.quoted()))
                        .into()
                }
                Err(failure) => failure,
            };
        }
        let is_method = [Type::Float, Type::Int, Type::Str]
            .iter()
            .any(|&ty| methods::find(ty, text, false).is_some());
        let is_type = self.find_visible(Namespace::Type, text).is_some();
        let owner =
            self.context.self_type.filter(|&ty| self.find_associated_function(ty, text).is_some());
        Problem::new(span, format!("cannot find the function `{text}`"))
            .or_help(owner.map(|_| format!("write `self.{text}(..)` or `Self::{text}(..)`")))
            .or_help(is_method.then(|| format!("`{text}` is a method; write `x.{text}(..)`")))
            .or_help(self.suggest_qualified_variant(text))
            .or_help(is_type.then(|| format!("a struct is built with `{text} {{ field: value }}`")))
            .suggest(
                text,
                self.list_visible(Namespace::Function)
                    .chain(BUILT_IN_FUNCTIONS)
                    .chain(["assert_eq"]),
            )
            .into()
    }
}
