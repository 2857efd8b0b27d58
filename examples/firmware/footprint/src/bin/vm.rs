//! The verifier, the interpreter, the runtime and the collector of the enabled features.
//! The image is unknown, so
//! nothing that a script could use is left out; so is the allocator, which is not counted.

#![no_std]
#![no_main]

use core::hint::black_box;

use footprint::{Elsewhere, unknown};
use hakmem_core::vm::{Image, Vm};

fn show<E>(error: &E) {
    black_box(error);
}

#[cfg(feature = "debugger")]
struct Uart;

#[cfg(feature = "debugger")]
impl hakmem_core::vm::debugger::Transport for Uart {
    fn read_byte(&mut self) -> Option<u8> {
        unknown()
    }

    fn write(&mut self, bytes: &[u8]) {
        black_box(bytes);
    }
}

fn run() -> Option<i64> {
    let image = Image::new(unknown()).inspect_err(show).ok()?;
    #[cfg(feature = "debugger")]
    let mut agent = hakmem_core::vm::debugger::Agent::new(Uart);
    let builder = Vm::builder(image, &Elsewhere).memory(unknown());
    // SAFETY: this program is never run.
    #[cfg(feature = "aot")]
    let builder = unsafe { builder.trust_native_code() };
    #[cfg(feature = "debugger")]
    let builder = builder.debugger(&mut agent);
    #[cfg(feature = "vm")]
    let output = unknown::<fn(&str)>();
    #[cfg(not(feature = "vm"))]
    let output = unknown::<fn(&[u8])>();
    let mut vm = builder.bind("print", output).load().inspect_err(show).ok()?;
    #[cfg(feature = "debugger")]
    vm.poll_debugger();
    vm.set_fuel(unknown());
    vm.run().inspect_err(show).ok()?;
    vm.call(unknown::<&str>(), (unknown::<i64>(),)).inspect_err(show).ok()
}

footprint::program!({
    black_box(run());
});
