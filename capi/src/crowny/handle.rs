//! The handle of a VM, and the checks that every call makes on it.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use hakmem_core::vm::Error;

use super::allocator::Allocator;
use super::status::crowny_status::{self, *};

pub(super) type LoadedVm = hakmem_core::vm::Vm<'static, Allocator>;
pub(super) type VmBuilder = hakmem_core::vm::Builder<'static, Allocator>;

/// A VM. Initialise it with zeros, and use it from one task at a time. It is valid only at the
/// address where it was loaded. Its members are private.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct crowny_vm {
    tag: usize,
    runtime: *mut c_void,
    host_call: *mut c_void,
    last_callback_key: u64,
    failure: [u64; 18],
}

/// `crowny_vm::tag` is the handle's address plus one of these. So a handle that is zeroed, destroyed
/// or copied has no state, and is refused before its pointers are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// `runtime` is loaded, and no call is using it.
    Ready,
    /// A call is in progress, so only its host functions may use the handle.
    Running,
    /// A load has failed. There is no runtime, but `failure` can be read.
    Failed,
}

/// The last error that had details.
pub(super) struct Failure {
    pub(super) error: Error,
    /// Whether a trap's positions are in the image that is loaded now.
    pub(super) is_in_loaded_image: bool,
}

const _: () = assert!(size_of::<Option<Failure>>() <= size_of::<[u64; 18]>());

/// A VM, and the allocator that it borrows, in a block of that allocator.
#[repr(C)]
pub(super) struct Runtime {
    pub(super) vm: MaybeUninit<LoadedVm>,
    pub(super) allocator: Allocator,
    /// The addresses of `crowny_config::guest_memory`.
    #[cfg(feature = "wasm")]
    pub(super) guest_memory: core::range::Range<usize>,
}

impl Runtime {
    /// A runtime whose `vm` is uninitialised.
    pub(super) fn allocate(allocator: Allocator) -> Option<NonNull<Self>> {
        // SAFETY: the layout is not empty, and the block has it.
        unsafe {
            let runtime = NonNull::new(allocator.alloc(Layout::new::<Self>()))?.cast::<Self>();
            (&raw mut (*runtime.as_ptr()).allocator).write(allocator);
            Some(runtime)
        }
    }

    /// # Safety
    /// `runtime` is from [`allocate`](Self::allocate), and its `vm` is initialised if `is_loaded`.
    pub(super) unsafe fn free(runtime: *mut Self, is_loaded: bool) {
        // SAFETY: the VM is dropped before the allocator that it borrows is freed.
        unsafe {
            if is_loaded {
                (*runtime).vm.assume_init_drop();
            }
            let allocator = (*runtime).allocator;
            allocator.dealloc(runtime.cast(), Layout::new::<Self>());
        }
    }
}

/// A valid pointer to a [`crowny_vm`]. Host functions re-enter with the same pointer, so no reference
/// to the whole handle is ever made.
#[derive(Clone, Copy)]
pub(super) struct Handle(NonNull<crowny_vm>);

// SAFETY: C guarantees that one task at a time uses the handle.
unsafe impl Send for Handle {}

impl Handle {
    /// # Safety
    /// `vm` is null, or valid for as long as the result is used.
    #[inline(always)]
    pub(super) unsafe fn new(vm: *const crowny_vm) -> Result<Self, crowny_status> {
        NonNull::new(vm.cast_mut()).map(Self).ok_or(CROWNY_ERROR_INVALID_ARGUMENT)
    }

    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut crowny_vm {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub(super) fn is_in(self, state: State) -> bool {
        // SAFETY: the pointer is valid.
        unsafe { (*self.as_ptr()).tag == self.0.addr().get() + state as usize }
    }

    /// # Safety
    /// The other members must be as `state` describes. `None` makes the handle stale.
    #[inline(always)]
    pub(super) unsafe fn set_state(self, state: Option<State>) {
        // SAFETY: the pointer is valid.
        unsafe { (*self.as_ptr()).tag = state.map_or(0, |it| self.0.addr().get() + it as usize) };
    }

    #[inline(always)]
    pub(super) fn locate_runtime(self) -> *mut *mut Runtime {
        // SAFETY: the pointer is valid.
        unsafe { &raw mut (*self.as_ptr()).runtime }.cast()
    }

    /// Null, unless a host function is running and has not ended its call.
    #[inline(always)]
    pub(super) fn locate_host_call(self) -> *mut *mut c_void {
        // SAFETY: the pointer is valid.
        unsafe { &raw mut (*self.as_ptr()).host_call }
    }

    /// A key that no script of this handle has used, so that a callback of an earlier one is stale.
    pub(super) fn take_callback_key(self) -> u64 {
        // SAFETY: the pointer is valid.
        let key = unsafe { &mut (*self.as_ptr()).last_callback_key };
        *key = key.wrapping_add(1).max(1);
        *key
    }

    /// Initialised in every state.
    pub(super) fn locate_failure(self) -> *mut Option<Failure> {
        // SAFETY: the pointer is valid.
        unsafe { &raw mut (*self.as_ptr()).failure }.cast()
    }

    /// Keeps `error` for `crowny_format_error`, and returns its code.
    #[cold]
    #[inline(never)]
    pub(super) fn record_error(self, error: Error) -> crowny_status {
        let status = crowny_status::from(&error);
        // The calls that are refused before they reach the VM return these too, and record nothing.
        let is_generic = matches!(
            status,
            CROWNY_ERROR_INVALID_ARGUMENT
                | CROWNY_ERROR_STALE_HANDLE
                | CROWNY_ERROR_BUSY
                | CROWNY_ERROR_IDLE
        );
        if !is_generic {
            // SAFETY: the handle is running, so its failure is initialised.
            unsafe { *self.locate_failure() = Some(Failure { error, is_in_loaded_image: true }) };
        }
        status
    }

    /// Why a call that needs a running host function is refused.
    #[cold]
    pub(super) fn get_idle_status(self) -> crowny_status {
        let is_loaded = self.is_in(State::Ready) || self.is_in(State::Running);
        if is_loaded { CROWNY_ERROR_IDLE } else { CROWNY_ERROR_STALE_HANDLE }
    }

    /// Why a handle that is not `Ready` is refused.
    #[cold]
    pub(super) fn get_refusal(self) -> crowny_status {
        if self.is_in(State::Running) { CROWNY_ERROR_BUSY } else { CROWNY_ERROR_STALE_HANDLE }
    }
}

/// Runs `work` with exclusive access to the runtime of `vm`, if it is ready.
///
/// # Safety
/// `vm` is null or valid.
#[inline(always)]
pub(super) unsafe fn with_runtime(
    vm: *mut crowny_vm,
    work: impl FnOnce(*mut Runtime, Handle) -> Result<(), crowny_status>,
) -> crowny_status {
    // SAFETY: a ready handle has a runtime, and a running one refuses every other use of it.
    unsafe {
        let Ok(handle) = Handle::new(vm) else { return CROWNY_ERROR_INVALID_ARGUMENT };
        if !handle.is_in(State::Ready) {
            return handle.get_refusal();
        }
        handle.set_state(Some(State::Running));
        let result = work(*handle.locate_runtime(), handle);
        handle.set_state(Some(State::Ready));
        result.err().unwrap_or(CROWNY_OK)
    }
}

/// As [`with_runtime`], for work that does not replace the runtime.
#[inline(always)]
pub(super) unsafe fn with_vm(
    vm: *mut crowny_vm,
    work: impl FnOnce(&mut LoadedVm, Handle) -> Result<(), crowny_status>,
) -> crowny_status {
    // SAFETY: the contract is the same, and a handle's runtime is loaded.
    unsafe {
        with_runtime(
            vm,
            #[inline(always)]
            |runtime, handle| work((*runtime).vm.assume_init_mut(), handle),
        )
    }
}

/// Converts a core result, and records its error in a handle.
pub(super) trait RecordError<T> {
    fn or_record(self, handle: Handle) -> Result<T, crowny_status>;
}

impl<T, E: Into<Error>> RecordError<T> for Result<T, E> {
    #[inline(always)]
    fn or_record(self, handle: Handle) -> Result<T, crowny_status> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(handle.record_error(error.into())),
        }
    }
}
