//! `cargo xtask wasm-spec`: runs the `.wast` files of a directory on each engine.

mod instance;
mod script;
mod values;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use hakmem_std::jit::Engine;

use script::Tally;

#[derive(Parser)]
struct Options {
    /// A directory of `.wast` files, or one such file
    path: PathBuf,
    /// The engines: off, native or cc
    #[arg(long, value_delimiter = ',', default_value = "off,native")]
    jit: Vec<Engine>,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let Options { path, jit: engines } = Options::parse();
    let mut files = match path.is_dir() {
        true => path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?,
        false => vec![path.clone()],
    };
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wast"));
    files.sort();
    if files.is_empty() {
        return Err(format!("{} has no .wast file", path.display()).into());
    }

    let mut has_failed = false;
    for engine in engines {
        let mut total = Tally::default();
        for file in &files {
            let skipped_before = total.skipped_count;
            script::run_file(file, engine, &mut total)?;
            if let count @ 1.. = total.skipped_count - skipped_before {
                println!("  {}: {count} skipped", file.display());
            }
        }
        let Tally { passed_count, failed_count, skipped_count, region_count } = total;
        println!(
            "JIT {engine:?}: {} files, {passed_count} passed, {failed_count} failed, {skipped_count} \
             skipped for state that instances share; {region_count} regions compiled",
            files.len()
        );
        has_failed |= failed_count > 0 || engine != Engine::Off && region_count == 0;
    }
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
