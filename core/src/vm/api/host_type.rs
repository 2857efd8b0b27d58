//! The host's own types in a script: opaque objects, and contexts that are lent.

use super::codec::{Reader, Writer};
use super::shape::ScriptType;
use crate::vm::TrapKind;
use crate::vm::object::{HostObject, Kind, SequenceRef};
use core::ptr::slice_from_raw_parts_mut;

/// A Rust type that a script declares as `extern type`, holds, and passes to host functions.
///
/// Derive it. A value is moved into the script, and is dropped by the collection that finds it
/// unreachable, or with the VM. Host functions take it as `&T` or `&mut T`. A destructor that panics
/// aborts the program.
pub trait HostType: ScriptType + Send + Sized + 'static {}

/// A `#[repr(C)]` struct of numbers that a script declares as `extern struct`.
///
/// Derive it. As an argument of [`Vm::call`](super::Vm::call), a `&T` or a `&mut T` is lent as a
/// slice is, and the script accesses its fields in place.
///
/// # Safety
/// The type must have no padding, and any bytes must be a valid value.
pub unsafe trait Context: ScriptType + Sized {}

/// A type that a field of a [`Context`] can have.
///
/// # Safety
/// It must be a primitive number, aligned to at most its size.
#[diagnostic::on_unimplemented(
    message = "a field of a context cannot be a `{Self}`",
    note = "it is one of `i8` to `i64`, `u8` to `u64`, `f32` and `f64`"
)]
pub unsafe trait ContextField {}

macro_rules! context_fields {
    ($($number:ty)*) => {$(
        // SAFETY: it is a primitive number.
        unsafe impl ContextField for $number {}
    )*};
}
context_fields!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);

/// The offset after a field of type `T` that starts at `offset`, which must need no padding on any
/// target.
pub const fn place_field<T: ContextField>(offset: usize) -> usize {
    const { assert!(cfg!(target_endian = "little"), "a context needs a little-endian target") };
    assert!(
        offset.is_multiple_of(size_of::<T>()),
        "a context cannot have padding: add a field for it"
    );
    offset + size_of::<T>()
}

#[expect(clippy::missing_safety_doc, reason = "the type states the contract")]
impl Writer<'_, '_> {
    /// Writes a new object that owns `value`.
    #[inline]
    pub unsafe fn write_host_value<T: HostType>(&mut self, value: T) -> Result<(), TrapKind> {
        let object = self.machine.new_host_object(value)?;
        // SAFETY: the caller guarantees the slot.
        unsafe { self.write_slot(Some(object)) }
    }

    /// Writes `context`, which the script may read.
    #[inline]
    pub unsafe fn write_context<T: Context>(&mut self, context: &T) -> Result<(), TrapKind> {
        let start = core::ptr::from_ref(context).cast_mut().cast();
        // SAFETY: the caller guarantees the slot, and a context has no padding.
        unsafe { self.write_bytes(Kind::Frozen, slice_from_raw_parts_mut(start, size_of::<T>())) }
    }

    /// Writes `context`, which the script may read and write.
    #[inline]
    pub unsafe fn write_context_mut<T: Context>(
        &mut self,
        context: &mut T,
    ) -> Result<(), TrapKind> {
        let start = core::ptr::from_mut(context).cast();
        // SAFETY: as in `write_context`, and any bytes are a valid context.
        unsafe { self.write_bytes(Kind::Bytes, slice_from_raw_parts_mut(start, size_of::<T>())) }
    }
}

#[expect(clippy::missing_safety_doc, reason = "the type states the contract")]
impl Reader<'_, '_> {
    /// Reads an object that owns a `T`.
    #[inline]
    pub unsafe fn read_host_value<T: HostType>(&mut self) -> Result<*mut T, TrapKind> {
        // SAFETY: the caller guarantees the slot.
        HostObject::downcast(unsafe { self.read_slot() })
    }

    /// Reads a context, which may be written only if `is_mutable`.
    #[inline]
    pub unsafe fn read_context<T: Context>(
        &mut self,
        is_mutable: bool,
    ) -> Result<*mut T, TrapKind> {
        let first = if is_mutable { Kind::Bytes } else { Kind::Frozen };
        // SAFETY: the caller guarantees the slot.
        let bytes = SequenceRef::among(unsafe { self.read_slot() }, first, Kind::Bytes)?;
        let context = bytes.data().cast::<T>();
        let is_valid = bytes.len() == size_of::<T>() && context.is_aligned();
        is_valid.then_some(context).ok_or(TrapKind::WrongKind)
    }
}
