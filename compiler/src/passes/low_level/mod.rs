//! The passes for low-level code, which another compiler has optimised for a processor. They adapt it
//! to an interpreter, where each instruction costs a dispatch, and emit operations of the feature
//! `linear-memory`.

mod frequency;
mod fuse;
mod moves;
mod sink;

use super::{Optimiser, dead_code};
use crate::ir::Code;
pub use moves::NarrowValues;

impl Optimiser {
    /// Runs after [`run_on_registers`](Self::run_on_registers).
    pub fn run_on_low_level_registers(&mut self, code: &mut Code, narrow_values: &NarrowValues) {
        dead_code::eliminate(code, &mut self.usage);
        let frequencies = frequency::estimate_frequencies(code, &mut self.tails.positions);
        sink::sink_instructions(code, &self.usage, &frequencies);
        dead_code::eliminate(code, &mut self.usage);
        super::coalesce::coalesce(code, &mut self.usage);
        dead_code::eliminate(code, &mut self.usage);
        fuse::fuse_accumulations(code, &self.usage);
        moves::narrow_moves(code, narrow_values);
    }

    /// Runs after [`run_on_slots`](Self::run_on_slots).
    pub fn run_on_low_level_slots(&mut self, code: &mut Code) {
        fuse::fuse_countdowns(code, &mut self.tails.positions);
    }
}
