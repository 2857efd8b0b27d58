//! The operations for other front ends.

use crate::assembler::{HALT, RETURN, assemble};
use crate::operations::{assert_slot, check, from_f32, load, new, run, run_with_function, to_f32};
use hakmem_core::bytecode::Instruction;
use hakmem_core::bytecode::Op::*;
use hakmem_core::vm::{Image, TrapKind};

fn is_valid(top_level: &[Instruction]) -> bool {
    Image::new(&assemble(&[top_level, &[HALT]].concat(), &[RETURN])).is_ok()
}

#[test]
fn jump_table_selects_a_case_or_the_default() {
    for (selector, expected) in [(0, 3), (1, 2), (2, 1), (3, 4), (-1, 4), (1 << 32, 3)] {
        for case_len in [1, 2] {
            let widen = |it: Instruction| if case_len == 2 { it.with_prefix() } else { it };
            // Case `k` skips `k + 1` of the four increments.
            let case = |k: u16| widen(new(JumpIfEqImm32, 1, k, (2 - k) * case_len + k + 1));
            let outcome = run(&[
                &load(1, selector),
                &[new(LoadInt, 2, 0, 0), widen(new(JumpTable, 1, 3, case_len))],
                &[0, 1, 2].map(case),
                &[new(AddImm, 2, 2, 1); 4],
                &assert_slot(2, expected),
            ]);
            assert_eq!(outcome, Ok(()), "selector {selector}, cases of {case_len} words");
        }
    }
}

#[test]
fn jump_table_requires_its_cases() {
    let (table, case) = (new(JumpTable, 1, 2, 1), |a, k| new(JumpIfEqImm32, a, k, 0));
    assert!(is_valid(&[table, case(1, 0), case(1, 1)]));
    assert!(!is_valid(&[table, case(1, 0)]));
    assert!(!is_valid(&[table, case(1, 0), case(1, 2)]));
    assert!(!is_valid(&[table, case(1, 0), case(2, 1)]));
    assert!(!is_valid(&[table, case(1, 0), case(1, 1).with_prefix()]));
    assert!(!is_valid(&[new(JumpTable, 1, 1, 0), case(1, 0)]));
}

#[test]
fn indirect_call_checks_its_function_and_signature() {
    let function = [new(AddImm, 0, 0, 2), new(Return, 0, 0, 0)];
    let refused = Err(TrapKind::IndirectCall);
    for (signature, index, expected) in
        [(300, 1, Ok(())), (301, 1, refused), (300, 0, refused), (300, 2, refused)]
    {
        // The callee's frame ends past the caller's, so the stack must grow.
        let call = [new(LoadInt, 11, 40, 0), new(CallIndirect, 10, 10, 300)];
        let code: [&[_]; _] = [&load(10, signature << 32 | index), &call, &assert_slot(10, 42)];
        assert_eq!(run_with_function(&code, &function), expected, "{signature}, {index}");
    }
    // The callee could overwrite a return address in a global.
    assert!(is_valid(&[new(CallIndirect, 1, 1, 0)]) && !is_valid(&[new(CallIndirect, 0, 1, 0)]));
}

#[test]
fn several_results_are_left_in_the_windows() {
    let function = [
        new(LoadInt, 0, 5, 0),
        new(LoadInt, 1, 6, 0),
        new(LoadStr, 0, 0, 0),
        new(LoadStr, 1, 0, 0),
        new(LoadStr, 2, 0, 0),
        new(ReturnMany, 2, 3, 2),
    ];
    let call = [new(Call, 3, 3, 1), new(AssertSome, 3, 0, 0), new(AssertSome, 4, 0, 0)];
    let code: [&[_]; _] = [&call, &assert_slot(4, 5), &assert_slot(5, 6)];
    assert_eq!(run_with_function(&code, &function), Ok(()));
    let code: [&[_]; _] = [&call, &[new(AssertSome, 5, 0, 0)]];
    assert_eq!(run_with_function(&code, &function), Err(TrapKind::None));
}

/// Creates a linear memory of 16 zero bytes.
const MEMORY: &[Instruction] = &[new(LoadInt, 1, 16, 0), new(MemoryGrow, 1, 1, 1)];

#[test]
fn memory_access_is_little_endian_and_bounded() {
    const VALUE: i64 = 0x1122_3344_8899_AABB;
    for (store, read, size, expected) in [
        (MemoryStore8, MemoryLoadU8, 1, 0xBB),
        (MemoryStore8, MemoryLoadI8, 1, 0xFFFF_FFBB),
        (MemoryStore16, MemoryLoadU16, 2, 0xAABB),
        (MemoryStore16, MemoryLoadI16, 2, 0xFFFF_AABB),
        (MemoryStore32, MemoryLoad32, 4, 0x8899_AABB),
        (MemoryStore64, MemoryLoad64, 8, VALUE),
    ] {
        let last = 16 - size;
        let widen = new(if size == 8 { Move } else { ExtendU32 }, 3, 3, 0);
        let code = [new(store, 2, 1, 3), new(read, 3, 1, 3), widen, new(MemoryLoadU8, 4, 1, 3)];
        let outcome = run(&[
            MEMORY,
            &load(1, last - 3),
            &load(2, VALUE),
            &code,
            &[new(ExtendU32, 4, 4, 0)],
            &assert_slot(3, expected),
            &assert_slot(4, 0xBB),
        ]);
        assert_eq!(outcome, Ok(()), "{read:?}");
        for (op, address) in [(store, last - 2), (read, last - 2), (store, -1), (read, -1)] {
            let outcome = run(&[MEMORY, &load(1, address), &[new(op, 2, 1, 3)]]);
            assert_eq!(outcome, Err(TrapKind::MemoryAccess), "{op:?} at {address} + 3");
        }
        assert_eq!(run(&[&[new(read, 2, 1, 0)]]), Err(TrapKind::MemoryAccess));
    }
}

#[test]
fn memory_is_copied_and_filled_within_its_bounds() {
    for (op, operands, expected) in [
        (MemoryCopy, [1, 0, 4], Ok(0x0807_0604_0302_0101)),
        (MemoryCopy, [16, 16, 0], Ok(0x0807_0605_0403_0201)),
        (MemoryCopy, [0, 13, 4], Err(TrapKind::MemoryAccess)),
        (MemoryCopy, [13, 0, 4], Err(TrapKind::MemoryAccess)),
        (MemoryFill, [2, 0x1EE, 3], Ok(0x0807_06EE_EEEE_0201)),
        (MemoryFill, [1, 0, -1], Err(TrapKind::MemoryAccess)),
    ] {
        let outcome = run(&[
            MEMORY,
            &load(4, 0x0807_0605_0403_0201),
            &[new(LoadInt, 5, 0, 0), new(MemoryStore64, 4, 5, 0)],
            &[1, 2, 3].map(|slot| load(slot, operands[usize::from(slot) - 1])).concat(),
            &[new(op, 1, 2, 3), new(MemoryLoad64, 4, 5, 0)],
            &assert_slot(4, expected.unwrap_or(0)),
        ]);
        assert_eq!(outcome, expected.map(drop), "{op:?} {operands:?}");
    }
}

#[test]
fn extended_float_operations_match_rust() {
    let values = [2.5, -0.5, 3.5, -1.75, 1e20];
    let singles = values.map(|value: f64| from_f32(value as f32));
    check(F32CopySign, &singles, |b, c| Ok(from_f32(to_f32(b).copysign(to_f32(c)))));
    check(F32Trunc, &singles, |b, _| Ok(from_f32(to_f32(b).trunc())));
    check(F32Nearest, &singles, |b, _| Ok(from_f32(to_f32(b).round_ties_even())));

    let (from_f64, to_f64) = (|it: f64| it.to_bits() as i64, |it| f64::from_bits(it as u64));
    let doubles = values.map(from_f64);
    check(FloatCopySign, &doubles, |b, c| Ok(from_f64(to_f64(b).copysign(to_f64(c)))));
    check(Trunc, &doubles, |b, _| Ok(from_f64(to_f64(b).trunc())));
    check(Nearest, &doubles, |b, _| Ok(from_f64(to_f64(b).round_ties_even())));

    for (op, bit_count, value, expected) in [
        (TruncSigned, 31, -2_147_483_648.9, Some(i32::MIN.into())),
        (TruncSigned, 31, 2_147_483_648.0, None),
        (TruncSigned, 63, i64::MIN as f64, Some(i64::MIN)),
        (TruncSigned, 63, f64::NAN, None),
        (TruncUnsigned, 31, -0.9, Some(0)),
        (TruncUnsigned, 31, -1.0, None),
        (TruncUnsigned, 31, 4_294_967_295.5, Some(u32::MAX.into())),
        (TruncUnsigned, 63, u64::MAX as f64, None),
    ] {
        let code = [new(op, 1, 1, bit_count)];
        let outcome =
            run(&[&load(1, from_f64(value)), &code, &assert_slot(1, expected.unwrap_or(0))]);
        assert_eq!(outcome, expected.map(drop).ok_or(TrapKind::Overflow), "{op:?} {value}");
    }
}
