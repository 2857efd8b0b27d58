//! The heap, through its public interface.

#![cfg(all(feature = "heap", not(loom)))]

mod allocator;
mod caches;
mod churn;
mod diagnostics;
mod firmware;
mod pointers;
mod realloc;
mod regions;
mod small;
mod smp;
mod source;
mod support;
