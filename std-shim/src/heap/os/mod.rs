//! The interface to the operating system. `--cfg hakmem_portable` tests `portable` on Linux.

mod callbacks;
#[cfg(all(target_os = "linux", not(hakmem_portable)))]
mod linux;
#[cfg(not(all(target_os = "linux", not(hakmem_portable))))]
mod portable;

pub use callbacks::Callbacks;
#[cfg(all(target_os = "linux", not(hakmem_portable)))]
pub use linux::*;
#[cfg(not(all(target_os = "linux", not(hakmem_portable))))]
pub use portable::*;
