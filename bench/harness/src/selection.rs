//! The options of `cargo xtask bench`, and the cases and contenders that they select.

use anyhow::{Result, ensure};

use crate::suite::{Case, Contender, Suite};

/// Time Hakmem and Crowny beside their peers.
///
/// A plain `cargo xtask bench` runs everything, records it and redraws docs/reference/benchmarks.md. Any
/// other run changes no committed file without --record. A missed target is reported; a crash or
/// two different answers to one case make the command fail.
#[derive(clap::Args)]
pub struct Options {
    /// Suites, or parts of SUITE/CASE, separated by commas
    #[arg(value_delimiter = ',')]
    filter: Vec<String>,
    /// Run only these contenders
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// Run the slow peers too, as a recorded run does
    #[arg(long)]
    slow: bool,
    /// Runs of each contender, in place of the suite's own number
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    pub rounds: Option<u16>,
    /// Do this many times the usual work, such as 10 or 0.1
    #[arg(long, value_parser = positive)]
    pub scale: Option<f64>,
    /// Record the selected suites, which must be whole, and redraw the page
    #[arg(long, conflicts_with_all = ["only", "scale"])]
    record: bool,
    /// Print the selected cases and their contenders, and run nothing
    #[arg(long, group = "instead")]
    pub list: bool,
    /// Build what the selected cases need and print their commands, and run nothing
    #[arg(long, group = "instead")]
    pub build: bool,
    /// Redraw the page from the recorded results, and run nothing
    #[arg(long, group = "instead")]
    pub draw: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("expected a positive number")
}

impl Options {
    pub fn records(&self) -> bool {
        let adjusted = !self.only.is_empty() || self.rounds.is_some() || self.scale.is_some();
        self.record || (self.filter.is_empty() && !adjusted)
    }

    fn admits(&self, contender: &Contender) -> bool {
        if self.only.is_empty() {
            !contender.slow || self.slow || self.records()
        } else {
            self.only.iter().any(|name| name == contender.name)
        }
    }

    pub fn select(&self, mut suites: Vec<Suite>) -> Result<Vec<Suite>> {
        let suite_names: Vec<_> = suites.iter().map(|suite| suite.name).collect();
        let case_names: Vec<_> = cases(&suites).map(|(name, _)| name).collect();
        // A whole name selects just that, even if it is a part of other names too.
        let matches = |word: &String, suite: &str, case: &Case| {
            let name = full_name(suite, case);
            if suite_names.contains(&word.as_str()) || case_names.contains(word) {
                word == suite || *word == name
            } else {
                name.contains(word)
            }
        };
        for word in &self.filter {
            ensure!(
                !self.record || suite_names.contains(&word.as_str()),
                "--record takes whole suites: {}",
                suite_names.join(", ")
            );
            let found = |suite: &Suite| suite.cases.iter().any(|c| matches(word, suite.name, c));
            ensure!(suites.iter().any(found), "no case matches `{word}`; see --list");
        }
        for suite in &mut suites {
            suite.cases.retain_mut(|case| {
                case.contenders.retain(|contender| self.admits(contender));
                let named = self.filter.iter().any(|word| matches(word, suite.name, case));
                !case.contenders.is_empty() && (named || self.filter.is_empty())
            });
        }
        suites.retain(|suite| !suite.cases.is_empty());
        for name in &self.only {
            let found =
                cases(&suites).flat_map(|(_, case)| &case.contenders).any(|c| c.name == name);
            ensure!(found, "no selected case has a contender `{name}`; see --list");
        }
        Ok(suites)
    }
}

pub fn full_name(suite: &str, case: &Case) -> String {
    format!("{suite}/{}", case.name)
}

pub fn cases(suites: &[Suite]) -> impl Iterator<Item = (String, &Case)> {
    suites
        .iter()
        .flat_map(|suite| suite.cases.iter().map(|case| (full_name(suite.name, case), case)))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::{Task, suites};

    fn options(words: &str) -> Options {
        match Task::parse_from(["xtask", "bench"].into_iter().chain(words.split_whitespace())) {
            Task::Bench(options) => options,
            _ => unreachable!("the task is `bench`"),
        }
    }

    #[test]
    fn only_a_plain_run_records_unasked() {
        assert!(options("").records() && options("heap --record").records());
        for words in ["heap", "--scale 10", "--only hakmem", "--rounds 1"] {
            assert!(!options(words).records(), "{words}");
        }
    }

    #[test]
    fn a_selection_that_cannot_be_meant_is_refused() {
        for words in ["no-such-case", "heap/mixed --record", "heap --only nobody"] {
            assert!(options(words).select(suites::all(1.0)).is_err(), "{words}");
        }
    }
}
