//! What each program of `examples/firmware/footprint` adds to flash.

use anyhow::{Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use xshell::{Shell, cmd};

use super::qemu::Image;

pub const TARGET: &str = "thumbv7em-none-eabihf";

#[derive(Clone, Copy)]
pub struct Footprint {
    /// Code, constants and initialised data.
    pub bytes: u64,
    pub can_panic: bool,
    /// Whether any of `core::fmt` is linked.
    pub formats: bool,
}

/// Builds `programs` with `features`, and weighs each against the baseline.
pub fn weigh(sh: &Shell, programs: &[&'static str], features: &str) -> Result<Vec<Footprint>> {
    let bins = ["baseline"].iter().chain(programs).flat_map(|program| ["--bin", program]);
    let build = ["--package", "footprint", "--target", TARGET, "--profile", "small"];
    cmd!(sh, "cargo build --quiet {build...} --features={features} {bins...}").quiet().run()?;
    let read_program =
        |program| read_footprint(sh, Image { target: TARGET, program, profile: "small" });
    let baseline = read_program("baseline")?;
    ensure!(!baseline.can_panic && !baseline.formats, "the baseline would hide a panic");
    let added = |whole: Footprint| Footprint { bytes: whole.bytes - baseline.bytes, ..whole };
    programs.iter().map(|&program| read_program(program).map(added)).collect()
}

/// The whole footprint of an image that has been built.
pub fn read_footprint(sh: &Shell, image: Image) -> Result<Footprint> {
    let bytes = sh.read_binary_file(image.get_elf_path(sh))?;
    let elf = object::File::parse(&*bytes)?;
    let in_flash = |kind| {
        use SectionKind::{Data, ReadOnlyData, ReadOnlyString, Text};
        matches!(kind, Text | ReadOnlyData | ReadOnlyString | Data)
    };
    let links = |part| elf.symbols().any(|it| it.name().is_ok_and(|name| name.contains(part)));
    Ok(Footprint {
        bytes: elf.sections().filter(|it| in_flash(it.kind())).map(|it| it.size()).sum(),
        can_panic: links("a_panic_is_possible"),
        // As either mangling scheme spells the module.
        formats: links("4core3fmt") || links("core..fmt"),
    })
}
