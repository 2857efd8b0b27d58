//! Compiling the entries of an interactive prompt.

use std::cell::RefCell;
use std::ops::Range;
use std::{io, mem};

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use crate::compilation::{Compilation, Output};
use crate::compiler::Compiler;
use crate::diagnostic::{Error, Problem};
use crate::lower::list_global_slots;
use crate::source::Source;
use crate::syntax::{Loader, ModuleProvider, ast, parse};
use crate::typeck::{CheckedEntry, Entry, check_entries};

/// The declarations of the entries that have run.
///
/// Each entry compiles to an image of its own, whose top level is only that entry's statements. It
/// starts with the globals of the image before, and prints the value of a final expression.
#[doc(hidden)]
pub struct Session {
    compiler: Compiler,
    history: Vec<EntryText>,
    module_texts: ModuleTexts,
}

/// The text of each module as it was first read. A later edit would change earlier entries.
type ModuleTexts = HashMap<String, Vec<u8>>;

struct EntryText {
    name: String,
    bytes: Vec<u8>,
    first_undefined_global: Option<usize>,
}

/// An entry that is ready to run.
#[doc(hidden)]
pub struct CompiledEntry {
    /// Its image and its warnings.
    pub compilation: Compilation,
    /// The reference slots of the globals that can no longer be used.
    pub unused_slots: Vec<u32>,
    text: EntryText,
    new_module_texts: ModuleTexts,
    summary: Summary,
}

struct Summary {
    /// The index of each global that the entry declares, and its slots in each bank.
    global_slots: Vec<(usize, [Range<u32>; 2])>,
    /// Whether later entries, or the values that they inherit, can depend on it.
    is_needed: bool,
}

/// Reads a module from `known_texts`, or else from `files`.
struct CachingProvider<'p> {
    files: &'p dyn ModuleProvider,
    known_texts: &'p ModuleTexts,
    new_texts: RefCell<ModuleTexts>,
}

impl ModuleProvider for CachingProvider<'_> {
    fn get_file_name(&self, name: &str) -> String {
        self.files.get_file_name(name)
    }

    fn read_module(&self, name: &str) -> io::Result<Vec<u8>> {
        if let Some(bytes) = self.known_texts.get(name) {
            return Ok(bytes.clone());
        }
        let bytes = self.files.read_module(name)?;
        self.new_texts.borrow_mut().insert(name.to_owned(), bytes.clone());
        Ok(bytes)
    }
}

fn find_syntax_error(text: &str) -> Option<Problem> {
    parse(text, 0, &Bump::new()).err()
}

/// `text` with a final `;`, if that is all that it lacks.
fn add_semicolon(text: &str) -> Option<String> {
    find_syntax_error(text)?;
    let terminated = format!("{text}\n;");
    find_syntax_error(&terminated).is_none().then_some(terminated)
}

/// Adds help to a mismatch between two types that print alike.
fn explain_redefined_type(problem: Problem) -> Problem {
    let types =
        problem.message().strip_prefix("expected ").and_then(|it| it.split_once(", found "));
    match types {
        Some((expected, found)) if expected == found => problem.help(
            "the type has been redefined; enter the variables and functions that use it again",
        ),
        _ => problem,
    }
}

fn has_declarations(Entry { script, statements, .. }: &Entry) -> bool {
    let ast::Script { modules, uses, aliases, impls, constants, externs, functions, .. } = script;
    let ast::Script { structs, enums, extern_structs, extern_types, .. } = script;
    let type_count = structs.len() + enums.len() + extern_structs.len() + extern_types.len();
    let function_count = impls.len() + externs.len() + functions.len();
    type_count + function_count + modules.len() + uses.len() + aliases.len() + constants.len() > 0
        || statements.iter().any(|statement| matches!(statement, ast::Statement::Let(_)))
}

impl Session {
    /// A session with no entries, which compiles with the externs and the modules of `compiler`.
    pub fn new(compiler: Compiler) -> Self {
        Self { compiler, history: Vec::new(), module_texts: ModuleTexts::default() }
    }

    /// Whether the only syntax error in `text` is that it ends too soon. A final `;` is optional.
    pub fn is_incomplete(text: &str) -> bool {
        let is_truncation = |problem: Problem| {
            ["the end of the file", "never closed"].iter().any(|it| problem.message().contains(it))
        };
        find_syntax_error(text).is_some_and(is_truncation) && add_semicolon(text).is_none()
    }

    /// Compiles the next entry, which messages call `name`. The session does not change.
    pub fn compile(&self, name: &str, bytes: &[u8]) -> Result<CompiledEntry, Error> {
        let terminated = str::from_utf8(bytes).ok().and_then(add_semicolon);
        let bytes = terminated.map_or_else(|| bytes.to_vec(), String::into_bytes);
        let text = EntryText { name: name.to_owned(), bytes, first_undefined_global: None };
        let provider = CachingProvider {
            files: &self.compiler.modules,
            known_texts: &self.module_texts,
            new_texts: RefCell::default(),
        };
        let arena = Bump::new();
        let mut source = Source::default();
        match self.run_passes(&text, &provider, &mut source, &arena) {
            Ok((output, unused_slots, summary)) => {
                let compilation = Compilation::new(output, source, name);
                let new_module_texts = provider.new_texts.into_inner();
                Ok(CompiledEntry { compilation, unused_slots, text, new_module_texts, summary })
            }
            Err(problems) => {
                let problems = problems.into_iter().map(explain_redefined_type).collect();
                Err(Error::new(problems, &source, name))
            }
        }
    }

    /// Records that `entry` has run, at least in part, and left `defined_slots` in each bank.
    pub fn commit(&mut self, entry: CompiledEntry, defined_slots: [u32; 2]) {
        let CompiledEntry { text, new_module_texts, summary, .. } = entry;
        let first_undefined_global = summary.global_slots.into_iter().find_map(|(index, slots)| {
            let mut banks = slots.iter().zip(defined_slots);
            banks.any(|(slots, count)| !slots.is_empty() && slots.end > count).then_some(index)
        });
        if summary.is_needed {
            self.history.push(EntryText { first_undefined_global, ..text });
            self.module_texts.extend(new_module_texts);
        }
    }

    fn run_passes<'a>(
        &'a self,
        new_entry: &'a EntryText,
        provider: &dyn ModuleProvider,
        source: &mut Source<'a>,
        arena: &'a Bump,
    ) -> Result<(Output, Vec<u32>, Summary), Vec<Problem>> {
        let tree_arena = &Bump::new();
        let mut loader = Loader { source, text_arena: arena, tree_arena };
        let ambient = self.compiler.load_externs(&mut loader)?;
        let (mut entries, mut module_names) = (Vec::new(), HashSet::default());
        for text in self.history.iter().chain([new_entry]) {
            let modules = loader.load_program(text.name.clone(), &text.bytes, provider);
            let mut modules = modules.map_err(|problem| vec![problem])?;
            self.compiler.remove_tests(&mut modules);
            let mut script = modules.pop().expect("a program has a root").script;
            modules.retain(|module| module_names.insert(module.name));
            let statements = mem::take(&mut script.top_level);
            let first_undefined_global = text.first_undefined_global;
            entries.push(Entry { modules, script, statements, first_undefined_global });
        }
        let (CheckedEntry { program, unused_globals, has_function_values }, warnings) =
            check_entries(&entries, &ambient, tree_arena, arena)?;
        let is_needed = has_function_values || entries.last().is_some_and(has_declarations);

        let output = self.compiler.generate_image(&program, warnings, source, arena, true)?;
        let slots = list_global_slots(&program);
        let unused_slots = unused_globals.iter().flat_map(|&it| slots[it][1].clone()).collect();
        let global_slots = slots.into_iter().enumerate().skip(program.inheritance.global_count);
        Ok((output, unused_slots, Summary { global_slots: global_slots.collect(), is_needed }))
    }
}
