//! The state of the code generator for one routine.

use crate::codegen::ir::{self, Binary, Routine, Width};
use crate::codegen::isa::buffer::Label;
use crate::codegen::isa::instruction_set::{Frame, Register, Value};
use crate::codegen::regalloc::assignment::Assignment;
use crate::codegen::regalloc::liveness::Liveness;
use crate::codegen::target::Target;
use alloc::vec::Vec;

pub(super) struct Generator<'a, I> {
    pub(super) target: &'a Target,
    pub(super) code: &'a mut I,
    pub(super) routine: &'a Routine,
    pub(super) liveness: Liveness,
    pub(super) assignment: Assignment,
    pub(super) frame: Frame,
    /// The first of a run of labels, with one for each routine of the region.
    pub(super) routines: Label,
    /// Likewise, for each of this routine's labels.
    pub(super) labels: Label,
    /// Indexed by [`ir::ExitId`]: the label of each exit that a step takes.
    pub(super) exits: Vec<Option<Label>>,
    pub(super) stubs: Vec<(Label, Stub)>,
}

/// Out-of-line code that follows the steps of a routine.
pub(super) enum Stub {
    /// Reverses an addition or subtraction that overflowed in place.
    Undo { op: Binary, register: Register, right: Value, then: Label },
    /// Computes the remainder of a dividend that is not small.
    Remainder { to: Register, dividend: Value, divisor: i64, then: Label },
    /// Writes a journal entry of what a store is about to replace.
    JournalWrite { address: ir::Address, width: Width, then: Label },
}
