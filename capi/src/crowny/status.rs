//! The result codes of the VM.

use core::ffi::c_char;

use hakmem_core::vm::{Error, ImageError, TrapKind};

/// The result of a call. A code keeps its number in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum crowny_status {
    /// The call succeeded.
    CROWNY_OK = 0,
    /// The script is suspended until it is given fuel and resumed, or is cancelled.
    CROWNY_OUT_OF_FUEL = 1,
    /// The script is suspended in a host function that called `crowny_suspend`.
    CROWNY_WAITING = 2,
    /// The script failed. `crowny_get_trap` says how and where, and the VM stays usable.
    CROWNY_ERROR_TRAP = 3,
    /// A pointer is null or unaligned, a length is too large, or text is not UTF-8.
    CROWNY_ERROR_INVALID_ARGUMENT = 4,
    /// The VM is not loaded, or is a copy of the handle; or the function or callback is of another script.
    CROWNY_ERROR_STALE_HANDLE = 5,
    /// The script and the host give a function or a global different types.
    CROWNY_ERROR_TYPE_MISMATCH = 6,
    /// The script has no function or global of this name.
    CROWNY_ERROR_NOT_FOUND = 7,
    /// The script needs a host function that has no binding.
    CROWNY_ERROR_UNBOUND = 8,
    /// A declaration does not parse, or has a type that cannot cross to C.
    CROWNY_ERROR_DECLARATION = 9,
    /// The script does not declare this global `mut`.
    CROWNY_ERROR_IMMUTABLE = 10,
    /// The VM is already loaded, running or suspended.
    CROWNY_ERROR_BUSY = 11,
    /// There is no suspended call to resume, or no host function call to end.
    CROWNY_ERROR_IDLE = 12,
    /// The image is truncated, damaged or not an image.
    CROWNY_ERROR_INVALID_IMAGE = 13,
    /// The image needs a feature or a format version that the library was built without.
    CROWNY_ERROR_UNSUPPORTED_IMAGE = 14,
    /// The memory limit or the allocator was exhausted while no script was running.
    CROWNY_ERROR_OUT_OF_MEMORY = 15,
    /// The buffer is too small.
    CROWNY_ERROR_BUFFER_TOO_SMALL = 16,
    /// The snapshot is damaged, or the state cannot be saved.
    CROWNY_ERROR_SNAPSHOT = 17,
    /// An index or an address is out of range.
    CROWNY_ERROR_OUT_OF_RANGE = 18,
    /// Any other failure. `crowny_format_error` describes it.
    CROWNY_ERROR_OTHER = 19,
}

use crowny_status::*;

impl From<&Error> for crowny_status {
    fn from(error: &Error) -> Self {
        match error {
            Error::OutOfFuel => CROWNY_OUT_OF_FUEL,
            Error::Waiting => CROWNY_WAITING,
            Error::Trap(trap) => match (trap.kind(), trap.location()) {
                (TrapKind::OutOfMemory, None) => CROWNY_ERROR_OUT_OF_MEMORY,
                (TrapKind::Range | TrapKind::Utf8, None) => CROWNY_ERROR_INVALID_ARGUMENT,
                (TrapKind::ForeignHandle, None) => CROWNY_ERROR_STALE_HANDLE,
                _ => CROWNY_ERROR_TRAP,
            },
            Error::Unbound(_) => CROWNY_ERROR_UNBOUND,
            Error::Unknown(_) => CROWNY_ERROR_NOT_FOUND,
            Error::Mismatch { .. } | Error::StructSize { .. } => CROWNY_ERROR_TYPE_MISMATCH,
            Error::Declaration(_) | Error::TooManyTypes(_) => CROWNY_ERROR_DECLARATION,
            Error::Immutable(_) => CROWNY_ERROR_IMMUTABLE,
            Error::Busy => CROWNY_ERROR_BUSY,
            Error::Idle => CROWNY_ERROR_IDLE,
            Error::OtherImage => CROWNY_ERROR_STALE_HANDLE,
            Error::Image(
                ImageError::Version(_) | ImageError::MissingFeature(_) | ImageError::UnknownFeature,
            ) => CROWNY_ERROR_UNSUPPORTED_IMAGE,
            Error::Image(_) => CROWNY_ERROR_INVALID_IMAGE,
            Error::Snapshot(_) => CROWNY_ERROR_SNAPSHOT,
            _ => CROWNY_ERROR_OTHER,
        }
    }
}

/// A static description of `status`. `crowny_format_error` adds names, types and lines.
#[unsafe(no_mangle)]
pub extern "C" fn crowny_get_status_message(status: i32) -> *const c_char {
    const MESSAGES: &[(crowny_status, &core::ffi::CStr)] = &[
        (CROWNY_OK, c"success"),
        (CROWNY_OUT_OF_FUEL, c"out of fuel"),
        (CROWNY_WAITING, c"waiting for a host function"),
        (CROWNY_ERROR_TRAP, c"the script trapped"),
        (CROWNY_ERROR_INVALID_ARGUMENT, c"invalid pointer, length or UTF-8"),
        (CROWNY_ERROR_STALE_HANDLE, c"stale VM, function or callback handle"),
        (CROWNY_ERROR_TYPE_MISMATCH, c"type mismatch"),
        (CROWNY_ERROR_NOT_FOUND, c"no such function or global"),
        (CROWNY_ERROR_UNBOUND, c"unbound host function"),
        (CROWNY_ERROR_DECLARATION, c"invalid declaration"),
        (CROWNY_ERROR_IMMUTABLE, c"the global is not `mut`"),
        (CROWNY_ERROR_BUSY, c"the VM is already loaded, running or suspended"),
        (CROWNY_ERROR_IDLE, c"no call is in progress"),
        (CROWNY_ERROR_INVALID_IMAGE, c"invalid image"),
        (CROWNY_ERROR_UNSUPPORTED_IMAGE, c"the image needs another feature or version"),
        (CROWNY_ERROR_OUT_OF_MEMORY, c"out of memory"),
        (CROWNY_ERROR_BUFFER_TOO_SMALL, c"buffer too small"),
        (CROWNY_ERROR_SNAPSHOT, c"invalid snapshot"),
        (CROWNY_ERROR_OUT_OF_RANGE, c"index or address out of range"),
        (CROWNY_ERROR_OTHER, c"other error"),
    ];
    crate::find_message(MESSAGES, |code| code as i32 == status)
}
