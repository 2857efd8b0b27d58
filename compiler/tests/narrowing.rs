//! Range analysis gives `int` code the 32-bit operations, and removes checks that cannot fail.

mod listing;

use hakmem_core::bytecode::Op::*;
use listing::{assert_opcodes, list_opcodes};

#[test]
fn a_masked_variable_is_extended_once_after_its_loop() {
    let script = "fn hash(data: bytes) -> int {
        let mut state = 0x811C9DC5;
        for byte in data { state = (state ^ byte).wrapping_mul(0x01000193) & 0xFFFFFFFF; }
        state
    }";
    assert!(list_opcodes(script).ends_with(&[LoadU8, Xor32, Mul32, LoopI32, ExtendU32, Return]));
}

#[test]
fn a_while_counter_is_bounded_by_its_test() {
    let script = "fn clear(items: [int]) {
        let mut i = 0;
        while i < items.len() { items[i] = 0; i += 1; }
    }";
    assert_opcodes(script, &[Store64, LoopI32], &[Set, Loop, AddImm]);
}

#[test]
fn an_unbounded_sum_keeps_its_width_and_its_check() {
    let script = "fn sum(items: [int]) -> int {
        let mut total = 0;
        for item in items { total += item; }
        total
    }";
    assert_opcodes(script, &[Load64, Add, LoopI32], &[WrappingAdd, Add32]);
}

#[test]
fn checks_that_cannot_fail_are_removed() {
    let checks = [CheckUnsigned32, CheckShift, AddU32, ToIndex, ExtendU32];
    assert_opcodes("fn f(a: u8, b: u8) -> u8 { (a & 15) + (b & 15) }", &[Add32], &checks);
    assert_opcodes(
        "fn f(a: u32, b: u32) -> u32 { (a >> 1) + (a << (b & 31) >> 1) }",
        &[Shl32],
        &checks,
    );
    assert_opcodes("fn f(a: [u16], i: u32) -> u16 { a[i] }", &[LoadU16], &checks);
    assert_opcodes("fn f(a: u8, b: u8) -> u8 { (a & 15) + b }", &[CheckUnsigned32], &[]);
}

#[test]
fn sized_arithmetic_is_folded_and_fused() {
    assert_eq!(list_opcodes("fn f() -> u8 { let a = 100u8; a * 2 + 1 }"), [Halt, LoadInt, Return]);
    assert_opcodes("fn f(a: i32, b: i32) -> i32 { a / b + a * b }", &[MulAddI32], &[MulI32]);
    assert_opcodes("fn f(a: f32, b: f32) -> f32 { a / b - a * b }", &[F32MulSub], &[F32Mul]);
    assert_opcodes("fn f(a: u32) -> u32 { a / 8 ^ a % 8 }", &[ShrImmU32, AndImm32], &[DivU32]);
}
