//! The `Allocator` trait of `allocator-api2`, forwarded to that of `core`.

macro_rules! impl_allocator_api2 {
    ([$($generics:tt)*] $type:ty) => {
        const _: () = {
            use core::alloc::{Allocator, Layout};
            use core::ptr::NonNull;

            use ::allocator_api2::alloc::AllocError;

            type Allocation = Result<NonNull<[u8]>, AllocError>;

            // SAFETY: every method forwards to `core`'s trait, and a clone, if the type has one,
            // is an equivalent allocator.
            unsafe impl<$($generics)*> ::allocator_api2::alloc::Allocator for $type {
                #[inline]
                fn allocate(&self, layout: Layout) -> Allocation {
                    Allocator::allocate(self, layout).or(Err(AllocError))
                }

                #[inline]
                fn allocate_zeroed(&self, layout: Layout) -> Allocation {
                    Allocator::allocate_zeroed(self, layout).or(Err(AllocError))
                }

                #[inline]
                unsafe fn deallocate(&self, ptr: NonNull<u8>, layout: Layout) {
                    // SAFETY: the contract is the same.
                    unsafe { Allocator::deallocate(self, ptr, layout) }
                }

                #[inline]
                unsafe fn grow(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Allocation {
                    // SAFETY: the contract is the same.
                    unsafe { Allocator::grow(self, ptr, old, new) }.or(Err(AllocError))
                }

                #[inline]
                unsafe fn shrink(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Allocation {
                    // SAFETY: the contract is the same.
                    unsafe { Allocator::shrink(self, ptr, old, new) }.or(Err(AllocError))
                }
            }
        };
    };
}

pub(crate) use impl_allocator_api2;
