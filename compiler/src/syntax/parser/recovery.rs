//! Error recovery, for an editor: a missing token is inserted, and any other error skips a statement.
//!
//! An inserted token has an empty span, so an inserted name is empty.

use super::items::Item;
use super::state::{Parsed, Parser};
use crate::source::Span;
use crate::syntax::token::{Kind, Token};

fn measure_indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

impl<'s> Parser<'s> {
    pub(super) fn is_recovering(&self) -> bool {
        cfg!(feature = "editor") && self.repair_budget > 0
    }

    /// Inserts a token of `kind` before the current one. Returns `false` unless it is recovering.
    pub(super) fn insert_token(&mut self, kind: Kind) -> bool {
        if !self.is_recovering() {
            return false;
        }
        self.repair_budget -= 1;
        self.token = Token { kind, span: Span { start: self.previous.end, ..self.previous } };
        self.lexer.at = self.lexer.get_index(self.previous.end);
        true
    }

    /// Takes a `}`, which it inserts at the end of the file and before an item that is not `allowed`.
    #[inline]
    pub(super) fn eat_closing_brace(&mut self, allowed: &[Item]) -> Parsed<bool> {
        if self.is_recovering()
            && (self.at(Kind::End) || self.peek_item().is_some_and(|it| !allowed.contains(&it)))
        {
            self.insert_token(Kind::CloseBrace);
        }
        self.eat(Kind::CloseBrace)
    }

    /// Runs `parse` on one statement or declaration, which is skipped if it cannot be repaired.
    #[inline]
    pub(super) fn parse_or_skip(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        if !self.is_recovering() {
            return parse(self);
        }
        let start = self.token.span.start;
        let (depth, in_header, count) = (self.depth, self.in_header, self.statements.len());
        let outcome = parse(self);
        if outcome.is_ok() && self.previous.end > start || !self.is_recovering() {
            return outcome;
        }
        (self.depth, self.in_header, self.mentions) = (depth, in_header, None);
        self.statements.truncate(count);
        self.skip_statement(start);
        Ok(())
    }

    /// Skips the statement at offset `start`. Indentation shows where it ends even if its brackets
    /// or quotes are unbalanced.
    fn skip_statement(&mut self, start: u32) {
        let text = self.lexer.text;
        let line_start = text[..self.lexer.get_index(start)].rfind('\n').map_or(0, |at| at + 1);
        let indentation = measure_indentation(&text[line_start..]);
        let mut index = self.lexer.get_index(start.max(self.previous.end));
        loop {
            let line_end = text[index..].find('\n').filter(|_| self.is_recovering());
            index = line_end.map_or(text.len(), |length| index + length + 1);
            let width = measure_indentation(&text[index..]);
            let is_continuation = match text.as_bytes().get(index + width) {
                None => false,
                Some(b'\n') => true,
                Some(b')' | b']' | b'}') => width >= indentation,
                Some(_) => width > indentation,
            };
            if is_continuation {
                continue;
            }
            self.repair_budget = self.repair_budget.saturating_sub(1);
            self.lexer.at = index;
            self.previous = self.lexer.span_from(index);
            if let Ok(token) = self.lexer.next_token() {
                return self.token = token;
            }
        }
    }
}
