//! The Debug Adapter Protocol's three kinds of message.

use std::io::{self, BufRead, Write};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::framing::read_frame;

/// A failure's message, for the user.
pub type Result<T, E = String> = std::result::Result<T, E>;

#[derive(Deserialize)]
pub struct Request {
    seq: i64,
    pub command: String,
    #[serde(default)]
    arguments: Option<serde_json::Map<String, Value>>,
}

impl Request {
    /// The next request, or `None` at the end of `input`.
    pub fn read(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        Ok(read_frame(input)?.map(|content| serde_json::from_slice(&content)).transpose()?)
    }

    pub fn parse_arguments<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_value(self.arguments.clone().unwrap_or_default().into())
            .map_err(|error| format!("invalid arguments of `{}`: {error}", self.command))
    }
}

/// The editor, on standard output.
#[derive(Default)]
pub struct Client {
    sent_count: u64,
}

impl Client {
    /// `outcome` has the response's body, which may be null.
    pub fn respond(&mut self, request: &Request, outcome: Result<Value>) -> io::Result<()> {
        let Request { seq, command, .. } = request;
        let mut message = json!({
            "type": "response", "request_seq": seq, "command": command, "success": outcome.is_ok(),
        });
        let body = outcome.unwrap_or_else(|text| {
            message["message"] = text.as_str().into();
            // `format` would treat braces in `text` as placeholders.
            json!({ "error": { "id": 1, "format": "{_text}", "variables": { "_text": text } } })
        });
        self.send(message, body)
    }

    pub fn send_event(&mut self, event: &str, body: Value) -> io::Result<()> {
        self.send(json!({ "type": "event", "event": event }), body)
    }

    pub fn send_output(&mut self, category: &str, text: &str) -> io::Result<()> {
        self.send_event("output", json!({ "category": category, "output": text }))
    }

    fn send(&mut self, mut message: Value, body: Value) -> io::Result<()> {
        self.sent_count += 1;
        message["seq"] = self.sent_count.into();
        if !body.is_null() {
            message["body"] = body;
        }
        let (content, mut output) = (message.to_string(), io::stdout().lock());
        write!(output, "Content-Length: {}\r\n\r\n{content}", content.len())?;
        output.flush()
    }
}
