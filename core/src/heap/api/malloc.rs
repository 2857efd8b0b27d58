//! The pointer-only interface: `malloc` and `free`, where a free brings no size.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::heap::SharedHeap;
use crate::heap::cache::interface::{Geometry, Malloc};
use crate::heap::cache::local::Caches;
use crate::heap::error::PointerError;
use crate::heap::lock::Lock;
use crate::heap::memory::restore_provenance;
use crate::heap::source::Source;

/// A heap's pointer-only interface, for C's `free` and a kernel's `kfree`.
///
/// Its blocks must be freed through it, and no others may be. A pointer from outside the heap is
/// refused without a byte near it being read.
///
/// ```
/// use core::alloc::Layout;
/// use hakmem_core::{Large, LocalHeap, heap::{Classifier, Config, PointerError}};
///
/// let mut region = vec![0u8; 1 << 20];
/// let config = Config { classifier: Classifier::Header, ..Config::DEFAULT };
/// let heap = LocalHeap::<Large>::with_config(config);
/// // SAFETY: the region outlives the heap, and the block is not used once it is freed.
/// unsafe {
///     heap.add_region(region.as_mut_ptr(), region.len()).unwrap();
///     let block = heap.pointers().alloc(Layout::new::<[u8; 100]>());
///     assert!(heap.pointers().usable_size(block)? >= 100);
///     heap.pointers().free(block)?;
///     assert_eq!(heap.pointers().free(block), Err(PointerError::DoubleFree));
/// }
/// # Ok::<(), PointerError>(())
/// ```
pub struct Pointers<'a, H>(&'a H);

impl<H> Clone for Pointers<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H> Copy for Pointers<'_, H> {}

impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> SharedHeap<G, L, C, S> {
    /// The pointer-only interface.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// fn kmalloc(size: usize) -> *mut u8 {
    ///     Layout::from_size_align(size, 8).map_or(core::ptr::null_mut(), |it| HEAP.pointers().alloc(it))
    /// }
    /// assert!(!kmalloc(100).is_null());
    /// ```
    #[inline(always)]
    pub const fn pointers(&self) -> Pointers<'_, Self> {
        Pointers(self)
    }
}

impl<'a, G: Geometry, L: Lock, C: Caches<G>, S: Source> Pointers<'a, SharedHeap<G, L, C, S>> {
    /// A block for `layout`, or null. Size zero gets a block too.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert!(!HEAP.pointers().alloc(Layout::new::<()>()).is_null());
    /// ```
    #[inline(always)]
    pub fn alloc(self, layout: Layout) -> *mut u8 {
        self.as_malloc().malloc(layout)
    }

    /// Likewise, with `layout.size()` bytes of zeros.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert_eq!(unsafe { *HEAP.pointers().alloc_zeroed(WORD).cast::<u64>() }, 0);
    /// ```
    #[inline]
    pub fn alloc_zeroed(self, layout: Layout) -> *mut u8 {
        let Some(block) = self.alloc_fast(layout) else {
            return self.as_malloc().malloc_slow(layout, true);
        };
        // SAFETY: the block has room for the layout.
        unsafe { block.write_bytes(0, layout.size()) };
        block.as_ptr()
    }

    /// The fast path of [`alloc`](Self::alloc), for a wrapper that has a slow path of its own.
    /// It makes no call; on `None`, use `alloc`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn alloc_fast(self, layout: Layout) -> Option<NonNull<u8>> {
        self.as_malloc().malloc_fast(layout)
    }

    /// Frees a block. Null is ignored.
    ///
    /// # Safety
    /// `ptr` is a live block of this interface, which is not used again, or it points outside the
    /// heap. Any other pointer is a bug, which is reported where it can be seen: see docs/internals/heap.md.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let block = HEAP.pointers().alloc(WORD);
    /// assert_eq!(unsafe { HEAP.pointers().free(block) }, Ok(()));
    /// assert_eq!(unsafe { HEAP.pointers().free(core::ptr::null_mut()) }, Ok(()));
    /// ```
    #[inline(always)]
    pub unsafe fn free(self, ptr: *mut u8) -> Result<(), PointerError> {
        // SAFETY: the contract is the same.
        unsafe { self.as_malloc().free(restore_provenance(ptr)) }
    }

    /// The fast path of [`free`](Self::free). It makes no call; on `false`, use `free_slow`.
    ///
    /// # Safety
    /// As for `free`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn free_fast(self, ptr: *mut u8) -> bool {
        // SAFETY: the contract is the same.
        unsafe { self.as_malloc().free_fast(restore_provenance(ptr)) }
    }

    /// The rest of [`free`](Self::free).
    ///
    /// # Safety
    /// As for `free`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn free_slow(self, ptr: *mut u8) -> Result<(), PointerError> {
        // SAFETY: the contract is the same.
        unsafe { self.as_malloc().free_slow(restore_provenance(ptr)) }
    }

    /// How many bytes of a block may be used: at least as many as were asked for.
    ///
    /// # Safety
    /// As for [`free`](Self::free), but the block stays the caller's.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let block = HEAP.pointers().alloc(Layout::new::<[u8; 100]>());
    /// assert_eq!(unsafe { HEAP.pointers().usable_size(block) }, Ok(112));
    /// ```
    #[inline]
    pub unsafe fn usable_size(self, ptr: *mut u8) -> Result<usize, PointerError> {
        // SAFETY: the contract is the same.
        unsafe { self.as_malloc().usable_size(restore_provenance(ptr)) }
    }

    /// Resizes a block to `new`, in place if it can, keeping its contents. Null means that memory
    /// ran out, and that the block is as it was.
    ///
    /// # Safety
    /// As for [`free`](Self::free).
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let block = HEAP.pointers().alloc(WORD);
    /// unsafe {
    ///     block.write(7);
    ///     let grown = HEAP.pointers().realloc(block, Layout::new::<[u64; 100]>()).unwrap();
    ///     assert_eq!(grown.read(), 7);
    /// }
    /// ```
    #[inline(always)]
    pub unsafe fn realloc(self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError> {
        // SAFETY: the contract is the same.
        unsafe { self.as_malloc().resize(restore_provenance(ptr), new) }
    }

    #[inline(always)]
    fn as_malloc(self) -> &'a impl Malloc {
        G::as_allocator(&self.0.0)
    }
}
