//! The options of the translation.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::{Error, Result};
use super::limits::MAX_MODULE_SIZE;
use super::program::translate_module;
use super::unit::Options;
use crate::build_script::run_build_step;

/// Translates WebAssembly modules, with options.
///
/// ```no_run
/// // In the `main` of build.rs:
/// let translator = crowny_compiler::wasm::Translator::new();
/// translator.memory_size(2048).rodata_in_place(true).build("filter.wasm")?;
/// # Ok::<(), crowny_compiler::wasm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Translator {
    options: Options,
}

impl Translator {
    /// The default options, with which a module behaves as the specification says.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the linear memory exactly `size` bytes, whatever the module declares, so that a guest
    /// with pages of 64 KiB runs in less. `memory.size` rounds up, and `memory.grow` fails.
    pub fn memory_size(mut self, size: u32) -> Self {
        self.options.memory_size = Some(size);
        self
    }

    /// Leaves the read-only data in the image, where it takes no RAM and a write to it traps.
    ///
    /// That is the data segment named `.rodata`, or the first if the module names none. Addresses
    /// from its start up are slower to access than those below it.
    pub fn rodata_in_place(mut self, rodata_in_place: bool) -> Self {
        self.options.rodata_in_place = rodata_in_place;
        self
    }

    /// Names each function that is not exported by its index, and not from the name section.
    pub fn strip(mut self, strip: bool) -> Self {
        self.options.strip = strip;
        self
    }

    /// For differential tests of the passes.
    #[doc(hidden)]
    pub fn optimise(mut self, optimise: bool) -> Self {
        self.options.skip_optimisation = !optimise;
        self
    }

    /// For tests of NaN payloads, which the host's API discards: floats cross as `u32` and `u64`.
    #[doc(hidden)]
    pub fn floats_as_bits(mut self) -> Self {
        self.options.floats_as_bits = true;
        self
    }

    /// Translates the binary `module` to an image.
    pub fn translate(&self, module: &[u8]) -> Result<Vec<u8>> {
        translate_module(module, self.options)
    }

    /// Translates the module in the file at `path`. An error names the file.
    pub fn translate_file(&self, path: impl AsRef<Path>) -> Result<Vec<u8>> {
        let (path, mut module) = (path.as_ref(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_MODULE_SIZE as u64 + 1).read_to_end(&mut module))
            .map_err(|error| Error::new(format!("cannot read the module: {error}")))
            .and_then(|_| self.translate(&module))
            .map_err(|error| error.add_context(path.display()))
    }

    /// As [`build`](super::build), with these options.
    pub fn build(&self, module: impl AsRef<Path>) -> Result<()> {
        let path = module.as_ref();
        let describe = |path: &Path, message| Error::new(message).add_context(path.display());
        run_build_step(path, || self.translate_file(path), describe)
    }
}
