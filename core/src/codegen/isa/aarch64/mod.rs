//! AArch64, by the AAPCS64. The code needs nothing newer than ARMv8.0, and leaves `x18` alone.

mod encoding;
mod operations;
mod registers;

use crate::codegen::ir::{Binary, Checked, Comparison, Size, Unary, Width};
use crate::codegen::isa::buffer::Label;
use crate::codegen::isa::instruction_set::{Address, Frame, InstructionSet, Register, Test, Value};
pub(crate) use encoding::Aarch64;
use registers::{FRAME_POINTER, LINK, SPARE, SPARE_FLOAT, X0, ZERO};

use encoding::{ADD, AND, Access, CSEL, CSINC, EOR, Flags, MUL, ORR, SDIV, SET_FLAGS, SMULH, SUB};
use encoding::{SBFM, UDIV, resize, resize_bit_field, resize_float};

/// The arguments that an entry and the runtime have in common, in order.
const STATE: [Register; 4] = [Aarch64::CONTEXT, Aarch64::SCALARS, Aarch64::REFS, Aarch64::FUEL];

impl InstructionSet for Aarch64 {
    const CONTEXT: Register = Register(19);
    const SCALARS: Register = Register(20);
    const REFS: Register = Register(21);
    const FUEL: Register = Register(22);
    const STACK: Register = ZERO;
    const SCRATCH: [Register; 2] = Register::all(X0, [16, 17]);
    const FLOAT_SCRATCH: Register = Register::float(31);
    const GENERAL: &[Register] =
        &Register::all(X0, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 23, 24, 25, 26, 27, 28]);
    const FLOAT: &[Register] = &Register::all(
        Register::float(0),
        [0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29],
    );
    const PRESERVED: &[Register] = &Register::all(X0, [23, 24, 25, 26, 27, 28]);
    const TRAP: u8 = 0;

    fn copy(&mut self, to: Register, from: Value) {
        match from {
            Value::Register(from) => match (to.is_float(), from.is_float()) {
                _ if to == from => {}
                (false, false) => self.three(ORR, to, ZERO, from),
                // The three forms of `FMOV`.
                (true, true) => self.two(0x1E60_4000, to, from),
                (true, false) => self.two(0x9E67_0000, to, from),
                (false, true) => self.two(0x9E66_0000, to, from),
            },
            Value::Memory(base, offset) => self.load(to, base.at(offset), Width::U64),
            Value::Constant(constant) if !to.is_float() => self.constant(to, constant),
            Value::Constant(bits) => {
                self.constant(SPARE[2], bits);
                self.copy(to, SPARE[2].into());
            }
        }
    }

    fn load(&mut self, to: Register, from: Address, width: Width) {
        self.access(Access::Load, to, from, width);
    }

    fn store(&mut self, to: Address, from: Value, width: Width) {
        let from = match from {
            Value::Constant(0) => ZERO,
            Value::Register(from) => from,
            _ => self.register_of(from, SPARE[0]),
        };
        self.access(Access::Store, from, to, width);
    }

    fn unary(&mut self, op: Unary, size: Size, to: Register, from: Value) {
        const CLZ: u32 = 0xDAC0_1000;
        const RBIT: u32 = 0xDAC0_0000;
        let is_wide = size == Size::Bits64;
        let float = |opcode| (resize_float(opcode, size), SPARE_FLOAT);
        let (opcode, spare) = match op {
            Unary::Truncate => {
                let from = self.register_of(from, SPARE[0]);
                return self.three(resize(ORR, size), to, ZERO, from);
            }
            Unary::SignExtend(width) => {
                (resize_bit_field(SBFM, size) | (8 * width as u32 - 1) << 10, SPARE[0])
            }
            Unary::SwapBytes => (if is_wide { 0xDAC0_0C00 } else { 0x5AC0_0800 }, SPARE[0]),
            Unary::LeadingZeros => (resize(CLZ, size), SPARE[0]),
            Unary::TrailingZeros => (resize(RBIT, size), SPARE[0]),
            Unary::FloatNeg => float(0x1E61_4000),
            Unary::FloatAbs => float(0x1E60_C000),
            Unary::FloatSqrt => float(0x1E61_C000),
            Unary::FloatResize => (if is_wide { 0x1E22_C000 } else { 0x1E62_4000 }, SPARE_FLOAT),
            Unary::IntToFloat => (resize_float(0x9E62_0000, size), SPARE[0]),
            // `FCVTZS` saturates, and makes 0 of NaN.
            Unary::FloatToInt => float(0x9E78_0000),
        };
        let from = self.register_of(from, spare);
        self.two(opcode, to, from);
        if op == Unary::TrailingZeros {
            self.two(resize(CLZ, size), to, to);
        }
    }

    fn sized_binary(&mut self, op: Binary, size: Size, to: Register, left: Value, right: Value) {
        let mut float = |opcode| self.on_floats(resize_float(opcode, size), to, left, right);
        match op {
            Binary::FloatMul => float(0x1E60_0800),
            Binary::FloatDiv => float(0x1E60_1800),
            Binary::FloatAdd => float(0x1E60_2800),
            Binary::FloatSub => float(0x1E60_3800),
            Binary::Add => self.add(resize(ADD, size), to, left, right),
            Binary::Sub => self.add(resize(SUB, size), to, left, right),
            Binary::And => self.logic(AND, size, to, left, right),
            Binary::Or => self.logic(ORR, size, to, left, right),
            Binary::Xor => self.logic(EOR, size, to, left, right),
            Binary::Mul => self.on_ints(resize(MUL, size), to, left, right),
            Binary::Div => self.on_ints(resize(SDIV, size), to, left, right),
            Binary::DivUnsigned => self.on_ints(resize(UDIV, size), to, left, right),
            Binary::Rem | Binary::RemUnsigned => {
                let (left, right) = self.ints(left, right);
                let division = if op == Binary::Rem { SDIV } else { UDIV };
                self.three(resize(division, size), SPARE[2], left, right);
                self.multiply_sub(size, to, [left, SPARE[2], right]);
            }
            Binary::Min => self.choose(Flags::LESS, size, to, left, right),
            Binary::Max => self.choose(Flags::GREATER, size, to, left, right),
            Binary::MinUnsigned => self.choose(Flags::LOWER, size, to, left, right),
            Binary::MaxUnsigned => self.choose(Flags::HIGHER, size, to, left, right),
            Binary::Shl | Binary::Shr | Binary::ShrLogical => self.shift(op, size, to, left, right),
            Binary::RotateLeft => self.rotate_left(size, to, left, right),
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
        let mut add = |opcode, flags| {
            self.add(resize(opcode | SET_FLAGS, size), to, left, right);
            flags
        };
        let flags = match op {
            Checked::Add => add(ADD, Flags::OVERFLOW),
            Checked::Sub => add(SUB, Flags::OVERFLOW),
            Checked::AddUnsigned => add(ADD, Flags::LOWER.is(false)),
            Checked::SubUnsigned => add(SUB, Flags::LOWER),
            Checked::Mul | Checked::MulUnsigned => {
                self.multiply_checked(op == Checked::Mul, size, to, left, right);
                Flags::NOT_EQUAL
            }
        };
        self.jump_if(flags, overflow);
    }

    fn multiply_high(&mut self, left: Value, right: i64) {
        self.on_ints(SMULH, Self::SCRATCH[1], left, Value::Constant(right));
    }

    fn test(&mut self, to: Register, test: Test) {
        let flags = self.compare(test);
        self.three(CSINC | flags.is(false).selects(), to, ZERO, ZERO);
    }

    fn check_bounds(&mut self, size: Size, to: Register, index: Value, len: Value, outside: Label) {
        const CSDB: u32 = 0xD503_229F;
        let (index, len) = self.ints(index, len);
        self.three(resize(SUB | SET_FLAGS, size), ZERO, index, len);
        self.jump_if(Flags::LOWER.is(false), outside);
        self.three(resize(CSEL, size) | Flags::LOWER.selects(), to, index, ZERO);
        self.word(CSDB);
    }

    fn branch(&mut self, test: Test, to: Label) {
        if let (Comparison::Eq, Value::Constant(0)) = (test.comparison, test.right) {
            let left = self.register_of(test.left, SPARE[0]);
            return self.jump_if_zero(test.size, left, test.expected, to);
        }
        let flags = self.compare(test);
        self.jump_if(flags, to);
    }

    fn branch_if_journaled(&mut self, offset: i32, to: Label) {
        let journal = self.register_of(Value::Memory(Self::CONTEXT, offset), SPARE[0]);
        self.jump_if_zero(Size::Bits64, journal, false, to);
    }

    fn jump(&mut self, to: Label) {
        self.put_relocation(0x1400_0000, to);
    }

    fn consume_fuel(&mut self, cost: u32, if_exhausted: bool, to: Label) {
        self.add(SUB | SET_FLAGS, Self::FUEL, Self::FUEL.into(), Value::Constant(cost.into()));
        self.jump_if(Flags::MINUS.is(if_exhausted), to);
    }

    fn align(&mut self) {
        const NOP: u32 = 0xD503_201F;
        (0..self.len().wrapping_neg() % 16 / 4).for_each(|_| self.word(NOP));
    }

    fn stack_size(Frame { locals, makes_calls }: Frame) -> u32 {
        locals.next_multiple_of(16) + if makes_calls { 16 } else { 0 }
    }

    fn open_frame(&mut self, frame: Frame) {
        if frame.makes_calls {
            self.pair(Access::Store, [FRAME_POINTER, LINK]);
        }
        self.move_stack(SUB, frame);
    }

    fn leave(&mut self, frame: Frame) {
        self.move_stack(ADD, frame);
        if frame.makes_calls {
            self.pair(Access::Load, [FRAME_POINTER, LINK]);
        }
        self.word(0xD65F_03C0); // ret
    }

    fn call(&mut self, routine: Label) {
        self.put_relocation(0x9400_0000, routine);
    }

    fn call_runtime(&mut self, address: u64, position: u32) {
        (0..).zip(STATE).for_each(|(number, state)| self.copy(Register(number), state.into()));
        self.constant(Register(4), position.into());
        self.constant(Self::SCRATCH[0], address as i64);
        self.two(0xD63F_0000, X0, Self::SCRATCH[0]); // blr
        self.copy(Self::FUEL, X0.into());
    }

    fn call_helper(&mut self, address: u64, [first, second]: [Value; 2]) {
        let scratch = Self::SCRATCH[0];
        self.copy(scratch, first);
        self.copy(Register(2), second);
        self.copy(Register(1), scratch.into());
        self.copy(X0, Self::CONTEXT.into());
        self.constant(scratch, address as i64);
        self.two(0xD63F_0000, X0, scratch); // blr
        self.copy(scratch, X0.into());
    }

    fn entry(&mut self, routine: Label) {
        let callee_saved = [19, 21, 23, 25, 27].map(|first| [first, first + 1].map(Register));
        let frame = Frame { locals: 0, makes_calls: true };
        self.word(0xD503_245F); // bti c
        self.open_frame(frame);
        callee_saved.into_iter().for_each(|pair| self.pair(Access::Store, pair));
        (0..).zip(STATE).for_each(|(number, state)| self.copy(state, Register(number).into()));
        self.call(routine);
        self.copy(X0, Self::SCRATCH[0].into());
        self.copy(Register(1), Self::FUEL.into());
        callee_saved.into_iter().rev().for_each(|pair| self.pair(Access::Load, pair));
        self.leave(frame);
    }

    fn link(word: u32, distance: i32) -> Option<u32> {
        let is_unconditional = word & 0x7C00_0000 == 0x1400_0000;
        let (bits, at) = if is_unconditional { (26, 0) } else { (19, 5) };
        let words = distance / 4;
        let fits = matches!(words >> (bits - 1), -1 | 0);
        fits.then(|| word | (words as u32 & ((1 << bits) - 1)) << at)
    }
}
