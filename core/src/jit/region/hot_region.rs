//! A hot region, from its plan to its adopted code.

use crate::activation::abi::EntryFn;
use crate::bytecode::Nesting;
use crate::codegen::fallible::{NoMemory, measure_buffer, string, with_capacity};
use crate::codegen::lower::{Lowered, lower};
use crate::codegen::nesting::find_nestings;
use crate::codegen::plan::Plan;
use crate::jit::backend::Code;
use crate::jit::profile::Site;
use crate::jit::report::{Report, Status};
use crate::jit::settings::Jit;
use crate::jit::target::HOST;
use crate::vm::Image;
use crate::vm::machine::Machine;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::time::Duration;

pub(in crate::jit) struct LoadedEntry {
    pub(in crate::jit) function: EntryFn,
    /// That of its routine.
    pub(in crate::jit) nesting: Nesting,
    /// How many validation runs it has yet to pass.
    pub(in crate::jit) pending_validations: u8,
}

/// Code that is loaded and has not failed validation.
pub(in crate::jit) struct Loaded {
    /// The index of the attempt that made it.
    pub(in crate::jit) attempt: usize,
    pub(in crate::jit) entries: Vec<LoadedEntry>,
    /// How many nested calls the native stack has room for.
    pub(in crate::jit) max_calls: u32,
    /// The most native stack that one call uses, in bytes. It is not zero.
    pub(in crate::jit) frame_size: usize,
    /// Keeps the functions loaded.
    pub(in crate::jit) _code: Box<dyn Code>,
}

/// What one back end has made of a region. The fields are those of a [`Report`].
pub(in crate::jit) struct Attempt {
    pub(in crate::jit) backend: Option<&'static str>,
    pub(in crate::jit) instructions: usize,
    pub(in crate::jit) status: Status,
    pub(in crate::jit) compile_time: Option<Duration>,
    pub(in crate::jit) entries: u64,
}

impl Attempt {
    pub(in crate::jit) fn new(
        backend: Option<&'static str>,
        instructions: usize,
        status: Status,
    ) -> Self {
        Self { backend, instructions, status, compile_time: None, entries: 0 }
    }
}

#[derive(Default)]
pub(in crate::jit) struct HotRegion {
    /// The site that became hot.
    pub(in crate::jit) position: u32,
    /// Whether the next region is the next partition of the same loop or function.
    pub(in crate::jit) has_next_partition: bool,
    /// Why the JIT does not take it on. It then has no steps and no entries.
    declined: Option<&'static str>,
    /// Its routines are kept only while a back end reads them, since they are the bulk of its memory.
    pub(in crate::jit) lowered: Lowered,
    /// What [`restore_routines`](Self::restore_routines) needs, until the last tier has been asked:
    /// the plan, and the counts of defined globals.
    pub(in crate::jit) source: Option<(Plan, (u32, u32))>,
    /// For each routine.
    pub(in crate::jit) nesting: Vec<Nesting>,
    pub(in crate::jit) lowering_time: Duration,
    /// About how many nanoseconds better code would have saved so far.
    pub(in crate::jit) hotness: u64,
    /// The first tier that has not been asked.
    pub(in crate::jit) next_tier: usize,
    /// Whether a compilation of it has been stopped for another region's.
    pub(in crate::jit) was_preempted: bool,
    /// The last is in use, and the others are there to fall back on. It has room for every tier.
    pub(in crate::jit) code: Vec<Loaded>,
    /// One for each tier that was asked. It too has room for all.
    pub(in crate::jit) attempts: Vec<Attempt>,
}

impl HotRegion {
    /// The region that `plan` describes, for the hot site at `position`.
    pub(in crate::jit) fn new(jit: &Jit, machine: &Machine<'_>, position: u32, plan: Plan) -> Self {
        let lowered = || -> Result<_, NoMemory> {
            let start = jit.now();
            let defined = machine.stack.defined_globals();
            let defined = if jit.is_shared { (0, 0) } else { (defined.scalars, defined.refs) };
            let lowered = lower(machine.module.image(), &plan, defined, &HOST)?;
            Ok(Self {
                position,
                nesting: find_nestings(&lowered.region, &plan)?,
                source: Some((plan, defined)),
                lowered,
                code: with_capacity(jit.tiers.len())?,
                attempts: with_capacity(jit.tiers.len())?,
                lowering_time: jit.now().saturating_sub(start),
                ..Self::default()
            })
        };
        lowered().unwrap_or_else(|_| Self::declined(position, NoMemory::REASON))
    }

    pub(in crate::jit) fn declined(position: u32, reason: &'static str) -> Self {
        Self { position, declined: Some(reason), next_tier: usize::MAX, ..Self::default() }
    }

    pub(in crate::jit) fn release_routines(&mut self) {
        self.lowered.region.routines = Vec::new();
    }

    /// Lowers the region again if its routines were released. That gives the same entries and exits.
    pub(in crate::jit) fn restore_routines(&mut self, image: Image<'_>) -> Result<(), NoMemory> {
        if self.lowered.region.routines.is_empty() {
            let (plan, defined) = self.source.as_ref().expect("a tier has yet to be asked");
            self.lowered.region.routines = lower(image, plan, *defined, &HOST)?.region.routines;
        }
        Ok(())
    }

    /// The most bytes that it holds without its routines, apart from its machine code.
    pub(in crate::jit) fn measure_memory(&self) -> usize {
        let Lowered { region, entry_positions, side_exits, .. } = &self.lowered;
        let tier_size = size_of::<(Loaded, Attempt)>()
            + region.entries.len() * size_of::<(LoadedEntry, usize)>();
        size_of::<Self>()
            + self.source.as_ref().map_or(0, |(plan, _)| plan.measure_memory())
            + measure_buffer(&region.entries)
            + measure_buffer(entry_positions)
            + measure_buffer(side_exits)
            + measure_buffer(&self.nesting)
            + self.code.capacity() * tier_size
    }

    /// One for each attempt, or else one that says why there is none. `site` is the hot one.
    pub(in crate::jit) fn reports<'a>(
        &'a self,
        image: Image<'a>,
        site: Site,
    ) -> impl Iterator<Item = Result<Report, NoMemory>> {
        // A loop's header may belong to a function that was inlined into it; its last jump cannot.
        let last = self.position + if site.is_loop { site.cost - 1 } else { 0 };
        let frame = image.frames_at(last).next();
        let report = move |attempt: &Attempt| {
            Ok(Report {
                function: string(frame.map(|frame| frame.function).unwrap_or_default())?,
                line: frame.and_then(|frame| frame.line),
                is_loop: site.is_loop,
                count: site.count,
                instructions: attempt.instructions,
                backend: attempt.backend,
                status: attempt.status.try_clone()?,
                compile_time: attempt.compile_time,
                entries: attempt.entries,
            })
        };
        let fallback = self.attempts.is_empty().then(|| {
            let status = self.declined.map_or(Status::Waiting, Status::Declined);
            report(&Attempt::new(None, self.lowered.region.instructions, status))
        });
        self.attempts.iter().map(report).chain(fallback)
    }
}
