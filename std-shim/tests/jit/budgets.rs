//! Fuel, depth and traps are the interpreter's, to the unit.

use crate::{JITS, assert_all_adopted, builder, run};
use hakmem_core::vm::{Error, TrapKind};
use hakmem_std::jit::Engine;
use std::thread;

#[test]
fn an_endless_loop_stops_on_its_budget() {
    let spin = |engine: Engine| {
        let source = "let mut turns = 0; loop { turns += 1; }";
        let mut vm = builder(source, engine.jit().foreground()).load().unwrap();
        vm.set_fuel(3_000_001);
        assert_eq!(vm.run(), Err(Error::OutOfFuel));
        (vm.fuel(), vm.global::<i64>("turns").unwrap(), vm)
    };
    let (fuel, turns, _) = spin(Engine::Off);
    for engine in JITS {
        let found = spin(engine);
        assert_eq!((found.0, found.1), (fuel, turns), "{engine:?}");
        assert_all_adopted(&found.2);
    }
}

#[test]
fn so_does_one_that_has_no_variable() {
    for source in ["loop {}", "fn spin() { loop {} } spin();"] {
        let spin = |engine: Engine| {
            let mut vm = builder(source, engine.jit().foreground()).load().unwrap();
            vm.set_fuel(1_000_000);
            assert_eq!(vm.run(), Err(Error::OutOfFuel));
            vm
        };
        for engine in JITS {
            let vm = spin(engine);
            assert_eq!(vm.fuel(), spin(Engine::Off).fuel(), "{engine:?}");
            assert_all_adopted(&vm);
        }
    }
}

#[test]
fn a_counted_loop_stops_wherever_the_interpreter_would() {
    let source = "
        let items = [1; 100];
        let mut sum = 0;
        fn add(from: int, to: int) {
            let items = items;
            for i in from..to { sum += items[i]; items[i] = i; }
        }
    ";
    let trace = |engine: Engine| {
        let mut vm = run(source, engine.jit().eager());
        let mut trace = Vec::new();
        for range in [(0, 100), (0, 101), (99, 300), (100, 101), (-1, 5), (5, 5), (0, i64::MAX)] {
            for fuel in [0, 13, 64, 301, 10_000] {
                vm.set_fuel(fuel);
                let mut outcome = vm.call::<()>("add", range);
                while outcome == Err(Error::OutOfFuel) {
                    trace.push((Ok(()), vm.fuel(), vm.global::<i64>("sum").unwrap()));
                    vm.set_fuel(fuel);
                    outcome = vm.resume();
                }
                trace.push((outcome, vm.fuel(), vm.global("sum").unwrap()));
            }
        }
        trace
    };
    JITS.into_iter().for_each(|engine| assert!(trace(engine) == trace(Engine::Off), "{engine:?}"));
}

const DESCEND: &str = "fn descend(n: int) -> int { if n == 0 { 0 } else { 1 + descend(n - 1) } }";

#[test]
fn recursion_traps_at_the_same_depth() {
    let outcomes = |engine: Engine| {
        let mut vm = builder(DESCEND, engine.jit().eager()).depth(40).load().unwrap();
        vm.run().unwrap();
        vm.set_fuel(1 << 40);
        (0..200).map(|n| (vm.call::<i64>("descend", (n,)), vm.fuel())).collect::<Vec<_>>()
    };
    let expected = outcomes(Engine::Off);
    assert!(matches!(&expected[199].0, Err(Error::Trap(it)) if it.kind() == TrapKind::CallDepth));
    JITS.into_iter().for_each(|engine| assert!(outcomes(engine) == expected, "{engine:?}"));
}

#[test]
fn deep_recursion_takes_a_bounded_native_stack() {
    for engine in JITS {
        let descend = move || {
            let mut vm = builder(DESCEND, engine.jit().eager()).depth(400_000).load().unwrap();
            vm.run().unwrap();
            // The second descent finds the VM's own stack large enough from the start.
            for _ in 0..2 {
                assert_eq!(vm.call::<i64>("descend", (300_000,)), Ok(300_000));
            }
            assert_all_adopted(&vm);
        };
        thread::Builder::new().stack_size(512 << 10).spawn(descend).unwrap().join().unwrap();
    }
}
