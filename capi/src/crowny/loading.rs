//! Loading, replacing and destroying a script.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::null_mut;

use hakmem_core::vm::{Error, Image, TrapKind};

use super::allocator::Allocator;
use super::config::{crowny_config, crowny_function};
use super::handle::{
    Handle, LoadedVm, RecordError, Runtime, State, VmBuilder, crowny_vm, with_runtime,
};
use super::host::bind_function;
use super::state::make_loss_reporter;
use super::status::crowny_status::{self, *};
use super::value::{make_slice, make_str};

/// Verifies and loads an image, binds the host functions, checks the entry points, and runs the top
/// level. Bytes after the end of the image are ignored.
///
/// After `CROWNY_OUT_OF_FUEL` or `CROWNY_WAITING` the VM is loaded, and its top level is suspended.
/// After an error it holds no memory, and `crowny_format_error` can still be called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_load(
    vm: *mut crowny_vm,
    config: Option<&crowny_config>,
    image: *const c_void,
    image_size: usize,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid, and each state is set once its members are.
    unsafe {
        let (Ok(handle), Some(config)) = (Handle::new(vm), config) else {
            return CROWNY_ERROR_INVALID_ARGUMENT;
        };
        if handle.is_in(State::Ready) || handle.is_in(State::Running) {
            return CROWNY_ERROR_BUSY;
        }
        crowny_destroy(vm);
        handle.locate_failure().write(None);
        handle.locate_host_call().write(null_mut());
        handle.set_state(Some(State::Running));
        let status = start_script(handle, config, image, image_size, |runtime, status| {
            handle.locate_runtime().write(runtime);
            Ok(status)
        });
        handle.set_state(Some(if status.is_ok() { State::Ready } else { State::Failed }));
        status.unwrap_or_else(|error| error)
    }
}

/// Replaces the script, and keeps its state. The new script is loaded beside the old one, and its top
/// level runs. Then each `mut` global takes the value of the old one with its name and type.
///
/// After any error the old script is still loaded, and its handles are valid. The error is
/// `CROWNY_ERROR_BUSY` if the old script is suspended, or if the new one's top level suspends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_reload(
    vm: *mut crowny_vm,
    config: Option<&crowny_config>,
    image: *const c_void,
    image_size: usize,
) -> crowny_status {
    // SAFETY: the caller's pointers are valid, and both runtimes are loaded.
    unsafe {
        with_runtime(vm, |old, handle| {
            let config = config.ok_or(CROWNY_ERROR_INVALID_ARGUMENT)?;
            if (*old).vm.assume_init_ref().is_suspended() {
                return Err(CROWNY_ERROR_BUSY);
            }
            #[cfg(feature = "wasm")]
            if let (used, new) = ((*old).guest_memory, locate_guest_memory(config))
                && used.start.max(new.start) < used.end.min(new.end)
            {
                return Err(CROWNY_ERROR_INVALID_ARGUMENT);
            }
            start_script(handle, config, image, image_size, |new, status| {
                if status != CROWNY_OK {
                    return Err(CROWNY_ERROR_BUSY);
                }
                let [new_vm, old_vm] = [new, old].map(|it| (*it).vm.assume_init_mut());
                let report = make_loss_reporter(config.on_state_lost, config.context);
                new_vm.carry_over(old_vm, report).or_record(handle)?;
                handle.locate_runtime().write(new);
                *handle.locate_failure() = None;
                Runtime::free(old, true);
                Ok(status)
            })
            .map(drop)
        })
    }
}

/// Frees all the memory of `vm`, and makes its handle stale. It accepts a VM whose load failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_destroy(vm: *mut crowny_vm) -> crowny_status {
    // SAFETY: the handle is made stale as soon as its runtime is freed.
    unsafe {
        let Ok(handle) = Handle::new(vm) else { return CROWNY_ERROR_INVALID_ARGUMENT };
        if handle.is_in(State::Ready) {
            handle.set_state(Some(State::Running));
            Runtime::free(*handle.locate_runtime(), true);
        } else if !handle.is_in(State::Failed) {
            return handle.get_refusal();
        }
        handle.locate_failure().drop_in_place();
        handle.set_state(None);
        CROWNY_OK
    }
}

/// Loads a script and runs its top level. Unless that fails, `install` gets the runtime and the top
/// level's status, and owns the runtime if it succeeds. Only then are the entry points stored.
unsafe fn start_script(
    handle: Handle,
    config: &crowny_config,
    image: *const c_void,
    image_size: usize,
    install: impl FnOnce(*mut Runtime, crowny_status) -> Result<crowny_status, crowny_status>,
) -> Result<crowny_status, crowny_status> {
    // SAFETY: the caller's pointers are valid, and the runtime is freed unless it is installed.
    unsafe {
        let runtime = load_runtime(handle, config, image, image_size)?;
        let outcome = run_top_level((*runtime).vm.assume_init_mut(), handle, config)
            .and_then(|status| install(runtime, status));
        if outcome.is_ok() {
            find_entry_points((*runtime).vm.assume_init_ref(), handle, config, true)?;
        } else {
            Runtime::free(runtime, true);
        }
        outcome
    }
}

/// `Ok` is `CROWNY_OK`, or the reason for a suspension.
unsafe fn run_top_level(
    vm: &mut LoadedVm,
    handle: Handle,
    config: &crowny_config,
) -> Result<crowny_status, crowny_status> {
    // SAFETY: the caller's pointers are valid.
    unsafe { find_entry_points(vm, handle, config, false) }?;
    if config.fuel_per_call == 0 && config.fuel != 0 {
        vm.set_fuel(config.fuel);
    }
    let Err(status) = vm.run().or_record(handle) else { return Ok(CROWNY_OK) };
    // SAFETY: the handle is running, so its failure is initialised.
    if let Some(failure) = unsafe { &mut *handle.locate_failure() } {
        failure.is_in_loaded_image = false;
    }
    if vm.is_suspended() { Ok(status) } else { Err(status) }
}

unsafe fn find_entry_points(
    vm: &LoadedVm,
    handle: Handle,
    config: &crowny_config,
    stores_handles: bool,
) -> Result<(), crowny_status> {
    // SAFETY: the caller's pointers are valid.
    unsafe {
        for entry_point in make_slice(config.entry_points, config.entry_point_count)? {
            let declaration = make_str(entry_point.declaration)?;
            let function = vm.find_declared_function(declaration).or_record(handle)?;
            let output = entry_point.function.as_mut().ok_or(CROWNY_ERROR_INVALID_ARGUMENT)?;
            if stores_handles {
                *output = crowny_function { bits: function.to_bits() };
            }
        }
    }
    Ok(())
}

#[cfg(feature = "wasm")]
fn locate_guest_memory(config: &crowny_config) -> core::range::Range<usize> {
    let start = config.guest_memory.addr();
    (start..if start == 0 { 0 } else { start.saturating_add(config.guest_memory_size) }).into()
}

unsafe fn load_runtime(
    handle: Handle,
    config: &crowny_config,
    image: *const c_void,
    image_size: usize,
) -> Result<*mut Runtime, crowny_status> {
    let resize = config.allocator.ok_or(CROWNY_ERROR_INVALID_ARGUMENT)?;
    // SAFETY: the caller keeps the image unchanged while it is loaded, and the runtime keeps the
    // allocator in place until the VM is dropped.
    unsafe {
        let image = Image::from_prefix(make_slice(image.cast(), image_size)?).or_record(handle)?;
        let runtime = Runtime::allocate(Allocator { resize, context: config.allocator_context });
        let runtime = runtime.ok_or(TrapKind::OutOfMemory).or_record(handle)?.as_ptr();
        let outcome = load_vm(runtime, handle, config, image);
        outcome.map(|()| runtime).inspect_err(|_| Runtime::free(runtime, false))
    }
}

// A builder is as large as a VM, and each move of it takes a copy on the stack. So the steps that
// move it are out of line, and none of them is on the stack while the script runs.

/// Initialises the `vm` of `runtime`.
#[inline(never)]
unsafe fn load_vm(
    runtime: *mut Runtime,
    handle: Handle,
    config: &crowny_config,
    image: Image<'static>,
) -> Result<(), crowny_status> {
    // SAFETY: as in `load_runtime`.
    unsafe {
        let create_builder =
            if config.copies_image { create_copying_builder } else { create_builder };
        let mut builder = create_builder(image, &(*runtime).allocator);
        for binding in make_slice(config.bindings, config.binding_count)? {
            bind_function(&mut builder, handle, binding, config.context)?;
        }
        #[cfg(feature = "wasm")]
        (&raw mut (*runtime).guest_memory).write(locate_guest_memory(config));
        let outcome = finish_builder(&raw mut builder, config, &mut (*runtime).vm);
        core::mem::forget(builder);
        outcome.or_record(handle)
    }
}

#[inline(never)]
fn create_builder(image: Image<'static>, allocator: &'static Allocator) -> VmBuilder {
    LoadedVm::builder(image, allocator)
}

#[inline(never)]
fn create_copying_builder(image: Image<'static>, allocator: &'static Allocator) -> VmBuilder {
    LoadedVm::builder_with_copy(image, allocator)
}

/// Moves out of `builder`. Passing it by value would put a second copy in the caller's frame.
#[inline(never)]
unsafe fn finish_builder(
    builder: *mut VmBuilder,
    config: &crowny_config,
    vm: &mut MaybeUninit<LoadedVm>,
) -> Result<(), Error> {
    // SAFETY: the caller forgets `builder`.
    let mut builder = unsafe { builder.read() };
    if config.memory_limit != 0 {
        builder = builder.memory(config.memory_limit);
    }
    if config.fuel_per_call != 0 {
        builder = builder.fuel_per_call(config.fuel_per_call);
    }
    if config.max_call_depth != 0 {
        builder = builder.depth(config.max_call_depth);
    }
    if config.hash_seed != 0 {
        builder = builder.hash_seed(config.hash_seed);
    }
    #[cfg(feature = "wasm")]
    if !config.guest_memory.is_null() {
        // SAFETY: the caller gives up the buffer for as long as the guest is loaded.
        let buffer = unsafe {
            core::slice::from_raw_parts_mut(config.guest_memory.cast(), config.guest_memory_size)
        };
        builder = builder.guest_memory_buffer(buffer);
    }
    vm.write(builder.load()?);
    Ok(())
}
