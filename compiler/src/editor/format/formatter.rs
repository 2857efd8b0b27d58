//! The formatter's state.

use pretty::Arena;

use super::document::Document;
use super::gaps::Gap;
use crate::syntax::concrete::Node;

/// How a pair of braces is laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BraceStyle {
    /// `{a, b}`
    Tight,
    /// `{ a, b }`
    Padded,
    /// Each element has a line.
    Vertical,
}

#[derive(Clone, Copy)]
pub struct Formatter<'a> {
    pub text: &'a str,
    pub empty: Document<'a>,
    /// A type is never broken into lines.
    pub is_in_type: bool,
}

impl<'a> Formatter<'a> {
    pub fn new(text: &'a str, arena: &'a Arena<'a>) -> Self {
        Self { text, empty: Document::empty(arena), is_in_type: false }
    }

    pub fn get_gap(&self, start: u32, end: u32) -> Gap<'a> {
        Gap { text: &self.text[start as usize..end as usize], empty: self.empty }
    }

    pub fn get_gap_between(&self, left: &Node, right: &Node) -> Gap<'a> {
        self.get_gap(left.span.end, right.span.start)
    }
}
