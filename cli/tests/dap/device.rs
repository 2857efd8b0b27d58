//! `attach`, to a thread that runs an agent behind a loopback socket.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crowny_compiler::Compiler;
use hakmem_core::vm::debugger::{Agent, Transport};
use hakmem_core::vm::{Context, HostType, Image, Vm};
use serde_json::json;

use crate::Project;
use crate::client::{Client, TIMEOUT};

const SCRIPT: &str = "let mut count = 0;
let mut previous = bytes(0);
fn on_packet(packet: bytes) {
    count += 1;
    print(packet[1]);
    previous = packet;
}";

#[derive(Context)]
#[repr(C)]
struct Header {
    gain: f32,
    offset: i16,
    length: u16,
}

#[derive(HostType)]
struct Port;

#[derive(Default)]
struct State {
    call_count: AtomicU32,
    is_idle: AtomicBool,
    resets: AtomicBool,
    is_dropped: AtomicBool,
}

struct Device {
    address: String,
    state: Arc<State>,
}

/// Accepts one connection after another.
struct Socket<'s> {
    listener: &'s TcpListener,
    stream: Option<TcpStream>,
    /// If it is not 0, each write follows noise, and every so many reads and writes are damaged.
    damage_period: u32,
    read_count: u32,
    write_count: u32,
}

impl Transport for Socket<'_> {
    fn read_byte(&mut self) -> Option<u8> {
        if let Ok((stream, _)) = self.listener.accept() {
            stream.set_nonblocking(true).and_then(|()| stream.set_nodelay(true)).unwrap();
            self.stream = Some(stream);
        }
        let mut byte = [0];
        self.stream.as_ref()?.read_exact(&mut byte).ok()?;
        self.read_count += 1;
        (!self.read_count.is_multiple_of(self.damage_period * 16)).then_some(byte[0])
    }

    fn write(&mut self, bytes: &[u8]) {
        self.write_count += 1;
        let noise: &[u8] = if self.damage_period == 0 { b"" } else { b"log\n\xF9\x01\x02" };
        let size = bytes.len() - usize::from(self.write_count.is_multiple_of(self.damage_period));
        let _ = self.stream.as_ref().map(|mut it| it.write_all(&[noise, &bytes[..size]].concat()));
    }

    fn wait(&mut self) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

impl Device {
    /// Calls `on_header` or else `on_packet` of a debug build of `script` again and again.
    fn boot(script: &str, damage_period: u32) -> Self {
        let image = Compiler::new().debug(true).compile(script).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let device =
            Self { address: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = Arc::clone(&device.state);
        std::thread::spawn(move || {
            let (listener, stream) = (&listener, None);
            let mut socket =
                Socket { listener, stream, damage_period, read_count: 0, write_count: 0 };
            while !state.is_dropped.load(Relaxed) {
                run_firmware(&image, &mut Agent::with_breakpoint_capacity(&mut socket), &state);
            }
        });
        device
    }

    fn attach(&self, project: &Project) -> Result<Client, String> {
        project.start("attach", json!({ "address": self.address }))
    }

    fn wait_until_running(&self) {
        let (expected, start) = (self.state.call_count.load(Relaxed) + 3, Instant::now());
        while self.state.call_count.load(Relaxed) < expected {
            assert!(start.elapsed() < TIMEOUT, "the script is still stopped");
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.state.is_dropped.store(true, Relaxed);
    }
}

fn run_firmware(image: &[u8], agent: &mut Agent<&mut Socket, 2>, state: &State) {
    let builder = Vm::builder(Image::new(image).unwrap(), &std::alloc::System).fuel_per_call(1000);
    let builder = builder.bind("print", |_: &str| ()).bind("open", || Port);
    let mut vm = builder.debugger(agent).load().unwrap();
    vm.run().unwrap();
    while !state.resets.swap(false, Relaxed) && !state.is_dropped.load(Relaxed) {
        if !state.is_idle.load(Relaxed) {
            match vm.function("on_header") {
                Ok(it) => vm.call::<()>(it, (&mut Header { gain: 0.5, offset: -2, length: 9 },)),
                Err(_) => vm.call("on_packet", (&[1_u8, 2, 3],)),
            }
            .unwrap();
            state.call_count.fetch_add(1, Relaxed);
        }
        vm.poll_debugger();
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn debugs_a_call_with_a_lent_buffer_over_a_clean_and_a_noisy_stream() {
    for damage_period in [0, 7] {
        let (project, device) = (Project::new(SCRIPT), Device::boot(SCRIPT, damage_period));
        device.wait_until_running();
        let mut client = device.attach(&project).unwrap();
        let lines = client.set_breakpoints(&project.get_path("main.cy"), &[4, 1, 2]);
        assert_eq!(lines, [Some(4), Some(1), None], "the agent holds two breakpoints");
        assert_eq!(client.run_until("configurationDone", "breakpoint"), ["on_packet main.cy:4"]);
        assert_eq!(client.list_scope(0, "Locals"), ["packet = [1, 2, 3]"]);
        let count = format!("count = {}", device.state.call_count.load(Relaxed));
        assert_eq!(client.list_scope(0, "Globals"), [&count, "previous = (returned to the host)"]);
        assert_eq!(client.run_until("next", "step"), ["on_packet main.cy:5"]);
        client.output.clear();
        assert_eq!(client.run_until("next", "step"), ["on_packet main.cy:6"]);
        assert!(damage_period != 0 || client.output == "2\n");
        client.disconnect();
        device.wait_until_running();
    }
}

#[test]
fn attaches_to_an_idle_device_and_survives_its_reset() {
    let (project, device) = (Project::new(SCRIPT), Device::boot(SCRIPT, 0));
    device.state.is_idle.store(true, Relaxed);
    let mut client = device.attach(&project).unwrap();
    client.set_breakpoints(&project.get_path("main.cy"), &[6]);
    client.request("configurationDone", json!({}));
    device.state.resets.store(true, Relaxed);
    device.state.is_idle.store(false, Relaxed);
    assert_eq!(client.expect_event("stopped")["reason"], "breakpoint");
    device.state.resets.store(true, Relaxed);
    assert_eq!(client.run_until("continue", "breakpoint"), ["on_packet main.cy:6"]);
    client.disconnect();
}

#[test]
fn takes_over_from_an_adapter_that_was_killed_at_a_breakpoint() {
    let (project, device) = (Project::new(SCRIPT), Device::boot(SCRIPT, 0));
    let mut client = device.attach(&project).unwrap();
    client.set_breakpoints(&project.get_path("main.cy"), &[5]);
    client.run_until("configurationDone", "breakpoint");
    drop(client);

    let mut client = device.attach(&project).unwrap();
    client.request("configurationDone", json!({}));
    device.wait_until_running();
    client.run_until("pause", "pause");
    client.disconnect();
}

#[test]
fn refuses_a_device_whose_image_is_from_other_sources() {
    let device = Device::boot(SCRIPT, 0);
    for script in [SCRIPT.replace("+= 1", "+= 2"), format!("\n{SCRIPT}")] {
        let error = device.attach(&Project::new(&script)).err().unwrap();
        assert!(error.starts_with("the device's image has checksum"), "{error}");
    }
    device.wait_until_running();
}

#[test]
fn accepts_the_image_that_the_command_builds_for_debugging() {
    let project = Project::new(SCRIPT);
    let [script, image] = ["main.cy", "main.cyb"].map(|name| project.get_path(name));
    let mut build = std::process::Command::new(env!("CARGO_BIN_EXE_crowny"));
    assert!(
        build.args(["build", "--debug", "-o"]).args([&image, &script]).status().unwrap().success()
    );
    assert_eq!(std::fs::read(image).unwrap(), Compiler::new().debug(true).compile(SCRIPT).unwrap());
}

#[test]
fn shows_the_fields_of_an_extern_struct_and_only_the_name_of_an_extern_type() {
    let script = "extern struct Header { gain: f32, offset: i16, length: u16 }
    extern type Port;
    extern fn open() -> Port;
    fn on_header(header: Header) {
        let ports = (open(), Some(open()));
        print(header.length);
    }";
    let (project, device) = (Project::new(script), Device::boot(script, 0));
    let mut client = device.attach(&project).unwrap();
    client.set_breakpoints(&project.get_path("main.cy"), &[6]);
    client.run_until("configurationDone", "breakpoint");
    let expected =
        ["header = Header { gain: 0.5, offset: -2, length: 9 }", "ports = (Port, Some(Port))"];
    assert_eq!(client.list_scope(0, "Locals"), expected);
    client.disconnect();
}
