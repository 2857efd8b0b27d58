//! From the syntax tree to the checked tree: names, types, patterns and constants.
//!
//! Inference is local. An expression is checked once, with a hint: the type that its context
//! expects, in which some parts may be unknown. A generic function is checked once for each list of
//! type arguments that it is used with.

#[cfg(feature = "editor")]
mod analysis;
mod annotations;
mod assignment;
mod body;
mod branches;
mod builders;
mod built_in_functions;
mod calls;
mod checker;
mod closures;
mod coercion;
mod collections;
mod constants;
mod constructors;
mod debug;
mod declarations;
mod entries;
mod events;
mod exhaustiveness;
mod functions;
mod generics;
mod items;
mod iteration;
mod literals;
mod loops;
mod method_calls;
pub mod methods;
mod modules;
mod nominals;
#[cfg(feature = "editor")]
pub mod observer;
mod operators;
mod origins;
mod paths;
mod patterns;
mod printers;
mod scope;
mod statements;
mod stubs;
mod suggestions;
pub mod tree;
pub mod types;
pub mod value;
mod warnings;

#[cfg(feature = "editor")]
pub use analysis::analyse;
pub use entries::{CheckedEntry, Entry, check_entries};
pub use modules::{check, check_externs};
