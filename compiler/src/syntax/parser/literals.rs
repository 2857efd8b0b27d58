//! Literals, from numbers to structs.

use std::num::IntErrorKind;

use super::state::{Parsed, Parser};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{
    Expr, ExprKind, ExprNode, FloatLiteral, Hole, IntLiteral, Path, Piece, StructLiteral, Suffix,
};
use crate::syntax::quoted::TextEnd;
use crate::syntax::token::Kind;

const SUFFIXES: [(&str, Suffix); 10] = [
    ("i8", Suffix::I8),
    ("i16", Suffix::I16),
    ("i32", Suffix::I32),
    ("i64", Suffix::I64),
    ("u8", Suffix::U8),
    ("u16", Suffix::U16),
    ("u32", Suffix::U32),
    ("u64", Suffix::U64),
    ("f32", Suffix::F32),
    ("f64", Suffix::F64),
];

/// Splits a number into its radix, its digits and its suffix.
fn split_number(text: &str) -> (u32, &str, Option<Suffix>) {
    let (radix, rest) = match text.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (10, text),
    };
    // In `0x1f32`, the `f` is a digit.
    let mut suffixes = SUFFIXES.iter().filter(|(name, _)| radix == 10 || !name.starts_with('f'));
    match suffixes.find_map(|&(name, suffix)| Some((rest.strip_suffix(name)?, suffix))) {
        Some((digits, suffix)) => (radix, digits, Some(suffix)),
        None => (radix, rest, None),
    }
}

impl<'s> Parser<'s> {
    pub(super) fn literal(&mut self) -> Parsed<Expr<'s>> {
        let span = self.token.span;
        let kind = match self.token.kind {
            Kind::Int | Kind::Float => self.number()?,
            Kind::Quote => ExprKind::Str(self.lexer.string(span).map(|text| self.keep(text))?),
            Kind::ByteQuote => ExprKind::Int(IntLiteral {
                magnitude: self.lexer.byte(span)?.into(),
                is_decimal: true,
                suffix: Some(Suffix::I64),
            }),
            Kind::CharQuote => ExprKind::Char(self.lexer.character(span)?),
            Kind::ByteStringQuote => {
                ExprKind::Bytes(self.arena.alloc_slice_copy(&self.lexer.byte_string(span)?))
            }
            Kind::RawQuote => match self.lexer.raw_string(span)? {
                text if self.text(span).starts_with('b') => ExprKind::Bytes(text.as_bytes()),
                text => ExprKind::Str(text),
            },
            Kind::True => ExprKind::Bool(true),
            Kind::False => ExprKind::Bool(false),
            Kind::None => ExprKind::None,
            _ if self.is_recovering() => return self.name().and_then(|it| self.finish_name(it)),
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance()?;
        self.finish(span, kind)
    }

    fn number(&self) -> Parsed<ExprKind<'s>> {
        let text = self.text(self.token.span);
        if let Ok(magnitude) = text.parse() {
            return Ok(ExprKind::Int(IntLiteral { magnitude, is_decimal: true, suffix: None }));
        }
        let (radix, digits, suffix) = split_number(text);
        let digits = digits.replace('_', "");
        let has_float_suffix = matches!(suffix, Some(Suffix::F32 | Suffix::F64));
        if has_float_suffix || self.at(Kind::Float) && suffix.is_none() {
            let values = digits.parse().ok().zip(digits.parse().ok());
            let (double, single) = values.ok_or_else(|| self.report_invalid_number())?;
            return Ok(ExprKind::Float(FloatLiteral { double, single, suffix }));
        }
        match u64::from_str_radix(&digits, radix) {
            Ok(magnitude) => {
                Ok(ExprKind::Int(IntLiteral { magnitude, is_decimal: radix == 10, suffix }))
            }
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => {
                Err(Problem::new(self.token.span, "this literal does not fit in 64 bits"))
            }
            Err(_) => Err(self.report_invalid_number()),
        }
    }

    fn report_invalid_number(&self) -> Problem {
        Problem::new(self.token.span, "this is not a number")
            .help("numbers look like `1_000`, `0xFF`, `0b101`, `7u8`, `1.5` and `2.0e-3_f32`")
    }

    pub(super) fn format_string(&mut self) -> Parsed<Expr<'s>> {
        let opening = self.token.span;
        let mut pieces = self.new_list(3);
        // The concrete syntax tree has one token for the whole string.
        let tree = self.tree.take();
        loop {
            let (text, end) = self.lexer.format_text(opening)?;
            pieces.push(Piece::Text(self.keep(text)));
            self.advance()?;
            if end == TextEnd::Quote {
                let span = opening.to(self.previous);
                let text = self.text(span);
                self.tree = tree;
                self.record(|tree| tree.push_token(text, span));
                return self.finish(opening, ExprKind::Format(pieces.into_bump_slice()));
            }
            pieces.push(self.hole(opening)?);
        }
    }

    /// Leaves the lexer just past the hole's `}`, where the text goes on.
    fn hole(&mut self, opening: Span) -> Parsed<Piece<'s>> {
        if self.at(Kind::CloseBrace) || self.at(Kind::Colon) {
            return Err(Problem::new(self.token.span, "this hole has no expression")
                .help("write `{x}` for the value of `x`, or `{{}}` for the braces themselves"));
        }
        let value = self.expression()?;
        let (spec, names) = match self.token.kind {
            Kind::CloseBrace => Default::default(),
            Kind::Colon => self.lexer.format_spec()?,
            _ => return Err(self.unexpected("`}`").related(opening, "in a hole of this string")),
        };
        let make_variable = |span| -> Parsed<Expr<'s>> {
            Ok(self.arena.alloc(ExprNode { kind: ExprKind::Name(self.make_name(span)?), span }))
        };
        let width = names.width.map(make_variable).transpose()?;
        let precision = names.precision.map(make_variable).transpose()?;
        Ok(Piece::Hole(Hole { value, spec, width, precision }))
    }

    pub(super) fn array(&mut self) -> Parsed<Expr<'s>> {
        let start = self.advance()?;
        let mut elements = self.new_list(1);
        while !self.eat(Kind::CloseBracket)? {
            let element = self.expression()?;
            if elements.is_empty() && self.eat(Kind::Semicolon)? {
                let count = self.expression()?;
                self.expect(Kind::CloseBracket)?;
                return self.finish(start, ExprKind::Repeat { element, count });
            }
            elements.push(element);
            self.separator(Kind::CloseBracket)?;
        }
        self.finish(start, ExprKind::Array(elements.into_bump_slice()))
    }

    /// The rest of a map literal, from the `:` after its first key.
    pub(super) fn map(&mut self, opening: Span, first_key: Expr<'s>) -> Parsed<Expr<'s>> {
        let entry =
            |p: &mut Self, key| p.expect(Kind::Colon).and_then(|_| Ok((key, p.expression()?)));
        let mut entries = self.new_list(2);
        entries.push(entry(self, first_key)?);
        self.separator(Kind::CloseBrace)?;
        let next = |p: &mut Self| p.expression().and_then(|key| entry(p, key));
        let entries = self.rest_of_list(entries, Kind::CloseBrace, next)?;
        self.finish(opening, ExprKind::Map(entries))
    }

    /// The rest of a struct literal, from after its `{`.
    pub(super) fn parse_struct_literal(&mut self, path: Path<'s>) -> Parsed<ExprKind<'s>> {
        let mut fields = self.new_list(2);
        while !self.at(Kind::CloseBrace) && !self.at(Kind::DotDot) {
            let name = self.name()?;
            let value = match self.eat(Kind::Colon)? {
                true => self.expression()?,
                false => self.finish_name(name)?,
            };
            fields.push((name, value));
            self.separator(Kind::CloseBrace)?;
        }
        let base = self.eat(Kind::DotDot)?.then(|| self.expression()).transpose()?;
        self.expect(Kind::CloseBrace)?;
        let literal = StructLiteral { path, fields: fields.into_bump_slice(), base };
        Ok(ExprKind::Struct(self.arena.alloc(literal)))
    }
}
