//! Script closures that the firmware keeps and calls.

use core::mem::MaybeUninit;
use core::ptr::{null_mut, slice_from_raw_parts};

use super::handle::{Handle, RecordError, crowny_vm, with_vm};
use super::host::find_active_call;
use super::status::crowny_status::{self, *};
use super::value::crowny_value;

/// A closure or a function of the script, from `crowny_keep_callback`. It is stale in another VM, and
/// after `crowny_release_callback`, a successful `crowny_reload` or `crowny_destroy`. Its members are
/// private.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct crowny_callback {
    key: u64,
    vm_address: usize,
}

impl crowny_callback {
    /// Its key in `vm`. Keys start at 1, so 0 finds no closure.
    fn get_key(self, vm: *mut crowny_vm) -> u64 {
        if self.vm_address == vm.addr() { self.key } else { 0 }
    }
}

/// In a host function: keeps the argument `argument_index`, which must have a function type, and stores
/// its handle in `callback`. The closure counts against the memory limit until it is released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_keep_callback(
    vm: *mut crowny_vm,
    argument_index: usize,
    callback: Option<&mut MaybeUninit<crowny_callback>>,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid. Clearing `host_call` keeps the allocator from reaching
    // the active call while it is borrowed here.
    unsafe {
        let (Ok(handle), Some(callback)) = (Handle::new(vm), callback) else {
            return CROWNY_ERROR_INVALID_ARGUMENT;
        };
        let Some(active) = find_active_call(vm) else { return handle.get_idle_status() };
        let (key, host_call) =
            (handle.take_callback_key(), handle.locate_host_call().replace(null_mut()));
        let outcome = (*active.call).keep_callback(argument_index, key);
        handle.locate_host_call().write(host_call);
        if let Err(error) = outcome {
            return handle.record_error(error);
        }
        callback.write(crowny_callback { key, vm_address: vm.addr() });
        CROWNY_OK
    }
}

/// As `crowny_call`, for a closure that `crowny_keep_callback` has kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_call_callback(
    vm: *mut crowny_vm,
    callback: crowny_callback,
    arguments: *const crowny_value,
    argument_count: usize,
    result: *mut crowny_value,
) -> crowny_status {
    let (key, arguments) =
        (callback.get_key(vm), slice_from_raw_parts(arguments.cast(), argument_count));
    // SAFETY: as in `crowny_call`.
    unsafe {
        with_vm(vm, |vm, handle| {
            vm.call_callback_raw(key, arguments, result.cast()).or_record(handle)
        })
    }
}

/// Releases a closure, so that the collector can free what it captures. A host function may call this,
/// even for the closure that is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_release_callback(
    vm: *mut crowny_vm,
    callback: crowny_callback,
) -> crowny_status {
    let key = callback.get_key(vm);
    // SAFETY: the caller's pointer is valid.
    unsafe {
        match find_active_call(vm) {
            Some(active) => (*active.call)
                .release_callback(key)
                .map_or(CROWNY_ERROR_STALE_HANDLE, |()| CROWNY_OK),
            None => with_vm(vm, |vm, handle| vm.release_callback(key).or_record(handle)),
        }
    }
}
