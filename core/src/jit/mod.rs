//! The JIT: hot regions, the policy that picks them, and the validation of their code.
//!
//! ```text
//! samples -> hot site -> plan -> steps -> back end -> validation -> native code
//! ```
//!
//! Embedders need only [`Jit`] and [`Report`], and a kernel the module `native`. In the examples,
//! `report_of(source, jit)` runs a script and gives its [`jit_report`](crate::vm::Vm::jit_report).
//! `Engine`, `Cc` and `Pages` are those of `hakmem_std::jit`.

// The layers, from the bottom. Each imports only from those before it.
//   backend, report, settings        the interfaces
//   entry_point, runtime_calls,
//   helpers                          running generated code
//   target                           describing the VM to `codegen`
//   profile, region, validation      what is hot, what is compiled, and whether the code is right
//   tiering                          when a region goes to which back end
//   engine, shared, attach           the VM's `Executor`, a pool of them, and `Builder::jit`
// What is hidden is there for `hakmem-std` and the tests, and may change in any release.
mod attach;
mod backend;
#[cfg(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod code_memory;
mod engine;
pub(crate) mod entry_point;
mod example;
mod helpers;
#[cfg(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub mod native;
mod profile;
mod region;
mod report;
mod runtime_calls;
mod settings;
#[cfg(target_has_atomic = "ptr")]
mod shared;
#[cfg(feature = "f32")]
mod soft_float;
mod target;
mod tiering;
pub(crate) mod validation;

#[doc(hidden)]
pub use crate::activation::{Unwinding, abi};
#[doc(hidden)]
pub use backend::Code;
pub use backend::{Backend, Failure};
pub use report::{Mismatch, Report, Status};
pub use settings::Jit;
#[cfg(target_has_atomic = "ptr")]
pub use shared::SharedJit;
#[doc(hidden)]
pub use target::{HOST, describe_target};
