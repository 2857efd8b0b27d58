//! Expressions, by precedence climbing.

use super::state::{Parsed, Parser};
use crate::diagnostic::Problem;
use crate::syntax::ast::{ArithOp, Expr, ExprKind, LogicOp, MethodCall, Step};
use crate::syntax::token::Kind;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    NoOperator,
    Assign,
    Range,
    Or,
    And,
    Compare,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
}

fn precedence(kind: Kind) -> Precedence {
    match kind {
        Kind::Equals | Kind::Compound(_) => Precedence::Assign,
        Kind::DotDot | Kind::DotDotEquals => Precedence::Range,
        Kind::OrOr => Precedence::Or,
        Kind::AndAnd => Precedence::And,
        Kind::Compare(_) => Precedence::Compare,
        Kind::Arith(ArithOp::Or) => Precedence::BitOr,
        Kind::Arith(ArithOp::Xor) => Precedence::BitXor,
        Kind::Arith(ArithOp::And) => Precedence::BitAnd,
        Kind::Arith(ArithOp::Shl | ArithOp::Shr) => Precedence::Shift,
        Kind::Arith(ArithOp::Add | ArithOp::Sub) => Precedence::Sum,
        Kind::Arith(ArithOp::Mul | ArithOp::Div | ArithOp::Rem) => Precedence::Product,
        Kind::As => Precedence::Cast,
        _ => Precedence::NoOperator,
    }
}

impl<'s> Parser<'s> {
    pub(super) fn expression(&mut self) -> Parsed<Expr<'s>> {
        self.expression_where(false)
    }

    pub(super) fn expression_where(&mut self, in_header: bool) -> Parsed<Expr<'s>> {
        let outside = std::mem::replace(&mut self.in_header, in_header);
        let expr = self.tighter_than(Precedence::NoOperator);
        self.in_header = outside;
        expr
    }

    /// The value of `if let` or `while let`, which ends before `&&` and `||`.
    pub(super) fn parse_let_scrutinee(&mut self) -> Parsed<Expr<'s>> {
        let outside = std::mem::replace(&mut self.in_header, true);
        let expr = self.tighter_than(Precedence::And);
        self.in_header = outside;
        expr
    }

    fn tighter_than(&mut self, floor: Precedence) -> Parsed<Expr<'s>> {
        self.nested(|p| p.prefixed().and_then(|left| p.infixes(left, floor)))
    }

    /// The rest of an expression whose first operand has been parsed.
    pub(super) fn expression_from(&mut self, operand: Expr<'s>) -> Parsed<Expr<'s>> {
        self.postfixes(operand).and_then(|left| self.infixes(left, Precedence::NoOperator))
    }

    fn infixes(&mut self, mut left: Expr<'s>, floor: Precedence) -> Parsed<Expr<'s>> {
        while precedence(self.token.kind) > floor {
            self.sink()?;
            left = self.infix(left)?;
        }
        Ok(left)
    }

    fn infix(&mut self, left: Expr<'s>) -> Parsed<Expr<'s>> {
        let start = left.span;
        let kind = match self.token.kind {
            Kind::Arith(_) => self.arithmetic(left),
            Kind::AndAnd => self.logic(LogicOp::And, left),
            Kind::OrOr => self.logic(LogicOp::Or, left),
            Kind::As => self
                .advance()
                .and_then(|_| self.parse_cast_type())
                .map(|ty| ExprKind::Cast(left, ty)),
            _ => self.binary(left),
        };
        self.finish(start, kind?)
    }

    fn arithmetic(&mut self, first: Expr<'s>) -> Parsed<ExprKind<'s>> {
        let level = precedence(self.token.kind);
        let mut steps = self.new_list(1);
        while let Kind::Arith(op) = self.token.kind
            && precedence(self.token.kind) == level
        {
            steps.push(Step { op, op_span: self.advance()?, operand: self.tighter_than(level)? });
        }
        Ok(ExprKind::Arith(first, steps.into_bump_slice()))
    }

    fn logic(&mut self, op: LogicOp, first: Expr<'s>) -> Parsed<ExprKind<'s>> {
        let mark = self.token.kind;
        let mut operands = self.new_list(2);
        operands.push(first);
        while self.eat(mark)? {
            operands.push(self.tighter_than(precedence(mark))?);
        }
        Ok(ExprKind::Logic(op, operands.into_bump_slice()))
    }

    /// A comparison, a range or an assignment.
    fn binary(&mut self, left: Expr<'s>) -> Parsed<ExprKind<'s>> {
        let mark = self.token.kind;
        self.advance()?;
        let right = self.tighter_than(match precedence(mark) {
            Precedence::Assign => Precedence::NoOperator,
            level => level,
        })?;
        Ok(match mark {
            Kind::Compare(_) if matches!(self.token.kind, Kind::Compare(_)) => {
                return Err(Problem::new(self.token.span, "comparisons cannot be chained")
                    .help("join them with `&&`"));
            }
            Kind::Compare(op) => ExprKind::Compare(op, left, right),
            Kind::Equals => ExprKind::Assign { place: left, op: None, value: right },
            Kind::Compound(op) => ExprKind::Assign { place: left, op: Some(op), value: right },
            _ => ExprKind::Range { start: left, end: right, inclusive: mark == Kind::DotDotEquals },
        })
    }

    fn prefixed(&mut self) -> Parsed<Expr<'s>> {
        if self.at(Kind::Bang) || self.at(Kind::Arith(ArithOp::Sub)) {
            return self.unary();
        }
        self.parse_primary().and_then(|expr| self.postfixes(expr))
    }

    fn postfixes(&mut self, mut expr: Expr<'s>) -> Parsed<Expr<'s>> {
        while matches!(
            self.token.kind,
            Kind::Dot | Kind::OpenBracket | Kind::OpenParen | Kind::Question
        ) {
            self.sink()?;
            expr = self.postfix(expr)?;
        }
        Ok(expr)
    }

    fn unary(&mut self) -> Parsed<Expr<'s>> {
        let is_not = self.at(Kind::Bang);
        let start = self.advance()?;
        let kind = if is_not {
            ExprKind::Not(self.nested(Self::prefixed)?)
        } else {
            ExprKind::Negate(self.nested(Self::prefixed)?)
        };
        self.finish(start, kind)
    }

    fn postfix(&mut self, subject: Expr<'s>) -> Parsed<Expr<'s>> {
        let operator = self.token.kind;
        self.advance()?;
        let kind = match operator {
            Kind::OpenBracket => {
                let index = self.expression()?;
                self.expect(Kind::CloseBracket)?;
                ExprKind::Index(subject, index)
            }
            Kind::OpenParen => ExprKind::CallValue(subject, self.parse_arguments()?),
            Kind::Question => ExprKind::Try(subject),
            _ if self.at(Kind::Int) || self.at(Kind::Float) => self.parse_tuple_field(subject)?,
            _ => self.parse_member(subject)?,
        };
        self.finish(subject.span, kind)
    }

    /// A field or a method call, from after the `.`.
    fn parse_member(&mut self, subject: Expr<'s>) -> Parsed<ExprKind<'s>> {
        let name = self.name()?;
        let type_arguments = match self.eat_path_separator()? {
            true => self.parse_type_arguments()?,
            false if self.at(Kind::OpenParen) => &[],
            false => return Ok(ExprKind::Field(subject, self.arena.alloc(name))),
        };
        self.expect(Kind::OpenParen)?;
        let call = MethodCall { name, type_arguments, arguments: self.parse_arguments()? };
        Ok(ExprKind::Method(subject, self.arena.alloc(call)))
    }

    fn parse_tuple_field(&mut self, subject: Expr<'s>) -> Parsed<ExprKind<'s>> {
        // In `pair.0.1`, the lexer sees the float `0.1`.
        let text = self.text(self.token.span);
        let digits = text.split_once('.').map_or(text, |(digits, _)| digits);
        let index = digits.parse().map_err(|_| self.unexpected("a name or a tuple index"))?;
        self.truncate_token(digits.len() as u32);
        Ok(ExprKind::TupleField(subject, index, self.advance()?))
    }

    /// The rest of an argument list, from after its `(`.
    pub(super) fn parse_arguments(&mut self) -> Parsed<&'s [Expr<'s>]> {
        self.list(Kind::CloseParen, Self::expression)
    }
}
