//! Generates programs from the seeds `FIRST_SEED..END_SEED`, compiles them for the target, and lists
//! them in `programs.rs`.

#[cfg(feature = "wasm")]
#[path = "../../../fuzz/src/wasm/generator.rs"]
mod generator;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use crowny_compiler::NativeCompiler;

fn read_seed(variable: &str, default: u64) -> Result<u64> {
    println!("cargo::rerun-if-env-changed={variable}");
    Ok(env::var(variable).map_or(Ok(default), |value| value.parse())?)
}

/// Generates a program from `random`, writes its source beside `path`, and returns its image.
#[cfg(not(feature = "wasm"))]
fn generate_image(mut random: fastrand::Rng, path: &Path) -> Result<Option<Vec<u8>>> {
    use crowny_generator::{Choices, EXTERNS, MODULE, generate};
    let mut input = [0; 1024];
    random.fill(&mut input);
    let source = generate(&mut Choices::new(&input));
    fs::write(path.with_extension("cy"), &source)?;
    // The generator may exceed a limit of the compiler, or fold a trap into a constant.
    let compiler = crowny_compiler::Compiler::new().externs(EXTERNS).modules(|_| Ok(MODULE));
    Ok(compiler.compile(&source).ok())
}

#[cfg(feature = "wasm")]
fn generate_image(mut random: fastrand::Rng, path: &Path) -> Result<Option<Vec<u8>>> {
    use crowny_generator as _;
    let mut input = [0; 4096];
    random.fill(&mut input);
    let Ok(module) = generator::generate_module(&input, 1 << 16) else { return Ok(None) };
    fs::write(path.with_extension("wasm"), &module)?;
    Ok(Some(crowny_compiler::wasm::Translator::new().translate(&module)?))
}

fn main() -> Result<()> {
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    let directory = PathBuf::from(env::var("OUT_DIR")?);
    let native_compiler = NativeCompiler::new(&env::var("TARGET")?)?;
    let mut entries = String::new();
    for seed in read_seed("FIRST_SEED", 0)?..read_seed("END_SEED", 1)? {
        let (file_name, is_validated) = (format!("{seed}.cyb"), seed % 3 == 0);
        let path = directory.join(&file_name);
        let Some(image) = generate_image(fastrand::Rng::with_seed(seed), &path)? else { continue };
        fs::write(path, image)?;
        let compiler = native_compiler.clone().validate(is_validated);
        compiler.build(&file_name).with_context(|| format!("seed {seed}"))?;
        entries += &format!(
            "Program {{ seed: {seed}, is_validated: {is_validated}, image: include_image!({file_name:?}) }},\n"
        );
    }
    Ok(fs::write(directory.join("programs.rs"), format!("&[{entries}]"))?)
}
