//! Re-encoding version 1 instructions as words.
//!
//! An instruction's length depends only on the old code, never on new positions. So there is no
//! relaxation loop, and a backtrace can map a position back without a table.

use super::reader::{Decoded, Reader};
use crate::bytecode::{Instruction, Op, Operand};

/// The length of a branch whose target may be out of its range. It becomes:
///
/// ```text
///     branch taken        2 words
///     Jump next           1 word
/// taken:
///     Jump target         2 words
/// next:
/// ```
const FAR_BRANCH_WORDS: u32 = 5;

/// The most instructions that a branch can span and still be certain to reach its target.
const MAX_NEAR_SPAN: u32 = i16::MAX as u32 / FAR_BRANCH_WORDS - 1;

/// The most instructions that a branch without a prefix can span.
const MAX_SHORT_SPAN: u32 = i8::MAX as u32;

impl Decoded {
    /// An upper bound on the length of this instruction, which is at `position`.
    fn max_word_count(self, position: u32) -> u32 {
        let is_branch = self.instruction.op.operands()[2] == Operand::Target;
        match self.target {
            None => self.instruction.word_count(),
            Some(target) if is_branch && target.abs_diff(position) > MAX_NEAR_SPAN => {
                FAR_BRANCH_WORDS
            }
            Some(_) => 2,
        }
    }
}

impl Reader<'_> {
    /// The length in words that the instruction at `position` has after the upgrade.
    pub(super) fn count_words(self, position: u32) -> u32 {
        let Some(decoded) = self.read(position) else { return 1 };
        let max_word_count = decoded.max_word_count(position);
        let Some(target) = decoded.target else { return max_word_count };
        let (span, sign) = match target > position {
            true => (position + 1..target, 1),
            false => (target..position + 1, -1),
        };
        let max_distance = match span.end - span.start {
            ..=MAX_SHORT_SPAN => {
                span.filter_map(|it| Some(self.read(it)?.max_word_count(it))).sum()
            }
            span_len => span_len * FAR_BRANCH_WORDS,
        };
        let jump = decoded.instruction.with_distance(sign * max_distance as i32);
        jump.map_or(max_word_count, Instruction::word_count)
    }

    /// Appends the words of the instruction at `position`. `new_positions` has the new position of
    /// each instruction and of the end of the code.
    ///
    /// Returns `None` for a loop of over 65,535 words, which the version 1 compiler never wrote.
    pub(super) fn write_instruction(
        self,
        position: u32,
        new_positions: &[u32],
        out: &mut impl Extend<u8>,
    ) -> Option<()> {
        let mut emit = |instruction: Instruction| out.extend(instruction.encode().flatten());
        let Decoded { instruction, target } = self.read(position)?;
        let Some(target) = target else {
            emit(instruction);
            return Some(());
        };
        let &[start, end] = new_positions.get(position as usize..)?.first_chunk()?;
        let distance = new_positions.get(target as usize)?.wrapping_sub(end) as i32;
        match end - start {
            1 => emit(instruction.with_distance(distance)?),
            2 => emit(instruction.with_prefix().with_distance(distance)?),
            _ => {
                emit(instruction.with_prefix().with_distance(1)?);
                emit(Instruction::wide(Op::Jump, 0, 2));
                emit(Instruction::wide(Op::Jump, 0, distance as u32).with_prefix());
            }
        }
        Some(())
    }
}
