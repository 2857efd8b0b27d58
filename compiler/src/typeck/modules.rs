//! Modules: their declarations and imports, and the order in which a program is checked.

use std::cell::OnceCell;
use std::mem;

use bumpalo::Bump;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::checker::{Checked, Checker, Failure};
use super::declarations::{
    AliasDeclaration, Context, Definition, DefinitionSyntax, GlobalState, TypeSyntax,
};
use super::events::Event;
use super::items::{BUILT_IN_MODULE, Entry, Item, Module, ModuleKind, Namespace};
use super::tree::{Body, Expr, Program};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Statement};
use crate::{library, limits, syntax};

/// Where the spans of the library start: past those of any script.
pub const LIBRARY_OFFSET: u32 = 1 << 30;

/// Checks `modules`, and returns the program and its warnings. Any that follow the root belong to
/// its test file. Every module sees the declarations in `ambient`.
pub fn check<'a>(
    modules: &[ast::Module],
    ambient: &ast::Script,
    syntax_arena: &Bump,
    arena: &'a Bump,
) -> Result<(Program<'a>, Vec<Problem>), Vec<Problem>> {
    check_scripts(modules.iter().map(|it| (it.name, &it.script)), ambient, syntax_arena, arena)
}

fn check_scripts<'s, 'a>(
    scripts: impl Iterator<Item = (&'s str, &'s ast::Script<'s>)>,
    ambient: &ast::Script,
    syntax_arena: &Bump,
    arena: &'a Bump,
) -> Result<(Program<'a>, Vec<Problem>), Vec<Problem>> {
    let scripts = Vec::from_iter(scripts);
    let library_scripts = Vec::from_iter(library::MODULES.iter().map(|_| OnceCell::new()));
    let mut checker = Checker::new(&library_scripts, syntax_arena, arena);
    let outcome = checker.check_bodies(&scripts, ambient).and_then(|it| checker.build_program(it));
    checker.conclude(outcome)
}

/// Checks what a host declares for all its scripts.
pub fn check_externs(script: &ast::Script, arena: &Bump) -> Result<(), Vec<Problem>> {
    let ast::Script { modules, uses, impls, functions, top_level, .. } = script;
    let method_count: usize = impls.iter().map(|block| block.functions.len()).sum();
    if modules.len() + uses.len() + functions.len() + method_count + top_level.len() > 0 {
        let message = "a host's externs hold only types, constants and `extern fn` lines";
        return Err(vec![Problem::unplaced(message)]);
    }
    check_scripts([("", script)].into_iter(), &ast::Script::default(), arena, arena).map(drop)
}

impl<'s, 'a> Checker<'s, 'a> {
    /// Checks every declaration and body, and returns the top level.
    pub(super) fn check_bodies(
        &mut self,
        scripts: &[(&'s str, &'s ast::Script<'s>)],
        ambient: &'s ast::Script<'s>,
    ) -> Checked<Body<'a>> {
        self.declare_ambient(ambient)?;
        let mut statements = Vec::new();
        match scripts.iter().position(|(name, _)| name.is_empty()) {
            Some(root) if root + 1 < scripts.len() => {
                self.check_with_test_file(scripts.split_at(root + 1), &mut statements)?
            }
            _ => {
                for &(name, script) in scripts {
                    self.context.module =
                        self.add_module(name, ModuleKind::of_file(name), script)?;
                    self.check_top_level(&script.top_level, &mut statements)?;
                }
            }
        }
        self.finish_top_level(statements)
    }

    /// The value of `outcome` and the warnings, or else all the problems.
    pub(super) fn conclude<T>(
        mut self,
        outcome: Checked<T>,
    ) -> Result<(T, Vec<Problem>), Vec<Problem>> {
        match self.recover(outcome) {
            Ok(Some(value)) if self.problems.is_empty() => Ok((value, self.warnings)),
            _ => Err(self.problems),
        }
    }

    /// Adds the modules that every program has.
    pub(super) fn declare_ambient(&mut self, ambient: &'s ast::Script<'s>) -> Checked<()> {
        self.modules.push(Module::new("", ModuleKind::Host));
        self.context.module = BUILT_IN_MODULE;
        self.declare_built_in_enums();
        self.add_module("", ModuleKind::Host, ambient).map(drop)
    }

    /// Makes `statements` the top level, and checks the functions that are pending.
    pub(super) fn finish_top_level(&mut self, statements: Vec<Expr<'a>>) -> Checked<Body<'a>> {
        self.check_reachability(&statements, None);
        let top_level = self.build_statements(&statements, Span::default());
        drop(statements);
        let top_level = self.finish_body(top_level);
        // Functions come last, because a global takes its type from its value.
        self.check_pending_functions()?;
        Ok(top_level)
    }

    pub(super) fn build_program(&mut self, top_level: Body<'a>) -> Checked<Program<'a>> {
        if !self.problems.is_empty() {
            return Err(Failure::Reported);
        }
        let (structs, enums) = self.collect_nominals()?;
        let functions = mem::take(&mut self.instances.functions).into_iter();
        Ok(Program {
            structs,
            enums,
            globals: mem::take(&mut self.globals),
            externs: mem::take(&mut self.externs),
            functions: functions.map(|function| function.expect("no body had an error")).collect(),
            top_level,
            inheritance: Default::default(),
        })
    }

    pub(super) fn check_top_level(
        &mut self,
        statements: &[Statement<'s>],
        checked: &mut Vec<Expr<'a>>,
    ) -> Checked<()> {
        for &statement in statements {
            let outcome = match statement {
                Statement::Let(declaration) => self.check_global_let(declaration),
                _ => self.check_statement(statement),
            };
            checked.extend(self.recover(outcome)?);
        }
        Ok(())
    }

    /// The index of the library module `name`, which is parsed and declared on first use.
    pub(super) fn load_library_module(&mut self, name: &str) -> Checked<Option<usize>> {
        let Some(position) = library::MODULES.iter().position(|&(other, _)| other == name) else {
            return Ok(None);
        };
        let (name, source) = library::MODULES[position];
        if let Some(&module) = self.module_indexes.get(&(name, true)) {
            return Ok(Some(module));
        }
        let script = self.library_scripts[position].get_or_init(|| {
            syntax::parse(source, LIBRARY_OFFSET, self.syntax_arena)
                .unwrap_or_else(|problem| panic!("library module `{name}`: {problem:?}"))
        });
        self.add_module(name, ModuleKind::Library, script).map(Some)
    }

    /// Adds a module with the items of `script`, and returns its index.
    pub(super) fn add_module(
        &mut self,
        name: &'s str,
        kind: ModuleKind,
        script: &'s ast::Script<'s>,
    ) -> Checked<usize> {
        let module = self.push_module(Module::new(name, kind));
        self.declare_script(module, script).map(|()| module)
    }

    pub(super) fn push_module(&mut self, module: Module<'s>) -> usize {
        let index = self.modules.len();
        self.module_indexes.insert((module.name, module.kind == ModuleKind::Library), index);
        self.modules.push(module);
        index
    }

    /// Declares all the items of `script` in `module`, and evaluates its constants.
    pub(super) fn declare_script(
        &mut self,
        module: usize,
        script: &'s ast::Script<'s>,
    ) -> Checked<()> {
        self.with_context(Context::new(module, &[]), |this| {
            let (problem_count, first_definition) = (this.problems.len(), this.definitions.len());
            this.declare_items(script)?;
            // Bodies checked against invalid declarations would report only cascading errors.
            if this.problems.len() > problem_count && !this.mute() {
                this.is_aborted = true;
                return Err(Failure::Reported);
            }
            this.evaluate_definitions(first_definition)
        })
    }

    fn declare_items(&mut self, script: &'s ast::Script<'s>) -> Checked<()> {
        let (first_type, first_alias) = (self.types.len(), self.aliases.len());
        let first_function = self.functions.len();
        for &ast::ModuleDeclaration { name, is_public, .. } in &script.modules {
            let item = Item::Module(self.module_indexes[&(name.text, false)]);
            self.declare(Namespace::Type, name, is_public, item)?;
        }
        self.declare_types(script)?;
        for constant in &script.constants {
            let item = Item::Constant(self.add_definition(DefinitionSyntax::Constant(constant)));
            self.declare(Namespace::Value, constant.name, constant.is_public, item)?;
        }
        self.declare_free_functions(script)?;
        let mut globs = HashSet::default();
        for import in &script.uses {
            let outcome = self.declare_import(import, &mut globs);
            self.recover(outcome)?;
        }
        self.declare_globals(script)?;
        if let outcome @ Err(_) = self.resolve_aliases(first_alias) {
            self.recover(outcome)?;
            if !self.mute() {
                return Err(Failure::Reported);
            }
        }
        for block in &script.impls {
            let outcome = self.declare_impl(block);
            self.recover(outcome)?;
        }
        if self.modules[self.context.module].is_script() {
            for declaration in first_type..self.types.len() {
                let outcome = self.get_declared_variants(declaration);
                self.recover(outcome)?;
            }
            for declaration in first_function..self.functions.len() {
                let outcome = self.add_to_program(declaration);
                self.recover(outcome)?;
            }
        }
        Ok(())
    }

    fn declare_types(&mut self, script: &'s ast::Script<'s>) -> Checked<()> {
        for syntax @ &ast::Struct { name, is_public, type_parameters, .. } in &script.structs {
            let declaration = self.stub_host_type(syntax).unwrap_or_else(|| {
                self.add_type(name, type_parameters, TypeSyntax::Struct(syntax))
            });
            self.declare(Namespace::Type, name, is_public, Item::Type(declaration))?;
        }
        for syntax @ &ast::Enum { name, is_public, type_parameters, .. } in &script.enums {
            let declaration = self.add_type(name, type_parameters, TypeSyntax::Enum(syntax));
            self.declare(Namespace::Type, name, is_public, Item::Type(declaration))?;
            if syntax.variants.iter().any(|variant| variant.discriminant.is_some()) {
                let syntax = DefinitionSyntax::Discriminants(declaration, syntax);
                self.types[declaration].definition = Some(self.add_definition(syntax));
            }
        }
        for syntax @ &ast::Struct { name, is_public, type_parameters, .. } in &script.extern_structs
        {
            if let Some(parameter) = type_parameters.first() {
                self.report(Problem::new(parameter.span, "an `extern struct` cannot be generic"))?;
            }
            let declaration = self.add_type(name, &[], TypeSyntax::Struct(syntax));
            self.types[declaration].is_context = true;
            self.declare(Namespace::Type, name, is_public, Item::Type(declaration))?;
        }
        for &ast::ExternType { name, is_public, .. } in &script.extern_types {
            let declaration = self.add_type(name, &[], TypeSyntax::Host);
            self.declare(Namespace::Type, name, is_public, Item::Type(declaration))?;
        }
        for syntax in &script.aliases {
            let item = Item::Alias(self.aliases.len());
            self.aliases.push(AliasDeclaration { syntax, ty: None });
            self.declare(Namespace::Type, syntax.name, syntax.is_public, item)?;
        }
        Ok(())
    }

    fn add_definition(&mut self, syntax: DefinitionSyntax<'s>) -> usize {
        self.definitions.push(Definition { syntax, value: None });
        self.definitions.len() - 1
    }

    fn declare_globals(&mut self, script: &ast::Script<'s>) -> Checked<()> {
        for statement in &script.top_level {
            let Statement::Let(declaration) = statement else { continue };
            for name in self.list_let_names(declaration) {
                let item = Item::Global(self.global_states.len());
                self.global_states.push(GlobalState::Undefined);
                self.declare(Namespace::Value, name, declaration.is_public, item)?;
            }
        }
        Ok(())
    }

    /// Adds `name` to the current module.
    pub(super) fn declare(
        &mut self,
        namespace: Namespace,
        name @ Name { text, span }: Name<'s>,
        is_public: bool,
        item: Item,
    ) -> Checked<()> {
        self.observe(name, Event::Item(item));
        if namespace == Namespace::Type && Type::RESERVED.iter().any(|&(other, _)| other == text) {
            return self.report(Problem::new(span, format!("`{text}` is built in")));
        }
        if text == "_" {
            return Ok(());
        }
        let entry = Entry { item, is_public, is_glob: false, declared: span };
        let Err(other) = self.modules[self.context.module].insert(namespace, text, entry) else {
            return Ok(());
        };
        let help = match namespace {
            Namespace::Type => "rename one of the types",
            Namespace::Function => "rename one of the functions",
            Namespace::Value => "to change a global, make it `let mut` and assign to it",
        };
        self.report(describe_duplicate(name, other).help(help))
    }

    /// `globs` holds the modules and enums that are already imported with `*`.
    fn declare_import(
        &mut self,
        import: &ast::Use<'s>,
        globs: &mut HashSet<(Item, bool)>,
    ) -> Checked<()> {
        let ast::Use { path, name, is_public, span } = *import;
        let (&last, parents) = path.split_last().expect("a path has a segment");
        let mut parent = None;
        for &segment in if name.is_some() { parents } else { path } {
            let item = self.require_member(parent, Namespace::Type, segment)?;
            self.observe(segment, Event::Item(item));
            parent = Some(item);
        }
        let Some(name) = name else {
            let parent = parent.expect("a path has a segment");
            if globs.insert((parent, is_public)) {
                for (namespace, text, item) in self.list_members(parent, last)? {
                    let entry = Entry { item, is_public, is_glob: true, declared: span };
                    _ = self.modules[self.context.module].insert(namespace, text, entry);
                }
            }
            return Ok(());
        };
        let mut is_found = false;
        for namespace in Namespace::ALL {
            if let Ok(Some(item)) = self.find_member(parent, namespace, last) {
                self.observe(last, Event::Item(item));
                self.declare(namespace, name, is_public, item)?;
                is_found = true;
            }
        }
        if is_found {
            return Ok(());
        }
        for namespace in Namespace::ALL {
            self.find_member(parent, namespace, last)?;
        }
        self.require_member(parent, Namespace::Value, last).map(drop)
    }

    /// What `use parent::*` imports.
    fn list_members(&self, parent: Item, name: Name) -> Checked<Vec<(Namespace, &'s str, Item)>> {
        match parent {
            Item::Module(module) => {
                let list_public = |namespace| {
                    let entries =
                        self.modules[module].list(namespace).filter(|(_, it)| it.is_public);
                    entries.map(move |(text, entry)| (namespace, text, entry.item))
                };
                Ok(Namespace::ALL.into_iter().flat_map(list_public).collect())
            }
            Item::Type(declaration)
                if let TypeSyntax::Enum(syntax) = self.types[declaration].syntax =>
            {
                let describe = |(index, variant): (_, &ast::Variant<'s>)| {
                    (Namespace::Value, variant.name.text, Item::Variant(declaration, index))
                };
                Ok(syntax.variants.iter().enumerate().map(describe).collect())
            }
            _ => {
                let message = format!("`{}` is not a module or a declared enum", name.text);
                Err(Problem::new(name.span, message).into())
            }
        }
    }

    pub(super) fn require_distinct(
        &mut self,
        names: impl Iterator<Item = Name<'s>> + Clone,
        help: &str,
    ) -> Checked<()> {
        // Most lists are too short for a hash table to be faster.
        let is_unique = |(at, name): (_, Name)| names.clone().take(at).all(|n| n.text != name.text);
        if names.clone().nth(8).is_none() && names.clone().enumerate().all(is_unique) {
            return Ok(());
        }
        let mut seen = HashMap::with_capacity(names.size_hint().0);
        for name in names.filter(|name| name.text != "_") {
            if let Some(other) = seen.insert(name.text, name.span) {
                self.report(describe_duplicate(name, other).help(help))?;
            }
        }
        Ok(())
    }

    /// Refuses the first of `spans` that is past `limit`.
    pub(super) fn require_at_most(
        &self,
        mut spans: impl Iterator<Item = Span>,
        limit: usize,
        subject: &str,
    ) -> Checked<()> {
        spans.nth(limit).map_or(Ok(()), |span| {
            Err(Problem::new(span, format!("over the limit of {limit} {subject}")).into())
        })
    }

    /// Checks the type parameters of the current context.
    pub(super) fn require_type_parameters(&mut self) -> Checked<()> {
        let names = self.context.list_type_parameters();
        let spans = names.clone().map(|name| name.span);
        self.require_at_most(spans, limits::TYPE_PARAMETERS, "type parameters")?;
        self.require_distinct(names, "rename one of the type parameters")
    }
}

pub fn describe_duplicate(Name { text, span }: Name, other: Span) -> Problem {
    let (first, second) = if other.start < span.start { (other, span) } else { (span, other) };
    Problem::new(second, format!("`{text}` appears twice")).related(first, "first here")
}
