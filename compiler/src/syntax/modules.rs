//! Loads and parses a script and the modules that it declares.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use bumpalo::Bump;
use foldhash::HashMap;

use super::ast::{Module, ModuleDeclaration, Name, Script};
use super::parser::{parse, parse_with_recovery};
use crate::diagnostic::Problem;
use crate::limits::{self, MAX_SOURCE_SIZE};
use crate::source::{self, DecodeError, Source};

/// `NAME.test.cy` is the test file of the script `NAME.cy`, and is compiled together with it.
pub const TEST_FILE_SUFFIX: &str = ".test.cy";

/// Where the text of `mod name;` comes from.
pub trait ModuleProvider {
    /// What messages call the file of module `name`.
    fn get_file_name(&self, name: &str) -> String;

    fn read_module(&self, name: &str) -> io::Result<Vec<u8>>;
}

/// Parses files, and records their text in `source`.
pub struct Loader<'s, 'a> {
    pub source: &'s mut Source<'a>,
    /// Holds the text that `source` borrows.
    pub text_arena: &'a Bump,
    /// Holds the syntax trees, which are freed sooner.
    pub tree_arena: &'s Bump,
}

/// A module whose own `mod` declarations are being loaded.
struct OpenModule<'s> {
    module: Module<'s>,
    /// Those that are not loaded yet. Each returns to `module` when it is.
    declarations: std::vec::IntoIter<ModuleDeclaration<'s>>,
}

impl<'s> OpenModule<'s> {
    fn new(name: &'s str, mut script: Script<'s>) -> Self {
        let declarations = std::mem::take(&mut script.modules).into_iter();
        Self { module: Module { name, script }, declarations }
    }
}

/// Receives an error, and returns it to stop loading or `Ok` to recover from it.
type ErrorHandler<'h> = &'h mut dyn FnMut(Problem) -> Result<(), Problem>;

impl<'s, 'a> Loader<'s, 'a> {
    pub fn parse_file(
        &mut self,
        name: String,
        module_name: &str,
        bytes: &'a [u8],
    ) -> Result<Script<'s>, Problem> {
        self.parse_file_with(name, module_name, bytes, &mut Err)
    }

    pub fn parse_file_with(
        &mut self,
        name: String,
        module_name: &str,
        bytes: &'a [u8],
        on_error: ErrorHandler,
    ) -> Result<Script<'s>, Problem> {
        let text = match source::decode(bytes) {
            Ok(Cow::Borrowed(text)) => text,
            Ok(Cow::Owned(text)) => self.text_arena.alloc_str(&text),
            Err(error) => on_error(Problem::from(error).in_file(name.clone())).map(|()| "")?,
        };
        let (base, arena) = (self.source.add_file(name, module_name, text), self.tree_arena);
        parse(text, base, arena)
            .or_else(|problem| on_error(problem).map(|()| parse_with_recovery(text, base, arena)))
    }

    /// The script in `bytes` and its modules, each after all that it declares. If it is a test
    /// file, the script under test and that script's modules come first.
    pub fn load_program(
        &mut self,
        file_name: String,
        bytes: &'a [u8],
        provider: &dyn ModuleProvider,
    ) -> Result<Vec<Module<'s>>, Problem> {
        self.load_program_with(file_name, bytes, provider, &mut Err)
    }

    /// As [`load_program`](Self::load_program). Recovery removes a `mod` that cannot be loaded.
    pub fn load_program_with(
        &mut self,
        file_name: String,
        bytes: &'a [u8],
        provider: &dyn ModuleProvider,
        on_error: ErrorHandler,
    ) -> Result<Vec<Module<'s>>, Problem> {
        let tested_script = self
            .read_tested_script(&file_name, provider)
            .or_else(|problem| on_error(problem).map(|()| None))?;
        let (mut stack, mut total_size) = (Vec::new(), 0);
        for (file_name, bytes) in [(file_name, bytes)].into_iter().chain(tested_script) {
            stack.push(OpenModule::new("", self.parse_file_with(file_name, "", bytes, on_error)?));
            total_size += bytes.len();
        }
        let mut is_finished = HashMap::<&str, bool>::default();
        let mut modules = Vec::new();
        while let Some(mut open) = stack.pop() {
            let Some(declaration) = open.declarations.next() else {
                is_finished.insert(open.module.name, true);
                modules.push(open.module);
                continue;
            };
            let name = declaration.name;
            stack.push(open);
            let outcome = match is_finished.get(name.text) {
                Some(true) => Ok(None),
                Some(false) => Err(report_cycle(name, &stack)),
                None if is_finished.len() == limits::MODULES => {
                    let message =
                        format!("the script is over the limit of {} modules", limits::MODULES);
                    Err(Problem::new(name.span, message))
                }
                None => read_module(provider, name, &mut total_size).map(Some),
            };
            let bytes = match outcome {
                Ok(bytes) => bytes,
                Err(problem) => {
                    on_error(problem)?;
                    continue;
                }
            };
            let parent = stack.last_mut().expect("it was just pushed");
            parent.module.script.modules.push(declaration);
            if let Some(bytes) = bytes {
                is_finished.insert(name.text, false);
                let bytes = self.text_arena.alloc_slice_copy(&bytes);
                let file_name = provider.get_file_name(name.text);
                let script = self.parse_file_with(file_name, name.text, bytes, on_error)?;
                stack.push(OpenModule::new(name.text, script));
            }
        }
        Ok(modules)
    }

    /// The file name and the text of `NAME.cy`, if it exists and `file_name` is `NAME.test.cy`.
    fn read_tested_script(
        &self,
        file_name: &str,
        provider: &dyn ModuleProvider,
    ) -> Result<Option<(String, &'a [u8])>, Problem> {
        let base_name = Path::new(file_name).file_name().and_then(|name| name.to_str());
        let Some(name) = base_name.and_then(|name| name.strip_suffix(TEST_FILE_SUFFIX)) else {
            return Ok(None);
        };
        let script_name = provider.get_file_name(name);
        match provider.read_module(name) {
            Ok(bytes) => Ok(Some((script_name, self.text_arena.alloc_slice_copy(&bytes)))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => {
                let message = format!("cannot read the script under test: {error}");
                Err(Problem::unplaced(message).in_file(script_name))
            }
        }
    }
}

/// Reads the module `name`, and adds its size to the program's `total_size`.
fn read_module(
    provider: &dyn ModuleProvider,
    name: Name,
    total_size: &mut usize,
) -> Result<Vec<u8>, Problem> {
    let file_name = provider.get_file_name(name.text);
    let bytes = provider.read_module(name.text).map_err(|error| {
        let message = format!("cannot load module `{}`", name.text);
        Problem::new(name.span, message).label(format!("{file_name}: {error}"))
    })?;
    *total_size += bytes.len();
    if *total_size > MAX_SOURCE_SIZE {
        let problem = Problem::from(DecodeError::TooLarge).in_file(file_name);
        return Err(problem.help("the limit is for the script and its modules together"));
    }
    Ok(bytes)
}

fn report_cycle(name: Name, stack: &[OpenModule]) -> Problem {
    let names = stack.iter().map(|open| open.module.name).skip_while(|&open| open != name.text);
    let cycle = Vec::from_iter(names.chain([name.text])).join(" -> ");
    Problem::new(name.span, format!("modules form a cycle: {cycle}"))
        .help("move what they share into a module of its own")
}
