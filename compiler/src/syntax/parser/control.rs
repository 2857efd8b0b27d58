//! Branches, loops and jumps.

use super::state::{Parsed, Parser};
use crate::diagnostic::Problem;
use crate::syntax::ast::{ArithOp, Arm, Expr, ExprKind, Loop, LoopHeader, Name};
use crate::syntax::concrete::{NodeKind, TreeBuilder};
use crate::syntax::token::Kind;

impl<'s> Parser<'s> {
    /// Whether an expression that ends in a block starts here.
    pub(super) fn at_block_like(&self) -> bool {
        use Kind::{For, If, Label, Loop, OpenBrace, While};
        matches!(self.token.kind, OpenBrace | If | Loop | While | For | Label) || self.is_at_match()
    }

    /// `match` is a keyword only before an expression.
    pub(super) fn is_at_match(&self) -> bool {
        use Kind::{
            Arith, Bang, ByteQuote, ByteStringQuote, CharQuote, False, Float, FormatQuote, If, Int,
            Loop, Name, OpenBracket, OpenParen, Quote, RawQuote, True,
        };
        self.is_at_word("match")
            && match self.peek_kind() {
                Some(OpenParen | OpenBracket | Arith(ArithOp::Sub)) => self.prefers_match_keyword,
                Some(Name | Int | Float | True | False | Kind::None | Bang | If | Loop) => true,
                Some(Quote | FormatQuote | ByteQuote | CharQuote | ByteStringQuote | RawQuote) => {
                    true
                }
                _ => false,
            }
    }

    pub(super) fn block_like(&mut self) -> Parsed<Expr<'s>> {
        match self.token.kind {
            Kind::If => self.branches(),
            Kind::OpenBrace => self.block_or_map(),
            Kind::Name => self.parse_match(),
            _ => self.parse_loop(),
        }
    }

    fn parse_match(&mut self) -> Parsed<Expr<'s>> {
        let start = self.advance()?;
        let subject = self.header()?;
        if self.is_recovering() && !self.at(Kind::OpenBrace) {
            return self.finish(start, ExprKind::Match(subject, &[]));
        }
        self.expect(Kind::OpenBrace)?;
        let in_header = std::mem::replace(&mut self.in_header, false);
        let mut arms = self.new_list(2);
        while !self.eat_closing_brace(&[])? {
            self.parse_or_skip(|parser| parser.parse_arm().map(|arm| arms.push(arm)))?;
        }
        self.in_header = in_header;
        self.finish(start, ExprKind::Match(subject, arms.into_bump_slice()))
    }

    /// An arm and its comma, which is optional after a block.
    fn parse_arm(&mut self) -> Parsed<Arm<'s>> {
        let pattern = self.parse_pattern()?;
        let guard = self.eat(Kind::If)?.then(|| self.expression()).transpose()?;
        self.expect(Kind::FatArrow)?;
        let (body, ends_in_block) = match self.at_block_like() {
            true => self.nested(Self::leading_block)?,
            false => (self.expression()?, false),
        };
        self.record_node(NodeKind::Arm, pattern.span);
        if self.at(Kind::Comma) || !ends_in_block && !self.is_recovering() {
            self.separator(Kind::CloseBrace)?;
            self.record(TreeBuilder::end_arm);
        }
        Ok(Arm { pattern, guard, body })
    }

    /// The condition of an `if` or a `while`.
    fn parse_condition(&mut self) -> Parsed<Expr<'s>> {
        if !self.at(Kind::Let) {
            return self.header();
        }
        let start = self.advance()?;
        let pattern = self.parse_pattern()?;
        self.expect(Kind::Equals)?;
        let value = self.parse_let_scrutinee()?;
        if self.at(Kind::AndAnd) || self.at(Kind::OrOr) {
            return Err(Problem::new(self.token.span, "`let` must be the whole condition")
                .help("nest another `if`, or use a `match` with a guard"));
        }
        self.finish(start, ExprKind::Let(pattern, value))
    }

    fn branches(&mut self) -> Parsed<Expr<'s>> {
        let start = self.token.span;
        let mut arms = self.new_list(1);
        let mut otherwise = None;
        while self.eat(Kind::If)? {
            arms.push((self.parse_condition()?, self.block()?));
            if !self.eat(Kind::Else)? {
                break;
            }
            if !self.at(Kind::If) {
                otherwise = Some(&*self.arena.alloc(self.block()?));
                break;
            }
        }
        self.finish(start, ExprKind::If(arms.into_bump_slice(), otherwise))
    }

    fn parse_loop(&mut self) -> Parsed<Expr<'s>> {
        let start = self.token.span;
        let label = self.label()?;
        if label.is_some() {
            self.expect(Kind::Colon)?;
        }
        let header = self.loop_header()?;
        let body = self.block()?;
        self.finish(start, ExprKind::Loop(self.arena.alloc(Loop { label, header, body })))
    }

    fn loop_header(&mut self) -> Parsed<LoopHeader<'s>> {
        if self.eat(Kind::Loop)? {
            Ok(LoopHeader::Forever)
        } else if self.eat(Kind::While)? {
            self.parse_condition().map(LoopHeader::While)
        } else if self.eat(Kind::For)? {
            let pattern = self.parse_pattern()?;
            self.expect(Kind::In)?;
            Ok(LoopHeader::For(pattern, self.header()?))
        } else {
            Err(self.unexpected("`loop`, `while` or `for`"))
        }
    }

    fn header(&mut self) -> Parsed<Expr<'s>> {
        self.expression_where(true)
    }

    fn label(&mut self) -> Parsed<Option<&'s Name<'s>>> {
        self.at(Kind::Label).then(|| Ok(&*self.arena.alloc(self.take_name()?))).transpose()
    }

    pub(super) fn jump(&mut self) -> Parsed<Expr<'s>> {
        let keyword = self.token.kind;
        let start = self.advance()?;
        let kind = match keyword {
            Kind::Break => ExprKind::Break(self.label()?, self.jump_value()?),
            Kind::Continue => ExprKind::Continue(self.label()?),
            _ => ExprKind::Return(self.jump_value()?),
        };
        self.finish(start, kind)
    }

    fn jump_value(&mut self) -> Parsed<Option<Expr<'s>>> {
        use Kind::{CloseBrace, CloseBracket, CloseParen, Comma, End, Semicolon};
        match self.token.kind {
            Semicolon | Comma | CloseBrace | CloseBracket | CloseParen | End => Ok(None),
            Kind::OpenBrace if self.in_header => Ok(None),
            _ => self.expression_where(self.in_header).map(Some),
        }
    }
}
