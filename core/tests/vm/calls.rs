//! Calling script functions, and reading and writing globals.

use crate::support::{builder, trap_kind, vm};
use hakmem_core::vm::{Error, Frame, TrapKind};

#[test]
fn every_type_crosses_both_ways() {
    let mut vm = vm(r#"
        fn mixed(a: int, s: str, x: float, on: bool, b: bytes) -> str { f"{a} {s} {x} {on} {b[1]}" }
        fn doubled(items: [int]) -> [int] { for i in 0..items.len() { items[i] *= 2; } items }
        fn roots(items: [float]) -> [float] { [items[0].sqrt()] }
        fn sorted(words: [str]) -> [str] { words.sort(); words }
        fn encoded(text: str) -> bytes { text.to_bytes() }
    "#);
    assert_eq!(vm.call("mixed", (-7, "합", 0.5, true, [1u8, 2])), Ok("-7 합 0.5 true 2"));
    assert_eq!(vm.call("doubled", (vec![1i64, 2],)), Ok(vec![2i64, 4]));
    assert_eq!(vm.call("roots", (&[6.25][..],)), Ok(&[2.5][..]));
    assert_eq!(vm.call::<Vec<String>>("sorted", (vec!["b", "a"],)).unwrap(), ["a", "b"]);
    assert_eq!(vm.call("encoded", ("hi",)), Ok(&b"hi"[..]));
}

#[test]
fn an_integer_that_does_not_fit_traps() {
    let mut vm = vm("fn same(n: int) -> int { n }");
    assert_eq!(vm.call("same", (255,)), Ok(255u8));
    assert_eq!(trap_kind(vm.call::<u8>("same", (256,))), TrapKind::Range);
    assert_eq!(trap_kind(vm.call::<i64>("same", (u64::MAX,))), TrapKind::Range);
    assert_eq!(vm.call("same", (i64::MIN,)), Ok(i64::MIN));
}

#[test]
fn a_wrong_call_is_refused_by_name_and_type() {
    let mut vm = vm("fn scale(n: int, by: float) -> int { n } fn i(n: int) {}");
    for name in ["", "scal", "scale:", "scale:ifi", "cale"] {
        assert!(matches!(vm.function(name), Err(Error::Unknown(_))), "{name}");
    }
    let refusal = |outcome: Result<i64, Error>| outcome.unwrap_err().to_string();
    assert_eq!(refusal(vm.call("scael", ())), "the script defines no `scael`");
    assert_eq!(
        refusal(vm.call("scale", (1, 2))),
        "`scale` is `fn(int, float) -> int` in the script, but `fn(int, int) -> int` in the host"
    );
    assert!(matches!(vm.call::<i64>("scale", (2.0,)), Err(Error::Mismatch { .. })));
    assert!(matches!(vm.call::<f64>("scale", (1, 2.0)), Err(Error::Mismatch { .. })));
    assert!(matches!(vm.call::<()>("i", (1, 1)), Err(Error::Mismatch { .. })));
    assert_eq!(vm.call("scale", (1, 2.0)), Ok(()));
}

#[test]
fn a_function_serves_its_own_image_only() {
    let open = vm("fn open() {}").function("open").unwrap();
    assert_eq!(vm("fn open() {}").call(open, ()), Ok(()));
    assert_eq!(vm("fn close() {} fn open() {}").call::<()>(open, ()), Err(Error::OtherImage));
}

#[test]
fn every_nan_is_copied_out_as_the_usual_one() {
    let mut vm = vm("fn same(x: float) -> float { x } fn pair(x: float) -> [float] { [-x, -0.0] }");
    let (odd, usual) = (f64::from_bits(u64::MAX), 0x7FF8 << 48);
    assert_eq!(vm.call("same", (odd,)).map(f64::to_bits), Ok(usual));
    #[cfg(feature = "alloc")]
    {
        let pair: Vec<f64> = vm.call("pair", (odd,)).unwrap();
        assert_eq!([pair[0].to_bits(), pair[1].to_bits()], [usual, 1 << 63]);
    }
    assert_eq!(vm.call("same", (0.1f32,)), Ok(0.1f32));
}

#[test]
fn globals_keep_their_values_and_their_types() {
    let mut vm = vm(r#"
        let mut count = 0; let mut label = "a"; let fixed = 1.5;
        fn bump() -> str { count += 1; f"{label}{count}" }
    "#);
    assert_eq!(vm.call("bump", ()), Ok("a1"));
    let fuel = vm.fuel();
    vm.set_global("count", 41).unwrap();
    vm.set_global("label", "b").unwrap();
    assert_eq!(vm.fuel(), fuel);
    assert_eq!(vm.call("bump", ()), Ok("b42"));
    assert_eq!(vm.global("count"), Ok(42));
    assert_eq!(vm.global("fixed"), Ok(1.5));
    assert!(matches!(vm.set_global("fixed", 2.0), Err(Error::Immutable(_))));
    assert!(matches!(vm.global::<i64>("missing"), Err(Error::Unknown(_))));
    let mismatch = vm.set_global("label", 1).unwrap_err();
    assert_eq!(mismatch.to_string(), "`label` is `str` in the script, but `int` in the host");
}

#[test]
fn a_global_whose_let_never_ran_cannot_be_used() {
    let source = "let a = [1]; let b = a[1]; let mut c = 3; fn read() -> int { c }";
    let mut vm = builder(source).load().unwrap();
    assert_eq!(vm.call::<i64>("read", ()), Err(Error::Busy));
    assert_eq!(trap_kind(vm.run()), TrapKind::Index);
    assert_eq!(vm.global("a"), Ok(&[1i64][..]));
    assert_eq!(trap_kind(vm.global::<i64>("c")), TrapKind::UndefinedGlobal);
    assert_eq!(trap_kind(vm.set_global("c", 1)), TrapKind::UndefinedGlobal);
    assert_eq!(trap_kind(vm.call::<i64>("read", ())), TrapKind::UndefinedGlobal);
}

#[test]
fn a_trap_has_a_backtrace_and_leaves_the_vm_usable() {
    let mut vm = vm("fn ratio(n: int) -> int { 6 / n }
        fn middle(n: int) -> int {
            ratio(n) + 1
        }
        fn outer(n: int) -> int { middle(n) * 2 }");
    let Err(Error::Trap(trap)) = vm.call::<i64>("outer", (0,)) else { panic!() };
    let frame = |function, line| Frame { function, line: Some(line) };
    let frames: Vec<_> = trap.backtrace(vm.image()).collect();
    assert_eq!(frames, [frame("ratio", 1), frame("middle", 3), frame("outer", 5)]);
    assert_eq!(vm.call("outer", (2,)), Ok(8));
}

#[test]
fn an_undefined_global_traps_exactly_where_it_is_read() {
    let source = "assert(false); let step = [2].len();
        fn sum(from: int) -> int { let mut s = 0; for i in 0..9 { if i >= from { s += step; } } s }
        fn often() { for i in 0..9 { sum(i); } }";
    let mut vm = builder(source).load().unwrap();
    assert_eq!(trap_kind(vm.run()), TrapKind::Assertion);
    assert_eq!(vm.call("sum", (9,)), Ok(0));
    assert_eq!(trap_kind(vm.call::<i64>("sum", (8,))), TrapKind::UndefinedGlobal);
}

#[test]
fn repeated_calls_are_checked_for_each_function_and_signature() {
    let source: String =
        (0..9).map(|n| format!("fn add{n}(x: int) -> int {{ x + {n} }}")).collect();
    let mut vm = vm(&source);
    let foreign = crate::support::vm(&format!("{source} let other = 1;")).function("add1").unwrap();
    for n in [1, 5, 1, 1, 2, 8, 0, 4, 1] {
        let function = vm.function(&format!("add{n}")).unwrap();
        assert_eq!(vm.call(function, (10,)), Ok(10 + n));
        assert!(matches!(vm.call::<bool>(function, (10,)), Err(Error::Mismatch { .. })));
        assert_eq!(vm.call::<i32>(foreign, (10,)), Err(Error::OtherImage));
        vm.start(function, (20,)).unwrap();
        assert_eq!(vm.call::<()>(function, (10,)), Err(Error::Busy));
        assert_eq!(vm.resume(), Ok(20 + n));
    }
}

#[test]
fn a_copied_image_can_call_a_function_value() {
    let mut vm =
        vm("let steps = [|x: int| x + 1]; fn apply(index: int) -> int { steps[index](4) }");
    assert_eq!(vm.call("apply", (0,)), Ok(5));
}

#[test]
fn a_restarted_vm_is_as_it_was_after_loading() {
    let source = "let mut count = 0; let log: [str] = [];
        fn record(depth: int) -> int { count += 1; log.push(f\"{count}\"); if depth == 0 { count } else { record(depth - 1) } }
        fn spin() { loop {} }";
    let mut vm = builder(source).load().unwrap();
    let loaded_size = vm.memory_used();
    for _ in 0..2 {
        vm.run().unwrap();
        assert_eq!(vm.call::<i64>("record", (40,)), Ok(41));
        vm.set_fuel(10);
        assert_eq!(vm.call::<()>("spin", ()), Err(Error::OutOfFuel));
        vm.restart().unwrap();
        assert!(vm.memory_used() <= loaded_size);
    }
    vm.cancel();
    assert_eq!(trap_kind(vm.call::<i64>("record", (0,))), TrapKind::UndefinedGlobal);
}
