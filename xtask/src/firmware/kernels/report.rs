//! One board's samples as Markdown tables.

use std::collections::{BTreeMap, BTreeSet};

use super::sample::Sample;
use crate::firmware::markdown::format_table;

type Metric = fn(&Sample) -> u64;

/// A peer, with all its builds, or one Crowny variant at one opt-level.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    C,
    Peer(&'static str),
    Crowny(String),
}

impl Column {
    fn from_sample(Sample { engine, opt_level, .. }: &Sample) -> Self {
        match engine.as_str() {
            "c" => Self::C,
            "lua" => Self::Peer("Lua"),
            "wasm3" => Self::Peer("wasm3"),
            _ => Self::Crowny(format!("{engine}, {opt_level}")),
        }
    }

    fn get_title(&self) -> &str {
        match self {
            Self::C => "C",
            Self::Peer(title) => title,
            Self::Crowny(title) => title,
        }
    }
}

/// The lowest value of `metric` among the `samples` of `kernel`.
fn find_best<'a>(
    samples: impl IntoIterator<Item = &'a Sample>,
    kernel: &str,
    metric: Metric,
) -> Option<f64> {
    let values = samples.into_iter().filter(|sample| sample.kernel == kernel).map(metric);
    values.min().map(|value| value as f64)
}

pub fn compute_geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = values.map(f64::ln).collect();
    (!logarithms.is_empty())
        .then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

/// Formats a value, and after it any ratio.
pub fn format_cell(value: Option<f64>, ratio: Option<f64>) -> String {
    match (value, ratio) {
        (Some(value), Some(ratio)) => format!("{value:.0} ({ratio:.2}x)"),
        (Some(value), None) => format!("{value:.0}"),
        (None, _) => String::new(),
    }
}

/// The kernels that `is_held_out` accepts come last, with a mean of their own.
pub fn format_board(board: &str, samples: &[Sample], is_held_out: impl Fn(&str) -> bool) -> String {
    let kernels: BTreeSet<_> = samples.iter().map(|sample| sample.kernel.as_str()).collect();
    let mut columns = BTreeMap::<_, Vec<_>>::new();
    for sample in samples {
        columns.entry(Column::from_sample(sample)).or_default().push(sample);
    }
    let is_peer = |sample: &&Sample| matches!(Column::from_sample(sample), Column::Peer(_));

    // The geometric mean over `kernels`. Crowny's cells also have the better peer's value over theirs.
    let format_row = |label: &str, kernels: &[&str], metric: Metric, has_c: bool| {
        let cells = columns.iter().map(|(column, builds)| {
            let get_value = |kernel: &&str| find_best(builds.iter().copied(), kernel, metric);
            let get_ratio = |kernel: &&str| {
                Some(
                    find_best(samples.iter().filter(is_peer), kernel, metric)? / get_value(kernel)?,
                )
            };
            let value = compute_geometric_mean(kernels.iter().filter_map(get_value));
            let ratio = compute_geometric_mean(kernels.iter().filter_map(get_ratio));
            match column {
                Column::C => format_cell(value.filter(|_| has_c), None),
                Column::Peer(_) => format_cell(value, None),
                Column::Crowny(_) => format_cell(value, ratio),
            }
        });
        [label.to_owned()].into_iter().chain(cells).collect::<Vec<_>>()
    };

    let kernels = Vec::from_iter(kernels);
    let count_instructions: Metric = |sample| sample.instructions;
    let (held_out, tuned): (Vec<_>, Vec<_>) =
        kernels.iter().partition(|kernel| is_held_out(kernel));
    let mut kernel_rows = Vec::new();
    for (label, group) in
        [("**geometric mean**", tuned), ("**held out, geometric mean**", held_out)]
    {
        let format_kernel = |&kernel| format_row(kernel, &[kernel], count_instructions, true);
        kernel_rows.extend(group.iter().map(format_kernel));
        if !group.is_empty() {
            kernel_rows.push(format_row(label, &group, count_instructions, true));
        }
    }
    let summary_rows = [
        format_row("image bytes, geometric mean", &kernels, |sample| sample.image_bytes, false),
        format_row("heap bytes, geometric mean", &kernels, |sample| sample.heap_bytes, false),
        format_row("stack bytes, geometric mean", &kernels, |sample| sample.stack_bytes, false),
        format_row("flash bytes of the engine", &kernels, |sample| sample.flash_bytes, false),
    ];
    let head: Vec<_> = [""].into_iter().chain(columns.keys().map(Column::get_title)).collect();
    format_table(board, &head, kernel_rows.into_iter().chain(summary_rows))
}
