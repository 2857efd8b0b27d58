//! All that a host can see of a run.

use hakmem_core::jit::Report;

use super::engine::Engine;
use crate::tally;

#[derive(Debug, PartialEq)]
pub enum Event {
    /// A host call, a result, a trap or a global: what the script means.
    Effect(String),
    /// A budget ran out. How soon depends on how the script was compiled.
    Exhausted(String),
    /// The meters, each time that the VM returned.
    Meters { fuel: i64, memory: usize },
}

pub struct Transcript {
    pub events: Vec<Event>,
    /// A region that a back end failed on, or that the gate bailed.
    pub lost_region: Option<Report>,
}

impl Transcript {
    /// For one image under one plan, on two engines.
    pub fn assert_identical(&self, other: &Self, engine: Engine) {
        let [ours, theirs] = [self, other].map(|run| Vec::from_iter(&run.events));
        assert_same(&ours, &theirs, &format!("the interpreter and {engine:?}"));
        if let Some(region) = &other.lost_region {
            panic!("{region}, under {engine:?}");
        }
    }

    /// For one script, compiled and budgeted in two ways. They agree until a budget runs out.
    pub fn assert_same_meaning(&self, other: &Self) {
        let [(mut ours, we_ended), (mut theirs, they_ended)] = [self, other].map(Self::effects);
        if !we_ended {
            theirs.truncate(ours.len());
        }
        if !they_ended {
            ours.truncate(theirs.len());
        }
        let how_far = if we_ended && they_ended { "to the end" } else { "until a budget ran out" };
        tally::count("compared without the optimiser", how_far, 1);
        assert_same(&ours, &theirs, "the script with and without the optimiser");
    }

    /// The effects before any budget ran out, and whether none did.
    fn effects(&self) -> (Vec<&Event>, bool) {
        let cut = self.events.iter().position(|event| matches!(event, Event::Exhausted(_)));
        let before = self.events[..cut.unwrap_or(self.events.len())].iter();
        (before.filter(|event| matches!(event, Event::Effect(_))).collect(), cut.is_none())
    }
}

fn assert_same(ours: &[&Event], theirs: &[&Event], sides: &str) {
    let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))
    else {
        return;
    };
    let (before, ours, theirs) = (&ours[at.saturating_sub(3)..at], ours.get(at), theirs.get(at));
    panic!("{sides} differ at event {at}:\n  {ours:?}\n  {theirs:?}\nafter {before:?}");
}
