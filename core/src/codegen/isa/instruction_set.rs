//! The interface between the code generator and an architecture.

use crate::codegen::ir::{Binary, Checked, Comparison, MAX_PARAMETERS, Size, Unary, Width};
use crate::codegen::isa::buffer::{Buffer, Label};
use core::ops::DerefMut;

/// A general register by its number, or a floating-point one by its number plus 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub(crate) u8);

impl Register {
    pub(crate) const fn float(number: u8) -> Self {
        Self(32 + number)
    }

    /// The registers whose numbers are `first` plus each of `numbers`.
    pub(crate) const fn all<const N: usize>(first: Self, numbers: [u8; N]) -> [Self; N] {
        let mut all = [first; N];
        let mut index = 0;
        while index < N {
            all[index].0 += numbers[index];
            index += 1;
        }
        all
    }

    pub(crate) const fn is_float(self) -> bool {
        self.0 >= 32
    }

    /// Its number among those of its class.
    pub(crate) const fn number(self) -> u8 {
        self.0 % 32
    }

    /// The address `offset` bytes above the one in this register.
    pub(crate) const fn at(self, offset: i32) -> Address {
        Address { base: self, index: None, offset }
    }
}

/// The location of a 64-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Register(Register),
    /// At an offset from the stack pointer or the context.
    Memory(Register, i32),
    Constant(i64),
}

impl From<Register> for Value {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

/// `base + index * scale + offset`. The scale is 1 or the width of the access.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub(crate) base: Register,
    pub(crate) index: Option<(Register, u8)>,
    pub(crate) offset: i32,
}

/// Holds when `comparison(left, right)` equals `expected`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub(crate) comparison: Comparison,
    pub(crate) size: Size,
    pub(crate) left: Value,
    pub(crate) right: Value,
    pub(crate) expected: bool,
}

/// A routine's part of the native stack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// How many bytes it uses, from the stack pointer up. Nothing is kept below that pointer.
    pub(crate) locals: u32,
    pub(crate) makes_calls: bool,
}

/// One architecture's registers, and its code for each kind of step.
///
/// The methods mean what the [`Step`](crate::codegen::ir::Step)s of the same names do, and a result
/// may go to a register that holds an operand. Any method may clobber the scratch registers, except
/// that `copy`, `load`, and a `binary` addition, subtraction or shift by a constant leave them
/// alone when no constant needs more than 32 bits. A constant operand of a 32-bit operation is
/// sign-extended.
pub(crate) trait InstructionSet: From<Buffer> + DerefMut<Target = Buffer> {
    const CONTEXT: Register;
    const SCALARS: Register;
    const REFS: Register;
    const FUEL: Register;
    const STACK: Register;
    /// No variable lives in these. A routine returns its result in the first.
    const SCRATCH: [Register; 2];
    const FLOAT_SCRATCH: Register;
    /// The registers for integer variables, best first. The first few carry a call's arguments.
    const GENERAL: &[Register];
    /// The registers for float variables.
    const FLOAT: &[Register];
    /// Those of the above that a call to the runtime preserves. A routine preserves none.
    const PRESERVED: &[Register];
    const ARGUMENTS: &[Register] = Self::GENERAL.split_at(MAX_PARAMETERS).0;
    /// A byte of which any run is an instruction that faults.
    const TRAP: u8;

    fn copy(&mut self, to: Register, from: Value);
    fn load(&mut self, to: Register, from: Address, width: Width);
    /// The address may use the first scratch register; only the second may be clobbered.
    fn store(&mut self, to: Address, from: Value, width: Width);
    fn unary(&mut self, op: Unary, size: Size, to: Register, from: Value);
    fn sized_binary(&mut self, op: Binary, size: Size, to: Register, left: Value, right: Value);
    /// On overflow, `to` holds the wrapped result if it held `left`.
    fn checked(
        &mut self,
        op: Checked,
        size: Size,
        to: Register,
        left: Value,
        right: Value,
        overflow: Label,
    );
    /// Puts the high half of the signed product in the second scratch register.
    fn multiply_high(&mut self, left: Value, right: i64);
    fn test(&mut self, to: Register, test: Test);
    /// If the processor speculates past a failed check, `to` is 0.
    fn check_bounds(&mut self, size: Size, to: Register, index: Value, len: Value, outside: Label);

    fn branch(&mut self, test: Test, to: Label);
    /// Goes to `to` if the journal pointer, at `offset` in the context, is not null.
    fn branch_if_journaled(&mut self, offset: i32, to: Label);
    fn jump(&mut self, to: Label);
    /// Takes `cost` from the fuel, and goes to `to` if whether it is negative equals `if_exhausted`.
    fn consume_fuel(&mut self, cost: u32, if_exhausted: bool, to: Label);
    /// Pads the code to the preferred alignment of a branch target.
    fn align(&mut self);

    /// The bytes of stack that a call takes, with its return address.
    fn stack_size(frame: Frame) -> u32;
    fn open_frame(&mut self, frame: Frame);
    /// Closes the frame, and returns.
    fn leave(&mut self, frame: Frame);
    fn call(&mut self, routine: Label);
    fn call_runtime(&mut self, address: u64, position: u32);
    /// Puts the result in the first scratch register.
    fn call_helper(&mut self, address: u64, arguments: [Value; 2]);
    /// Emits an entry point in the C calling convention that calls `routine`.
    fn entry(&mut self, routine: Label);

    /// A 64-bit operation.
    fn binary(&mut self, op: Binary, to: Register, left: Value, right: Value) {
        self.sized_binary(op, Size::Bits64, to, left, right);
    }

    /// A register of `spare`'s class that holds `value`.
    fn register_of(&mut self, value: Value, spare: Register) -> Register {
        match value {
            Value::Register(register) if register.is_float() == spare.is_float() => register,
            _ => {
                self.copy(spare, value);
                spare
            }
        }
    }

    /// Completes the four bytes `word`, which start `distance` bytes before their label.
    fn link(word: u32, distance: i32) -> Option<u32>;
}

/// Defines an assembler type: a [`Buffer`] to which one architecture adds its encoding methods.
macro_rules! define_assembler {
    ($name:ident) => {
        pub(crate) struct $name(Buffer);

        impl From<Buffer> for $name {
            fn from(buffer: Buffer) -> Self {
                Self(buffer)
            }
        }

        impl core::ops::Deref for $name {
            type Target = Buffer;

            fn deref(&self) -> &Buffer {
                &self.0
            }
        }

        impl core::ops::DerefMut for $name {
            fn deref_mut(&mut self) -> &mut Buffer {
                &mut self.0
            }
        }
    };
}

pub(super) use define_assembler;
