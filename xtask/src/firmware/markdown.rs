//! Writes tables into the manual.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::Shell;

const BEGIN: &str = "<!-- figures -->\n";
const END: &str = "<!-- end -->";

pub fn format_table(
    title: &str,
    head: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let head = [head.join(" | "), vec!["---"; head.len()].join(" | ")];
    let lines = head.into_iter().chain(rows.into_iter().map(|row| row.join(" | ")));
    format!("### {title}\n\n") + &lines.map(|line| format!("| {line} |\n")).collect::<String>()
}

/// Replaces the text between the markers of `page` with `tables`.
pub fn record_tables(sh: &Shell, page: &Path, tables: &str) -> Result<()> {
    let text = sh.read_file(page)?;
    let parts =
        text.split_once(BEGIN).and_then(|(head, rest)| Some((head, rest.split_once(END)?.1)));
    let (head, tail) = parts.with_context(|| format!("{} has no markers", page.display()))?;
    Ok(sh.write_file(page, format!("{head}{BEGIN}\n{tables}\n{END}{tail}"))?)
}
