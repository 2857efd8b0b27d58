//! Direct-threaded dispatch, for hosts where a tail call is known to be a jump.
//!
//! Loading translates each word of the code into a [`Cell`](cell::Cell), which holds the address of
//! a handler and decoded operands. Translation also finds each operand that the previous instruction
//! has just computed, so that its handler takes it from a register instead of from memory.
//!
//! The cells are only a cache: a VM without them runs its image in place, by the loop.

mod cell;
mod handlers;
#[cfg(feature = "linear-memory")]
mod pairs;
mod translation;

pub(super) use handlers::run;
pub(crate) use translation::translate;
