//! `miri`: the tests of the core and the C library under Miri, which checks aliasing, provenance and initialisation.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// The test binaries of `hakmem-core` and of the C library.
const SUITES: [&str; 5] = ["--lib", "--test=heap", "--test=vm", "--test=crowny", "--test=owners"];

#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
    /// Interpret this target instead of the host's, such as i686-unknown-linux-gnu
    #[arg(long)]
    target: Option<String>,
}

pub fn run(sh: &Shell, Args { filters, target }: Args) -> Result<()> {
    cmd!(sh, "rustup run nightly cargo miri --version")
        .read()
        .context("run `rustup toolchain install nightly --component miri,rust-src`")?;
    let target = target.map(|triple| format!("--target={triple}"));
    let options = ["--no-fail-fast", "--package=hakmem-core", "--package=hakmem-embedded"];
    cmd!(
        sh,
        "rustup run nightly cargo miri test {options...} {SUITES...} {target...} -- {filters...}"
    )
    // The heap finds its metadata by address, through exposed provenance.
    .env("MIRIFLAGS", "-Zmiri-permissive-provenance")
    .run()?;
    Ok(())
}
