//! Running a script again from its start, for `crowny test`.

use super::vm::Vm;
use crate::vm::Error;

impl<A, T> Vm<'_, A, T> {
    /// Discards the globals, and suspends the script at the start of its top level.
    ///
    /// Unlike loading, it takes no time for each function or instruction of the image. It keeps the
    /// host's handles and a guest's linear memory.
    #[doc(hidden)]
    pub fn restart(&mut self) -> Result<(), Error> {
        self.cancel();
        // Its code assumes that a defined global stays defined.
        #[cfg(feature = "jit")]
        self.instance.executor.take();
        self.instance.machine.clear_globals();
        self.collect();
        #[cfg(tail_calls)]
        if self.instance.machine.stack.threaded_code().block().size() == 0 {
            // SAFETY: the module is linked, and an empty block holds no cells.
            unsafe { crate::vm::interpreter::translate(&mut self.instance.machine) };
        }
        // SAFETY: loading has allocated the tables, and bound every import.
        unsafe { self.instance.machine.begin_top_level() }?;
        // SAFETY: the top level has just begun.
        unsafe { self.instance.suspend_top_level() };
        Ok(())
    }
}
