//! Division by a constant, as a multiplication.

/// A divisor of 2 or more, prepared by Granlund and Montgomery's method.
///
/// For every `n`, `n / divisor == ((high(n * multiplier) + n) >> shift) - (n >> 63)`.
#[derive(Clone, Copy)]
pub(crate) struct Reciprocal {
    pub(crate) divisor: i64,
    pub(crate) multiplier: i64,
    pub(crate) shift: u32,
    /// `2^64 / divisor`, rounded up. For `n` from 0 to below this, the quotient is `high(n * short)`.
    short: u64,
}

impl Reciprocal {
    pub(crate) fn new(divisor: i64) -> Self {
        let shift = (divisor - 1).checked_ilog2().unwrap_or(0);
        let quotient = (1u128 << (64 + shift)).checked_div(divisor as u128).unwrap_or(0);
        let short = u64::MAX.checked_div(divisor as u64).unwrap_or(0) + 1;
        Self { divisor, multiplier: (quotient + 1) as i64, shift, short }
    }

    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) fn quotient(&self, n: i64) -> i64 {
        if (n as u64) < self.short {
            return ((u128::from(n as u64) * u128::from(self.short)) >> 64) as i64;
        }
        let high = ((i128::from(n) * i128::from(self.multiplier)) >> 64) as i64;
        high.wrapping_add(n).wrapping_shr(self.shift).wrapping_sub(n >> 63)
    }

    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) fn remainder(&self, n: i64) -> i64 {
        n.wrapping_sub(self.quotient(n).wrapping_mul(self.divisor))
    }
}

#[cfg(test)]
mod tests {
    use super::Reciprocal;

    #[test]
    fn agrees_with_division_around_every_power_of_two() {
        let edges =
            || (0..64).flat_map(|bit| (-3..=3).map(move |by| (1i64 << bit).wrapping_add(by)));
        for divisor in edges().chain([7, 10, 10_000, 282_429_536_481]).filter(|&it| it >= 2) {
            let reciprocal = Reciprocal::new(divisor);
            let top = i64::MAX / divisor * divisor;
            let last = (reciprocal.short - 1) as i64;
            let near_short = [last, last / divisor * divisor, last / divisor * divisor - 1];
            for n in edges().chain([top, top - 1, divisor, divisor - 1]).chain(near_short) {
                for n in [n, n.wrapping_neg()] {
                    assert_eq!(reciprocal.quotient(n), n / divisor, "{n} / {divisor}");
                    assert_eq!(reciprocal.remainder(n), n % divisor, "{n} % {divisor}");
                }
            }
        }
    }
}
