//! The sized operations, compared with Rust's on boundary values.

use crate::assembler::{HALT, RETURN, assemble};
use crate::support::trap_kind;
use hakmem_core::bytecode::Op::{self, *};
use hakmem_core::bytecode::{ArrayKind, Instruction, Operand, SHORTEST, SortOrder};
use hakmem_core::vm::TrapKind::{self, DivisionByZero, Overflow};
use hakmem_core::vm::{Image, Vm};
use std::alloc::System;

type Outcome = Result<i64, TrapKind>;

pub const fn new(op: Op, a: u16, b: u16, c: u16) -> Instruction {
    Instruction::new(op, a, b, c)
}

/// Sets `slot` to `value`. Overwrites slot 15.
pub fn load(slot: u16, value: i64) -> [Instruction; 5] {
    [
        Instruction::wide(LoadInt, slot, (value >> 32) as u32),
        new(ShlImm, slot, slot, 32),
        Instruction::wide(LoadInt, 15, value as u32),
        new(ExtendU32, 15, 15, 0),
        new(Or, slot, slot, 15),
    ]
}

/// Traps unless `slot` holds `expected`. Overwrites slots 14 and 15.
pub fn assert_slot(slot: u16, expected: i64) -> Vec<Instruction> {
    [&load(14, expected)[..], &[new(Eq, 14, 14, slot), new(Assert, 14, 0, 0)]].concat()
}

pub fn run(parts: &[&[Instruction]]) -> Result<(), TrapKind> {
    run_with_function(parts, &[RETURN])
}

pub fn run_with_function(
    parts: &[&[Instruction]],
    function: &[Instruction],
) -> Result<(), TrapKind> {
    let bytes = assemble(&[&parts.concat()[..], &[HALT]].concat(), function);
    let builder = Vm::builder(Image::new(&bytes).unwrap(), &System).bind("f", || ());
    let outcome = builder.load().unwrap().run();
    if outcome.is_ok() { Ok(()) } else { Err(trap_kind(outcome)) }
}

/// The value of the accumulating operand.
const A: i64 = 0x5555_5555_4000_0001;

/// Checks `op` on each pair of `values`. An immediate takes those values that fit it.
pub fn check(op: Op, values: &[i64], model: impl Fn(i64, i64) -> Outcome) {
    let values = if cfg!(miri) { &values[..2] } else { values };
    let role = op.operands()[2];
    let fits = |&&c: &&i64| match role {
        Operand::Unused => c == values[0],
        Operand::Unsigned => u16::try_from(c).is_ok(),
        Operand::Bits32 => (0..32).contains(&c),
        _ => true,
    };
    for (&b, &c) in values.iter().flat_map(|b| values.iter().filter(fits).map(move |c| (b, c))) {
        let field = match role {
            Operand::Unused => 0,
            Operand::In => 3,
            _ => c as u16,
        };
        let expected = model(b, c);
        let value = expected.unwrap_or(0);
        let (widen, value) =
            if op.is_narrow(0) { (ExtendU32, value & 0xFFFF_FFFF) } else { (Move, value) };
        let code = [new(op, 1, 2, field), new(widen, 1, 1, 0)];
        let actual = run(&[&load(1, A), &load(2, b), &load(3, c), &code, &assert_slot(1, value)]);
        assert_eq!(actual, expected.map(drop), "{op:?}({b:#x}, {c:#x}), expected {expected:x?}");
    }
}

/// Some have garbage in the high half, which a 32-bit operation must ignore.
const INTEGERS: &[i64] = &[
    1,
    0,
    -1,
    31,
    32,
    0x80,
    0xFFFF,
    0x1_0000,
    0x7FFF_FFFF,
    0x8000_0000,
    0x7_0000_0000,
    0x1234_5678_9ABC_DEF0,
    i64::MIN,
    i64::MAX,
];

/// Checks operations against closures that take the operands as `$type`.
macro_rules! check_all {
    ($type:ty: $($($op:ident)+ = |$b:ident, $c:pat_param| $model:expr;)*) => {$(
        for op in [$($op),+] {
            check(op, INTEGERS, |b, c| {
                let ($b, $c) = (b as $type, c as $type);
                let outcome: Result<_, TrapKind> = $model;
                outcome.map(|value| value as i64)
            });
        }
    )*};
}

fn classify<T>(quotient: Option<T>, is_divisor_zero: bool) -> Result<T, TrapKind> {
    quotient.ok_or(if is_divisor_zero { DivisionByZero } else { Overflow })
}

#[test]
fn unchecked_32_bit_operations_match_rust() {
    check_all! { u32:
        Move32 ExtendU32 = |b, _| Ok(b);
        Add32 AddImm32 = |b, c| Ok(b.wrapping_add(c));
        Sub32 SubImm32 = |b, c| Ok(b.wrapping_sub(c));
        Mul32 MulImm32 = |b, c| Ok(b.wrapping_mul(c));
        MulAdd32 = |b, c| Ok((A as u32).wrapping_add(b.wrapping_mul(c)));
        And32 AndImm32 = |b, c| Ok(b & c);
        Or32 OrImm32 = |b, c| Ok(b | c);
        Xor32 XorImm32 = |b, c| Ok(b ^ c);
        Shl32 ShlImm32 = |b, c| Ok(b << (c % 32));
        ShrU32 ShrImmU32 = |b, c| Ok(b >> (c % 32));
        Rotl32 RotlImm32 = |b, c| Ok(b.rotate_left(c % 32));
        MinU32 = |b, c| Ok(b.min(c));
        MaxU32 = |b, c| Ok(b.max(c));
        Eq32 = |b, c| Ok(b == c);
        Ne32 = |b, c| Ok(b != c);
        LtU32 = |b, c| Ok(b < c);
        LeU32 = |b, c| Ok(b <= c);
        LeadingZeros32 = |b, _| Ok(b.leading_zeros());
        TrailingZeros32 = |b, _| Ok(b.trailing_zeros());
        CountOnes32 = |b, _| Ok(b.count_ones());
        SwapBytes32 = |b, _| Ok(b.swap_bytes());
    }
    check_all! { i32:
        ShrI32 ShrImmI32 = |b, c| Ok(b >> (c & 31));
        MinI32 = |b, c| Ok(b.min(c));
        MaxI32 = |b, c| Ok(b.max(c));
        LtI32 = |b, c| Ok(b < c);
        LeI32 = |b, c| Ok(b <= c);
        ExtendI32 = |b, _| Ok(b);
        ExtendI8 = |b, _| Ok(b as i8);
        ExtendI16 = |b, _| Ok(b as i16);
    }
}

#[test]
fn checked_32_bit_operations_match_rust() {
    check_all! { i32:
        AddI32 AddImmI32 = |b, c| b.checked_add(c).ok_or(Overflow);
        SubI32 SubImmI32 = |b, c| b.checked_sub(c).ok_or(Overflow);
        MulI32 MulImmI32 = |b, c| b.checked_mul(c).ok_or(Overflow);
        MulAddI32 = |b, c| b.checked_mul(c).and_then(|it| it.checked_add(A as i32)).ok_or(Overflow);
        DivI32 = |b, c| classify(b.checked_div(c), c == 0);
        RemI32 = |b, c| classify(b.checked_rem(c), c == 0);
        AbsI32 = |b, _| b.checked_abs().ok_or(Overflow);
    }
    check_all! { u32:
        AddU32 AddImmU32 = |b, c| b.checked_add(c).ok_or(Overflow);
        SubU32 SubImmU32 = |b, c| b.checked_sub(c).ok_or(Overflow);
        MulU32 = |b, c| b.checked_mul(c).ok_or(Overflow);
        DivU32 = |b, c| b.checked_div(c).ok_or(DivisionByZero);
        RemU32 = |b, c| b.checked_rem(c).ok_or(DivisionByZero);
    }
}

#[test]
fn unsigned_64_bit_operations_match_rust() {
    check_all! { u64:
        AddU64 = |b, c| b.checked_add(c).ok_or(Overflow);
        SubU64 = |b, c| b.checked_sub(c).ok_or(Overflow);
        MulU64 = |b, c| b.checked_mul(c).ok_or(Overflow);
        DivU64 = |b, c| b.checked_div(c).ok_or(DivisionByZero);
        RemU64 = |b, c| b.checked_rem(c).ok_or(DivisionByZero);
        LtU64 = |b, c| Ok(b < c);
        LeU64 = |b, c| Ok(b <= c);
        Rotl = |b, c| Ok(b.rotate_left(c as u32 % 64));
        LeadingZeros = |b, _| Ok(b.leading_zeros());
        TrailingZeros = |b, _| Ok(b.trailing_zeros());
        SwapBytes = |b, _| Ok(b.swap_bytes());
        ToIndex = |b, _| Ok(b.min(u32::MAX.into()));
    }
}

#[test]
fn powers_match_rust() {
    let values = [2, 3, 0, 1, -1, -2, 40, 62, 63, 64];
    let get_exponent = |c| u32::try_from(c).map_err(|_| TrapKind::Range);
    check(Pow, &values, |b, c| b.checked_pow(get_exponent(c)?).ok_or(Overflow));
    check(PowU64, &values, |b, c| {
        Ok((b as u64).checked_pow(get_exponent(c)?).ok_or(Overflow)? as i64)
    });
}

#[test]
fn range_checks_trap_just_outside_their_range() {
    for (op, bound, accepted, trap) in [
        (CheckSigned32, 7, -128..=127, Overflow),
        (CheckUnsigned32, 16, 0..=0xFFFF, Overflow),
        (CheckShift, 32, 0..=31, TrapKind::ShiftCount),
    ] {
        let (first, last) = (*accepted.start(), *accepted.end());
        for value in [first - 1, first, last, last + 1] {
            let expected = if accepted.contains(&value) { Ok(()) } else { Err(trap) };
            let code = [new(op, 1, bound, 0)];
            assert_eq!(run(&[&load(1, value ^ 5 << 32), &code]), expected, "{op:?} {value}");
        }
    }
}

pub fn from_f32(value: f32) -> i64 {
    value.to_bits().into()
}

pub fn to_f32(bits: i64) -> f32 {
    f32::from_bits(bits as u32)
}

const SINGLES: [f32; 8] = [1.5, -2.5, 0.0, 0.1, 3e9, -1e20, 1e19, 16_777_216.0];

#[test]
fn f32_operations_match_rust() {
    type Model = fn(f32, f32) -> f32;
    let models: [(Op, Model); 15] = [
        (F32Add, |b, c| b + c),
        (F32Sub, |b, c| b - c),
        (F32Mul, |b, c| b * c),
        (F32Div, |b, c| b / c),
        (F32Rem, |b, c| b % c),
        (F32MulAdd, |b, c| to_f32(A) + b * c),
        (F32MulSub, |b, c| to_f32(A) - b * c),
        (F32Min, f32::min),
        (F32Max, f32::max),
        (F32Neg, |b, _| -b),
        (F32Abs, |b, _| b.abs()),
        (F32Sqrt, |b, _| b.sqrt()),
        (F32Floor, |b, _| b.floor()),
        (F32Ceil, |b, _| b.ceil()),
        (F32Round, |b, _| b.round()),
    ];
    for (op, model) in models {
        // The bits of a NaN result are unspecified.
        let gives_number = |&value: &f32| !model(value, value).is_nan();
        let values: Vec<_> = SINGLES.into_iter().filter(gives_number).map(from_f32).collect();
        check(op, &values, |b, c| Ok(from_f32(model(to_f32(b), to_f32(c)))));
    }
    let values = [1.0, f32::NAN, -0.0, 0.0].map(from_f32);
    check(F32Eq, &values, |b, c| Ok((to_f32(b) == to_f32(c)).into()));
    check(F32Lt, &values, |b, c| Ok((to_f32(b) < to_f32(c)).into()));
    check(F32Le, &values, |b, c| Ok((to_f32(b) <= to_f32(c)).into()));
}

#[test]
fn conversions_match_as() {
    check_all! { i64:
        I32ToF32 = |b, _| Ok((b as i32 as f32).to_bits());
        U32ToF32 = |b, _| Ok((b as u32 as f32).to_bits());
        I64ToF32 = |b, _| Ok((b as f32).to_bits());
        U64ToF32 = |b, _| Ok((b as u64 as f32).to_bits());
        I32ToF64 = |b, _| Ok(f64::from(b as i32).to_bits());
        U32ToF64 = |b, _| Ok(f64::from(b as u32).to_bits());
        U64ToF64 = |b, _| Ok((b as u64 as f64).to_bits());
    }
    let to_f64 = |bits| f64::from_bits(bits as u64);
    let numbers = SINGLES.map(|value| (f64::from(value) * 1.1).to_bits() as i64);
    check(F64ToF32, &numbers, |b, _| Ok(from_f32(to_f64(b) as f32)));
    check(F32ToF64, &SINGLES.map(from_f32), |b, _| Ok(f64::from(to_f32(b)).to_bits() as i64));

    let doubles = [&numbers[..], &[f64::NAN.to_bits() as i64]].concat();
    check(F64ToI32, &doubles, |b, _| Ok((to_f64(b) as i32).into()));
    check(F64ToU32, &doubles, |b, _| Ok((to_f64(b) as u32).into()));
    check(F64ToU64, &doubles, |b, _| Ok(to_f64(b) as u64 as i64));
    let singles = [&SINGLES.map(from_f32)[..], &[from_f32(f32::NAN)]].concat();
    check(F32ToI32, &singles, |b, _| Ok((to_f32(b) as i32).into()));
    check(F32ToU32, &singles, |b, _| Ok((to_f32(b) as u32).into()));
    check(F32ToI64, &singles, |b, _| Ok(to_f32(b) as i64));
    check(F32ToU64, &singles, |b, _| Ok(to_f32(b) as u64 as i64));
}

#[test]
#[cfg_attr(miri, ignore = "thousands of images")]
fn branches_are_taken_when_their_condition_holds() {
    type Condition = fn(i64, i64) -> bool;
    let conditions: [(&[Op], Condition); 14] = [
        (&[JumpIfEq32, JumpIfEqImm32], |a, b| a as u32 == b as u32),
        (&[JumpIfNe32, JumpIfNeImm32], |a, b| a as u32 != b as u32),
        (&[JumpIfLtI32, JumpIfLtImmI32], |a, b| (a as i32) < b as i32),
        (&[JumpIfLtU32, JumpIfLtImmU32], |a, b| (a as u32) < b as u32),
        (&[JumpIfLeI32], |a, b| a as i32 <= b as i32),
        (&[JumpIfLeU32], |a, b| a as u32 <= b as u32),
        (&[JumpIfGeImmI32], |a, b| a as i32 >= b as i32),
        (&[JumpIfGeImmU32], |a, b| a as u32 >= b as u32),
        (&[JumpIfMask32], |a, b| a & b != 0),
        (&[JumpUnlessMask32], |a, b| a & b == 0),
        (&[JumpIfF32Lt], |a, b| to_f32(a) < to_f32(b)),
        (&[JumpIfF32Le], |a, b| to_f32(a) <= to_f32(b)),
        (&[JumpUnlessF32Lt], |a, b| !to_f32(a).lt(&to_f32(b))),
        (&[JumpUnlessF32Le], |a, b| !to_f32(a).le(&to_f32(b))),
    ];
    let pairs = || INTEGERS.iter().flat_map(|&a| INTEGERS.iter().map(move |&b| (a, b)));
    for (ops, condition) in conditions {
        for (&op, (a, b)) in ops.iter().flat_map(|op| pairs().map(move |pair| (op, pair))) {
            let is_immediate = op.operands()[1] == Operand::Unsigned;
            let Ok(field) = u16::try_from(if is_immediate { b } else { 2 }) else { continue };
            let code = [new(LoadInt, 3, 0, 0), new(op, 1, field, 1), new(Assert, 3, 0, 0)];
            let is_taken = run(&[&load(1, a), &load(2, b), &code]).is_ok();
            assert_eq!(is_taken, condition(a, b), "{op:?}({a:#x}, {b:#x})");
        }
    }
}

#[test]
fn loops_count_in_their_own_type() {
    for (op, start, limit, iteration_count) in [
        (LoopI32, -2, 3, 5),
        (LoopU32, 0x7FFF_FFFE, 0x8000_0001, 3),
        (LoopThroughI32, -2, 3, 6),
        (LoopThroughI32, 0x7FFF_FFFE, 0x7FFF_FFFF, 2),
        (LoopThroughU32, 0x7FFF_FFFE, 0x8000_0001, 4),
        (LoopThroughU32, 0xFFFF_FFFE, 0xFFFF_FFFF, 2),
    ] {
        let code = [new(LoadInt, 3, 0, 0), new(AddImm, 3, 3, 1), new(op, 1, 2, 2)];
        let outcome =
            run(&[&load(1, start), &load(2, limit), &code, &assert_slot(3, iteration_count)]);
        assert_eq!(outcome, Ok(()), "{op:?} from {start:#x}");
    }
}

#[test]
fn elements_keep_their_width_and_sign() {
    const VALUE: i64 = 0x1122_3344_8899_AABB;
    for (kind, store, read, expected) in [
        (ArrayKind::Bytes, Store8, LoadU8, 0xBB),
        (ArrayKind::Bytes, Store8, LoadI8, 0xFFFF_FFBB),
        (ArrayKind::Packed16, Store16, LoadU16, 0xAABB),
        (ArrayKind::Packed16, Store16, LoadI16, 0xFFFF_AABB),
        (ArrayKind::Packed32, Store32, Load32, 0x8899_AABB),
        (ArrayKind::Scalars, Store64, Load64, VALUE),
    ] {
        let widen = new(if read == Load64 { Move } else { ExtendU32 }, 4, 4, 0);
        let run_at = |store_index: i64, load_index: i64, expected| {
            run(&[
                &[new(NewArray, 1, kind as u16, 0), new(LoadInt, 1, 3, 0), new(LoadInt, 2, 0, 0)],
                &[new(FillPacked, 1, 1, 2)],
                &load(1, store_index | 9 << 32),
                &load(2, load_index | 9 << 32),
                &load(3, VALUE),
                &[new(store, 1, 1, 3), new(read, 4, 1, 2), widen],
                &assert_slot(4, expected),
            ])
        };
        assert_eq!(run_at(2, 2, expected), Ok(()), "{read:?}");
        assert_eq!(run_at(1, 2, 0), Ok(()), "{read:?}");
        assert_eq!(run_at(3, 0, 0), Err(TrapKind::Index), "{store:?}");
        assert_eq!(run_at(0, 3, 0), Err(TrapKind::Index), "{read:?}");
    }
}

#[test]
fn packed_arrays_sort_in_each_order() {
    let floats = [f32::NEG_INFINITY, -1.0, 0.5, f32::INFINITY, -f32::NAN].map(from_f32);
    for (kind, order, sorted) in [
        (ArrayKind::Bytes, SortOrder::Signed, [0x80, 0xFF, 0, 1, 0x7F]),
        (ArrayKind::Packed16, SortOrder::Unsigned, [0, 1, 0x7FFF, 0x8000, 0xFFFF]),
        (ArrayKind::Packed32, SortOrder::Float, floats),
    ] {
        let mut code = vec![new(NewArray, 1, kind as u16, 0)];
        for index in [3, 0, 4, 2, 1] {
            code.extend(load(1, sorted[index]));
            code.push(new(PushPacked, 1, 1, 0));
        }
        code.push(new(SortPacked, 1, order as u16, 0));
        for expected in sorted.into_iter().rev() {
            code.push(new(Pop, 1, 1, 0));
            code.extend(assert_slot(1, expected));
        }
        assert_eq!(run(&[&code]), Ok(()), "{kind:?} {order:?}");
    }
}

#[test]
fn sized_values_are_formatted_as_in_rust() {
    for (op, value, format, expected) in [
        (TextU64, -1, 0, u64::MAX.to_string()),
        (TextF32, from_f32(0.1), SHORTEST, "0.1".to_string()),
        (TextChar, 'é' as i64, 0, "é".to_string()),
    ] {
        let mut code = vec![new(op, 1, format, 0), new(TextEnd, 1, 0, 0), new(Len, 1, 1, 0)];
        code.extend(assert_slot(1, expected.len() as i64));
        for (index, byte) in (0..).zip(expected.bytes()) {
            code.extend([new(LoadInt, 1, index, 0), new(GetByte, 1, 1, 1)]);
            code.extend(assert_slot(1, byte.into()));
        }
        assert_eq!(run(&[&load(1, value), &code]), Ok(()), "{op:?}");
    }
    assert_eq!(run(&[&load(1, 0xD800), &[new(TextChar, 1, 0, 0)]]), Err(TrapKind::Range));
}
