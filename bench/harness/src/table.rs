//! Turns results into tables of medians, ratios and verdicts.

use std::fmt::Write;

use crate::results::Results;
use crate::statistics::{geometric_mean, median, relative_spread, significant};
use crate::suite::{Comparison, Scope, Suite, Table};

/// A table, with the rows and columns for which there are results.
pub struct Sheet<'a> {
    pub table: &'a Table,
    results: &'a Results,
    rows: Vec<&'a str>,
    columns: Vec<&'static str>,
}

/// A comparison, worked out for every row that has both sides.
pub struct Ratios<'a> {
    pub comparison: &'a Comparison,
    pub label: String,
    pub rows: Vec<Ratio<'a>>,
}

pub struct Ratio<'a> {
    pub case: &'a str,
    pub best_peer: &'static str,
    /// Above 1, the subject is the better.
    pub value: f64,
    /// How far a round's own ratio typically strays, if there were rounds enough to tell.
    spread: Option<f64>,
}

pub fn sheets<'a>(suite: &'a Suite, results: &'a Results) -> Vec<Sheet<'a>> {
    let sheet = |table: &'a Table| {
        let mut sheet = Sheet { table, results, rows: Vec::new(), columns: Vec::new() };
        for name in &table.cases {
            let case = suite.cases.iter().filter(|case| case.name == *name);
            for contender in case.flat_map(|case| &case.contenders) {
                if sheet.samples(name, contender.name).is_some() {
                    push_new(&mut sheet.rows, name);
                    push_new(&mut sheet.columns, contender.name);
                }
            }
        }
        sheet
    };
    suite.tables.iter().map(sheet).filter(|sheet| !sheet.rows.is_empty()).collect()
}

fn push_new<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

impl Ratios<'_> {
    pub fn geometric_mean(&self) -> f64 {
        geometric_mean(&self.rows.iter().map(|row| row.value).collect::<Vec<_>>())
    }

    fn row(&self, case: &str) -> Option<&Ratio<'_>> {
        self.rows.iter().find(|row| row.case == case)
    }

    fn verdict(&self, scope: Scope, target: f64) -> Option<String> {
        let (what, measured, note) = match scope {
            Scope::Case(case) => (case.to_owned(), self.row(case)?.value, String::new()),
            Scope::GeometricMean => {
                (format!("geometric mean of {}", self.rows.len()), self.geometric_mean(), "".into())
            }
            Scope::Each => {
                let worst = self.rows.iter().min_by(|a, b| a.value.total_cmp(&b.value))?;
                let short = self.rows.iter().filter(|row| row.value < target).count();
                let count = if short > 1 { format!("; {short} fall short") } else { String::new() };
                (
                    format!("worst of {}", self.rows.len()),
                    worst.value,
                    format!(" ({}{count})", worst.case),
                )
            }
        };
        let word = verdict_word(measured >= target);
        let measured = times(measured);
        Some(format!("{word}: {}, {what}: {measured}{note}, target {target:.2}x", self.label))
    }
}

fn verdict_word(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}

impl<'a> Sheet<'a> {
    fn samples(&self, case: &str, contender: &str) -> Option<&'a [f64]> {
        self.results.samples(case, contender, self.table.metric.key)
    }

    /// How many times better `ours` is than `theirs`.
    fn advantage(&self, ours: f64, theirs: f64) -> f64 {
        if self.table.metric.higher_is_better { ours / theirs } else { theirs / ours }
    }

    fn ratio(&self, comparison: &Comparison, case: &'a str) -> Option<Ratio<'a>> {
        let ours = self.samples(case, comparison.subject)?;
        let against = |&best_peer: &&'static str| {
            let (factor, addend) = comparison.allowance.unwrap_or((1.0, 0.0));
            let samples = self.samples(case, best_peer)?;
            let theirs = &Vec::from_iter(samples.iter().map(|sample| sample * factor + addend));
            let rounds: Vec<_> =
                ours.iter().zip(theirs).map(|(a, b)| self.advantage(*a, *b)).collect();
            let spread = (rounds.len() >= 3).then(|| relative_spread(&rounds));
            Some(Ratio {
                case,
                best_peer,
                value: self.advantage(median(ours), median(theirs)),
                spread,
            })
        };
        comparison.peers.iter().filter_map(against).min_by(|a, b| a.value.total_cmp(&b.value))
    }

    pub fn ratios(&self) -> Vec<Ratios<'a>> {
        let work_out = |comparison: &'a Comparison| {
            let rows = self.rows.iter().filter_map(|case| self.ratio(comparison, case)).collect();
            let peers = comparison.peers.iter().filter(|peer| self.columns.contains(peer));
            let against = match peers.copied().collect::<Vec<_>>()[..] {
                [peer] => peer.to_owned(),
                [one, other] => format!("better of {one}, {other}"),
                _ => "best peer".to_owned(),
            };
            let against = match comparison.allowance {
                Some((factor, addend)) => format!("{factor} x ({against}) + {addend}"),
                None => against,
            };
            Ratios { comparison, label: format!("{} vs {against}", comparison.subject), rows }
        };
        self.table.comparisons.iter().map(work_out).filter(|all| !all.rows.is_empty()).collect()
    }

    fn bound_verdict(&self) -> Option<String> {
        let (contender, bound) = self.table.bound?;
        let figure = |case| Some((median(self.samples(case, contender)?), case));
        let worse = |a: (f64, _), b: (f64, _)| if self.advantage(a.0, b.0) < 1.0 { a } else { b };
        let (worst, case) = self.rows.iter().copied().filter_map(figure).reduce(worse)?;
        let word = verdict_word(self.advantage(worst, bound) >= 1.0);
        Some(format!(
            "{word}: {contender}, at worst {} ({case}), target {bound}",
            significant(worst, 3)
        ))
    }

    pub fn markdown(&self) -> String {
        let ratios = self.ratios();
        let mut header = vec![self.table.metric.unit.to_owned()];
        header.extend(self.columns.iter().map(|&column| column.to_owned()));
        header.extend(ratios.iter().map(|ratios| ratios.label.clone()));
        let mut grid = vec![header];
        for &case in &self.rows {
            let figure = |column| self.samples(case, column).map(|all| significant(median(all), 3));
            let figures = self.columns.iter().copied().map(figure);
            let cells = figures.chain(ratios.iter().map(|ratios| ratios.row(case).map(ratio_cell)));
            grid.push(
                [case.to_owned()].into_iter().chain(cells.map(Option::unwrap_or_default)).collect(),
            );
        }
        if self.rows.len() > 1 && !ratios.is_empty() {
            let mut means = vec![String::new(); 1 + self.columns.len()];
            means[0] = "geometric mean".to_owned();
            means.extend(ratios.iter().map(|ratios| bold_if_a_loss(ratios.geometric_mean())));
            grid.push(means);
        }

        format!("### {}\n\n{}", self.table.title, align(&grid))
    }

    /// The table, and a line for each target. The manual shows only the table.
    pub fn format_with_verdicts(&self) -> String {
        let (mut text, ratios) = (self.markdown(), self.ratios());
        let verdicts = ratios.iter().flat_map(|ratios| {
            ratios.comparison.targets.iter().filter_map(|&(scope, aim)| ratios.verdict(scope, aim))
        });
        for (index, verdict) in verdicts.chain(self.bound_verdict()).enumerate() {
            _ = writeln!(text, "{}- {verdict}", if index == 0 { "\n" } else { "" });
        }
        text
    }
}

/// A ratio, rounded down so that a narrow loss never reads as a tie.
pub fn times(ratio: f64) -> String {
    format!("{:.2}x", (ratio * 100.0 + 1e-9).floor() / 100.0)
}

fn bold_if_a_loss(ratio: f64) -> String {
    if ratio < 1.0 { format!("**{}**", times(ratio)) } else { times(ratio) }
}

fn ratio_cell(ratio: &Ratio) -> String {
    let spread = ratio.spread.map(|spread| format!(" ±{:.0}%", 100.0 * spread));
    bold_if_a_loss(ratio.value) + &spread.unwrap_or_default()
}

/// A Markdown table that reads well in a terminal too. The first row is its header.
pub fn align(grid: &[Vec<String>]) -> String {
    let width =
        |column: usize| grid.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
    let widths: Vec<_> = (0..grid[0].len()).map(width).collect();
    let dashes = |(column, &width): (usize, &usize)| match column {
        0 => "-".repeat(width),
        _ => "-".repeat(width - 1) + ":",
    };
    let rule: Vec<_> = widths.iter().enumerate().map(dashes).collect();
    let mut text = String::new();
    for row in [&grid[0], &rule].into_iter().chain(&grid[1..]) {
        _ = write!(text, "| {:1$} |", row[0], widths[0]);
        for (cell, width) in row.iter().zip(&widths).skip(1) {
            _ = write!(text, " {cell:>width$} |");
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::Metric;

    const RESULTS: &str = "
        win = { ours = { ms = [1.0] }, near = { ms = [8.0] }, far = { ms = [9.0] } }
        loss = { ours = { ms = [4.0] }, near = { ms = [7.0] }, far = { ms = [2.0] } }";

    fn markdown(table: Table) -> String {
        let results = Results { cases: toml::from_str(RESULTS).unwrap(), ..Results::default() };
        let (rows, columns) = (vec!["win", "loss"], vec!["ours", "near", "far"]);
        Sheet { table: &table, results: &results, rows, columns }.format_with_verdicts()
    }

    #[test]
    fn each_row_is_held_against_its_own_best_peer() {
        let comparison = Comparison::new("ours", &["near", "far"])
            .target(Scope::GeometricMean, 1.5)
            .target(Scope::Each, 1.0);
        let text = markdown(Table::new("", Metric::WALL, ["win", "loss"]).compare(comparison));
        assert!(text.contains("8.00x") && text.contains("**0.50x**"), "{text}");
        assert!(text.contains("- met: ours vs better of near, far, geometric mean of 2: 2.00x"));
        assert!(
            text.contains("- **missed**: ours vs better of near, far, worst of 2: 0.50x (loss)")
        );
    }

    #[test]
    fn a_bound_follows_the_metric_s_direction() {
        let bounded = |metric| markdown(Table::new("", metric, ["win", "loss"]).bound("ours", 2.0));
        assert!(bounded(Metric::WALL).contains("**missed**: ours, at worst 4.00"));
        let score = Metric { higher_is_better: true, ..Metric::WALL };
        assert!(bounded(score).contains("**missed**: ours, at worst 1.00"));
    }
}
