//! `Allocator`, for collections that live on a heap of their own: `Vec::new_in(&HEAP)`.

use core::alloc::{AllocError, GlobalAlloc, Layout};
use core::ptr::NonNull;

use super::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::Caches;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

pub type Allocation = Result<NonNull<[u8]>, AllocError>;

/// Calls `allocate` unless `layout` has size zero, which `GlobalAlloc` does not allow.
#[inline(always)]
pub fn allocate_with(layout: Layout, allocate: impl FnOnce() -> *mut u8) -> Allocation {
    let block = match layout.size() {
        0 => layout.dangling_ptr(),
        _ => NonNull::new(allocate()).ok_or(AllocError)?,
    };
    Ok(NonNull::slice_from_raw_parts(block, layout.size()))
}

/// Implements `Allocator`, and that of `allocator-api2`, through the type's `GlobalAlloc`.
///
/// The type's blocks must stay valid when it moves, and a clone must be able to free them.
macro_rules! impl_allocator {
    ([$($generics:tt)*] $type:ty) => {
        const _: () = {
            use core::alloc::{Allocator, Layout};
            use core::ptr::NonNull;

            use $crate::heap::api::allocator::{Allocation, allocate_with};

            // SAFETY: the macro's requirement, and `GlobalAlloc` does not unwind.
            unsafe impl<$($generics)*> Allocator for $type {
                #[inline]
                fn allocate(&self, layout: Layout) -> Allocation {
                    // SAFETY: the size is not zero.
                    allocate_with(layout, || unsafe { self.alloc(layout) })
                }

                #[inline]
                fn allocate_zeroed(&self, layout: Layout) -> Allocation {
                    // SAFETY: the size is not zero.
                    allocate_with(layout, || unsafe { self.alloc_zeroed(layout) })
                }

                #[inline]
                unsafe fn deallocate(&self, ptr: NonNull<u8>, layout: Layout) {
                    if layout.size() != 0 {
                        // SAFETY: a block has exactly its layout's size, so no other layout fits.
                        unsafe { self.dealloc(ptr.as_ptr(), layout) }
                    }
                }

                #[inline]
                unsafe fn grow(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Allocation {
                    // SAFETY: `ptr` has layout `old`, and both blocks hold the bytes copied.
                    unsafe {
                        if old.align() == new.align() && old.size() != 0 && new.size() != 0 {
                            let resize = || self.realloc(ptr.as_ptr(), old, new.size());
                            return allocate_with(new, resize);
                        }
                        let block = self.allocate(new)?;
                        block.cast().copy_from_nonoverlapping(ptr, old.size().min(new.size()));
                        self.deallocate(ptr, old);
                        Ok(block)
                    }
                }

                #[inline]
                unsafe fn shrink(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Allocation {
                    // SAFETY: this `grow` also accepts a smaller `new`.
                    unsafe { self.grow(ptr, old, new) }
                }
            }
        };

        #[cfg(feature = "allocator-api2")]
        $crate::heap::api::allocator_api2::impl_allocator_api2!([$($generics)*] $type);
    };
}

pub(crate) use impl_allocator;

impl_allocator!([G: Geometry, L: Lock, C: Caches<G>, S: Source] SharedHeap<G, L, C, S>);
