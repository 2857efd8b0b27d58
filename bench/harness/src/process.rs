//! Runs one command and gathers its answer and its figures.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::suite::Metric;
use crate::tools::{cannot_start, spell};

pub struct Run {
    pub answer: String,
    pub figures: BTreeMap<String, f64>,
}

impl Run {
    pub fn figure(&self, key: &str) -> Result<f64> {
        self.figures.get(key).copied().with_context(|| format!("the probe reported no @{key}"))
    }
}

pub fn run(command: &mut Command) -> Result<Run> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // A hook makes `spawn` fork. Otherwise the child would share our address space until its
    // `exec`, and Linux would count all that we have resident towards the child's peak.
    // SAFETY: the hook does nothing.
    unsafe { command.pre_exec(|| Ok(())) };

    let start = Instant::now();
    let mut child = command.spawn().with_context(|| cannot_start(command))?;
    let stdout = read_in_background(child.stdout.take().expect("stdout is piped"));
    let stderr = read_in_background(child.stderr.take().expect("stderr is piped"));
    let (status, usage) = wait(child)?;
    let elapsed = start.elapsed();

    let answer = stdout.join().expect("reading does not panic")?;
    let stderr = stderr.join().expect("reading does not panic")?;
    ensure!(status.success(), "`{}` failed: {status}\n{stderr}", spell(command));

    let mut figures = BTreeMap::from([
        (Metric::WALL.key.to_owned(), elapsed.as_secs_f64() * 1e3),
        (Metric::PEAK_RSS.key.to_owned(), usage.ru_maxrss as f64 / 1024.0),
    ]);
    for line in stderr.lines() {
        match parse_figure(line) {
            Some((key, value)) => _ = figures.insert(key.to_owned(), value),
            // Such as a JIT that gave up, which would change what the figures mean.
            None => eprintln!("{}: {line}", command.get_program().display()),
        }
    }
    Ok(Run { answer, figures })
}

fn parse_figure(line: &str) -> Option<(&str, f64)> {
    let (key, value) = line.strip_prefix('@')?.split_once(' ')?;
    Some((key, value.parse().ok()?))
}

fn read_in_background(
    mut pipe: impl Read + Send + 'static,
) -> thread::JoinHandle<io::Result<String>> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    })
}

fn wait(child: Child) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is a value.
    let mut usage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals, and nobody else waits for this child.
    if unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Result<Run> {
        run(Command::new("sh").args(["-c", script]))
    }

    #[test]
    fn a_probe_s_figures_join_and_override_the_measured_ones() {
        let run = shell("echo 42; echo '@ns 1.5' >&2; echo '@ms 7' >&2").unwrap();
        assert_eq!(run.answer, "42\n");
        assert_eq!((run.figures["ns"], run.figures["ms"]), (1.5, 7.0));
        assert!(run.figures["rss"] > 0.0);
    }

    #[test]
    fn a_failure_carries_what_the_program_said() {
        let error = shell("echo out of luck | tr a-z A-Z >&2; exit 3").err().unwrap();
        assert!(error.to_string().contains("OUT OF LUCK"));
    }
}
