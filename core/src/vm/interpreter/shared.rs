//! One handler for all 64-bit and rare arithmetic, in builds for size.
//!
//! On a 32-bit processor, most of such an operation's code loads its operands and stores its result.
//! The shared handler does that once, at the cost of a call and a second dispatch.

use super::decoder::Decoder;
use super::operations::execute;
use super::registers::{Break, Registers, Step};
use super::words::Words;
use crate::bytecode::{Class, Effect, Op, Operand, for_each_op};
use crate::vm::machine::Machine;
use crate::vm::stack::Field::{A, B, C};
use core::ptr::null_mut;

/// Whether [`run_shared_handler`] runs `op`. The most frequent operations keep their own handlers.
pub(super) const fn is_shared(op: Op) -> bool {
    use Operand::{In, InOut, Out, Unused};
    let is_frequent = (op as u16) < 256 && (op.is_narrow(0) || op.is_narrow(1));
    cfg!(compact)
        && op.feature().is_enabled()
        && matches!((op.class(), op.effect()), (Class::Plain, Effect::Pure | Effect::Checked))
        && matches!(op.operands(), [Out | InOut, In, In | Unused])
        && !(is_frequent || matches!(op, Op::Move | Op::Add))
}

/// The shared operation that does what `op` does, with a slot in place of its constant operand.
pub(super) const fn find_general_form(op: Op) -> Option<Op> {
    Some(match op {
        _ if !cfg!(compact) => return None,
        Op::SubFromImm => Op::Sub,
        Op::MulImm => Op::Mul,
        Op::DivBy => Op::Div,
        Op::RemBy => Op::Rem,
        Op::XorImm => Op::Xor,
        Op::ShlImm => Op::Shl,
        Op::ShrImm => Op::Shr,
        Op::ShrLogicalImm => Op::ShrLogical,
        _ => return None,
    })
}

impl Registers<'_, '_, Words> {
    /// # Safety
    /// The current instruction's operation must have this `number`, and be [shared](is_shared).
    #[inline(always)]
    pub(super) unsafe fn run_shared(&mut self, number: usize) -> Step {
        let [result, left, right] = [self.scalar_slot(A), self.scalar_slot(B), self.scalar_slot(C)];
        // SAFETY: the slots are in the frame. An unused field names slot 0, which is too.
        unsafe { run_shared_handler(number, result, left, right, self.machine) }
    }

    /// # Safety
    /// The current instruction must have operation `NUMBER`, which has a
    /// [general form](find_general_form).
    #[inline(always)]
    pub(super) unsafe fn run_general_form<const NUMBER: u16>(
        &mut self,
        constant: &mut i64,
    ) -> Step {
        let op = const { Op::from_number(NUMBER).unwrap() };
        *constant = match const { Op::from_number(NUMBER).unwrap().operands()[2] } {
            Operand::Signed => self.signed(C),
            // SAFETY: the verifier checked the index.
            Operand::Divisor => unsafe { self.machine.module.divisor(self.code.unsigned(C)) },
            _ => self.unsigned(C).into(),
        };
        let (slot, constant) = (self.scalar_slot(B), core::ptr::from_mut(constant));
        let [left, right] = if op == Op::SubFromImm { [constant, slot] } else { [slot, constant] };
        let general = const { find_general_form(Op::from_number(NUMBER).unwrap()) };
        let number = general.map_or(0, |op| op as usize);
        // SAFETY: the slots are in the frame, and every general form is shared.
        unsafe { run_shared_handler(number, self.scalar_slot(A), left, right, self.machine) }
    }
}

/// Runs operation `number` in a frame of three slots, which the optimiser keeps in registers.
///
/// # Safety
/// The operation must be [shared](is_shared), and the pointers valid for its three operands.
#[inline(never)]
unsafe fn run_shared_handler(
    number: usize,
    result: *mut i64,
    left: *const i64,
    right: *const i64,
    machine: &mut Machine<'_>,
) -> Step {
    // SAFETY: a shared operation accesses only its three slots, and neither jumps nor reads the code.
    unsafe {
        // Volatile, or the optimiser would move these loads into every caller.
        let mut frame = [0, left.read_volatile(), right.read_volatile()];
        let mut r =
            Registers::new(Words::with_fields([0, 1, 2]), frame.as_mut_ptr(), null_mut(), machine);
        r.is_frame_local = true;
        macro_rules! run {
            ($($number:literal $name:ident $class:ident $feature:ident;)*) => {
                match number {
                    $($number if const { is_shared(Op::$name) } => {
                        if const { matches!(Op::$name.operands()[0], Operand::InOut) } {
                            *r.scalar_slot(A) = *result;
                        }
                        execute!(r, $class, $name)
                    })*
                    _ => core::hint::unreachable_unchecked(),
                }
            };
        }
        for_each_op!(run)?;
        *result = frame[0];
    }
    Ok(())
}
