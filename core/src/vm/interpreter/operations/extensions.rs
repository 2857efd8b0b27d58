//! The operations for other front ends: extended control flow, and the linear memory.

use super::operations;
use crate::vm::hint::keep_block;
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::{Break, Registers, Step};
#[cfg(feature = "linear-memory")]
use crate::vm::linear_memory::UNMETERED_SIZE;
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;
use core::hint::cold_path;

operations! { r:
    // Skipping cases that would not be taken changes nothing, so an engine may ignore this.
    JumpTable => {
        r.code.skip((r.u32(A).min(r.unsigned(B)) * r.unsigned(C)) as isize);
        Ok(())
    },
    CallIndirect => {
        let (index, signature) = (r.u32(A), (r.u64(A) >> 32) as u32);
        if signature != r.unsigned(C) || !(1..r.machine.module.function_count()).contains(&index) {
            return Err(TrapKind::IndirectCall.into());
        }
        // SAFETY: `index` was just checked.
        unsafe { r.call(index as usize) }
    },
    ReturnMany => {
        for index in r.code.unsigned(C)..r.code.unsigned(B) {
            // SAFETY: the verifier held the count to the frame's size.
            unsafe { *r.refs.add(index) = None };
        }
        r.leave(0)
    },

    MemoryLoadU8 => r.load_memory(r.get_offset_address(), |it: u8| it.into()),
    MemoryLoadI8 => r.load_memory(r.get_offset_address(), |it: i8| it as u32),
    MemoryLoadU16 => r.load_memory(r.get_offset_address(), |it| u16::from_le(it).into()),
    MemoryLoadI16 => r.load_memory(r.get_offset_address(), |it| i16::from_le(it) as u32),
    MemoryLoad32 => r.load_memory(r.get_offset_address(), u32::from_le),
    MemoryLoad64 => {
        let value = r.read_memory(r.get_offset_address(), i64::from_le)?;
        r.put(value)
    },
    MemoryIndexU8 => r.load_memory(r.get_indexed_address(), |it: u8| it.into()),
    MemoryIndexU16 => r.load_memory(r.get_indexed_address(), |it| u16::from_le(it).into()),
    MemoryIndex32 => r.load_memory(r.get_indexed_address(), u32::from_le),
    MemoryStore8 => r.store_memory(|r| r.u32(A) as u8),
    MemoryStore16 => r.store_memory(|r| (r.u32(A) as u16).to_le()),
    MemoryStore32 => r.store_memory(|r| r.u32(A).to_le()),
    MemoryStore64 => r.store_memory(|r| r.u64(A).to_le()),
    MemoryAddress => r.put_u32(r.u32(B).saturating_add(r.u32(C))),
    AddScaled2 => r.put_u32(r.u32(B).wrapping_add(r.u32(C) << 1)),
    AddScaled4 => r.put_u32(r.u32(B).wrapping_add(r.u32(C) << 2)),
    AddScaled8 => r.put_u32(r.u32(B).wrapping_add(r.u32(C) << 3)),
    LoadImm32 => r.put_u32(r.unsigned(B)),
    XorRotl32 => r.put_u32(r.u32(A) ^ r.u32(B).rotate_left(r.bit_count(C, 32))),
    XorShr32 => r.put_u32(r.u32(A) ^ r.u32(B) >> r.bit_count(C, 32)),
    AddSum32 => r.put_u32(r.u32(A).wrapping_add(r.u32(B).wrapping_add(r.u32(C)))),
    AddXor32 => r.put_u32(r.u32(A).wrapping_add(r.u32(B) ^ r.u32(C))),
    AddAnd32 => r.put_u32(r.u32(A).wrapping_add(r.u32(B) & r.u32(C))),
    CountDown32 => {
        let counter = r.u32(A).wrapping_sub(r.unsigned(B));
        r.put_u32(counter)?;
        r.branch_back(counter != 0)
    },
    MemorySize => r.put_u32(r.get_memory_size()),
    MemoryCopy => r.copy_small_range(),
    Unreachable => Err(TrapKind::Unreachable.into()),
}

#[cfg(feature = "linear-memory")]
impl<D: Decoder> Registers<'_, '_, D> {
    #[inline(always)]
    fn get_memory_size(&self) -> u32 {
        self.machine.linear_memory.map.size
    }

    /// Calls `access` with the `size` bytes at `address`, for a `size` of at most 8.
    #[inline(always)]
    fn access_memory<T>(
        &mut self,
        (address, size): (usize, usize),
        is_store: bool,
        access: impl Fn(&Self, *mut u8) -> T,
    ) -> Result<T, Break> {
        let memory = &mut self.machine.linear_memory;
        let pointer = match memory.map.locate_word(address) {
            Some(pointer) if cfg!(compact) => pointer,
            // With its own copy of the access, the addition is part of the addressing mode.
            Some(pointer) => return Ok((access(self, pointer), keep_block()).0),
            // A memory with a constant range has no threaded code. A call would cost each handler a frame.
            None if D::IS_THREADED => {
                cold_path();
                memory.map.locate_directly(address, size).ok_or(TrapKind::MemoryAccess)?
            }
            None => {
                cold_path();
                let address = address.try_into().unwrap_or(u32::MAX);
                match is_store {
                    true => memory.locate_store(address, size as u32)?,
                    false => memory.locate_load(address, size as u32)?.cast_mut(),
                }
            }
        };
        Ok(access(self, pointer))
    }

    /// The fast path of `MemoryCopy`, for a size that consumes no fuel.
    #[inline(always)]
    fn copy_small_range(&mut self) -> Step {
        let (map, size) = (&self.machine.linear_memory.map, self.u32(C) as usize);
        let destination = map.locate_directly(self.u32(A) as usize, size);
        let source = map.locate_directly(self.u32(B) as usize, size);
        let (Some(destination), Some(source), ..=UNMETERED_SIZE) = (destination, source, size)
        else {
            return Err(Break::Runtime);
        };
        // SAFETY: both ranges are inside the buffer, and `copy_from` lets them overlap.
        unsafe { destination.copy_from(source, size) };
        Ok(())
    }
}

/// The verifier refuses the operations that would call these.
#[cfg(not(feature = "linear-memory"))]
impl<D: Decoder> Registers<'_, '_, D> {
    fn get_memory_size(&self) -> u32 {
        0
    }

    fn access_memory<T>(
        &mut self,
        _: (usize, usize),
        _: bool,
        _: impl Fn(&Self, *mut u8) -> T,
    ) -> Result<T, Break> {
        Err(TrapKind::MemoryAccess.into())
    }

    fn copy_small_range(&mut self) -> Step {
        Err(Break::Runtime)
    }
}

impl<D: Decoder> Registers<'_, '_, D> {
    /// Slot `b` plus field `c`. A sum that overflows is outside the memory.
    #[inline(always)]
    fn get_offset_address(&self) -> usize {
        let (base, offset) = (self.u32(B) as usize, self.code.unsigned(C));
        if usize::BITS > 32 {
            return base + offset;
        }
        base.checked_add(offset).unwrap_or_else(|| {
            // A branch is shorter here than a saturating addition.
            cold_path();
            keep_block();
            usize::MAX
        })
    }

    #[inline(always)]
    fn get_indexed_address(&self) -> usize {
        self.u32(B).wrapping_add(self.u32(C)) as usize
    }

    /// Reads the integer of type `T` at `address`, and converts it.
    #[inline(always)]
    fn read_memory<T, U>(&mut self, address: usize, convert: impl Fn(T) -> U) -> Result<U, Break> {
        // SAFETY: the pointer is to that many readable bytes, and any bytes are an integer.
        let read =
            |_: &Self, pointer: *mut u8| convert(unsafe { pointer.cast::<T>().read_unaligned() });
        self.access_memory((address, size_of::<T>()), false, read)
    }

    #[inline(always)]
    fn load_memory<T>(&mut self, address: usize, extend: impl Fn(T) -> u32) -> Step {
        let value = self.read_memory(address, extend)?;
        self.put_u32(value)
    }

    #[inline(always)]
    fn store_memory<T>(&mut self, get_value: impl Fn(&Self) -> T) -> Step {
        // SAFETY: the pointer is to that many writable bytes.
        let write = |this: &Self, pointer: *mut u8| unsafe {
            pointer.cast::<T>().write_unaligned(get_value(this))
        };
        self.access_memory((self.get_offset_address(), size_of::<T>()), true, write)
    }
}
