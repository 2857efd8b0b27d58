//! Why a module is refused.

use std::fmt;

use wasmparser::WasmFeatures;

/// A module is invalid, uses an unsupported proposal, or exceeds a limit.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// Prefixes the message with the function or the file that it concerns.
    pub(super) fn add_context(self, context: impl fmt::Display) -> Self {
        Self(format!("{context}: {}", self.0))
    }

    pub(super) fn from_parser(error: wasmparser::Error) -> Self {
        let (message, offset) = (error.message(), error.offset());
        // The parser attributes every refusal but this one to its proposal.
        let multi_memory = (message == "multiple memories").then_some(WasmFeatures::MULTI_MEMORY);
        let proposal = error.missing_wasm_feature().or(multi_memory);
        Self(match proposal.and_then(|it| it.iter_names().next()) {
            Some((name, _)) => {
                let name = name.to_lowercase().replace('_', "-");
                format!("unsupported WebAssembly proposal `{name}`, at offset {offset:#x}")
            }
            None => format!("invalid WebAssembly module: {message}, at offset {offset:#x}"),
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same text as `Display`, since that is what a build script's `unwrap` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
