//! Producing an image from a Cargo build script.

use std::io;
use std::path::{Path, PathBuf};

/// Writes the image that `compile` makes of `dir/NAME.EXT` at `path` to `$OUT_DIR/NAME.cyb`, and
/// has Cargo watch `path`. `describe` builds the error about a file.
pub fn run_build_step<E>(
    path: &Path,
    compile: impl FnOnce() -> Result<Vec<u8>, E>,
    describe: impl Fn(&Path, String) -> E,
) -> Result<(), E> {
    let output_directory = find_output_directory().map_err(|message| describe(path, message))?;
    watch_file(path).map_err(|error| describe(path, error.to_string()))?;
    let image = compile()?;
    let name = path.file_name().unwrap_or_default();
    let output = output_directory.join(name).with_extension("cyb");
    std::fs::write(&output, image)
        .map_err(|error| describe(&output, format!("cannot write the image: {error}")))
}

/// Returns `$OUT_DIR`, or an error message.
pub fn find_output_directory() -> Result<PathBuf, String> {
    let directory = std::env::var_os("OUT_DIR").map(PathBuf::from);
    directory.ok_or_else(|| "`OUT_DIR` is not set; call this from a build script".into())
}

/// Has Cargo run the build script again when the file at `path` changes.
pub fn watch_file(path: &Path) -> io::Result<()> {
    // Cargo reads each line as an instruction.
    if path.to_string_lossy().contains('\n') {
        return Err(io::Error::other("Cargo cannot watch a path that has a line break"));
    }
    println!("cargo::rerun-if-changed={}", path.display());
    Ok(())
}
