//! Partitions a loop or a function that is too large for one region.
//!
//! Each partition is entered wherever another leaves for it, so the script passes from one to the next
//! through the engine's loop, and is not interpreted in between.

use super::fallible::{NoMemory, filled, push};
use super::plan::{Limits, Plan};
use super::scan::{Extent, find_jumps, find_loops};
use crate::bytecode::Image;
use crate::bytecode::{Instruction, Section};
use alloc::vec::Vec;
use core::ops::Range;

/// Counts instructions, and with each call its callee, the first time and if that is small.
struct SizeCounter<'a> {
    image: Image<'a>,
    max_callee: usize,
    /// For each function, the last `generation` that counted it.
    seen: Vec<u32>,
    generation: u32,
}

impl<'a> SizeCounter<'a> {
    fn new(image: Image<'a>, size: usize) -> Result<Self, NoMemory> {
        let seen = filled(0, image.count(Section::Functions) as usize)?;
        Ok(Self { image, max_callee: size / 4, seen, generation: 0 })
    }

    fn measure_instruction(&mut self, instruction: Instruction) -> usize {
        let callee = Extent::callee(self.image, instruction).filter(|callee| {
            let last = core::mem::replace(&mut self.seen[callee.index as usize], self.generation);
            callee.len() <= self.max_callee && last != self.generation
        });
        instruction.word_count() as usize + callee.map_or(0, |callee| callee.len())
    }

    /// Where the longest prefix of `positions` with a size of at most `limit` ends.
    fn fill(&mut self, positions: Range<u32>, limit: usize) -> u32 {
        self.generation += 1;
        let mut size = 0;
        let first_excess = self.image.instructions(positions.clone()).find(|&(_, instruction)| {
            size += self.measure_instruction(instruction);
            size > limit
        });
        first_excess.map_or(positions.end, |(position, _)| position)
    }
}

/// The innermost loop around `position`, or else its function unless that is the top level.
fn find_enclosing_extent(image: Image<'_>, position: u32) -> Result<Option<Extent>, NoMemory> {
    let function = Extent::function_at(image, position);
    let loops = find_loops(image, function.positions.clone())?;
    Ok(match loops.into_iter().rfind(|it| it.contains(&position)) {
        Some(body) => Some(function.part(body)),
        None => (function.index != 0).then_some(function),
    })
}

/// The first `count` partitions of the loop or function around `position`.
///
/// There are none if one region would hold it, with at least half of its small callees.
pub(crate) fn split_around(
    image: Image<'_>,
    position: u32,
    limits: Limits<'_>,
    count: usize,
) -> Result<Vec<Plan>, NoMemory> {
    let size = limits.size;
    let (mut plans, mut counter) = (Vec::new(), SizeCounter::new(image, size)?);
    let Some(whole) = find_enclosing_extent(image, position)? else { return Ok(plans) };
    let Range { mut start, end } = whole.positions;
    if whole.len() <= size && counter.fill(start..end, 2 * size) == end {
        return Ok(plans);
    }

    let loops = find_loops(image, start..end)?;
    while start < end && plans.len() < count {
        let cut = counter.fill(start..end, size);
        // An inner loop moves to the next partition, rather than be cut.
        let later = loops[loops.partition_point(|it| it.start <= start)..].iter();
        let mut begun = later.take_while(|it| it.start < cut);
        let cut = begun.find(|it| cut < it.end && it.len() <= size).map_or(cut, |it| it.start);
        push(&mut plans, Plan::for_partition(image, whole.part(start..cut), limits)?)?;
        start = cut;
    }

    for (from, to) in find_jumps(image, whole.positions) {
        let index = plans.partition_point(|plan| plan.extents[0].positions.end <= to);
        if let Some(Plan { extents, entry_positions, .. }) = plans.get_mut(index)
            && extents[0].positions.contains(&to)
            && !extents[0].positions.contains(&from)
        {
            push(entry_positions, to)?;
        }
    }
    Ok(plans)
}
