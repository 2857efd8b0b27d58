//! The workloads on plain `malloc` and `free`: those of the C library, or of a preloaded one.

#[global_allocator]
static HEAP: std::alloc::System = std::alloc::System;

fn main() {
    workloads::main();
}
