//! The copy, in the current format, that a VM runs in place of a version 1 image.

use crate::bytecode::{Image, Upgrade};
use crate::vm::{Error, TrapKind};
use core::alloc::{GlobalAlloc, Layout};
use core::ptr::NonNull;

/// A migrated image. Its memory is outside the VM's budget, which was chosen without it.
pub(super) struct MigratedImage<'a> {
    bytes: Buffer<'a, u8>,
    /// See [`Upgrade::max_fuel_ratio`].
    pub(super) fuel_ratio: u32,
}

impl<'a> MigratedImage<'a> {
    pub(super) fn new(upgrade: Upgrade<'_>, allocator: &'a dyn GlobalAlloc) -> Result<Self, Error> {
        let mut bytes = Buffer::allocate(upgrade.output_size(), allocator)?;
        let mut scratch = Buffer::allocate(upgrade.scratch_len(), allocator)?;
        // SAFETY: both buffers are zeroed, and nothing else points to them.
        unsafe { upgrade.write(bytes.elements.as_mut(), scratch.elements.as_mut()) }?;
        Ok(Self { bytes, fuel_ratio: upgrade.max_fuel_ratio() })
    }

    /// The most bytes that may be added to the VM's memory budget.
    pub(super) fn compute_max_extension(&self) -> usize {
        self.bytes.layout.size().saturating_mul(MAX_EXTENSION_PER_BYTE)
    }

    /// # Safety
    /// The result must not be used after `self` is dropped.
    pub(super) unsafe fn get_image(&self) -> Image<'a> {
        // SAFETY: `Upgrade::write` verified the bytes, which never move or change.
        unsafe { Image::relocated(self.bytes.elements.as_ref()) }
    }
}

/// The most by which a memory budget is extended for each byte of a migrated image. It keeps a
/// forged image from claiming more by declaring large frames.
const MAX_EXTENSION_PER_BYTE: usize = 8;

/// An owned array from `allocator`.
struct Buffer<'a, T> {
    elements: NonNull<[T]>,
    layout: Layout,
    allocator: &'a dyn GlobalAlloc,
}

impl<'a, T> Buffer<'a, T> {
    /// Allocates `len` elements whose bytes are zero.
    fn allocate(len: usize, allocator: &'a dyn GlobalAlloc) -> Result<Self, TrapKind> {
        let layout = Layout::array::<T>(len).ok().filter(|layout| layout.size() != 0);
        let layout = layout.ok_or(TrapKind::OutOfMemory)?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { allocator.alloc_zeroed(layout) });
        let elements =
            NonNull::slice_from_raw_parts(start.ok_or(TrapKind::OutOfMemory)?.cast(), len);
        Ok(Self { elements, layout, allocator })
    }
}

impl<T> Drop for Buffer<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the block is from this allocator, with this layout.
        unsafe { self.allocator.dealloc(self.elements.as_ptr().cast(), self.layout) };
    }
}
