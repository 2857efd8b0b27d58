//! Routines that need Unicode tables.

use super::case_ignorable::is_case_ignorable;
use super::operands::{Operation, Outcome};
use crate::vm::stack::Field::{A, B};
use crate::vm::trap::TrapKind;

/// The fuel for looking up a character outside ASCII.
const LOOKUP_COST: usize = 32;

/// The most bytes that escaping makes of one: `\u{7f}`.
const MAX_ESCAPE_LEN: usize = 6;

/// Whether the first of `characters` that is not case-ignorable is cased.
fn starts_with_cased(mut characters: impl Iterator<Item = char>) -> bool {
    // Only a title-case letter has a lowercase form without being uppercase.
    characters.find(|&it| !is_case_ignorable(it)).is_some_and(|it| {
        it.is_lowercase() || it.is_uppercase() || it.to_lowercase().next() != Some(it)
    })
}

/// Calls `emit` with each character of `str::to_uppercase` or `str::to_lowercase`, which allocate.
fn map_case(text: &str, is_uppercase: bool, emit: &mut dyn FnMut(char)) {
    for (offset, character) in text.char_indices() {
        if is_uppercase {
            character.to_uppercase().for_each(&mut *emit);
        } else if character == 'Σ'
            && let Some((before, rest)) = text.split_at_checked(offset)
            && starts_with_cased(before.chars().rev())
            && !starts_with_cased(rest.chars().skip(1))
        {
            emit('ς');
        } else {
            character.to_lowercase().for_each(&mut *emit);
        }
    }
}

impl Operation<'_> {
    #[inline]
    pub(super) fn test_alphabetic(&mut self) -> Outcome {
        let character = char::from_u32(self.int(B) as u32).unwrap_or_default();
        self.fuel.charge(if character.is_ascii() { 0 } else { LOOKUP_COST });
        self.put(character.is_alphabetic().into())
    }

    #[inline(never)]
    pub(super) fn convert_case(&mut self, is_uppercase: bool) -> Outcome {
        let string = self.string(B)?;
        let text = string.as_str();
        self.require_fuel(text.len() / 2)?;
        if text.is_ascii() {
            let converted = self.new_str(text)?;
            self.fuel.charge(text.len() / 4);
            // SAFETY: the string is new, so nothing else reads its bytes, and they stay ASCII.
            let bytes =
                unsafe { core::slice::from_raw_parts_mut(converted.sequence().data(), text.len()) };
            if is_uppercase {
                bytes.make_ascii_uppercase()
            } else {
                bytes.make_ascii_lowercase()
            }
            return self.put_object(converted.object());
        }
        self.consume_fuel(text.len().saturating_mul(LOOKUP_COST))?;
        let mut size = 0usize;
        map_case(text, is_uppercase, &mut |it| size = size.saturating_add(it.len_utf8()));
        let converted = self.new_str_with_capacity(size)?;
        map_case(text, is_uppercase, &mut |it| _ = converted.append(it.encode_utf8(&mut [0; 4])));
        self.put_object(converted.object())
    }

    #[inline(never)]
    pub(super) fn text_quoted(&mut self) -> Outcome {
        let string = self.string(A)?;
        let text = string.as_str();
        let output_cost = text.len().saturating_mul(MAX_ESCAPE_LEN + 1);
        self.require_fuel(output_cost)?;
        let lookup_cost = if text.is_ascii() { 0 } else { text.len().saturating_mul(LOOKUP_COST) };
        self.require_fuel(output_cost.saturating_add(lookup_cost))?;
        self.fuel.charge(lookup_cost);
        self.append_formatted(format_args!("{text:?}"))
    }

    #[inline(never)]
    pub(super) fn text_quoted_char(&mut self) -> Outcome {
        let character = char::from_u32(self.int(A) as u32).ok_or(TrapKind::Range)?;
        self.fuel.charge(LOOKUP_COST);
        self.append_formatted(format_args!("{character:?}"))
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use std::{format, string::String};

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive, and covers only safe code")]
    fn lowercase_matches_std_beside_a_sigma() {
        // No other plane has cased or case-ignorable characters.
        for character in ('\0'..'\u{20000}').chain('\u{E0000}'..'\u{E1000}') {
            let text = format!("a{character}Σ {character}Σ aΣ{character}");
            let mut actual = String::new();
            map_case(&text, false, &mut |it| actual.push(it));
            assert_eq!(actual, text.to_lowercase(), "{character:?}");
        }
    }
}
