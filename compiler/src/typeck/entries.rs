//! The entries of an interactive session, as one program whose top level is the last entry's.
//!
//! Each entry is checked completely before the next is declared. So the indexes of its globals and
//! functions do not depend on later entries, and are the same in every compilation.

use std::cell::OnceCell;

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use super::body::BodyState;
use super::checker::{Checked, Checker, Failure};
use super::declarations::{FunctionDeclaration, GlobalState};
use super::items::{Item, Module, ModuleKind, Namespace};
use super::methods::Method;
use super::tree::{Body, Expr, ExprKind, Function, FunctionKind, Inheritance, Program};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::library;
use crate::syntax::ast::{self, FormatSpec, Notation, Statement};

pub struct Entry<'s> {
    /// The modules that no earlier entry has loaded, each after all that it declares.
    pub modules: Vec<ast::Module<'s>>,
    /// The declarations. Its top level is empty.
    pub script: ast::Script<'s>,
    pub statements: Vec<Statement<'s>>,
    /// The index of the first of its globals whose `let` did not run.
    pub first_undefined_global: Option<usize>,
}

pub struct CheckedEntry<'a> {
    pub program: Program<'a>,
    /// The globals that no name and no function refers to.
    pub unused_globals: Vec<usize>,
    /// Whether the entry can create a function value that outlives it.
    pub has_function_values: bool,
}

/// Checks `entries`, and returns the last one with the warnings of all.
pub fn check_entries<'a>(
    entries: &[Entry],
    ambient: &ast::Script,
    syntax_arena: &Bump,
    arena: &'a Bump,
) -> Result<(CheckedEntry<'a>, Vec<Problem>), Vec<Problem>> {
    let library_scripts = Vec::from_iter(library::MODULES.iter().map(|_| OnceCell::new()));
    let mut checker = Checker::new(&library_scripts, syntax_arena, arena);
    let outcome = checker.check_entries(entries, ambient);
    checker.conclude(outcome)
}

/// The type of a function's `impl` block, and its name.
type FunctionName<'s, 'a> = (Option<Type<'a>>, &'s str);

/// What the entries so far have declared and used.
#[derive(Default)]
struct History<'s, 'a> {
    inheritance: Inheritance<'a>,
    /// The declarations of each non-generic function, oldest first.
    versions: HashMap<FunctionName<'s, 'a>, Vec<usize>>,
    shadowed_globals: Vec<usize>,
    /// The globals that functions use, and the functions that they call.
    used_globals: HashSet<usize>,
    called_functions: HashSet<usize>,
}

impl<'a> History<'_, 'a> {
    fn record_uses(&mut self, expr: Expr<'a>, is_in_function: bool) {
        match expr.kind {
            ExprKind::Closure(function, _) => {
                self.inheritance.function_values.push((function, expr.ty))
            }
            ExprKind::Global(global) if is_in_function => _ = self.used_globals.insert(global),
            ExprKind::Call(callee, _) if is_in_function => _ = self.called_functions.insert(callee),
            _ => {}
        }
        expr.for_each_child(|child| self.record_uses(child, is_in_function));
    }
}

/// Whether a global may reach a function value. If not, none outlives its entry.
fn can_store_function_values(Program { globals, structs, enums, .. }: &Program) -> bool {
    fn mentions_function(ty: Type) -> bool {
        matches!(ty, Type::Function(_)) || ty.parts().any(mentions_function)
    }
    let variant_fields = enums.iter().flat_map(|it| it.variants).flat_map(|it| it.fields);
    let fields = structs.iter().flat_map(|it| it.fields).chain(variant_fields);
    globals.iter().map(|it| it.ty).chain(fields.map(|&(_, ty)| ty)).any(mentions_function)
}

/// For a name that a `let` declares, its index in `global_states`, and its state before the `let`.
type Shadowing = (usize, GlobalState);

impl<'s, 'a> Checker<'s, 'a> {
    fn check_entries(
        &mut self,
        entries: &'s [Entry<'s>],
        ambient: &'s ast::Script<'s>,
    ) -> Checked<CheckedEntry<'a>> {
        self.declare_ambient(ambient)?;
        let root = self.push_module(Module::new("", ModuleKind::Root));
        let mut history = History::default();
        let (last, earlier) = entries.split_last().expect("there is an entry to compile");
        for entry in earlier {
            let (_, shadowings) = self.check_entry(root, entry, &mut history)?;
            self.apply_outcome(entry, &shadowings, &mut history);
        }
        self.warnings.clear();
        history.inheritance.global_count = self.globals.len();
        let value_count = history.inheritance.function_values.len();
        let (top_level, _) = self.check_entry(root, last, &mut history)?;

        let mut program = self.build_program(top_level)?;
        self.redirect_old_versions(&history, &mut program.functions);
        for function in program.functions.iter_mut().filter(|it| it.kind == FunctionKind::Exported)
        {
            function.kind = FunctionKind::Internal;
        }
        if !can_store_function_values(&program) {
            history.inheritance.function_values.clear();
        }
        let History { inheritance, shadowed_globals: mut unused_globals, used_globals, .. } =
            history;
        unused_globals.retain(|global| !used_globals.contains(global));
        let has_function_values = inheritance.function_values.len() > value_count;
        program.inheritance = inheritance;
        Ok(CheckedEntry { program, unused_globals, has_function_values })
    }

    fn check_entry(
        &mut self,
        root: usize,
        entry: &'s Entry<'s>,
        history: &mut History<'s, 'a>,
    ) -> Checked<(Body<'a>, Vec<Shadowing>)> {
        let (first_function, mut statements) = (self.instances.functions.len(), Vec::new());
        self.body = BodyState::default();
        for ast::Module { name, script } in &entry.modules {
            self.context.module = self.add_module(name, ModuleKind::File, script)?;
            self.check_top_level(&script.top_level, &mut statements)?;
        }
        self.context.module = root;
        self.redeclare_items(&entry.script, history)?;

        let mut shadowings = Vec::new();
        for (index, &statement) in entry.statements.iter().enumerate() {
            match statement {
                Statement::Bare(expr) if index + 1 == entry.statements.len() => {
                    let outcome = self.check_printed(expr);
                    statements.extend(self.recover(outcome)?);
                    break;
                }
                Statement::Let(declaration) => self.shadow_globals(declaration, &mut shadowings)?,
                _ => {}
            }
            self.check_top_level(&[statement], &mut statements)?;
        }
        let top_level = self.finish_top_level(statements)?;
        if !self.problems.is_empty() {
            return Err(Failure::Reported);
        }
        history.record_uses(top_level.expr, false);
        for function in self.instances.functions[first_function..].iter().flatten() {
            history.record_uses(function.body.expr, true);
        }
        Ok((top_level, shadowings))
    }

    /// Declares the items of `script` in the current module, where they hide those of their names.
    fn redeclare_items(
        &mut self,
        script: &'s ast::Script<'s>,
        history: &mut History<'s, 'a>,
    ) -> Checked<()> {
        let (root, first_declaration) = (self.context.module, self.functions.len());
        self.modules[root].open_scope();
        let methods = script.impls.iter().flat_map(|block| block.functions);
        let mut hidden_methods = Vec::new();
        for name in methods.map(|method| method.signature.name.text) {
            hidden_methods.extend(self.associated_functions.extract_if(|key, _| key.1 == name));
        }
        self.declare_script(root, script)?;
        for (key, declaration) in hidden_methods {
            self.associated_functions.entry(key).or_insert(declaration);
        }

        for declaration in first_declaration..self.functions.len() {
            let FunctionDeclaration {
                syntax, definition: Some(_), context, index: Some(_), ..
            } = self.functions[declaration]
            else {
                continue;
            };
            let versions = history.versions.entry((context.self_type, syntax.name.text));
            let versions = versions.or_default();
            let previous = versions.last().and_then(|&version| self.get_signature(version));
            let is_still_called = |&version: &usize| {
                self.get_signature(version) == previous
                    && history.called_functions.contains(&self.get_index(version))
            };
            if previous != self.get_signature(declaration) && versions.iter().any(is_still_called) {
                let message =
                    format!("earlier functions still call the old `{}`", syntax.name.text);
                let help = "its signature has changed; enter its callers again";
                self.warn(Problem::new(syntax.name.span, message).help(help));
            }
            versions.push(declaration);
        }
        Ok(())
    }

    fn get_signature(&self, declaration: usize) -> Option<(&'a [Type<'a>], Type<'a>)> {
        self.functions[declaration].scheme.map(|scheme| (scheme.parameters, scheme.result))
    }

    fn get_index(&self, declaration: usize) -> usize {
        self.functions[declaration].index.expect("a version is not generic")
    }

    /// Gives each function the body of its newest version with the same signature.
    fn redirect_old_versions(&self, history: &History<'s, 'a>, functions: &mut [Function<'a>]) {
        for versions in history.versions.values() {
            let mut newest = HashMap::default();
            for &version in versions.iter().rev() {
                let index = self.get_index(version);
                let source = *newest.entry(self.get_signature(version)).or_insert(index);
                functions[index] = Function { ..functions[source] };
            }
        }
    }

    /// Declares the names of a `let`. Until it has been checked, each means what it did before.
    fn shadow_globals(
        &mut self,
        declaration: &ast::Let<'s>,
        shadowings: &mut Vec<Shadowing>,
    ) -> Checked<()> {
        let root = self.context.module;
        self.modules[root].open_scope();
        for name in self.list_let_names(declaration) {
            let state = match self.modules[root].get(Namespace::Value, name.text).map(|it| it.item)
            {
                Some(Item::Global(previous)) => self.global_states[previous],
                _ => GlobalState::Undefined,
            };
            let index = self.global_states.len();
            self.global_states.push(state);
            shadowings.push((index, state));
            self.declare(Namespace::Value, name, false, Item::Global(index))?;
        }
        Ok(())
    }

    /// Accounts for the run of `entry`: a name whose `let` did not run keeps its earlier meaning.
    fn apply_outcome(
        &mut self,
        entry: &Entry,
        shadowings: &[Shadowing],
        history: &mut History<'s, 'a>,
    ) {
        let first_undefined = entry.first_undefined_global.unwrap_or(self.globals.len());
        history.inheritance.undefined_globals.extend(first_undefined..self.globals.len());
        for &(index, previous) in shadowings {
            match (self.global_states[index], previous) {
                (GlobalState::Defined(global), _) if global >= first_undefined => {
                    self.global_states[index] = previous
                }
                // A module's global is still reachable by its path.
                (_, GlobalState::Defined(hidden)) if self.globals[hidden].is_exported => {
                    history.shadowed_globals.push(hidden)
                }
                _ => {}
            }
        }
    }

    /// `print(f"{expr:?}")`, or only `expr` if it has no value.
    fn check_printed(&mut self, expr: ast::Expr<'s>) -> Checked<Expr<'a>> {
        let value = self.infer_discarded(expr)?;
        if !value.ty.has_value() {
            return Ok(value);
        }
        let spec = FormatSpec { notation: Some(Notation::Debug), ..FormatSpec::default() };
        let piece = self.expand_hole(value, spec, [None; 2])?;
        let text = self.node(ExprKind::Join(self.arena.alloc([piece])), Type::Str, value.span);
        Ok(self.build_method(Method::Print, &[text], Type::Unit, value.span))
    }
}
