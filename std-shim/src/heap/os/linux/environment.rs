//! Reads `environ` directly, because a program may replace `getenv` with one that allocates.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    static mut environ: *const *const c_char;
}

/// `false` until the C library has initialised `environ`.
pub fn has_environment() -> bool {
    // SAFETY: code that changes the environment must ensure that no other thread reads it.
    unsafe { !environ.is_null() }
}

/// Calls `read` on the value of the variable `name`, if it is set.
pub fn with_variable<R>(name: &CStr, read: impl FnOnce(&[u8]) -> Option<R>) -> Option<R> {
    // SAFETY: `environ` is null or a null-terminated array of C strings.
    let mut entries = (0..).map_while(|index| unsafe {
        let entry = has_environment().then(|| *environ.add(index))?;
        (!entry.is_null()).then(|| CStr::from_ptr(entry).to_bytes())
    });
    read(entries.find_map(|entry| entry.strip_prefix(name.to_bytes())?.strip_prefix(b"="))?)
}
