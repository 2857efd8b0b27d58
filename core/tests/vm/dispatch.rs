//! No instruction leaves anything on the native stack.
//!
//! In a release build on a target that dispatches by tail calls, this shows that each is a jump.

use crate::assembler::{HALT, RETURN, assemble};
use hakmem_core::bytecode::Location::Memory;
use hakmem_core::bytecode::{Class, Effect, Feature, Instruction, Op, Operand};
use hakmem_core::vm::{Image, Vm};
use std::alloc::System;

const fn new(op: Op, a: u16, b: u16, c: u16) -> Instruction {
    Instruction::new(op, a, b, c)
}

const PROBE: Instruction = new(Op::CallHost, 15, 15, 0);
/// Reference slots from 0 to this hold `none` and an object of each kind, none of them empty.
const OBJECTS: u16 = 11;
const PRELUDE: &[Instruction] = &[
    new(Op::Define, 0, 0, 0),
    new(Op::DefineRef, 0, 0, 0),
    new(Op::LoadInt, 1, 1, 0),
    new(Op::LoadInt, 2, 16, 0),
    new(Op::TextInt, 1, 0, 0),
    new(Op::TextEnd, 1, 0, 0),
    new(Op::NewArray, 2, 0, 64),
    new(Op::Fill, 2, 2, 1),
    new(Op::NewArray, 3, 1, 64),
    new(Op::Fill, 3, 2, 1),
    new(Op::NewArray, 4, 2, 64),
    new(Op::FillRef, 4, 2, 1),
    new(Op::NewStruct, 1, 5, 0x0101),
    new(Op::NewMap, 6, 0, 0),
    new(Op::IntMapSet, 6, 1, 1),
    new(Op::NewMap, 7, 0, 1),
    new(Op::IntMapSetRef, 7, 1, 1),
    new(Op::NewMap, 8, 1, 0),
    new(Op::StrMapSet, 8, 1, 1),
    new(Op::NewMap, 9, 1, 1),
    new(Op::StrMapSetRef, 9, 1, 1),
    new(Op::NewArray, 10, 3, 64),
    new(Op::FillPacked, 10, 2, 1),
    new(Op::NewArray, 11, 4, 64),
    new(Op::FillPacked, 11, 2, 1),
];

/// How far the stack moved across `code`, or `None` if it is invalid or traps.
fn growth(code: &[Instruction], function: &[Instruction]) -> Option<usize> {
    let memory = new(Op::MemoryGrow, 12, 2, 1);
    let bytes = assemble(&[PRELUDE, &[memory, PROBE], code, &[PROBE, HALT]].concat(), function);
    let mut depths = Vec::new();
    let probe = || {
        depths.push({
            let local = 0u8;
            std::hint::black_box(&raw const local).addr()
        })
    };
    // The fuel ends a countdown that never reaches 0.
    let vm = Vm::builder(Image::new(&bytes).ok()?, &System).fuel_per_call(1 << 14).bind("f", probe);
    vm.load().unwrap().run().ok()?;
    Some(depths[0].abs_diff(depths[1]))
}

/// Enough values for some choice of them to succeed, and to take each way out of a branch.
fn choices(op: Op, role: Operand) -> std::ops::RangeInclusive<u16> {
    use Operand::*;
    match role {
        Ref => 0..=OBJECTS,
        In | InOut | Pair | Signed | Unsigned => 0..=2,
        RefInOut if op == Op::Replace => 1..=1,
        Out | RefOut | RefInOut | Window | RefWindow => 12..=12,
        Function => 1..=1,
        Bits if op.class() == Class::Runtime => 63..=63,
        BackTarget => 2..=2,
        _ if op == Op::LoadInt => 1..=1,
        _ => 0..=0,
    }
}

#[test]
fn every_handler_hands_over_without_growing_the_stack() {
    let ends_frame = |op: Op| op.class() == Class::Final && op != Op::Jump;
    for &op in Op::ALL.iter().filter(|&&op| {
        !ends_frame(op)
            && !matches!(
                op,
                Op::CallHost
                    | Op::LoadData
                    | Op::CallIndirect
                    | Op::MemoryMap
                    | Op::Unreachable
                    | Op::Panic
            )
    }) {
        let [a, b, c] = op.operands().map(|role| choices(op, role));
        let all = a.flat_map(|a| b.clone().map(move |b| (a, b)));
        let all: Vec<_> = all.flat_map(|(a, b)| c.clone().map(move |c| new(op, a, b, c))).collect();
        // Each of these leaves one operand in the accumulator, or none, and so selects a handler.
        for field in [None, Some(0), Some(1), Some(2)] {
            if field.is_some_and(|it| !matches!(op.operands()[it], Operand::In | Operand::InOut)) {
                continue;
            }
            let growths: Vec<_> = all
                .iter()
                .flat_map(|&instruction| {
                    let slot = field.map_or(13, |field| instruction.fields()[field]);
                    let setup = new(Op::Move, slot, slot, 0);
                    // A repetition takes the handlers that follow themselves, and warm paths.
                    let repetition_count =
                        if op.operands()[2] == Operand::BackTarget { 1 } else { 3 };
                    [
                        growth(&[setup, instruction.with_prefix()], &[RETURN]),
                        growth(
                            &[&[setup], &[instruction; 3][..repetition_count]].concat(),
                            &[RETURN],
                        ),
                    ]
                })
                .flatten()
                .collect();
            assert!(!growths.is_empty(), "{op:?} always trapped");
            assert!(growths.iter().all(|&bytes| bytes == 0), "{op:?} {field:?}: {growths:?}");
        }
    }
}

/// Two adjacent instructions may share a handler. Every value here is 0, so none traps or loops.
#[test]
fn a_pair_of_instructions_leaves_the_native_stack_unchanged() {
    let ops = Vec::from_iter(Op::ALL.iter().copied().filter(|&op| {
        (op.is_narrow(0) && (op as u16) < 256 || op == Op::LoadInt)
            && matches!(
                op.effect(),
                Effect::Pure | Effect::Jump | Effect::Read(Memory) | Effect::Write(Memory)
            )
            && matches!(op.feature(), Feature::Base | Feature::Memory)
    }));
    // Operand `field` is slot 12, which the instruction before may have left in the accumulator.
    let encode = |op: Op, field: usize| {
        let [a, b, c] = [0, 1, 2].map(|index| match op.operands()[index] {
            Operand::Out => 12,
            Operand::In | Operand::InOut => 13 - u16::from(index == field),
            role => u16::from(role == Operand::BackTarget),
        });
        new(op, a, b, c)
    };
    for &first in ops.iter().filter(|op| op.class() == Class::Plain) {
        let mut code = Vec::new();
        for (&second, fields) in ops.iter().flat_map(|op| (0..16).map(move |it| (op, it))) {
            // `Move` is in no pair, so the next instruction starts one.
            let setup = [new(Op::LoadInt, 13, 0, 0), new(Op::Move, 12, 13, 0)];
            code.extend(
                setup.into_iter().chain([encode(first, fields / 4), encode(second, fields % 4)]),
            );
        }
        assert_eq!(growth(&code, &[RETURN]), Some(0), "{first:?}");
    }
}

#[test]
fn so_does_every_return() {
    for exit in
        [new(Op::Return, 0, 2, 0), new(Op::Return, 1, 2, 0), new(Op::ReturnRef, 0, 2, 0), RETURN]
    {
        let function = [new(Op::LoadInt, 0, 0, 0), exit];
        assert_eq!(growth(&[new(Op::Call, 12, 12, 1)], &function), Some(0), "{exit:?}");
    }
}

#[test]
fn an_indirect_call_leaves_the_native_stack_unchanged() {
    let code = [new(Op::LoadInt, 12, 1, 0), new(Op::CallIndirect, 12, 12, 0)];
    assert_eq!(growth(&code, &[RETURN]), Some(0));
}
