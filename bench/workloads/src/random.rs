//! Seeded random numbers, cheap enough to draw inside a timed loop.

use std::ops::RangeInclusive;

/// A 64-bit linear congruential generator. Only its high half, the good one, is used.
pub struct Random(pub u64);

impl Random {
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }

    #[inline]
    pub fn within(&mut self, range: &RangeInclusive<usize>) -> usize {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    /// A number from `least` up to `least << doublings`, as likely in one doubling as in another.
    #[inline]
    pub fn across(&mut self, least: usize, doublings: usize) -> usize {
        let floor = least << self.below(doublings);
        floor + self.below(floor)
    }
}
