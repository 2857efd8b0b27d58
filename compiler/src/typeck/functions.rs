//! Function declarations, their specialisations, and their bodies.

use std::mem;

use hakmem_core::bytecode::MAX_IMPORT_PARAMETERS;

use super::body::{PendingClosure, ResultState};
use super::checker::{Checked, Checker, Failure, Owner};
use super::declarations::{Context, FunctionDeclaration, Instance, Origin, Scheme};
use super::items::{Item, ModuleKind, Namespace};
use super::modules::describe_duplicate;
use super::tree::{Body, Expr, Function, FunctionKind, Local, Signature};
use super::types::{Nominal, Type};
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{self, Name, TypeKind};

fn list_parameter_spans(syntax: &ast::Signature) -> impl Iterator<Item = Span> {
    let receiver = syntax.receiver.map(|receiver| receiver.span);
    receiver.into_iter().chain(syntax.parameters.iter().map(|(_, ty)| ty.span))
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn declare_free_functions(&mut self, script: &'s ast::Script<'s>) -> Checked<()> {
        let externs = script.externs.iter().map(|syntax| (syntax, None));
        let functions = script.functions.iter().map(|it| (&it.signature, Some(it)));
        for (syntax, definition) in externs.chain(functions) {
            let item = Item::Function(self.add_function(syntax, definition, self.context));
            self.declare(Namespace::Function, syntax.name, syntax.is_public, item)?;
        }
        Ok(())
    }

    fn add_function(
        &mut self,
        syntax: &'s ast::Signature<'s>,
        definition: Option<&'s ast::Function<'s>>,
        mut context: Context<'s, 'a>,
    ) -> usize {
        context.type_parameters[1] = syntax.type_parameters;
        let function =
            FunctionDeclaration { syntax, definition, context, scheme: None, index: None };
        self.functions.push(function);
        self.functions.len() - 1
    }

    pub(super) fn declare_impl(&mut self, block: &'s ast::Impl<'s>) -> Checked<()> {
        let mut context = Context { type_parameters: [block.type_parameters, &[]], ..self.context };
        let ty = self.with_context(context, |this| {
            this.require_type_parameters()?;
            this.resolve(block.target)
        })?;
        context.self_type = Some(ty);
        let owner = match ty.as_nominal().filter(|it| it.declaration > Nominal::RESULT) {
            Some(nominal) if ty.is_partial() => Owner::Generic(nominal.declaration),
            Some(_) => Owner::Concrete(ty),
            None => {
                let message = format!("`impl` applies to a declared struct or enum, not to `{ty}`");
                let problem = Problem::new(block.target.span, message);
                return Err(problem.help("write a function that takes it").into());
            }
        };
        let externs = block.externs.iter().map(|syntax| (syntax, None));
        let functions = block.functions.iter().map(|it| (&it.signature, Some(it)));
        for (syntax, definition) in externs.chain(functions) {
            let declaration = self.add_function(syntax, definition, context);
            let key = (owner, syntax.name.text);
            if let Some(other) = self.associated_functions.insert(key, declaration) {
                let problem =
                    describe_duplicate(syntax.name, self.functions[other].syntax.name.span);
                self.report(problem.help("rename one of the functions"))?;
            }
        }
        Ok(())
    }

    /// The function `text` in an `impl` block that applies to `ty`.
    pub(super) fn find_associated_function(&self, ty: Type<'a>, text: &'s str) -> Option<usize> {
        let owners = [Owner::Concrete(ty), Owner::Generic(ty.as_nominal()?.declaration)];
        let mut found = owners
            .into_iter()
            .filter_map(|owner| self.associated_functions.get(&(owner, text)).copied());
        found.find(|&it| {
            self.functions[it].context.self_type.is_some_and(|it| it.is_compatible_with(ty))
        })
    }

    /// Checks the signature of a function of the script, and queues its body unless it is generic.
    pub(super) fn add_to_program(&mut self, declaration: usize) -> Checked<()> {
        let FunctionDeclaration { syntax, definition, context, .. } = self.functions[declaration];
        let span = syntax.name.span;
        if syntax.name.text == "_" {
            return Err(Problem::new(span, "`_` cannot name a function").into());
        }
        self.get_scheme(declaration)?;
        match definition {
            None => self.get_extern_index(declaration).map(drop),
            Some(_) if context.count_type_parameters() > 0 => Ok(()),
            Some(_) => self.instantiate(declaration, &[], span).map(drop),
        }
    }

    pub(super) fn get_scheme(&mut self, declaration: usize) -> Checked<Scheme<'a>> {
        let FunctionDeclaration { syntax, context, scheme, .. } = self.functions[declaration];
        if let Some(scheme) = scheme {
            return Ok(scheme);
        }
        let scheme = self.with_context(context, |this| this.resolve_signature(syntax))?;
        self.functions[declaration].scheme = Some(scheme);
        Ok(scheme)
    }

    fn resolve_signature(&mut self, syntax: &ast::Signature<'s>) -> Checked<Scheme<'a>> {
        self.require_type_parameters()?;
        let spans = list_parameter_spans(syntax);
        self.require_at_most(spans, limits::PARAMETERS, "parameters in a function")?;
        let mut parameters = self.new_list(syntax.parameters.len());
        if let Some(receiver) = syntax.receiver {
            let ty = self.context.self_type.expect("the parser allows `self` only in an `impl`");
            if receiver.is_reference && receiver.mutable && matches!(ty, Type::Enum(_)) {
                return Err(Problem::new(
                    receiver.span,
                    "an enum's method cannot take `&mut self`",
                )
                .help("an enum is a value; take `self` and return the new one")
                .into());
            }
            parameters.push(ty);
        }
        for &(_, ty) in syntax.parameters {
            parameters.push(self.resolve(ty)?);
        }
        let result = match syntax.result {
            None => Type::Unit,
            Some(ast::Type { kind: TypeKind::Never, .. }) => Type::Never,
            Some(ty) => self.resolve(ty)?,
        };
        Ok(Scheme { parameters: parameters.into_bump_slice(), result })
    }

    /// The types of a function with these type arguments, which may be partial.
    pub(super) fn specialise_scheme(
        &mut self,
        declaration: usize,
        type_arguments: &[Type<'a>],
        span: Span,
    ) -> Checked<Scheme<'a>> {
        let scheme = self.get_scheme(declaration)?;
        if type_arguments.is_empty() {
            return Ok(scheme);
        }
        let parameters =
            self.each(scheme.parameters, |this, &ty| this.substitute(ty, type_arguments, span))?;
        Ok(Scheme { parameters, result: self.substitute(scheme.result, type_arguments, span)? })
    }

    fn build_signature(&self, declaration: usize, scheme: Scheme<'a>) -> &'a Signature<'a> {
        let FunctionDeclaration { syntax, definition, context, .. } = self.functions[declaration];
        let module = &self.modules[context.module];
        let prefix = match context.self_type.and_then(Type::as_nominal) {
            Some(nominal) => Some(nominal.text),
            None => {
                (module.kind == ModuleKind::File && definition.is_some()).then_some(module.name)
            }
        };
        let name = self.qualify_name(prefix, syntax.name);
        let result = if scheme.result == Type::Never { Type::Unit } else { scheme.result };
        self.arena.alloc(Signature { name, parameters: scheme.parameters, result })
    }

    pub(super) fn qualify_name(&self, prefix: Option<&str>, name: Name) -> Name<'a> {
        match prefix {
            Some(prefix) => {
                self.copy_to_arena(Name { text: &format!("{prefix}::{}", name.text), ..name })
            }
            None => self.copy_to_arena(name),
        }
    }

    /// The index of an `extern fn` among the program's. Modules that declare the same one share it.
    pub(super) fn get_extern_index(&mut self, declaration: usize) -> Checked<usize> {
        let FunctionDeclaration { syntax, context, index, .. } = self.functions[declaration];
        if let Some(index) = index {
            return Ok(index);
        }
        let span = syntax.name.span;
        if context.count_type_parameters() > 0 {
            return Err(Problem::new(span, "an `extern fn` cannot be generic").into());
        }
        let spans = list_parameter_spans(syntax);
        self.require_at_most(spans, MAX_IMPORT_PARAMETERS, "parameters in an `extern fn`")?;
        let scheme = self.get_scheme(declaration)?;
        let signature = self.build_signature(declaration, scheme);
        let text = signature.name.text;
        let index = *self.extern_indexes.entry(text).or_insert(self.externs.len());
        match self.externs.get(index) {
            None => {
                self.require_function_capacity(span)?;
                self.externs.push(signature);
            }
            Some(other)
                if (other.parameters, other.result) == (signature.parameters, signature.result) => {
            }
            Some(other) => {
                let problem =
                    Problem::new(span, format!("`{text}` is declared with two signatures"));
                return Err(problem.related(other.name.span, "also declared here").into());
            }
        }
        self.functions[declaration].index = Some(index);
        Ok(index)
    }

    fn require_function_capacity(&self, span: Span) -> Checked<()> {
        if self.instances.functions.len() + self.externs.len() < limits::FUNCTIONS {
            return Ok(());
        }
        let message = format!("over the limit of {} functions in a script", limits::FUNCTIONS);
        Err(Failure::Fatal(Problem::new(span, message)))
    }

    /// An index for a function that is defined later.
    pub(super) fn reserve_function(&mut self, span: Span) -> Checked<usize> {
        self.require_function_capacity(span)?;
        self.instances.functions.push(None);
        Ok(self.instances.functions.len() - 1)
    }

    /// The index of a function with these type arguments. The first use queues its body.
    pub(super) fn instantiate(
        &mut self,
        declaration: usize,
        type_arguments: &[Type<'a>],
        span: Span,
    ) -> Checked<usize> {
        let FunctionDeclaration { definition, context, index, .. } = self.functions[declaration];
        let find_specialisation =
            || self.instances.indexes.get(&declaration)?.get(type_arguments).copied();
        if let Some(index) = index.or_else(find_specialisation) {
            return Ok(index);
        }
        let index = self.reserve_function(span)?;
        let type_arguments = &*self.arena.alloc_slice_copy(type_arguments);
        let depth = self.body.origin.map_or(0, |origin| origin.depth) + 1;
        let mut origin = match self.body.origin {
            Some(outer) if self.is_in_library() => Some(Origin { depth, ..outer }),
            outer => {
                let root_span = outer.map_or(span, |outer| outer.root_span);
                Some(Origin { span, root_span, declaration, type_arguments, depth })
            }
        };
        if type_arguments.is_empty() {
            self.functions[declaration].index = Some(index);
            origin = origin.filter(|_| self.is_library(context.module));
        } else if depth > limits::SPECIALISATION_DEPTH {
            let limit = limits::SPECIALISATION_DEPTH;
            let message = format!("specialisation is over the limit of {limit} levels");
            let help = "a generic function must not call itself with ever larger types";
            return Err(Failure::Fatal(Problem::new(span, message).help(help)));
        } else {
            let definition = definition.expect("an `extern fn` is not generic");
            let size = definition.body.span.end - definition.signature.span.start;
            self.charge_specialisation(size as usize, span)?;
            self.instances.indexes.entry(declaration).or_default().insert(type_arguments, index);
        }
        self.instances.pending.push(Instance { declaration, index, type_arguments, origin });
        Ok(index)
    }

    /// Checks bodies in source order, and each specialisation right after the body that needs it, so
    /// that unbounded specialisation reaches the depth limit quickly.
    pub(super) fn check_pending_functions(&mut self) -> Checked<()> {
        self.instances.pending.reverse();
        loop {
            while let Some(instance) = self.instances.pending.pop() {
                self.body.origin = instance.origin;
                let outcome = self.check_instance(&instance);
                self.instances.functions[instance.index] = self.recover(outcome)?;
            }
            (self.body.origin, self.context) = (None, Context::default());
            if !self.define_next_printer()? {
                return Ok(());
            }
        }
    }

    pub(super) fn check_instance(&mut self, instance: &Instance<'a>) -> Checked<Function<'a>> {
        let Instance { declaration, type_arguments, .. } = *instance;
        let FunctionDeclaration { syntax, definition, context, .. } = self.functions[declaration];
        let definition = definition.expect("an `extern fn` has no instance");
        let span = syntax.name.span;
        self.context = Context { type_arguments, ..context };
        self.context.self_type =
            context.self_type.map(|ty| self.substitute(ty, type_arguments, span)).transpose()?;
        let scheme = self.specialise_scheme(declaration, type_arguments, span)?;

        self.body.frame.result = ResultState::Known(scheme.result);
        let mark = self.body.scope.enter();
        let expr = self.check_function_body(definition, scheme);
        self.body.scope.leave(mark);
        let placeholder = self.build_statements(&[], span);
        let body = self.finish_body(expr.as_ref().unwrap_or(&placeholder));
        expr?;

        let is_free = type_arguments.is_empty() && context.self_type.is_none();
        let kind = match self.modules[context.module].kind {
            _ if definition.is_test => FunctionKind::Test,
            ModuleKind::Root if is_free => FunctionKind::Exported,
            _ => self.get_internal_kind(),
        };
        Ok(Function {
            signature: self.build_signature(declaration, scheme),
            kind,
            is_closure: false,
            captures: &[],
            body,
        })
    }

    fn check_function_body(
        &mut self,
        ast::Function { signature, body, .. }: &ast::Function<'s>,
        Scheme { mut parameters, result }: Scheme<'a>,
    ) -> Checked<Expr<'a>> {
        if let Some(ast::Receiver { is_reference, mutable, span }) = signature.receiver {
            let name = Name { text: "self", span };
            let binding = ast::Binding { name, mutable: mutable && !is_reference };
            let local = self.declare_variable(binding, parameters[0]);
            self.body.get_variable_mut(local).is_used = true;
            parameters = &parameters[1..];
        }
        let patterns = signature.parameters.iter().map(|&(pattern, _)| pattern);
        let prologue = self.declare_parameters(patterns, parameters)?;
        let expr = self.check_block(body, Some(result))?;
        let expr = self.coerce(expr, result)?;
        Ok(self.build_block(&prologue, expr))
    }

    pub(super) fn get_internal_kind(&self) -> FunctionKind {
        if self.is_in_library() { FunctionKind::Library } else { FunctionKind::Internal }
    }

    /// Ends the outermost body, and defines the closures in it.
    pub(super) fn finish_body(&mut self, expr: Expr<'a>) -> Body<'a> {
        self.warn_of_unused_variables();
        let kind = self.get_internal_kind();
        for (_, closure) in mem::take(&mut self.body.closures) {
            let PendingClosure { index, signature, variables, captures, expr } = closure;
            let body = Body { locals: self.collect_locals(&variables), expr };
            self.instances.functions[index] =
                Some(Function { signature, kind, is_closure: true, captures, body });
        }
        let locals = self.collect_locals(&self.body.frame.variables);
        self.body.frame.variables.clear();
        self.body.variables.clear();
        Body { locals, expr }
    }

    fn collect_locals(&self, variables: &[usize]) -> &'a [Local<'a>] {
        self.arena.alloc_slice_fill_iter(variables.iter().map(|&index| {
            let variable = &self.body.variables[index];
            Local { name_span: variable.name.map(|name| name.span), ..variable.local }
        }))
    }
}
