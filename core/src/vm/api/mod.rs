//! What a host sees: loading, calling, binding, and the values that cross.

// The documentation lists the methods of `Vm` in this order.
mod builder;

mod vm;

mod callee;
mod function;
mod globals;
#[cfg(feature = "linear-memory")]
mod guest_memory;
mod snapshot;

mod budgets;
mod call_cache;
#[cfg(feature = "structs")]
mod caller;
mod codec;
mod compound;
#[cfg(feature = "debugger")]
pub mod debugger;
mod declarations;
#[cfg(feature = "dynamic")]
pub mod dynamic;
#[cfg(feature = "dynamic")]
mod dynamic_cache;
#[cfg(feature = "dynamic")]
mod dynamic_signature;
#[cfg(any(feature = "jit", feature = "aot"))]
mod executor;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
mod handle;
mod host;
mod host_type;
mod instance;
#[cfg(feature = "migrate")]
mod migration;
#[cfg(feature = "jit")]
mod observer;
mod restart;
mod shape;
#[cfg(target_has_atomic = "64")]
mod shared;
mod signature;
mod slots;
mod types;
#[cfg(feature = "alloc")]
mod unbound;
mod values;

pub use builder::Builder;
pub use callee::{Callee, Function};
#[cfg(feature = "structs")]
pub use caller::{AsCaller, Caller};
pub use declarations::Bindings;
#[cfg(feature = "alloc")]
pub use declarations::Declarations;
#[cfg(feature = "jit")]
pub(crate) use executor::Executor;
#[cfg(feature = "aot")]
pub(crate) use executor::NativeCode;
#[cfg(feature = "linear-memory")]
pub use guest_memory::GuestMemory;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub use handle::{Callback, FunctionType, Handle};
pub use host::{HostFunction, HostParameter, HostResult};
pub use host_type::{Context, HostType};
#[cfg(all(feature = "aot", feature = "jit"))]
pub(crate) use instance::Instance;
#[cfg(feature = "jit")]
pub use observer::{Observer, Step};
pub use shape::ScriptType;
#[cfg(target_has_atomic = "64")]
pub use shared::{SharedCounters, SharedMap, SharedMapError};
pub use snapshot::Loss;
pub use types::{FunctionInfo, GlobalInfo, MemberInfo, TypeInfo};
pub use values::{Arguments, FromScript, IntoScript, Lent, Text};
pub use vm::Vm;

/// What the derive macros expand to. It may change in any release.
pub mod derive_support {
    pub use super::codec::{Borrow, Decode, Encode, EncodeRef, MapKey, Reader, Writer};
    pub use super::compound::Compound;
    pub use super::host::Reborrow;
    pub use super::host_type::place_field;
    pub use super::shape::{Layout, Member, Shape};
}
