//! Substring search in linear time and constant space: Crochemore and Perrin's two-way method.
//!
//! `str::find` and `memchr` use it too, but cost kilobytes of flash. This one is for bare metal.

/// A pattern, split where a mismatch on either side allows the longest safe shift.
pub(super) struct Searcher<'a> {
    pattern: &'a [u8],
    /// Where its left part ends and its right part, which is compared first, begins.
    split: usize,
    /// How far to shift when the right part matches and the left does not.
    shift: usize,
    /// How much of the pattern is then known to match already.
    overlap: usize,
}

/// The start of the last suffix of `pattern` in dictionary order, or its reverse, and its period.
fn maximal_suffix(pattern: &[u8], reversed: bool) -> (usize, usize) {
    let (mut start, mut rival, mut offset, mut period) = (0, 1, 0, 1);
    while let (Some(best), Some(other)) = (pattern.get(start + offset), pattern.get(rival + offset))
    {
        if best == other {
            offset += 1;
            if offset == period {
                (rival, offset) = (rival + period, 0);
            }
        } else if (other < best) != reversed {
            (rival, offset) = (rival + offset + 1, 0);
            period = rival - start;
        } else {
            (start, rival, offset, period) = (rival, rival + 1, 0, 1);
        }
    }
    (start, period)
}

/// How many bytes agree, from `from` on.
fn agreeing(a: &[u8], b: &[u8], from: usize) -> usize {
    let mut at = from;
    while a.get(at).is_some_and(|byte| Some(byte) == b.get(at)) {
        at += 1;
    }
    at
}

/// The index of the first `byte` in `text`. Builds for speed test a word at a time.
#[inline]
pub(super) fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    const WORD_SIZE: usize = size_of::<usize>();
    const ONES: usize = usize::from_ne_bytes([1; WORD_SIZE]);
    let lacks_byte = |word: &&[u8; WORD_SIZE]| {
        let difference = usize::from_ne_bytes(**word) ^ (ONES * usize::from(byte));
        difference.wrapping_sub(ONES) & !difference & ONES << 7 == 0
    };
    let words = if cfg!(compact) { &[] } else { text.as_chunks().0 };
    let start = WORD_SIZE * words.iter().take_while(lacks_byte).count();
    Some(start + text.get(start..)?.iter().position(|&other| other == byte)?)
}

impl<'a> Searcher<'a> {
    #[inline]
    pub(super) fn new(pattern: &'a [u8]) -> Self {
        let (split, period) = maximal_suffix(pattern, false).max(maximal_suffix(pattern, true));
        if pattern.get(period..period + split) == pattern.get(..split) {
            Self { pattern, split, shift: period, overlap: pattern.len().saturating_sub(period) }
        } else {
            Self { pattern, split, shift: split.max(pattern.len() - split) + 1, overlap: 0 }
        }
    }

    /// Where the pattern first stands in `text`.
    pub(super) fn find(&self, text: &[u8]) -> Option<usize> {
        let Self { pattern, split, .. } = *self;
        if let (false, &[byte]) = (cfg!(compact), pattern) {
            return find_byte(text, byte);
        }
        let (mut at, mut known) = (0, 0);
        loop {
            // A mismatch at the first byte compared would shift by one.
            if let (0, Some(&byte)) = (known, pattern.get(split)) {
                at += find_byte(text.get(at + split..)?, byte)?;
            }
            let window = text.get(at..at + pattern.len())?;
            let end = agreeing(pattern, window, split.max(known));
            if end < pattern.len() {
                (at, known) = (at + end - split + 1, 0);
            } else if agreeing(pattern.get(..split)?, window, known) >= split {
                return Some(at);
            } else {
                (at, known) = (at + self.shift, self.overlap);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Searcher;

    /// Every string of up to `max` letters from the first `letters` of the alphabet.
    fn strings(letters: u32, max: u32) -> impl Iterator<Item = heapless::Vec<u8, 12>> {
        (0..=max).flat_map(move |len| {
            (0..letters.pow(len)).map(move |n| {
                (0..len).map(|at| b'a' + (n / letters.pow(at) % letters) as u8).collect()
            })
        })
    }

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive, and covers only safe code")]
    fn agrees_with_the_obvious_search() {
        for (letters, pattern_len, text_len) in [(2, 6, 10), (3, 4, 6)] {
            for pattern in strings(letters, pattern_len) {
                let searcher = Searcher::new(&pattern);
                for text in strings(letters, text_len) {
                    let expected = (0..=text.len()).find(|&at| text[at..].starts_with(&pattern));
                    assert_eq!(searcher.find(&text), expected, "{pattern:?} in {text:?}");
                }
            }
        }
    }

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive, and covers only safe code")]
    fn finds_a_match_at_every_distance_past_near_misses() {
        for pattern in [&b"x"[..], b"xy", b"xay", b"xaaaaaaaaaaay"] {
            for (at, decoy) in (0..280).flat_map(|at| [(at, 0), (at, at / 2)]) {
                let mut text = [b'.'; 300];
                if pattern.len() > 2 {
                    (text[decoy], text[decoy + pattern.len() - 1]) = (b'x', b'y');
                }
                text[at..at + pattern.len()].copy_from_slice(pattern);
                let searcher = Searcher::new(pattern);
                assert_eq!(searcher.find(&text), Some(at));
                assert_eq!(searcher.find(&text[..at + pattern.len()]), Some(at));
                assert_eq!(searcher.find(&text[..at + pattern.len() - 1]), None);
            }
        }
    }
}
