//! Passing all the globals from one entry of an interactive session to the next.

use super::restore::restore_by_slot;
use super::save::save_globals;
use super::state::StateGlobal;
use crate::vm::api::vm::Vm;
use crate::vm::{Error, TrapKind};
use alloc::vec::Vec;

impl<A, T> Vm<'_, A, T> {
    /// How many scalar slots and reference slots belong to globals whose `let` has run.
    #[doc(hidden)]
    pub fn count_defined_slots(&self) -> [u32; 2] {
        let counts = self.instance.machine.stack.defined_globals();
        [counts.scalars, counts.refs]
    }

    /// Copies every defined global of `old` into the same slots here, before the top level runs.
    /// The reference slots in `unused_slots` are first set to `none` in `old`.
    ///
    /// The images must come from one `crowny_compiler::Session`, or else the script may trap.
    #[doc(hidden)]
    pub fn inherit_globals(&mut self, old: &mut Self, unused_slots: &[u32]) -> Result<(), Error> {
        if self.instance.suspended != Some(0) || self.instance.entry_cost == 0 {
            return Err(Error::Busy);
        }
        let mut buffer = Vec::new();
        let counts = old.instance.run_between_calls(|old| {
            // SAFETY: the slots of the defined globals are initialised, and any may be `none`.
            let refs = unsafe { &mut *StateGlobal::from_defined_slots(old).refs };
            for &slot in unused_slots {
                refs.get_mut(slot as usize).map(Option::take);
            }
            let size = save_globals::<true>(old, &mut [])?;
            buffer.try_reserve_exact(size).or(Err(TrapKind::OutOfMemory))?;
            buffer.resize(size, 0);
            save_globals::<true>(old, &mut buffer)?;
            Ok(old.stack.defined_globals())
        })?;
        self.instance.run_unmetered(|new| {
            let (scalar_count, ref_count) = new.module.image().globals();
            if counts.scalars > scalar_count || counts.refs > ref_count {
                return Err(Error::OtherImage);
            }
            // SAFETY: the image has these globals, and loading has begun the top level.
            unsafe { new.stack.set_defined_globals(counts) };
            restore_by_slot(new, &buffer)
        })
    }
}
