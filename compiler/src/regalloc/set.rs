//! A set of slots.

use std::collections::BTreeSet;

/// The slots of all but the largest frames are the bits of one word.
#[derive(Default)]
pub struct SlotSet {
    /// No member is below this.
    base: u32,
    low: u64,
    high: BTreeSet<u32>,
}

impl SlotSet {
    pub fn above(base: u32) -> Self {
        Self { base, ..Self::default() }
    }

    #[inline]
    fn bit(&self, slot: u32) -> Option<u64> {
        1_u64.checked_shl(slot.wrapping_sub(self.base))
    }

    pub fn len(&self) -> usize {
        self.low.count_ones() as usize + self.high.len()
    }

    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        self.bit(slot).map_or_else(|| self.high.contains(&slot), |bit| self.low & bit != 0)
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        match self.low {
            0 if self.high.is_empty() => None,
            0 => self.high.first().copied(),
            bits => Some(self.base + bits.trailing_zeros()),
        }
    }

    #[inline]
    pub fn insert(&mut self, slot: u32) {
        match self.bit(slot) {
            Some(bit) => self.low |= bit,
            None => _ = self.high.insert(slot),
        }
    }

    /// Returns whether it was a member.
    #[inline]
    pub fn remove(&mut self, slot: u32) -> bool {
        let Some(bit) = self.bit(slot) else { return self.high.remove(&slot) };
        let was_member = self.low & bit != 0;
        self.low &= !bit;
        was_member
    }

    pub fn pop_first(&mut self) -> Option<u32> {
        self.first().inspect(|&slot| _ = self.remove(slot))
    }
}
