//! From the repository's root, writes `bench/target/modules/NAME.wasm` for each workload. A module
//! imports nothing, and exports `run(round_count: i32) -> i32`, which returns a checksum.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const OUTPUT_DIRECTORY: &str = "bench/target/modules";
const LIBRARIES: [&str; 6] = ["json", "deflate", "sha256", "regex", "chacha", "lz4"];

/// CoreMark repeats until its clock shows ten seconds. By this one, any interval takes eleven, so a
/// round is 20 iterations on every engine. Its score is 0 if a checksum is wrong.
const CLOCK: &str = "(func (type 5)
    (global.set $now (i32.add (global.get $now) (i32.const 11000))) (global.get $now))";
const DRIVER: &str = r#"(global $now (mut i32) (i32.const 0))
    (func (export "run") (param $rounds i32) (result i32) (local $valid_count i32)
      (loop $round
        (local.set $valid_count (i32.add (local.get $valid_count) (f32.gt (call MAIN) (f32.const 0))))
        (br_if $round (local.tee $rounds (i32.sub (local.get $rounds) (i32.const 1)))))
      (if (i32.eqz (local.get $valid_count)) (then unreachable))
      (local.get $valid_count))"#;

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.create_dir(OUTPUT_DIRECTORY)?;
    let paths =
        ["--manifest-path=bench/modules/guests/Cargo.toml", "--target-dir=bench/target/guests"];
    // The default stack of 1 MiB would not fit a microcontroller.
    cmd!(sh, "cargo build --quiet --release --examples --target wasm32-unknown-unknown {paths...}")
        .env("RUSTFLAGS", "-Clink-arg=-zstack-size=262144")
        .quiet()
        .run()?;
    for name in LIBRARIES {
        let built =
            format!("bench/target/guests/wasm32-unknown-unknown/release/examples/{name}.wasm");
        sh.copy_file(built, OUTPUT_DIRECTORY)?;
    }
    Ok(sh.write_file(format!("{OUTPUT_DIRECTORY}/coremark.wasm"), build_coremark(&sh)?)?)
}

/// The build of CoreMark that comes with wasm3, with its clock and its driver replaced.
fn build_coremark(sh: &Shell) -> Result<Vec<u8>> {
    let manifest = "--manifest-path=examples/firmware/engines/peers/Cargo.toml";
    let sources = "examples/firmware/target/peer-sources";
    let options = ["--quiet", "--locked", "--respect-source-config", "--no-delete"];
    cmd!(sh, "cargo vendor {options...} {manifest} {sources}").read()?;
    let header =
        sh.read_file(format!("{sources}/wasm3x-sys/wasm3/source/extra/coremark_minimal.wasm.h"))?;
    let bytes = header.split("0x").skip(1).map(|digits| u8::from_str_radix(&digits[..2], 16));
    let text = wasmprinter::print_bytes(bytes.collect::<Result<Vec<_>, _>>()?)?;

    let find_line =
        |prefix| text.lines().find(|line| line.trim().starts_with(prefix)).context(prefix);
    let (import, export) = (find_line("(import")?, find_line("(export \"run\"")?);
    let driver = DRIVER.replace("MAIN", export.trim_matches(|it: char| !it.is_ascii_digit()));
    let text = text.replace(import, CLOCK).replace(export, "");
    let fields = text.trim_end().strip_suffix(')').context("the module is not closed")?;
    Ok(wat::parse_str(format!("{fields}{driver})"))?)
}
