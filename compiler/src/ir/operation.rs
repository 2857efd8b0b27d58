//! The numeric opcodes as a matrix: what an opcode computes, and in which number type.
//!
//! The front end selects opcodes from it, and the passes match on an opcode's [`Meaning`], so that
//! each of their rules covers every width.

use hakmem_core::bytecode::{Op, Operand};

/// The number type in which an operation reads its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Domain {
    const ALL: [Self; 6] = [Self::I32, Self::U32, Self::I64, Self::U64, Self::F32, Self::F64];

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn bits(self) -> u32 {
        if matches!(self, Self::I32 | Self::U32 | Self::F32) { 32 } else { 64 }
    }

    /// The integer that a slot with these bits holds in this domain.
    pub fn read_integer(self, bits: i64) -> i128 {
        match self {
            Self::I32 | Self::F32 => (bits as i32).into(),
            Self::U32 => (bits as u32).into(),
            Self::I64 | Self::F64 => bits.into(),
            Self::U64 => (bits as u64).into(),
        }
    }
}

/// What an opcode computes. One that serves both signednesses has the signed domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub operation: Operation,
    pub domain: Domain,
    /// Whether the right operand is an immediate.
    pub has_immediate: bool,
}

macro_rules! parse_cell {
    (_) => {
        None
    };
    ($op:ident) => {
        Some(Op::$op)
    };
}

macro_rules! operations {
    ($($name:ident [$($register:tt)*] $([$($immediate:tt)*])?)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation {
            $($name,)*
        }

        /// Each operation's opcodes by [`Domain`]: on two registers, and with an immediate.
        const MATRIX: &[(Operation, [&[Option<Op>]; 2])] = &[
            $((Operation::$name, [&[$(parse_cell!($register)),*], &[$($(parse_cell!($immediate)),*)?]]),)*
        ];
    };
}

// The columns are i32, u32, i64, u64, f32 and f64. A row ends at its last opcode.
operations! {
    Add            [AddI32 AddU32 Add AddU64 F32Add FloatAdd]  [AddImmI32 AddImmU32 AddImm]
    Sub            [SubI32 SubU32 Sub SubU64 F32Sub FloatSub]  [SubImmI32 SubImmU32]
    Mul            [MulI32 MulU32 Mul MulU64 F32Mul FloatMul]  [MulImmI32 _ MulImm]
    Div            [DivI32 DivU32 Div DivU64 F32Div FloatDiv]  [_ _ DivBy]
    Rem            [RemI32 RemU32 Rem RemU64 F32Rem FloatRem]  [_ _ RemBy]
    SubFrom        []                                          [_ _ SubFromImm]
    MulAdd         [MulAddI32 _ MulAdd _ F32MulAdd FloatMulAdd]
    MulSub         [_ _ _ _ F32MulSub FloatMulSub]
    Pow            [_ _ Pow PowU64]
    WrappingAdd    [Add32 Add32 WrappingAdd WrappingAdd]       [AddImm32 AddImm32]
    WrappingSub    [Sub32 Sub32 WrappingSub WrappingSub]       [SubImm32 SubImm32]
    WrappingMul    [Mul32 Mul32 WrappingMul WrappingMul]       [MulImm32 MulImm32]

    And            [And32 And32 And And]                       [AndImm32 AndImm32 AndImm AndImm]
    Or             [Or32 Or32 Or Or]                           [OrImm32 OrImm32]
    Xor            [Xor32 Xor32 Xor Xor]                       [XorImm32 XorImm32 XorImm XorImm]
    Shl            [Shl32 Shl32 Shl Shl]                       [ShlImm32 ShlImm32 ShlImm ShlImm]
    Shr            [ShrI32 ShrU32 Shr ShrLogical]              [ShrImmI32 ShrImmU32 ShrImm ShrLogicalImm]
    RotateLeft     [Rotl32 Rotl32 Rotl Rotl]                   [RotlImm32 RotlImm32]
    CountOnes      [CountOnes32 CountOnes32 CountOnes CountOnes]
    LeadingZeros   [LeadingZeros32 LeadingZeros32 LeadingZeros LeadingZeros]
    TrailingZeros  [TrailingZeros32 TrailingZeros32 TrailingZeros TrailingZeros]
    SwapBytes      [SwapBytes32 SwapBytes32 SwapBytes SwapBytes]

    Min            [MinI32 MinU32 Min _ F32Min FloatMin]
    Max            [MaxI32 MaxU32 Max _ F32Max FloatMax]
    Abs            [AbsI32 _ Abs _ F32Abs FloatAbs]
    Neg            [_ _ _ _ F32Neg FloatNeg]
    Sqrt           [_ _ _ _ F32Sqrt FloatSqrt]
    Floor          [_ _ _ _ F32Floor Floor]
    Ceil           [_ _ _ _ F32Ceil Ceil]
    Round          [_ _ _ _ F32Round Round]

    Eq             [Eq32 Eq32 Eq Eq F32Eq FloatEq]
    Ne             [Ne32 Ne32 Ne Ne]
    Lt             [LtI32 LtU32 Lt LtU64 F32Lt FloatLt]
    Le             [LeI32 LeU32 Le LeU64 F32Le FloatLe]

    JumpIfEq       [JumpIfEq32 JumpIfEq32 JumpIfEq JumpIfEq]   [JumpIfEqImm32 JumpIfEqImm32 JumpIfEqImm]
    JumpIfNe       [JumpIfNe32 JumpIfNe32 JumpIfNe JumpIfNe]   [JumpIfNeImm32 JumpIfNeImm32 JumpIfNeImm]
    JumpIfLt       [JumpIfLtI32 JumpIfLtU32 JumpIfLt _ JumpIfF32Lt JumpIfFloatLt]
                                                               [JumpIfLtImmI32 JumpIfLtImmU32 JumpIfLtImm]
    JumpIfLe       [JumpIfLeI32 JumpIfLeU32 JumpIfLe _ JumpIfF32Le JumpIfFloatLe]
    JumpIfGe       []                                          [JumpIfGeImmI32 JumpIfGeImmU32 JumpIfGeImm]
    JumpUnlessLt   [_ _ _ _ JumpUnlessF32Lt JumpUnlessFloatLt]
    JumpUnlessLe   [_ _ _ _ JumpUnlessF32Le JumpUnlessFloatLe]
    JumpIfMask     []                                          [JumpIfMask32 JumpIfMask32 JumpIfMask]
    JumpUnlessMask []                                          [JumpUnlessMask32 JumpUnlessMask32 JumpUnlessMask]
    Loop           [LoopI32 LoopU32 Loop]
    LoopThrough    [LoopThroughI32 LoopThroughU32 LoopThrough]
}

static MEANINGS: [Option<Meaning>; Op::NUMBER_LIMIT] = {
    let mut table = [None; Op::NUMBER_LIMIT];
    let mut index = 2 * MATRIX.len() * Domain::ALL.len();
    // Backwards, so that the first of an opcode's columns is the one that remains.
    while index > 0 {
        index -= 1;
        let (row, column) = (index / Domain::ALL.len(), index % Domain::ALL.len());
        let (operation, forms) = MATRIX[row / 2];
        if column < forms[row % 2].len()
            && let Some(op) = forms[row % 2][column]
        {
            let (domain, has_immediate) = (Domain::ALL[column], row % 2 == 1);
            table[op as usize] = Some(Meaning { operation, domain, has_immediate });
        }
    }
    table
};

impl Meaning {
    #[inline]
    pub fn of(op: Op) -> Option<Self> {
        MEANINGS[op as usize]
    }

    /// The opcode with this meaning, if the VM has one.
    #[inline]
    pub fn find_op(self) -> Option<Op> {
        let (_, forms) = MATRIX[self.operation as usize];
        *forms[usize::from(self.has_immediate)].get(self.domain as usize)?
    }
}

impl Operation {
    /// The opcode that takes its operands from registers, if the VM has one.
    #[inline]
    pub fn find_op(self, domain: Domain) -> Option<Op> {
        Meaning { operation: self, domain, has_immediate: false }.find_op()
    }

    /// As [`find_op`](Self::find_op), where the caller knows that the VM has the opcode.
    #[inline]
    pub fn get_op(self, domain: Domain) -> Op {
        self.find_op(domain).unwrap_or_else(|| unreachable!("no {self:?} opcode for {domain:?}"))
    }

    /// The opcode and the immediate for a right operand of `value`, if they exist. A divisor is not
    /// an immediate in this sense.
    pub fn find_immediate_form(self, domain: Domain, value: i128) -> Option<(Op, i32)> {
        let encode = |operation, value| {
            let op = Meaning { operation, domain, has_immediate: true }.find_op()?;
            let range = match op.operands() {
                [_, Operand::Signed, _] | [.., Operand::Signed] => -0x8000..=0x7FFF,
                [_, Operand::Unsigned, _] | [.., Operand::Unsigned] => 0..=0xFFFF,
                [.., Operand::Bits] => 0..=63,
                [.., Operand::Bits32] => 0..=31,
                _ => return None,
            };
            range.contains(&value).then_some((op, value as i32))
        };
        encode(self, value).or_else(|| match self {
            Self::Add => encode(Self::Sub, -value),
            Self::Sub => encode(Self::Add, -value),
            Self::WrappingAdd => encode(Self::WrappingSub, -value),
            Self::WrappingSub => encode(Self::WrappingAdd, -value),
            _ => None,
        })
    }

    /// The operation that gives the same result wherever this one does not overflow.
    pub fn to_wrapping(self) -> Self {
        match self {
            Self::Add => Self::WrappingAdd,
            Self::Sub => Self::WrappingSub,
            Self::Mul => Self::WrappingMul,
            other => other,
        }
    }

    /// The branch that is taken when this comparison holds.
    pub fn to_branch(self) -> Option<Self> {
        Some(match self {
            Self::Eq => Self::JumpIfEq,
            Self::Ne => Self::JumpIfNe,
            Self::Lt => Self::JumpIfLt,
            Self::Le => Self::JumpIfLe,
            _ => return None,
        })
    }
}

/// The branch that is taken exactly when `op` is not, and whether its operands are swapped.
pub fn find_opposite(op: Op) -> Option<(Op, bool)> {
    use Operation::*;
    let Some(meaning) = Meaning::of(op) else {
        return match op {
            Op::JumpIfNone => Some((Op::JumpIfSome, false)),
            Op::JumpIfSome => Some((Op::JumpIfNone, false)),
            _ => None,
        };
    };
    let (operation, is_swapped) = match meaning.operation {
        JumpIfLt if meaning.domain.is_float() => (JumpUnlessLt, false),
        JumpIfLe if meaning.domain.is_float() => (JumpUnlessLe, false),
        JumpIfLt if meaning.has_immediate => (JumpIfGe, false),
        JumpIfLt => (JumpIfLe, true),
        JumpIfLe => (JumpIfLt, true),
        JumpIfGe | JumpUnlessLt => (JumpIfLt, false),
        JumpUnlessLe => (JumpIfLe, false),
        JumpIfEq => (JumpIfNe, false),
        JumpIfNe => (JumpIfEq, false),
        JumpIfMask => (JumpUnlessMask, false),
        JumpUnlessMask => (JumpIfMask, false),
        _ => return None,
    };
    Some((Meaning { operation, ..meaning }.find_op()?, is_swapped))
}

#[cfg(test)]
mod tests {
    use hakmem_core::bytecode::Class;

    use super::*;

    #[test]
    fn every_branch_but_a_loop_is_the_opposite_of_its_opposite() {
        let branches = Op::ALL.iter().filter(|op| op.class() == Class::Branch);
        for &op in branches.filter(|op| op.operands()[2] != Operand::BackTarget) {
            let (opposite, is_swapped) = find_opposite(op).unwrap_or_else(|| panic!("{op:?}"));
            assert_eq!(find_opposite(opposite), Some((op, is_swapped)));
        }
    }

    #[test]
    fn an_opcode_reads_operands_as_wide_as_its_domain() {
        for &op in Op::ALL {
            let Some(meaning) = Meaning::of(op) else { continue };
            let left_field = usize::from(op.class() != Class::Branch);
            assert_eq!(op.is_narrow(left_field), meaning.domain.bits() == 32, "{op:?}");
            assert_eq!(meaning.find_op(), Some(op));
        }
    }
}
