//! Tells how quiet the machine was, so that a noisy run cannot pass for a good one.

use std::fs;

use anyhow::{Context, Result};

/// CPU time so far, in clock ticks.
pub struct Ticks {
    all: f64,
    idle: f64,
    /// Of this process and the children that it has waited for.
    ours: f64,
}

impl Ticks {
    /// Reads the fields that proc(5) describes.
    pub fn now() -> Result<Self> {
        let machine = fs::read_to_string("/proc/stat")?;
        // user, nice, system, idle, iowait, irq, softirq, steal
        let states = numbers(&machine, 1, 8)?;
        let process = fs::read_to_string("/proc/self/stat")?;
        let (_, after_name) = process.rsplit_once(')').context("no name in /proc/self/stat")?;
        // utime, stime, cutime, cstime
        let ours = numbers(after_name, 11, 4)?.iter().sum();
        Ok(Self { all: states.iter().sum(), idle: states[3] + states[4], ours })
    }

    /// The percentage of the machine's time since `self` that went to other work.
    pub fn other_load_since(&self) -> Result<f64> {
        let now = Self::now()?;
        let all = now.all - self.all;
        let others = all - (now.idle - self.idle) - (now.ours - self.ours);
        Ok((100.0 * others / all).max(0.0).round())
    }
}

fn numbers(text: &str, skip: usize, count: usize) -> Result<Vec<f64>> {
    Ok(text.split_whitespace().skip(skip).take(count).map(str::parse).collect::<Result<_, _>>()?)
}
