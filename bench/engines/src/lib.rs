//! The parts of the embedding benchmarks that are the same for every engine.

use std::time::{Duration, Instant};

/// Times `calls` calls of a script's `add`, each fed the result of the last, and prints the sum.
pub fn time_calls(calls: i64, add: impl FnMut(i64, i64) -> i64) {
    println!("{}", probe::time(calls as usize, || (0..calls).fold(0, add)));
}

/// A program of about so many lines: copies of `function`, each with its own `NAME`.
pub fn long_program(function: &str, lines: i64) -> String {
    let copies = (lines as usize).div_ceil(function.lines().count());
    (0..copies).map(|copy| function.replace("NAME", &format!("rule{copy}"))).collect()
}

/// Reports the mean time of `load` over a twentieth of a second.
pub fn time_loads(mut load: impl FnMut()) {
    let start = Instant::now();
    let mut loads = 0;
    while start.elapsed() < Duration::from_millis(50) {
        load();
        loads += 1;
    }
    probe::report("us", start.elapsed().as_secs_f64() * 1e6 / f64::from(loads));
}

/// The longest time that a script went without calling `tick`.
#[derive(Default)]
pub struct Pauses {
    last: Option<Instant>,
    longest: Duration,
}

impl Pauses {
    pub fn tick(&mut self) {
        let now = Instant::now();
        self.longest = self.longest.max(now - self.last.replace(now).unwrap_or(now));
    }

    pub fn report(&self, live_bytes: f64) {
        probe::report("pause", self.longest.as_secs_f64() * 1e3);
        probe::report("live", live_bytes / f64::from(1 << 20));
    }
}
