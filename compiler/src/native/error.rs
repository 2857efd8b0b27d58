//! The error of ahead-of-time compilation.

use std::{fmt, io};

/// Why an image could not be compiled to machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NativeError(pub(super) String);

impl fmt::Display for NativeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NativeError {}

impl From<io::Error> for NativeError {
    fn from(error: io::Error) -> Self {
        Self(format!("a temporary file of the C compiler: {error}"))
    }
}
