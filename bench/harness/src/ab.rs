//! `cargo xtask ab`: compares two settings of a gate on one binary.

use anyhow::{Result, ensure};

use crate::statistics::{mean, standard_deviation};
use crate::suites::heap::{self, Interface};
use crate::tools::Tools;
use crate::{process, table};

const RUNS: usize = 10;
/// Student's t for 95% confidence, with one degree of freedom fewer than `RUNS`.
const T_95: f64 = 2.262;

/// Compare the two settings of a gate on Mixed and on C7.
///
/// The verdict is on the second setting: GO if it is at least 1% faster, NO-GO if it is at least 1%
/// slower, and NEUTRAL otherwise.
#[derive(clap::Args)]
pub struct Options {
    #[arg(ignore_case = true)]
    gate: Gate,
    /// Compare these two settings in place of off and on
    #[arg(long, num_args = 2, value_names = ["A", "B"])]
    settings: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Gate {
    #[value(name = "HAKMEM_FRONT_FASTLANE")]
    Lane,
    #[value(name = "HAKMEM_FRONT_FASTLANE_CLASS_MASK")]
    ClassMask,
    #[value(name = "HAKMEM_TINY_UNIFIED_LIFO")]
    Order,
    #[value(name = "HAKMEM_FREE_TINY_DIRECT")]
    Header,
}

pub fn run(tools: &Tools, Options { gate, settings }: &Options) -> Result<()> {
    let name = clap::ValueEnum::to_possible_value(gate).expect("no gate is hidden");
    let name = name.get_name();
    let settings = match (&settings[..], gate) {
        ([a, b], _) => [a.as_str(), b.as_str()],
        (_, Gate::ClassMask) => ["0", "0xFF"],
        _ => ["0", "1"],
    };
    // Sized frees never look at a header.
    let interface =
        if matches!(gate, Gate::Header) { Interface::PointerOnly } else { Interface::Sized };

    let [a, b] = settings;
    let header = ["ns a pair", &format!("={a}"), &format!("={b}"), "gain", "noise", "verdict"];
    let mut grid = vec![header.map(str::to_owned).to_vec()];
    for workload in ["mixed", "c7"] {
        let mut times = [Vec::new(), Vec::new()];
        let mut answers = Vec::new();
        for round in 0..RUNS {
            for side in [round % 2, 1 - round % 2] {
                let mut probe = heap::lean_hakmem(tools, interface, workload, 2.0)?;
                let run = process::run(probe.env(name, settings[side]))?;
                times[side].push(run.figure("ns")?);
                answers.push(run.answer);
            }
        }
        ensure!(answers.iter().all(|answer| *answer == answers[0]), "the answers differ");
        let outcome = Outcome::of(&times[0], &times[1]);
        let [a, b] = times.map(|ns| format!("{:.2} ±{:.2}", mean(&ns), standard_deviation(&ns)));
        let (gain, noise) = (format!("{:+.1}%", outcome.gain), format!("±{:.1}%", outcome.noise));
        grid.push(vec![workload.to_owned(), a, b, gain, noise, outcome.verdict()]);
    }
    println!("\n{name}={b} against {name}={a}, {RUNS} interleaved runs a side\n");
    println!("{}", table::align(&grid));
    println!(
        "Times are mean ± standard deviation; noise is the 95% confidence interval of the gain."
    );
    Ok(())
}

/// In percent: how much faster B is than A, and how uncertain that is.
struct Outcome {
    gain: f64,
    noise: f64,
}

impl Outcome {
    fn of(a: &[f64], b: &[f64]) -> Self {
        let saved: Vec<_> = a.iter().zip(b).map(|(a, b)| a - b).collect();
        let error = standard_deviation(&saved) / (saved.len() as f64).sqrt();
        Self { gain: 100.0 * mean(&saved) / mean(b), noise: 100.0 * T_95 * error / mean(b) }
    }

    fn verdict(&self) -> String {
        let word = match self.gain {
            1.0.. => "GO",
            ..=-1.0 => "NO-GO",
            _ => "NEUTRAL",
        };
        let doubt =
            if self.noise > self.gain.abs() { ", but noise is wider than the gain" } else { "" };
        format!("{word}{doubt}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_turns_at_one_percent_and_owns_up_to_noise() {
        let verdict = |a: &[f64]| Outcome::of(a, &[100.0; 2]).verdict();
        assert_eq!(verdict(&[101.0; 2]), "GO");
        assert_eq!(verdict(&[100.5; 2]), "NEUTRAL");
        assert_eq!(verdict(&[99.0; 2]), "NO-GO");
        assert_eq!(verdict(&[90.0, 120.0]), "GO, but noise is wider than the gain");
    }
}
