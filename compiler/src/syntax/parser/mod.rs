//! A recursive-descent parser that stops at the first fault, unless it is asked to recover.

mod control;
mod items;
mod literals;
mod operators;
mod paths;
mod patterns;
mod primaries;
mod recovery;
mod state;
mod statements;
mod suggestions;
mod types;

#[cfg(feature = "editor")]
pub use state::parse_concrete;
pub use state::{parse, parse_with_recovery};
