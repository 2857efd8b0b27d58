//! A fraction of big integers, whose digits are generated one at a time.

use core::cmp::Ordering;

/// Enough for the largest denominator in parsing, 5^(768 + 335), once it is normalised.
const MAX_LIMB_COUNT: usize = 81;

/// The largest radix in which a digit can be estimated from the top limbs, as a power of two.
pub(super) const MAX_RADIX_BITS: u32 = 14;

/// A value for each of the numerator, the denominator and the unit.
type Triple<T> = [T; 3];

/// `numerator / denominator`, and a unit of error that is scaled with the numerator.
///
/// The three integers have one length, so that a single loop serves every operation.
#[derive(Default)]
pub(super) struct Fraction {
    /// From the least significant.
    limbs: heapless::Vec<Triple<u32>, MAX_LIMB_COUNT>,
}

impl Fraction {
    /// Sets a default fraction to `numerator / 1`. A constructor would copy all of its limbs.
    #[inline(always)]
    pub(super) fn initialise(&mut self, numerator: u64, unit: u32) {
        self.push_limb([numerator as u32, 1, unit]);
        self.push_limb([(numerator >> 32) as u32, 0, 0]);
    }

    fn push_limb(&mut self, limb: Triple<u32>) {
        if limb[0] | limb[1] | limb[2] != 0 {
            let outcome = self.limbs.push(limb);
            debug_assert!(outcome.is_ok(), "a fraction exceeds {MAX_LIMB_COUNT} limbs");
        }
    }

    /// Multiplies each integer by its factor, and adds its carry.
    #[inline(never)]
    pub(super) fn multiply_add(&mut self, factors: Triple<u32>, mut carries: Triple<u32>) {
        for [a, b, c] in &mut self.limbs {
            (*a, carries[0]) = a.carrying_mul(factors[0], carries[0]);
            (*b, carries[1]) = b.carrying_mul(factors[1], carries[1]);
            (*c, carries[2]) = c.carrying_mul(factors[2], carries[2]);
        }
        self.push_limb(carries);
    }

    /// Multiplies the fraction by `base` to the power of `exponent`.
    #[inline(never)]
    pub(super) fn scale(&mut self, base: u32, exponent: i32) {
        let mut remaining_count = exponent.unsigned_abs();
        while remaining_count != 0 {
            let mut factor = 1;
            // `base` is at most 8.
            while remaining_count != 0 && factor < 1 << 29 {
                (factor, remaining_count) = (factor * base, remaining_count - 1);
            }
            self.multiply_add(
                if exponent < 0 { [1, factor, 1] } else { [factor, 1, factor] },
                [0; 3],
            );
        }
    }

    /// The bit lengths of the numerator and the denominator.
    #[inline(never)]
    pub(super) fn count_bits(&self) -> [i32; 2] {
        let (mut lengths, mut end) = ([0; 2], 0);
        for limb in &self.limbs {
            end += u32::BITS;
            for (length, &part) in lengths.iter_mut().zip(limb).filter(|(_, part)| **part != 0) {
                *length = (end - part.leading_zeros()) as i32;
            }
        }
        lengths
    }

    /// Leaves [`MAX_RADIX_BITS`] leading zeros in the top limb of the denominator.
    #[inline(never)]
    pub(super) fn normalise(&mut self) {
        let shift = -(self.count_bits()[1] + MAX_RADIX_BITS as i32) & 31;
        self.multiply_add([1 << shift; 3], [0; 3]);
    }

    /// The sign of the sum of the three integers, each multiplied by its coefficient.
    #[inline(never)]
    pub(super) fn compute_sign(&self, [x, y, z]: Triple<i32>) -> Ordering {
        let (mut carry, mut low_bits) = (0, 0);
        for &[a, b, c] in &self.limbs {
            let multiply = |part: u32, coefficient: i32| i64::from(part) * i64::from(coefficient);
            let sum = i64::from(carry) + multiply(a, x) + multiply(b, y) + multiply(c, z);
            (carry, low_bits) = ((sum >> 32) as i32, low_bits | sum as u32);
        }
        carry.cmp(&0).then(low_bits.cmp(&0))
    }

    pub(super) fn is_zero(&self) -> bool {
        self.limbs.iter().all(|limb| limb[0] == 0)
    }

    /// Multiplies the fraction by `radix`, and removes and returns its integer part.
    ///
    /// The fraction must be normalised and below 1, and the unit at most the denominator.
    #[inline(never)]
    pub(super) fn take_digit(&mut self, radix: u32) -> u32 {
        self.multiply_add([radix, 1, radix], [0; 3]);
        let mut digit = 0;
        // The top limbs give a quotient that is at most 1 too small.
        while let Some(&[numerator, denominator, _]) = self.limbs.last()
            && numerator >= denominator
            && (numerator > denominator || self.compute_sign([1, -1, 0]).is_ge())
        {
            let quotient = numerator.checked_div(denominator + 1).unwrap_or(0).max(1);
            let mut borrow = 0;
            for [a, b, _] in &mut self.limbs {
                let (low, high) = b.carrying_mul(quotient, borrow);
                (*a, borrow) = (a.wrapping_sub(low), high + u32::from(*a < low));
            }
            digit += quotient;
        }
        digit
    }
}
