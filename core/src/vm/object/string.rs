//! Strings.

use super::array::Array;
use super::header::{Kind, Ref, Slot, flag};
use super::sequence::SequenceRef;
use crate::vm::trap::TrapKind;
use core::ops::Range;

/// The longest strings that are compared inline, a word at a time.
const MAX_SHORT_LEN: usize = 32;

/// A string: immutable, and always UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct Str(Array<u8>);

impl Str {
    #[cfg(feature = "jit")]
    pub(crate) const MAX_SHORT_LEN: usize = MAX_SHORT_LEN;

    #[inline]
    pub(crate) fn new(slot: Slot) -> Result<Self, TrapKind> {
        let object = Ref::check(slot, |object| object.kind() == Kind::Str)?;
        // SAFETY: a string is a sequence of bytes.
        Ok(Self(unsafe { Array::new_unchecked(object) }))
    }

    /// Makes `sequence` an empty string whose buffer is the `capacity` bytes that follow it.
    ///
    /// # Safety
    /// `sequence` must be new, of kind `Str`, and allocated with those bytes.
    #[inline(always)]
    pub(crate) unsafe fn initialise(sequence: SequenceRef, capacity: usize) -> Self {
        // SAFETY: the caller guarantees the kind and the buffer.
        unsafe {
            sequence.set_buffer(sequence.as_ptr().add(1).cast(), capacity);
            Self(Array::new_unchecked(sequence.object()))
        }
    }

    /// Makes this string a [`flag::PREFIX`] of all the bytes that `owner` holds now.
    ///
    /// # Safety
    /// It must be new, with a capacity of one [`Slot`], and `owner` must not be a prefix.
    #[inline(always)]
    pub(crate) unsafe fn share_bytes(self, owner: Self) {
        debug_assert!(self.sequence().capacity() == size_of::<Slot>() && owner.owner().is_none());
        // SAFETY: the capacity holds the reference, which keeps the shared bytes live.
        unsafe {
            self.owner_slot().write(Some(owner.object()));
            self.sequence().set_borrowed(owner.sequence().data(), owner.0.len());
            self.object().set_flags(flag::PREFIX);
        }
    }

    #[inline(always)]
    pub(crate) fn sequence(self) -> SequenceRef {
        self.0.sequence()
    }

    #[inline]
    pub(crate) fn object(self) -> Ref {
        self.0.object()
    }

    #[inline]
    pub(crate) fn as_str(&self) -> &str {
        // SAFETY: a string is assembled from whole `str`s, and its bytes never change.
        unsafe { core::str::from_utf8_unchecked(self.0.as_slice()) }
    }

    /// The bytes as words: the whole ones, and then the last one to eight bytes.
    ///
    /// The last are read as the word that ends with them, so a short key costs no branch on its
    /// length, which would seldom be predicted.
    #[inline(always)]
    pub(crate) fn words(&self) -> (&[[u8; 8]], u64) {
        let bytes = self.as_str().as_bytes();
        let whole = bytes.split_last().map_or(&[][..], |(_, rest)| rest.as_chunks().0);
        let excess_bits = 8 * (8 + 8 * whole.len() - bytes.len()) as u32;
        // SAFETY: more than eight initialised bytes of an object or an image precede any string.
        let last = unsafe { *self.0.as_ptr().add(bytes.len()).sub(8).cast() };
        (whole, u64::from_le_bytes(last).checked_shr(excess_bits).unwrap_or(0))
    }

    /// Whether hashing or comparing it takes constant time.
    #[inline(always)]
    pub(crate) fn is_short(self) -> bool {
        self.0.len() <= MAX_SHORT_LEN
    }

    /// Whether [`equals`](Self::equals) takes constant time, and so costs no fuel.
    #[inline(always)]
    pub(crate) fn is_cheap_to_compare(self, other: Self) -> bool {
        self.is_short() || self.0.len() != other.0.len()
    }

    #[inline(always)]
    pub(crate) fn equals(self, other: Self) -> bool {
        if cfg!(compact) || !self.is_cheap_to_compare(other) {
            return self.object() == other.object() || self.as_str() == other.as_str();
        }
        self.0.len() == other.0.len()
            && (self.object() == other.object() || self.has_bytes_of(other))
    }

    /// The first and the last eight bytes of `range`, which identify it among those of its length.
    ///
    /// # Safety
    /// `range` must be inside the string, and have from 1 to 16 bytes.
    #[inline(always)]
    pub(crate) unsafe fn read_ends(self, range: Range<usize>) -> [u64; 2] {
        debug_assert!((1..=16).contains(&range.len()) && range.end <= self.0.len());
        let size = (range.end - range.start).min(8);
        // SAFETY: as in `words`, more than eight initialised bytes precede the string.
        let read_before =
            |end| unsafe { u64::from_le_bytes(*self.0.as_ptr().add(end).sub(8).cast()) };
        [range.start + size, range.end].map(|end| read_before(end) >> (64 - 8 * size))
    }

    #[inline(always)]
    fn has_bytes_of(self, other: Self) -> bool {
        if usize::BITS < 64 {
            return self.as_str().bytes().zip(other.as_str().bytes()).all(|(a, b)| a == b);
        }
        let ((whole, last), (other_whole, other_last)) = (self.words(), other.words());
        last == other_last && whole.iter().zip(other_whole).all(|(a, b)| a == b)
    }

    /// Where a [`flag::PREFIX`] string keeps the string whose bytes it shares.
    fn owner_slot(self) -> *mut Slot {
        self.sequence().as_ptr().wrapping_add(1).cast()
    }

    /// The string whose bytes this one shares, which scripts never see.
    #[inline]
    pub(crate) fn owner(self) -> Option<Self> {
        Self::find_owner(self.object())
    }

    /// The [`owner`](Self::owner) of `object`, if it is a string that has one.
    #[inline(always)]
    pub(crate) fn find_owner(object: Ref) -> Option<Self> {
        // SAFETY: only `share_bytes` sets the flag, on a string, and stores a string as its owner.
        object.has_flag(flag::PREFIX).then(|| unsafe {
            let owner = *Self(Array::new_unchecked(object)).owner_slot();
            Self(Array::new_unchecked(owner.unwrap_unchecked()))
        })
    }

    /// Appends `text` to a string that no script has seen, and returns whether it had the capacity.
    #[cfg_attr(not(compact), inline)]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn append(self, text: &str) -> bool {
        debug_assert!(!self.object().has_flag(flag::PREFIX));
        let len = self.0.len();
        let has_capacity = len + text.len() <= self.sequence().capacity();
        if has_capacity {
            // SAFETY: the bytes past `len` are allocated, and no other string covers them.
            unsafe {
                copy_bytes(text.as_bytes(), self.sequence().data().add(len));
                self.sequence().set_len(len + text.len());
            }
        }
        has_capacity
    }
}

/// Copies `from` to `to`. Most strings are short enough that calling `memcpy` would dominate.
///
/// # Safety
/// `to` must be valid for as many bytes, and not overlap them.
#[inline(always)]
pub(crate) unsafe fn copy_bytes(from: &[u8], to: *mut u8) {
    #[inline(always)]
    fn ends<const N: usize>(from: &[u8]) -> Option<([u8; N], [u8; N])> {
        Some((*from.first_chunk()?, *from.last_chunk()?))
    }
    let len = from.len();
    // SAFETY: each arm writes inside the first `len` bytes of `to`.
    unsafe {
        if cfg!(compact) || len > 16 {
            to.copy_from_nonoverlapping(from.as_ptr(), len);
        } else if let Some((head, tail)) = ends::<8>(from) {
            (*to.cast(), *to.add(len - 8).cast()) = (head, tail);
        } else if let Some((head, tail)) = ends::<4>(from) {
            (*to.cast(), *to.add(len - 4).cast()) = (head, tail);
        } else if let Some(([head], [tail])) = ends::<1>(from) {
            (*to, *to.add(len / 2), *to.add(len - 1)) = (head, *from.as_ptr().add(len / 2), tail);
        }
    }
}
