//! What the JIT asks of a back end.

use super::example::example;
use crate::activation::abi::EntryFn;
use crate::codegen::fallible::NoMemory;
use crate::codegen::ir::Region;
use crate::codegen::target::Target;
use alloc::borrow::Cow;
use alloc::boxed::Box;
use core::fmt;
use core::task::Poll;
use core::time::Duration;

/// Turns regions into machine code: `native::Native`, or `hakmem_std::jit::Cc`.
///
/// # Safety
/// Only Hakmem implements it, and its hidden methods may change in any release. The code must do
/// what the region's steps say: differential validation catches wrong results on the paths that it
/// runs, but cannot contain a wild write.
///
#[doc = example!()]
/// fn kernel_jit(backend: impl Backend + 'static) -> Jit {
///     Jit::new().tier(backend).max_regions(8)
/// }
/// let report = report_of("for _ in 0..100_000 {}", kernel_jit(Native::new(Pages)));
/// assert_eq!(report[0].backend, Some("native"));
/// ```
///
/// Safe code cannot supply a back end:
///
/// ```compile_fail,E0200
/// # use hakmem_core::codegen::{ir::Region, target::Target};
/// # use hakmem_core::jit::{Backend, Code, Failure};
/// struct Custom;
///
/// impl Backend for Custom {
/// #   fn name(&self) -> &'static str { "custom" }
/// #   fn is_repaid(&self, _: core::time::Duration, _: usize) -> bool { true }
/// #   fn compile(&mut self, _: &Region, _: &Target) -> Result<Box<dyn Code>, Failure> { todo!() }
/// }
/// ```
pub unsafe trait Backend: Send {
    /// A word for reports, such as `cc`.
    #[doc(hidden)]
    fn name(&self) -> &'static str;

    /// Whether saving this much time pays for compiling this many bytecode instructions.
    #[doc(hidden)]
    fn is_repaid(&self, saving: Duration, instructions: usize) -> bool;

    /// Whether its code always masks indexes against speculation. If so, the other back ends of its
    /// JIT are asked to as well, so that promotion to a later tier keeps the mitigation.
    #[doc(hidden)]
    fn masks_indexes(&self) -> bool {
        false
    }

    /// Compiles `region`, or starts to in the background. `target` describes the host.
    #[doc(hidden)]
    fn compile(&mut self, region: &Region, target: &Target) -> Result<Box<dyn Code>, Failure>;
}

/// A region's machine code, which may still be in the making. Dropping it stops that work, or
/// unloads the code. It is dropped before its back end.
pub trait Code: Send {
    /// Whether the code is ready. With `wait`, it is never pending. Not called once it is ready.
    fn poll(&mut self, wait: bool) -> Poll<Result<(), Failure>> {
        let _ = wait;
        Poll::Ready(Ok(()))
    }

    /// The function for [`Region::entries`]`[index]`, once the code is ready.
    fn entry(&self, index: usize) -> EntryFn;

    /// The most native stack, in bytes, that one call of any of its routines takes.
    fn frame_size(&self) -> usize;
}

/// Why a back end made no code. The script goes on interpreted.
///
#[doc = example!()]
/// let report = report_of("for _ in 0..100_000 {}", Native::new(Pages).limit(0));
/// assert!(matches!(report[0].status, Status::Failed(Failure::Region(_))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// This region cannot be compiled, but another might.
    Region(Cow<'static, str>),
    /// The back end is of no more use.
    Backend(Cow<'static, str>),
}

impl From<NoMemory> for Failure {
    fn from(_: NoMemory) -> Self {
        Self::Region(NoMemory::REASON.into())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Region(reason) | Self::Backend(reason)) = self;
        f.write_str(reason)
    }
}

impl core::error::Error for Failure {}
