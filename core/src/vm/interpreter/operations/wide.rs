//! The operations on whole slots: moves, 64-bit integers and control flow.

use super::arithmetic::{add, div_rem, mul, sub};
use super::{check, operations, require};
use crate::bytecode::reciprocal::Reciprocal;
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::registers::{Break, Registers, Step};
use crate::vm::machine::Exit;
use crate::vm::object::Slot;
use crate::vm::runtime::integers::{div_rem_unsigned, multiply_unsigned, to_shift_count};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::stack::PerBank;
use crate::vm::trap::TrapKind;

operations! { r:
    Move => r.put(r.int(B)),
    MoveRef => r.put_object(r.object(B)),
    LoadInt => r.put(r.code.signed_wide()),
    // SAFETY: the verifier checked the index.
    LoadConstant => r.put(unsafe { r.machine.module.constant(r.code.wide()) }),
    LoadNone => r.put_object(None),
    GetGlobal => {
        let value = *r.global()?;
        r.put(value)
    },
    SetGlobal => {
        *r.global()? = r.int(A);
        Ok(())
    },
    GetRefGlobal => {
        let value = *r.ref_global()?;
        r.put_object(value)
    },
    SetRefGlobal => {
        r.machine.heap.record_store(r.object(A));
        *r.ref_global()? = r.object(A);
        Ok(())
    },
    Define => r.define(|counts| &mut counts.scalars),
    DefineRef => r.define(|counts| &mut counts.refs),

    Add => r.put(add(r.int(B), r.int(C))?),
    Sub => r.put(sub(r.int(B), r.int(C))?),
    Mul => r.put(mul(r.int(B), r.int(C))?),
    Div => r.put(div_rem(r.int(B), r.int(C))?.0),
    Rem => r.put(div_rem(r.int(B), r.int(C))?.1),
    MulAdd => r.put(add(mul(r.int(B), r.int(C))?, r.int(A))?),
    AddImm => r.put(add(r.int(B), r.signed(C))?),
    SubFromImm => r.put(sub(r.signed(C), r.int(B))?),
    MulImm => r.put(mul(r.int(B), r.signed(C))?),
    // Without a wide multiplier, dividing is faster than using the reciprocal.
    DivBy => match usize::BITS {
        64 => r.put(r.reciprocal().quotient(r.int(B))),
        _ => r.put(div_rem(r.int(B), r.divisor())?.0),
    },
    RemBy => match usize::BITS {
        64 => r.put(r.reciprocal().remainder(r.int(B))),
        _ => r.put(div_rem(r.int(B), r.divisor())?.1),
    },
    WrappingAdd => r.put(r.int(B).wrapping_add(r.int(C))),
    WrappingSub => r.put(r.int(B).wrapping_sub(r.int(C))),
    WrappingMul => r.put(r.int(B).wrapping_mul(r.int(C))),
    Min => r.put(r.int(B).min(r.int(C))),
    Max => r.put(r.int(B).max(r.int(C))),
    Abs => r.put(r.int(B).checked_abs().ok_or(TrapKind::Overflow)?),

    AddU64 => r.put_u64(check(r.u64(B).checked_add(r.u64(C)))?),
    SubU64 => r.put_u64(check(r.u64(B).checked_sub(r.u64(C)))?),
    MulU64 => r.put_u64(check(multiply_unsigned(r.u64(B), r.u64(C)))?),
    DivU64 => r.put_u64(div_rem_unsigned(r.u64(B), r.u64(C))?.0),
    RemU64 => r.put_u64(div_rem_unsigned(r.u64(B), r.u64(C))?.1),
    LtU64 => r.put(r.u64(B) < r.u64(C)),
    LeU64 => r.put(r.u64(B) <= r.u64(C)),

    And => r.put(r.int(B) & r.int(C)),
    Or => r.put(r.int(B) | r.int(C)),
    Xor => r.put(r.int(B) ^ r.int(C)),
    Shl => r.put(r.int(B) << to_shift_count(r.int(C))?),
    Shr => r.put(r.int(B) >> to_shift_count(r.int(C))?),
    ShrLogical => r.put((r.int(B) as u64 >> to_shift_count(r.int(C))?) as i64),
    AndImm => r.put(r.int(B) & r.code.unsigned(C) as i64),
    XorImm => r.put(r.int(B) ^ r.signed(C)),
    ShlImm => r.put(r.int(B) << r.bit_count(C, 64)),
    ShrImm => r.put(r.int(B) >> r.bit_count(C, 64)),
    ShrLogicalImm => r.put((r.int(B) as u64 >> r.bit_count(C, 64)) as i64),
    Rotl => r.put(r.int(B).rotate_left(r.u32(C))),
    LeadingZeros => r.put(r.int(B).leading_zeros()),
    TrailingZeros => r.put(r.int(B).trailing_zeros()),
    SwapBytes => r.put(r.int(B).swap_bytes()),

    Eq => r.put(r.int(B) == r.int(C)),
    Ne => r.put(r.int(B) != r.int(C)),
    Lt => r.put(r.int(B) < r.int(C)),
    Le => r.put(r.int(B) <= r.int(C)),
    RefEq => r.put(r.object(B) == r.object(C)),

    Assert => require(r.int(A) != 0, TrapKind::Assertion),
    AssertSome => require(r.object(A).is_some(), TrapKind::None),
    AssertUnsigned => require(r.int(A) >> r.bit_count(B, 64) == 0, TrapKind::Range),
    AssertSigned => {
        require(matches!(r.int(A) >> r.bit_count(B, 64), -1 | 0), TrapKind::Range)
    },

    JumpIfEq => r.branch(r.int(A) == r.int(B)),
    JumpIfNe => r.branch(r.int(A) != r.int(B)),
    JumpIfLt => r.branch(r.int(A) < r.int(B)),
    JumpIfLe => r.branch(r.int(A) <= r.int(B)),
    JumpIfEqImm => r.branch(r.int(A) == r.signed(B)),
    JumpIfNeImm => r.branch(r.int(A) != r.signed(B)),
    JumpIfLtImm => r.branch(r.int(A) < r.signed(B)),
    JumpIfGeImm => r.branch(r.int(A) >= r.signed(B)),
    JumpIfMask => r.branch(r.int(A) & r.code.unsigned(B) as i64 != 0),
    JumpUnlessMask => r.branch(r.int(A) & r.code.unsigned(B) as i64 == 0),
    JumpIfNone => r.branch(r.object(A).is_none()),
    JumpIfSome => r.branch(r.object(A).is_some()),
    Loop => {
        let (counter, limit) = (add(r.int(A), 1)?, r.int(B));
        r.put(counter)?;
        r.branch_back(counter < limit)
    },
    LoopThrough => {
        let repeats = r.int(A) < r.int(B);
        if repeats {
            r.put(r.int(A) + 1)?;
        }
        r.branch_back(repeats)
    },
    Jump => r.jump(true),

    // SAFETY: the verifier checked the index.
    Call => unsafe { r.call(r.code.unsigned(C)) },
    Return => {
        r.release_refs();
        r.leave(r.int(A))
    },
    ReturnRef => r.return_object(r.object(A)),
    ReturnUnit => {
        r.release_refs();
        r.leave(0)
    },
    Halt => Err(Break::Exit(Exit::Finished)),
}

impl<D: Decoder> Registers<'_, '_, D> {
    #[inline(always)]
    fn define(&mut self, select: impl FnOnce(&mut PerBank<u32>) -> &mut u32) -> Step {
        let mut counts = self.machine.stack.defined_globals();
        let count = select(&mut counts);
        *count = (*count).max(self.code.wide() + 1);
        // SAFETY: the verifier checked the global's index.
        unsafe { self.machine.stack.set_defined_globals(counts) };
        Ok(())
    }

    #[inline(always)]
    fn divisor(&self) -> i64 {
        // SAFETY: the verifier checked the index.
        unsafe { self.machine.module.divisor(self.code.unsigned(C)) }
    }

    /// Only on a 64-bit target.
    #[inline(always)]
    fn reciprocal(&self) -> &Reciprocal {
        // SAFETY: the verifier checked the index, and loading set the reciprocals.
        unsafe { self.machine.module.reciprocal(self.code.unsigned(C)) }
    }

    #[inline(always)]
    fn global(&mut self) -> Result<&mut i64, Break> {
        self.machine
            .stack
            .scalar_global(self.code.wide())
            .ok_or_else(|| TrapKind::UndefinedGlobal.into())
    }

    #[inline(always)]
    fn ref_global(&mut self) -> Result<&mut Slot, Break> {
        self.machine
            .stack
            .ref_global(self.code.wide())
            .ok_or_else(|| TrapKind::UndefinedGlobal.into())
    }
}
