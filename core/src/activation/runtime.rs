//! The runtime's side of a call from generated code.

use super::abi::{Context, FuelWord, MemoryBounds};
use super::entry::Activation;
use crate::bytecode::{Effect, Op, may_move_memory};
use crate::vm::runtime;
use crate::vm::stack::Cursor;

/// Whether `op` only computes a scalar from scalars, so that a validation run can undo it.
pub(crate) const fn is_pure(op: Op) -> bool {
    // A bit for each operation takes a device less flash than the table of effects.
    const BITS: &[u8; Op::NUMBER_LIMIT.div_ceil(8)] = &{
        let (mut bits, mut row) = ([0; _], 0);
        while row < Op::ALL.len() {
            let op = Op::ALL[row];
            let is_pure =
                matches!(op.effect(), Effect::Pure | Effect::Checked) && op.writes_scalar();
            bits[op as usize / 8] |= (is_pure as u8) << (op as usize % 8);
            row += 1;
        }
        bits
    };
    BITS[op as usize / 8] >> (op as usize % 8) & 1 != 0
}

/// Runs the instruction at `position`. Returns the fuel, or -1 if the code must take its exit.
///
/// # Safety
/// `context` must be a running [`Activation`]'s, and the rest a frame and an instruction of the
/// runtime class of its machine. `known_op`, if any, is that instruction's operation.
#[inline(always)]
pub(crate) unsafe fn perform_operation(
    known_op: Option<Op>,
    context: *mut Context,
    scalars: *mut i64,
    refs: *mut usize,
    fuel: FuelWord,
    position: u32,
) -> FuelWord {
    // SAFETY: an activation begins with its context, and nothing else uses it during this call.
    let activation = unsafe { &mut *context.cast::<Activation<'_, '_>>() };
    let machine = &mut *activation.machine;
    let instruction = machine.module.locate_instruction(position as usize);
    // SAFETY: the caller guarantees the instruction and its frame.
    unsafe { machine.stack.set_cursor(Cursor::new(instruction, scalars, refs.cast())) };
    machine.fuel.set_slice(fuel as _);
    let op = known_op.unwrap_or_else(|| machine.stack.cursor().op());

    let mut outcome = None;
    if cfg!(feature = "jit") && !activation.context.journal.is_null() && !is_pure(op) {
        // It could not be undone, so the validation run ends here.
    } else if machine.heap.step_size() != 0 && !is_pure(op) {
        // It could start an incremental marking, which needs the write barrier and return addresses.
    } else if op != Op::CallHost || cfg!(panic = "abort") {
        // SAFETY: the cursor is on this `op` instruction, which has not run yet.
        outcome = Some(unsafe { runtime::perform(machine, op) });
    } else {
        #[cfg(feature = "jit")]
        if let Some(unwinding) = activation.unwinding {
            // A panic cannot pass through generated code. Without a way to catch one, the call is left
            // to the interpreter.
            // `catch` is safe code and may call its argument again, when the cursor has advanced.
            let mut pending = Some(&mut *machine);
            let call = &mut || {
                if let Some(machine) = pending.take() {
                    // SAFETY: the cursor is on this `op` instruction, which has not run yet.
                    outcome = Some(unsafe { runtime::perform(machine, op) });
                }
            };
            activation.panic = (unwinding.catch)(call).err();
        }
    }
    if known_op.is_none_or(may_move_memory) {
        activation.context.memory = MemoryBounds::of(machine);
    }
    match outcome {
        Some(Ok(())) => machine.fuel.slice() as FuelWord,
        _ => {
            activation.exit = outcome.and_then(Result::err);
            -1
        }
    }
}
