//! `const` declarations, evaluated as they are checked.

use foldhash::HashMap;

use super::checker::{Checked, Checker};
use super::declarations::DefinitionSyntax;
use super::items::{Item, Namespace};
use super::methods::Method;
use super::scope::Resolution;
use super::tree::{Expr, ExprKind};
use super::types::Type;
use super::value::{self, ArithError, Value};
use crate::diagnostic::Problem;
use crate::limits::{self, MAX_SOURCE_SIZE};
use crate::source::Span;
use crate::syntax::ast::{self, FormatSpec, LogicOp, Path};

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Started,
    Done,
}

impl<'s, 'a> Checker<'s, 'a> {
    /// Evaluates the definitions from index `first` on, each after those that it mentions. The
    /// search keeps a stack of its own, because a chain of constants may be as long as the script.
    pub(super) fn evaluate_definitions(&mut self, first: usize) -> Checked<()> {
        let mut progress = vec![Progress::Waiting; self.definitions.len() - first];
        let mut stack = Vec::new();
        for root in 0..progress.len() {
            if progress[root] == Progress::Waiting {
                stack.push((root, self.definitions[first + root].syntax.get_mentions().iter()));
            }
            while let Some((index, mentions)) = stack.last_mut() {
                progress[*index] = Progress::Started;
                let Some(&mention) = mentions.next() else {
                    progress[*index] = Progress::Done;
                    let outcome = self.evaluate_definition(first + *index);
                    self.recover(outcome)?;
                    stack.pop();
                    continue;
                };
                // Checking the definition reports an unresolved path, and goes no further.
                let Ok(other) = self.find_definition(mention) else {
                    *mentions = [].iter();
                    continue;
                };
                let other = other.and_then(|other| other.checked_sub(first));
                match other.and_then(|other| Some((other, *progress.get(other)?))) {
                    Some((other, Progress::Waiting)) => {
                        stack.push((
                            other,
                            self.definitions[first + other].syntax.get_mentions().iter(),
                        ));
                    }
                    Some((_, Progress::Started)) => {
                        let text = mention.segments[mention.segments.len() - 1].name.text;
                        self.report(Problem::new(
                            mention.span,
                            format!("`{text}` is defined in terms of itself"),
                        ))?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The definition that must be evaluated before `path` can be.
    fn find_definition(&mut self, path: Path<'s>) -> Checked<Option<usize>> {
        let (prefix, last) = self.resolve_prefix(path)?;
        Ok(match self.find_item(prefix, Namespace::Value, last.name)? {
            Some(Item::Constant(definition)) => Some(definition),
            Some(Item::Variant(declaration, _)) => self.types[declaration].definition,
            _ => None,
        })
    }

    fn evaluate_definition(&mut self, index: usize) -> Checked<()> {
        self.body.is_in_constant = true;
        match self.definitions[index].syntax {
            DefinitionSyntax::Constant(constant) => {
                self.definitions[index].value = Some(self.check_constant(constant)?)
            }
            DefinitionSyntax::Discriminants(declaration, syntax) => {
                self.types[declaration].discriminants =
                    self.evaluate_discriminants(declaration, syntax)?;
            }
        }
        Ok(())
    }

    fn evaluate_discriminants(
        &mut self,
        declaration: usize,
        syntax: &ast::Enum<'s>,
    ) -> Checked<&'a [i64]> {
        let (mut next, mut owners) = (Some(0), HashMap::default());
        let discriminants =
            self.each(syntax.variants, |this, &ast::Variant { name, discriminant, .. }| {
                let value = match discriminant {
                    Some(written) if !this.types[declaration].is_unit_only => {
                        let message =
                            "only an enum whose variants have no fields takes discriminants";
                        return Err(Problem::new(written.span, message).into());
                    }
                    Some(written) => {
                        let checked = this.expect_integer(written)?;
                        i64::try_from(this.evaluate(checked)?.to_integer()).ok()
                    }
                    None => next,
                };
                let value = value
                    .ok_or_else(|| Problem::new(name.span, "this discriminant overflows `int`"))?;
                next = value.checked_add(1);
                match owners.insert(value, name.span) {
                    Some(other) => Err(Problem::new(
                        name.span,
                        format!("the discriminant {value} appears twice"),
                    )
                    .related(other, "first here")
                    .into()),
                    None => Ok(value),
                }
            })?;
        Ok(discriminants)
    }

    /// Checks a `const` in a block.
    pub(super) fn check_local_constant(&mut self, constant: &ast::Const<'s>) -> Checked<Expr<'a>> {
        let was_in_constant = std::mem::replace(&mut self.body.is_in_constant, true);
        let value = self.check_constant(constant);
        self.body.is_in_constant = was_in_constant;
        let resolution = value.as_ref().map_or(Resolution::Invalid, |&v| Resolution::Constant(v));
        self.declare_local(constant.name, resolution);
        value.map(|_| self.build_statements(&[], constant.span))
    }

    fn check_constant(&mut self, constant: &ast::Const<'s>) -> Checked<Expr<'a>> {
        let expr = match constant.annotation {
            Some(ty) => self.resolve(ty).and_then(|ty| self.expect(constant.value, ty))?,
            None => self.infer(constant.value, None)?,
        };
        self.evaluate_compound(expr, &mut 0)
    }

    /// The value of `expr` as a tree of tuples and variants, whose leaves are values or `()`.
    /// `part_count` counts its nodes, since each constant could double the size of another.
    fn evaluate_compound(&mut self, expr: Expr<'a>, part_count: &mut usize) -> Checked<Expr<'a>> {
        *part_count += 1;
        if *part_count > limits::CONSTANT_SIZE {
            let message =
                format!("this constant is over the limit of {} parts", limits::CONSTANT_SIZE);
            return Err(Problem::new(expr.span, message).into());
        }
        let mut evaluate_all = |fields: &[Expr<'a>]| {
            self.each(fields, |this, field| this.evaluate_compound(field, part_count))
        };
        let kind = match select_element(expr).kind {
            ExprKind::Unit => ExprKind::Unit,
            ExprKind::Tuple(fields) => ExprKind::Tuple(evaluate_all(fields)?),
            ExprKind::Variant(index, fields) => ExprKind::Variant(index, evaluate_all(fields)?),
            _ => ExprKind::Value(self.evaluate(expr)?),
        };
        Ok(self.node(kind, expr.ty, expr.span))
    }

    pub(super) fn describe_non_constant(&self, span: Span) -> Problem {
        not_constant(span)
    }

    pub(super) fn evaluate(&mut self, expr: Expr<'a>) -> Result<Value<'a>, Problem> {
        let expr = select_element(expr);
        Ok(match expr.kind {
            ExprKind::Value(value) => value,
            ExprKind::Negate(operand) => {
                let result = self.evaluate(operand)?.negate(expr.ty);
                result.map_err(|error| describe_error(error, expr.ty, expr.span))?
            }
            ExprKind::Not(operand) => self.evaluate(operand)?.invert(expr.ty),
            ExprKind::Cast(operand)
                if let (ExprKind::Variant(index, _), Type::Enum(nominal)) =
                    (select_element(operand).kind, operand.ty) =>
            {
                Value::Int(self.types[nominal.declaration].get_discriminant(index))
            }
            ExprKind::Cast(operand) => self.evaluate(operand)?.cast(expr.ty),
            ExprKind::Arith(first, steps) => {
                steps.iter().try_fold(self.evaluate(first)?, |left, step| {
                    left.apply(step.op, self.evaluate(step.operand)?, expr.ty)
                        .map_err(|error| describe_error(error, expr.ty, step.op_span))
                })?
            }
            ExprKind::Array(elements) => self.evaluate_array(expr, elements, 1)?,
            ExprKind::Repeat { element, count } => {
                let length = self.evaluate(count)?.to_integer();
                let length = usize::try_from(length).map_err(|_| {
                    Problem::new(count.span, format!("array length {length} is out of range"))
                })?;
                self.evaluate_array(expr, &[element], length)?
            }
            ExprKind::Index(array, index) if array.ty != Type::Str => {
                let (value, index) = (self.evaluate(array)?, self.evaluate(index)?.to_integer());
                let element = index.try_into().ok().and_then(|it| value.get_element(array.ty, it));
                element.ok_or_else(|| {
                    Problem::new(expr.span, format!("index {index} is out of range"))
                })?
            }
            ExprKind::Method(Method::Len, _, [array]) => {
                let length = self.evaluate(array)?.count_elements(array.ty);
                Value::Int(length.ok_or_else(|| not_constant(expr.span))? as i64)
            }
            ExprKind::Compare(op, left, right) if left.ty.is_plain() => {
                let (a, b) = (self.evaluate(left)?, self.evaluate(right)?);
                if let Value::Str(text) = a {
                    self.charge_constant_bytes(text.len(), left.span)?;
                }
                Value::Bool(value::compare(op, a, b))
            }
            ExprKind::Logic(op, operands) => {
                let decisive = op == LogicOp::Or;
                for operand in operands {
                    if self.evaluate(operand)? == Value::Bool(decisive) {
                        return Ok(Value::Bool(decisive));
                    }
                }
                Value::Bool(!decisive)
            }
            ExprKind::Join(pieces) => self.join_constants(pieces)?,
            _ => return Err(not_constant(expr.span)),
        })
    }

    /// Each line could double a string, so a short script could otherwise take any time or memory.
    fn charge_constant_bytes(&mut self, size: usize, span: Span) -> Result<(), Problem> {
        self.constant_bytes = self.constant_bytes.saturating_add(size);
        if self.constant_bytes <= MAX_SOURCE_SIZE {
            return Ok(());
        }
        let limit = MAX_SOURCE_SIZE >> 20;
        Err(Problem::new(
            span,
            format!("constant strings and arrays are over the limit of {limit} MiB"),
        ))
    }

    /// The value of `array`, which has `elements` `repetitions` times.
    fn evaluate_array(
        &mut self,
        array: Expr<'a>,
        elements: &[Expr<'a>],
        repetitions: usize,
    ) -> Result<Value<'a>, Problem> {
        /// What a string costs as an element. It is fixed, so that no limit depends on the host.
        const STR_ELEMENT_SIZE: usize = 16;
        let ty = array.ty.element().expect("the checker saw an array");
        let Some(size) = ty.packed_size().or((ty == Type::Str).then_some(STR_ELEMENT_SIZE)) else {
            return Err(Problem::new(array.span, format!("a `const` array cannot hold `{ty}`"))
                .help("its elements are numbers, `bool`, `char` or `str`; use `let` instead"));
        };
        self.charge_constant_bytes(
            (size * elements.len()).saturating_mul(repetitions),
            array.span,
        )?;
        let (mut packed, mut strings) = (Vec::new(), Vec::new());
        for element in elements {
            match self.evaluate(element)? {
                Value::Str(text) => strings.push(text),
                scalar => packed.extend(&scalar.to_bits(ty).to_le_bytes()[..size]),
            }
        }
        Ok(match ty {
            Type::Str => Value::Strs(self.arena.alloc_slice_copy(&strings.repeat(repetitions))),
            _ => Value::Packed(self.arena.alloc_slice_copy(&packed.repeat(repetitions))),
        })
    }

    fn join_constants(&mut self, pieces: &[(Expr<'a>, FormatSpec)]) -> Result<Value<'a>, Problem> {
        let mut joined = String::new();
        for (piece, spec) in pieces {
            let (Value::Str(text), true) = (self.evaluate(piece)?, *spec == FormatSpec::default())
            else {
                return Err(not_constant(piece.span));
            };
            self.charge_constant_bytes(text.len(), piece.span)?;
            joined.push_str(text);
        }
        Ok(Value::Str(self.arena.alloc_str(&joined)))
    }
}

/// The element that `expr` selects, if it is a field of a tuple literal. Otherwise `expr`.
fn select_element(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::TupleField(subject, index)
            if let ExprKind::Tuple(elements) = select_element(subject).kind =>
        {
            select_element(elements[index])
        }
        _ => expr,
    }
}

fn describe_error(error: ArithError, ty: Type, span: Span) -> Problem {
    let message = match error {
        ArithError::Overflow => format!("this constant overflows `{ty}`"),
        ArithError::DivisionByZero => "this constant divides by zero".to_owned(),
        ArithError::ShiftCount => {
            let max_count = ty.as_integer().expect("only integers shift").bits - 1;
            format!("this constant shifts by a count outside 0..={max_count}")
        }
    };
    Problem::new(span, message)
}

fn not_constant(span: Span) -> Problem {
    Problem::new(span, "a `const` takes only literals, other constants and operators")
        .label("not known until the script runs")
        .help("use `let` instead")
}
