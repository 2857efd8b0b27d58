//! The checks that `docs/internals/verification.md` describes, and the check on those checks.

pub mod fuzz;
pub mod loom;
pub mod miri;
pub mod mutants;
mod mutations;
pub mod tsan;

use xshell::{Cmd, Shell, cmd};

/// `cargo SUBCOMMAND` with a sanitizer. The flag is unstable, but stable Rust ships the runtimes.
fn sanitized<'a>(sh: &'a Shell, subcommand: &str, rustflags: &str) -> Cmd<'a> {
    // Naming the target keeps the flags away from build scripts.
    cmd!(sh, "cargo {subcommand} --quiet --target host-tuple")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", rustflags)
}
