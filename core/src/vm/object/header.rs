//! The header that every object has, and the reference that points to it.

use crate::bytecode::ArrayKind;
use crate::vm::trap::TrapKind;
use core::hint::cold_path;
use core::ptr::NonNull;

/// What a reference slot holds.
pub(crate) type Slot = Option<Ref>;

/// An object's kind. The order lets one comparison accept a family of kinds.
///
/// A `Frozen` kind is a read-only array: lent by the host, constant in the image, or moving to a
/// larger buffer. It comes just before the mutable kind with the same elements, and its numbers may
/// be unaligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Kind {
    Str,
    Frozen,
    Bytes,
    Frozen16,
    Packed16,
    Frozen32,
    Packed32,
    Frozen64,
    Scalars,
    FrozenRefs,
    Refs,
    Map,
    Struct,
    /// A lent array whose borrow has ended.
    Detached,
    /// Owns a value of the host.
    Host,
}

impl Kind {
    /// The size of an element in the buffer of an object of this kind.
    #[inline]
    pub(crate) const fn element_size(self) -> usize {
        match self {
            Self::Frozen16 | Self::Packed16 => size_of::<u16>(),
            Self::Frozen32 | Self::Packed32 => size_of::<u32>(),
            Self::Frozen64 | Self::Scalars => size_of::<i64>(),
            Self::FrozenRefs | Self::Refs => size_of::<Slot>(),
            // An entry and two buckets; `map` asserts it.
            Self::Map => 32,
            _ => 1,
        }
    }

    /// The mutable array of numbers whose elements have `size` bytes: 1, 2, 4 or 8.
    #[inline(always)]
    pub(crate) const fn from_element_size(size: usize) -> Self {
        match size {
            1 => Self::Bytes,
            2 => Self::Packed16,
            4 => Self::Packed32,
            _ => Self::Scalars,
        }
    }

    #[inline(always)]
    pub(crate) const fn is_mutable_array(self) -> bool {
        matches!(self, Self::Bytes | Self::Packed16 | Self::Packed32 | Self::Scalars | Self::Refs)
    }

    #[inline(always)]
    pub(crate) const fn is_frozen(self) -> bool {
        self as u8 & 1 == 1 && (self as u8) < Self::Refs as u8
    }

    /// The mutable array kind with the same elements, if this is a read-only one.
    #[inline(always)]
    pub(crate) const fn to_mutable(self) -> Self {
        // SAFETY: a mutable kind follows each read-only one.
        unsafe { core::mem::transmute(self as u8 + self.is_frozen() as u8) }
    }

    /// The read-only array kind with the same elements, if this is a mutable one.
    #[inline(always)]
    pub(crate) const fn to_frozen(self) -> Self {
        match self {
            Self::Bytes => Self::Frozen,
            Self::Packed16 => Self::Frozen16,
            Self::Packed32 => Self::Frozen32,
            Self::Scalars => Self::Frozen64,
            Self::Refs => Self::FrozenRefs,
            _ => self,
        }
    }
}

impl From<ArrayKind> for Kind {
    #[inline]
    fn from(kind: ArrayKind) -> Self {
        match kind {
            ArrayKind::Bytes => Self::Bytes,
            ArrayKind::Packed16 => Self::Packed16,
            ArrayKind::Packed32 => Self::Packed32,
            ArrayKind::Scalars => Self::Scalars,
            ArrayKind::Refs => Self::Refs,
        }
    }
}

/// The bits of [`Header::flags`].
pub(crate) mod flag {
    /// Reached by the last marking, and not yet swept. Always set in the image's constants.
    pub(crate) const MARKED: u8 = 1;
    /// An array whose buffer is the host's.
    pub(crate) const LENT: u8 = 2;
    /// A string that is a prefix of another, and holds a reference to that instead of bytes.
    pub(crate) const PREFIX: u8 = 4;
    /// A map whose keys are strings.
    pub(crate) const STR_KEYS: u8 = 8;
    /// A map whose values are references.
    pub(crate) const REF_VALUES: u8 = 16;
    /// A lent array that the script may refer to after the call, so it cannot be lent again.
    pub(crate) const ESCAPED: u8 = 32;
    /// A literal or an array of the image. It owns no buffer, and is never freed.
    pub(crate) const CONSTANT: u8 = 64;
    /// An array whose block has a prefix and a reserve, for growing in steps.
    pub(crate) const GROWABLE: u8 = 128;
}

#[repr(C)]
pub(crate) struct Header {
    /// The next object on the heap's swept or unswept list.
    pub(crate) next: Slot,
    pub(crate) kind: Kind,
    pub(crate) flags: u8,
    /// A struct's count of scalar fields. Zero in other kinds, so a field access tests no kind.
    pub(crate) scalars: u8,
    /// A struct's count of reference fields, likewise.
    pub(crate) refs: u8,
    /// A string's hash, or 0 until it is needed; in other kinds, the marker's link or child index.
    pub(crate) scratch: u32,
}

impl Header {
    /// The header of an object that has no fields yet.
    #[inline(always)]
    pub(crate) const fn new(next: Slot, kind: Kind, flags: u8) -> Self {
        Self { next, kind, flags, scalars: 0, refs: 0, scratch: 0 }
    }
}

/// A struct's scalar field, which on a 32-bit target is only aligned to a word.
#[repr(C, packed(4))]
pub(crate) struct ScalarField(pub(crate) i64);

/// A live object. It hands out no Rust reference to its header, so copies of it may alias.
///
/// Objects never move. One stays live while the collector can reach it, and the collector runs
/// only inside an allocation: code that allocates keeps its objects in slots, or pins them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Ref(NonNull<Header>);

macro_rules! header_getters {
    ($($name:ident: $field:ident -> $type:ty;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name(self) -> $type {
            // SAFETY: the object is live.
            unsafe { (*self.as_ptr()).$field }
        }
    )*};
}

impl Ref {
    /// # Safety
    /// `header` must be initialised, and the rest of the object before anything else reads it.
    #[inline(always)]
    pub(crate) unsafe fn from_header(header: NonNull<Header>) -> Self {
        Self(header)
    }

    #[inline(always)]
    pub(crate) fn as_ptr(self) -> *mut Header {
        self.0.as_ptr()
    }

    header_getters! {
        next: next -> Slot;
        kind: kind -> Kind;
        flags: flags -> u8;
        scalar_field_count: scalars -> u8;
        ref_field_count: refs -> u8;
        scratch: scratch -> u32;
    }

    /// Whether any of `flags` is set.
    #[inline(always)]
    pub(crate) fn has_flag(self, flags: u8) -> bool {
        self.flags() & flags != 0
    }

    /// # Safety
    /// The flags must describe the object, and only the collector may change [`flag::MARKED`].
    #[inline(always)]
    pub(crate) unsafe fn set_flags(self, flags: u8) {
        // SAFETY: the object is live, and no reference to its header exists.
        unsafe { (*self.as_ptr()).flags = flags };
    }

    /// # Safety
    /// The caller must be the marker and the object no string, or `value` the string's hash.
    #[inline(always)]
    pub(crate) unsafe fn set_scratch(self, value: u32) {
        // SAFETY: the object is live, and no reference to its header exists.
        unsafe { (*self.as_ptr()).scratch = value };
    }

    /// The object in `slot`, if `predicate` accepts it.
    #[inline(always)]
    pub(super) fn check(
        slot: Slot,
        predicate: impl FnOnce(Self) -> bool,
    ) -> Result<Self, TrapKind> {
        match slot {
            Some(object) if predicate(object) => Ok(object),
            _ => {
                cold_path();
                Err(Self::classify_mismatch(slot))
            }
        }
    }

    #[cfg_attr(tail_calls, inline(always))]
    fn classify_mismatch(slot: Slot) -> TrapKind {
        let Some(object) = slot else { return TrapKind::None };
        // SAFETY: the object is live. Volatile, so that the failed check need not keep the kind.
        match unsafe { (&raw const (*object.as_ptr()).kind).read_volatile() } {
            Kind::Detached => TrapKind::StaleBuffer,
            kind if !kind.is_frozen() => TrapKind::WrongKind,
            _ if object.has_flag(flag::LENT) => TrapKind::LentBuffer,
            _ => TrapKind::ReadOnly,
        }
    }

    /// Scalar field `index` of the struct in `slot`.
    #[inline(always)]
    pub(crate) fn scalar_field(slot: Slot, index: usize) -> Result<*mut ScalarField, TrapKind> {
        let object = Self::check(slot, |object| index < object.scalar_field_count().into())?;
        Ok(object.scalar_fields().wrapping_add(index))
    }

    /// Reference field `index` of the struct in `slot`.
    #[inline(always)]
    pub(crate) fn ref_field(slot: Slot, index: usize) -> Result<*mut Slot, TrapKind> {
        Ok(Self::check(slot, |object| index < object.ref_field_count().into())?.ref_field_at(index))
    }

    #[inline(always)]
    pub(crate) fn scalar_fields(self) -> *mut ScalarField {
        self.as_ptr().wrapping_add(1).cast()
    }

    #[inline(always)]
    pub(crate) fn ref_field_at(self, index: usize) -> *mut Slot {
        self.as_ptr().cast::<Slot>().wrapping_sub(index + 1)
    }

    /// The offset of the header in a struct with these field counts, and the struct's size.
    #[inline(always)]
    pub(crate) const fn struct_extent(scalars: u8, refs: u8) -> (usize, usize) {
        let offset = refs as usize * size_of::<Slot>();
        (offset, offset + size_of::<Header>() + scalars as usize * size_of::<ScalarField>())
    }
}
