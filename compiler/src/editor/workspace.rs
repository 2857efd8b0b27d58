//! The files that an editor sees, and their analysis as programs.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bumpalo::Bump;

use crate::diagnostic::Problem;
use crate::module_provider::{get_module_path, read_script};
use crate::source::{File, Source};
use crate::syntax::{Loader, ModuleProvider};
use crate::typeck::observer::{Analysis, Query};
use crate::typeck::{analyse, check_externs};

/// The file that holds the host's declarations for the scripts in and below its directory.
pub const EXTERNS_FILE_NAME: &str = "externs.cy";

/// The paths that may hold the host's declarations for `script`, nearest first: `externs.cy` in its
/// directory, and in each one above.
pub fn list_externs_paths(script: &Path) -> impl Iterator<Item = PathBuf> {
    script.ancestors().skip(1).map(|directory| directory.join(EXTERNS_FILE_NAME))
}

/// The files on disk, overlaid with an editor's buffers.
///
/// Each query analyses its file afresh as the root of a program, so no result is stale. Only an
/// absolute path is read from disk.
///
/// ```
/// use crowny_compiler::editor::{Position, Workspace};
///
/// let mut workspace = Workspace::new("extern fn read_level() -> f32;");
/// let path = std::path::Path::new("draft.cy");
/// workspace.set_buffer(path.into(), "let level = read_level();\nlevel.");
/// let (_, description) = workspace.describe(path, Position { line: 0, column: 5 }).unwrap();
/// assert_eq!(description.code, "let level: f32");
/// let completions = workspace.complete(path, Position { line: 1, column: 6 });
/// assert!(completions.iter().any(|completion| completion.label == "sqrt"));
/// ```
#[derive(Clone)]
pub struct Workspace {
    buffers: BTreeMap<PathBuf, Arc<str>>,
    default_externs: Arc<str>,
    externs_path: Option<PathBuf>,
}

/// A root file, its modules and the host's declarations.
pub struct Program {
    /// The first file holds the host's declarations, and the second is the root.
    pub source: Source<'static>,
    pub analysis: Analysis,
    /// The files that it names with `mod`, whether or not they exist.
    pub module_paths: Vec<PathBuf>,
    /// Whether the root is itself the file of the host's declarations.
    pub is_externs: bool,
}

impl Program {
    pub fn get_externs_file(&self) -> &File<'static> {
        &self.source.list_files()[0]
    }

    pub fn get_root_file(&self) -> &File<'static> {
        &self.source.list_files()[1]
    }
}

struct Directory<'w> {
    workspace: &'w Workspace,
    path: &'w Path,
    requested_paths: RefCell<Vec<PathBuf>>,
}

impl ModuleProvider for Directory<'_> {
    fn get_file_name(&self, name: &str) -> String {
        get_module_path(self.path, name).to_string_lossy().into_owned()
    }

    fn read_module(&self, name: &str) -> io::Result<Vec<u8>> {
        let path = get_module_path(self.path, name);
        self.requested_paths.borrow_mut().push(path.clone());
        self.workspace.read_file(&path)
    }
}

impl Workspace {
    /// `default_externs` applies to a script that has no [`EXTERNS_FILE_NAME`] in or above its directory.
    pub fn new(default_externs: &str) -> Self {
        Self {
            buffers: BTreeMap::new(),
            default_externs: default_externs.into(),
            externs_path: None,
        }
    }

    /// Takes the host's declarations for every script from the file at `path`.
    pub fn set_externs_path(&mut self, path: PathBuf) {
        self.externs_path = Some(path);
    }

    /// Uses `text` in place of the file at `path`, which need not exist.
    pub fn set_buffer(&mut self, path: PathBuf, text: &str) {
        self.buffers.insert(path, text.into());
    }

    /// Uses the file on disk again.
    pub fn remove_buffer(&mut self, path: &Path) {
        self.buffers.remove(path);
    }

    /// The text that [`set_buffer`](Self::set_buffer) gave.
    pub fn get_buffer(&self, path: &Path) -> Option<&str> {
        self.buffers.get(path).map(|text| &**text)
    }

    pub(super) fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.get_buffer(path) {
            // In a buffer, a byte-order mark occupies a column.
            Some(text) if let Some(rest) = text.strip_prefix('\u{feff}') => {
                Ok(format!(" {rest}").into())
            }
            Some(text) => Ok(text.into()),
            None if path.is_absolute() => read_script(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// The scripts that can name the file at `path` with `mod`.
    pub(super) fn list_siblings(&self, path: &Path) -> BTreeSet<PathBuf> {
        let directory = path.parent().filter(|_| path.is_absolute());
        let entries = directory.and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten();
        let files = entries.map(|entry| entry.path()).filter(|it| it.is_file());
        let paths = files.chain(self.buffers.keys().cloned());
        paths
            .filter(|it| it.parent() == path.parent() && it.extension() == Some("cy".as_ref()))
            .collect()
    }

    fn find_externs_path(&self, script: &Path) -> Option<PathBuf> {
        let exists =
            |it: &PathBuf| self.buffers.contains_key(it) || it.is_absolute() && it.is_file();
        self.externs_path.clone().or_else(|| list_externs_paths(script).find(exists))
    }

    /// Analyses the program whose root is at `path`. `create_query` is given that file.
    pub(super) fn analyse(
        &self,
        path: &Path,
        create_query: impl FnOnce(&File) -> Option<Query>,
    ) -> Program {
        let get_name = |path: &Path| path.to_string_lossy().into_owned();
        let mut errors = Vec::new();
        let mut read = |path: &Path| {
            self.read_file(path).unwrap_or_else(|error| {
                errors.push(
                    Problem::unplaced(format!("cannot read it: {error}")).in_file(get_name(path)),
                );
                Vec::new()
            })
        };
        let externs_path = self.find_externs_path(path);
        let is_externs = externs_path.as_deref() == Some(path);
        let (externs_name, externs) = match externs_path {
            Some(_) if is_externs => Default::default(),
            Some(path) => (get_name(&path), read(&path)),
            None => (String::new(), self.default_externs.as_bytes().to_vec()),
        };
        let root = read(path);

        let (arena, mut source) = (Bump::new(), Source::default());
        let directory = path.parent().unwrap_or(path);
        let directory =
            Directory { workspace: self, path: directory, requested_paths: Default::default() };
        let mut loader = Loader { source: &mut source, text_arena: &arena, tree_arena: &arena };
        let on_error = &mut |problem| {
            errors.push(problem);
            Ok(())
        };
        let ambient = loader.parse_file_with(externs_name.clone(), "", &externs, on_error);
        let modules = loader.load_program_with(get_name(path), &root, &directory, on_error);
        let (ambient, modules) = (ambient.unwrap_or_default(), modules.unwrap_or_default());
        if errors.is_empty() {
            let (script, name) = match modules.last() {
                Some(root) if is_externs => (&root.script, get_name(path)),
                _ => (&ambient, externs_name),
            };
            let problems = check_externs(script, &arena).err().into_iter().flatten();
            errors.extend(problems.map(|problem| problem.in_file(name.clone())));
        }

        // After these errors, as in a compilation, those of the checker would be consequences.
        let source = loader.source.clone().into_owned();
        let query = create_query(&source.list_files()[1]);
        let mut analysis = analyse(&modules, &ambient, &source, query, !errors.is_empty());
        analysis.errors.extend(errors);
        Program {
            source,
            analysis,
            is_externs,
            module_paths: directory.requested_paths.into_inner(),
        }
    }
}
