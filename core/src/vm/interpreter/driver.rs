//! The loop that gives the interpreter its fuel, one slice at a time.

#[cfg(not(tail_calls))]
use super::looped as dispatch;
#[cfg(tail_calls)]
use super::threaded as dispatch;
use super::{looped::run_until_break, registers::Break};
use crate::vm::machine::{Exit, Machine};
use crate::vm::trap::TrapKind;

/// The most fuel that the interpreter gets at a time.
///
/// Each return to the driver is at a backward jump or a call, sampled in proportion to the fuel
/// consumed there. It also unwinds the native stack, should a tail call be compiled as a call.
pub(crate) const MAX_SLICE: i64 = 4096;

/// Interprets for `slice` units of fuel, and returns the exit if the host must see it.
///
/// # Safety
/// As for [`run`].
#[cfg(any(feature = "jit", feature = "aot"))]
#[inline]
pub(crate) unsafe fn run_slice(machine: &mut Machine<'_>, slice: i64) -> Option<Exit> {
    machine.fuel.take_slice(slice);
    // SAFETY: the same contract.
    unsafe { run_rest_of_slice(machine) }
}

/// # Safety
/// As for [`run`], and the slice must not be negative.
#[inline(always)]
unsafe fn run_rest_of_slice(machine: &mut Machine<'_>) -> Option<Exit> {
    debug_assert!(!machine.stack.is_idle());
    // SAFETY: a call is in progress, and `StackFull` leaves the cursor on a `Call`.
    unsafe {
        let mut exit = dispatch::run(machine);
        if let Some(hooks) = machine.get_incremental_hooks() {
            exit = (hooks.intercept_exit)(machine, exit);
        }
        match exit {
            Exit::Checkpoint => None,
            Exit::StackFull => machine.reserve_callee_frame().err().map(Exit::Trap),
            exit => Some(exit),
        }
    }
}

/// Interprets until the host is needed. `Exit::Checkpoint` means that no fuel is left.
///
/// # Safety
/// A call must be in progress, and the host table must point to the VM's state.
#[inline]
pub(crate) unsafe fn run(machine: &mut Machine<'_>) -> Exit {
    loop {
        // The loop dispatcher has no native stack to unwind, so any slice will do for it.
        if cfg!(tail_calls) || machine.fuel.slice() < 0 {
            if machine.fuel.total() < 0 {
                return Exit::Checkpoint;
            }
            machine.fuel.take_slice(if cfg!(tail_calls) { MAX_SLICE } else { i64::MAX });
        }
        // SAFETY: the call stays in progress until there is an exit.
        if let Some(exit) = unsafe { run_rest_of_slice(machine) } {
            return exit;
        }
    }
}

/// As [`run`] with the loop dispatcher, in the fewest instructions for a call that returns without
/// needing the runtime.
///
/// # Safety
/// As for [`run`], and the slice must not be negative.
#[inline(always)]
pub(crate) unsafe fn run_short_call(machine: &mut Machine<'_>) -> Exit {
    #[inline(never)]
    unsafe fn run_after(machine: &mut Machine<'_>, reason: Break) -> Exit {
        // SAFETY: the interpreter has just returned `reason`. A call that found the stack full has
        // had no effect, and nor has a write to a growing array, so they run again.
        unsafe {
            // Only the runtime and the driver install a return barrier, so none has caused `reason`.
            match reason.resolve(machine) {
                Ok(()) | Err(Exit::Checkpoint | Exit::StackFull) => run(machine),
                Err(Exit::Trap(TrapKind::ReadOnly)) if machine.heap.step_size() != 0 => {
                    run(machine)
                }
                Err(exit) => exit,
            }
        }
    }
    // SAFETY: a call is in progress.
    unsafe {
        match run_until_break::<false>(machine) {
            Break::Exit(Exit::Finished) => Exit::Finished,
            reason => run_after(machine, reason),
        }
    }
}
