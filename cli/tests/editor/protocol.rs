//! `crowny lsp`, as a client sees it.

use std::fs;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{ErrorCode, Message, Response};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    directory: TempDir,
}

impl Client {
    /// Its scripts are in a directory whose name needs escaping.
    fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crowny"));
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, directory) =
            (BufReader::new(server.stdout.take().unwrap()), TempDir::new().unwrap());
        fs::create_dir(directory.path().join("my é#")).unwrap();
        Self { server, output, directory }
    }

    fn initialise() -> Self {
        let mut client = Self::start();
        assert_eq!(
            client.request("initialize", json!({})).unwrap()["capabilities"]["hoverProvider"],
            true
        );
        client
    }

    fn get_uri(&self, name: &str) -> String {
        format!("file://{}/my%20%C3%A9%23/{name}", self.directory.path().display())
    }

    fn write_file(&self, name: &str, text: &str) {
        fs::write(self.directory.path().join("my é#").join(name), text).unwrap();
    }

    fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }

    fn notify(&mut self, method: &str, parameters: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": parameters }));
    }

    /// The result, or the error's code.
    fn request(&mut self, method: &str, parameters: Value) -> Result<Value, i32> {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": parameters }));
        loop {
            if let Message::Response(Response { response_result, .. }) = self.receive() {
                return response_result.map_err(|error| error.code);
            }
        }
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.output).unwrap().unwrap()
    }

    fn query(&mut self, method: &str, line: u32, character: u32) -> Result<Value, i32> {
        let parameters = json!({
            "textDocument": { "uri": self.get_uri("main.cy") },
            "position": { "line": line, "character": character },
            "newName": "renamed",
            "options": { "tabSize": 4, "insertSpaces": true },
        });
        self.request(&format!("textDocument/{method}"), parameters)
    }

    fn open(&mut self, name: &str, text: &str) {
        let item = json!({ "uri": self.get_uri(name), "languageId": "crowny", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    fn wait_for_diagnostics(&mut self, name: &str) -> Value {
        loop {
            if let Message::Notification(mut notification) = self.receive()
                && notification.params["uri"] == self.get_uri(name)
            {
                return notification.params["diagnostics"].take();
            }
        }
    }

    fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

fn create_range([line, character]: [u32; 2], end: [u32; 2]) -> Value {
    json!({ "start": { "line": line, "character": character }, "end": { "line": end[0], "character": end[1] } })
}

#[test]
fn diagnostics_follow_unsaved_modules_and_the_nearest_externs() {
    let mut client = Client::initialise();
    client.write_file("../externs.cy", "extern fn set_level(level: int);");
    client.write_file("units.cy", "pub const KILO = 1000;");
    client.open("main.cy", "mod units;\r\n/* 😀 */ set_level(units::MEGA);");
    assert_eq!(client.wait_for_diagnostics("main.cy")[0]["range"], create_range([1, 26], [1, 30]));

    client.open("units.cy", "pub const MEGA = 1_000_000;");
    assert_eq!(client.wait_for_diagnostics("main.cy"), json!([]));
    let document = json!({ "uri": client.get_uri("units.cy"), "version": 2 });
    let change = json!({ "textDocument": document, "contentChanges": [{ "text": "pub const MEGA = 1e6;" }] });
    client.notify("textDocument/didChange", change);
    assert!(client.wait_for_diagnostics("main.cy").to_string().contains("found `float`"));
    client.notify("textDocument/didClose", json!({ "textDocument": document }));
    assert!(client.wait_for_diagnostics("main.cy").to_string().contains("has no `MEGA`"));
    assert_eq!(client.request("shutdown", Value::Null), Ok(Value::Null));
    assert_eq!(client.exit(), Some(0));
}

#[test]
fn answers_each_query() {
    let mut client = Client::initialise();
    client.write_file("units.cy", "\u{feff}pub const KILO = 1000;\r\n");
    client.open("main.cy", "mod units;\nprint( \"😀\".len()+units::KILO );\nprint(1);\n");
    let hover = client.query("hover", 1, 26).unwrap();
    assert_eq!(hover["contents"]["value"], "```crowny\nconst KILO: int = 1000;\n```\n");
    assert_eq!(hover["range"], create_range([1, 25], [1, 29]));
    let (uri, range) = (client.get_uri("units.cy"), create_range([0, 10], [0, 14]));
    assert_eq!(client.query("definition", 1, 26), Ok(json!([{ "uri": uri, "range": range }])));
    assert_eq!(client.query("completion", 1, 25).unwrap()[0]["label"], "KILO");
    assert_eq!(client.query("prepareRename", 1, 26).unwrap(), hover["range"]);
    assert_eq!(
        client.query("rename", 1, 26).unwrap()["changes"][uri],
        json!([{ "range": range, "newText": "renamed" }])
    );
    assert_eq!(client.query("rename", 1, 1), Err(ErrorCode::RequestFailed as i32));
    let edit = json!({ "range": create_range([1, 0], [2, 0]), "newText": "print(\"😀\".len() + units::KILO);\n" });
    assert_eq!(client.query("formatting", 0, 0), Ok(json!([edit])));
    assert_eq!(client.exit(), Some(1));
}

#[test]
fn survives_malformed_messages_and_limits() {
    let mut client = Client::start();
    assert_eq!(client.query("hover", 0, 0), Err(ErrorCode::ServerNotInitialized as i32));
    client.request("initialize", json!({})).unwrap();
    client.send("{ not JSON");
    client.send("[]");
    client.notify("textDocument/didOpen", json!(7));
    assert_eq!(
        client.request("textDocument/hover", json!({})),
        Err(ErrorCode::InvalidParams as i32)
    );
    assert_eq!(client.request("unknown", json!({})), Err(ErrorCode::MethodNotFound as i32));
    assert_eq!(client.query("hover", 0, 0), Ok(Value::Null));

    let nest = |depth| format!("{}{}", "if missing { ".repeat(depth), "}".repeat(depth));
    for script in [nest(254), nest(10_000), "fn f<T>(a: T) { f([a]) } f(1);".into()] {
        client.open("main.cy", &script);
        assert_ne!(client.wait_for_diagnostics("main.cy"), json!([]));
        assert!(client.query("completion", u32::MAX, u32::MAX).is_ok());
    }
    client.request("shutdown", Value::Null).unwrap();
    assert_eq!(client.query("hover", 0, 0), Err(ErrorCode::InvalidRequest as i32));
    assert_eq!(client.exit(), Some(0));
}

#[test]
fn a_frame_over_the_limit_ends_the_server_with_an_error() {
    let headers = [format!("Content-Length: {}", usize::MAX / 2), "Name: value".repeat(100)];
    for header in headers {
        let mut client = Client::initialise();
        write!(client.server.stdin.as_ref().unwrap(), "{header}\r\n\r\n").unwrap();
        assert_eq!(client.server.wait().unwrap().code(), Some(2));
    }
}
