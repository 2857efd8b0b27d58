//! Translates WebAssembly modules to images, through the same passes as scripts.
//!
//! The image's top level instantiates the module, and its exports are functions and globals. A
//! device links no WebAssembly parser: it verifies and runs the image like any other.
//!
//! ```
//! use hakmem_core::vm::{Image, Vm};
//!
//! // (func (export "area") (param i32 i32) (result i32) (i32.mul (local.get 0) (local.get 1)))
//! let module = b"\0asm\x01\0\0\0\x01\x07\x01\x60\x02\x7f\x7f\x01\x7f\x03\x02\x01\0\
//!     \x07\x08\x01\x04area\0\0\x0a\x09\x01\x07\0\x20\0\x20\x01\x6c\x0b";
//! let bytes = crowny_compiler::wasm::translate(module)?;
//! let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System).load()?;
//! vm.run()?;
//! assert_eq!(vm.call::<i32>("area", (6, 7))?, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod function;
mod layout;
mod limits;
mod module;
mod program;
mod translator;
mod unit;

use std::path::Path;

pub use error::Error;
pub use limits::MAX_MODULE_SIZE;
pub use translator::Translator;

/// The first bytes of a WebAssembly module.
pub const MAGIC: [u8; 4] = *b"\0asm";

/// Translates the binary `module` to an image, with the default options.
pub fn translate(module: &[u8]) -> Result<Vec<u8>, Error> {
    Translator::new().translate(module)
}

/// From a `build.rs`, translates `dir/NAME.wasm` to `$OUT_DIR/NAME.cyb`, and again when it changes.
pub fn build(module: impl AsRef<Path>) -> Result<(), Error> {
    Translator::new().build(module)
}
