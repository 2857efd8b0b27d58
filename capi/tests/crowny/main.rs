//! crowny.h, called as C calls it. Miri runs these tests.

#![allow(clippy::undocumented_unsafe_blocks, reason = "every call passes valid or null pointers")]

mod callbacks;
mod calls;
#[cfg(feature = "wasm")]
mod guests;
mod handles;
mod host_functions;
mod reloading;
mod structs;
mod support;

// The library's heap refers to the firmware's lock.
#[cfg(feature = "heap")]
#[path = "../support/lock.rs"]
mod lock;
