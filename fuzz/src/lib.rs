//! The fuzz targets, as functions that panic when they find something. `docs/internals/verification.md` says what
//! each one checks.

mod capi;
mod heap;
mod script;
mod tally;
#[cfg(feature = "wasm")]
mod wasm;

pub use capi::capi;
pub use heap::{guard, heap};
pub use script::{boundary, image, programs, source};
#[cfg(feature = "wasm")]
pub use wasm::wasm;

/// Checks one input.
pub type Target = fn(&[u8]);

pub const TARGETS: &[(&str, Target)] = &[
    ("heap", heap),
    ("guard", guard),
    ("source", source),
    ("image", image),
    ("programs", programs),
    ("capi", capi),
    #[cfg(feature = "wasm")]
    ("wasm", wasm),
    ("boundary", boundary),
];
