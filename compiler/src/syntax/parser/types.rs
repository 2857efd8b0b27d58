//! Types, type parameters and type arguments.

use super::state::{Group, Parsed, Parser};
use crate::syntax::ast::{CompareOp, Name, Type, TypeKind};
use crate::syntax::concrete::NodeKind;
use crate::syntax::token::Kind;

const OPEN_ANGLE: Kind = Kind::Compare(CompareOp::Lt);

impl<'s> Parser<'s> {
    pub(super) fn parse_type(&mut self) -> Parsed<Type<'s>> {
        self.nested(|parser| {
            let start = parser.token.span;
            let mut kind = parser.parse_type_kind()?;
            loop {
                let ty = Type { kind, span: start.to(parser.previous) };
                if !parser.eat(Kind::Question)? {
                    parser.record_node(NodeKind::Type, start);
                    return Ok(ty);
                }
                parser.sink()?;
                kind = parser.arena.alloc(TypeKind::Optional(parser.arena.alloc(ty)));
            }
        })
    }

    /// The type after `as`. It has no type arguments, so `a as int < b` is a comparison.
    pub(super) fn parse_cast_type(&mut self) -> Parsed<Type<'s>> {
        if !self.at(Kind::Name) || self.peek_kind() == Some(Kind::Question) {
            return self.parse_type();
        }
        let name = self.take_name()?;
        let path = self.parse_value_path(name)?;
        Ok(Type { kind: self.arena.alloc(TypeKind::Named(path)), span: path.span })
    }

    fn parse_type_kind(&mut self) -> Parsed<&'s TypeKind<'s>> {
        let arena = self.arena;
        let kind = if self.eat(Kind::OpenBracket)? {
            let element = arena.alloc(self.parse_type()?);
            self.expect(Kind::CloseBracket)?;
            TypeKind::Array(element)
        } else if self.eat(Kind::OpenBrace)? {
            let key = arena.alloc(self.parse_type()?);
            let value = arena.alloc(self.parse_annotation()?);
            self.expect(Kind::CloseBrace)?;
            TypeKind::Map(key, value)
        } else if self.eat(Kind::OpenParen)? {
            match self.parse_group(Self::parse_type)? {
                Group::Single(inner) => return Ok(inner.kind),
                Group::Tuple([]) => TypeKind::Unit,
                Group::Tuple(elements) => TypeKind::Tuple(elements),
            }
        } else if self.eat(Kind::Fn)? {
            self.expect(Kind::OpenParen)?;
            let parameters = self.list(Kind::CloseParen, Self::parse_type)?;
            TypeKind::Function(parameters, self.parse_result_type()?)
        } else if self.at(Kind::Name) || self.insert_token(Kind::Name) {
            let name = self.take_name()?;
            TypeKind::Named(self.parse_path(name, true)?)
        } else {
            return Err(self.unexpected("a type"));
        };
        Ok(arena.alloc(kind))
    }

    /// `: T`
    pub(super) fn parse_annotation(&mut self) -> Parsed<Type<'s>> {
        self.expect(Kind::Colon)?;
        self.parse_type()
    }

    pub(super) fn parse_optional_annotation(&mut self) -> Parsed<Option<Type<'s>>> {
        self.eat(Kind::Colon)?.then(|| self.parse_type()).transpose()
    }

    /// An optional `-> T`.
    pub(super) fn parse_result_type(&mut self) -> Parsed<Option<Type<'s>>> {
        if !self.eat(Kind::Arrow)? {
            return Ok(None);
        }
        if self.eat(Kind::Bang)? {
            return Ok(Some(Type { kind: &TypeKind::Never, span: self.previous }));
        }
        self.parse_type().map(Some)
    }

    /// An optional `<T, U>` in a declaration.
    pub(super) fn parse_type_parameters(&mut self) -> Parsed<&'s [Name<'s>]> {
        if self.eat(OPEN_ANGLE)? { self.parse_list_until('>', Self::name) } else { Ok(&[]) }
    }

    /// `<int, str>`, which is never empty.
    pub(super) fn parse_type_arguments(&mut self) -> Parsed<&'s [Type<'s>]> {
        self.expect(OPEN_ANGLE)?;
        if self.text(self.token.span).starts_with('>') {
            return Err(self.unexpected("a type"));
        }
        self.parse_list_until('>', Self::parse_type)
    }
}
