//! How the calls of a region's routines nest.

use super::fallible::{NoMemory, collect, filled};
use super::ir::{Region, Step};
use super::plan::Plan;
use crate::bytecode::Nesting;
use alloc::vec::Vec;

/// A longer chain of calls is treated as recursion.
const MAX_CHAIN: u32 = 16;

/// One routine's call of another, which moves the frame by `stride`.
struct Call {
    caller: usize,
    callee: usize,
    stride: u32,
}

fn calls(region: &Region) -> impl Iterator<Item = Call> + '_ {
    region.routines.iter().enumerate().flat_map(|(caller, routine)| {
        routine.steps.iter().filter_map(move |step| match *step {
            Step::Call { routine, scalars, .. } => {
                Some(Call { caller, callee: routine, stride: scalars })
            }
            _ => None,
        })
    })
}

/// The nesting from each routine.
pub(crate) fn find_nestings(region: &Region, plan: &Plan) -> Result<Vec<Nesting>, NoMemory> {
    let calls = collect(calls(region))?;
    let mut least_strides = filled(None, region.routines.len())?;
    for &Call { caller, stride, .. } in &calls {
        least_strides[caller] = Some(stride.min(least_strides[caller].unwrap_or(stride)));
    }
    let callees = || calls.iter().map(|call| call.callee);
    let stride = callees().filter_map(|it| least_strides[it]).min().unwrap_or(1);
    let smallest = callees().map(|it| plan.extents[it].function.scalars).min().unwrap_or(0);

    let mut depths = filled(0, region.routines.len())?;
    for call in (0..MAX_CHAIN).flat_map(|_| &calls) {
        depths[call.caller] = depths[call.caller].max(depths[call.callee] + 1);
    }
    let nesting = |(routine, depth): (usize, u32)| Nesting {
        depth: if depth < MAX_CHAIN { depth } else { u32::MAX },
        first_stride: least_strides[routine].unwrap_or(0) + smallest,
        stride,
    };
    collect(depths.into_iter().enumerate().map(nesting))
}
