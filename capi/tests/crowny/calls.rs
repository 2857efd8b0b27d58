//! Arguments, results, budgets and traps.

use crate::support::*;

#[test]
fn invalid_arguments_are_errors() {
    let source = "fn measure(text: str, data: [u16], c: char) -> int { text.len() + data.len() }";
    let script = Script::start(source, &make_config(&[]));
    let (measure, data) =
        (script.find_function(c"fn measure(str, [u16], char) -> int"), [0_u16; 3]);
    let valid = [
        make_array(CROWNY_TYPE_STR, null::<u8>(), 0),
        make_array(CROWNY_TYPE_U16_ARRAY, data.as_ptr(), 3),
        make_scalar(CROWNY_TYPE_CHAR, 65),
    ];
    let unaligned = data.as_ptr().wrapping_byte_add(1);
    for (index, argument, expected) in [
        (0, make_array(CROWNY_TYPE_STR, null::<u8>(), 1), CROWNY_ERROR_INVALID_ARGUMENT),
        (0, make_array(CROWNY_TYPE_STR, b"\xC0".as_ptr(), 1), CROWNY_ERROR_INVALID_ARGUMENT),
        (0, make_array(CROWNY_TYPE_STR, b"a".as_ptr(), usize::MAX), CROWNY_ERROR_INVALID_ARGUMENT),
        (1, make_array(CROWNY_TYPE_U16_ARRAY, unaligned, 1), CROWNY_ERROR_INVALID_ARGUMENT),
        (2, make_scalar(CROWNY_TYPE_CHAR, 0xD800), CROWNY_ERROR_INVALID_ARGUMENT),
        (1, make_array(CROWNY_TYPE_I16_ARRAY, data.as_ptr(), 3), CROWNY_ERROR_TYPE_MISMATCH),
        (2, crowny_value { r#type: 0xFF, ..valid[2] }, CROWNY_ERROR_TYPE_MISMATCH),
    ] {
        let mut arguments = valid;
        arguments[index] = argument;
        assert_eq!(script.call_for_int(measure, &arguments), Err(expected));
        assert_eq!(script.call_for_int(measure, &valid), Ok(3));
    }
    assert_eq!(script.call_for_int(measure, &valid[..2]), Err(CROWNY_ERROR_TYPE_MISMATCH));
    assert_eq!(
        unsafe { crowny_call(script.0, measure, null(), 3, null_mut()) },
        CROWNY_ERROR_INVALID_ARGUMENT
    );
    assert_eq!(
        unsafe { crowny_get_global(script.0, null(), &mut make_int(0)) },
        CROWNY_ERROR_INVALID_ARGUMENT
    );
}

#[test]
fn a_narrow_argument_is_only_its_own_member_and_may_be_the_result() {
    let script = Script::start("fn widen(x: i8) -> int { x as int }", &make_config(&[]));
    let value = &mut make_scalar(CROWNY_TYPE_I8, 0x1234_56FE) as *mut crowny_value;
    unsafe {
        assert_eq!(
            crowny_call(script.0, script.find_function(c"fn widen(i8) -> int"), value, 1, value),
            CROWNY_OK
        );
        assert_eq!(((*value).r#type, (*value).r#as.i64), (CROWNY_TYPE_I64 as u8, -2));
    }
}

#[test]
fn only_a_mutable_array_is_written() {
    let script = Script::start("fn age(packet: bytes) { packet[0] -= 1; }", &make_config(&[]));
    let (age, mut packet) = (script.find_function(c"fn age(bytes)"), [64_u8]);
    let argument = make_array(CROWNY_TYPE_BYTES, packet.as_mut_ptr(), 1);
    assert_eq!(script.call_for_int(age, &[argument]), Err(CROWNY_ERROR_TRAP));
    assert_eq!(script.get_trap().kind, CROWNY_TRAP_LENT_BUFFER);
    assert!(script.call(age, &[crowny_value { is_mutable: 1, ..argument }]).is_ok());
    assert_eq!(packet, [63]);
}

const SUM: &str = "fn sum(n: int) -> int { if n == 0 { 0 } else { n + sum(n - 1) } }";

#[test]
fn a_call_that_exhausts_the_supply_of_fuel_is_resumed_or_cancelled() {
    let script = Script::start(SUM, &crowny_config { fuel: 20, ..make_config(&[]) });
    let sum = script.find_function(c"fn sum(int) -> int");
    let get_usage =
        || read_output(|output| unsafe { crowny_get_usage(script.0, Some(output)) }).unwrap();
    assert_eq!(script.call_for_int(sum, &[make_int(50)]), Err(CROWNY_OUT_OF_FUEL));
    assert!(get_usage().is_suspended && get_usage().fuel < 0 && get_usage().memory > 0);
    assert_eq!(script.call_for_int(sum, &[make_int(0)]), Err(CROWNY_ERROR_BUSY));
    assert_eq!(unsafe { crowny_add_fuel(script.0, 10_000) }, CROWNY_OK);
    assert_eq!(script.resume(), Ok(1275));

    assert_eq!(unsafe { crowny_start(script.0, sum, &make_int(3), 1) }, CROWNY_OK);
    assert_eq!(script.resume(), Ok(6));
    assert_eq!(unsafe { crowny_start(script.0, sum, &make_int(3), 1) }, CROWNY_OK);
    assert_eq!(unsafe { crowny_cancel(script.0) }, CROWNY_OK);
    assert_eq!(script.resume(), Err(CROWNY_ERROR_IDLE));
}

#[test]
fn each_budget_traps() {
    let defaults = make_config(&[]);
    for (config, expected) in [
        (crowny_config { fuel_per_call: 50, ..defaults }, CROWNY_TRAP_OUT_OF_FUEL),
        (crowny_config { max_call_depth: 8, ..defaults }, CROWNY_TRAP_CALL_DEPTH),
        (crowny_config { memory_limit: 2000, ..defaults }, CROWNY_TRAP_OUT_OF_MEMORY),
    ] {
        let script = Script::start(SUM, &config);
        let sum = script.find_function(c"fn sum(int) -> int");
        assert_eq!(script.call_for_int(sum, &[make_int(500)]), Err(CROWNY_ERROR_TRAP));
        assert_eq!(script.get_trap().kind, expected);
        assert_eq!(script.call_for_int(sum, &[make_int(1)]), Ok(1));
    }
}

#[test]
fn a_trap_has_a_location_and_a_backtrace() {
    let source = "fn inner(n: int) -> int { 1 / n }\nfn outer(n: int) -> int { inner(n) + 1 }";
    let script = Script::start(source, &make_config(&[]));
    let outer = script.find_function(c"fn outer(int) -> int");
    assert_eq!(script.call_for_int(outer, &[make_int(0)]), Err(CROWNY_ERROR_TRAP));
    assert_eq!(script.format_error(CROWNY_ERROR_TRAP), "division by zero in `inner`, line 1");
    let describe = |frame: crowny_frame| format!("{}:{}", copy_text(frame.function), frame.line);
    assert_eq!(describe(script.get_trap().frame), "inner:1");
    let get_frame = |index| {
        read_output(|output| unsafe { crowny_get_trap_frame(script.0, index, Some(output)) })
    };
    let expected = [Ok("inner:1".into()), Ok("outer:2".into()), Err(CROWNY_ERROR_OUT_OF_RANGE)];
    assert_eq!([0, 1, 2].map(|index| get_frame(index).map(describe)), expected);
}

#[test]
fn globals_are_read_and_written() {
    let script = Script::start(r#"let mut unit = "V"; let limit = 5;"#, &make_config(&[]));
    let set_global =
        |name: &std::ffi::CStr, value| unsafe { crowny_set_global(script.0, name.as_ptr(), value) };
    assert_eq!(set_global(c"unit", make_array(CROWNY_TYPE_STR, b"mV".as_ptr(), 2)), CROWNY_OK);
    assert_eq!(copy_text(unsafe { script.get_global(c"unit").unwrap().r#as.str }), "mV");
    assert_eq!(set_global(c"unit", make_int(1)), CROWNY_ERROR_TYPE_MISMATCH);
    assert_eq!(set_global(c"limit", make_int(1)), CROWNY_ERROR_IMMUTABLE);
    assert_eq!(set_global(c"other", make_int(1)), CROWNY_ERROR_NOT_FOUND);
}
