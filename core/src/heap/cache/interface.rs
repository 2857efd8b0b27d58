//! What the API asks of a geometry: a sized interface and a pointer-only one.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{NonNull, null_mut};

use super::backend::CachePolicy;
use super::heap::CachedHeap;
use super::local::Caches;
use crate::heap::error::PointerError;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// The allocator behind a heap: [`Small`](crate::Small), [`Dense`](crate::heap::Dense) or
/// [`Large`](crate::Large).
///
/// ```
/// use hakmem_core::{LocalHeap, heap::Geometry};
/// fn is_idle<G: Geometry>(heap: &LocalHeap<G>) -> bool {
///     heap.counters().bytes_in_use == 0
/// }
/// ```
///
/// A geometry's internals are private, even through a generic bound:
///
/// ```compile_fail,E0624
/// fn get_class_size<G: hakmem_core::heap::Geometry>() {
///     let _ = G::class_size;
/// }
/// ```
#[expect(private_bounds, reason = "the supertrait seals this trait and hides its items")]
pub trait Geometry: Dispatch {}

impl<G: Dispatch> Geometry for G {}

/// Lets generic code reach the interfaces that a geometry implements for its own [`CachedHeap`].
pub(crate) trait Dispatch: CachePolicy {
    fn as_allocator<L: Lock, C: Caches<Self>, S: Source>(
        heap: &CachedHeap<Self, L, C, S>,
    ) -> &(impl GlobalAlloc + Malloc);
}

/// The operations behind [`Pointers`](crate::heap::Pointers), which documents their contracts.
///
/// # Safety
/// A block fits its layout and its usable size, and is the caller's alone until it is freed.
pub unsafe trait Malloc {
    /// The inlined part of `malloc`, which makes no call.
    #[inline(always)]
    fn malloc_fast(&self, _layout: Layout) -> Option<NonNull<u8>> {
        None
    }

    fn malloc_slow(&self, layout: Layout, zeroed: bool) -> *mut u8;

    /// The inlined part of `free`, which makes no call. Returns whether it freed the block.
    ///
    /// # Safety
    /// As for `free`.
    #[inline(always)]
    unsafe fn free_fast(&self, _ptr: *mut u8) -> bool {
        false
    }

    /// # Safety
    /// As for `free`.
    unsafe fn free_slow(&self, ptr: *mut u8) -> Result<(), PointerError>;

    /// # Safety
    /// As for `free`, but the block stays the caller's.
    unsafe fn usable_size(&self, ptr: *mut u8) -> Result<usize, PointerError>;

    /// # Safety
    /// As for `free`.
    unsafe fn resize(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError>;

    #[inline(always)]
    fn malloc(&self, layout: Layout) -> *mut u8 {
        match self.malloc_fast(layout) {
            Some(block) => block.as_ptr(),
            None => self.malloc_slow(layout, false),
        }
    }

    /// # Safety
    /// `ptr` is a live block of this interface, which is not used again, or is outside the heap.
    #[inline(always)]
    unsafe fn free(&self, ptr: *mut u8) -> Result<(), PointerError> {
        // SAFETY: the contract is the same.
        unsafe { if self.free_fast(ptr) { Ok(()) } else { self.free_slow(ptr) } }
    }

    /// Completes a `resize` by moving the block at `ptr` into `target`. If `target` is null, the
    /// block stays where it is, and is the result only if it fits `new`.
    ///
    /// # Safety
    /// `ptr` is as for `free`, and has `usable_size` bytes. `target` is from `malloc` for `new`.
    #[inline(always)]
    unsafe fn move_block(
        &self,
        ptr: *mut u8,
        usable_size: usize,
        target: *mut u8,
        new: Layout,
    ) -> Result<*mut u8, PointerError> {
        if target.is_null() {
            let fits = new.size() <= usable_size && is_aligned_for(ptr, new);
            return Ok(if fits { ptr } else { null_mut() });
        }
        // SAFETY: both blocks hold the bytes copied, and the caller gives up the old one.
        unsafe {
            if target == ptr {
                // `malloc` can return `ptr` only if it was already free.
                return self.free(target).and(Err(PointerError::DoubleFree));
            }
            target.copy_from_nonoverlapping(ptr, usable_size.min(new.size()));
            self.free(ptr).inspect_err(|_| _ = self.free(target))?;
        }
        Ok(target)
    }
}

#[inline(always)]
pub fn is_aligned_for(ptr: *mut u8, layout: Layout) -> bool {
    ptr.addr() & (layout.align() - 1) == 0
}
