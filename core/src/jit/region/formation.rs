//! Region formation, for a site that has become hot.

use super::hot_region::HotRegion;
use crate::bytecode::{Feature, Image};
use crate::codegen::fallible::NoMemory;
use crate::codegen::partition;
use crate::codegen::plan::{Limits, Plan};
use crate::jit::profile::{Coverage, Profile};
use crate::jit::settings::{Jit, MAX_REGION_SIZE};
use crate::vm::machine::Machine;
use alloc::vec::Vec;

/// How many callers are looked at for a region's root.
const MAX_CALLER_COUNT: usize = 64;

/// The most words in a routine of an image without a linear memory. One with a memory is from
/// WebAssembly, whose compilers inline into much longer functions.
const SCRIPT_REGION_SIZE: usize = 1024;

/// Adds to `regions`, and records their entries in `profile`.
pub(in crate::jit) struct RegionBuilder<'a> {
    pub(in crate::jit) jit: &'a Jit,
    pub(in crate::jit) profile: &'a mut Profile,
    pub(in crate::jit) regions: &'a mut Vec<HotRegion>,
}

impl RegionBuilder<'_> {
    /// Forms one or more regions for the hot site at `machine`'s cursor.
    pub(in crate::jit) fn form_regions(&mut self, machine: &Machine<'_>) {
        let position = machine.instruction_index();
        let outcome = self.add_regions(machine, position);
        if let Some(site) = self.profile.get_or_add(machine.module.image(), position)
            && site.coverage == Coverage::Uncovered
        {
            site.coverage = Coverage::Declined;
        }
        if outcome.is_err() {
            // If this allocation fails too, the report omits the region.
            let _ = self.add_region(machine, HotRegion::declined(position, NoMemory::REASON));
        }
    }

    fn add_regions(&mut self, machine: &Machine<'_>, position: u32) -> Result<(), NoMemory> {
        let image = machine.module.image();
        // A function is best compiled with its caller's loop, even if that has to be cut.
        let is_loop = self.profile.get(position).is_some_and(|site| site.is_loop);
        let caller = self.find_uncovered_callers(machine).next().filter(|_| !is_loop);
        for root in caller.into_iter().chain([position]) {
            let partitions = self.with_limits(image, |it| {
                partition::split_around(image, root, it, self.count_free_regions())
            })?;
            let partition_count = partitions.len();
            let start = partitions.first().map_or(0, |it| it.extents[0].positions.start);
            for (index, partition) in partitions.into_iter().enumerate() {
                let mut hot = self.build_region(machine, start, partition);
                hot.has_next_partition = index + 1 < partition_count;
                hot.release_routines();
                self.add_region(machine, hot)?;
            }
            let is_covered =
                self.profile.get(position).is_some_and(|it| it.coverage != Coverage::Uncovered);
            if is_covered || self.count_free_regions() == 0 {
                return Ok(());
            }
        }
        let callers = self.find_uncovered_callers(machine);
        let region = match self.with_limits(image, |it| Plan::new(image, position, callers, it))? {
            None => HotRegion::declined(position, "too large"),
            Some(plan) if !self.jit.is_eager && plan.is_trivial(image) => {
                HotRegion::declined(position, "quicker to interpret than to enter")
            }
            Some(plan) => self.build_region(machine, position, plan),
        };
        self.add_region(machine, region)
    }

    /// The region for `plan`, which is declined if it would exceed one of the JIT's budgets.
    fn build_region(&self, machine: &Machine<'_>, position: u32, plan: Plan) -> HotRegion {
        let instruction_counts = self.regions.iter().map(|it| it.lowered.region.instructions);
        if instruction_counts.sum::<usize>() + plan.instructions() > self.jit.max_instructions {
            return HotRegion::declined(position, "it would exceed `max_instructions`");
        }
        let hot = HotRegion::new(self.jit, machine, position, plan);
        let sizes = self.regions.iter().chain([&hot]).map(HotRegion::measure_memory);
        if sizes.sum::<usize>() > self.jit.max_memory {
            return HotRegion::declined(position, "it would exceed `max_memory`");
        }
        hot
    }

    fn with_limits<R>(&self, image: Image<'_>, plan: impl FnOnce(Limits<'_>) -> R) -> R {
        let has_run = &|position| self.profile.get(position).is_some_and(|site| site.count != 0);
        let has_memory = image.header().features & Feature::Memory.bit() != 0;
        let size = self.jit.region_size.unwrap_or(if has_memory {
            MAX_REGION_SIZE
        } else {
            SCRIPT_REGION_SIZE
        });
        plan(Limits { size, has_run })
    }

    fn count_free_regions(&self) -> usize {
        self.jit.max_regions.saturating_sub(self.regions.len())
    }

    /// The machine's callers, up to one that is in a region: that had no room for this code.
    fn find_uncovered_callers<'m>(
        &'m self,
        machine: &'m Machine<'_>,
    ) -> impl Iterator<Item = u32> + 'm {
        let callers = machine.walk_frames().skip(1).take(MAX_CALLER_COUNT);
        callers.take_while(|&at| !self.regions.iter().any(|it| it.lowered.calls_at(at)))
    }

    fn add_region(&mut self, machine: &Machine<'_>, mut hot: HotRegion) -> Result<(), NoMemory> {
        self.regions.try_reserve(1)?;
        for (entry, &position) in hot.lowered.entry_positions.iter().enumerate() {
            if let Some(site) = self.profile.get_or_add(machine.module.image(), position) {
                hot.hotness += core::mem::take(&mut site.hotness);
                if site.coverage == Coverage::Uncovered {
                    site.coverage = Coverage::Entry { region: self.regions.len(), entry };
                }
            }
        }
        self.regions.push(hot);
        Ok(())
    }
}
