//! `tour.cy`, a script that reaches every part of the runtime.

use core::alloc::GlobalAlloc;

use hakmem_core::vm::{Error, Image, Vm};

/// The compiled script.
pub static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tour.cyb"));

/// Runs the script in slices of fuel, and gives its lines to `print`.
#[inline(never)]
pub fn run(heap: &impl GlobalAlloc, print: fn(&str)) -> Result<(), Error> {
    let image = Image::new(IMAGE).expect("the image is intact");
    visit(&mut Vm::builder(image, heap).bind("print", print).load()?)
}

/// Runs the script in a VM that has loaded [`IMAGE`].
pub fn visit(vm: &mut Vm<'_, impl GlobalAlloc>) -> Result<(), Error> {
    vm.run()?;
    vm.start("whole_numbers", ())?;
    vm.set_fuel(0);
    while vm.is_suspended() {
        vm.add_fuel(500);
        match vm.run() {
            Ok(()) | Err(Error::OutOfFuel) => {}
            Err(error) => return Err(error),
        }
    }
    vm.set_fuel(10_000);
    vm.call("floats", ("12.345e1",))
}
