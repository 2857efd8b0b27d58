//! The concrete syntax tree: the tokens in source order, grouped as the parser reads them.
//!
//! It omits the tokens that have no meaning: trailing commas, commas after `match` arms, empty
//! statements, and the `|` that starts a pattern. Comments are in the gaps between its spans.

use bumpalo::Bump;

use super::ast::ExprKind;
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Node<'s> {
    pub kind: NodeKind<'s>,
    pub span: Span,
    pub children: &'s [Node<'s>],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum NodeKind<'s> {
    /// A whole format string is one token.
    Token(&'s str),
    /// Two brackets and what is between them. A list accepts a trailing comma.
    Delimited {
        is_list: bool,
    },
    /// An operand that is only a `Delimited`, such as an array or a tuple.
    Bracketed,
    /// A statement or a declaration.
    Statement,
    Arm,
    Block,
    If,
    /// A loop or a `match`.
    Control,
    Closure,
    /// Operands and infix operators, alternately.
    Binary,
    /// The same for a pattern with `|`.
    Alternatives,
    Prefix,
    /// An operand, then a member, an index, an argument list or `?`.
    Postfix,
    Type,
    Other,
}

impl From<&ExprKind<'_>> for NodeKind<'_> {
    fn from(kind: &ExprKind) -> Self {
        use ExprKind as E;
        match kind {
            E::If(..) => Self::If,
            E::Loop(_) | E::Match(..) => Self::Control,
            E::Closure(_) => Self::Closure,
            E::Arith(..) | E::Compare(..) | E::Logic(..) => Self::Binary,
            E::Negate(_) | E::Not(_) => Self::Prefix,
            E::CallValue(..) | E::Method(..) | E::Field(..) | E::TupleField(..) => Self::Postfix,
            E::Index(..) | E::Try(_) => Self::Postfix,
            _ => Self::Other,
        }
    }
}

impl<'s> Node<'s> {
    /// The text of a token, or else an empty string.
    pub fn get_text(&self) -> &'s str {
        if let NodeKind::Token(text) = self.kind { text } else { "" }
    }

    /// The opening bracket of a `Delimited`, or else an empty string.
    pub fn get_opener(&self) -> &'s str {
        if let NodeKind::Delimited { .. } = self.kind { self.children[0].get_text() } else { "" }
    }
}

/// Builds the tree from its leaves up.
pub struct TreeBuilder<'s> {
    arena: &'s Bump,
    /// The nodes that have no parent yet.
    stack: Vec<Node<'s>>,
    /// Whether the next closing bracket ends a list.
    is_at_list_end: bool,
}

impl<'s> TreeBuilder<'s> {
    pub fn new(arena: &'s Bump) -> Self {
        Self { arena, stack: Vec::new(), is_at_list_end: false }
    }

    pub fn push_token(&mut self, text: &'s str, span: Span) {
        // The parser may have backtracked.
        while self.stack.pop_if(|last| last.span.start >= span.start).is_some() {}
        self.stack.push(Node { kind: NodeKind::Token(text), span, children: &[] });
        let openers: &[&str] = match text {
            ")" => &["("],
            "]" => &["[", "#["],
            "}" => &["{"],
            _ => return,
        };
        let opener = self.stack.iter().rposition(|node| openers.contains(&node.get_text()));
        let is_list = std::mem::take(&mut self.is_at_list_end);
        self.wrap(NodeKind::Delimited { is_list }, opener.expect("the parser pairs brackets"));
    }

    /// Omits the last token, if it is `text`.
    pub fn omit_token(&mut self, text: &str) {
        self.stack.pop_if(|last| last.get_text() == text);
    }

    /// Called before the closing bracket of a list.
    pub fn end_list(&mut self) {
        self.omit_token(",");
        self.is_at_list_end = true;
    }

    /// Called after an arm and its comma. Arms are not a list.
    pub fn end_arm(&mut self) {
        self.omit_token(",");
        self.is_at_list_end = false;
    }

    /// Gives a parent to the nodes from `start` on. A lone operand needs none.
    pub fn finish_node(&mut self, kind: NodeKind<'s>, start: Span) {
        let first = self.stack.partition_point(|node| node.span.start < start.start);
        match (kind, &self.stack[first..]) {
            (NodeKind::Statement | NodeKind::Block | NodeKind::Type, _) | (_, [_, _, ..]) => {
                self.wrap(kind, first)
            }
            (_, [only]) if !only.get_opener().is_empty() => self.wrap(NodeKind::Bracketed, first),
            _ => {}
        }
    }

    fn wrap(&mut self, kind: NodeKind<'s>, first: usize) {
        let children = &*self.arena.alloc_slice_fill_iter(self.stack.drain(first..));
        let span = children[0].span.to(children[children.len() - 1].span);
        self.stack.push(Node { kind, span, children });
    }

    pub fn into_statements(self) -> Vec<Node<'s>> {
        self.stack
    }
}
