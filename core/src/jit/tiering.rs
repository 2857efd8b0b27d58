//! The policy: when a region goes to a back end, and what becomes of its code.

use super::backend::{Code, Failure};
use super::profile::{Coverage, Profile};
use super::region::{Attempt, HotRegion, Loaded, LoadedEntry, RegionBuilder};
use super::report::Status;
use super::settings::Jit;
use super::target::HOST;
use super::validation::SelfTest;
use crate::bytecode::Image;
use crate::codegen::fallible::{NoMemory, collect};
use crate::codegen::target::Target;
use crate::vm::machine::Machine;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::task::Poll;
use core::time::Duration;

/// A back end is asked whether a region repays it each time that the hotness has grown by this much.
const HOTNESS_STEP: u64 = 1 << 12;

/// A region that a back end is at work on, in the region's last attempt.
struct Job {
    region: usize,
    tier: usize,
    code: Box<dyn Code>,
    test: Option<SelfTest>,
    start: Duration,
}

/// A VM's profile and regions, and the compilations in progress.
///
/// `jit` is the last field, so that code is dropped before the back end that made it.
pub(super) struct Tiering {
    pub(super) profile: Profile,
    pub(super) regions: Vec<HotRegion>,
    jobs: Vec<Job>,
    pub(super) jit: Jit,
}

impl Tiering {
    pub(super) fn new(jit: Jit) -> Self {
        Self { profile: Profile::default(), regions: Vec::new(), jobs: Vec::new(), jit }
    }

    #[inline]
    pub(super) fn is_compiling(&self) -> bool {
        !self.jobs.is_empty()
    }

    /// Forms regions for the hot site at `machine`'s cursor, and compiles those that repay it.
    #[cold]
    pub(super) fn add_hot_site(&mut self, machine: &Machine<'_>) {
        let first = self.regions.len();
        let Self { jit, profile, regions, .. } = self;
        RegionBuilder { jit, profile, regions }.form_regions(machine);
        for region in first..self.regions.len() {
            self.compile_if_profitable(machine, region);
            self.regions[region].release_routines();
        }
    }

    /// The region that time interpreted from `region` on counts for. The interpreter runs from one
    /// partition into the next unawares, so that is the first from there that has not been compiled.
    #[inline]
    pub(super) fn find_first_uncompiled(&self, region: usize) -> usize {
        let is_compiled = |it: &HotRegion| it.has_next_partition && it.next_tier != 0;
        let compiled_count = self.regions[region..].iter().take_while(|it| is_compiled(it)).count();
        (region + compiled_count).min(self.regions.len() - 1)
    }

    /// The tier that `region` would go to next.
    #[inline]
    pub(super) fn next_tier(&self, region: usize) -> Option<usize> {
        let tiers = &self.jit.tiers;
        (self.regions[region].next_tier..tiers.len()).find(|&tier| !tiers[tier].has_failed)
    }

    /// Adds to a region's hotness, and at every [`HOTNESS_STEP`] checks whether to compile it.
    ///
    /// A script that has spent some time in a region is taken to spend as much again.
    #[inline]
    pub(super) fn add_hotness(&mut self, machine: &Machine<'_>, region: usize, hotness: u64) {
        let total = &mut self.regions[region].hotness;
        let before = core::mem::replace(total, total.saturating_add(hotness));
        if *total / HOTNESS_STEP != before / HOTNESS_STEP || self.jit.is_foreground {
            self.compile_if_profitable(machine, region);
        }
    }

    /// Compiles a region if its hotness repays the next back end.
    #[inline(never)]
    fn compile_if_profitable(&mut self, machine: &Machine<'_>, region: usize) {
        let Some(tier) = self.next_tier(region) else { return };
        let hot = &self.regions[region];
        let (saving, size) = (Duration::from_nanos(hot.hotness), hot.lowered.region.instructions);
        let repays = self.jit.is_foreground || self.jit.tiers[tier].backend.is_repaid(saving, size);
        if repays && self.preempt_job(region, tier) {
            self.compile(machine.module.image(), region, tier);
            self.poll(machine);
        }
    }

    /// Says whether `tier` is free for `region`, after stopping a job that the script has left
    /// behind. That happens to a region only once, so that alternating phases get their turns.
    fn preempt_job(&mut self, region: usize, tier: usize) -> bool {
        let busy = self.jobs.iter().position(|job| job.tier == tier || job.region == region);
        let Some(index) = busy else { return true };
        let (hotness, job) = (self.regions[region].hotness, &self.jobs[index]);
        let other = &mut self.regions[job.region];
        let is_superseded =
            job.region != region && !other.was_preempted && other.hotness < hotness / 2;
        if is_superseded {
            (other.next_tier, other.was_preempted) = (tier, true);
            other.attempts.pop();
            self.jobs.remove(index);
        }
        is_superseded && self.preempt_job(region, tier)
    }

    #[cold]
    fn compile(&mut self, image: Image<'_>, region: usize, tier: usize) {
        let (hot, name) = (&mut self.regions[region], self.jit.tiers[tier].backend.name());
        let size = hot.lowered.region.instructions;
        hot.attempts.push(Attempt::new(Some(name), size, Status::Compiling));
        (hot.next_tier, hot.hotness) = (tier + 1, 0);
        if let Err(failure) = self.start_job(image, region, tier) {
            self.fail(region, tier, failure);
        }
        self.regions[region].release_routines();
    }

    fn start_job(&mut self, image: Image<'_>, region: usize, tier: usize) -> Result<(), Failure> {
        self.jobs.try_reserve(1).map_err(NoMemory::from)?;
        let is_untested = self.jit.self_tests && !self.jit.tiers[tier].is_tested;
        let mut test = is_untested.then(SelfTest::new).transpose()?;
        let (hot, start) = (&mut self.regions[region], self.jit.now());
        hot.restore_routines(image)?;
        let steps = &mut hot.lowered.region;
        let masks_indexes = self.jit.tiers.iter().any(|tier| tier.backend.masks_indexes());
        let target = Target { masks_indexes, ..HOST };
        let backend = &mut self.jit.tiers[tier].backend;
        let code = match &mut test {
            Some(test) => test.compile_with(steps, |both| backend.compile(both, &target))?,
            None => backend.compile(steps, &target),
        }?;
        self.jobs.push(Job { region, tier, code, test, start });
        Ok(())
    }

    /// Takes in the code that the back ends have finished.
    #[cold]
    pub(super) fn poll(&mut self, machine: &Machine<'_>) {
        for index in (0..self.jobs.len()).rev() {
            if let Poll::Ready(result) = self.jobs[index].code.poll(self.jit.is_foreground) {
                let job @ Job { region, tier, .. } = self.jobs.remove(index);
                if let Err(failure) = result.and_then(|()| self.load(machine, job)) {
                    self.fail(region, tier, failure);
                }
                if self.next_tier(region).is_none() {
                    self.regions[region].source = None;
                }
            }
        }
    }

    fn load(&mut self, machine: &Machine<'_>, job: Job) -> Result<(), Failure> {
        let Job { region, tier, code, test, start } = job;
        let hot = &mut self.regions[region];
        let attempt = hot.attempts.len() - 1;
        let time = self.jit.now().saturating_sub(start) + core::mem::take(&mut hot.lowering_time);
        hot.attempts[attempt].compile_time = self.jit.clock.map(|_| time);
        if let Some(test) = test {
            // SAFETY: the code is ready, and `start_job` made it along with this test.
            unsafe { test.run(&*code) }?;
            self.jit.tiers[tier].is_tested = true;
        }

        let entries = hot.lowered.region.entries.iter().enumerate();
        let entries = collect(entries.map(|(index, entry)| LoadedEntry {
            function: code.entry(index),
            nesting: hot.nesting[entry.routine],
            pending_validations: self.jit.validation_count(),
        }))?;
        let frame_size = code.frame_size().max(1);
        let frames = self.jit.native_stack / frame_size;
        let calls =
            frames.checked_sub(1).ok_or(Failure::Region("its frame is too large".into()))?;
        let max_calls = calls.try_into().unwrap_or(u32::MAX - 1);
        hot.attempts[attempt].status = Status::Untried;
        hot.code.push(Loaded { attempt, entries, max_calls, frame_size, _code: code });

        // A function may be in several regions, and is entered through the best code for it.
        let regions = &self.regions;
        let rank = |region: usize| regions[region].code.last().map(|_| regions[region].next_tier);
        for (entry, &position) in regions[region].lowered.entry_positions.iter().enumerate() {
            let Some(site) = self.profile.get_or_add(machine.module.image(), position) else {
                continue;
            };
            if !matches!(site.coverage, Coverage::Entry { region: it, .. } if rank(it) >= rank(region))
            {
                site.coverage = Coverage::Entry { region, entry };
            }
        }
        Ok(())
    }

    fn fail(&mut self, region: usize, tier: usize, failure: Failure) {
        if matches!(failure, Failure::Backend(_)) {
            let tiers = &mut self.jit.tiers;
            tiers[tier].has_failed = true;
            if tiers.iter().all(|tier| tier.has_failed) {
                (self.jit.on_failure)(tiers[tier].backend.name(), &failure);
            }
        }
        if let Some(attempt) = self.regions[region].attempts.last_mut() {
            attempt.status = Status::Failed(failure);
        }
    }

    /// Throws away the code that `region` has in use, and gives it to no later tier.
    #[cold]
    pub(super) fn bail(&mut self, region: usize) {
        let hot = &mut self.regions[region];
        hot.code.pop();
        hot.next_tier = usize::MAX;
        hot.attempts.pop_if(|attempt| attempt.status == Status::Compiling);
        self.jobs.retain(|job| job.region != region);
    }
}
