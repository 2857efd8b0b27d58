//! What lowering collects in a debug build.

use std::ops::Range;

use foldhash::HashMap;

use crate::ir::Slots;
use crate::symbols::{StopKind, Storage};
use crate::typeck::tree::ExprNode;
use crate::typeck::types::Type;

/// A part of a block, a branch, an arm or a loop.
#[derive(Clone)]
pub struct Statement {
    /// `false` if control always comes from a stop point on the same line.
    pub has_stop_point: bool,
    /// The locals that a pattern or a loop has bound for it.
    pub bindings: Vec<usize>,
    /// The locals that it defines for the rest of its block.
    pub definitions: Vec<usize>,
}

pub type Statements<'a> = HashMap<*const ExprNode<'a>, Statement>;

pub struct RecordedLocal<'a> {
    pub name: String,
    pub ty: Type<'a>,
    pub storage: Storage,
    /// The watch of each of its registers, by bank.
    pub watches: [Vec<u32>; 2],
    /// The `Site::span` numbers that it is in scope for.
    pub scope: Range<u32>,
}

#[derive(Default)]
pub struct Recorder<'a> {
    /// Those of the current function.
    pub statements: Statements<'a>,
    /// The index in `locals` of each variable that is in scope, and its registers.
    pub open_variables: Vec<(usize, Slots)>,
    pub locals: Vec<RecordedLocal<'a>>,
    /// The `Site::span` of each stop point.
    pub stop_points: Vec<(u32, StopKind)>,
    /// The index of each of the agent's imports that is in use.
    pub imports: HashMap<&'static str, u32>,
}
