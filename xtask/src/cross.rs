//! Makes the standard libraries of other targets available to Cargo.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

/// Enables every feature of the core but `std`.
pub const NO_STD_FEATURES: &str = "--features=allocator-api2,aot,debugger,defmt,derive,dynamic-compound,extended-float,native,tlsf,wasm";

/// After this, Cargo commands run through `sh` can build for each of `targets`.
///
/// Where rustup cannot add a target, its libraries are built from source, once, in `target/cross`.
pub fn prepare(sh: &Shell, targets: &[&str]) -> Result<()> {
    let version = cmd!(sh, "rustc --version").read()?;
    let version = version.split(' ').nth(1).context("rustc gave no version")?;
    let toolchain = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?);
    let cache = sh.current_dir().join("target/cross").join(version);

    let mut missing = Vec::new();
    for &target in targets {
        let is_built = get_library_directory(&cache, target).exists();
        if get_library_directory(&toolchain, target).exists()
            || !is_built && cmd!(sh, "rustup target add {target}").run().is_ok()
        {
            continue;
        }
        let variable = format!("CARGO_TARGET_{}_RUSTFLAGS", target.replace('-', "_"));
        sh.set_var(variable.to_uppercase(), format!("--sysroot={}", cache.display()));
        missing.extend((!is_built).then_some(target));
    }
    if missing.is_empty() {
        return Ok(());
    }
    install_sources(sh)?;
    missing.into_iter().try_for_each(|target| build_libraries(sh, &cache, target))
}

/// Installs the sources of the standard libraries, if the toolchain lacks them.
pub fn install_sources(sh: &Shell) -> Result<()> {
    let toolchain = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?);
    if !toolchain.join("lib/rustlib/src").exists() {
        cmd!(sh, "rustup component add rust-src").run().context("this target needs rust-src")?;
    }
    Ok(())
}

fn get_library_directory(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

/// Builds an empty crate along with the libraries, and keeps those.
fn build_libraries(sh: &Shell, cache: &Path, target: &str) -> Result<()> {
    let scratch = sh.create_temp_dir()?;
    let _in_scratch = sh.push_dir(scratch.path());
    sh.write_file("Cargo.toml", "package = { name = 'empty', edition = '2024' }\n[workspace]")?;
    sh.write_file("src/lib.rs", "#![no_std]")?;
    let crates: &[&str] = match target.contains("-none") {
        true => &["-Zbuild-std=core,alloc", "-Zbuild-std-features=compiler-builtins-mem"],
        false => &["-Zbuild-std=std,test"],
    };
    cmd!(sh, "cargo build --quiet --release --target {target} --target-dir out {crates...}")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", "-Cembed-bitcode=yes")
        .run()?;

    // The directory appears whole or not at all, so that an interrupted build is not trusted.
    let destination = get_library_directory(cache, target);
    let staging = sh.create_dir(destination.with_extension("partial"))?;
    let build_directory = scratch.path().join(format!("out/{target}/release/build"));
    for entry in WalkDir::new(build_directory) {
        let file = entry?.into_path();
        if file.extension().is_some_and(|extension| extension == "rlib" || extension == "rmeta") {
            sh.copy_file(&file, &staging)?;
        }
    }
    Ok(std::fs::rename(staging, destination)?)
}
