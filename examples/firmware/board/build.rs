//! Puts the machine's linker scripts where `-Tlink.x` finds them.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let target = env::var("TARGET").expect("Cargo sets TARGET");
    let machine = match target.split('-').next() {
        Some("thumbv7em") => "mps2",
        Some("thumbv6m") if cfg!(feature = "extended-ram") => "microbit-extended",
        Some("thumbv6m") => "microbit",
        Some("riscv32imc" | "riscv64gc") => "riscv-virt",
        Some("aarch64") => "arm-virt",
        _ => "pc",
    };
    fs::copy(format!("link/{machine}.x"), out.join("memory.x"))?;
    // cortex-m-rt brings its own.
    if !target.starts_with("thumb") {
        fs::copy("link/link.x", out.join("link.x"))?;
    }
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed=link");
    Ok(())
}
