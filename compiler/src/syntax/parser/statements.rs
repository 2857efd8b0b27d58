//! Blocks and statements.

use super::items::{Item, ItemHead};
use super::state::{Parsed, Parser};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{Block, Expr, ExprKind, Let, Statement};
use crate::syntax::concrete::NodeKind;
use crate::syntax::token::{KEYWORDS, Kind};

impl<'s> Parser<'s> {
    pub(super) fn block(&mut self) -> Parsed<Block<'s>> {
        // An inserted `{` would pair with the `}` of the enclosing block.
        if self.is_recovering() && !self.at(Kind::OpenBrace) {
            return Ok(Block { statements: &[], span: self.previous });
        }
        let opening = self.expect(Kind::OpenBrace)?;
        self.rest_of_block(opening, None)
    }

    /// A `:` after the first expression tells the two apart.
    pub(super) fn block_or_map(&mut self) -> Parsed<Expr<'s>> {
        let opening = self.advance()?;
        let mut first_statement = None;
        let is_empty = matches!(self.token.kind, Kind::CloseBrace | Kind::Semicolon | Kind::End);
        if !is_empty && !self.at_declaration() && !self.at_block_like() {
            let first = self.expression()?;
            if self.at(Kind::Colon) {
                return self.map(opening, first);
            }
            first_statement = Some(self.end_statement(first, self.at(Kind::CloseBrace))?);
            self.record_node(NodeKind::Statement, first.span);
        }
        let block = self.rest_of_block(opening, first_statement)?;
        self.finish(opening, ExprKind::Block(block))
    }

    fn rest_of_block(
        &mut self,
        opening: Span,
        first_statement: Option<Statement<'s>>,
    ) -> Parsed<Block<'s>> {
        let start = self.statements.len();
        self.statements.extend(first_statement);
        let in_header = std::mem::replace(&mut self.in_header, false);
        while !self.eat_closing_brace(&[Item::Const])? {
            if self.at(Kind::End) {
                return Err(self.unexpected("`}`").related(opening, "this is never closed"));
            }
            self.parse_statement_with(|parser| {
                parser.statement(Kind::CloseBrace).map(|it| parser.statements.push(it))
            })?;
        }
        self.record_node(NodeKind::Block, opening);
        self.in_header = in_header;
        let statements = self.arena.alloc_slice_fill_iter(self.statements.drain(start..));
        Ok(Block { statements, span: opening.to(self.previous) })
    }

    /// Takes an empty statement, or else runs `parse` on a statement or a declaration.
    #[inline]
    pub(super) fn parse_statement_with(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.parse_or_skip(|parser| {
            let start = parser.token.span;
            if parser.eat(Kind::Semicolon)? {
                parser.record(|tree| tree.omit_token(";"));
                return Ok(());
            }
            parse(parser).map(|()| parser.record_node(NodeKind::Statement, start))
        })
    }

    fn at_declaration(&self) -> bool {
        self.at(Kind::Let) || self.peek_item().is_some()
    }

    /// A statement, which needs no `;` if it ends in a block or if `close` follows it.
    pub(super) fn statement(&mut self, close: Kind) -> Parsed<Statement<'s>> {
        if self.at_declaration() {
            return self.declaration();
        }
        let (expr, ends_in_block) = match self.at_block_like() {
            true => self.nested(Self::leading_block)?,
            false => (self.expression()?, false),
        };
        self.end_statement(expr, ends_in_block || self.at(close))
    }

    /// As in Rust, a block ends the statement that it starts unless `.` or `?` follows. A map does not.
    pub(super) fn leading_block(&mut self) -> Parsed<(Expr<'s>, bool)> {
        let expr = self.block_like()?;
        match self.at(Kind::Dot) || self.at(Kind::Question) || matches!(expr.kind, ExprKind::Map(_))
        {
            true => Ok((self.expression_from(expr)?, false)),
            false => Ok((expr, true)),
        }
    }

    fn end_statement(&mut self, expr: Expr<'s>, may_be_bare: bool) -> Parsed<Statement<'s>> {
        if self.eat(Kind::Semicolon)? {
            Ok(Statement::Discard(expr))
        } else if may_be_bare {
            Ok(Statement::Bare(expr))
        } else if self.insert_token(Kind::Semicolon) {
            self.advance().map(|_| Statement::Discard(expr))
        } else {
            Err(self.unfinished_statement(expr))
        }
    }

    fn declaration(&mut self) -> Parsed<Statement<'s>> {
        match self.token.kind {
            Kind::Const => Ok(Statement::Const(
                self.arena.alloc(self.parse_constant(ItemHead::new(self.token.span))?),
            )),
            Kind::Let => self.parse_let(ItemHead::new(self.token.span)),
            _ => {
                let message = format!("`{}` belongs at the top level", self.text(self.token.span));
                Err(Problem::new(self.token.span, message).help("is a `}` missing above it?"))
            }
        }
    }

    pub(super) fn parse_let(&mut self, head: ItemHead) -> Parsed<Statement<'s>> {
        self.advance()?;
        let pattern = self.parse_pattern()?;
        let (annotation, value) = self.parse_initialiser()?;
        let otherwise = self.eat(Kind::Else)?.then(|| self.nested(Self::block)).transpose()?;
        let otherwise = otherwise.map(|block| &*self.arena.alloc(block));
        let span = head.start.to(self.expect(Kind::Semicolon)?);
        let is_public = head.is_public;
        let statement = Let { pattern, is_public, annotation, value, otherwise, span };
        Ok(Statement::Let(self.arena.alloc(statement)))
    }

    fn unfinished_statement(&self, expr: Expr<'s>) -> Problem {
        let problem = self.unexpected("`;`");
        let ExprKind::Name(name) = expr.kind else { return problem };
        problem.suggest(name.text, KEYWORDS.iter().map(|&(word, _)| word))
    }
}
