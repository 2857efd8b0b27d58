//! Compiles each guest to WebAssembly, and translates it to an image.

use crowny_compiler::wasm::Translator;
use xshell::{Shell, cmd};

/// The stack comes first, so an overflow traps. The host resets the stack pointer after a trap.
const LINKER_FLAGS: [&str; 3] = ["--stack-first", "-zstack-size=512", "--export=__stack_pointer"];

fn main() -> anyhow::Result<()> {
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=filter.rs");
    println!("cargo::rerun-if-changed=filter.c");
    let sh = Shell::new()?;
    let (rustc, out) = (sh.var("RUSTC")?, sh.var("OUT_DIR")?);

    let options =
        ["--edition=2024", "--crate-type=cdylib", "-Copt-level=s", "-Clto", "-Cstrip=debuginfo"];
    let link = LINKER_FLAGS.map(|flag| format!("-Clink-arg={flag}"));
    cmd!(sh, "{rustc} --target=wasm32-unknown-unknown {options...} {link...} filter.rs -o {out}/rust.wasm")
        .run()?;

    let options = ["-Os", "-mbulk-memory", "-mmutable-globals", "-nostdlib", "-Wl,--no-entry"];
    let link = LINKER_FLAGS.map(|flag| format!("-Wl,{flag}"));
    cmd!(sh, "clang --target=wasm32 {options...} {link...} filter.c -o {out}/c.wasm").run()?;

    // The linkers ask for a page of 64 KiB. The stack and the data fit in 2 KiB of it.
    let translator = Translator::new().memory_size(2048).rodata_in_place(true);
    for guest in ["rust", "c"] {
        sh.write_file(
            format!("{out}/{guest}.cyb"),
            translator.translate_file(format!("{out}/{guest}.wasm"))?,
        )?;
    }
    Ok(())
}
