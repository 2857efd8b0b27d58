//! The CPUs of a machine that has only one.

/// How many CPUs the machine has.
pub const CPUS: usize = 1;

/// The number of the CPU that calls it, below [`CPUS`].
#[inline]
pub fn cpu() -> usize {
    0
}

/// Runs `work` on every CPU at once.
pub fn on_every_cpu(work: fn()) {
    work();
}
