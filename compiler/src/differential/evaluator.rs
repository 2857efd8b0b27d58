//! A tree-walking evaluator: the reference semantics of a checked tree.

use std::rc::Rc;

use bumpalo::Bump;
use hakmem_core::bytecode::PanicKind;
use hakmem_core::vm::TrapKind;

use super::comparison::compare;
use super::intrinsics::reinterpret;
use super::methods::{apply_method, check_element, format_value, format_with_variables};
use super::object::{Datum, Variable, boolean, int, object};
use crate::source::{Source, Span};
use crate::syntax::ast::{ArithOp, CompareOp, FormatSpec, LogicOp};
use crate::typeck::methods::Method;
use crate::typeck::tree::{
    Body, Expr, ExprKind, FunctionKind, LoopHeader, Pattern, PatternKind, Program,
};
use crate::typeck::types::Type;
use crate::typeck::value::{ArithError, Value};

/// The observable behaviour of a run.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub output: Vec<String>,
    /// The kind, and the line of each frame from the innermost.
    pub trap: Option<(TrapKind, Vec<u32>)>,
    /// The final value of the root module's first global.
    pub global: Option<i64>,
}

/// As many frames as every backtrace has room for.
pub const FRAMES: usize = 8;

/// Generated functions may recurse without bound.
const MAX_CALL_DEPTH: usize = 100;

enum Exit<'a> {
    Break(usize, Datum<'a>),
    Continue(usize),
    Return(Datum<'a>),
    Trap(TrapKind, Vec<u32>),
    TooLong,
}

type Flow<'a, T = Datum<'a>> = Result<T, Exit<'a>>;

fn to_trap_kind(error: ArithError) -> TrapKind {
    match error {
        ArithError::Overflow => TrapKind::Overflow,
        ArithError::DivisionByZero => TrapKind::DivisionByZero,
        ArithError::ShiftCount => TrapKind::ShiftCount,
    }
}

fn apply_operator<'a>(
    arena: &'a Bump,
    op: ArithOp,
    ty: Type,
    [left, right]: [&Datum<'a>; 2],
) -> Result<Datum<'a>, TrapKind> {
    Ok(Datum::Plain(match left.as_value() {
        Value::Str(text) => Value::Str(arena.alloc_str(&format!("{text}{}", right.text()))),
        left => left.apply(op, right.as_value(), ty).map_err(to_trap_kind)?,
    }))
}

struct Evaluator<'a> {
    program: &'a Program<'a>,
    arena: &'a Bump,
    source: &'a Source<'a>,
    globals: Vec<Datum<'a>>,
    locals: Vec<Variable<'a>>,
    /// Whether the running function is the library's, whose frames a backtrace omits.
    is_in_library: bool,
    open_loops: usize,
    call_depth: usize,
    output: Vec<String>,
    steps_left: usize,
}

pub fn run(program: &Program, source: &Source, arena: &Bump) -> Option<Outcome> {
    let (globals, locals, output) = Default::default();
    let mut run = Evaluator {
        program,
        arena,
        source,
        globals,
        locals,
        is_in_library: false,
        open_loops: 0,
        call_depth: 0,
        output,
        steps_left: 100_000,
    };
    let trap = match run.body(&program.top_level, create_variables(&program.top_level, Vec::new()))
    {
        Ok(_) => None,
        Err(Exit::Trap(kind, lines)) => Some((kind, lines.into_iter().take(FRAMES).collect())),
        Err(_) => return None,
    };
    let index = program.globals.iter().position(|global| global.is_exported);
    let global = index.and_then(|index| run.globals.get(index)).map(Datum::int);
    Some(Outcome { output: run.output, trap, global })
}

fn create_variables<'a>(body: &Body, mut arguments: Vec<Datum<'a>>) -> Vec<Variable<'a>> {
    arguments.resize(body.locals.len(), Datum::Nothing);
    arguments.into_iter().map(|value| Rc::new(value.into())).collect()
}

impl<'a> Evaluator<'a> {
    fn call(
        &mut self,
        callee: usize,
        captures: &[Variable<'a>],
        arguments: &[Expr<'a>],
        span: Span,
    ) -> Flow<'a> {
        let function = &self.program.functions[callee];
        let mut locals = create_variables(&function.body, self.all(arguments)?);
        function.captures.iter().zip(captures).for_each(|(&local, it)| locals[local] = it.clone());
        let was_in_library =
            std::mem::replace(&mut self.is_in_library, function.kind == FunctionKind::Library);
        let mut outcome = self.body(&function.body, locals);
        self.is_in_library = was_in_library;
        if let Err(Exit::Trap(_, lines)) = &mut outcome {
            lines.extend(self.find_line(span));
        }
        outcome
    }

    fn find_line(&self, span: Span) -> Option<u32> {
        (!self.is_in_library).then(|| self.source.line(span))
    }

    fn define(&mut self, local: usize, value: Datum<'a>) {
        self.locals[local] = Rc::new(value.into());
    }

    /// Returns whether `value` matches `pattern`, and defines the variables of the pattern if so.
    fn bind(&mut self, pattern: Pattern<'a>, value: &Datum<'a>) -> bool {
        let holds = |op, constant| {
            compare(
                op,
                pattern.ty,
                self.program,
                [value, &Datum::from_constant(constant, pattern.ty)],
            ) == Some(true)
        };
        let members = match (pattern.kind, value) {
            (PatternKind::Wildcard, _) => return true,
            (PatternKind::Value(constant), _) => return holds(CompareOp::Eq, constant),
            (PatternKind::Range(&[min, max]), _) => {
                return holds(CompareOp::Ge, min) && holds(CompareOp::Le, max);
            }
            (PatternKind::Or(alternatives), _) => {
                return alternatives.iter().any(|it| self.bind(it, value));
            }
            (PatternKind::Variant(expected, _), &Datum::Compound(actual, _))
                if actual != expected =>
            {
                return false;
            }
            (PatternKind::Bind(local, _), _) => {
                self.define(local, value.clone());
                vec![value.clone()]
            }
            (PatternKind::Struct(_), _) => value.items().unwrap().borrow().clone(),
            (PatternKind::Tuple(_) | PatternKind::Variant(..), _) => value.get_members().to_vec(),
        };
        pattern.children().iter().zip(&members).all(|(pattern, member)| self.bind(pattern, member))
    }

    fn body(&mut self, body: &Body<'a>, locals: Vec<Variable<'a>>) -> Flow<'a> {
        if self.call_depth == MAX_CALL_DEPTH {
            return Err(Exit::TooLong);
        }
        self.call_depth += 1;
        let caller =
            (std::mem::replace(&mut self.locals, locals), std::mem::take(&mut self.open_loops));
        let outcome = self.eval(body.expr);
        (self.locals, self.open_loops) = caller;
        self.call_depth -= 1;
        if let Err(Exit::Return(value)) = outcome { Ok(value) } else { outcome }
    }

    fn at<T>(&self, span: Span, outcome: Result<T, TrapKind>) -> Flow<'a, T> {
        outcome.map_err(|kind| Exit::Trap(kind, Vec::from_iter(self.find_line(span))))
    }

    fn all(&mut self, exprs: &[Expr<'a>]) -> Flow<'a, Vec<Datum<'a>>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn optional(&mut self, expr: Option<Expr<'a>>) -> Flow<'a> {
        expr.map_or(Ok(Datum::Nothing), |expr| self.eval(expr))
    }

    fn eval(&mut self, expr: Expr<'a>) -> Flow<'a> {
        let value = self.eval_unmetered(expr)?;
        let cost = if let Datum::Plain(Value::Str(text)) = &value { text.len() / 8 } else { 0 };
        self.steps_left = self.steps_left.checked_sub(1 + cost).ok_or(Exit::TooLong)?;
        Ok(value)
    }

    fn eval_unmetered(&mut self, expr: Expr<'a>) -> Flow<'a> {
        use ExprKind as K;
        Ok(match expr.kind {
            K::Value(value) => Datum::from_constant(value, expr.ty),
            K::Unit => Datum::Nothing,
            K::Tuple(elements) => Datum::Compound(0, self.all(elements)?.into()),
            K::Variant(variant, fields) => Datum::Compound(variant, self.all(fields)?.into()),
            K::TupleField(tuple, index) => self.eval(tuple)?.get_members()[index].clone(),
            K::Closure(function, captured) => Datum::Closure(
                function,
                captured.iter().map(|&it| self.locals[it].clone()).collect(),
            ),
            K::LetPattern(pattern, value) | K::Matches(value, pattern) => {
                let value = self.eval(value)?;
                boolean(self.bind(pattern, &value))
            }
            K::Match(scrutinee, arms) => {
                let value = self.eval(scrutinee)?;
                for arm in arms {
                    if self.bind(arm.pattern, &value)
                        && arm.guard.map_or(Ok(boolean(true)), |it| self.eval(it))?.int() != 0
                    {
                        return self.eval(arm.body);
                    }
                }
                self.at(expr.span, Err(TrapKind::Assertion))?
            }
            K::Local(_) | K::Global(_) | K::Field(..) | K::Index(..) => {
                self.access(expr, false, &mut |place| Ok(place.clone()))?
            }
            K::Negate(operand) => {
                let result = self.eval(operand)?.as_value().negate(expr.ty);
                Datum::Plain(self.at(expr.span, result.map_err(to_trap_kind))?)
            }
            K::Not(operand) => Datum::Plain(self.eval(operand)?.as_value().invert(expr.ty)),
            K::Cast(operand) if let Type::Enum(nominal) = operand.ty => {
                let variant = self.eval(operand)?.int() as usize;
                int(self.program.enums[nominal.index].variants[variant].discriminant)
            }
            K::Cast(operand) => Datum::Plain(self.eval(operand)?.as_value().cast(expr.ty)),
            K::Unwrap(operand) => {
                let value = self.eval(operand)?;
                self.at(expr.span, value.get_members().first().cloned().ok_or(TrapKind::None))?
            }
            K::Arith(first, steps) => steps.iter().try_fold(self.eval(first)?, |left, step| {
                let right = self.eval(step.operand)?;
                self.at(step.op_span, apply_operator(self.arena, step.op, expr.ty, [&left, &right]))
            })?,
            K::Compare(op, left, right) => {
                let operands = [self.eval(left)?, self.eval(right)?];
                boolean(
                    compare(op, left.ty, self.program, operands.each_ref()).ok_or(Exit::TooLong)?,
                )
            }
            K::Logic(op, operands) => {
                let decisive = op == LogicOp::Or;
                for operand in operands {
                    if self.eval(operand)?.int() == decisive.into() {
                        return Ok(boolean(decisive));
                    }
                }
                boolean(!decisive)
            }
            K::Join(pieces) => {
                let texts = pieces
                    .iter()
                    .map(|&(piece, spec)| Ok(format_value(&self.eval(piece)?, piece.ty, spec)));
                let text = texts.collect::<Flow<String>>()?;
                Datum::Plain(Value::Str(self.arena.alloc_str(&text)))
            }
            K::Let(local, value) => {
                self.eval(value).inspect(|value| self.define(local, value.clone()))?
            }
            K::LetGlobal(_, value) => self.eval(value).inspect(|v| self.globals.push(v.clone()))?,
            K::Assign { place, op, value } => {
                let (value, arena, ty) = (self.eval(value)?, self.arena, place.ty);
                let container = if let K::Index(it, _) = place.kind { it.ty } else { Type::Unit };
                self.access(place, op.is_none(), &mut |place| {
                    let value = op.map_or(Ok(value.clone()), |op| {
                        apply_operator(arena, op, ty, [place, &value])
                    })?;
                    *place = check_element(container, value)?;
                    Ok(place.clone())
                })?
            }
            K::Call(callee, arguments) => self.call(callee, &[], arguments, expr.span)?,
            K::CallValue(callee, arguments) => {
                let Datum::Closure(callee, captures) = self.eval(callee)? else {
                    unreachable!("not a function")
                };
                self.call(callee, &captures, arguments, expr.span)?
            }
            K::Method(Method::Trap(kind), name, _) => self.at(
                name,
                Err(if kind == PanicKind::None { TrapKind::None } else { TrapKind::Range }),
            )?,
            K::Method(Method::Assert, name, &[condition, message]) => {
                if self.eval(condition)?.as_value() == Value::Bool(false) {
                    self.eval(message)?;
                    return self.at(name, Err(TrapKind::Assertion));
                }
                Datum::Nothing
            }
            K::Method(Method::Format, name, &[hole, width, precision]) => {
                let K::Join(&[(value, spec)]) = hole.kind else { unreachable!("one hole") };
                let operands = self.all(&[value, width, precision])?;
                let text = self.at(name, format_with_variables(&operands, value.ty, spec))?;
                Datum::Plain(Value::Str(self.arena.alloc_str(&text)))
            }
            K::Method(method, name, arguments) => {
                let values = self.all(arguments)?;
                match (method, &values[0]) {
                    (Method::Print, value) => {
                        self.output.push(format_value(
                            value,
                            arguments[0].ty,
                            FormatSpec::default(),
                        ));
                        Datum::Nothing
                    }
                    (Method::Contains, array) if let Type::Array(&element) = arguments[0].ty => {
                        let items = array.items().unwrap().borrow();
                        let mut outcomes = items.iter().map(|it| {
                            compare(CompareOp::Eq, element, self.program, [it, &values[1]])
                        });
                        boolean(
                            outcomes
                                .find(|&it| it != Some(false))
                                .unwrap_or(Some(false))
                                .ok_or(Exit::TooLong)?,
                        )
                    }
                    (Method::Panic, _) => self.at(name, Err(TrapKind::Panic))?,
                    (Method::Reinterpret, value) => reinterpret(value, expr.ty),
                    (Method::Reserve, _) if values[1].int() > 10_000 => return Err(Exit::TooLong),
                    (Method::Extend, array) if array.items().unwrap().borrow().len() > 10_000 => {
                        return Err(Exit::TooLong);
                    }
                    (Method::NewBytes, len) if len.int() > 10_000 => return Err(Exit::TooLong),
                    _ => {
                        self.at(name, apply_method(self.arena, method, arguments[0].ty, &values))?
                    }
                }
            }
            K::Array(elements) => object(self.all(elements)?),
            K::Repeat { element, count } => {
                let count = usize::try_from(self.eval(count)?.int()).or(Err(TrapKind::Range));
                object(
                    (0..self.at(expr.span, count)?)
                        .map(|_| self.eval(element))
                        .collect::<Flow<_>>()?,
                )
            }
            K::Map(entries) => {
                let map = object(Vec::new());
                for (key, value) in entries {
                    let (key, value) = (self.eval(key)?, self.eval(value)?);
                    let index = map.find_or_insert_entry(&key);
                    map.items().unwrap().borrow_mut()[index] = value;
                }
                map
            }
            K::Struct(given) => {
                let mut fields = vec![Datum::Nothing; given.len()];
                for (field, value) in given {
                    fields[*field] = self.eval(value)?;
                }
                object(fields)
            }
            K::Block(statements, tail) => self.all(statements).and_then(|_| self.optional(tail))?,
            K::If(arms, otherwise) => {
                for (condition, body) in arms {
                    if self.eval(condition)?.int() != 0 {
                        return self.eval(body);
                    }
                }
                self.optional(otherwise)?
            }
            K::Loop(header, body) => self.eval_loop(header, body)?,
            K::Break(depth, value) => return Err(Exit::Break(depth, self.optional(value)?)),
            K::Continue(depth) => return Err(Exit::Continue(depth)),
            K::Return(value) => return Err(Exit::Return(self.optional(value)?)),
            K::CallExtern(..) => unreachable!("not generated"),
        })
    }

    fn access(
        &mut self,
        place: Expr<'a>,
        inserts: bool,
        visit: &mut dyn FnMut(&mut Datum<'a>) -> Result<Datum<'a>, TrapKind>,
    ) -> Flow<'a> {
        let outcome = match place.kind {
            ExprKind::Local(local) => visit(&mut self.locals[local].borrow_mut()),
            ExprKind::TupleField(tuple, index) => {
                return self.access(tuple, false, &mut |tuple| {
                    let Datum::Compound(_, elements) = tuple else { unreachable!("not a tuple") };
                    visit(&mut Rc::make_mut(elements)[index])
                });
            }
            ExprKind::Global(global) => {
                self.globals.get_mut(global).ok_or(TrapKind::UndefinedGlobal).and_then(visit)
            }
            ExprKind::Field(subject, field) => {
                self.eval(subject)?.items().and_then(|items| visit(&mut items.borrow_mut()[field]))
            }
            ExprKind::Index(container, index) => {
                let (subject, index) = (self.eval(container)?, self.eval(index)?);
                if let Datum::Plain(Value::Str(text)) = subject {
                    let byte = text.as_bytes().get(index.int() as usize).ok_or(TrapKind::Index);
                    return self.at(place.span, byte.map(|&byte| int(byte.into())));
                }
                if inserts && let Datum::ReadOnly(_) = subject {
                    return self.at(place.span, Err(TrapKind::ReadOnly));
                }
                let items = subject.items().unwrap();
                let at = if let Type::Map(..) = container.ty {
                    let inserted = inserts.then(|| subject.find_or_insert_entry(&index));
                    inserted.or_else(|| subject.find_entry(&index)).ok_or(TrapKind::MissingKey)
                } else {
                    Ok(index.int() as usize)
                };
                at.and_then(|at| visit(items.borrow_mut().get_mut(at).ok_or(TrapKind::Index)?))
            }
            _ => unreachable!(),
        };
        self.at(place.span, outcome)
    }

    fn eval_loop(&mut self, header: &LoopHeader<'a>, body: Expr<'a>) -> Flow<'a> {
        let (mut sequence, mut variable) = (Datum::Nothing, None);
        match header {
            LoopHeader::Range { local, start, end, inclusive, reversed, step } => {
                let (ty, start) = (start.ty, self.eval(start)?.as_value().to_integer());
                let range = start..self.eval(end)?.as_value().to_integer() + i128::from(*inclusive);
                let step = step.map_or(Ok(int(1)), |step| self.eval(step))?.int();
                if (range.end - range.start) / i128::from(step) > 1000 {
                    return Err(Exit::TooLong);
                }
                let (first, step) = if *reversed { (range.end - 1, -step) } else { (start, step) };
                let numbers =
                    (0..).map(|n| first + n * i128::from(step)).take_while(|n| range.contains(n));
                sequence =
                    object(numbers.map(|n| Datum::Plain(Value::from_integer(n, ty))).collect());
                variable = Some(*local);
            }
            LoopHeader::Each { local, sequence: expr } => {
                (sequence, variable) = (self.eval(expr)?, Some(*local));
            }
            LoopHeader::Forever | LoopHeader::While(_) => {}
        }
        let depth = self.open_loops;
        self.open_loops += 1;
        let mut run_iteration = |index: usize| {
            if let Some(local) = variable {
                let next = sequence.items().unwrap().borrow().get(index).cloned();
                self.define(local, next.ok_or(Exit::Break(depth, Datum::Nothing))?);
            } else if let LoopHeader::While(test) = header
                && self.eval(test)?.int() == 0
            {
                return Err(Exit::Break(depth, Datum::Nothing));
            }
            self.eval(body)
        };
        let exit = (0..).find_map(|index| {
            run_iteration(index)
                .err()
                .filter(|exit| !matches!(exit, Exit::Continue(to) if *to == depth))
        });
        self.open_loops = depth;
        match exit.unwrap() {
            Exit::Break(from, value) if from == depth => Ok(value),
            other => Err(other),
        }
    }
}
