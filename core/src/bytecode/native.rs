//! The native section: machine code that was compiled ahead of time, and the tables that lead in
//! and out of it. The verifier does not read it.
//!
//! ```text
//! | NativeHeader | NativeEntry.. | NativeExit.. | ExactSlots.., if validated | padding | code |
//! ```

use super::effect::Effect;
use super::format::{Record, records, take};
use super::opcode::Op;

/// The alignment that the code needs, and so the image.
pub const NATIVE_ALIGNMENT: usize = 16;

/// Raise this with any change to the section, or to what generated code knows of the VM.
const ABI_REVISION: u32 = 2;

/// Identifies the VM that native code was compiled for.
pub const RUNTIME_ID: u32 = hash_name(env!("CARGO_PKG_VERSION")) ^ ABI_REVISION;

/// FNV-1a.
pub const fn hash_name(name: &str) -> u32 {
    let (mut hash, mut bytes) = (0x811C_9DC5_u32, name.as_bytes());
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), rest);
    }
    hash
}

records! {
    /// The start of the section. Its first two fields are the same in every release.
    struct NativeHeader {
        /// The [`hash_name`] of the target triple.
        target_id: u32,
        /// [`RUNTIME_ID`].
        runtime_id: u32,
        /// The code may run only while the linear memory's buffer has this many bytes.
        min_memory_size: u32,
        /// The count of [`NativeEntry`] records.
        entry_count: u32,
        /// The count of [`NativeExit`] records.
        exit_count: u32,
        /// The words in the longest function if the code journals its stores, and otherwise 0.
        validated_len: u32,
        /// The offset of the code in the section.
        code_offset: u32,
    }

    /// Where the interpreter may enter the code. Records are in ascending order of position.
    struct NativeEntry {
        /// The start of a function, or the header of a loop.
        position: u32,
        /// The offset of the entry in the code, with the low bit set for Thumb.
        offset: u32,
        /// How deep calls may nest from here, within the native stack.
        max_calls: u32,
    }

    /// A side exit. Its number is its index.
    struct NativeExit {
        /// Where the interpreter resumes.
        position: u32,
        /// A [`Reason`].
        reason: u32,
    }

    /// The scalar slots that a side exit leaves as the interpreter would.
    struct ExactSlots {
        /// The slot of bit 0. It is wide because a record has no padding.
        first: i64,
        /// Bits 0 to 63.
        low: i64,
        /// Bits 64 to 127.
        high: i64,
    }

    /// How the calls from one function nest.
    ///
    /// Every call moves the scalar frame up by at least some stride. So the check that a callee's
    /// frame fits the stack also bounds the depth, once its limit is lowered to match. The bound
    /// errs on the early side, where the interpreter makes the call instead.
    struct Nesting {
        /// The deepest that they can, or `u32::MAX` if they are recursive.
        depth: u32,
        /// The least that the first call moves the frame by, plus the size of the smallest callee.
        first_stride: u32,
        /// The least that each later call moves the frame by.
        stride: u32,
    }
}

impl Nesting {
    /// How many slots above its own frame the function's callees may use, if they are to nest at
    /// most `calls` deep.
    #[inline]
    pub fn max_extent(self, calls: u32) -> usize {
        match calls {
            _ if self.depth <= calls && self.depth != u32::MAX => usize::MAX,
            0 => 0,
            _ => self.first_stride as usize + (calls as usize - 1) * self.stride as usize,
        }
    }
}

/// Why generated code has returned a frame to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The interpreter resumes.
    Resume {
        /// The units of prepaid fuel to restore.
        refund: u32,
    },
    /// The instruction will trap.
    Fault,
    /// The instruction has overflowed, and may have overwritten its operands.
    Overflow,
    /// A runtime call has failed, and has already set the machine's position and fuel.
    Runtime,
    /// The callee has taken an exit.
    Call,
}

impl Reason {
    /// The value of [`NativeExit::reason`].
    pub const fn encode(self) -> u32 {
        match self {
            Self::Fault => 0,
            Self::Overflow => 1,
            Self::Runtime => 2,
            Self::Call => 3,
            Self::Resume { refund } => 4 + refund,
        }
    }

    /// The inverse of [`encode`](Self::encode).
    #[inline]
    pub const fn decode(code: u32) -> Self {
        match code {
            0 => Self::Fault,
            1 => Self::Overflow,
            2 => Self::Runtime,
            3 => Self::Call,
            _ => Self::Resume { refund: code - 4 },
        }
    }
}

/// An operation that a target may have no instruction for, and that the VM then provides.
///
/// Each takes and returns bits. `Resize` and `FromInt` have the size of their result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the operation of the IR with that name")]
pub enum Intrinsic {
    Div,
    Rem,
    DivUnsigned,
    RemUnsigned,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatSqrt,
    FloatEq,
    FloatLt,
    FloatLe,
    FloatResize,
    IntToFloat,
    FloatToInt,
}

impl Intrinsic {
    /// How many there are.
    pub const COUNT: usize = Self::FloatToInt as usize + 1;

    /// The index of its pointer in the VM's table, which starts with the runtime's entry.
    pub const fn get_index(self, is_64_bit: bool) -> usize {
        1 + self as usize + if is_64_bit { Self::COUNT } else { 0 }
    }
}

/// Whether `op` may change the address or the size of the linear memory.
pub(crate) const fn may_move_memory(op: Op) -> bool {
    matches!(op, Op::MemoryGrow | Op::MemoryMap) || matches!(op.effect(), Effect::Invoke)
}
