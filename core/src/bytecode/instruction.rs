//! One instruction, and the meaning of its immediate operands.

use super::opcode::{BIAS, Op, Prefix, WIDE_BIAS};
use super::operand::Operand;

/// The size of a [`Word`] in bytes.
pub const WORD_SIZE: usize = 4;

/// The unit of code. A position is the index of a word in the code section.
pub type Word = [u8; WORD_SIZE];

/// A decoded instruction. Its fields hold plain values, without the bias that they have in an image.
///
/// ```text
/// | prefix | a >> 8 | b >> 8 | c >> 8 |    optional, except on the second page
/// | opcode |   a    |   b    |   c    |
/// ```
///
/// ```
/// use hakmem_core::bytecode::{Instruction, Op};
///
/// for (immediate, word_count) in [(7, 1), (-7_i16, 1), (700, 2)] {
///     let add = Instruction::new(Op::AddImm, 0, 1, immediate as u16);
///     let words = Vec::from_iter(add.encode());
///     assert_eq!((words.len(), Instruction::decode(&words)), (word_count, Some(add)));
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The operation.
    pub op: Op,
    /// The first operand.
    pub a: u16,
    /// The second operand.
    pub b: u16,
    /// The third operand.
    pub c: u16,
    /// Whether a prefix word comes first. It must be true if the operands or `op` require one.
    pub has_prefix: bool,
}

/// What is added to a 16-bit operand in an image, so that small negative values fit one byte.
const fn get_bias(role: Operand) -> u16 {
    if matches!(role, Operand::Signed | Operand::Target) { BIAS } else { 0 }
}

const fn get_wide_bias(role: Operand) -> u32 {
    if matches!(role, Operand::Int32 | Operand::Target32) { WIDE_BIAS } else { 0 }
}

impl Instruction {
    /// An instruction in its shortest form.
    #[inline]
    pub const fn new(op: Op, a: u16, b: u16, c: u16) -> Self {
        let instruction = Self { op, a, b, c, has_prefix: false };
        let [a, b, c] = instruction.to_stored_fields();
        Self { has_prefix: (op as u16 | a | b | c) > 0xFF, ..instruction }
    }

    /// An instruction with a wide operand, in its shortest form.
    #[inline]
    pub const fn wide(op: Op, a: u16, bc: u32) -> Self {
        Self::new(op, a, bc as u16, (bc >> 16) as u16)
    }

    /// The same instruction in two words.
    pub const fn with_prefix(self) -> Self {
        Self { has_prefix: true, ..self }
    }

    /// This jump with its target `distance` words from its end, or `None` if its operand cannot
    /// hold `distance`. The result has a prefix if `self` has one or `distance` requires one.
    #[inline]
    pub fn with_distance(self, distance: i32) -> Option<Self> {
        let Self { op, a, b, .. } = self;
        let jump = match op.operands() {
            [_, Operand::Target32, _] => Self::wide(op, a, distance as u32),
            [_, _, Operand::Target] => Self::new(op, a, b, i16::try_from(distance).ok()? as u16),
            [_, _, Operand::BackTarget] => {
                Self::new(op, a, b, distance.checked_neg()?.try_into().ok()?)
            }
            _ => return None,
        };
        Some(Self { has_prefix: jump.has_prefix || self.has_prefix, ..jump })
    }

    /// Reads the instruction at the start of `words`. Returns `None` if the opcode is unassigned,
    /// or the prefix is not the operation's or has no word after it.
    #[cfg_attr(compact, inline(never))]
    #[cfg_attr(not(compact), inline)]
    pub fn decode(words: &[Word]) -> Option<Self> {
        let first = *words.first()?;
        let has_prefix = Prefix::is_prefix(first[0]);
        let (high, low) = if has_prefix { (first, *words.get(1)?) } else { ([0; 4], first) };
        let page = u8::from(high[0] == Prefix::SecondPage as u8);
        let op = Op::from_number(u16::from_le_bytes([low[0], page]))?;
        if has_prefix && high[0] != op.prefix() as u8 {
            return None;
        }
        let field = |index: usize| u16::from_le_bytes([low[index], high[index]]);
        let [_, b_role, c_role] = op.operands();
        let (b, c) = if b_role.is_wide() {
            let stored = u32::from_le_bytes([low[2], low[3], high[2], high[3]]);
            let bc = stored.wrapping_sub(get_wide_bias(b_role));
            (bc as u16, (bc >> 16) as u16)
        } else {
            (field(2).wrapping_sub(get_bias(b_role)), field(3).wrapping_sub(get_bias(c_role)))
        };
        Some(Self { op, a: field(1), b, c, has_prefix })
    }

    /// The instruction's one or two words.
    #[inline]
    pub fn encode(self) -> impl Iterator<Item = Word> {
        debug_assert!(self.has_prefix || self == Self::new(self.op, self.a, self.b, self.c));
        let [a, b, c] = self.to_stored_fields().map(u16::to_le_bytes);
        let prefix = self.has_prefix.then(|| [self.op.prefix() as u8, a[1], b[1], c[1]]);
        prefix.into_iter().chain([[self.op as u8, a[0], b[0], c[0]]])
    }

    /// The fields as an image holds them: the high bytes in the prefix, the low bytes after it.
    #[inline]
    const fn to_stored_fields(self) -> [u16; 3] {
        let [_, b_role, c_role] = self.op.operands();
        if b_role.is_wide() {
            let bc = self.bc().wrapping_add(get_wide_bias(b_role)).to_le_bytes();
            [self.a, u16::from_le_bytes([bc[0], bc[2]]), u16::from_le_bytes([bc[1], bc[3]])]
        } else {
            [self.a, self.b.wrapping_add(get_bias(b_role)), self.c.wrapping_add(get_bias(c_role))]
        }
    }

    /// The instruction's length in words: 1 or 2.
    #[inline]
    pub const fn word_count(self) -> u32 {
        1 + self.has_prefix as u32
    }

    /// `[a, b, c]`.
    pub const fn fields(self) -> [u16; 3] {
        [self.a, self.b, self.c]
    }

    /// The wide operand.
    pub const fn bc(self) -> u32 {
        self.b as u32 | (self.c as u32) << 16
    }

    /// The position that the instruction may jump to, when it is itself at `position`.
    #[inline]
    pub const fn target(self, position: u32) -> Option<u32> {
        let distance = match self.op.operands() {
            [_, Operand::Target32, _] => self.bc() as i32,
            [_, _, Operand::Target] => self.c as i16 as i32,
            [_, _, Operand::BackTarget] => -(self.c as i32),
            _ => return None,
        };
        Some(position.wrapping_add(self.word_count()).wrapping_add_signed(distance))
    }
}

/// What an array holds: operand `b` of [`Op::NewArray`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayKind {
    /// Bytes: `bytes`, and arrays of `bool`.
    Bytes,
    /// Scalars.
    Scalars,
    /// References.
    Refs,
    /// 2-byte integers.
    Packed16,
    /// 4-byte integers or floats.
    Packed32,
}

/// How elements are compared: operand `b` of [`Op::SortPacked`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortOrder {
    /// As signed integers.
    Signed,
    /// As unsigned integers.
    Unsigned,
    /// As floats of the elements' width, with NaN last.
    Float,
}

/// How an integer is written: operand `b` of [`Op::TextInt`]. As in Rust, only a decimal has a
/// sign; the others show a negative number's two's complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Radix {
    /// `{}`
    Decimal,
    /// `{:x}`
    Hex,
    /// `{:X}`
    UpperHex,
    /// `{:o}`
    Octal,
    /// `{:b}`
    Binary,
}

/// Where padding goes: operand `c` of [`Op::TextPad`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Align {
    /// `{:<8}`
    Left,
    /// `{:^8}`
    Center,
    /// `{:>8}`
    Right,
    /// `{:08}`: after a minus sign.
    AfterSign,
}

/// Operand `b` of [`Op::TextFloat`] that asks for the fewest digits that read back the same.
pub const SHORTEST: u16 = u16::MAX;

/// The bits of the usual NaN. A NaN that is copied out of a script becomes this one,
/// since engines differ in which of two NaNs an operation keeps.
pub const USUAL_NAN: i64 = 0x7FF8 << 48;
