//! Lowers bytecode to [`ir`](super::ir) steps.
//!
//! - A *scalar* slot lives in a variable, and reaches memory when the runtime reads it or an exit
//!   is taken while it is live.
//! - A *reference* slot lives in memory, so the collector always sees what it would have seen
//!   under the interpreter.
//! - A failed check leaves the trap to the interpreter, so it saves only what that needs.

mod arithmetic;
mod calls;
mod checks;
mod control;
mod facts;
mod fast_paths;
mod flow;
mod high_halves;
mod linear_memory;
mod lookups;
mod objects;
mod output;
mod rounding;
mod slots;
mod state;
mod translate;
mod unification;
mod webs;

pub(crate) use output::{Lowered, Reason, SideExit};

use super::fallible::{NoMemory, push};
use super::ir::Region;
use super::plan::Plan;
use super::scan::Extent;
use super::target::Target;
use crate::bytecode::Image;
use state::Lowering;

/// `defined` is how many scalar and reference globals are already known to have had their `let`.
pub(crate) fn lower(
    image: Image<'_>,
    plan: &Plan,
    defined: (u32, u32),
    target: &Target,
) -> Result<Lowered, NoMemory> {
    let region = Region { instructions: plan.instructions(), ..Region::default() };
    let longest = plan.extents.iter().map(Extent::len).max().unwrap_or(0);
    let mut lowered = Lowered { region, longest, ..Lowered::default() };
    for extent in &plan.extents {
        let routine =
            Lowering::new(image, target, plan, extent, defined, &mut lowered)?.finish()?;
        push(&mut lowered.region.routines, routine)?;
    }
    Ok(lowered)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codegen::ir::{Operand, Step, Width};
    use crate::codegen::plan::Limits;

    #[test]
    fn reference_slots_have_the_pointer_width_of_the_target() {
        let source =
            "let rows = [[1], [2]]; for i in 0..9 { rows[i % 2] = rows[1]; rows.push(rows[0]); }";
        let bytes = crowny_compiler::compile(source).unwrap();
        let image = Image::new(&bytes).unwrap();
        let limits = Limits { size: 1024, has_run: &|_| false };
        let plan = Plan::for_partition(image, Extent::function_at(image, 0), limits).unwrap();
        let [narrow, wide] = [Width::U32, Width::U64].map(|pointer_width| {
            let target = Target { pointer_width, ..crate::jit::HOST };
            let region = lower(image, &plan, (0, 0), &target).unwrap().region;
            let mut slots = alloc::vec::Vec::new();
            for step in &region.routines[0].steps {
                if let Step::Load { from: address, width, .. }
                | Step::Store { to: address, width, .. } = *step
                    && address.base == Operand::Refs
                {
                    assert_eq!(width, pointer_width);
                    slots.push(address.offset / width as i32);
                }
            }
            slots
        });
        assert!(wide.iter().any(|&slot| slot > 0));
        assert_eq!(narrow, wide);
    }

    #[test]
    fn a_loop_checks_again_that_an_array_is_mutable_if_it_may_have_been_protected() {
        let source = "fn fill(items: [int]) { items.push(0); for i in 0..9 { items.push(i); } }";
        let bytes = crowny_compiler::compile(source).unwrap();
        let image = Image::new(&bytes).unwrap();
        let limits = Limits { size: 1024, has_run: &|_| false };
        let plan =
            Plan::for_partition(image, Extent::get_function(image, 1).unwrap(), limits).unwrap();
        let kind_check_counts = [false, true].map(|protects_growing_arrays| {
            let target = Target { protects_growing_arrays, ..crate::jit::HOST };
            let region = lower(image, &plan, (0, 0), &target).unwrap().region;
            let loads_kind = |step: &&Step| {
                matches!(step, Step::Load { from, width: Width::U8, .. } if from.offset == target.object.kind)
            };
            region.routines[0].steps.iter().filter(loads_kind).count()
        });
        assert_eq!(kind_check_counts, [1, 2]);
    }
}
