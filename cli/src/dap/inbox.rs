//! The one queue through which the editor and the script reach the adapter's main thread.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use super::client::Request;

/// A script that prints faster than the editor reads waits once the queue is this long.
const CAPACITY: usize = 64;

pub enum Input {
    Request(Request),
    /// Standard input has ended, or holds something other than a request.
    ClientClosed(io::Result<()>),
    /// From the agent.
    Bytes(Vec<u8>),
    Output {
        category: &'static str,
        text: String,
    },
    /// The next trap is a call of `exit`.
    Exiting,
    /// A launched script has ended with this status.
    Exited(u8),
    /// The agent will not answer again, for this reason.
    Disconnected(String),
}

pub struct Inbox {
    pub sender: SyncSender<Input>,
    pub receiver: Receiver<Input>,
    /// What has been received but not handled, oldest first.
    pub pending: VecDeque<Input>,
}

impl Inbox {
    /// Starts the thread that reads the editor's requests.
    pub fn open() -> Self {
        let (sender, receiver) = sync_channel(CAPACITY);
        let requests = sender.clone();
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            let outcome = loop {
                match Request::read(&mut input) {
                    Ok(Some(request)) => _ = requests.send(Input::Request(request)),
                    end => break end.map(drop),
                }
            };
            requests.send(Input::ClientClosed(outcome))
        });
        Self { sender, receiver, pending: VecDeque::new() }
    }
}
