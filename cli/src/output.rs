//! Buffered standard output that is flushed even when a signal ends the process.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

static BUFFER: LazyLock<Mutex<BufWriter<Stdout>>> =
    LazyLock::new(|| Mutex::new(BufWriter::new(io::stdout())));

fn lock_buffer() -> MutexGuard<'static, BufWriter<Stdout>> {
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn write_parts<const N: usize>(parts: [&[u8]; N]) -> io::Result<()> {
    static IS_BUFFERED: LazyLock<bool> =
        LazyLock::new(|| !io::stdout().is_terminal() && signals::start_watcher().is_ok());
    let is_buffered = *IS_BUFFERED;
    let mut buffer = lock_buffer();
    parts.into_iter().try_for_each(|part| buffer.write_all(part))?;
    if is_buffered { Ok(()) } else { buffer.flush() }
}

pub fn flush() -> io::Result<()> {
    lock_buffer().flush()
}

#[cfg(unix)]
mod signals {
    use std::ffi::c_int;
    use std::io::{self, Write};
    use std::mem::MaybeUninit;
    use std::sync::mpsc;
    use std::time::Duration;
    use std::{ptr, thread};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// How long a reader that has stopped reading can delay the end of the process.
    const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

    /// Starts a thread that waits for a terminating signal, flushes, and ends the process by it.
    pub fn start_watcher() -> io::Result<()> {
        let (sender, receiver) = mpsc::channel::<Signals>();
        thread::Builder::new().spawn(move || {
            if let Some(signal) = receiver.recv().ok().and_then(|mut it| it.forever().next()) {
                flush_and_terminate(signal);
            }
        })?;
        // Handlers are installed last: without the thread they would swallow the signals.
        let signals = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        sender.send(Signals::new(signals)?).map_err(io::Error::other)
    }

    fn flush_and_terminate(signal: c_int) {
        let timer = thread::Builder::new().spawn(move || {
            thread::sleep(FLUSH_TIMEOUT);
            emulate_default_handler(signal)
        });
        // The lock is held to the end, so that the script cannot write part of another line.
        let mut buffer = timer.is_ok().then(super::lock_buffer);
        // The process ends whether or not the flush succeeds.
        let _ = buffer.as_mut().map(|buffer| buffer.flush());
        let _ = emulate_default_handler(signal);
    }

    /// Whether the parent has set `signal` to be ignored, as `nohup` does.
    fn is_ignored(signal: c_int) -> bool {
        let mut action = MaybeUninit::<libc::sigaction>::zeroed();
        // SAFETY: with a null new action, `sigaction` only writes the current one to `action`,
        // for which all zeros are also valid.
        unsafe {
            libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
            action.assume_init().sa_sigaction == libc::SIG_IGN
        }
    }
}

#[cfg(not(unix))]
mod signals {
    /// Fails, so every line is flushed.
    pub fn start_watcher() -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
