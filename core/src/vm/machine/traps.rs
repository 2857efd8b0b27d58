//! Describing a trap. The instruction at the cursor has had no effect, so its operands still hold
//! the values at fault, and no operation pays for recording them.

use super::state::Machine;
use crate::bytecode::{Op, Operand, OperandFormat};
use crate::vm::object::{Kind, SequenceRef, Str};
use crate::vm::stack::Cursor;
use crate::vm::stack::Field::{self, A, B, C};
use crate::vm::trap::{Trap, TrapKind};
use core::fmt::{self, Write};

/// The most bytes of a key or of a text that a message quotes.
const MAX_QUOTED_LEN: usize = 64;

impl Machine<'_> {
    /// Describes a trap at the cursor.
    #[cold]
    #[inline(never)]
    pub(crate) fn build_trap(&mut self, kind: TrapKind) -> Trap {
        self.remove_return_barrier();
        let mut trap = Trap::new(kind);
        trap.set_message(self.hosts.take_error());
        self.walk_frames().for_each(|index| trap.push_frame(self.module.image(), index));
        // With no fuel left, the instruction has not run.
        if self.stack.is_idle() || kind == TrapKind::OutOfFuel {
            return trap;
        }
        let cursor = self.stack.cursor();
        if cfg!(feature = "strings") && cursor.op() == Op::Panic {
            if let Ok(message) = Str::new(cursor.object(A)) {
                trap.append_message(message.as_str());
            }
        } else if cfg!(feature = "trap-values") {
            let position = self.module.index_of(cursor.instruction());
            let format = self.module.image().find_operand_format(position);
            let _ = describe_operands(cursor, kind, format, &mut MessageWriter(&mut trap));
        }
        trap
    }
}

struct MessageWriter<'t>(&'t mut Trap);

impl Write for MessageWriter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.append_message(text);
        Ok(())
    }
}

fn describe_operands(
    cursor: &Cursor,
    kind: TrapKind,
    format: Option<OperandFormat>,
    out: &mut MessageWriter<'_>,
) -> fmt::Result {
    use Op::*;
    let op = cursor.op();
    match (kind, op, op.operands()) {
        (TrapKind::Index, Slice, _) => {
            let [start, end] = cursor.pair(C);
            write!(out, "range {start}..{end}, length {}", get_length(cursor, B)?)
        }
        (TrapKind::Index, FindFrom, _) => describe_index(cursor, B, &[A], format, out),
        (TrapKind::Index, Swap | SwapPacked | MoveTail, _) => {
            describe_index(cursor, A, &[B, C], format, out)
        }
        (TrapKind::Index, _, [Operand::Ref, Operand::In, _]) => {
            describe_index(cursor, A, &[B], format, out)
        }
        (TrapKind::Index, _, [_, Operand::Ref, Operand::In]) => {
            describe_index(cursor, B, &[C], format, out)
        }
        (TrapKind::MissingKey, _, [_, _, Operand::In]) => {
            describe_key(cursor.scalar(C), format, out)
        }
        (TrapKind::MissingKey, _, [_, _, Operand::Ref]) => quote_text(cursor, C, out),
        (TrapKind::Parse, ParseInt | ParseFloat, _) => quote_text(cursor, B, out),
        (TrapKind::Range, AssertSigned | AssertUnsigned | TextPadBy, _) => {
            write!(out, "{}", cursor.scalar(A))
        }
        (TrapKind::Range, PushByte | Reserve | Truncate | TextFloatAs | TextF32As, _) => {
            write!(out, "{}", cursor.scalar(B))
        }
        (TrapKind::Range, SetByte | Pow | PowU64, _) => write!(out, "{}", cursor.scalar(C)),
        _ => Ok(()),
    }
}

fn get_length(cursor: &Cursor, object: Field) -> Result<usize, fmt::Error> {
    let sequence = SequenceRef::among(cursor.object(object), Kind::Str, Kind::Refs);
    sequence.map(SequenceRef::len).map_err(|_| fmt::Error)
}

/// Describes the one of `indexes` that is the furthest out of range.
fn describe_index(
    cursor: &Cursor,
    object: Field,
    indexes: &[Field],
    format: Option<OperandFormat>,
    out: &mut MessageWriter<'_>,
) -> fmt::Result {
    let length = get_length(cursor, object)?;
    let is_narrow = indexes.iter().any(|field| cursor.op().is_narrow(field.index()));
    let read = |&field| match cursor.scalar(field) {
        index if is_narrow => i64::from(index as i32),
        index => index,
    };
    match indexes.iter().map(read).max_by_key(|index| index.cast_unsigned()) {
        // These bits may also be a `u32`, or what `ToIndex` gives for an index that does not fit.
        Some(..0) if is_narrow && format != Some(OperandFormat::SignedIndex) => {
            write!(out, "index negative or over 31 bits, length {length}")
        }
        index => write!(out, "index {}, length {length}", index.unwrap_or_default()),
    }
}

fn describe_key(
    key: i64,
    format: Option<OperandFormat>,
    out: &mut MessageWriter<'_>,
) -> fmt::Result {
    match format {
        Some(OperandFormat::UnsignedKey) => write!(out, "{}", key.cast_unsigned()),
        Some(OperandFormat::VariantKey) => write!(out, "the variant with index {key}"),
        Some(OperandFormat::CharKey) if let Some(character) = char::from_u32(key as u32) => {
            out.write_char('\'')?;
            write_escaped(character, '\'', out)?;
            out.write_char('\'')
        }
        _ => write!(out, "{key}"),
    }
}

/// Only ASCII and control characters are escaped, which needs no Unicode tables.
fn write_escaped(character: char, quote: char, out: &mut MessageWriter<'_>) -> fmt::Result {
    match u8::try_from(character) {
        Ok(byte) if matches!(byte, ..b' ' | b'\\' | 0x7F..0xA0) || character == quote => {
            write!(out, "{}", byte.escape_ascii())
        }
        _ => out.write_char(character),
    }
}

/// Quotes the start of a string.
fn quote_text(cursor: &Cursor, field: Field, out: &mut MessageWriter<'_>) -> fmt::Result {
    let string = Str::new(cursor.object(field)).map_err(|_| fmt::Error)?;
    out.write_char('"')?;
    for (offset, character) in string.as_str().char_indices() {
        if offset >= MAX_QUOTED_LEN {
            return out.write_str("\"...");
        }
        write_escaped(character, '"', out)?;
    }
    out.write_char('"')
}
