//! The checker's records of declared types, functions, constants and globals.

use super::tree::{Expr, Variant};
use super::types::Type;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Path};

/// What names mean in the declaration that is being checked.
#[derive(Clone, Copy, Default)]
pub struct Context<'s, 'a> {
    pub module: usize,
    /// Those of the `impl` block, then those of the item.
    pub type_parameters: [&'s [Name<'s>]; 2],
    /// Empty in a signature or a type declaration, where each is a [`Type::Parameter`].
    pub type_arguments: &'a [Type<'a>],
    pub self_type: Option<Type<'a>>,
}

impl<'s, 'a> Context<'s, 'a> {
    pub fn new(module: usize, type_parameters: &'s [Name<'s>]) -> Self {
        Self { module, type_parameters: [&[], type_parameters], ..Self::default() }
    }

    pub fn list_type_parameters(&self) -> impl Iterator<Item = Name<'s>> + Clone + use<'s> {
        self.type_parameters.into_iter().flatten().copied()
    }

    pub fn count_type_parameters(&self) -> usize {
        self.type_parameters[0].len() + self.type_parameters[1].len()
    }

    /// The type that the name `text` stands for, if it is a type parameter or `Self`.
    pub fn find_type(&self, text: &str) -> Option<Type<'a>> {
        match self.list_type_parameters().position(|name| name.text == text) {
            Some(index) => Some(*self.type_arguments.get(index).unwrap_or(&Type::Parameter(index))),
            None => self.self_type.filter(|_| text == "Self"),
        }
    }
}

/// A struct or an enum, before it has type arguments. A struct has one variant.
pub struct TypeDeclaration<'s, 'a> {
    pub name: Name<'a>,
    pub context: Context<'s, 'a>,
    pub syntax: TypeSyntax<'s>,
    pub is_unit_only: bool,
    /// Whether it is an `extern struct`.
    pub is_context: bool,
    /// With a [`Type::Parameter`] for each type parameter. It is resolved on first use.
    pub variants: Option<&'a [Variant<'a>]>,
    /// Empty if each discriminant is the index of its variant.
    pub discriminants: &'a [i64],
    /// The definition that computes `discriminants`.
    pub definition: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum TypeSyntax<'s> {
    Struct(&'s ast::Struct<'s>),
    Enum(&'s ast::Enum<'s>),
    Host,
    /// `Option` or `Result`.
    BuiltIn,
}

/// How the fields of a variant are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariantStyle {
    Unit,
    Tuple,
    Struct,
}

impl TypeDeclaration<'_, '_> {
    pub fn get_style(&self, variant: usize) -> VariantStyle {
        match self.syntax {
            TypeSyntax::Struct(_) | TypeSyntax::Host => VariantStyle::Struct,
            TypeSyntax::Enum(syntax) => match syntax.variants[variant].payload {
                ast::Payload::Unit => VariantStyle::Unit,
                ast::Payload::Tuple(_) => VariantStyle::Tuple,
                ast::Payload::Struct(_) => VariantStyle::Struct,
            },
            TypeSyntax::BuiltIn => match self.variants {
                Some(variants) if variants[variant].fields.is_empty() => VariantStyle::Unit,
                _ => VariantStyle::Tuple,
            },
        }
    }

    pub fn get_discriminant(&self, variant: usize) -> i64 {
        self.discriminants.get(variant).copied().unwrap_or(variant as i64)
    }
}

pub struct AliasDeclaration<'s, 'a> {
    pub syntax: &'s ast::Alias<'s>,
    /// With a [`Type::Parameter`] for each type parameter. `None` until it is resolved.
    pub ty: Option<Type<'a>>,
}

#[derive(Clone, Copy)]
pub struct FunctionDeclaration<'s, 'a> {
    pub syntax: &'s ast::Signature<'s>,
    /// `None` for an `extern fn`.
    pub definition: Option<&'s ast::Function<'s>>,
    pub context: Context<'s, 'a>,
    /// It is resolved on first use.
    pub scheme: Option<Scheme<'a>>,
    /// Its index among the program's functions or externs, once it is there, unless it is generic.
    pub index: Option<usize>,
}

/// The types of a function, with a [`Type::Parameter`] for each type parameter.
#[derive(Clone, Copy)]
pub struct Scheme<'a> {
    /// The receiver comes first.
    pub parameters: &'a [Type<'a>],
    /// [`Type::Never`] for `-> !`.
    pub result: Type<'a>,
}

/// A function whose body is yet to be checked.
pub struct Instance<'a> {
    pub declaration: usize,
    pub index: usize,
    pub type_arguments: &'a [Type<'a>],
    pub origin: Option<Origin<'a>>,
}

/// The last use in the script that led to a generic or a library function.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub span: Span,
    /// The use outside any generic function that led to `span`.
    pub root_span: Span,
    /// The function that is used at `span`.
    pub declaration: usize,
    pub type_arguments: &'a [Type<'a>],
    /// The number of specialisations that led here.
    pub depth: usize,
}

/// What is evaluated at compile time, after the definitions that it mentions.
pub struct Definition<'s, 'a> {
    pub syntax: DefinitionSyntax<'s>,
    /// The value of a `const`. `None` if it is not evaluated yet, or had an error.
    pub value: Option<Expr<'a>>,
}

#[derive(Clone, Copy)]
pub enum DefinitionSyntax<'s> {
    Constant(&'s ast::Const<'s>),
    /// The discriminants of the enum with this declaration index.
    Discriminants(usize, &'s ast::Enum<'s>),
}

impl<'s> DefinitionSyntax<'s> {
    pub fn get_mentions(self) -> &'s [Path<'s>] {
        match self {
            Self::Constant(constant) => constant.mentions,
            Self::Discriminants(_, syntax) => syntax.mentions,
        }
    }
}

#[derive(Clone, Copy)]
pub enum GlobalState {
    /// The top-level code has yet to reach its `let`.
    Undefined,
    /// Its index among the program's globals.
    Defined(usize),
    /// Its `let` had an error.
    Invalid,
}
