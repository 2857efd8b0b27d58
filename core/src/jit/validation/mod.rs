//! Checks of generated code against the interpreter, before a script depends on it.

mod differential;
mod self_test;

pub(crate) use differential::validate;
pub(super) use self_test::SelfTest;
