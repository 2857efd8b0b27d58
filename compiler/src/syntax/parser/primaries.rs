//! Operands: names, calls, tuples and closures.

use super::state::{Group, Parsed, Parser};
use crate::syntax::ast::{ArithOp, Call, Closure, Expr, ExprKind, Name, Path};
use crate::syntax::token::Kind;

impl<'s> Parser<'s> {
    pub(super) fn parse_primary(&mut self) -> Parsed<Expr<'s>> {
        match self.token.kind {
            Kind::Name if !self.is_at_match() => self.parse_named(),
            Kind::OpenParen => self.parse_parenthesised(),
            Kind::OpenBracket => self.array(),
            Kind::FormatQuote => self.format_string(),
            Kind::Break | Kind::Continue | Kind::Return => self.jump(),
            Kind::Arith(ArithOp::Or) | Kind::OrOr => self.parse_closure(),
            _ if self.at_block_like() => self.block_like(),
            _ => self.literal(),
        }
    }

    fn parse_parenthesised(&mut self) -> Parsed<Expr<'s>> {
        let start = self.advance()?;
        let kind = match self.parse_group(Self::expression)? {
            Group::Single(inner) => inner.kind,
            Group::Tuple([]) => ExprKind::Unit,
            Group::Tuple(elements) => ExprKind::Tuple(elements),
        };
        self.finish(start, kind)
    }

    /// A variable, a path, a call or a struct literal.
    fn parse_named(&mut self) -> Parsed<Expr<'s>> {
        let name = self.take_name()?;
        // Most names are variables, which need no `Path`.
        if !matches!(self.token.kind, Kind::OpenParen | Kind::OpenBrace | Kind::Colon) {
            return self.finish_name(name);
        }
        let path = self.parse_value_path(name)?;
        let kind = if self.eat(Kind::OpenParen)? {
            let arguments = self.parse_arguments()?;
            ExprKind::Call(self.arena.alloc(Call { path, arguments }))
        } else if !self.in_header && self.eat(Kind::OpenBrace)? {
            self.parse_struct_literal(path)?
        } else {
            return self.finish_path(path);
        };
        self.finish(name.span, kind)
    }

    pub(super) fn finish_name(&mut self, name: Name<'s>) -> Parsed<Expr<'s>> {
        match self.mentions {
            Some(_) => self.finish_path(self.make_path(name)),
            None => self.finish(name.span, ExprKind::Name(name)),
        }
    }

    pub(super) fn finish_path(&mut self, path: Path<'s>) -> Parsed<Expr<'s>> {
        if let Some(mentions) = &mut self.mentions {
            mentions.push(path);
        }
        self.finish(path.span, path.as_name().map_or(ExprKind::Path(path), ExprKind::Name))
    }

    fn parse_closure(&mut self) -> Parsed<Expr<'s>> {
        let start = self.token.span;
        self.eat_character('|')?;
        let parameters = self.parse_list_until('|', |parser| {
            Ok((parser.parse_alternative()?, parser.parse_optional_annotation()?))
        })?;
        let result = self.parse_result_type()?;
        let body = match result {
            Some(_) if !self.at(Kind::OpenBrace) => return Err(self.missing(Kind::OpenBrace)),
            Some(_) => self.nested(Self::block_or_map)?,
            None => self.expression_where(self.in_header)?,
        };
        self.finish(
            start,
            ExprKind::Closure(self.arena.alloc(Closure { parameters, result, body })),
        )
    }
}
