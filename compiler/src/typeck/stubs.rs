//! A script together with its test file, whose declarations replace the host's.

use foldhash::HashMap;

use super::checker::{Checked, Checker};
use super::declarations::{Context, FunctionDeclaration, Scheme, TypeSyntax};
use super::items::{Item, Module, ModuleKind, Namespace};
use super::modules::describe_duplicate;
use super::tree::Expr;
use super::types::Type;
use crate::diagnostic::Problem;
use crate::syntax::ast;

/// Files with their module names, of which the root is last.
type Scripts<'l, 's> = &'l [(&'s str, &'s ast::Script<'s>)];

fn format_scheme(Scheme { parameters, result }: Scheme) -> String {
    let parameters = Vec::from_iter(parameters.iter().map(Type::to_string)).join(", ");
    match result {
        Type::Unit => format!("fn({parameters})"),
        _ => format!("fn({parameters}) -> {result}"),
    }
}

impl<'s, 'a> Checker<'s, 'a> {
    /// Declares every file, and appends their top levels to `statements`. Those of `test_files` come
    /// first, so that a stub's globals are defined when the script's top level calls it.
    pub(super) fn check_with_test_file(
        &mut self,
        (script_files, test_files): (Scripts<'_, 's>, Scripts<'_, 's>),
        statements: &mut Vec<Expr<'a>>,
    ) -> Checked<()> {
        let mut modules = Vec::new();
        for &(name, script) in script_files {
            modules.push((self.add_module(name, ModuleKind::of_file(name), script)?, script));
        }
        let (root, _) = *modules.last().expect("a script has a root");
        // No host lends an `extern struct`, so tests build it like any other struct.
        self.types.iter_mut().for_each(|declaration| declaration.is_context = false);

        let is_extern = |_: &_, &mut index: &mut usize| self.functions[index].definition.is_none();
        let extern_methods = Vec::from_iter(self.associated_functions.extract_if(is_extern));
        let first_test_function = self.functions.len();
        for &(name, script) in test_files {
            let module = self.push_module(Module::for_tests(name, &self.modules[root]));
            self.declare_script(module, script)?;
            modules.push((module, script));
        }
        self.stub_free_functions(root, first_test_function)?;
        for (key, declaration) in extern_methods {
            let stub = *self.associated_functions.entry(key).or_insert(declaration);
            self.stub_function(declaration, stub)?;
        }

        modules.rotate_left(script_files.len());
        for (module, script) in modules {
            self.context.module = module;
            self.check_top_level(&script.top_level, statements)?;
        }
        Ok(())
    }

    /// If a test declares the struct `syntax` with the name of an `extern type`, gives that type its
    /// fields and returns its declaration.
    pub(super) fn stub_host_type(&mut self, syntax: &'s ast::Struct<'s>) -> Option<usize> {
        let module = self.context.module;
        if !self.modules[module].is_test_only || !syntax.type_parameters.is_empty() {
            return None;
        }
        let index = self.types.iter().rposition(|declaration| {
            matches!(declaration.syntax, TypeSyntax::Host)
                && declaration.name.text == syntax.name.text
        })?;
        let declaration = &mut self.types[index];
        declaration.syntax = TypeSyntax::Struct(syntax);
        (declaration.context, declaration.variants) = (Context::new(module, &[]), None);
        Some(index)
    }

    /// Replaces each `extern fn` by the last function of its name from `first_test_function` on.
    fn stub_free_functions(&mut self, root: usize, first_test_function: usize) -> Checked<()> {
        let is_free = |it: &FunctionDeclaration| it.context.self_type.is_none();
        let mut stubs = HashMap::default();
        for index in first_test_function..self.functions.len() {
            let function @ FunctionDeclaration { syntax, context, .. } = self.functions[index];
            if !is_free(&function) || function.definition.is_none() {
                continue;
            }
            stubs.insert(syntax.name.text, index);
            if self.modules[context.module].kind == ModuleKind::Root
                && let Some(entry) = self.modules[root].get(Namespace::Function, syntax.name.text)
                && let Item::Function(hidden) = entry.item
                && self.functions[hidden].definition.is_some()
            {
                let problem = describe_duplicate(syntax.name, entry.declared);
                self.report(problem.help("only an `extern fn` can be stubbed; rename this"))?;
            }
        }
        for index in 0..self.functions.len() {
            let function = self.functions[index];
            if is_free(&function)
                && function.definition.is_none()
                && let Some(&stub) = stubs.get(function.syntax.name.text)
            {
                self.stub_function(index, stub)?;
            }
        }
        Ok(())
    }

    /// Makes every use of the `extern fn` `declaration` a use of the function `stub`.
    fn stub_function(&mut self, declaration: usize, stub: usize) -> Checked<()> {
        let (expected, found) = (self.get_scheme(declaration)?, self.get_scheme(stub)?);
        let FunctionDeclaration { syntax, definition, index, .. } = self.functions[stub];
        let function = &mut self.functions[declaration];
        if (expected.parameters, expected.result) == (found.parameters, found.result)
            && syntax.type_parameters.is_empty()
        {
            (function.definition, function.index) = (definition, index);
            return Ok(());
        }
        let message = format!("the stub `{}` does not match its `extern fn`", syntax.name.text);
        let problem = Problem::new(syntax.name.span, message)
            .label(format!("expected `{}`", format_scheme(expected)))
            .related(function.syntax.name.span, "declared here");
        self.report(problem)
    }
}
