//! The workloads on `Hakmem`.

#[global_allocator]
static HEAP: hakmem_std::Hakmem = hakmem_std::Hakmem;

fn main() {
    probe::LOCKS.get_or_init(|| || HEAP.counters().lock_acquisitions);
    workloads::main();
}
