//! `launch`: the script on a thread of this process, with channels as its agent's stream.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel};
use std::time::Duration;

use crowny_compiler::Compilation;
use hakmem_core::vm::debugger::{Agent, Transport};
use hakmem_core::vm::{Error, Vm};
use serde::Deserialize;

use super::client::Result;
use super::inbox::Input;
use crate::console::{Console, Notice, Sink};
use crate::host::{HEAP, bind_functions};

const BREAKPOINT_CAPACITY: usize = 1024;
/// How often the agent answers requests once the script has ended.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Deserialize)]
pub struct Arguments {
    #[serde(default)]
    args: Vec<String>,
    stdin: Option<PathBuf>,
    fuel: Option<u64>,
    memory: Option<usize>,
}

struct RequestWriter(Sender<u8>);

impl Write for RequestWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        bytes.iter().try_for_each(|&byte| self.0.send(byte)).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct ChannelTransport {
    requests: Receiver<u8>,
    /// The byte that ended a wait.
    peeked: Option<u8>,
    replies: SyncSender<Input>,
}

impl Transport for ChannelTransport {
    fn read_byte(&mut self) -> Option<u8> {
        self.peeked.take().or_else(|| self.requests.try_recv().ok())
    }

    fn write(&mut self, bytes: &[u8]) {
        let _ = self.replies.send(Input::Bytes(bytes.to_vec()));
    }

    fn wait(&mut self) {
        self.peeked = self.requests.recv().ok();
        // The session has ended, and the process is about to.
        if self.peeked.is_none() {
            std::thread::park();
        }
    }
}

/// Starts the script, stopped, and returns the writer of requests. All else goes to `sender`.
pub fn launch(
    arguments: Arguments,
    compilation: Arc<Compilation>,
    sender: SyncSender<Input>,
) -> Result<Box<dyn Write>> {
    // This process's standard input is the editor's.
    let input: Box<dyn Read + Send> = match &arguments.stdin {
        Some(path) => Box::new(
            File::open(path).map_err(|error| format!("cannot open {}: {error}", path.display()))?,
        ),
        None => Box::new(io::empty()),
    };
    let (writer, requests) = channel();
    let transport = ChannelTransport { requests, peeked: None, replies: sender.clone() };
    std::thread::spawn(move || {
        let Err(error) = run_script(&arguments, &compilation, input, transport, &sender);
        sender.send(Input::Disconnected(error.to_string()))
    });
    Ok(Box::new(RequestWriter(writer)))
}

fn create_error_output(text: String) -> Input {
    Input::Output { category: "stderr", text }
}

fn create_sink(sender: SyncSender<Input>) -> Sink {
    Sink::Debugger(Box::new(move |notice| {
        _ = sender.send(match notice {
            Notice::ErrorOutput(text) => create_error_output(String::from_utf8_lossy(text).into()),
            Notice::Exit => Input::Exiting,
        })
    }))
}

/// Returns only if the script does not load.
fn run_script(
    arguments: &Arguments,
    compilation: &Compilation,
    input: Box<dyn Read + Send>,
    transport: ChannelTransport,
    sender: &SyncSender<Input>,
) -> Result<std::convert::Infallible, Error> {
    let send = |input| _ = sender.send(input);
    let mut agent = Agent::<_, BREAKPOINT_CAPACITY>::with_breakpoint_capacity(transport);
    agent.wait_for_debugger();
    let image = compilation.debug_info().expect("it is a debug build").image;
    let (memory, args) = (arguments.memory.unwrap_or(usize::MAX), &arguments.args);
    let args = Vec::from_iter(args.iter().map(String::as_str));
    let builder = Vm::builder(image, &HEAP)
        .memory(memory)
        .fuel_per_call(arguments.fuel.unwrap_or(u64::MAX))
        .debugger(&mut agent);
    let console = Console::new(input, create_sink(sender.clone()), memory as u64);
    let mut vm = bind_functions(builder, console, &args).allow_unbound().load()?;
    let status = match (vm.run(), vm.state().exit_status) {
        (_, Some(status)) => status,
        (Ok(()), None) => 0,
        (Err(Error::Trap(trap)), None) => {
            send(create_error_output(format!("{}\n", compilation.describe_trap(&trap))));
            1
        }
        (Err(error), None) => return Err(error),
    };
    send(Input::Exited(status));
    loop {
        vm.poll_debugger();
        std::thread::sleep(POLL_INTERVAL);
    }
}
