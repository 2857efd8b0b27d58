//! Builds the library and its clients, and runs them.

use std::ffi::OsStr;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use tempfile::TempDir;

pub type Gates = &'static [(&'static str, &'static str)];

pub const PAGE_TABLE: Gates =
    &[("HAKMEM_TINY_UNIFIED_LIFO", "1"), ("HAKMEM_FREE_TINY_DIRECT", "0")];
pub const HEADER: Gates = &[("HAKMEM_TINY_UNIFIED_LIFO", "0"), ("HAKMEM_FREE_TINY_DIRECT", "1")];

/// Both orders under both classifiers, and each other gate away from its default.
pub const EVERY_SETTING: [Gates; 7] = [
    PAGE_TABLE,
    HEADER,
    &[("HAKMEM_TINY_UNIFIED_LIFO", "0"), ("HAKMEM_FREE_TINY_DIRECT", "0")],
    &[("HAKMEM_TINY_UNIFIED_LIFO", "1"), ("HAKMEM_FREE_TINY_DIRECT", "1")],
    &[("HAKMEM_FRONT_FASTLANE", "0")],
    &[("HAKMEM_FRONT_FASTLANE_CLASS_MASK", "0x55")],
    &[("HAKMEM_STATS", "1")],
];

/// A file of the release build. Cargo builds no C library for a test, so this asks it to.
pub fn built(file: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libhakmem");
        let mut cargo = Command::new(env!("CARGO"));
        succeed(
            cargo
                .args(["build", "--release", "--offline", "--lib", "--examples", "--target-dir"])
                .arg(&target),
        );
        target.join("release")
    });
    FOLDER.join(file)
}

/// A compiled client, which is deleted when this is dropped.
pub struct Binary {
    path: PathBuf,
    _folder: TempDir,
}

impl Deref for Binary {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

#[derive(Clone, Copy)]
pub enum Link {
    /// Not with the library, which may be preloaded.
    Without,
    Shared,
    Archive,
    /// With the archive, and with no shared library at all.
    Static,
}

/// Compiles a C or C++ file under `tests`.
pub fn compile(source: &str, link: Link, flags: &[&str]) -> Binary {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let source = Path::new("tests").join(source);
    let path = folder.path().join(source.file_stem().unwrap());
    let mut compiler = Command::new(if source.extension().unwrap() == "c" { "cc" } else { "c++" });
    compiler.args(["-O1", "-fno-builtin", "-pthread", "-DTIME_LIMIT=120", "-Iinclude"]);
    compiler.args(flags).arg("-o").args([&path, &source]);
    match link {
        Link::Without => &mut compiler,
        Link::Shared => compiler.arg("-Wl,--no-as-needed").arg(built("libhakmem.so")),
        Link::Archive => compiler.arg(built("libhakmem.a")),
        Link::Static => compiler.arg(built("libhakmem.a")).arg("-static"),
    };
    succeed(&mut compiler);
    Binary { path, _folder: folder }
}

/// A command that inherits no gate and no preload.
pub fn plain(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command
}

pub fn preloaded(program: impl AsRef<OsStr>, gates: Gates) -> Command {
    let mut command = plain(program);
    command.env("LD_PRELOAD", built("libhakmem.so")).envs(gates.iter().copied());
    command
}

pub fn output(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"))
}

pub fn stderr(output: &Output) -> &str {
    str::from_utf8(&output.stderr).unwrap()
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = output(command);
    let stderr = stderr(&output);
    // The dynamic linker only warns when it cannot preload a library.
    let succeeded = output.status.success() && !stderr.contains("LD_PRELOAD");
    assert!(succeeded, "{command:?}: {}\n{stderr}", output.status);
    output
}

/// Runs a command, and makes sure that its allocations went through the caches.
#[track_caller]
pub fn succeed_on_hakmem(command: &mut Command) {
    assert_hits(stderr(&succeed(command.env("HAKMEM_STATS", "1"))));
}

#[track_caller]
pub fn assert_hits(counters: &str) {
    let mut hits = counters.lines().filter_map(|line| line.strip_prefix("alloc: hits="));
    assert!(hits.any(|count| !count.starts_with('0')), "no hits in:\n{counters}");
}
