//! Hakmem for hosted programs: OS memory, thread-local caches, environment gates and the JIT.

#[cfg(feature = "heap")]
pub mod heap;
#[cfg(all(feature = "jit", unix))]
pub mod jit;

#[cfg(feature = "heap")]
pub use heap::Hakmem;
