//! Crowny, a sandboxed script VM.
//!
//! An [`Image`] is a compiled script that has passed the verifier; a [`Vm`] runs one, on any
//! allocator, under budgets for fuel, memory and call depth. No image, however it was made, can
//! break memory safety, outrun its fuel or make the VM panic.
//!
//! ```
//! use hakmem_core::vm::{Image, Vm};
//!
//! let bytes = crowny_compiler::compile("fn is_ipv4(packet: bytes) -> bool { packet[0] >> 4 == 4 }")?;
//! let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System).memory(4096).load()?;
//! vm.set_fuel(10_000);
//! vm.run()?;
//! assert!(vm.call::<bool>("is_ipv4", (&[0x45_u8, 0, 0, 20],))?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The layers, from the bottom. Each imports only from those before it.
//   error, trap, name      what goes wrong
//   fuel, memory           the budgets
//   object                 the layouts of objects, and typed handles to them
//   module, stack, gc      the parts of the state, with host and text_buffer
//   machine                owns the parts; allocation, which needs the roots and the fuel
//   runtime, interpreter   what each instruction does
//   api                    what a host sees, and the `Executor` trait that a JIT implements
pub(crate) mod api;
mod error;
mod example;
pub(crate) mod fuel;
mod gc;
mod hint;
mod host;
pub(crate) mod interpreter;
#[cfg(feature = "linear-memory")]
pub(crate) mod linear_memory;
pub(crate) mod machine;
pub(crate) mod memory;
mod module;
mod name;
pub(crate) mod object;
pub(crate) mod runtime;
pub(crate) mod stack;
mod text_buffer;
mod trap;

pub use crate::bytecode::{Image, ImageError, TypeKind};
#[cfg(feature = "alloc")]
pub use api::Declarations;
#[doc(inline)]
#[cfg(feature = "linear-memory")]
pub use api::GuestMemory;
#[cfg(feature = "debugger")]
pub use api::debugger;
#[doc(hidden)]
pub use api::derive_support;
#[cfg(feature = "dynamic")]
pub use api::dynamic;
pub use api::{
    Arguments, Bindings, Builder, Callee, Context, FromScript, Function, FunctionInfo, GlobalInfo,
    HostFunction, HostParameter, HostResult, HostType, IntoScript, Lent, Loss, MemberInfo,
    ScriptType, Text, TypeInfo, Vm,
};
#[cfg(feature = "structs")]
pub use api::{AsCaller, Caller};
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub use api::{Callback, FunctionType, Handle};
#[doc(hidden)]
#[cfg(feature = "jit")]
pub use api::{Observer, Step};
#[cfg(target_has_atomic = "64")]
pub use api::{SharedCounters, SharedMap, SharedMapError};
#[cfg(feature = "derive")]
pub use crowny_derive::{Context, HostType, Value};
pub use error::{Error, Signature, SnapshotError};
pub use name::{Name, NameList};
#[cfg(feature = "f32")]
#[doc(hidden)]
pub use runtime::trigonometry::compute_trigonometry;
pub use trap::{Frame, Trap, TrapKind};
