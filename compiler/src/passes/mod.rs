//! The passes that make code shorter. Each is a bounded number of scans, and a scan visits a node
//! at most once for each level of nesting around it.

mod checks;
mod coalesce;
mod counters;
mod dead_code;
mod fold;
mod fuse;
mod hoist;
mod immediates;
mod interval;
mod jumps;
mod loop_writes;
mod low_level;
mod narrow;
mod numbering;
mod peel;
mod ranges;
mod refine;
mod scalar_replacement;
mod simplify;
mod tails;
mod threading;
mod transfer;
mod value_table;

use crate::ir::Code;
use crate::ir::divisors::Divisors;
pub use low_level::NarrowValues;
pub use simplify::simplify;

/// Replacing a struct frees those in its fields, and threading one test exposes the next.
const MAX_SIMPLIFICATION_ROUNDS: usize = 6;

/// The tables of the passes, which are allocated once for all of a program's functions.
#[derive(Default)]
pub struct Optimiser {
    jumps: jumps::Jumps,
    numbering: numbering::Numbering,
    usage: dead_code::Usage,
    scalar_replacement: scalar_replacement::ScalarReplacement,
    loop_writes: loop_writes::LoopWrites,
    hoister: hoist::Hoister,
    narrower: narrow::Narrower,
    tails: tails::Tails,
}

impl Optimiser {
    /// The one pass that even unoptimised code needs, so that control never passes its last
    /// instruction.
    pub fn simplify_jumps(&mut self, code: &mut Code) {
        self.jumps.simplify_jumps(code);
    }

    pub fn run_on_registers(&mut self, code: &mut Code, divisors: &mut Divisors) {
        self.number_and_eliminate(code, divisors);
        for _ in 0..MAX_SIMPLIFICATION_ROUNDS {
            let has_replaced = self.scalar_replacement.replace_structs(code);
            if !has_replaced && !threading::thread_jumps(code, &mut self.tails.positions) {
                break;
            }
            self.simplify_jumps(code);
            self.number_and_eliminate(code, divisors);
        }
        if code.has_loops {
            self.loop_writes.start(code);
            let hoisted = self.hoister.hoist(code, &self.usage, &mut self.loop_writes);
            let peeled = peel::peel(code, &self.usage, &mut self.loop_writes);
            // To merge the constants that have left a loop, and reuse what a first iteration
            // computes.
            if hoisted || peeled {
                self.simplify_jumps(code);
                self.number_and_eliminate(code, divisors);
            }
        }
        // After hoisting, which must not move an instruction above the branch that makes it safe.
        if self.narrower.narrow(code, divisors) {
            self.simplify_jumps(code);
            self.number_and_eliminate(code, divisors);
        }
        coalesce::coalesce(code, &mut self.usage);
        fuse::fuse(code, &self.usage);
        checks::drop_overflow_checks(code);
        if code.has_loops {
            immediates::load_immediates(code);
        }
    }

    fn number_and_eliminate(&mut self, code: &mut Code, divisors: &mut Divisors) {
        if self.numbering.number(code, divisors) {
            self.simplify_jumps(code);
        }
        dead_code::eliminate(code, &mut self.usage);
    }

    /// These passes break the code's structure, so they wait until slots have been assigned.
    pub fn run_on_slots(&mut self, code: &mut Code) {
        if code.has_loops && self.tails.invert_loops(code) {
            self.simplify_jumps(code);
            counters::fuse(code, &mut self.tails.positions);
        }
        if self.tails.copy_tails(code) {
            self.simplify_jumps(code);
        }
    }
}
