//! What a suite is made of: cases to run, and tables to draw from their results.

use std::process::Command;

use anyhow::Result;

use crate::tools::Tools;

/// Cases that are run, recorded and shown together.
pub struct Suite {
    pub name: &'static str,
    /// The least number of times that each contender runs each case. The median counts.
    pub rounds: usize,
    /// The peers whose versions are recorded.
    pub versions: Vec<Version>,
    pub cases: Vec<Case>,
    pub tables: Vec<Table>,
}

pub enum Version {
    /// A crate in `bench/Cargo.lock`.
    Crate(&'static str),
    /// The first line that this command prints.
    Command(&'static [&'static str]),
}

/// One job. Its contenders take turns, and must all print the same answer.
pub struct Case {
    pub name: String,
    pub contenders: Vec<Contender>,
}

type Prepare = dyn Fn(&Tools) -> Result<Command>;

pub struct Contender {
    pub name: &'static str,
    /// So slow that it runs once, and only in a recorded run or on request.
    pub slow: bool,
    /// Builds what the contender needs, and returns the command that runs it. It is called only
    /// if the contender is selected.
    pub prepare: Box<Prepare>,
}

impl Contender {
    pub fn new(name: &'static str, prepare: impl Fn(&Tools) -> Result<Command> + 'static) -> Self {
        Self { name, slow: false, prepare: Box::new(prepare) }
    }

    pub fn slow(self) -> Self {
        Self { slow: true, ..self }
    }
}

/// A figure that a run yields: a line of `@key value` from the probe, or one of the two below.
#[derive(Clone, Copy)]
pub struct Metric {
    pub key: &'static str,
    pub unit: &'static str,
    pub higher_is_better: bool,
}

impl Metric {
    /// The whole process, from fork to exit, unless the probe reports this itself.
    pub const WALL: Self = Self::cost("ms", "ms");
    pub const PEAK_RSS: Self = Self::cost("rss", "MiB");

    pub const fn cost(key: &'static str, unit: &'static str) -> Self {
        Self { key, unit, higher_is_better: false }
    }
}

/// One metric: a row for each case, a column for each contender and one for each comparison.
pub struct Table {
    pub title: String,
    pub metric: Metric,
    pub cases: Vec<String>,
    pub comparisons: Vec<Comparison>,
    /// A contender, and the figure that it must reach in every row.
    pub bound: Option<(&'static str, f64)>,
}

impl Table {
    pub fn new(
        title: impl Into<String>,
        metric: Metric,
        cases: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        let cases = cases.into_iter().map(|case| case.to_string()).collect();
        Self { title: title.into(), metric, cases, comparisons: Vec::new(), bound: None }
    }

    pub fn compare(mut self, comparison: Comparison) -> Self {
        self.comparisons.push(comparison);
        self
    }

    pub fn bound(self, contender: &'static str, figure: f64) -> Self {
        Self { bound: Some((contender, figure)), ..self }
    }
}

/// How many times better the subject is than the best of the peers, row by row.
pub struct Comparison {
    pub subject: &'static str,
    pub peers: Vec<&'static str>,
    /// The least ratios that the project aims for.
    pub targets: Vec<(Scope, f64)>,
    /// A factor and an addend that are applied to the peers' figures first.
    pub allowance: Option<(f64, f64)>,
    /// The name of its chart, if it has one.
    pub chart: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Scope {
    Each,
    GeometricMean,
    Case(&'static str),
}

impl Comparison {
    pub fn new(subject: &'static str, peers: &[&'static str]) -> Self {
        Self { subject, peers: peers.to_vec(), targets: Vec::new(), allowance: None, chart: None }
    }

    pub fn target(mut self, scope: Scope, ratio: f64) -> Self {
        self.targets.push((scope, ratio));
        self
    }

    pub fn allow(self, factor: f64, addend: f64) -> Self {
        Self { allowance: Some((factor, addend)), ..self }
    }

    pub fn chart(self, name: &'static str) -> Self {
        Self { chart: Some(name), ..self }
    }
}
