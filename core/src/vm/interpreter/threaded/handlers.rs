//! A handler for each operation and forwarded operand, ending in a jump to the next. The state is
//! in the arguments, so it stays in registers.

use super::cell::{CellPointer, Handler};
use crate::bytecode::{Class, Op, Operand, Prefix, for_each_op};
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::looped;
use crate::vm::interpreter::operations::execute;
use crate::vm::interpreter::registers::{Accumulator, Break, Float, Registers, Step};
use crate::vm::machine::{Exit, Machine};
use crate::vm::object::Slot;
use crate::vm::runtime;
use crate::vm::stack::Field;
use core::mem::MaybeUninit;

/// Defines a [`Handler`], whose body has its arguments as `$registers`. Its generic parameters are
/// in square brackets.
macro_rules! define_handler {
    ($(#[$meta:meta])* fn $name:ident[$($generics:tt)*]($registers:ident) $body:block) => {
        $(#[$meta])*
        #[inline(never)]
        unsafe fn $name<$($generics)*>(
            cell: CellPointer,
            scalars: *mut i64,
            int: MaybeUninit<i64>,
            machine: &mut Machine<'_>,
            refs: *mut Slot,
            float: MaybeUninit<Float>,
        ) -> Exit {
            // SAFETY: the arguments are the cell and the frame of the machine's call in progress,
            // and translation chose this handler for that cell.
            unsafe {
                let mut $registers = Registers::new(cell, scalars, refs, machine);
                $registers.previous = Accumulator { int, float };
                $body
            }
        }
    };
}

#[cfg(feature = "linear-memory")]
pub(super) use define_handler;

macro_rules! define_operation_handlers {
    ($($number:literal $name:ident $class:ident $feature:ident;)*) => {
        $(define_handler! {
            #[allow(non_snake_case)]
            fn $name[const FORWARDED: usize](r) {
                r.forwarded = FORWARDED_FIELDS[FORWARDED];
                r.may_give_float = const { Op::$name.may_give_float() };
                match execute!(r, $class, $name) {
                    Ok(()) if const { comes_in_runs(Op::$name) } => r.dispatch_or_repeat($name::<FORWARDED>),
                    Ok(()) => r.dispatch(),
                    Err(Break::Runtime) if const { matches!(Class::$class, Class::Runtime) } => {
                        r.jump_to(call_runtime::<$number>)
                    }
                    Err(reason) => leave_handlers(r.code, r.scalars, reason, r.machine, r.refs),
                }
            }
        })*

        /// The handler of `op` that takes `forwarded` from the accumulator, or the plain one.
        pub(super) fn get_handler(op: Op, forwarded: Option<Field>) -> Handler {
            let handlers = match op {$(
                Op::$name => const { &select_handlers(Op::$name, [$name::<0>, $name::<1>, $name::<2>, $name::<3>]) },
            )*};
            handlers[forwarded.map_or(0, |field| field.index() + 1)]
        }
    };
}

for_each_op!(define_operation_handlers);

define_handler! {
    /// Runs one instruction in the runtime. Apart from its handler, which then needs no frame.
    fn call_runtime[const NUMBER: u16](r) {
        r.save_at(r.code.locate(r.machine));
        let machine = r.machine;
        if let Err(exit) = perform::<NUMBER>(machine) {
            return exit;
        }
        // The runtime frees the cells when memory runs out. The driver then starts the loop.
        let Some(cell) = CellPointer::at_cursor(machine) else { return Exit::Checkpoint };
        let cursor = *machine.stack.cursor();
        Registers::new(cell, cursor.scalars(), cursor.refs(), machine).jump_to(cell.get().handler)
    }
}

define_handler! {
    /// Runs the spare cell of an instruction that has a prefix.
    fn skip_cell[](r) {
        r.result = r.previous;
        r.dispatch()
    }
}

/// Not inlined: a routine that takes the address of a local would keep the handler from ending in a
/// jump.
///
/// # Safety
/// As for [`runtime::perform`], with operation `NUMBER`.
#[inline(never)]
unsafe fn perform<const NUMBER: u16>(machine: &mut Machine<'_>) -> Result<(), Exit> {
    let op = const { Op::from_number(NUMBER).unwrap() };
    // SAFETY: the same contract. An operation of the second page always has a prefix.
    unsafe {
        // In each copy of the routine, the optimiser knows where the operands are.
        let has_prefix = Prefix::is_prefix((*machine.stack.cursor().instruction())[0]);
        if NUMBER >= 256 || has_prefix {
            core::hint::assert_unchecked(has_prefix);
            runtime::perform(machine, op)
        } else {
            runtime::perform(machine, op)
        }
    }
}

pub(super) const SKIP: Handler = skip_cell;

/// Saves the state that a handler has, and returns the exit. Shared, to keep the handlers short.
///
/// # Safety
/// As for [`Registers::new`].
#[inline(never)]
pub(super) unsafe fn leave_handlers(
    cell: CellPointer,
    scalars: *mut i64,
    reason: Break,
    machine: &mut Machine<'_>,
    refs: *mut Slot,
) -> Exit {
    // SAFETY: the same contract.
    unsafe { Registers::new(cell, scalars, refs, machine) }.save(reason);
    match reason {
        Break::Exit(exit) => exit,
        Break::Runtime => unreachable!("only an operation of the runtime class has a routine"),
    }
}

impl Registers<'_, '_, CellPointer> {
    /// # Safety
    /// `handler` must be one for the current cell.
    #[inline(always)]
    unsafe fn jump_to(self, handler: Handler) -> Exit {
        let Self { machine, code, scalars, refs, result, .. } = self;
        // SAFETY: the caller guarantees `handler`, and the rest is the state of the registers.
        unsafe { handler(code, scalars, result.int, machine, refs, result.float) }
    }

    /// # Safety
    /// The next cell must be the next to run.
    #[inline(always)]
    pub(super) unsafe fn dispatch(mut self) -> Exit {
        self.code.skip(1);
        let handler = self.code.get().handler;
        // SAFETY: the handler is the cell's own.
        unsafe { self.jump_to(handler) }
    }

    /// As [`dispatch`](Self::dispatch), by a direct jump if the next handler is `this` again.
    ///
    /// # Safety
    /// As for `dispatch`, and `this` must be the current cell's handler.
    #[inline(always)]
    unsafe fn dispatch_or_repeat(mut self, this: Handler) -> Exit {
        // Not compared with `this`, or the optimiser would merge the two jumps into one.
        let current = self.code.get().handler;
        self.code.skip(1);
        let handler = self.code.get().handler;
        let is_repeated = core::ptr::fn_addr_eq(current, handler);
        // SAFETY: either way, the handler is the cell's own.
        unsafe { if is_repeated { self.jump_to(this) } else { self.jump_to(handler) } }
    }
}

/// Interprets from the cursor until something needs the driver.
///
/// # Safety
/// As for [`driver::run`](crate::vm::interpreter::driver::run).
#[inline(never)]
pub(in crate::vm::interpreter) unsafe fn run(machine: &mut Machine<'_>) -> Exit {
    // SAFETY: a call is in progress, and this is its cursor. Every slot of a stack is initialised.
    unsafe {
        let Some(cell) = CellPointer::at_cursor(machine) else { return run_in_place(machine) };
        let cursor = *machine.stack.cursor();
        // If the handler takes an operand from the accumulator, it is the previous cell's `a`.
        let mut result = Accumulator::EMPTY;
        if cursor.instruction() != machine.module.locate_instruction(0) {
            let mut previous = cell;
            previous.skip(-1);
            let slot = cursor.scalars().wrapping_add(previous.unsigned(Field::A));
            if slot < machine.stack.scalar_block().end() {
                result = Accumulator::new(*slot);
            }
        }
        let mut registers = Registers::new(cell, cursor.scalars(), cursor.refs(), machine);
        registers.result = result;
        registers.jump_to(cell.get().handler)
    }
}

/// # Safety
/// As for [`run`].
#[cold]
#[inline(never)]
unsafe fn run_in_place(machine: &mut Machine<'_>) -> Exit {
    // SAFETY: the same contract.
    unsafe { looped::run(machine) }
}

/// Whether compilers often emit `op` several times in a row.
///
/// Such a handler tests for itself first. An indirect jump back to its own start is mispredicted
/// on AMD's Zen 3 from the third time on, which makes a run of four take four times as long.
const fn comes_in_runs(op: Op) -> bool {
    use Op::*;
    let moves = matches!(op, Move | Move32 | MoveRef | LoadInt | LoadConstant | LoadNone);
    let fields = matches!(op, Get | Load64 | GetField | SetField);
    moves || fields || matches!(op, Add | AddImm | FloatAdd | FloatMul | FloatMulAdd)
}

/// The values of a handler's `FORWARDED` parameter.
const FORWARDED_FIELDS: [Option<Field>; 4] = [None, Some(Field::A), Some(Field::B), Some(Field::C)];

/// Whether `op` has a handler that takes `field` from the accumulator.
pub(super) const fn can_forward_to(op: Op, field: Field) -> bool {
    matches!(op.operands()[field.index()], Operand::In | Operand::InOut)
        && !matches!(op.class(), Class::Runtime)
}

/// Replaces each of `handlers` that translation cannot choose, so that it is not compiled.
const fn select_handlers(op: Op, mut handlers: [Handler; 4]) -> [Handler; 4] {
    let mut index = 0;
    while index < handlers.len() {
        let is_reachable = match FORWARDED_FIELDS[index] {
            Some(field) => can_forward_to(op, field),
            None => true,
        };
        if !is_reachable || !op.feature().is_enabled() {
            handlers[index] = Halt::<0>;
        }
        index += 1;
    }
    handlers
}
