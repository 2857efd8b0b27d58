//! Strings in the text section.
//!
//! A string follows its length, which has six bits in each byte, the most significant first. Every
//! byte but the last has [`CONTINUES`] set. They are all ASCII, so one UTF-8 check covers the section.

use core::ops::Range;

const DIGIT_BITS: u32 = 6;
const CONTINUES: u8 = 1 << DIGIT_BITS;
const MAX_DIGITS: u32 = 5;

/// The bytes that precede a string of `len` bytes.
pub fn encode_length(len: usize) -> impl ExactSizeIterator<Item = u8> {
    let digit_count = (len | 1).ilog2() / DIGIT_BITS + 1;
    (0..digit_count).rev().map(move |index| {
        let digit = (len >> (index * DIGIT_BITS)) as u8 % CONTINUES;
        if index == 0 { digit } else { digit | CONTINUES }
    })
}

/// The offsets of the string whose length is at offset `start`. `get_byte` reads the section.
#[inline(always)]
pub(crate) fn locate_string(
    start: usize,
    get_byte: impl Fn(usize) -> Option<u8>,
) -> Option<Range<usize>> {
    let (mut offset, mut len) = (start, 0);
    loop {
        let byte = get_byte(offset)?;
        (offset, len) = (offset + 1, len << DIGIT_BITS | usize::from(byte % CONTINUES));
        if byte & CONTINUES == 0 {
            return Some(offset..offset + len);
        }
        if offset - start == MAX_DIGITS as usize {
            return None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_round_trip_at_each_digit_boundary() {
        for (len, size) in [(0, 1), (63, 1), (64, 2), (4095, 2), (4096, 3), (1 << 28, 5)] {
            let mut prefix = [0; 5];
            encode_length(len).zip(&mut prefix).for_each(|(digit, byte)| *byte = digit);
            assert!(prefix.is_ascii());
            let range = locate_string(0, |offset| prefix.get(offset).copied());
            assert_eq!(range, Some(size..size + len));
        }
        assert_eq!(locate_string(0, |_| Some(CONTINUES)), None);
    }
}
