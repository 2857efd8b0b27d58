//! The image format, its reader and its verifier. The format is stable; this module's items are for
//! this project's compiler and tools, and may change in any release.
//!
//! `docs/reference/image.md` describes the format as a whole; [`Op`] lists the instructions.

mod checksum;
mod debug_info;
mod effect;
mod error;
mod features;
mod format;
mod instruction;
mod loading;
#[cfg(any(feature = "jit", feature = "aot"))]
mod native;
mod opcode;
mod operand;
#[cfg(feature = "alloc")]
mod owned;
mod reader;
pub(crate) mod reciprocal;
mod signature;
pub(crate) mod text;
mod types;
pub(crate) mod utf8;
mod verifier;
#[cfg(feature = "migrate")]
mod version_1;

pub use checksum::checksum;
pub use debug_info::{LIBRARY_PREFIX, OUTPUT_IMPORT, OperandFormat, STOP_POINT_IMPORT};
pub use effect::{Class, Effect, Location, ScalarType, WindowKind};
pub use error::ImageError;
pub use format::{
    ArrayRecord, FormatRecord, Function, Global, HEADER_SIZE, Header, Inlined, Line, MAGIC,
    MAX_IMAGE_SIZE, MAX_SLOTS, Record, Section, TextOffset, VERSION, seal, top_level_globals,
};
pub use instruction::{
    Align, ArrayKind, Instruction, Radix, SHORTEST, SortOrder, USUAL_NAN, WORD_SIZE, Word,
};
#[cfg(any(feature = "jit", feature = "aot"))]
pub(crate) use native::may_move_memory;
#[cfg(any(feature = "jit", feature = "aot"))]
pub use native::{
    ExactSlots, Intrinsic, NATIVE_ALIGNMENT, NativeEntry, NativeExit, NativeHeader, Nesting,
    RUNTIME_ID, Reason, hash_name,
};
pub(crate) use opcode::for_each_op;
pub use opcode::{BIAS, Feature, Op, Prefix, WIDE_BIAS};
pub use opcode::{MAX_FORMAT_WIDTH, MathFunction, Notation, PanicKind};
pub use operand::Operand;
#[cfg(feature = "alloc")]
pub use owned::OwnedImage;
pub use reader::{ConstantArray, Image};
pub use signature::{MAX_IMPORT_PARAMETERS, MAX_IMPORT_SIGNATURE, Symbol, Type};
pub use text::encode_length;
pub use types::{TypeKind, TypeRecord, encode_type_index};
pub use utf8::from_utf8;
#[cfg(feature = "migrate")]
pub use version_1::Upgrade;
