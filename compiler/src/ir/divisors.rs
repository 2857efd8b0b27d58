//! The constants that code divides by, for which an image has a pool of limited size.

use foldhash::HashMap;
use hakmem_core::bytecode::Op;

use super::instr::{Arg, Instr};

/// The divisors that are guaranteed an entry in the pool, if the code still needs them at the end.
#[derive(Default)]
pub struct Divisors {
    numbers: HashMap<i64, i32>,
    values: Vec<i64>,
}

impl Divisors {
    /// The number that stands for `divisor` in an instruction, unless the pool is full.
    pub fn reserve(&mut self, divisor: i64) -> Option<i32> {
        self.numbers.get(&divisor).copied().or_else(|| {
            let number = u16::try_from(self.values.len()).ok()?.into();
            self.values.push(divisor);
            self.numbers.insert(divisor, number);
            Some(number)
        })
    }

    /// The value of operand `field` of `instr`, if it is an immediate or a divisor.
    #[inline]
    pub fn get_immediate(&self, instr: &Instr, field: usize) -> Option<i64> {
        match (instr.op, instr.args[field]) {
            (Op::DivBy | Op::RemBy, Arg::Imm(number)) => Some(self.value(number)),
            (_, Arg::Imm(value)) => Some(value.into()),
            _ => None,
        }
    }

    pub fn value(&self, number: i32) -> i64 {
        self.values[number as usize]
    }
}
