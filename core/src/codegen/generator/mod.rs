//! The machine code generator: one pass over each routine's steps, for any instruction set.
//!
//! ```text
//! | routine 0: steps | slow paths | stubs | exits | routine 1: steps | .. | entries |
//! ```
//!
//! Cold code follows the steps, so a check that passes falls through.

mod calls;
mod divide;
mod layout;
mod soft_float;
mod state;
mod steps;
mod stubs;
mod unrolling;

pub use super::error::Error;

use super::fallible::collect;
use super::ir::{Region, Width};
use super::isa::aarch64::Aarch64;
use super::isa::buffer::Buffer;
use super::isa::instruction_set::InstructionSet;
use super::isa::x86_64::X86_64;
use super::target::Target;
use alloc::vec::Vec;
use state::Generator;
use unrolling::unroll_loops;

/// A region's position-independent machine code.
#[derive(Debug)]
pub struct Assembly {
    /// The instructions.
    pub bytes: Vec<u8>,
    /// The offset in `bytes` of each of the region's entries.
    pub entries: Vec<usize>,
    /// The most stack, in bytes, that one call of a routine uses.
    pub frame_size: usize,
    /// Padding: any run of this byte faults when executed.
    pub trap_byte: u8,
}

/// Generates x86-64 code for the System V calling convention.
pub fn assemble_x86_64(region: &Region, target: &Target) -> Result<Assembly, Error> {
    assemble_region::<X86_64>(region, target)
}

/// Generates AArch64 code for the AAPCS64 calling convention.
pub fn assemble_aarch64(region: &Region, target: &Target) -> Result<Assembly, Error> {
    assemble_region::<Aarch64>(region, target)
}

fn assemble_region<I: InstructionSet>(region: &Region, target: &Target) -> Result<Assembly, Error> {
    if target.pointer_width != Width::U64 {
        return Err(Error::PointerWidth);
    }
    let step_count = region.routines.iter().map(|routine| routine.steps.len()).sum();
    let mut code = I::from(Buffer::for_steps(step_count)?);
    let routines = code.labels(region.routines.len());
    let entries = code.labels(region.entries.len());
    let uses_soft_float = cfg!(feature = "f32") && !target.has_float_registers;
    let mut frame_size = 0;
    for (index, routine) in region.routines.iter().enumerate() {
        let lowered = uses_soft_float
            .then(|| soft_float::lower_floats(routine, &target.context))
            .transpose()?;
        let routine = lowered.as_ref().unwrap_or(routine);
        let entries_of_routine = region.entries.iter().filter(|it| it.routine == index);
        let unrolled =
            unroll_loops(routine, &collect(entries_of_routine.filter_map(|it| it.label))?)?;
        let routine = unrolled.as_ref().unwrap_or(routine);
        let mut generator = Generator::new(&mut code, target, routine, routines)?;
        generator.emit_routine(routines.nth(index as u32))?;
        for (number, entry) in (0..).zip(&region.entries).filter(|it| it.1.routine == index) {
            generator.emit_entry_prologue(
                entries.nth(number),
                entry.label,
                routines.nth(index as u32),
            );
        }
        frame_size = frame_size.max(I::stack_size(generator.frame) as usize);
    }
    let emit_entry = |number| {
        let offset = code.len();
        code.entry(entries.nth(number));
        offset
    };
    let entries = collect((0..region.entries.len() as u32).map(emit_entry))?;
    Ok(Assembly { bytes: code.finish(I::link)?, entries, frame_size, trap_byte: I::TRAP })
}
