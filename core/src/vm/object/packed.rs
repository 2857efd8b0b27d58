//! A handle to a mutable array of numbers whose width is known only at run time.

use super::array::UntypedArray;
use super::header::{Kind, Slot};
use crate::vm::trap::TrapKind;

/// One copy of each operation serves every width. Elements are zero-extended bits.
#[derive(Clone, Copy)]
pub(crate) struct PackedArray(UntypedArray);

impl PackedArray {
    #[inline]
    pub(crate) fn new(slot: Slot) -> Result<Self, TrapKind> {
        let array = UntypedArray::new(slot)?;
        if array.sequence().object().kind() == Kind::Refs {
            Err(TrapKind::WrongKind)
        } else {
            Ok(Self(array))
        }
    }

    #[inline(always)]
    pub(crate) fn untyped(self) -> UntypedArray {
        self.0
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.0.sequence().len()
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> Kind {
        self.0.sequence().object().kind()
    }

    #[inline]
    pub(crate) fn get(self, index: usize) -> Option<u64> {
        let data = self.0.sequence().data();
        // SAFETY: `index` is below the length, and the kind gives the element type.
        (index < self.len()).then(|| unsafe {
            match self.kind() {
                Kind::Bytes => (*data.add(index)).into(),
                Kind::Packed16 => (*data.cast::<u16>().add(index)).into(),
                Kind::Packed32 => (*data.cast::<u32>().add(index)).into(),
                _ => *data.cast::<u64>().add(index),
            }
        })
    }

    /// Writes the low bits of `bits`.
    ///
    /// # Safety
    /// `index` must be below the length or the capacity.
    #[inline]
    unsafe fn write(self, index: usize, bits: u64) {
        let data = self.0.sequence().data();
        // SAFETY: the element is in the buffer, and the kind gives its type.
        unsafe {
            match self.kind() {
                Kind::Bytes => *data.add(index) = bits as u8,
                Kind::Packed16 => *data.cast::<u16>().add(index) = bits as u16,
                Kind::Packed32 => *data.cast::<u32>().add(index) = bits as u32,
                _ => *data.cast::<u64>().add(index) = bits,
            }
        }
    }

    #[inline]
    pub(crate) fn swap(self, first: usize, second: usize) -> Option<()> {
        let values = (self.get(first)?, self.get(second)?);
        // SAFETY: `get` checked both indexes.
        unsafe {
            self.write(first, values.1);
            self.write(second, values.0);
        }
        Some(())
    }

    /// Appends the low bits of `bits`, if there is spare capacity.
    #[inline]
    pub(crate) fn push_within_capacity(self, bits: u64) {
        let len = self.len();
        if len < self.0.sequence().capacity() {
            // SAFETY: `len` is below the capacity, and the element is written before it is counted.
            unsafe {
                self.write(len, bits);
                self.0.sequence().set_len(len + 1);
            }
        }
    }

    #[inline]
    pub(crate) fn pop(self) -> Result<u64, TrapKind> {
        let index = self.len().wrapping_sub(1);
        let last = self.get(index).ok_or(TrapKind::Empty)?;
        self.0.truncate(index).map(|()| last)
    }
}
