//! Jump tables, indirect calls, several results and rounding, in generated code.

use crate::JITS;
use crate::assembler::{HALT, assemble_functions};
use crate::instructions::{COUNTER, LIMIT, count_words, create_loop, new};
use hakmem_core::bytecode::Instruction;
use hakmem_core::bytecode::Op::{self, *};
use hakmem_core::jit::{Jit, Status};
use hakmem_core::vm::{Error, Image, TrapKind, Vm};
use std::alloc::System;

const SUM: u16 = 1;

/// A top level that runs `body` `count` times, and asserts that `SUM` is then `expected`.
fn create_top_level(body: &[Instruction], count: u16, expected: u32) -> Vec<Instruction> {
    let prologue = [new(LoadInt, SUM, 0, 0), new(LoadInt, LIMIT, count, 0)];
    let epilogue =
        [Instruction::wide(LoadInt, 2, expected), new(Eq, 2, 2, SUM), new(Assert, 2, 0, 0), HALT];
    [&prologue[..], &create_loop(Loop, body), &epilogue].concat()
}

/// Checks that each engine ends with `expected` and the interpreter's fuel, and returns how often
/// the engines entered generated code at most.
#[track_caller]
fn compare_engines(
    functions: &[&[Instruction]],
    constants: &[i64],
    expected: Result<(), TrapKind>,
) -> u64 {
    let bytes = assemble_functions(functions, constants, "f:iv");
    let run = |jit: Jit| {
        let builder = Vm::builder(Image::new(&bytes).unwrap(), &System).bind("f", |_: i64| ());
        let mut vm = builder.jit(jit).load().unwrap();
        vm.set_fuel(1 << 20);
        let outcome = vm.run().map_err(|error| match error {
            Error::Trap(trap) => trap.kind(),
            _ => panic!("{error}"),
        });
        assert_eq!(outcome, expected);
        (vm.fuel(), vm.jit_report())
    };
    let (expected_fuel, _) = run(Jit::new());
    let count_entries = |engine: hakmem_std::jit::Engine| {
        let (fuel, report) = run(engine.jit().eager().hot_at(1).max_regions(1));
        assert_eq!((fuel, &report[0].status), (expected_fuel, &Status::Adopted), "{engine:?}");
        report[0].entries
    };
    JITS.into_iter().map(count_entries).max().unwrap()
}

#[test]
fn jump_table_takes_each_case_and_the_default() {
    for case_count in [0, 1, 2, 3, 7] {
        // Case `k` skips `k + 1` of the increments, and the default skips none.
        let cases = (0..case_count).map(|k| new(JumpIfEqImm32, COUNTER, k, case_count));
        let table = [new(JumpTable, COUNTER, case_count, 1)].into_iter().chain(cases);
        let body = Vec::from_iter(table.chain([new(AddImm, SUM, SUM, 1); 8]));
        let expected = (0..20).map(|k| if k < case_count { 7 - u32::from(k) } else { 8 }).sum();
        assert!(compare_engines(&[&create_top_level(&body, 20, expected)], &[], Ok(())) <= 2);
    }
}

#[test]
fn jump_table_case_can_jump_back() {
    let head = [new(AddImm, SUM, SUM, 1), new(AndImm, 2, SUM, 3), new(JumpTable, 2, 3, 1)];
    let create_case = |k: u16| {
        let distance = if k == 0 { 2 } else { -count_words(&head) - i32::from(k) - 1 };
        new(JumpIfEqImm32, 2, k, 0).with_distance(distance).unwrap()
    };
    // The iterations end at sums of 3, 4, 7, 8 and so on.
    let body = [head, [0, 1, 2].map(create_case)].concat();
    assert!(compare_engines(&[&create_top_level(&body, 20, 40)], &[], Ok(())) <= 2);
}

#[test]
fn indirect_call_reaches_known_and_unknown_callees() {
    let create_value = |signature: i64, index: i64| signature << 32 | index;
    let double = [new(MulImm, 0, 0, 2), new(Return, 0, 0, 0)];
    let constant = [new(LoadInt, 0, 100, 0), new(Return, 0, 0, 0)];
    // Alternates between constant 0 and the value after it.
    let body = [
        new(LoadConstant, 14, 0, 0),
        new(AndImm, 2, COUNTER, 1),
        new(Add, 14, 14, 2),
        new(Move, 15, COUNTER, 0),
        new(CallIndirect, 14, 1, 7),
        new(Add, SUM, SUM, 14),
    ];
    let functions: [&[_]; 3] = [&create_top_level(&body, 20, 180 + 1000), &double, &constant];
    assert!(compare_engines(&functions, &[create_value(7, 1), create_value(7, 2)], Ok(())) <= 2);
    assert!(compare_engines(&functions, &[create_value(7, 1)], Ok(())) > 2);
    // The second iteration calls function 3, which does not exist.
    compare_engines(&functions, &[create_value(7, 2)], Err(TrapKind::IndirectCall));
}

#[test]
fn several_results_return_to_generated_code() {
    let function = [
        new(MulImm, 1, 0, 3),
        new(LoadStr, 0, 0, 0),
        new(LoadStr, 1, 0, 0),
        new(ReturnMany, 2, 2, 1),
    ];
    let body = [
        // The call destroys the loop's slots.
        new(Move, 2, LIMIT, 0),
        new(Move, 3, COUNTER, 0),
        new(Move, 6, COUNTER, 0),
        new(Call, 5, 1, 1),
        new(Move, LIMIT, 2, 0),
        new(Move, COUNTER, 3, 0),
        new(Add, SUM, SUM, 6),
        new(Add, SUM, SUM, 7),
        new(AssertSome, 1, 0, 0),
        new(RefEq, 2, 1, 2),
        new(Add, SUM, SUM, 2),
    ];
    assert!(compare_engines(&[&create_top_level(&body, 20, 4 * 190), &function], &[], Ok(())) <= 3);
}

#[test]
fn rounding_matches_rust_at_each_boundary() {
    let magnitudes = [0.0, 0.3, 0.5, 1.0, 1.5, 2.5, 8_388_607.5, 4_503_599_627_370_495.5, 1e30];
    let values = magnitudes.into_iter().chain([f64::INFINITY]).flat_map(|it| [it, -it]);
    type Function = fn(f64) -> f64;
    let operations: [(Op, Op, Function); 4] = [
        (Floor, F32Floor, f64::floor),
        (Ceil, F32Ceil, f64::ceil),
        (Trunc, F32Trunc, f64::trunc),
        (Nearest, F32Nearest, f64::round_ties_even),
    ];
    for (double_op, single_op, round) in operations {
        let (mut body, mut constants) = (Vec::new(), Vec::new());
        for value in values.clone() {
            let singles = [value as f32, round((value as f32).into()) as f32];
            for (op, bits) in [
                (double_op, [value, round(value)].map(|it| it.to_bits() as i64)),
                (single_op, singles.map(|it| it.to_bits().into())),
            ] {
                let index = constants.len() as u16;
                constants.extend(bits);
                body.extend([new(LoadConstant, 2, index, 0), new(LoadConstant, 3, index + 1, 0)]);
                body.extend([new(op, 2, 2, 0), new(Eq, 2, 2, 3), new(Assert, 2, 0, 0)]);
            }
        }
        assert!(compare_engines(&[&create_top_level(&body, 4, 0)], &constants, Ok(())) <= 2);
    }
}

#[test]
fn checked_truncation_overflows_at_its_bounds() {
    for (op, bit_count, inside, outside) in [
        (TruncSigned, 31, -2_147_483_648.9, -2_147_483_649.0),
        (TruncSigned, 31, 2_147_483_647.9, 2_147_483_648.0),
        (TruncSigned, 63, i64::MIN as f64, (i64::MIN as f64).next_down()),
        (TruncSigned, 63, 0.5, f64::NAN),
        (TruncUnsigned, 31, -0.9, -1.0),
        (TruncUnsigned, 31, 4_294_967_295.5, 4_294_967_296.0),
    ] {
        let constants = [inside.to_bits() as i64, inside as i64, f64::to_bits(outside) as i64];
        // Only the last iteration converts `outside`, and a wrong result fails the assertion.
        let body = [
            new(LoadConstant, 2, 0, 0),
            new(JumpIfLtImm, COUNTER, 5, 1),
            new(LoadConstant, 2, 2, 0),
            new(op, 2, 2, bit_count),
            new(LoadConstant, 3, 1, 0),
            new(Eq, 2, 2, 3),
            new(Assert, 2, 0, 0),
        ];
        compare_engines(&[&create_top_level(&body, 6, 0)], &constants, Err(TrapKind::Overflow));
    }
}

#[test]
fn memory_access_follows_growth() {
    // Each iteration adds 4,096 bytes, and stores its counter in the last four.
    let body = [
        new(MemorySize, 2, 0, 0),
        new(AddImm32, 3, 2, 4096),
        new(ExtendU32, 3, 3, 0),
        new(MemoryGrow, 3, 3, 1),
        new(MemoryStore32, COUNTER, 2, 4092),
        new(MemoryLoad32, 3, 2, 4092),
        new(ExtendU32, 3, 3, 0),
        new(Add, SUM, SUM, 3),
    ];
    assert!(compare_engines(&[&create_top_level(&body, 20, 190)], &[], Ok(())) <= 2);
    let body = [&body[..], &[new(JumpIfLtImm, COUNTER, 9, 2), new(MemoryLoad32, 3, 2, 4093)]];
    compare_engines(&[&create_top_level(&body.concat(), 20, 0)], &[], Err(TrapKind::MemoryAccess));
}

#[test]
fn memory_accesses_from_one_address_share_a_bounds_check() {
    // Iteration `i` accesses the 12 bytes from address `i`, of 64.
    let body = [
        new(LoadInt, 3, 64, 0),
        new(MemoryGrow, 3, 3, 1),
        new(MemoryStore8, COUNTER, COUNTER, 0),
        new(MemoryLoad64, 2, COUNTER, 4),
        new(MemoryLoadU8, 3, COUNTER, 0),
        new(ExtendU32, 3, 3, 0),
        new(Add, SUM, SUM, 3),
        new(Add, SUM, SUM, 2),
    ];
    assert!(compare_engines(&[&create_top_level(&body, 53, 53 * 52 / 2)], &[], Ok(())) <= 2);
    compare_engines(&[&create_top_level(&body, 54, 0)], &[], Err(TrapKind::MemoryAccess));
}
