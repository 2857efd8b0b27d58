//! Groups of registers that together hold one value, or the arguments of one call.

use std::ops::Range;

use super::register::{Bank, Reg};

/// A range of consecutively numbered registers in each bank.
#[derive(Clone, Copy, Debug)]
pub struct Slots {
    /// The number of the first register, by bank.
    starts: [u32; 2],
    pub counts: [u32; 2],
}

impl PartialEq for Slots {
    /// Whether both have the same registers.
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Slots {
    pub const EMPTY: Self = Self { starts: [0; 2], counts: [0; 2] };

    /// The registers from `first` on: the scalars, then the references.
    pub fn new(first: Reg, counts: [u32; 2]) -> Self {
        Self { starts: [first.0, first.0 + counts[0]], counts }
    }

    pub fn single(bank: Bank, reg: Reg) -> Self {
        Self::new(reg, bank.pick([1, 0], [0, 1]))
    }

    pub fn members(self, bank: Bank) -> Range<u32> {
        let start = self.starts[bank as usize];
        start..start + self.counts[bank as usize]
    }

    /// The register of the value that has this number in its bank.
    pub fn member(self, bank: Bank, number: u32) -> Reg {
        debug_assert!(number < self.counts[bank as usize]);
        Reg(self.starts[bank as usize] + number)
    }

    /// The first scalar, or else the first reference.
    pub fn first(self) -> Reg {
        self.member(if self.counts[0] > 0 { Bank::Scalar } else { Bank::Ref }, 0)
    }

    /// The `counts` registers of each bank that start at `offsets`.
    pub fn slice(self, offsets: [u32; 2], counts: [u32; 2]) -> Self {
        Self { starts: [0, 1].map(|bank| self.starts[bank] + offsets[bank]), counts }
    }

    /// Removes the first `counts` registers of each bank, and returns them.
    pub fn split_off(&mut self, counts: [u32; 2]) -> Self {
        let head = self.slice([0; 2], counts);
        *self = self.slice(counts, [0, 1].map(|bank| self.counts[bank] - counts[bank]));
        head
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        self.members(Bank::Scalar).chain(self.members(Bank::Ref)).map(Reg)
    }

    /// Each register, with its bank and its number in that bank.
    pub fn enumerate(self) -> impl Iterator<Item = (Bank, u32, Reg)> {
        Bank::BOTH.into_iter().flat_map(move |bank| {
            (0..).zip(self.members(bank)).map(move |(number, reg)| (bank, number, Reg(reg)))
        })
    }
}
