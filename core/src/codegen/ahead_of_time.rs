//! Whole functions of an image as one C file, with the tables of its native section.

use super::c::{Hardware, Linkage, Source};
use super::ir::{Step, Width};
use super::lower::lower;
use super::optimise::hoisting::is_memory_access;
use super::plan::Plan;
use super::scan::Extent;
use super::target::Target;
use crate::bytecode::{ExactSlots, Image, NativeExit, Op, Section};
use alloc::string::{String, ToString};
use alloc::vec::Vec;

/// The linear memory that code for a 32-bit target requires. An access at a smaller offset than this
/// has a shorter bounds check.
const MIN_MEMORY_SIZE: u32 = 256;

/// The C for some functions. It exports `entry0`, `entry1` and so on.
pub struct Translation {
    /// The text of the C file.
    pub source: String,
    /// The position and the routine of each entry, in the order of their symbols.
    pub entries: Vec<(u32, usize)>,
    /// The routines that each of `routine0`, `routine1` and so on calls.
    pub callees: Vec<Vec<usize>>,
    /// The code must not be entered while the linear memory is smaller than this.
    pub min_memory_size: u32,
    /// In the order of their numbers.
    pub exits: Vec<(NativeExit, ExactSlots)>,
    /// The words in the longest function.
    pub longest_len: u32,
}

/// Translates the functions with the indexes `functions`. A call to any other is a side exit.
/// Returns `None` if memory runs out.
pub fn translate(
    image: Image<'_>,
    functions: &[u32],
    target: &Target,
    hardware: Hardware,
    is_journaled: bool,
) -> Option<Translation> {
    let extents = functions.iter().map(|&index| Extent::get_function(image, index));
    let plan = Plan::for_functions(image, extents.collect::<Option<_>>()?).ok()?;
    let list_ops = || image.instructions(0..image.count(Section::Code)).map(|(_, it)| it.op);
    let needs_memory = target.pointer_width == Width::U32 && list_ops().any(is_memory_access);
    let target = &Target {
        may_map_constant_data: list_ops().any(|op| op == Op::MemoryMap),
        min_memory_size: if needs_memory { MIN_MEMORY_SIZE } else { 0 },
        ..*target
    };
    let lowered = lower(image, &plan, (0, 0), target).ok()?;
    let (region, linkage) = (&lowered.region, Linkage::InPlace { hardware, is_journaled });
    let routines = region.entries.iter().map(|entry| entry.routine);
    let callees = region.routines.iter().map(|routine| {
        let callees = routine.steps.iter().filter_map(|step| match *step {
            Step::Call { routine, .. } => Some(routine),
            _ => None,
        });
        callees.collect()
    });
    let exits = lowered.side_exits.iter().map(|exit| {
        (
            NativeExit { position: exit.position, reason: exit.reason.encode() },
            exit.encode_exact_slots(),
        )
    });
    Some(Translation {
        source: Source { region, target, linkage }.to_string(),
        entries: lowered.entry_positions.iter().copied().zip(routines).collect(),
        callees: callees.collect(),
        min_memory_size: target.min_memory_size,
        exits: exits.collect(),
        longest_len: lowered.longest as u32,
    })
}
