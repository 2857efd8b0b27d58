//! Typed handles to arrays: read-only, mutable, and mutable with the element type erased.

use super::growable::GrowableArray;
use super::header::{Kind, Ref, Slot, flag};
use super::sequence::SequenceRef;
use crate::vm::hint::hide_pointer;
use crate::vm::trap::TrapKind;
use core::hint::cold_path;
use core::marker::PhantomData;
use core::ops::Deref;

/// Read access to an object whose buffer holds `len` initialised elements of type `T`.
///
/// Constant numbers in an image may be unaligned. All other elements are aligned.
#[derive(Clone, Copy)]
pub(crate) struct Array<T> {
    sequence: SequenceRef,
    element: PhantomData<T>,
}

/// An [`Array`] that scripts may modify: its kind [is mutable](Kind::is_mutable_array).
#[derive(Clone, Copy)]
pub(crate) struct ArrayMut<T>(Array<T>);

/// An [`ArrayMut`] of any element type, for operations that only resize it.
#[derive(Clone, Copy)]
pub(crate) struct UntypedArray(SequenceRef);

impl<T: Copy> Array<T> {
    /// # Safety
    /// The elements of `object` must be `T`s.
    #[inline(always)]
    pub(super) unsafe fn new_unchecked(object: Ref) -> Self {
        debug_assert!(
            object.kind() <= Kind::Refs && object.kind().element_size() == size_of::<T>()
        );
        // SAFETY: an object with elements is not a struct.
        Self { sequence: unsafe { SequenceRef::new_unchecked(object) }, element: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn sequence(self) -> SequenceRef {
        self.sequence
    }

    #[inline(always)]
    pub(crate) fn object(self) -> Ref {
        self.sequence.object()
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.sequence.len()
    }

    #[inline(always)]
    pub(crate) fn as_ptr(self) -> *const T {
        self.sequence.data().cast()
    }

    /// # Safety
    /// The elements must be aligned. While the slice is in use, the array must not be modified or
    /// collected.
    #[inline(always)]
    pub(crate) unsafe fn as_slice(&self) -> &[T] {
        debug_assert!(self.as_ptr().is_aligned());
        // SAFETY: the buffer holds `len` initialised elements.
        unsafe { core::slice::from_raw_parts(self.as_ptr(), self.len()) }
    }

    /// The address of the `count` elements from `index`.
    #[inline(always)]
    pub(crate) fn locate(self, index: i64, count: usize) -> Result<*const T, TrapKind> {
        let (len, mut data) = (self.len(), self.as_ptr());
        if cfg!(target_arch = "arm") {
            // Loaded before the test, with `len`.
            data = hide_pointer(data);
        }
        if (index as u64) < len as u64 && (count == 1 || count <= len - index as usize) {
            Ok(data.wrapping_add(index as usize))
        } else {
            cold_path();
            Err(TrapKind::Index)
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, index: i64) -> Result<T, TrapKind> {
        // SAFETY: `locate` checked `index`.
        Ok(unsafe { read_element(self.locate(index, 1)?) })
    }
}

/// # Safety
/// `address` must be that of an element of an [`Array`].
#[inline(always)]
unsafe fn read_element<T>(address: *const T) -> T {
    // Where an unaligned load takes a byte at a time, testing the address is faster.
    const IS_UNALIGNED_SLOW: bool = cfg!(any(
        target_arch = "riscv32",
        target_arch = "riscv64",
        all(target_arch = "arm", not(target_has_atomic = "32"))
    ));
    // SAFETY: the element is initialised.
    unsafe {
        if IS_UNALIGNED_SLOW && address.is_aligned() {
            address.read()
        } else {
            address.read_unaligned()
        }
    }
}

impl Array<u8> {
    /// The string or the bytes, lent or not, in `slot`.
    #[inline(always)]
    pub(crate) fn bytes(slot: Slot) -> Result<Self, TrapKind> {
        let object = Ref::check(slot, |object| object.kind() <= Kind::Bytes)?;
        // SAFETY: these three kinds hold bytes.
        Ok(unsafe { Self::new_unchecked(object) })
    }
}

impl<T> Deref for ArrayMut<T> {
    type Target = Array<T>;

    #[inline(always)]
    fn deref(&self) -> &Array<T> {
        &self.0
    }
}

impl<T: Copy> ArrayMut<T> {
    /// # Safety
    /// `object` must be a mutable array whose elements are `T`s.
    #[inline(always)]
    pub(crate) unsafe fn new_unchecked(object: Ref) -> Self {
        debug_assert!(object.kind().is_mutable_array());
        // SAFETY: the caller guarantees the element type.
        Self(unsafe { Array::new_unchecked(object) })
    }

    #[inline(always)]
    pub(crate) fn untyped(self) -> UntypedArray {
        UntypedArray(self.sequence)
    }

    #[inline(always)]
    pub(crate) fn as_mut_ptr(self) -> *mut T {
        self.as_ptr().cast_mut()
    }

    /// # Safety
    /// While the slice is in use, the array must not be collected or accessed in any other way.
    #[inline(always)]
    pub(crate) unsafe fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: the buffer holds `len` initialised elements, and is writable.
        unsafe { core::slice::from_raw_parts_mut(self.as_mut_ptr(), self.len()) }
    }

    /// As [`locate`](Array::locate), for writing.
    #[inline(always)]
    pub(crate) fn locate_mut(self, index: i64, count: usize) -> Result<*mut T, TrapKind> {
        Ok(self.locate(index, count)?.cast_mut())
    }

    #[inline(always)]
    pub(crate) fn set(self, index: i64, value: T) -> Result<(), TrapKind> {
        // SAFETY: `locate_mut` checked `index`.
        unsafe { *self.locate_mut(index, 1)? = value };
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn swap(self, first: i64, second: i64) -> Result<(), TrapKind> {
        let (first, second) = (self.locate_mut(first, 1)?, self.locate_mut(second, 1)?);
        // SAFETY: `locate_mut` checked both indexes.
        unsafe { first.swap(second) };
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn has_spare_capacity(self) -> bool {
        self.len() < self.sequence.capacity()
    }

    /// Appends `value` if there is spare capacity, and returns whether it did.
    #[inline(always)]
    pub(crate) fn push_within_capacity(self, value: T) -> bool {
        let has_capacity = self.has_spare_capacity();
        if has_capacity {
            // SAFETY: `len` is below the capacity, and the element is written before it is counted.
            unsafe {
                *self.as_mut_ptr().add(self.len()) = value;
                self.sequence.set_len(self.len() + 1);
            }
        }
        has_capacity
    }

    /// Appends as many of `values` as the capacity allows.
    #[inline]
    pub(crate) fn extend_within_capacity(self, values: impl Iterator<Item = T>) {
        let (data, mut len) = (self.as_mut_ptr(), self.len());
        for (index, value) in (len..self.sequence.capacity()).zip(values) {
            // SAFETY: `index` is below the capacity.
            unsafe { data.add(index).write(value) };
            len = index + 1;
        }
        // SAFETY: the new elements have been written.
        unsafe { self.sequence.set_len(len) };
    }

    #[inline]
    pub(crate) fn pop(self) -> Result<T, TrapKind> {
        // SAFETY: the slice is not used after this statement.
        let last = *unsafe { self.as_slice() }.last().ok_or(TrapKind::Empty)?;
        self.untyped().truncate(self.len() - 1).map(|()| last)
    }
}

macro_rules! checked_constructors {
    ($($name:ident: $kind:ident of $element:ty;)*) => {$(
        impl ArrayMut<$element> {
            #[inline(always)]
            pub(crate) fn $name(slot: Slot) -> Result<Self, TrapKind> {
                let object = Ref::check(slot, |object| object.kind() == Kind::$kind)?;
                // SAFETY: this kind is mutable, and has this element type.
                Ok(unsafe { Self::new_unchecked(object) })
            }
        }
    )*};
}

checked_constructors! {
    bytes: Bytes of u8;
    packed16: Packed16 of u16;
    packed32: Packed32 of u32;
    scalars: Scalars of i64;
    refs: Refs of Slot;
}

macro_rules! read_only_constructors {
    ($($name:ident: $frozen:ident..=$mutable:ident of $element:ty;)*) => {$(
        impl Array<$element> {
            #[inline(always)]
            pub(crate) fn $name(slot: Slot) -> Result<Self, TrapKind> {
                let object = Ref::check(slot, |it| matches!(it.kind(), Kind::$frozen | Kind::$mutable))?;
                // SAFETY: both kinds have this element type.
                Ok(unsafe { Self::new_unchecked(object) })
            }
        }
    )*};
}

read_only_constructors! {
    packed16: Frozen16..=Packed16 of u16;
    packed32: Frozen32..=Packed32 of u32;
    scalars: Frozen64..=Scalars of i64;
    refs: FrozenRefs..=Refs of Slot;
}

/// Evaluates `$body` with `$array` bound to the [`ArrayMut`] of scalars in `$slot`, at its width.
macro_rules! with_scalar_array {
    ($slot:expr, |$array:pat_param| $body:expr) => {{
        use $crate::vm::object::{ArrayMut, Kind, Ref};
        let slot = $slot;
        match slot.map(Ref::kind) {
            Some(Kind::Scalars) => {
                let $array = ArrayMut::scalars(slot)?;
                $body
            }
            Some(Kind::Packed32) => {
                let $array = ArrayMut::packed32(slot)?;
                $body
            }
            Some(Kind::Packed16) => {
                let $array = ArrayMut::packed16(slot)?;
                $body
            }
            _ => {
                let $array = ArrayMut::bytes(slot)?;
                $body
            }
        }
    }};
}

pub(crate) use with_scalar_array;

impl UntypedArray {
    #[inline(always)]
    pub(crate) fn new(slot: Slot) -> Result<Self, TrapKind> {
        let object = Ref::check(slot, |object| object.kind().is_mutable_array())?;
        // SAFETY: an array is a sequence.
        Ok(Self(unsafe { SequenceRef::new_unchecked(object) }))
    }

    /// As [`new`](Self::new), for the host, which may write any element.
    #[inline(always)]
    pub(crate) fn new_for_host(slot: Slot) -> Result<Self, TrapKind> {
        if let Some(array) = GrowableArray::new(slot) {
            array.restart_copy();
        }
        Self::new(slot)
    }

    #[inline(always)]
    pub(crate) fn sequence(self) -> SequenceRef {
        self.0
    }

    /// Removes the elements from index `len` on.
    #[inline]
    pub(crate) fn truncate(self, len: usize) -> Result<(), TrapKind> {
        if self.0.object().has_flag(flag::LENT) {
            return Err(TrapKind::LentBuffer);
        }
        // SAFETY: the array does not grow.
        unsafe { self.0.set_len(len.min(self.0.len())) };
        Ok(())
    }
}
