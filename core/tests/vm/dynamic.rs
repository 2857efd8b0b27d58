//! Calls, globals and host functions whose types are chosen at run time.

use hakmem_core::vm::dynamic::Value;
use hakmem_core::vm::{Error, Function, TrapKind};

use crate::support::*;

fn describe(value: Result<Value<'_>, Error>) -> String {
    value.map_or_else(|error| error.to_string(), |value| format!("{value:?}"))
}

#[test]
fn every_type_crosses_to_a_script_and_a_host_function_and_back() {
    macro_rules! make_values {
        ($($scalar:expr),*; $($other:expr),*) => {
            || [$(Value::from($scalar), Value::from(&const { [$scalar; 2] }[..]),)* $(Value::from($other)),*]
        };
    }
    let make_values = make_values!(
        i8::MIN, i16::MIN, i32::MIN, i64::MIN, u8::MAX, u16::MAX, u32::MAX, u64::MAX, -1.5_f32, 1e300_f64;
        true, '\u{10FFFF}', "größe"
    );
    for (index, value) in make_values().into_iter().enumerate() {
        let (ty, expected) = (value.type_name(), format!("{value:?}"));
        let declaration = format!("fn echo(value: {ty}) -> {ty}");
        let mut builder =
            builder(&format!("extern {declaration}; fn relay(x: {ty}) -> {ty} {{ echo(x) }}"));
        let seen = expected.clone();
        builder
            .bind_dynamic(&declaration, move |(), arguments, call| {
                assert_eq!(format!("{arguments:?}"), format!("[{seen}]"));
                call.finish(&arguments[0])
            })
            .unwrap();
        let mut vm = started(builder.collect_always(true));
        assert_eq!(describe(vm.call_dynamic("relay", [value])), expected);
        vm.start_dynamic("relay", &make_values()[index..=index]).unwrap();
        assert_eq!(describe(vm.resume_dynamic()), expected);
    }
}

#[test]
fn narrow_arguments_are_extended_and_nans_are_canonical() {
    let mut vm =
        vm("fn widen(a: i8, b: u16) -> int { a as int + b as int } fn keep(x: f32) -> f32 { x }");
    assert_eq!(describe(vm.call_dynamic("widen", [(-1_i8).into(), u16::MAX.into()])), "65534: int");
    let nan = vm.call_dynamic("keep", [f32::from_bits(0xFFC0_0001).into()]).unwrap();
    assert_eq!(nan.get::<f32>().map(f32::to_bits), Some(0x7FC0_0000));
}

#[test]
fn wrong_arguments_are_refused_and_leave_the_vm_usable() {
    let mut vm = vm("fn get(data: bytes, index: int) -> int { data[index] }");
    let data = &[7_u8][..];
    let expected =
        "`get` is `fn(bytes, int) -> int` in the script, but `fn(bytes, u8) -> int` in the host";
    assert_eq!(describe(vm.call_dynamic("get", [data.into(), 0_u8.into()])), expected);
    for count in [0, 1, 3, 40] {
        let arguments = Vec::from_iter((0..count).map(|_| Value::from(data)));
        assert!(matches!(vm.call_dynamic("get", arguments), Err(Error::Mismatch { .. })));
    }
    assert_eq!(describe(vm.call_dynamic("get", [data.into(), 0_i64.into()])), "7: int");

    let [index, checksum] = vm.function("get").unwrap().to_bits();
    assert_eq!(Function::from_bits([0, checksum]), None);
    for bits in [[index + 9, checksum], [index, !checksum]] {
        let forged = Function::from_bits(bits).unwrap();
        assert!(matches!(vm.call_dynamic(forged, []), Err(Error::OtherImage)));
    }
}

#[test]
fn arrays_are_lent_until_the_call_returns() {
    let mut vm = vm("let mut kept: [i16] = [];
        fn double(samples: [i16]) { kept = samples; samples[0] *= 2; }
        fn read_kept() -> i16 { kept[0] }");
    let mut samples = [21_i16];
    vm.call_dynamic("double", [Value::from(&mut samples[..])]).unwrap();
    assert_eq!(samples, [42]);
    assert_eq!(trap_kind(vm.call_dynamic("read_kept", [])), TrapKind::StaleBuffer);
    assert_eq!(
        trap_kind(vm.call_dynamic("double", [Value::from(&samples[..])])),
        TrapKind::LentBuffer
    );
}

#[test]
fn a_mutable_parameter_is_writable_and_has_no_alias() {
    let mut builder = builder(
        r#"extern fn copy(count: u8, source: bytes, target: bytes);
        let buffer = bytes(2);
        fn fill() { copy(2, b"ok", buffer); }
        fn alias() { copy(2, buffer, buffer); }
        fn write_constant() { copy(2, buffer, b"no"); }"#,
    );
    builder
        .bind_dynamic("fn copy(u8, source: bytes, mut target: [u8])", |(), arguments, call| {
            let [_, source, target] = arguments else { unreachable!() };
            assert!(source.get_mut::<u8>().is_none());
            target.get_mut::<u8>().unwrap().copy_from_slice(source.get().unwrap());
            call.finish(&Value::UNIT)
        })
        .unwrap();
    let mut vm = started(builder);
    vm.call_dynamic("fill", []).unwrap();
    assert_eq!(vm.get_global_dynamic("buffer").unwrap().get(), Some(&b"ok"[..]));
    assert_eq!(trap_kind(vm.call_dynamic("alias", [])), TrapKind::Aliased);
    assert_eq!(trap_kind(vm.call_dynamic("write_constant", [])), TrapKind::ReadOnly);
}

#[test]
fn a_host_function_can_suspend_and_fail() {
    let mut builder = builder("extern fn poll() -> int; fn read() -> int { poll() + 1 }").state(0);
    builder
        .bind_dynamic("fn poll() -> i64", |call_count, _, call| {
            *call_count += 1;
            match call_count {
                1 => call.suspend(),
                2 => call.finish(&41_i64.into()),
                3 => call.finish(&41_i32.into()),
                _ => call.fail("no device"),
            }
        })
        .unwrap();
    let mut vm = builder.load().unwrap();
    assert_eq!(describe(vm.resume_dynamic()), "(): ()");
    assert!(matches!(vm.call_dynamic("read", []), Err(Error::Waiting)));
    assert!(matches!(vm.call_dynamic("read", []), Err(Error::Busy)));
    assert_eq!(describe(vm.resume_dynamic()), "42: int");
    assert!(describe(vm.call_dynamic("read", [])).contains("declared type"));
    assert!(describe(vm.call_dynamic("read", [])).contains("no device"));
}

#[test]
fn declarations_are_parsed_and_matched_exactly() {
    let vm = vm("fn mix(a: int, b: [f32]) -> float { 0.0 }");
    for text in ["fn mix(int,[f32])->float", " fn  mix ( a : i64 , mut b: [f32], ) -> f64 "] {
        assert_eq!(vm.find_declared_function(text), vm.function("mix"));
    }
    for text in ["fn mix(i32, [f32]) -> float", "fn mix(int, [f32])", "fn mix()"] {
        assert!(matches!(vm.find_declared_function(text), Err(Error::Mismatch { .. })), "{text}");
    }
    let too_many = format!("fn mix({})", "int, ".repeat(13));
    for text in
        ["", "mix()", "fn mix", "fn mix(int", "fn mix(,)", "fn mix([str])", "fn mix() x", &too_many]
    {
        assert!(matches!(vm.find_declared_function(text), Err(Error::Declaration(_))), "{text}");
    }
}

#[test]
fn globals_have_exact_types() {
    let mut vm = vm(
        r#"let mut name = "a"; let limit = 5; let table = {1: 2}; fn get_table() -> {int: int} { table }"#,
    );
    vm.set_global_dynamic("name", &"oven".into()).unwrap();
    assert_eq!(describe(vm.get_global_dynamic("name")), r#""oven": str"#);
    assert!(matches!(vm.set_global_dynamic("limit", &6_u8.into()), Err(Error::Mismatch { .. })));
    assert!(matches!(vm.set_global_dynamic("limit", &6_i64.into()), Err(Error::Immutable(_))));
    assert!(matches!(vm.get_global_dynamic("other"), Err(Error::Unknown(_))));
    assert!(describe(vm.call_dynamic("get_table", [])).starts_with("..: "));
}
