//! The interface of an allocator whose `free` takes no layout.

use core::alloc::Layout;

use crate::heap::error::PointerError;

/// An allocator that finds the size of a block by itself, as C's `free` requires.
///
/// [`Placement`](super::Placement) implements it with the prefix of its banks' heaps, and
/// [`Prefixed`](super::Prefixed) for any `GlobalAlloc`. A block must be freed through the interface
/// that allocated it.
///
/// # Safety
/// A block fits its layout and its usable size, and is the caller's alone until it is freed.
pub unsafe trait PointerAlloc {
    /// A block for `layout`, or null. Size zero gets a block too.
    fn malloc(&self, layout: Layout) -> *mut u8;

    /// Frees the block at `ptr`.
    ///
    /// # Errors
    /// If `ptr` is detected not to be a live block. Nothing is then changed.
    ///
    /// # Safety
    /// `ptr` is a live block of this interface, and is not used again.
    unsafe fn free(&self, ptr: *mut u8) -> Result<(), PointerError>;

    /// Resizes the block at `ptr` to `new`, and keeps its contents. A null result means that memory
    /// is exhausted, and that the block is unchanged.
    ///
    /// # Errors
    /// As for [`free`](Self::free).
    ///
    /// # Safety
    /// `ptr` is a live block of this interface, and is not used again unless the result is null.
    unsafe fn resize(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError>;

    /// How many bytes of the block at `ptr` may be used: at least as many as were requested.
    ///
    /// # Errors
    /// As for [`free`](Self::free).
    ///
    /// # Safety
    /// `ptr` is a live block of this interface.
    unsafe fn get_usable_size(&self, ptr: *mut u8) -> Result<usize, PointerError>;
}

/// Resizes the block at `ptr` by copying it to a new one.
///
/// # Safety
/// As for [`PointerAlloc::resize`].
pub unsafe fn move_block(
    heap: &impl PointerAlloc,
    ptr: *mut u8,
    new: Layout,
) -> Result<*mut u8, PointerError> {
    // SAFETY: the contract is the same, and both blocks hold the bytes copied.
    unsafe {
        let usable_size = heap.get_usable_size(ptr)?;
        let moved = heap.malloc(new);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(ptr, usable_size.min(new.size()));
            heap.free(ptr)?;
        }
        Ok(moved)
    }
}
