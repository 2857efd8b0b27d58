//! Translates one function from WebAssembly's operand stack to the IR's registers, in one pass.

mod builder;
mod calls;
mod control;
mod instantiation;
mod locals;
mod memory;
mod numeric;
mod operands;
mod operators;
mod tables;

pub use builder::FunctionBuilder;
