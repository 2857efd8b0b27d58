//! The machine, which owns a VM's state, and the operations that span several parts of it.

mod allocation;
mod array_growth;
mod frames;
mod host_values;
#[cfg(feature = "debugger")]
mod inspection;
mod loading;
#[cfg(feature = "jit")]
pub(crate) mod lookup_cache;
mod maps;
mod marking_steps;
mod metering;
#[cfg(feature = "structs")]
mod nesting;
mod objects;
mod progress;
mod return_barrier;
mod stack_growth;
mod stack_reserve;
mod state;
mod traps;

pub(crate) use host_values::TemporarySlots;
#[cfg(feature = "debugger")]
pub(crate) use inspection::View;
#[cfg(feature = "structs")]
pub(crate) use nesting::OuterCall;
#[cfg(feature = "debugger")]
pub(crate) use state::{Debugger, Event};
pub(crate) use state::{Exit, Host, IncrementalHooks, Machine};
