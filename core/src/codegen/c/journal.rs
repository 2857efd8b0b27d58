//! Places journal writes so that they cost almost nothing outside differential validation.
//!
//! An entry may be written early, for a store that is then skipped, provided that its address is
//! known to be inside the object.

use crate::codegen::ir::{Address, Operand, Step, Width};
use crate::codegen::optimise::strip_mining::CountedLoop;
use alloc::vec::Vec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    /// Just before this step, under one test for all its entries.
    Before(usize),
    /// In this `BoundsCheck`, whose slow path is forced while the journal is on.
    InBoundsCheck(usize),
    /// Before the strip whose body starts at this step, for each of its iterations.
    BeforeStrip(usize),
}

pub(super) struct JournalWrite {
    pub(super) placement: Placement,
    pub(super) destination: Address,
    pub(super) width: Width,
}

pub(super) fn plan(steps: &[Step], counted_loops: &[CountedLoop]) -> Vec<JournalWrite> {
    let mut journal_writes: Vec<JournalWrite> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let Step::Store { to: destination, width, journaled: true, .. } = *step else { continue };
        let placement =
            find_check_placement(steps, counted_loops, at, destination).unwrap_or_else(|| {
                match journal_writes.last() {
                    Some(&JournalWrite { placement: Placement::Before(first), .. })
                        if is_invariant_in(&steps[first..at], destination) =>
                    {
                        Placement::Before(first)
                    }
                    _ => Placement::Before(at),
                }
            });
        journal_writes.push(JournalWrite { placement, destination, width });
    }
    journal_writes
}

/// The placement at the bounds check of the store at step `at`, if its entry can go there.
fn find_check_placement(
    steps: &[Step],
    counted_loops: &[CountedLoop],
    at: usize,
    destination: Address,
) -> Option<Placement> {
    let bound = steps[..at].iter().rposition(|step| defines(step, destination))?;
    if !matches!(steps[bound], Step::BoundsCheck { to, .. } if Some(to) == destination.index) {
        return None;
    }
    let Some(counted_loop) = counted_loops.iter().find(|counted_loop| counted_loop.checks(bound))
    else {
        return Some(Placement::InBoundsCheck(bound));
    };
    // With an early exit, a loop could write more entries than its fuel consumption bounds.
    let base = Address { index: None, ..destination };
    let is_plain =
        |step: &Step| !defines(step, base) && !matches!(step, Step::Branch { .. } | Step::Jump(_));
    steps[counted_loop.body.clone()]
        .iter()
        .all(is_plain)
        .then_some(Placement::BeforeStrip(counted_loop.body.start))
}

fn defines(step: &Step, destination: Address) -> bool {
    step.result()
        .is_some_and(|to| Operand::from(to) == destination.base || Some(to) == destination.index)
}

/// Whether `destination` is as valid before `steps` as after them, and they all run.
fn is_invariant_in(steps: &[Step], destination: Address) -> bool {
    steps.iter().all(|step| {
        use Step::{Binary, Checked, Load, Move, Store, Unary};
        let is_straight = matches!(
            step,
            Move { .. }
                | Unary { .. }
                | Binary { .. }
                | Checked { .. }
                | Load { .. }
                | Store { .. }
        );
        is_straight && !defines(step, destination)
    })
}
