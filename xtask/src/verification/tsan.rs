//! `tsan`: the stress test in `std-shim/tests/races.rs`, under ThreadSanitizer.

use anyhow::Result;
use xshell::{Cmd, Shell};

pub fn run(sh: &Shell) -> Result<()> {
    Ok(cargo_test(sh).run()?)
}

pub fn cargo_test(sh: &Shell) -> Cmd<'_> {
    // The test orders its threads only by atomics and `join`, so `std` need not be instrumented.
    super::sanitized(sh, "test", "-Zsanitizer=thread -Cunsafe-allow-abi-mismatch=sanitizer")
        .args(["--target-dir", "target/tsan", "--package", "hakmem-std", "--test", "races"])
        // With std's SIGSEGV handler installed, a crash would have no report.
        .env("TSAN_OPTIONS", "halt_on_error=1 allow_user_segv_handler=0")
}
