//! Allocating, resizing and freeing.

use core::alloc::Layout;
use core::ffi::c_void;
use core::mem::transmute;
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use hakmem_core::heap::PointerError;
use hakmem_core::heap::diagnostics::Capabilities;

use super::backend::{Backend, dispatch, get_owner_backend};
use super::regions::{HAKMEM_CAP_DEFAULT, HEAP, to_required};
use super::statistics::count_failure;
use super::status::hakmem_status::{self, *};

/// The alignment of `hakmem_malloc`, and of `malloc` in newlib and picolibc.
const DEFAULT_ALIGNMENT: usize = 2 * size_of::<usize>();

const DEFAULT_ORDER: &[Capabilities] = &[to_required(HAKMEM_CAP_DEFAULT)];

/// Receives each pointer that the heap refuses to free, resize or measure. No lock is held.
pub type hakmem_fault_handler =
    Option<unsafe extern "C" fn(status: hakmem_status, pointer: *mut c_void)>;

static FAULT_HANDLER: AtomicPtr<()> = AtomicPtr::new(null_mut());

/// Sets the function that learns of an invalid pointer, or with null removes it. The heap itself
/// ignores such a call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_set_fault_handler(handler: hakmem_fault_handler) {
    FAULT_HANDLER.store(handler.map_or(null_mut(), |it| it as *mut ()), Release);
}

#[cold]
fn report_fault(error: PointerError, pointer: *mut c_void) -> hakmem_status {
    // SAFETY: the pointer is null or a handler.
    unsafe {
        if let Some(handler) =
            transmute::<*mut (), hakmem_fault_handler>(FAULT_HANDLER.load(Acquire))
        {
            handler(error.into(), pointer);
        }
    }
    error.into()
}

fn make_layout(size: usize, alignment: usize) -> Option<Layout> {
    let alignment = if alignment == 0 { DEFAULT_ALIGNMENT } else { alignment };
    Layout::from_size_align(size, alignment).ok()
}

fn count_if_null(block: *mut u8) -> *mut c_void {
    if block.is_null() {
        count_failure();
    }
    block.cast()
}

/// A block of `size` bytes, aligned to the size of two pointers, or null. Size 0 gets a block too.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_malloc(size: usize) -> *mut c_void {
    if get_owner_backend().is_none()
        && let Ok(layout) = Layout::from_size_align(size, DEFAULT_ALIGNMENT)
        && let Some(block) = HEAP.select(DEFAULT_ORDER).malloc_fast(layout)
    {
        return block.as_ptr().cast();
    }
    hakmem_allocate(size, 0, HAKMEM_CAP_DEFAULT)
}

/// As `hakmem_malloc`, for `count` elements of `size` bytes, which are cleared.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_calloc(count: usize, size: usize) -> *mut c_void {
    let total_size = count.saturating_mul(size);
    let block = hakmem_malloc(total_size);
    if !block.is_null() {
        // SAFETY: the block has `total_size` bytes.
        unsafe { block.cast::<u8>().write_bytes(0, total_size) };
    }
    block
}

/// A block of `size` bytes in a region that has all of `capabilities`, or null. `alignment` is a
/// power of two, or 0 for that of `hakmem_malloc`.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn hakmem_allocate(size: usize, alignment: usize, capabilities: u32) -> *mut c_void {
    let allocate = |layout| dispatch!(malloc(layout, to_required(capabilities)));
    count_if_null(make_layout(size, alignment).map_or(null_mut(), allocate))
}

/// As `hakmem_reallocate`, with the alignment and the regions of `hakmem_malloc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_realloc(block: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: the contract is the same.
    unsafe { hakmem_reallocate(block, size, 0, HAKMEM_CAP_DEFAULT) }
}

/// Resizes `block` and keeps its contents. It moves if it cannot grow in place, or if it lacks
/// `alignment` or `capabilities`. A null `block` is allocated, and size 0 keeps an empty block.
/// After a null result, `block` is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_reallocate(
    block: *mut c_void,
    size: usize,
    alignment: usize,
    capabilities: u32,
) -> *mut c_void {
    if block.is_null() {
        return hakmem_allocate(size, alignment, capabilities);
    }
    // SAFETY: the caller passes a live block.
    let resize = |new| unsafe { dispatch!(resize(block.cast(), new, to_required(capabilities))) };
    match make_layout(size, alignment).map_or(Ok(null_mut()), resize) {
        Ok(resized) => count_if_null(resized),
        Err(error) => (report_fault(error, block), null_mut()).1,
    }
}

/// Frees `block`. Null is ignored. A pointer outside the heap is always an error, and so is a second
/// free until the memory is reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_free(block: *mut c_void) -> hakmem_status {
    #[inline(never)]
    unsafe fn free_slow(block: *mut c_void) -> hakmem_status {
        if block.is_null() {
            return HAKMEM_OK;
        }
        // SAFETY: the caller gives up the block.
        let result = unsafe { dispatch!(free(block.cast())) };
        result.map_or_else(|error| report_fault(error, block), |()| HAKMEM_OK)
    }
    // SAFETY: the caller gives up the block.
    unsafe {
        if get_owner_backend().is_none() && HEAP.select(&[]).free_fast(block.cast()) {
            return HAKMEM_OK;
        }
        free_slow(block)
    }
}

/// How many bytes of `block` may be used, or 0 if it is null or not a live block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_get_usable_size(block: *mut c_void) -> usize {
    if block.is_null() {
        return 0;
    }
    // SAFETY: the caller passes a live block.
    let result = unsafe { dispatch!(get_usable_size(block.cast())) };
    result.unwrap_or_else(|error| (report_fault(error, block), 0).1)
}

/// The `allocator` for a `crowny_config`. Its blocks have no prefix, and are aligned to 8, so
/// `hakmem_free` does not accept them. `capabilities` is a set of `HAKMEM_CAP_` bits, cast to a
/// pointer; null is `HAKMEM_CAP_DEFAULT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_resize_sized(
    capabilities: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    let (Some(old), Some(_)) = (make_layout(old_size, 8), make_layout(new_size, 8)) else {
        return count_if_null(null_mut());
    };
    let required = to_required(capabilities.addr() as u32);
    // SAFETY: the caller passes null, or a block of this function and its size.
    let resized = unsafe { dispatch!(resize_sized(block.cast(), old, new_size, required)) };
    if new_size == 0 { null_mut() } else { count_if_null(resized) }
}
