//! Where each item is declared, and how it is described.

use crate::library;
use crate::source::Span;
use crate::syntax::ast::{self, Name};
use crate::typeck::checker::Checker;
use crate::typeck::declarations::{DefinitionSyntax, GlobalState, TypeSyntax};
use crate::typeck::items::Item;
use crate::typeck::methods;
use crate::typeck::modules::LIBRARY_OFFSET;
use crate::typeck::observer::{Description, Observer, SymbolKind};
use crate::typeck::scope::Resolution;
use crate::typeck::types::Type;

/// The lines of a declaration, and of its documentation, that a description shows.
const MAX_LINE_COUNT: usize = 30;

/// The functions that have no declaration.
pub const BUILT_IN_SIGNATURES: [(&str, &str); 5] = [
    ("assert", "fn assert(condition: bool, message: str)"),
    ("bytes", "fn bytes(length: int) -> bytes"),
    ("panic", "fn panic(message: str) -> !"),
    ("print", "fn print<T>(value: T)"),
    ("ptr_eq", "fn ptr_eq<T>(a: T, b: T) -> bool"),
];

impl From<String> for Description {
    fn from(code: String) -> Self {
        Self { code, documentation: String::new() }
    }
}

/// Describes the declaration that is `code`, after the text `before`.
fn describe_text(before: &str, code: &str) -> Description {
    // Only an indented line's own comments can precede it.
    let line_start = before.trim_end_matches([' ', '\t']).strip_suffix('\n').unwrap_or("");
    let lines = line_start.rsplit('\n').map(str::trim).skip_while(|&line| line == "#[test]");
    let comments = lines.map_while(|line| line.strip_prefix("//")).take(MAX_LINE_COUNT);
    let mut comments = Vec::from_iter(comments.map(|it| it.trim_start_matches('/').trim_start()));
    comments.reverse();
    let mut lines = Vec::from_iter(code.lines().take(MAX_LINE_COUNT + 1));
    if let Some(excess) = lines.get_mut(MAX_LINE_COUNT) {
        *excess = "// ...";
    }
    Description { code: lines.join("\n"), documentation: comments.join("\n") }
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn get_observer(&mut self) -> &mut Observer<'s, 'a> {
        self.observer.as_mut().expect("an analysis has an observer")
    }

    /// The kind of `item`, and the name in its declaration unless it is built in.
    pub(super) fn locate_item(&mut self, item: Item) -> (SymbolKind, Option<Span>) {
        match item {
            Item::Module(module) => {
                let name = self.modules[module].name;
                let start = self.get_observer().source.find_module(name).map(|it| it.get_start());
                (SymbolKind::Module, start.map(|start| Span { start, end: start }))
            }
            Item::Type(declaration) => {
                let span = Some(self.types[declaration].name.span);
                match self.types[declaration].syntax {
                    TypeSyntax::Struct(_) | TypeSyntax::Host => (SymbolKind::Struct, span),
                    TypeSyntax::Enum(_) => (SymbolKind::Enum, span),
                    TypeSyntax::BuiltIn => (SymbolKind::Enum, None),
                }
            }
            Item::Alias(alias) => (SymbolKind::Type, Some(self.aliases[alias].syntax.name.span)),
            Item::Function(declaration) => {
                let function = self.functions[declaration];
                let kind =
                    function.syntax.receiver.map_or(SymbolKind::Function, |_| SymbolKind::Method);
                let is_declared = !self.is_library(function.context.module);
                (kind, is_declared.then_some(function.syntax.name.span))
            }
            Item::Variant(declaration, index) => (
                SymbolKind::Variant,
                self.find_variant_syntax(declaration, index).map(|it| it.name.span),
            ),
            Item::Constant(index) => {
                (SymbolKind::Constant, self.find_constant_syntax(index).map(|it| it.name.span))
            }
            Item::Global(index) => {
                (SymbolKind::Global, self.get_observer().globals.get(index).copied())
            }
            Item::Ambiguous => (SymbolKind::Global, None),
        }
    }

    fn find_variant_syntax(
        &self,
        declaration: usize,
        index: usize,
    ) -> Option<&'s ast::Variant<'s>> {
        let TypeSyntax::Enum(syntax) = self.types[declaration].syntax else { return None };
        syntax.variants.get(index)
    }

    fn find_constant_syntax(&self, index: usize) -> Option<&'s ast::Const<'s>> {
        let DefinitionSyntax::Constant(syntax) = self.definitions[index].syntax else {
            return None;
        };
        Some(syntax)
    }

    /// Describes the declaration at `span` by its source.
    pub(super) fn describe_span(&mut self, span: Span) -> Description {
        let file = self.get_observer().source.find_file(span);
        let before = file.get_text(file.get_start()..span.start);
        describe_text(before, file.get_text(span.start..span.end))
    }

    /// `text` is the name by which `item` is used.
    pub(super) fn describe_item(&mut self, item: Item, text: &str) -> Description {
        let span = match item {
            Item::Module(module) => return format!("mod {}", self.modules[module].name).into(),
            Item::Type(declaration) => match self.types[declaration].syntax {
                TypeSyntax::Struct(ast::Struct { span, .. })
                | TypeSyntax::Enum(ast::Enum { span, .. }) => *span,
                TypeSyntax::Host => return format!("extern type {text}").into(),
                TypeSyntax::BuiltIn => return describe_built_in_enum(declaration),
            },
            Item::Alias(alias) => self.aliases[alias].syntax.span,
            Item::Function(declaration) => {
                let function = self.functions[declaration];
                let (span, module) = (function.syntax.span, function.context.module);
                if self.is_library(module) {
                    return describe_library_function(self.modules[module].name, span);
                }
                span
            }
            Item::Variant(declaration, index) => match self.find_variant_syntax(declaration, index)
            {
                Some(variant) => variant.span,
                None => return describe_built_in_enum(declaration),
            },
            Item::Constant(index) => {
                let Some(syntax) = self.find_constant_syntax(index) else {
                    return Description::default();
                };
                let mut description = self.describe_span(syntax.span);
                if let (None, Some(value)) = (syntax.annotation, self.definitions[index].value) {
                    let written = self.describe_span(syntax.value.span).code;
                    description.code = format!("const {text}: {} = {written};", value.ty);
                }
                return description;
            }
            Item::Global(index) => {
                let GlobalState::Defined(index) = self.global_states[index] else {
                    return format!("let {text}").into();
                };
                return describe_variable(
                    text,
                    self.globals[index].mutable,
                    self.globals[index].ty,
                );
            }
            Item::Ambiguous => return Description::default(),
        };
        self.describe_span(span)
    }

    /// `None` if its declaration had an error.
    pub(super) fn describe_local(&self, text: &str, resolution: Resolution) -> Option<Description> {
        match resolution {
            Resolution::Constant(value) => Some(format!("const {text}: {}", value.ty).into()),
            Resolution::Variable(index) => {
                let variable = &self.body.variables[index];
                Some(describe_variable(text, variable.is_declared_mutable, variable.local.ty))
            }
            Resolution::Invalid => None,
        }
    }

    /// Describes the field that is declared with the name at `declaration`.
    pub(super) fn describe_field(&mut self, declaration: Span) -> Description {
        let mut fields = self.types.iter().flat_map(|it| list_fields(it.syntax));
        let field = fields.find(|(name, _)| name.span == declaration);
        field.map(|(_, ty)| self.describe_span(declaration.to(ty.span))).unwrap_or_default()
    }

    pub(super) fn describe_intrinsic(&self, receiver: Type<'a>, text: &str) -> Option<Description> {
        let signature = methods::find(receiver, text, false)?;
        let others =
            signature.parameters.iter().map(|it| format!(", {}", it.on(receiver, self.arena)));
        let result = match signature.result.on(receiver, self.arena) {
            Type::Unit => String::new(),
            result => format!(" -> {result}"),
        };
        Some(format!("fn {text}(self: {receiver}{}){result}", String::from_iter(others)).into())
    }
}

/// The named fields of a struct, or of all the variants of an enum.
pub fn list_fields<'s>(syntax: TypeSyntax<'s>) -> impl Iterator<Item = (Name<'s>, ast::Type<'s>)> {
    let (fields, variants) = match syntax {
        TypeSyntax::Struct(syntax) => (syntax.fields, &[][..]),
        TypeSyntax::Enum(syntax) => (&[][..], syntax.variants),
        TypeSyntax::Host | TypeSyntax::BuiltIn => Default::default(),
    };
    let payloads = variants.iter().flat_map(|variant| match variant.payload {
        ast::Payload::Struct(fields) => fields,
        _ => &[],
    });
    fields.iter().chain(payloads).copied()
}

fn describe_variable(text: &str, is_mutable: bool, ty: Type) -> Description {
    let keywords = match (text, is_mutable) {
        ("self", _) => "",
        (_, true) => "let mut ",
        (_, false) => "let ",
    };
    format!("{keywords}{text}: {ty}").into()
}

fn describe_built_in_enum(declaration: usize) -> Description {
    let codes = ["enum Option<T> { None, Some(T) }", "enum Result<T, E> { Ok(T), Err(E) }"];
    codes[declaration].to_owned().into()
}

fn describe_library_function(module_name: &str, span: Span) -> Description {
    let module = library::MODULES.iter().find(|&&(name, _)| name == module_name);
    let (_, text) = module.expect("the library has this module");
    let [start, end] = [span.start, span.end].map(|offset| (offset - LIBRARY_OFFSET) as usize);
    // Its comments are about the implementation.
    text[start..end].trim_start_matches("pub ").to_owned().into()
}
