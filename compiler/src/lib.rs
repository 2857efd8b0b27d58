//! Compiles Crowny scripts to images, which the VM in [`hakmem_core::vm`] runs.
//!
//! A host program compiles a string with [`compile`]. A firmware crate calls [`build`] from its
//! `build.rs`, so that the compiler never reaches the device. [`Compiler`] has the options.
//!
//! ```
//! use hakmem_core::vm::{Image, Vm};
//!
//! let bytes = crowny_compiler::compile("fn area(w: int, h: int) -> int { w * h }")?;
//! let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System).load()?;
//! vm.run()?;
//! assert_eq!(vm.call::<i64>("area", (6, 7))?, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Compiling takes time and memory in proportion to the script. The same source and options give
//! the same image on every host.

#![forbid(unsafe_code)]

// Data flows syntax -> typeck -> lower -> ir -> passes -> regalloc -> encode. `backend` drives the
// last three. It and they import only `ir`, so they are independent of the source language.
mod backend;
mod build_script;
mod compilation;
mod compiler;
#[doc(hidden)]
pub mod debug_info;
mod diagnostic;
#[cfg(test)]
mod differential;
mod disassembly;
#[cfg(feature = "editor")]
pub mod editor;
mod encode;
mod ir;
mod library;
mod limits;
mod lower;
mod module_provider;
#[cfg(feature = "aot")]
mod native;
mod passes;
mod regalloc;
mod session;
mod source;
mod source_map;
mod symbols;
mod syntax;
mod typeck;
#[cfg(feature = "wasm")]
pub mod wasm;
mod watches;

use std::path::Path;

pub use compilation::Compilation;
pub use compiler::Compiler;
pub use diagnostic::{Diagnostic, Error};
pub use disassembly::disassemble;
pub use limits::MAX_SOURCE_SIZE;
#[cfg(feature = "aot")]
pub use native::{NativeCompiler, NativeError, NativeImage};
pub use session::{CompiledEntry, Session};
pub use syntax::TEST_FILE_SUFFIX;

/// Compiles a script, given as a string or as the bytes of a file, to an image.
///
/// ```
/// let image = crowny_compiler::compile("print(6 * 7);")?;
/// assert!(hakmem_core::vm::Image::new(&image).is_ok());
/// # Ok::<(), crowny_compiler::Error>(())
/// ```
pub fn compile(source: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
    Compiler::new().compile(source)
}

/// From a `build.rs`, compiles `dir/NAME.cy` to `$OUT_DIR/NAME.cyb`, and again when it changes.
///
/// ```
/// # let out_dir = tempfile::tempdir()?;
/// # std::env::set_current_dir(&out_dir)?;
/// # std::fs::write("filter.cy", "print(1);")?;
/// # unsafe { std::env::set_var("OUT_DIR", out_dir.path()) };
/// // In the `main` of build.rs:
/// crowny_compiler::build("filter.cy")?;
/// assert!(out_dir.path().join("filter.cyb").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The crate then has the image as `include_bytes!(concat!(env!("OUT_DIR"), "/filter.cyb"))`.
pub fn build(script: impl AsRef<Path>) -> Result<(), Error> {
    Compiler::new().build(script)
}
