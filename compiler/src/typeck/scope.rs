//! What each local name means at the point being checked.

use foldhash::HashMap;

use super::tree::Expr;
use crate::source::Span;
use crate::syntax::ast::Name;

#[derive(Clone, Copy)]
pub enum Resolution<'a> {
    Constant(Expr<'a>),
    /// An index into the body's variables.
    Variable(usize),
    /// Its declaration had an error.
    Invalid,
}

pub struct Entry<'a> {
    pub resolution: Resolution<'a>,
    pub declared: Span,
    name: u32,
    /// The entry that this one hides.
    shadowed: Option<u32>,
}

/// A stack of declarations with an index, so that a look-up costs the same at any depth.
#[derive(Default)]
pub struct Scope<'s, 'a> {
    /// A number for every name that has ever been declared.
    numbers: HashMap<&'s str, u32>,
    /// By a name's number, its innermost entry.
    visible: Vec<Option<u32>>,
    entries: Vec<Entry<'a>>,
}

/// A state of a [`Scope`] to go back to.
pub struct Mark(usize);

impl<'s, 'a> Scope<'s, 'a> {
    pub fn get(&self, name: &str) -> Option<&Entry<'a>> {
        let entry = self.visible[*self.numbers.get(name)? as usize]?;
        Some(&self.entries[entry as usize])
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.numbers.keys().copied().filter(|name| self.get(name).is_some())
    }

    pub fn declare(&mut self, Name { text, span }: Name<'s>, resolution: Resolution<'a>) {
        if text == "_" {
            return;
        }
        let name = *self.numbers.entry(text).or_insert_with(|| {
            self.visible.push(None);
            self.visible.len() as u32 - 1
        });
        let shadowed = self.visible[name as usize].replace(self.entries.len() as u32);
        self.entries.push(Entry { resolution, declared: span, name, shadowed });
    }

    pub fn enter(&self) -> Mark {
        Mark(self.entries.len())
    }

    #[inline]
    pub fn leave(&mut self, mark: Mark) {
        for entry in self.entries[mark.0..].iter().rev() {
            self.visible[entry.name as usize] = entry.shadowed;
        }
        self.entries.truncate(mark.0);
    }
}
