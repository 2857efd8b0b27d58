//! Fuel, memory and call depth.

use crate::support::{builder, scale_count, started, trap_kind, vm};
use hakmem_core::vm::{Caller, Error, TrapKind, Vm};
use std::alloc::System;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

fn fuel_for(source: &str, n: i64) -> i64 {
    let mut vm = vm(source);
    vm.set_fuel(1 << 60);
    vm.call::<()>("work", (n,)).unwrap();
    (1 << 60) - vm.fuel()
}

const LONG_OPERATIONS: &[&str] = &[
    "text == twin",
    "text < twin",
    "text.find(\"z\")",
    "text.starts_with(twin)",
    "text.split(\"z\")",
    "text.slice(0, 9000)",
    "text.to_bytes()",
    "text.is_int()",
    "text.is_float()",
    "blank.trim()",
    "\"a\" + text",
    "f\"{n}{text}\"",
    "data.is_utf8()",
    "data.to_str()",
    "bytes(9000)",
    "ints.sort()",
    "ints.slice(0, 2000)",
    "words.sort()",
    "words.join(\"\")",
    "table.keys()",
    "text.replace(\"c\", \"z\")",
    "text.split(\"c\")",
    "f\"{n:9000}\"",
    "names.contains(twin)",
];

/// A script whose function `work` runs `operation` once.
fn wrap_operation(operation: &str) -> String {
    let setup = r#"let text = ["abcdefgh"; 2000].join(""); let twin = text + "";
        let data = text.to_bytes(); let ints = [0; 2000]; let words = ["a"; 2000];
        let table: {int: int} = {}; for i in 0..2000 { table[i] = i; }
        let names: {str: int} = {}; names[text] = 1; let blank = [" "; 2000].join("");"#;
    if operation.ends_with("sort()") {
        return format!("{setup} fn work(n: int) {{ {operation}; }}");
    }
    format!(
        "{setup} let n = 0; let mut last = {operation}; fn work(n: int) {{ last = {operation}; }}"
    )
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn work_that_grows_with_size_is_charged() {
    for operation in LONG_OPERATIONS {
        let fuel = fuel_for(&wrap_operation(operation), 0);
        assert!(fuel > 1000, "{operation} cost {fuel}");
    }
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn no_operation_overruns_its_fuel_by_more_than_a_constant() {
    for operation in LONG_OPERATIONS {
        let source = wrap_operation(operation);
        assert_eq!(run_in_slices(&mut vm(&source)), fuel_for(&source, 0), "{operation}");
    }
}

/// Calls `work` on slices of fuel, none of which it may overrun by much. Returns the fuel consumed.
#[track_caller]
fn run_in_slices(vm: &mut Vm<'_, System>) -> i64 {
    let mut supplied = 0;
    vm.start("work", (0,)).unwrap();
    vm.set_fuel(0);
    while let Err(error) = vm.run() {
        assert_eq!(error, Error::OutOfFuel);
        assert!(vm.fuel() > -300, "{} is left", vm.fuel());
        vm.add_fuel(100);
        supplied += 100;
    }
    supplied - vm.fuel()
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn a_marking_is_paid_for_before_it_runs() {
    let source = "struct Link { next: Link? } let mut kept: Link? = none;
        for _ in 0..5000 { kept = Link { next: kept }; }
        fn work(n: int) { let mut sum = 0; for _ in 0..100 { sum += [n; 8].len(); } }";
    let live_size = {
        let mut vm = vm(source);
        vm.collect();
        vm.memory_used()
    };
    let mut vm = started(builder(source).memory(live_size + 1024));
    // About eight collections, of 5000 objects and as many references each.
    let consumed = run_in_slices(&mut vm);
    assert!((70_000..90_000).contains(&consumed), "{consumed}");

    // Setting the fuel forgives an overrun, but not what is due for the next marking.
    vm.start("work", (0,)).unwrap();
    let slices = std::iter::repeat_with(|| (vm.set_fuel(1000), vm.run()).1);
    assert!(slices.take_while(Result::is_err).count() > 60);
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn a_chain_of_colliding_keys_waits_for_its_fuel() {
    // With the default seed, these keys share the first bucket of any map of under 1000 entries.
    let hash = |key: u64| {
        const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;
        if cfg!(compact) || usize::BITS < 64 {
            let mix = |input: u64| {
                let product = input * (SPREAD >> 32);
                (product >> 32) ^ (product & 0xFFFF_FFFF)
            };
            return (mix(mix(key)) * (SPREAD >> 32)) as u32;
        }
        let product = u128::from(key >> 8) * u128::from(SPREAD);
        let high = (((product >> 64) as u64 ^ product as u64).wrapping_mul(SPREAD) >> 32) as u32;
        high.wrapping_add(key as u32 % 256).wrapping_mul((SPREAD >> 32) as u32)
    };
    let keys = Vec::from_iter((0..).filter(|&key| hash(key) < u32::MAX / 2000).take(600));
    let source = format!(
        "let keys = {keys:?}; let table: {{int: int}} = {{}}; for key in keys {{ table[key] = 1; }}
        fn work(n: int) {{ table[keys[0]] += 1; table[keys[0]] = table.remove(keys[0]); }}"
    );
    let expected = fuel_for(&source, 0);
    assert!(expected > 2000, "{expected}");
    assert_eq!(run_in_slices(&mut vm(&source)), expected);
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn a_host_function_waits_for_the_fuel_of_what_it_borrows() {
    let source = r#"extern fn send(head: bytes, body: bytes); extern fn store(rows: [[str]]);
        let head = bytes(8000); let body = bytes(16000); let rows = [["sixteen bytes..."; 20]; 100];
        fn work(n: int) { send(head, body); store(rows); }"#;
    let (sender, calls) = std::sync::mpsc::channel();
    let load = || {
        let (first, second) = (sender.clone(), sender.clone());
        let send = move |head: &[u8], body: &mut [u8]| first.send(head.len() + body.len()).unwrap();
        let store =
            move |_: &mut Caller<'_>, rows: Vec<Vec<String>>| second.send(rows.len()).unwrap();
        started(builder(source).bind("send", send).bind("store", store))
    };
    let mut vm = load();
    vm.set_fuel(2000);
    assert_eq!(vm.call::<()>("work", (0,)), Err(Error::OutOfFuel));
    assert_eq!(calls.try_iter().count(), 0);
    vm.add_fuel(1 << 20);
    vm.run().unwrap();
    let expected = 2000 + (1 << 20) - vm.fuel();
    assert_eq!(run_in_slices(&mut load()), expected);
    assert!(calls.try_iter().eq([24_000, 100, 24_000, 100]));
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn a_suspended_sort_resumes_where_it_stopped() {
    let mut vm = vm("let mut items = [0; 5000]; for i in 0..5000 { items[i] = i * 7919 % 5003; }
        fn work() { items.sort(); }");
    let mut expected: Vec<i64> = vm.global("items").unwrap();
    expected.sort_unstable();
    vm.start("work", ()).unwrap();
    let mut slice_count = 1;
    vm.set_fuel(1000);
    while vm.run() == Err(Error::OutOfFuel) {
        slice_count += 1;
        vm.set_fuel(1000);
    }
    assert!((45..=60).contains(&slice_count), "{slice_count}");
    assert_eq!(vm.global("items"), Ok(expected));
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn an_operation_that_the_fuel_does_not_cover_never_runs() {
    let source = r#"let text = ["a"; 50000].join(""); let items = [text + "z"; 20000];
        items[10000] = text + "b"; fn work() { items.sort(); }
        fn is_sorted() -> bool { items[0].ends_with("b") }
        fn find_first() -> int { text.find("a") + text.trim().len() }"#;
    let mut vm = vm(source);
    vm.set_fuel(2_000_000);
    assert_eq!(vm.call::<()>("work", ()), Err(Error::OutOfFuel));
    assert_eq!(vm.fuel(), -1);
    vm.cancel();
    vm.set_fuel(100);
    assert_eq!(vm.call("is_sorted", ()), Ok(false));
    assert_eq!(vm.call("find_first", ()), Ok(50_000));
}

#[test]
fn parsing_a_float_costs_what_its_slowest_path_does() {
    let measure = |text| {
        let source = format!(
            "let text = \"{text}\"; let mut sum = 0.0; fn work(n: int) {{ sum += text.parse_float(); }}"
        );
        fuel_for(&source, 0)
    };
    assert!(measure("2.47e-3") < 100 && measure("0.0") < 100);
    assert!((150..250).contains(&measure("2.47e-300")));
    assert!(measure("2.4703282292062327208") < 300);
    assert!(measure("2.4703282292062327208e-324") > 10_000);
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn building_and_emptying_take_linear_fuel() {
    for body in [
        r#"let mut s = ""; for i in 0..n { s += "0123456789"; }"#,
        r#"let mut s = ""; for i in 0..n { s = s + f"{i:08}" + ", "; }"#,
        "let a: [int] = []; for i in 0..n { a.push(i); }",
        "let m: {int: int} = {}; for i in 0..n { m[i << 40] = i; } for i in 0..n { m.remove(i << 40); }",
        "let m: {int: int} = {}; for i in -n..n { m[i << 7] = i; m[i] = i; } for i in -n..n { assert(m[i] == i || i & 127 == 0); }",
        "let m: {int: int} = {}; for i in 0..n { m[i] = i; } for i in 0..n { m.remove(i); m[n + i] = i; }",
        "let m: {int: int} = {}; for i in 0..n { m[i] = i; } for i in 1..n { m.remove(i); } for i in 0..n { m.keys(); }",
    ] {
        let source = format!("fn work(n: int) {{ {body} }}");
        let (small, large) = (fuel_for(&source, 4000), fuel_for(&source, 32_000));
        assert!(large < 12 * small, "{body}: {small} then {large}");
    }
}

#[test]
fn recursion_stops_at_the_depth_and_gives_its_stack_back() {
    let source = "fn down(n: int) -> int { if n == 0 { 0 } else { down(n - 1) + 1 } }";
    let max_depth: u32 = scale_count(100_000, 200);
    let mut vm = started(builder(source).depth(max_depth));
    assert_eq!(vm.call("down", (max_depth - 1,)), Ok(max_depth - 1));
    let Err(Error::Trap(trap)) = vm.call::<i64>("down", (10_000_000,)) else { panic!() };
    assert_eq!(trap.kind(), TrapKind::CallDepth);
    assert_eq!(trap.omitted_frames(), max_depth - 8);
    assert!(vm.memory_used() < 1024);
    assert_eq!(vm.call("down", (3,)), Ok(3));
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn the_memory_budget_covers_objects_and_stacks_but_not_garbage() {
    let source = r#"
        fn churn() -> int { let mut n = 0; for i in 0..5000 { n += f"{i}{i}".split("1").len(); } n }
        fn hoard() { let all: [str] = []; loop { all.push(f"{all.len()}"); } }
        fn down(n: int) -> int { down(n + 1) + 1 }
        fn huge(n: int) -> int { [0; n].len() }
    "#;
    let mut vm = started(builder(source).memory(8192).depth(u32::MAX));
    for _ in 0..2 {
        assert_eq!(trap_kind(vm.call::<()>("hoard", ())), TrapKind::OutOfMemory);
        assert_eq!(trap_kind(vm.call::<()>("down", (0,))), TrapKind::OutOfMemory);
        assert_eq!(trap_kind(vm.call::<()>("huge", (i64::MAX,))), TrapKind::OutOfMemory);
        assert_eq!(vm.call("huge", (800,)), Ok(800));
        assert_eq!(vm.call("churn", ()), Ok(10_000));
        assert!(vm.memory_used() <= 8192);
    }
    assert_eq!(trap_kind(builder(source).memory(10).load()), TrapKind::OutOfMemory);
}

#[test]
fn fuel_per_call_ends_a_runaway_and_starts_the_next_call_afresh() {
    let source = "let mut steps = 0;\nfn step(n: int) { for _ in 0..n { steps += 1; } }";
    let mut vm = started(builder(source).fuel_per_call(1000));
    for _ in 0..3 {
        let error = vm.call::<()>("step", (1000,)).unwrap_err();
        assert_eq!(error.to_string(), "out of fuel in `step`, line 2");
        assert_eq!(vm.call("step", (100,)), Ok(()));
    }

    // A task yields after each share of the call's fuel, and traps only when all of it is gone.
    vm.start("step", (1000,)).unwrap();
    let (mut task, mut polls) = (pin!(vm.finish::<()>(100)), 0);
    let outcome = loop {
        match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => break outcome,
            Poll::Pending => polls += 1,
        }
    };
    assert_eq!((trap_kind(outcome), polls), (TrapKind::OutOfFuel, 9));
    assert_eq!(
        trap_kind(builder("loop {}").fuel_per_call(9).load().unwrap().run()),
        TrapKind::OutOfFuel
    );
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn collecting_costs_fuel_only_when_the_budget_makes_it_frequent() {
    let source = "struct Link { next: Link? } let mut kept: Link? = none;
        fn keep(n: int) { for _ in 0..n { kept = Link { next: kept }; } }
        fn filter(packet: bytes) -> int { [packet[0]; 4].len() }";
    let mut vm = started(builder(source).memory(16 << 10));
    let mut dearest_after_keeping = |links| {
        vm.set_fuel(1 << 20);
        vm.call::<()>("keep", (links,)).unwrap();
        let costs = (0..3000).map(|_| {
            vm.set_fuel(1 << 20);
            vm.call::<()>("filter", (&[1u8],)).unwrap();
            (1 << 20) - vm.fuel()
        });
        costs.skip(1000).max().unwrap()
    };
    assert!(dearest_after_keeping(200) < 50);
    assert!(dearest_after_keeping(450) > 500);
}
