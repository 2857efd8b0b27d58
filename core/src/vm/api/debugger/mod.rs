//! The agent through which `crowny dap` debugs a script, on a device or in any other host.
//!
//! A debug build of a script calls the agent before each statement, so the image is never patched.
//! Whoever can write to the [`Transport`] can stop the script, and read all of its state.

mod agent;
#[doc(hidden)]
pub mod protocol;

pub use agent::{Agent, Transport};

use super::builder::Builder;
use super::vm::Vm;
use crate::bytecode::{OUTPUT_IMPORT, STOP_POINT_IMPORT, Type};
use crate::vm::machine::{Debugger, Event, Exit, Host, Machine};
use crate::vm::object::Array;
use crate::vm::stack::Field;
use core::alloc::GlobalAlloc;
use core::ptr::NonNull;

/// The host function for [`STOP_POINT_IMPORT`].
struct StopPointHook;

/// The host function for [`OUTPUT_IMPORT`].
struct OutputHook;

impl Host for StopPointHook {
    unsafe fn call(&mut self, machine: &mut Machine<'_>) -> Result<(), Exit> {
        machine.notify_debugger(Event::StopPoint);
        Ok(())
    }
}

impl Host for OutputHook {
    unsafe fn call(&mut self, machine: &mut Machine<'_>) -> Result<(), Exit> {
        let line = Array::<u8>::bytes(machine.stack.cursor().object(Field::B))?;
        // SAFETY: a debugger neither changes nor frees objects.
        machine.notify_debugger(Event::Output(unsafe { line.as_slice() }));
        Ok(())
    }
}

impl<'a, A: GlobalAlloc, T> Builder<'a, A, T> {
    /// Lets `crowny dap` debug the script through `agent`. A debug build does not load without this.
    ///
    /// The VM then interprets, even if it has a JIT or native code. A call blocks for as long as the
    /// script is stopped.
    ///
    /// ```
    /// use hakmem_core::vm::debugger::{Agent, Transport};
    /// use hakmem_core::vm::{Image, Vm};
    ///
    /// struct Uart;
    ///
    /// impl Transport for Uart {
    ///     fn read_byte(&mut self) -> Option<u8> { None }
    ///     fn write(&mut self, _bytes: &[u8]) {}
    /// }
    ///
    /// let bytes = crowny_compiler::Compiler::new().debug(true).compile("let answer = 6 * 7;")?;
    /// let mut agent = Agent::new(Uart);
    /// let builder = Vm::builder(Image::new(&bytes)?, &std::alloc::System);
    /// let mut vm = builder.debugger(&mut agent).load()?;
    /// vm.run()?;
    /// assert_eq!(vm.global("answer"), Ok(42));
    /// vm.poll_debugger();
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn debugger<const BREAKPOINTS: usize>(
        mut self,
        agent: &'a mut Agent<impl Transport + 'a, BREAKPOINTS>,
    ) -> Self {
        self.instance.machine.debugger = Some(NonNull::<dyn Debugger + 'a>::from_mut(agent));
        self.bind_hook::<StopPointHook>(STOP_POINT_IMPORT, &[Type::Unit as u8]);
        self.bind_hook::<OutputHook>(OUTPUT_IMPORT, &[Type::Str as u8, Type::Unit as u8]);
        self
    }

    #[inline]
    fn bind_hook<H: Host + 'a>(&mut self, name: &str, signature: &'static [u8]) {
        const { assert!(size_of::<H>() == 0) };
        if let Some((index, block, _)) = self.allocate_binding(name, signature, 0) {
            // SAFETY: import `index` is unbound and has the hook's signature, and a hook has no data.
            unsafe { self.instance.machine.hosts.replace(index, Some(block.cast::<H>())) };
        }
    }
}

impl<A, T> Vm<'_, A, T> {
    /// Lets the [debugger](Builder::debugger) attach and set breakpoints while the script is not
    /// running. Call it from the main loop. It does not wait for input.
    pub fn poll_debugger(&mut self) {
        self.instance.machine.notify_debugger(Event::Poll);
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/guides/debugging.md")]
struct Manual;
