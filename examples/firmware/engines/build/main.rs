//! Compiles each directory of `kernels/` for the selected engine, and lists the results in
//! `programs.rs`.

#[cfg(feature = "peer")]
mod peers;

use std::path::Path;

use anyhow::{Context, Result};
use xshell::Shell;

/// One kernel, compiled for one engine.
struct Program {
    /// The engine's name in the report.
    engine: String,
    image: Vec<u8>,
    /// The bytes of linear memory that a WebAssembly module uses.
    linear_memory_size: usize,
}

fn main() -> Result<()> {
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-env-changed=TARGET_CC");
    let sh = Shell::new()?;
    let directory =
        cfg_select! { feature = "library" => sh.var("LIBRARY_KERNELS")?, _ => "kernels" };
    println!("cargo::rerun-if-changed={directory}");
    let kernels = if cfg!(feature = "module") { Vec::new() } else { sh.read_dir(directory)? };
    sh.change_dir(sh.var("OUT_DIR")?);
    #[cfg(feature = "peer")]
    peers::build_engine(&sh, &kernels)?;

    let mut entries = String::new();
    for kernel in &kernels {
        let name = get_stem(kernel);
        let argument = read_argument(&sh, kernel).with_context(|| format!("kernel {name}"))?;
        for Program { engine, image, linear_memory_size } in compile_kernel(&sh, kernel)? {
            entries += &format!(
                "Program {{ engine: {engine:?}, kernel: {name:?}, argument: {argument}, \
                 image: &AlignedImage({image:?}).0, linear_memory_size: {linear_memory_size} }},\n"
            );
        }
    }
    Ok(sh.write_file("programs.rs", format!("&[{entries}]"))?)
}

fn get_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// The kernel's `argument.hex` or `argument.txt`, as a Rust expression.
fn read_argument(sh: &Shell, kernel: &Path) -> Result<String> {
    let hex_file = kernel.join("argument.hex");
    if hex_file.exists() {
        let digits: String = sh.read_file(hex_file)?.split_whitespace().collect();
        return Ok(format!("Argument::Bytes(&{:?})", hex::decode(digits)?));
    }
    let value: i32 = sh.read_file(kernel.join("argument.txt"))?.trim().parse()?;
    Ok(format!("Argument::Integer({value})"))
}

cfg_select! {
    feature = "crowny" => {
        /// Each `.cy` file but the module `features` is a variant, which the report names after it.
        fn compile_kernel(sh: &Shell, kernel: &Path) -> Result<Vec<Program>> {
            let compiler = crowny_compiler::Compiler::new().strip(true);
            let is_script = |path: &std::path::PathBuf| {
                path.extension().is_some_and(|it| it == "cy") && !path.ends_with("features.cy")
            };
            let compile_script = |script: std::path::PathBuf| {
                let (engine, image) = (get_stem(&script), compiler.compile_file(&script)?);
                #[cfg(feature = "aot")]
                let (engine, image) = {
                    let compiler = crowny_compiler::NativeCompiler::new(&std::env::var("TARGET")?)?;
                    (format!("{engine}+aot"), compiler.compile(&image)?.image)
                };
                Ok(Program { engine, image, linear_memory_size: 0 })
            };
            sh.read_dir(kernel)?.into_iter().filter(is_script).map(compile_script).collect()
        }
    }
    feature = "peer" => {
        use peers::compile_kernel;
    }
    _ => {
        /// The baseline has the arguments, and empty images.
        fn compile_kernel(_: &Shell, _: &Path) -> Result<Vec<Program>> {
            Ok(vec![Program { engine: "baseline".into(), image: vec![], linear_memory_size: 0 }])
        }
    }
}
