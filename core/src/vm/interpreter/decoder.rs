//! How the interpreter reads operands and moves through the code.

use crate::vm::hint::keep_block;
use crate::vm::machine::Machine;
use crate::vm::module::InstructionPointer;
use crate::vm::stack::{Field, PerBank};

/// An instruction of a verified image, in the form that one dispatcher runs.
///
/// After each instruction, the dispatcher moves on by one word. So a decoder that has jumped is on
/// the word before its target, where only `skip` and `locate` may be called.
pub(super) trait Decoder: Copy {
    /// Whether each handler is a function of its own, which passes its result on in registers.
    const IS_THREADED: bool;

    /// The value of a field that is neither signed nor wide.
    fn unsigned(&self, field: Field) -> usize;

    /// The value of a `Signed` field.
    fn signed(&self, field: Field) -> isize;

    /// The value of an unsigned wide operand.
    fn wide(&self) -> u32;

    /// The value of an `Int32` operand.
    fn signed_wide(&self) -> i32;

    /// Moves by `word_count` words.
    fn skip(&mut self, word_count: isize);

    /// Moves by the distance in the `Target` field, or the `Target32` if `is_wide`, and returns it.
    #[inline(always)]
    fn skip_to_target(&mut self, is_wide: bool) -> isize {
        let distance = if is_wide { self.signed_wide() as isize } else { self.signed(Field::C) };
        self.skip(distance);
        distance
    }

    /// As [`skip`](Self::skip), to the start of a loop that is `word_count` words long.
    #[inline(always)]
    fn repeat_loop(&mut self, word_count: usize, _machine: &mut Machine<'_>) {
        self.skip(-(word_count as isize));
    }

    /// The address in the image of the word that the decoder is on.
    fn locate(&self, machine: &Machine<'_>) -> InstructionPointer;

    /// The position of the first word of this `Call`.
    fn get_call_position(&self, machine: &Machine<'_>) -> usize;

    /// Jumps to the instruction at `position`.
    fn jump_to(&mut self, position: usize, machine: &Machine<'_>);

    /// Moves onto the `Call` at `position`, and returns the first slots of its windows.
    ///
    /// # Safety
    /// There must be a `Call` at `position`.
    unsafe fn return_to(&mut self, position: usize, machine: &Machine<'_>) -> PerBank<usize>;
}

/// The first word of the instruction that `word` is part of.
///
/// # Safety
/// `word` must be in the code of `machine`.
#[inline(always)]
pub(super) unsafe fn find_first_word(
    word: InstructionPointer,
    machine: &Machine<'_>,
) -> InstructionPointer {
    use crate::bytecode::Prefix;
    let previous = word.wrapping_sub(1);
    // SAFETY: the header precedes the code, whose address is derived from the whole image.
    if Prefix::is_prefix(unsafe { (*previous)[0] }) {
        core::hint::cold_path();
        keep_block();
        if word != machine.module.locate_instruction(0) {
            return previous;
        }
    }
    word
}
