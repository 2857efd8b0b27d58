//! `fuzz`: each target in `fuzz`, on two builds.

use anyhow::Result;
use clap::ValueEnum;
use xshell::{Cmd, Shell, cmd};

#[derive(clap::Args)]
pub struct Args {
    /// The targets to run [default: all but wasm, which takes long to build]
    targets: Vec<Target>,
    /// How long each target runs on each build
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Seeds the random numbers
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    seed: u32,
    /// Use one build only
    #[arg(long)]
    build: Option<Build>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Target {
    Heap,
    Guard,
    Source,
    Image,
    Programs,
    Capi,
    Wasm,
    Boundary,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Build {
    /// libFuzzer, AddressSanitizer and debug assertions; the interpreter runs from a loop
    Guided,
    /// A plain release build, with the interpreter's tail calls
    Shipped,
}

/// What `cargo fuzz` passes, but for the tracing of comparisons, which structured inputs do not repay.
const GUIDED_FLAGS: &str = "--cfg fuzzing -Zsanitizer=address -Cdebug-assertions \
    -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table";

pub fn run(sh: &Shell, Args { targets, seconds, seed, build }: Args) -> Result<()> {
    let defaults = Target::value_variants().iter().copied().filter(|&it| it != Target::Wasm);
    let targets = if targets.is_empty() { defaults.collect() } else { targets };
    for &build in build.as_ref().map_or(Build::value_variants(), std::slice::from_ref) {
        for &target in &targets {
            eprintln!("\n== {}, {build:?}", target.name());
            fuzz(sh, build, target, seconds, seed)?.quiet().run()?;
        }
    }
    Ok(())
}

impl Target {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Where its inputs come from. libFuzzer adds to the first folder.
    fn corpora(self) -> Vec<String> {
        let scripts = ["cli/tests/scripts", "examples/scripts", "bench/scripts/crowny"];
        let seeds = match self {
            Self::Source => scripts.map(String::from).into(),
            Self::Wasm => Vec::new(),
            _ => vec![format!("fuzz/seeds/{}", self.name())],
        };
        [vec![format!("fuzz/corpus/{}", self.name())], seeds].concat()
    }
}

/// `cargo build` or `cargo run` of the program that fuzzes `target`.
pub fn cargo<'a>(sh: &'a Shell, subcommand: &str, build: Build, target: Target) -> Cmd<'a> {
    let command = match build {
        Build::Guided => super::sanitized(sh, subcommand, GUIDED_FLAGS).args([
            "--profile",
            "guided",
            "--bin",
            &target.name(),
        ]),
        Build::Shipped => {
            cmd!(sh, "cargo {subcommand} --quiet --release --no-default-features --example shipped")
        }
    };
    let features = (target == Target::Wasm).then_some("--features=wasm");
    command.args(["--manifest-path", "fuzz/Cargo.toml"]).args(features)
}

pub fn fuzz(sh: &Shell, build: Build, target: Target, seconds: u32, seed: u32) -> Result<Cmd<'_>> {
    let (name, corpora) = (target.name(), target.corpora());
    sh.create_dir(&corpora[0])?;
    sh.create_dir(format!("fuzz/artifacts/{name}"))?;
    let options = match build {
        Build::Guided => vec![
            format!("-max_total_time={seconds}"),
            format!("-seed={seed}"),
            format!("-artifact_prefix=fuzz/artifacts/{name}/"),
            "-max_len=4096".into(),
            "-len_control=0".into(),
            "-timeout=300".into(),
            "-verbosity=0".into(),
            "-print_funcs=0".into(),
            "-print_final_stats=1".into(),
        ],
        Build::Shipped => vec![name, seconds.to_string(), seed.to_string()],
    };
    Ok(cargo(sh, "run", build, target).arg("--").args(options).args(corpora))
}
