//! The errors of machine code generation.

use super::fallible::NoMemory;

/// Why a region cannot be assembled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The global allocator failed.
    NoMemory,
    /// A branch target is out of range.
    CodeTooLong,
    /// A routine needs more spill slots than a frame may have.
    TooManySpills,
    /// The instruction set does not support the target's pointer width.
    PointerWidth,
}

impl Error {
    /// The text for a JIT report.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::NoMemory => NoMemory::REASON,
            Self::CodeTooLong => "the code is too long",
            Self::TooManySpills => "too many values are live at once",
            Self::PointerWidth => "the instruction set requires 64-bit pointers",
        }
    }
}

impl From<NoMemory> for Error {
    fn from(_: NoMemory) -> Self {
        Self::NoMemory
    }
}
