//! The JIT on a host: the C compiler as a back end, executable memory, and `CROWNY_JIT`.
//!
//! ```
//! use hakmem_core::vm::{Image, Vm};
//! use hakmem_std::jit::Engine;
//!
//! let bytes = crowny_compiler::compile("let mut n = 0; while n < 1_000_000 { n += 1; }")?;
//! let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System).jit(Engine::Auto).load()?;
//! vm.run()?;
//! assert_eq!(vm.global::<i64>("n")?, 1_000_000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! In the other examples, `status(jit)` says what becomes of a short hot loop under `jit`.

mod cc;
mod engine;
mod example;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod pages;
mod stack;

pub use cc::Cc;
pub use engine::{Engine, UnknownEngine};
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub use pages::Pages;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/jit.md")]
struct Manual;
