//! The fast paths for structs, maps and strings, and the checks that generated code omits.

use crate::{JITS, assert_all_adopted, builder, run};
use hakmem_core::vm::{Error, TrapKind};
use hakmem_std::jit::Engine;

/// Runs `source` in slices of fuel, and compares each engine's state after each with the interpreter's.
#[track_caller]
fn assert_engines_agree(source: &str) {
    let record_trace = |engine: Engine| {
        let mut vm = builder(source, engine.jit().foreground().hot_at(50)).load().unwrap();
        let mut trace = Vec::new();
        loop {
            vm.set_fuel(1999);
            let outcome = vm.run();
            trace.push((vm.fuel(), vm.memory_used(), vm.global::<i64>("total").ok()));
            if outcome != Err(Error::OutOfFuel) {
                assert_eq!(outcome, Ok(()));
                return (trace, vm);
            }
        }
    };
    let (expected, _) = record_trace(Engine::Off);
    for engine in JITS {
        let (trace, vm) = record_trace(engine);
        assert!(trace == expected, "{engine:?}");
        assert_all_adopted(&vm);
    }
}

#[test]
fn structs_are_allocated_and_collected_as_in_the_interpreter() {
    assert_engines_agree(
        "struct Node { value: int, weight: float, next: Node? }
        let mut total = 0;
        let mut list: Node? = None;
        for i in 0..20_000 {
            list = Node { value: i, weight: 0.5, next: if i % 100 == 0 { None } else { list } };
            total += list.value + (list.weight * 2.0) as int;
        }",
    );
}

#[test]
fn map_accesses_survive_insertion_removal_and_collection() {
    assert_engines_agree(
        r#"let mut total = 0;
        let counts: {str: int} = {};
        let names: {int: str} = {};
        let keys = ["a", "beta", "a key that is longer than thirty-two bytes"].map(|key| f"{key}!");
        for i in 0..20_000 {
            let key = if i % 4 == 3 { f"{i % 37}" } else { keys[i % 4] };
            counts[key] = counts.get(key, 0) + 1;
            counts["a!"] = counts.get("a!", 5) + counts.get("absent", 1);
            names[i % 50] = key;
            total += counts[key] + names.get(i % 60, "none").len();
            if i % 97 == 0 && counts.contains(keys[1]) { total += counts.remove(keys[1]); }
            if i % 1013 == 0 { counts.reserve(i / 100); }
            if i % 5003 == 0 { counts.clear(); }
        }"#,
    );
}

#[test]
fn a_string_differs_from_a_literal_in_any_byte() {
    let alphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
    let tests = [0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 32, 33]
        .map(|len| format!("if text == \"{}\" {{ total += 1 + {len} * i; }}", &alphabet[..len]));
    assert_engines_agree(&format!(
        r#"let mut total = 0;
        let mut previous = "";
        for i in 0..35 * 36 {{
            let buffer = "{alphabet}".slice(0, i % 35).to_bytes();
            if i / 35 < buffer.len() {{ buffer[i / 35] = b'_'; }}
            let text = buffer.to_str();
            if text == previous {{ total += 7; }}
            if i % 35 == 5 {{ previous = text; }}
            {}
        }}"#,
        tests.concat()
    ));
}

#[test]
fn arrays_that_share_a_bounds_check_trap_at_their_own_access() {
    let source = "
        let mut total = 0;
        fn add(from_len: int, to_len: int) {
            let (from, to) = ([1; from_len], [2; to_len]);
            for i in 0..200 {
                total += from[i];
                to[i] += total;
            }
        }";
    let record_outcomes = |engine: Engine| {
        let mut vm = run(source, engine.jit().eager());
        [(200, 200), (200, 150), (150, 200)]
            .map(|lens| (vm.call::<()>("add", lens), vm.global::<i64>("total")))
    };
    let expected = record_outcomes(Engine::Off);
    assert_eq!(expected[2].1, Ok(200 + 151 + 150));
    JITS.into_iter().for_each(|engine| assert_eq!(record_outcomes(engine), expected));
}

#[test]
fn a_checked_array_that_is_detached_meanwhile_traps() {
    for expression in ["data[i % 4]", "data.len()"] {
        let source = format!(
            "let mut total = 0;
            fn ignore(data: bytes) {{ if total < 0 {{ ignore(data); }} }}
            fn sum(data: bytes) {{
                data[0] = 1;
                for i in 0..100_000 {{ total += {expression}; ignore(data); }}
            }}"
        );
        for engine in JITS {
            let mut vm = run(&source, engine.jit().eager());
            vm.set_fuel(5000);
            assert_eq!(vm.call::<()>("sum", (&mut [0_u8; 4][..],)), Err(Error::OutOfFuel));
            vm.set_fuel(1 << 30);
            let outcome = vm.resume::<()>();
            assert!(matches!(&outcome, Err(Error::Trap(it)) if it.kind() == TrapKind::StaleBuffer));
        }
    }
}

#[test]
fn a_parameter_below_the_promoted_slots_is_received() {
    let variables = Vec::from_iter((0..150).map(|index| format!("v{index}")));
    let declarations = String::from_iter(
        variables.iter().map(|it| format!("let {it} = items[i]; items[0] += 1;")),
    );
    assert_engines_agree(&format!(
        "let mut total = 0;
        let items = [0; 2];
        fn sum_samples(i: int, bias: int) -> int {{
            if bias < 0 {{ return sum_samples(i, 0); }}
            let items = items;
            {declarations}
            bias + {}
        }}
        for i in 0..300 {{ total += sum_samples(0, i); }}",
        variables.join(" + ")
    ));
}
