//! Builds an image, boots it, and reads its console.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use wait_timeout::ChildExt;
use xshell::{Cmd, Shell, cmd};

/// Far longer than any image takes: only a hang gets here.
pub const BOOT_TIMEOUT: Duration = Duration::from_secs(120);

/// One build of one program in `examples/firmware`.
#[derive(Clone, Copy)]
pub struct Image {
    pub target: &'static str,
    pub program: &'static str,
    pub profile: &'static str,
}

impl Image {
    /// Fails with the package to install if this target's emulator is missing.
    pub fn find_emulator(self, sh: &Shell) -> Result<()> {
        let (machine, package) = match self.target.split('-').next() {
            Some("riscv32imc") => ("riscv32", "misc"),
            Some("riscv64gc") => ("riscv64", "misc"),
            Some("aarch64") => ("aarch64", "arm"),
            Some("x86_64") => ("x86_64", "x86"),
            _ => ("arm", "arm"),
        };
        cmd!(sh, "qemu-system-{machine} --version").read().map(drop).with_context(|| {
            format!("{} needs QEMU: on Debian, install qemu-system-{package}", self.target)
        })
    }

    /// Builds the image with `features`.
    pub fn build(self, sh: &Shell, features: &str) -> Result<()> {
        Ok(self.make_cargo_command(sh, "build", features).run()?)
    }

    pub fn get_elf_path(self, sh: &Shell) -> String {
        let Self { target, program, profile } = self;
        let directory = sh.var("CARGO_TARGET_DIR").unwrap_or_else(|_| "target".into());
        format!("{directory}/{target}/{profile}/{program}")
    }

    pub fn make_cargo_command<'a>(self, sh: &'a Shell, verb: &str, features: &str) -> Cmd<'a> {
        let Self { target, program, profile } = self;
        let selection = ["--package", program, "--target", target, "--profile", profile];
        cmd!(sh, "cargo {verb} --quiet {selection...} --features={features}").quiet()
    }

    /// The image's console, if it passed. `options` go to QEMU after those of the target's runner.
    pub fn boot(self, sh: &Shell, features: &str, options: &[&str]) -> Result<String> {
        let Self { target, program, .. } = self;
        self.build(sh, features)?;

        let mut qemu = Command::from(self.make_cargo_command(sh, "run", features));
        run_to_completion(sh, qemu.arg("--").args(options), &format!("{program} on {target}"))
    }
}

/// The console of the image that `qemu` boots, if it passed. Errors call the image `name`.
pub fn run_to_completion(sh: &Shell, qemu: &mut Command, name: &str) -> Result<String> {
    let scratch = sh.create_temp_dir()?;
    let console = scratch.path().join("console");
    let mut qemu = qemu.stdin(Stdio::null()).stdout(File::create(&console)?).spawn()?;
    let status = qemu.wait_timeout(BOOT_TIMEOUT)?;
    if status.is_none() {
        qemu.kill()?;
        qemu.wait()?;
    }
    let console = sh.read_file(console)?;
    match status {
        Some(status) if status.success() && console.ends_with("passed\n") => Ok(console),
        Some(status) => bail!("{name} did not pass ({status}):\n{console}"),
        None => bail!("{name} hung:\n{console}"),
    }
}

/// The lines of a console that start with `topic`, without it.
pub fn lines<'a>(console: &'a str, topic: &'a str) -> impl Iterator<Item = &'a str> {
    console.lines().filter_map(move |line| line.strip_prefix(topic)?.strip_prefix(": "))
}
