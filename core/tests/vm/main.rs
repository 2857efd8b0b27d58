//! The VM as an embedder sees it.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
mod aot;
mod assembler;
mod budgets;
mod callbacks;
mod calls;
mod collector;
mod compound;
// Miri does not lay locals out on a stack.
#[cfg(not(miri))]
mod dispatch;
mod dynamic;
mod enums;
mod extensions;
mod extern_types;
mod hosts;
mod images;
mod incremental;
mod lending;
mod memory;
mod migration;
mod operations;
mod shared;
mod sized;
mod snapshots;
mod support;
mod suspension;
