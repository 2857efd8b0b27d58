//! AArch64 instruction encoding.
//!
//! Nearly all have their result in bits 0 to 4 and their operands in bits 5 to 9 and 16 to 20.

use super::registers::{SPARE, ZERO};
use crate::codegen::ir::{Size, Width};
use crate::codegen::isa::buffer::{Buffer, Label};
use crate::codegen::isa::instruction_set::{Address, Register, define_assembler};

pub(super) const ADD: u32 = 0x8B00_0000;
pub(super) const SUB: u32 = 0xCB00_0000;
/// Makes `ADD` or `SUB` set the flags.
pub(super) const SET_FLAGS: u32 = 0x2000_0000;
pub(super) const AND: u32 = 0x8A00_0000;
pub(super) const ANDS: u32 = 0xEA00_0000;
pub(super) const ORR: u32 = 0xAA00_0000;
pub(super) const EOR: u32 = 0xCA00_0000;
pub(super) const MUL: u32 = 0x9B00_7C00;
pub(super) const SMULH: u32 = 0x9B40_7C00;
pub(super) const UMULH: u32 = 0x9BC0_7C00;
pub(super) const SDIV: u32 = 0x9AC0_0C00;
pub(super) const UDIV: u32 = 0x9AC0_0800;
pub(super) const SBFM: u32 = 0x9340_0000;
pub(super) const UBFM: u32 = 0xD340_0000;
pub(super) const CSEL: u32 = 0x9A80_0000;
pub(super) const CSINC: u32 = 0x9A80_0400;

/// The form for `size` of a 64-bit integer instruction.
pub(super) fn resize(opcode: u32, size: Size) -> u32 {
    if size == Size::Bits64 { opcode } else { opcode & !(1 << 31) }
}

/// The form for `size` of an instruction on doubles.
pub(super) fn resize_float(opcode: u32, size: Size) -> u32 {
    if size == Size::Bits64 { opcode } else { opcode & !(1 << 22) }
}

/// The form for `size` of a 64-bit instruction with a bit field, whose `N` bit repeats the size.
pub(super) fn resize_bit_field(opcode: u32, size: Size) -> u32 {
    if size == Size::Bits64 { opcode } else { opcode & !(1 << 31 | 1 << 22) }
}

/// A condition on the flags.
#[derive(Clone, Copy)]
pub(super) struct Flags(u32);

impl Flags {
    pub(super) const EQUAL: Self = Self(0x0);
    pub(super) const NOT_EQUAL: Self = Self(0x1);
    pub(super) const LOWER: Self = Self(0x3);
    pub(super) const MINUS: Self = Self(0x4);
    pub(super) const OVERFLOW: Self = Self(0x6);
    pub(super) const HIGHER: Self = Self(0x8);
    pub(super) const LOWER_OR_SAME: Self = Self(0x9);
    pub(super) const LESS: Self = Self(0xB);
    pub(super) const GREATER: Self = Self(0xC);
    pub(super) const LESS_OR_EQUAL: Self = Self(0xD);

    /// This condition if `expected`, and otherwise its opposite.
    pub(super) fn is(self, expected: bool) -> Self {
        Self(self.0 ^ u32::from(!expected))
    }

    /// The condition, where a `CSEL` or a `CSINC` has it.
    pub(super) fn selects(self) -> u32 {
        self.0 << 12
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Store = 0,
    Load = 1,
}

fn field(register: Register, at: u32) -> u32 {
    u32::from(register.number()) << at
}

define_assembler!(Aarch64);

impl Aarch64 {
    pub(super) fn word(&mut self, word: u32) {
        self.put(word.to_le_bytes());
    }

    pub(super) fn two(&mut self, opcode: u32, to: Register, from: Register) {
        self.word(opcode | field(from, 5) | field(to, 0));
    }

    pub(super) fn three(&mut self, opcode: u32, to: Register, left: Register, right: Register) {
        self.two(opcode | field(right, 16), to, left);
    }

    /// `ADD` or `SUB` with 12 bits of immediate. Register 31 is the stack pointer here, except as
    /// the result of one that sets the flags.
    pub(super) fn add_immediate(&mut self, opcode: u32, to: Register, left: Register, right: u32) {
        self.two(opcode & 0xE000_0000 | 0x1100_0000 | right << 10, to, left);
    }

    /// `AND`, `ANDS`, `ORR` or `EOR` with a mask of the low `bits`, which are in `1..size`.
    pub(super) fn low_mask(
        &mut self,
        opcode: u32,
        size: Size,
        to: Register,
        left: Register,
        bits: u32,
    ) {
        let opcode = resize_bit_field(opcode & 0xE000_0000 | 0x1240_0000, size);
        self.two(opcode | (bits - 1) << 10, to, left);
    }

    /// `to = minuend - left * right`.
    pub(super) fn multiply_sub(
        &mut self,
        size: Size,
        to: Register,
        [minuend, left, right]: [Register; 3],
    ) {
        self.three(resize(0x9B00_8000, size) | field(minuend, 10), to, left, right);
    }

    pub(super) fn constant(&mut self, to: Register, constant: i64) {
        const MOVN: u32 = 0x9280_0000;
        const MOVZ: u32 = 0xD280_0000;
        const MOVK: u32 = 0xF280_0000;
        // The first instruction fills the other three quarters with the sign.
        let (first, fill) = if constant < 0 { (MOVN, 0xFFFF) } else { (MOVZ, 0) };
        let quarter = |index: u32| (constant >> (16 * index)) as u32 & 0xFFFF;
        let lowest = (0..4).find(|&index| quarter(index) != fill).unwrap_or(0);
        self.word(first | lowest << 21 | (quarter(lowest) ^ fill) << 5 | field(to, 0));
        for index in (lowest + 1..4).filter(|&index| quarter(index) != fill) {
            self.word(MOVK | index << 21 | quarter(index) << 5 | field(to, 0));
        }
    }

    /// Loads or stores `register`. Clobbers the last spare register.
    pub(super) fn access(&mut self, access: Access, register: Register, at: Address, width: Width) {
        const UNSIGNED_OFFSET: u32 = 0x0100_0000;
        const REGISTER_OFFSET: u32 = 0x0020_6800;
        const SCALED: u32 = 0x1000;
        let size = (width as u32).ilog2();
        let class = u32::from(register.is_float());
        let opcode = size << 30 | 0x3800_0000 | class << 26 | (access as u32) << 22;
        let (Address { base, index, offset }, spare) = (at, SPARE[2]);
        let units = (offset >> size) as u32;
        match index {
            None if units < 4096 && offset.trailing_zeros() >= size => {
                self.two(opcode | UNSIGNED_OFFSET | units << 10, register, base);
            }
            None if (-256..256).contains(&offset) => {
                self.two(opcode | (offset as u32 & 0x1FF) << 12, register, base);
            }
            Some((index, scale)) if offset == 0 => {
                let scaled = if scale == 1 { 0 } else { SCALED };
                self.three(opcode | REGISTER_OFFSET | scaled, register, base, index);
            }
            _ => {
                self.constant(spare, offset.into());
                if let Some((index, scale)) = index {
                    self.three(ADD | scale.ilog2() << 10, spare, spare, index);
                }
                self.three(opcode | REGISTER_OFFSET, register, base, spare);
            }
        }
    }

    /// Stores two registers below the stack pointer and lowers it, or does the reverse.
    pub(super) fn pair(&mut self, access: Access, [first, second]: [Register; 2]) {
        let opcode = if access == Access::Store { 0xA9BF_0000 } else { 0xA8C1_0000 };
        self.two(opcode | field(second, 10), first, ZERO);
    }

    pub(super) fn jump_if(&mut self, flags: Flags, to: Label) {
        self.put_relocation(0x5400_0000 | flags.0, to);
    }

    /// `CBZ`, or `CBNZ` unless `expected`.
    pub(super) fn jump_if_zero(
        &mut self,
        size: Size,
        register: Register,
        expected: bool,
        to: Label,
    ) {
        self.put_relocation(
            resize(0xB400_0000, size) | u32::from(!expected) << 24 | field(register, 0),
            to,
        );
    }
}
