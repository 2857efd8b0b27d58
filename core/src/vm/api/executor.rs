//! How a VM reaches a JIT, or its image's native code.

use crate::vm::machine::{Exit, Machine};

/// Runs a VM's calls in place of [`interpreter::run`](crate::vm::interpreter::run), with the same
/// results, traps, fuel and memory.
#[cfg(feature = "jit")]
pub(crate) trait Executor: core::any::Any + Send {
    /// Runs until the host is needed. `Exit::Checkpoint` means that no fuel is left.
    ///
    /// # Safety
    /// As for `interpreter::run`, and `machine` must be the same one in every call, or for a
    /// shared JIT have the same image.
    unsafe fn run(&mut self, machine: &mut Machine<'_>) -> Exit;
}

/// Runs a VM's calls as an `Executor` does, without needing the global allocator.
#[cfg(feature = "aot")]
#[derive(Clone, Copy)]
pub(crate) struct NativeCode {
    /// Has the contract of [`interpreter::run`](crate::vm::interpreter::run), and takes `section`.
    pub(crate) run: unsafe fn(&mut Machine<'_>, *const u8) -> Exit,
    /// The start of the native section of the machine's image.
    pub(crate) section: *const u8,
}
