//! From the checked tree to [`Code`](crate::ir::Code).
//!
//! The translation is plain on purpose: a variable that may change is copied as it is read, and a
//! constant is loaded into a register. That makes the order of evaluation right by construction,
//! and value numbering then removes what was not needed. Only the commonest cases are spared that
//! round trip, in [`operands`].

mod bindings;
mod call_graph;
mod calls;
mod casts;
mod closures;
mod containers;
mod contexts;
mod control;
mod debugging;
mod descriptions;
mod equality;
mod function;
mod function_table;
mod graph;
mod intrinsics;
mod layout;
mod lookups;
mod lowering;
mod matching;
mod methods;
mod number_methods;
mod numbers;
mod objects;
mod operands;
mod operators;
mod patterns;
mod places;
mod program;
mod recorder;
mod size_check;
mod switch;
mod text;
mod unit;
mod values;
mod variables;

pub use layout::list_global_slots;
pub use program::compile_program;
