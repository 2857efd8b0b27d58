//! `mutants`: shows that the checks can fail.

use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::fuzz::{self, Build};
use super::mutations::{Check, MUTANTS, Mutant};
use super::{loom, tsan};

/// How long a fuzz target has to find its bug, and how long it must first pass without it.
const SECONDS_TO_CATCH: u32 = 180;
const SECONDS_TO_PASS: u32 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Plant only the bugs whose names contain one of these
    filters: Vec<String>,
}

pub fn run(sh: &Shell, Args { filters }: Args) -> Result<()> {
    let named = |mutant: &&Mutant| filters.iter().any(|filter| mutant.name.contains(filter));
    let mutants = Vec::from_iter(MUTANTS.iter().filter(|it| filters.is_empty() || named(it)));
    ensure!(!mutants.is_empty(), "no planted bug has such a name");
    let scratch = scratch_copy(sh)?;

    let mut checks = Vec::from_iter(mutants.iter().map(|mutant| mutant.check));
    checks.dedup();
    for check in checks {
        let failure = failure(&scratch, check, SECONDS_TO_PASS)?;
        ensure!(failure.is_none(), "{check:?} fails with nothing planted: {failure:?}");
    }
    let mut survivors = 0;
    for mutant in mutants {
        let (original, started) = (scratch.read_file(mutant.file)?, Instant::now());
        scratch.write_file(mutant.file, mutant.plant(&original)?)?;
        let failure = failure(&scratch, mutant.check, SECONDS_TO_CATCH);
        scratch.write_file(mutant.file, original)?;
        let (name, check, seconds) = (mutant.name, mutant.check, started.elapsed().as_secs());
        match failure? {
            Some(how) => {
                println!("caught    {name}: {check:?}, {seconds} s with the build\n          {how}")
            }
            None => {
                println!("SURVIVED  {name}: {check:?}");
                survivors += 1;
            }
        }
    }
    ensure!(survivors == 0, "{survivors} planted bugs were not caught");
    Ok(())
}

/// A shell in a copy of the working tree. Unchanged files keep their times, and so their builds.
fn scratch_copy(sh: &Shell) -> Result<Shell> {
    let scratch = sh.clone();
    scratch.change_dir(sh.create_dir("target/mutants")?);
    scratch.set_var("CARGO_INCREMENTAL", "1");
    let list = cmd!(sh, "git ls-files -z --cached --others --exclude-standard").read()?;
    let exists = |file: &&str| sh.current_dir().join(file).is_file();
    let earlier = scratch.read_file(".copied").unwrap_or_default();
    for gone in earlier.split_terminator('\0').filter(|file| !exists(file)) {
        scratch.remove_path(gone)?;
    }
    scratch.write_file(".copied", &list)?;
    for file in list.split_terminator('\0').filter(exists) {
        let contents = sh.read_binary_file(file)?;
        if !scratch.read_binary_file(file).is_ok_and(|old| old == contents) {
            scratch.write_file(file, contents)?;
        }
    }
    Ok(scratch)
}

/// How the check fails, if it does. One that does not build is an error, and has caught nothing.
fn failure(sh: &Shell, check: Check, seconds: u32) -> Result<Option<String>> {
    let (build, run) = match check {
        Check::Loom(filter) => (
            loom::cargo_test(sh).arg("--no-run"),
            loom::cargo_test(sh).args([filter, "--", "--nocapture"]),
        ),
        Check::Tsan => (tsan::cargo_test(sh).arg("--no-run"), tsan::cargo_test(sh)),
        Check::Fuzz(target) => (
            fuzz::cargo(sh, "build", Build::Shipped, target),
            fuzz::fuzz(sh, Build::Shipped, target, seconds, 1)?,
        ),
    };
    let built = build.ignore_status().output()?;
    ensure!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));

    let output = run.ignore_status().output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let message = stderr.lines().skip_while(|line| !line.contains("panicked at")).nth(1);
    let report = stderr.lines().find(|line| line.contains("Sanitizer") || line.contains("signal:"));
    let how = message.or(report).map_or(output.status.to_string(), |line| line.trim().to_owned());
    Ok((!output.status.success()).then_some(how))
}
