//! Objects that own a value of the host.
//!
//! ```text
//! | Header | len: 0 | capacity: the value's size | data: its `Vtable` | the value |
//! ```

use super::header::{Kind, Ref, Slot};
use super::sequence::{Sequence, SequenceRef};
use crate::vm::memory::ALIGN;
use crate::vm::trap::TrapKind;
use core::any::TypeId;

struct Vtable {
    /// `extern "C"`, so that a destructor that panics aborts: the sweep cannot be interrupted.
    drop: unsafe extern "C" fn(*mut u8),
    type_id: TypeId,
}

/// # Safety
/// `value` must point to a `T` that is not used again.
unsafe extern "C" fn drop_value<T>(value: *mut u8) {
    // SAFETY: the same contract.
    unsafe { value.cast::<T>().drop_in_place() }
}

/// A live object of kind `Host`.
#[derive(Clone, Copy)]
pub(crate) struct HostObject(SequenceRef);

impl HostObject {
    /// The size of an object that owns a `T`.
    pub(crate) const fn compute_size<T>() -> usize {
        const { assert!(size_of::<Sequence>().is_multiple_of(ALIGN)) };
        const { assert!(align_of::<T>() <= ALIGN, "box a host type that is aligned to over 8 bytes") };
        const { assert!(size_of::<T>() <= super::MAX_LEN) };
        size_of::<Sequence>() + size_of::<T>()
    }

    /// Moves `value` into `sequence`.
    ///
    /// # Safety
    /// `sequence` must be new, of kind `Host`, and of [`compute_size`](Self::compute_size) bytes.
    #[inline]
    pub(crate) unsafe fn initialise<T: Send + 'static>(sequence: SequenceRef, value: T) {
        let vtable: *const Vtable =
            const { &Vtable { drop: drop_value::<T>, type_id: TypeId::of::<T>() } };
        // SAFETY: the value fits after the sequence, and nothing writes through `data`.
        unsafe {
            sequence.set_buffer(vtable.cast_mut().cast(), size_of::<T>());
            Self(sequence).locate_value().cast::<T>().write(value);
        }
    }

    /// The `T` that the object in `slot` owns.
    #[inline]
    pub(crate) fn downcast<T: 'static>(slot: Slot) -> Result<*mut T, TrapKind> {
        let object = Ref::check(slot, |object| object.kind() == Kind::Host)?;
        // SAFETY: a host object is a sequence.
        let object = Self(unsafe { SequenceRef::new_unchecked(object) });
        let is_match = object.get_vtable().type_id == TypeId::of::<T>();
        is_match.then(|| object.locate_value().cast()).ok_or(TrapKind::WrongKind)
    }

    /// Drops the value that `object` owns.
    ///
    /// # Safety
    /// `object` must be of kind `Host`, and be freed next.
    #[inline(always)]
    pub(crate) unsafe fn drop_value(object: Ref) {
        // SAFETY: the vtable is that of the value.
        unsafe {
            let object = Self(SequenceRef::new_unchecked(object));
            (object.get_vtable().drop)(object.locate_value());
        }
    }

    #[inline(always)]
    fn get_vtable(self) -> &'static Vtable {
        // SAFETY: `initialise` stored a reference to a constant.
        unsafe { &*self.0.data().cast() }
    }

    #[inline(always)]
    fn locate_value(self) -> *mut u8 {
        self.0.as_ptr().wrapping_add(1).cast()
    }
}
