//! Calls and routine entry.

use super::state::Generator;
use crate::codegen::ir::{
    self, Binary, Comparison, ExitId, MAX_PARAMETERS, Operand, Routine, Size, Step, Width,
};
use crate::codegen::isa::buffer::Label;
use crate::codegen::isa::instruction_set::{Frame, InstructionSet, Register, Test, Value};
use crate::codegen::regalloc::assignment::Assignment;
use crate::codegen::regalloc::liveness::Liveness;

/// The size of a slot of either bank, and of a word of the native stack.
pub(super) const WORD: i32 = 8;

/// Pairs of destination and source.
type Moves = heapless::Vec<(Value, Value), MAX_PARAMETERS>;

/// The variables that have no register come first, then the registers that a call has to save.
pub(super) fn compute_frame(
    routine: &Routine,
    liveness: &Liveness,
    assignment: &Assignment,
) -> Frame {
    let calls = liveness.across_calls.chunk_by(|a, b| a.0 == b.0);
    let saved = calls.map(|call| call.iter().filter_map(|it| assignment.register(it.1)).count());
    let is_call = |step: &Step| {
        matches!(step, Step::Call { .. } | Step::Runtime { .. } | Step::Helper { .. })
    };
    Frame {
        locals: (assignment.spills + saved.max().unwrap_or(0) as u32) * WORD as u32,
        makes_calls: routine.steps.iter().any(is_call),
    }
}

impl<I: InstructionSet> Generator<'_, I> {
    /// Opens the frame, and moves each argument to its parameter's location.
    pub(super) fn receive_arguments(&mut self) {
        self.code.open_frame(self.frame);
        let arguments = self.routine.parameters.iter().zip(I::ARGUMENTS);
        let read = arguments.filter(|(it, _)| self.liveness.is_live_at_start(**it));
        self.emit_parallel_move(
            read.map(|(&it, &from)| (self.assignment.of(it), from.into())).collect(),
        );
    }

    /// Emits the code that an entry calls to continue at `label`, or at the routine's `start`.
    pub(super) fn emit_entry_prologue(
        &mut self,
        prologue: Label,
        label: Option<ir::Label>,
        start: Label,
    ) {
        self.code.bind_label(prologue);
        if let Some(label) = label {
            self.code.open_frame(self.frame);
            return self.code.jump(self.label(label));
        }
        for (slot, &register) in (0..self.routine.parameters.len()).zip(I::ARGUMENTS) {
            self.code.load(register, I::SCALARS.at(slot as i32 * WORD), Width::U64);
        }
        self.code.jump(start);
    }

    /// Saves and restores the live variables around `call`, which is step `index` and clobbers all
    /// registers except `preserved`.
    pub(super) fn emit_preserving_call(
        &mut self,
        index: u32,
        preserved: &[Register],
        call: impl FnOnce(&mut Self),
    ) {
        let mut saved = 0;
        for variable in self.liveness.list_across_call(index) {
            if let Some(register) = self.assignment.register(variable) {
                saved |= u64::from(!preserved.contains(&register)) << register.0;
            }
        }
        let registers = I::GENERAL.iter().chain(I::FLOAT);
        let words = (self.assignment.spills as i32..).map(|word| I::STACK.at(word * WORD));
        let saved = registers.filter(|it| saved >> it.0 & 1 == 1).zip(words);

        saved.clone().for_each(|(&register, at)| self.code.store(at, register.into(), Width::U64));
        call(self);
        saved.for_each(|(&register, at)| self.code.load(register, at, Width::U64));
    }

    /// Takes `exit` if a call has returned negative fuel.
    pub(super) fn exit_if_stopped(&mut self, exit: ExitId) {
        let (left, right) = (I::FUEL.into(), Value::Constant(0));
        let exit = self.exit(exit);
        let (comparison, size) = (Comparison::Lt, Size::Bits64);
        self.code.branch(Test { comparison, size, left, right, expected: true }, exit);
    }

    /// Calls `routine` in the frame that starts `scalars` and `refs` slots above this one.
    pub(super) fn call(&mut self, routine: Label, scalars: u32, refs: u32, arguments: &[Operand]) {
        let arguments = I::ARGUMENTS.iter().zip(arguments);
        self.emit_parallel_move(arguments.map(|(&to, &it)| (to.into(), self.value(it))).collect());
        self.move_frame(Binary::Add, scalars, refs);
        self.code.call(routine);
        self.move_frame(Binary::Sub, scalars, refs);
    }

    fn move_frame(&mut self, op: Binary, scalars: u32, refs: u32) {
        for (bank, slots) in [(I::SCALARS, scalars), (I::REFS, refs)] {
            if slots != 0 {
                let bytes = Value::Constant(i64::from(slots) * i64::from(WORD));
                self.code.binary(op, bank, bank.into(), bytes);
            }
        }
    }

    /// Makes the moves as if each read its source before any wrote.
    fn emit_parallel_move(&mut self, mut moves: Moves) {
        moves.retain(|(location, from)| location != from);
        while let Some(&(blocked, _)) = moves.first() {
            let is_unread =
                |(location, _): &(Value, Value)| moves.iter().all(|it| it.1 != *location);
            if let Some(index) = moves.iter().position(is_unread) {
                let (location, from) = moves.swap_remove(index);
                self.assign(location, from);
            } else {
                // Only cycles are left. Moving one value to a temporary breaks its cycle.
                let temporary = I::SCRATCH[0];
                self.code.copy(temporary, blocked);
                moves
                    .iter_mut()
                    .filter(|it| it.1 == blocked)
                    .for_each(|it| it.1 = temporary.into());
            }
        }
    }
}
