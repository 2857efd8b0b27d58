//! Stable numbers for the kinds of trap.

use hakmem_core::vm::TrapKind;

/// What a script did wrong: see "Traps" in docs/reference/language.md. A kind keeps its number in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[allow(missing_docs, reason = "each is named after its `TrapKind`")]
pub enum crowny_trap_kind {
    CROWNY_TRAP_OTHER = 0,
    CROWNY_TRAP_OVERFLOW = 1,
    CROWNY_TRAP_DIVISION_BY_ZERO = 2,
    CROWNY_TRAP_SHIFT_COUNT = 3,
    CROWNY_TRAP_INDEX = 4,
    CROWNY_TRAP_RANGE = 5,
    CROWNY_TRAP_MISSING_KEY = 6,
    CROWNY_TRAP_ASSERTION = 7,
    CROWNY_TRAP_NONE = 8,
    CROWNY_TRAP_EMPTY = 9,
    CROWNY_TRAP_PARSE = 10,
    CROWNY_TRAP_UTF8 = 11,
    CROWNY_TRAP_UNDEFINED_GLOBAL = 12,
    CROWNY_TRAP_CALL_DEPTH = 13,
    CROWNY_TRAP_OUT_OF_MEMORY = 14,
    CROWNY_TRAP_STALE_BUFFER = 15,
    CROWNY_TRAP_LENT_BUFFER = 16,
    CROWNY_TRAP_ALIASED = 17,
    CROWNY_TRAP_HOST = 18,
    CROWNY_TRAP_WRONG_KIND = 19,
    CROWNY_TRAP_OUT_OF_FUEL = 20,
    CROWNY_TRAP_READ_ONLY = 21,
    CROWNY_TRAP_INDIRECT_CALL = 22,
    CROWNY_TRAP_PANIC = 23,
    CROWNY_TRAP_MAP_MODIFIED = 24,
}

impl From<TrapKind> for crowny_trap_kind {
    fn from(kind: TrapKind) -> Self {
        match kind {
            TrapKind::Overflow => Self::CROWNY_TRAP_OVERFLOW,
            TrapKind::DivisionByZero => Self::CROWNY_TRAP_DIVISION_BY_ZERO,
            TrapKind::ShiftCount => Self::CROWNY_TRAP_SHIFT_COUNT,
            TrapKind::Index => Self::CROWNY_TRAP_INDEX,
            TrapKind::Range => Self::CROWNY_TRAP_RANGE,
            TrapKind::MissingKey => Self::CROWNY_TRAP_MISSING_KEY,
            TrapKind::Assertion => Self::CROWNY_TRAP_ASSERTION,
            TrapKind::None => Self::CROWNY_TRAP_NONE,
            TrapKind::Empty => Self::CROWNY_TRAP_EMPTY,
            TrapKind::Parse => Self::CROWNY_TRAP_PARSE,
            TrapKind::Utf8 => Self::CROWNY_TRAP_UTF8,
            TrapKind::UndefinedGlobal => Self::CROWNY_TRAP_UNDEFINED_GLOBAL,
            TrapKind::CallDepth => Self::CROWNY_TRAP_CALL_DEPTH,
            TrapKind::OutOfMemory => Self::CROWNY_TRAP_OUT_OF_MEMORY,
            TrapKind::StaleBuffer => Self::CROWNY_TRAP_STALE_BUFFER,
            TrapKind::LentBuffer => Self::CROWNY_TRAP_LENT_BUFFER,
            TrapKind::Aliased => Self::CROWNY_TRAP_ALIASED,
            TrapKind::Host => Self::CROWNY_TRAP_HOST,
            TrapKind::WrongKind => Self::CROWNY_TRAP_WRONG_KIND,
            TrapKind::OutOfFuel => Self::CROWNY_TRAP_OUT_OF_FUEL,
            TrapKind::ReadOnly => Self::CROWNY_TRAP_READ_ONLY,
            TrapKind::IndirectCall => Self::CROWNY_TRAP_INDIRECT_CALL,
            TrapKind::Panic => Self::CROWNY_TRAP_PANIC,
            TrapKind::MapModified => Self::CROWNY_TRAP_MAP_MODIFIED,
            _ => Self::CROWNY_TRAP_OTHER,
        }
    }
}
