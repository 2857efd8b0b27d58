//! The code that only a VM with a collection step size runs.

use super::operations::execute;
use super::registers::{Break, Registers, Step};
use super::words::Words;
use crate::bytecode::{Class, Effect, Location, Op, Operand, for_each_op};
use crate::vm::machine::{Exit, IncrementalHooks, Machine};
use crate::vm::object::GrowableArray;
use crate::vm::stack::Field::{self, A, B, C};
use crate::vm::trap::TrapKind;

impl IncrementalHooks {
    #[cfg_attr(not(feature = "incremental"), allow(dead_code))]
    pub(crate) const ALL: &'static Self = &Self {
        step_and_resize: Machine::step_and_resize,
        grow_stack_block: Machine::grow_stack_block_in_steps,
        fit_stack_block: Machine::fit_stack_block_with_reserve,
        intercept_exit,
        advance_map_rebuild: if cfg!(feature = "maps") {
            Machine::advance_map_rebuild
        } else {
            |_, _, _, _, _| ()
        },
    };
}

/// Handles an exit that a barrier has caused, and returns `Checkpoint` if the script can run on.
///
/// # Safety
/// As for [`run`](super::run), and the interpreter must have just returned `exit`.
unsafe fn intercept_exit(machine: &mut Machine<'_>, exit: Exit) -> Exit {
    // SAFETY: the same contract. A trap leaves the cursor on its instruction.
    unsafe {
        match exit {
            Exit::Finished if machine.pass_return_barrier() => Exit::Checkpoint,
            Exit::Trap(TrapKind::ReadOnly) => write_growing_array(machine).unwrap_or(exit),
            Exit::Checkpoint => {
                machine.run_requested_stack_step();
                exit
            }
            _ => exit,
        }
    }
}

/// Runs the instruction at the cursor, if it writes a [`GrowableArray`], and then a step of that
/// array's move. Returns the instruction's exit, or `Checkpoint` for none.
///
/// # Safety
/// A call must be in progress, and the instruction must have had no effect.
unsafe fn write_growing_array(machine: &mut Machine<'_>) -> Option<Exit> {
    use Op::*;
    let cursor = *machine.stack.cursor();
    let op = cursor.op();
    let field = if matches!(op, Pop | PopRef) { B } else { A };
    let is_write = is_element_store(op) || op.effect() == Effect::Write(Location::Object);
    (is_write && op.operands()[field.index()] == Operand::Ref).then_some(())?;
    let array = GrowableArray::new(cursor.object(field))?;

    // Every valid index is in the low half of its slot. Mirroring any other is harmless.
    let read_index = |field: Field| match op.operands()[field.index()] {
        Operand::In => cursor.scalar(field) as u32 as usize,
        _ => 0,
    };
    let indexes = [read_index(B), read_index(C)];
    let (len, capacity) = (array.sequence().len(), array.sequence().capacity());
    let max_len = array.compute_max_len();
    // SAFETY: the copy is brought up to date before the next step. An instruction that overwrites
    // the array's slot does not allocate, so the array stays live.
    unsafe {
        array.unprotect();
        array.set_capacity(max_len);
        let outcome =
            if is_element_store(op) { run_element_store(machine) } else { Err(Break::Runtime) };
        let outcome = outcome.or_else(|reason| reason.resolve(machine));
        match op {
            _ if is_element_store(op) || op == SwapPacked => {
                indexes.into_iter().for_each(|index| array.mirror_write(index));
            }
            MoveTail => array.invalidate_from(indexes[1]),
            // These change only the length, and the elements beyond the old one.
            Push | PushByte | PushPacked | PushRef | Fill | FillPacked | FillRef | Extend => {}
            Pop | PopRef | Truncate | Clear | Reserve => {}
            _ => array.invalidate_from(0),
        }
        // A larger capacity means that the instruction has reallocated the array.
        if array.sequence().capacity() == max_len {
            let appended_count = array.sequence().len().saturating_sub(len);
            machine.advance_array_growth(array, capacity, appended_count);
        }
        Some(outcome.err().unwrap_or(Exit::Checkpoint))
    }
}

/// Whether `op` writes elements of the array in slot `a`, and needs no runtime.
const fn is_element_store(op: Op) -> bool {
    use Location::{Bytes, Packed, Refs, Scalars};
    op.feature().is_enabled()
        && matches!(op.class(), Class::Plain)
        && matches!(op.effect(), Effect::Write(Bytes(_) | Packed(_) | Scalars | Refs))
}

/// Runs the instruction at the cursor, and advances unless it traps.
///
/// # Safety
/// It must be an [element store](is_element_store).
unsafe fn run_element_store(machine: &mut Machine<'_>) -> Step {
    let cursor = *machine.stack.cursor();
    // SAFETY: this is the machine's cursor. A store consumes no fuel, and falls through.
    unsafe {
        let mut code = Words::before(cursor.instruction());
        let op = code.fetch_instruction();
        let mut r = Registers::new(code, cursor.scalars(), cursor.refs(), machine);
        macro_rules! run {
            ($($number:literal $name:ident $class:ident $feature:ident;)*) => {
                match op {
                    $(Op::$name if const { is_element_store(Op::$name) } => execute!(r, $class, $name),)*
                    _ => core::hint::unreachable_unchecked(),
                }
            };
        }
        for_each_op!(run)?;
        machine.stack.advance();
    }
    Ok(())
}
