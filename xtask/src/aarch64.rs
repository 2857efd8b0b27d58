//! `aarch64`: runs the tests of all that depends on the processor, for AArch64 Linux under qemu-user.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::cross;

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
const EMULATOR: &str = "qemu-aarch64";

pub fn run(sh: &Shell) -> Result<()> {
    for program in [LINKER, EMULATOR] {
        cmd!(sh, "{program} --version")
            .read()
            .context("install gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user")?;
    }
    cross::prepare(sh, &[TARGET])?;
    sh.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", LINKER);
    // For the cc back end, which the scripts run on too.
    sh.set_var("CC", LINKER);
    // This processor has branch target identification, so a missing landing pad faults.
    let runner = format!("{EMULATOR} -cpu max,pauth=off -L /usr/aarch64-linux-gnu");
    sh.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", &runner);

    // The tail calls exist only in an optimised build. One command builds the core only once.
    let packages = ["hakmem-core", "hakmem-std", "crowny"].map(|name| format!("--package={name}"));
    let tests = ["vm", "native", "scripts"].map(|name| format!("--test={name}"));
    let quick_compiler = "--config=profile.release.package.crowny-compiler.opt-level=1";
    cmd!(sh, "cargo test --release {quick_compiler} --target {TARGET} {packages...} {tests...}")
        .run()?;

    // libhakmem reaches its caches through assembly. This client uses them from two threads.
    cmd!(sh, "cargo build --release --target {TARGET} --package hakmem-malloc").run()?;
    let [library, client] =
        ["libhakmem.so", "control"].map(|file| format!("target/{TARGET}/release/{file}"));
    let flags = ["-fno-builtin", "-DTIME_LIMIT=60", "-Imalloc/include"];
    cmd!(sh, "{LINKER} {flags...} malloc/tests/clients/control.c {library} -o {client}").run()?;
    let options = runner.split(' ').skip(1);
    Ok(cmd!(sh, "{EMULATOR} {options...} {client}").env("HAKMEM_STATS", "1").run()?)
}
