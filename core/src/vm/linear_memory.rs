//! The linear memory of a WebAssembly guest.
//!
//! ```text
//! addresses   | 0 .. constant_start | constant_size bytes | .. size |
//! storage     | buffer              | the image           | the rest of the buffer |
//! ```
//!
//! Most memories have no constant range, and are one buffer.

use super::memory::Block;
use super::trap::TrapKind;
use core::ptr::{dangling_mut, from_mut};

/// The most bytes that a bulk operation writes without consuming fuel.
pub(crate) const UNMETERED_SIZE: usize = 64;

/// Where each address of a linear memory is stored.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct AddressMap {
    /// The start of the buffer, which has [`count_buffer_bytes`](Self::count_buffer_bytes) of
    /// `size` initialised bytes.
    pub(crate) base: *mut u8,
    /// `direct_size - 7`, or 0. An access of any width at an address below it is direct.
    fast_limit: usize,
    /// `min(size, constant_start)`. An address below it is an offset from `base`.
    pub(crate) direct_size: usize,
    pub(crate) size: u32,
    /// `u32::MAX` without a constant range. The range ends at or before `u32::MAX`.
    constant_start: u32,
    constant_size: u32,
    constant_data: *const u8,
}

impl AddressMap {
    /// The `size` bytes at `address`, if they end within `direct_size`.
    #[inline(always)]
    pub(crate) fn locate_directly(&self, address: usize, size: usize) -> Option<*mut u8> {
        (address.checked_add(size)? <= self.direct_size).then(|| self.base.wrapping_add(address))
    }

    /// As [`locate_directly`](Self::locate_directly) for 8 bytes, with one comparison.
    #[inline(always)]
    pub(crate) fn locate_word(&self, address: usize) -> Option<*mut u8> {
        let (mut base, fast_limit) = (self.base, self.fast_limit);
        if cfg!(all(target_arch = "arm", not(compact))) {
            // Loaded before the comparison, both fields take one `ldrd`.
            base = super::hint::hide_pointer(base).cast_mut();
        }
        (address < fast_limit).then(|| base.wrapping_add(address))
    }

    /// The `size` bytes at `address`, if they are all in the buffer.
    pub(crate) fn locate_mut(&self, address: u32, size: u32) -> Result<*mut u8, TrapKind> {
        let end = address.checked_add(size).filter(|&end| end <= self.size);
        let offset = self.count_buffer_bytes(address);
        if self.count_buffer_bytes(end.ok_or(TrapKind::MemoryAccess)?) - offset != size {
            return Err(TrapKind::ReadOnly);
        }
        Ok(self.base.wrapping_add(offset as usize))
    }

    /// The `size` bytes at `address`, if they are all in the buffer or all in the constant range.
    pub(crate) fn locate(&self, address: u32, size: u32) -> Result<*const u8, TrapKind> {
        match self.locate_mut(address, size) {
            Err(TrapKind::ReadOnly) => match address.checked_sub(self.constant_start) {
                Some(offset) if offset + size <= self.constant_size => {
                    Ok(self.constant_data.wrapping_add(offset as usize))
                }
                _ => Err(TrapKind::MemoryAccess),
            },
            outcome => outcome.map(<*mut u8>::cast_const),
        }
    }

    /// How many of the addresses below `end` are in the buffer.
    #[inline(always)]
    fn count_buffer_bytes(&self, end: u32) -> u32 {
        end - end.saturating_sub(self.constant_start).min(self.constant_size)
    }
}

/// A memory of at most `u32::MAX` bytes, which only grows.
#[repr(C)]
pub(crate) struct LinearMemory {
    pub(crate) map: AddressMap,
    /// The size of the buffer.
    capacity: usize,
    /// Whether the buffer is the host's. Otherwise it is a block of the machine's heap.
    is_borrowed: bool,
    /// The bytes of the last load that crossed an end of the constant range.
    gathered_bytes: [u8; 8],
}

impl LinearMemory {
    pub(crate) const EMPTY: Self = Self {
        map: AddressMap {
            base: dangling_mut(),
            fast_limit: 0,
            direct_size: 0,
            size: 0,
            constant_start: u32::MAX,
            constant_size: 0,
            constant_data: dangling_mut(),
        },
        capacity: 0,
        is_borrowed: false,
        gathered_bytes: [0; 8],
    };

    /// An empty memory that can grow to fill `buffer`.
    ///
    /// # Safety
    /// Nothing else may access `buffer` while the memory exists.
    pub(crate) unsafe fn borrow(buffer: &mut [u8]) -> Self {
        let (capacity, base) = (buffer.len(), from_mut(buffer).cast());
        let map = AddressMap { base, ..Self::EMPTY.map };
        Self { map, capacity, is_borrowed: true, ..Self::EMPTY }
    }

    /// The buffer, unless it is the host's.
    #[inline]
    pub(crate) fn get_owned_block(&self) -> Option<Block> {
        (!self.is_borrowed).then(|| Block::new(self.map.base, self.capacity))
    }

    /// # Safety
    /// `block` must be the reallocated [`get_owned_block`](Self::get_owned_block), and no smaller.
    #[inline]
    pub(crate) unsafe fn set_owned_block(&mut self, block: Block) {
        (self.map.base, self.capacity) = (block.start(), block.size());
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// The capacity that a memory of `size` bytes needs.
    #[inline]
    pub(crate) fn compute_buffer_size(&self, size: u32) -> usize {
        self.map.count_buffer_bytes(size) as usize
    }

    /// Extends the memory to `size` bytes with zeros.
    ///
    /// # Safety
    /// `size` must be at least the current size, and the capacity must suffice for it.
    #[inline]
    pub(crate) unsafe fn extend(&mut self, size: u32) {
        let [start, end] = [self.map.size, size].map(|size| self.compute_buffer_size(size));
        // SAFETY: the caller guarantees `start <= end <= capacity`.
        unsafe { self.map.base.add(start).write_bytes(0, end - start) };
        self.map.size = size;
        self.map.direct_size = size.min(self.map.constant_start) as usize;
        self.map.fast_limit = self.map.direct_size.saturating_sub(7);
    }

    /// Makes `data` the constant range, from `address`. The memory must still be empty.
    ///
    /// # Safety
    /// `data` must outlive the memory.
    #[inline]
    pub(crate) unsafe fn map_constant(
        &mut self,
        address: u32,
        data: &[u8],
    ) -> Result<(), TrapKind> {
        if self.map.size != 0 || data.len() > (u32::MAX - address) as usize {
            return Err(TrapKind::MemoryAccess);
        }
        let (constant_size, constant_data) = (data.len() as u32, data.as_ptr());
        self.map = AddressMap { constant_start: address, constant_size, constant_data, ..self.map };
        Ok(())
    }

    /// The slow path of a load of `size` bytes, at most 8. The result is valid until the next call.
    ///
    /// A load may cross an end of the constant range, as in a `strlen` that reads whole words.
    #[cold]
    #[inline(never)]
    pub(crate) fn locate_load(&mut self, address: u32, size: u32) -> Result<*const u8, TrapKind> {
        self.map.locate(address, size).or_else(|_| {
            for (index, byte) in (0..size).zip(&mut self.gathered_bytes) {
                // SAFETY: `locate` returns a readable byte.
                *byte = unsafe { *self.map.locate(address.saturating_add(index), 1)? };
            }
            Ok(self.gathered_bytes.as_ptr())
        })
    }

    /// The slow path of a store of `size` bytes.
    #[cold]
    #[inline(never)]
    pub(crate) fn locate_store(&self, address: u32, size: u32) -> Result<*mut u8, TrapKind> {
        self.map.locate_mut(address, size)
    }
}
