//! `bench`, `ab` and `budget`, which the harness in the `bench` workspace carries out.

use anyhow::Result;
use xshell::{Shell, cmd};

/// Passed to the harness unread, `--help` included.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(sh: &Shell, task: &str, Args { arguments }: Args) -> Result<()> {
    let harness = ["--manifest-path", "bench/Cargo.toml", "--package", "harness"];
    Ok(cmd!(sh, "cargo run --quiet {harness...} -- {task} {arguments...}").quiet().run()?)
}
