//! The driver's loop when there is a JIT: interpret a slice, count it, and enter any code there is.
//!
//! A slice of fuel always ends at a jump back, a call or a runtime operation, chosen in proportion
//! to the fuel spent there. So the ends of slices are samples, and the interpreter counts nothing.

use super::entry_point::EntryPoint;
use super::profile::{Coverage, Site};
use super::region::LoadedEntry;
use super::report::{Report, Status};
use super::settings::Jit;
use super::tiering::Tiering;
use super::validation::validate;
use crate::activation::Activation;
use crate::bytecode::Image;
use crate::codegen::fallible::NoMemory;
use crate::codegen::lower::Reason;
use crate::vm::api::Executor;
use crate::vm::interpreter::{MAX_SLICE, run_slice};
use crate::vm::machine::{Exit, Machine};

/// The fuel between looks at a back end that works in the background.
const POLL_INTERVAL: u64 = 1 << 18;

/// The most fuel that generated code gets at a time while better code is on its way, and while that
/// is only possible. A side exit is expensive in recursion, whose frames all go back to the interpreter.
const COMPILING_SLICE: i64 = 1 << 22;
const PROFILING_SLICE: i64 = 1 << 25;

/// A unit of fuel takes the interpreter about a nanosecond, and nearly all of that can be saved.
/// In generated code, a later back end saves about a nanosecond for this much fuel.
const NATIVE_FUEL_PER_NANOSECOND: u64 = 12;

/// After a run of code that spent this much fuel, it pays to look for the very next entry.
const MIN_PROFITABLE_FUEL: u64 = 48;

/// How many jumps back and calls are then looked at.
const SHORT_SLICE_COUNT: u8 = 3;

/// Counting a host's call takes as long as a short function does. So once the function is hot and
/// while it has no code, only one call in this many is counted.
const CALLS_PER_SAMPLE: u8 = 64;

/// Generated code uses at most a quarter of the thread's free stack. The remainder is for the
/// runtime, host functions and signal handlers, which run below its deepest frame.
const FREE_STACK_DIVISOR: usize = 4;

/// A VM's JIT.
pub(super) struct Engine {
    tiering: Tiering,
    /// How many of the next slices are to be as short as can be.
    short_slice_count: u8,
    /// Varies the slices, so that they do not keep step with a loop.
    jitter: u32,
    unpolled_fuel: u64,
}

/// What is to happen after a turn at generated code.
enum Next {
    Interpret,
    /// The code has moved on to an instruction that may have code of its own.
    FindEntry,
    Leave(Exit),
}

impl Executor for Engine {
    unsafe fn run(&mut self, machine: &mut Machine<'_>) -> Exit {
        let site = self.tiering.profile.get_mut(machine.instruction_index());
        if site.is_some_and(Site::skip_call)
            && machine.fuel.total() >= 0
            // SAFETY: the same contract.
            && let Some(exit) = unsafe { run_slice(machine, MAX_SLICE) }
        {
            return exit;
        }
        // SAFETY: the same contract.
        unsafe { self.run_profiled(machine) }
    }
}

impl Engine {
    pub(super) fn new(jit: Jit) -> Self {
        Self { tiering: Tiering::new(jit), short_slice_count: 0, jitter: 0, unpolled_fuel: 0 }
    }

    #[cfg(target_has_atomic = "ptr")]
    pub(super) fn can_compile(&self) -> bool {
        self.tiering.jit.can_compile()
    }

    /// # Safety
    /// As for [`Executor::run`].
    #[inline(never)]
    unsafe fn run_profiled(&mut self, machine: &mut Machine<'_>) -> Exit {
        let mut is_from_host = true;
        while machine.fuel.total() >= 0 {
            let mut position = machine.instruction_index();
            if let Some((region, entry)) = self.find_entry(machine, position) {
                is_from_host = false;
                // SAFETY: `find_entry` returned this entry for the cursor.
                match unsafe { self.enter(machine, region, entry) } {
                    Next::Leave(exit) => return exit,
                    Next::Interpret if machine.fuel.slice() >= 0 => {}
                    _ => continue,
                }
                position = machine.instruction_index();
            }
            let before = machine.fuel.total();
            // SAFETY: the call stays in progress until there is an exit.
            let exit = unsafe { run_slice(machine, self.next_slice()) };
            let spent = before.abs_diff(machine.fuel.total());
            self.record_slice(machine, position, spent, is_from_host);
            if let Some(exit) = exit {
                return exit;
            }
            is_from_host = false;
        }
        Exit::Checkpoint
    }

    fn next_slice(&mut self) -> i64 {
        if self.short_slice_count > 0 || self.tiering.jit.is_eager {
            self.short_slice_count = self.short_slice_count.saturating_sub(1);
            return 0;
        }
        self.jitter = self.jitter.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        MAX_SLICE - i64::from(self.jitter >> 16) % (MAX_SLICE / 4)
    }

    /// Attributes to the site at `position` the fuel of the slice that started there.
    #[inline]
    fn record_slice(
        &mut self,
        machine: &Machine<'_>,
        position: u32,
        spent: u64,
        is_from_host: bool,
    ) {
        // A runtime operation may overrun the slice by any amount, and no code would save that.
        let mut spent = spent.min(MAX_SLICE as u64);
        let Some(site) = self.tiering.profile.get_or_add(machine.module.image(), position) else {
            return;
        };
        if is_from_host && !site.is_loop && site.cost != 0 {
            let calls = if site.coverage == Coverage::Uncovered { 1 } else { CALLS_PER_SAMPLE };
            site.calls_to_skip = calls - 1;
            site.count += u64::from(calls);
            // No fuel is spent on the first pass over the function.
            spent = (spent + u64::from(site.cost)) * u64::from(calls);
        } else if let Some(iterations) = (spent as u32).checked_div(site.cost) {
            site.count += u64::from(iterations.max(1));
        }
        match site.coverage {
            Coverage::Entry { region, .. } => {
                let region = self.tiering.find_first_uncompiled(region);
                self.tiering.add_hotness(machine, region, spent);
            }
            _ => site.hotness += spent,
        }
        self.advance_clock(machine, spent);
    }

    /// Counts `fuel` as elapsed time, and polls the compilations every [`POLL_INTERVAL`].
    #[inline]
    fn advance_clock(&mut self, machine: &Machine<'_>, fuel: u64) {
        if self.tiering.is_compiling() {
            self.unpolled_fuel = self.unpolled_fuel.saturating_add(fuel);
            if self.unpolled_fuel >= POLL_INTERVAL {
                self.unpolled_fuel = 0;
                self.tiering.poll(machine);
            }
        }
    }

    /// The region that has code for `position`, where the machine is, and its entry there.
    #[inline]
    fn find_entry(&mut self, machine: &Machine<'_>, position: u32) -> Option<(usize, usize)> {
        let site = self.tiering.profile.get_or_add(machine.module.image(), position)?;
        let mut coverage = site.coverage;
        // This arrival has not been counted yet.
        let count = || (site.count + 1) * if self.tiering.jit.is_eager { 1 } else { site.weight() };
        if coverage == Coverage::Uncovered && site.cost != 0 && count() >= self.tiering.jit.hot_at {
            if self.tiering.regions.len() >= self.tiering.jit.max_regions {
                return None;
            }
            self.tiering.add_hot_site(machine);
            coverage = self.tiering.profile.get(position)?.coverage;
        }
        let Coverage::Entry { region, entry } = coverage else { return None };
        (!self.tiering.regions[region].code.is_empty()).then_some((region, entry))
    }

    /// Runs a region's code, after a validation run if it is due one.
    ///
    /// # Safety
    /// As for [`Executor::run`], and `entry` of `region` must be for the instruction at the cursor.
    #[inline]
    unsafe fn enter(&mut self, machine: &mut Machine<'_>, region: usize, entry: usize) -> Next {
        let may_improve = self.tiering.is_compiling() || self.tiering.next_tier(region).is_some();
        let slice = if self.tiering.is_compiling() { COMPILING_SLICE } else { PROFILING_SLICE };
        let hot = &mut self.tiering.regions[region];
        let Some(loaded) = hot.code.last_mut() else { return Next::Interpret };
        let attempt = &mut hot.attempts[loaded.attempt];
        let LoadedEntry { function, nesting, pending_validations } = &mut loaded.entries[entry];
        let mut max_calls = machine.stack.remaining_depth().min(loaded.max_calls);
        if let Some(get_free_stack) = self.tiering.jit.stack_probe
            && nesting.depth != 0
        {
            // A `Vm` can move between threads, so the limit is computed at each entry.
            let frame_count = get_free_stack() / FREE_STACK_DIVISOR / loaded.frame_size;
            max_calls = frame_count.min(max_calls as usize) as u32;
        }
        let max_extent = nesting.max_extent(max_calls);
        let entry_point = EntryPoint {
            function: *function,
            side_exits: &hot.lowered.side_exits,
            max_extent,
            in_place: None,
        };

        if *pending_validations > 0 {
            // SAFETY: the site that the machine is at named this entry, and the code is loaded.
            let verdict = unsafe { validate(machine, entry_point, hot.lowered.longest) };
            let Ok(verdict) = verdict else { return Next::Interpret };
            *pending_validations -= 1;
            attempt.status = verdict.mismatch.map_or(Status::Adopted, Status::Bailed);
            if verdict.mismatch.is_some() {
                self.tiering.bail(region);
                return verdict.exit.map_or(Next::Interpret, Next::Leave);
            } else if let Some(exit) = verdict.exit {
                return Next::Leave(exit);
            }
        }

        attempt.entries += 1;
        let slice = if self.tiering.jit.is_eager { MAX_SLICE } else { slice };
        machine.fuel.take_slice(if may_improve { slice } else { i64::MAX });
        let (before, start) = (machine.fuel.slice(), machine.stack.cursor().instruction());
        let mut activation = Activation::new(machine);
        activation.unwinding = self.tiering.jit.unwinding.as_ref();
        // SAFETY: as for the validation run.
        let completion = unsafe { entry_point.run(&mut activation) }
            .expect("a back end keeps to the convention");
        if let Some((panic, unwinding)) = activation.panic.zip(activation.unwinding) {
            (unwinding.resume)(panic);
        }
        let has_advanced =
            completion.side_exit.is_some_and(|it| it.reason == Reason::Resume { refund: 0 })
                && machine.stack.cursor().instruction() != start;
        let otherwise = if has_advanced { Next::FindEntry } else { Next::Interpret };
        let next = completion.exit.map_or(otherwise, Next::Leave);
        let spent = before.abs_diff(machine.fuel.slice());
        self.short_slice_count = if spent >= MIN_PROFITABLE_FUEL { SHORT_SLICE_COUNT } else { 0 };
        if may_improve {
            self.advance_clock(machine, spent);
            self.tiering.add_hotness(machine, region, spent / NATIVE_FUEL_PER_NANOSECOND);
        }
        next
    }

    pub(super) fn reports<'a>(
        &'a self,
        image: Image<'a>,
    ) -> impl Iterator<Item = Result<Report, NoMemory>> {
        self.tiering.regions.iter().flat_map(move |region| {
            region.reports(
                image,
                self.tiering.profile.get(region.position).copied().unwrap_or_default(),
            )
        })
    }
}
