//! A fuzzer's input, read as a series of decisions.

use arbitrary::{Arbitrary, Unstructured};

/// Never runs out: past the end of the input every decision is the first, simplest one.
pub struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self(Unstructured::new(input))
    }

    pub fn any<T: Arbitrary<'a>>(&mut self) -> T {
        self.0.arbitrary().expect("values of fixed size are padded with zeros")
    }

    /// 0 if `bound` is.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.choose_index(bound).unwrap_or(0)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// A small number, or one beside a power of two, or any.
    pub fn integer(&mut self) -> i64 {
        match self.below(8) {
            0..=4 => self.below(24) as i64 - 4,
            5 | 6 => (self.pick(&[1_i64, -1]) << self.pick(&[7, 8, 15, 16, 31, 32, 62, 63]))
                .wrapping_add(self.pick(&[0, -1, 1])),
            _ => self.any(),
        }
    }

    pub fn are_spent(&self) -> bool {
        self.0.is_empty()
    }
}
