//! `wasm-spec`: runs WebAssembly's `.wast` tests, with the runner in `cli/examples/wasm-spec`.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Args {
    /// A directory of `.wast` files, such as `test/core` of the specification at tag `wg-2.0`
    directory: PathBuf,
    /// The engines: off, native or cc
    #[arg(long, default_value = "off,native")]
    jit: String,
    /// Use an optimised build, whose interpreter is threaded
    #[arg(long)]
    release: bool,
}

pub fn run(sh: &Shell, Args { directory, jit, release }: Args) -> Result<()> {
    let (directory, profile) = (std::path::absolute(directory)?, release.then_some("--release"));
    let runner = ["--package", "crowny", "--example", "wasm-spec"];
    Ok(cmd!(sh, "cargo run --quiet {profile...} {runner...} -- --jit {jit} {directory}").run()?)
}
