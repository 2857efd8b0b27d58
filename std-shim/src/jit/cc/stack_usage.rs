//! Reads the frame sizes that a C compiler reports with `-fstack-usage`.
//!
//! The report is an output file, so no warning option in `CC` can suppress it.

use hakmem_core::codegen::c::parse_frame_sizes;
use std::path::Path;
use std::{fs, io};

/// The bytes of stack that a call may use beyond its reported frame: the red zone, the return
/// address and stack arguments.
const UNREPORTED_BYTES: usize = 192;

/// Returns the most stack that a call of any function compiled in `directory` uses, in bytes.
pub(super) fn read_frame_size(directory: &Path) -> io::Result<usize> {
    let mut report = String::new();
    // The file's stem depends on the compiler and its version.
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "su") {
            report += &String::from_utf8_lossy(&fs::read(path)?);
        }
    }
    let size = parse_frame_sizes(&report).and_then(|it| it.into_iter().map(|(_, size)| size).max());
    let size = size.ok_or_else(|| io::Error::other("-fstack-usage reported no bound"))?;
    Ok(size.saturating_add(UNREPORTED_BYTES))
}
