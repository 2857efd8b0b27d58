//! The order in which steps are emitted, and the jumps between them.

use crate::codegen::fallible::{NoMemory, collect, with_capacity};
use crate::codegen::ir::{Label, Routine, Step};
use crate::codegen::regalloc::flow::falls_through;
use alloc::vec::Vec;

#[derive(Clone, Copy)]
pub(super) enum Item {
    /// The step with this index, which is neither of the following.
    Step(u32),
    Jump(Label),
    /// Goes to `to` on the condition of the `Branch` step `index`, or on its negation.
    Branch {
        index: u32,
        is_negated: bool,
        to: Label,
    },
}

/// The steps that are not dead, with the slow paths last and without needless jumps.
pub(super) fn arrange_steps(routine: &Routine, is_dead: &[bool]) -> Result<Vec<Item>, NoMemory> {
    let (steps, is_slow) = (&routine.steps, collect(routine.mark_slow_steps())?);
    let destinations = thread_jumps(routine, is_dead)?;
    let resolve = |label: Label| destinations[label.0 as usize];
    // A slow path drops its marker, which makes room for the jump at its end.
    let mut items = with_capacity(steps.len())?;
    for is_slow_pass in [false, true] {
        for (index, step) in steps.iter().enumerate().filter(|&(index, _)| !is_dead[index]) {
            match *step {
                Step::Label(end) if is_slow_pass && !is_slow[index] => {
                    if index != 0 && is_slow[index - 1] && falls_through(&steps[index - 1]) {
                        items.push(Item::Jump(resolve(end)));
                    }
                }
                _ if is_slow[index] != is_slow_pass => {}
                Step::SlowPath { .. } => {}
                Step::Jump(to) => items.push(Item::Jump(resolve(to))),
                Step::Branch { to, .. } => {
                    items.push(Item::Branch {
                        index: index as u32,
                        is_negated: false,
                        to: resolve(to),
                    });
                }
                _ => items.push(Item::Step(index as u32)),
            }
        }
    }

    let mut kept_count = 0;
    for index in 0..items.len() {
        let item = items[index];
        let Item::Jump(to) = item else {
            (items[kept_count], kept_count) = (item, kept_count + 1);
            continue;
        };
        let (kept, rest) = items.split_at_mut(index + 1);
        let next_labels = rest.iter().map_while(|item| match *item {
            Item::Step(index) if let Step::Label(label) = steps[index as usize] => {
                Some(resolve(label))
            }
            _ => None,
        });
        let is_next = |label| next_labels.clone().any(|it| it == label);
        match kept[..kept_count].last_mut() {
            _ if is_next(to) => {}
            Some(Item::Branch { is_negated, to: over, .. }) if is_next(*over) => {
                (*is_negated, *over) = (!*is_negated, to);
            }
            _ => (kept[kept_count], kept_count) = (item, kept_count + 1),
        }
    }
    items.truncate(kept_count);
    Ok(items)
}

/// For each label, the label that control reaches from it by jumps alone.
fn thread_jumps(routine: &Routine, is_dead: &[bool]) -> Result<Vec<Label>, NoMemory> {
    let mut destinations = collect((0..routine.labels).map(Label))?;
    let mut next_destination = None;
    for (step, _) in routine.steps.iter().zip(is_dead).rev().filter(|(_, is_dead)| !**is_dead) {
        match *step {
            Step::Jump(to) => next_destination = Some(destinations[to.0 as usize]),
            Step::Label(label) => {
                destinations[label.0 as usize] = next_destination.unwrap_or(label)
            }
            _ => next_destination = None,
        }
    }
    Ok(destinations)
}
