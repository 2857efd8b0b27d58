//! WASI preview 1: arguments, the standard streams, clocks, random bytes and the exit status.
//!
//! A guest has no files or sockets, and an empty environment. The layouts and numbers are those of
//! `wasi_snapshot_preview1.witx`.

use std::alloc::GlobalAlloc;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant, SystemTime};

use hakmem_core::bytecode::{Section, Symbol};
use hakmem_core::vm::{Builder, GuestMemory, Image};

use crate::console::Console;

const MODULE_PREFIX: &str = "wasi_snapshot_preview1.";

/// The most buffers in one read or write, as `IOV_MAX` on Linux.
const MAX_BUFFER_COUNT: u32 = 1024;

#[derive(Clone, Copy)]
enum Errno {
    BadDescriptor = 8,
    Fault = 21,
    Invalid = 28,
    Io = 29,
    Unsupported = 52,
    NotSeekable = 70,
}

enum Failure {
    Errno(Errno),
    /// Ends the guest. The console has recorded the exit status or the error of standard output.
    Stop,
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

type Outcome<T = ()> = Result<T, Failure>;

/// One call from the guest.
struct Call<'c> {
    console: &'c mut Console,
    memory: GuestMemory<'c>,
    command_line: &'c [&'c str],
    start: Instant,
}

/// Binds each WASI function that `image` imports. `command_line` starts with the program's name.
pub fn bind_imports<'a, A: GlobalAlloc>(
    builder: Builder<'a, A, Console>,
    image: Image<'a>,
    command_line: &'a [&'a str],
) -> Builder<'a, A, Console> {
    let start = Instant::now();
    let imports = (0..image.count(Section::Imports))
        .filter_map(|index| image.record_text(Section::Imports, index));
    imports.map(Symbol::parse).fold(builder, |builder, symbol| {
        let Some(name) = symbol.name.strip_prefix(MODULE_PREFIX) else { return builder };
        let call = move |console: &mut Console, memory: GuestMemory<'_>, arguments: &[u32]| {
            match (Call { console, memory, command_line, start }).dispatch(name, arguments) {
                Ok(()) => Ok(0),
                Err(Failure::Errno(errno)) => Ok(errno as i32),
                Err(Failure::Stop) => Err("the program has ended"),
            }
        };
        // No function below reads an `i64` parameter, so each argument is truncated.
        macro_rules! bind_signature {
            ($($signature:literal($($parameter:ident: $type:ty),*))*) => {
                match symbol.signature {
                    $($signature => builder.bind(
                        symbol.name,
                        move |console: &mut Console, memory: GuestMemory, $($parameter: $type),*| {
                            call(console, memory, &[$($parameter as u32),*])
                        },
                    ),)*
                    b"wv" => builder.bind(
                        symbol.name,
                        move |console: &mut Console, memory: GuestMemory, status: i32| {
                            call(console, memory, &[status as u32]).map(drop)
                        },
                    ),
                    _ => builder,
                }
            };
        }
        bind_signature! {
            b"w"()
            b"ww"(a: i32)
            b"www"(a: i32, b: i32)
            b"wwww"(a: i32, b: i32, c: i32)
            b"wwwww"(a: i32, b: i32, c: i32, d: i32)
            b"wwwwww"(a: i32, b: i32, c: i32, d: i32, e: i32)
            b"wwwwwww"(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32)
            b"wwwwwwww"(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32)
            b"wiw"(a: i32, b: i64)
            b"wiww"(a: i32, b: i64, c: i32)
            b"wiiw"(a: i32, b: i64, c: i64)
            b"wiwww"(a: i32, b: i64, c: i32, d: i32)
            b"wiiww"(a: i32, b: i64, c: i64, d: i32)
            b"wwwiww"(a: i32, b: i32, c: i32, d: i64, e: i32)
            b"wwwwiiww"(a: i32, b: i32, c: i32, d: i32, e: i64, f: i64, g: i32)
            b"wwwwwiiwww"(a: i32, b: i32, c: i32, d: i32, e: i32, f: i64, g: i64, h: i32, i: i32)
        }
    })
}

impl Call<'_> {
    fn dispatch(mut self, name: &str, arguments: &[u32]) -> Outcome {
        match (name, arguments) {
            ("args_sizes_get", &[count, size]) => {
                let total_size = self.command_line.iter().map(|it| it.len() as u32 + 1).sum();
                self.write_sizes([count, size], [self.command_line.len() as u32, total_size])
            }
            ("args_get", &[pointers, text]) => self.write_arguments(pointers, text),
            ("environ_sizes_get", &[count, size]) => self.write_sizes([count, size], [0, 0]),
            ("environ_get" | "sched_yield", _) => Ok(()),
            ("clock_res_get", &[clock, result]) => {
                self.read_clock(clock)?;
                self.write(result, &1000_u64.to_le_bytes())
            }
            ("clock_time_get", &[clock, _precision, result]) => {
                let nanoseconds = self.read_clock(clock)?.as_nanos() as u64;
                self.write(result, &nanoseconds.to_le_bytes())
            }
            ("poll_oneoff", &[subscriptions, events, count, result]) => {
                let event_count = self.poll(subscriptions, events, count)?;
                self.write(result, &event_count.to_le_bytes())
            }
            ("random_get", &[address, size]) => {
                let buffer = self.memory.get_mut(address, size).ok_or(Errno::Fault)?;
                Ok(getrandom::fill(buffer).or(Err(Errno::Io))?)
            }
            // As on Unix, the parent sees the low byte.
            ("proc_exit", &[status]) => {
                self.console.exit((status & 0xFF).into()).or(Err(Failure::Stop))
            }

            ("fd_read", &[0, buffers, count, result]) => {
                let size = self.read_input(buffers, count)?;
                self.write(result, &size.to_le_bytes())
            }
            ("fd_write", &[descriptor @ (1 | 2), buffers, count, result]) => {
                let size = self.write_output(descriptor == 2, buffers, count)?;
                self.write(result, &size.to_le_bytes())
            }
            ("fd_fdstat_get", &[descriptor @ 0..=2, result]) => {
                self.write(result, &describe_stream(descriptor))
            }
            ("fd_close", &[0..=2]) => Ok(()),
            ("fd_seek" | "fd_tell", &[0..=2, ..]) => Err(Errno::NotSeekable.into()),
            // A C library probes for preopened directories until it gets this error.
            ("fd_read" | "fd_write" | "fd_prestat_get", _) => Err(Errno::BadDescriptor.into()),
            (_, &[(3..), ..]) if name.starts_with("fd_") => Err(Errno::BadDescriptor.into()),
            _ => Err(Errno::Unsupported.into()),
        }
    }

    /// Element `index` of the array of `N`-byte records at `address`.
    fn read_record<const N: usize>(&self, address: u32, index: u32) -> Outcome<[u8; N]> {
        let record = self.memory.get(locate_record(address, index, N)?, N as u32);
        Ok(*record.and_then(<[u8]>::as_array).ok_or(Errno::Fault)?)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Outcome {
        let destination = self.memory.get_mut(address, bytes.len() as u32).ok_or(Errno::Fault)?;
        destination.copy_from_slice(bytes);
        Ok(())
    }

    fn write_sizes(&mut self, addresses: [u32; 2], sizes: [u32; 2]) -> Outcome {
        let mut pairs = addresses.into_iter().zip(sizes);
        pairs.try_for_each(|(address, size)| self.write(address, &size.to_le_bytes()))
    }

    fn write_arguments(&mut self, pointers: u32, mut text: u32) -> Outcome {
        for (index, argument) in (0..).zip(self.command_line) {
            self.write(locate_record(pointers, index, 4)?, &text.to_le_bytes())?;
            self.write(text, format!("{argument}\0").as_bytes())?;
            text += argument.len() as u32 + 1;
        }
        Ok(())
    }

    /// Clock 0 is the real time. The monotonic clock also stands for the two CPU-time clocks.
    fn read_clock(&self, clock: u32) -> Outcome<Duration> {
        match clock {
            0 => Ok(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),
            1..=3 => Ok(self.start.elapsed()),
            _ => Err(Errno::Invalid.into()),
        }
    }

    /// The address and the size of each non-empty buffer in an array of `count`.
    fn list_buffers(&self, address: u32, count: u32) -> Outcome<Vec<(u32, u32)>> {
        let mut buffers = Vec::new();
        for index in 0..count.min(MAX_BUFFER_COUNT) {
            let record = u64::from_le_bytes(self.read_record(address, index)?);
            buffers.extend(Some((record as u32, (record >> 32) as u32)).filter(|it| it.1 != 0));
        }
        Ok(buffers)
    }

    /// Reads into the first buffer only, since a second read could block with data in hand.
    fn read_input(&mut self, buffers: u32, count: u32) -> Outcome<u32> {
        let Some(&(address, size)) = self.list_buffers(buffers, count)?.first() else {
            return Ok(0);
        };
        let buffer = self.memory.get_mut(address, size).ok_or(Errno::Fault)?;
        Ok(self.console.read_bytes(buffer).or(Err(Errno::Io))? as u32)
    }

    fn write_output(&mut self, is_error: bool, buffers: u32, count: u32) -> Outcome<u32> {
        let mut total_size = 0_u32;
        for (address, size) in self.list_buffers(buffers, count)? {
            let Some(new_total) = total_size.checked_add(size) else { break };
            let bytes = self.memory.get(address, size).ok_or(Errno::Fault)?;
            match is_error {
                true => self.console.write_error(bytes).or(Err(Errno::Io))?,
                false => self.console.write_output(bytes).or(Err(Failure::Stop))?,
            }
            total_size = new_total;
        }
        Ok(total_size)
    }

    /// Sleeps until the first of `count` subscriptions is due, and returns the number of events. A
    /// stream always counts as ready.
    fn poll(&mut self, subscriptions: u32, events: u32, count: u32) -> Outcome<u32> {
        let mut pending = Vec::new();
        for index in 0..count {
            let record: [u8; 48] = self.read_record(subscriptions, index)?;
            let [user_data, tag, clock, timeout, _precision, flags] =
                std::array::from_fn(|field| u64::from_le_bytes(record.as_chunks().0[field]));
            let (is_clock, is_absolute) = (tag as u8 == 0, flags & 1 == 1);
            let timeout = Duration::from_nanos(if is_clock { timeout } else { 0 });
            let now = if is_clock && is_absolute {
                self.read_clock(clock as u32)?
            } else {
                Duration::ZERO
            };
            pending.push((timeout.saturating_sub(now), user_data, tag as u8));
        }
        let delay = pending.iter().map(|it| it.0).min().ok_or(Errno::Invalid)?;
        self.console.flush().or(Err(Failure::Stop))?;
        std::thread::sleep(delay);
        pending.retain(|it| it.0 == delay);
        for (index, &(_, user_data, tag)) in (0..).zip(&pending) {
            let mut event = [0; 32];
            event[..8].copy_from_slice(&user_data.to_le_bytes());
            event[10] = tag;
            self.write(locate_record(events, index, event.len())?, &event)?;
        }
        Ok(pending.len() as u32)
    }
}

fn locate_record(array: u32, index: u32, record_size: usize) -> Outcome<u32> {
    let address = u64::from(array) + u64::from(index) * record_size as u64;
    Ok(address.try_into().or(Err(Errno::Fault))?)
}

/// The `fdstat` of a standard stream. A guest takes a character device for a terminal.
fn describe_stream(descriptor: u32) -> [u8; 24] {
    const CHARACTER_DEVICE: u8 = 2;
    const READ_RIGHT: u8 = 1 << 1;
    const WRITE_RIGHT: u8 = 1 << 6;
    let (is_terminal, right) = match descriptor {
        0 => (io::stdin().is_terminal(), READ_RIGHT),
        1 => (io::stdout().is_terminal(), WRITE_RIGHT),
        _ => (io::stderr().is_terminal(), WRITE_RIGHT),
    };
    let mut status = [0; 24];
    (status[0], status[8]) = (if is_terminal { CHARACTER_DEVICE } else { 0 }, right);
    status
}
