//! Dispatch from a loop, which runs the image in place.

use super::calls::SHARES_TRANSFERS;
use super::decoder::Decoder;
use super::operations::execute;
use super::registers::{Break, Registers, Step};
use super::shared::{find_general_form, is_shared};
use super::words::Words;
use crate::bytecode::{Class, Feature, Op, Prefix, for_each_op};
use crate::vm::machine::{Exit, Machine};
use crate::vm::module::InstructionPointer;
use crate::vm::object::Slot;
use crate::vm::runtime;
use core::hint::{cold_path, unreachable_unchecked};

/// Interprets from the cursor until something needs the driver.
///
/// # Safety
/// As for [`driver::run`](super::driver::run).
#[inline(always)]
pub(super) unsafe fn run(machine: &mut Machine<'_>) -> Exit {
    loop {
        // SAFETY: a call is in progress, and the break is the one that left the cursor there.
        if let Err(exit) = unsafe { run_until_break::<false>(machine).resolve(machine) } {
            return exit;
        }
    }
}

/// Interprets the instruction at the cursor, for the JIT's differential validation.
///
/// # Safety
/// As for [`driver::run`](super::driver::run).
#[cfg(feature = "jit")]
pub(crate) unsafe fn step(machine: &mut Machine<'_>) -> Result<(), Exit> {
    // SAFETY: as in `run`.
    match unsafe { run_until_break::<true>(machine).resolve(machine) } {
        Err(Exit::Checkpoint) if machine.fuel.slice() >= 0 => Ok(()),
        outcome => outcome,
    }
}

impl Break {
    /// # Safety
    /// As for [`driver::run`](super::driver::run), and the interpreter must have just returned `self`.
    #[inline(always)]
    pub(super) unsafe fn resolve(self, machine: &mut Machine<'_>) -> Result<(), Exit> {
        /// Not inlined, so that a call that needs no runtime does not pay for its frame.
        #[inline(never)]
        unsafe fn perform(machine: &mut Machine<'_>) -> Result<(), Exit> {
            // SAFETY: the cursor is on an operation of the runtime class.
            unsafe { runtime::perform(machine, machine.stack.cursor().op()) }
        }
        match self {
            Self::Exit(exit) => Err(exit),
            // SAFETY: the same contract.
            Self::Runtime => unsafe { perform(machine) },
        }
    }
}

/// Not inlined, so that its frame is off the native stack while the runtime works. If `IS_SINGLE`,
/// there is a checkpoint after the first instruction.
///
/// # Safety
/// A call must be in progress.
#[inline(never)]
pub(super) unsafe fn run_until_break<const IS_SINGLE: bool>(machine: &mut Machine<'_>) -> Break {
    const UNSIGNED: usize = Prefix::Unsigned as usize;
    const SIGNED_C: usize = Prefix::SignedC as usize;
    const SIGNED_BC: usize = Prefix::SignedBC as usize;
    const WIDE: usize = Prefix::Wide as usize;
    const SECOND_PAGE: usize = Prefix::SecondPage as usize;

    let cursor = *machine.stack.cursor();
    let code = Words::before(cursor.instruction());
    // SAFETY: this is the machine's cursor.
    let mut r = unsafe { Registers::new(code, cursor.scalars(), cursor.refs(), machine) };
    let mut constant = 0;

    // One flat match, whose arms each leave by themselves and whose default is unreachable: that
    // compiles to a jump table with no range check, and to no test of a result after it. In builds for
    // size, an arm may leave a labelled block, to go on with the code that follows it.
    macro_rules! run_loop {
        ($($number:literal $name:ident $class:ident $feature:ident;)*) => {
            'instructions: loop {
                let mut byte = r.code.fetch();
                'dispatch: loop {
                    macro_rules! finish {
                        ($step:expr) => {
                            match $step {
                                Ok(()) => break 'dispatch,
                                Err(reason) => break 'instructions reason,
                            }
                        };
                    }
                    'leave: { 'call: { 'shared: {
                        byte = match byte {
                            $($number if const { $number < 256 && is_shared(Op::$name) } => break 'shared,)*
                            $($number if const { $number < 256 && Feature::$feature.is_enabled() } => {
                                if const { !matches!(Class::$class, Class::Runtime) } {
                                    r.code.begin_handler();
                                }
                                let step = if const { find_general_form(Op::$name).is_some() } {
                                    r.run_general_form::<$number>(&mut constant)
                                } else {
                                    execute!(r, $class, $name)
                                };
                                match step {
                                    Ok(()) if const { SHARES_TRANSFERS && Op::$name.is_return() } => break 'leave,
                                    Ok(()) if const { SHARES_TRANSFERS && matches!(Class::$class, Class::Call) } => break 'call,
                                    Ok(()) => break 'dispatch,
                                    Err(reason) => break 'instructions reason,
                                }
                            })*
                            UNSIGNED => r.code.fetch_prefixed(Prefix::Unsigned),
                            SIGNED_C => r.code.fetch_prefixed(Prefix::SignedC),
                            SIGNED_BC => r.code.fetch_prefixed(Prefix::SignedBC),
                            WIDE => r.code.fetch_prefixed(Prefix::Wide),
                            SECOND_PAGE => {
                                let prefix = r.code.locate(r.machine);
                                r.code.skip(1);
                                finish!(run_second_page(prefix, r.scalars, r.refs, r.machine))
                            }
                            _ => unreachable_unchecked(),
                        };
                        cold_path();
                        continue 'dispatch;
                    }
                    r.code.begin_handler();
                    finish!(r.run_shared(byte)) }
                    finish!(r.finish_call()) }
                    finish!(r.finish_return())
                }
                if IS_SINGLE {
                    break Break::Exit(Exit::Checkpoint);
                }
            }
        };
    }
    // SAFETY: the verifier checked each prefix and operation, and that each successor is the first
    // word of an instruction.
    let reason = unsafe { for_each_op!(run_loop) };
    r.save(reason);
    reason
}

/// Runs a rare operation, none of which jumps or consumes fuel. Not inlined, so that they do not
/// compete with the common ones for registers.
///
/// # Safety
/// The arguments must be a second-page instruction and the frame of the call in progress.
#[inline(never)]
unsafe fn run_second_page(
    prefix: InstructionPointer,
    scalars: *mut i64,
    refs: *mut Slot,
    machine: &mut Machine<'_>,
) -> Step {
    // SAFETY: the caller guarantees the instruction, whose operation the verifier checked.
    unsafe {
        let mut r = Registers::new(Words::before(prefix), scalars, refs, machine);
        r.code.fetch();
        let number = 256 | r.code.fetch_prefixed(Prefix::SecondPage);
        macro_rules! run {
            ($($number:literal $name:ident $class:ident $feature:ident;)*) => {
                match number {
                    $($number if const { $number >= 256 && is_shared(Op::$name) } => {})*
                    $($number if const { $number >= 256 && Feature::$feature.is_enabled() } => {
                        return execute!(r, $class, $name);
                    })*
                    _ => return Err(Break::Runtime),
                }
            };
        }
        for_each_op!(run);
        r.run_shared(number)
    }
}
