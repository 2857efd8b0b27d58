//! The length and buffer that strings, arrays and maps have in common.

use super::header::{Header, Kind, Ref, Slot, flag};
use crate::vm::memory::Block;
use crate::vm::trap::TrapKind;

/// The most elements that a string, an array or a map may have.
pub(crate) const MAX_LEN: usize = i32::MAX as usize;

/// How every kind but a struct begins.
#[repr(C)]
pub(crate) struct Sequence {
    pub(crate) header: Header,
    /// How many elements the object owns memory for: none, when it is lent. A string literal
    /// owns none, and keeps the index of the map entry that it last matched here.
    pub(crate) capacity: u32,
    /// Next to `data`, so that a 32-bit processor can load both at once.
    pub(crate) len: u32,
    /// Not null, even when there are no elements. Aligned, unless the kind is read-only.
    pub(crate) data: *mut u8,
}

/// What precedes the elements of an array that has [`flag::GROWABLE`].
#[repr(C, align(8))]
pub(super) struct Prefix {
    /// The size of the block that begins with this prefix.
    pub(super) block_size: usize,
    /// The block that the array is moving to, or an empty one.
    pub(super) successor: Block,
    /// How many bytes of elements `successor` has.
    pub(super) copied_size: usize,
}

/// A live object that begins with a [`Sequence`].
#[derive(Clone, Copy)]
pub(crate) struct SequenceRef(Ref);

impl SequenceRef {
    /// The object in `slot`, if its kind is from `first` to `last` and at most `Kind::Map`.
    #[inline(always)]
    pub(crate) fn among(slot: Slot, first: Kind, last: Kind) -> Result<Self, TrapKind> {
        Ref::check(slot, |it| first <= it.kind() && it.kind() <= last.min(Kind::Map)).map(Self)
    }

    /// # Safety
    /// `object` must not be a struct.
    #[inline(always)]
    pub(crate) unsafe fn new_unchecked(object: Ref) -> Self {
        debug_assert_ne!(object.kind(), Kind::Struct);
        Self(object)
    }

    #[inline(always)]
    pub(crate) fn object(self) -> Ref {
        self.0
    }

    #[inline(always)]
    pub(crate) fn as_ptr(self) -> *mut Sequence {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        // SAFETY: the object is a live sequence.
        unsafe { (*self.as_ptr()).len as usize }
    }

    #[inline(always)]
    pub(crate) fn capacity(self) -> usize {
        // SAFETY: the object is a live sequence.
        unsafe { (*self.as_ptr()).capacity as usize }
    }

    #[inline(always)]
    pub(crate) fn data(self) -> *mut u8 {
        // SAFETY: the object is a live sequence.
        unsafe { (*self.as_ptr()).data }
    }

    /// Where the prefix is, if the object has [`flag::GROWABLE`].
    #[inline(always)]
    pub(super) fn locate_prefix(self) -> *mut Prefix {
        self.data().cast::<Prefix>().wrapping_sub(1)
    }

    /// The element storage that the object owns, with any prefix and reserve.
    #[inline]
    pub(crate) fn buffer(self) -> Block {
        if cfg!(feature = "incremental") && self.0.has_flag(flag::GROWABLE) {
            // SAFETY: such an array has an initialised prefix.
            let size = unsafe { (*self.locate_prefix()).block_size };
            return Block::new(self.locate_prefix().cast(), size);
        }
        Block::new(self.data(), self.capacity() * self.0.kind().element_size())
    }

    /// # Safety
    /// The first `len` elements at `data` must be initialised, and valid for the object's kind.
    #[inline(always)]
    pub(crate) unsafe fn set_len(self, len: usize) {
        debug_assert!(len <= MAX_LEN);
        // SAFETY: the object is a live sequence, and no reference to its fields exists.
        unsafe { (*self.as_ptr()).len = len as u32 };
    }

    /// # Safety
    /// `data` must hold the object's elements for as long as it is reachable, and the object must
    /// own memory for `capacity` elements.
    #[inline(always)]
    pub(crate) unsafe fn set_buffer(self, data: *mut u8, capacity: usize) {
        debug_assert!(capacity <= MAX_LEN && !data.is_null());
        // SAFETY: the object is a live sequence, and no reference to its fields exists.
        unsafe { ((*self.as_ptr()).capacity, (*self.as_ptr()).data) = (capacity as u32, data) };
    }

    /// Points the object at `len` elements that it does not own.
    ///
    /// # Safety
    /// They must be valid for the object's kind for as long as it points at them. The object must
    /// have no buffer of its own to free.
    #[inline(always)]
    pub(crate) unsafe fn set_borrowed(self, data: *mut u8, len: usize) {
        // SAFETY: the object is a live sequence, and the caller guarantees the elements.
        unsafe {
            (*self.as_ptr()).data = data;
            self.set_len(len);
        }
    }
}
