//! How a measured program, a probe, talks to the harness.
//!
//! A probe is called as `PROBE TASK NUMBER [SUBJECT]`. It prints its answer on stdout, which must be
//! the same for every contender, and its figures on stderr as lines of `@metric value`.

use std::str::FromStr;
use std::sync::OnceLock;
use std::time::Instant;

const USAGE: &str = "a probe is called as `PROBE TASK NUMBER [SUBJECT]`";

/// A probe whose heap counts its lock acquisitions puts the way to read them here.
pub static LOCKS: OnceLock<fn() -> usize> = OnceLock::new();

/// The task that the probe was asked for, and its size or scale.
pub fn arguments<N: FromStr>() -> (String, N) {
    let mut arguments = std::env::args().skip(1);
    let task = arguments.next();
    let number = arguments.next().and_then(|number| number.parse().ok());
    task.zip(number).expect(USAGE)
}

/// What the task is to be done on, such as a file.
pub fn subject() -> String {
    std::env::args().nth(3).expect(USAGE)
}

/// Hands one figure to the harness.
pub fn report(metric: &str, value: f64) {
    eprintln!("@{metric} {value}");
}

/// Runs `work`, which does so many `operations`, and reports its time in all and for each.
pub fn time<T>(operations: usize, work: impl FnOnce() -> T) -> T {
    let locks_before = LOCKS.get().map(|locks| (locks, locks()));
    let start = Instant::now();
    let result = work();
    let seconds = start.elapsed().as_secs_f64();
    if let Some((locks, before)) = locks_before {
        report("locks", (locks() - before) as f64 * 1e3 / operations as f64);
    }
    report("ms", seconds * 1e3);
    report("ns", seconds * 1e9 / operations as f64);
    report("operations", operations as f64);
    result
}
