//! Installs the command and uses the libraries as a new user would: from the packaged crates, and
//! from a git URL. Both see only what is committed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LIBRARIES: [&str; 4] = ["crowny-derive", "hakmem-core", "hakmem-std", "crowny-compiler"];
const COMMAND: &str = "crowny";

pub fn run(sh: &Shell) -> Result<()> {
    let root = sh.current_dir();
    let scratch = sh.create_temp_dir()?;
    let crates = || LIBRARIES.into_iter().chain([COMMAND]);
    let selection = crates().map(|name| format!("--package={name}"));
    // A persistent directory would reuse the build of an earlier commit at the same URL.
    let _target = sh.push_env("CARGO_TARGET_DIR", scratch.path().join("target"));
    let _debug_info = sh.push_env("CARGO_PROFILE_DEV_DEBUG", "0");
    cmd!(sh, "cargo package --quiet --no-verify {selection...}").run()?;

    let _outside = sh.push_dir(scratch.path());
    for name in crates() {
        cmd!(sh, "tar xf target/package/{name}-{VERSION}.crate").run()?;
    }
    // The packaged crates ask a registry for each other.
    let patches = LIBRARIES.map(|name| format!("{name} = {{ path = '{name}-{VERSION}' }}\n"));
    sh.write_file(".cargo/config.toml", format!("[patch.crates-io]\n{}", patches.concat()))?;
    check_command(sh, &root, &[&format!("--path={COMMAND}-{VERSION}")])?;
    check_libraries(sh, &root, &format!("version = '{VERSION}'"))?;

    sh.remove_path(".cargo")?;
    let url = format!("file://{}", root.display());
    check_command(sh, &root, &["--git", &url, COMMAND])?;
    check_libraries(sh, &root, &format!("git = '{url}'"))
}

/// Installs the command with the options `source`, and runs a script.
fn check_command(sh: &Shell, root: &Path, source: &[&str]) -> Result<()> {
    cmd!(sh, "cargo install --quiet --debug --force --root . {source...}").run()?;
    let output = cmd!(sh, "bin/{COMMAND} run {root}/examples/scripts/words.cy").read()?;
    let expected = sh.read_file(root.join("examples/scripts/words.out"))?;
    ensure!(output == expected.trim_end(), "the installed command printed {output:?}");
    Ok(())
}

/// Runs the README's example, and one that uses the derive macros. `source` is the TOML key that
/// locates each library.
fn check_libraries(sh: &Shell, root: &Path, source: &str) -> Result<()> {
    let readme = sh.read_file(root.join("README.md"))?;
    let example = readme.split("```rust").nth(1).and_then(|rest| rest.split("```").next());
    sh.remove_path("user")?;
    sh.write_file("user/src/bin/readme.rs", example.context("the README has no Rust example")?)?;
    sh.copy_file(root.join("examples/embedding/src/bin/greenhouse.rs"), "user/src/bin")?;
    let manifest = format!(
        "package = {{ name = 'user', edition = '2024' }}
        [dependencies]
        crowny-compiler = {{ {source} }}
        hakmem-core = {{ {source}, features = ['derive', 'std'] }}
        hakmem-std = {{ {source} }}"
    );
    sh.write_file("user/Cargo.toml", manifest)?;
    for program in ["readme", "greenhouse"] {
        cmd!(sh, "cargo run --quiet --manifest-path user/Cargo.toml --bin {program}").read()?;
    }
    Ok(())
}
