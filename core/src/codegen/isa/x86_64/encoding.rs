//! x86-64 instruction encoding.

use crate::codegen::ir::Size;
use crate::codegen::isa::buffer::{Buffer, Label};
use crate::codegen::isa::instruction_set::{Address, Register, define_assembler};

/// What a ModRM byte names besides a register.
#[derive(Clone, Copy)]
pub(super) enum RegisterOrMemory {
    Register(Register),
    Memory(Address),
}

impl From<Register> for RegisterOrMemory {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Address> for RegisterOrMemory {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

/// All that comes before the ModRM byte.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    prefix: u8,
    /// A REX byte that must be there, or 0.
    rex: u8,
    /// One byte, or `0x0F` and another.
    code: u16,
}

impl Opcode {
    /// With 32-bit operands, or with the size that the opcode implies.
    pub(super) const fn plain(code: u16) -> Self {
        Self { prefix: 0, rex: 0, code }
    }

    /// With 64-bit operands.
    pub(super) const fn wide(code: u16) -> Self {
        Self { prefix: 0, rex: 0x48, code }
    }

    /// With a byte register, for which only a REX byte selects `sil` and `dil`.
    pub(super) const fn byte(code: u16) -> Self {
        Self { prefix: 0, rex: 0x40, code }
    }

    pub(super) const fn sized(size: Size, code: u16) -> Self {
        match size {
            Size::Bits32 => Self::plain(code),
            Size::Bits64 => Self::wide(code),
        }
    }

    /// On one float of `size`.
    pub(super) const fn float(size: Size, code: u8) -> Self {
        Self::plain(0x0F00 | code as u16).after(match size {
            Size::Bits32 => 0xF3,
            Size::Bits64 => 0xF2,
        })
    }

    /// A conversion between a float of `size` and a 64-bit integer.
    pub(super) const fn conversion(size: Size, code: u8) -> Self {
        Self { rex: 0x48, ..Self::float(size, code) }
    }

    pub(super) const fn after(self, prefix: u8) -> Self {
        Self { prefix, ..self }
    }
}

/// The operations that share one pattern of opcodes, by their number in it.
#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

/// A condition on the flags.
#[derive(Clone, Copy)]
pub(super) struct Flags(pub(super) u8);

impl Flags {
    pub(super) const OVERFLOW: Self = Self(0x0);
    pub(super) const BELOW: Self = Self(0x2);
    pub(super) const NOT_BELOW: Self = Self(0x3);
    pub(super) const EQUAL: Self = Self(0x4);
    pub(super) const NOT_EQUAL: Self = Self(0x5);
    pub(super) const ABOVE: Self = Self(0x7);
    pub(super) const UNORDERED: Self = Self(0xA);
    pub(super) const LESS: Self = Self(0xC);
    pub(super) const NOT_LESS: Self = Self(0xD);
    pub(super) const NOT_GREATER: Self = Self(0xE);
    pub(super) const GREATER: Self = Self(0xF);

    /// This condition if `expected`, and otherwise its opposite.
    pub(super) fn is(self, expected: bool) -> Self {
        Self(self.0 ^ u8::from(!expected))
    }
}

/// An instruction up to its offset, which is at most six bytes.
#[derive(Default)]
struct Encoding {
    bytes: u64,
    len: usize,
}

impl Encoding {
    fn add(&mut self, byte: u8) {
        self.bytes |= u64::from(byte) << (8 * self.len);
        self.len += 1;
    }

    fn add_unless_zero(&mut self, byte: u8) {
        self.add(byte);
        self.len -= usize::from(byte == 0);
    }
}

define_assembler!(X86_64);

impl X86_64 {
    /// Appends the first `len` of `bytes`, without a branch on `len`.
    #[inline]
    fn put_prefix<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        let end = self.bytes.len() + len;
        self.put(bytes);
        self.bytes.truncate(end);
    }

    /// An instruction whose ModRM byte names `register` and `operand`.
    #[inline]
    pub(super) fn op(
        &mut self,
        opcode: Opcode,
        register: Register,
        operand: impl Into<RegisterOrMemory>,
    ) {
        self.encode(opcode, register.number(), operand.into());
    }

    /// An instruction whose ModRM byte holds three more bits of opcode.
    #[inline]
    pub(super) fn group(
        &mut self,
        opcode: Opcode,
        extension: u8,
        operand: impl Into<RegisterOrMemory>,
    ) {
        self.encode(opcode, extension, operand.into());
    }

    fn encode(&mut self, opcode: Opcode, field: u8, operand: RegisterOrMemory) {
        let (base, index) = match operand {
            RegisterOrMemory::Register(register) => (register.number(), None),
            RegisterOrMemory::Memory(address) => (address.base.number(), address.index),
        };
        let high_bits = (field >> 3) << 2 | index.map_or(0, |it| it.0.0 >> 3) << 1 | base >> 3;
        let mut encoding = Encoding::default();
        encoding.add_unless_zero(opcode.prefix);
        encoding.add_unless_zero(opcode.rex | high_bits | if high_bits == 0 { 0 } else { 0x40 });
        encoding.add_unless_zero((opcode.code >> 8) as u8);
        encoding.add(opcode.code as u8);
        let (field, base) = ((field & 7) << 3, base & 7);
        let RegisterOrMemory::Memory(Address { offset, .. }) = operand else {
            encoding.add(0xC0 | field | base);
            return self.put_prefix(encoding.bytes.to_le_bytes(), encoding.len);
        };
        // A base of 5 with no offset would mean `rip`, and a base of 4 announces a SIB byte.
        let (mode, offset_len) = match i8::try_from(offset) {
            Ok(0) if base != 5 => (0x00, 0),
            Ok(_) => (0x40, 1),
            Err(_) => (0x80, 4),
        };
        if index.is_some() || base == 4 {
            let (index, scale) = index.map_or((4, 0), |it| (it.0.0 & 7, it.1.trailing_zeros()));
            encoding.add(mode | field | 4);
            encoding.add((scale as u8) << 6 | index << 3 | base);
        } else {
            encoding.add(mode | field | base);
        }
        self.put_prefix(encoding.bytes.to_le_bytes(), encoding.len);
        self.put_prefix(offset.to_le_bytes(), offset_len);
    }

    /// An instruction with a register in its opcode's last byte.
    pub(super) fn short(&mut self, opcode: Opcode, register: Register) {
        if opcode.rex | register.0 >> 3 != 0 {
            self.put([0x40 | opcode.rex | register.0 >> 3]);
        }
        if opcode.code > 0xFF {
            self.put([0x0F]);
        }
        self.put([opcode.code as u8 | register.0 & 7]);
    }

    /// An instruction with an immediate, whose opcode is 2 more when one byte holds that.
    pub(super) fn with_immediate(
        &mut self,
        size: Size,
        code: u16,
        field: u8,
        operand: RegisterOrMemory,
        immediate: i32,
    ) {
        if let Ok(immediate) = i8::try_from(immediate) {
            self.encode(Opcode::sized(size, code + 2), field, operand);
            self.put(immediate.to_le_bytes());
        } else {
            self.encode(Opcode::sized(size, code), field, operand);
            self.put(immediate.to_le_bytes());
        }
    }

    /// Leaves the flags alone.
    pub(super) fn constant(&mut self, to: Register, constant: i64) {
        if let Ok(constant) = u32::try_from(constant) {
            self.short(Opcode::plain(0xB8), to);
            self.put(constant.to_le_bytes());
        } else if let Ok(constant) = i32::try_from(constant) {
            self.group(Opcode::wide(0xC7), 0, to);
            self.put(constant.to_le_bytes());
        } else {
            self.short(Opcode::wide(0xB8), to);
            self.put(constant.to_le_bytes());
        }
    }

    pub(super) fn move_if(
        &mut self,
        flags: Flags,
        size: Size,
        to: Register,
        from: impl Into<RegisterOrMemory>,
    ) {
        self.op(Opcode::sized(size, 0x0F40 | u16::from(flags.0)), to, from);
    }

    pub(super) fn jump_if(&mut self, flags: Flags, to: Label) {
        self.put([0x0F, 0x80 | flags.0]);
        self.put_relocation(0, to);
    }

    /// `len` bytes that do nothing, in few instructions.
    pub(super) fn nops(&mut self, mut len: usize) {
        while len >= 8 {
            self.put([0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0]);
            len -= 8;
        }
        match len {
            1 => self.put([0x90]),
            2 => self.put([0x66, 0x90]),
            3 => self.put([0x0F, 0x1F, 0]),
            4 => self.put([0x0F, 0x1F, 0x40, 0]),
            5 => self.put([0x0F, 0x1F, 0x44, 0, 0]),
            6 => self.put([0x66, 0x0F, 0x1F, 0x44, 0, 0]),
            7 => self.put([0x0F, 0x1F, 0x80, 0, 0, 0, 0]),
            _ => {}
        }
    }
}
