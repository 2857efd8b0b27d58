//! Prefix words, which hold the high bytes of the next word's operands.

use super::table::Op;
use crate::bytecode::operand::Operand;

/// What is added, modulo 2^16, to a `Signed` or `Target` operand in an image.
pub const BIAS: u16 = 1 << 7;

/// What is added, modulo 2^32, to an `Int32` or `Target32` operand in an image.
pub const WIDE_BIAS: u32 = 1 << 15;

/// The first byte of a prefix word. It says how the operands are widened, so that an interpreter
/// needs no table for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Prefix {
    /// Three unsigned 16-bit fields.
    Unsigned = 248,
    /// Field `c` is signed.
    SignedC = 249,
    /// Fields `b` and `c` are signed.
    SignedBC = 250,
    /// The prefix's `b` and `c` are the high half of a wide operand.
    Wide = 251,
    /// As `Unsigned`, and the operation's number is 256 more than the opcode byte.
    SecondPage = 252,
}

impl Prefix {
    /// Whether a word that starts with `byte` is a prefix. No opcode byte is as large.
    #[inline(always)]
    pub const fn is_prefix(byte: u8) -> bool {
        byte >= Self::Unsigned as u8
    }
}

impl Op {
    /// The only prefix that the operation may have. On the second page it is required.
    #[inline]
    pub const fn prefix(self) -> Prefix {
        match self.operands() {
            _ if self as u16 >= 256 => Prefix::SecondPage,
            [_, Operand::Signed, _] => Prefix::SignedBC,
            [_, _, Operand::Signed | Operand::Target] => Prefix::SignedC,
            [_, b, _] if b.is_wide() => Prefix::Wide,
            _ => Prefix::Unsigned,
        }
    }
}
