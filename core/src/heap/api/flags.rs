//! Calls that carry [`Flags`], and the reserve that they can use.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::NonNull;

use super::allocator::impl_allocator;
use super::heap::SharedHeap;
use crate::heap::cache::local::Caches;
use crate::heap::dense::Dense;
use crate::heap::error::RegionError;
use crate::heap::lock::Lock;
use crate::heap::memory::restore_provenance;
use crate::heap::source::{Flags, Source};

/// An allocator that passes the same [`Flags`] with each call to a heap.
/// [`SharedHeap::with_flags`] has an example.
///
/// Free its blocks through a value with the same flags. The heap's own `dealloc` is sound too, but
/// may cache a block of a zone or of the reserve, and then give it to any caller.
pub struct WithFlags<'a, H> {
    heap: &'a H,
    flags: Flags,
}

impl<H> Clone for WithFlags<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H> Copy for WithFlags<'_, H> {}

impl<L: Lock, C: Caches<Dense>, S: Source> SharedHeap<Dense, L, C, S> {
    /// The heap, with `flags` on each call. The source must be [re-entrant](Source::IS_REENTRANT).
    ///
    /// ```
    #[doc = examples!(kernel)]
    /// use hakmem_core::heap::Flags;
    /// let atomic = HEAP.with_flags(Flags { may_use_reserve: true, ..Flags::NONE });
    /// assert_eq!(*Box::new_in(7, atomic), 7);
    /// ```
    #[inline(always)]
    pub const fn with_flags(&self, flags: Flags) -> WithFlags<'_, Self> {
        const { assert!(S::IS_REENTRANT, "`with_flags` requires `Source::IS_REENTRANT`") };
        WithFlags { heap: self, flags }
    }

    /// Adds a region that serves only calls with [`Flags::may_use_reserve`], once the other regions
    /// and the source have refused them.
    ///
    /// # Safety
    /// As for [`add_region`](Self::add_region).
    ///
    /// ```
    #[doc = examples!(kernel)]
    /// let reserve = Vec::leak(vec![0u8; 16 << 10]);
    /// // SAFETY: the bytes are leaked, so only the heap uses them.
    /// unsafe { HEAP.add_reserve(reserve.as_mut_ptr(), reserve.len()) }.unwrap();
    /// ```
    pub unsafe fn add_reserve(&self, start: *mut u8, len: usize) -> Result<(), RegionError> {
        // SAFETY: the contract is the same.
        unsafe { self.0.add_reserve(start, len) }
    }
}

impl<L: Lock, C: Caches<Dense>, S: Source> WithFlags<'_, SharedHeap<Dense, L, C, S>> {
    /// A block of the [pointer-only interface](SharedHeap::pointers), or null. That interface frees
    /// it, and keeps its zone and node if it reallocates it.
    ///
    /// ```
    #[doc = examples!(kernel)]
    /// let block = HEAP.with_flags(hakmem_core::heap::Flags::NONE).malloc(Layout::new::<u64>());
    /// assert_eq!(unsafe { HEAP.pointers().free(block) }, Ok(()));
    /// ```
    #[inline]
    pub fn malloc(self, layout: Layout) -> *mut u8 {
        self.heap.0.malloc_with(layout, self.flags)
    }
}

// SAFETY: the flags only select the memory from which the heap's sized interface allocates.
unsafe impl<L: Lock, C: Caches<Dense>, S: Source> GlobalAlloc
    for WithFlags<'_, SharedHeap<Dense, L, C, S>>
{
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.heap.0.alloc_with(layout, self.flags)
    }

    #[inline]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same, and no block is at address zero.
        unsafe {
            let block = NonNull::new_unchecked(restore_provenance(ptr));
            self.heap.0.dealloc_with(block, layout.size(), self.flags);
        }
    }

    #[inline]
    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.heap.0.realloc_with(restore_provenance(ptr), layout, new_size, self.flags) }
    }
}

impl_allocator!([L: Lock, C: Caches<Dense>, S: Source] WithFlags<'_, SharedHeap<Dense, L, C, S>>);
