//! Format strings, string joins and `print`.
//!
//! The VM builds one text at a time, so every piece is evaluated before the first is appended.

use std::mem::discriminant;

use hakmem_core::bytecode::{self, Align, Op, Radix, SHORTEST};

use super::layout::get_domain;
use super::lowering::Lowering;
use crate::ir::{Arg, Bank, Domain, Operation, Reg};
use crate::syntax::ast::{FormatSpec, Notation};
use crate::typeck::methods::Method;
use crate::typeck::tree::{Expr, ExprKind};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// A piece of text that is ready to be appended.
pub enum Piece<'a> {
    Literal(&'a str),
    Value(Reg, Type<'a>, Format),
}

/// A hole's specification, with its width and its precision if they are variables.
#[derive(Clone, Copy, Default)]
pub struct Format {
    spec: FormatSpec,
    width: Option<Reg>,
    precision: Option<Reg>,
}

impl Format {
    fn has_width(self) -> bool {
        self.spec.width > 0 || self.width.is_some()
    }

    /// Whether it leaves a string as it is.
    fn is_plain(self) -> bool {
        !self.has_width() && self.spec.notation.is_none()
    }
}

impl From<FormatSpec> for Format {
    fn from(spec: FormatSpec) -> Self {
        Self { spec, ..Self::default() }
    }
}

impl Piece<'_> {
    /// The register of a string that is appended as it is.
    fn plain_str(&self) -> Option<Reg> {
        match self {
            &Self::Value(reg, Type::Str, format) if format.is_plain() => Some(reg),
            _ => None,
        }
    }
}

/// Whether the pieces are one string as they stand.
fn is_single_string(pieces: &[Piece]) -> bool {
    matches!(pieces, [only] if matches!(only, Piece::Literal(_)) || only.plain_str().is_some())
}

/// Whether `value` looks like a read of `place`. A wrong answer costs only time.
fn may_read_place(value: Expr, place: Expr) -> bool {
    match (value.kind, place.kind) {
        (ExprKind::Local(a), ExprKind::Local(b))
        | (ExprKind::Global(a), ExprKind::Global(b))
        | (ExprKind::Field(_, a), ExprKind::Field(_, b)) => a == b,
        (a, b) => discriminant(&a) == discriminant(&b),
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn evaluate_text(&mut self, expr: Expr<'a>) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        self.evaluate_piece(expr, FormatSpec::default(), &mut pieces);
        pieces
    }

    fn evaluate_piece(&mut self, expr: Expr<'a>, spec: FormatSpec, pieces: &mut Vec<Piece<'a>>) {
        let format = Format::from(spec);
        match expr.kind {
            ExprKind::Method(Method::Format, _, arguments) if format.is_plain() => {
                self.evaluate_variable_format(arguments, pieces)
            }
            ExprKind::Value(Value::Str(text)) if format.is_plain() => {
                pieces.extend((!text.is_empty()).then_some(Piece::Literal(text)));
            }
            ExprKind::Join(inner) if format.is_plain() => {
                inner.iter().for_each(|(expr, spec)| self.evaluate_piece(expr, *spec, pieces));
            }
            _ => {
                let value = self.lower_value(expr);
                self.format(value, expr.ty, format, pieces);
            }
        }
    }

    /// Evaluates the `arguments` of a [`Method::Format`].
    fn evaluate_variable_format(&mut self, arguments: &[Expr<'a>], pieces: &mut Vec<Piece<'a>>) {
        let ExprKind::Join(&[(expr, spec)]) = arguments[0].kind else { unreachable!("one hole") };
        let value = self.lower_value(expr);
        let [width, precision] =
            [arguments[1], arguments[2]].map(|it| it.ty.has_value().then(|| self.lower_value(it)));
        self.format(value, expr.ty, Format { spec, width, precision }, pieces);
    }

    pub(super) fn lower_variable_format(&mut self, arguments: &[Expr<'a>], to: Reg) {
        let mut pieces = Vec::new();
        self.evaluate_variable_format(arguments, &mut pieces);
        self.build(&pieces, to);
    }

    /// The VM formats integers of 64 bits. In base 2, 8 or 16, a narrower one shows only its own.
    fn widen_for_text(&mut self, value: Reg, ty: Type<'a>, spec: FormatSpec) -> (Reg, Type<'a>) {
        if ty.as_integer().is_none_or(|integer| integer.bits == 64) {
            return (value, ty);
        }
        let (value, ty) = match spec.radix {
            Some(_) => (self.zero_extend(ty, value), Type::U32),
            None => (value, ty),
        };
        (self.convert(value, ty, Type::Int), Type::Int)
    }

    /// Adds a formatted value.
    fn format(&mut self, value: Reg, ty: Type<'a>, format: Format, pieces: &mut Vec<Piece<'a>>) {
        let spec = format.spec;
        let (value, ty) = self.widen_for_text(value, ty, spec);
        if !spec.plus {
            return self.format_after(false, value, ty, format, pieces);
        }
        let (whole, no_plus, end) =
            (self.new_temporary(Bank::Ref), self.code.label(), self.code.label());
        // Only a decimal has a minus sign, and NaN has neither. A float's sign is its top bit too.
        if ty.is_float() {
            self.branch(Operation::JumpUnlessLe.get_op(get_domain(ty)), value, value, no_plus);
        }
        if spec.radix.is_none() && ty.is_signed() {
            let domain = if ty == Type::F32 { Domain::I32 } else { Domain::I64 };
            let zero = self.emit_constant(0);
            self.branch(Operation::JumpIfLt.get_op(domain), value, zero, no_plus);
        }
        for (plus, next) in [(true, no_plus), (false, end)] {
            let mut signed = Vec::new();
            self.format_after(plus, value, ty, format, &mut signed);
            self.build(&signed, whole);
            self.jump(end);
            self.bind(next);
        }
        pieces.push(Piece::Value(whole, Type::Str, Format::default()));
    }

    /// Adds a value after any `+` and `0x`, which the VM does not know, padded as a whole.
    fn format_after(
        &mut self,
        plus: bool,
        value: Reg,
        ty: Type<'a>,
        format: Format,
        pieces: &mut Vec<Piece<'a>>,
    ) {
        let spec = format.spec;
        let signed_prefix = match spec.radix.filter(|_| spec.prefix) {
            None | Some(Radix::Decimal) => "+",
            Some(Radix::Hex | Radix::UpperHex) => "+0x",
            Some(Radix::Octal) => "+0o",
            Some(Radix::Binary) => "+0b",
        };
        let prefix = &signed_prefix[usize::from(!plus)..];
        if prefix.is_empty() {
            return pieces.push(Piece::Value(value, ty, format));
        }
        let mut digits = Format { spec: FormatSpec { width: 0, ..spec }, width: None, ..format };
        if spec.zeros {
            digits.spec.width = spec.width.saturating_sub(prefix.len() as u16);
            digits.width = format.width.map(|width| {
                // A negative width stays as it is, and traps.
                let taken = self.emit_with_constant(Op::Min, width, prefix.len() as i64);
                let taken = self.emit_with_constant(Op::Max, taken, 0);
                self.emit_temporary(Op::WrappingSub, [width, taken])
            });
        }
        let number = [Piece::Literal(prefix), Piece::Value(value, ty, digits)];
        if spec.zeros || !format.has_width() {
            return pieces.extend(number);
        }
        let whole = self.new_temporary(Bank::Ref);
        self.build(&number, whole);
        let spec = FormatSpec { align: spec.align.or(Some(Align::Right)), notation: None, ..spec };
        pieces.push(Piece::Value(whole, Type::Str, Format { spec, ..format }));
    }

    /// Joins `pieces` into `to`, on their way to the place `assigned` if there is one.
    pub(super) fn join(
        &mut self,
        pieces: &[(Expr<'a>, FormatSpec)],
        assigned: Option<Expr<'a>>,
        to: Reg,
    ) {
        let mut evaluated = Vec::with_capacity(pieces.len());
        pieces.iter().for_each(|(expr, spec)| self.evaluate_piece(expr, *spec, &mut evaluated));
        let first = pieces.iter().find(|(expr, _)| !matches!(expr.kind, ExprKind::Value(_)));
        let grows =
            first.zip(assigned).is_some_and(|((first, _), place)| may_read_place(first, place));
        // `s = s + a + b` must not copy `s` each time, or building a long string is quadratic.
        match evaluated.first().and_then(Piece::plain_str) {
            Some(start) if grows || evaluated.len() == 2 && is_single_string(&evaluated[1..]) => {
                self.append(start, &evaluated[1..], to)
            }
            _ => self.build(&evaluated, to),
        }
    }

    pub(super) fn append(&mut self, start: Reg, suffix: &[Piece<'a>], to: Reg) {
        if is_single_string(suffix) {
            let end = self.new_temporary(Bank::Ref);
            self.build(suffix, end);
            self.emit(Op::Concat, &[to.into(), start.into(), end.into()]);
        } else {
            suffix.iter().for_each(|piece| self.append_to_text(piece));
            self.emit(Op::TextAppend, &[to.into(), start.into()]);
        }
    }

    fn build(&mut self, pieces: &[Piece<'a>], to: Reg) {
        match pieces {
            [] => self.load_str("", to),
            [Piece::Literal(text)] => self.load_str(text, to),
            [only] if let Some(string) = only.plain_str() => self.copy(to, string),
            _ => {
                pieces.iter().for_each(|piece| self.append_to_text(piece));
                self.emit(Op::TextEnd, &[to.into()]);
            }
        }
    }

    fn append_to_text(&mut self, piece: &Piece<'a>) {
        let (value, ty, format @ Format { spec, .. }) = match *piece {
            Piece::Value(value, ty, format) => (Arg::Reg(value), ty, format),
            Piece::Literal(text) => {
                let literal = self.unit.backend.image.intern_literal(text);
                return self.emit(Op::TextLiteral, &[Arg::Unused, Arg::index(literal)]);
            }
        };
        let radix = Arg::Imm(spec.radix.unwrap_or(Radix::Decimal) as i32);
        let decimals = Arg::Imm(spec.precision.unwrap_or(SHORTEST).into());
        match ty {
            Type::Str if spec.notation.is_some() => self.emit(Op::TextQuoted, &[value]),
            Type::Char if spec.notation.is_some() => self.emit(Op::TextQuotedChar, &[value]),
            Type::Float | Type::F32 if spec.notation.is_some() || format.precision.is_some() => {
                self.append_float(value, ty, format)
            }
            Type::Int => self.emit(Op::TextInt, &[value, radix]),
            Type::Float => self.emit(Op::TextFloat, &[value, decimals]),
            Type::U64 => self.emit(Op::TextU64, &[value, radix]),
            Type::F32 => self.emit(Op::TextF32, &[value, decimals]),
            Type::Char => self.emit(Op::TextChar, &[value]),
            Type::Bool => self.emit(Op::TextBool, &[value]),
            _ => self.emit(Op::TextStr, &[value]),
        }
        if format.has_width() {
            let usual = if ty.is_number() { Align::Right } else { Align::Left };
            let (fill, align) = match spec.zeros {
                true => ('0', Align::AfterSign),
                false => (spec.fill.unwrap_or(' '), spec.align.unwrap_or(usual)),
            };
            let (op, width) = match format.width {
                Some(width) => (Op::TextPadBy, width.into()),
                None => (Op::TextPad, Arg::Imm(spec.width.into())),
            };
            self.emit(op, &[width, Arg::Imm(fill as i32), Arg::Imm(align as i32)]);
        }
    }

    fn append_float(&mut self, value: Arg, ty: Type, format: Format) {
        let notation = match format.spec.notation {
            None => bytecode::Notation::Decimal,
            Some(Notation::Debug) => bytecode::Notation::Debug,
            Some(Notation::LowerExponent) => bytecode::Notation::LowerExponent,
            Some(Notation::UpperExponent) => bytecode::Notation::UpperExponent,
        };
        let precision = match (format.precision, format.spec.precision) {
            (Some(variable), _) => {
                // The operation checks the limit, but would take one value over it for `SHORTEST`.
                self.emit(
                    Op::AssertUnsigned,
                    &[variable.into(), Arg::Imm(SHORTEST.ilog2() as i32)],
                );
                variable
            }
            (None, constant) => self.emit_constant(constant.unwrap_or(SHORTEST).into()),
        };
        let op = if ty == Type::F32 { Op::TextF32As } else { Op::TextFloatAs };
        self.emit(op, &[value, precision.into(), Arg::Imm(notation as i32)]);
    }

    pub(super) fn print(&mut self, value: Expr<'a>) {
        let (operand, window) = self.code.open_window([0, 1]);
        let line = self.evaluate_text(value);
        self.build(&line, window.first());
        self.emit_output_copy(window.first());
        let import = self.unit.import_print();
        self.emit(Op::CallHost, &[Arg::Unused, operand, Arg::index(import)]);
    }
}
