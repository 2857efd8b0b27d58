//! The allocator that serves a request: the regions themselves, or the owners' accounts over them.

use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;
use core::ptr::{self, null_mut};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use hakmem_core::heap::PointerError;
use hakmem_core::heap::diagnostics::{Capabilities, PointerAlloc};

use super::regions::HEAP;

/// The operations of [`PointerAlloc`], with the capabilities that a new block requires.
pub(super) trait Backend: Sync {
    fn malloc(&self, layout: Layout, required: Capabilities) -> *mut u8;

    unsafe fn free(&self, block: *mut u8) -> Result<(), PointerError>;

    unsafe fn resize(
        &self,
        block: *mut u8,
        new: Layout,
        required: Capabilities,
    ) -> Result<*mut u8, PointerError>;

    unsafe fn get_usable_size(&self, block: *mut u8) -> Result<usize, PointerError>;

    /// As [`resize_sized`], for a block with no prefix.
    unsafe fn resize_sized(
        &self,
        block: *mut u8,
        old: Layout,
        new_size: usize,
        required: Capabilities,
    ) -> *mut u8;
}

/// Null, or the backend that charges owners. Only `hakmem_enable_owners` names that one, so a
/// firmware that does not call it links none of it.
static OWNER_BACKEND: AtomicPtr<&'static dyn Backend> = AtomicPtr::new(null_mut());

pub(super) fn set_owner_backend(backend: &'static &'static dyn Backend) {
    // Otherwise LLVM sees that only one value is ever stored, and calls that backend directly.
    OWNER_BACKEND.store(black_box(ptr::from_ref(backend).cast_mut()), Relaxed);
}

#[inline(always)]
pub(super) fn get_owner_backend() -> Option<&'static dyn Backend> {
    // SAFETY: the pointer is null or from a static reference.
    unsafe { OWNER_BACKEND.load(Relaxed).as_ref() }.copied()
}

/// Calls a method of the backend in use. `Direct` gets no vtable, which would link all its methods.
macro_rules! dispatch {
    ($method:ident($($argument:expr),*)) => {
        match $crate::heap::backend::get_owner_backend() {
            Some(backend) => backend.$method($($argument),*),
            None => $crate::heap::backend::Direct.$method($($argument),*),
        }
    };
}
pub(super) use dispatch;

/// Allocates if `block` is null, frees if `new_size` is 0, and otherwise reallocates.
///
/// # Safety
/// `block` is null or a block of `heap` with the layout `old`. `new_size` is valid for its alignment.
pub(super) unsafe fn resize_sized(
    heap: &impl GlobalAlloc,
    block: *mut u8,
    old: Layout,
    new_size: usize,
) -> *mut u8 {
    // SAFETY: the caller's contract, and no call has a size of 0.
    unsafe {
        match (block.is_null(), new_size) {
            (true, 0) => null_mut(),
            (true, _) => heap.alloc(Layout::from_size_align_unchecked(new_size, old.align())),
            (false, 0) => (heap.dealloc(block, old), null_mut()).1,
            (false, _) => heap.realloc(block, old, new_size),
        }
    }
}

/// The regions, with no owners.
pub(super) struct Direct;

impl Backend for Direct {
    fn malloc(&self, layout: Layout, required: Capabilities) -> *mut u8 {
        HEAP.select(&[required]).malloc(layout)
    }

    unsafe fn free(&self, block: *mut u8) -> Result<(), PointerError> {
        // SAFETY: the contract is the same.
        unsafe { HEAP.select(&[]).free(block) }
    }

    unsafe fn resize(
        &self,
        block: *mut u8,
        new: Layout,
        required: Capabilities,
    ) -> Result<*mut u8, PointerError> {
        // SAFETY: the contract is the same.
        unsafe { HEAP.select(&[required]).resize(block, new) }
    }

    unsafe fn get_usable_size(&self, block: *mut u8) -> Result<usize, PointerError> {
        // SAFETY: the contract is the same.
        unsafe { HEAP.select(&[]).get_usable_size(block) }
    }

    unsafe fn resize_sized(
        &self,
        block: *mut u8,
        old: Layout,
        new_size: usize,
        required: Capabilities,
    ) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { resize_sized(&HEAP.select(&[required]), block, old, new_size) }
    }
}
