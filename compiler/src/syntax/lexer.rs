//! Cuts text into tokens, one at a time as the parser asks.

use std::ops::Range;

use unicode_ident::{is_xid_continue, is_xid_start};

use super::token::{Kind, Token, has_prefix, mark, word_kind};
use crate::diagnostic::Problem;
use crate::source::Span;

/// A position in the text. The parser looks ahead by copying it.
#[derive(Clone, Copy)]
pub struct Lexer<'s> {
    pub(super) text: &'s str,
    pub(super) at: usize,
    /// The span offset of the first byte of `text`.
    base: u32,
}

pub(super) fn starts_name(c: char) -> bool {
    c == '_' || is_xid_start(c)
}

/// Whether each byte is an ASCII letter, a digit or `_`.
const IS_IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The byte range of each comment in `gap`, which is text between two tokens. A `#!` line is one.
#[cfg(feature = "editor")]
pub fn list_comments(gap: &str) -> impl Iterator<Item = Range<usize>> {
    let mut lexer = Lexer::new(gap, 0);
    let first_line = (lexer.at > 0).then_some(0..lexer.at);
    first_line.into_iter().chain(std::iter::from_fn(move || {
        lexer.skip_bytes(|byte| byte != b'/');
        let start = lexer.at;
        lexer.eat_comment().ok()?.then_some(start..lexer.at)
    }))
}

impl<'s> Lexer<'s> {
    pub fn new(text: &'s str, base: u32) -> Self {
        let mut lexer = Self { text, at: 0, base };
        if lexer.eat("#!") {
            lexer.eat_while(|c| c != '\n');
        }
        lexer
    }

    /// As [`next_token`](Self::next_token), but quick for most tokens.
    #[inline(always)]
    pub fn read_token(&mut self, token: &mut Token) -> Result<(), Problem> {
        match self.common_token() {
            Some(common) => *token = common,
            None => *token = self.next_token()?,
        }
        Ok(())
    }

    /// A mark, digits or an ASCII word after plain blanks, as most tokens are. Else it stays put.
    #[inline(always)]
    fn common_token(&mut self) -> Option<Token> {
        let bytes = self.text.as_bytes();
        let mut start = self.at;
        while matches!(bytes.get(start)?, b' ' | b'\n' | b'\t') {
            start += 1;
        }
        let (kind, length) = match &bytes[start..] {
            [b'/', b'/' | b'*', ..] => return None,
            rest @ [b'0'..=b'9', ..] => {
                let length = rest.iter().position(|byte| !byte.is_ascii_digit())?;
                if IS_IN_NAME[usize::from(rest[length])] || matches!(rest[length], b'.' | 0x80..) {
                    return None;
                }
                (Kind::Int, length)
            }
            rest @ [first, ..] if IS_IN_NAME[usize::from(*first)] => {
                let length = rest.iter().position(|&byte| !IS_IN_NAME[usize::from(byte)])?;
                if matches!(rest[length], b'"' | b'\'' | b'#' | 0x80..) {
                    return None;
                }
                (word_kind(&rest[..length]), length)
            }
            rest => mark(rest)?,
        };
        self.at = start + length;
        Some(Token { kind, span: self.span_from(start) })
    }

    #[inline(never)]
    pub fn next_token(&mut self) -> Result<Token, Problem> {
        let previous_end = self.at;
        self.skip_blanks()?;
        let start = self.at;
        let kind = match self.peek() {
            None => {
                return Ok(Token {
                    kind: Kind::End,
                    span: self.make_span(previous_end..previous_end),
                });
            }
            Some('0'..='9') => self.number(),
            Some('\'') => self.label_or_char_quote(),
            _ if self.eat("f\"") => Kind::FormatQuote,
            _ if self.eat("b'") => Kind::ByteQuote,
            _ if self.eat("b\"") => Kind::ByteStringQuote,
            _ if self.eat("#[") => Kind::OpenAttribute,
            _ if self.eat_raw_quote() => Kind::RawQuote,
            Some(first) if starts_name(first) => {
                word_kind(self.eat_while(is_xid_continue).as_bytes())
            }
            Some(first) => {
                let (kind, length) = mark(self.bytes()).ok_or_else(|| self.stray(first))?;
                self.at += length;
                kind
            }
        };
        Ok(Token { kind, span: self.span_from(start) })
    }

    fn skip_blanks(&mut self) -> Result<(), Problem> {
        loop {
            self.skip_bytes(|byte| byte.is_ascii_whitespace());
            if self.peek().is_some_and(char::is_whitespace) {
                self.next_char();
            } else if !self.eat_comment()? {
                return Ok(());
            }
        }
    }

    fn eat_comment(&mut self) -> Result<bool, Problem> {
        if self.eat("//") {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
            return Ok(true);
        }
        Ok(self.eat("/*") && self.skip_block_comment().map(|()| true)?)
    }

    fn skip_block_comment(&mut self) -> Result<(), Problem> {
        let opening = self.span_from(self.at - 2);
        let mut depth = 1;
        while depth > 0 {
            if self.eat("/*") {
                depth += 1;
            } else if self.eat("*/") {
                depth -= 1;
            } else if self.next_char().is_none() {
                return Err(Problem::new(opening, "this comment is never closed"));
            }
        }
        Ok(())
    }

    /// Takes trailing letters too, so that `12abc` is one bad number and not two tokens.
    fn number(&mut self) -> Kind {
        let digit = |byte: u8| byte.is_ascii_digit() || byte == b'_';
        let mut kind = Kind::Int;
        self.skip_bytes(digit);
        // `1..2` is a range and `1.abs()` a call.
        if has_prefix(self.bytes(), ".")
            && !self.rest()[1..].starts_with(|c| c == '.' || starts_name(c))
        {
            self.at += 1;
            self.skip_bytes(digit);
            kind = Kind::Float;
        }
        if self.eat("e") || self.eat("E") {
            let _ = self.eat("-") || self.eat("+");
            kind = Kind::Float;
        }
        self.eat_while(is_xid_continue);
        kind
    }

    /// `'a` is a label, and `'a'` a character.
    fn label_or_char_quote(&mut self) -> Kind {
        self.at += 1;
        let mut ahead = *self;
        if !ahead.eat_while(is_xid_continue).starts_with(starts_name) || ahead.eat("'") {
            return Kind::CharQuote;
        }
        *self = ahead;
        Kind::Label
    }

    fn eat_raw_quote(&mut self) -> bool {
        let mut ahead = *self;
        if !ahead.eat("r") && !ahead.eat("br") {
            return false;
        }
        ahead.skip_bytes(|byte| byte == b'#');
        let is_quote = ahead.eat("\"");
        if is_quote {
            *self = ahead;
        }
        is_quote
    }

    /// After a `:`, whether a second one follows and separates a path. `::` is not a token, because
    /// the fill character of a format may be a colon, as in `{x::>8}`.
    pub fn is_at_path_separator(&self) -> bool {
        match self.bytes() {
            [b':', b'<' | b'^' | b'>', ..] => { *self }.format_spec().is_err(),
            rest => has_prefix(rest, ":"),
        }
    }

    fn stray(&self, c: char) -> Problem {
        let span = self.make_span(self.at..self.at + c.len_utf8());
        let problem = Problem::new(span, format!("unexpected character `{}`", c.escape_debug()));
        match c {
            '\0' => problem.help("the file may be UTF-16; save it with the UTF-8 encoding"),
            '\x1b' => problem.help("this starts a terminal's colour code; save the plain text"),
            '“' | '”' | '„' | '‘' | '’' => problem.help("strings take plain quotes: \""),
            '−' | '–' | '—' => problem.help("the minus sign is a plain hyphen: -"),
            '#' => problem.help("comments start with `//`"),
            _ => problem,
        }
    }

    pub(super) fn rest(&self) -> &'s str {
        &self.text[self.at..]
    }

    #[inline]
    fn bytes(&self) -> &'s [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub(super) fn span_from(&self, start: usize) -> Span {
        self.make_span(start..self.at)
    }

    fn make_span(&self, range: Range<usize>) -> Span {
        Span { start: self.base + range.start as u32, end: self.base + range.end as u32 }
    }

    /// The index in `text` of a span offset.
    pub(super) fn get_index(&self, offset: u32) -> usize {
        (offset - self.base) as usize
    }

    pub(super) fn get_text(&self, span: Span) -> &'s str {
        &self.text[self.get_index(span.start)..self.get_index(span.end)]
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub(super) fn next_char(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    #[inline]
    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let found = has_prefix(self.bytes(), prefix);
        if found {
            self.at += prefix.len();
        }
        found
    }

    /// `keep` must treat all bytes beyond ASCII alike, so that this stops between characters.
    #[inline]
    pub(super) fn skip_bytes(&mut self, keep: impl Fn(u8) -> bool) {
        let bytes = self.bytes();
        self.at += bytes.iter().position(|&byte| !keep(byte)).unwrap_or(bytes.len());
    }

    pub(super) fn eat_while(&mut self, keep: impl Fn(char) -> bool) -> &'s str {
        let rest = self.rest();
        let length = rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }
}
