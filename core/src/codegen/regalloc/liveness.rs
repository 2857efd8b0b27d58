//! Where each variable holds a value that is still needed.
//!
//! Each step has two program *points*: step `i` reads at `2 * i` and writes at `2 * i + 1`.

use super::flow::{LiveInSets, Operands, falls_through, list_bits, variable};
use crate::codegen::fallible::{AllocationStatus, NoMemory, filled, with_capacity};
use crate::codegen::ir::{Checked, Routine, Size, Step, Variable};
use crate::codegen::optimise::hoisting::list_members;
use alloc::vec::Vec;
use core::iter;
use core::ops::Range;

/// The operand that `step` may overwrite although its exit saves it, because the operation is reversible.
///
/// A 32-bit operation is not, as it clears the high half.
pub(crate) fn find_recoverable_operand(step: &Step) -> Option<Variable> {
    match *step {
        Step::Checked {
            op: Checked::Add | Checked::Sub, size: Size::Bits64, left, right, ..
        } if left != right => variable(left),
        _ => None,
    }
}

const NO_SPAN: u32 = u32::MAX;

struct Span {
    points: Range<u32>,
    /// The same variable's next span.
    next: u32,
}

pub(crate) struct Liveness {
    /// For each step, whether all that it does is compute what nothing reads.
    pub(crate) is_dead: Vec<bool>,
    /// Each call's step with each variable that outlives it, last call first.
    pub(crate) across_calls: Vec<(u32, Variable)>,
    /// For each variable, an index into `spans`.
    first_span: Vec<u32>,
    spans: Vec<Span>,
    /// A bit for each variable that is live at the current point of the backward pass.
    live: Vec<u64>,
    /// For each of those, where its span ends.
    ends: Vec<u32>,
    allocation_status: AllocationStatus,
}

impl Liveness {
    pub(crate) fn of(routine: &Routine) -> Result<Self, NoMemory> {
        let (steps, variables) = (routine.steps.len(), routine.variables.len());
        let live_in_sets = LiveInSets::of(routine)?;
        let mut liveness = Self {
            is_dead: filled(false, steps)?,
            across_calls: Vec::new(),
            first_span: filled(NO_SPAN, variables)?,
            spans: with_capacity(steps)?,
            live: filled(0, variables.div_ceil(64))?,
            ends: filled(0, variables)?,
            allocation_status: AllocationStatus::default(),
        };
        liveness.scan_backwards(routine, &live_in_sets);
        liveness.allocation_status.check().map(|()| liveness)
    }

    /// The points at which `variable` is live or written, in order.
    pub(crate) fn spans(&self, variable: Variable) -> impl Iterator<Item = Range<usize>> + Clone {
        let span = |index: u32| self.spans.get(index as usize);
        iter::successors(span(self.first_span[variable.0 as usize]), move |it| span(it.next))
            .map(|it| it.points.start as usize..it.points.end as usize)
    }

    /// The variables that outlive the call at step `index`.
    pub(crate) fn list_across_call(&self, index: u32) -> impl Iterator<Item = Variable> {
        let first = self.across_calls.partition_point(|it| it.0 > index);
        self.across_calls[first..].iter().take_while(move |it| it.0 == index).map(|it| it.1)
    }

    /// Whether the routine reads the value that `variable` has at its first step.
    pub(crate) fn is_live_at_start(&self, variable: Variable) -> bool {
        self.spans(variable).next().is_some_and(|points| points.start == 0)
    }

    fn scan_backwards(&mut self, routine: &Routine, live_in_sets: &LiveInSets) {
        for (index, step) in routine.steps.iter().enumerate().rev() {
            let after = 2 * index as u32 + 2;
            if !falls_through(step) {
                self.close_all(after);
            }
            if let Some(target) = step.target() {
                live_in_sets.list_live(target).for_each(|variable| self.open(variable, after));
            }
            self.visit_step(routine, index);
        }
        self.close_all(0);
    }

    /// Moves from after a step to before it.
    fn visit_step(&mut self, routine: &Routine, index: usize) {
        let step = &routine.steps[index];
        let Operands { writes, reads, exit } = Operands::of(step);
        let (read, written) = (2 * index as u32 + 1, 2 * index as u32 + 2);
        let is_call =
            matches!(step, Step::Call { .. } | Step::Runtime { .. } | Step::Helper { .. });
        if let Some(result) = writes {
            self.is_dead[index] = exit.is_none() && !is_call && !self.is_live(result);
            if self.is_dead[index] {
                return;
            }
            self.open(result, written);
            self.close(result, read);
        }
        if let Some(exit) = exit {
            // A checked operation writes its result before it knows whether to take its exit.
            let end = if matches!(step, Step::Checked { .. }) { written } else { read };
            let recoverable = find_recoverable_operand(step);
            let saves = routine.exits[exit.0 as usize].saves.iter();
            for saved in saves.filter_map(|&(_, value)| variable(value)) {
                if Some(saved) != recoverable {
                    self.open(saved, end);
                } else if let Some(other) = reads[1] {
                    self.open(other, end);
                }
            }
        }
        if is_call {
            for variable in list_bits(&self.live).map(|bit| Variable(bit as u32)) {
                self.allocation_status.push(&mut self.across_calls, (index as u32, variable));
            }
        }
        if let Step::Call { arguments, .. } = step {
            arguments.iter().filter_map(|&it| variable(it)).for_each(|it| self.open(it, read));
        }
        reads.iter().flatten().for_each(|&it| self.open(it, read));
    }

    fn is_live(&self, Variable(index): Variable) -> bool {
        self.live[index as usize / 64] >> (index % 64) & 1 == 1
    }

    /// Makes `variable` live up to `end`, unless it is live already.
    #[inline]
    fn open(&mut self, variable: Variable, end: u32) {
        if !self.is_live(variable) {
            self.live[variable.0 as usize / 64] |= 1 << (variable.0 % 64);
            self.ends[variable.0 as usize] = end;
        }
    }

    /// Records that the span of a live variable begins at `start`.
    fn close(&mut self, Variable(index): Variable, start: u32) {
        self.live[index as usize / 64] &= !(1 << (index % 64));
        let first = &mut self.first_span[index as usize];
        let span = Span { points: start..self.ends[index as usize], next: *first };
        *first = self.allocation_status.push(&mut self.spans, span);
    }

    fn close_all(&mut self, start: u32) {
        for word in 0..self.live.len() {
            for bit in list_members(self.live[word]) {
                self.close(Variable((64 * word + bit) as u32), start);
            }
        }
    }
}
