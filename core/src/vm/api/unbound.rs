//! Loading a script whose host functions are not all available.

use super::builder::Builder;
use crate::vm::TrapKind;
use crate::vm::example::example;
use crate::vm::machine::{Exit, Host, Machine};
use alloc::format;
use alloc::string::String;
use core::ptr::NonNull;

/// A host function of any signature, which traps with `message`.
struct Unbound {
    message: String,
}

impl Host for Unbound {
    unsafe fn call(&mut self, machine: &mut Machine<'_>) -> Result<(), Exit> {
        machine.hosts.set_error(self.message.clone().into());
        Err(TrapKind::Host.into())
    }
}

impl<A, T> Builder<'_, A, T> {
    /// Binds each import that is still unbound to a function that traps, and names the import.
    ///
    #[doc = example!(builder: "extern fn beep(); fn alarm() { beep(); }")]
    /// let mut vm = builder.allow_unbound().load()?;
    /// vm.run()?;
    /// let error = vm.call::<()>("alarm", ()).unwrap_err();
    /// assert!(error.to_string().contains("`fn beep()` is not bound"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn allow_unbound(mut self) -> Self {
        let machine = &mut self.instance.machine;
        let imports = machine.module.image().imports();
        let messages = imports.map(|import| format!("`{import}` is not bound"));
        for (index, message) in alloc::vec::Vec::from_iter(messages).into_iter().enumerate() {
            // If memory is exhausted the import stays unbound, which `load` reports.
            if let Some(None) = machine.hosts.slots().get(index)
                && let Ok(block) = machine.allocate_zeroed(1, size_of::<Unbound>())
                && let Some(block) = NonNull::new(block.start::<Unbound>())
            {
                // SAFETY: `block` has the size and the alignment of `Unbound`, which reads no
                // argument, and so has the signature of import `index`.
                unsafe {
                    block.write(Unbound { message });
                    machine.hosts.replace(index, Some(block));
                }
            }
        }
        self
    }
}
