//! Measures a command from a fresh copy of the harness.
//!
//! Linux counts what a process has resident between `fork` and `exec` towards its peak. The harness
//! grows by megabytes during a run, which would put a floor under every figure for memory.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::process::{self, Run};
use crate::tools::clean_command;

#[derive(clap::Args)]
pub struct Options {
    /// A variable's name and its value
    #[arg(long, num_args = 2, allow_hyphen_values = true)]
    set: Vec<OsString>,
    #[arg(last = true, required = true)]
    words: Vec<OsString>,
}

/// As [`process::run`], for a command from [`clean_command`].
pub fn apart(command: &Command) -> Result<Run> {
    let mut launcher = clean_command(std::env::current_exe()?);
    launcher.arg("launch");
    for (name, value) in command.get_envs().filter_map(|(name, value)| Some((name, value?))) {
        launcher.arg("--set").args([name, value]);
    }
    process::run(launcher.arg("--").arg(command.get_program()).args(command.get_args()))
}

/// Reports the command's answer and figures as its own, as a probe does.
pub fn run(options: &Options) -> Result<()> {
    let mut command = clean_command(&options.words[0]);
    command.args(&options.words[1..]).envs(options.set.chunks(2).map(|set| (&set[0], &set[1])));
    let run = process::run(&mut command)?;
    print!("{}", run.answer);
    run.figures.iter().for_each(|(key, value)| eprintln!("@{key} {value}"));
    Ok(())
}
