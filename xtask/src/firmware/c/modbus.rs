//! A Modbus master that replaces the script of `examples/c-firmware/modbus` while its oven runs.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::firmware::qemu::BOOT_TIMEOUT;

const SLAVE_ADDRESS: u8 = 1;
const READ_REGISTERS: u8 = 3;
const WRITE_REGISTER: u8 = 6;
const UPLOAD_SCRIPT: u8 = 65;
const INSTALL_SCRIPT: u8 = 66;
const ILLEGAL_ADDRESS: u8 = 2;

const SETPOINT: u8 = 0;
const TEMPERATURE: u8 = 1;
const DUTY: u8 = 2;
const LARGEST_ERROR: u8 = 3;

const CROWNY_OK: u8 = 0;
const CROWNY_ERROR_TYPE_MISMATCH: u8 = 6;
const CROWNY_ERROR_INVALID_IMAGE: u8 = 13;

/// Returns a summary of what it checked.
pub fn replace_script(sh: &Shell, firmware: &Path) -> Result<String> {
    let source = sh.read_file("examples/c-firmware/modbus/oven-2.cy")?;
    let update = compile_script(sh, &source)?;
    let mut master = Master::connect(firmware)?;

    // At 120 degrees the heater is half on, all of which is the integrator's share.
    let [high, low] = 1200_u16.to_be_bytes();
    master.send_request(&[WRITE_REGISTER, 0, SETPOINT, high, low])?;
    master.wait_until_settled()?;
    let response = master.send_request(&[READ_REGISTERS, 0, LARGEST_ERROR, 0, 1])?;
    ensure!(
        response == [READ_REGISTERS | 0x80, ILLEGAL_ADDRESS],
        "the first script has the new register"
    );

    let mut damaged = update.clone();
    damaged[40] ^= 1;
    master.install_script(&damaged, CROWNY_ERROR_INVALID_IMAGE)?;
    let incompatible = source.replace("fn update()", "fn update(now: int)");
    master.install_script(&compile_script(sh, &incompatible)?, CROWNY_ERROR_TYPE_MISMATCH)?;

    // Many replacements would exhaust the heap if one leaked.
    for _ in 0..8 {
        master.install_script(&update, CROWNY_OK)?;
    }
    master.wait_until_settled()?;
    let largest_error = master.read_register(LARGEST_ERROR)?;
    ensure!(largest_error <= 2, "the update caused an error of {largest_error} tenths of a degree");

    // A script that exhausts its fuel can still be replaced.
    let runaway = source.replace("fn update() {", "fn update() { while setpoint > 0.0 {}");
    master.install_script(&compile_script(sh, &runaway)?, CROWNY_OK)?;
    master.install_script(&update, CROWNY_OK)?;
    master.wait_until_settled()?;
    Ok(format!("script replaced with {:.1} degrees of error", f32::from(largest_error) / 10.0))
}

fn compile_script(sh: &Shell, source: &str) -> Result<Vec<u8>> {
    let scratch = sh.create_temp_dir()?;
    let [script, image] = ["update.cy", "update.cyb"].map(|name| scratch.path().join(name));
    sh.write_file(&script, source)?;
    cmd!(sh, "cargo run --quiet --package crowny -- build --strip {script} -o {image}")
        .quiet()
        .run()?;
    Ok(sh.read_binary_file(image)?)
}

/// QEMU, with the UART on its standard input and output.
struct Master {
    qemu: Child,
    responses: Receiver<String>,
}

impl Drop for Master {
    fn drop(&mut self) {
        _ = self.qemu.kill().and_then(|()| self.qemu.wait());
    }
}

fn compute_checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_sub(byte))
}

impl Master {
    fn connect(firmware: &Path) -> Result<Self> {
        let mut command = super::make_qemu_command(firmware);
        let mut qemu = command
            .args(["-serial", "stdio"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(qemu.stdout.take().context("QEMU has no output")?);
        let (sender, responses) = channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { qemu, responses })
    }

    /// Sends a function code and its data, and returns those of the response.
    fn send_request(&mut self, pdu: &[u8]) -> Result<Vec<u8>> {
        let mut frame = [&[SLAVE_ADDRESS], pdu].concat();
        frame.push(compute_checksum(&frame));
        let digits = String::from_iter(frame.iter().map(|byte| format!("{byte:02X}")));
        write!(self.qemu.stdin.as_ref().context("QEMU has no input")?, ":{digits}\r\n")?;

        let line =
            self.responses.recv_timeout(BOOT_TIMEOUT).context("the slave did not respond")?;
        let parse_byte = |index| u8::from_str_radix(line.get(index..index + 2)?, 16).ok();
        match (1..line.len()).step_by(2).map(parse_byte).collect::<Option<Vec<_>>>().as_deref() {
            Some(frame @ [SLAVE_ADDRESS, pdu @ .., _]) if compute_checksum(frame) == 0 => {
                Ok(pdu.into())
            }
            _ => anyhow::bail!("the response {line:?} is not a valid frame"),
        }
    }

    fn read_register(&mut self, address: u8) -> Result<u16> {
        match self.send_request(&[READ_REGISTERS, 0, address, 0, 1])?[..] {
            [READ_REGISTERS, 2, high, low] => Ok(u16::from_be_bytes([high, low])),
            ref response => anyhow::bail!("reading register {address} gave {response:?}"),
        }
    }

    fn wait_until_settled(&mut self) -> Result<()> {
        let start = Instant::now();
        loop {
            let state = (self.read_register(TEMPERATURE)?, self.read_register(DUTY)?);
            if state == (1200, 500) {
                return Ok(());
            }
            ensure!(
                start.elapsed() < BOOT_TIMEOUT,
                "the temperature and the duty are still {state:?}"
            );
        }
    }

    fn install_script(&mut self, image: &[u8], expected_status: u8) -> Result<()> {
        for (offset, part) in (0_u16..).step_by(250).zip(image.chunks(250)) {
            let request = [&[UPLOAD_SCRIPT], &offset.to_be_bytes()[..], part].concat();
            let response = self.send_request(&request)?;
            ensure!(response == request[..3], "uploading at {offset} gave {response:?}");
        }
        let response = self.send_request(&[INSTALL_SCRIPT])?;
        ensure!(
            response == [INSTALL_SCRIPT, expected_status],
            "expected status {expected_status} in {response:?}"
        );
        Ok(())
    }
}
