//! `targets`: type-checks the libraries, with every feature, for operating systems other than the host's.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::cross;

const TARGETS: [&str; 16] = [
    "aarch64-apple-darwin",
    "aarch64-linux-android",
    "aarch64-unknown-linux-gnu",
    "aarch64-unknown-linux-musl",
    "i686-pc-windows-msvc",
    "i686-unknown-linux-gnu",
    "wasm32-unknown-unknown",
    "wasm32-wasip1",
    "wasm32-wasip2",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-gnu",
    "x86_64-pc-windows-msvc",
    "x86_64-unknown-freebsd",
    "x86_64-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
    "x86_64-unknown-none",
];

#[derive(clap::Args)]
pub struct Args {
    /// Only the targets whose triple contains this
    #[arg(default_value = "")]
    filter: String,
}

pub fn run(sh: &Shell, Args { filter }: Args) -> Result<()> {
    let targets = Vec::from_iter(TARGETS.into_iter().filter(|target| target.contains(&filter)));
    ensure!(!targets.is_empty(), "the targets are {}", TARGETS.join(", "));
    for target in targets {
        // The compiler has no code for particular systems, so one 32-bit target covers it.
        let packages: &[&str] = match target {
            "x86_64-unknown-none" => &["--package=hakmem-core"],
            "wasm32-wasip1" => {
                &["--package=hakmem-core", "--package=hakmem-std", "--package=crowny-compiler"]
            }
            _ => &["--package=hakmem-core", "--package=hakmem-std"],
        };
        let features =
            if target.ends_with("-none") { cross::NO_STD_FEATURES } else { "--all-features" };
        // rustup does not offer this target everywhere, and checking its `std` is quicker than
        // building it.
        let is_from_source = target.ends_with("-freebsd");
        if is_from_source {
            cross::install_sources(sh)?;
        } else {
            cross::prepare(sh, &[target])?;
        }
        let _unstable = is_from_source.then(|| sh.push_env("RUSTC_BOOTSTRAP", "1"));
        let build_std = is_from_source.then_some("-Zbuild-std");
        cmd!(sh, "cargo check --quiet {features} --target {target} {packages...} {build_std...}")
            .run()?;
    }
    Ok(())
}
