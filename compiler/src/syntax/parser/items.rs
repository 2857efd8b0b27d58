//! Declarations at the top level of a file.

use super::state::{Parsed, Parser};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{
    Alias, ArithOp, CompareOp, Const, Enum, Expr, ExternType, Function, Impl, ModuleDeclaration,
    Name, Path, Payload, Receiver, Script, Signature, Struct, Type, Variant,
};
use crate::syntax::concrete::NodeKind;
use crate::syntax::token::Kind;

/// The keyword or the attribute that starts a declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Item {
    Attribute,
    Pub,
    Const,
    Enum,
    Extern,
    Fn,
    Impl,
    Mod,
    Struct,
    Type,
    Use,
}

/// What precedes the keyword of a declaration.
#[derive(Clone, Copy)]
pub(super) struct ItemHead {
    pub start: Span,
    pub is_public: bool,
}

impl ItemHead {
    pub fn new(start: Span) -> Self {
        Self { start, is_public: false }
    }
}

impl<'s> Parser<'s> {
    pub(super) fn script(&mut self) -> Parsed<Script<'s>> {
        let mut script = Script::default();
        while !self.at(Kind::End) {
            self.parse_statement_with(|parser| match parser.peek_item() {
                Some(_) => parser.parse_item(&mut script),
                None => parser.statement(Kind::End).map(|it| script.top_level.push(it)),
            })?;
        }
        Ok(script)
    }

    /// The item that starts here. A contextual keyword counts only where a variable cannot stand.
    pub(super) fn peek_item(&self) -> Option<Item> {
        let item = match self.token.kind {
            Kind::OpenAttribute => return Some(Item::Attribute),
            Kind::Const => return Some(Item::Const),
            Kind::Extern => return Some(Item::Extern),
            Kind::Fn => return Some(Item::Fn),
            Kind::Struct => return Some(Item::Struct),
            Kind::Name => match self.text(self.token.span) {
                "enum" => Item::Enum,
                "impl" => Item::Impl,
                "mod" => Item::Mod,
                "pub" => Item::Pub,
                "type" => Item::Type,
                "use" => Item::Use,
                _ => return None,
            },
            _ => return None,
        };
        match (item, self.peek_kind()?) {
            (_, Kind::Name) => Some(item),
            (Item::Pub, Kind::Const | Kind::Extern | Kind::Fn | Kind::Let | Kind::Struct) => {
                Some(item)
            }
            // `impl<T> S<T>` and `impl<K, V>`, but not the comparison `impl < limit`.
            (Item::Impl, Kind::Compare(CompareOp::Lt)) => {
                let mut ahead = self.lexer;
                let third = std::iter::from_fn(|| ahead.next_token().ok()).nth(2)?;
                matches!(third.kind, Kind::Comma | Kind::Colon | Kind::Compare(CompareOp::Gt))
                    .then_some(item)
            }
            _ => None,
        }
    }

    fn parse_item(&mut self, script: &mut Script<'s>) -> Parsed<()> {
        if self.at(Kind::OpenAttribute) {
            return self.parse_test().map(|test| script.functions.push(test));
        }
        let head = self.parse_item_head()?;
        match self.peek_item() {
            Some(Item::Const) => script.constants.push(self.parse_constant(head)?),
            Some(Item::Enum) => script.enums.push(self.parse_enum(head)?),
            Some(Item::Extern) if self.peek_kind() == Some(Kind::Name) => {
                script.extern_types.push(self.parse_extern_type(head)?);
            }
            Some(Item::Extern) if self.peek_kind() == Some(Kind::Struct) => {
                self.advance()?;
                script.extern_structs.push(self.parse_struct(head)?);
            }
            Some(Item::Extern) => script.externs.push(self.parse_extern_function(head, false)?),
            Some(Item::Fn) => script.functions.push(self.parse_function(head, false)?),
            Some(Item::Impl) if !head.is_public => script.impls.push(self.parse_impl()?),
            Some(Item::Mod) => script.modules.push(self.parse_module_declaration(head)?),
            Some(Item::Struct) => script.structs.push(self.parse_struct(head)?),
            Some(Item::Type) => script.aliases.push(self.parse_alias(head)?),
            Some(Item::Use) => self.parse_use(head, &mut script.uses)?,
            None if self.at(Kind::Let) => script.top_level.push(self.parse_let(head)?),
            _ => return Err(self.unexpected("a declaration that can be public")),
        }
        Ok(())
    }

    fn parse_item_head(&mut self) -> Parsed<ItemHead> {
        let start = self.token.span;
        Ok(ItemHead {
            start,
            is_public: self.peek_item() == Some(Item::Pub) && self.eat(Kind::Name)?,
        })
    }

    /// `#[test]` and its function.
    fn parse_test(&mut self) -> Parsed<Function<'s>> {
        self.advance()?;
        if !self.is_at_word("test") {
            let help = "`==` and `{x:?}` work on every type, with no `derive`";
            return Err(Problem::new(self.token.span, "the only attribute is `#[test]`")
                .or_help(self.is_at_word("derive").then_some(help)));
        }
        self.advance()?;
        self.expect(Kind::CloseBracket)?;
        let head = self.parse_item_head()?;
        let function = self.parse_function(head, false)?;
        let Signature { name, parameters, type_parameters, .. } = function.signature;
        if !parameters.is_empty() || !type_parameters.is_empty() {
            return Err(Problem::new(name.span, "a test has no parameters or type parameters"));
        }
        Ok(Function { is_test: true, ..function })
    }

    fn parse_module_declaration(&mut self, head: ItemHead) -> Parsed<ModuleDeclaration<'s>> {
        self.advance()?;
        let name = self.name()?;
        if !self.eat(Kind::Semicolon)? {
            return Err(self.unexpected("`;` after the module's name"));
        }
        Ok(ModuleDeclaration {
            name,
            is_public: head.is_public,
            span: head.start.to(self.previous),
        })
    }

    /// A keyword, then the name and the type parameters that it declares.
    fn parse_generic_name(&mut self) -> Parsed<(Name<'s>, &'s [Name<'s>])> {
        self.advance()?;
        Ok((self.name()?, self.parse_type_parameters()?))
    }

    fn parse_alias(&mut self, head: ItemHead) -> Parsed<Alias<'s>> {
        let (name, type_parameters) = self.parse_generic_name()?;
        self.expect(Kind::Equals)?;
        let ty = self.parse_type()?;
        let span = head.start.to(self.expect(Kind::Semicolon)?);
        Ok(Alias { name, is_public: head.is_public, type_parameters, ty, span })
    }

    fn parse_struct(&mut self, head: ItemHead) -> Parsed<Struct<'s>> {
        let (name, type_parameters) = self.parse_generic_name()?;
        if !self.eat(Kind::OpenBrace)? {
            return Err(self.unexpected("`{` and the fields"));
        }
        let fields = self.parse_fields()?;
        let span = head.start.to(self.previous);
        Ok(Struct { name, is_public: head.is_public, type_parameters, fields, span })
    }

    /// The rest of a list of fields, from after its `{`. A field's `pub` has no effect.
    fn parse_fields(&mut self) -> Parsed<&'s [(Name<'s>, Type<'s>)]> {
        self.list(Kind::CloseBrace, |parser| {
            parser.parse_item_head()?;
            Ok((parser.name()?, parser.parse_annotation()?))
        })
    }

    fn parse_enum(&mut self, head: ItemHead) -> Parsed<Enum<'s>> {
        let (name, type_parameters) = self.parse_generic_name()?;
        self.expect(Kind::OpenBrace)?;
        let (variants, mentions) =
            self.collect_mentions(|parser| parser.list(Kind::CloseBrace, Self::parse_variant))?;
        let span = head.start.to(self.previous);
        Ok(Enum { name, is_public: head.is_public, type_parameters, variants, mentions, span })
    }

    fn parse_variant(&mut self) -> Parsed<Variant<'s>> {
        let name = self.name()?;
        let payload = if self.eat(Kind::OpenParen)? {
            Payload::Tuple(self.list(Kind::CloseParen, Self::parse_type)?)
        } else if self.eat(Kind::OpenBrace)? {
            Payload::Struct(self.parse_fields()?)
        } else {
            Payload::Unit
        };
        let discriminant = self.eat(Kind::Equals)?.then(|| self.expression()).transpose()?;
        Ok(Variant { name, payload, discriminant, span: name.span.to(self.previous) })
    }

    fn parse_extern_type(&mut self, head: ItemHead) -> Parsed<ExternType<'s>> {
        self.advance()?;
        if !self.is_at_word("type") {
            return Err(self.unexpected("`fn`, `struct` or `type`"));
        }
        self.advance()?;
        let name = self.name()?;
        let span = head.start.to(self.expect(Kind::Semicolon)?);
        Ok(ExternType { name, is_public: head.is_public, span })
    }

    fn parse_impl(&mut self) -> Parsed<Impl<'s>> {
        let start = self.advance()?;
        let type_parameters = self.parse_type_parameters()?;
        let target = self.parse_type()?;
        let opening = self.expect(Kind::OpenBrace)?;
        let (mut functions, mut externs) = (self.new_list(0), self.new_list(0));
        while !self.eat_closing_brace(&[Item::Pub, Item::Fn, Item::Extern])? {
            self.parse_or_skip(|parser| {
                let head = parser.parse_item_head()?;
                match parser.token.kind {
                    Kind::Fn => functions.push(parser.parse_function(head, true)?),
                    Kind::Extern => externs.push(parser.parse_extern_function(head, true)?),
                    _ => {
                        let problem = parser.unexpected("`fn` or `}`");
                        return Err(problem.related(opening, "in this `impl`"));
                    }
                }
                parser.record_node(NodeKind::Statement, head.start);
                Ok(())
            })?;
        }
        let (functions, externs) = (functions.into_bump_slice(), externs.into_bump_slice());
        Ok(Impl { type_parameters, target, functions, externs, span: start.to(self.previous) })
    }

    pub(super) fn parse_constant(&mut self, head: ItemHead) -> Parsed<Const<'s>> {
        self.advance()?;
        let name = self.name()?;
        let ((annotation, value), mentions) = self.collect_mentions(Self::parse_initialiser)?;
        let span = head.start.to(self.expect(Kind::Semicolon)?);
        Ok(Const { name, is_public: head.is_public, annotation, value, mentions, span })
    }

    /// The result of `parse`, and the names and paths in the expressions that it parses.
    fn collect_mentions<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, &'s [Path<'s>])> {
        let outer = self.mentions.replace(self.new_list(0));
        let parsed = parse(self)?;
        let mentions = std::mem::replace(&mut self.mentions, outer);
        Ok((parsed, mentions.map_or(&[][..], |paths| paths.into_bump_slice())))
    }

    /// The `: T = e` of a `let` or a `const`.
    pub(super) fn parse_initialiser(&mut self) -> Parsed<(Option<Type<'s>>, Expr<'s>)> {
        let annotation = self.parse_optional_annotation()?;
        self.expect(Kind::Equals)?;
        Ok((annotation, self.expression()?))
    }

    fn parse_function(&mut self, head: ItemHead, is_in_impl: bool) -> Parsed<Function<'s>> {
        let signature = self.parse_signature(head, is_in_impl)?;
        Ok(Function { signature, body: self.block()?, is_test: false })
    }

    fn parse_extern_function(&mut self, head: ItemHead, is_in_impl: bool) -> Parsed<Signature<'s>> {
        self.advance()?;
        let signature = self.parse_signature(head, is_in_impl)?;
        self.expect(Kind::Semicolon).map(|_| signature)
    }

    fn parse_signature(&mut self, head: ItemHead, is_in_impl: bool) -> Parsed<Signature<'s>> {
        if !self.at(Kind::Fn) {
            return Err(self.missing(Kind::Fn));
        }
        let (name, type_parameters) = self.parse_generic_name()?;
        self.expect(Kind::OpenParen)?;
        let receiver = if is_in_impl { self.parse_receiver()? } else { None };
        let parameters = self.list(Kind::CloseParen, |parser| {
            Ok((parser.parse_alternative()?, parser.parse_annotation()?))
        })?;
        let result = self.parse_result_type()?;
        let (is_public, span) = (head.is_public, head.start.to(self.previous));
        Ok(Signature { name, is_public, type_parameters, receiver, parameters, result, span })
    }

    /// An optional `self` parameter and its comma.
    fn parse_receiver(&mut self) -> Parsed<Option<Receiver>> {
        let checkpoint = (self.lexer, self.token, self.previous);
        let start = self.token.span;
        let is_reference = self.eat(Kind::Arith(ArithOp::And))?;
        let mutable = self.eat(Kind::Mut)?;
        if !self.is_at_word("self") {
            (self.lexer, self.token, self.previous) = checkpoint;
            return Ok(None);
        }
        let span = start.to(self.advance()?);
        self.separator(Kind::CloseParen)?;
        Ok(Some(Receiver { is_reference, mutable, span }))
    }
}
