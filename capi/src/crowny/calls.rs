//! Calling script functions, and reading and writing globals.

use core::ffi::c_char;
use core::ptr::slice_from_raw_parts;

use hakmem_core::vm::Function;
use hakmem_core::vm::dynamic::Value;

use super::config::crowny_function;
use super::handle::{RecordError, crowny_vm, with_vm};
use super::status::crowny_status::{self, *};
use super::value::{crowny_value, make_slice, make_str};

/// Looks up a function by a `declaration` such as `"fn update(level: f32) -> f32"`. Unlike an entry
/// point's, the handle is not updated by `crowny_reload`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_find_function(
    vm: *mut crowny_vm,
    declaration: *const c_char,
    function: Option<&mut core::mem::MaybeUninit<crowny_function>>,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid.
    unsafe {
        with_vm(vm, |vm, handle| {
            let output = function.ok_or(CROWNY_ERROR_INVALID_ARGUMENT)?;
            let function = vm.find_declared_function(make_str(declaration)?).or_record(handle)?;
            output.write(crowny_function { bits: function.to_bits() });
            Ok(())
        })
    }
}

/// Calls a script function, and on success stores its result, unless `result` is null.
///
/// An array or a struct is lent without a copy until this returns, even with the call suspended. One
/// that is mutable must not overlap another. A string or an array in `result` points into the VM: it
/// is invalid as soon as the next call on `vm` begins, so copy it before passing it back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_call(
    vm: *mut crowny_vm,
    function: crowny_function,
    arguments: *const crowny_value,
    argument_count: usize,
    result: *mut crowny_value,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid, and a `crowny_value` has the layout of a `Value`.
    unsafe {
        with_vm(
            vm,
            #[inline(always)]
            |vm, handle| {
                let arguments = slice_from_raw_parts(arguments.cast(), argument_count);
                vm.call_raw(function.bits, arguments, result.cast()).or_record(handle)
            },
        )
    }
}

/// Prepares a call and leaves it suspended, for `crowny_resume`. Every argument is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_start(
    vm: *mut crowny_vm,
    function: crowny_function,
    arguments: *const crowny_value,
    argument_count: usize,
) -> crowny_status {
    // SAFETY: as in `crowny_call`.
    unsafe {
        with_vm(vm, |vm, handle| {
            let arguments = make_slice(arguments.cast::<Value<'_>>(), argument_count)?;
            let function = Function::from_bits(function.bits).ok_or(CROWNY_ERROR_STALE_HANDLE)?;
            vm.start_dynamic(function, arguments).or_record(handle)
        })
    }
}

/// Continues the suspended call or top level. `result` is as for `crowny_call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_resume(
    vm: *mut crowny_vm,
    result: *mut crowny_value,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid.
    unsafe {
        with_vm(vm, |vm, handle| {
            crowny_value::write(result, vm.resume_dynamic().or_record(handle)?);
            Ok(())
        })
    }
}

/// Abandons the suspended call, if there is one. Its changes to the globals remain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_cancel(vm: *mut crowny_vm) -> crowny_status {
    // SAFETY: the caller's pointer is valid.
    unsafe {
        with_vm(vm, |vm, _| {
            vm.cancel();
            Ok(())
        })
    }
}

/// Reads a global. `value` is valid for as long as the result of `crowny_call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_get_global(
    vm: *mut crowny_vm,
    name: *const c_char,
    value: *mut crowny_value,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid.
    unsafe {
        with_vm(vm, |vm, handle| {
            (!value.is_null()).then_some(()).ok_or(CROWNY_ERROR_INVALID_ARGUMENT)?;
            crowny_value::write(value, vm.get_global_dynamic(make_str(name)?).or_record(handle)?);
            Ok(())
        })
    }
}

/// Writes a copy of `value` to a global that the script declares `mut`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_set_global(
    vm: *mut crowny_vm,
    name: *const c_char,
    value: crowny_value,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid.
    unsafe {
        with_vm(vm, |vm, handle| {
            vm.set_global_dynamic(make_str(name)?, value.as_value()).or_record(handle)
        })
    }
}
