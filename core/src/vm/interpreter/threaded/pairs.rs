//! Handlers that run two adjacent instructions, and so save the indirect jump between them.
//!
//! They cover the operations that are frequent in compiled WebAssembly. The second cell keeps its own
//! handler, so a jump may still enter there.

use super::cell::{CellPointer, Handler};
use super::handlers::{define_handler, leave_handlers};
use crate::bytecode::Op;
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::{Accumulator, Float, Registers, Step};
use crate::vm::machine::{Exit, Machine};
use crate::vm::object::Slot;
use crate::vm::stack::Field::{self, A, B, C};
use core::mem::{MaybeUninit, replace};

/// An operation, and the operand that it takes from the accumulator.
pub(super) type Form = (Op, Option<Field>);

/// One half of a pair.
trait Half {
    /// # Safety
    /// The current cell must have this form, or this operation if the form forwards nothing.
    unsafe fn run(registers: &mut Registers<'_, '_, CellPointer>) -> Step;
}

/// Form `INDEX` of [`FORMS`].
struct Listed<const INDEX: usize>;

macro_rules! define_pairs {
    (first: $($first:literal $first_op:ident $($first_field:ident)?,)*
     second_only: $($index:literal $op:ident $($field:ident)?,)*) => {
        define_pairs!(@all [$($first)*] [$($first)* $($index)*];
            $($first $first_op $($first_field)?,)* $($index $op $($field)?,)*);
    };
    (@all [$($first:literal)*] $seconds:tt; $($index:literal $op:ident $($field:ident)?,)*) => {
        const FORMS: &[Form] = &[$((Op::$op, define_pairs!(@field $($field)?))),*];

        $(impl Half for Listed<$index> {
            #[inline(always)]
            unsafe fn run(registers: &mut Registers<'_, '_, CellPointer>) -> Step {
                const { assert!(matches!(FORMS[$index].0, Op::$op)) };
                registers.forwarded = const { FORMS[$index].1 };
                registers.may_give_float = const { Op::$op.may_give_float() };
                // SAFETY: the contract is the same.
                unsafe { registers.$op() }
            }
        })*

        /// By the indexes in [`FORMS`] of the first form and of the second.
        static HANDLERS: &[[Handler; FORMS.len()]] = &[$(define_pairs!(@row $first $seconds)),*];
    };
    (@row $first:literal [$($second:literal)*]) => { [$(run_pair::<Listed<$first>, Listed<$second>>),*] };
    (@field) => { None };
    (@field $field:ident) => { Some($field) };
}

define_pairs! {
    first:
        0 Move32, 1 LoadImm32, 2 Add32, 3 Add32 B, 4 AddImm32, 5 SubImm32, 6 Sub32, 7 And32,
        8 AndImm32, 9 AndImm32 B, 10 Xor32, 11 Xor32 B, 12 ShrImmU32, 13 RotlImm32, 14 XorRotl32 A,
        15 MulImm32, 16 AddScaled4, 17 MemoryLoad32, 18 MemoryLoad32 B, 19 MemoryLoadU8,
        20 MemoryLoadU16, 21 MemoryIndex32, 22 MemoryStore32,
    second_only:
        23 Add32 C, 24 And32 B, 25 RotlImm32 B, 26 MemoryLoadU8 B, 27 MemoryLoadU16 B,
        28 MemoryStore32 A, 29 JumpIfEqImm32, 30 JumpIfEqImm32 A, 31 JumpIfNeImm32,
        32 JumpIfNeImm32 A, 33 JumpIfEq32, 34 JumpIfNe32, 35 JumpIfLtU32, 36 JumpIfLeU32,
        37 JumpIfLtImmU32 A, 38 CountDown32,
}

/// The handler for a cell of the form `first` that is followed by one of the form `second`.
pub(super) fn find_pair_handler(first: Form, second: Form) -> Option<Handler> {
    // A forwarded result is in its slot too, so the plain form can stand in for any other.
    let find_index = |forms: &[Form], (op, forwarded): Form| {
        let find = |form| forms.iter().position(|&it| it == form);
        find((op, forwarded)).or_else(|| find((op, None)))
    };
    Some(HANDLERS[find_index(&FORMS[..HANDLERS.len()], first)?][find_index(FORMS, second)?])
}

define_handler! {
    /// The cell and the next are each a whole instruction, of these forms. No first form jumps.
    fn run_pair[First: Half, Second: Half](r) {
        let mut step = First::run(&mut r);
        if step.is_ok() {
            r.code.skip(1);
            r.previous = replace(&mut r.result, Accumulator::EMPTY);
            step = Second::run(&mut r);
        }
        match step {
            Ok(()) => r.dispatch(),
            Err(reason) => leave_handlers(r.code, r.scalars, reason, r.machine, r.refs),
        }
    }
}
