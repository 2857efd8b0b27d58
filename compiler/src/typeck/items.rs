//! The names that a module declares or imports.

use foldhash::HashMap;

use crate::source::Span;

/// The modules that every program has. Their names are visible in all others.
pub const BUILT_IN_MODULE: usize = 0;
pub const HOST_MODULE: usize = 1;

/// Each holds an index into the checker's table of that kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Module(usize),
    Type(usize),
    Alias(usize),
    Function(usize),
    /// The enum's declaration, and the variant's index in it.
    Variant(usize, usize),
    Constant(usize),
    Global(usize),
    /// Two glob imports give different items this name.
    Ambiguous,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    /// Types and modules.
    Type,
    Function,
    /// Constants, globals and variants.
    Value,
}

impl Namespace {
    pub const ALL: [Self; 3] = [Self::Type, Self::Function, Self::Value];
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub item: Item,
    pub is_public: bool,
    /// Whether it comes from `use path::*`, so that any other declaration hides it.
    pub is_glob: bool,
    pub declared: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModuleKind {
    Root,
    /// A file that `mod` names.
    File,
    /// The declarations that the host gives to every script.
    Host,
    /// Its spans are not in the script's sources.
    Library,
}

impl ModuleKind {
    /// The kind of the script's file whose module is called `name`.
    pub fn of_file(name: &str) -> Self {
        if name.is_empty() { Self::Root } else { Self::File }
    }
}

pub struct Module<'s> {
    pub name: &'s str,
    pub kind: ModuleKind,
    /// Whether it is a test file, or a module that only a test file loads.
    pub is_test_only: bool,
    namespaces: [HashMap<&'s str, Entry>; 3],
    /// Names that a declaration may hide: those of the script under test, or of earlier entries.
    outer_namespaces: [HashMap<&'s str, Entry>; 3],
}

impl<'s> Module<'s> {
    pub fn new(name: &'s str, kind: ModuleKind) -> Self {
        let (namespaces, outer_namespaces) = Default::default();
        Self { name, kind, is_test_only: false, namespaces, outer_namespaces }
    }

    /// A test-only module, which sees every name of the script's `root`.
    pub fn for_tests(name: &'s str, root: &Self) -> Self {
        let outer_namespaces = root.namespaces.clone();
        Self { is_test_only: true, outer_namespaces, ..Self::new(name, ModuleKind::of_file(name)) }
    }

    /// Lets later declarations hide the present ones.
    pub fn open_scope(&mut self) {
        for (outer, inner) in self.outer_namespaces.iter_mut().zip(&mut self.namespaces) {
            outer.extend(std::mem::take(inner));
        }
    }

    /// Whether it is part of the script, so that even its unused declarations are checked.
    pub fn is_script(&self) -> bool {
        matches!(self.kind, ModuleKind::Root | ModuleKind::File)
    }

    pub fn get(&self, namespace: Namespace, name: &str) -> Option<Entry> {
        let find_outer = || self.outer_namespaces[namespace as usize].get(name);
        self.namespaces[namespace as usize].get(name).or_else(find_outer).copied()
    }

    pub fn list(&self, namespace: Namespace) -> impl Iterator<Item = (&'s str, Entry)> {
        let inner = &self.namespaces[namespace as usize];
        let outer = self.outer_namespaces[namespace as usize].iter();
        let visible = inner.iter().chain(outer.filter(|(name, _)| !inner.contains_key(*name)));
        visible.map(|(&name, &entry)| (name, entry))
    }

    /// Adds `entry`, or returns the location of the declaration that conflicts with it.
    pub fn insert(
        &mut self,
        namespace: Namespace,
        name: &'s str,
        entry: Entry,
    ) -> Result<(), Span> {
        let existing = self.namespaces[namespace as usize].entry(name).or_insert(entry);
        match (existing.is_glob, entry.is_glob) {
            _ if existing.item == entry.item => existing.is_public |= entry.is_public,
            (false, false) => return Err(existing.declared),
            (false, true) => {}
            (true, false) => *existing = entry,
            (true, true) => existing.item = Item::Ambiguous,
        }
        Ok(())
    }
}
