//! `crowny lsp`: the Language Server Protocol on standard input and output.

mod conversions;
mod requests;
mod server;

use std::path::{self, PathBuf};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::{io, iter, thread};

use crowny_compiler::editor::Workspace;

use crate::failure::Failure;
use crate::framing::read_frame;
use crate::program::EXTERNS;
use server::{Server, State};

/// Recovery from errors needs several times the stack of a compilation at the nesting limit.
const STACK_SIZE: usize = 64 << 20;

#[derive(clap::Args)]
pub struct Options {
    /// A file of the host's `extern` declarations, in place of the nearest externs.cy
    #[arg(long, value_name = "FILE")]
    externs: Option<PathBuf>,
    /// Clients pass this to select the only transport that there is
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn serve(options: Options) -> Result<(), Failure> {
    let mut workspace = Workspace::new(EXTERNS);
    if let Some(path) = options.externs {
        workspace.set_externs_path(path::absolute(&path).map_err(|it| Failure::about(&path, it))?);
    }
    let server = thread::Builder::new().stack_size(STACK_SIZE);
    let server = server.spawn(|| run_server(Server::new(workspace), start_reader()));
    match server.map_err(Failure::Output)?.join() {
        Ok(Ok(State::Exited { was_shut_down: true })) => Ok(()),
        Ok(Err(error)) => Err(Failure::Refused(format!("the language server has failed: {error}"))),
        // The protocol asks for this status after `exit` with no `shutdown`.
        _ => Err(Failure::Exit(1)),
    }
}

/// The content of a message, or the reason why no more can be read.
type Frame = io::Result<Vec<u8>>;

/// Reads frames until standard input ends. `lsp_server::Connection` would stop at a malformed
/// message, and has no limit on its size.
fn start_reader() -> Receiver<Frame> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        iter::from_fn(|| read_frame(&mut input).transpose()).try_for_each(|it| sender.send(it).ok())
    });
    receiver
}

fn run_server(mut server: Server, messages: Receiver<Frame>) -> io::Result<State> {
    while !matches!(server.state, State::Exited { .. }) {
        // Diagnostics wait until no message does, so that a burst of edits is checked once.
        let message = match messages.try_recv() {
            Ok(message) => message,
            Err(TryRecvError::Empty) if server.publish_next_diagnostics()? => continue,
            Err(_) if let Ok(message) = messages.recv() => message,
            Err(_) => break,
        };
        server.handle_message(serde_json::from_slice(&message?))?;
    }
    Ok(server.state)
}
