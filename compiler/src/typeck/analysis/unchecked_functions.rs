//! The bodies that a compilation does not check as written: those of generic functions, and those
//! whose signature has an error.

use std::mem;

use unicode_ident::is_xid_continue;

use crate::diagnostic::Problem;
use crate::limits;
use crate::syntax::ast::{self, Name};
use crate::typeck::body::ResultState;
use crate::typeck::checker::{Checked, Checker};
use crate::typeck::declarations::{Context, FunctionDeclaration, Instance, TypeSyntax};
use crate::typeck::types::Type;

impl<'s, 'a> Checker<'s, 'a> {
    /// Returns the errors in generic functions that do not depend on their type arguments.
    pub(super) fn visit_unchecked_functions(&mut self) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.get_observer().expression_types.clear();
        for declaration in 0..self.functions.len() {
            let FunctionDeclaration { definition, context, index, .. } =
                self.functions[declaration];
            let is_unchecked = index.is_none() && self.modules[context.module].is_script();
            let Some(function) = definition.filter(|_| is_unchecked && !self.is_aborted) else {
                continue;
            };
            self.failure_count = 0;
            self.get_observer().is_muted = problems.len() >= limits::ERRORS;
            let outcome =
                self.with_context(context, |this| this.visit_function(declaration, function));
            _ = self.recover(outcome);
            let is_parameter =
                |word: &str| context.list_type_parameters().any(|it| it.text == word);
            let is_independent = |problem: &Problem| {
                !self.is_aborted
                    && !problem.message().split(|c| !is_xid_continue(c)).any(is_parameter)
            };
            problems.extend(mem::take(&mut self.problems).into_iter().filter(is_independent));
        }
        problems
    }

    fn visit_function(&mut self, declaration: usize, function: &ast::Function<'s>) -> Checked<()> {
        let (context, signature) = (self.context, &function.signature);
        let type_arguments =
            &*self.each(context.list_type_parameters(), Self::create_opaque_type)?;
        self.body.origin = None;
        if self.get_scheme(declaration).is_ok() {
            let instance = Instance { declaration, index: 0, type_arguments, origin: None };
            return self.check_instance(&instance).map(drop);
        }
        let self_type =
            context.self_type.map(|ty| self.substitute(ty, type_arguments, signature.span));
        self.context = Context { type_arguments, self_type: self_type.transpose()?, ..context };
        self.body.frame.result = ResultState::Known(Type::Unit);
        self.run_recovery(|this| {
            if let Some((receiver, ty)) = signature.receiver.zip(this.context.self_type) {
                let name = Name { text: "self", span: receiver.span };
                this.declare_variable(ast::Binding { name, mutable: false }, ty);
            }
            for &(pattern, ty) in signature.parameters {
                this.visit_parameter(pattern, Some(ty));
            }
            _ = signature.result.map(|ty| this.resolve(ty));
            _ = this.check_block(&function.body, None);
        });
        Ok(())
    }

    /// A type that has the `name` of a type parameter. It is an enum, so that it can be a map's key.
    fn create_opaque_type(&mut self, name: Name<'s>) -> Checked<Type<'a>> {
        let (arena, span) = (self.syntax_arena, name.span);
        let payload = ast::Payload::Unit;
        let variant =
            ast::Variant { name: Name { text: "_", span }, payload, discriminant: None, span };
        let syntax = arena.alloc(ast::Enum {
            name,
            is_public: false,
            type_parameters: &[],
            variants: arena.alloc([variant]),
            mentions: &[],
            span,
        });
        let declaration = self.add_type(name, &[], TypeSyntax::Enum(syntax));
        self.make_nominal(declaration, &[], span)
    }
}
