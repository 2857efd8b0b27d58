//! The fuel counter, which bounds how long a script runs.

/// The most by which an operation that requires its cost can overrun the fuel.
pub(crate) const MAX_OVERRUN: usize = 256;

/// A VM's fuel, split into the slice that an engine may consume and the reserve behind it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Fuel {
    /// When this is negative, the engine returns to the driver. It fits a register.
    slice: isize,
    /// Never negative, and at most `i64::MAX` together with `slice`.
    reserve: i64,
}

impl Fuel {
    pub(crate) const ZERO: Self = Self { slice: 0, reserve: 0 };

    #[inline]
    pub(crate) fn new(total: i64) -> Self {
        let mut fuel = Self::ZERO;
        fuel.set_total(total);
        fuel
    }

    /// The slice plus the reserve. Negative by the amount that the last operation overran.
    #[inline]
    pub(crate) fn total(&self) -> i64 {
        self.reserve.wrapping_add(self.slice as i64)
    }

    /// The highest cost of an operation that may begin now.
    #[cfg_attr(not(compact), inline)]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn compute_affordable_cost(&self) -> usize {
        (self.total().clamp(-(MAX_OVERRUN as i64), isize::MAX as i64) as usize)
            .wrapping_add(MAX_OVERRUN)
    }

    /// Whether `cost` is over the affordable cost. A call keeps that sum off its caller's fast path.
    #[cfg_attr(compact, inline(always))]
    #[cfg_attr(not(compact), inline(never))]
    pub(crate) fn is_too_costly(&self, cost: usize) -> bool {
        cost > self.compute_affordable_cost()
    }

    #[inline(always)]
    pub(crate) fn set_total(&mut self, total: i64) {
        if total as isize as i64 == total {
            (self.slice, self.reserve) = (total as isize, 0);
        } else if total > 0 {
            (self.slice, self.reserve) = (isize::MAX, total - isize::MAX as i64);
        } else {
            (self.slice, self.reserve) = (isize::MIN, 0);
        }
    }

    /// Limits the slice to `max_slice`, which is not negative, and moves the rest to the reserve.
    #[inline]
    pub(crate) fn take_slice(&mut self, max_slice: i64) {
        let total = self.total();
        self.slice = total.min(max_slice.min(isize::MAX as i64)) as isize;
        self.reserve = total - self.slice as i64;
    }

    #[inline(always)]
    pub(crate) fn slice(&self) -> i64 {
        self.slice as i64
    }

    /// Stores what is left of a slice that an engine has kept in a register.
    #[inline(always)]
    pub(crate) fn set_slice(&mut self, slice: i64) {
        debug_assert!(isize::try_from(slice).is_ok());
        self.slice = slice as isize;
    }

    /// Subtracts `cost` from the slice, unless that would make it negative.
    #[inline(always)]
    pub(crate) fn try_consume(&mut self, cost: u32) -> bool {
        // A cost is a length in words, so it fits.
        let is_covered = self.slice >= cost as isize;
        if is_covered {
            self.slice -= cost as isize;
        }
        is_covered
    }

    /// Subtracts `cost` from the slice, which may already be negative.
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn charge(&mut self, cost: usize) {
        self.slice = self.slice.saturating_sub_unsigned(cost);
    }

    /// Undoes a [`charge`](Self::charge) to the current slice.
    #[inline(always)]
    pub(crate) fn refund(&mut self, cost: usize) {
        self.slice = self.slice.wrapping_add_unsigned(cost);
    }

    /// Charges for processing `size` bytes.
    #[inline(always)]
    pub(crate) fn charge_bytes(&mut self, size: usize) {
        self.charge(size / 8);
    }
}
