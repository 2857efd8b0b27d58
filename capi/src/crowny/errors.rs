//! The details of the last error.

use core::ffi::{CStr, c_char};
use core::fmt::{self, Write};
use core::mem::MaybeUninit;

use hakmem_core::vm::{Error, Frame, Trap};

use super::handle::{Failure, Handle, State, crowny_vm};
use super::status::crowny_get_status_message;
use super::status::crowny_status::{self, *};
use super::trap_kind::crowny_trap_kind;
use super::value::crowny_text;

/// A position in a script.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_frame {
    /// The function's name. It is empty for the top level.
    pub function: crowny_text,
    /// The source line, or 0 if it is not known.
    pub line: u32,
}

impl From<Frame<'_>> for crowny_frame {
    fn from(frame: Frame<'_>) -> Self {
        Self { function: frame.function.into(), line: frame.line.unwrap_or(0) }
    }
}

/// A script's failure. Its text is valid until the next error, reload or destruction of the VM.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_trap {
    /// What went wrong.
    pub kind: crowny_trap_kind,
    /// Where it went wrong.
    pub frame: crowny_frame,
    /// The message of `crowny_fail`, or of the script. It may be empty.
    pub message: crowny_text,
}

unsafe fn find_failure<'a>(vm: *const crowny_vm) -> Result<Option<&'a Failure>, crowny_status> {
    // SAFETY: the caller's pointer is valid, and `failure` is initialised in every state.
    unsafe {
        let handle = Handle::new(vm)?;
        if !handle.is_in(State::Ready) && !handle.is_in(State::Failed) {
            return Err(handle.get_refusal());
        }
        Ok((*handle.locate_failure()).as_ref())
    }
}

/// The trap in the last error, and whether its positions are in the loaded image.
unsafe fn find_trap<'a>(vm: *const crowny_vm) -> Result<(&'a Trap, bool), crowny_status> {
    // SAFETY: the caller's pointer is valid.
    match unsafe { find_failure(vm) }? {
        Some(Failure { error: Error::Trap(trap), is_in_loaded_image }) => {
            Ok((trap, *is_in_loaded_image))
        }
        _ => Err(CROWNY_ERROR_NOT_FOUND),
    }
}

fn write_output<T>(
    output: Option<&mut MaybeUninit<T>>,
    value: Result<T, crowny_status>,
) -> crowny_status {
    match (output, value) {
        (Some(output), Ok(value)) => (output.write(value), CROWNY_OK).1,
        (None, _) => CROWNY_ERROR_INVALID_ARGUMENT,
        (_, Err(status)) => status,
    }
}

/// Reads the trap after `CROWNY_ERROR_TRAP`. It is `CROWNY_ERROR_NOT_FOUND` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_get_trap(
    vm: *const crowny_vm,
    trap: Option<&mut MaybeUninit<crowny_trap>>,
) -> crowny_status {
    // SAFETY: the caller's pointer is valid.
    let found = unsafe { find_trap(vm) }.map(|(trap, _)| crowny_trap {
        kind: trap.kind().into(),
        frame: trap.location().map_or(crowny_frame { function: "".into(), line: 0 }, Into::into),
        message: trap.message().unwrap_or_default().into(),
    });
    write_output(trap, found)
}

/// Reads frame `index` of the trap's backtrace, where 0 is the innermost. It is
/// `CROWNY_ERROR_OUT_OF_RANGE` after the last. A trap in a load or reload has no backtrace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_get_trap_frame(
    vm: *const crowny_vm,
    index: usize,
    frame: Option<&mut MaybeUninit<crowny_frame>>,
) -> crowny_status {
    // SAFETY: the caller's pointer is valid, and a ready handle has a loaded runtime.
    let found = unsafe { find_trap(vm) }.and_then(|(trap, is_in_loaded_image)| unsafe {
        let handle = Handle::new(vm)?;
        if !is_in_loaded_image || !handle.is_in(State::Ready) {
            return Err(CROWNY_ERROR_OUT_OF_RANGE);
        }
        let image = (**handle.locate_runtime()).vm.assume_init_ref().image();
        trap.backtrace(image).nth(index).map(Into::into).ok_or(CROWNY_ERROR_OUT_OF_RANGE)
    });
    write_output(frame, found)
}

/// Keeps the prefix of the text that fits, and counts all of it.
struct TruncatingWriter<'a> {
    buffer: &'a mut [MaybeUninit<u8>],
    len: usize,
}

impl Write for TruncatingWriter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.buffer.get_mut(self.len..).unwrap_or_default();
        room.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| _ = slot.write(byte));
        self.len += text.len();
        Ok(())
    }
}

/// Describes `status`, which the last call on `vm` returned, with names, types and lines. Like
/// `snprintf`, it writes at most `size` bytes with a terminating zero, and returns the full length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_format_error(
    vm: *const crowny_vm,
    status: i32,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    // SAFETY: the caller's pointers are valid, and status messages are static ASCII.
    unsafe {
        let buffer = match buffer.is_null() {
            true => &mut [],
            false => core::slice::from_raw_parts_mut(buffer.cast(), size.min(isize::MAX as usize)),
        };
        let mut writer = TruncatingWriter { buffer, len: 0 };
        _ = match find_failure(vm) {
            Ok(Some(Failure { error, .. })) if crowny_status::from(error) as i32 == status => {
                write!(writer, "{error}")
            }
            _ => {
                let message = CStr::from_ptr(crowny_get_status_message(status));
                writer.write_str(str::from_utf8_unchecked(message.to_bytes()))
            }
        };
        let TruncatingWriter { buffer, len } = writer;
        if let Some(terminator) = buffer.iter_mut().take(len + 1).next_back() {
            terminator.write(0);
        }
        len
    }
}
