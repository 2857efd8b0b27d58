//! A session, from the `initialized` event to `disconnect`.

use std::io;

use crowny_compiler::debug_info::DebugInfo;
use hakmem_core::vm::debugger::protocol;
use serde::Deserialize;
use serde_json::{Value, json};

use super::breakpoints::Breakpoints;
use super::client::{Client, Request, Result};
use super::control::{Change, Controller, Goal};
use super::inbox::Input;
use super::inspection::{Bias, Inspection};
use super::memory::describe_trap;

/// A script has one thread.
pub const THREAD_ID: u32 = 1;
pub const TRAP_FILTER: &str = "trap";

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The editor is still sending breakpoints, so a stopped script must stay stopped.
    Configuring,
    Debugging,
    Terminated,
}

pub struct Session<'a> {
    client: &'a mut Client,
    controller: Controller<'a>,
    info: DebugInfo<'a>,
    bias: Bias,
    stops_on_entry: bool,
    phase: Phase,
    breakpoints: Breakpoints,
    inspection: Option<Inspection<'a>>,
}

#[derive(Deserialize)]
struct ExceptionArguments {
    filters: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(
        client: &'a mut Client,
        controller: Controller<'a>,
        info: DebugInfo<'a>,
        bias: Bias,
        stops_on_entry: bool,
    ) -> Self {
        let (phase, breakpoints) = (Phase::Configuring, Breakpoints::new(info));
        Self {
            client,
            controller,
            info,
            bias,
            stops_on_entry,
            phase,
            breakpoints,
            inspection: None,
        }
    }

    /// Serves the editor until it disconnects, and then lets a device's script run on.
    pub fn run(mut self) -> io::Result<()> {
        let outcome = self.serve();
        self.controller.link.detach();
        outcome?.map_or(Ok(()), |disconnect| self.client.respond(&disconnect, Ok(Value::Null)))
    }

    /// Returns the `disconnect` request, unless the editor has closed its stream.
    fn serve(&mut self) -> io::Result<Option<Request>> {
        self.client.send_event("initialized", Value::Null)?;
        loop {
            match self.controller.link.take_input() {
                Some(Input::Request(it)) if it.command == "disconnect" => return Ok(Some(it)),
                Some(Input::Request(request)) => {
                    let outcome = self.answer(&request);
                    self.client.respond(&request, outcome)?;
                }
                Some(Input::ClientClosed(outcome)) => return outcome.map(|()| None),
                Some(Input::Output { category, text }) => {
                    self.client.send_output(category, &text)?
                }
                Some(Input::Exiting) => self.controller.stops_on_trap = false,
                Some(Input::Exited(status)) => {
                    self.client.send_event("exited", json!({ "exitCode": status }))?;
                    self.terminate(None)?;
                }
                Some(Input::Disconnected(reason)) => self.terminate(Some(reason))?,
                Some(Input::Bytes(_)) => unreachable!("the link consumes bytes"),
                None if self.phase == Phase::Debugging
                    && let Some(status) = self.controller.link.take_status() =>
                {
                    match status.and_then(|status| self.follow_status(status)) {
                        Ok(Some((event, body))) => self.client.send_event(event, body)?,
                        Ok(None) => {}
                        Err(reason) => self.terminate(Some(reason))?,
                    }
                }
                None => self.controller.link.wait(),
            }
        }
    }

    fn terminate(&mut self, reason: Option<String>) -> io::Result<()> {
        (self.inspection, self.controller.stop) = (None, None);
        if std::mem::replace(&mut self.phase, Phase::Terminated) == Phase::Terminated {
            return Ok(());
        }
        if let Some(reason) = reason {
            self.client.send_output("important", &format!("{reason}\n"))?;
        }
        self.client.send_event("terminated", Value::Null)
    }

    /// Returns the event that `status` calls for, if any.
    fn follow_status(&mut self, status: protocol::Status) -> Result<Option<(&'static str, Value)>> {
        Ok(match self.controller.handle_status(status)? {
            Some(Change::Stopped { stop, reason }) => {
                self.inspection = Some(Inspection::new(self.info, stop));
                let mut body =
                    json!({ "reason": reason, "threadId": THREAD_ID, "allThreadsStopped": true });
                if let Some(kind) = stop.trap {
                    body["text"] = describe_trap(&mut self.controller.link, kind)?.into();
                }
                Some(("stopped", body))
            }
            Some(Change::Continued) => {
                self.inspection = None;
                Some(("continued", json!({ "threadId": THREAD_ID })))
            }
            None => None,
        })
    }

    fn answer(&mut self, request: &Request) -> Result<Value> {
        const NOT_STOPPED: &str = "the script is not stopped";
        let controller = &mut self.controller;
        match &*request.command {
            "setBreakpoints" => {
                let (arguments, capacity) =
                    (request.parse_arguments()?, controller.breakpoint_capacity);
                let described = self.breakpoints.replace(arguments, capacity, self.bias.line);
                controller.set_breakpoints(self.breakpoints.list_positions())?;
                return Ok(json!({ "breakpoints": described }));
            }
            "setExceptionBreakpoints" => {
                let ExceptionArguments { filters } = request.parse_arguments()?;
                controller.stops_on_trap = filters.iter().any(|filter| filter == TRAP_FILTER);
            }
            "configurationDone" if self.phase == Phase::Configuring => {
                self.phase = Phase::Debugging;
                if self.stops_on_entry {
                    controller.pause(Goal::Entry)?;
                }
            }
            "configurationDone" => {}
            "threads" => return Ok(json!({ "threads": [{ "id": THREAD_ID, "name": "script" }] })),
            "pause" => controller.pause(Goal::Pause)?,
            command @ ("continue" | "next" | "stepIn" | "stepOut") => {
                let stop = controller.stop.ok_or(NOT_STOPPED)?;
                let step = |depth_limit| Goal::Step { start_depth: stop.depth, depth_limit };
                let (goal, body) = match command {
                    "next" => (step(stop.depth.saturating_add(1)), Value::Null),
                    "stepIn" => (step(u32::MAX), Value::Null),
                    "stepOut" => (step(stop.depth), Value::Null),
                    _ => (Goal::End, json!({ "allThreadsContinued": true })),
                };
                controller.resume(stop, goal)?;
                self.inspection = None;
                return Ok(body);
            }
            "stackTrace" | "scopes" | "variables" | "evaluate" => {
                let inspection = self.inspection.as_mut().ok_or(NOT_STOPPED)?;
                return inspection.answer(&mut controller.link, request, self.bias);
            }
            command => return Err(format!("`{command}` is not supported")),
        }
        Ok(Value::Null)
    }
}
