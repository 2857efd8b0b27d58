//! What each step reads and writes, and so which variables are live at each label.

use crate::codegen::fallible::{NoMemory, filled, push, with_capacity};
use crate::codegen::ir::{Address, Condition, ExitId, Label, Operand, Routine, Step, Variable};
use crate::codegen::optimise::hoisting::list_members;
use alloc::vec::Vec;

/// The variables and the exit that a step names, apart from a call's arguments.
#[derive(Clone, Copy)]
pub(crate) struct Operands {
    pub(crate) writes: Option<Variable>,
    pub(crate) reads: [Option<Variable>; 3],
    pub(crate) exit: Option<ExitId>,
}

pub(super) fn variable(operand: Operand) -> Option<Variable> {
    if let Operand::Variable(variable) = operand { Some(variable) } else { None }
}

impl Operands {
    #[inline]
    pub(crate) fn of(step: &Step) -> Self {
        let one = |only| [variable(only), None, None];
        let two = |left, right| [variable(left), variable(right), None];
        let compared = |it: Condition| two(it.left, it.right);
        let addressed = |at: Address, value| [variable(at.base), at.index, value];
        let (reads, exit) = match *step {
            Step::Move { from, .. } | Step::Unary { from, .. } => (one(from), None),
            Step::Binary { left, right, .. } | Step::Helper { arguments: [left, right], .. } => {
                (two(left, right), None)
            }
            Step::Checked { left, right, exit, .. } => (two(left, right), Some(exit)),
            Step::Test { condition, .. } => (compared(condition), None),
            Step::BoundsCheck { index, len, exit, .. } => (two(len, index), Some(exit)),
            Step::Load { from, .. } => (addressed(from, None), None),
            Step::Store { to, from, .. } => (addressed(to, variable(from)), None),
            Step::Label(_) | Step::SlowPath { .. } | Step::Jump(_) => ([None; 3], None),
            Step::Branch { condition, .. } => (compared(condition), None),
            Step::Guard { condition, exit } => (compared(condition), Some(exit)),
            Step::ConsumeFuel { exit, .. }
            | Step::BackEdge { exit, .. }
            | Step::Exit(exit)
            | Step::Runtime { exit, .. } => ([None; 3], Some(exit)),
            Step::Call { exit, .. } => ([None; 3], Some(exit)),
            Step::Return(result) => (one(result), None),
        };
        Self { writes: step.result(), reads, exit }
    }
}

/// Whether the next step may run after this one.
pub(crate) fn falls_through(step: &Step) -> bool {
    !matches!(step, Step::Jump(_) | Step::BackEdge { .. } | Step::Exit(_) | Step::Return(_))
}

/// Steps that run one after another. Only the first is a label, and only the last leaves.
struct Block<'a> {
    label: Option<Label>,
    last: &'a Step,
}

/// The variables that are live at each label.
pub(super) struct LiveInSets {
    /// The variable that each bit of a set stands for. The others are never live at a label.
    variables: Vec<Variable>,
    sets: Vec<u64>,
    /// The length of each set. It is not zero, even if the routine has no variable.
    words: usize,
}

impl LiveInSets {
    pub(super) fn of(routine: &Routine) -> Result<Self, NoMemory> {
        let (variables, bits) = find_nonlocal_variables(routine)?;
        let words = variables.len().div_ceil(64).max(1);
        let (blocks, effects) = split_into_blocks(routine, &bits, words)?;
        let mut this = Self { variables, sets: filled(0, routine.labels as usize * words)?, words };
        let mut is_header = filled(false, routine.labels as usize)?;
        let mut live = filled(0, words)?;
        // Blocks are listed from the last, so only a jump back reads a set before it is worked out.
        let mut has_grown = true;
        while core::mem::take(&mut has_grown) {
            for (block, effects) in blocks.iter().zip(effects.chunks_exact(words)) {
                if !falls_through(block.last) {
                    live.fill(0);
                }
                if let Some(target) = block.last.target() {
                    is_header[target.0 as usize] |= matches!(block.last, Step::BackEdge { .. });
                    live.iter_mut().zip(this.live(target)).for_each(|(live, more)| *live |= more);
                }
                for (live, effect) in live.iter_mut().zip(effects) {
                    *live = *live & !effect.writes | effect.reads;
                }
                if let Some(Label(label)) = block.label {
                    let known = &mut this.sets[label as usize * words..][..words];
                    has_grown |= is_header[label as usize] && *known != *live;
                    known.copy_from_slice(&live);
                }
            }
        }
        Ok(this)
    }

    pub(super) fn list_live(&self, label: Label) -> impl Iterator<Item = Variable> {
        list_bits(self.live(label)).map(|bit| self.variables[bit])
    }

    fn live(&self, label: Label) -> &[u64] {
        &self.sets[label.0 as usize * self.words..][..self.words]
    }
}

/// The indexes of the set bits in `words`.
pub(super) fn list_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    let indexed = words.iter().enumerate();
    indexed.flat_map(|(index, &word)| list_members(word).map(move |bit| 64 * index + bit))
}

/// Calls `visit` with each variable that `step` reads, or saves at its exit.
#[inline]
fn visit_reads(routine: &Routine, step: &Step, mut visit: impl FnMut(Variable)) {
    let Operands { reads, exit, .. } = Operands::of(step);
    reads.into_iter().flatten().for_each(&mut visit);
    if let Some(exit) = exit {
        let saves = &routine.exits[exit.0 as usize].saves;
        saves.iter().filter_map(|&(_, value)| variable(value)).for_each(&mut visit);
    }
    if let Step::Call { arguments, .. } = step {
        arguments.iter().filter_map(|&it| variable(it)).for_each(visit);
    }
}

/// The variables that are read without a write since the last label, and each variable's index
/// among those. Most are not, which keeps the sets small.
fn find_nonlocal_variables(
    routine: &Routine,
) -> Result<(Vec<Variable>, Vec<Option<u32>>), NoMemory> {
    let count = routine.variables.len();
    let (mut variables, mut bits) = (with_capacity(count)?, filled(None, count)?);
    // For each variable, the `label_count` at its last write.
    let (mut last_writes, mut label_count) = (filled(0, count)?, 1_u32);
    for step in &routine.steps {
        label_count += u32::from(matches!(step, Step::Label(_)));
        visit_reads(routine, step, |variable| {
            let index = variable.0 as usize;
            if last_writes[index] != label_count && bits[index].is_none() {
                bits[index] = Some(variables.len() as u32);
                variables.push(variable);
            }
        });
        if let Some(Variable(index)) = step.result() {
            last_writes[index as usize] = label_count;
        }
    }
    Ok((variables, bits))
}

/// What a block does to 64 variables.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// Those that it reads before it writes them.
    reads: u64,
    writes: u64,
}

/// The routine's blocks from the last to the first, and `words` effects for each.
fn split_into_blocks<'a>(
    routine: &'a Routine,
    bits: &[Option<u32>],
    words: usize,
) -> Result<(Vec<Block<'a>>, Vec<Effect>), NoMemory> {
    let (mut blocks, mut effects) = (Vec::<Block<'_>>::new(), Vec::new());
    for step in routine.steps.iter().rev() {
        let is_complete = blocks.last().is_none_or(|block| block.label.is_some());
        if is_complete || !falls_through(step) || step.target().is_some() {
            push(&mut blocks, Block { label: None, last: step })?;
            effects.try_reserve(words)?;
            effects.resize(blocks.len() * words, Effect::default());
        }
        let effects = &mut effects[(blocks.len() - 1) * words..];
        if let Some(written) = step.result().and_then(|it| bits[it.0 as usize]) {
            let effect = &mut effects[written as usize / 64];
            effect.writes |= 1 << (written % 64);
            effect.reads &= !(1 << (written % 64));
        }
        visit_reads(routine, step, |Variable(index)| {
            if let Some(bit) = bits[index as usize] {
                effects[bit as usize / 64].reads |= 1 << (bit % 64);
            }
        });
        if let (&Step::Label(label), Some(block)) = (step, blocks.last_mut()) {
            block.label = Some(label);
        }
    }
    Ok((blocks, effects))
}
