//! x86-64, by the System V convention. The code needs nothing newer than SSE2.

mod encoding;
mod operations;
mod registers;

use crate::codegen::ir::{Binary, Checked, Comparison, Size, Unary, Width};
use crate::codegen::isa::buffer::Label;
use crate::codegen::isa::instruction_set::{Address, Frame, InstructionSet, Register, Test, Value};
pub(crate) use encoding::X86_64;
use encoding::{Arithmetic, Flags, Opcode};
use operations::{immediate, spare};
use registers::{R8, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP, SPARE_FLOAT};

/// The registers that carry the arguments that an entry and the runtime have in common.
const STATE: [(Register, Register); 4] =
    [(RDI, X86_64::CONTEXT), (RSI, X86_64::SCALARS), (RDX, X86_64::REFS), (RCX, X86_64::FUEL)];
const CALLEE_SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];

/// What an entry's `call` needs on top of the registers that it saves.
const ENTRY_FRAME: Frame = Frame { locals: 0, makes_calls: true };

const XOR_FLOATS: u16 = 0x0F57;
const AND_FLOATS: u16 = 0x0F54;

impl InstructionSet for X86_64 {
    const CONTEXT: Register = R14;
    const SCALARS: Register = RBX;
    const REFS: Register = RBP;
    const FUEL: Register = R15;
    const STACK: Register = RSP;
    const SCRATCH: [Register; 2] = [RAX, RDX];
    const FLOAT_SCRATCH: Register = Register::float(15);
    const GENERAL: &[Register] = &Register::all(RAX, [6, 7, 1, 8, 9, 10, 11, 12, 13]);
    const FLOAT: &[Register] =
        &Register::all(Register::float(0), [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]);
    const PRESERVED: &[Register] = &[R12, R13];
    const TRAP: u8 = 0xCC;

    fn copy(&mut self, to: Register, from: Value) {
        match from {
            Value::Register(from) => match (to.is_float(), from.is_float()) {
                _ if to == from => {}
                (false, false) => self.op(Opcode::wide(0x8B), to, from),
                (true, true) => self.op(Opcode::plain(0x0F28), to, from), // movaps
                (true, false) => self.op(Opcode::wide(0x0F6E).after(0x66), to, from), // movq
                (false, true) => self.op(Opcode::wide(0x0F7E).after(0x66), from, to),
            },
            Value::Memory(base, offset) => self.load(to, base.at(offset), Width::U64),
            Value::Constant(constant) if !to.is_float() => self.constant(to, constant),
            Value::Constant(0) => self.op(Opcode::plain(XOR_FLOATS), to, to),
            Value::Constant(bits) => {
                self.constant(RDX, bits);
                self.copy(to, RDX.into());
            }
        }
    }

    fn load(&mut self, to: Register, from: Address, width: Width) {
        let opcode = match width {
            Width::U8 => Opcode::plain(0x0FB6),
            Width::U16 => Opcode::plain(0x0FB7),
            Width::U32 if to.is_float() => Opcode::float(Size::Bits32, 0x10),
            Width::U32 => Opcode::plain(0x8B),
            Width::U64 if to.is_float() => Opcode::float(Size::Bits64, 0x10),
            Width::U64 => Opcode::wide(0x8B),
        };
        self.op(opcode, to, from);
    }

    fn store(&mut self, to: Address, from: Value, width: Width) {
        match (from, immediate(from), width) {
            (Value::Register(from), ..) if from.is_float() => {
                let size = if width == Width::U32 { Size::Bits32 } else { Size::Bits64 };
                self.op(Opcode::float(size, 0x11), from, to);
            }
            (_, Some(immediate), Width::U64) => {
                self.group(Opcode::wide(0xC7), 0, to);
                self.put(immediate.to_le_bytes());
            }
            (_, Some(immediate), Width::U8) => {
                self.group(Opcode::plain(0xC6), 0, to);
                self.put([immediate as u8]);
            }
            _ => {
                let from = self.register_of(from, RDX);
                let opcode = match width {
                    Width::U8 => Opcode::byte(0x88),
                    Width::U16 => Opcode::plain(0x89).after(0x66),
                    Width::U32 => Opcode::plain(0x89),
                    Width::U64 => Opcode::wide(0x89),
                };
                self.op(opcode, from, to);
            }
        }
    }

    fn unary(&mut self, op: Unary, size: Size, to: Register, from: Value) {
        let sign_bit = 1_i64 << (size as u32 - 1);
        match op {
            Unary::Truncate | Unary::SignExtend(_) => {
                let opcode = match op {
                    Unary::SignExtend(Width::U8) if size == Size::Bits32 => Opcode::byte(0x0FBE),
                    Unary::SignExtend(Width::U8) => Opcode::wide(0x0FBE),
                    Unary::SignExtend(Width::U16) => Opcode::sized(size, 0x0FBF),
                    Unary::SignExtend(_) => Opcode::wide(0x63),
                    _ => Opcode::sized(size, 0x8B),
                };
                let from = self.materialise_operand(from, to);
                self.op(opcode, to, from);
            }
            Unary::SwapBytes => {
                self.copy(to, from);
                self.short(Opcode::sized(size, 0x0FC8), to);
            }
            Unary::LeadingZeros => {
                self.scan_bits(0x0FBD, size, to, from, 2 * size as i64 - 1); // bsr
                self.arithmetic(Arithmetic::Xor, size, to, Value::Constant(size as i64 - 1));
            }
            Unary::TrailingZeros => self.scan_bits(0x0FBC, size, to, from, size as i64), // bsf
            Unary::FloatNeg => self.mask_float(XOR_FLOATS, to, from, sign_bit),
            Unary::FloatAbs => self.mask_float(AND_FLOATS, to, from, sign_bit.wrapping_sub(1)),
            // These three keep the rest of their destination, so it is written first. That also
            // breaks the dependency on its previous value.
            Unary::FloatSqrt => {
                self.copy(to, from);
                self.op(Opcode::float(size, 0x51), to, to);
            }
            Unary::FloatResize => {
                let from_size = if size == Size::Bits32 { Size::Bits64 } else { Size::Bits32 };
                let from = self.materialise_operand(from, Self::FLOAT_SCRATCH);
                self.copy(SPARE_FLOAT, Value::Constant(0));
                self.op(Opcode::float(from_size, 0x5A), SPARE_FLOAT, from);
                self.copy(to, SPARE_FLOAT.into());
            }
            Unary::IntToFloat => {
                self.copy(to, Value::Constant(0));
                let from = self.materialise_operand(from, RAX);
                self.op(Opcode::conversion(size, 0x2A), to, from);
            }
            Unary::FloatToInt => self.float_to_int(size, to, from),
        }
    }

    fn sized_binary(&mut self, op: Binary, size: Size, to: Register, left: Value, right: Value) {
        let int = |code: &mut Self, op| code.emit_arithmetic(op, size, to, left, right);
        // The order decides which of two NaNs is the result, but all NaNs count as one value.
        let float = |code: &mut Self, opcode| {
            let commutes = matches!(op, Binary::FloatAdd | Binary::FloatMul);
            code.in_place(to, (left, right), commutes, |code, to, right| {
                let right = code.materialise_operand(right, SPARE_FLOAT);
                code.op(Opcode::float(size, opcode), to, right);
            });
        };
        match op {
            Binary::Add => match (left, right, immediate(right)) {
                (Value::Register(base), _, Some(offset)) if base != to => {
                    self.op(Opcode::sized(size, 0x8D), to, base.at(offset));
                }
                (Value::Register(base), Value::Register(index), _) if base != to && index != to => {
                    let sum = Address { base, index: Some((index, 1)), offset: 0 };
                    self.op(Opcode::sized(size, 0x8D), to, sum);
                }
                _ => int(self, Arithmetic::Add),
            },
            Binary::Sub => int(self, Arithmetic::Sub),
            Binary::And => int(self, Arithmetic::And),
            Binary::Or => int(self, Arithmetic::Or),
            Binary::Xor => int(self, Arithmetic::Xor),
            Binary::Mul => self.multiply(size, to, left, right),
            Binary::Div | Binary::Rem | Binary::DivUnsigned | Binary::RemUnsigned => {
                self.divide(op, size, to, left, right);
            }
            Binary::Min => self.choose(Flags::GREATER, size, to, left, right),
            Binary::Max => self.choose(Flags::LESS, size, to, left, right),
            Binary::MinUnsigned => self.choose(Flags::ABOVE, size, to, left, right),
            Binary::MaxUnsigned => self.choose(Flags::BELOW, size, to, left, right),
            Binary::RotateLeft => self.shift(0, size, to, left, right),
            Binary::Shl => self.shift(4, size, to, left, right),
            Binary::ShrLogical => self.shift(5, size, to, left, right),
            Binary::Shr => self.shift(7, size, to, left, right),
            Binary::FloatAdd => float(self, 0x58),
            Binary::FloatMul => float(self, 0x59),
            Binary::FloatSub => float(self, 0x5C),
            Binary::FloatDiv => float(self, 0x5E),
        }
    }

    fn checked(
        &mut self,
        op: Checked,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
        overflow: Label,
    ) {
        match op {
            Checked::Add | Checked::AddUnsigned => {
                self.emit_arithmetic(Arithmetic::Add, size, to, left, right)
            }
            Checked::Sub | Checked::SubUnsigned => {
                self.emit_arithmetic(Arithmetic::Sub, size, to, left, right)
            }
            Checked::Mul => self.multiply(size, to, left, right),
            Checked::MulUnsigned => {
                self.copy(RAX, left);
                let right = self.materialise_operand(right, RDX);
                self.group(Opcode::sized(size, 0xF7), 4, right);
                self.copy(to, RAX.into());
            }
        }
        let is_signed = matches!(op, Checked::Add | Checked::Sub | Checked::Mul);
        self.jump_if(if is_signed { Flags::OVERFLOW } else { Flags::BELOW }, overflow);
    }

    fn multiply_high(&mut self, left: Value, right: i64) {
        self.constant(RAX, right);
        let left = self.materialise_operand(left, RDX);
        self.group(Opcode::wide(0xF7), 5, left);
    }

    fn test(&mut self, to: Register, test: Test) {
        let flags = self.compare(test);
        self.group(Opcode::plain(0x0F90 | u16::from(flags.0)), 0, RAX);
        self.op(Opcode::plain(0x0FB6), to, RAX);
    }

    fn check_bounds(&mut self, size: Size, to: Register, index: Value, len: Value, outside: Label) {
        let index = self.register_of(index, RAX);
        self.arithmetic(Arithmetic::Compare, size, index, len);
        self.jump_if(Flags::NOT_BELOW, outside);
        // A conditional move is not predicted, and loading a constant leaves the flags alone.
        if to == index {
            self.constant(spare(to), 0);
            self.move_if(Flags::NOT_BELOW, size, to, spare(to));
        } else {
            self.constant(to, 0);
            self.move_if(Flags::BELOW, size, to, index);
        }
    }

    fn branch(&mut self, test: Test, to: Label) {
        if test.comparison == Comparison::FloatEq {
            let flags = self.compare_floats(test.size, test.left, test.right, Flags::EQUAL);
            let after = self.label();
            self.jump_if(Flags::UNORDERED, if test.expected { after } else { to });
            self.jump_if(flags.is(test.expected), to);
            return self.bind_label(after);
        }
        let flags = self.compare(test);
        self.jump_if(flags, to);
    }

    fn branch_if_journaled(&mut self, offset: i32, to: Label) {
        // Unlike a comparison of memory with an immediate, this fuses with the jump.
        let journal = Value::Memory(Self::CONTEXT, offset);
        self.arithmetic(Arithmetic::Compare, Size::Bits64, Self::FUEL, journal);
        self.jump_if(Flags::BELOW, to);
    }

    fn jump(&mut self, to: Label) {
        self.put([0xE9]);
        self.put_relocation(0, to);
    }

    fn consume_fuel(&mut self, cost: u32, if_exhausted: bool, to: Label) {
        self.arithmetic(Arithmetic::Sub, Size::Bits64, Self::FUEL, Value::Constant(cost.into()));
        // Fuel was not negative, so a borrow says the same as the sign, and fuses with `sub`.
        self.jump_if(Flags::BELOW.is(if_exhausted), to);
    }

    fn align(&mut self) {
        self.nops(self.len().wrapping_neg() % 32);
    }

    fn stack_size(Frame { locals, makes_calls }: Frame) -> u32 {
        (locals + 8).next_multiple_of(if makes_calls { 16 } else { 8 })
    }

    fn open_frame(&mut self, frame: Frame) {
        self.move_stack(Arithmetic::Sub, frame);
    }

    fn leave(&mut self, frame: Frame) {
        self.move_stack(Arithmetic::Add, frame);
        self.put(RETURN);
    }

    fn call(&mut self, routine: Label) {
        self.put([0xE8]);
        self.put_relocation(0, routine);
    }

    fn call_runtime(&mut self, address: u64, position: u32) {
        STATE.into_iter().for_each(|(argument, state)| self.copy(argument, state.into()));
        self.constant(R8, position.into());
        self.constant(RAX, address as i64);
        self.group(Opcode::plain(0xFF), 2, RAX);
        self.copy(Self::FUEL, RAX.into());
    }

    fn call_helper(&mut self, address: u64, [first, second]: [Value; 2]) {
        // In this order, no register is written before it has been read.
        self.copy(RDX, second);
        self.copy(RSI, first);
        self.copy(RDI, Self::CONTEXT.into());
        self.constant(RAX, address as i64);
        self.group(Opcode::plain(0xFF), 2, RAX);
    }

    fn entry(&mut self, routine: Label) {
        self.put([0xF3, 0x0F, 0x1E, 0xFA]); // endbr64
        CALLEE_SAVED.into_iter().for_each(|it| self.short(Opcode::plain(0x50), it));
        self.open_frame(ENTRY_FRAME);
        STATE.into_iter().for_each(|(argument, state)| self.copy(state, argument.into()));
        self.call(routine);
        self.copy(RDX, Self::FUEL.into());
        self.move_stack(Arithmetic::Add, ENTRY_FRAME);
        CALLEE_SAVED.into_iter().rev().for_each(|it| self.short(Opcode::plain(0x58), it));
        self.put(RETURN);
    }

    fn link(_: u32, distance: i32) -> Option<u32> {
        distance.checked_sub(4).map(i32::cast_unsigned)
    }
}

/// `ret`, and an `int3` that stops speculation from running straight past it.
const RETURN: [u8; 2] = [0xC3, 0xCC];

impl X86_64 {
    fn move_stack(&mut self, op: Arithmetic, frame: Frame) {
        match Self::stack_size(frame) - 8 {
            0 => {}
            size => self.arithmetic(op, Size::Bits64, RSP, Value::Constant(size.into())),
        }
    }
}
