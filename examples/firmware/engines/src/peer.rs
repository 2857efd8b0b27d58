//! The Rust side of `peers/engine.h`.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::{CStr, c_char, c_void};
use core::marker::PhantomData;
use core::ptr::{from_ref, null_mut};

use crate::Program;
use crate::heap::CountingHeap;

unsafe extern "C" {
    fn engine_load(heap: *const c_void, image: *const u8, size: usize, linear_memory_size: usize);
    fn engine_copy_input(input: *const u8, length: usize);
    fn engine_call_with_integer(value: i32) -> i32;
    fn engine_call_with_input() -> i32;
}

/// The program that was loaded last. Dropping it frees nothing: its heap is discarded whole.
pub struct Engine<'a>(PhantomData<&'a CountingHeap>);

impl<'a> Engine<'a> {
    pub fn load(program: &Program, heap: &'a CountingHeap) -> Self {
        let Program { image, linear_memory_size, .. } = *program;
        // SAFETY: `image` is static, and `heap` outlives every call of the engine.
        unsafe {
            engine_load(from_ref(heap).cast(), image.as_ptr(), image.len(), linear_memory_size)
        };
        Self(PhantomData)
    }

    pub fn copy_input(&mut self, input: &'static [u8]) {
        // SAFETY: a program is loaded, and `input` is static.
        unsafe { engine_copy_input(input.as_ptr(), input.len()) }
    }

    #[inline(always)]
    pub fn call_with_integer(&mut self, value: i32) -> i32 {
        // SAFETY: a program is loaded.
        unsafe { engine_call_with_integer(value) }
    }

    /// Passes the bytes that `copy_input` received.
    #[inline(always)]
    pub fn call_with_bytes(&mut self, _: &[u8]) -> i32 {
        // SAFETY: a program is loaded.
        unsafe { engine_call_with_input() }
    }
}

/// # Safety
/// `block` is null, or is a live block of `old_size` bytes from this function and `heap`.
#[unsafe(no_mangle)]
unsafe extern "C" fn host_reallocate(
    heap: &CountingHeap,
    block: *mut u8,
    old_size: usize,
    new_size: usize,
) -> *mut u8 {
    let get_layout = |size| Layout::from_size_align(size, 8).expect("the size fits in `isize`");
    // SAFETY: the caller guarantees `block`, and no arm requests zero bytes.
    unsafe {
        match (block.is_null(), new_size) {
            (true, 0) => null_mut(),
            (true, _) => heap.alloc(get_layout(new_size)),
            (false, 0) => {
                heap.dealloc(block, get_layout(old_size));
                null_mut()
            }
            (false, _) => heap.realloc(block, get_layout(old_size), new_size),
        }
    }
}

/// # Safety
/// `message` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn host_fail(message: *const c_char) -> ! {
    // SAFETY: the contract is the same.
    let message = unsafe { CStr::from_ptr(message) };
    panic!("{}", message.to_str().unwrap_or("the error message is not UTF-8"))
}

/// Replaces the C library's, which needs signals.
#[unsafe(no_mangle)]
extern "C" fn abort() -> ! {
    panic!("the engine called abort")
}
