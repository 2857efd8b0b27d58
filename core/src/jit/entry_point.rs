//! Running a region's code from one of its entries.

use crate::activation::Activation;
use crate::activation::abi::EntryFn;
use crate::codegen::lower::SideExit;
use crate::vm::machine::Exit;

/// An entry of a region's code, for the position that the machine is at.
#[derive(Clone, Copy)]
pub(crate) struct EntryPoint<'r> {
    pub(crate) function: EntryFn,
    pub(crate) side_exits: &'r [SideExit],
    /// How many scalar slots above the frame its callees may use.
    pub(crate) max_extent: usize,
    /// For code that runs in place: the context's `services`, and how deep calls may nest.
    pub(crate) in_place: Option<(*const (), u32)>,
}

/// How a run ended.
#[derive(Clone, Copy)]
pub(super) struct Completion<'r> {
    /// Where it stopped, unless the frame that it was entered in has returned.
    pub(super) side_exit: Option<&'r SideExit>,
    /// What the driver must pass on.
    pub(super) exit: Option<Exit>,
}

impl<'r> EntryPoint<'r> {
    /// Runs the code for the machine's slice of fuel. `None` means that it left by an exit that it
    /// does not have, or with frames that no call made.
    ///
    /// # Safety
    /// As for [`Activation::enter`].
    #[inline]
    pub(super) unsafe fn run(self, activation: &mut Activation<'_, '_>) -> Option<Completion<'r>> {
        if let Some((services, max_calls)) = self.in_place {
            (activation.context.services, activation.context.exit) = (services, max_calls.into());
        }
        // SAFETY: the contract is the same, and the context names the exit that the code took.
        unsafe {
            let start = match activation.enter(self.function, self.max_extent) {
                Ok(exit) => return Some(Completion { side_exit: None, exit }),
                Err(start) => start,
            };
            let side_exit = self.side_exits.get(activation.context.exit as usize)?;
            let exit = activation.leave(start, side_exit.position, side_exit.reason)?;
            Some(Completion { side_exit: Some(side_exit), exit })
        }
    }
}
