//! The operations on 32-bit integers.

use super::{check, operations, require};
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::{Break, Registers, Step};
use crate::vm::runtime::integers::{classify_division_failure, count_ones};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind::{Overflow, ShiftCount};

operations! { r:
    Move32 => r.put_u32(r.u32(B)),
    Add32 => r.put_u32(r.u32(B).wrapping_add(r.u32(C))),
    Sub32 => r.put_u32(r.u32(B).wrapping_sub(r.u32(C))),
    Mul32 => r.put_u32(r.u32(B).wrapping_mul(r.u32(C))),
    MulAdd32 => r.put_u32(r.u32(B).wrapping_mul(r.u32(C)).wrapping_add(r.u32(A))),
    AddImm32 => r.put_u32(r.u32(B).wrapping_add(r.unsigned(C))),
    SubImm32 => r.put_u32(r.u32(B).wrapping_sub(r.unsigned(C))),
    MulImm32 => r.put_u32(r.u32(B).wrapping_mul(r.unsigned(C))),

    AddI32 => r.put_i32(check(r.i32(B).checked_add(r.i32(C)))?),
    SubI32 => r.put_i32(check(r.i32(B).checked_sub(r.i32(C)))?),
    MulI32 => r.put_i32(check(r.i32(B).checked_mul(r.i32(C)))?),
    DivI32 => r.put_i32(check_division(r.i32(B).checked_div(r.i32(C)), r.i32(C) == 0)?),
    RemI32 => r.put_i32(check_division(r.i32(B).checked_rem(r.i32(C)), r.i32(C) == 0)?),
    MulAddI32 => {
        let product = check(r.i32(B).checked_mul(r.i32(C)))?;
        r.put_i32(check(product.checked_add(r.i32(A)))?)
    },
    AddImmI32 => r.put_i32(check(r.i32(B).checked_add(r.unsigned(C) as i32))?),
    SubImmI32 => r.put_i32(check(r.i32(B).checked_sub(r.unsigned(C) as i32))?),
    MulImmI32 => r.put_i32(check(r.i32(B).checked_mul(r.unsigned(C) as i32))?),
    AbsI32 => r.put_i32(check(r.i32(B).checked_abs())?),
    MinI32 => r.put_i32(r.i32(B).min(r.i32(C))),
    MaxI32 => r.put_i32(r.i32(B).max(r.i32(C))),

    AddU32 => r.put_u32(check(r.u32(B).checked_add(r.u32(C)))?),
    SubU32 => r.put_u32(check(r.u32(B).checked_sub(r.u32(C)))?),
    MulU32 => r.put_u32(check(r.u32(B).checked_mul(r.u32(C)))?),
    DivU32 => r.put_u32(check_division(r.u32(B).checked_div(r.u32(C)), r.u32(C) == 0)?),
    RemU32 => r.put_u32(check_division(r.u32(B).checked_rem(r.u32(C)), r.u32(C) == 0)?),
    AddImmU32 => r.put_u32(check(r.u32(B).checked_add(r.unsigned(C)))?),
    SubImmU32 => r.put_u32(check(r.u32(B).checked_sub(r.unsigned(C)))?),
    MinU32 => r.put_u32(r.u32(B).min(r.u32(C))),
    MaxU32 => r.put_u32(r.u32(B).max(r.u32(C))),

    And32 => r.put_u32(r.u32(B) & r.u32(C)),
    Or32 => r.put_u32(r.u32(B) | r.u32(C)),
    Xor32 => r.put_u32(r.u32(B) ^ r.u32(C)),
    Shl32 => r.put_u32(r.u32(B).wrapping_shl(r.u32(C))),
    ShrI32 => r.put_i32(r.i32(B).wrapping_shr(r.u32(C))),
    ShrU32 => r.put_u32(r.u32(B).wrapping_shr(r.u32(C))),
    Rotl32 => r.put_u32(r.u32(B).rotate_left(r.u32(C))),
    AndImm32 => r.put_u32(r.u32(B) & r.unsigned(C)),
    OrImm32 => r.put_u32(r.u32(B) | r.unsigned(C)),
    XorImm32 => r.put_u32(r.u32(B) ^ r.unsigned(C)),
    ShlImm32 => r.put_u32(r.u32(B) << r.bit_count(C, 32)),
    ShrImmI32 => r.put_i32(r.i32(B) >> r.bit_count(C, 32)),
    ShrImmU32 => r.put_u32(r.u32(B) >> r.bit_count(C, 32)),
    RotlImm32 => r.put_u32(r.u32(B).rotate_left(r.bit_count(C, 32))),
    LeadingZeros32 => r.put(r.u32(B).leading_zeros()),
    TrailingZeros32 => r.put(r.u32(B).trailing_zeros()),
    CountOnes32 => r.put(count_ones(r.u32(B).into())),
    SwapBytes32 => r.put_u32(r.u32(B).swap_bytes()),

    Eq32 => r.put(r.u32(B) == r.u32(C)),
    Ne32 => r.put(r.u32(B) != r.u32(C)),
    LtI32 => r.put(r.i32(B) < r.i32(C)),
    LeI32 => r.put(r.i32(B) <= r.i32(C)),
    LtU32 => r.put(r.u32(B) < r.u32(C)),
    LeU32 => r.put(r.u32(B) <= r.u32(C)),

    ExtendI32 => r.put(r.i32(B)),
    ExtendU32 => r.put(r.u32(B)),
    ExtendI8 => r.put_i32((r.i32(B) as i8).into()),
    ExtendI16 => r.put_i32((r.i32(B) as i16).into()),
    ToIndex => r.put_u32(r.int(B).try_into().unwrap_or(u32::MAX)),
    CheckSigned32 => require(matches!(r.i32(A) >> r.bit_count(B, 32), -1 | 0), Overflow),
    CheckUnsigned32 => require(r.u32(A) >> r.bit_count(B, 32) == 0, Overflow),
    CheckShift => require(r.u32(A) < r.unsigned(B), ShiftCount),

    JumpIfEq32 => r.branch(r.u32(A) == r.u32(B)),
    JumpIfNe32 => r.branch(r.u32(A) != r.u32(B)),
    JumpIfLtI32 => r.branch(r.i32(A) < r.i32(B)),
    JumpIfLeI32 => r.branch(r.i32(A) <= r.i32(B)),
    JumpIfLtU32 => r.branch(r.u32(A) < r.u32(B)),
    JumpIfLeU32 => r.branch(r.u32(A) <= r.u32(B)),
    JumpIfEqImm32 => r.branch(r.u32(A) == r.unsigned(B)),
    JumpIfNeImm32 => r.branch(r.u32(A) != r.unsigned(B)),
    JumpIfLtImmI32 => r.branch(r.i32(A) < r.unsigned(B) as i32),
    JumpIfGeImmI32 => r.branch(r.i32(A) >= r.unsigned(B) as i32),
    JumpIfLtImmU32 => r.branch(r.u32(A) < r.unsigned(B)),
    JumpIfGeImmU32 => r.branch(r.u32(A) >= r.unsigned(B)),
    JumpIfMask32 => r.branch(r.u32(A) & r.unsigned(B) != 0),
    JumpUnlessMask32 => r.branch(r.u32(A) & r.unsigned(B) == 0),
    LoopI32 => {
        let counter = r.i32(A).wrapping_add(1);
        r.loop_32(counter as u32, counter < r.i32(B))
    },
    LoopU32 => {
        let counter = r.u32(A).wrapping_add(1);
        r.loop_32(counter, counter < r.u32(B))
    },
    LoopThroughI32 => r.loop_through_32(r.i32(A) < r.i32(B)),
    LoopThroughU32 => r.loop_through_32(r.u32(A) < r.u32(B)),
}

#[inline(always)]
fn check_division<T>(result: Option<T>, is_divisor_zero: bool) -> Result<T, Break> {
    match result {
        Some(value) => Ok(value),
        None => Err(classify_division_failure(is_divisor_zero).into()),
    }
}

impl<D: Decoder> Registers<'_, '_, D> {
    #[inline(always)]
    fn loop_32(&mut self, counter: u32, repeats: bool) -> Step {
        self.put_u32(counter)?;
        self.branch_back(repeats)
    }

    #[inline(always)]
    fn loop_through_32(&mut self, repeats: bool) -> Step {
        if repeats { self.loop_32(self.u32(A).wrapping_add(1), true) } else { Ok(()) }
    }
}
