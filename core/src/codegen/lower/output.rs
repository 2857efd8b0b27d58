//! The result of lowering: the IR, and the metadata for its entries and side exits.

use super::flow::{Slots, list_slots};
use crate::bytecode::ExactSlots;
pub(crate) use crate::bytecode::Reason;
use crate::codegen::ir::Region;
use alloc::vec::Vec;

/// A lowered region, and what the VM needs to know to enter and leave its code.
#[derive(Default)]
pub(crate) struct Lowered {
    pub(crate) region: Region,
    /// The bytecode position of each of the region's entries.
    pub(crate) entry_positions: Vec<u32>,
    /// How many instructions the longest routine has.
    pub(crate) longest: usize,
    /// Indexed by the number of an exit.
    pub(crate) side_exits: Vec<SideExit>,
}

impl Lowered {
    /// Whether the region has the `Call` at `position`, even if only as an exit.
    pub(crate) fn calls_at(&self, position: u32) -> bool {
        self.side_exits.iter().any(|exit| exit.position == position)
    }
}

/// A point at which generated code returns a frame to the interpreter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SideExit {
    pub(crate) position: u32,
    pub(crate) reason: Reason,
    /// The slot that bit 0 of `exact` stands for.
    first_slot: u32,
    /// The halves of a set of [`Slots`], which as one number would pad the exit.
    exact: [u64; 2],
}

impl SideExit {
    pub(super) fn from_slots(position: u32, reason: Reason, first_slot: u32, exact: Slots) -> Self {
        Self { position, reason, first_slot, exact: [exact as u64, (exact >> 64) as u64] }
    }

    #[cfg(feature = "aot")]
    pub(crate) fn new(position: u32, reason: Reason, slots: ExactSlots) -> Self {
        let exact = [slots.low as u64, slots.high as u64];
        Self { position, reason, first_slot: slots.first as u32, exact }
    }

    pub(crate) fn encode_exact_slots(&self) -> ExactSlots {
        let [low, high] = self.exact.map(u64::cast_signed);
        ExactSlots { first: self.first_slot.into(), low, high }
    }

    /// The frame's scalar slots that are just as the interpreter would have left them.
    pub(crate) fn exact_slots(&self) -> impl Iterator<Item = u32> + use<> {
        list_slots(self.first_slot, Slots::from(self.exact[1]) << 64 | Slots::from(self.exact[0]))
    }
}
