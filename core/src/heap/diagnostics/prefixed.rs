//! A pointer-only interface for any allocator.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::null_mut;

use super::pointer_alloc::{PointerAlloc, move_block};
use crate::heap::error::PointerError;
use crate::heap::memory::restore_provenance;

/// Gives the allocator `H` a [`PointerAlloc`] interface, by storing each block's layout before it.
///
/// The prefix takes two words, or the block's alignment if that is larger. It has a checksum, so an
/// overwritten prefix is an error and does not reach `H` as a wrong layout.
pub struct Prefixed<'a, H: ?Sized> {
    heap: &'a H,
}

/// ```text
/// | padding | Prefix | the caller's bytes |      the whole is a block of `H`, the outer block
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
struct Prefix {
    /// [`compute_checksum`] plus the base-2 logarithm of the outer block's alignment.
    checksum: usize,
    size: usize,
}

fn compute_checksum(ptr: *mut u8, size: usize) -> usize {
    (!ptr.addr() ^ size).rotate_left(usize::BITS / 2)
}

fn locate_prefix(ptr: *mut u8) -> *mut Prefix {
    restore_provenance(ptr).cast::<Prefix>().wrapping_sub(1)
}

/// The layout of the outer block. Its alignment is also the offset of the caller's bytes.
fn compute_outer_layout(size: usize, align: usize) -> Option<Layout> {
    let offset = align.max(size_of::<Prefix>());
    Layout::from_size_align(size.checked_add(offset)?, offset).ok()
}

/// Writes the prefix into `outer`, unless that is null, and returns the caller's address.
///
/// # Safety
/// `outer` is null or a block of `layout`, which is from [`compute_outer_layout`].
unsafe fn write_prefix(outer: *mut u8, layout: Layout) -> *mut u8 {
    if outer.is_null() {
        return outer;
    }
    outer.expose_provenance();
    let (ptr, size) = (outer.wrapping_add(layout.align()), layout.size() - layout.align());
    let checksum = compute_checksum(ptr, size).wrapping_add(layout.align().ilog2() as usize);
    // SAFETY: the prefix is aligned, and lies in the block.
    unsafe { locate_prefix(ptr).write(Prefix { checksum, size }) };
    ptr
}

/// The outer block of `ptr`, and its layout.
///
/// # Safety
/// The two words before `ptr` are readable.
unsafe fn read_prefix(ptr: *mut u8) -> Result<(*mut u8, Layout), PointerError> {
    if !ptr.addr().is_multiple_of(size_of::<Prefix>()) {
        return Err(PointerError::NotABlock);
    }
    // SAFETY: the prefix is aligned, and the caller guarantees that it is readable.
    let Prefix { checksum, size } = unsafe { locate_prefix(ptr).read() };
    let layout = u32::try_from(checksum.wrapping_sub(compute_checksum(ptr, size)))
        .ok()
        .and_then(|shift| 1usize.checked_shl(shift))
        .filter(|&align| align >= size_of::<Prefix>())
        .and_then(|align| compute_outer_layout(size, align))
        .ok_or(PointerError::NotABlock)?;
    Ok((restore_provenance(ptr).wrapping_sub(layout.align()), layout))
}

impl<'a, H: ?Sized> Prefixed<'a, H> {
    /// The interface for `heap`. It has no state, so any `Prefixed` of `heap` can free its blocks.
    pub const fn new(heap: &'a H) -> Self {
        Self { heap }
    }
}

// SAFETY: a block is the part of one of the heap's that follows its prefix.
unsafe impl<H: GlobalAlloc + ?Sized> PointerAlloc for Prefixed<'_, H> {
    fn malloc(&self, layout: Layout) -> *mut u8 {
        let Some(layout) = compute_outer_layout(layout.size(), layout.align()) else {
            return null_mut();
        };
        // SAFETY: the layout includes a prefix, so its size is not zero.
        unsafe { write_prefix(self.heap.alloc(layout), layout) }
    }

    unsafe fn free(&self, ptr: *mut u8) -> Result<(), PointerError> {
        // SAFETY: the caller gives up the outer block. Inverting the checksum makes a second free
        // fail, for as long as the heap leaves it there.
        unsafe {
            let (outer, layout) = read_prefix(ptr)?;
            (*locate_prefix(ptr)).checksum ^= usize::MAX;
            self.heap.dealloc(outer, layout);
        }
        Ok(())
    }

    unsafe fn resize(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError> {
        // SAFETY: the outer block is the caller's, and `layout` is valid and has its alignment.
        unsafe {
            let (outer, old) = read_prefix(ptr)?;
            if new.align() > old.align() {
                return move_block(self, ptr, new);
            }
            let Some(layout) = compute_outer_layout(new.size(), old.align()) else {
                return Ok(null_mut());
            };
            // If the block moves, `ptr` must no longer pass for a live one.
            (*locate_prefix(ptr)).checksum ^= usize::MAX;
            let resized = self.heap.realloc(outer, old, layout.size());
            if resized.is_null() {
                write_prefix(outer, old);
            }
            Ok(write_prefix(resized, layout))
        }
    }

    unsafe fn get_usable_size(&self, ptr: *mut u8) -> Result<usize, PointerError> {
        // SAFETY: a live block has a prefix.
        unsafe { read_prefix(ptr) }.map(|(_, layout)| layout.size() - layout.align())
    }
}
