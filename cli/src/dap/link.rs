//! Requests to the agent, over a stream that may lose or damage bytes.

use std::io::Write;
use std::time::{Duration, Instant};

use hakmem_core::vm::debugger::protocol::{Reply, ReplyKind, Request, Status};

use super::client::Result;
use super::inbox::{Inbox, Input};

/// The time between repeats of a request, and between the polls that notice a lost stop or a reset.
const RETRY_INTERVAL: Duration = Duration::from_millis(400);
/// A request fails after this many attempts, which take ten seconds.
const MAX_ATTEMPTS: usize = 25;
/// An editor waits only about two seconds for a session to end.
const MAX_DETACH_ATTEMPTS: usize = 3;

pub struct Link<'i> {
    inbox: &'i mut Inbox,
    writer: Box<dyn Write>,
    /// The start of a reply.
    received: Vec<u8>,
    /// The start of a line of output.
    line: Vec<u8>,
    /// That of the latest request. Polls have 0.
    sequence: u8,
    /// The payload of the latest status, until it is taken.
    status: Option<Vec<u8>>,
    next_poll: Instant,
    /// Why the agent will not answer again.
    failure: Option<String>,
}

fn decode_status(payload: &[u8]) -> Result<Status> {
    let status = Status::decode(payload);
    status.ok_or_else(|| "the device's agent is from another release than this command".into())
}

impl<'i> Link<'i> {
    /// The agent's bytes must arrive in `inbox`.
    pub fn new(inbox: &'i mut Inbox, writer: Box<dyn Write>) -> Self {
        // A reply to an earlier session may still be on its way.
        let sequence = getrandom::u32().unwrap_or_default() as u8;
        let (received, line, next_poll) = (Vec::new(), Vec::new(), Instant::now());
        Self { inbox, writer, received, line, sequence, status: None, next_poll, failure: None }
    }

    /// Sends a request that is answered with a status, which [`take_status`](Self::take_status)
    /// also gives.
    pub fn control(&mut self, request: Request) -> Result<Status> {
        decode_status(&self.exchange(request, MAX_ATTEMPTS)?.1)
    }

    pub fn read(&mut self, request: Request) -> Result<Vec<u8>> {
        match self.exchange(request, MAX_ATTEMPTS)? {
            (ReplyKind::Data, payload) => Ok(payload),
            _ => Err("the script is no longer stopped".into()),
        }
    }

    /// Lets the script run on without a debugger, if the agent can still be reached.
    pub fn detach(&mut self) {
        let _ = self.exchange(Request::Detach, MAX_DETACH_ATTEMPTS);
    }

    /// The latest status, if one has arrived since the last call.
    pub fn take_status(&mut self) -> Option<Result<Status>> {
        self.status.take().map(|payload| decode_status(&payload))
    }

    /// The oldest input other than [`Input::Bytes`].
    pub fn take_input(&mut self) -> Option<Input> {
        self.inbox.pending.pop_front()
    }

    /// Blocks until there may be an input or a status to take.
    pub fn wait(&mut self) {
        if Instant::now() >= self.next_poll {
            self.send(Request::GetStatus, 0);
        }
        self.receive();
    }

    /// Sends `request` once, and sets the time at which to send again.
    fn send(&mut self, request: Request, sequence: u8) {
        self.next_poll = Instant::now() + RETRY_INTERVAL;
        // A failed write is a lost request. If the stream is broken, its reader reports that.
        let _ = self.writer.write_all(&request.encode(sequence));
    }

    fn exchange(&mut self, request: Request, max_attempts: usize) -> Result<(ReplyKind, Vec<u8>)> {
        self.sequence = self.sequence.checked_add(1).unwrap_or(1);
        for _ in 0..max_attempts {
            self.send(request, self.sequence);
            while Instant::now() < self.next_poll {
                if let Some(reason) = &self.failure {
                    return Err(reason.clone());
                }
                if let Some(reply) = self.receive() {
                    return Ok(reply);
                }
            }
        }
        Err("the agent does not answer; it runs only in the script's statements, \
             and in `Vm::poll_debugger`"
            .into())
    }

    /// Handles one input, if it arrives before the next poll. Returns the reply to the latest
    /// request, if that input completes it.
    fn receive(&mut self) -> Option<(ReplyKind, Vec<u8>)> {
        let timeout = self.next_poll.saturating_duration_since(Instant::now());
        let input = self.inbox.receiver.recv_timeout(timeout).ok()?;
        if let Input::Disconnected(reason) = &input {
            self.failure = Some(reason.clone());
        }
        match input {
            Input::Bytes(bytes) => self.received.extend(bytes),
            input => self.inbox.pending.push_back(input),
        }
        let (mut rest, mut answer) = (&self.received[..], None);
        while let Some(Reply { kind, sequence, payload }) = Reply::decode(&mut rest) {
            match kind {
                ReplyKind::Status => self.status = Some(payload.to_vec()),
                ReplyKind::Output => self.line.extend(payload),
                ReplyKind::Data => {}
            }
            if sequence == self.sequence && sequence != 0 {
                answer = Some((kind, payload.to_vec()));
            }
            if self.line.ends_with(b"\n") {
                let text = String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned();
                self.inbox.pending.push_back(Input::Output { category: "stdout", text });
            }
        }
        self.received = rest.to_vec();
        answer
    }
}
