//! One run of the C compiler.

use super::build_directory::{BuildDirectory, spawn_in};
use super::stack_usage;
use hakmem_core::jit::Failure;
use std::ffi::OsStr;
use std::ffi::OsString;
use std::fmt::Display;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::task::Poll;
use std::time::{Duration, Instant};
use std::{io, thread};

const SOURCE: &str = "region.c";
const LIBRARY: &str = "region.so";
const MESSAGES: &str = "messages";

/// The float options make each operation round as the interpreter's does, whatever `CC` says.
const OPTIONS: &[&str] = &[
    "-pipe",
    "-shared",
    "-fPIC",
    // Apple's linker rejects a dynamic library that does not link libSystem.
    #[cfg(not(target_vendor = "apple"))]
    "-nostdlib",
    "-fstack-usage",
    // Link-time optimisation would generate the code after the stack usage is reported.
    "-fno-lto",
    "-fno-fast-math",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-stack-protector",
    "-fno-asynchronous-unwind-tables",
    // A short loop that straddles two cache lines can take half as long again.
    "-falign-loops=64",
];

pub(super) static HAS_SPARE_CORE: LazyLock<bool> =
    LazyLock::new(|| thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));

/// How to run the compiler.
#[derive(Clone, Debug)]
pub(super) struct Config {
    /// The program and its first arguments. If empty, the program is `cc`.
    pub(super) command: Vec<OsString>,
    /// Where build directories are created.
    pub(super) parent_directory: PathBuf,
    pub(super) timeout: Duration,
}

pub(super) fn failure(what: impl Display, why: impl Display) -> Failure {
    Failure::Backend(format!("{what}: {why}").into())
}

/// Dropping it kills the compiler and removes the directory.
pub(super) struct Build {
    directory: BuildDirectory,
    compiler: Child,
    name: String,
    start: Instant,
    timeout: Duration,
    has_low_priority: bool,
}

impl Build {
    /// Starts to compile `source`, at the level that the option `optimisation` selects.
    pub(super) fn start(
        config: &Config,
        source: &str,
        optimisation: &str,
    ) -> Result<Self, Failure> {
        let prepare = || -> io::Result<_> {
            let directory = BuildDirectory::new(&config.parent_directory)?;
            fs::write(directory.path().join(SOURCE), source)?;
            Ok((File::create(directory.path().join(MESSAGES))?, directory))
        };
        let unusable = |error| {
            failure(format_args!("cannot use {}", config.parent_directory.display()), error)
        };
        let (messages, directory) = prepare().map_err(unusable)?;

        let program = config.command.first().map_or(OsStr::new("cc"), |program| program);
        let name = format!("`{}`", program.display());
        let mut command = Command::new(program);
        restore_sigchld(&mut command);
        command
            .args(config.command.iter().skip(1))
            .args(OPTIONS)
            .arg(optimisation)
            .arg("-o")
            .args([LIBRARY, SOURCE].map(|file| directory.path().join(file)))
            // So that a compiler that is killed leaves its own files where they are cleared away.
            .env("TMPDIR", directory.path())
            .env("LC_ALL", "C")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(messages);
        let compiler = spawn_in(directory.group(), &mut command)
            .map_err(|error| failure(format_args!("cannot run {name}"), error))?;
        Ok(Self {
            directory,
            compiler,
            name,
            start: Instant::now(),
            timeout: config.timeout,
            has_low_priority: false,
        })
    }

    /// Lowers the compiler's priority, so that it takes little from a script whose core it finds
    /// itself on. With no other core to go to, that would only put the work off.
    fn lower_priority(&mut self) {
        const NICENESS: libc::c_int = 10;
        if *HAS_SPARE_CORE && !std::mem::replace(&mut self.has_low_priority, true) {
            // SAFETY: neither call is given memory, and a refusal does no harm.
            unsafe {
                let ours = libc::getpriority(libc::PRIO_PROCESS, 0);
                libc::setpriority(libc::PRIO_PGRP, self.directory.group() as _, ours + NICENESS);
            }
        }
    }

    /// The path of the library, once the compiler has made it.
    pub(super) fn poll(&mut self, wait: bool) -> Poll<Result<PathBuf, Failure>> {
        let name = &self.name;
        if !self.directory.is_owned_by_this_process() {
            return Poll::Ready(Err(failure(name, "the process forked while it was running")));
        }
        let status = loop {
            match self.compiler.try_wait().transpose() {
                Some(status) => break status,
                None if self.start.elapsed() > self.timeout => {
                    let why = format!("it has not finished in {:?}", self.timeout);
                    return Poll::Ready(Err(failure(name, why)));
                }
                None if wait => thread::sleep(Duration::from_micros(500)),
                None => {
                    self.lower_priority();
                    return Poll::Pending;
                }
            }
        };

        let messages = fs::read(self.directory.path().join(MESSAGES)).unwrap_or_default();
        let messages = String::from_utf8_lossy(&messages);
        let mut lines = messages.lines().filter(|line| !line.trim().is_empty());
        let cause = lines.clone().find(|line| line.contains("error")).or_else(|| lines.next());
        let library = self.directory.path().join(LIBRARY);
        let status = match status {
            Ok(status) if status.success() => return Poll::Ready(Ok(library)),
            Ok(status) => status.to_string(),
            // The process ignores SIGCHLD or reaps its children itself, so the exit status is lost.
            // A compiler that fails leaves no output file.
            Err(error) if error.raw_os_error() == Some(libc::ECHILD) => {
                if library.exists() {
                    return Poll::Ready(Ok(library));
                }
                format!("it did not write {LIBRARY}")
            }
            Err(error) => {
                return Poll::Ready(Err(failure(format_args!("cannot wait for {name}"), error)));
            }
        };
        Poll::Ready(Err(failure(format_args!("{name} failed"), cause.unwrap_or(&status))))
    }

    /// The most stack that one call in the finished library uses, in bytes.
    pub(super) fn read_frame_size(&self) -> Result<usize, Failure> {
        stack_usage::read_frame_size(self.directory.path()).map_err(|error| {
            failure(format_args!("cannot bound the stack of code from {}", self.name), error)
        })
    }
}

/// An ignored SIGCHLD survives `exec`, and stops a compiler driver from waiting for its linker.
fn restore_sigchld(command: &mut Command) {
    // SAFETY: all zeros is a valid `sigaction`, and with a null action the call only writes to it.
    let is_ignored = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGCHLD, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    };
    // `pre_exec` makes `spawn` fork the whole process, so it is avoided where possible.
    if is_ignored {
        // SAFETY: `signal` is async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGCHLD, libc::SIG_DFL);
                Ok(())
            });
        }
    }
}
