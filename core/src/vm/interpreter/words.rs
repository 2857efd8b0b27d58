//! Decoding the image's words in place.

use super::decoder::{Decoder, find_first_word};
use crate::bytecode::{BIAS, Op, Prefix, WIDE_BIAS};
use crate::vm::hint::{hide_integer, hide_pointer};
use crate::vm::machine::Machine;
use crate::vm::module::InstructionPointer;
use crate::vm::stack::{Field, PerBank};
use core::hint::cold_path;

/// A word of the image, and its instruction's fields.
///
/// The fields are read before the operation is known, and a prefix only makes them wider. So one
/// copy of each handler serves both lengths, and holds no code to decode.
#[derive(Clone, Copy)]
pub(super) struct Words {
    word: InstructionPointer,
    /// Signed fields are still biased, and sign-extended. A wide operand is `b + (c << 8)`.
    fields: [usize; 3],
}

impl Words {
    /// A decoder whose next [`fetch`](Self::fetch) reads `word`.
    #[inline(always)]
    pub(super) fn before(word: InstructionPointer) -> Self {
        Self { word: word.wrapping_sub(1), fields: [0; 3] }
    }

    /// A decoder that has these `fields` and is in no code, so it must not move.
    #[inline(always)]
    pub(super) fn with_fields(fields: [usize; 3]) -> Self {
        Self { word: core::ptr::null(), fields }
    }

    /// Moves to the next word, reads its fields, and returns its first byte.
    ///
    /// # Safety
    /// The next word must be in a verified image's code.
    #[inline(always)]
    pub(super) unsafe fn fetch(&mut self) -> usize {
        // Hidden, or the optimiser would keep several offset copies of the pointer up to date.
        self.word = hide_pointer(self.word).wrapping_add(1);
        // SAFETY: the caller guarantees the word.
        unsafe {
            // Volatile, so that the load stays here, where ARM merges the addition into it. Hidden,
            // so that it is not extended a second time.
            let byte = self.word.cast::<u8>().read_volatile();
            let word = &*self.word;
            self.fields = [word[1] as usize, word[2] as usize, word[3] as usize];
            hide_integer(byte as usize)
        }
    }

    /// Fetches the word after a prefix, widens its fields, and returns its opcode byte.
    ///
    /// # Safety
    /// The last word fetched must be this `prefix`.
    #[inline(always)]
    pub(super) unsafe fn fetch_prefixed(&mut self, prefix: Prefix) -> usize {
        #[inline(always)]
        fn extend_sign(field: usize) -> usize {
            ((field as u16).wrapping_sub(BIAS) as i16 as usize).wrapping_add(BIAS as usize)
        }
        let [a_high, b_high, c_high] = self.fields;
        // SAFETY: the verifier checked that an operation follows each prefix.
        let opcode = unsafe { self.fetch() };
        let [a_low, b_low, c_low] = self.fields;
        let (b, c) = (b_high << 8 | b_low, c_high << 8 | c_low);
        let (b, c) = match prefix {
            Prefix::Unsigned | Prefix::SecondPage => (b, c),
            Prefix::SignedC => (b, extend_sign(c)),
            Prefix::SignedBC => (extend_sign(b), extend_sign(c)),
            Prefix::Wide => (b_low, c_high << 16 | b_high << 8 | c_low),
        };
        self.fields = [a_high << 8 | a_low, b, c];
        opcode
    }

    /// Call this first in each handler. When optimising for size, the compiler would otherwise
    /// compute whatever two handlers have in common before every dispatch.
    #[inline(always)]
    pub(super) fn begin_handler(&mut self) {
        if cfg!(compact) {
            let [a, b, c] = self.fields;
            self.fields = [hide_integer(a), hide_integer(b), hide_integer(c)];
        }
    }

    /// Fetches a whole instruction, and returns its operation.
    ///
    /// # Safety
    /// The next word must be the first of an instruction in a verified image.
    #[inline]
    pub(super) unsafe fn fetch_instruction(&mut self) -> Op {
        // SAFETY: the verifier checked the prefix and the operation.
        unsafe {
            let byte = self.fetch() as u8;
            if !Prefix::is_prefix(byte) {
                return Op::from_number_unchecked(byte.into());
            }
            let prefix = core::mem::transmute::<u8, Prefix>(byte);
            let page = u8::from(prefix == Prefix::SecondPage);
            Op::from_number_unchecked(u16::from_le_bytes([self.fetch_prefixed(prefix) as u8, page]))
        }
    }
}

impl Decoder for Words {
    const IS_THREADED: bool = false;

    #[inline(always)]
    fn unsigned(&self, field: Field) -> usize {
        self.fields[field.index()]
    }

    #[inline(always)]
    fn signed(&self, field: Field) -> isize {
        self.unsigned(field).wrapping_sub(BIAS as usize) as isize
    }

    #[inline(always)]
    fn wide(&self) -> u32 {
        (self.fields[1] | self.fields[2] << 8) as u32
    }

    #[inline(always)]
    fn signed_wide(&self) -> i32 {
        self.wide().wrapping_sub(WIDE_BIAS) as i32
    }

    #[inline(always)]
    fn skip(&mut self, word_count: isize) {
        self.word = self.word.wrapping_offset(word_count);
    }

    #[inline(always)]
    fn locate(&self, _machine: &Machine<'_>) -> InstructionPointer {
        self.word
    }

    #[inline(always)]
    fn get_call_position(&self, machine: &Machine<'_>) -> usize {
        // SAFETY: the decoder is on an instruction.
        machine.module.index_of(unsafe { find_first_word(self.word, machine) }) as usize
    }

    #[inline(always)]
    fn jump_to(&mut self, position: usize, machine: &Machine<'_>) {
        self.word = machine.module.locate_instruction(position).wrapping_sub(1);
    }

    #[inline(always)]
    unsafe fn return_to(&mut self, position: usize, machine: &Machine<'_>) -> PerBank<usize> {
        self.jump_to(position, machine);
        // SAFETY: there is a call at `position`, whose only prefix is this one.
        unsafe {
            if self.fetch() == Prefix::Unsigned as usize {
                cold_path();
                self.fetch_prefixed(Prefix::Unsigned);
            }
        }
        PerBank { scalars: self.unsigned(Field::A), refs: self.unsigned(Field::B) }
    }
}
