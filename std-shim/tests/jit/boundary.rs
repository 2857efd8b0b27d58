//! Compound results and nested calls under generated code.

use crate::{JITS, assert_all_adopted, builder};
use hakmem_core::vm::Caller;

#[test]
fn a_host_result_may_take_several_slots() {
    let source = "
        extern fn divide(a: int, b: int) -> (int, int, bool);
        extern fn find(key: int) -> int?;
        let mut total = 0;
        for n in 1..200 {
            let (quotient, remainder, is_exact) = divide(n, 7);
            total += 100 * quotient + remainder + is_exact as int + find(n).unwrap_or(-1);
        }";
    let divide = |a: i64, b: i64| (a / b, a % b, a % b == 0);
    let find = |key: i64| (key % 3 == 0).then_some(key);
    let term = |n| 100 * (n / 7) + n % 7 + i64::from(n % 7 == 0) + find(n).unwrap_or(-1);
    for engine in JITS {
        let builder = builder(source, engine.jit().eager());
        let mut vm = builder.bind("divide", divide).bind("find", find).load().unwrap();
        vm.run().unwrap();
        assert_eq!(vm.global("total"), Ok((1..200).map(term).sum::<i64>()));
        assert_all_adopted(&vm);
    }
}

#[test]
fn a_nested_call_may_move_the_stack_and_change_globals() {
    let source = "
        extern fn relay(n: int) -> int;
        let mut calls = 0;
        fn descend(n: int) -> int { calls += 1; if n == 0 { 0 } else { descend(n - 1) + 1 } }
        let mut total = 0;
        for n in 0..100 { total += relay(5 * n) + calls; }";
    let relay = |caller: &mut Caller, n: i64| caller.call::<i64>("descend", (n,));
    let expected: i64 = (0..100).map(|n| 5 * n + 5 * n * (n + 1) / 2 + n + 1).sum();
    for engine in JITS {
        let mut vm = builder(source, engine.jit().eager()).bind("relay", relay).load().unwrap();
        vm.run().unwrap();
        assert_eq!(vm.global("total"), Ok(expected));
    }
}
