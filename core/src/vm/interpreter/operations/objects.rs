//! The operations on elements and fields.

use self::Endian::{Big, Little};
use super::operations;
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::{Break, Registers, Step};
use crate::vm::object::{Array, ArrayMut, Kind, Ref, SequenceRef, Slot};
use crate::vm::runtime::integers::to_byte;
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;
use core::hint::cold_path;

#[derive(Clone, Copy, PartialEq)]
enum Endian {
    Little,
    Big,
}

impl Endian {
    /// Turns the low `size` bytes of `value` from or into this order.
    #[inline(always)]
    fn arrange(self, value: u64, size: usize) -> u64 {
        if self == Self::Little { value } else { value.swap_bytes() >> (64 - 8 * size) }
    }
}

/// The size, the byte order and the direction of an access to several bytes, in one register.
#[derive(Clone, Copy)]
struct Transfer(usize);

impl Transfer {
    const IS_BIG_ENDIAN: usize = 1;
    const IS_WRITE: usize = 2;
    const SIZE_SHIFT: u32 = 2;

    #[inline(always)]
    fn new(size: usize, order: Endian, is_write: bool) -> Self {
        let order = if order == Big { Self::IS_BIG_ENDIAN } else { 0 };
        Self(size << Self::SIZE_SHIFT | order | if is_write { Self::IS_WRITE } else { 0 })
    }
}

/// Every read and write of several bytes, a byte at a time, for builds that prefer size.
///
/// # Safety
/// `index` and `value` must be scalar slots, and the size at most 8.
#[inline(never)]
unsafe fn transfer(
    bytes: Slot,
    index: *const i64,
    value: *mut i64,
    Transfer(form): Transfer,
) -> Step {
    let (size, is_write) = (form >> Transfer::SIZE_SHIFT, form & Transfer::IS_WRITE != 0);
    let array = if is_write { *ArrayMut::bytes(bytes)? } else { Array::bytes(bytes)? };
    // SAFETY: `locate` checked the range, which is writable if `is_write`.
    unsafe {
        let start = array.locate(*index, size)?.cast_mut();
        if !is_write {
            *value = 0;
        }
        for significance in 0..size {
            let is_reversed = form & Transfer::IS_BIG_ENDIAN != 0;
            let element =
                start.add(if is_reversed { size - 1 - significance } else { significance });
            let offset = if cfg!(target_endian = "big") { 7 - significance } else { significance };
            let byte = value.cast::<u8>().add(offset);
            if is_write { *element = *byte } else { *byte = *element }
        }
    }
    Ok(())
}

operations! { r:
    Len => r.put(SequenceRef::among(r.object(B), Kind::Str, Kind::Map)?.len() as i64),
    Get => r.put(Array::scalars(r.object(B))?.get(r.int(C))?),
    GetRef => r.put_object(Array::refs(r.object(B))?.get(r.int(C))?),
    GetByte => r.put(Array::bytes(r.object(B))?.get(r.int(C))?),
    Set => r.set_element(ArrayMut::scalars(r.object(A))?, r.int(B), r.int(C)),
    SetRef => {
        r.machine.heap.record_store(r.object(C));
        r.set_element(ArrayMut::refs(r.object(A))?, r.int(B), r.object(C))
    },
    SetByte => {
        r.set_element(ArrayMut::bytes(r.object(A))?, r.int(B), to_byte(r.int(C))?)
    },
    Swap => {
        ArrayMut::scalars(r.object(A))?.swap(r.int(B), r.int(C))?;
        Ok(())
    },

    LoadU8 => r.put_u32(r.load(Array::bytes(r.object(B))?)?.into()),
    LoadI8 => r.put_i32((r.load(Array::bytes(r.object(B))?)? as i8).into()),
    LoadU16 => r.put_u32(r.load(Array::packed16(r.object(B))?)?.into()),
    LoadI16 => r.put_i32((r.load(Array::packed16(r.object(B))?)? as i16).into()),
    Load32 => r.put_u32(r.load(Array::packed32(r.object(B))?)?),
    Load64 => r.put(r.load(Array::scalars(r.object(B))?)?),
    LoadRef => r.put_object(r.load(Array::refs(r.object(B))?)?),
    Store8 => r.store(ArrayMut::bytes(r.object(A))?, r.u32(C) as u8),
    Store16 => r.store(ArrayMut::packed16(r.object(A))?, r.u32(C) as u16),
    Store32 => r.store(ArrayMut::packed32(r.object(A))?, r.u32(C)),
    Store64 => r.store(ArrayMut::scalars(r.object(A))?, r.int(C)),
    StoreRef => {
        r.machine.heap.record_store(r.object(C));
        r.store(ArrayMut::refs(r.object(A))?, r.object(C))
    },

    GetField => {
        // SAFETY: `scalar_field` checked that the struct has the field.
        r.put(unsafe { (*Ref::scalar_field(r.object(B), r.code.unsigned(C))?).0 })
    },
    GetRefField => {
        // SAFETY: `ref_field` checked that the struct has the field.
        r.put_object(unsafe { *Ref::ref_field(r.object(B), r.code.unsigned(C))? })
    },
    SetField => {
        // SAFETY: `scalar_field` checked that the struct has the field.
        unsafe { (*Ref::scalar_field(r.object(A), r.code.unsigned(B))?).0 = r.int(C) };
        Ok(())
    },
    SetRefField => {
        r.machine.heap.record_store(r.object(C));
        // SAFETY: `ref_field` checked that the struct has the field.
        unsafe { *Ref::ref_field(r.object(A), r.code.unsigned(B))? = r.object(C) };
        Ok(())
    },

    Read16Le => r.read(2, Little),
    Read16Be => r.read(2, Big),
    Read32Le => r.read(4, Little),
    Read32Be => r.read(4, Big),
    Read64Le => r.read(8, Little),
    Read64Be => r.read(8, Big),
    Write16Le => r.write(2, Little),
    Write16Be => r.write(2, Big),
    Write32Le => r.write(4, Little),
    Write32Be => r.write(4, Big),
    Write64Le => r.write(8, Little),
    Write64Be => r.write(8, Big),

    // Fast paths for the common case of a runtime operation, in which it charges nothing.
    Push => r.push(ArrayMut::scalars(r.object(A))?, r.int(B)),
    PushByte => r.push(ArrayMut::bytes(r.object(A))?, to_byte(r.int(B))?),
    PushRef => {
        r.machine.heap.record_store(r.object(B));
        r.push(ArrayMut::refs(r.object(A))?, r.object(B))
    },
    Pop => {
        // A build for WebAssembly alone never pops, and this path would cost its loop a register.
        cfg!(feature = "structs").ok_or(Break::Runtime)?;
        r.put(ArrayMut::scalars(r.object(B)).and_then(ArrayMut::pop).or(Err(Break::Runtime))?)
    },
    PopRef => r.put_object(ArrayMut::refs(r.object(B))?.pop()?),
    LoadStr => {
        let literals = r.machine.module.literal_cache().cast::<Slot>();
        // SAFETY: the verifier checked the index.
        r.put_object(unsafe { *literals.add(r.code.wide() as usize) })
    },
}

impl<D: Decoder> Registers<'_, '_, D> {
    #[inline(always)]
    fn set_element<T: Copy>(&mut self, array: ArrayMut<T>, index: i64, value: T) -> Step {
        array.set(index, value)?;
        Ok(())
    }

    /// The element of `array` at the 32-bit index in slot `c`.
    #[inline(always)]
    fn load<T: Copy>(&self, array: Array<T>) -> Result<T, TrapKind> {
        array.get(self.u32(C).into())
    }

    /// Sets the element of `array` at the 32-bit index in slot `b`.
    #[inline(always)]
    fn store<T: Copy>(&mut self, array: ArrayMut<T>, value: T) -> Step {
        self.set_element(array, self.u32(B).into(), value)
    }

    #[inline(always)]
    fn push<T: Copy>(&mut self, array: ArrayMut<T>, value: T) -> Step {
        if array.push_within_capacity(value) {
            return Ok(());
        }
        cold_path();
        Err(Break::Runtime)
    }

    #[inline(always)]
    fn read(&mut self, size: usize, order: Endian) -> Step {
        if cfg!(compact) {
            let (bytes, index, value) = (self.object(B), self.scalar_slot(C), self.scalar_slot(A));
            // SAFETY: both slots are in the frame.
            return unsafe { transfer(bytes, index, value, Transfer::new(size, order, false)) };
        }
        let from = Array::bytes(self.object(B))?.locate(self.int(C), size)?;
        let mut bytes = [0; 8];
        // SAFETY: the range is inside the array, and `size` is at most 8.
        unsafe { from.copy_to_nonoverlapping(bytes.as_mut_ptr(), size) };
        self.put(order.arrange(u64::from_le_bytes(bytes), size) as i64)
    }

    #[inline(always)]
    fn write(&mut self, size: usize, order: Endian) -> Step {
        if cfg!(compact) {
            let (bytes, index, value) = (self.object(A), self.scalar_slot(B), self.scalar_slot(C));
            // SAFETY: both slots are in the frame.
            return unsafe { transfer(bytes, index, value, Transfer::new(size, order, true)) };
        }
        let to = ArrayMut::bytes(self.object(A))?.locate_mut(self.int(B), size)?;
        let bytes = order.arrange(self.int(C) as u64, size).to_le_bytes();
        // SAFETY: the range is inside the array, and `size` is at most 8.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), size) };
        Ok(())
    }
}
