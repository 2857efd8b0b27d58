//! The register interpreter.
//!
//! [`operations`] says what each instruction does, for two dispatchers. A loop runs the image in place.
//! Where the build script knows tail calls to be jumps, threaded handlers run a translation of it.

mod calls;
mod decoder;
mod driver;
mod incremental;
mod looped;
mod operations;
mod registers;
mod shared;
#[cfg(tail_calls)]
mod threaded;
mod words;

#[cfg(feature = "jit")]
pub(crate) use driver::MAX_SLICE;
#[cfg(any(feature = "jit", feature = "aot"))]
pub(crate) use driver::run_slice;
pub(crate) use driver::{run, run_short_call};
#[cfg(feature = "jit")]
pub(crate) use looped::step;
#[cfg(tail_calls)]
pub(crate) use threaded::translate;
