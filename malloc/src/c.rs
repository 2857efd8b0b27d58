//! C's allocation functions, as glibc's manual describes them.
//!
//! The hot ones are the lane and then a jump. What they jump to is `extern "C"` too: a call that
//! could unwind would need a landing pad, and so a stack frame.
//!
//! # Safety
//! Every pointer passed in is null or a live block, as C requires. One that the heap can tell is
//! neither ends the program.

use std::alloc::Layout;
use std::ffi::{c_int, c_void};
use std::ptr::{NonNull, null_mut};

use hakmem_std::heap::PointerError;
use libc::{EINVAL, ENOMEM};

use crate::host::{die, heap};

/// The alignment of `max_align_t`, which glibc promises for blocks of every size.
pub const ALIGN: usize = 16;

/// `None` if no block can be so big, or if `align` is not a power of two.
#[inline(always)]
fn layout(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size, align).and_then(|layout| layout.align_to(ALIGN)).ok()
}

/// A block from the lane alone, which makes no call.
#[inline(always)]
pub fn alloc_in_lane(size: usize) -> Option<NonNull<u8>> {
    // The same as the layout's own test, as far as the lane goes, but it needs no 64-bit constant.
    i32::try_from(size).ok()?;
    heap().pointers().alloc_fast(layout(size, ALIGN)?)
}

/// A block, if there is room for one. `errno` stays as it is.
#[inline(always)]
pub fn alloc(size: usize, align: usize) -> Option<NonNull<u8>> {
    // The lane declines size zero, which real programs ask for all the time.
    NonNull::new(heap().pointers().alloc(layout(size.max(1), align)?))
}

#[inline(always)]
fn to_c_pointer(block: NonNull<u8>) -> *mut c_void {
    block.as_ptr().cast()
}

#[cold]
fn fail(error: c_int) -> *mut c_void {
    // SAFETY: the location is this thread's, for as long as it runs.
    unsafe { *libc::__errno_location() = error };
    null_mut()
}

#[inline(always)]
fn or_no_memory(block: Option<NonNull<u8>>) -> *mut c_void {
    block.map_or_else(|| fail(ENOMEM), to_c_pointer)
}

#[cold]
#[inline(never)]
fn refuse(function: &str, ptr: *mut c_void, error: PointerError) -> ! {
    die(format_args!("{function}({ptr:p}): {error}"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    #[inline(never)]
    extern "C" fn behind_lane(size: usize) -> *mut c_void {
        or_no_memory(alloc(size, ALIGN))
    }
    alloc_in_lane(size).map_or_else(|| behind_lane(size), to_c_pointer)
}

/// The body of `free`, and of `operator delete`.
///
/// # Safety
/// `ptr` is null, or a block that the caller gives up.
#[inline(always)]
pub unsafe fn release(ptr: *mut c_void) {
    #[inline(never)]
    unsafe extern "C" fn behind_lane(ptr: *mut c_void) {
        if ptr.is_null() {
            return;
        }
        // SAFETY: the contract is that of `release`.
        if let Err(error) = unsafe { heap().pointers().free_slow(ptr.cast()) } {
            refuse("free", ptr, error);
        }
    }
    // SAFETY: the contract is the same, and the lane declines null.
    unsafe {
        if !heap().pointers().free_fast(ptr.cast()) {
            behind_lane(ptr);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(ptr: *mut c_void) {
    // SAFETY: the contract is the same.
    unsafe { release(ptr) }
}

/// Programs linked before glibc 2.26 may call this name.
#[unsafe(no_mangle)]
unsafe extern "C" fn cfree(ptr: *mut c_void) {
    // SAFETY: the contract is the same.
    unsafe { release(ptr) }
}

/// The size is not trusted: only the page table can tell a block from any other pointer.
#[unsafe(no_mangle)]
unsafe extern "C" fn free_sized(ptr: *mut c_void, _size: usize) {
    // SAFETY: the contract is the same.
    unsafe { release(ptr) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free_aligned_sized(ptr: *mut c_void, _align: usize, _size: usize) {
    // SAFETY: the contract is the same.
    unsafe { release(ptr) }
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    let layout = count.checked_mul(size).and_then(|size| layout(size.max(1), ALIGN));
    or_no_memory(layout.and_then(|layout| NonNull::new(heap().pointers().alloc_zeroed(layout))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(ptr: *mut c_void, size: usize) -> *mut c_void {
    if ptr.is_null() {
        // SAFETY: `malloc` has no precondition.
        return unsafe { malloc(size) };
    }
    if size == 0 {
        // SAFETY: the caller gives the block up.
        unsafe { free(ptr) };
        return null_mut();
    }
    let Some(layout) = layout(size, ALIGN) else { return fail(ENOMEM) };
    // SAFETY: the caller gives the block up, unless null comes back.
    let resized = unsafe { heap().pointers().realloc(ptr.cast(), layout) };
    or_no_memory(NonNull::new(resized.unwrap_or_else(|error| refuse("realloc", ptr, error))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn reallocarray(ptr: *mut c_void, count: usize, size: usize) -> *mut c_void {
    // SAFETY: the contract is the same.
    count.checked_mul(size).map_or_else(|| fail(ENOMEM), |size| unsafe { realloc(ptr, size) })
}

#[unsafe(no_mangle)]
extern "C" fn aligned_alloc(align: usize, size: usize) -> *mut c_void {
    if align.is_power_of_two() { or_no_memory(alloc(size, align)) } else { fail(EINVAL) }
}

/// Rounds `align` up to a power of two, as glibc does.
#[unsafe(no_mangle)]
extern "C" fn memalign(align: usize, size: usize) -> *mut c_void {
    align
        .checked_next_power_of_two()
        .map_or_else(|| fail(EINVAL), |align| aligned_alloc(align, size))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(out: *mut *mut c_void, align: usize, size: usize) -> c_int {
    if !align.is_power_of_two() || align < size_of::<*mut c_void>() {
        return EINVAL;
    }
    let Some(block) = alloc(size, align) else { return ENOMEM };
    // SAFETY: POSIX has the caller pass a place for the pointer.
    unsafe { out.write(to_c_pointer(block)) };
    0
}

fn os_page() -> usize {
    // SAFETY: it only reads the auxiliary vector, which always has this entry.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

#[unsafe(no_mangle)]
extern "C" fn valloc(size: usize) -> *mut c_void {
    aligned_alloc(os_page(), size)
}

#[unsafe(no_mangle)]
extern "C" fn pvalloc(size: usize) -> *mut c_void {
    size.max(1)
        .checked_next_multiple_of(os_page())
        .map_or_else(|| fail(ENOMEM), |size| valloc(size))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc_usable_size(ptr: *mut c_void) -> usize {
    if ptr.is_null() {
        return 0;
    }
    // SAFETY: the pointer is the caller's block.
    let size = unsafe { heap().pointers().usable_size(ptr.cast()) };
    size.unwrap_or_else(|error| refuse("malloc_usable_size", ptr, error))
}

/// The padding is what glibc leaves at the top of its `sbrk` heap, which has no counterpart here.
#[unsafe(no_mangle)]
extern "C" fn malloc_trim(_padding: usize) -> c_int {
    heap().trim().into()
}

// The compiler gives each function a section. Starting these on a cache line saves a fetch.
// It merges `free` and `cfree` into the section of either.
std::arch::global_asm!(
    ".irp function, malloc, free, cfree, realloc",
    ".pushsection .text.\\function, \"ax\"",
    ".balign 64",
    ".popsection",
    ".endr",
);
