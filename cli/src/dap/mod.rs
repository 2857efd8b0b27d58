//! `crowny dap`: a server of the Debug Adapter Protocol, on standard input and output.
//!
//! A launched script runs on a thread, with the same agent as a device has. So only the byte stream
//! differs between the two. Names and types stay here: the adapter compiles the sources itself.

mod breakpoints;
mod client;
mod control;
mod device;
mod host;
mod inbox;
mod inspection;
mod link;
mod memory;
mod session;
mod values;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crowny_compiler::Compilation;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::program::{CompileOptions, Program};
use client::{Client, Request, Result};
use control::Controller;
use inbox::{Inbox, Input};
use inspection::Bias;
use link::Link;
use session::{Session, TRAP_FILTER};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InitializeArguments {
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
}

/// What `launch` and `attach` share.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StartArguments {
    program: PathBuf,
    externs: Option<PathBuf>,
    #[serde(default)]
    stop_on_entry: bool,
}

pub fn run() -> Result<(), Failure> {
    serve().map_err(|error| Failure::Refused(format!("the debug session has failed: {error}")))
}

/// Answers requests until one has started a session, and then runs that.
fn serve() -> io::Result<()> {
    let (mut client, mut inbox, mut bias) = (Client::default(), Inbox::open(), Bias::default());
    // After a failed start, its stream may still be delivering bytes.
    let mut has_started = false;
    loop {
        let input = inbox.pending.pop_front().or_else(|| inbox.receiver.recv().ok());
        let request = match input {
            Some(Input::Request(request)) => request,
            Some(Input::ClientClosed(outcome)) => return outcome,
            _ => continue,
        };
        let outcome = match &*request.command {
            "initialize" => initialize(&request, &mut bias),
            "launch" | "attach" if std::mem::replace(&mut has_started, true) => {
                Err("a session takes only one `launch` or `attach`".into())
            }
            "launch" | "attach" => match run_session(&mut client, &mut inbox, &request, bias) {
                Ok(ended) => return ended,
                Err(message) => Err(message),
            },
            "disconnect" => return client.respond(&request, Ok(Value::Null)),
            command => Err(format!("`{command}` must follow `launch` or `attach`")),
        };
        client.respond(&request, outcome)?;
    }
}

fn initialize(request: &Request, bias: &mut Bias) -> Result<Value> {
    let arguments: InitializeArguments = request.parse_arguments()?;
    let [line, column] = [arguments.lines_start_at1, arguments.columns_start_at1]
        .map(|starts_at_1| (starts_at_1 == Some(false)).into());
    *bias = Bias { line, column };
    Ok(json!({
        "supportsConfigurationDoneRequest": true,
        "supportsDelayedStackTraceLoading": true,
        "supportsEvaluateForHovers": true,
        "exceptionBreakpointFilters": [{ "filter": TRAP_FILTER, "label": "Traps", "default": true }],
    }))
}

/// Fails if the session cannot start. Otherwise it answers `request`, and returns how it ended.
fn run_session(
    client: &mut Client,
    inbox: &mut Inbox,
    request: &Request,
    bias: Bias,
) -> Result<io::Result<()>> {
    let arguments: StartArguments = request.parse_arguments()?;
    let compilation = Arc::new(compile(&arguments)?);
    let info = compilation.debug_info().expect("it is a debug build");
    let sender = inbox.sender.clone();
    let writer = match &*request.command {
        "launch" => host::launch(request.parse_arguments()?, Arc::clone(&compilation), sender),
        _ => device::connect(request.parse_arguments()?, sender),
    };
    let controller = Controller::attach(Link::new(inbox, writer?), info)?;
    Ok(client
        .respond(request, Ok(Value::Null))
        .and_then(|()| Session::new(client, controller, info, bias, arguments.stop_on_entry).run()))
}

fn compile(arguments: &StartArguments) -> Result<Compilation> {
    // Breakpoints and frames name files by absolute paths.
    let path = std::path::absolute(&arguments.program)
        .map_err(|error| format!("invalid `program`: {error}"))?;
    let mut options = CompileOptions::default();
    (options.externs, options.debug) = (arguments.externs.clone(), true);
    match Program::load(&path, &options) {
        Ok(program) => program.compilation().cloned().ok_or("`program` must be a script".into()),
        Err(Failure::Compile(error)) => Err(error.to_string()),
        Err(Failure::Refused(message)) => Err(message),
        Err(_) => unreachable!("loading a program runs nothing"),
    }
}
