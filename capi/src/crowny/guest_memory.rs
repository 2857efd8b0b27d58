//! Checked access to the linear memory of a WebAssembly guest.

use core::ffi::c_void;

use hakmem_core::vm::GuestMemory;

use super::handle::{crowny_vm, with_vm};
use super::host::find_active_call;
use super::status::crowny_status::{self, *};

/// Stores the pointer that `locate` finds, inside a host function or between calls.
unsafe fn write_location<T>(
    vm: *mut crowny_vm,
    output: *mut T,
    locate: impl Fn(GuestMemory<'_>) -> Option<T>,
) -> crowny_status {
    let write_pointer = |memory: GuestMemory<'_>| {
        let pointer = locate(memory).ok_or(CROWNY_ERROR_OUT_OF_RANGE)?;
        // SAFETY: the caller's pointer is null or valid.
        (!output.is_null())
            .then(|| unsafe { output.write(pointer) })
            .ok_or(CROWNY_ERROR_INVALID_ARGUMENT)
    };
    // SAFETY: the caller's pointer is valid.
    unsafe {
        match find_active_call(vm) {
            Some(active) => write_pointer((*active.call).guest_memory()).err().unwrap_or(CROWNY_OK),
            None => with_vm(vm, |vm, _| write_pointer(vm.guest_memory())),
        }
    }
}

/// Checks that a WebAssembly guest has `size` bytes at `address`, and points `bytes` to them. They may
/// be unaligned, and are valid until the guest runs again. A host function may call this before it
/// ends its call. The library needs the `wasm` feature.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_get_guest_bytes(
    vm: *mut crowny_vm,
    address: u32,
    size: u32,
    bytes: *mut *const c_void,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid.
    unsafe { write_location(vm, bytes, |memory| Some(memory.get(address, size)?.as_ptr().cast())) }
}

/// As `crowny_get_guest_bytes`, for bytes that the host writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_get_guest_bytes_mut(
    vm: *mut crowny_vm,
    address: u32,
    size: u32,
    bytes: *mut *mut c_void,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid.
    unsafe {
        write_location(vm, bytes, |mut memory| {
            Some(memory.get_mut(address, size)?.as_mut_ptr().cast())
        })
    }
}
