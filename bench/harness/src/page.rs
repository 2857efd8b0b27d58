//! Redraws the generated parts of the benchmark page, and its charts, from the recorded results.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};

use crate::results::Results;
use crate::suite::Suite;
use crate::{chart, suites, table};

const PAGE: &str = "docs/reference/benchmarks.md";
const END: &str = "<!-- end -->";

/// Above this percentage of other work, a suite's figures carry a warning.
const QUIET: f64 = 10.0;

pub fn draw() -> Result<()> {
    let mut page = fs::read_to_string(PAGE)?;
    for suite in suites::all(1.0) {
        let section = match Results::recorded(suite.name)? {
            Some(results) => section(&suite, &results)?,
            None => format!("Not recorded yet: run `cargo xtask bench {} --record`.\n", suite.name),
        };
        splice(&mut page, suite.name, &section)?;
    }
    Ok(fs::write(PAGE, page)?)
}

fn section(suite: &Suite, results: &Results) -> Result<String> {
    let mut text = String::new();
    if results.other_load > QUIET {
        writeln!(text, "**The machine was busy during this run, so its figures are noisy.**\n")?;
    }
    for sheet in table::sheets(suite, results) {
        writeln!(text, "{}", sheet.markdown())?;
        for ratios in sheet.ratios() {
            if let Some(name) = ratios.comparison.chart {
                let title = &sheet.table.title;
                fs::create_dir_all("docs/reference/charts")?;
                fs::write(format!("docs/reference/charts/{name}.svg"), chart::svg(title, &ratios))?;
                writeln!(text, "![{title}: {}](charts/{name}.svg)\n", ratios.label)?;
            }
        }
    }
    let Results { date, commit, machine, rounds, other_load, .. } = results;
    writeln!(
        text,
        "Medians of at least {rounds} rounds ([samples](../../bench/results/{}.toml)), taken on {date} at \
         commit {commit}. Machine: {machine}; other work took {other_load}% of it. Versions: {}.",
        suite.name,
        results.versions.join("; ")
    )?;
    Ok(text)
}

/// Replaces what stands between the suite's marker and the next end marker.
fn splice(page: &mut String, suite: &str, section: &str) -> Result<()> {
    let marker = format!("<!-- suite: {suite} -->");
    let missing = || format!("{PAGE} needs the lines `{marker}` and `{END}`");
    let start = page.find(&marker).with_context(missing)? + marker.len();
    let end = start + page[start..].find(END).with_context(missing)?;
    page.replace_range(start..end, &format!("\n\n{section}\n"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_suite_s_own_section_is_replaced() {
        let mut page = format!("a<!-- suite: x -->old{END}b<!-- suite: y -->kept{END}");
        splice(&mut page, "x", "new\n").unwrap();
        assert_eq!(page, format!("a<!-- suite: x -->\n\nnew\n\n{END}b<!-- suite: y -->kept{END}"));
    }

    #[test]
    fn every_suite_has_its_place_on_the_page() {
        let mut page = include_str!("../../../docs/reference/benchmarks.md").to_owned();
        for suite in suites::all(1.0) {
            splice(&mut page, suite.name, "").unwrap();
        }
    }
}
