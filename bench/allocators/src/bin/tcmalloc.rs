//! The workloads on Google's TCMalloc, with its per-CPU caches.

#[global_allocator]
static HEAP: tcmalloc_better::TCMalloc = tcmalloc_better::TCMalloc;

fn main() {
    workloads::main();
}
