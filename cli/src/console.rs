//! The standard streams and the exit status, as a script sees them.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Instant;

use crate::output;

/// What a host function traps with.
type Trap = String;

/// The most bytes of output that are captured. Earlier ones are discarded.
const MAX_CAPTURE_SIZE: usize = 64 << 10;

/// Where a script's output goes.
pub enum Sink {
    /// The standard streams. Standard output is buffered, and flushed before a signal ends the process.
    Buffered,
    /// The standard streams, with no buffer and no signal handlers.
    Direct,
    /// The end of what is written to either stream.
    Capture { tail: VecDeque<u8>, discarded_size: usize },
    /// A debugger, whose agent sends each printed line by itself.
    Debugger(Box<dyn Fn(Notice)>),
}

/// What a [`Sink::Debugger`] receives.
pub enum Notice<'t> {
    ErrorOutput(&'t [u8]),
    /// The script has called `exit`, and is about to trap.
    Exit,
}

impl Sink {
    pub fn new_capture() -> Self {
        Self::Capture { tail: VecDeque::new(), discarded_size: 0 }
    }

    fn write_parts<const N: usize>(&mut self, parts: [&[u8]; N]) -> io::Result<()> {
        match self {
            Self::Buffered => output::write_parts(parts),
            Self::Direct => parts.into_iter().try_for_each(|part| io::stdout().write_all(part)),
            Self::Capture { tail, discarded_size } => {
                parts.into_iter().for_each(|part| tail.extend(part));
                *discarded_size += tail.drain(..tail.len().saturating_sub(MAX_CAPTURE_SIZE)).len();
                Ok(())
            }
            Self::Debugger(_) => Ok(()),
        }
    }
}

pub struct Console {
    input: BufReader<Box<dyn Read>>,
    sink: Sink,
    start: Instant,
    /// How many lines `read_line` has read.
    line_count: u64,
    /// Input that the script's memory could not hold is not read to its end.
    max_input_size: u64,
    output_error: Option<io::Error>,
    /// What the script has passed to `exit`.
    pub exit_status: Option<u8>,
}

fn describe_read_error(error: io::Error) -> Trap {
    format!("cannot read the input: {error}")
}

impl Console {
    pub fn new(input: impl Read + 'static, sink: Sink, max_input_size: u64) -> Self {
        Self {
            input: BufReader::new(Box::new(input)),
            sink,
            start: Instant::now(),
            line_count: 0,
            max_input_size,
            output_error: None,
            exit_status: None,
        }
    }

    pub fn get_elapsed_microseconds(&self) -> i64 {
        self.start.elapsed().as_micros() as i64
    }

    pub fn print(&mut self, line: &str) -> Result<(), Trap> {
        let written = self.sink.write_parts([line.as_bytes(), b"\n"]);
        self.check_output(written)
    }

    pub fn eprint(&mut self, line: &str) -> Result<(), Trap> {
        self.write_error(format!("{line}\n").as_bytes())
    }

    pub fn write_output(&mut self, bytes: &[u8]) -> Result<(), Trap> {
        let written = self.sink.write_parts([bytes]);
        self.check_output(written)
    }

    pub fn write_error(&mut self, bytes: &[u8]) -> Result<(), Trap> {
        match &self.sink {
            Sink::Capture { .. } => return self.write_output(bytes),
            Sink::Debugger(notify) => {
                notify(Notice::ErrorOutput(bytes));
                return Ok(());
            }
            Sink::Buffered | Sink::Direct => {}
        }
        // Both streams may go to one file, where the lines must stay in order.
        self.flush()?;
        let written = io::stderr().write_all(bytes);
        written.map_err(|error| format!("cannot write to standard error: {error}"))
    }

    pub fn flush(&mut self) -> Result<(), Trap> {
        self.check_output(output::flush())
    }

    /// Reads some of the input into `buffer`, and returns its size, which is 0 at the end.
    pub fn read_bytes(&mut self, buffer: &mut [u8]) -> Result<usize, Trap> {
        if self.at_eof()? { Ok(0) } else { self.input.read(buffer).map_err(describe_read_error) }
    }

    /// Always traps, which unwinds the script.
    pub fn exit(&mut self, status: i64) -> Result<(), Trap> {
        self.exit_status = status.try_into().ok();
        if let (Sink::Debugger(notify), Some(_)) = (&self.sink, self.exit_status) {
            notify(Notice::Exit);
        }
        Err(match self.exit_status {
            Some(_) => format!("the script called `exit({status})`"),
            None => format!("exit status {status} is not in 0..=255"),
        })
    }

    fn check_output(&mut self, result: io::Result<()>) -> Result<(), Trap> {
        result.map_err(|error| {
            self.output_error = Some(error);
            "cannot write the output".into()
        })
    }

    pub fn at_eof(&mut self) -> Result<bool, Trap> {
        // The other end may be waiting for a prompt or an answer before it sends more.
        if self.input.buffer().is_empty() {
            self.flush()?;
        }
        self.input.fill_buf().map(<[u8]>::is_empty).map_err(describe_read_error)
    }

    /// The next line without its end, or an empty string when there is none.
    pub fn read_line(&mut self) -> Result<String, Trap> {
        if self.at_eof()? {
            return Ok(String::new());
        }
        self.line_count += 1;
        let line_number = self.line_count;
        let mut line = Vec::new();
        let mut input = self.input.by_ref().take(self.max_input_size);
        input.read_until(b'\n', &mut line).map_err(describe_read_error)?;
        if input.limit() == 0 {
            return Err(format!("input line {line_number} is longer than the memory budget"));
        }
        if line.pop_if(|last| *last == b'\n').is_some() {
            line.pop_if(|last| *last == b'\r');
        }
        let mut line = String::from_utf8(line).map_err(|error| {
            let byte = error.as_bytes()[error.utf8_error().valid_up_to()];
            format!("input line {line_number} is not UTF-8 at byte {byte:#04x}; use `read_stdin`")
        })?;
        if line_number == 1 && line.starts_with('\u{feff}') {
            line.remove(0);
        }
        Ok(line)
    }

    /// The rest of the input.
    pub fn read_stdin(&mut self) -> Result<Vec<u8>, Trap> {
        self.flush()?;
        let mut bytes = Vec::new();
        let mut input = self.input.by_ref().take(self.max_input_size);
        input.read_to_end(&mut bytes).map_err(describe_read_error)?;
        match input.limit() {
            0 => Err("the input is longer than the memory budget".into()),
            _ => Ok(bytes),
        }
    }

    /// What a [`Sink::Capture`] holds, after a line that says how much it has discarded.
    pub fn take_captured_output(&mut self) -> String {
        let Sink::Capture { tail, discarded_size } = &mut self.sink else { return String::new() };
        let text = String::from_utf8_lossy(&Vec::from(std::mem::take(tail))).into_owned();
        match std::mem::take(discarded_size) {
            0 => text,
            size => format!("({size} bytes of output are not shown)\n{text}"),
        }
    }

    /// Writes what is still buffered, and reports the first write that failed.
    pub fn finish(&mut self) -> io::Result<()> {
        self.output_error.take().map_or_else(output::flush, Err)
    }
}
