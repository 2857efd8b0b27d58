//! Renaming. The edited programs are analysed again, and every name must keep its meaning.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use unicode_ident::{is_xid_continue, is_xid_start};
use unicode_normalization::UnicodeNormalization;

use super::position::{Location, Position, find_location, find_range};
use super::workspace::{Program, Workspace};
use crate::source::Span;
use crate::syntax::KEYWORDS;
use crate::typeck::observer::{Reference, SymbolKind};

/// A replacement of text.
#[derive(Clone, Debug)]
pub struct Edit {
    /// The text to replace.
    pub location: Location,
    /// Its replacement.
    pub text: String,
}

/// Why a name cannot be renamed.
#[derive(Clone, Debug)]
pub struct RenameError(String);

impl fmt::Display for RenameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RenameError {}

const HOST_REASON: &str = "the host declares it or binds it by name";

/// A name and its declaration, in terms that hold in every program.
struct Target {
    text: String,
    kind: SymbolKind,
    declaration: Location,
    range: Range<Position>,
}

/// The text of a file, and the edits to it by their byte index.
type FileEdits = (String, BTreeMap<usize, (usize, Edit)>);

fn refuse<T>(message: String) -> Result<T, RenameError> {
    Err(RenameError(message))
}

fn require_valid_name(name: &str, kind: SymbolKind) -> Result<(), RenameError> {
    let word = if kind == SymbolKind::Label { name.strip_prefix('\'').unwrap_or("") } else { name };
    let is_identifier =
        word.starts_with(|c| c == '_' || is_xid_start(c)) && word.chars().all(is_xid_continue);
    let mut reserved = KEYWORDS.iter().map(|&(text, _)| text).chain(["_", "self", "Self"]);
    match is_identifier && !reserved.any(|text| text == name) {
        true => Ok(()),
        false => refuse(format!("`{name}` is not a valid name here")),
    }
}

impl Workspace {
    /// The range of the name at `position`.
    ///
    /// # Errors
    ///
    /// If [`rename`](Self::rename) would refuse it whatever the new name.
    pub fn prepare_rename(
        &self,
        path: &Path,
        position: Position,
    ) -> Result<Range<Position>, RenameError> {
        self.analyse(path, |_| None).find_target(position).map(|target| target.range)
    }

    /// The edits that rename the name at `position`, in every script that can refer to it.
    ///
    /// # Errors
    ///
    /// If the library or the host owns the name, if one of those scripts has an error, or if any
    /// name would change its meaning.
    pub fn rename(
        &self,
        path: &Path,
        position: Position,
        new_name: &str,
    ) -> Result<Vec<Edit>, RenameError> {
        let program = self.analyse(path, |_| None);
        let target = program.find_target(position)?;
        require_valid_name(new_name, target.kind)?;
        let mut programs = vec![program];
        if !matches!(target.kind, SymbolKind::Label | SymbolKind::Local | SymbolKind::TypeParameter)
        {
            let declaring_path = &target.declaration.path;
            for sibling in self.list_siblings(declaring_path).iter().filter(|&it| it != path) {
                let program = self.analyse(sibling, |_| None);
                if sibling == declaring_path || program.module_paths.contains(declaring_path) {
                    programs.push(program);
                }
            }
        }

        let mut files = BTreeMap::new();
        for program in &programs {
            program.require_no_errors()?;
            let mut bound = program.analysis.host_declarations.iter();
            if bound
                .any(|&it| find_location(&program.source, it).as_ref() == Some(&target.declaration))
            {
                return refuse(format!("cannot rename `{}`: {HOST_REASON}", target.text));
            }
            program.collect_edits(&target, new_name, &mut files);
        }
        require_resolved(&programs, &target)?;
        let mut renamed = self.clone();
        for (path, (text, edits)) in &files {
            renamed.set_buffer(path.clone(), &apply_edits(text, edits));
        }
        for program in &programs {
            let after = renamed.analyse(Path::new(&*program.get_root_file().name), |_| None);
            let error = after.analysis.errors.first().map(|error| error.message());
            if error.is_some() || after.number_references() != program.number_references() {
                let reason = error.unwrap_or("a name would refer to another declaration");
                return refuse(format!(
                    "cannot rename `{}` to `{new_name}`: {reason}",
                    target.text
                ));
            }
        }
        Ok(files
            .into_values()
            .flat_map(|(_, edits)| edits.into_values())
            .map(|(_, edit)| edit)
            .collect())
    }
}

/// Refuses if a generic function has a member of that name whose owner no call determines.
fn require_resolved(programs: &[Program], target: &Target) -> Result<(), RenameError> {
    use SymbolKind::{Field, Function, Method, Variant};
    if !matches!(target.kind, Field | Function | Method | Variant) {
        return Ok(());
    }
    let (mut resolved, mut unresolved) = (HashSet::default(), Vec::new());
    for program in programs {
        let locate = |span| {
            program.is_spelled(span, target).then(|| find_location(&program.source, span))?
        };
        let members = program.analysis.references.iter().filter(|it| it.kind != SymbolKind::Local);
        resolved.extend(members.filter_map(|it| locate(it.span)));
        unresolved
            .extend(program.analysis.unresolved_members.iter().filter_map(|&span| locate(span)));
    }
    match unresolved.into_iter().find(|location| !resolved.contains(location)) {
        Some(Location { path, range }) => refuse(format!(
            "cannot rename `{}`: its use at {}:{} is in a generic function that is never called",
            target.text,
            path.display(),
            range.start.line + 1,
        )),
        None => Ok(()),
    }
}

fn apply_edits(text: &str, edits: &BTreeMap<usize, (usize, Edit)>) -> String {
    let (mut edited, mut index) = (String::new(), 0);
    for (&start, (end, edit)) in edits {
        edited.extend([&text[index..start], &edit.text]);
        index = *end;
    }
    edited + &text[index..]
}

impl Program {
    fn find_target(&self, position: Position) -> Result<Target, RenameError> {
        self.require_no_errors()?;
        // In `S { x }`, the variable is renamed.
        // A variable in a pattern at the top level is first a local, and then a global.
        let references = self.find_references_at(position);
        let reference = references
            .min_by_key(|it| (it.kind == SymbolKind::Field, it.kind == SymbolKind::Local));
        let Some(Reference { span, kind, declaration }) = reference else {
            return refuse("there is no declared name here".to_owned());
        };
        let text = String::from_iter(self.source.get_text(span).nfc());
        let is_keyword = matches!(text.rsplit([' ', '&']).next(), Some("self" | "Self"));
        let reason = match declaration {
            None => "it is built in",
            _ if is_keyword => "it is a keyword",
            _ if kind == SymbolKind::Module => "a module is named after its file",
            Some(declaration)
                if !self.is_host_declaration(declaration)
                    && let Some(declaration) = find_location(&self.source, declaration) =>
            {
                return Ok(Target {
                    text,
                    kind,
                    declaration,
                    range: find_range(&self.source, span),
                });
            }
            Some(_) => HOST_REASON,
        };
        refuse(format!("cannot rename `{text}`: {reason}"))
    }

    fn is_host_declaration(&self, declaration: Span) -> bool {
        self.is_externs
            || declaration.start <= self.get_externs_file().get_end()
            || self.analysis.host_declarations.contains(&declaration)
    }

    fn require_no_errors(&self) -> Result<(), RenameError> {
        self.analysis.errors.first().map_or(Ok(()), |error| {
            let file = error.span().map_or(self.get_root_file(), |it| self.source.find_file(it));
            refuse(format!("cannot rename while {} has an error: {}", file.name, error.message()))
        })
    }

    /// A name that `use .. as` introduces has the declaration of another, so spelling tells them apart.
    fn is_spelled(&self, span: Span, target: &Target) -> bool {
        let text = self.source.get_text(span);
        text == target.text || !text.is_ascii() && text.nfc().eq(target.text.chars())
    }

    fn collect_edits(
        &self,
        target: &Target,
        new_name: &str,
        files: &mut BTreeMap<PathBuf, FileEdits>,
    ) {
        let references =
            self.analysis.references.iter().filter(|it| self.is_spelled(it.span, target));
        let list_spans = |is_field| {
            let chosen = references.clone().filter(|it| (it.kind == SymbolKind::Field) == is_field);
            HashSet::from_iter(chosen.map(|it| it.span))
        };
        let (fields, others) = (list_spans(true), list_spans(false));
        for &Reference { mut span, kind, declaration } in references.clone() {
            let declaration = declaration.and_then(|span| find_location(&self.source, span));
            if declaration.as_ref() != Some(&target.declaration) {
                continue;
            }
            let file = self.source.find_file(span);
            let mut text = new_name.to_owned();
            // The shorthand `S { x }` or `S { mut x }` is expanded.
            if fields.contains(&span) && others.contains(&span) {
                let before = file.get_text(file.get_start()..span.start).trim_end();
                let start = before.strip_suffix("mut").map(|it| file.get_start() + it.len() as u32);
                let keyword = start.map_or("", |_| "mut ");
                span.start = start.unwrap_or(span.start);
                text = match kind {
                    SymbolKind::Field => format!("{new_name}: {keyword}{}", target.text),
                    _ => format!("{}: {keyword}{new_name}", target.text),
                };
            }
            let location =
                Location { path: (&*file.name).into(), range: find_range(&self.source, span) };
            let read_file =
                || (file.get_text(file.get_start()..file.get_end()).into(), BTreeMap::new());
            let (_, edits) = files.entry(location.path.clone()).or_insert_with(read_file);
            let [start, end] = [span.start, span.end].map(|it| (it - file.get_start()) as usize);
            edits.insert(start, (end, Edit { location, text }));
        }
    }

    /// For each reference, the number of its declaration in the order of first use, and whether the
    /// host binds that declaration.
    fn number_references(&self) -> Vec<Option<(usize, bool)>> {
        let mut numbers = HashMap::default();
        let mut number_declaration = |declaration| {
            let next = numbers.len();
            (*numbers.entry(declaration).or_insert(next), self.is_host_declaration(declaration))
        };
        self.analysis
            .references
            .iter()
            .map(|it| it.declaration.map(&mut number_declaration))
            .collect()
    }
}
