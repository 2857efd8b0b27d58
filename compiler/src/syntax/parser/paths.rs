//! Paths and `use` trees.

use super::items::ItemHead;
use super::state::{Parsed, Parser};
use crate::diagnostic::Problem;
use crate::limits;
use crate::syntax::ast::{ArithOp, CompareOp, Name, Path, Segment, Use};
use crate::syntax::token::Kind;

impl<'s> Parser<'s> {
    pub(super) fn eat_path_separator(&mut self) -> Parsed<bool> {
        let is_separator = self.at(Kind::Colon) && self.lexer.is_at_path_separator();
        if is_separator {
            self.truncate_token(2);
            self.advance()?;
        }
        Ok(is_separator)
    }

    pub(super) fn make_path(&self, name: Name<'s>) -> Path<'s> {
        Path {
            segments: self.arena.alloc([Segment { name, type_arguments: &[] }]),
            span: name.span,
        }
    }

    /// The rest of a path in an expression or a pattern, where type arguments follow `::`.
    pub(super) fn parse_value_path(&mut self, first: Name<'s>) -> Parsed<Path<'s>> {
        self.parse_path(first, false)
    }

    /// The rest of a path. If `is_type`, then `<` starts type arguments with no `::`.
    pub(super) fn parse_path(&mut self, first: Name<'s>, is_type: bool) -> Parsed<Path<'s>> {
        let mut segments = self.new_list(1);
        let mut segment = Segment { name: first, type_arguments: &[] };
        loop {
            let has_separator = self.eat_path_separator()?;
            let accepts_arguments = (has_separator || is_type) && segment.type_arguments.is_empty();
            if accepts_arguments && self.at(Kind::Compare(CompareOp::Lt)) {
                segment.type_arguments = self.parse_type_arguments()?;
                continue;
            }
            segments.push(segment);
            if !has_separator {
                let span = first.span.to(self.previous);
                return Ok(Path { segments: segments.into_bump_slice(), span });
            }
            segment = Segment { name: self.name()?, type_arguments: &[] };
        }
    }

    pub(super) fn parse_use(&mut self, head: ItemHead, uses: &mut Vec<Use<'s>>) -> Parsed<()> {
        self.advance()?;
        self.parse_use_tree(&mut Vec::new(), head.is_public, uses)?;
        self.expect(Kind::Semicolon).map(drop)
    }

    /// Appends the leaves of the tree after `prefix` to `uses`.
    fn parse_use_tree(
        &mut self,
        prefix: &mut Vec<Name<'s>>,
        is_public: bool,
        uses: &mut Vec<Use<'s>>,
    ) -> Parsed<()> {
        let start = self.token.span;
        let prefix_length = prefix.len();
        let name = loop {
            if !prefix.is_empty() && self.eat(Kind::Arith(ArithOp::Mul))? {
                break None;
            }
            if prefix.len() > prefix_length && self.eat(Kind::OpenBrace)? {
                while !self.eat(Kind::CloseBrace)? {
                    self.parse_use_tree(prefix, is_public, uses)?;
                    self.separator(Kind::CloseBrace)?;
                }
                prefix.truncate(prefix_length);
                return Ok(());
            }
            let segment = self.name()?;
            if prefix.len() == limits::USE_SEGMENTS {
                let message = format!("this path is over the limit of {} segments", prefix.len());
                return Err(Problem::new(segment.span, message));
            }
            let parent = prefix.last().copied().filter(|_| segment.text == "self");
            if parent.is_none() {
                prefix.push(segment);
            }
            if parent.is_some() || !self.eat_path_separator()? {
                let alias = self.eat(Kind::As)?.then(|| self.name()).transpose()?;
                break alias.or(parent).or(Some(segment));
            }
        };
        let path = self.arena.alloc_slice_copy(prefix);
        uses.push(Use { path, name, is_public, span: start.to(self.previous) });
        prefix.truncate(prefix_length);
        Ok(())
    }
}
