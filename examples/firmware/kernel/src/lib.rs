//! A packet filter that a kernel need not trust: `filter.cy`, under budgets for fuel and memory.

#![no_std]

mod traffic;

use core::alloc::GlobalAlloc;
use core::fmt;

use hakmem_core::vm::{Builder, Error, Function, Image, Vm};

static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/filter.cyb"));

const MEMORY: usize = 64 << 10;
/// Enough for any honest packet, and for the table of sources to grow.
const FUEL_PER_PACKET: u64 = 2_000;
/// How long housekeeping may run before the kernel has its CPU back.
const FUEL_PER_SLICE: u64 = 100;

/// Writes a line to the kernel's log.
pub type Log = fn(fmt::Arguments<'_>);

/// The loaded script.
pub struct Filter<'a, A> {
    pub vm: Vm<'a, A>,
    accept: Function,
    /// Packets that were dropped because the script trapped or ran too long.
    pub faults: usize,
}

impl<'a, A: GlobalAlloc> Filter<'a, A> {
    /// Verifies the image. The kernel may add a JIT to the builder.
    pub fn builder(heap: &'a A) -> Builder<'a, A> {
        Vm::builder(Image::new(IMAGE).expect("the image is intact"), heap)
    }

    /// Binds what the script may call, and runs its top level.
    pub fn load(builder: Builder<'a, A>, log: Log) -> Result<Self, Error> {
        let mut vm = builder
            .memory(MEMORY)
            .bind("is_listening", |port: u16| matches!(port, 22 | 53 | 443))
            .bind("print", move |line: &str| log(format_args!("{line}")))
            .load()?;
        vm.set_fuel(FUEL_PER_PACKET);
        vm.run()?;
        Ok(Self { accept: vm.function("accept")?, vm, faults: 0 })
    }

    /// The script's verdict on a packet, which is lent and not copied. A fault drops the packet.
    pub fn accepts(&mut self, packet: &[u8]) -> bool {
        self.vm.set_fuel(FUEL_PER_PACKET);
        self.vm.call(self.accept, (packet,)).unwrap_or_else(|_| {
            self.vm.cancel();
            self.faults += 1;
            false
        })
    }

    /// Runs the script's housekeeping, and calls `between_slices` whenever it runs out of fuel.
    pub fn report(&mut self, mut between_slices: impl FnMut()) -> Result<(), Error> {
        self.vm.start("report", ())?;
        self.vm.set_fuel(FUEL_PER_SLICE);
        loop {
            match self.vm.resume() {
                Err(Error::OutOfFuel) => between_slices(),
                outcome => return outcome,
            }
            self.vm.add_fuel(FUEL_PER_SLICE);
        }
    }
}

/// Runs [`capture`] in the interpreter.
pub fn run(heap: &impl GlobalAlloc, log: Log) -> Result<(), Error> {
    capture(&mut Filter::load(Filter::builder(heap), log)?, log)
}

/// Filters a made-up capture, and logs what came of it.
pub fn capture(filter: &mut Filter<'_, impl GlobalAlloc>, log: Log) -> Result<(), Error> {
    const PACKETS: u32 = 5_000;
    let mut buffer = [0; traffic::LONGEST];
    let accepted = (0..PACKETS).filter(|&id| filter.accepts(traffic::packet(id, &mut buffer)));
    let accepted = accepted.count();
    log(format_args!("accepted {accepted} of {PACKETS}; {} dropped by a trap", filter.faults));

    let mut suspensions = 0;
    filter.report(|| suspensions += 1)?;
    assert!(suspensions > 0, "the report fits in one slice, so resuming goes untested");
    Ok(())
}
