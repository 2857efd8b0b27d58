//! What a local variable is bound to while its function is lowered.

use std::cell::Cell;

use super::layout::{Counts, Layout, add_counts};
use crate::ir::{Reg, Slots};
use crate::typeck::tree::{Function, Local};
use crate::typeck::types::Type;

/// A function value whose function is known.
pub struct KnownClosure<'a> {
    pub function: usize,
    pub ty: Type<'a>,
    pub captures: &'a [Variable<'a>],
    pub environment: Option<Reg>,
    /// The known closures in its environment, each with the position of the instruction that is to
    /// load its function. They join the image only if the environment is used.
    pub unlinked_captures: Cell<&'a [(usize, &'a KnownClosure<'a>)]>,
}

/// Where a local variable is.
#[derive(Clone, Copy)]
pub enum Variable<'a> {
    Slots(Slots),
    /// In the fields of this struct. Scalar replacement removes it if no closure escapes with it.
    Cell(Reg),
    /// It is immutable and holds this closure, so a call of it can be direct or inlined.
    Closure(&'a KnownClosure<'a>),
}

impl<'a> Variable<'a> {
    /// The variable that `slots`, a handle, hold or refer to.
    pub fn from_handle(local: Local, slots: Slots) -> Self {
        if needs_cell(local) { Self::Cell(slots.first()) } else { Self::Slots(slots) }
    }
}

pub fn needs_cell(local: Local) -> bool {
    local.mutable && local.is_captured
}

impl Layout {
    /// The slots that pass a variable to a closure or to the next segment: its value or its cell.
    pub fn count_handle(&self, local: Local) -> Counts {
        if needs_cell(local) { [0, 1] } else { self.count_slots(local.ty) }
    }

    pub fn count_environment(&self, function: &Function) -> Counts {
        let locals = function.captures.iter().map(|&local| function.body.locals[local]);
        locals.map(|local| self.count_handle(local)).fold([0; 2], add_counts)
    }
}
