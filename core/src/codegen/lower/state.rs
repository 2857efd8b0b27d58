//! The state of lowering for one routine, and the pass over its instructions.

use super::facts::Facts;
use super::flow::{Classes, Flow, Slots};
use super::high_halves::find_live_high_halves;
use super::output::Lowered;
use super::unification::unify_variables;
use crate::bytecode::{Class, Image, Instruction};
use crate::codegen::fallible::{AllocationStatus, NoMemory, filled, with_capacity};
use crate::codegen::ir::{Entry, ExitId, Label, Routine, Step, Variable};
use crate::codegen::optimise::hoisting::CheckCache;
use crate::codegen::plan::Plan;
use crate::codegen::scan::Extent;
use crate::codegen::target::Target;
use alloc::vec::Vec;

/// How an instruction is reached, besides from the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Predecessor {
    None,
    Forward,
    /// From another partition of the same loop or function.
    Outside,
    Back,
}

/// The state of lowering one routine.
pub(super) struct Lowering<'a> {
    pub(super) image: Image<'a>,
    pub(super) target: &'a Target,
    pub(super) plan: &'a Plan,
    pub(super) extent: &'a Extent,
    pub(super) defined: (u32, u32),
    pub(super) lowered: &'a mut Lowered,
    pub(super) flow: Flow,
    pub(super) facts: Facts,
    /// For each position of the extent, or empty.
    pub(super) live_high_halves: Vec<Slots>,
    pub(super) routine: Routine,
    /// For each position of the extent.
    pub(super) predecessors: Vec<Predecessor>,
    /// The promoted slots that the extent reads or writes. The others never leave memory.
    pub(super) used: Slots,
    /// The promoted slots whose variables may be newer than memory.
    pub(super) written: Slots,
    /// For each promoted slot, its current variable of each class.
    pub(super) slot_variables: Vec<[Option<Variable>; 3]>,
    /// For each jump target of the extent, the variable of its first live slot. The others follow.
    pub(super) first_join_variables: Vec<Option<Variable>>,
    /// Pairs of variables that belong to one web.
    pub(super) unified_variables: Vec<(Variable, Variable)>,
    pub(super) checks: CheckCache,
    pub(super) allocation_status: AllocationStatus,

    pub(super) position: u32,
    pub(super) next_position: u32,
    pub(super) instruction: Instruction,
    /// Which of its variables holds each slot's value now.
    pub(super) classes: Classes,
    /// The exits that this instruction has needed so far.
    pub(super) fault: Option<ExitId>,
    pub(super) overflow: Option<ExitId>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(
        image: Image<'a>,
        target: &'a Target,
        plan: &'a Plan,
        extent: &'a Extent,
        defined: (u32, u32),
        lowered: &'a mut Lowered,
    ) -> Result<Self, NoMemory> {
        let flow = Flow::new(image, extent)?;
        let first = extent.positions.start;
        let mut predecessors = filled(Predecessor::None, extent.len())?;
        if lowered.region.routines.is_empty() {
            plan.entry_positions
                .iter()
                .for_each(|at| predecessors[(at - first) as usize] = Predecessor::Outside);
        }
        let (mut used, mut written) = (0, 0);
        for (position, instruction) in flow.list_instructions(extent.positions.clone()) {
            let point = flow.at(position);
            (used, written) = (used | point.reads | point.writes, written | point.writes);
            let target = instruction.target(position);
            if let Some(target) = target.filter(|it| extent.positions.contains(it)) {
                let predecessor = &mut predecessors[(target - first) as usize];
                let this =
                    if target <= position { Predecessor::Back } else { Predecessor::Forward };
                *predecessor = this.max(*predecessor);
            }
        }
        Ok(Self {
            image,
            target,
            plan,
            extent,
            defined,
            lowered,
            live_high_halves: find_live_high_halves(image, target, extent, &flow)?,
            // The first labels are those of the instructions.
            routine: Routine {
                labels: predecessors.len() as u32,
                steps: with_capacity(4 * predecessors.len())?,
                ..Routine::default()
            },
            predecessors,
            used,
            written,
            slot_variables: filled([None; 3], flow.promoted.get_span())?,
            first_join_variables: filled(None, extent.len())?,
            unified_variables: Vec::new(),
            facts: Facts::new(&flow, extent, target)?,
            checks: CheckCache::default(),
            allocation_status: AllocationStatus::default(),
            position: first,
            next_position: first,
            instruction: flow.instruction(first),
            flow,
            classes: Classes::default(),
            fault: None,
            overflow: None,
        })
    }

    pub(super) fn finish(mut self) -> Result<Routine, NoMemory> {
        self.hoist_checks()?;
        let mut is_reached = self.extent.is_whole();
        if is_reached {
            self.receive_arguments();
        }
        while self.next_position < self.extent.positions.end {
            let (position, instruction) =
                (self.next_position, self.flow.instruction(self.next_position));
            self.next_position = position + instruction.word_count();
            let predecessor = self.predecessor(position);
            if predecessor != Predecessor::None {
                self.join(position, is_reached);
            } else if !is_reached {
                continue;
            }
            (self.position, self.instruction) = (position, instruction);
            (self.fault, self.overflow) = (None, None);
            let point = self.flow.at(position);
            self.end_webs((point.writes | point.clobbers) & !point.live);
            self.translate();
            self.facts.advance(&self.flow, position, instruction);
            self.checks.invalidate_after(
                instruction,
                self.next_position,
                self.flow.ref_global_count,
            );
            is_reached = self.instruction.op.class() != Class::Final
                && !matches!(self.routine.steps.last(), Some(Step::Exit(_)));
        }
        if is_reached {
            self.emit_exit_to(self.extent.positions.end);
        }
        self.allocation_status.check()?;
        unify_variables(&mut self.routine, &self.unified_variables)?;
        Ok(self.routine)
    }

    pub(super) fn predecessor(&self, position: u32) -> Predecessor {
        self.predecessors[(position - self.extent.positions.start) as usize]
    }

    pub(super) fn emit(&mut self, step: Step) {
        self.allocation_status.push(&mut self.routine.steps, step);
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.routine.labels += 1;
        Label(self.routine.labels - 1)
    }

    pub(super) fn add_entry(&mut self, position: u32, label: Option<Label>) {
        let region = &mut self.lowered.region;
        self.allocation_status
            .push(&mut region.entries, Entry { routine: region.routines.len(), label });
        self.allocation_status.push(&mut self.lowered.entry_positions, position);
    }
}
