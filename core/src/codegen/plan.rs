//! Choosing the code that goes into a region.

use super::fallible::{NoMemory, collect, measure_buffer, push};
use super::scan::{Extent, find_function_values, find_jumps, find_loops};
use crate::bytecode::{Class, Image, Op};
use alloc::vec::Vec;

/// How many instructions outside its loop nest a root may have, and still be compiled whole.
const MAX_COLD: usize = 40;

/// Entering generated code takes about as long as interpreting this many instructions.
const MAX_TRIVIAL: usize = 20;

/// A region may grow to this many times its usual size, by callees that are known to run.
const MAX_GROWTH: usize = 4;

/// The most functions that an indirect call is compared with.
const MAX_INDIRECT_CALLEES: usize = 12;

/// What may go into a region.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    /// The most instructions in a routine, and in a region apart from callees that have run.
    pub(crate) size: usize,
    /// Whether the function that starts at this position has been seen to run.
    pub(crate) has_run: &'a dyn Fn(u32) -> bool,
}

/// The widest nest of loops around `position` in `function` that has at most `budget` instructions.
fn find_loop_nest(
    image: Image<'_>,
    function: &Extent,
    position: u32,
    budget: usize,
) -> Result<Option<Extent>, NoMemory> {
    // Decoding must begin at an instruction, which an arbitrary position need not be.
    let earliest = position.saturating_sub(budget as u32);
    let mut starts = image.instructions(function.positions.start..position).map(|(at, _)| at);
    let start = starts.find(|&at| at >= earliest).unwrap_or(position);
    let loops = find_loops(image, start..function.positions.end.min(position + budget as u32))?;
    let mut nest = position..position + 1;
    let mut found = false;
    // A loop may overlap its neighbour without containing it, so look both ways.
    for it in loops.iter().rev().chain(&loops) {
        let both = it.start.min(nest.start)..it.end.max(nest.end);
        if it.start < nest.end && nest.start < it.end && both.len() <= budget {
            (nest, found) = (both, true);
        }
    }
    Ok(found.then(|| function.part(nest)))
}

/// The routines of a region: the root, then the callees that fit.
pub(crate) struct Plan {
    pub(crate) extents: Vec<Extent>,
    /// Where the root is entered from other [partitions](super::partition).
    pub(crate) entry_positions: Vec<u32>,
    /// The image's [function values](find_function_values), once an indirect call needs them.
    function_values: Option<Vec<i64>>,
}

impl Plan {
    /// Plans the region for the hot site `at`, which `callers` led to, innermost first.
    ///
    /// The root is the outermost of these frames that is inside a loop, since that loop will soon
    /// be hot too. `None` means that not even the site's own loop or function fits.
    pub(crate) fn new(
        image: Image<'_>,
        at: u32,
        callers: impl Iterator<Item = u32>,
        limits: Limits<'_>,
    ) -> Result<Option<Self>, NoMemory> {
        let mut chain: Vec<Extent> = Vec::new();
        // The root's index in the chain, and its loop nest if the rest of it is not worth having.
        let mut root: Option<(usize, Option<Extent>)> = None;
        let mut budget = limits.size;
        for position in [at].into_iter().chain(callers) {
            let whole = Extent::function_at(image, position);
            if let Some(recursive) = chain.iter().position(|it| it.index == whole.index) {
                if root.as_ref().is_some_and(|&(root, _)| root <= recursive) {
                    root = Some((recursive, None));
                }
                continue;
            }
            let nest = find_loop_nest(image, &whole, position, budget)?;
            let is_in_loop = nest.is_some();
            // The top level runs once, so only its loops are worth having.
            let is_eligible = whole.index != 0 || (position == at && !is_in_loop);
            let fits = is_eligible && whole.len() <= budget;
            let Some(extent) = (if fits { Some(whole) } else { nest.clone() }) else { break };
            if is_in_loop || root.is_none() {
                root = Some((chain.len(), nest.filter(|it| extent.len() - it.len() > MAX_COLD)));
            }
            budget -= extent.len();
            push(&mut chain, extent)?;
            if !fits {
                break;
            }
        }
        let Some((root, nest)) = root else { return Ok(None) };
        chain.truncate(root + 1);
        if let Some(nest) = nest {
            chain[root] = nest;
        }
        chain.reverse();
        let plan = Self { extents: chain, entry_positions: Vec::new(), function_values: None };
        plan.with_callees(image, limits).map(Some)
    }

    /// A region that is entered at the start of `root`.
    pub(crate) fn for_partition(
        image: Image<'_>,
        root: Extent,
        limits: Limits<'_>,
    ) -> Result<Self, NoMemory> {
        let entry_positions = collect([root.positions.start])?;
        let plan = Self { extents: collect([root])?, entry_positions, function_values: None };
        plan.with_callees(image, limits)
    }

    /// A region of exactly these whole functions.
    pub(crate) fn for_functions(image: Image<'_>, extents: Vec<Extent>) -> Result<Self, NoMemory> {
        let function_values = Some(find_function_values(image)?);
        Ok(Self { extents, entry_positions: Vec::new(), function_values })
    }

    fn with_callees(mut self, image: Image<'_>, limits: Limits<'_>) -> Result<Self, NoMemory> {
        let mut total = self.instructions();
        let mut next = 0;
        while let Some(caller) = self.extents.get(next) {
            for (_, instruction) in image.instructions(caller.positions.clone()) {
                let indirect_callees = match instruction.op {
                    Op::CallIndirect => {
                        self.select_indirect_callees(image, instruction.c, limits)?
                    }
                    _ => Vec::new(),
                };
                for callee in indirect_callees.into_iter().chain(Extent::callee(image, instruction))
                {
                    let has_run =
                        callee.len() <= limits.size && (limits.has_run)(callee.function.entry);
                    let size = limits.size * if has_run { MAX_GROWTH } else { 1 };
                    if total + callee.len() <= size && self.routine(callee.index).is_none() {
                        total += callee.len();
                        push(&mut self.extents, callee)?;
                    }
                }
            }
            next += 1;
        }
        Ok(self)
    }

    /// The likeliest callees of an indirect call with `signature`: first, those seen to run.
    fn select_indirect_callees(
        &mut self,
        image: Image<'_>,
        signature: u16,
        limits: Limits<'_>,
    ) -> Result<Vec<Extent>, NoMemory> {
        if self.function_values.is_none() {
            self.function_values = Some(find_function_values(image)?);
        }
        let values = self.get_function_values(signature);
        let list_callees = |has_run: bool| {
            let callees = values.iter().filter_map(|&it| Extent::get_function(image, it as u32));
            callees.filter(move |it| (limits.has_run)(it.function.entry) == has_run)
        };
        collect(list_callees(true).chain(list_callees(false)).take(MAX_INDIRECT_CALLEES))
    }

    fn get_function_values(&self, signature: u16) -> &[i64] {
        let values = self.function_values.as_deref().unwrap_or_default();
        let find_start = |signature| values.partition_point(|value| value >> 32 < signature);
        &values[find_start(i64::from(signature))..find_start(i64::from(signature) + 1)]
    }

    /// The function value and the routine of each likely callee of an indirect call with `signature`.
    pub(crate) fn list_indirect_routines(
        &self,
        signature: u16,
    ) -> impl Iterator<Item = (i64, usize)> {
        let values = self.get_function_values(signature);
        let routines = self.extents.iter().enumerate().filter_map(move |(routine, extent)| {
            let value = i64::from(signature) << 32 | i64::from(extent.index);
            (extent.is_whole() && values.binary_search(&value).is_ok()).then_some((value, routine))
        });
        routines.take(MAX_INDIRECT_CALLEES)
    }

    /// The routine that is all of function `index`.
    pub(crate) fn routine(&self, index: u32) -> Option<usize> {
        self.extents.iter().position(|it| it.index == index && it.is_whole())
    }

    /// Whether it is a few instructions with no loop and no call.
    pub(crate) fn is_trivial(&self, image: Image<'_>) -> bool {
        let positions = || self.extents[0].positions.clone();
        self.instructions() <= MAX_TRIVIAL
            && find_jumps(image, positions()).all(|(at, to)| at < to)
            && image.instructions(positions()).all(|(_, it)| it.op.class() != Class::Call)
    }

    /// The bytes that it holds.
    pub(crate) fn measure_memory(&self) -> usize {
        measure_buffer(&self.extents)
            + measure_buffer(&self.entry_positions)
            + self.function_values.as_ref().map_or(0, measure_buffer)
    }

    pub(crate) fn instructions(&self) -> usize {
        self.extents.iter().map(Extent::len).sum()
    }
}
