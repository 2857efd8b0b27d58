//! Sharing short substrings.
//!
//! A parser slices the same names and delimiters out of its input again and again. Finding the last
//! copy saves the allocation, its hash, and the memory of each duplicate key in a map.

use super::string::Str;

/// The longest substring that is cached: one that [`Str::read_ends`] identifies.
const MAX_LEN: u64 = 16;

const INDEX_BITS: u32 = 7;

/// A direct-mapped cache of recent substrings. The collector ignores it, so it must be cleared
/// whenever marking runs. Devices do without: it would take a large share of their RAM.
pub(crate) struct SubstringCache(
    [Option<Str>; (SubstringCache::IS_ENABLED as usize) << INDEX_BITS],
);

/// The index at which a substring that was not found belongs.
pub(crate) struct Vacancy(usize);

impl SubstringCache {
    pub(crate) const IS_ENABLED: bool =
        usize::BITS >= 64 && !cfg!(any(compact, target_os = "none"));

    pub(crate) const EMPTY: Self = Self([None; _]);

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        *self = Self::EMPTY;
    }

    /// Looks for a string with the bytes `start..end` of `text`. Returns `None` for a range that is
    /// invalid, empty or too long.
    #[inline(always)]
    pub(crate) fn find(&self, text: Str, start: i64, end: i64) -> Option<Result<Str, Vacancy>> {
        let (start, end) = (start as u64, end as u64);
        if start >= end || end > text.as_str().len() as u64 || end - start > MAX_LEN {
            return None;
        }
        let len = (end - start) as usize;
        // SAFETY: the range is inside `text`, and has from 1 to 16 bytes.
        let ends @ [first, last] = unsafe { text.read_ends(start as usize..end as usize) };
        let hash = (first ^ last.rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let index = (hash >> (u64::BITS - INDEX_BITS)) as usize;
        // SAFETY: it is called for a string of `len` bytes.
        let read_ends = |cached: &Str| unsafe { cached.read_ends(0..len) };
        // A hit is valid UTF-8, so the range does not split a character.
        let is_match = |cached: &Str| cached.as_str().len() == len && read_ends(cached) == ends;
        Some(self.0.get(index)?.filter(is_match).ok_or(Vacancy(index)))
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, Vacancy(index): Vacancy, substring: Str) {
        if let Some(entry) = self.0.get_mut(index) {
            *entry = Some(substring);
        }
    }
}
