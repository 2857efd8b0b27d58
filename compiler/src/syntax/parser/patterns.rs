//! Patterns.

use super::state::{Group, Parsed, Parser};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{ArithOp, Binding, Expr, ExprKind, Path, Pattern, PatternKind};
use crate::syntax::concrete::NodeKind;
use crate::syntax::token::Kind;

const BAR: Kind = Kind::Arith(ArithOp::Or);
const MINUS: Kind = Kind::Arith(ArithOp::Sub);

impl<'s> Parser<'s> {
    /// A pattern, or several between `|`.
    pub(super) fn parse_pattern(&mut self) -> Parsed<Pattern<'s>> {
        if self.eat(BAR)? {
            self.record(|tree| tree.omit_token("|"));
        }
        let first = self.parse_alternative()?;
        if !self.at(BAR) {
            return Ok(first);
        }
        let mut alternatives = self.new_list(2);
        alternatives.push(first);
        while self.eat(BAR)? {
            alternatives.push(self.parse_alternative()?);
        }
        Ok(self.finish_pattern(first.span, PatternKind::Or(alternatives.into_bump_slice())))
    }

    /// A pattern with no `|` outside parentheses.
    pub(super) fn parse_alternative(&mut self) -> Parsed<Pattern<'s>> {
        self.nested(|parser| match parser.token.kind {
            Kind::OpenParen => parser.parse_parenthesised_pattern(),
            Kind::Name => parser.parse_named_pattern(),
            Kind::Mut => {
                let start = parser.advance()?;
                let name = parser.name()?;
                parser.finish_binding(start, Binding { name, mutable: true })
            }
            Kind::DotDot | Kind::DotDotEquals => parser.parse_range_pattern(None),
            _ => {
                let literal = parser.parse_pattern_constant()?;
                match parser.is_at_range() {
                    true => parser.parse_range_pattern(Some(literal)),
                    false => Ok(parser.finish_pattern(literal.span, PatternKind::Literal(literal))),
                }
            }
        })
    }

    fn finish_pattern(&mut self, start: Span, kind: PatternKind<'s>) -> Pattern<'s> {
        let is_or = matches!(kind, PatternKind::Or(_));
        self.record_node(if is_or { NodeKind::Alternatives } else { NodeKind::Other }, start);
        Pattern { kind: self.arena.alloc(kind), span: start.to(self.previous) }
    }

    /// `binding`, and any `@ pattern` after it.
    fn finish_binding(&mut self, start: Span, binding: Binding<'s>) -> Parsed<Pattern<'s>> {
        let kind = match self.eat(Kind::At)? {
            true => PatternKind::At(binding, self.parse_alternative()?),
            false => PatternKind::Binding(binding),
        };
        Ok(self.finish_pattern(start, kind))
    }

    fn parse_named_pattern(&mut self) -> Parsed<Pattern<'s>> {
        let name = self.take_name()?;
        if name.text == "_" {
            return Ok(self.finish_pattern(name.span, PatternKind::Wildcard));
        }
        let binding = Binding { name, mutable: false };
        // Most patterns are the name in a `let`, which needs no `Path`.
        if self.at(Kind::Equals) {
            return self.finish_binding(name.span, binding);
        }
        let path = self.parse_value_path(name)?;
        let kind = if self.eat(Kind::OpenParen)? {
            let elements = self.list(Kind::CloseParen, Self::parse_element_pattern)?;
            PatternKind::TupleVariant(path, check_rest_count(elements)?)
        } else if self.eat(Kind::OpenBrace)? {
            self.parse_struct_pattern(path)?
        } else if self.is_at_range() {
            let start = self.finish_path(path)?;
            return self.parse_range_pattern(Some(start));
        } else if path.as_name().is_some() {
            return self.finish_binding(name.span, binding);
        } else {
            PatternKind::Path(path)
        };
        Ok(self.finish_pattern(name.span, kind))
    }

    fn parse_parenthesised_pattern(&mut self) -> Parsed<Pattern<'s>> {
        let start = self.advance()?;
        let elements = match self.parse_group(Self::parse_element_pattern)? {
            Group::Single(rest @ Pattern { kind: PatternKind::Rest, .. }) => {
                self.arena.alloc([rest])
            }
            Group::Single(inner) => {
                self.record_node(NodeKind::Bracketed, start);
                return Ok(Pattern { span: start.to(self.previous), ..inner });
            }
            Group::Tuple(elements) => check_rest_count(elements)?,
        };
        Ok(self.finish_pattern(start, PatternKind::Tuple(elements)))
    }

    /// An element of a tuple or a tuple variant, which may be `..`.
    fn parse_element_pattern(&mut self) -> Parsed<Pattern<'s>> {
        if self.at(Kind::DotDot) && matches!(self.peek_kind(), Some(Kind::Comma | Kind::CloseParen))
        {
            let start = self.advance()?;
            return Ok(self.finish_pattern(start, PatternKind::Rest));
        }
        self.parse_pattern()
    }

    /// The rest of a struct pattern, from after its `{`.
    fn parse_struct_pattern(&mut self, path: Path<'s>) -> Parsed<PatternKind<'s>> {
        let mut fields = self.new_list(2);
        while !self.at(Kind::CloseBrace) && !self.at(Kind::DotDot) {
            let start = self.token.span;
            let mutable = self.eat(Kind::Mut)?;
            let name = self.name()?;
            let pattern = match !mutable && self.eat(Kind::Colon)? {
                true => self.parse_pattern()?,
                false => {
                    self.finish_pattern(start, PatternKind::Binding(Binding { name, mutable }))
                }
            };
            fields.push((name, pattern));
            self.separator(Kind::CloseBrace)?;
        }
        let has_rest = self.eat(Kind::DotDot)?;
        self.expect(Kind::CloseBrace)?;
        Ok(PatternKind::Struct { path, fields: fields.into_bump_slice(), has_rest })
    }

    fn is_at_range(&self) -> bool {
        self.at(Kind::DotDot) || self.at(Kind::DotDotEquals)
    }

    /// The rest of a range, from its `..` or `..=`.
    fn parse_range_pattern(&mut self, start: Option<Expr<'s>>) -> Parsed<Pattern<'s>> {
        use Kind::{ByteQuote, CharQuote, Float, Int, Name};
        let inclusive = self.at(Kind::DotDotEquals);
        let operator = self.advance()?;
        let end = match self.token.kind {
            Name | Int | Float | CharQuote | ByteQuote | MINUS => {
                Some(self.parse_pattern_constant()?)
            }
            _ if inclusive || start.is_none() => {
                return Err(self.unexpected("the end of the range"));
            }
            _ => None,
        };
        let first_span = start.map_or(operator, |start| start.span);
        Ok(self.finish_pattern(first_span, PatternKind::Range { start, end, inclusive }))
    }

    /// A literal, a negated number, or the path of a constant.
    fn parse_pattern_constant(&mut self) -> Parsed<Expr<'s>> {
        use Kind::{
            ByteQuote, ByteStringQuote, CharQuote, False, Float, Int, Quote, RawQuote, True,
        };
        match self.token.kind {
            Kind::Name => {
                let name = self.take_name()?;
                self.parse_value_path(name).and_then(|path| self.finish_path(path))
            }
            MINUS => {
                let start = self.advance()?;
                if !self.at(Int) && !self.at(Float) {
                    return Err(self.unexpected("a number"));
                }
                self.literal().and_then(|number| self.finish(start, ExprKind::Negate(number)))
            }
            Int | Float | True | False | Kind::None => self.literal(),
            Quote | RawQuote | CharQuote | ByteQuote | ByteStringQuote => self.literal(),
            _ => Err(self.unexpected("a pattern")),
        }
    }
}

fn check_rest_count<'s>(elements: &'s [Pattern<'s>]) -> Parsed<&'s [Pattern<'s>]> {
    let mut rests = elements.iter().filter(|element| matches!(element.kind, PatternKind::Rest));
    match rests.nth(1) {
        Some(second) => Err(Problem::new(second.span, "a tuple pattern can have only one `..`")),
        None => Ok(elements),
    }
}
