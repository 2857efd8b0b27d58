//! An editor's side of the Debug Adapter Protocol. `cargo xtask firmware` uses it too.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a hang takes this long.
pub const TIMEOUT: Duration = Duration::from_secs(200);

pub struct Client {
    adapter: Child,
    messages: Receiver<Value>,
    events: VecDeque<Value>,
    sent_count: u64,
    received_count: u64,
    /// The text of every `output` event so far.
    pub output: String,
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    (0..2).try_for_each(|_| input.read_line(&mut header).map(drop)).ok()?;
    let size = header.strip_prefix("Content-Length: ")?.strip_suffix("\r\n\r\n")?.parse().ok()?;
    serde_json::from_reader(input.take(size)).ok()
}

pub fn get_text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("expected a string, found {value}"))
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.adapter.kill().and_then(|()| self.adapter.wait());
    }
}

impl Client {
    /// Starts `adapter`, and sends `initialize` with `capabilities`.
    pub fn spawn(adapter: &mut Command, capabilities: Value) -> Self {
        let mut adapter = adapter.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = BufReader::new(adapter.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut input)).try_for_each(|it| sender.send(it))
        });
        let (events, output) = Default::default();
        let mut client =
            Self { adapter, messages, events, sent_count: 0, received_count: 0, output };
        client.request("initialize", capabilities);
        client
    }

    /// Receives a message, and returns it if it is a response.
    fn receive(&mut self) -> Option<Value> {
        let message = self.messages.recv_timeout(TIMEOUT).expect("the adapter sends a message");
        self.received_count += 1;
        assert_eq!(message["seq"], self.received_count);
        match message["event"].as_str() {
            None => return Some(message),
            Some("output") => self.output += get_text(&message["body"]["output"]),
            Some(_) => self.events.push_back(message),
        }
        None
    }

    /// The body of the response, or its error message.
    pub fn try_request(&mut self, command: &str, arguments: Value) -> Result<Value, String> {
        self.sent_count += 1;
        let seq = self.sent_count;
        let content =
            json!({ "seq": seq, "type": "request", "command": command, "arguments": arguments });
        let (content, mut input) = (content.to_string(), self.adapter.stdin.as_ref().unwrap());
        write!(input, "Content-Length: {}\r\n\r\n{content}", content.len()).unwrap();
        let mut response = std::iter::repeat_with(|| self.receive()).flatten().next().unwrap();
        assert!(response["request_seq"] == seq && response["command"] == command, "{response}");
        match response["success"] == true {
            true => Ok(response["body"].take()),
            false => Err(get_text(&response["message"]).to_owned()),
        }
    }

    #[track_caller]
    pub fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.try_request(command, arguments).expect(command)
    }

    /// The body of the next event other than `output`, which must be an `expected` event.
    #[track_caller]
    pub fn expect_event(&mut self, expected: &str) -> Value {
        while self.events.is_empty() {
            assert_eq!(self.receive(), None);
        }
        let mut event = self.events.pop_front().unwrap();
        assert_eq!(event["event"], expected, "{event} after {:?}", self.output);
        event["body"].take()
    }

    /// Returns the line of each breakpoint, or `None` if it is not verified.
    pub fn set_breakpoints(&mut self, path: &Path, lines: &[u32]) -> Vec<Option<u64>> {
        let breakpoints = Vec::from_iter(lines.iter().map(|line| json!({ "line": line })));
        let arguments = json!({ "source": { "path": path }, "breakpoints": breakpoints });
        let body = self.request("setBreakpoints", arguments);
        let get_line = |it: &Value| it["line"].as_u64().filter(|_| it["verified"] == true);
        body["breakpoints"].as_array().unwrap().iter().map(get_line).collect()
    }

    /// Sends `command`, waits for a stop with `reason`, and returns its frames.
    #[track_caller]
    pub fn run_until(&mut self, command: &str, reason: &str) -> Vec<String> {
        self.request(command, json!({ "threadId": 1 }));
        assert_eq!(self.expect_event("stopped")["reason"], reason);
        self.list_frames()
    }

    /// Each frame as `function file:line`.
    pub fn list_frames(&mut self) -> Vec<String> {
        let describe = |frame: &Value| {
            let [function, file] = [&frame["name"], &frame["source"]["name"]].map(get_text);
            format!("{function} {file}:{}", frame["line"])
        };
        let body = self.request("stackTrace", json!({ "threadId": 1 }));
        body["stackFrames"].as_array().unwrap().iter().map(describe).collect()
    }

    /// Each result of a `variables` request as `name = value`.
    pub fn list_variables(&mut self, arguments: Value) -> Vec<String> {
        let describe =
            |it: &Value| format!("{} = {}", get_text(&it["name"]), get_text(&it["value"]));
        let body = self.request("variables", arguments);
        body["variables"].as_array().unwrap().iter().map(describe).collect()
    }

    /// The variables in the scope called `name` of frame `frame_id`.
    pub fn list_scope(&mut self, frame_id: usize, name: &str) -> Vec<String> {
        let body = self.request("scopes", json!({ "frameId": frame_id }));
        let scope =
            body["scopes"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        self.list_variables(json!({ "variablesReference": scope["variablesReference"] }))
    }

    /// Ends the session, after which the adapter must exit.
    pub fn disconnect(mut self) {
        self.request("disconnect", json!({}));
        assert!(self.adapter.wait().unwrap().success());
    }
}
