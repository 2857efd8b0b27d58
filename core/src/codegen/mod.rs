//! Code generation, from bytecode to machine code or C, for the machine that a
//! [`Target`](target::Target) describes. It is public for `hakmem-std`, and may change in any
//! release.
//!
//! ```text
//! bytecode -> plan -> lower -> ir -+-> regalloc -> generator -> isa
//!                                  +-> c
//! ```

pub mod ahead_of_time;
pub mod c;
#[cfg(feature = "native")]
pub(crate) mod error;
pub(crate) mod fallible;
#[cfg(feature = "native")]
pub mod generator;
pub mod ir;
#[cfg(feature = "native")]
mod isa;
pub(crate) mod lower;
pub(crate) mod nesting;
mod optimise;
pub(crate) mod partition;
pub(crate) mod plan;
#[cfg(feature = "native")]
mod regalloc;
pub(crate) mod scan;
pub mod target;
