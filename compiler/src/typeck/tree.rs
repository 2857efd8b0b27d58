//! The checked tree: every name resolved, every expression typed. It lies in an arena of its own,
//! so that the syntax tree can be freed first.
//!
//! The tree is monomorphic and has no modules. Methods are calls, `?` is a `Match`, and `..base`,
//! patterns in parameters and loops, and most `for` adapters are expanded into the nodes below.

use std::collections::BTreeSet;

use super::methods::Method;
use super::types::Type;
use super::value::Value;
use crate::source::Span;
use crate::syntax::ast::{ArithOp, CompareOp, FormatSpec, LogicOp, Name, Step};

/// The variant indexes of `Option`.
pub const NONE: usize = 0;
pub const SOME: usize = 1;
/// The variant indexes of `Result`.
pub const OK: usize = 0;
pub const ERR: usize = 1;

/// The name of every closure in a backtrace.
pub const CLOSURE_NAME: &str = "{closure}";

pub struct Program<'a> {
    /// One for each specialisation, by [`Nominal::index`](super::types::Nominal::index).
    pub structs: Vec<Struct<'a>>,
    /// Likewise. `Option<T>` and `Result<T, E>` are among them.
    pub enums: Vec<Enum<'a>>,
    /// In the order of their `let`s.
    pub globals: Vec<Global<'a>>,
    pub externs: Vec<&'a Signature<'a>>,
    pub functions: Vec<Function<'a>>,
    /// The statements of every module, each module before those that name it.
    pub top_level: Body<'a>,
    pub inheritance: Inheritance<'a>,
}

/// What an entry of a session shares with the entries that ran before it. A script has none.
#[derive(Default)]
pub struct Inheritance<'a> {
    /// How many globals earlier entries declared. They have their values before the top level runs.
    pub global_count: usize,
    /// Those of them whose `let` never ran.
    pub undefined_globals: BTreeSet<usize>,
    /// The function and the type of every [`ExprKind::Closure`], oldest first. Numbering them in
    /// this order keeps the function values of earlier images valid.
    pub function_values: Vec<(usize, Type<'a>)>,
}

pub struct Struct<'a> {
    pub ty: Type<'a>,
    pub kind: StructKind,
    pub fields: &'a [(Name<'a>, Type<'a>)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructKind {
    Script,
    /// An `extern type`, which has no fields and no literal.
    Host,
    /// An `extern struct`: numbers in a buffer that the host lends. It has no literal.
    Context,
}

pub struct Enum<'a> {
    pub ty: Type<'a>,
    /// At least one.
    pub variants: &'a [Variant<'a>],
}

#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub name: Name<'a>,
    /// The fields of a tuple variant have empty names.
    pub fields: &'a [(Name<'a>, Type<'a>)],
    /// The result of `as int`. It is the variant's index unless the enum is unit-only.
    pub discriminant: i64,
}

pub struct Global<'a> {
    /// `module::name` outside the root module.
    pub name: Name<'a>,
    pub ty: Type<'a>,
    pub mutable: bool,
    /// Whether the root module declares it.
    pub is_exported: bool,
}

/// The flags describe the variable, so they agree between a closure and the body that it captures
/// from. Only a variable that has both needs a shared cell; any other can be copied.
#[derive(Clone, Copy)]
pub struct Local<'a> {
    /// The name in its declaration. A temporary has none.
    pub name_span: Option<Span>,
    pub ty: Type<'a>,
    /// Whether an `Assign` anywhere targets the variable, or a tuple field of it.
    pub mutable: bool,
    pub is_captured: bool,
}

pub struct Signature<'a> {
    /// As a backtrace shows it: `parse`, `Pid::update`, `crc::compute`. Only the names of exported
    /// functions are unique.
    pub name: Name<'a>,
    pub parameters: &'a [Type<'a>],
    pub result: Type<'a>,
}

pub struct Function<'a> {
    pub signature: &'a Signature<'a>,
    pub kind: FunctionKind,
    /// Whether it is a closure expression, and not a named function.
    pub is_closure: bool,
    /// For a closure, its own locals that stand for the variables in [`ExprKind::Closure`].
    pub captures: &'a [usize],
    pub body: Body<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// A free, non-generic function of the root module, which the host may call by name.
    Exported,
    /// A `#[test]` function, with no parameters.
    Test,
    /// Any other function or closure of the script. It is needed only if it is reachable.
    Internal,
    /// A function or closure of the library. Its spans are not in the script's sources.
    Library,
}

#[derive(Clone, Copy)]
pub struct Body<'a> {
    /// The parameters come first.
    pub locals: &'a [Local<'a>],
    pub expr: Expr<'a>,
}

pub type Expr<'a> = &'a ExprNode<'a>;

pub struct ExprNode<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Type<'a>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    Value(Value<'a>),
    /// `()`.
    Unit,
    Local(usize),
    Global(usize),
    Negate(Expr<'a>),
    Not(Expr<'a>),
    /// Between scalars, or from a unit-only enum to `int`, which gives its discriminant.
    Cast(Expr<'a>),
    /// From `Option<S>` to the struct `S`. It traps with "use of none".
    Unwrap(Expr<'a>),
    Arith(Expr<'a>, &'a [Step<Expr<'a>>]),
    /// Both operands have one type: any for `==` and `!=`, else one that [`Type::is_ordered`].
    Compare(CompareOp, Expr<'a>, Expr<'a>),
    Logic(LogicOp, &'a [Expr<'a>]),
    /// A format string, or strings with `+` between them.
    Join(&'a [(Expr<'a>, FormatSpec)]),
    /// Each execution creates a new variable, which matters to closures.
    Let(usize, Expr<'a>),
    LetGlobal(usize, Expr<'a>),
    /// A `let` whose pattern always matches.
    LetPattern(Pattern<'a>, Expr<'a>),
    /// `place` is a `Local`, `Global`, `Field` or `Index`, or a `TupleField` of a place.
    Assign {
        place: Expr<'a>,
        op: Option<ArithOp>,
        value: Expr<'a>,
    },
    Call(usize, &'a [Expr<'a>]),
    CallExtern(usize, &'a [Expr<'a>]),
    /// Calls a value of function type, which is evaluated before the arguments.
    CallValue(Expr<'a>, &'a [Expr<'a>]),
    /// A function as a value, with the locals of this body that it captures, in the order of
    /// [`Function::captures`]. A function's name is a closure with no captures.
    Closure(usize, &'a [usize]),
    /// The receiver is the first argument. The span is that of the method's name.
    Method(Method, Span, &'a [Expr<'a>]),
    /// The subject is a struct. For an `S?`, it is an `Unwrap`.
    Field(Expr<'a>, usize),
    TupleField(Expr<'a>, usize),
    Index(Expr<'a>, Expr<'a>),
    Array(&'a [Expr<'a>]),
    Repeat {
        element: Expr<'a>,
        count: Expr<'a>,
    },
    Map(&'a [(Expr<'a>, Expr<'a>)]),
    /// All fields in the order of evaluation, each with its index in the declaration.
    Struct(&'a [(usize, Expr<'a>)]),
    /// At least one element.
    Tuple(&'a [Expr<'a>]),
    /// The variant's index, and all its fields in the order of their declaration.
    Variant(usize, &'a [Expr<'a>]),
    Block(&'a [Expr<'a>], Option<Expr<'a>>),
    If(&'a [(Expr<'a>, Expr<'a>)], Option<Expr<'a>>),
    /// A `bool`: whether the value matches. If so, the pattern's variables are bound. It is the
    /// whole condition of an `If` arm or a `While`; `let ... else` is `if !Matches { diverge }`.
    Matches(Expr<'a>, Pattern<'a>),
    /// The arms with no guard are exhaustive. A guard may assign to the scrutinee or to a field of
    /// it, so a value that has been tested must not be read again.
    Match(Expr<'a>, &'a [Arm<'a>]),
    Loop(&'a LoopHeader<'a>, Expr<'a>),
    /// Leaves the loop that has this many others around it in the same body.
    Break(usize, Option<Expr<'a>>),
    Continue(usize),
    Return(Option<Expr<'a>>),
}

/// `local` is a new variable in each iteration.
pub enum LoopHeader<'a> {
    Forever,
    While(Expr<'a>),
    /// The values start at one end, the upper one if `reversed`, and are `step` apart. `step` is a
    /// positive `int`, evaluated once, after the ends. Stepping past the other end never overflows.
    Range {
        local: usize,
        start: Expr<'a>,
        end: Expr<'a>,
        inclusive: bool,
        reversed: bool,
        step: Option<Expr<'a>>,
    },
    Each {
        local: usize,
        sequence: Expr<'a>,
    },
}

#[derive(Clone, Copy)]
pub struct Arm<'a> {
    pub pattern: Pattern<'a>,
    pub guard: Option<Expr<'a>>,
    pub body: Expr<'a>,
}

pub type Pattern<'a> = &'a PatternNode<'a>;

pub struct PatternNode<'a> {
    pub kind: PatternKind<'a>,
    /// The type of the value that it tests.
    pub ty: Type<'a>,
    pub span: Span,
}

/// A list of fields has a pattern for every field, in the order of their declaration.
#[derive(Clone, Copy)]
pub enum PatternKind<'a> {
    Wildcard,
    /// `name @ pattern`. For a plain name, the pattern is a `Wildcard`.
    Bind(usize, Pattern<'a>),
    /// A number other than NaN, a `bool`, a `char`, a `str` or a byte string, tested with `==`.
    Value(Value<'a>),
    /// Numbers or `char`s, with both ends included. The range is not empty.
    Range(&'a [Value<'a>; 2]),
    Tuple(&'a [Pattern<'a>]),
    Struct(&'a [Pattern<'a>]),
    Variant(usize, &'a [Pattern<'a>]),
    /// Every alternative binds the same locals.
    Or(&'a [Pattern<'a>]),
}

impl<'a> PatternNode<'a> {
    pub fn children(&self) -> &[Pattern<'a>] {
        use PatternKind as P;
        match &self.kind {
            P::Wildcard | P::Value(_) | P::Range(_) => &[],
            P::Bind(_, inner) => std::slice::from_ref(inner),
            P::Tuple(all) | P::Struct(all) | P::Variant(_, all) | P::Or(all) => all,
        }
    }
}

impl<'a> ExprNode<'a> {
    /// Visits the operands. The body of a closure is not one.
    #[inline]
    pub fn for_each_child(&self, mut visit: impl FnMut(Expr<'a>)) {
        use ExprKind as K;
        match self.kind {
            K::Value(_) | K::Unit | K::Local(_) | K::Global(_) => {}
            K::Closure(..) | K::Continue(_) => {}
            K::Negate(a) | K::Not(a) | K::Cast(a) | K::Unwrap(a) => visit(a),
            K::Field(a, _) | K::TupleField(a, _) | K::Matches(a, _) => visit(a),
            K::Let(_, a) | K::LetGlobal(_, a) | K::LetPattern(_, a) => visit(a),
            K::Compare(_, a, b)
            | K::Index(a, b)
            | K::Assign { value: a, place: b, .. }
            | K::Repeat { count: a, element: b } => _ = [a, b].map(visit),
            K::Loop(header, body) => match *header {
                LoopHeader::Forever => visit(body),
                LoopHeader::While(a) | LoopHeader::Each { sequence: a, .. } => {
                    _ = [a, body].map(visit)
                }
                LoopHeader::Range { start, end, step, .. } => {
                    [start, end].into_iter().chain(step).chain([body]).for_each(visit);
                }
            },
            K::Arith(first, steps) => {
                visit(first);
                steps.iter().for_each(|step| visit(step.operand));
            }
            K::Logic(_, all)
            | K::Array(all)
            | K::Tuple(all)
            | K::Variant(_, all)
            | K::Call(_, all)
            | K::CallExtern(_, all)
            | K::Method(_, _, all) => {
                all.iter().copied().for_each(visit);
            }
            K::CallValue(callee, arguments) => {
                visit(callee);
                arguments.iter().copied().for_each(visit);
            }
            K::Join(pieces) => pieces.iter().for_each(|(piece, _)| visit(piece)),
            K::Struct(fields) => fields.iter().for_each(|(_, value)| visit(value)),
            K::Map(entries) => entries.iter().for_each(|&(k, v)| _ = [k, v].map(&mut visit)),
            K::Block(statements, tail) => {
                statements.iter().copied().for_each(&mut visit);
                tail.into_iter().for_each(visit);
            }
            K::If(arms, last) => {
                arms.iter().for_each(|&(test, body)| _ = [test, body].map(&mut visit));
                last.into_iter().for_each(visit);
            }
            K::Match(scrutinee, arms) => {
                visit(scrutinee);
                arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body])).for_each(visit);
            }
            K::Break(_, value) | K::Return(value) => value.into_iter().for_each(visit),
        }
    }
}
