//! Reading an image's code: its instructions, their targets and its loops.

use super::fallible::{NoMemory, collect};
use crate::bytecode::Image;
use crate::bytecode::{ArrayKind, ConstantArray, Function, Instruction, Op, Section};
use alloc::vec::Vec;
use core::ops::Range;

/// The position and the target of each jump at `positions`.
pub(crate) fn find_jumps(
    image: Image<'_>,
    positions: Range<u32>,
) -> impl Iterator<Item = (u32, u32)> {
    image
        .instructions(positions)
        .filter_map(|(at, instruction)| Some((at, instruction.target(at)?)))
}

/// The loops that lie wholly in `positions`, each from its header to its last jump back, in order.
pub(crate) fn find_loops(
    image: Image<'_>,
    positions: Range<u32>,
) -> Result<Vec<Range<u32>>, NoMemory> {
    let first = positions.start;
    let mut loops = collect(image.instructions(positions).filter_map(|(at, instruction)| {
        let header = instruction.target(at).filter(|to| (first..=at).contains(to))?;
        Some(header..at + instruction.word_count())
    }))?;
    loops.sort_unstable_by_key(|it| (it.start, !it.end));
    loops.dedup_by_key(|it| it.start);
    Ok(loops)
}

/// The most constants and array elements that are searched for function values.
const MAX_SEARCHED_VALUES: usize = 1 << 16;

/// The constants and the elements of read-only arrays that could be function values, in ascending order.
pub(crate) fn find_function_values(image: Image<'_>) -> Result<Vec<i64>, NoMemory> {
    let tables =
        (0..image.count(Section::Arrays)).filter_map(|index| match image.array(index)? {
            ConstantArray::Packed(ArrayKind::Scalars, bytes) => Some(bytes),
            _ => None,
        });
    let elements = [image.section(Section::Constants)].into_iter().chain(tables);
    let elements = elements.flat_map(|bytes| bytes.as_chunks().0).take(MAX_SEARCHED_VALUES);
    let indexes = 1..image.count(Section::Functions);
    let is_function = |&value: &i64| value >> 48 == 0 && indexes.contains(&(value as u32));
    let mut values = collect(elements.map(|bytes| i64::from_le_bytes(*bytes)).filter(is_function))?;
    values.sort_unstable();
    values.dedup();
    Ok(values)
}

/// All of a function, or a part of it.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    /// The function's index.
    pub(crate) index: u32,
    pub(crate) function: Function,
    pub(crate) positions: Range<u32>,
}

impl Extent {
    pub(crate) fn whole(index: u32, function: Function) -> Self {
        Self { index, function, positions: function.entry..function.entry + function.len }
    }

    pub(crate) fn function_at(image: Image<'_>, position: u32) -> Self {
        let (index, function) = image.function_at(position);
        Self::whole(index, function)
    }

    /// The function that `instruction` calls, if it is a call.
    pub(crate) fn callee(image: Image<'_>, instruction: Instruction) -> Option<Self> {
        Self::get_function(image, (instruction.op == Op::Call).then_some(instruction.c.into())?)
    }

    pub(crate) fn get_function(image: Image<'_>, index: u32) -> Option<Self> {
        Some(Self::whole(index, image.record(Section::Functions, index)?))
    }

    pub(crate) fn part(&self, positions: Range<u32>) -> Self {
        Self { positions, ..*self }
    }

    pub(crate) fn len(&self) -> usize {
        self.positions.len()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.len() == self.function.len as usize
    }
}
