//! `firmware`: boots the images of `examples/firmware` on six targets, and measures them.

pub mod aot;
pub mod c;
pub mod debugger;
mod figures;
mod flash;
mod guests;
pub mod kernels;
mod markdown;
pub mod modules;
mod qemu;
mod report;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::cross;
use figures::Figures;
use qemu::{Image, lines};

const IMAGES: [Image; 6] = [
    Image { target: "thumbv7em-none-eabihf", program: "sensor", profile: "small" },
    Image { target: "thumbv6m-none-eabi", program: "sensor", profile: "small" },
    Image { target: "riscv32imc-unknown-none-elf", program: "sensor", profile: "small" },
    Image { target: "riscv64gc-unknown-none-elf", program: "kernel", profile: "release" },
    Image { target: "aarch64-unknown-none", program: "kernel", profile: "release" },
    Image { target: "x86_64-unknown-none", program: "kernel", profile: "release" },
];

/// The example of `docs/reference/diagnostics.md`, which also boots on each target that runs `sensor`.
fn derive_diagnostics_image(image: Image) -> Option<Image> {
    (image.program == "sensor").then_some(Image { program: "diagnostics", ..image })
}

#[derive(clap::Args)]
pub struct Args {
    /// Only boot the targets whose triple contains this, and measure nothing
    filter: Option<String>,
    /// Also measure fuel, large heaps and the `malloc` of newlib and picolibc, and write the figures into docs/reference/firmware.md
    #[arg(long, conflicts_with = "filter")]
    record: bool,
    /// Run rustfmt and clippy on the core and the images for these targets instead
    #[arg(long, conflicts_with_all = ["filter", "record"])]
    lint: bool,
}

pub fn run(sh: &Shell, Args { filter, record, lint }: Args) -> Result<()> {
    let is_chosen = |image: &Image| image.target.contains(filter.as_deref().unwrap_or_default());
    let images: Vec<_> = IMAGES.into_iter().filter(is_chosen).collect();
    ensure!(!images.is_empty(), "the targets are {}", IMAGES.map(|it| it.target).join(", "));
    if !lint {
        images.iter().try_for_each(|image| image.find_emulator(sh))?;
    }
    cross::prepare(sh, &images.iter().map(|image| image.target).collect::<Vec<_>>())?;

    cross::prepare(sh, &[guests::TARGET])?;

    let page = sh.current_dir().join("docs/reference/firmware.md");
    if filter.is_none() && !lint {
        c::run(sh, c::Args::default())?;
        debugger::run(sh)?;
    }
    sh.change_dir("examples/firmware");
    let diagnostics = Vec::from_iter(images.iter().copied().filter_map(derive_diagnostics_image));
    let guests = Vec::from_iter(images.iter().copied().filter_map(guests::derive_image));
    if lint {
        return self::lint(sh, &[images, diagnostics, guests, vec![debugger::IMAGE]].concat());
    }
    images.iter().chain(&guests).try_for_each(|&image| boot(sh, image))?;
    diagnostics.iter().try_for_each(|&image| boot_diagnostics(sh, image))?;
    if filter.is_some() {
        return Ok(());
    }
    let figures = Figures::measure(sh, record)?;
    let tables = report::tables(&figures);
    println!("\n{}\n{tables}", report::format_targets(&figures));
    if record {
        markdown::record_tables(sh, &page, &tables)?;
    }
    report::check(&figures)
}

/// One target at a time, since Cargo would unify features that differ between them.
fn lint(sh: &Shell, images: &[Image]) -> Result<()> {
    let clippy =
        |selection: &[&str]| cmd!(sh, "cargo clippy --quiet {selection...} -- -D warnings").run();
    cmd!(sh, "cargo fmt --check").run()?;
    clippy(&["--package", "host"])?;
    // Every feature of the core, on the target that has the least.
    let core = ["--manifest-path", "../../core/Cargo.toml", cross::NO_STD_FEATURES];
    clippy(&[&core[..], &["--target", "thumbv6m-none-eabi"]].concat())?;
    for &Image { target, program, .. } in images {
        clippy(&["--target", target, "--package", program])?;
    }
    clippy(&["--target", flash::TARGET, "--package", "engines", "--features", "crowny"])?;
    clippy(&["--target", flash::TARGET, "--package", "engines"])?;
    clippy(&["--target", flash::TARGET, "--package", "calls"])?;
    clippy(&["--target", flash::TARGET, "--manifest-path", "../../capi/Cargo.toml"])?;
    clippy(&["--target", flash::TARGET, "--package", "native"])?;
    Ok(clippy(&["--target", flash::TARGET, "--package", "measure", "--package", "footprint"])?)
}

/// Boots an image, whose scripts must print what they print on the host.
fn boot(sh: &Shell, image: Image) -> Result<()> {
    let Image { target, program, .. } = image;
    let expected = cmd!(sh, "cargo run --quiet --package host -- {program}").read()?;
    let console = image.boot(sh, "", &[])?;
    let count = lines(&expected, "script").count();
    ensure!(
        count > 0 && lines(&console, "script").eq(lines(&expected, "script")),
        "{target} printed\n{console}\nbut the host printed\n{expected}"
    );
    let heap = lines(&console, "heap").collect::<Vec<_>>().join("; ");
    println!("{target:28} passed: {program}; {heap}; {count} script lines as on the host");
    lines(&console, "jit").for_each(|region| println!("{:28} {region}", ""));
    Ok(())
}

/// Boots an image that checks its own results.
fn boot_diagnostics(sh: &Shell, image: Image) -> Result<()> {
    let console = image.boot(sh, "", &[])?;
    let heap = lines(&console, "heap").collect::<Vec<_>>().join("; ");
    println!("{:28} passed: {}; {heap}", image.target, image.program);
    Ok(())
}
