//! Watching and topping up a loaded script's fuel and memory.

use super::vm::Vm;
use crate::vm::example::example;
use crate::vm::machine::Machine;

impl<A, T> Vm<'_, A, T> {
    /// The fuel that is left. It is negative by the amount that the last step overran.
    ///
    /// A unit is about one instruction. Set it before running a script that you do not trust.
    ///
    #[doc = example!("fn work() {}")]
    /// vm.set_fuel(100);
    /// vm.call::<()>("work", ())?;
    /// assert!((90..100).contains(&vm.fuel()));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn fuel(&self) -> i64 {
        self.instance.machine.fuel.total().div_euclid(self.instance.get_fuel_ratio().into())
    }

    /// Sets the fuel, forgiving any overrun.
    ///
    #[doc = example!("fn spin() { loop {} }")]
    /// vm.set_fuel(1_000);
    /// assert_eq!(vm.call::<()>("spin", ()), Err(Error::OutOfFuel));
    /// ```
    pub fn set_fuel(&mut self, fuel: u64) {
        self.instance.machine.fuel.set_total(self.instance.scale_fuel(fuel));
    }

    /// Adds fuel, which first pays for any overrun.
    ///
    #[doc = example!("fn spin() { loop {} }")]
    /// vm.set_fuel(0);
    /// assert_eq!(vm.call::<()>("spin", ()), Err(Error::OutOfFuel));
    /// vm.add_fuel(100);
    /// assert!(vm.fuel() < 100);
    /// ```
    pub fn add_fuel(&mut self, fuel: u64) {
        let fuel = fuel.saturating_mul(self.instance.get_fuel_ratio().into());
        let total = self.instance.machine.fuel.total().saturating_add_unsigned(fuel);
        self.instance.machine.fuel.set_total(total);
    }

    /// The bytes that the VM holds, garbage included.
    ///
    #[doc = example!("let buffer = bytes(1000);")]
    /// assert!((1000..1200).contains(&vm.memory_used()));
    /// ```
    pub fn memory_used(&self) -> usize {
        self.instance.machine.heap.used()
    }

    /// Frees the objects that the script can no longer reach. This costs the script no fuel.
    ///
    #[doc = example!("let mut buffer = bytes(1000); buffer = bytes(0);")]
    /// vm.collect();
    /// assert!(vm.memory_used() < 200);
    /// ```
    pub fn collect(&mut self) {
        self.instance.run_unmetered(Machine::collect);
    }
}
