//! A packet filter that is a WebAssembly guest: `filter.rs` or `filter.c`, which `build.rs` compiles.

#![no_std]

#[path = "../../kernel/src/traffic.rs"]
mod traffic;

use core::alloc::GlobalAlloc;
use core::fmt;

use hakmem_core::vm::{Builder, Error, Function, GuestMemory, Image, Vm};

/// Each guest's language and image. An image is verified and run in flash.
pub static GUESTS: [(&str, &[u8]); 2] = [
    ("Rust", include_bytes!(concat!(env!("OUT_DIR"), "/rust.cyb"))),
    ("C", include_bytes!(concat!(env!("OUT_DIR"), "/c.cyb"))),
];

/// The guest's 2 KiB of linear memory, its call stack, and the VM's tables.
const MEMORY_BUDGET: usize = 2560;
const FUEL_PER_CALL: u64 = 2_000;

/// Writes a line to the log.
pub type Log = fn(fmt::Arguments<'_>);

/// An instance of a guest.
pub struct Filter<'a, A> {
    /// Its state counts the lines that the guest has logged.
    pub vm: Vm<'a, A, u32>,
    accept: Function,
    buffer_address: u32,
    initial_stack_pointer: i32,
    trap_count: u32,
}

impl<'a, A: GlobalAlloc> Filter<'a, A> {
    /// Binds the guest's imports, and instantiates it.
    pub fn load(builder: Builder<'a, A>, log: Log) -> Result<Self, Error> {
        let log_once = move |line_count: &mut u32, memory: GuestMemory, address: i32, size: i32| {
            let text = memory.get(address as u32, size as u32).ok_or("invalid pointer")?;
            if *line_count == 0 {
                log(format_args!("{}", text.escape_ascii()));
            }
            *line_count += 1;
            Ok::<(), &str>(())
        };
        let mut vm = builder
            .memory(MEMORY_BUDGET)
            .fuel_per_call(FUEL_PER_CALL)
            .state(0)
            .bind("is_listening", |port: i32| i32::from(matches!(port, 22 | 53 | 443)))
            .bind("log", log_once)
            .load()?;
        vm.run()?;
        Ok(Self {
            accept: vm.function("accept")?,
            buffer_address: vm.call::<i32>("get_packet_buffer", ())? as u32,
            initial_stack_pointer: vm.global("__stack_pointer")?,
            trap_count: 0,
            vm,
        })
    }

    /// The guest's verdict on the first 64 bytes of `packet`. A trap drops the packet.
    pub fn filter_packet(&mut self, packet: &[u8]) -> Result<bool, Error> {
        let (size, mut memory) = (packet.len().min(64), self.vm.guest_memory());
        let Some(buffer) = memory.get_mut(self.buffer_address, size as u32) else {
            return Ok(false);
        };
        buffer.copy_from_slice(&packet[..size]);
        match self.vm.call::<i32>(self.accept, (size as i32,)) {
            Err(Error::Trap(_)) => {
                self.trap_count += 1;
                // A trap skips the guest's epilogues, which would leak its own stack.
                self.vm.set_global("__stack_pointer", self.initial_stack_pointer).map(|()| false)
            }
            verdict => verdict.map(|verdict| verdict != 0),
        }
    }

    /// Filters a made-up capture, and logs the counts.
    pub fn filter_capture(&mut self, language: &str, log: Log) -> Result<(), Error> {
        const PACKET_COUNT: u32 = 5_000;
        let (mut buffer, mut accepted_count) = ([0; traffic::LONGEST], 0);
        for id in 0..PACKET_COUNT {
            accepted_count += u32::from(self.filter_packet(traffic::packet(id, &mut buffer))?);
        }
        let (trap_count, flood_count) = (self.trap_count, self.vm.state());
        log(format_args!(
            "the {language} guest accepted {accepted_count} of {PACKET_COUNT}; {trap_count} dropped by \
             a trap; {flood_count} floods"
        ));
        Ok(())
    }
}

/// Runs each guest in the interpreter.
pub fn run(heap: &impl GlobalAlloc, log: Log) -> Result<(), Error> {
    GUESTS.iter().try_for_each(|&(language, image)| {
        Filter::load(Vm::builder(Image::new(image)?, heap), log)?.filter_capture(language, log)
    })
}
