//! The instructions of a call from C, beside those of the same call from Rust.

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::TARGET;
use crate::cross;
use crate::firmware::qemu::{Image, lines};

/// The most instructions that checking handles and types at run time may add to a call.
const MAX_OVERHEAD: u32 = 220;

struct Sample<'a> {
    name: &'a str,
    /// Without the baseline, which is the loop around the call.
    instruction_count: u32,
    checksum: &'a str,
}

/// Each line is a name, a count and a checksum. The first is the baseline's.
fn parse_samples(console: &str) -> Result<Vec<Sample<'_>>> {
    let mut samples = Vec::new();
    for line in lines(console, "cost") {
        let fields = <[&str; 3]>::try_from(Vec::from_iter(line.split(' '))).ok();
        let [name, count, checksum] =
            fields.with_context(|| format!("expected three fields in {line:?}"))?;
        samples.push(Sample { name, instruction_count: count.parse()?, checksum });
    }
    ensure!(samples.len() > 1, "no calls were counted:\n{console}");
    let baseline = samples.remove(0).instruction_count;
    samples.iter_mut().for_each(|sample| sample.instruction_count -= baseline);
    Ok(samples)
}

pub fn compare_with_rust(sh: &Shell, c_console: &str, profile: &'static str) -> Result<()> {
    cross::prepare(sh, &[TARGET])?;
    let _directory = sh.push_dir("examples/firmware");
    let rust_console = Image { target: TARGET, program: "calls", profile }.boot(sh, "", &[])?;
    let rust_samples = parse_samples(&rust_console)?;
    let mut missed = Vec::new();
    println!("\n| instructions | from C | from Rust | ratio |\n| --- | --- | --- | --- |");
    for Sample { name, instruction_count, checksum } in parse_samples(c_console)? {
        let Some(rust) = rust_samples.iter().find(|sample| sample.name == name) else {
            println!("| `{name}` | {instruction_count} | | |");
            continue;
        };
        ensure!(
            checksum == rust.checksum,
            "{name} gives {checksum} in C, but {} in Rust",
            rust.checksum
        );
        let ratio = f64::from(instruction_count) / f64::from(rust.instruction_count);
        println!("| `{name}` | {instruction_count} | {} | {ratio:.2} |", rust.instruction_count);
        missed.extend((instruction_count > rust.instruction_count + MAX_OVERHEAD).then_some(name));
    }
    ensure!(missed.is_empty(), "over {MAX_OVERHEAD} instructions more than from Rust: {missed:?}");
    Ok(())
}
