use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// Where Debian's packages put each library, for a Cortex-M4 with an FPU.
const C_LIBRARIES: [(&str, &str, &str); 2] = [
    ("NEWLIB", "/usr/lib/arm-none-eabi/lib", "c_nano"),
    ("PICOLIBC", "/usr/lib/picolibc/arm-none-eabi/lib", "c"),
];

/// How many globals, each with an object of its own, `globals.cyb` adds to `pause.cy`.
const GLOBAL_COUNT: usize = 800;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
    for (feature, directory, library) in C_LIBRARIES {
        if env::var_os(format!("CARGO_FEATURE_{feature}")).is_some() {
            println!("cargo::rustc-link-search={directory}/thumb/v7e-m+fp/hard");
            println!("cargo::rustc-link-lib=static={library}");
        }
    }
    crowny_compiler::build("fuel.cy")?;
    crowny_compiler::build("pause.cy")?;

    let define_global = |index| format!("let g{index} = Reading {{ value: 0, previous: none }};\n");
    let globals: String = (0..GLOBAL_COUNT).map(define_global).collect();
    let image = crowny_compiler::compile(&(fs::read_to_string("pause.cy")? + &globals))?;
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("globals.cyb"), image)?)
}
