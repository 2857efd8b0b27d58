//! Host functions.

use crate::support::{builder, started, trap_kind};
use hakmem_core::vm::{Error, TrapKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Waker};

const ADC: &str = "extern fn read_adc(channel: int) -> int; fn read(c: int) -> int { read_adc(c) }";

#[test]
fn a_missing_or_mismatched_binding_fails_at_load() {
    let missing = builder(ADC).bind("read_dac", |_: i64| 0).load().unwrap_err();
    assert_eq!(missing.to_string(), "the host binds no function `read_adc`");
    let mismatched = builder(ADC).bind("read_adc", |_: &str| ()).load().unwrap_err();
    assert_eq!(
        mismatched.to_string(),
        "`read_adc` is `fn(int) -> int` in the script, but `fn(str)` in the host"
    );
}

#[test]
fn arguments_arrive_in_order_and_may_be_changed() {
    fn stamp(at: usize, out: &mut [u8], scale: f64, text: &str, upper: bool) -> String {
        out[at] = scale as u8;
        if upper { text.to_uppercase() } else { text.into() }
    }
    let source = r#"
        extern fn stamp(at: int, out: bytes, scale: float, text: str, upper: bool) -> str;
        let out = bytes(3);
        let text = stamp(1, out, 7.0, "ok", true);
    "#;
    let mut vm = started(builder(source).collect_always(true).bind("stamp", stamp));
    assert_eq!(vm.global("out"), Ok(&[0u8, 7, 0][..]));
    assert_eq!(vm.global("text"), Ok("OK"));
}

#[test]
fn one_object_cannot_be_borrowed_twice_if_once_mutably() {
    let source = "extern fn copy(to: bytes, from: bytes);
        fn test(same: bool) { let a = bytes(1); copy(a, if same { a } else { bytes(1) }); }";
    let copy = |to: &mut [u8], from: &[u8]| to.copy_from_slice(from);
    let mut vm = started(builder(source).bind("copy", copy));
    assert_eq!(vm.call("test", (false,)), Ok(()));
    assert_eq!(trap_kind(vm.call::<()>("test", (true,))), TrapKind::Aliased);
}

#[test]
fn an_error_becomes_a_trap_with_its_message() {
    let read_adc = |channel: u8| if channel < 4 { Ok(9) } else { Err("no such channel") };
    let mut vm = started(builder(ADC).bind("read_adc", read_adc));
    let error = vm.call::<i64>("read", (4,)).unwrap_err();
    assert_eq!(error.to_string(), "host function failed (no such channel) in `read`, line 1");
    let Err(Error::Trap(trap)) = vm.call::<i64>("read", (-1,)) else { panic!() };
    assert_eq!((trap.kind(), trap.message()), (TrapKind::Range, None));
    assert_eq!(vm.call("read", (3,)), Ok(9));
}

#[test]
fn closures_are_dropped_once() {
    let token = Arc::new(());
    let holder = || {
        let token = Arc::clone(&token);
        move |_: i64| Arc::strong_count(&token)
    };
    let bound = builder(ADC).bind("read_adc", holder()).bind("unused", holder());
    let mut vm = started(bound.bind("read_adc", holder()));
    assert_eq!(vm.call("read", (0,)), Ok(2));
    drop(vm);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_panic_passes_through_and_takes_lent_buffers_back() {
    let source = "extern fn fail(); let mut kept = bytes(0);
        fn keep(buffer: bytes) { kept = buffer; fail(); }
        fn peek() -> int { kept[0] }";
    let mut vm = started(builder(source).bind("fail", || -> () { panic!("in the host") }));
    assert!(catch_unwind(AssertUnwindSafe(|| vm.call::<()>("keep", (&[1u8],)))).is_err());
    assert_eq!(vm.run(), Err(Error::Idle));
    assert_eq!(trap_kind(vm.call::<i64>("peek", ())), TrapKind::StaleBuffer);
}

#[test]
fn an_error_may_be_made_at_run_time() {
    let text = |channel: u8| Err::<u8, _>(format!("no channel {channel}"));
    let boxed = |_: u8| -> Result<u8, Box<dyn std::error::Error>> { Ok("x".parse()?) };
    let message = |builder| match started(builder).call::<i64>("read", (4,)) {
        Err(Error::Trap(trap)) => trap.message().map(String::from),
        _ => None,
    };
    assert_eq!(message(builder(ADC).bind("read_adc", text)).unwrap(), "no channel 4");
    assert_eq!(
        message(builder(ADC).bind("read_adc", boxed)).unwrap(),
        "invalid digit found in string"
    );
}

#[test]
fn functions_share_a_state_that_moves_with_the_vm() {
    let source =
        "extern fn add(n: int, bytes: bytes); extern fn total() -> int; extern fn one() -> int;
        fn work(n: int) -> int { add(n + one(), bytes(2)); total() }";
    let not_send = Rc::new(());
    let mut vm = builder(source)
        .bind("one", |_: &mut ()| 1)
        .state((0, Rc::clone(&not_send)))
        .bind("add", |state: &mut (usize, _), n: usize, bytes: &[u8]| state.0 += n + bytes.len())
        .bind("total", |state: &mut (usize, _)| state.0)
        .load()
        .unwrap();
    vm.run().unwrap();
    assert_eq!(vm.call("work", (1,)), Ok(4));

    let mut moved = Box::new(vm);
    moved.start("work", (2,)).unwrap();
    let mut vm = *moved;
    vm.state_mut().0 += 100;
    assert_eq!(vm.resume(), Ok(109));
    assert_eq!(vm.into_state().0, 109);
    assert_eq!(Rc::strong_count(&not_send), 1);
}

#[test]
fn a_panic_in_a_task_loses_none_of_the_fuel_that_it_held_back() {
    let source = "extern fn fail(); fn work() { fail(); }";
    let mut vm = started(builder(source).bind("fail", || -> () { panic!("in the host") }));
    vm.set_fuel(1_000_000);
    vm.start("work", ()).unwrap();
    let poll = || pin!(vm.finish::<()>(100)).poll(&mut Context::from_waker(Waker::noop()));
    assert!(catch_unwind(AssertUnwindSafe(poll)).is_err());
    assert!(vm.fuel() > 999_900, "{}", vm.fuel());
}
