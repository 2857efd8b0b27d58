//! What an operand field means.

/// The role of one 16-bit field of an instruction, which is all that the verifier needs to know.
///
/// The roles from [`Int32`](Self::Int32) on are *wide*: they stand in field `b` and take `c` as
/// their high half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// Zero, or the high half of a wide operand.
    Unused,
    /// A scalar slot that is read.
    In,
    /// A scalar slot that is written.
    Out,
    /// A scalar slot that is read, then written.
    InOut,
    /// The first of two adjacent scalar slots that are read.
    Pair,
    /// A reference slot that is read.
    Ref,
    /// A reference slot that is written.
    RefOut,
    /// A reference slot that is read, and perhaps written.
    RefInOut,
    /// The first of a run of scalar slots, whose length field `c` implies.
    Window,
    /// The first of a run of reference slots, whose length field `c` implies.
    RefWindow,
    /// A count of reference slots, from slot 0.
    RefCount,
    /// A count of scalar slots that are read, from slot 0.
    Count,
    /// A signed number.
    Signed,
    /// An unsigned number.
    Unsigned,
    /// A count of bits, from 0 to 63.
    Bits,
    /// A count of bits, from 0 to 31.
    Bits32,
    /// A field number, below 255.
    Field,
    /// A struct's count of scalar fields, plus 256 times its count of reference fields.
    Shape,
    /// A signed distance in instructions, from this one.
    Target,
    /// A [`Target`](Self::Target) that is not after this instruction.
    BackTarget,
    /// An index into the divisors.
    Divisor,
    /// An index into the functions, other than 0.
    Function,
    /// An index into the imports.
    Import,
    /// A number that a front end assigns to a function type.
    Signature,
    /// A signed number.
    Int32,
    /// An index into the constants.
    Constant32,
    /// An index into the literals.
    Literal32,
    /// An index into the read-only arrays.
    Data32,
    /// A scalar global.
    Global32,
    /// A reference global.
    RefGlobal32,
    /// A signed distance in instructions, from this one.
    Target32,
}

impl Operand {
    /// How many roles there are.
    pub(super) const COUNT: usize = Self::Target32 as usize + 1;

    /// Whether the operand spans fields `b` and `c`.
    pub const fn is_wide(self) -> bool {
        self as u8 >= Self::Int32 as u8
    }
}
