//! Method calls: of intrinsics, of the library, and of `impl` blocks.

use super::calls::PendingCall;
use super::checker::{Checked, Checker, Owner, Wrapped};
use super::events::Event;
use super::items::{Item, Namespace};
use super::literals::is_untyped;
use super::methods::{self, Method, MethodSignature, Shape};
use super::paths::Prefix;
use super::suggestions;
use super::tree::{Expr, ExprKind};
use super::types::{Nominal, Type};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, MethodCall, Name, Segment};

fn is_none_literal(expr: ast::Expr) -> bool {
    matches!(expr.kind, ast::ExprKind::None | ast::ExprKind::Name(Name { text: "None", .. }))
}

/// The `T` of a `Result<T, E>` whose method `name` gives a value of type `hint`.
fn find_payload_hint<'a>(name: &str, hint: Type<'a>) -> Option<Type<'a>> {
    match name {
        "unwrap" | "unwrap_or" | "unwrap_or_else" | "expect" => Some(hint),
        "ok" => hint.as_option(),
        "map_err" => hint.as_result().map(|(payload, _)| payload),
        _ => None,
    }
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn check_method_call(
        &mut self,
        receiver: ast::Expr<'s>,
        call: &MethodCall<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        // In `0.max(x)`, the literal takes the type of `x`, as with an operator.
        if let MethodCall { name, type_arguments: [], arguments: &[argument] } = *call
            && matches!(name.text, "min" | "max")
            && is_untyped(receiver)
            && !is_untyped(argument)
        {
            let (left, right) = self.check_comparable_pair(receiver, argument)?;
            let method = if name.text == "min" { Method::Min } else { Method::Max };
            let kind = ExprKind::Method(method, name.span, self.arena.alloc([left, right]));
            return Ok(self.node(kind, left.ty, span));
        }
        let receiver = self.check_receiver(receiver, call, hint)?;
        self.call_method(receiver, call, hint, span)
    }

    /// `hint` is that of the call.
    pub(super) fn check_receiver(
        &mut self,
        receiver: ast::Expr<'s>,
        call: &MethodCall<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        let Name { text, span } = call.name;
        let receiver_hint = match (receiver.kind, hint) {
            (ast::ExprKind::Range { .. }, _) => {
                let message = "a range has only `.rev()`, `.step_by()` and `.enumerate()`, after the `in` of a `for`";
                return Err(Problem::new(span, message)
                    .help("use a loop, or compare with its ends")
                    .into());
            }
            (_, Some(hint)) if hint.is_number() && is_untyped(receiver) => {
                let signature = methods::find(hint, text, false);
                signature.is_some_and(|it| matches!(it.result, Shape::Same)).then_some(hint)
            }
            // `let n: u32 = text.parse().unwrap()` gives `parse` its type argument.
            (ast::ExprKind::Method(..), Some(hint))
                if let Some(payload) = find_payload_hint(text, hint) =>
            {
                Some(self.make_nominal(Nominal::RESULT, &[payload, Type::Unknown], span)?)
            }
            _ => None,
        };
        self.infer(receiver, receiver_hint)
    }

    pub(super) fn call_method(
        &mut self,
        mut receiver: Expr<'a>,
        call: &MethodCall<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let MethodCall { name, type_arguments, arguments } = *call;
        let segment = Segment { name, type_arguments };
        self.observe(name, Event::MemberLookup(receiver.ty));
        // A name may be both an intrinsic and a library function, with different arities.
        let intrinsic = methods::find(receiver.ty, name.text, self.is_in_library());
        let declaration = match intrinsic {
            Some(signature) if signature.parameters.len() == arguments.len() => None,
            _ => self.find_method(&mut receiver, name)?,
        };
        match (declaration, intrinsic) {
            (Some(declaration), _) => {
                let inference = self.start_inference(declaration, Prefix::Empty, segment)?;
                let call = PendingCall {
                    declaration,
                    inference,
                    name,
                    receiver: Some(receiver),
                    arguments,
                };
                self.call_function(call, hint, span)
            }
            (None, Some(signature)) => {
                self.resolve_type_arguments(segment, 0, true)?;
                self.call_intrinsic(signature, Some(receiver), name, arguments, span)
            }
            (None, None) => Err(self.describe_missing_method(receiver.ty, name)?.into()),
        }
    }

    /// The declaration of a method. For a method of `S` on an `S?`, it unwraps `receiver`.
    fn find_method(
        &mut self,
        receiver: &mut Expr<'a>,
        Name { text, span }: Name<'s>,
    ) -> Checked<Option<usize>> {
        if let Some(declaration) = self.find_library_function(receiver.ty, text)?
            && self.is_library_method(declaration)
        {
            return Ok(Some(declaration));
        }
        let ty = receiver.ty.as_optional_struct().unwrap_or(receiver.ty);
        let Some(declaration) = self.find_associated_function(ty, text) else { return Ok(None) };
        if self.functions[declaration].syntax.receiver.is_none() {
            let owner = ty.as_nominal().map_or("", |nominal| nominal.text);
            return Err(Problem::new(span, format!("`{text}` does not take `self`"))
                .help(format!("write `{owner}::{text}(..)`"))
                .into());
        }
        if receiver.ty != ty {
            *receiver = self.node(ExprKind::Unwrap(receiver), ty, span);
        }
        Ok(Some(declaration))
    }

    fn is_library_method(&self, declaration: usize) -> bool {
        let syntax = self.functions[declaration].syntax;
        syntax.is_public && !syntax.name.text.starts_with("from_")
    }

    /// The function `name` of the library module `module`, public or not.
    pub(super) fn find_in_library(&mut self, module: &str, name: &str) -> Checked<Option<usize>> {
        let module = self.load_library_module(module)?.expect("the library has this module");
        let item = self.modules[module].get(Namespace::Function, name).map(|entry| entry.item);
        Ok(if let Some(Item::Function(declaration)) = item { Some(declaration) } else { None })
    }

    pub(super) fn call_library(
        &mut self,
        module: &str,
        name: &str,
        arguments: &[Expr<'a>],
        span: Span,
    ) -> Checked<Expr<'a>> {
        let declaration =
            self.find_in_library(module, name)?.expect("the library has this function");
        self.call_with_checked(declaration, arguments, span)
    }

    /// The function `name` in the library's modules for `ty`, public or not.
    pub(super) fn find_library_function(
        &mut self,
        ty: Type<'a>,
        name: &str,
    ) -> Checked<Option<usize>> {
        let modules = methods::get_method_modules(ty).iter();
        modules
            .map(|module| self.find_in_library(module, name))
            .find_map(Result::transpose)
            .transpose()
    }

    pub(super) fn call_intrinsic(
        &mut self,
        signature: MethodSignature,
        receiver: Option<Expr<'a>>,
        name: Name<'s>,
        arguments: &[ast::Expr<'s>],
        span: Span,
    ) -> Checked<Expr<'a>> {
        let ty = receiver.map_or(Type::Unit, |receiver| receiver.ty);
        self.observe(name, Event::Intrinsic(ty));
        self.require_argument_count(name, arguments, signature.parameters.len())?;
        let is_get = signature.method == Method::Get;
        let mut result = signature.result.on(ty, self.arena);
        // `none` is the natural default for a struct, and makes the result optional.
        if signature.method == Method::FindValue
            || is_get && matches!(result, Type::Struct(_)) && is_none_literal(arguments[1])
        {
            result = self.make_option(result, span)?;
        }
        let mut checked = self.new_list(usize::from(receiver.is_some()) + arguments.len());
        checked.extend(receiver);
        for (argument, shape) in arguments.iter().zip(signature.parameters) {
            checked.push(match shape {
                Shape::Integer => self.expect_integer(argument)?,
                Shape::Index => self.expect_index(argument)?,
                Shape::Pattern => self.expect_text(argument)?,
                Shape::Element if is_get => self.expect(argument, result)?,
                _ => self.expect(argument, shape.on(ty, self.arena))?,
            });
        }
        Ok(self.node(
            ExprKind::Method(signature.method, name.span, checked.into_bump_slice()),
            result,
            span,
        ))
    }

    /// An intrinsic method of `ty` as a function whose first parameter is the receiver: `str::trim`.
    pub(super) fn find_intrinsic_value(
        &mut self,
        ty: Type<'a>,
        name: Name<'s>,
        span: Span,
    ) -> Checked<Option<Expr<'a>>> {
        let Some(signature) = methods::find(ty, name.text, false).filter(|_| !ty.is_partial())
        else {
            return Ok(None);
        };
        let others = signature.parameters.iter().map(|shape| shape.on(ty, self.arena));
        let parameters = Vec::from_iter([ty].into_iter().chain(others));
        let result = signature.result.on(ty, self.arena);
        let function_type = self.make_function(&parameters, result, span)?;
        let name = self.copy_to_arena(name);
        let value = self.wrap_in_function(
            Wrapped::Intrinsic(ty, name.text),
            name,
            function_type,
            |this, arguments| this.build_method(signature.method, arguments, result, span),
        )?;
        Ok(Some(self.node(value.kind, value.ty, span)))
    }

    /// The name and the declaration of each function in the `impl` blocks of `ty`.
    pub(super) fn list_associated_functions(
        &self,
        ty: Type<'a>,
    ) -> impl Iterator<Item = (&'s str, usize)> {
        let generic = ty.as_nominal().map(|nominal| Owner::Generic(nominal.declaration));
        let functions = self.associated_functions.iter();
        let own = functions.filter(move |&(&(owner, _), _)| {
            owner == Owner::Concrete(ty) || Some(owner) == generic
        });
        own.map(|(&(_, text), &declaration)| (text, declaration))
    }

    /// The names of all the methods of `ty`, in alphabetical order.
    pub(super) fn list_methods(&mut self, ty: Type<'a>) -> Checked<Vec<&'s str>> {
        let mut names = Vec::from_iter(methods::names(ty, false));
        for module in methods::get_method_modules(ty) {
            let module = self.load_library_module(module)?.expect("the library has this module");
            let functions = self.modules[module].list(Namespace::Function);
            names.extend(functions.filter_map(|(text, entry)| match entry.item {
                Item::Function(declaration) if self.is_library_method(declaration) => Some(text),
                _ => None,
            }));
        }
        let declared = self.list_associated_functions(ty.as_optional_struct().unwrap_or(ty));
        names.extend(
            declared
                .filter(|&(_, it)| self.functions[it].syntax.receiver.is_some())
                .map(|(text, _)| text),
        );
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    #[cold]
    fn describe_missing_method(
        &mut self,
        receiver: Type<'a>,
        name @ Name { text, span }: Name<'s>,
    ) -> Checked<Problem> {
        let known = self.list_methods(receiver)?;
        let owner = receiver.as_optional_struct().unwrap_or(receiver);
        let field = matches!(owner, Type::Struct(_))
            .then(|| self.find_field(owner, 0, name).ok())
            .flatten();
        let field_help = match field {
            Some(index) => Some(match self.get_variants(owner, span)?[0].fields[index].1 {
                Type::Function(_) => format!("`{text}` is a field; call it as `(x.{text})(..)`"),
                _ => format!("`{text}` is a field; leave out the parentheses"),
            }),
            None => None,
        };
        let is_payload_method = match receiver.get_payload() {
            Some(payload) => self.list_methods(payload)?.contains(&text),
            None => false,
        };
        let is_declared = owner.as_nominal().is_some_and(|it| it.declaration > Nominal::RESULT);
        Ok(Problem::new(span, format!("{} has no method `{text}`", receiver.quoted()))
            .or_help(field_help)
            .or_help(is_payload_method.then_some(suggestions::UNWRAP_ADVICE))
            .or_help(suggestions::for_method(receiver, text))
            .or_help(
                suggestions::find_misspelled_method(text, &known)
                    .map(|it| format!("did you mean `{it}`?")),
            )
            .suggest(text, known.iter().copied().filter(|_| is_declared))
            .or_help((!known.is_empty()).then(|| format!("it has `{}`", known.join("`, `")))))
    }
}
