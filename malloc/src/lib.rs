//! libhakmem: `malloc`, `operator new` and their families, on Hakmem's pointer-only interface.
//!
//! docs/reference/malloc.md is the manual. Except on Linux for x86-64 and AArch64, the library is empty.
//!
//! | file | job |
//! | --- | --- |
//! | `c`, `cxx` | the standard functions and operators |
//! | `statistics` | glibc's statistics and tuning functions |
//! | `control` | the functions of hakmem.h |
//! | `cxx_catch` | `catch (...)`, for the `nothrow` forms |
//! | `cxx_runtime` | what a failed `new` needs from a C++ runtime that may not be there |
//! | `host` | the heap, and each thread's way to its cache |

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod c;
mod control;
mod cxx;
mod cxx_catch;
mod cxx_runtime;
mod host;
mod statistics;

// Rust's standard library wants an unwinder, though no panic ever leaves this library. A private
// copy saves every program the loading of libgcc_s, which would double what a preload costs.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}
