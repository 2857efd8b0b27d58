//! The methods that make a VM run native code, and say whether it does. They are here because `vm`
//! does not import `aot`.

use super::executor::{self, Decision};
use super::section::{Fallback, NativeSection, find_section};
use crate::vm::api::NativeCode;
use crate::vm::machine::{Exit, Machine};
use crate::vm::{Builder, Vm};

impl<A, T> Builder<'_, A, T> {
    /// Runs the image's native code in place, if it is for this target and this version of the
    /// crate. Results, traps, fuel and suspension stay the interpreter's. Otherwise the bytecode
    /// runs, and [`Vm::check_native_code`] says why.
    ///
    /// # Safety
    /// The verifier cannot check machine code. So the image must be as `crowny build` or the compiler
    /// crate wrote it: built into the program, or checked against a signature. The bytes that the VM
    /// runs must be executable, and visible to instruction fetches.
    ///
    /// ```
    /// use hakmem_core::{aot::Fallback, vm::{Image, Vm}};
    ///
    /// let bytes = crowny_compiler::compile("let answer = 6 * 7;")?;
    /// let builder = Vm::builder(Image::new(&bytes)?, &std::alloc::System);
    /// // SAFETY: the image is the compiler's, and has no code to execute.
    /// let vm = unsafe { builder.trust_native_code() }.load()?;
    /// assert_eq!(vm.check_native_code(), Err(Fallback::NoNativeCode));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub unsafe fn trust_native_code(mut self) -> Self {
        /// # Safety
        /// As for [`NativeCode::run`].
        unsafe fn run(machine: &mut Machine<'_>, section: *const u8) -> Exit {
            // SAFETY: the contract is the same, and the host trusts the section.
            unsafe {
                executor::run(machine, NativeSection::new(section), |_, _, _| Decision::Enter)
            }
        }
        let section = find_section(self.instance.machine.module.image()).ok();
        self.instance.native_code = section.map(|it| NativeCode { run, section: it.as_ptr() });
        self
    }
}

impl<A, T> Vm<'_, A, T> {
    /// Succeeds if the VM runs its image's native code. See [`Builder::trust_native_code`].
    pub fn check_native_code(&self) -> Result<(), Fallback> {
        find_section(self.image())?;
        #[cfg(feature = "jit")]
        if let Some(validator) = super::validation::find_validator(&self.instance) {
            return validator.status;
        }
        self.instance.native_code.map(drop).ok_or(Fallback::NotTrusted)
    }
}
