//! Builds the programs that contenders run, each at most once in a run.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Where the harness keeps what it builds and writes, apart from what it records.
pub const SCRATCH: &str = "bench/target";

#[derive(Default)]
pub struct Tools {
    done: RefCell<HashSet<String>>,
}

impl Tools {
    /// A binary of the `bench` workspace. Each is built by a `cargo` call of its own, so that the
    /// features of its dependencies do not depend on what else is selected.
    pub fn probe(&self, package: &str, binary: &str, features: &[&str]) -> Result<Command> {
        let mut build = cargo_build("bench/Cargo.toml", SCRATCH, package);
        self.build(binary, build.args(["--bin", binary, "--features", &features.join(",")]))?;
        Ok(clean_command(absolute(format!("{SCRATCH}/release/{binary}"))?))
    }

    /// A file that a package of the product leaves in `target/release`.
    pub fn product(&self, package: &str, file: &str) -> Result<PathBuf> {
        self.build(file, &mut cargo_build("Cargo.toml", "target", package))?;
        Ok(absolute(format!("target/release/{file}"))?)
    }

    /// Runs a compiler that takes `-o`, and returns the path of its output.
    pub fn compile(&self, output: &str, compiler: &mut Command) -> Result<PathBuf> {
        let folder = absolute(format!("{SCRATCH}/compiled"))?;
        std::fs::create_dir_all(&folder)?;
        let path = folder.join(output);
        self.build(output, compiler.arg("-o").arg(&path))?;
        Ok(path)
    }

    pub fn build(&self, name: &str, command: &mut Command) -> Result<()> {
        if self.done.borrow_mut().insert(format!("{command:?}")) {
            eprintln!("building {name}");
            let status = command.status().with_context(|| cannot_start(command))?;
            ensure!(status.success(), "`{}` failed: {status}", spell(command));
        }
        Ok(())
    }
}

pub fn cargo_build(manifest: &str, target_dir: &str, package: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--quiet", "--release", "--manifest-path", manifest]);
    cargo.args(["--target-dir", target_dir, "--package", package]);
    cargo
}

/// A command that inherits only `PATH`, so that no stray gate or preload changes a figure.
pub fn clean_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

pub fn cannot_start(command: &Command) -> String {
    format!(
        "cannot start {:?}; docs/reference/benchmarks.md lists what to install",
        command.get_program()
    )
}

/// The command as one would type it, to run it again under a profiler.
pub fn spell(command: &Command) -> String {
    let set = command.get_envs().filter(|(name, _)| *name != "PATH");
    let set =
        set.filter_map(|(name, value)| Some(format!("{}={}", name.display(), value?.display())));
    let words = [command.get_program()].into_iter().chain(command.get_args());
    set.chain(words.map(|word| word.display().to_string())).collect::<Vec<_>>().join(" ")
}
