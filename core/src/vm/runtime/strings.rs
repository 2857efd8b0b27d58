//! Routines on strings.

use super::compact;
use super::operands::{Operation, Outcome};
use super::search::{Searcher, find_once};
use crate::bytecode::{Op, utf8};
use crate::vm::object::{Array, Kind, Sequence, Slot, Str};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;

/// The most fuel for a piece of a split, apart from its bytes: its object and its slot, which
/// doubling copies up to four times.
const PIECE_COST: usize = (size_of::<Sequence>() + 4 * size_of::<Slot>()).div_ceil(8);

/// The parts of a text between the matches of a separator.
///
/// As in Rust, an empty separator matches before, between and after the characters.
struct Pieces<'s> {
    searcher: &'s Searcher<'s>,
    separator_len: usize,
    rest: Option<&'s str>,
    is_first: bool,
}

impl<'s> Pieces<'s> {
    #[inline(always)]
    fn new(searcher: &'s Searcher<'s>, text: &'s str, separator: &str) -> Self {
        Self { searcher, separator_len: separator.len(), rest: Some(text), is_first: true }
    }
}

impl<'s> Iterator for Pieces<'s> {
    type Item = &'s str;

    #[cfg_attr(not(compact), inline(always))]
    fn next(&mut self) -> Option<&'s str> {
        let rest = self.rest.take()?;
        let found = if self.separator_len == 0 && !core::mem::take(&mut self.is_first) {
            (1..=rest.len()).find(|&end| rest.is_char_boundary(end))
        } else {
            self.searcher.find(rest.as_bytes())
        };
        let Some(at) = found else { return Some(rest) };
        self.rest = rest.get(at + self.separator_len..);
        rest.get(..at)
    }
}

fn count_matches(searcher: &Searcher<'_>, text: &str, separator: &str) -> usize {
    Pieces::new(searcher, text, separator).count().saturating_sub(1)
}

impl Operation<'_> {
    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn concat_operands(&mut self) -> Outcome {
        let (left, right) = (self.string(B)?, self.string(C)?);
        let is_shared = !cfg!(compact) && left.as_str().is_empty();
        let joined = if is_shared { right } else { self.concat(left, right.as_str())? };
        self.put_object(joined.object())
    }

    #[cfg_attr(tail_calls, inline(always))]
    pub(super) fn compare_strs(&mut self, op: Op) -> Outcome {
        let strings = (self.string(B)?, self.string(C)?);
        let (left, right) = (strings.0.as_str().as_bytes(), strings.1.as_str().as_bytes());
        if op != Op::StrEq || !strings.0.is_cheap_to_compare(strings.1) {
            self.consume_fuel(left.len().min(right.len()) / 8)?;
        }
        self.put(match op {
            Op::StrEq => strings.0.equals(strings.1).into(),
            Op::StartsWith => left.starts_with(right).into(),
            Op::EndsWith => left.ends_with(right).into(),
            _ => left.cmp(right) as i64,
        })
    }

    #[inline(never)]
    pub(super) fn find(&mut self, start: usize) -> Outcome {
        let (text, pattern) = (self.string(B)?, self.string(C)?);
        let (text, pattern) = (text.as_str().as_bytes(), pattern.as_str().as_bytes());
        let text = text.get(start..).ok_or(TrapKind::Index)?;
        self.require_fuel(pattern.len() / 2)?;
        // An early match is cheap, so search only as far as the fuel goes.
        let max_cost = self.compute_affordable_cost();
        let window =
            text.get(..max_cost.saturating_mul(2).saturating_add(pattern.len())).unwrap_or(text);
        let found = find_once(window, pattern);
        let cost = (found.unwrap_or(text.len()) + pattern.len()) / 2;
        if found.is_none() && window.len() < text.len() {
            self.require_fuel(cost.min(max_cost.saturating_mul(2)))?;
        }
        self.consume_fuel(cost)?;
        self.put(found.map_or(-1, |at| (start + at) as i64))
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn find_from(&mut self) -> Outcome {
        if !cfg!(feature = "strings") {
            return Err(TrapKind::WrongKind);
        }
        let (text, start) = (self.string(B)?, usize::try_from(self.int(A)).unwrap_or(usize::MAX));
        if start < text.as_str().len() && !text.as_str().is_char_boundary(start) {
            return Err(TrapKind::Utf8);
        }
        self.find(start)
    }

    #[inline(never)]
    pub(super) fn split(&mut self) -> Outcome {
        let (text, separator) = (self.string(B)?, self.string(C)?);
        let (rest, separator) = (text.as_str(), separator.as_str());
        let scan_cost = (rest.len() + separator.len()) / 2;
        self.require_fuel(scan_cost)?;
        let searcher = Searcher::new(separator.as_bytes());
        if (rest.len() + 2).saturating_mul(PIECE_COST + 1) > self.compute_affordable_cost() {
            let piece_count = count_matches(&searcher, rest, separator) + 1;
            self.require_fuel(
                piece_count.saturating_mul(PIECE_COST).saturating_add(scan_cost + rest.len() / 8),
            )?;
        }
        self.fuel.charge(scan_cost);
        let pieces = self.new_ref_array((rest.len() / 4).clamp(1, 16))?;
        for piece in Pieces::new(&searcher, rest, separator) {
            self.push_str(pieces, piece)?;
        }
        self.put_object(pieces.object())
    }

    #[inline(never)]
    pub(super) fn replace(&mut self) -> Outcome {
        let strings = (self.string(A)?, self.string(B)?, self.string(C)?);
        let (text, from, to) = (strings.0.as_str(), strings.1.as_str(), strings.2.as_str());
        let scan_cost = (text.len() + from.len()) / 2;
        self.require_fuel(scan_cost)?;
        let searcher = Searcher::new(from.as_bytes());
        let match_count = count_matches(&searcher, text, from);
        let size = (text.len() - match_count * from.len())
            .saturating_add(match_count.saturating_mul(to.len()));
        let cost = scan_cost.saturating_add(match_count.saturating_mul(2));
        self.require_allocation(size, cost)?;
        self.fuel.charge(cost);
        let replaced = self.new_str_with_capacity(size)?;
        let mut separator = "";
        for piece in Pieces::new(&searcher, text, from) {
            replaced.append(core::mem::replace(&mut separator, to));
            replaced.append(piece);
        }
        self.put_object(replaced.object())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn join(&mut self) -> Outcome {
        let (pieces, separator) = (Array::refs(self.stack.cursor().object(B))?, self.string(C)?);
        let separator = separator.as_str();
        self.require_fuel(pieces.len())?;
        let mut size = separator.len().saturating_mul(pieces.len().saturating_sub(1));
        // SAFETY: its slot keeps the array live, and nothing here modifies it.
        let pieces = unsafe { pieces.as_slice() };
        for &piece in pieces {
            size = size.saturating_add(Str::new(piece)?.as_str().len());
        }
        self.require_allocation(size, pieces.len())?;
        self.fuel.charge(pieces.len());
        let joined = self.new_str_with_capacity(size)?;
        for (index, &piece) in pieces.iter().enumerate() {
            if index > 0 {
                joined.append(separator);
            }
            joined.append(Str::new(piece)?.as_str());
        }
        self.put_object(joined.object())
    }

    #[inline(never)]
    pub(super) fn trim(&mut self) -> Outcome {
        let string = self.string(B)?;
        let (text, max_cost) = (string.as_str(), self.compute_affordable_cost());
        // Scan no further than the fuel goes.
        if let Some(start) = text.len().checked_sub(max_cost.saturating_add(char::MAX_LEN_UTF8)) {
            let head = text.get(..text.floor_char_boundary(text.len() - start));
            let tail = text.get(text.floor_char_boundary(start)..);
            if [head, tail].into_iter().flatten().any(|end| compact::trim(end).is_empty()) {
                self.require_fuel(text.len().min(max_cost.saturating_mul(2)))?;
            }
        }
        let trimmed = compact::trim(text);
        let scan_cost = text.len() - trimmed.len();
        self.require_fuel(if scan_cost == 0 { 0 } else { scan_cost + trimmed.len() / 8 })?;
        self.fuel.charge(scan_cost);
        let result = if trimmed.len() == text.len() { string } else { self.new_str(trimmed)? };
        self.put_object(result.object())
    }

    /// Puts whether there is a `value`, or else the value itself.
    pub(super) fn put_parsed(&mut self, value: Option<i64>, is_predicate: bool) -> Outcome {
        self.put(if is_predicate {
            value.is_some().into()
        } else {
            let default = (self.stack.cursor().unsigned(C) != 0).then_some(0);
            value.or(default).ok_or(TrapKind::Parse)?
        })
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn parse_int(&mut self, is_predicate: bool) -> Outcome {
        let string = self.string(B)?;
        self.consume_fuel(string.as_str().len())?;
        self.put_parsed(compact::parse_int(string.as_str()), is_predicate)
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn decode_utf8(&mut self, is_predicate: bool) -> Outcome {
        let bytes = Array::bytes(self.stack.cursor().object(B))?;
        self.require_fuel(bytes.len() / 2 + if is_predicate { 0 } else { bytes.len() / 8 })?;
        self.fuel.charge(bytes.len() / 2);
        // SAFETY: its slot keeps the array live, and nothing here modifies it.
        let text = utf8::from_utf8(unsafe { bytes.as_slice() });
        if is_predicate {
            return self.put(text.is_some().into());
        }
        let string = self.new_str(text.ok_or(TrapKind::Utf8)?)?;
        self.put_object(string.object())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn encode_utf8(&mut self) -> Outcome {
        let text = Array::bytes(self.stack.cursor().object(B))?;
        self.require_fuel(text.len() / 8)?;
        // SAFETY: these are the bytes of an object that its slot keeps alive.
        let bytes = unsafe { self.copy_array(Kind::Bytes, text.as_ptr(), text.len()) }?;
        self.put_object(bytes)
    }
}
