//! Intervals of integers: the values of range analysis.

use crate::ir::Domain;

/// The values that a register may hold. After a 32-bit operation, only their low halves are in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub min: i64,
    pub max: i64,
}

impl Interval {
    /// The interval of a register that no path has written yet.
    pub const EMPTY: Self = Self::new(i64::MAX, i64::MIN);
    pub const FULL: Self = Self::new(i64::MIN, i64::MAX);
    pub const I32: Self = Self::signed(32);
    pub const U32: Self = Self::unsigned(32);
    /// No string, array or map is longer.
    pub const LENGTH: Self = Self::unsigned(31);

    pub const fn new(min: i64, max: i64) -> Self {
        Self { min, max }
    }

    pub const fn from_constant(value: i64) -> Self {
        Self::new(value, value)
    }

    /// The signed integers of `bits` bits, from 1 to 64.
    pub const fn signed(bits: u32) -> Self {
        Self::new(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits))
    }

    /// The unsigned integers of `bits` bits, from 0 to 63.
    pub const fn unsigned(bits: u32) -> Self {
        Self::new(0, i64::MAX >> (63 - bits))
    }

    pub fn from_domain(domain: Domain) -> Self {
        match domain {
            Domain::I32 | Domain::F32 => Self::I32,
            Domain::U32 => Self::U32,
            Domain::I64 | Domain::U64 | Domain::F64 => Self::FULL,
        }
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, value: i64) -> bool {
        (self.min..=self.max).contains(&value)
    }

    pub fn is_within(self, outer: Self) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn intersect(self, other: Self) -> Self {
        let common = Self::new(self.min.max(other.min), self.max.min(other.max));
        if common.is_empty() { Self::EMPTY } else { common }
    }

    /// The 32-bit domain that holds every value, if there is one.
    pub fn find_narrow_domain(self) -> Option<Domain> {
        let mut domains = [Domain::I32, Domain::U32].into_iter();
        domains.find(|&domain| !self.is_empty() && self.is_within(Self::from_domain(domain)))
    }

    /// The values that an operation in `domain` reads from the register.
    pub fn read_as(self, domain: Domain) -> Self {
        let all = Self::from_domain(domain);
        match self.as_constant() {
            _ if self.is_within(all) => self,
            Some(bits) => Self::from_constant(domain.read_integer(bits) as i64),
            None => all,
        }
    }

    /// The union, with each bound that grows moved on to the next bound of an integer type, so that
    /// the interval of a loop variable settles in a few steps.
    pub fn widen(self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        let mut lower = [self.min, 0, Self::I32.min].into_iter().filter(|&it| it <= self.min);
        let mut upper =
            [self.max, Self::I32.max, Self::U32.max].into_iter().filter(|&it| it >= self.max);
        Self::new(
            lower.find(|&bound| bound <= other.min).unwrap_or(i64::MIN),
            upper.find(|&bound| bound >= other.max).unwrap_or(i64::MAX),
        )
    }
}
