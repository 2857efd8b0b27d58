//! `c-firmware`: builds `examples/c-firmware` with CMake, and boots each image on a Cortex-M4.

mod cost;
mod modbus;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSegment, ObjectSymbol};
use xshell::{Shell, cmd};

use super::qemu::{lines, run_to_completion};

const TARGET: &str = "thumbv7em-none-eabihf";
const C_LIBRARIES: [&str; 3] = ["picolibc", "newlib-nano", "newlib"];

/// Parts of the symbols of the C libraries' own allocators, of the owners, which no image enables, and
/// of the panics that bad input could reach. The assertions in libm's `fmodf` are linked.
const FORBIDDEN_SYMBOLS: &[&str] = &[
    "__malloc_free_list",
    "__malloc_av_",
    "TaggedPlacement",
    "panic_bounds_check",
    "slice_index_fail",
    "slice_error_fail",
    "unwrap_failed",
    "expect_failed",
];

#[derive(clap::Args, Default)]
pub struct Args {
    /// Only count the instructions of calls from C and from Rust, at opt-level 3 instead of z
    #[arg(long)]
    speed: bool,
}

pub fn run(sh: &Shell, Args { speed }: Args) -> Result<()> {
    cmd!(sh, "arm-none-eabi-gcc --version").read().and(cmd!(sh, "cmake --version").read()).context(
        "on Debian, install cmake, gcc-arm-none-eabi, libnewlib-arm-none-eabi and picolibc-arm-none-eabi",
    )?;
    let (opt_level, target, profile) =
        if speed { ("3", "cost", "release") } else { ("z", "all", "small") };
    let build = sh.current_dir().join("target/c-firmware").join(opt_level);
    let source = sh.current_dir().join("examples/c-firmware");
    cmd!(
        sh,
        "cmake -S {source} -B {build} -DHAKMEM_OPT_LEVEL={opt_level} -DCMAKE_RULE_MESSAGES=OFF"
    )
    .arg("--toolchain")
    .arg(source.join("cortex-m4.cmake"))
    .read()?;
    cmd!(sh, "cmake --build {build} --target {target}").read()?;

    if !speed {
        for c_library in C_LIBRARIES {
            let console = boot(sh, &build.join(format!("checks-{c_library}")))?;
            let heap = Vec::from_iter(lines(&console, "heap")).join("; ");
            println!("{c_library:28} passed: C checks; {heap}");
        }
        let firmware = build.join("modbus");
        let flash_size = inspect_image(sh, &firmware)?;
        let summary = modbus::replace_script(sh, &firmware)?;
        println!("{:28} passed: modbus; {flash_size} bytes of flash; {summary}", "newlib-nano");
    }
    cost::compare_with_rust(sh, &boot(sh, &build.join("cost"))?, profile)
}

fn make_qemu_command(firmware: &Path) -> Command {
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args(["-M", "mps2-an386", "-display", "none", "-monitor", "none", "-kernel"])
        .arg(firmware);
    qemu
}

/// The console of an image that checks its own results.
fn boot(sh: &Shell, firmware: &Path) -> Result<String> {
    inspect_image(sh, firmware)?;
    let mut qemu = make_qemu_command(firmware);
    qemu.args(["-chardev", "stdio,id=console", "-semihosting-config", "enable=on,chardev=console"]);
    run_to_completion(
        sh,
        qemu.args(["-icount", "shift=7,sleep=off"]),
        &firmware.display().to_string(),
    )
}

/// Checks that `firmware` links none of `FORBIDDEN_SYMBOLS`, and returns its bytes of flash.
fn inspect_image(sh: &Shell, firmware: &Path) -> Result<u64> {
    let bytes = sh.read_binary_file(firmware)?;
    let elf = object::File::parse(&*bytes)?;
    for name in elf.symbols().filter_map(|symbol| symbol.name().ok()) {
        let is_forbidden = FORBIDDEN_SYMBOLS.iter().any(|part| name.contains(part));
        ensure!(!is_forbidden, "{} links {name}", firmware.display());
    }
    Ok(elf.segments().map(|segment| segment.file_range().1).sum())
}
