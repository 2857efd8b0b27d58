//! A size-class heap and Crowny, a sandboxed script VM, for firmware and kernels.
//!
//! The crate reads no environment and calls no operating system. The two halves are the cargo
//! features `heap` and `vm`; either works without the other.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(any(feature = "jit", feature = "aot"))]
mod activation;
#[cfg(feature = "aot")]
pub mod aot;
#[cfg(feature = "vm-base")]
#[doc(hidden)]
pub mod bytecode;
#[cfg(feature = "jit")]
#[doc(hidden)]
pub mod codegen;
#[cfg(feature = "heap")]
pub mod heap;
#[cfg(feature = "jit")]
pub mod jit;
#[cfg(feature = "vm-base")]
pub mod vm;

#[cfg(feature = "heap")]
pub use heap::{Large, LocalHeap, SharedHeap, Small};

/// Whether flash and native stack are too short to spend kilobytes of either on speed.
#[cfg(feature = "vm-base")]
const PREFERS_SIZE: bool = cfg!(any(compact, target_os = "none"));
