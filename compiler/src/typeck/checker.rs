//! The type checker's state, and its dispatch over expressions.

use std::cell::OnceCell;
use std::mem;

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use super::body::BodyState;
use super::declarations::{
    AliasDeclaration, Context, Definition, FunctionDeclaration, GlobalState, Instance,
    TypeDeclaration,
};
use super::items::{Module, ModuleKind};
use super::printers::Printers;
use super::tree::{self, Expr, ExprKind, Variant};
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;

/// Why checking a statement stopped.
pub(super) enum Failure {
    Problem(Problem),
    /// A limit on the whole program is exceeded, so checking ends.
    Fatal(Problem),
    /// The cause has been reported, and a second message would be a cascading error.
    Reported,
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

pub(super) type Checked<T> = Result<T, Failure>;

/// By declaration index, then by type arguments.
type SpecialisationMap<'a, T> = HashMap<usize, HashMap<&'a [Type<'a>], T>>;

/// The specialisations of structs and enums.
#[derive(Default)]
pub(super) struct Nominals<'a> {
    pub interned: SpecialisationMap<'a, Type<'a>>,
    /// The variants of each specialisation of a generic declaration.
    pub variants: HashMap<Type<'a>, &'a [Variant<'a>]>,
    /// Those that are not partial, in the order of their indexes, with the location of a use.
    pub complete: Vec<(Type<'a>, Span)>,
    pub struct_count: usize,
}

/// The functions of the program, by index.
#[derive(Default)]
pub(super) struct Instances<'a> {
    /// `None` until the body is checked.
    pub functions: Vec<Option<tree::Function<'a>>>,
    pub indexes: SpecialisationMap<'a, usize>,
    /// The functions that stand for variants, externs and intrinsics as values.
    pub wrappers: HashMap<Wrapped<'a>, usize>,
    pub pending: Vec<Instance<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wrapped<'a> {
    Variant(Type<'a>, usize),
    Extern(usize),
    /// The receiver's type, and the method's name.
    Intrinsic(Type<'a>, &'a str),
}

/// The type of an `impl` block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner<'a> {
    /// A declaration, with type arguments that depend on the block's type parameters.
    Generic(usize),
    Concrete(Type<'a>),
}

/// Reads a syntax tree of lifetime `'s`, and builds a checked one of lifetime `'a`.
pub(super) struct Checker<'s, 'a> {
    pub arena: &'a Bump,
    pub syntax_arena: &'s Bump,
    /// The syntax tree of each library module, which is parsed on first use.
    pub library_scripts: &'s [OnceCell<ast::Script<'s>>],

    pub problems: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// The start of each problem and warning, since a body may be checked several times.
    pub reported: HashSet<(u32, String)>,
    /// The number of problems, with repetitions.
    pub failure_count: usize,
    pub is_aborted: bool,

    pub modules: Vec<Module<'s>>,
    /// By name, and whether the module is in the library.
    pub module_indexes: HashMap<(&'s str, bool), usize>,
    pub types: Vec<TypeDeclaration<'s, 'a>>,
    pub aliases: Vec<AliasDeclaration<'s, 'a>>,
    pub functions: Vec<FunctionDeclaration<'s, 'a>>,
    pub definitions: Vec<Definition<'s, 'a>>,
    pub global_states: Vec<GlobalState>,
    /// The index of each variant, by type declaration and name.
    pub variant_indexes: HashMap<(usize, &'s str), usize>,
    /// Why the variants of a declaration could not be resolved, so that no use tries again.
    pub type_problems: HashMap<usize, Problem>,
    /// The index of each field, by type declaration, variant and name.
    pub field_indexes: HashMap<(usize, usize, &'s str), usize>,
    /// The function declarations in `impl` blocks.
    pub associated_functions: HashMap<(Owner<'a>, &'s str), usize>,

    pub nominals: Nominals<'a>,
    pub instances: Instances<'a>,
    pub printers: Printers<'a>,
    pub externs: Vec<&'a tree::Signature<'a>>,
    pub extern_indexes: HashMap<&'a str, usize>,
    pub globals: Vec<tree::Global<'a>>,

    /// Bytes in the strings and arrays that constants have built or compared.
    pub constant_bytes: usize,
    /// Bytes of source in all the specialisations of generic declarations.
    pub specialised_bytes: usize,
    /// The steps that exhaustiveness checking may still take. Each pattern adds some.
    pub match_budget: usize,

    pub context: Context<'s, 'a>,
    pub body: BodyState<'s, 'a>,
    /// Present in an analysis for an editor.
    #[cfg(feature = "editor")]
    pub observer: Option<Box<super::observer::Observer<'s, 'a>>>,
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn new(
        library_scripts: &'s [OnceCell<ast::Script<'s>>],
        syntax_arena: &'s Bump,
        arena: &'a Bump,
    ) -> Self {
        Self {
            arena,
            syntax_arena,
            library_scripts,
            problems: Vec::new(),
            warnings: Vec::new(),
            reported: HashSet::default(),
            failure_count: 0,
            is_aborted: false,
            modules: Vec::new(),
            module_indexes: HashMap::default(),
            types: Vec::new(),
            aliases: Vec::new(),
            functions: Vec::new(),
            definitions: Vec::new(),
            global_states: Vec::new(),
            variant_indexes: HashMap::default(),
            type_problems: HashMap::default(),
            field_indexes: HashMap::default(),
            associated_functions: HashMap::default(),
            nominals: Nominals::default(),
            instances: Instances::default(),
            printers: Printers::default(),
            externs: Vec::new(),
            extern_indexes: HashMap::default(),
            globals: Vec::new(),
            constant_bytes: 0,
            specialised_bytes: 0,
            match_budget: limits::MATCH_STEPS,
            context: Context::default(),
            body: BodyState::default(),
            #[cfg(feature = "editor")]
            observer: None,
        }
    }

    pub(super) fn is_in_library(&self) -> bool {
        self.is_library(self.context.module)
    }

    pub(super) fn is_library(&self, module: usize) -> bool {
        self.modules[module].kind == ModuleKind::Library
    }

    /// Runs `check` in another declaration, from which the current body's names are not visible.
    pub(super) fn with_context<T>(
        &mut self,
        context: Context<'s, 'a>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = (mem::replace(&mut self.context, context), Box::new(mem::take(&mut self.body)));
        self.body.origin = outer.1.origin;
        let result = check(self);
        (self.context, self.body) = (outer.0, *outer.1);
        result
    }

    /// Checks each of `items`, up to the first that fails.
    #[inline]
    pub(super) fn each<I: IntoIterator, T>(
        &mut self,
        items: I,
        mut check: impl FnMut(&mut Self, I::Item) -> Checked<T>,
    ) -> Checked<&'a mut [T]> {
        let items = items.into_iter();
        let mut checked = self.new_list(items.size_hint().0);
        for item in items {
            checked.push(check(self, item)?);
        }
        Ok(checked.into_bump_slice_mut())
    }

    /// Records a failure and carries on, unless it is fatal or there have been too many.
    pub(super) fn recover<T>(&mut self, outcome: Checked<T>) -> Checked<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(failure) => self.record_failure(failure),
        }
        if self.is_aborted { Err(Failure::Reported) } else { Ok(None) }
    }

    /// As [`recover`](Self::recover), for a problem that leaves nothing unchecked.
    pub(super) fn report(&mut self, problem: Problem) -> Checked<()> {
        self.recover::<()>(Err(problem.into())).map(drop)
    }

    #[cold]
    fn record_failure(&mut self, failure: Failure) {
        self.is_aborted |= matches!(failure, Failure::Fatal(_));
        let (Failure::Problem(problem) | Failure::Fatal(problem)) = failure else { return };
        if self.is_muted() && !self.is_aborted {
            return;
        }
        let is_new = self.is_in_library() || self.mark_reported(&problem);
        if is_new {
            let problem = self.add_origin(problem);
            self.problems.push(problem);
        }
        // A suggestion takes time in proportion to the script, so repetitions count too.
        self.failure_count += 1;
        self.is_aborted |= self.failure_count >= limits::ERRORS && !self.mute();
    }

    /// Returns whether `problem` is new.
    pub(super) fn mark_reported(&mut self, problem: &Problem) -> bool {
        let start = problem.span().unwrap_or_default().start;
        self.reported.insert((start, problem.message().to_owned()))
    }

    /// Checks an expression that must have type `ty`.
    pub(super) fn expect(&mut self, expr: ast::Expr<'s>, ty: Type<'a>) -> Checked<Expr<'a>> {
        let checked = self.infer_partial(expr, Some(ty))?;
        self.coerce(checked, ty)
    }

    /// Checks an expression of any type, which must be known in full.
    pub(super) fn infer(
        &mut self,
        expr: ast::Expr<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        let checked = self.infer_partial(expr, hint)?;
        self.require_complete(checked)
    }

    /// Checks an expression whose type may have unknown parts, as those of `None` and `[]` do. The
    /// caller must [`coerce`](Self::coerce) it to a complete type. `hint` may be partial too.
    #[inline(always)]
    pub(super) fn infer_partial(
        &mut self,
        expr: ast::Expr<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        #[cfg(feature = "editor")]
        if self.is_observed() {
            return self.infer_observed(expr, hint);
        }
        self.infer_by_kind(expr, hint)
    }

    pub(super) fn infer_by_kind(
        &mut self,
        expr: ast::Expr<'s>,
        hint: Option<Type<'a>>,
    ) -> Checked<Expr<'a>> {
        use ast::ExprKind as A;
        let span = expr.span;
        let hint = hint.filter(|ty| !matches!(ty, Type::Unknown));
        match expr.kind {
            A::Int(literal) => self.check_int_literal(literal, false, hint, span),
            A::Float(literal) => self.check_float_literal(literal, hint, span),
            A::Bool(value) => Ok(self.literal(Value::Bool(value), Type::Bool, span)),
            A::Char(value) => Ok(self.literal(Value::Int(value as i64), Type::Char, span)),
            A::Bytes(bytes) => Ok(self.build_byte_string(bytes, span)),
            A::Unit => Ok(self.node(ExprKind::Unit, Type::Unit, span)),
            A::Str(text) => Ok(self.text_literal(text, span)),
            A::None => self.check_none(hint, span),
            A::Name(name) => self.check_name(name, hint, span),
            A::Path(path) => self.check_path(path, hint, span),
            A::Format(pieces) => self.format_string(pieces, span),
            A::Negate(operand) => self.negate(operand, hint, span),
            A::Not(operand) => self.not(operand, hint, span),
            A::Cast(operand, ty) => self.cast(operand, ty, span),
            A::Arith(first, steps) => self.arithmetic(first, steps, hint, span),
            A::Compare(op, left, right) => self.comparison(op, left, right, span),
            A::Logic(op, operands) => self.logic(op, operands, span),
            A::Assign { place, op, value } => self.check_assignment(place, op, value, span),
            A::Call(call) => self.check_call(call, hint, span),
            A::CallValue(callee, arguments) => self.check_value_call(callee, arguments, span),
            A::Method(receiver, call) => self.check_method_call(receiver, call, hint, span),
            A::Field(subject, &name) => self.check_field(subject, name, span),
            A::TupleField(subject, index, at) => self.check_tuple_field(subject, (index, at), span),
            A::Index(subject, index) => self.index(subject, index, span),
            A::Try(operand) => self.check_try(operand, hint, span),
            A::Tuple(elements) => self.check_tuple(elements, hint, span),
            A::Array(elements) => self.array(elements, hint, span),
            A::Repeat { element, count } => self.repeat(element, count, hint, span),
            A::Map(entries) => self.map(entries, hint, span),
            A::Struct(literal) => self.check_struct_literal(literal, hint, span),
            A::Range { .. } => Err(report_misplaced_range(span)),
            A::Closure(closure) => self.check_closure(closure, hint, span),
            A::Block(block) => match hint {
                Some(Type::Map(_)) if block.statements.is_empty() => self.map(&[], hint, span),
                _ => self.check_block(&block, hint),
            },
            A::If(arms, otherwise) => self.check_if(arms, otherwise, hint, span),
            A::Let(pattern, value) => self.check_let_condition(pattern, value, span),
            A::Match(scrutinee, arms) => self.check_match(scrutinee, arms, hint, span),
            A::Loop(repetition) => self.check_loop(repetition, hint, span),
            A::Break(label, value) => self.check_break(label, value, span),
            A::Continue(label) => self.check_continue(label, span),
            A::Return(value) => self.check_return(value, span),
        }
    }
}

fn report_misplaced_range(span: Span) -> Failure {
    Problem::new(span, "a range belongs after the `in` of a `for`")
        .help("for a part of a string or an array, use `.slice(start, end)`")
        .into()
}
