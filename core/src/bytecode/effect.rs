//! The columns of the opcode table that describe an operation's behaviour.

/// How an instruction takes part in control flow and in metering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Takes constant time, never allocates, and falls through or traps.
    Plain,
    /// Jumps to its target or falls through.
    Branch,
    /// Runs a script function, then falls through.
    Call,
    /// Never falls through.
    Final,
    /// Calls the runtime, which may allocate, collect and consume fuel. Fuel is tested after it.
    Runtime,
}

/// An upper bound on what an operation does besides reading and writing its operand slots.
///
/// Running out of fuel or memory is not an effect: [`Class`] says where that can happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result depends only on the operands, and the operation never traps.
    Pure,
    /// The result depends only on the operands, but the operation must be assumed to trap.
    Checked,
    /// Reads the location, and may trap.
    Read(Location),
    /// Reads and writes the location, and may trap.
    Write(Location),
    /// Returns a new object, may read its operands' objects, and may trap.
    Allocate,
    /// May transfer control within the function.
    Jump,
    /// Runs a script function or a host function, which may have any effect.
    Invoke,
    /// Returns from a function other than the top level.
    Return,
    /// Ends the top level.
    Halt,
}

/// The state that an [`Effect`] accesses. An object is the one in the first `Ref` operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// A scalar global, which may alias a slot of the top level.
    Global,
    /// A reference global, which may alias a slot of the top level.
    RefGlobal,
    /// The counts of defined globals.
    DefinedGlobals,
    /// The length of a string, an array or a map.
    Length,
    /// Elements of an array of scalars.
    Scalars,
    /// An element of an array of references.
    Refs,
    /// This many adjacent bytes of `bytes`, or of a string when read.
    Bytes(u8),
    /// An element of an array whose elements have this size: 2 or 4 bytes.
    Packed(u8),
    /// A scalar field of a struct.
    Field,
    /// A reference field of a struct.
    RefField,
    /// Any part of the object, its length and storage included. Every operand's object may be read.
    Object,
    /// The bytes or the size of the linear memory.
    Memory,
    /// The text buffer. Every operand's object may be read.
    Text,
}

/// How an operation interprets the scalars that it reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarType {
    /// The inputs are integers or booleans, if there are any, and the result is not an `f64`.
    Int,
    /// The operation copies a value's bits, so the value may have any scalar type.
    Any,
    /// The inputs are `f64`s. The result is an `f64` or a boolean.
    Float,
    /// The result is an `f64`, and the input is not.
    FromInt,
    /// The input is an `f64`, and the result is not.
    ToInt,
    /// The inputs are `f32`s, and the result is not an `f64`.
    F32,
}

/// What determines the lengths of an instruction's `Window` and `RefWindow` operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowKind {
    /// The parameters of script function `c`.
    Function,
    /// The parameters of a script function that is chosen at run time.
    Indirect,
    /// The parameters and the result of import `c`.
    Import,
    /// The fields of struct shape `c`.
    Struct,
}
