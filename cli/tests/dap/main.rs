//! `crowny dap`, through its protocol, and the agent, through its own.

mod agent;
mod client;
mod device;
mod launch;
mod values;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use client::Client;

/// The files of a program, which starts in `main.cy`.
struct Project(TempDir);

fn spawn_adapter(capabilities: Value) -> Client {
    // Standard error has only the compiler's warnings.
    let mut adapter = Command::new(env!("CARGO_BIN_EXE_crowny"));
    Client::spawn(adapter.arg("dap").stderr(Stdio::null()), capabilities)
}

impl Project {
    fn new(script: &str) -> Self {
        Self(TempDir::new().unwrap()).with_file("main.cy", script)
    }

    fn with_file(self, name: &str, text: &str) -> Self {
        std::fs::write(self.get_path(name), text).unwrap();
        self
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Sends `launch` or `attach`. The client may then set breakpoints.
    fn start(&self, command: &str, mut arguments: Value) -> Result<Client, String> {
        let mut client = spawn_adapter(json!({ "adapterID": "crowny" }));
        arguments["program"] = json!(self.get_path("main.cy"));
        client.try_request(command, arguments)?;
        client.expect_event("initialized");
        Ok(client)
    }

    /// Launches the program, and runs it to a breakpoint on one of `lines` of `main.cy`.
    fn run_to(&self, lines: &[u32]) -> Client {
        let mut client = self.start("launch", json!({})).unwrap();
        client.set_breakpoints(&self.get_path("main.cy"), lines);
        client.run_until("configurationDone", "breakpoint");
        client
    }
}

impl Client {
    fn evaluate(&mut self, expression: &str) -> Result<Value, String> {
        self.try_request("evaluate", json!({ "expression": expression, "frameId": 0 }))
    }

    /// Sends `command`, after which the script must end. Returns its exit status.
    #[track_caller]
    fn run_to_exit(&mut self, command: &str) -> Value {
        self.request(command, json!({ "threadId": 1 }));
        let status = self.expect_event("exited")["exitCode"].take();
        self.expect_event("terminated");
        status
    }
}
