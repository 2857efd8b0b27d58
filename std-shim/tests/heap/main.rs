//! `Hakmem` as the global allocator. Tests that watch the whole process run in one of their own.

#![cfg(feature = "heap")]

mod allocator;
mod gates;
#[cfg(all(target_os = "linux", not(hakmem_portable)))]
mod linux;
mod threads;

use std::process::Command;

use hakmem_std::Hakmem;

#[global_allocator]
static ALLOCATOR: Hakmem = Hakmem;

const MIB: usize = 1 << 20;

/// Runs the calling test again in a new process with only these variables, where it runs `body`.
/// Gives that process's stderr, or `None` in that process.
fn alone(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<String> {
    const MARK: &str = "TEST_IS_ALONE";
    if std::env::var_os(MARK).is_some() {
        body();
        return None;
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--nocapture",
            "--test-threads=2",
        ])
        .env_clear()
        .env(MARK, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let passed =
        output.status.success() && output.stdout.windows(8).any(|text| text == b"1 passed");
    assert!(passed, "{}\n{stderr}", output.status);
    Some(stderr)
}

/// `total` bytes in blocks of `size`, all written.
fn filled(total: usize, size: usize) -> Vec<Vec<u8>> {
    (0..total / size).map(|_| vec![1; size]).collect()
}
