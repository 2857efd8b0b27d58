//! Documents of the `pretty` crate, with the measurements that choose between layouts.

use std::fmt;
use std::ops::{Add, AddAssign};

use pretty::{Arena, Doc, DocAllocator, RefDoc};
use unicode_width::UnicodeWidthStr;

use crate::limits::MAX_SOURCE_SIZE;

pub const MAX_WIDTH: usize = 100;
pub const INDENT_WIDTH: usize = 4;

/// The width of what cannot be on one line. Sums are capped at it.
pub const UNBOUNDED: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Document<'a> {
    arena: &'a Arena<'a>,
    doc: RefDoc<'a>,
    /// Its width on one line.
    pub width: usize,
    /// The width of its first line, if it may start on its parent's line and break after an opening
    /// bracket, as `items.map(|item| {` does.
    pub head_width: usize,
}

impl<'a> Document<'a> {
    pub fn empty(arena: &'a Arena<'a>) -> Self {
        Self { arena, doc: arena.alloc(Doc::Nil), width: 0, head_width: UNBOUNDED }
    }

    fn with_doc(self, doc: Doc<'a, RefDoc<'a>>) -> Self {
        Self { doc: self.arena.alloc(doc), ..self }
    }

    /// Appends `text` verbatim. If it has several lines, every enclosing group breaks.
    pub fn text(self, text: &'a str) -> Self {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return self + self.create_leaf(text, text.len());
        }
        let first_line = text.split('\n').next().unwrap_or(text);
        let leaf = self.create_leaf(text, first_line.width());
        self + if first_line.len() < text.len() { leaf.force_break() } else { leaf }
    }

    /// Appends `text`, which does not count towards the width of the line.
    pub fn unmeasured_text(self, text: &'a str) -> Self {
        self + self.create_leaf(text, 0)
    }

    fn create_leaf(self, text: &'a str, width: usize) -> Self {
        let leaf = Self { width, ..Self::empty(self.arena) }.with_doc(Doc::BorrowedText(text));
        if width == text.len() { leaf } else { leaf.with_doc(Doc::RenderLen(width, leaf.doc)) }
    }

    fn force_break(self) -> Self {
        Self { width: UNBOUNDED, ..self.or_flat(self.with_doc(Doc::Fail)) }
    }

    pub fn newline(self) -> Self {
        let newline = Self { width: UNBOUNDED, ..Self::empty(self.arena) }.with_doc(Doc::Hardline);
        // `pretty` indents a line as the document that starts it, which must be at this nesting.
        self + newline + self.create_leaf("", 0)
    }

    /// `self` if the enclosing group breaks, and otherwise `flat`.
    pub fn or_flat(self, flat: Self) -> Self {
        Self { width: flat.width, ..self.with_doc(Doc::FlatAlt(self.doc, flat.doc)) }
    }

    /// Appends a point past which earlier groups do not look to see whether they fit.
    pub fn end_lookahead(self) -> Self {
        // `pretty` measures the second alternative of a union, and prints the first.
        let empty = Self::empty(self.arena);
        self + empty.with_doc(Doc::Union(empty.doc, empty.newline().doc)).or_flat(empty)
    }

    pub fn group(self) -> Self {
        self.with_doc(Doc::Group(self.doc))
    }

    pub fn indent(self) -> Self {
        match *self.doc {
            Doc::Nil | Doc::BorrowedText(" ") => self,
            _ => self.with_doc(Doc::Nest(INDENT_WIDTH as isize, self.doc)),
        }
    }

    pub fn with_head_width(self, head_width: usize) -> Self {
        Self { head_width, ..self }
    }

    /// `self`, or `alternative` if the enclosing group breaks and `is_preferred(column, indentation)`.
    pub fn or_if(
        self,
        alternative: Self,
        is_preferred: impl Fn(usize, usize) -> bool + Copy + 'a,
    ) -> Self {
        let choose = move |column, indentation| match is_preferred(column, indentation) {
            true => alternative.doc,
            false => self.doc,
        };
        let arena = self.arena;
        let at_column = move |column| arena.nesting(move |it| choose(column, it)).into_doc();
        Self { doc: arena.column(at_column).into_doc(), ..self }.or_flat(self)
    }

    /// Appends the text to `output`. Fails if that would exceed [`MAX_SOURCE_SIZE`].
    pub fn render(self, output: &mut String) -> Option<()> {
        self.doc.render_fmt(MAX_WIDTH, &mut BoundedOutput(output)).ok()
    }
}

impl Add for Document<'_> {
    type Output = Self;

    fn add(self, next: Self) -> Self {
        let head_width = Some(self.width + next.head_width).filter(|&width| width < UNBOUNDED);
        Self {
            width: (self.width + next.width).min(UNBOUNDED),
            head_width: head_width.unwrap_or(self.head_width),
            ..match (&*self.doc, &*next.doc) {
                (Doc::Nil, _) => next,
                (_, Doc::Nil) => self,
                _ => self.with_doc(Doc::Append(self.doc, next.doc)),
            }
        }
    }
}

impl AddAssign for Document<'_> {
    fn add_assign(&mut self, next: Self) {
        *self = *self + next;
    }
}

/// Indentation can make the output a thousand times as large as the input.
struct BoundedOutput<'o>(&'o mut String);

impl fmt::Write for BoundedOutput<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_SOURCE_SIZE { Err(fmt::Error) } else { Ok(()) }
    }
}
