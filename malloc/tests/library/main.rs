//! Drives the built library from C and C++ programs.
//!
//! The tests that need more than `cc` are ignored; `.ci/run` installs their programs and runs them.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod cases;
mod cxx;
mod interface;
mod programs;
mod redis;
mod rust;
mod support;
