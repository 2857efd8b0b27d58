//! The parser's state, and its primitives over the token stream.

use std::borrow::Cow;
use std::cmp;

use bumpalo::Bump;
use bumpalo::collections::Vec as List;
use unicode_normalization::UnicodeNormalization;

use super::suggestions;
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, ExprNode, Name, Path, Script, Statement};
use crate::syntax::concrete::{NodeKind, TreeBuilder};
use crate::syntax::lexer::Lexer;
use crate::syntax::token::{Kind, Token};

pub(super) type Parsed<T> = Result<T, Problem>;

/// Parses one file, whose first byte has the span offset `base`.
pub fn parse<'s>(text: &'s str, base: u32, arena: &'s Bump) -> Parsed<Script<'s>> {
    parse_file(text, base, arena, Parser::script)
}

/// As [`parse`], but repairs or skips what is invalid. Past [`limits::REPAIRS`], the script is empty.
pub fn parse_with_recovery<'s>(text: &'s str, base: u32, arena: &'s Bump) -> Script<'s> {
    let parse_script = |parser: &mut Parser<'s>| {
        parser.repair_budget = limits::REPAIRS;
        parser.script()
    };
    parse_file(text, base, arena, parse_script).unwrap_or_default()
}

/// The concrete syntax tree of each statement and declaration in `text`.
#[cfg(feature = "editor")]
pub fn parse_concrete<'s>(
    text: &'s str,
    arena: &'s Bump,
) -> Parsed<Vec<crate::syntax::concrete::Node<'s>>> {
    parse_file(text, 0, arena, |parser| {
        parser.tree = Some(TreeBuilder::new(arena));
        parser.script()?;
        Ok(parser.tree.take().map(TreeBuilder::into_statements).unwrap_or_default())
    })
}

fn parse_file<'s, T>(
    text: &'s str,
    base: u32,
    arena: &'s Bump,
    parse: impl Fn(&mut Parser<'s>) -> Parsed<T>,
) -> Parsed<T> {
    let parse_with = |prefers_match_keyword| {
        let mut lexer = Lexer::new(text, base);
        let token = lexer.next_token()?;
        parse(&mut Parser {
            arena,
            lexer,
            token,
            previous: Span { start: base, end: base },
            depth: 0,
            deepest: 0,
            in_header: false,
            prefers_match_keyword,
            mentions: None,
            statements: Vec::new(),
            repair_budget: 0,
            tree: None,
        })
    };
    // `match (a, b)` may also call a function named `match`. Deciding once for the whole file keeps
    // parsing linear. Of two errors, the later one comes from the intended reading.
    parse_with(true).or_else(|first| {
        if !text.contains("match") {
            return Err(first);
        }
        let get_start = |problem: &Problem| problem.span().map(|span| span.start);
        parse_with(false).map_err(|second| cmp::max_by_key(second, first, get_start))
    })
}

/// What parentheses hold: `(a)`, or one of `()`, `(a,)` and `(a, b)`.
pub(super) enum Group<'s, T> {
    Single(T),
    Tuple(&'s [T]),
}

pub(super) struct Parser<'s> {
    pub(super) arena: &'s Bump,
    /// Stands just past `token`.
    pub(super) lexer: Lexer<'s>,
    pub(super) token: Token,
    pub(super) previous: Span,
    /// The level of the tree that is being parsed.
    pub(super) depth: u32,
    /// The deepest level that the current expression reaches so far.
    pub(super) deepest: u32,
    /// In the header of an `if`, `while` or `for`, where `name {` is not a struct literal.
    pub(super) in_header: bool,
    /// Whether `match` before `(`, `[` or `-` is the keyword, and not a name.
    pub(super) prefers_match_keyword: bool,
    /// The names in the `const` that is being parsed.
    pub(super) mentions: Option<List<'s, Path<'s>>>,
    /// The statements so far of each open block. A list that grew in the arena would leave its
    /// smaller copies there.
    pub(super) statements: Vec<Statement<'s>>,
    /// How many more errors it may recover from.
    pub(super) repair_budget: u32,
    /// Present if the concrete syntax tree is requested.
    pub(super) tree: Option<TreeBuilder<'s>>,
}

impl<'s> Parser<'s> {
    /// Runs `update` if the concrete syntax tree is requested.
    #[inline(always)]
    pub(super) fn record(&mut self, update: impl FnOnce(&mut TreeBuilder<'s>)) {
        if cfg!(feature = "editor")
            && let Some(tree) = &mut self.tree
        {
            update(tree);
        }
    }

    /// Records a node that began at `start` and ends with the last token taken.
    #[inline(always)]
    pub(super) fn record_node(&mut self, kind: NodeKind<'s>, start: Span) {
        self.record(|tree| tree.finish_node(kind, start));
    }

    pub(super) fn text(&self, span: Span) -> &'s str {
        self.lexer.get_text(span)
    }

    pub(super) fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    /// The kind of the token after the current one, which must not open a quoted literal.
    pub(super) fn peek_kind(&self) -> Option<Kind> {
        { self.lexer }.next_token().ok().map(|token| token.kind)
    }

    /// Whether the current token is the contextual keyword `word`.
    pub(super) fn is_at_word(&self, word: &str) -> bool {
        self.at(Kind::Name) && self.text(self.token.span) == word
    }

    /// Takes `character` even from the start of a longer token, as `>` from `>>`.
    pub(super) fn eat_character(&mut self, character: char) -> Parsed<bool> {
        if !self.text(self.token.span).starts_with(character) {
            return Ok(false);
        }
        self.truncate_token(1);
        self.advance().map(|_| true)
    }

    /// Shortens the current token to `length` bytes. The rest is lexed again.
    pub(super) fn truncate_token(&mut self, length: u32) {
        self.token.span.end = self.token.span.start + length;
        self.lexer.at = self.lexer.get_index(self.token.span.end);
    }

    /// Takes the current token, and gives its span.
    #[inline]
    pub(super) fn advance(&mut self) -> Parsed<Span> {
        self.read_token().map(|()| self.previous)
    }

    #[inline(never)]
    pub(super) fn read_token(&mut self) -> Parsed<()> {
        // A literal's text has been read by now, and belongs to its token.
        self.previous = self.lexer.span_from(self.lexer.get_index(self.token.span.start));
        let (lexer, span) = (self.lexer, self.previous);
        self.record(|tree| tree.push_token(lexer.get_text(span), span));
        self.lexer.read_token(&mut self.token)
    }

    #[inline]
    pub(super) fn eat(&mut self, kind: Kind) -> Parsed<bool> {
        Ok(self.at(kind) && self.advance().map(|_| true)?)
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: Kind) -> Parsed<Span> {
        if self.at(kind) || self.insert_token(kind) {
            return self.advance();
        }
        Err(self.missing(kind))
    }

    #[cold]
    pub(super) fn missing(&self, kind: Kind) -> Problem {
        self.unexpected(&format!("`{}`", kind.spelling()))
    }

    #[cold]
    pub(super) fn unexpected(&self, expected: &str) -> Problem {
        let found = match self.token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Quote | Kind::FormatQuote | Kind::ByteStringQuote | Kind::RawQuote => {
                "a string".to_owned()
            }
            Kind::CharQuote => "a character".to_owned(),
            _ => format!("`{}`", self.text(self.token.span)),
        };
        let message = format!("expected {expected}, found {found}");
        // What is missing at the end of a line is best shown there.
        let end = self.previous.end;
        let gap = self.lexer.get_index(end)..self.lexer.get_index(self.token.span.start);
        if gap.start > 0 && self.lexer.text.get(gap.clone()).is_some_and(|gap| gap.contains('\n')) {
            return Problem::new(Span { start: end, end }, message)
                .label(format!("expected {expected}"))
                .related(self.token.span, "found this");
        }
        let rest = &self.lexer.text[gap.end..];
        let suggestion = suggestions::find_suggestion(expected, self.text(self.previous), rest);
        Problem::new(self.token.span, message)
            .label(format!("expected {expected}"))
            .or_help(suggestion)
    }

    pub(super) fn keep(&self, text: Cow<'s, str>) -> &'s str {
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.arena.alloc_str(&text),
        }
    }

    /// A list that grows in the arena.
    pub(super) fn new_list<T>(&self, room: usize) -> List<'s, T> {
        List::with_capacity_in(room, self.arena)
    }

    /// The current token as a name.
    #[inline]
    pub(super) fn take_name(&mut self) -> Parsed<Name<'s>> {
        let span = self.advance()?;
        self.make_name(span)
    }

    #[inline]
    pub(super) fn make_name(&self, span: Span) -> Parsed<Name<'s>> {
        let text = self.text(span);
        if text.len() <= limits::NAME_BYTES && text.bytes().all(|byte| byte.is_ascii()) {
            return Ok(Name { text, span });
        }
        self.normalised(text, span)
    }

    #[cold]
    pub(super) fn normalised(&self, text: &str, span: Span) -> Parsed<Name<'s>> {
        let text = self.keep(text.nfc().collect());
        if text.len() > limits::NAME_BYTES {
            let message = format!("this name is over the limit of {} bytes", limits::NAME_BYTES);
            return Err(Problem::new(span, message));
        }
        Ok(Name { text, span })
    }

    pub(super) fn name(&mut self) -> Parsed<Name<'s>> {
        if self.at(Kind::Name) || self.insert_token(Kind::Name) {
            return self.take_name();
        }
        Err(self.unexpected("a name"))
    }

    /// Items between commas, with an optional last one, up to and past `close`.
    pub(super) fn list<T>(
        &mut self,
        close: Kind,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'s [T]> {
        let items = self.new_list(if self.at(close) { 0 } else { 2 });
        self.rest_of_list(items, close, item)
    }

    pub(super) fn rest_of_list<T>(
        &mut self,
        mut items: List<'s, T>,
        close: Kind,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'s [T]> {
        while !self.eat(close)? {
            items.push(item(self)?);
            self.separator(close)?;
        }
        Ok(items.into_bump_slice())
    }

    /// Items between commas up to and past the ASCII character `close`, which may start a longer
    /// token. The opening character has just been taken.
    pub(super) fn parse_list_until<T>(
        &mut self,
        close: char,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'s [T]> {
        let (opening, mut items) = (self.previous, self.new_list(1));
        while !self.eat_character(close)? {
            items.push(item(self)?);
            if !self.eat(Kind::Comma)? && !self.text(self.token.span).starts_with(close) {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        self.record_node(NodeKind::Delimited { is_list: false }, opening);
        Ok(items.into_bump_slice())
    }

    /// The rest of a parenthesised list, from after its `(`.
    pub(super) fn parse_group<T: Copy>(
        &mut self,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Group<'s, T>> {
        if self.eat(Kind::CloseParen)? {
            return Ok(Group::Tuple(&[]));
        }
        let first = item(self)?;
        if !self.eat(Kind::Comma)? {
            return self.expect(Kind::CloseParen).map(|_| Group::Single(first));
        }
        let mut items = self.new_list(2);
        items.push(first);
        self.rest_of_list(items, Kind::CloseParen, item).map(Group::Tuple)
    }

    pub(super) fn separator(&mut self, close: Kind) -> Parsed<()> {
        if self.at(close) || self.eat(Kind::Comma)? || self.insert_token(close) {
            if self.at(close) {
                self.record(TreeBuilder::end_list);
            }
            return Ok(());
        }
        Err(self.unexpected(&format!("`,` or `{}`", close.spelling())))
    }

    /// An expression that began at `start` and ends with the last token taken.
    #[inline]
    pub(super) fn finish(&mut self, start: Span, kind: ExprKind<'s>) -> Parsed<Expr<'s>> {
        self.record(|tree| tree.finish_node((&kind).into(), start));
        Ok(self.arena.alloc(ExprNode { kind, span: start.to(self.previous) }))
    }

    /// Parses one level further down the tree. Later passes recurse on the tree, so this and
    /// [`Self::sink`] bound their stacks as well as the parser's.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let deepest_outside = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.sink()?;
        let parsed = parse(self);
        self.depth -= 1;
        self.deepest = self.deepest.max(deepest_outside);
        parsed
    }

    /// Notes that the current expression becomes the left operand of a new node.
    pub(super) fn sink(&mut self) -> Parsed<()> {
        self.deepest += 1;
        if self.deepest <= limits::NESTING { Ok(()) } else { Err(self.too_deep()) }
    }

    #[cold]
    pub(super) fn too_deep(&self) -> Problem {
        let message = format!("nesting is over the limit of {} levels", limits::NESTING);
        Problem::new(self.token.span, message).help("move a part into a `let` or a function")
    }
}
