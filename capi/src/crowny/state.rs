//! Keeping a script's globals across a reload or a reboot.

use core::ffi::c_void;

use hakmem_core::vm::Loss;

use super::config::crowny_loss::*;
use super::config::crowny_loss_handler;
use super::handle::{RecordError, crowny_vm, with_vm};
use super::status::crowny_status::{self, *};
use super::value::make_slice;

/// # Safety
/// `handler` is null, or may be called with `context`.
pub(super) unsafe fn make_loss_reporter(
    handler: crowny_loss_handler,
    context: *mut c_void,
) -> impl FnMut(&str, Loss) {
    move |name, loss| {
        let reason = match loss {
            Loss::Removed => CROWNY_LOSS_REMOVED,
            Loss::TypeChanged => CROWNY_LOSS_TYPE_CHANGED,
            Loss::Immutable => CROWNY_LOSS_IMMUTABLE,
            _ => CROWNY_LOSS_UNSUPPORTED,
        };
        if let Some(handler) = handler {
            // SAFETY: the caller's contract.
            unsafe { handler(name.into(), reason, context) };
        }
    }
}

/// Writes a snapshot of the script's globals to `buffer`, and its size to `size`. After
/// `CROWNY_ERROR_BUFFER_TOO_SMALL`, `size` is the capacity that it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_save_state(
    vm: *mut crowny_vm,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid, and the slice is cleared before it is made.
    unsafe {
        with_vm(vm, |vm, handle| {
            if size.is_null() || buffer.is_null() && capacity != 0 {
                return Err(CROWNY_ERROR_INVALID_ARGUMENT);
            }
            let required_size = vm.snapshot_size().or_record(handle)?;
            size.write(required_size);
            if required_size > capacity {
                return Err(CROWNY_ERROR_BUFFER_TOO_SMALL);
            }
            buffer.cast::<u8>().write_bytes(0, required_size);
            let buffer = core::slice::from_raw_parts_mut(buffer.cast(), required_size);
            vm.save_snapshot(buffer).map(drop).or_record(handle)
        })
    }
}

/// Restores the globals that have the names and types of those in a snapshot, which may be of another
/// version of the script. Bytes after its end are ignored. `on_state_lost` may be null. After an
/// error no global has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_restore_state(
    vm: *mut crowny_vm,
    snapshot: *const c_void,
    size: usize,
    on_state_lost: crowny_loss_handler,
    context: *mut c_void,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid.
    unsafe {
        with_vm(vm, |vm, handle| {
            let report = make_loss_reporter(on_state_lost, context);
            vm.restore_snapshot(make_slice(snapshot.cast(), size)?, report).or_record(handle)
        })
    }
}
