//! Keeping a script's state across an update or a reboot.

mod format;
#[cfg(feature = "alloc")]
mod inherit;
mod restore;
mod save;
mod state;

pub use state::Loss;

use super::instance::Instance;
use super::vm::Vm;
use crate::vm::Error;
use crate::vm::error::SnapshotError;
use crate::vm::example::example;
use crate::vm::machine::{Machine, TemporarySlots};

/// A script's *state* is in the globals that it can change: those that are `mut`, and those that
/// reach a struct, a map or an array. A *snapshot* holds their names, types and values.
///
/// These methods cost the script no fuel. They fail with [`Error::Busy`] until the top level has
/// run, and while a call is suspended.
impl<A, T> Vm<'_, A, T> {
    /// Copies the state of `old`, usually an earlier version of this script, into the globals that
    /// have the same names and types. `report` is called for each global of `old` that is left out.
    ///
    /// On an error neither VM has changed. The allocator of `old` briefly holds a snapshot, outside
    /// the memory budget.
    ///
    #[doc = example!("let mut count = 0; let mut armed = false; fn tick() { count += 1; }")]
    /// vm.call::<()>("tick", ())?;
    ///
    /// let update = crowny_compiler::compile("let mut count = 0; let mut armed = 0;")?;
    /// let mut new = Vm::builder(Image::new(&update)?, &std::alloc::System).load()?;
    /// new.run()?;
    /// let mut losses = Vec::new();
    /// new.carry_over(&mut vm, |name, loss| losses.push(format!("{name}: {loss}")))?;
    /// assert_eq!(new.global("count"), Ok(1));
    /// assert_eq!(losses, ["armed: its type changed"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn carry_over<B, U>(
        &mut self,
        old: &mut Vm<'_, B, U>,
        mut report: impl FnMut(&str, Loss),
    ) -> Result<(), Error> {
        carry_over(&mut self.instance, &mut old.instance, &mut report)
    }

    /// The size in bytes of a snapshot that is saved now.
    pub fn snapshot_size(&mut self) -> Result<usize, Error> {
        self.instance.run_between_calls(|machine| save::save(machine, &mut []))
    }

    /// Writes a snapshot to the start of `buffer`, and returns its size.
    ///
    #[doc = example!("let mut boot_count = 0; boot_count += 1;")]
    /// let mut page = [0xFF; 64];
    /// vm.save_snapshot(&mut page)?;
    ///
    /// vm.set_global("boot_count", 0)?;
    /// vm.restore_snapshot(&page, |name, loss| panic!("{name}: {loss}"))?;
    /// assert_eq!(vm.global("boot_count"), Ok(1));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn save_snapshot(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let size = self.instance.run_between_calls(|machine| save::save(machine, buffer))?;
        if size <= buffer.len() {
            Ok(size)
        } else {
            Err(SnapshotError::BufferTooSmall(size).into())
        }
    }

    /// As [`carry_over`](Self::carry_over), from the snapshot at the start of `bytes`. Whatever
    /// follows it, such as the rest of a flash page, is ignored.
    ///
    /// The memory budget must briefly hold the snapshot's objects beside the present ones.
    pub fn restore_snapshot(
        &mut self,
        bytes: &[u8],
        mut report: impl FnMut(&str, Loss),
    ) -> Result<(), Error> {
        self.instance.run_between_calls(|machine| restore::restore(machine, bytes, &mut report))
    }
}

fn carry_over(
    new: &mut Instance<'_>,
    old: &mut Instance<'_>,
    report: &mut dyn FnMut(&str, Loss),
) -> Result<(), Error> {
    old.run_between_calls(|old| {
        let size = save::save(old, &mut [])?;
        let storage = TemporarySlots::new(old, size.div_ceil(size_of::<i64>()), 0)?;
        // SAFETY: the scalar slots are zeroed, and nothing else refers to them.
        let buffer = unsafe { core::slice::from_raw_parts_mut(storage.scalars().cast(), size) };
        save::save(storage.machine, buffer)?;
        new.run_between_calls(|new| restore::restore(new, buffer, report))
    })
}

impl<'a> Instance<'a> {
    #[inline]
    fn run_between_calls<R>(
        &mut self,
        work: impl FnOnce(&mut Machine<'a>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if self.suspended.is_some() { Err(Error::Busy) } else { self.run_unmetered(work) }
    }
}
