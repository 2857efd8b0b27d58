//! `kernels`: runs `examples/firmware/engines` on each board and engine, and compares the results.

pub mod library;
mod report;
mod sample;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use super::qemu::{Image, lines};
use super::{flash, markdown};
use crate::cross;
pub(super) use report::{compute_geometric_mean, format_cell};
pub(super) use sample::Sample;

/// Each filter takes a comma-separated list, and selects everything by default.
#[derive(clap::Args)]
pub struct Args {
    /// The boards to run
    #[arg(long, value_delimiter = ',', default_value = "m4,m0,rv32")]
    board: Vec<Board>,
    /// The engines to run. C always runs, as the reference for results
    #[arg(long, value_delimiter = ',', default_value = "crowny,aot,lua,wasm3", value_parser = ["crowny", "aot", "lua", "wasm3"])]
    engine: Vec<String>,
    /// Crowny's opt-levels. A peer is built at -O2 for 3, and at -Os for z
    #[arg(long, value_delimiter = ',', default_value = "3,z", value_parser = ["3", "z"])]
    opt_level: Vec<String>,
    /// The kernels to report [default: all]
    #[arg(long, value_delimiter = ',')]
    kernel: Vec<String>,
    /// Write the tables into docs/reference/firmware-vm.md
    #[arg(long, conflicts_with_all = ["board", "engine", "opt_level", "kernel"])]
    record: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Board {
    M4,
    M0,
    Rv32,
}

impl Board {
    /// The title in the report, the Rust target, and options for QEMU beyond the target's runner.
    pub(super) fn get_settings(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::M4 => ("Cortex-M4", "thumbv7em-none-eabihf", &[]),
            Self::M0 => (
                "Cortex-M0",
                "thumbv6m-none-eabi",
                &[
                    "-global",
                    "nrf51-soc.sram-size=262144",
                    "-global",
                    "nrf51-soc.flash-size=1048576",
                ],
            ),
            Self::Rv32 => ("RV32", "riscv32imc-unknown-none-elf", &["-icount", "shift=0"]),
        }
    }
}

pub fn run(sh: &Shell, args: Args) -> Result<()> {
    let targets: Vec<_> = args.board.iter().map(|board| board.get_settings().1).collect();
    cross::prepare(sh, &targets)?;
    let page = sh.current_dir().join("docs/reference/firmware-vm.md");
    sh.change_dir("examples/firmware");
    for kernel in &args.kernel {
        let path = format!("engines/kernels/{kernel}");
        ensure!(
            sh.path_exists(&path),
            "--kernel {kernel}: examples/firmware/{path} does not exist"
        );
    }
    if args.engine.iter().any(|engine| engine == "lua" || engine == "wasm3") {
        unpack_peer_sources(sh)?;
    }

    let is_held_out =
        |kernel: &str| sh.path_exists(format!("engines/kernels/{kernel}/held-out.txt"));
    let mut tables = Vec::new();
    for &board in &args.board {
        let samples = measure_board(sh, board, &args)?;
        let board_tables = report::format_board(board.get_settings().0, &samples, is_held_out);
        println!("{board_tables}");
        tables.push(board_tables);
    }
    if args.record {
        markdown::record_tables(sh, &page, &tables.join("\n"))?;
    }
    Ok(())
}

/// Unpacks the peers' C sources for the build script of `engines`, and returns their directory.
/// `sh` must be in `examples/firmware`.
pub(super) fn unpack_peer_sources(sh: &Shell) -> Result<PathBuf> {
    let sources = sh.current_dir().join("target/peer-sources");
    let manifest = ["--manifest-path", "engines/peers/Cargo.toml"];
    let options = ["--quiet", "--locked", "--respect-source-config", "--no-delete"];
    cmd!(sh, "cargo vendor {options...} {manifest...} {sources}").read()?;
    sh.set_var("PEER_SOURCES", &sources);
    Ok(sources)
}

/// Fails if an engine's result differs from C's.
fn measure_board(sh: &Shell, board: Board, args: &Args) -> Result<Vec<Sample>> {
    let mut samples = measure_engine(sh, board, "c", "3")?;
    let reference_count = samples.len();
    for engine in &args.engine {
        for opt_level in &args.opt_level {
            samples.extend(measure_engine(sh, board, engine, opt_level)?);
        }
    }
    let (references, others) = samples.split_at(reference_count);
    others.iter().try_for_each(|sample| sample.check_results(references))?;
    samples.retain(|sample| args.kernel.is_empty() || args.kernel.contains(&sample.kernel));
    Ok(samples)
}

fn select_image(board: Board, opt_level: &str) -> Image {
    let profile = if opt_level == "z" { "small" } else { "release" };
    Image { target: board.get_settings().1, program: "engines", profile }
}

/// Builds the engine that `features` select, and runs every kernel on it.
fn run_engine(sh: &Shell, board: Board, features: &str, opt_level: &str) -> Result<Vec<Sample>> {
    let (title, target, options) = board.get_settings();
    eprintln!("{title}: {features} at opt-level {opt_level}");
    let image = select_image(board, opt_level);
    image.find_emulator(sh)?;
    image
        .build(sh, features)
        .context("docs/reference/firmware-vm.md lists the packages that the build needs")?;
    let console = image.boot(sh, features, options)?;

    let parse_line =
        |line| Sample::parse(line, opt_level).with_context(|| format!("malformed result: {line}"));
    let samples = lines(&console, "result").map(parse_line).collect::<Result<Vec<_>>>()?;
    ensure!(!samples.is_empty(), "{features} on {target} printed no result");
    Ok(samples)
}

/// As [`run_engine`], and adds the engine's flash to each sample.
fn measure_engine(sh: &Shell, board: Board, engine: &str, opt_level: &str) -> Result<Vec<Sample>> {
    let image = select_image(board, opt_level);
    image.build(sh, "")?;
    let baseline_bytes = flash::read_footprint(sh, image)?.bytes;
    let mut samples = run_engine(sh, board, engine, opt_level)?;
    let image_bytes: u64 = samples.iter().map(|sample| sample.image_bytes).sum();
    let flash_bytes =
        flash::read_footprint(sh, image)?.bytes.saturating_sub(baseline_bytes + image_bytes);
    samples.iter_mut().for_each(|sample| sample.flash_bytes = flash_bytes);
    Ok(samples)
}
