//! C functions that scripts call.

use core::ffi::{c_char, c_void};
use core::mem::ManuallyDrop;
use core::ptr::null_mut;

use hakmem_core::vm::dynamic::{HostCall, HostOutcome, Value};

use super::config::crowny_binding;
use super::handle::{Handle, RecordError, State, VmBuilder, crowny_vm};
use super::status::crowny_status::{self, *};
use super::value::{crowny_value, make_str};

/// What `crowny_vm::host_call` points to, on the stack of the host function's caller.
pub(super) union ActiveCall<'c, 'a> {
    /// Valid until the call ends, which clears `host_call`.
    pub(super) call: ManuallyDrop<HostCall<'c, 'a>>,
    outcome: ManuallyDrop<HostOutcome>,
}

struct Context(*mut c_void);

// SAFETY: C guarantees that the context is usable from the task that runs the script.
unsafe impl Send for Context {}

#[inline(never)]
pub(super) unsafe fn bind_function(
    builder: &mut VmBuilder,
    handle: Handle,
    binding: &crowny_binding,
    context: *mut c_void,
) -> Result<(), crowny_status> {
    let function = binding.function.ok_or(CROWNY_ERROR_INVALID_ARGUMENT)?;
    // SAFETY: the caller's pointers are valid.
    let (declaration, context) = (unsafe { make_str(binding.declaration) }?, Context(context));
    let call_function = move |(): &mut (), arguments: &mut [Value<'_>], call: HostCall<'_, '_>| {
        let (mut active, context) = (ActiveCall { call: ManuallyDrop::new(call) }, &context);
        // SAFETY: the script runs only through `handle`, which points to `active` only while that is
        // in scope. A `Value` has the layout of a `crowny_value`.
        unsafe {
            handle.locate_host_call().write((&raw mut active).cast());
            function(handle.as_ptr(), arguments.as_ptr().cast(), context.0);
            if handle.locate_host_call().replace(null_mut()).is_null() {
                return ManuallyDrop::take(&mut active.outcome);
            }
            ManuallyDrop::take(&mut active.call).finish(&Value::UNIT)
        }
    };
    builder.bind_dynamic(declaration, call_function).or_record(handle)
}

/// The call of the host function that is running.
#[inline(always)]
pub(super) unsafe fn find_active_call<'c>(
    vm: *mut crowny_vm,
) -> Option<&'c mut ActiveCall<'c, 'c>> {
    // SAFETY: a running handle's `host_call` is null or valid.
    unsafe {
        let handle = Handle::new(vm).ok().filter(|handle| handle.is_in(State::Running))?;
        handle.locate_host_call().read().cast::<ActiveCall<'_, '_>>().as_mut()
    }
}

#[inline(always)]
unsafe fn end_call(
    vm: *mut crowny_vm,
    end: impl FnOnce(HostCall<'_, '_>) -> HostOutcome,
) -> crowny_status {
    // SAFETY: clearing `host_call` keeps the allocator, which `end` may call, from reaching `active`.
    unsafe {
        let Ok(handle) = Handle::new(vm) else { return CROWNY_ERROR_INVALID_ARGUMENT };
        let Some(active) = find_active_call(vm) else { return handle.get_idle_status() };
        handle.locate_host_call().write(null_mut());
        active.outcome = ManuallyDrop::new(end(ManuallyDrop::take(&mut active.call)));
    }
    CROWNY_OK
}

/// `crowny_return`, with `result` passed by address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_return_indirect(
    vm: *mut crowny_vm,
    result: Option<&crowny_value>,
) -> crowny_status {
    let Some(result) = result else { return CROWNY_ERROR_INVALID_ARGUMENT };
    // SAFETY: the caller's pointers are valid.
    unsafe {
        end_call(
            vm,
            #[inline(always)]
            |call| call.finish(result.as_value()),
        )
    }
}

/// In a host function: makes the script trap with `CROWNY_TRAP_HOST`. `message` is not copied, so pass
/// a string literal, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_fail(vm: *mut crowny_vm, message: *const c_char) -> crowny_status {
    // SAFETY: the caller's pointers are valid, and `message` is static.
    unsafe { end_call(vm, |call| call.fail(make_str(message).unwrap_or("no message"))) }
}

/// In a host function: suspends the script with `CROWNY_WAITING`. `crowny_resume` calls the function
/// again, with the same arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_suspend(vm: *mut crowny_vm) -> crowny_status {
    // SAFETY: the caller's pointer is valid.
    unsafe { end_call(vm, |call| call.suspend()) }
}
