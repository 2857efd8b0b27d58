//! Random sequences of the scalar and array operations, in generated code and in the interpreter.

use crate::JITS;
use crate::assembler::{HALT, RETURN, assemble};
use fastrand::Rng;
use hakmem_core::bytecode::Op::{self, *};
use hakmem_core::bytecode::{
    ArrayKind, Class, Effect, Feature, Instruction, Location, Operand, ScalarType,
};
use hakmem_core::jit::{Jit, Report, Status};
use hakmem_core::vm::{Error, Image, TrapKind, Vm};
use hakmem_std::jit::Engine;
use std::alloc::System;
use std::ops::Range;

/// The scalar slots that the random operations use. Slot 0 is a global.
const VALUES: Range<u16> = 0..10;
const INDEX: u16 = 11;
pub const COUNTER: u16 = 12;
pub const LIMIT: u16 = 13;
const TEMPORARY: u16 = 14;
const DIGEST: u16 = 15;

/// Reference slot `1 + i` holds an array of the kind and the element load at index `i`.
const ARRAYS: [(ArrayKind, Op); 4] = [
    (ArrayKind::Bytes, LoadU8),
    (ArrayKind::Packed16, LoadU16),
    (ArrayKind::Packed32, Load32),
    (ArrayKind::Scalars, Load64),
];
const ARRAY_LEN: u16 = 16;
const ITERATION_COUNT: u32 = 8;

pub const fn new(op: Op, a: u16, b: u16, c: u16) -> Instruction {
    Instruction::new(op, a, b, c)
}

pub fn count_words(code: &[Instruction]) -> i32 {
    code.iter().map(|instruction| instruction.word_count() as i32).sum()
}

/// `body`, repeated by the loop instruction `op` while `COUNTER` is below `LIMIT`.
pub fn create_loop(op: Op, body: &[Instruction]) -> Vec<Instruction> {
    let back_edge = new(op, COUNTER, LIMIT, 0).with_prefix().with_distance(-count_words(body) - 2);
    [&[Instruction::wide(LoadInt, COUNTER, 0)], body, &[back_edge.unwrap()]].concat()
}

/// `body`, which `branch` skips.
fn create_conditional(branch: Instruction, body: &[Instruction]) -> Vec<Instruction> {
    [&[branch.with_distance(count_words(body)).unwrap()], body].concat()
}

fn create_prologue(rng: &mut Rng) -> Vec<Instruction> {
    let mut code = vec![Instruction::wide(LoadInt, LIMIT, ITERATION_COUNT)];
    for slot in VALUES {
        let value = match rng.u8(..6) {
            0 => rng.i64(..),
            1 => (rng.f64() * 200.0 - 100.0).to_bits() as i64,
            2 => (rng.f32() * 200.0 - 100.0).to_bits().into(),
            3 => (1_i64 << [31, 32, 63][rng.usize(..3)]).wrapping_add(rng.i64(-2..2)),
            _ => rng.i64(-4..40),
        };
        code.push(Instruction::wide(LoadInt, slot, value as u32));
        if i32::try_from(value).is_err() {
            code.extend([
                new(ExtendU32, slot, slot, 0),
                Instruction::wide(LoadInt, TEMPORARY, (value >> 32) as u32),
                new(ShlImm, TEMPORARY, TEMPORARY, 32),
                new(Or, slot, slot, TEMPORARY),
            ]);
        }
    }
    code.push(Instruction::wide(LoadInt, TEMPORARY, ARRAY_LEN.into()));
    for (slot, (kind, _)) in (1..).zip(ARRAYS) {
        let fill = if kind == ArrayKind::Scalars { Fill } else { FillPacked };
        code.extend([new(NewArray, slot, kind as u16, 64), new(fill, slot, TEMPORARY, slot)]);
    }
    code.push(new(MemoryGrow, TEMPORARY, TEMPORARY, 1));
    code
}

/// Hashes the values and the arrays, and then consumes an amount of fuel that depends on the hash.
fn create_epilogue() -> Vec<Instruction> {
    let mix = |slot| {
        [
            new(Xor, DIGEST, DIGEST, slot),
            new(WrappingMul, DIGEST, DIGEST, INDEX),
            new(SwapBytes, DIGEST, DIGEST, 0),
        ]
    };
    let mut code =
        vec![Instruction::wide(LoadInt, INDEX, 0x9E37_79B1), Instruction::wide(LoadInt, DIGEST, 0)];
    code.extend(VALUES.flat_map(mix));
    for (slot, (_, load)) in (1..).zip(ARRAYS) {
        code.push(new(Len, LIMIT, slot, 0));
        code.extend(create_loop(
            Loop,
            &[&[new(load, TEMPORARY, slot, COUNTER)], &mix(TEMPORARY)[..]].concat(),
        ));
    }
    code.push(new(MemorySize, LIMIT, 0, 0));
    let load = new(MemoryLoadU8, TEMPORARY, COUNTER, 0);
    code.extend(create_loop(Loop, &[&[load], &mix(TEMPORARY)[..]].concat()));
    code.push(new(AndImm, LIMIT, DIGEST, 0x3FF));
    code.extend(create_loop(Loop, &[]));
    code
}

/// The array that `op` may access, or `None` if this test does not cover `op`.
fn select_array(op: Op, rng: &mut Rng) -> Option<u16> {
    use Location::{Bytes, Length, Packed, Scalars};
    let uses_refs = op.operands().iter().any(|it| matches!(it, Operand::Ref | Operand::RefOut));
    match (op, op.effect()) {
        _ if op.feature() == Feature::Memory => (op.class() == Class::Plain).then_some(0),
        _ if !matches!(
            op.feature(),
            Feature::Base | Feature::F32 | Feature::F64 | Feature::FloatExtras
        ) =>
        {
            None
        }
        (PushByte, _) | (_, Effect::Read(Bytes(_)) | Effect::Write(Bytes(_))) => Some(1),
        (_, Effect::Read(Packed(size)) | Effect::Write(Packed(size))) => {
            Some(2 + u16::from(size) / 4)
        }
        (Push, _) | (_, Effect::Read(Scalars) | Effect::Write(Scalars)) => Some(4),
        (PushPacked, _) => Some(rng.u16(1..4)),
        (Pop, _) | (_, Effect::Read(Length)) => Some(rng.u16(1..5)),
        _ if uses_refs || op.operands()[2] == Operand::BackTarget => None,
        (_, Effect::Pure | Effect::Checked) => Some(0),
        _ => (op.class() == Class::Branch).then_some(0),
    }
}

/// An `op` instruction with random operands, and any that it needs around it.
fn create_snippet(op: Op, array: u16, rng: &mut Rng) -> Vec<Instruction> {
    let roles = op.operands();
    let mut fields = roles.map(|role| match role {
        Operand::In | Operand::Out | Operand::InOut => rng.u16(VALUES),
        Operand::Ref => array,
        Operand::Bits => rng.u16(..64),
        Operand::Bits32 => rng.u16(..32),
        Operand::Signed | Operand::Unsigned | Operand::Int32 => rng.u16(..) >> rng.u8(..16),
        _ => 0,
    });
    let mut code = Vec::new();
    if op.feature() == Feature::Memory && roles[2] == Operand::Unsigned {
        code.push(new(AndImm32, INDEX, rng.u16(VALUES), 7));
        fields[1..]
            .copy_from_slice(&[if rng.u8(..4) != 0 { INDEX } else { COUNTER }, rng.u16(..12)]);
    } else if array != 0 && roles[2] == Operand::In && rng.u8(..4) != 0 {
        code.push(new(AndImm32, INDEX, rng.u16(VALUES), 7));
        fields[if roles[0] == Operand::Ref { 1 } else { 2 }] =
            if rng.bool() { INDEX } else { COUNTER };
    } else if array == 0 && roles[2] == Operand::In && rng.u8(..4) == 0 {
        code.push(Instruction::wide(LoadInt, INDEX, rng.i32(-2..20) as u32));
        fields[2] = INDEX;
    }
    let [a, b, c] = fields;
    if op.class() == Class::Branch {
        let [to, from] = [(); 2].map(|()| rng.u16(VALUES));
        return create_conditional(
            new(op, a, b, c),
            &[new(if rng.bool() { Move } else { Move32 }, to, from, 0)],
        );
    }
    code.push(new(op, a, b, c));
    // Engines differ in the bits of the NaNs that they compute.
    let is_number = match (op.scalar_type(), op.is_narrow(0)) {
        (ScalarType::F32 | ScalarType::ToInt, true) => JumpIfF32Le,
        (ScalarType::Float | ScalarType::FromInt, _) => JumpIfFloatLe,
        _ => return code,
    };
    code.extend(create_conditional(new(is_number, a, a, 0), &[Instruction::wide(LoadInt, a, 1)]));
    code
}

/// The trap, if any, and the remaining fuel.
type Outcome = (Option<TrapKind>, i64);

fn run(code: &[Instruction], jit: Jit) -> (Outcome, Vec<Report>) {
    let bytes = assemble(&[code, &[HALT]].concat(), &[RETURN]);
    let builder = Vm::builder(Image::new(&bytes).unwrap(), &System).bind("f", || ());
    let mut vm = builder.jit(jit).load().unwrap();
    vm.set_fuel(1 << 20);
    let trap = vm.run().err().map(|error| match error {
        Error::Trap(trap) => trap.kind(),
        _ => panic!("{error}"),
    });
    ((trap, vm.fuel()), vm.jit_report())
}

/// A loop over `ops`. Half of the programs end in an operation that traps, if one is found.
fn create_program(ops: &[Op], rng: &mut Rng) -> Vec<Instruction> {
    let prologue = create_prologue(rng);
    let loop_op =
        rng.choice([Loop, LoopI32, LoopU32, LoopThrough, LoopThroughI32, LoopThroughU32]).unwrap();
    let wrap = |body: &[Instruction]| [&prologue[..], &create_loop(loop_op, body)].concat();
    let (mut body, mut trapping) = (Vec::new(), Vec::new());
    for &op in ops {
        for _ in 0..8 {
            let snippet = create_snippet(op, select_array(op, rng).unwrap(), rng);
            let extended = [&body[..], &snippet].concat();
            if run(&wrap(&extended), Jit::new()).0.0.is_none() {
                body = extended;
                break;
            }
            // The first iteration is interpreted, so it skips the operation.
            trapping = create_conditional(new(JumpIfLtImm, COUNTER, 3, 0), &snippet);
        }
    }
    body.extend(trapping.into_iter().filter({
        let is_included = rng.bool();
        move |_| is_included
    }));
    [wrap(&body), create_epilogue()].concat()
}

#[test]
fn scalar_and_array_operations_match_the_interpreter() {
    let rng = &mut Rng::with_seed(0);
    let all = (0..Op::NUMBER_LIMIT as u16).filter_map(Op::from_number);
    let mut ops = Vec::from_iter(all.filter(|&op| select_array(op, rng).is_some()));
    for engine in JITS {
        for round in 0..if engine == Engine::Cc { 2 } else { 16 } {
            rng.shuffle(&mut ops);
            for ops in ops.chunks(if round % 2 == 0 { 32 } else { 12 }) {
                let code = create_program(ops, rng);
                let (expected, _) = run(&code, Jit::new());
                let (actual, report) = run(&code, engine.jit().eager().hot_at(1).max_regions(1));
                assert_eq!(actual, expected, "{engine:?}: {code:?}");
                assert_eq!(report[0].status, Status::Adopted, "{engine:?}: {code:?}");
                assert!(
                    report[0].entries <= 2,
                    "{engine:?} leaves an operation to the interpreter: {code:?}"
                );
            }
        }
    }
}
