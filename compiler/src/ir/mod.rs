//! The optimiser's form of a function: the VM's instructions, on as many registers as it likes.
//!
//! The code is a list in source order, and stays structured until slots are assigned: loops and
//! windows nest, and a jump goes forward or to the head of a loop around it. So each pass is a
//! scan, with no control-flow graph and no fixed point. It edits the list in place.

mod code;
pub mod divisors;
mod instr;
mod operation;
mod properties;
mod register;
mod slots;
pub mod table;

pub use code::{Code, Node};
pub use instr::{Arg, Effect, Instr, Label, Site, WindowId, join_halves};
pub use operation::{Domain, Meaning, Operation};
pub use register::{Bank, Reg, Role};
pub use slots::Slots;
