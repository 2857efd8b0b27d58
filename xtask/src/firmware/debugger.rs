//! `debugger`: debugs `examples/firmware/debugger` over its UART, and weighs the agent.

#[path = "../../../cli/tests/dap/client.rs"]
mod client;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use xshell::{Shell, cmd};

use super::flash;
use super::qemu::Image;
use client::Client;

pub const IMAGE: Image = Image { target: flash::TARGET, program: "debugger", profile: "small" };

const MAX_AGENT_FLASH: u64 = 3 << 10;

/// Ends QEMU when it is dropped.
struct Emulator(Child);

impl Drop for Emulator {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(sh: &Shell) -> Result<()> {
    IMAGE.find_emulator(sh)?;
    crate::cross::prepare(sh, &[IMAGE.target])?;
    // Built first, because the stopped firmware keeps QEMU busy.
    cmd!(sh, "cargo build --quiet --package crowny").quiet().run()?;
    let mut adapter = Command::from(cmd!(sh, "cargo run --quiet --package crowny -- dap"));
    let _in_firmware = sh.push_dir("examples/firmware");
    let with_agent = flash::weigh(sh, &["vm"], "debugger")?[0];
    let size = with_agent.bytes - flash::weigh(sh, &["vm"], "vm")?[0].bytes;
    ensure!(size <= MAX_AGENT_FLASH, "the debugger's agent has grown to {size} bytes of flash");
    ensure!(!with_agent.can_panic && !with_agent.formats, "the agent links a panic or `core::fmt`");

    IMAGE.build(sh, "")?;
    let mut qemu = Command::from(IMAGE.make_cargo_command(sh, "run", ""));
    qemu.args(["--", "-serial", "pty"]).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut emulator = Emulator(qemu.spawn()?);
    let mut banner = String::new();
    BufReader::new(emulator.0.stdout.as_mut().context("QEMU has no output")?)
        .read_line(&mut banner)?;
    let port = banner.split(' ').find(|word| word.starts_with("/dev/"));
    let port = port.with_context(|| format!("QEMU names no serial port in {banner:?}"))?;
    debug_script(sh, &mut adapter, port);
    println!("{:28} passed: debugger; the agent takes {size} bytes of flash", IMAGE.target);
    Ok(())
}

/// Panics if the adapter gives another answer than the expected one.
fn debug_script(sh: &Shell, adapter: &mut Command, port: &str) {
    let [program, module] =
        ["thermostat.cy", "filter.cy"].map(|name| sh.current_dir().join("debugger").join(name));
    let mut client = Client::spawn(adapter, json!({ "adapterID": "crowny" }));
    client.request("attach", json!({ "program": program, "serialPort": port }));
    client.expect_event("initialized");
    assert_eq!(client.set_breakpoints(&module, &[8]), [Some(8)]);

    let frames = client.run_until("configurationDone", "breakpoint");
    assert_eq!(frames, ["filter::smooth filter.cy:8", "on_packet thermostat.cy:11"]);
    assert_eq!(client.list_scope(0, "Locals"), ["sample = 190"]);
    assert_eq!(client.list_scope(1, "Locals"), ["packet = [190, 0]"]);
    client.set_breakpoints(&module, &[]);

    assert_eq!(client.run_until("stepOut", "step"), ["on_packet thermostat.cy:11"]);
    assert_eq!(client.run_until("next", "step"), ["on_packet thermostat.cy:12"]);
    assert_eq!(client.run_until("stepIn", "step"), ["on_packet thermostat.cy:13"]);
    assert_eq!(client.list_scope(0, "Locals"), ["packet = [190, 0]", "temperature = 185"]);
    let expected = [
        "filter::history = History { samples: [190, 180], next: 1 }",
        "mode = Heating { duty: 75 }",
        "counts = {\"samples\": 1}",
    ];
    assert_eq!(client.list_scope(0, "Globals"), expected);

    assert_eq!(client.run_until("continue", "exception"), ["on_packet thermostat.cy:11"]);
    assert_eq!(client.list_scope(0, "Locals"), ["packet = [7]"]);
    assert_eq!(client.output, "temperature 185\ntemperature 210\n");

    client.request("setExceptionBreakpoints", json!({ "filters": [] }));
    client.request("continue", json!({ "threadId": 1 }));
    client.run_until("pause", "pause");
    client.disconnect();
}
