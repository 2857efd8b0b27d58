//! The head of a `for`, expanded to the loops of the checked tree.

use super::checker::{Checked, Checker};
use super::methods::Method;
use super::tree::{Expr, ExprKind, LoopHeader, PatternKind, SOME};
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, ArithOp, CompareOp, MethodCall};

#[derive(Clone, Copy)]
enum Adapter<'a> {
    Enumerate,
    Reverse,
    StepBy(Expr<'a>),
}

#[derive(Clone, Copy)]
struct Bounds<'a> {
    start: Expr<'a>,
    end: Expr<'a>,
    inclusive: bool,
    /// Whether the ends are the indexes of `char`s among the Unicode scalar values.
    is_char: bool,
}

/// What a `for` runs over, before its adapters.
#[derive(Clone, Copy)]
enum Source<'a> {
    Range(Bounds<'a>),
    /// An array or `bytes`.
    Sequence(Expr<'a>),
    /// A value, and the library's `start_` and `advance_` functions that walk it.
    Cursor(Expr<'a>, [usize; 2]),
}

/// A `for` loop while it is expanded.
#[derive(Default)]
struct Expansion<'a> {
    /// The statements before the loop.
    setup: Vec<Expr<'a>>,
    /// If the loop needs one, the condition under which it runs and the statements that follow it.
    guard: Option<(Expr<'a>, Vec<Expr<'a>>)>,
    /// The statements at the start of each iteration.
    prologue: Vec<Expr<'a>>,
}

/// Splits the adapter calls off `head`, and returns them with the innermost last.
fn split_adapters<'s>(mut head: ast::Expr<'s>) -> (ast::Expr<'s>, Vec<&'s MethodCall<'s>>) {
    let mut calls = Vec::new();
    while let ast::ExprKind::Method(receiver, call) = head.kind
        && matches!(call.name.text, "enumerate" | "rev" | "step_by")
    {
        calls.push(call);
        head = receiver;
    }
    (head, calls)
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn check_for(
        &mut self,
        repetition: &ast::Loop<'s>,
        pattern: ast::Pattern<'s>,
        head: ast::Expr<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let mut expansion = Expansion::default();
        let header = self.expand_head(pattern, head, &mut expansion)?;
        self.open_loop(repetition, Some(Type::Unit));
        let body = self.check_loop_body(repetition)?;
        let body = self.build_block(&expansion.prologue, body);
        let mut expr = self.node(ExprKind::Loop(header, body), Type::Unit, span);
        if let Some((condition, statements)) = expansion.guard {
            expr = self.build_if(condition, self.build_block(&statements, expr));
        }
        Ok(self.build_block(&expansion.setup, expr))
    }

    /// Checks `head`, and declares the variables of `pattern`.
    fn expand_head(
        &mut self,
        pattern: ast::Pattern<'s>,
        head: ast::Expr<'s>,
        expansion: &mut Expansion<'a>,
    ) -> Checked<&'a LoopHeader<'a>> {
        let span = head.span;
        let (base, mut calls) = split_adapters(head);
        let source = self.check_source(base, &mut calls)?;
        let adapters = &*self.each(calls.into_iter().rev(), Self::check_adapter)?;
        // An outermost `enumerate` needs only a counter.
        let inner_count = adapters.iter().rposition(|it| !matches!(it, Adapter::Enumerate));
        let (inner, counted) = adapters.split_at(inner_count.map_or(0, |index| index + 1));

        let (header, mut item) = match (source, inner) {
            (Source::Cursor(subject, functions), _) => {
                self.expand_cursor(subject, functions, expansion)?
            }
            (Source::Sequence(sequence), []) => {
                let element = sequence.ty.element().expect("an array or `bytes`");
                let (local, item) = self.add_temporary(element, span);
                (LoopHeader::Each { local, sequence }, item)
            }
            (Source::Range(Bounds { start, end, inclusive, .. }), _)
                if let ([] | [Adapter::Reverse], step) = split_step(inner) =>
            {
                let reversed = matches!(inner, [Adapter::Reverse, ..]);
                let (local, item) = self.add_temporary(start.ty, span);
                (
                    LoopHeader::Range { local, start, end, inclusive, reversed, step },
                    self.convert_element(source, item),
                )
            }
            _ => self.expand_indexed(source, inner, expansion, span)?,
        };
        for _ in counted {
            let counter =
                self.store_temporary(self.build_integer(0, Type::Int, span), &mut expansion.setup);
            let index = self.store_temporary(counter, &mut expansion.prologue);
            // No loop runs for 2^63 iterations, so the counter needs no overflow check.
            let operands = [index, self.build_integer(1, Type::Int, span)];
            let next = self.build_method(Method::WrappingAdd, &operands, Type::Int, span);
            expansion.prologue.push(self.build_assign(counter, next));
            item = self.build_pair(index, item)?;
        }
        match (pattern.kind, item.kind) {
            (ast::PatternKind::Wildcard, ExprKind::Local(_)) => {}
            (&ast::PatternKind::Binding(binding), ExprKind::Local(local)) => {
                self.name_temporary(local, binding)
            }
            _ => expansion.prologue.push(self.bind_value(pattern, item)?),
        }
        Ok(self.arena.alloc(header))
    }

    /// Checks the innermost part of a head. Those of `calls` that are its own methods are removed.
    fn check_source(
        &mut self,
        base: ast::Expr<'s>,
        calls: &mut Vec<&MethodCall<'s>>,
    ) -> Checked<Source<'a>> {
        let unsupported =
            calls.iter().find(|call| call.name.text != "enumerate").map(|call| call.name);
        let mut subject = match base.kind {
            ast::ExprKind::Range { start, end, inclusive } => {
                return self.check_range(start, end, inclusive).map(Source::Range);
            }
            ast::ExprKind::Method(receiver, call @ MethodCall { arguments: [], .. })
                if unsupported.is_none() =>
            {
                let receiver = self.check_receiver(receiver, call, None)?;
                match self.find_cursor_functions(receiver.ty, call.name.text)? {
                    Some(functions) if !matches!(receiver.ty, Type::Map(_)) => {
                        return Ok(Source::Cursor(receiver, functions));
                    }
                    _ => self.call_method(receiver, call, None, base.span)?,
                }
            }
            _ => self.infer(base, None)?,
        };
        while subject.ty.as_nominal().is_some()
            && let Some(call) = calls.pop()
        {
            subject = self.call_method(subject, call, None, base.span.to(call.name.span))?;
        }
        let help = match subject.ty {
            Type::Array(_) | Type::Bytes => return Ok(Source::Sequence(subject)),
            Type::Map(_) if let Some(name) = unsupported => {
                return Err(Problem::new(name.span, format!("a map has no `.{}()`", name.text))
                    .help("loop over its `.keys()` or its `.values()`")
                    .into());
            }
            Type::Map(_) => {
                let functions = self.find_cursor_functions(subject.ty, "entries")?;
                return Ok(Source::Cursor(subject, functions.expect("the library walks a map")));
            }
            Type::Str => "loop over its `.chars()`, its `.lines()` or its `.to_bytes()`",
            _ => "a range is written `0..n`",
        };
        let message = format!("expected a range, an array or a map, found {}", subject.ty.quoted());
        Err(Problem::new(subject.span, message).help(help).into())
    }

    fn check_range(
        &mut self,
        start: ast::Expr<'s>,
        end: ast::Expr<'s>,
        inclusive: bool,
    ) -> Checked<Bounds<'a>> {
        let (start, end) = self.infer_pair(start, end)?;
        let is_char = start.ty == Type::Char;
        let ty = if start.ty.is_integer() || is_char { start.ty } else { Type::Int };
        let [start, end] = [self.coerce(start, ty)?, self.coerce(end, ty)?].map(|bound| {
            if !is_char {
                return bound;
            }
            let mut statements = Vec::new();
            let code = self.store_temporary(self.build_cast(bound, Type::U32), &mut statements);
            self.build_block(&statements, self.skip_surrogates(code, ArithOp::Sub))
        });
        Ok(Bounds { start, end, inclusive, is_char })
    }

    /// The element of a range that the local `number` stands for.
    fn convert_element(&self, source: Source<'a>, number: Expr<'a>) -> Expr<'a> {
        let Source::Range(Bounds { is_char: true, .. }) = source else { return number };
        let code = self.skip_surrogates(number, ArithOp::Add);
        self.build_method(Method::Reinterpret, &[code], Type::Char, number.span)
    }

    /// Adds or subtracts the number of surrogates, if the local `number` is not below the first.
    fn skip_surrogates(&self, number: Expr<'a>, op: ArithOp) -> Expr<'a> {
        let [first, count] =
            [0xD800, 0x800].map(|it| self.build_integer(it, Type::U32, number.span));
        let is_past = self.build_cast(self.build_compare(number, CompareOp::Ge, first), Type::U32);
        self.build_arith(number, op, self.build_arith(is_past, ArithOp::Mul, count))
    }

    fn find_cursor_functions(&mut self, ty: Type<'a>, name: &str) -> Checked<Option<[usize; 2]>> {
        let start = self.find_library_function(ty, &format!("start_{name}"))?;
        let advance = self.find_library_function(ty, &format!("advance_{name}"))?;
        Ok(start.zip(advance).map(Into::into))
    }

    fn check_adapter(&mut self, call: &MethodCall<'s>) -> Checked<Adapter<'a>> {
        self.require_argument_count(
            call.name,
            call.arguments,
            usize::from(call.name.text == "step_by"),
        )?;
        let step = match call.name.text {
            "enumerate" => return Ok(Adapter::Enumerate),
            "rev" => return Ok(Adapter::Reverse),
            _ => self.expect_index(call.arguments[0])?,
        };
        const MESSAGE: &str = "the step of `step_by` must be positive";
        let span = step.span;
        match step.kind {
            ExprKind::Value(Value::Int(1..)) => return Ok(Adapter::StepBy(step)),
            ExprKind::Value(_) => return Err(Problem::new(span, MESSAGE).into()),
            _ => {}
        }
        let mut statements = Vec::new();
        let step = self.store_temporary(step, &mut statements);
        let is_invalid =
            self.build_compare(step, CompareOp::Le, self.build_integer(0, Type::Int, span));
        statements.push(self.build_if(is_invalid, self.build_range_trap(span)));
        Ok(Adapter::StepBy(self.build_block(&statements, step)))
    }

    /// `let mut cursor = start(subject); while let Some((item, next)) = advance(subject, cursor)`.
    fn expand_cursor(
        &mut self,
        subject: Expr<'a>,
        [start, advance]: [usize; 2],
        expansion: &mut Expansion<'a>,
    ) -> Checked<(LoopHeader<'a>, Expr<'a>)> {
        let span = subject.span;
        let subject = self.store_temporary(subject, &mut expansion.setup);
        let first = self.call_with_checked(start, &[subject], span)?;
        let cursor = self.store_temporary(first, &mut expansion.setup);
        let advanced = self.call_with_checked(advance, &[subject, cursor], span)?;
        let pair = advanced.ty.as_option().expect("`advance_` returns an `Option`");
        let item_type = pair.parts().next().expect("`advance_` returns an item and a cursor");
        let (item_pattern, item) = self.bind_temporary(item_type, span);
        let (next_pattern, next) = self.bind_temporary(cursor.ty, span);
        expansion.prologue.push(self.build_assign(cursor, next));

        let fields = self.arena.alloc([item_pattern, next_pattern]);
        let payload =
            self.arena.alloc([self.build_pattern(PatternKind::Tuple(fields), pair, span)]);
        let pattern = self.build_pattern(PatternKind::Variant(SOME, payload), advanced.ty, span);
        Ok((
            LoopHeader::While(self.node(ExprKind::Matches(advanced, pattern), Type::Bool, span)),
            item,
        ))
    }

    /// Expands any chain of adapters. The loop counts positions in the outermost adapter's output,
    /// and each adapter maps such a position to one in its input.
    fn expand_indexed(
        &mut self,
        source: Source<'a>,
        adapters: &[Adapter<'a>],
        expansion: &mut Expansion<'a>,
        span: Span,
    ) -> Checked<(LoopHeader<'a>, Expr<'a>)> {
        let (origin, is_nonempty, last) = self.measure_source(source, &mut expansion.setup, span);
        let (reversed, adapters) = match adapters {
            [inner @ .., Adapter::Reverse] => (true, inner),
            all => (false, all),
        };
        let mut guarded = Vec::new();
        let mut last = self.store_temporary(last, &mut guarded);
        // Each adapter, and the last position in its input.
        let mut stages = Vec::new();
        for &(mut adapter) in adapters {
            let input_last = last;
            if let Adapter::StepBy(step) = &mut adapter {
                *step = self.store_temporary(self.build_cast(step, last.ty), &mut expansion.setup);
                last =
                    self.store_temporary(self.build_arith(last, ArithOp::Div, step), &mut guarded);
            }
            stages.push((adapter, input_last));
        }
        expansion.guard = Some((is_nonempty, guarded));

        let (local, mut position) = self.add_temporary(last.ty, span);
        let mut indexes = Vec::new();
        for &(adapter, input_last) in stages.iter().rev() {
            let mapped = match adapter {
                Adapter::Enumerate => {
                    indexes.push(self.build_cast(position, Type::Int));
                    continue;
                }
                Adapter::Reverse => self.build_arith(input_last, ArithOp::Sub, position),
                Adapter::StepBy(step) => self.build_arith(position, ArithOp::Mul, step),
            };
            position = self.store_temporary(mapped, &mut expansion.prologue);
        }
        let element = match origin.ty.element() {
            Some(element) => self.node(ExprKind::Index(origin, position), element, span),
            None => {
                let operands = [origin, self.build_cast(position, origin.ty)];
                let number = self.build_method(Method::WrappingAdd, &operands, origin.ty, span);
                let number = self.store_temporary(number, &mut expansion.prologue);
                self.convert_element(source, number)
            }
        };
        let item = indexes
            .into_iter()
            .rev()
            .try_fold(element, |item, index| self.build_pair(index, item))?;
        let start = self.build_integer(0, last.ty, span);
        Ok((
            LoopHeader::Range { local, start, end: last, inclusive: true, reversed, step: None },
            item,
        ))
    }

    /// The sequence or the start of the range, whether it has elements, and if so the position of
    /// the last. That of a range is a `u64`, which cannot overflow.
    fn measure_source(
        &mut self,
        source: Source<'a>,
        setup: &mut Vec<Expr<'a>>,
        span: Span,
    ) -> (Expr<'a>, Expr<'a>, Expr<'a>) {
        let (origin, is_nonempty, count, excess) = match source {
            Source::Range(Bounds { start, end, inclusive, .. }) => {
                let [start, end] = [start, end].map(|bound| self.store_temporary(bound, setup));
                let op = if inclusive { CompareOp::Le } else { CompareOp::Lt };
                let operands = [end, start].map(|bound| self.build_cast(bound, Type::U64));
                let distance = self.build_method(Method::WrappingSub, &operands, Type::U64, span);
                (start, self.build_compare(start, op, end), distance, i128::from(!inclusive))
            }
            Source::Sequence(sequence) | Source::Cursor(sequence, _) => {
                let sequence = self.store_temporary(sequence, setup);
                let length = self.build_method(Method::Len, &[sequence], Type::Int, span);
                let length = self.store_temporary(length, setup);
                let zero = self.build_integer(0, Type::Int, span);
                (sequence, self.build_compare(length, CompareOp::Gt, zero), length, 1)
            }
        };
        let last =
            self.build_arith(count, ArithOp::Sub, self.build_integer(excess, count.ty, span));
        (origin, is_nonempty, last)
    }

    fn build_pair(&self, first: Expr<'a>, second: Expr<'a>) -> Checked<Expr<'a>> {
        let ty = self.make_tuple(&[first.ty, second.ty], second.span)?;
        Ok(self.node(ExprKind::Tuple(self.arena.alloc([first, second])), ty, second.span))
    }
}

/// Splits a last `step_by` off `adapters`.
fn split_step<'l, 'a>(adapters: &'l [Adapter<'a>]) -> (&'l [Adapter<'a>], Option<Expr<'a>>) {
    match adapters {
        [inner @ .., Adapter::StepBy(step)] => (inner, Some(step)),
        all => (all, None),
    }
}
