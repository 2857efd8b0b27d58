//! Runs the benchmarks, records their results and draws the benchmark page.
//!
//! `suites/` says what is measured and how it is tabled. Everything else is the same for all suites.

mod ab;
mod bench;
mod budget;
mod chart;
mod launch;
mod load;
mod page;
mod process;
mod results;
mod selection;
mod statistics;
mod suite;
mod suites;
mod table;
mod tools;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(selection::Options),
    Ab(ab::Options),
    Budget(budget::Options),
    #[command(hide = true)]
    Launch(launch::Options),
}

fn main() -> ExitCode {
    let outcome = run(Task::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(task: Task) -> Result<()> {
    // Every path in the harness is relative to the repository's root.
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
    let tools = tools::Tools::default();
    match task {
        Task::Bench(options) => bench::run(&tools, &options),
        Task::Ab(options) => ab::run(&tools, &options),
        Task::Budget(options) => budget::run(&tools, &options),
        Task::Launch(options) => launch::run(&options),
    }
}
