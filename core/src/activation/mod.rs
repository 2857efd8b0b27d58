//! One run of generated code, and its calls into the runtime. The JIT and ahead-of-time code share it.

pub mod abi;
mod entry;
#[cfg(any(feature = "aot", feature = "f32"))]
mod intrinsics;
mod runtime;

pub(crate) use entry::Activation;
#[cfg(feature = "jit")]
pub use entry::Unwinding;
#[cfg(any(feature = "aot", feature = "f32"))]
pub(crate) use intrinsics::compute_intrinsic;
#[cfg(feature = "jit")]
pub(crate) use runtime::is_pure;
pub(crate) use runtime::perform_operation;
