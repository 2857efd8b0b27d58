//! Library functions again, for builds that count their flash: at most a third of the size, and
//! slower on long inputs. Other builds use those of `core`.

use super::integers::apply_sign;
use crate::bytecode::utf8::decode_char;

/// As `str::trim`.
#[inline]
pub(crate) fn trim(text: &str) -> &str {
    if cfg!(compact) { trim_by_scanning(text) } else { text.trim() }
}

/// As `str::parse`.
#[inline]
pub(crate) fn parse_int(text: &str) -> Option<i64> {
    if cfg!(compact) { parse_digits(text.as_bytes()) } else { text.parse().ok() }
}

fn is_space(value: u32) -> bool {
    const LONE: [u16; 9] = [0x20, 0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000];
    matches!(value, 0x9..=0xD | 0x2000..=0x200A) || LONE.iter().any(|&it| value == it.into())
}

/// Takes time only for what it removes, since that is all that a script pays for.
fn trim_by_scanning(text: &str) -> &str {
    let bytes = text.as_bytes();
    let space_at = |at| decode_char(bytes.get(at..)?).filter(|it| is_space(it.0)).map(|it| it.1);
    let (mut start, mut end) = (0, bytes.len());
    while let Some(after) = space_at(start) {
        start = bytes.len() - after.len();
    }
    // Nothing decodes from the middle of a character.
    let mut at = end;
    while at > start {
        at -= 1;
        if space_at(at).is_some() {
            end = at;
        } else if text.is_char_boundary(at) {
            break;
        }
    }
    text.get(start..end).unwrap_or_default()
}

fn parse_digits(text: &[u8]) -> Option<i64> {
    let (negative, digits) = match text {
        [sign @ (b'-' | b'+'), digits @ ..] if !digits.is_empty() => (*sign == b'-', digits),
        [] => return None,
        digits => (false, digits),
    };
    let mut magnitude = 0u64;
    for digit in digits.iter().map(|digit| digit.wrapping_sub(b'0')) {
        // Beyond this it is too big already, and below it the next step cannot overflow.
        (digit < 10 && magnitude < 1 << 60).then_some(())?;
        magnitude = magnitude * 10 + u64::from(digit);
    }
    apply_sign(magnitude, negative)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive, and covers only safe code")]
    fn every_character_decodes_and_is_a_space_as_in_core() {
        for character in '\0'..=char::MAX {
            let mut buffer = [0; 4];
            let encoded = character.encode_utf8(&mut buffer).as_bytes();
            assert_eq!(decode_char(encoded), Some((character.into(), &[][..])));
            assert_eq!(is_space(character.into()), character.is_whitespace(), "{character:?}");
        }
    }

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive, and covers only safe code")]
    fn malformed_characters_are_refused_as_in_core() {
        let edges = [0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0];
        for (lead, rest) in (0..=255).flat_map(|lead| (0..512).map(move |rest| (lead, rest))) {
            let bytes = [lead, edges[rest % 8], edges[rest / 8 % 8], edges[rest / 64]];
            for bytes in (1..=4).map(|len| &bytes[..len]) {
                let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                let expected = valid.chars().next().map(u32::from);
                assert_eq!(decode_char(bytes).map(|it| it.0), expected, "{bytes:x?}");
            }
        }
    }

    #[test]
    fn trimming_and_parsing_agree_with_core() {
        for text in ["", " ", "a", "\u{3000}é \t", "\n a b", "a\u{85}", "à \u{2028} ", " 😀"] {
            assert_eq!(trim_by_scanning(text), text.trim());
        }
        let numbers = "|+|-|+-1|-0|+7|1 |1_0|٣|:|/|0000000000000000000000012|9223372036854775807|\
            9223372036854775808|-9223372036854775808|-9223372036854775809|11529215046068469759|\
            18446744073709551617";
        for text in numbers.split('|') {
            assert_eq!(parse_digits(text.as_bytes()), text.parse().ok(), "{text}");
        }
    }
}
