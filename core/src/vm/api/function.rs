//! Finding the script function that a host wants to call.

use super::callee::{Function, Sealed};
use super::types::FunctionInfo;
use super::values::{Arguments, FromScript, describe_call};
use super::vm::Vm;
use crate::bytecode::Section;
use crate::vm::Error;
use crate::vm::example::example;

impl<A, T> Vm<'_, A, T> {
    /// Looks a function up once, for calls that must be quick.
    ///
    #[doc = example!("fn on_tick() {}")]
    /// assert!(vm.function("on_tick").is_ok());
    /// assert!(matches!(vm.function("on_boot"), Err(Error::Unknown(_))));
    /// ```
    pub fn function(&self, name: &str) -> Result<Function, Error> {
        name.resolve(self.image())
    }

    /// Every function that the host can call, with its name and types.
    ///
    /// [`function`](Self::function) searches the image, so this is faster for many names.
    ///
    #[doc = example!("fn on_boot() {} fn on_tick() {} fn reset() {}")]
    /// let is_handler = |name: &str| name.starts_with("on_");
    /// let handlers = vm.list_functions().filter(|(info, _)| is_handler(info.name()));
    /// let handlers: Vec<Function> = handlers.map(|(_, function)| function).collect();
    /// assert_eq!(handlers, [vm.function("on_boot")?, vm.function("on_tick")?]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn list_functions(&self) -> impl Iterator<Item = (FunctionInfo<'_>, Function)> {
        let checksum = self.image().checksum();
        let functions = (0..).map(move |index| Function { index, checksum });
        let symbols = self.image().list_symbols(Section::Functions);
        // Function 0 is the top level.
        symbols.zip(functions).skip(1).filter(|(info, _)| info.is_exported())
    }

    /// As [`function`](Self::function), and checks now that it takes the arguments `P` and gives
    /// `R`, so that a script which does not fit can be refused before it replaces one that does.
    ///
    #[doc = example!("fn on_tick(now: int) -> bool { now > 9 }")]
    /// assert!(vm.checked_function::<(u32,), bool>("on_tick").is_ok());
    /// assert!(matches!(vm.checked_function::<(&str,), bool>("on_tick"), Err(Error::Mismatch { .. })));
    /// ```
    pub fn checked_function<'v, P: Arguments, R: FromScript<'v>>(
        &self,
        name: &str,
    ) -> Result<Function, Error> {
        let function = self.function(name)?;
        let host = const { &describe_call::<P, R>() };
        match const { describe_call::<P, R>().is_compound() } {
            true => self.instance.check_function::<true>(function, host),
            false => self.instance.check_function::<false>(function, host),
        }?;
        Ok(function)
    }
}
