//! Crowny's interpreter or its native code, with a fuel limit on each call.

use hakmem_core::vm::{Function, Image, Vm};

use crate::Program;
use crate::heap::CountingHeap;

const FUEL_PER_CALL: u64 = 1_000_000_000;

/// What `run` returns.
type Checksum = cfg_select! { feature = "guest" => i32, _ => i64 };

pub struct Engine<'a> {
    vm: Vm<'a, CountingHeap>,
    run: Function,
}

impl<'a> Engine<'a> {
    pub fn load(program: &Program, heap: &'a CountingHeap) -> Self {
        let image = Image::new(program.image).unwrap_or_else(|_| fail("verification"));
        let builder = Vm::builder(image, heap).fuel_per_call(FUEL_PER_CALL);
        // SAFETY: this build compiled the image, and the board can execute the memory that holds it.
        #[cfg(any(feature = "aot", feature = "guest-aot"))]
        let builder = unsafe { builder.trust_native_code() };
        let mut vm = builder.load().unwrap_or_else(|_| fail("loading"));
        #[cfg(feature = "guest-aot")]
        vm.check_native_code().unwrap_or_else(|_| fail("the check of the native code"));
        vm.run().unwrap_or_else(|_| fail("the top level"));
        let run = vm.function("run").unwrap_or_else(|_| fail("the lookup of `run`"));
        Self { vm, run }
    }

    /// Does nothing: `call_with_bytes` lends the input.
    pub fn copy_input(&mut self, _: &[u8]) {}

    #[inline(never)]
    pub fn call_with_integer(&mut self, value: i32) -> i32 {
        self.vm.call::<Checksum>(self.run, (value,)).unwrap_or_else(|_| fail("`run`")) as _
    }

    #[inline(never)]
    pub fn call_with_bytes(&mut self, input: &[u8]) -> i32 {
        self.vm.call::<i64>(self.run, (input,)).unwrap_or_else(|_| fail("`run`")) as i32
    }
}

/// Takes no error value, because the code that formats one would count as the VM's flash.
#[cold]
fn fail(step: &str) -> ! {
    panic!("{step} failed in the kernel after the last result line")
}
