//! Seeded random numbers, the same on every target.

/// A 32-bit linear congruential generator, with its high bits folded into the low ones.
pub struct Random(pub u32);

impl Random {
    /// A number below `bound`, which is at most 65,536.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        let mixed = (self.0 ^ self.0 >> 15).wrapping_mul(277_803_737);
        ((mixed >> 16) as usize * bound) >> 16
    }

    /// A size from 1 to `most`, the smaller the likelier: the mean is a quarter of `most`.
    pub fn size(&mut self, most: usize) -> usize {
        let limit = 1 + self.below(most);
        1 + self.below(limit)
    }
}
