//! libhakmem_embedded.a: the heap and the Crowny VM, for programs in C.
//!
//! docs/guides/c-firmware.md is the manual. `cargo xtask headers` generates `include/` from this crate, so
//! items have their C names, and their comments are written for a C programmer.
//!
//! # Safety
//! Every pointer is null, or valid for the type and the length that the function documents.

#![cfg_attr(target_os = "none", no_std)]
#![allow(non_camel_case_types, reason = "items have their C names")]
#![allow(clippy::missing_safety_doc, reason = "the crate's comment has the contract")]

#[cfg(feature = "crowny")]
pub mod crowny;
#[cfg(feature = "heap")]
pub mod heap;

/// A `no_std` library needs a handler. Only the internal assertions of `core` and libm call it.
#[cfg(target_os = "none")]
#[panic_handler]
fn halt_after_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}

/// The message of the first code that satisfies `predicate`.
#[cfg(any(feature = "heap", feature = "crowny"))]
fn find_message<T: Copy>(
    messages: &[(T, &'static core::ffi::CStr)],
    predicate: impl Fn(T) -> bool,
) -> *const core::ffi::c_char {
    messages.iter().find(|(code, _)| predicate(*code)).map_or(c"unknown status", |it| it.1).as_ptr()
}
