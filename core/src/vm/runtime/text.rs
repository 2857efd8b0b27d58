//! Routines that format text into the text buffer.

use super::integers::divide;
use super::operands::{Operation, Outcome};
use crate::bytecode::{Align, MAX_FORMAT_WIDTH, Radix};
use crate::vm::object::MAX_LEN;
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;
use core::fmt::{self, Write};
use core::num::NonZeroU64;

/// A larger buffer is freed after use, so that it does not count against the memory budget.
const MAX_RETAINED_SIZE: usize = 256;

/// A width or a precision that a script has computed.
pub(super) fn check_format_width(value: i64) -> Result<usize, TrapKind> {
    let is_valid = (0..=MAX_FORMAT_WIDTH.into()).contains(&value);
    if is_valid { Ok(value as usize) } else { Err(TrapKind::Range) }
}

/// Appends to the last piece, until that fails for lack of memory.
pub(super) struct PieceWriter<'m, 'a> {
    operation: &'m mut Operation<'a>,
    outcome: Outcome,
}

impl PieceWriter<'_, '_> {
    pub(super) fn append(&mut self, text: &str) {
        self.outcome = self.outcome.and_then(|()| self.operation.push_text(text));
    }
}

impl Write for PieceWriter<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.append(text);
        self.outcome.or(Err(fmt::Error))
    }
}

impl Operation<'_> {
    /// Appends what `write` writes as one piece. Its fuel depends only on its length.
    #[inline(always)]
    pub(super) fn append_written(
        &mut self,
        write: impl FnOnce(&mut PieceWriter<'_, '_>),
    ) -> Outcome {
        self.text.begin_piece();
        let mut writer = PieceWriter { operation: self, outcome: Ok(()) };
        write(&mut writer);
        let (outcome, len) = (writer.outcome, self.text.last_piece().len());
        self.fuel.charge(len + len / 8);
        outcome.inspect_err(|_| self.text.discard_piece())
    }

    pub(super) fn append_formatted(&mut self, arguments: fmt::Arguments<'_>) -> Outcome {
        // The writer keeps the cause of an error.
        self.append_written(|writer| _ = writer.write_fmt(arguments))
    }

    #[cold]
    fn grow_text(&mut self, len: usize) -> Outcome {
        if len > MAX_LEN {
            return Err(TrapKind::OutOfMemory);
        }
        let block = self.text.block();
        let size = len.max(2 * block.size()).max(32);
        // SAFETY: the block is this machine's, and is replaced by its larger reallocation.
        unsafe {
            let block = self.resize(block, size)?;
            self.text.set_block(block);
        }
        Ok(())
    }

    #[inline]
    fn reserve_text(&mut self, additional: usize) -> Outcome {
        let len = self.text.len().saturating_add(additional);
        if len > self.text.block().size() { self.grow_text(len) } else { Ok(()) }
    }

    /// Appends to the last piece. `text` must survive a collection.
    #[inline(always)]
    fn push_text(&mut self, text: &str) -> Outcome {
        self.reserve_text(text.len())?;
        // SAFETY: the buffer has room, and is borrowed mutably, so `text` is not in it.
        unsafe { self.text.append_unchecked(text) };
        Ok(())
    }

    /// As [`push_text`](Self::push_text), and charges for the copy.
    #[inline]
    fn append_text(&mut self, text: &str) -> Outcome {
        self.push_text(text)?;
        self.fuel.charge_bytes(text.len());
        Ok(())
    }

    #[inline]
    fn append_piece(&mut self, text: &str) -> Outcome {
        self.require_fuel(text.len() / 8)?;
        self.text.begin_piece();
        self.append_text(text)
    }

    #[inline]
    pub(super) fn text_literal(&mut self) -> Outcome {
        // SAFETY: the verifier checked the index.
        self.append_piece(unsafe { self.module.literal(self.stack.cursor().wide()) })
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn text_str(&mut self) -> Outcome {
        self.append_piece(self.string(A)?.as_str())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn text_bool(&mut self) -> Outcome {
        self.append_piece(if self.int(A) == 0 { "false" } else { "true" })
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn text_char(&mut self) -> Outcome {
        let character = char::from_u32(self.int(A) as u32).ok_or(TrapKind::Range)?;
        self.append_piece(character.encode_utf8(&mut [0; 4]))
    }

    #[inline(never)]
    pub(super) fn text_int(&mut self, is_signed: bool) -> Outcome {
        let (value, radix) = (self.int(A), self.stack.cursor().unsigned(B));
        let is = |expected: Radix| radix == expected as usize;
        let bits = if is(Radix::Binary) {
            1
        } else if is(Radix::Octal) {
            3
        } else {
            4
        };
        let letters = if is(Radix::UpperHex) { b'A' } else { b'a' };
        let is_negative = is_signed && is(Radix::Decimal) && value < 0;
        let mut rest = if is_negative { value.unsigned_abs() } else { value as u64 };

        // Filled with the sign, so that taking one more byte adds it.
        let mut buffer = [b'-'; 64];
        let mut start = buffer.len();
        for byte in buffer.iter_mut().rev() {
            let digit;
            (digit, rest) = match is(Radix::Decimal) {
                true => {
                    let (quotient, remainder) =
                        divide(rest, const { NonZeroU64::new(10).unwrap() });
                    (remainder as u8, quotient)
                }
                false => (rest as u8 & ((1 << bits) - 1), rest >> bits),
            };
            *byte = if digit < 10 { b'0' + digit } else { letters + digit - 10 };
            start -= 1;
            if rest == 0 {
                break;
            }
        }
        start -= usize::from(is_negative);
        // SAFETY: the buffer is all ASCII.
        self.append_piece(unsafe {
            core::str::from_utf8_unchecked(buffer.get(start..).unwrap_or_default())
        })
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn text_pad_by(&mut self) -> Outcome {
        match self.int(A) {
            _ if !cfg!(feature = "strings") => Err(TrapKind::WrongKind),
            width => self.text_pad(check_format_width(width)?),
        }
    }

    #[inline(never)]
    pub(super) fn text_pad(&mut self, width: usize) -> Outcome {
        let cursor = *self.stack.cursor();
        let is = |expected: Align| cursor.unsigned(C) == expected as usize;
        let mut encoded = [0; 4];
        let fill =
            char::from_u32(cursor.unsigned(B) as u32).unwrap_or(' ').encode_utf8(&mut encoded);

        let scan_cost = self.text.last_piece().len() / 2;
        self.require_fuel(scan_cost + width)?;
        let (piece, end) = (self.text.last_piece(), self.text.len());
        let mut start = end - piece.len();
        let characters = piece.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        let missing = width.saturating_sub(characters);
        start += usize::from(is(Align::AfterSign) && piece.first() == Some(&b'-'));
        let before = if is(Align::Left) {
            0
        } else if is(Align::Center) {
            missing / 2
        } else {
            missing
        };

        // Reserve first, so that running out of memory leaves the text unchanged.
        self.reserve_text(missing * fill.len())?;
        // Pad at the end, then move the piece past the part that belongs before it.
        for _ in 0..missing {
            self.append_text(fill)?;
        }
        self.fuel.charge(scan_cost + missing);
        // SAFETY: `start` is the piece's, or follows its sign, and `missing >= before`.
        unsafe { self.text.move_padding(start, end - start, fill, before) };
        Ok(())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn text_end(&mut self, appending: bool) -> Outcome {
        // SAFETY: neither creating a string nor collecting touches the text buffer.
        let text = unsafe { &*core::ptr::from_ref(self.text.as_str()) };
        self.require_fuel(text.len() / 8)?;
        let string =
            if appending { self.concat(self.string(B)?, text) } else { self.new_str(text) }?;
        self.text.clear();
        if self.text.block().size() > MAX_RETAINED_SIZE {
            self.discard_text();
        }
        self.put_object(string.object())
    }
}
