//! `loom`: the models in `loom-tests`.

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

#[derive(clap::Args)]
pub struct Args {
    /// Run only the models whose names contain this
    filter: Option<String>,
}

pub fn run(sh: &Shell, Args { filter }: Args) -> Result<()> {
    Ok(cargo_test(sh).args(["--", "--nocapture"]).args(filter).run()?)
}

pub fn cargo_test(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "cargo test --quiet --manifest-path loom-tests/Cargo.toml")
        .env("RUSTFLAGS", "--cfg loom")
}
