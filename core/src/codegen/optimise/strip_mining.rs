//! Strip mining: finds counted inner loops whose checks can run once per strip of iterations.
//!
//! At its header, such a loop computes how many iterations can run before its counter reaches the
//! limit or the end of an array that it indexes, or the fuel runs out. Those iterations then need
//! one comparison each. The last of them goes through the loop's own steps, as any other would.

use crate::codegen::ir::{
    Binary, Checked, Comparison, Condition, ExitId, Label, Operand, Routine, Step, Variable,
};
use alloc::vec::Vec;
use core::ops::Range;

/// A longer body gains little, and is slower at low trip counts.
const MAX_COST: u32 = 24;

/// Any further bounds checks run in each iteration.
const MAX_BOUNDS: usize = 8;

pub(crate) struct CountedLoop {
    pub(crate) header: Label,
    /// The steps between the header and the counter's increment.
    pub(crate) body: Range<usize>,
    pub(crate) counter: Variable,
    /// Holds while the counter, its left operand, is less than the invariant limit.
    pub(crate) condition: Condition,
    /// The fuel cost of one iteration.
    pub(crate) cost: u32,
    /// Goes back to the interpreter at the header.
    pub(crate) exit: ExitId,
    /// The `BoundsCheck` steps that test the counter in every iteration, each with its length.
    pub(crate) bounds: heapless::Vec<(usize, Variable), MAX_BOUNDS>,
}

impl CountedLoop {
    /// `entries` are the labels at which the interpreter may enter.
    pub(crate) fn find_all(routine: &Routine, entries: &[Label]) -> Vec<Self> {
        let steps = &routine.steps;
        (0..steps.len()).filter_map(|at| Self::match_at_increment(steps, entries, at)).collect()
    }

    /// Whether the `BoundsCheck` at step `at` is checked for the whole strip.
    pub(crate) fn checks(&self, at: usize) -> bool {
        self.bounds.iter().any(|&(bound, _)| bound == at)
    }

    /// The loop whose counter is incremented by step `end`, if it qualifies.
    pub(crate) fn match_at_increment(
        steps: &[Step],
        entries: &[Label],
        end: usize,
    ) -> Option<Self> {
        let [
            Step::Checked {
                op: Checked::Add,
                size,
                to: counter,
                left,
                right: Operand::Constant(1),
                ..
            }
            | Step::Binary { op: Binary::Add, size, to: counter, left, right: Operand::Constant(1) },
            Step::Branch { condition, .. },
            Step::BackEdge { cost, exit, to: header },
        ] = *steps[end..].first_chunk()?
        else {
            return None;
        };
        let Condition {
            comparison: Comparison::Lt | Comparison::Below,
            left: compared,
            right: limit,
            expected: false,
            ..
        } = condition
        else {
            return None;
        };
        let is_label = |step: &Step, label| matches!(*step, Step::Label(it) if it == label);
        let start = steps[..end].iter().rposition(|step| is_label(step, header))? + 1;
        let body = &steps[start..end];

        let is_invariant = |variable| !body.iter().any(|step| step.result() == Some(variable));
        let spends_fuel = |step: &Step| {
            matches!(
                step,
                Step::ConsumeFuel { .. }
                    | Step::BackEdge { .. }
                    | Step::Call { .. }
                    | Step::Runtime { .. }
            )
        };
        let jumps = steps[..start].iter().chain(&steps[end..]).filter_map(Step::target);
        let mut outside = jumps.chain(entries.iter().copied());
        if [left, compared] != [counter.into(); 2]
            || size != condition.size
            || cost > MAX_COST
            || limit == counter.into()
            || !is_invariant(counter)
            || matches!(limit, Operand::Variable(it) if !is_invariant(it))
            || body.iter().any(|step| spends_fuel(step) || matches!(step, Step::Helper { .. }))
            || outside.any(|label| body.iter().any(|step| is_label(step, label)))
        {
            return None;
        }
        let unconditional = (start..).zip(body).take_while(|(_, step)| step.target().is_none());
        let bounds = unconditional.filter_map(|(at, step)| match *step {
            Step::BoundsCheck { index, len: Operand::Variable(len), .. } => {
                (index == counter.into() && is_invariant(len)).then_some((at, len))
            }
            _ => None,
        });
        Some(Self {
            header,
            body: start..end,
            counter,
            condition: !condition,
            cost,
            exit,
            bounds: bounds.take(MAX_BOUNDS).collect(),
        })
    }
}

#[test]
fn rejects_a_loop_with_an_entry_in_its_body() {
    let [header, middle, done] = [0, 1, 2].map(Label);
    let (to, limit) = (Variable(0), Variable(1));
    let (left, comparison, size) = (to.into(), Comparison::Lt, crate::codegen::ir::Size::Bits32);
    let condition = Condition { comparison, size, left, right: limit.into(), expected: false };
    let steps = [
        Step::Label(header),
        Step::Label(middle),
        Step::Binary { op: Binary::Add, size, to, left, right: Operand::Constant(1) },
        Step::Branch { condition, to: done },
        Step::BackEdge { cost: 2, exit: ExitId(0), to: header },
    ];
    assert!(CountedLoop::match_at_increment(&steps, &[header], 2).is_some());
    assert!(CountedLoop::match_at_increment(&steps, &[header, middle], 2).is_none());
}
