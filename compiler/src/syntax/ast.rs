//! The syntax tree: a script as it is written. It lies in an arena, and borrows from the source.
//!
//! `self`, `Self`, `Some`, `None`, `Ok` and `Err` are ordinary names here.

use hakmem_core::bytecode::{Align, Radix};

use crate::source::Span;

/// An identifier in Unicode normal form C.
#[derive(Clone, Copy)]
pub struct Name<'s> {
    pub text: &'s str,
    pub span: Span,
}

/// `a`, `a::b`, `f::<int>`, `Stack::<int>::new`, or in a type `shapes::Pair<int>`.
#[derive(Clone, Copy)]
pub struct Path<'s> {
    /// Never empty.
    pub segments: &'s [Segment<'s>],
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Segment<'s> {
    pub name: Name<'s>,
    pub type_arguments: &'s [Type<'s>],
}

impl<'s> Path<'s> {
    /// The only segment, if it has no type arguments.
    pub fn as_name(&self) -> Option<Name<'s>> {
        match self.segments {
            [Segment { name, type_arguments: [] }] => Some(*name),
            _ => None,
        }
    }
}

/// One file of a program. A program lists each module after all that it declares, and the root last.
pub struct Module<'s> {
    /// The name in `mod name;`, which is unique in the program. It is empty for the root.
    pub name: &'s str,
    pub script: Script<'s>,
}

#[derive(Default)]
pub struct Script<'s> {
    pub modules: Vec<ModuleDeclaration<'s>>,
    pub uses: Vec<Use<'s>>,
    pub structs: Vec<Struct<'s>>,
    pub enums: Vec<Enum<'s>>,
    /// `extern struct`: number fields in a buffer that the host lends.
    pub extern_structs: Vec<Struct<'s>>,
    pub extern_types: Vec<ExternType<'s>>,
    pub aliases: Vec<Alias<'s>>,
    pub impls: Vec<Impl<'s>>,
    pub constants: Vec<Const<'s>>,
    pub externs: Vec<Signature<'s>>,
    pub functions: Vec<Function<'s>>,
    pub top_level: Vec<Statement<'s>>,
}

/// `mod name;`
pub struct ModuleDeclaration<'s> {
    pub name: Name<'s>,
    pub is_public: bool,
    #[expect(dead_code, reason = "only source tools need it")]
    pub span: Span,
}

/// One leaf of a `use` tree: `use a::{b, c as d, E::*};` has three.
pub struct Use<'s> {
    /// Never empty. `use a::{self}` has the path `a`.
    pub path: &'s [Name<'s>],
    /// The name that it declares: the last of `path`, or the one after `as`. `path::*` has none.
    pub name: Option<Name<'s>>,
    pub is_public: bool,
    pub span: Span,
}

pub struct Struct<'s> {
    pub name: Name<'s>,
    pub is_public: bool,
    pub type_parameters: &'s [Name<'s>],
    pub fields: &'s [(Name<'s>, Type<'s>)],
    pub span: Span,
}

pub struct Enum<'s> {
    pub name: Name<'s>,
    pub is_public: bool,
    pub type_parameters: &'s [Name<'s>],
    pub variants: &'s [Variant<'s>],
    /// As [`Const::mentions`], for all the discriminants.
    pub mentions: &'s [Path<'s>],
    pub span: Span,
}

pub struct Variant<'s> {
    pub name: Name<'s>,
    pub payload: Payload<'s>,
    pub discriminant: Option<Expr<'s>>,
    #[cfg_attr(not(feature = "editor"), expect(dead_code))]
    pub span: Span,
}

pub enum Payload<'s> {
    Unit,
    Tuple(&'s [Type<'s>]),
    Struct(&'s [(Name<'s>, Type<'s>)]),
}

/// `extern type Name;`
pub struct ExternType<'s> {
    pub name: Name<'s>,
    pub is_public: bool,
    #[expect(dead_code, reason = "only source tools need it")]
    pub span: Span,
}

/// `type Name<T> = U;`
pub struct Alias<'s> {
    pub name: Name<'s>,
    pub is_public: bool,
    pub type_parameters: &'s [Name<'s>],
    pub ty: Type<'s>,
    #[cfg_attr(not(feature = "editor"), expect(dead_code))]
    pub span: Span,
}

/// `impl<T> S<T> { fn f(&self) { .. } extern fn g(&self); }`
pub struct Impl<'s> {
    pub type_parameters: &'s [Name<'s>],
    pub target: Type<'s>,
    pub functions: &'s [Function<'s>],
    pub externs: &'s [Signature<'s>],
    #[expect(dead_code, reason = "only source tools need it")]
    pub span: Span,
}

pub struct Const<'s> {
    pub name: Name<'s>,
    pub is_public: bool,
    pub annotation: Option<Type<'s>>,
    pub value: Expr<'s>,
    /// Every [`ExprKind::Name`] and [`ExprKind::Path`] in `value`, so that constants can be sorted
    /// before they are evaluated.
    pub mentions: &'s [Path<'s>],
    pub span: Span,
}

pub struct Signature<'s> {
    pub name: Name<'s>,
    pub is_public: bool,
    pub type_parameters: &'s [Name<'s>],
    /// Only in an `impl` block. It is not among the `parameters`.
    pub receiver: Option<Receiver>,
    pub parameters: &'s [(Pattern<'s>, Type<'s>)],
    pub result: Option<Type<'s>>,
    pub span: Span,
}

/// `self`, `mut self`, `&self` or `&mut self`.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub is_reference: bool,
    pub mutable: bool,
    pub span: Span,
}

pub struct Function<'s> {
    pub signature: Signature<'s>,
    pub body: Block<'s>,
    /// Whether it has `#[test]`. The parser then allows no parameters or type parameters.
    pub is_test: bool,
}

#[derive(Clone, Copy)]
pub struct Type<'s> {
    pub kind: &'s TypeKind<'s>,
    pub span: Span,
}

pub enum TypeKind<'s> {
    Unit,
    /// `!`, only as a result type.
    Never,
    Named(Path<'s>),
    Optional(&'s Type<'s>),
    Array(&'s Type<'s>),
    Map(&'s Type<'s>, &'s Type<'s>),
    /// Never empty.
    Tuple(&'s [Type<'s>]),
    /// `fn(A, B) -> R`
    Function(&'s [Type<'s>], Option<Type<'s>>),
}

#[derive(Clone, Copy)]
pub struct Binding<'s> {
    pub name: Name<'s>,
    pub mutable: bool,
}

#[derive(Clone, Copy)]
pub struct Pattern<'s> {
    pub kind: &'s PatternKind<'s>,
    pub span: Span,
}

pub enum PatternKind<'s> {
    /// `_`
    Wildcard,
    /// `..`: only directly in `Tuple` or `TupleVariant`, and at most once in each.
    Rest,
    /// A lone name, which may also resolve to a constant or a unit variant such as `None`.
    Binding(Binding<'s>),
    /// `name @ pattern`
    At(Binding<'s>, Pattern<'s>),
    /// A number, its `Negate`, or a `Char`, `Str`, `Bytes`, `Bool` or `None`.
    Literal(Expr<'s>),
    /// A constant or a unit variant that is not a lone name.
    Path(Path<'s>),
    /// Each bound is a literal, a `Name` or a `Path`. At least one is present.
    Range {
        start: Option<Expr<'s>>,
        end: Option<Expr<'s>>,
        inclusive: bool,
    },
    /// Empty for `()`.
    Tuple(&'s [Pattern<'s>]),
    TupleVariant(Path<'s>, &'s [Pattern<'s>]),
    /// A struct or a struct variant. The shorthand `{ x }` is expanded to `{ x: x }`.
    Struct {
        path: Path<'s>,
        fields: &'s [(Name<'s>, Pattern<'s>)],
        has_rest: bool,
    },
    /// Two or more alternatives.
    Or(&'s [Pattern<'s>]),
}

pub struct Let<'s> {
    pub pattern: Pattern<'s>,
    /// Only at the top level.
    pub is_public: bool,
    pub annotation: Option<Type<'s>>,
    pub value: Expr<'s>,
    /// The block of `let ... else`.
    pub otherwise: Option<&'s Block<'s>>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Statement<'s> {
    Let(&'s Let<'s>),
    Const(&'s Const<'s>),
    /// An expression and a `;`, which drops its value.
    Discard(Expr<'s>),
    /// An expression with no `;`: one that ends in a block, or the last of its own block.
    Bare(Expr<'s>),
}

#[derive(Clone, Copy)]
pub struct Block<'s> {
    pub statements: &'s [Statement<'s>],
    pub span: Span,
}

pub type Expr<'s> = &'s ExprNode<'s>;

pub struct ExprNode<'s> {
    pub kind: ExprKind<'s>,
    /// Includes any parentheses around the expression, which have no node.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'s> {
    Int(IntLiteral),
    Float(FloatLiteral),
    Char(char),
    Bytes(&'s [u8]),
    Unit,
    /// A path that is not a lone name: `u32::MAX`, `Command::Stop`, `f::<int>`.
    Path(Path<'s>),
    Bool(bool),
    Str(&'s str),
    /// The keyword `none`.
    None,
    Format(&'s [Piece<'s>]),
    Name(Name<'s>),
    Negate(Expr<'s>),
    Not(Expr<'s>),
    Cast(Expr<'s>, Type<'s>),
    /// Operators of one precedence, applied from the left. Flat, so that length is not depth.
    Arith(Expr<'s>, &'s [Step<Expr<'s>>]),
    Compare(CompareOp, Expr<'s>, Expr<'s>),
    Logic(LogicOp, &'s [Expr<'s>]),
    Assign {
        place: Expr<'s>,
        op: Option<ArithOp>,
        value: Expr<'s>,
    },
    /// A call by path: of a function, a variable of function type or a tuple variant.
    Call(&'s Call<'s>),
    /// A call of any other expression: `(rule.action)(x)`, `handlers[i](x)`.
    CallValue(Expr<'s>, &'s [Expr<'s>]),
    Method(Expr<'s>, &'s MethodCall<'s>),
    Field(Expr<'s>, &'s Name<'s>),
    /// `tuple.0`, with the span of the index.
    TupleField(Expr<'s>, u32, Span),
    Index(Expr<'s>, Expr<'s>),
    /// `value?`
    Try(Expr<'s>),
    /// Never empty.
    Tuple(&'s [Expr<'s>]),
    Array(&'s [Expr<'s>]),
    Repeat {
        element: Expr<'s>,
        count: Expr<'s>,
    },
    Map(&'s [(Expr<'s>, Expr<'s>)]),
    Struct(&'s StructLiteral<'s>),
    Range {
        start: Expr<'s>,
        end: Expr<'s>,
        inclusive: bool,
    },
    Closure(&'s Closure<'s>),
    /// `{}` is parsed as this, and becomes a map where one is expected.
    Block(Block<'s>),
    If(&'s [(Expr<'s>, Block<'s>)], Option<&'s Block<'s>>),
    /// `let pattern = value`: only as the whole condition of an `if` or a `while`.
    Let(Pattern<'s>, Expr<'s>),
    Match(Expr<'s>, &'s [Arm<'s>]),
    Loop(&'s Loop<'s>),
    Break(Option<&'s Name<'s>>, Option<Expr<'s>>),
    Continue(Option<&'s Name<'s>>),
    Return(Option<Expr<'s>>),
}

/// The type that ends a number, as in `1u32`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suffix {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

#[derive(Clone, Copy)]
pub struct IntLiteral {
    pub magnitude: u64,
    pub is_decimal: bool,
    pub suffix: Option<Suffix>,
}

/// The value in both precisions, since rounding to `f64` and then to `f32` can differ.
#[derive(Clone, Copy)]
pub struct FloatLiteral {
    pub double: f64,
    pub single: f32,
    pub suffix: Option<Suffix>,
}

pub struct Call<'s> {
    pub path: Path<'s>,
    pub arguments: &'s [Expr<'s>],
}

pub struct MethodCall<'s> {
    pub name: Name<'s>,
    pub type_arguments: &'s [Type<'s>],
    pub arguments: &'s [Expr<'s>],
}

/// A struct or a struct variant: `S { a: 1, b, ..base }`.
pub struct StructLiteral<'s> {
    pub path: Path<'s>,
    pub fields: &'s [(Name<'s>, Expr<'s>)],
    pub base: Option<Expr<'s>>,
}

pub struct Closure<'s> {
    pub parameters: &'s [(Pattern<'s>, Option<Type<'s>>)],
    pub result: Option<Type<'s>>,
    pub body: Expr<'s>,
}

pub struct Arm<'s> {
    pub pattern: Pattern<'s>,
    pub guard: Option<Expr<'s>>,
    pub body: Expr<'s>,
}

pub struct Loop<'s> {
    pub label: Option<&'s Name<'s>>,
    pub header: LoopHeader<'s>,
    pub body: Block<'s>,
}

pub enum LoopHeader<'s> {
    Forever,
    While(Expr<'s>),
    For(Pattern<'s>, Expr<'s>),
}

/// An operator of a chain, and the expression to its right.
pub struct Step<E> {
    pub op: ArithOp,
    pub op_span: Span,
    pub operand: E,
}

pub enum Piece<'s> {
    Text(&'s str),
    Hole(Hole<'s>),
}

pub struct Hole<'s> {
    pub value: Expr<'s>,
    pub spec: FormatSpec,
    /// The `Name` in `{x:width$}`. Then `spec.width` is 0.
    pub width: Option<Expr<'s>>,
    /// The `Name` in `{x:.precision$}`. Then `spec.precision` is `None`.
    pub precision: Option<Expr<'s>>,
}

/// What follows the `:` in a hole, with the meanings that Rust gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FormatSpec {
    pub fill: Option<char>,
    pub align: Option<Align>,
    pub plus: bool,
    pub prefix: bool,
    pub zeros: bool,
    pub width: u16,
    pub precision: Option<u16>,
    pub radix: Option<Radix>,
    /// Never together with `radix`.
    pub notation: Option<Notation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Notation {
    /// `?`
    Debug,
    /// `e`
    LowerExponent,
    /// `E`
    UpperExponent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArithOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicOp {
    And,
    Or,
}
