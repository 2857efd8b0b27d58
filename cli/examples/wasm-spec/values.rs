//! The arguments, results and traps that a script names.

use hakmem_core::vm::TrapKind;
use hakmem_core::vm::dynamic::Value;
use wast::core::{NanPattern, WastArgCore, WastRetCore};
use wast::{WastArg, WastRet};

/// A WebAssembly value. A float is its bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    I32(i32),
    I64(i64),
    F32(u32),
    /// An `f64`, or a reference, where 0 is null and host reference `n` is `n + 1`.
    Bits64(u64),
}

impl Scalar {
    pub fn from_value(value: &Value<'_>) -> Option<Self> {
        (value.get().map(Self::I32))
            .or_else(|| value.get().map(Self::I64))
            .or_else(|| value.get().map(Self::F32))
            .or_else(|| value.get().map(Self::Bits64))
    }

    pub fn to_value(self) -> Value<'static> {
        match self {
            Self::I32(value) => value.into(),
            Self::I64(value) => value.into(),
            Self::F32(bits) => bits.into(),
            Self::Bits64(bits) => bits.into(),
        }
    }

    pub fn from_argument(argument: &WastArg<'_>) -> Option<Self> {
        let WastArg::Core(argument) = argument else { return None };
        Some(match *argument {
            WastArgCore::I32(value) => Self::I32(value),
            WastArgCore::I64(value) => Self::I64(value),
            WastArgCore::F32(value) => Self::F32(value.bits),
            WastArgCore::F64(value) => Self::Bits64(value.bits),
            WastArgCore::RefNull(_) => Self::Bits64(0),
            WastArgCore::RefExtern(number) => Self::Bits64(u64::from(number) + 1),
            _ => return None,
        })
    }

    pub fn matches(self, expected: &WastRet<'_>) -> bool {
        let WastRet::Core(expected) = expected else { return false };
        match (self, expected) {
            (Self::I32(value), WastRetCore::I32(expected)) => value == *expected,
            (Self::I64(value), WastRetCore::I64(expected)) => value == *expected,
            (Self::F32(bits), WastRetCore::F32(pattern)) => match pattern {
                NanPattern::Value(expected) => bits == expected.bits,
                NanPattern::CanonicalNan => bits << 1 == 0x7FC0_0000 << 1,
                NanPattern::ArithmeticNan => !bits & 0x7FC0_0000 == 0,
            },
            (Self::Bits64(bits), WastRetCore::F64(pattern)) => match pattern {
                NanPattern::Value(expected) => bits == expected.bits,
                NanPattern::CanonicalNan => bits << 1 == 0x7FF8 << 49,
                NanPattern::ArithmeticNan => !bits & 0x7FF8 << 48 == 0,
            },
            (Self::Bits64(bits), WastRetCore::RefNull(_)) => bits == 0,
            (Self::Bits64(bits), WastRetCore::RefFunc(None)) => bits != 0,
            (Self::Bits64(bits), &WastRetCore::RefExtern(Some(number))) => {
                bits == u64::from(number) + 1
            }
            _ => false,
        }
    }
}

/// The kind of the trap that the specification describes with `message`.
pub fn find_trap_kind(message: &str) -> Option<TrapKind> {
    const KINDS: [(&str, TrapKind); 10] = [
        ("unreachable", TrapKind::Unreachable),
        ("out of bounds memory access", TrapKind::MemoryAccess),
        ("out of bounds table access", TrapKind::Index),
        ("undefined element", TrapKind::Index),
        ("uninitialized element", TrapKind::IndirectCall),
        ("indirect call type mismatch", TrapKind::IndirectCall),
        ("integer divide by zero", TrapKind::DivisionByZero),
        ("integer overflow", TrapKind::Overflow),
        ("invalid conversion to integer", TrapKind::Overflow),
        ("call stack exhausted", TrapKind::CallDepth),
    ];
    KINDS.iter().find(|(prefix, _)| message.starts_with(prefix)).map(|&(_, kind)| kind)
}
