//! One kernel's figures on one build of one engine.

use anyhow::{Result, ensure};

pub struct Sample {
    /// `c`, `lua`, `wasm3`, or the stem of a Crowny variant's file name.
    pub engine: String,
    pub opt_level: String,
    pub kernel: String,
    /// What the two calls returned.
    pub results: String,
    pub instructions: u64,
    pub image_bytes: u64,
    pub heap_bytes: u64,
    pub stack_bytes: u64,
    /// The engine's code and constants, which no `result:` line contains.
    pub flash_bytes: u64,
}

impl Sample {
    /// Parses a `result:` line of `examples/firmware/engines`, without that prefix.
    pub fn parse(line: &str, opt_level: &str) -> Option<Self> {
        let mut fields = line.split(' ');
        Some(Self {
            engine: fields.next()?.into(),
            opt_level: opt_level.into(),
            kernel: fields.next()?.into(),
            results: fields.next()?.into(),
            instructions: fields.next()?.parse().ok()?,
            image_bytes: fields.next()?.parse().ok()?,
            heap_bytes: fields.next()?.parse().ok()?,
            stack_bytes: fields.next()?.parse().ok()?,
            flash_bytes: 0,
        })
    }

    /// Fails unless `references` has this kernel, with the same results.
    pub fn check_results(&self, references: &[Self]) -> Result<()> {
        let Self { engine, opt_level, kernel, results, .. } = self;
        let reference = references.iter().find(|reference| reference.kernel == *kernel);
        let expected = reference.map_or("a C kernel", |reference| &reference.results);
        ensure!(
            results == expected,
            "{kernel} on {engine} at opt-level {opt_level} returned {results}, expected {expected}"
        );
        Ok(())
    }
}

#[test]
fn a_result_that_differs_from_c_is_an_error() {
    let parse_line = |line| Sample::parse(line, "3").unwrap();
    let references = [parse_line("c fib 610,610 1 0 0 0")];
    assert!(parse_line("lua fib 610,610 9 9 9 9").check_results(&references).is_ok());
    assert!(parse_line("lua fib 610,611 9 9 9 9").check_results(&references).is_err());
    assert!(parse_line("lua fir 610,610 9 9 9 9").check_results(&references).is_err());
}
