//! The values of operands that select among the variants of an operation.

/// The trap of [`Op::Panic`](super::Op::Panic): its operand `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PanicKind {
    /// `panic`.
    Panic,
    /// A failed `assert`.
    Assertion,
    /// A use of `none`.
    None,
    /// A value that is out of range.
    Range,
}

/// How a float is written: operand `c` of [`Op::TextFloatAs`](super::Op::TextFloatAs).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// `{}`
    Decimal,
    /// `{:?}`
    Debug,
    /// `{:e}`
    LowerExponent,
    /// `{:E}`
    UpperExponent,
}

/// The largest width or precision that an operation reads from a slot.
pub const MAX_FORMAT_WIDTH: u16 = 10_000;

/// A function of one float: operand `c` of [`Op::FloatMath`](super::Op::FloatMath).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each has the name of its Rust method")]
pub enum MathFunction {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Exp,
    Ln,
    Log2,
    Log10,
}
